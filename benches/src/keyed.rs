//! Reductions by key and histograms by ordinary calls, beside CUB, PyTorch and our own sum.

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Bins, CountNonZero, Scalar};

use crate::data::{BYTES, LEN, Uniform, check_near, random_bits, sum};
use crate::report::Report;
use crate::sorts::time;
use crate::timing::calls;

const KEYED_LEN: u64 = 1 << 26;

/// Turns a number `x` from 0 to 1 into another. The second has a density that falls as 1 / x.
const SPREADS: [(&str, &str); 3] =
    [("", "x"), (", power law", "(pow(n + 1.0, x) - 1.0) / n"), (", one takes all", "0.0")];

/// Numbers from 0 up to 1 that fall into `count` equal parts as `spread` says.
fn spread_out(uniform: &Buffer<f32>, spread: &str, count: u64) -> Expression<f32> {
    uniform.map(&format!("min({spread}, 0.99999994)")).constant("n", count as f32)
}

fn keys(data: &Uniform, len: u64, groups: u64, spread: &str) -> Result<Buffer<u32>> {
    let numbers = spread_out(&data.device.slice(LEN - len..)?, spread, groups);
    Ok(numbers
        .map::<u32>("u32(x * groups)")
        .constant("groups", groups as f32)
        .to_device()?
        .as_buffer()?)
}

/// Holds group 0 to a masked reduction, and times all groups.
fn by_key<T: Scalar, Op: Operator<T, Output: Scalar>>(
    (data, report): (&Uniform, &Report),
    work: &str,
    (x, keys, groups): (&Buffer<T>, &Buffer<u32>, u64),
    operator: Op,
    as_float: fn(Op::Output) -> f64,
) -> Result<()> {
    let reduction = x.reduce(&operator).by_key(keys, groups);
    let results = reduction.clone().to_device()?;
    let expected = x.reduce(&operator).mask(keys.map("x == 0u")).wait()?;
    check_near(as_float(results.download().wait()?.as_slice()[0]), as_float(expected))?;
    let rate =
        calls(&data.queue, 8 * x.len(), 8, |_| reduction.clone().write_to(&results).map(drop))?;
    report.line(work, rate, &[("our sum", data.sum_rate)], "");
    Ok(())
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let (x, timer) = (&data.device.slice(..KEYED_LEN)?, (data, report));
    let integers = &x.map::<i32>("i32(2e6 * x) - 1000000").to_device()?.as_buffer()?;
    for (name, spread) in SPREADS {
        for groups in [16, 1024, 1 << 20] {
            let (keys, by) =
                (&keys(data, KEYED_LEN, groups, spread)?, format!("by {groups} keys{name}"));
            by_key(timer, &format!("f32 sums {by}"), (x, keys, groups), Sum, f64::from)?;
            if groups <= 1024 {
                by_key(timer, &format!("counts {by}"), (x, keys, groups), CountNonZero, |count| {
                    count as f64
                })?;
                by_key(timer, &format!("i32 sums {by}"), (integers, keys, groups), Sum, |sum| {
                    sum as f64
                })?;
                by_key(timer, &format!("f32 maxima {by}"), (x, keys, groups), Max, f64::from)?;
            }
        }
        rows(data, report, name, spread)?;
    }
    let x = &x.slice(..1 << 24)?;
    for groups in [16, 1024] {
        let keys = &keys(data, x.len(), groups, "x")?;
        by_key(
            timer,
            &format!("variances of 2^24 by {groups} keys"),
            (x, keys, groups),
            Variance,
            f64::from,
        )?;
        by_key(
            timer,
            &format!("exact sums of 2^24 by {groups} keys"),
            (x, keys, groups),
            ExactSum,
            f64::from,
        )?;
    }
    runs(data, report)
}

fn rows(data: &Uniform, report: &Report, name: &str, spread: &str) -> Result<()> {
    let (points, keys) = (
        data.device.slice(..KEYED_LEN)?.view([KEYED_LEN / 16, 16])?,
        keys(data, KEYED_LEN / 16, 32, spread)?,
    );
    let reduction = points.reduce(Sum).by_key(&keys, 32);
    let sums = reduction.clone().to_device()?;
    check_near(sums.reduce(Sum).wait()?, sum(data.host[..KEYED_LEN as usize].iter().copied()))?;
    let work = format!("sums of rows by 32 keys{name}");
    time(report, &work, &data.queue, 4 * KEYED_LEN, reduction.clone().prepare(&sums)?, || {
        reduction.clone().write_to(&sums)
    })
}

