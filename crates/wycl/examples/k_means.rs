//! Lloyd's k-means on points of 16 dimensions. Each step reads back only the inertia, to know when to stop.

use wycl::prelude::*;

const POINTS: u64 = 30_000;
const CLUSTERS: u64 = 6;

type Point = [f32; 16];

/// The number of the nearest centre, and the square of its distance.
#[wycl::device]
fn nearest(point: Point, centres: &[Point]) -> (u32, f32) {
    let mut best = (0, f32::INFINITY);
    for (n, centre) in centres.iter().enumerate() {
        let distance = point.iter().zip(centre).map(|(a, b)| (a - b).powi(2)).sum();
        if distance < best.1 {
            best = (n as u32, distance);
        }
    }
    best
}

/// Moves each centre to the mean of the points that are nearest to it. Returns their mean squared distance before that.
pub(crate) fn step(points: &Buffer<f32>, centres: &Buffer<f32>) -> wycl::Result<f32> {
    let (rows, all_centres) = (points.as_arrays()?, centres.as_arrays::<16>()?);
    let (clusters, distances) =
        rows.map(gpu!(|point: Point| nearest(point, &all_centres))).to_device()?.unzip();
    let means = points.view([rows.len(), 16])?.reduce(Mean).by_key(clusters, all_centres.len());
    means.write_to(centres.view([all_centres.len(), 16])?)?;
    distances.reduce(Mean).wait()
}

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    // Point n lies within 1 of a corner that is 10 along axis n % 6.
    let noise = |n: u64| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f32 / 8_388_608.0 - 1.0;
    let coordinate = |n: u64| noise(n * n) + if n / 16 % CLUSTERS == n % 16 { 10.0 } else { 0.0 };
    let coordinates: Vec<_> = (0..16 * POINTS).map(coordinate).collect();
    let (points, centres) =
        (queue.upload(&coordinates)?, queue.upload(&coordinates[..16 * CLUSTERS as usize])?);

    let mut before = f32::INFINITY;
    loop {
        let inertia = step(&points, &centres)?;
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
