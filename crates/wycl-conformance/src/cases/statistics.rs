//! Covariance, correlation and the weighted mean.

use wycl::prelude::*;
use wycl::{Correlation, Covariance, Scalar, WeightedMean};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits};

cases!(far_from_zero, of_integers_and_f64, along_axes, without_an_answer);

/// The covariance, the correlation and the weighted mean of pairs that are `shift` above `small` ones.
fn on_host(small: &[[f64; 2]], shift: [f64; 2]) -> [f64; 3] {
    let len = small.len() as f64;
    let mean = [0, 1].map(|side| small.iter().map(|pair| pair[side]).sum::<f64>() / len);
    // The pairs are whole numbers, so this is exact until it is divided.
    let total =
        |term: &dyn Fn(&[f64; 2]) -> f64| small.iter().map(|pair| term(pair) as i128).sum::<i128>();
    let moment = |a: usize, b: usize| {
        let products = total(&|pair| pair[a] * pair[b]) * small.len() as i128;
        (products - total(&|pair| pair[a]) * total(&|pair| pair[b])) as f64 / len
    };
    let weighted = shift[0] + mean[0] + moment(0, 1) / (len * (shift[1] + mean[1]));
    [moment(0, 1) / (len - 1.0), moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt(), weighted]
}

fn correlated(len: u32) -> Vec<[f64; 2]> {
    iota(len, |n| {
        [scrambled(n) >> 26, (scrambled(n) >> 27) + (scrambled(n * n) >> 28)].map(f64::from)
    })
}

fn check_near(found: [f64; 3], expected: [f64; 3], unit: f64) -> Checked {
    let is_near = |n: usize| (found[n] - expected[n]).abs() <= 64.0 * unit * expected[n].abs();
    ensure!((0..3).all(is_near), "expected {expected:?}, found {found:?}");
    Ok(())
}

async fn check<T: Scalar, U: Scalar>(
    queue: &Queue,
    shift: [f64; 2],
    x: impl Fn(f64) -> T,
    y: impl Fn(f64) -> U,
) -> Checked
where
    T::RealWith<U>: Into<f64>,
{
    let small = correlated(20_001);
    let xs = queue.upload(&small.iter().map(|pair| x(pair[0])).collect::<Vec<_>>())?;
    let ys = queue.upload(&small.iter().map(|pair| y(pair[1])).collect::<Vec<_>>())?;
    let (covariance, correlation, mean) =
        xs.zip(ys).reduce((Covariance, Correlation, WeightedMean)).await?;
    let unit = if size_of_val(&mean) == 8 { f64::EPSILON } else { f32::EPSILON.into() } / 2.0;
    check_near([covariance, correlation, mean].map(Into::into), on_host(&small, shift), unit)
}

async fn far_from_zero(bench: &Bench) -> Checked {
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        check(queue, [1e7, 1e6], |x| (x + 1e7) as f32, |y| (y + 1e6) as f32).await?;
    }
    Ok(())
}

async fn of_integers_and_f64(bench: &Bench) -> Checked {
    let queue = &bench.native;
    check(queue, [-2e9, 0.0], |x| x as i32 - 2_000_000_000, |y| y as u8).await?;
    check(queue, [-9e18, 1e19], |x| x as i64 - 9 * 10i64.pow(18), |y| y as u64 + 10u64.pow(19))
        .await?;
    if queue.capabilities().f64 {
        check(queue, [1e15, 4e9], |x| x + 1e15, |y| y as u32 + 4_000_000_000).await?;
    }
    let (x, flags) = (queue.upload(&[1.0f32, 2.0, 6.0])?, queue.upload(&[true, false, true])?);
    ensure_eq!(x.zip(&flags).reduce(WeightedMean).await?, 3.5);
    Ok(())
}

/// A table against itself gives the matrix of covariances.
async fn along_axes(bench: &Bench) -> Checked {
    let small = correlated(500);
    let table = bench
        .cramped
        .upload(&small.as_flattened().iter().map(|&value| value as f32).collect::<Vec<_>>())?;
    let pairs = table.view([500, 2, 1])?.zip(table.view([500, 1, 2])?);
    let matrix = pairs.reduce((Covariance, Correlation, WeightedMean)).axes([0]).await?;
    for (n, (covariance, correlation, mean)) in matrix.into_vec().into_iter().enumerate() {
        let chosen: Vec<_> = small.iter().map(|pair| [pair[n / 2], pair[n % 2]]).collect();
        check_near(
            [covariance, correlation, mean].map(f64::from),
            on_host(&chosen, [0.0; 2]),
            6e-8,
        )?;
        ensure!(correlation <= 1.0, "{correlation}");
    }
    Ok(())
}

async fn without_an_answer(bench: &Bench) -> Checked {
    let all = (Covariance, Covariance.ddof(0), Correlation, WeightedMean);
    let none = f32::NAN;
    for (pairs, expected) in [
        (&[][..], [none; 4]),
        (&[(1.0f32, 2.0f32)], [none, 0.0, none, 1.0]),
        (&[(1.0, 2.0), (3.0, -2.0)], [-4.0, -2.0, -1.0, none]),
        (&[(1.0, 2.0), (1.0, 4.0)], [0.0, 0.0, none, 1.0]),
        (&[(1.0, 2.0), (none, 4.0)], [none; 4]),
        (&[(1.0, 2.0), (2.0, f32::INFINITY)], [none; 4]),
    ] {
        let found: [f32; 4] = bench.native.upload(pairs)?.reduce(all).await?.into();
        let agrees = |(found, expected): (&f32, f32)| {
            (found - expected).abs() < 1e-6 || (found.is_nan() && expected.is_nan())
        };
        ensure!(
            found.iter().zip(expected).all(agrees),
            "{pairs:?}: expected {expected:?}, found {found:?}"
        );
    }
    let gappy = bench.native.upload(&[(1.0f32, 2.0f32), (none, 9.0), (9.0, none), (3.0, 6.0)])?;
    ensure_eq!(gappy.reduce(Covariance.skip_nan()).await?, 4.0);
    Ok(())
}
