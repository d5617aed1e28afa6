//! Conjugate gradients that stop on the device. The host submits a fixed number of steps, and once the
//! residual is small enough a kernel sets their range to zero.

use wycl::prelude::*;

const LEN: u64 = 2000;
const MAX_STEPS: u32 = 100;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let load: Vec<f32> = (0..LEN).map(|n| ((n * n) % 17) as f32 - 8.0).collect();
    let (r, p) = (queue.upload(&load)?, queue.upload(&load)?);
    let zeros = |len| queue.zeros::<f32>(len);
    let (x, ap, pap, next_rr) = (zeros(LEN)?, zeros(LEN)?, zeros(1)?, zeros(1)?);
    let rr = r.map(gpu!(|x: f32| x * x)).reduce(Sum).to_device()?;
    let (range, steps) = (queue.upload(&[LEN as u32])?, queue.zeros::<u32>(1)?);

    // The matrix has 3 on its diagonal, and −1 beside it.
    let multiply = queue.prepare(|h| {
        let (p, mut ap, pap) = (h.reader(&p), h.writer(&ap), h.reducer(&pap, Sum));
        let kernel = gpu!(|i: usize| {
            let before = if i > 0 { p[i - 1] } else { 0.0 };
            ap[i] = 3.0 * p[i] - before - p.get(i + 1).copied().unwrap_or(0.0);
            pap.combine(p[i] * ap[i]);
        });
        h.parallel_for([LEN], kernel).range_from(&range)
    })?;
    let advance = queue.prepare(|h| {
        let [p, ap, rr, pap] = [&p, &ap, &rr, &pap].map(|buffer| h.reader(buffer));
        let (mut x, mut r, next_rr) = (h.writer(&x), h.writer(&r), h.reducer(&next_rr, Sum));
        let kernel = gpu!(|i: usize| {
            let alpha = rr[0] / pap[0];
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
            next_rr.combine(r[i] * r[i]);
        });
        h.parallel_for([LEN], kernel).range_from(&range)
    })?;
    let turn = queue.prepare(|h| {
        let (r, rr, next_rr, mut p) =
            (h.reader(&r), h.reader(&rr), h.reader(&next_rr), h.writer(&p));
        h.parallel_for([LEN], gpu!(|i: usize| p[i] = r[i] + next_rr[0] / rr[0] * p[i]))
            .range_from(&range)
    })?;
    let decide = queue.prepare(|h| {
        let (next_rr, mut rr, tolerance) = (h.reader(&next_rr), h.writer(&rr), 1e-4f32);
        let (mut range, mut steps) = (h.writer(&range), h.writer(&steps));
        h.single_task(gpu!(|| {
            if range[0] == 0 {
                return;
            }
            steps[0] += 1;
            rr[0] = next_rr[0];
            if rr[0] < tolerance * tolerance {
                range[0] = 0;
            }
        }))
    })?;
    let step = queue.join([&multiply, &advance, &turn, &decide])?;
    for _ in 0..MAX_STEPS {
        step.run()?;
    }

    let (x, steps) = (x.download().wait()?, steps.download().wait()?[0]);
    let at = |n: usize| x.get(n).map_or(0.0, |&value| f64::from(value));
    let miss =
        |n: usize| (3.0 * at(n) - at(n.wrapping_sub(1)) - at(n + 1) - f64::from(load[n])).abs();
    let worst = (0..x.len()).map(miss).fold(0.0, f64::max);
    println!(
        "stopped after {steps} of {MAX_STEPS} steps, with no row off by more than {worst:.1e}"
    );
    assert!(steps < MAX_STEPS / 2 && worst < 1e-4 && x.iter().all(|value| value.is_finite()));
    Ok(())
}
