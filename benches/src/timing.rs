//! Wall time of many reductions in a row, as the median of several rounds.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use wycl::{ArrayReduction, Element, Plan, Queue, Reduction, View};

use crate::data::check_near;

const ROUNDS: usize = 5;
/// Under Vulkan an NVIDIA card lowers its clocks when idle, and takes about 0.4 s to raise them.
const IDLE: Duration = Duration::from_millis(250);
const WARM_UP: Duration = Duration::from_millis(600);

thread_local!(static LAST_BUSY: Cell<Option<Instant>> = const { Cell::new(None) });

/// In GB/s.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    /// Prepared plans in one submission.
    pub(crate) planned: f64,
    /// Ordinary calls, each planned and submitted by itself.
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

fn median(mut values: Vec<f64>) -> f64 {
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

/// Times the plans that `prepare` makes, for `bytes` of input each.
pub(crate) fn plans(
    queue: &Queue,
    bytes: u64,
    count: usize,
    prepare: impl Fn(usize) -> wycl::Result<Plan>,
) -> Result<Rates> {
    let plans = (0..count).map(&prepare).collect::<wycl::Result<Vec<_>>>()?;
    let planned = rate(bytes * count as u64, || Ok(queue.run(&plans)?.wait()?))?;
    // `write_to` and `submit` are `prepare` and then `run`.
    let ordinary = rate(bytes * count as u64, || {
        let last = (0..count).try_fold(None, |_, n| prepare(n)?.run().map(Some))?;
        Ok(last.map_or(Ok(()), |event| event.wait())?)
    })?;
    Ok(Rates { planned, ordinary, scratch_bytes: plans[0].scratch_bytes() })
}

pub(crate) fn whole<T: Element, O: Element>(
    queue: &Queue,
    bytes: u64,
    reduction: impl Fn(usize) -> Reduction<T, O>,
) -> Result<Rates> {
    let results = queue.zeros(repeats(bytes) as u64)?;
    plans(queue, bytes, repeats(bytes), |n| {
        reduction(n).prepare(&results.slice(n as u64..=n as u64)?)
    })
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
    plans(results.queue(), bytes, count, |_| reduction.clone().prepare(&results))
}
