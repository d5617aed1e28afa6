//! Conjugate gradients that stop on the device. The host submits a fixed number of steps, and once the
//! residual is small enough a kernel sets their range to zero.

use wycl::prelude::*;

const LEN: u64 = 2000;
const MAX_STEPS: u32 = 100;

/// The matrix has 3 on its diagonal, and −1 beside it.
const PRODUCT: &str = "
    var row = 3.0 * p[id.x];
    if id.x > 0u { row -= p[id.x - 1u]; }
    if id.x + 1u < p_len() { row -= p[id.x + 1u]; }
    ap[id.x] = row;
    pap_combine(p[id.x] * row);";

const STEP: &str = "
    let alpha = rr[0] / pap[0];
    x[id.x] += alpha * p[id.x];
    r[id.x] -= alpha * ap[id.x];
    next_rr_combine(r[id.x] * r[id.x]);";

const DECIDE: &str = "
    if range[0] == 0u { return; }
    steps[0] += 1u;
    rr[0] = next_rr[0];
    if rr[0] < tolerance * tolerance { range[0] = 0u; }";

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let load: Vec<f32> = (0..LEN).map(|n| ((n * n) % 17) as f32 - 8.0).collect();
    let (r, p) = (queue.upload(&load)?, queue.upload(&load)?);
    let zeros = |len| queue.zeros::<f32>(len);
    let (x, ap, pap, next_rr) = (zeros(LEN)?, zeros(LEN)?, zeros(1)?, zeros(1)?);
    let rr = r.map(gpu!(|x: f32| x * x)).reduce(Sum).to_device()?;
    let (range, steps) = (queue.upload(&[LEN as u32])?, queue.zeros::<u32>(1)?);

    let multiply = queue.prepare(|h| {
        h.read("p", &p);
        h.write("ap", &ap);
        h.reduction::<f32, _>("pap", &pap, Sum);
        h.parallel_for([LEN], PRODUCT).range_from(&range)
    })?;
    let advance = queue.prepare(|h| {
        for (name, buffer) in [("p", &p), ("ap", &ap), ("rr", &rr), ("pap", &pap)] {
            h.read(name, buffer);
        }
        h.read_write("x", &x);
        h.read_write("r", &r);
        h.reduction::<f32, _>("next_rr", &next_rr, Sum);
        h.parallel_for([LEN], STEP).range_from(&range)
    })?;
    let turn = queue.prepare(|h| {
        for (name, buffer) in [("r", &r), ("rr", &rr), ("next_rr", &next_rr)] {
            h.read(name, buffer);
        }
        h.read_write("p", &p);
        h.parallel_for([LEN], "p[id.x] = r[id.x] + next_rr[0] / rr[0] * p[id.x];")
            .range_from(&range)
    })?;
    let decide = queue.prepare(|h| {
        h.read("next_rr", &next_rr);
        h.write("rr", &rr);
        h.read_write("range", &range);
        h.read_write("steps", &steps);
        h.constant("tolerance", 1e-4f32);
        h.single_task(DECIDE)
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
