//! Barriers, group algorithms and sub-groups in kernels in Rust.

use wycl::prelude::*;
use wycl::{Error, Group, NdItem};

use super::{compose, iota, scrambled};
use crate::harness::{Bench, Checked, Failure, ensure_same};

cases! {
    tiles_multiply_matrices,
    barriers_order_buffers_and_work_in_functions,
    folds_by_built_in_operators,
    folds_by_closures,
    joint_algorithms,
    sub_groups_shuffle_vote_and_fold,
}

/// The inner length is known only on the device, and long enough for the workgroups to ask whether to stop.
async fn tiles_multiply_matrices(bench: &Bench) -> Checked {
    const TILE: usize = 4;
    let (queue, [rows, inner, columns]) = (&bench.portable, [8, 1100, 12]);
    let (left, right) = (
        iota(rows * inner, |n| scrambled(n) >> 26),
        iota(inner * columns, |n| scrambled(n + 9) >> 25),
    );
    let view = |host: &[u32], shape: [u32; 2]| queue.upload(host)?.view(shape.map(u64::from));
    let (a, b, c) = (
        view(&left, [rows, inner])?,
        view(&right, [inner, columns])?,
        view(&[0; 96], [rows, columns])?,
    );
    queue.submit(|h| {
        let (a, b, mut c) = (h.reader(&a), h.reader(&b), h.writer(&c));
        let [mut a_tile, mut b_tile] = [(); 2].map(|()| h.local_accessor::<u32>([TILE as u32; 2]));
        h.parallel_for_nd_range(
            [rows.into(), columns.into()],
            [TILE as u32; 2],
            gpu!(|item: NdItem<2>| {
                let ([row, column], [y, x]) =
                    ([item.global_id(0), item.global_id(1)], [item.local_id(0), item.local_id(1)]);
                let ([_, inner], mut sum) = (a.shape(), 0);
                for first in (0..inner).step_by(TILE) {
                    a_tile[[y, x]] = a[[row, first + x]];
                    b_tile[[y, x]] = b[[first + y, column]];
                    item.group().barrier();
                    sum += (0..TILE).map(|k| a_tile[[y, k]] * b_tile[[k, x]]).sum::<u32>();
                    item.group().barrier();
                }
                c[[row, column]] = sum;
            }),
        )
    })?;
    let expected = iota(rows * columns, |n| {
        (0..inner)
            .map(|k| {
                left[(n / columns * inner + k) as usize]
                    * right[(k * columns + n % columns) as usize]
            })
            .sum()
    });
    ensure_same(&c.download().await?, &expected, "the product")
}

#[wycl::device]
fn tree_sum(group: Group, slots: &mut [u32], own: u32) -> u32 {
    let (member, mut span) = (group.local_linear_id(), group.local_linear_range() / 2);
    slots[member] = own;
    while span > 0 {
        group.barrier();
        if member < span {
            slots[member] += slots[member + span];
        }
        span >>= 1;
    }
    group.broadcast(slots[member], 0)
}

