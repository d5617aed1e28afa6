//! Sub-groups, whose size is the adapter's own.

use wycl::Error;
use wycl::prelude::*;

use super::{COMPOSE, compose, iota};
use crate::harness::{Bench, Checked, Failure};

cases!(ids_shuffles_votes_and_folds, are_refused_where_there_are_none);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Seen {
    /// The sub-group's id and their number, and the invocation's id and their number.
    place: [u32; 4],
    /// By WGSL's own functions: the first's value, the sum, and whether any and all are even.
    built_in: [u32; 4],
    mirrored: (u64, bool),
    folded: [u32; 2],
    through: [u32; 2],
    before: [u32; 2],
}

async fn ids_shuffles_votes_and_folds(bench: &Bench) -> Checked {
    #[cfg(not(target_family = "wasm"))]
    if bench.native.device().backend() == "vulkan" {
        check_ids_and_algorithms(&bench.as_if(&["asked-sub-groups"])?).await?;
    }
    check_ids_and_algorithms(&bench.native).await
}

async fn check_ids_and_algorithms(queue: &Queue) -> Checked {
    if !queue.capabilities().sub_groups {
        return Err(Failure::Lacks("sub-groups"));
    }
    for [width, height] in [[64, 1], [7, 5]] {
        let (size, maps) =
            ((width * height) as usize, iota(2 * width * height, |n| [2 * n + 3, n]));
        let (x, out) = (queue.upload(&maps)?, queue.zeros::<Seen>(maps.len() as u64)?);
        queue.submit(|h| {
            h.read("x", &x);
            h.write("out", &out);
            h.select_from_sub_group::<(u64, bool)>("take");
            h.reduce_over_sub_group::<[u32; 2]>("folded", Custom::binary(COMPOSE));
            h.inclusive_scan_over_sub_group::<[u32; 2]>("through", Custom::binary(COMPOSE));
            h.exclusive_scan_over_sub_group::<[u32; 2]>("before", Custom::binary(COMPOSE));
            let body = "let n = id.y * local_range.x + id.x;
                var seen: Seen;
                seen.place = vec4(sub_group_id, sub_group_range, sub_group_local_id, sub_group_local_range);
                seen.built_in = vec4(subgroupBroadcastFirst(n), subgroupAdd(n), u32(subgroupAny(n % 2u == 0u)), u32(subgroupAll(n % 2u == 0u)));
                seen.mirrored._0 = wycl_u64(n, n);
                seen.mirrored._1 = n % 3u == 0u;
                seen.mirrored = take(seen.mirrored, sub_group_local_range - 1u - sub_group_local_id);
                seen.folded = folded(x[n]);
                seen.through = through(x[n]);
                seen.before = before_init(x[n], vec2(5u, 9u));
                out_store(n, seen);";
            h.parallel_for_nd_range([width.into(), 2 * u64::from(height)], [width, height], body)
        })?;
        let found = out.download().await?;
        let lanes = (found[0].place[3] as usize).max(1);
        for (n, found) in found.into_iter().enumerate() {
            let (local, lane) = (n % size, n % size % lanes);
            let members = n - lane..(n - lane + lanes).min(n - local + size);
            let (opposite, evens) =
                (members.end - 1 - lane, members.clone().filter(|n| n % 2 == 0).count());
            let expected = Seen {
                place: [local / lanes, size.div_ceil(lanes), lane, members.len()].map(|n| n as u32),
                built_in: [
                    members.start,
                    members.clone().sum(),
                    (evens > 0).into(),
                    (evens == members.len()).into(),
                ]
                .map(|n| n as u32),
                mirrored: (opposite as u64 * 0x1_0000_0001, opposite % 3 == 0),
                folded: maps[members.clone()].iter().fold([1, 0], compose),
                through: maps[members.start..=n].iter().fold([1, 0], compose),
                before: maps[members.start..n].iter().fold([5, 9], compose),
            };
            ensure_eq!(found, expected);
        }
    }
    Ok(())
}

async fn are_refused_where_there_are_none(bench: &Bench) -> Checked {
    let declared = bench.portable.submit(|h| {
        h.sub_groups();
        h.parallel_for_nd_range([8], [8], "")
    });
    ensure_error!(declared, Error::SubGroupsUnsupported);
    let called =
        bench.portable.submit(|h| h.parallel_for_nd_range([8], [8], "_ = subgroupAdd(id.x);"));
    ensure_error!(called, Error::Shader { message, .. } if message.contains("`sub_groups()`"));
    let in_operator =
        bench.native.upload(&[1u32; 64])?.reduce(Custom::binary("subgroupAdd(a) + b"));
    ensure_error!(in_operator.await, Error::Shader { .. });
    let without_groups = bench.native.submit(|h| {
        h.sub_groups();
        h.parallel_for([8], "")
    });
    ensure_error!(without_groups, Error::InvalidRange { .. });
    Ok(())
}
