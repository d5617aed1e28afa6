//! Solves a Poisson problem on a square by conjugate gradients. No scalar leaves the device.

use wycl::prelude::*;

/// The five-point Laplacian of `p`, which is zero outside the square.
const LAPLACIAN: &str = "
fn at(place: vec2<u32>, side: u32) -> f32 {
    if any(place >= vec2(side)) { return 0.0; }
    return p[place.y * side + place.x];
}
fn laplacian(place: vec2<u32>, side: u32) -> f32 {
    let across = at(place + vec2(1u, 0u), side) + at(place - vec2(1u, 0u), side);
    return 4.0 * at(place, side) - across - at(place + vec2(0u, 1u), side) - at(place - vec2(0u, 1u), side);
}";

/// Once the residual has vanished, a step would be 0 / 0. It is then no step at all.
const RATIO: &str = "fn ratio(a: f32, b: f32) -> f32 { return select(0.0, a / b, b > 1e-30); }";

/// The solution on a square of `side` points under a load of 1, and the residual.
pub(crate) fn solve(queue: &Queue, side: u64, steps: u32) -> wycl::Result<[Buffer<f32>; 2]> {
    let zeros = |len| queue.zeros::<f32>(len);
    let len = side * side;
    let (x, r, p, ap) = (zeros(len)?, zeros(len)?, zeros(len)?, zeros(len)?);
    r.fill(1.0)?;
    p.copy_from(&r)?;
    let (mut rr, mut next_rr, pap) = (r.reduce(Sum).to_device()?, zeros(1)?, zeros(1)?);

    for _ in 0..steps {
        queue.submit(|h| {
            h.read("p", &p);
            h.write("ap", &ap);
            h.reduction::<f32, _>("pap", &pap, Sum);
            h.constant("side", side as u32);
            h.functions(LAPLACIAN);
            let body = "let n = id.y * side + id.x;
                ap[n] = laplacian(id.xy, side);
                pap_combine(p[n] * ap[n]);";
            h.parallel_for([side, side], body)
        })?;
        queue.submit(|h| {
            for (name, buffer) in [("p", &p), ("ap", &ap), ("rr", &rr), ("pap", &pap)] {
                h.read(name, buffer);
            }
            h.read_write("x", &x);
            h.read_write("r", &r);
            h.reduction::<f32, _>("next_rr", &next_rr, Sum);
            h.functions(RATIO);
            let body = "let alpha = ratio(rr[0], pap[0]);
                x[id.x] += alpha * p[id.x];
                r[id.x] -= alpha * ap[id.x];
                next_rr_combine(r[id.x] * r[id.x]);";
            h.parallel_for([len], body)
        })?;
        queue.submit(|h| {
            for (name, buffer) in [("r", &r), ("rr", &rr), ("next_rr", &next_rr)] {
                h.read(name, buffer);
            }
            h.read_write("p", &p);
            h.functions(RATIO);
            h.parallel_for([len], "p[id.x] = r[id.x] + ratio(next_rr[0], rr[0]) * p[id.x];")
        })?;
        std::mem::swap(&mut rr, &mut next_rr);
    }
    Ok([x, r])
}

fn main() -> wycl::Result<()> {
    let [x, r] = solve(&Queue::new().wait()?, 32, 400)?;
    let (residual, centre) = (r.reduce(Norm2).wait()?, x.reduce(Max).wait()?);
    println!("residual {residual:e}, centre {centre}");
    // The continuous problem's peak is 0.0737 of the side squared.
    assert!(residual < 1e-3 && (centre / 33.0 / 33.0 - 0.0737).abs() < 1e-3);
    Ok(())
}