async fn barriers_order_buffers_and_work_in_functions(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(256, |n| scrambled(n) >> 16));
    for size in [1, 64] {
        let x = queue.upload(&host)?;
        queue.submit(|h| {
            let (mut x, mut slots) = (h.writer(&x), h.local_accessor::<u32>([size]));
            h.parallel_for_nd_range(
                [256],
                [size],
                gpu!(|item: NdItem<1>| {
                    let (i, group) = (item.global_id(0), item.group());
                    x[i] *= 3;
                    group.barrier();
                    let opposite = x[i ^ (group.local_linear_range() - 1)];
                    group.barrier();
                    x[i] = opposite + tree_sum(group, &mut slots, opposite);
                }),
            )
        })?;
        let sum_around =
            |n: u32| host[(n - n % size) as usize..][..size as usize].iter().sum::<u32>();
        ensure_same(
            &x.download().await?,
            &iota(256, |n| 3 * (host[(n ^ (size - 1)) as usize] + sum_around(n))),
            "a tree",
        )?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Folded {
    total: i64,
    ends: (i16, i16),
    peak_at: u32,
    through: i16,
    before: i64,
    votes: [bool; 3],
    sent: (u8, i64),
}

#[wycl::device]
fn is_above_mean(group: Group, x: i16) -> bool {
    i64::from(x) * group.local_linear_range() as i64 > group.reduce(x, Sum)
}

async fn folds_by_built_in_operators(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(3 * 35, |n| (scrambled(n) >> 16) as i16));
    let (x, out) = (queue.upload(&host)?, queue.zeros::<Folded>(105)?);
    queue.submit(|h| {
        let (x, mut out) = (h.reader(&x), h.writer(&out));
        h.parallel_for_nd_range(
            [15, 7],
            [5, 7],
            gpu!(|item: NdItem<2>| {
                let (i, group) = (item.global_linear_id(), item.group());
                out[i] = Folded {
                    total: group.reduce(x[i], Sum),
                    ends: group.reduce(x[i], (Min, Max)),
                    peak_at: group.reduce(x[i], ArgMax.last()).index().unwrap() as u32,
                    through: group.inclusive_scan(x[i], Max),
                    before: group.exclusive_scan(x[i], 1000, Sum),
                    votes: [group.any_of(i == 40), group.all_of(i != 80), group.none_of(i < 3)],
                    sent: group.broadcast((i as u8, i64::from(x[i])), 33),
                };
                out[i].votes[2] ^= is_above_mean(group, x[i]);
            }),
        )
    })?;
    let expected = Vec::from_iter((0..105).map(|i| {
        let (first, own) = (i / 35 * 35, host[i]);
        let (all, sum) = (&host[first..first + 35], |part: &[i16]| {
            part.iter().copied().map(i64::from).sum::<i64>()
        });
        let greatest = |part: &[i16]| part.iter().copied().fold(i16::MIN, i16::max);
        Folded {
            total: sum(all),
            ends: (all.iter().copied().fold(i16::MAX, i16::min), greatest(all)),
            peak_at: all.iter().rposition(|&x| x == greatest(all)).unwrap_or(0) as u32,
            through: greatest(&host[first..=i]),
            before: 1000 + sum(&host[first..i]),
            votes: [first == 35, first != 70, (first != 0) ^ (i64::from(own) * 35 > sum(all))],
            sent: (first as u8 + 33, all[33].into()),
        }
    }));
    ensure_same(&out.download().await?, &expected, "folds")
}

#[wycl::device]
fn then(f: [u32; 2], g: [u32; 2]) -> [u32; 2] {
    [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
}

#[wycl::device]
#[derive(Clone, Copy)]
struct Candidate {
    score: u32,
    at: Option<usize>,
}

async fn folds_by_closures(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(96, |n| [scrambled(n) | 1, n]));
    let (maps, out) = (queue.upload(&host)?, queue.zeros::<[[u32; 2]; 3]>(96)?);
    let mut plan = queue.prepare(|h| {
        let (maps, mut out, modulus) = (h.reader(&maps), h.writer(&out), 1u32);
        h.parallel_for_nd_range(
            [96],
            [48],
            gpu!(|item: NdItem<1>| {
                let (i, group) = (item.global_id(0), item.group());
                let own = Candidate { score: maps[i][0] >> 28, at: (i % 2 == 1).then_some(i) };
                let best = group.reduce(own, |a: Candidate, b: Candidate| {
                    if b.at.is_some() && (a.at.is_none() || b.score > a.score) { b } else { a }
                });
                let rest = group.reduce(maps[i][1] % modulus, |a: u32, b: u32| (a + b) % modulus);
                out[i] = [
                    group.inclusive_scan(maps[i], then),
                    group.exclusive_scan(maps[i], [5, 9], then),
                    [best.at.unwrap() as u32, rest],
                ];
            }),
        )
    })?;
    plan.set_constant("modulus", 101u32)?;
    plan.run()?;
    let expected = Vec::from_iter((0..96).map(|i| {
        let members = i / 48 * 48..i / 48 * 48 + 48;
        let best = members
            .clone()
            .filter(|n| n % 2 == 1)
            .rev()
            .max_by_key(|&n| host[n][0] >> 28)
            .unwrap_or(0);
        let folded = |first, end| host[members.start..end].iter().fold(first, compose);
        [
            folded([1, 0], i + 1),
            folded([5, 9], i),
            [best as u32, members.clone().sum::<usize>() as u32 % 101],
        ]
    }));
    ensure_same(&out.download().await?, &expected, "folds")
}

