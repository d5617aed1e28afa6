use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Scalar, bf16, f16};

use crate::bare::Bare;
use crate::data::{BYTES, LEN, Uniform, argmax, check_near, random_bits, sum, uniform};
use crate::report::Report;
use crate::timing::{self, take_turns};

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let queue = &data.queue;
    for (name, start, len) in
        [("2^28", 0, LEN), ("2^24", 0, 1 << 24), ("from element 3", 3, LEN - 5)]
    {
        // Small inputs take turns, so that none is still in the cache.
        let parts =
            (0..LEN / len).map(|n| data.device.slice(start + n * len..start + (n + 1) * len));
        let (parts, host) = (
            parts.collect::<wycl::Result<Vec<_>>>()?,
            &data.host[start as usize..][..len as usize],
        );
        check_near(parts[0].reduce(Sum).wait()?, sum(host.iter().copied()))?;
        ensure!(parts[0].reduce(ArgMax).wait()?.index() == argmax(host), "the argmax is wrong");
        let ours = [("our sum", data.sum_rate)];
        report.row(
            &format!("sum {name}"),
            timing::whole(queue, 4 * len, |n| parts[n % parts.len()].reduce(Sum))?,
            &ours,
        );
        report.row(
            &format!("argmax {name}"),
            timing::whole(queue, 4 * len, |n| parts[n % parts.len()].reduce(ArgMax))?,
            &ours,
        );
    }

    let (small, expected) =
        (queue.upload(&data.host[..1024])?, sum(data.host[..1024].iter().copied()));
    let bare = Bare::sum(&small, 256, 1);
    let seconds =
        take_turns(5, 401, expected, || Ok(small.reduce(Sum).wait()?), || bare.round_trip())?;
    let [ours, theirs] = seconds.map(|seconds| seconds * 1e6);
    println!("round trip of 1,024\t{ours:.1} µs\tbare wgpu {theirs:.1} µs ×{:.3}", ours / theirs);
    report.line("round trips a millisecond", 1e3 / ours, &[], "");
    Ok(())
}

pub(crate) fn run_types(data: &Uniform, report: &Report) -> Result<()> {
    // Integers keep their top bits clear, so that no sum wraps.
    one_type(data, report, |n| random_bits(n) & 1 == 1, |x| u8::from(x).into(), |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) as u8, f64::from, |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) as i8, f64::from, |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) as u16, f64::from, |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) as i16, f64::from, |x| x as f64)?;
    one_type(data, report, |n| f16::from_f32(uniform(n)), f64::from, f64::from)?;
    one_type(data, report, |n| bf16::from_f32(uniform(n)), f64::from, f64::from)?;
    one_type(data, report, |n| random_bits(n) as u32, f64::from, |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) as i32, f64::from, |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) >> 28, |x| x as f64, |x| x as f64)?;
    one_type(data, report, |n| random_bits(n) as i64 >> 28, |x| x as f64, |x| x as f64)?;
    one_type(data, report, |n| f64::from(uniform(n)), |x| x, |x| x)
}

fn one_type<T: Scalar>(
    data: &Uniform,
    report: &Report,
    element: fn(u64) -> T,
    widen: fn(T) -> f64,
    widen_sum: fn(T::Sum) -> f64,
) -> Result<()> {
    // A prime period keeps the host's part quick, and out of step with every tile.
    let period: Vec<T> = (0..1_000_003).map(element).collect();
    let len = BYTES as usize / size_of::<T>();
    let x = data.queue.upload(&period.repeat(len.div_ceil(period.len()))[..len])?;
    let total = |values: &[T]| values.iter().map(|&value| widen(value)).sum::<f64>();
    let expected =
        total(&period) * (len / period.len()) as f64 + total(&period[..len % period.len()]);
    check_near(widen_sum(x.reduce(Sum).wait()?), expected)?;
    let best = argmax(&period);
    ensure!(x.reduce(ArgMax).wait()?.index() == best, "the argmax of {} is wrong", T::NAME);
    ensure!(
        Some(x.reduce(Max).wait()?) == best.map(|n| period[n as usize]),
        "the max of {} is wrong",
        T::NAME
    );

    let ours = [("our sum", data.sum_rate)];
    report.row(
        &format!("{} sum", T::NAME),
        timing::whole(&data.queue, BYTES, |_| x.reduce(Sum))?,
        &ours,
    );
    report.row(
        &format!("{} max", T::NAME),
        timing::whole(&data.queue, BYTES, |_| x.reduce(Max))?,
        &ours,
    );
    report.row(
        &format!("{} argmax", T::NAME),
        timing::whole(&data.queue, BYTES, |_| x.reduce(ArgMax))?,
        &ours,
    );
    Ok(())
}
