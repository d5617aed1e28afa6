//! Sorts, top-k and quantiles by ordinary calls, beside CUB and PyTorch.

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Capabilities, DeviceKind, Plan, f16};

use crate::data::{LEN, Uniform, random_bits};
use crate::report::Report;
use crate::timing::calls;

const TOPS: [(u64, [u64; 2]); 4] =
    [(40, [4096, 50257]), (8, [1 << 20, 256]), (2, [1 << 22, 64]), (40, [1, 151_936])];
const MEDIANS: [(&[u64], i32); 4] =
    [(&[LEN], 0), (&[4096, 50257], 1), (&[1 << 22, 64], 1), (&[31, 2160, 3840], 0)];

/// Reports the rate of `bytes` of input, by as many calls in a row as the rivals make, or one on a software adapter.
pub(crate) fn time(
    report: &Report,
    work: &str,
    queue: &Queue,
    bytes: u64,
    plan: Plan,
    call: impl Fn() -> wycl::Result<wycl::Event>,
) -> Result<()> {
    let count = match queue.device().kind() {
        DeviceKind::Cpu => 1,
        _ if bytes < 1 << 27 => 64,
        _ => 8,
    };
    let rate = calls(queue, bytes, count, |_| call().map(drop))?;
    let (microseconds, scratch) =
        (bytes as f64 / rate / 1e3, 100.0 * plan.scratch_bytes() as f64 / bytes as f64);
    report.line(work, rate, &[], &format!("\t{microseconds:.0} µs\tscratch {scratch:.1}%"));
    Ok(())
}

/// Random keys of 32 bits, each with its index as its value.
pub(crate) fn pairs(queue: &Queue, power: u32, work: &str, report: &Report) -> Result<()> {
    let host: Vec<_> = (0..1 << power).map(|n| random_bits(n) as u32).collect();
    let (keys, values) =
        (queue.upload(&host)?, Expression::<u32>::iota(queue, [1 << power]).to_device()?);
    let sort = keys.sort().with_values(&values);
    let (sorted, indices) = sort.clone().to_device()?;
    let found =
        sorted.download().wait()?.into_vec().into_iter().zip(indices.download().wait()?.into_vec());
    ensure!(
        found.clone().is_sorted_by(|a, b| a < b)
            && found.into_iter().all(|(key, n)| key == host[n as usize]),
        "the sort is wrong"
    );
    time(report, work, queue, 8 << power, sort.clone().prepare(&sorted, &indices)?, || {
        sort.clone().write_to(&sorted, &indices)
    })
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let Uniform { queue, host, device: x, .. } = data;
    let portable = Queue::with_capabilities(queue.device(), &Capabilities::portable()).wait()?;
    for power in [20, 22, 24, 26] {
        pairs(queue, power, &format!("sort of 2^{power} pairs"), report)?;
        if power < 26 {
            pairs(&portable, power, &format!("sort of 2^{power} pairs, default limits"), report)?;
        }
    }
    for [rows, len] in [[1 << 20, 64], [4096, 50257]] {
        let sort = x.slice(..rows * len)?.view([rows, len])?.argsort().axis(1);
        let (indices, row) = (sort.clone().to_device()?, &host[((rows - 1) * len) as usize..]);
        let found = indices.slice(0, rows - 1..)?.download().wait()?.into_vec();
        ensure!(
            found.iter().map(|&n| (row[n as usize], n)).is_sorted_by(|a, b| a < b),
            "the argsort is wrong"
        );
        let work = format!("argsort [{rows}, {len}]");
        time(report, &work, queue, 4 * rows * len, sort.clone().prepare(&indices)?, || {
            sort.clone().write_to(&indices)
        })?;
    }
    let halves = x.slice(..1 << 22)?.map::<f16>("x").to_device()?;
    let sorted = halves.sort().to_device()?;
    ensure!(sorted.download().wait()?.as_slice().is_sorted(), "the sort of f16 is wrong");
    time(report, "sort of 2^22 f16", queue, 2 << 22, halves.sort().prepare(&sorted)?, || {
        halves.sort().write_to(&sorted)
    })
}

fn top(report: &Report, work: &str, x: &View<f32>, k: u64) -> Result<()> {
    let (top, rows) = (x.top(k).axis(1), x.shape()[0]);
    let (values, indices) = top.clone().to_device()?;
    // The last of the k must have k - 1 before it in its row.
    let last = indices.slice(0, rows - 1..)?.download().wait()?.as_slice()[k as usize - 1];
    let row = x.slice(0, rows - 1..)?;
    let value = row.slice(1, last..=last)?;
    let precedes =
        row.map::<bool>("x > value || (x == value && index.lo < last)").input("value", value);
    ensure!(precedes.constant("last", last as u32).reduce(Sum).wait()? == k - 1, "{work} is wrong");
    let bytes = 4 * rows * x.shape()[1];
    time(report, work, x.queue(), bytes, top.clone().prepare(&values, &indices)?, || {
        top.clone().write_to(&values, &indices)
    })
}

pub(crate) fn run_tops(data: &Uniform, report: &Report) -> Result<()> {
    let Uniform { queue, device: x, .. } = data;
    let rising = Expression::<f32>::iota(queue, [1, LEN]).to_device()?;
    let kinds = [
        ("", x.view([1, LEN])?),
        (", rising", rising),
        (", equal", queue.zeros(LEN)?.view([1, LEN])?),
    ];
    for (kind, x) in kinds {
        [10, 1024]
            .into_iter()
            .try_for_each(|k| top(report, &format!("top {k} of 2^28{kind}"), &x, k))?;
    }
    for (k, shape) in TOPS {
        top(
            report,
            &format!("top {k} of {shape:?}"),
            &x.slice(..shape[0] * shape[1])?.view(shape)?,
            k,
        )?;
    }
    Ok(())
}

pub(crate) fn run_medians(data: &Uniform, report: &Report) -> Result<()> {
    let Uniform { queue, host, device: x, .. } = data;
    for (shape, axis) in MEDIANS {
        let (count, len) = (shape.iter().product::<u64>(), shape[axis as usize] as usize);
        let median = x.slice(..count)?.view(shape)?.median().axes([axis]);
        let results = median.clone().to_device()?;
        let found = *results.download().wait()?.as_slice().last().expect("there are lines");
        let step = shape[axis as usize + 1..].iter().product::<u64>() as usize;
        let line = || host[..count as usize].iter().rev().step_by(step).take(len);
        let sides =
            [line().filter(|&&x| x < found).count(), line().filter(|&&x| x > found).count()];
        ensure!(sides.iter().all(|&side| side <= len / 2), "the median is wrong");
        let work = format!("median {shape:?} {axis}");
        time(report, &work, queue, 4 * count, median.clone().prepare(&results)?, || {
            median.clone().write_to(&results)
        })?;
    }
    Ok(())
}
