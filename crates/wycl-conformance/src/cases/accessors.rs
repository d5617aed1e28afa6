//! Loads and stores that race, leave their range or pass their type.

use wycl::f16;
use wycl::prelude::*;

use super::iota;
use crate::harness::{Bench, Checked};

cases!(
    racing_stores_leave_one_of_their_values,
    loads_out_of_range_give_zero,
    narrow_values_are_rounded
);

/// Item `n` stores `value` to element `n / racers`, and so do its neighbours.
async fn race<T: Element>(queue: &Queue, start: T, racers: u32, value: &str) -> Checked<Vec<T>> {
    let all = queue.upload(&[start; 4099])?;
    let seen = all.slice(1..4098)?;
    queue.submit(|h| {
        h.read_write("seen", &seen);
        h.constant("racers", racers);
        h.parallel_for([4097 * u64::from(racers)], &format!("seen_store(id.x / racers, {value});"))
    })?;
    Ok(all.download().await?)
}

async fn racing_stores_leave_one_of_their_values(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let own = queue.upload(&[64u8; 4099])?;
    queue.submit(|h| {
        h.read_write("own", &own);
        h.parallel_for(
            [4098],
            "let i = id.x; own_store(i, 255u); own_store(i, own_load(i) - i % 200u);",
        )
    })?;
    let expected = iota(4099, |n| if n < 4098 { 255 - (n % 200) as u8 } else { 64 });
    ensure!(own.download().await? == expected, "an item's stores to its own element are wrong");
    for racers in [2, 3, 64] {
        let bools = race(queue, false, racers, "true").await?;
        ensure!(bools == [&[false][..], &[true; 4097], &[false]].concat(), "{racers} store true");
        let bools = race(queue, true, racers, "id.x / racers % 2u == 1u").await?;
        ensure!((1..4098).all(|n| bools[n] == (n % 2 == 0)), "{racers} store a bool");
        let bytes = race(queue, 64u8, racers, "1u << (id.x % 3u)").await?;
        let strays: Vec<_> = bytes.into_iter().filter(|byte| ![1, 2, 4].contains(byte)).collect();
        ensure_eq!(strays, [64; 2]);
        let halves = race(queue, f16::ONE, racers, "f32(id.x % 2u) + 2.0").await?;
        let strays = halves.into_iter().map(f32::from).filter(|half| ![2.0, 3.0].contains(half));
        ensure_eq!(strays.collect::<Vec<_>>(), [1.0; 2]);
    }
    Ok(())
}

async fn loads_out_of_range_give_zero(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (words, bytes) =
        (queue.upload(&iota(80, |n| n + 10))?, queue.upload(&iota(9, |n| n as u8 + 1))?);
    let (slice, out) = (words.slice(2..5)?, queue.zeros::<[u32; 7]>(4)?);
    let indices = queue.upload(&[2u32, 4, u32::MAX, 1 << 30])?;
    let (table, rows) = (words.slice(..6)?.view([2, 3])?, words.slice(..6)?.view([3, 2])?);
    let (indexed, narrow, none) = (words.slice(..3)?, bytes.slice(1..4)?, words.slice(..0)?);
    // A buffer that is dropped leaves its values in the pool.
    drop(slice.reduce(Max).to_device()?);
    queue.submit(|h| {
        h.read("indices", &indices);
        h.read("t", &slice);
        h.read("indexed", &indexed);
        h.read("narrow", &narrow);
        h.read("none", &none);
        h.read_view("table", &table);
        h.read_view("rows", &rows);
        h.local::<u32>("tile", 3);
        h.write("out", &out);
        h.parallel_for_nd_range([4], [4], "
            tile_store(id.x, indexed[0]);
            workgroupBarrier();
            let i = indices[id.x];
            out_store(id.x, array(t_load(i), indexed_load(i), narrow_load(i), none_load(i), table_load(0u, i), rows_load(i, 0u), tile_load(i)));")
    })?;
    ensure_eq!(out.download().await?, [[14, 12, 4, 0, 12, 14, 10], [0; 7], [0; 7], [0; 7]]);
    let gathered = indices.map::<u32>("t_load(x)").read("t", &slice).await?;
    ensure_eq!(gathered.as_slice(), [14, 0, 0, 0]);
    Ok(())
}

async fn narrow_values_are_rounded(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, ends, out) =
        (queue.upload(&[300u32, 200])?, queue.zeros::<(u8, u8)>(1)?, queue.zeros::<[u32; 2]>(2)?);
    queue.submit(|h| {
        h.read("x", &x);
        h.write("out", &out);
        h.local::<u8>("tile", 2);
        h.reduction::<u8, _>("ends", &ends, (Max, Min));
        h.reduce_over_group::<u8>("peak", Max);
        let body = "ends_combine(x[id.x]); tile_store(id.x, x[id.x]); out_store(id.x, vec2(peak(x[id.x]), tile_load(id.x)));";
        h.parallel_for_nd_range([2], [2], body)
    })?;
    ensure_eq!(
        (ends.download().await?, out.download().await?),
        (vec![(200, 44)], vec![[200, 44], [200, 200]])
    );
    Ok(())
}
