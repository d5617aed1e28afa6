//! Stored expressions beside a copy, and newer operators beside our sum.

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Covariance, Float, bf16};

use crate::data::{BYTES, LEN, Uniform, argmax, check_near, sum};
use crate::report::Report;
use crate::timing::{self, calls};

const REPEATS: usize = 32;

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let halves = data.device.map::<bf16>("x").to_device()?.as_buffer()?;
    stored(data, &data.device, "f32", report)?;
    stored(data, &halves, "bf16", report)?;
    operators(data, report)
}

fn last<T: Element>(view: &View<T>) -> Result<T> {
    let flat = view.as_buffer()?;
    Ok(flat.slice(flat.len() - 1..)?.download().wait()?[0])
}

/// Rates count the bytes read and written.
fn stored<T: Float + Into<f64>>(
    data: &Uniform,
    x: &Buffer<T>,
    name: &str,
    report: &Report,
) -> Result<()> {
    let (queue, bytes, table) =
        (&data.queue, 2 * LEN * size_of::<T>() as u64, x.view([65536, 4096])?);
    let copy = queue.zeros::<T>(LEN)?;
    let copy_rate = calls(queue, bytes, REPEATS, |_| copy.copy_from(x).map(drop))?;
    let twos = |shape: &[u64]| Expression::<T>::new(queue, "2.0").broadcast(shape).to_device();
    for (work, expression) in [
        ("2 x", table.map::<T>("2.0 * x")),
        ("x times a row", table.map("x * y").input("y", twos(&[4096])?)),
        ("x times a column", table.map("x * y").input("y", twos(&[65536, 1])?)),
    ] {
        check_near(last(&expression.to_device()?)?, 2.0 * last(&table)?.into())?;
        let rate = calls(queue, bytes, REPEATS, |_| expression.to_device().map(drop))?;
        report.line(&format!("stored {work}, {name}"), rate, &[("our copy", copy_rate)], "");
    }
    Ok(())
}

fn operators(data: &Uniform, report: &Report) -> Result<()> {
    let Uniform { queue, host, device: x, .. } = data;
    let our_sum = [("our sum", data.sum_rate)];
    let mask = x.map::<bool>("x < 0.5").to_device()?;
    let kept = || host.iter().copied().filter(|&value| value < 0.5);
    check_near(x.reduce(Mean).mask(&mask).wait()?, sum(kept()) / kept().count() as f64)?;
    report.row(
        "masked mean",
        timing::whole(queue, BYTES + LEN, |_| x.reduce(Mean).mask(&mask))?,
        &our_sum,
    );

    let points = x.slice(..LEN / 3 * 3)?.as_arrays::<3>()?;
    let highest = host[2..].iter().step_by(3).copied().fold(0.0, f32::max);
    ensure!(points.reduce((Min, Max)).wait()?.1[2] == highest, "the box is wrong");
    report.row(
        "(Min, Max) of [f32; 3]",
        timing::whole(queue, 12 * points.len(), |_| points.reduce((Min, Max)))?,
        &our_sum,
    );

    // The second half is the first's own square, so that the covariance is far from zero.
    let (front, half) = (x.slice(..LEN / 2)?, &host[..LEN as usize / 2]);
    let pairs = front.zip(front.map::<f32>("x * x").to_device()?);
    let mean_power = |power| {
        half.iter().map(|&value| f64::from(value).powi(power)).sum::<f64>() / half.len() as f64
    };
    check_near(pairs.reduce(Covariance).wait()?, mean_power(3) - mean_power(1) * mean_power(2))?;
    report.row("covariance", timing::whole(queue, BYTES, |_| pairs.reduce(Covariance))?, &our_sum);

    for (work, shape, axis, step) in
        [("rows of 4", [LEN / 4, 4], 1, 1), ("4 rows", [4, LEN / 4], 0, LEN as usize / 4)]
    {
        let expected = argmax(host[host.len() - 1 - 3 * step..].iter().step_by(step));
        let reduction = x.view(shape)?.reduce(ArgMax.index_only().as_u32()).axes([axis]);
        let rates = timing::array(BYTES + LEN, REPEATS, reduction, |found| {
            ensure!(Some(found.into()) == expected, "expected {expected:?}, found {found}");
            Ok(())
        })?;
        report.row(&format!("32-bit argmax of {work}"), rates, &our_sum);
    }
    Ok(())
}
