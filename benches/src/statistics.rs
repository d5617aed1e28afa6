//! The operators that keep their values in range: norms, deviations, correlations and products.

use anyhow::Result;
use wycl::prelude::*;
use wycl::{Correlation, Scalar, bf16, f16};

use crate::data::{BYTES, Uniform, check_near, random_bits};
use crate::report::Report;
use crate::timing::{self, calls};

const REPEATS: usize = 16;
/// The rows repeat after so many, which keeps the host's part quick.
const PERIOD: usize = 64;
const COLUMNS: usize = 1 << 14;

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    one_type(data, report, |x| x as f32)?;
    one_type(data, report, bf16::from_f64)?;
    one_type(data, report, f16::from_f64)?;
    one_type(data, report, |x| x)
}

/// A power of two. Neighbours are reciprocals, so every row and column has a product of 1.
fn value(row: usize, column: usize) -> f64 {
    let exponent = (random_bits((row / 2 * COLUMNS + column / 2) as u64) % 4) as i32;
    2f64.powi(if (row + column).is_multiple_of(2) { exponent } else { -exponent })
}

/// The norm and the deviation of `count` elements that repeat `values`.
fn norm_and_deviation(values: &[f64], count: u64) -> [f64; 2] {
    let mean = |power| values.iter().map(|x| x.powi(power)).sum::<f64>() / values.len() as f64;
    [(mean(2) * count as f64).sqrt(), (mean(2) - mean(1).powi(2)).sqrt()]
}

fn one_type<T: Scalar>(data: &Uniform, report: &Report, narrow: fn(f64) -> T) -> Result<()>
where
    Norm2: Operator<T, Output: Into<f64>>,
    StandardDeviation: Operator<T, Output: Into<f64>>,
    Product: Operator<T, Output: Into<f64>>,
    Correlation: Operator<(T, T), Output: Into<f64>>,
{
    let all = Vec::from_iter((0..PERIOD * COLUMNS).map(|n| value(n / COLUMNS, n % COLUMNS)));
    let (queue, len) = (&data.queue, BYTES / size_of::<T>() as u64);
    let period = Vec::from_iter(all.iter().copied().map(narrow));
    let x = queue.upload(&period.repeat(len as usize / period.len()))?;
    let row = |work: &str, rates| {
        report.row(&format!("{} {work}", T::NAME), rates, &[("our sum", data.sum_rate)]);
    };

    let rows = len / COLUMNS as u64;
    let last_column = Vec::from_iter((0..PERIOD).map(|row| value(row, COLUMNS - 1)));
    let layouts: [(_, _, _, &[f64]); 4] = [
        ("all", [1, len], 1, &all),
        ("rows", [rows, COLUMNS as u64], 1, &all[all.len() - COLUMNS..]),
        ("rows of 64", [len / 64, 64], 1, &all[all.len() - 64..]),
        ("columns", [rows, COLUMNS as u64], 0, &last_column),
    ];
    for (name, shape, axis, last) in layouts {
        let (x, [norm, deviation]) =
            (x.view(shape)?, norm_and_deviation(last, shape[axis as usize]));
        let norms = x.reduce(Norm2).axes([axis]);
        row(
            &format!("norm of {name}"),
            timing::array(BYTES, REPEATS, norms, |x| check_near(x, norm))?,
        );
        let deviations = x.reduce(StandardDeviation).axes([axis]);
        let rates = timing::array(BYTES, REPEATS, deviations, |x| check_near(x, deviation))?;
        row(&format!("deviation of {name}"), rates);
        let products = x.reduce(Product).axes([axis]);
        row(
            &format!("product of {name}"),
            timing::array(BYTES, REPEATS, products, |x| check_near(x, 1.0))?,
        );
    }

    let pairs = x.slice(..len / 2)?.zip(x.slice(len / 2..)?);
    check_near(pairs.reduce(Correlation).wait()?, 1.0)?;
    row("correlation", timing::whole(queue, BYTES, |_| pairs.reduce(Correlation))?);

    let running = x.slice(..len / 2)?.scan(Product);
    let results = running.clone().to_device()?;
    check_near(results.as_buffer()?.slice(len / 2 - 1..)?.download().wait()?[0], 1.0)?;
    let rate = calls(queue, BYTES / 2, REPEATS, |_| running.clone().write_to(&results).map(drop))?;
    report.line(&format!("{} running product", T::NAME), rate, &[], "");
    Ok(())
}