fn runs(data: &Uniform, report: &Report) -> Result<()> {
    let Uniform { queue, host, device: x, .. } = data;
    let kinds = [("", "x / 64u", 64), (", one takes all", "0u", LEN)];
    for (name, key, last_len) in kinds {
        let reduction = x
            .reduce(Sum)
            .by_runs(Expression::<u32>::iota(queue, [LEN]).map::<u32>(key).to_device()?);
        let (firsts, sums) =
            (queue.zeros(LEN / 64)?.first(&queue.zeros(1)?)?, queue.zeros(LEN / 64)?);
        let call = || reduction.clone().write_to(&firsts, &sums);
        call()?;
        let last = LEN / last_len - 1;
        check_near(
            sums.slice(last..=last)?.download().wait()?[0],
            sum(host[(LEN - last_len) as usize..].iter().copied()),
        )?;
        time(
            report,
            &format!("runs of 64 equal keys{name}"),
            queue,
            2 * BYTES,
            reduction.clone().prepare(&firsts, &sums)?,
            call,
        )?;
    }
    let keys = Expression::<u32>::iota(queue, [1 << 24]).map::<u32>("x / 64u").to_device()?;
    let reduction = x.slice(..1 << 24)?.reduce(Sum).by_runs(keys);
    let rate = calls(queue, 8 << 24, 8, |_| reduction.clone().to_device().map(drop))?;
    report.line("runs of 64 among 2^24, into new buffers", rate, &[], "");
    Ok(())
}

fn histogram<T: Scalar>(
    report: &Report,
    work: &str,
    x: &View<T>,
    bins: Bins,
    in_first_bin: &str,
) -> Result<()> {
    let histogram = x.histogram(bins);
    let counts = histogram.clone().to_device()?;
    ensure!(
        counts.download().wait()?.as_slice()[0]
            == x.map::<bool>(in_first_bin).reduce(Sum).wait()?,
        "the {work} is wrong"
    );
    time(
        report,
        work,
        x.queue(),
        x.shape()[0] * size_of::<T>() as u64,
        histogram.clone().prepare(&counts)?,
        || histogram.clone().write_to(&counts),
    )
}

pub(crate) fn run_histograms(data: &Uniform, report: &Report) -> Result<()> {
    let random = data
        .queue
        .upload(&(0..LEN / 2).flat_map(|n| random_bits(n).to_le_bytes()).collect::<Vec<_>>())?;
    for (name, spread) in SPREADS {
        for bins in [256, 4096] {
            // In the middle of a bin, where most values lie.
            let x = spread_out(&data.device, spread.replace("0.0", "0.0001").as_str(), bins)
                .to_device()?;
            histogram(
                report,
                &format!("histogram of f32 in {bins}{name}"),
                &x,
                Bins::even(bins, 0.0..=1.0),
                &format!("x * {bins}.0 < 1.0"),
            )?;
        }
        let bytes = random
            .map::<f32>("f32(x) / 256.0")
            .map::<u8>(&format!("u32(256.0 * ({spread}))"))
            .constant("n", 256.0f32)
            .to_device()?;
        histogram(
            report,
            &format!("histogram of bytes{name}"),
            &bytes,
            Bins::even(256, 0.0..=256.0),
            "x == 0u",
        )?;
    }
    let on_an_edge = data.queue.zeros::<f32>(LEN)?.view([LEN])?;
    histogram(
        report,
        "histogram of f32 in 256, all on an edge",
        &on_an_edge,
        Bins::even(256, 0.0..=1.0),
        "true",
    )?;
    let halves = data.device.map::<wycl::f16>("x").to_device()?;
    histogram(
        report,
        "histogram of f16 in 256",
        &halves,
        Bins::even(256, 0.0..=1.0),
        "x * 256.0 < 1.0",
    )
}
