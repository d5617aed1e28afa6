//! Ordinary calls in order, each into a new output.

#[path = "../../crates/wycl/examples/conjugate_gradient.rs"]
#[allow(dead_code, reason = "its `main` is the example's")]
mod conjugate_gradient;

use anyhow::{Result, ensure};
use wycl::prelude::*;

use crate::data::{BYTES, LEN, Uniform, argmax, check_near, sum};
use crate::report::Report;
use crate::timing;

/// The rate of `call`, which moves `bytes` and is made many times before any is waited for.
fn rate<T>(queue: &Queue, bytes: u64, call: impl Fn(u64) -> wycl::Result<T>) -> Result<f64> {
    timing::calls(queue, bytes, timing::repeats(bytes), |n| call(n as u64).map(drop))
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    by_size(data, report)?;
    new_values(data, report)?;
    transfers(data, report)?;

    let solve = || {
        let [x, _] = conjugate_gradient::solve(&data.queue, 256, 500)?;
        let centre = x.reduce(Max).wait()?;
        ensure!((centre / 257.0 / 257.0 - 0.0737).abs() < 1e-3, "the solution is wrong");
        Ok(())
    };
    report.line("solver steps a millisecond", 0.5 / timing::median_seconds(5, solve)?, &[], "");
    Ok(())
}

fn by_size(data: &Uniform, report: &Report) -> Result<()> {
    for power in (12..=28).step_by(2) {
        // Up to 16 inputs take turns, so that a middling one is not still in the cache.
        let (len, queue) = (1 << power, &data.queue);
        let parts = (0..(LEN / len).min(16)).map(|n| data.device.slice(n * len..(n + 1) * len));
        let (parts, host) = (parts.collect::<wycl::Result<Vec<_>>>()?, &data.host[..len as usize]);
        check_near(parts[0].reduce(Sum).wait()?, sum(host.iter().copied()))?;
        ensure!(parts[0].reduce(ArgMax).wait()?.index() == argmax(host), "the argmax is wrong");

        let part = |n: u64| &parts[n as usize % parts.len()];
        let sums = rate(queue, 4 * len, |n| part(n).reduce(Sum).to_device())?;
        report.line(&format!("sum 2^{power}"), sums, &[], "");
        let argmaxes = rate(queue, 4 * len, |n| part(n).reduce(ArgMax).to_device())?;
        report.line(&format!("argmax 2^{power}"), argmaxes, &[], "");

        // The plans share their output, so that they do not overlap.
        let (total, count) = (queue.zeros(1)?, timing::repeats(4 * len) as u64);
        let plans = (0..count).map(|n| part(n).reduce(Sum).prepare(&total));
        let plan = queue.join(&plans.collect::<wycl::Result<Vec<_>>>()?)?;
        let planned = timing::rate(4 * len * count, || Ok(plan.run()?.wait()?))?;
        report.line(&format!("planned sum 2^{power}"), planned, &[], "");
    }
    for len in [4, 64] {
        let rows =
            || Ok::<_, wycl::Error>(data.device.view([LEN / len, len])?.reduce(Sum).axes([1]));
        let output = rows()?.to_device()?;
        let written = rate(&data.queue, BYTES, |_| rows()?.write_to(&output))?;
        let fresh = rate(&data.queue, BYTES, |_| rows()?.to_device())?;
        report.line(&format!("new sums of rows of {len}"), fresh, &[("write_to", written)], "");
    }
    Ok(())
}

/// The medians of two rates that depend on the host, whose speed drifts.
pub(crate) fn in_turns(
    first: impl Fn() -> Result<f64>,
    second: impl Fn() -> Result<f64>,
) -> Result<[f64; 2]> {
    let turns = (0..5).map(|_| Ok((first()?, second()?)));
    let (firsts, seconds) = turns.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    Ok([firsts, seconds].map(timing::median))
}

/// No length or constant comes twice.
fn new_values(data: &Uniform, report: &Report) -> Result<()> {
    let (queue, x, calls) = (&data.queue, &data.device, std::cell::Cell::new(0));
    let next = || calls.replace(calls.get() + 1) % 30_000;
    for power in [16, 20, 24] {
        let len = 1 << power;
        let sums = |len| x.slice(..len)?.reduce(Sum).to_device();
        let [same, new] = in_turns(
            || rate(queue, 4 * len, |_| sums(len)),
            || rate(queue, 4 * len, |_| sums(len - 15_000 + next())),
        )?;
        report.line(&format!("sum of new lengths near 2^{power}"), new, &[("repeated", same)], "");
    }
    let y = queue.zeros::<f32>(4096)?;
    let set = |value: u64| {
        queue.submit(|h| {
            h.write("y", &y);
            h.constant("value", value as f32);
            h.parallel_for([y.len()], "y[id.x] = value;")
        })
    };
    let [same, new] =
        in_turns(|| rate(queue, 4 * 4096, |_| set(1)), || rate(queue, 4 * 4096, |_| set(next())))?;
    report.line("a kernel with new constants", new, &[("repeated", same)], "");
    Ok(())
}

fn transfers(data: &Uniform, report: &Report) -> Result<()> {
    fn fill_and_copy<T: wycl::Scalar>(queue: &Queue, report: &Report, value: T) -> Result<()> {
        let len = BYTES / size_of::<T>() as u64;
        let (x, y) = (queue.zeros(len)?, queue.zeros(len)?);
        report.line(&format!("fill {}", T::NAME), rate(queue, BYTES, |_| x.fill(value))?, &[], "");
        report.line(
            &format!("copy {}", T::NAME),
            rate(queue, BYTES, |_| y.copy_from(&x))?,
            &[],
            "",
        );
        ensure!(y.reduce((Min, Max)).wait()? == (value, value), "a fill or a copy is wrong");
        Ok(())
    }
    fill_and_copy(&data.queue, report, 0.3f32)?;
    fill_and_copy(&data.queue, report, 3u8)?;

    let (x, mut values) = (data.device.slice(..LEN / 4)?, vec![1.0; LEN as usize / 4]);
    let download = timing::rate(BYTES / 4, || Ok(x.download_into(&mut values).wait()?))?;
    ensure!(values == data.host[..values.len()], "the download is wrong");
    report.line("download 256 MiB", download, &[], "");
    Ok(())
}
