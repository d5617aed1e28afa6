//! Solves a Poisson problem on a square by conjugate gradients. No scalar leaves the device.

use wycl::prelude::*;

const SIDE: u64 = 32;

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

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let (len, load) = (SIDE * SIDE, vec![1.0f32; (SIDE * SIDE) as usize]);
    let (x, r, p, ap) = (
        queue.zeros::<f32>(len)?,
        queue.upload(&load)?,
        queue.upload(&load)?,
        queue.zeros::<f32>(len)?,
    );
    let (rr, next_rr, pap) =
        (r.reduce(Sum).to_device()?, queue.zeros::<f32>(1)?, queue.zeros::<f32>(1)?);

    let apply = queue.prepare(|h| {
        h.read("p", &p);
        h.write("ap", &ap);
        h.reduction::<f32, _>("pap", &pap, Sum);
        h.constant("side", SIDE as u32);
        h.functions(LAPLACIAN);
        h.parallel_for([SIDE, SIDE], "let n = id.y * side + id.x; ap[n] = laplacian(id.xy, side); pap_combine(p[n] * ap[n]);")
    })?;
    let descend = queue.prepare(|h| {
        [("p", &p), ("ap", &ap), ("rr", &rr), ("pap", &pap)]
            .iter()
            .for_each(|(name, buffer)| h.read(name, buffer));
        h.read_write("x", &x);
        h.read_write("r", &r);
        h.reduction::<f32, _>("next_rr", &next_rr, Sum);
        let body = "let alpha = rr[0] / pap[0];
            x[id.x] += alpha * p[id.x];
            r[id.x] -= alpha * ap[id.x];
            next_rr_combine(r[id.x] * r[id.x]);";
        h.parallel_for([len], body)
    })?;
    let turn = queue.prepare(|h| {
        [("r", &r), ("rr", &rr), ("next_rr", &next_rr)]
            .iter()
            .for_each(|(name, buffer)| h.read(name, buffer));
        h.read_write("p", &p);
        h.parallel_for([len], "p[id.x] = r[id.x] + next_rr[0] / rr[0] * p[id.x];")
    })?;
    let remember = next_rr.reduce(Sum).prepare(&rr)?;

    queue.run([&apply, &descend, &turn, &remember].repeat(60))?;

    let (residual, centre) = (r.reduce(Norm2).wait()?, x.reduce(Max).wait()?);
    println!("residual {residual:e}, centre {centre}");
    // The continuous problem's peak is 0.0737 of the side squared.
    assert!(residual < 1e-3 && (centre / 33.0 / 33.0 - 0.0737).abs() < 1e-3);
    Ok(())
}
