//! Softmax and RMSNorm of each row, as a reduction and a stored expression.

use wycl::bf16;
use wycl::prelude::*;

/// `exp(x - logsumexp(x))` along the last axis.
pub(crate) fn softmax<T: wycl::Float<Real = f32>>(x: &View<T>) -> wycl::Result<View<T>> {
    let totals = x.reduce(LogSumExp).axes([-1]).keepdims().to_device()?;
    x.map::<T>("exp(x - total)").input("total", totals).to_device()
}

fn rms_norm(x: &View<bf16>, weights: &Buffer<f32>) -> wycl::Result<View<bf16>> {
    let mean_squares = x.map::<f32>("x * x").reduce(Mean).axes([-1]).keepdims().to_device()?;
    x.map("x * inverseSqrt(mean_square + epsilon) * weight")
        .input("mean_square", mean_squares)
        .input("weight", weights)
        .constant("epsilon", 1e-6f32)
        .to_device()
}

fn main() -> wycl::Result<()> {
    const COLUMNS: usize = 1001;
    let queue = Queue::new().wait()?;
    let values: Vec<_> = (0..8 * COLUMNS).map(|n| bf16::from_f64(3.0 * (n as f64).sin())).collect();
    let weights: Vec<_> = (0..COLUMNS).map(|n| 1.0 + n as f32 / 500.0).collect();
    let x = queue.upload(&values)?.view([8, COLUMNS as u64])?;
    let shares = softmax(&x)?.download().wait()?.into_vec();
    let normed = rms_norm(&x, &queue.upload(&weights)?)?.download().wait()?.into_vec();

    let is_near =
        |found: bf16, expected: f64| (found.to_f64() - expected).abs() <= expected.abs() / 250.0;
    for (number, row) in values.chunks(COLUMNS).enumerate() {
        let total: f64 = row.iter().map(|value| value.to_f64().exp()).sum();
        let root = (row.iter().map(|value| value.to_f64().powi(2)).sum::<f64>() / COLUMNS as f64
            + 1e-6)
            .sqrt();
        for (n, value) in row.iter().map(|value| value.to_f64()).enumerate() {
            assert!(is_near(shares[number * COLUMNS + n], value.exp() / total));
            assert!(is_near(normed[number * COLUMNS + n], value / root * f64::from(weights[n])));
        }
    }
    println!("softmax starts {:?}, and RMSNorm {:?}", &shares[..3], &normed[..3]);
    Ok(())
}
