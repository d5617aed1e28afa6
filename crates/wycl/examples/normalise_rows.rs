//! Softmax, RMSNorm and layer norm of each row. Each is a chain of calls, which runs once it has an ending.

use wycl::prelude::*;

const EPSILON: f32 = 1e-6;

/// `exp(x - logsumexp(x))` along the last axis.
fn softmax(x: &View<bf16>) -> Expression<bf16> {
    let total = x.reduce(LogSumExp).axis(-1).keepdims();
    x.zip(total).map(gpu!(|(x, total): (bf16, f32)| bf16::from_f32((x.to_f32() - total).exp())))
}

fn rms_norm(x: &View<bf16>, weights: &Buffer<f32>) -> Expression<bf16> {
    let mean_square = x.map(gpu!(|x: bf16| x.to_f32().powi(2))).reduce(Mean).axis(-1).keepdims();
    (x, mean_square, weights).map(gpu!(|(x, mean_square, weight): (bf16, f32, f32)| {
        bf16::from_f32(x.to_f32() / (mean_square + EPSILON).sqrt() * weight)
    }))
}

fn layer_norm(x: &View<bf16>, weights: &Buffer<f32>, biases: &Buffer<f32>) -> Expression<bf16> {
    let moments = x.reduce((Mean, Variance)).axis(-1).keepdims();
    (x, moments, weights, biases).map(gpu!(|(x, (mean, variance), weight, bias): (
        bf16,
        (f32, f32),
        f32,
        f32
    )| {
        bf16::from_f32((x.to_f32() - mean) / (variance + EPSILON).sqrt() * weight + bias)
    }))
}

fn main() -> wycl::Result<()> {
    const COLUMNS: usize = 1001;
    let queue = Queue::new().wait()?;
    let values: Vec<_> = (0..8 * COLUMNS).map(|n| bf16::from_f64(3.0 * (n as f64).sin())).collect();
    let weights: Vec<_> = (0..COLUMNS).map(|n| 1.0 + n as f32 / 500.0).collect();
    let biases: Vec<_> = (0..COLUMNS).map(|n| 9.0 - n as f32 / 300.0).collect();
    let x = queue.upload(&values)?.view([8, COLUMNS as u64])?;
    let shares = softmax(&x).wait()?;
    let scaled = rms_norm(&x, &queue.upload(&weights)?).wait()?;
    let centred = layer_norm(&x, &queue.upload(&weights)?, &queue.upload(&biases)?).wait()?;

    let is_near =
        |found: bf16, expected: f64| (found.to_f64() - expected).abs() <= expected.abs() / 250.0;
    for (number, row) in values.chunks(COLUMNS).enumerate() {
        let mean = |term: fn(f64) -> f64| {
            row.iter().map(|x| term(x.to_f64())).sum::<f64>() / COLUMNS as f64
        };
        let (middle, square) = (mean(|x| x), mean(|x| x * x) + f64::from(EPSILON));
        let (total, deviation) =
            (mean(f64::exp) * COLUMNS as f64, (square - middle * middle).sqrt());
        for (n, x) in row.iter().map(|x| x.to_f64()).enumerate() {
            let (at, weight, bias) =
                (number * COLUMNS + n, f64::from(weights[n]), f64::from(biases[n]));
            assert!(is_near(shares[at], x.exp() / total));
            assert!(is_near(scaled[at], x / square.sqrt() * weight));
            assert!(is_near(centred[at], (x - middle) / deviation * weight + bias));
        }
    }
    println!("the first element becomes {}, {} and {}", shares[0], scaled[0], centred[0]);
    Ok(())
}
