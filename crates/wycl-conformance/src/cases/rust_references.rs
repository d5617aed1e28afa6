//! References to the elements of a kernel's accessors, in the kernel and in the functions that it calls.

use glam::Vec2;
use wycl::prelude::*;
use wycl::{AtomicRef, Error, Group};

use super::iota;
use crate::harness::{Bench, Checked, ensure_same};

cases!(store_only_what_they_change, see_stores_across_barriers, are_never_stale);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Body {
    speed: Vec2,
    force: Vec2,
    marks: [u8; 4],
}

#[wycl::device]
impl Body {
    fn mark(&mut self, n: usize) {
        self.marks[n] += n as u8;
    }
}

#[wycl::device]
fn set_first(items: &mut [u32], value: u32) {
    items[0] = value;
}

#[wycl::device]
fn count(total: &AtomicRef<u32>) {
    total.fetch_add(1);
}

async fn store_only_what_they_change(bench: &Bench) -> Checked {
    let (queue, body) = (&bench.portable, Body { speed: Vec2::X, force: Vec2::Y, marks: [1; 4] });
    let (rows, bodies, totals) =
        (queue.zeros::<[u32; 4]>(1)?, queue.upload(&[body])?, queue.zeros::<u32>(2)?);
    queue.submit(|h| {
        let (mut rows, mut bodies, totals) =
            (h.writer(&rows), h.writer(&bodies), h.atomic_accessor(&totals));
        h.parallel_for(
            [4],
            gpu!(|i: usize| {
                set_first(&mut rows[0][i..i + 1], i as u32 + 1);
                bodies[0].mark(i);
                count(&totals[i / 3]);
                if i == 2 {
                    bodies[0].speed += bodies[0].force * 2.0;
                }
            }),
        )
    })?;
    ensure_eq!(rows.download().await?, [[1, 2, 3, 4]]);
    ensure_eq!(
        bodies.download().await?,
        [Body { speed: Vec2::new(1.0, 2.0), marks: [1, 2, 3, 4], ..body }]
    );
    ensure_eq!(totals.download().await?, [3, 1]);
    Ok(())
}

#[wycl::device]
fn publish(group: Group, own: &mut u32, value: u32) {
    *own = value;
    group.barrier();
}

#[wycl::device]
fn after_barrier(group: Group, other: &u32) -> u32 {
    group.barrier();
    *other
}

#[wycl::device]
fn tree_sum(group: Group, items: &mut [u32]) -> u32 {
    let (own, mut half) = (group.local_linear_id(), 32);
    while half > 0 {
        group.barrier();
        if own < half {
            items[own] += items[own + half];
        }
        half /= 2;
    }
    after_barrier(group, &items[0])
}

async fn see_stores_across_barriers(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.zeros::<[u32; 4]>(64)?);
    queue.submit(|h| {
        let (mut out, mut rows) = (h.writer(&out), h.local_accessor::<[u32; 64]>([3]));
        h.parallel_for_nd_range(
            [64],
            [64],
            gpu!(|item: NdItem<1>| {
                let (group, own) = (item.group(), item.local_id(0));
                rows[0][own] = own as u32 + 1;
                let other = &rows[0][63 - own];
                let passed = after_barrier(group, other);
                let named = *other;
                publish(group, &mut rows[1][own], 2 * own as u32);
                let published = rows[1][63 - own];
                rows[2][own] = 1;
                out[own] = [passed, named, published, tree_sum(group, &mut rows[2])];
            }),
        )
    })?;
    ensure_same(
        &out.download().await?,
        &iota(64, |n| [64 - n, 64 - n, 126 - 2 * n, 64]),
        "what was seen",
    )
}

#[wycl::device]
fn head(items: &[u32]) -> &u32 {
    &items[0]
}

/// Submits a kernel in which each of four invocations stores its number in `$tile`, and then works out `$body`.
macro_rules! after_a_store {
    ($out:ident, |$tile:ident, $group:ident| $body:expr) => {
        $out.queue().submit(|h| {
            let (mut out, mut $tile) = (h.writer(&$out), h.local_accessor::<u32>([4]));
            let kernel = gpu!(|item: NdItem<1>| {
                let ($group, own) = (item.group(), item.local_id(0));
                $tile[own] = own as u32 + 1;
                out[own] = $body;
            });
            h.parallel_for_nd_range([4], [4], kernel)
        })
    };
}

async fn are_never_stale(bench: &Bench) -> Checked {
    let out = bench.portable.zeros::<u32>(4)?;
    after_a_store!(out, |tile, group| {
        let mut digits = 0;
        for item in tile.iter().rev() {
            digits = 10 * digits + after_barrier(group, item);
        }
        let first = tile.first().copied().unwrap_or(9);
        if let Some(last) = tile.last() {
            digits += 10_000 * last;
        }
        let (most, peak) = (*tile.iter().max().unwrap(), tile.iter().copied().max());
        group.barrier();
        digits + 100_000 * (first + most + peak.unwrap())
    })?;
    ensure_eq!(out.download().await?, [944_321; 4]);

    let refused = [
        after_a_store!(out, |tile, group| {
            let last = tile.get(3);
            group.barrier();
            *last.unwrap()
        }),
        after_a_store!(out, |tile, group| after_barrier(group, head(&tile))),
        after_a_store!(out, |tile, group| {
            let other = if group.leader() { &tile[1] } else { &tile[0] };
            after_barrier(group, other)
        }),
        after_a_store!(out, |tile, group| {
            let (mut total, mut last) = (0, None);
            for n in 0..tile.len() * 100 {
                group.barrier();
                total += last.unwrap_or(&0);
                last = tile.get(n);
            }
            total
        }),
    ];
    for outcome in refused {
        ensure_error!(outcome, error @ Error::InvalidArgument { .. } if error.to_string().contains("across a barrier"));
    }
    Ok(())
}
