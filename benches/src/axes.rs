use anyhow::{Result, ensure};
use wycl::prelude::*;

use crate::data::{BYTES, LEN, Uniform, argmax, check_near, sum};
use crate::report::Report;
use crate::timing;

const SHAPES: [(&[u64], &[i32]); 13] = [
    (&[1 << 28], &[0]),
    (&[16384, 16384], &[1]),
    (&[16384, 16384], &[0]),
    (&[1 << 26, 4], &[1]),
    (&[1 << 26, 4], &[0]),
    (&[89_478_485, 3], &[1]),
    (&[89_478_485, 3], &[0]),
    (&[1 << 22, 64], &[1]),
    (&[4, 1 << 26], &[1]),
    (&[4, 1 << 26], &[0]),
    (&[4096, 50257], &[1]),
    (&[256, 1024, 1024], &[1]),
    (&[64, 256, 128, 128], &[0, 2, 3]),
];

const SWEEP_REPEATS: usize = 16;

/// One shape to reduce, and the elements of its last output.
struct Work<'a> {
    data: &'a Uniform,
    view: View<f32>,
    axes: Vec<i32>,
    last: Vec<f32>,
}

impl<'a> Work<'a> {
    fn new(data: &'a Uniform, shape: &[u64], axes: &[i32]) -> Result<Self> {
        let mut places = vec![0u32];
        for (axis, &len) in (0..).zip(shape) {
            let along =
                if axes.contains(&axis) { 0..len as u32 } else { len as u32 - 1..len as u32 };
            places = places
                .iter()
                .flat_map(|place| along.clone().map(move |at| place * len as u32 + at))
                .collect();
        }
        let view = data.device.slice(..shape.iter().product::<u64>())?.view(shape)?;
        Ok(Self {
            data,
            view,
            axes: axes.to_vec(),
            last: places.iter().map(|&place| data.host[place as usize]).collect(),
        })
    }

    /// Reports the rate of the input. "Our sum" is scaled to it, so that its ratio is in bytes read plus written.
    fn time<Op: Operator<f32>>(
        &self,
        report: &Report,
        name: &str,
        operator: Op,
        check: impl FnOnce(Op::Output) -> Result<()>,
    ) -> Result<()> {
        let read = 4 * self.view.shape().iter().product::<u64>();
        let written = read / 4 / self.last.len() as u64 * size_of::<Op::Output>() as u64;
        let rates = timing::array(
            read,
            if name.starts_with("sweep") { SWEEP_REPEATS } else { timing::repeats(read) },
            self.view.reduce(operator).axes(&self.axes),
            check,
        )?;
        let level = self.data.sum_rate * read as f64 / (read + written) as f64;
        report.row(
            &format!("{name} {:?} {:?}", self.view.shape(), self.axes),
            rates,
            &[("our sum", level)],
        );
        Ok(())
    }

    fn sum_and_argmax(&self, report: &Report, prefix: &str) -> Result<()> {
        let is_argmax = |found: wycl::Index| {
            ensure!(found.get() == argmax(&self.last), "the argmax is wrong");
            Ok(())
        };
        self.time(report, &format!("{prefix}sum"), Sum, |found| {
            check_near(found, sum(self.last.iter().copied()))
        })?;
        self.time(report, &format!("{prefix}argmax"), ArgMax.index_only(), is_argmax)
    }
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    for (shape, axes) in SHAPES {
        let work = Work::new(data, shape, axes)?;
        work.sum_and_argmax(report, "")?;
        let (values, count) =
            (|| work.last.iter().map(|&value| f64::from(value)), work.last.len() as f64);
        let mean = values().sum::<f64>() / count;
        work.time(report, "var", Variance, |found| {
            check_near(found, values().map(|x| (x - mean).powi(2)).sum::<f64>() / count)
        })?;
        work.time(report, "logsumexp", LogSumExp, |found| {
            check_near(found, values().map(f64::exp).sum::<f64>().ln())
        })?;
    }
    for axis in [0, 1] {
        let plain = Work::new(data, &[16384, 16384], &[axis])?;
        Work { view: plain.view.transpose(), axes: vec![1 - axis], ..plain }
            .sum_and_argmax(report, "transposed ")?;
    }

    let (low, high, mean) = data.device.reduce((Min, Max, Mean)).wait()?;
    ensure!(
        (low, high)
            == data.host.iter().fold((1.0, 0.0), |(low, high), x| (x.min(low), x.max(high))),
        "min or max is wrong"
    );
    check_near(mean, data.total / LEN as f64)?;
    let rates = timing::whole(&data.queue, BYTES, |_| data.device.reduce((Min, Max, Mean)))?;
    report.row("(min, max, mean)", rates, &[("our sum", data.sum_rate)]);
    Ok(())
}

pub(crate) fn run_lengths(data: &Uniform, report: &Report) -> Result<()> {
    let mut lens: Vec<u64> =
        (1..=27).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]).collect();
    lens.retain(|len| (2..=1 << 27).contains(len));
    lens.dedup();
    for axis in [1, 0] {
        for &len in &lens {
            Work::new(data, &[LEN / len, len], &[axis])?.sum_and_argmax(report, "sweep ")?;
        }
    }
    Ok(())
}
