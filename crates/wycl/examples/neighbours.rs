//! Lists each particle's neighbours by a spatial hash: a sort by cell, and then a look into the 27 cells around each.

use glam::{IVec3, Vec3};
use wycl::prelude::*;

/// The particles in a cell, on average. The side of a cell is the neighbours' greatest distance, which is 1.
const DENSITY: f32 = 1.75;
/// The particles that one may meet, on average.
const MOST_MEETINGS: u64 = 100;

#[wycl::device]
fn cell_of(at: Vec3) -> IVec3 {
    at.floor().as_ivec3()
}

#[wycl::device]
fn bucket_of(cell: IVec3, buckets: u32) -> u32 {
    let mixed = cell.wrapping_mul(IVec3::new(73_856_093, 19_349_663, 83_492_791));
    ((mixed.x ^ mixed.y ^ mixed.z) as u32 >> 8) % buckets
}

#[wycl::device]
pub(crate) fn are_near(a: Vec3, b: Vec3) -> bool {
    a.distance_squared(b) <= 1.0
}

/// On a grid of 64ths, squared distances are exact.
pub(crate) fn particles(count: u64) -> Vec<Vec3> {
    let (side, mut random) = ((count as f32 / DENSITY).cbrt(), fastrand::Rng::with_seed(3));
    let mut coordinate = |_| (random.f32() * side * 64.0).floor() / 64.0;
    (0..count).map(|_| Vec3::ZERO.to_array().map(&mut coordinate).into()).collect()
}

/// Each pair of neighbours, in both orders and sorted.
pub(crate) fn pairs(points: &Buffer<Vec3>) -> Expression<(u32, u32)> {
    let (count, bucket_count) = (points.len(), points.len().next_power_of_two() as u32);
    let bucket = gpu!(|cell: IVec3| bucket_of(cell, bucket_count));

    // The table: the particles in the order of their buckets, and where each bucket starts.
    let cells = points.map(gpu!(|at: Vec3| cell_of(at)));
    let (buckets, order) = cells.map(&bucket).sort().with_indices::<u32>().split();
    let offsets = buckets.group_offsets::<u32>(bucket_count.into());

    // A visit is one particle's look into one cell. It meets each particle in that cell's bucket.
    let visits = cells.reshape([count, 1]).zip(Expression::<i32>::iota(points.queue(), [27]));
    let visited =
        visits.map(gpu!(|(cell, n): (IVec3, i32)| cell + IVec3::new(n % 3, n / 3 % 3, n / 9) - 1));
    let [starts, ends] = [0, 1].map(|next| offsets.slice(0, next..).take(visited.map(&bucket)));
    let counts = (&starts, ends).map(gpu!(|(start, end): (u32, u32)| end - start));
    let meetings = (&visited, &starts).repeat(counts, MOST_MEETINGS * count);
    let (cell, start) = meetings.unzip();
    let own = meetings.sources::<u32>().map(gpu!(|visit: u32| visit / 27));
    let places =
        (start, meetings.ranks::<u32>()).map(gpu!(|(start, rank): (u32, u32)| start + rank));
    let other = order.take(places);

    // Several cells share a bucket, so a particle counts only in a visit to its own.
    let is_near = (points.take(&own), points.take(&other), cell)
        .map(gpu!(|(own, other, cell): (Vec3, Vec3, IVec3)| cell_of(other) == cell
            && are_near(own, other)));
    (own, other).sort().mask(is_near).mask(gpu!(|(a, b): (u32, u32)| a != b)).to_expression()
}

fn main() -> wycl::Result<()> {
    const PARTICLES: u64 = 3000;
    let host = particles(PARTICLES);
    let pairs = pairs(&Queue::new().wait()?.upload(&host)?).wait()?;

    let all = (0..PARTICLES as u32).flat_map(|a| (0..PARTICLES as u32).map(move |b| (a, b)));
    let expected = all.filter(|&(a, b)| a != b && are_near(host[a as usize], host[b as usize]));
    assert!(expected.eq(pairs.iter().copied()));
    println!("a particle has {:.1} neighbours on average", pairs.len() as f64 / PARTICLES as f64);
    Ok(())
}
