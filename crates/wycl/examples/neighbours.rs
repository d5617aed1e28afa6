//! Lists each particle's neighbours by a spatial hash: a sort by cell, and then a look into the 27 cells around each.

use wycl::prelude::*;

const PARTICLES: u64 = 3000;
/// The side of a cell is the neighbours' greatest distance, which is 1.
const SPACE: f32 = 12.0;
const BUCKETS: u32 = 2048;
const MOST_CANDIDATES: u64 = 400_000;

const HASH: &str = "fn cell_of(at: vec3<f32>) -> vec3<i32> { return vec3<i32>(floor(at)); }
                    fn hash(cell: vec3<i32>) -> u32 { return u32(cell.x * 73856093 + cell.y * 19349663 + cell.z * 83492791) >> 8u; }";

fn main() -> wycl::Result<()> {
    let (queue, mut random) = (Queue::new().wait()?, fastrand::Rng::with_seed(3));
    // On a grid of 64ths, squared distances are exact.
    let host = Vec::from_iter(
        (0..PARTICLES).map(|_| [(); 3].map(|()| (random.f32() * SPACE * 64.0).floor() / 64.0)),
    );
    let points = queue.upload(&host)?;
    let bucket_of = |cells: &Expression<[i32; 3]>| {
        cells.map::<u32>("hash(x) % buckets").functions(HASH).constant("buckets", BUCKETS)
    };

    // The table: the particles in the order of their buckets, and where each bucket starts.
    let cells = points.map::<[i32; 3]>("cell_of(x)").functions(HASH);
    let (buckets, order) = bucket_of(&cells).sort().with_indices::<u32>().split();
    let offsets = buckets.group_offsets::<u32>(BUCKETS.into());

    // A visit is one particle's look into one cell. It meets each particle in that cell's bucket.
    let steps =
        Expression::<i32>::iota(&queue, [27]).map::<[i32; 3]>("vec3(x % 3, x / 3 % 3, x / 9) - 1");
    let visited = cells.reshape([PARTICLES, 1]).map::<[i32; 3]>("x + step").input("step", steps);
    let [starts, ends] = [0, 1].map(|next| offsets.slice(0, next..).take(bucket_of(&visited)));
    let meetings =
        (&visited, &starts).repeat((&starts, ends).map::<u32>("x._1 - x._0"), MOST_CANDIDATES);
    let (cell, start) = meetings.unzip();
    let own = meetings.sources::<u32>().map::<u32>("x / 27u");
    let other = order.take((start, meetings.ranks::<u32>()).map::<u32>("x._0 + x._1"));

    // Several cells share a bucket, so a particle counts only in a visit to its own.
    let is_near = (points.take(&own), points.take(&other), cell)
        .map::<bool>("all(cell_of(x._1) == x._2) && dot(x._0 - x._1, x._0 - x._1) <= 1.0")
        .functions(HASH);
    let pairs = (own, other).sort().mask(is_near).mask("x._0 != x._1").wait()?;

    let are_near = |a: usize, b: usize| {
        a != b && (0..3).map(|n| (host[a][n] - host[b][n]).powi(2)).sum::<f32>() <= 1.0
    };
    let all = (0..PARTICLES as u32).flat_map(|a| (0..PARTICLES as u32).map(move |b| (a, b)));
    assert!(all.filter(|&(a, b)| are_near(a as usize, b as usize)).eq(pairs.iter().copied()));
    println!("a particle has {:.1} neighbours on average", pairs.len() as f64 / PARTICLES as f64);
    Ok(())
}
