//! Group algorithms.

use wycl::Error;
use wycl::prelude::*;

use super::{COMPOSE, compose, iota};
use crate::harness::{Bench, Checked};

cases!(
    reduce_over_any_group,
    joint_reduce_over_any_range,
    bools_in_workgroup_memory,
    scans_over_any_group,
    joint_scans_over_any_range,
    votes,
    workgroup_variables_in_functions
);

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

async fn scans_over_any_group(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for size in [1, 7, 100] {
        let maps = iota(3 * size, |n| [2 * n + 3, n]);
        let (x, out) =
            (queue.upload(&maps)?, queue.zeros::<([u32; 2], [u32; 2], u64)>(maps.len() as u64)?);
        queue.submit(|h| {
            h.read("x", &x);
            h.write("out", &out);
            h.inclusive_scan_over_group::<[u32; 2]>("through", Custom::binary(COMPOSE));
            h.exclusive_scan_over_group::<[u32; 2]>("before", Custom::binary(COMPOSE));
            h.exclusive_scan_over_group::<u32>("offset", Sum);
            let body = "var result = out_load(id.x);
                result._0 = through(through(x[id.x]));
                result._1 = before_init(x[id.x], vec2(5u, 9u));
                result._2 = offset(0x80000000u);
                out_store(id.x, result);";
            h.parallel_for_nd_range([x.len()], [size], body)
        })?;
        for (n, found) in out.download().await?.into_iter().enumerate() {
            let (member, group) = (n % size as usize, &maps[n - n % size as usize..]);
            let once: Vec<_> =
                (0..=member).map(|end| group[..=end].iter().fold([1, 0], compose)).collect();
            let before = group[..member].iter().fold([5, 9], compose);
            ensure_eq!(found, (once.iter().fold([1, 0], compose), before, (member as u64) << 31));
        }
    }
    Ok(())
}

async fn joint_scans_over_any_range(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (maps, bytes) = (iota(1000, |n| [2 * n + 3, n]), iota(1000, |n| (n * 7) as i8));
    for (size, first, last) in [(64, 3, 1000), (64, 10, 20), (64, 5, 5), (3, 0, 4000)] {
        let (x, y, totals) =
            (queue.upload(&maps)?, queue.upload(&bytes)?, queue.zeros::<i64>(1003)?);
        queue.submit(|h| {
            h.read_write("x", &x);
            h.read("y", &y);
            h.write("totals", &totals);
            h.constant("range", [first as u32, last as u32]);
            h.joint_inclusive_scan::<[u32; 2]>("in_place", "x", "x", Custom::binary(COMPOSE));
            h.joint_exclusive_scan::<i8>("offsets", "y", "totals", Sum);
            let body = "in_place(range.x, range.y, range.x);
                let end = offsets_init(range.x, range.y, 2u, wycl_i64(100u, 0));
                if id.x == 0u { totals[0] = wycl_i64(end, 0); }";
            h.parallel_for_nd_range([size.into()], [size], body)
        })?;
        let (mut scanned, mut offsets, last) =
            (maps.clone(), vec![0; 1003], usize::min(last, 1000));
        (first + 1..last).for_each(|n| scanned[n] = compose(scanned[n - 1], &maps[n]));
        for n in first..last {
            offsets[2 + n - first] =
                100 + bytes[first..n].iter().map(|&byte| i64::from(byte)).sum::<i64>();
        }
        offsets[0] = (2 + last - first) as i64;
        ensure_eq!(x.download().await?, scanned);
        ensure_eq!(totals.download().await?, offsets);
    }
    let x = queue.zeros::<f32>(4)?;
    let into_read_only = queue.submit(|h| {
        h.read("x", &x);
        h.joint_inclusive_scan::<f32>("scan", "x", "x", Sum);
        h.parallel_for_nd_range([4], [4], "")
    });
    ensure_error!(into_read_only, Error::InvalidName { .. });
    Ok(())
}

#[derive(Clone, Copy, Element)]
struct Particle {
    life: f32,
    kind: u8,
}

async fn votes(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // No particle of the first group lives, one of the second, and all of the third.
    let limits = queue.upload(&[0.0f32, 1.5])?;
    let life = |n| if n == 39 || n >= 40 { 2.0 } else { 1.0 };
    let (particles, out) = (
        queue.upload(&iota(60, |n| Particle { life: life(n), kind: 0 }))?,
        queue.zeros::<[bool; 6]>(60)?,
    );
    queue.submit(|h| {
        h.read("particles", &particles);
        h.write("out", &out);
        h.read("limits", &limits);
        h.constant("x", 0u32);
        h.constant("least", 1.5f32);
        h.functions("fn outlives(particle: Particle, life: f32) -> bool { return particle.life > life; }");
        h.any_of_group("some");
        h.all_of_group("every");
        h.none_of_group("none");
        h.joint_any_of("some_of", "particles", "outlives(x, least)");
        h.joint_all_of("all_of", "particles", "outlives(x, least)");
        h.joint_none_of("none_of", "particles", "return x.life > limits[1];");
        let body = "let lives = outlives(particles_load(id.x), least);
            let first = 20u * group_id.x;
            let last = first + 20u;
            out_store(id.x, array(some(lives), every(lives), none(lives), some_of(first, last), all_of(first, last), none_of(first, last)));";
        h.parallel_for_nd_range([60], [20], body)
    })?;
    let expected = iota(60, |n| [n >= 20, n >= 40, n < 20, n >= 20, n >= 40, n < 20]);
    ensure_eq!(out.download().await?, expected);
    Ok(())
}

async fn workgroup_variables_in_functions(bench: &Bench) -> Checked {
    let out = bench.native.zeros::<u32>(16)?;
    bench.native.submit(|h| {
        h.write("out", &out);
        h.functions(
            "var<workgroup> total: atomic<u32>;
            fn sum_all(local: u32, own: u32) -> u32 {
                if local == 0u { atomicStore(&total, 0u); }
                workgroupBarrier();
                atomicAdd(&total, own);
                workgroupBarrier();
                return atomicLoad(&total);
            }",
        );
        h.parallel_for_nd_range([16], [8], "out[id.x] = sum_all(local_linear_id, id.x);")
    })?;
    ensure_eq!(out.download().await?, [[28; 8], [92; 8]].concat());
    Ok(())
}
