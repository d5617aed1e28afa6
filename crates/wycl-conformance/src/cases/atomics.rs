//! Atomic accessors.

use wycl::Error;

use super::{iota, scrambled};
use crate::harness::{Bench, Checked};

cases!(every_integer_operation, old_values_are_each_seen_once, floats, local_histogram);

const ITEMS: u32 = 5000;

async fn every_integer_operation(bench: &Bench) -> Checked {
    let (queue, values) = (&bench.native, iota(ITEMS, scrambled));
    let (x, signed) = (queue.upload(&values)?, queue.upload(&[0i32; 3])?);
    let all = queue.upload(&[11, 0, 0, u32::MAX, 0, u32::MAX, 0, 0, 22])?;
    let unsigned = all.slice(1..8)?;
    queue.submit(|h| {
        h.read("x", &x);
        h.atomic("u", &unsigned);
        h.atomic("s", &signed);
        let body = "let value = x[id.x];
            u_fetch_add(0u, value); u_fetch_sub(1u, value); u_fetch_min(2u, value); u_fetch_max(3u, value);
            u_fetch_and(4u, value | 0xffff00u); u_fetch_or(5u, value & 0xff00ffu); u_fetch_xor(6u, value);
            u_fetch_add(u_len(), 1u); u_store(u_len(), 1u); u_compare_exchange(0xffffffffu, 11u, 0u);
            s_fetch_add(0u, -3); s_fetch_min(1u, bitcast<i32>(value)); s_fetch_max(2u, bitcast<i32>(value));";
        h.parallel_for([x.len()], body)
    })?;
    let fold = |start, step: fn(u32, u32) -> u32| values.iter().copied().fold(start, step);
    let expected = [
        11,
        fold(0, u32::wrapping_add),
        fold(0, u32::wrapping_sub),
        fold(u32::MAX, u32::min),
        fold(0, u32::max),
        fold(u32::MAX, |all, value| all & (value | 0xff_ff00)),
        fold(0, |all, value| all | (value & 0xff_00ff)),
        fold(0, |all, value| all ^ value),
        22,
    ];
    ensure_eq!(all.download().await?, expected);
    let extreme =
        |pick: fn(i32, i32) -> i32| values.iter().map(|&value| value as i32).fold(0, pick);
    ensure_eq!(signed.download().await?, [-3 * ITEMS as i32, extreme(i32::min), extreme(i32::max)]);

    let indexed = queue.submit(|h| {
        h.atomic("u", &unsigned);
        h.single_task("u[0] += 1u;")
    });
    ensure_error!(indexed, Error::Shader { message, .. } if message.contains("u_fetch_add"));
    Ok(())
}

async fn old_values_are_each_seen_once(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (cells, seen) = (queue.zeros::<u32>(3)?, queue.zeros::<[u32; 3]>(ITEMS.into())?);
    queue.submit(|h| {
        h.atomic("cells", &cells);
        h.write("seen", &seen);
        let body = "let ticket = cells_fetch_add(0u, 1u);
            seen_store(id.x, vec3(ticket, cells_exchange(1u, id.x + 1u), cells_compare_exchange(2u, 0u, id.x + 1u)));";
        h.parallel_for([seen.len()], body)
    })?;
    let (cells, seen) = (cells.download().await?, seen.download().await?);
    for column in 0..2 {
        let mut values: Vec<_> =
            seen.iter().map(|row| row[column]).chain([cells[column]]).collect();
        values.sort_unstable();
        ensure!(values == iota(ITEMS + 1, |n| n), "column {column} is no permutation");
    }
    let winner = cells[2];
    ensure!(
        (1..).zip(&seen).all(|(n, row)| row[2] == if n == winner { 0 } else { winner }),
        "{winner} did not win alone"
    );
    Ok(())
}

async fn floats(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // Whole numbers add up to the same in any order.
    let values = iota(1000, |n| (scrambled(n) >> 22) as f32 - 600.0);
    let (x, cells) = (
        queue.upload(&values)?,
        queue.upload(&[0.0f32, 0.0, f32::INFINITY, f32::NEG_INFINITY, 0.0, 0.0, 2.5])?,
    );
    queue.submit(|h| {
        h.read("x", &x);
        h.atomic("cells", &cells);
        h.constant("nan", f32::NAN);
        let body = "let value = x[id.x];
            cells_fetch_add(0u, value); cells_fetch_sub(1u, value); cells_fetch_min(2u, value); cells_fetch_max(3u, value);
            cells_fetch_min(4u, select(value, nan, id.x == 500u)); cells_fetch_max(5u, select(value, nan, id.x == 500u));
            cells_compare_exchange(6u, 2.5, -7.0); cells_fetch_add(7u, 1.0);";
        h.parallel_for([x.len()], body)
    })?;
    let (found, total) = (cells.download().await?, values.iter().sum::<f32>());
    let extremes = [f32::min, f32::max].map(|pick| values.iter().copied().fold(0.0, pick));
    ensure_eq!(found[..4], [total, -total, extremes[0], extremes[1]]);
    ensure!(found[4].is_nan() && found[5].is_nan() && found[6] == -7.0, "{found:?}");
    Ok(())
}

async fn local_histogram(bench: &Bench) -> Checked {
    let (queue, bytes) = (&bench.native, iota(64 * 50, |n| (scrambled(n) >> 26) as u8 / 3));
    let (x, counts, weights) =
        (queue.upload(&bytes)?, queue.zeros::<u32>(64)?, queue.zeros::<f32>(64)?);
    queue.submit(|h| {
        h.read("x", &x);
        h.atomic("counts", &counts);
        h.atomic("weights", &weights);
        h.local_atomic::<u32>("own_counts", 64);
        h.local_atomic::<f32>("own_weights", 64);
        let body = "own_counts_store(local_id.x, 0u);
            own_weights_store(local_id.x, 0.0);
            workgroupBarrier();
            own_counts_fetch_add(x_load(id.x), 1u);
            own_weights_fetch_add(x_load(id.x), 0.5);
            workgroupBarrier();
            counts_fetch_add(local_id.x, own_counts_load(local_id.x));
            weights_fetch_add(local_id.x, own_weights_load(local_id.x));";
        h.parallel_for_nd_range([x.len()], [64], body)
    })?;
    let expected =
        iota(64, |bin| bytes.iter().filter(|&&byte| u32::from(byte) == bin).count() as u32);
    ensure_eq!(counts.download().await?, expected);
    ensure_eq!(weights.download().await?, iota(64, |bin| expected[bin as usize] as f32 / 2.0));
    Ok(())
}