async fn joint_algorithms(bench: &Bench) -> Checked {
    const ROW: usize = 77;
    let (queue, host) = (&bench.portable, iota(3 * ROW as u32, |n| (scrambled(n) >> 24) as u8));
    let (x, sums, out) = (
        queue.upload(&host)?,
        queue.zeros::<u64>(3 * ROW as u64)?,
        queue.zeros::<(u8, u8, [bool; 3])>(3)?,
    );
    let rare = host[ROW + 70];
    queue.submit(|h| {
        let (x, mut sums, mut out, mut peaks) =
            (h.reader(&x), h.writer(&sums), h.writer(&out), h.local_accessor::<u8>([80]));
        h.parallel_for_nd_range(
            [3 * 16],
            [16],
            gpu!(|item: NdItem<1>| {
                let (group, first) = (item.group(), item.group_id(0) * ROW);
                let row = &x[first..first + ROW];
                group.joint_exclusive_scan(row, &mut sums[first..], 3, Sum);
                group.joint_inclusive_scan(row, &mut peaks, |a: u8, b: u8| a.max(b));
                let votes = [
                    group.joint_any_of(row, |x| x == rare),
                    group.joint_all_of(&sums[first..first + ROW], |sum| sum < 9700),
                    group.joint_none_of(&row[..0], |x| x < 255),
                ];
                let found = (
                    group.joint_reduce(&peaks[..ROW], WrappingSum),
                    group.joint_reduce(row, |_: u8, b: u8| b),
                    votes,
                );
                if group.leader() {
                    out[item.group_id(0)] = found;
                }
            }),
        )
    })?;
    let before = |n: usize| 3 + host[n / ROW * ROW..n].iter().copied().map(u64::from).sum::<u64>();
    ensure_same(
        &sums.download().await?,
        &Vec::from_iter((0..3 * ROW).map(before)),
        "a joint scan",
    )?;
    let expected = host.chunks(ROW).zip(1..).map(|(row, n)| {
        let peaks = (1..=ROW).map(|end| row[..end].iter().copied().fold(0, u8::max));
        (
            peaks.fold(0, u8::wrapping_add),
            row[ROW - 1],
            [row.contains(&rare), before(n * ROW - 1) < 9700, true],
        )
    });
    ensure_same(&out.download().await?, &Vec::from_iter(expected), "joint reductions")
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Seen {
    place: [u32; 4],
    moved: [u32; 4],
    mirrored: (u64, bool),
    votes: [bool; 4],
    total: u64,
    through: [u32; 2],
    before: [u32; 2],
}

async fn sub_groups_shuffle_vote_and_fold(bench: &Bench) -> Checked {
    let maps = iota(70, |n| [2 * n + 3, n]);
    let run = |queue: &Queue| {
        let (x, out) = (queue.upload(&maps)?, queue.zeros::<Seen>(70)?);
        let submitted = queue.submit(|h| {
            let (x, mut out) = (h.reader(&x), h.writer(&out));
            h.parallel_for_nd_range(
                [10, 7],
                [5, 7],
                gpu!(|item: NdItem<2>| {
                    let (i, team) = (item.global_linear_id(), item.sub_group());
                    let (n, lane, lanes) =
                        (i as u32, team.local_linear_id(), team.local_linear_range());
                    out[i] = Seen {
                        place: [team.group_linear_id(), team.group_linear_range(), lane, lanes]
                            .map(|n| n as u32),
                        moved: [
                            team.broadcast(n, 0),
                            team.shift_left(n, 2),
                            team.shift_right(n, 1),
                            team.permute_by_xor(n, 3),
                        ],
                        mirrored: team.select((u64::from(n) << 31, n % 3 == 0), lanes - 1 - lane),
                        votes: [
                            team.any_of(n == 9),
                            team.all_of(n != 40),
                            team.leader(),
                            team.joint_any_of(&x, |map| map[1] == 69),
                        ],
                        total: team.reduce(n, Sum),
                        through: team.inclusive_scan(x[i], then),
                        before: team.exclusive_scan(x[i], [5, 9], then),
                    };
                }),
            )
        });
        submitted.map(|_| out)
    };
    ensure_error!(run(&bench.portable), Error::SubGroupsUnsupported);
    if !bench.native.capabilities().sub_groups {
        return Err(Failure::Lacks("sub-groups"));
    }
    let found = run(&bench.native)?.download().await?;
    let width = (found[0].place[3] as usize).max(1);
    let expected = (0..70).map(|n| {
        let (local, lane) = (n % 35, n % 35 % width);
        let members = n - lane..(n - lane + width).min(n - local + 35);
        let (opposite, or_own) =
            (
                members.end - 1 - lane,
                |other: usize| if members.contains(&other) { other } else { n },
            );
        Seen {
            place: [local / width, 35usize.div_ceil(width), lane, members.len()].map(|n| n as u32),
            moved: [
                members.start,
                or_own(n + 2),
                or_own(n.wrapping_sub(1)),
                or_own(members.start + (lane ^ 3)),
            ]
            .map(|n| n as u32),
            mirrored: ((opposite as u64) << 31, opposite % 3 == 0),
            votes: [members.contains(&9), !members.contains(&40), lane == 0, true],
            total: members.clone().sum::<usize>() as u64,
            through: maps[members.start..=n].iter().fold([1, 0], compose),
            before: maps[members.start..n].iter().fold([5, 9], compose),
        }
    });
    ensure_same(&found, &Vec::from_iter(expected), "sub-groups")
}
