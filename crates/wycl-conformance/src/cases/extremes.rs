//! Results whose intermediate values leave the range of their floats, or are lost beside larger ones.

use wycl::bf16;
use wycl::prelude::*;

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits};

cases!(
    products_overflow_only_at_the_end,
    products_of_f64,
    long_products_do_not_drift,
    logsumexp_keeps_small_terms,
    variance_overflows_to_infinity;
    slow: long_products_in_other_verbs_and_types
);

fn check_near(found: f64, expected: f64, tolerance: f64) -> Checked {
    ensure!(
        found == expected || (found / expected - 1.0).abs() <= tolerance,
        "expected {expected:e}, found {found:e}"
    );
    Ok(())
}

async fn products_overflow_only_at_the_end(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (large, inf) = (2f32.powi(100), f32::INFINITY);
    let known: [(&[f32], f32); 7] = [
        (&iota(64, |n| n as f32), 0.0),
        (&[large, large, -3.0, 1.0 / large, 1.0 / large], -3.0),
        (&[1.0 / large, 1.0 / large, 1.0 / large, 1.0 / large, large, large, large], 1.0 / large),
        (&[large, -large], -inf),
        (&[1.0 / large, 1.0 / large], 0.0),
        (&[1.0 / large, 1.0 / large, inf], inf),
        (&[f32::MAX, 2.0, 0.5], f32::MAX),
    ];
    for (values, expected) in known {
        ensure_eq!(queue.upload(values)?.reduce(Product).await?, expected);
    }
    ensure!(
        queue.upload(&[0.0, large, inf])?.reduce(Product).await?.is_nan(),
        "zero times infinity is NaN"
    );

    // Neighbours of every size in the first half, and their reciprocals in another order in the second.
    let exponents = iota(4096, |n| ((scrambled(n) >> 8) % 251) as i32 - 125);
    let exponents = exponents.iter().zip(0..).map(|(exponent, n)| exponent / (1 + n / 1024));
    let mut powers: Vec<_> = exponents.map(|exponent| 2f32.powi(exponent)).collect();
    powers.extend(iota(4096, |n| -1.0 / powers[n as usize * 5 % 4096]));
    (powers[1000], powers[7000]) = (powers[1000] * 1.5, powers[7000] * -1.75);
    ensure_eq!(queue.upload(&powers)?.reduce(Product).await?, -1.5 * 1.75);

    // Each lane of a team sees only large values, or only small ones.
    let value =
        |n: u32| [10.0, 0.1][(n / 3 % 2) as usize] * (1.0 + (scrambled(n) >> 24) as f32 / 65536.0);
    let columns =
        queue.upload(&iota(1200, value))?.view([400, 3])?.reduce(Product).axes([0]).await?;
    for (column, found) in (0..).zip(columns.into_vec()) {
        check_near(
            found.into(),
            (0..400).map(|row| f64::from(value(3 * row + column))).product(),
            1e-4,
        )?;
    }
    Ok(())
}

/// A million factors each, whose products all tend to round the same way.
fn drifting_factors() -> [Vec<f32>; 4] {
    let noise = |n: u32| (scrambled(n.wrapping_mul(n) ^ n >> 3) >> 8) as f32 / 8_388_608.0 - 1.0;
    [
        iota(1_000_000, |n| 1.0 + 2e-4 * noise(n)),
        vec![1.00001; 1_000_000],
        vec![0.99999; 1_000_000],
        iota(1_000_000, |n| [-3.0, 1.0 / 3.0, 1.7, 1.0 / 1.7][n as usize % 4]),
    ]
}

/// The manual's bound for a million factors.
const DRIFT: f64 = 1e6 / (1u64 << 32) as f64;

fn running_products<T: Copy + Into<f64>>(factors: &[T]) -> Vec<f64> {
    let step = |product: &mut f64, &factor: &T| {
        *product *= factor.into();
        Some(*product)
    };
    factors.iter().scan(1.0, step).collect()
}

async fn long_products_do_not_drift(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for factors in drifting_factors() {
        let found = queue.upload(&factors)?.reduce(Product).await?;
        check_near(found.into(), running_products(&factors)[999_999], DRIFT)?;
    }
    let exact: [(&[f32], f32); 4] = [
        (&[4097.0, 4095.0], 16_777_215.0),
        (&[3.0, 5.0, 7.0, 9.0, 11.0, 13.0, -15.0], -2_027_025.0),
        (&[1.0, 16_777_215.0, 0.5, 1.0, 2.0], 16_777_215.0),
        (&[3.0, -0.0, 1.1, 7.0, 5.0], -0.0),
    ];
    for (factors, expected) in exact {
        ensure_eq!(queue.upload(factors)?.reduce(Product).await?.to_bits(), expected.to_bits());
    }
    let signalling = queue.upload(&[f32::from_bits(0x7f80_0001), 2.0])?;
    ensure!(signalling.reduce(Product).await?.is_nan(), "a NaN with only low bits was lost");
    Ok(())
}

