//! Wall time of many reductions in a row, as the median of several rounds.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use wycl::{
    ArrayReduction, DeviceKind, Element, Event, Handler, Launch, Plan, Queue, Reduction, View,
};

use crate::data::check_near;
use crate::report::Report;

const ROUNDS: usize = 5;
/// Under Vulkan an NVIDIA card lowers its clocks when idle, and takes about 0.4 s to raise them.
const IDLE: Duration = Duration::from_millis(250);
const WARM_UP: Duration = Duration::from_millis(600);

thread_local!(static LAST_BUSY: Cell<Option<Instant>> = const { Cell::new(None) });

/// In GB/s.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    /// Prepared plans that are run together, and may overlap.
    pub(crate) planned: f64,
    /// Ordinary calls in order.
    pub(crate) ordinary: f64,
    pub(crate) scratch_bytes: u64,
}

/// The median seconds of `work`, after warming up.
pub(crate) fn median_seconds(rounds: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let (start, was_idle) =
        (Instant::now(), LAST_BUSY.get().is_none_or(|last| last.elapsed() > IDLE));
    while was_idle && start.elapsed() < WARM_UP {
        work()?;
    }
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    let seconds = (0..rounds).map(time).collect::<Result<_>>()?;
    LAST_BUSY.set(Some(Instant::now()));
    Ok(median(seconds))
}

/// Raises the clocks, for timings that may each be too short to.
pub(crate) fn warm_up(queue: &Queue) -> Result<()> {
    let busy = queue.zeros::<u32>(1 << 24)?;
    let fills =
        || (0..32).try_for_each(|n| busy.fill(n).map(drop)).and_then(|()| queue.run([])?.wait());
    median_seconds(1, || Ok(fills()?)).map(drop)
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median seconds of two ways to the `expected` sum, which take turns of `rounds` each.
pub(crate) fn take_turns(
    turns: usize,
    rounds: usize,
    expected: f64,
    ours: impl Fn() -> Result<f32>,
    theirs: impl Fn() -> Result<f32>,
) -> Result<[f64; 2]> {
    let mut seconds = [Vec::new(), Vec::new()];
    for _ in 0..turns {
        seconds[0].push(median_seconds(rounds, || check_near(ours()?, expected))?);
        seconds[1].push(median_seconds(rounds, || check_near(theirs()?, expected))?);
    }
    Ok(seconds.map(median))
}

pub(crate) fn rate(bytes: u64, work: impl FnMut() -> Result<()>) -> Result<f64> {
    Ok(bytes as f64 / median_seconds(ROUNDS, work)? / 1e9)
}

/// Reductions in a row, for inputs of this size. The rivals use the same numbers.
pub(crate) fn repeats(bytes: u64) -> usize {
    if bytes < 1 << 29 { 256 } else { 64 }
}

/// The rate of `count` ordinary calls in a row, for `bytes` of input each.
pub(crate) fn calls(
    queue: &Queue,
    bytes: u64,
    count: usize,
    call: impl Fn(usize) -> wycl::Result<()>,
) -> Result<f64> {
    rate(bytes * count as u64, || {
        (0..count).try_for_each(&call)?;
        Ok(queue.run([])?.wait()?)
    })
}

/// Times the same work as ordinary calls, and as the plans that `prepare` makes.
pub(crate) fn both_ways(
    queue: &Queue,
    bytes: u64,
    count: usize,
    call: impl Fn(usize) -> wycl::Result<Event>,
    prepare: impl Fn(usize) -> wycl::Result<Plan>,
) -> Result<Rates> {
    let plans = (0..count).map(prepare).collect::<wycl::Result<Vec<_>>>()?;
    let planned = rate(bytes * count as u64, || Ok(queue.run(&plans)?.wait()?))?;
    let ordinary = calls(queue, bytes, count, |n| call(n).map(drop))?;
    Ok(Rates { planned, ordinary, scratch_bytes: plans[0].scratch_bytes() })
}

/// The same for a command group.
pub(crate) fn kernel(
    queue: &Queue,
    bytes: u64,
    build: impl Fn(&mut Handler) -> Launch,
) -> Result<Rates> {
    both_ways(queue, bytes, repeats(bytes), |_| queue.submit(&build), |_| queue.prepare(&build))
}

pub(crate) fn whole<T: Element, O: Element>(
    queue: &Queue,
    bytes: u64,
    reduction: impl Fn(usize) -> Reduction<T, O>,
) -> Result<Rates> {
    let results = queue.zeros(repeats(bytes) as u64)?;
    let result = |n: usize| results.slice(n as u64..=n as u64);
    both_ways(
        queue,
        bytes,
        repeats(bytes),
        |n| reduction(n).write_to(result(n)?),
        |n| reduction(n).prepare(result(n)?),
    )
}

/// Runs `reduction`, shows its last result to `check`, and times it.
pub(crate) fn array<T: Element, O: Element>(
    bytes: u64,
    count: usize,
    reduction: ArrayReduction<T, O>,
    check: impl FnOnce(O) -> Result<()>,
) -> Result<Rates> {
    let results: View<O> = reduction.clone().to_device()?;
    let flat = results.as_buffer()?;
    check(flat.slice(flat.len() - 1..)?.download().wait()?[0])?;
    let (call, prepare) =
        (|_| reduction.clone().write_to(&results), |_| reduction.clone().prepare(&results));
    both_ways(results.queue(), bytes, count, call, prepare)
}

/// Times calls that make new results, as PyTorch's do.
pub(crate) struct Timer<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) report: &'a Report,
}

impl Timer<'_> {
    /// The rate is of four bytes for each of `len` elements.
    pub(crate) fn time<R>(
        &self,
        work: &str,
        len: u64,
        call: impl Fn() -> wycl::Result<R>,
    ) -> Result<()> {
        let count = if self.queue.device().kind() == DeviceKind::Cpu { 1 } else { 8 };
        let rate = calls(self.queue, 4 * len, count, |_| call().map(drop))?;
        self.report.line(work, rate, &[], &format!("\t{:.0} µs", 4.0 * len as f64 / rate / 1e3));
        Ok(())
    }
}
