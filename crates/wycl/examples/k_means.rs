//! Lloyd's k-means on points of 16 dimensions. Each step reads back only the inertia, to know when to stop.

use wycl::prelude::*;

const POINTS: u64 = 30_000;
const CLUSTERS: u64 = 6;

/// A point is four vectors of four. This gives the nearest centre, and the square of its distance.
const NEAREST: &str = "
    var nearest = Value(0u, 3e38);
    for (var n = 0u; n < clusters; n++) {
        let a = x[0] - centres[4u * n];
        let b = x[1] - centres[4u * n + 1u];
        let c = x[2] - centres[4u * n + 2u];
        let d = x[3] - centres[4u * n + 3u];
        let distance = dot(a, a) + dot(b, b) + dot(c, c) + dot(d, d);
        if distance < nearest._1 { nearest = Value(n, distance); }
    }
    return nearest;";

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    // Point n lies within 1 of a corner that is 10 along axis n % 6.
    let noise = |n: u64| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f32 / 8_388_608.0 - 1.0;
    let coordinate = |n: u64| noise(n * n) + if n / 16 % CLUSTERS == n % 16 { 10.0 } else { 0.0 };
    let coordinates: Vec<_> = (0..16 * POINTS).map(coordinate).collect();
    let (points, centres) =
        (queue.upload(&coordinates)?, queue.upload(&coordinates[..16 * CLUSTERS as usize])?);

    let nearest = points.as_arrays::<4>()?.as_arrays::<4>()?.map::<(u32, f32)>(NEAREST);
    let nearest =
        nearest.read("centres", &centres.as_arrays::<4>()?).constant("clusters", CLUSTERS as u32);
    let mut before = f32::INFINITY;
    loop {
        let assigned = nearest.to_device()?;
        let means =
            points.view([POINTS, 16])?.reduce(Mean).by_key(assigned.map::<u32>("x._0"), CLUSTERS);
        means.write_to(centres.view([CLUSTERS, 16])?)?;
        let inertia = assigned.map::<f32>("x._1").reduce(Mean).wait()?;
        println!("mean squared distance {inertia}");
        if inertia > 0.999 * before {
            break;
        }
        before = inertia;
    }
    // The noise has a variance of 1/3 in each dimension.
    assert!((before - 16.0 / 3.0).abs() < 0.1);
    Ok(())
}
