//! Whether ten times as many plans, checks, outputs or calls in a chain take ten times as long.

use std::time::Instant;

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::wgpu31;
use wycl_runtime::internal::wgpu31::handles;

use crate::timing::median;

type Job = fn(&Queue, u64) -> Result<f64>;

pub(crate) fn run(opened: &Queue) -> Result<()> {
    // A device of its own, since wgpu 31 takes longer over each buffer the more its device has.
    let other = Queue::on(opened.device()).wait()?;
    let adopted = wgpu31::adopt(handles(&other).0, handles(&other).1)?;
    let jobs: [(_, _, _, Job); 7] = [
        ("plans, prepared and dropped", opened, 500, prepare_and_drop),
        ("calls with a length", opened, 2000, call_each),
        ("live outputs", opened, 500, keep_outputs),
        ("plans with a length, in one run", opened, 2000, run_together),
        ("plans with a length, recorded", &adopted, 2000, record_each),
        ("calls under one ending, planned", opened, 1000, |queue, count| plan(queue, count, "x")),
        ("the same, with 2^n paths", opened, 1000, |queue, count| plan(queue, count, "x + again")),
    ];
    for (name, queue, few, job) in jobs {
        job(queue, 10)?;
        let time = |count| (0..3).map(|_| job(queue, count)).collect::<Result<_>>().map(median);
        let (short, long) = (time(few)?, time(10 * few)?);
        println!(
            "{name}\t{few}: {short:.4} s\tten times as many: {long:.4} s\t{:.1}",
            long / short
        );
    }
    Ok(())
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// Gives `finish` a sum of some ones for each place of a buffer, and checks that buffer.
fn sums_with_lengths<T>(
    queue: &Queue,
    count: u64,
    prepare: impl Fn(wycl::Reduction<u32, u32>, Buffer<u32>) -> wycl::Result<T>,
    finish: impl FnOnce(&mut Vec<T>) -> Result<()>,
) -> Result<f64> {
    let (some, sums) =
        (queue.upload(&[1u32; 8])?.first(&queue.upload(&[5])?)?, queue.zeros(count)?);
    let each = (0..count).map(|n| prepare(some.reduce(WrappingSum), sums.slice(n..=n)?));
    let mut prepared = each.collect::<wycl::Result<Vec<_>>>()?;
    queue.run([])?.wait()?;
    seconds(|| {
        finish(&mut prepared)?;
        ensure!(sums.download().wait()?.iter().all(|&sum| sum == 5), "a sum is wrong");
        Ok(())
    })
}

fn run_together(queue: &Queue, count: u64) -> Result<f64> {
    let run = |plans: &mut Vec<wycl::Plan>| Ok(queue.run(&*plans)?.wait()?);
    sums_with_lengths(queue, count, |sum, place| sum.prepare(place), run)
}

fn record_each(queue: &Queue, count: u64) -> Result<f64> {
    let record = |plans: &mut Vec<wycl::Plan>| {
        let mut encoder = handles(queue).0.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        plans.iter().try_for_each(|plan| plan.record(&mut pass))?;
        drop(pass);
        handles(queue).1.submit([encoder.finish()]);
        Ok(())
    };
    sums_with_lengths(queue, count, |sum, place| sum.prepare(place), record)
}

fn prepare_and_drop(queue: &Queue, count: u64) -> Result<f64> {
    seconds(|| run_together(queue, count).map(drop))
}

fn call_each(queue: &Queue, count: u64) -> Result<f64> {
    let call = |calls: &mut Vec<(wycl::Reduction<u32, u32>, Buffer<u32>)>| {
        Ok(calls.drain(..).try_for_each(|(sum, place)| sum.write_to(place).map(drop))?)
    };
    sums_with_lengths(queue, count, |sum, place| Ok((sum, place)), call)
}

/// Makes the outputs, reads each, and drops them.
fn keep_outputs(queue: &Queue, count: u64) -> Result<f64> {
    let (x, keys) = (queue.upload(&[1u32; 8])?, queue.upload(&[0u32; 8])?);
    seconds(|| {
        let sums = (0..count).map(|_| x.reduce(Max).by_key(&keys, 1).to_device());
        for sum in sums.collect::<wycl::Result<Vec<_>>>()? {
            ensure!(sum.download().wait()?.as_slice() == [1], "a result is wrong");
        }
        Ok(queue.run([])?.wait()?)
    })
}

/// Prepares a chain in which each call takes `body` of the one before.
fn plan(queue: &Queue, count: u64, body: &str) -> Result<f64> {
    let x = queue.upload(&[0u32, 1])?;
    let link = |x: Expression<u32>, _| {
        let next = x.map::<u32>(body);
        let next = if body.contains("again") { next.input("again", x) } else { next };
        next.scan(Max).map("min(x, 1u)")
    };
    let mut plan = None;
    let time = seconds(|| {
        Ok((0..count).fold(x.map("x"), link).prepare(&x).map(|own| plan = Some(own))?)
    })?;
    queue.run(&plan)?;
    ensure!(x.download().wait()? == [0, 1], "the chain's result is wrong");
    Ok(time)
}
