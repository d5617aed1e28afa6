//! Bins splats for a tiled renderer. Each is repeated for the tiles that it covers, the copies are sorted by tile and then
//! by depth, and each tile gets its range of them.

use wycl::prelude::*;
use wycl::{Array, Several};

/// Along each side of the screen.
const TILES: u32 = 128;

/// Its centre and its radius are in tiles.
#[derive(Clone, Copy, Element)]
pub(crate) struct Splat {
    centre: [f32; 2],
    radius: f32,
    depth: f32,
}

/// The left, top, width and height of a splat in tiles, and its depth.
type Covered = ([u32; 4], f32);

/// The numbers of the splats, tile by tile and nearest first, and the offset of each tile among those.
pub(crate) fn bin(splats: &Buffer<Splat>, capacity: u64) -> Several<(u32, u32)> {
    let boxes = splats.map(gpu!(|splat: Splat| {
        let corner = |offset: f32| splat.centre.map(|at| ((at + offset) as u32).min(TILES - 1));
        let ([left, top], [right, bottom]) = (corner(-splat.radius), corner(splat.radius));
        ([left, top, right - left + 1, bottom - top + 1], splat.depth)
    }));
    let areas = boxes.map(gpu!(|([.., width, height], _): Covered| width * height));
    let copies = boxes.repeat(areas, capacity);

    let keys = copies.zip(copies.ranks()).map(gpu!(|(([left, top, width, _], depth), rank): (
        Covered,
        u32
    )| {
        (((top + rank / width) * TILES + left + rank % width) as u16, depth)
    }));
    let (keys, numbers) = keys.sort().with_values(copies.sources::<u32>()).split();
    (numbers, keys.unzip().0.group_offsets((TILES * TILES).into())).together()
}

pub(crate) fn scene(splats: u64) -> Vec<Splat> {
    let mut random = fastrand::Rng::with_seed(1);
    let splat = |_| {
        let [x, y, radius, depth] =
            [TILES as f32, TILES as f32, 0.75, 1.0].map(|end| end * random.f32());
        Splat { centre: [x, y], radius, depth }
    };
    (0..splats).map(splat).collect()
}

/// The tile and the splat of each copy, in their order.
pub(crate) fn on_host(splats: &[Splat]) -> Vec<(u32, u32)> {
    let mut copies = Vec::new();
    for (number, Splat { centre, radius, .. }) in (0..).zip(splats) {
        let [xs, ys] = centre.map(|at| {
            ((at - radius) as u32).min(TILES - 1)..=((at + radius) as u32).min(TILES - 1)
        });
        copies.extend(ys.flat_map(|y| xs.clone().map(move |x| (y * TILES + x, number))));
    }
    copies.sort_by_cached_key(|&(tile, number)| (tile, splats[number as usize].depth.to_bits()));
    copies
}

pub(crate) fn check(splats: &[Splat], (numbers, offsets): (Array<u32>, Array<u32>)) {
    let ranges = (0..)
        .zip(offsets.windows(2))
        .map(|(tile, ends)| (tile, &numbers[ends[0] as usize..ends[1] as usize]));
    assert!(
        ranges
            .flat_map(|(tile, own)| own.iter().map(move |&number| (tile, number)))
            .eq(on_host(splats))
    );
}

fn main() -> wycl::Result<()> {
    let (queue, splats) = (Queue::new().wait()?, scene(50_000));
    let binned = bin(&queue.upload(&splats)?, 250_000).wait()?;
    println!("{} splats have {} copies in {TILES} × {TILES} tiles", splats.len(), binned.0.len());
    check(&splats, binned);
    Ok(())
}
