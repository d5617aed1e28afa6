//! A linear recurrence, `y[n] = a[n] * y[n - 1] + b[n]`, as a scan. Here it smooths samples that come at
//! uneven times.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let (queue, mut rng) = (Queue::new().wait()?, fastrand::Rng::with_seed(1));
    let samples: Vec<_> = (0..50_000).map(|n| (n as f32 / 300.0).sin() + rng.f32()).collect();
    let gaps: Vec<_> = samples.iter().map(|_| 0.1 * rng.f32()).collect();

    // Each step is a map `y -> a y + b`. Two in a row are one such map, and their order matters.
    let steps =
        queue.upload(&samples)?.zip(queue.upload(&gaps)?).map(gpu!(|(sample, gap): (f32, f32)| {
            let kept = (-gap).exp();
            [kept, (1.0 - kept) * sample]
        }));
    let one_after_another = Custom::<[f32; 2], [f32; 2], f32>::new("affine maps")
        .combine(gpu!(|[a, b]: [f32; 2], [c, d]: [f32; 2]| [a * c, b * c + d]))
        .identity(gpu!(|| [1.0, 0.0]))
        .finish(gpu!(|[_, from_zero]: [f32; 2]| from_zero));
    let smoothed = steps.scan(one_after_another).wait()?.into_vec();

    let mut y = 0.0;
    for ((&sample, &gap), &found) in samples.iter().zip(&gaps).zip(&smoothed) {
        y += (1.0 - f64::from(-gap).exp()) * (f64::from(sample) - y);
        assert!((f64::from(found) - y).abs() < 1e-4, "{found} is not {y}");
    }
    println!("the last smoothed value is {}", smoothed[smoothed.len() - 1]);
    Ok(())
}
