//! Group algorithms.

use wycl::prelude::*;

use super::iota;
use crate::harness::{Bench, Checked};

cases!(reduce_over_any_group, joint_reduce_over_any_range, bools_in_workgroup_memory);

const COMPOSE: &str = "vec2(a.x * b.x, a.y * b.x + b.y)";

fn compose(f: [u32; 2], g: &[u32; 2]) -> [u32; 2] {
    [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
}

async fn reduce_over_any_group(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for size in [1, 2, 7, 64, 100] {
        let maps = iota(3 * size, |n| [2 * n + 3, n]);
        let (x, out) = (
            queue.upload(&maps)?,
            queue.zeros::<([u32; 2], [u32; 2], u64, [u32; 2])>(maps.len() as u64)?,
        );
        queue.submit(|h| {
            h.read("x", &x);
            h.write("out", &out);
            h.reduce_over_group::<[u32; 2]>("composed", Custom::binary(COMPOSE));
            h.reduce_over_group::<u8>("total", Sum);
            h.group_broadcast::<[u32; 2]>("share");
            let body = "var result = out_load(id.x);
                result._0 = composed(x[id.x]);
                result._1 = composed_init(x[id.x], vec2(5u, 9u));
                result._2 = total_init(200u, wycl_u64(0u, 1u));
                result._3 = share(x[id.x], local_range.x / 2u);
                out_store(id.x, result);";
            h.parallel_for_nd_range([x.len()], [size], body)
        })?;
        for (n, found) in out.download().await?.into_iter().enumerate() {
            let group = &maps[n - n % size as usize..][..size as usize];
            let total = (1 << 32) + 200 * u64::from(size);
            ensure_eq!(
                found,
                (
                    group.iter().fold([1, 0], compose),
                    group.iter().fold([5, 9], compose),
                    total,
                    group[size as usize / 2]
                )
            );
        }
    }
    Ok(())
}

async fn joint_reduce_over_any_range(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (maps, bytes) = (iota(3000, |n| [2 * n + 3, n]), iota(3000, |n| (n * 7) as i8));
    let ranges = [[4u32, 4], [9, 10], [1, 6], [100, 164], [3, 2999], [8, 2]];
    let (x, y, bounds) = (queue.upload(&maps)?, queue.upload(&bytes)?, queue.upload(&ranges)?);
    for size in [64, 3] {
        let out = queue.zeros::<([u32; 2], i64, i64)>(6 * u64::from(size))?;
        queue.submit(|h| {
            h.read("x", &x);
            h.read("y", &y);
            h.read("bounds", &bounds);
            h.write("out", &out);
            h.joint_reduce::<[u32; 2]>("composed", "x", Custom::binary(COMPOSE));
            h.joint_reduce::<i8>("total", "y", Sum);
            let body = "let range = bounds[group_id.x];
                var result = out_load(id.x);
                result._0 = composed_init(range.x, range.y, vec2(5u, 9u));
                result._1 = total(range.x, range.y);
                result._2 = total_init(range.x, range.y, wycl_i64_from_i32(-1000));
                out_store(id.x, result);";
            h.parallel_for_nd_range([out.len()], [size], body)
        })?;
        for (n, found) in out.download().await?.into_iter().enumerate() {
            let [first, last] = ranges[n / size as usize].map(|bound| bound as usize);
            let total: i64 =
                bytes[first..last.max(first)].iter().map(|&byte| i64::from(byte)).sum();
            ensure_eq!(
                found,
                (maps[first..last.max(first)].iter().fold([5, 9], compose), total, total - 1000)
            );
        }
    }
    Ok(())
}

async fn bools_in_workgroup_memory(bench: &Bench) -> Checked {
    let out = bench.native.zeros::<(bool, bool)>(64)?;
    bench.native.submit(|h| {
        h.write("out", &out);
        h.local::<bool>("flags", 32);
        h.joint_reduce::<bool>("any_and_all", "flags", (Any, All));
        let body = "flags_store(local_linear_id, group_id.x == 1u || id.x == 5u); out_store(id.x, any_and_all(0u, 32u));";
        h.parallel_for_nd_range([64], [32], body)
    })?;
    let found = out.download().await?;
    let wrong: Vec<_> =
        (0..64).filter(|&n| found[n] != (true, n >= 32)).map(|n| (n, found[n])).collect();
    ensure!(wrong.is_empty(), "these items are wrong: {wrong:?}");
    Ok(())
}