async fn long_products_in_other_verbs_and_types(bench: &Bench) -> Checked {
    for factors in drifting_factors() {
        let expected = running_products(&factors);
        let found = bench.native.upload(&factors)?.scan(Product).await?.into_vec();
        for (found, expected) in found.into_iter().zip(&expected) {
            check_near(found.into(), *expected, DRIFT)?;
        }
        let found = bench.queue(Limits::Portable).upload(&factors)?.reduce(Product).await?;
        check_near(found.into(), expected[999_999], DRIFT)?;
    }
    // The running exponent passes 2^28 both ways, and comes back.
    for first in [2f32.powi(126), 2f32.powi(-126)] {
        let mut factors = iota(6_000_000, |n| if n < 3_000_000 { first } else { 1.0 / first });
        factors[77] *= 1.5;
        let x = bench.native.upload(&factors)?;
        ensure_eq!(x.reduce(Product).await?, 1.5);
        ensure_eq!(x.slice(..3_000_000)?.reduce(Product).await?, first * first);
    }
    let narrow =
        iota(40_000, |n| bf16::from_bits([0x3f83, 0x3f7b, 0x3f85, 0x3f75][n as usize % 4]));
    let found = bench.queue(Limits::Portable).upload(&narrow)?.reduce(Product).await?;
    check_near(found.into(), running_products(&narrow)[39_999], DRIFT / 25.0)?;
    if bench.native.capabilities().f64 {
        let step = 3.0 / (1u64 << 30) as f64;
        let found = bench.native.upload(&vec![1.0 + step; 1_000_000])?.reduce(Product).await?;
        check_near(found, (1e6 * step.ln_1p()).exp(), 1e-15)?;
    }
    Ok(())
}

async fn products_of_f64(bench: &Bench) -> Checked {
    let queue = &bench.native;
    if queue.capabilities().f64 {
        let large = 2f64.powi(1000);
        ensure_eq!(
            queue.upload(&[large, large, 7.0, 1.0 / large, 1.0 / large])?.reduce(Product).await?,
            7.0
        );
        ensure_eq!(queue.upload(&[large, -large, 0.5])?.reduce(Product).await?, f64::NEG_INFINITY);
    }
    Ok(())
}

async fn logsumexp_keeps_small_terms(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // GPUs promise the exponential of -20 only to about 40 units in the last place.
    let tolerance = 1e-5;
    for (len, peak_at, small) in
        [(2, 0, -20.0f32), (7, 2, -30.0), (5000, 4321, -16.7), (9, 8, -2.0), (9, 3, -2.2)]
    {
        let x = queue.upload(&iota(len, |n| if n == peak_at { 0.0 } else { small }))?;
        check_near(
            x.reduce(LogSumExp).await?.into(),
            (f64::from(len - 1) * f64::from(small).exp()).ln_1p(),
            tolerance,
        )?;
    }
    let table = queue
        .upload(&iota(1024 * 16, |n| if n < 16 { 0.0f32 } else { -16.7 }))?
        .view([1024, 16])?;
    for found in table.reduce(LogSumExp).axes([0]).await?.into_vec() {
        check_near(found.into(), (1023.0 * f64::from(-16.7f32).exp()).ln_1p(), tolerance)?;
    }
    if queue.capabilities().f64 {
        for small in [-100.0f64, -0.9, -0.1] {
            check_near(
                queue.upload(&[small, 0.0])?.reduce(LogSumExp).await?,
                small.exp().ln_1p(),
                1e-14,
            )?;
        }
    }
    Ok(())
}

async fn variance_overflows_to_infinity(bench: &Bench) -> Checked {
    for len in [2, 4, 5000] {
        let mut values = iota(len, |n| [-3e38f32, 3e38, 1.0, 1.0][n as usize % 4]);
        ensure_eq!(bench.native.upload(&values)?.reduce(Variance).await?, f32::INFINITY);
        values[len as usize / 2] = f32::INFINITY;
        ensure!(
            bench.native.upload(&values)?.reduce(Variance).await?.is_nan(),
            "an infinity has no variance"
        );
    }
    Ok(())
}
