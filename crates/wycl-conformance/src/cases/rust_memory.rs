//! The accessors of kernels in Rust: their elements, the parts of those, views, lengths and atomics.

use std::fmt::Debug;

use glam::Vec3;
use wycl::prelude::*;
use wycl::{AtomicRef, NdItem, TableMut, WithLength};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases! {
    of_every_width_and_offset,
    fields_are_stored_alone,
    narrow_stores_race_cleanly,
    with_known_lengths_and_two_names,
    as_slices_and_in_functions,
    views_of_any_strides,
    up_to_a_length_on_the_device,
    atomics_count_and_claim,
}

/// Moves each element but the first one place back, from a slice that starts at `offset`.
async fn shift<T: Element + PartialEq + Debug>(
    queue: &Queue,
    offset: u64,
    of: fn(u32) -> T,
) -> Checked {
    let (from, before) = (iota(300, of), iota(300, |n| of(n + 1000)));
    let (x, y) = (queue.upload(&from)?.slice(offset..offset + 201)?, queue.upload(&before)?);
    let inner = y.slice(offset..offset + 200)?;
    queue.submit(|h| {
        let (x, mut y) = (h.reader(&x), h.writer(&inner));
        h.parallel_for([y.len()], gpu!(|i: usize| y[i] = x[i + 1]))
    })?;
    let (first, mut expected) = (offset as usize, before);
    expected[first..first + 200].copy_from_slice(&from[first + 1..first + 201]);
    ensure_same(&y.download().await?, &expected, std::any::type_name::<T>())
}

async fn of_every_width_and_offset(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    shift(queue, 3, |n| scrambled(n) >> 31 == 1).await?;
    shift(queue, 1, |n| scrambled(n) as i8).await?;
    shift(queue, 5, |n| f16::from_f32(n as f32)).await?;
    shift(queue, 1, |n| [n as u8, 7, (n / 3) as u8]).await?;
    shift(queue, 2, |n| (n as u16, -f64::from(n) / 7.0)).await?;
    shift(queue, 0, |n| Vec3::new(n as f32, 0.5, -(n as f32))).await?;
    // The first has WGSL's own layout, and the second lies where that cannot be bound.
    for offset in [0, 7] {
        shift(queue, offset, |n| [0, 1, 2, 3].map(|k| scrambled(4 * n + k))).await?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Particle {
    kind: u8,
    colour: [u8; 4],
    is_alive: bool,
    charge: i16,
    speed: Vec3,
    steps: u64,
    marks: [(u16, f32); 5],
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Pair {
    place: [f32; 2],
    counts: [u32; 2],
}

fn particle(n: u32) -> Particle {
    let (colour, marks) =
        (scrambled(n).to_le_bytes(), [0, 1, 2, 3, 4].map(|k| ((n + k) as u16, k as f32)));
    let speed = Vec3::new(1.0, 2.0, 3.0) * n as f32;
    Particle {
        kind: n as u8,
        colour,
        is_alive: n.is_multiple_of(3),
        charge: -(n as i16),
        speed,
        steps: u64::from(n) << 28,
        marks,
    }
}

/// Each `job` changes parts that no other does.
#[wycl::device]
fn change(all: &mut [Particle], i: usize, job: usize) {
    match job {
        0 => all[i].kind ^= 0x55,
        1 => all[i].colour = [all[i].colour[3], 1, 2, all[i].colour[0]],
        2 => all[i].is_alive = !all[i].is_alive,
        3 => all[i].charge -= 300,
        4 => all[i].speed.x = 0.0,
        5 => all[i].speed.z += 0.5,
        6 => all[i].steps *= 1000,
        7 => all[i].marks[i % 5].0 += 9,
        _ => all[i].marks.iter_mut().for_each(|mark| mark.1 += i as f32),
    }
}

/// Several items change each element at once, so a store of more than its field would undo another's.
async fn fields_are_stored_alone(bench: &Bench) -> Checked {
    let (queue, mut expected) = (&bench.portable, iota(70, particle));
    let all = queue.upload(&expected)?;
    let later = all.slice(3..)?;
    queue.submit(|h| {
        let mut all = h.writer(&later);
        h.parallel_for([all.len(), 9], gpu!(|[i, job]: [usize; 2]| change(&mut all, i, job)))
    })?;
    (0..67 * 9).for_each(|n| change(&mut expected[3..], n / 9, n % 9));
    ensure_same(&all.download().await?, &expected, "particles")?;

    // These have WGSL's own layout, in a buffer and in workgroup memory.
    let pairs =
        queue.upload(&iota(32, |n| Pair { place: [n as f32, 0.25], counts: [n, 2 * n] }))?;
    queue.submit(|h| {
        let (mut pairs, mut tile) = (h.writer(&pairs), h.local_accessor::<(bool, [u32; 2])>([8]));
        h.parallel_for_nd_range(
            [32, 2],
            [8, 2],
            gpu!(|item: NdItem<2>| {
                let (i, own, side) = (item.global_id(0), item.local_id(0), item.local_id(1));
                tile[own].1[side] = pairs[i].counts[side];
                if side == 1 {
                    tile[own].0 = own % 3 == 0;
                }
                item.group().barrier();
                let (is_marked, counts) = tile[7 - own];
                pairs[i].counts[side] = counts[1 - side] + 100 * u32::from(is_marked);
                if side == 0 {
                    pairs[i].place = [-1.0, pairs[i].place[0]];
                }
            }),
        )
    })?;
    let expected = iota(32, |n| Pair {
        place: [-1.0, n as f32],
        counts: [2, 1].map(|k| k * (n ^ 7) + 100 * u32::from((7 - n % 8) % 3 == 0)),
    });
    ensure_same(&pairs.download().await?, &expected, "pairs")
}

async fn narrow_stores_race_cleanly(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.upload(&[255u8; 40])?);
    queue.submit(|h| {
        let mut out = h.writer(&out);
        h.parallel_for([512, 37], gpu!(|[row, column]: [usize; 2]| out[column] = 1 << (row % 7)))
    })?;
    let found = out.download().await?;
    ensure!(
        found[..37].iter().all(|byte| byte.is_power_of_two()) && found[37..] == [255; 3],
        "{found:?}"
    );
    Ok(())
}

#[wycl::device]
fn shifted_len(items: &[u32]) -> u32 {
    (items.len() as u32) << 30
}

/// All that the lowering knows here must give what it would if it knew nothing.
async fn with_known_lengths_and_two_names(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.portable, bench.portable.upload(&[0u32, 0, 0, 0, 0, 11])?);
    queue.submit(|h| {
        let (mut out, tile) = (h.writer(&out), h.local_accessor::<u32>([3, 5]));
        macro_rules! adding {
            ($item:ident, $last:expr) => {
                gpu!(|$item: NdItem<1>| {
                    let [_, columns] = tile.shape();
                    (out[0], out[1]) = (shifted_len(&tile), (columns as u32) << 31);
                    for k in 1..4 {
                        out[k + 1] = [7, 8, 9].get(k).map(|x| x + $last).unwrap_or(1);
                    }
                })
            };
        }
        h.parallel_for_nd_range([1], [1], adding!(item, out[5 + item.local_id(0)]))
    })?;
    ensure_eq!(out.download().await?, [3 << 30, 1 << 31, 19, 20, 1, 11]);
    Ok(())
}

#[wycl::device]
fn sort(items: &mut [i32]) {
    for n in 1..items.len() {
        let mut at = n;
        while at > 0 && items[at - 1] > items[at] {
            items.swap(at - 1, at);
            at -= 1;
        }
    }
}

#[wycl::device]
impl Pair {
    fn count(&mut self, amount: u32) {
        self.counts[1] += amount;
    }
}

#[wycl::device]
fn mark_corner(table: &mut TableMut<i32>, mark: i32) {
    let [rows, columns] = table.shape();
    table[[rows - 1, columns - 1]] = mark;
}

async fn as_slices_and_in_functions(bench: &Bench) -> Checked {
    let (queue, mut expected) = (&bench.portable, iota(60, |n| scrambled(n) as i32 >> 20));
    let (rows, pairs) = (
        queue.upload(&expected)?,
        queue.upload(&iota(6, |n| Pair { place: [0.0; 2], counts: [n; 2] }))?,
    );
    queue.submit(|h| {
        let (mut rows, pairs) = (h.writer(&rows), h.writer(&pairs));
        h.parallel_for(
            [6],
            gpu!(|i: usize| {
                let row = &mut rows[10 * i..10 * (i + 1)];
                sort(row);
                pairs
                    .iter_mut()
                    .skip(i)
                    .take(1)
                    .for_each(|pair| pair.count(row.partition_point(|&x| x < 0) as u32));
                for (item, k) in row.iter_mut().zip(0..3) {
                    *item += k;
                }
            }),
        )
    })?;
    let mut counts = Vec::new();
    for (row, n) in expected.chunks_mut(10).zip(0..) {
        row.sort();
        counts.push([n, n + row.iter().filter(|&&x| x < 0).count() as u32]);
        (0..3).for_each(|k| row[k] += k as i32);
    }
    ensure_same(&rows.download().await?, &expected, "rows")?;
    ensure_eq!(Vec::from_iter(pairs.download().await?.iter().map(|pair| pair.counts)), counts);

    let table = rows.view([6, 10])?;
    queue.submit(|h| {
        let mut table = h.writer(&table);
        h.single_task(gpu!(|| {
            let total = table.iter().sum::<i32>();
            table[..4].fill(7);
            if let &[first, second] = &table[4..6] {
                (table[4], table[5]) = (second, first);
                table[6] = first;
            }
            mark_corner(&mut table, total);
        }))
    })?;
    (expected[59], expected[6]) = (expected.iter().sum(), expected[4]);
    expected[..4].fill(7);
    expected.swap(4, 5);
    ensure_same(&rows.download().await?, &expected, "a single task")
}

async fn views_of_any_strides(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(4 * 5 * 6, |n| scrambled(n) as u16));
    let (whole, out) = (queue.upload(&host)?.view([4, 5, 6])?, queue.zeros::<u16>(3 * 10 * 4)?);
    // Its shape is [3, 5, 4].
    let turned = whole.transpose().slice_by(0, .., -2)?;
    let spread = out.view([3, 10, 4])?.slice_by(1, 1.., 2)?;
    let steps = queue.upload(&[1u16, 20, 300, 4000])?.view([4])?.broadcast([5, 4])?;
    queue.submit(|h| {
        let (x, steps, mut y) = (h.reader(&turned), h.reader(&steps), h.writer(&spread));
        h.parallel_for(
            [3, 5, 4],
            gpu!(|[a, b, c]: [usize; 3]| {
                let [_, rows, columns] = x.shape();
                let opposite = x[x.len() - 1 - ((a * rows + b) * columns + c)];
                y[[a, b, c]] = x[[a, b, c]].wrapping_add(steps[[b, c]]) ^ opposite;
            }),
        )
    })?;
    let at = |a: u32, b: u32, c: u32| host[(c * 30 + b * 6 + 5 - 2 * a) as usize];
    let expected = iota(120, |n| match (n / 40, n / 8 % 5, n / 4 % 2, n % 4) {
        (a, b, 1, c) => {
            at(a, b, c).wrapping_add([1, 20, 300, 4000][c as usize]) ^ at(2 - a, 4 - b, 3 - c)
        }
        _ => 0,
    });
    ensure_same(&out.download().await?, &expected, "views")
}

async fn up_to_a_length_on_the_device(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(500, |n| scrambled(n) % 100));
    let kept = queue.upload(&host)?.select(gpu!(|x: u32| x < 30)).to_device()?;
    let (count, out) = (kept.count()?, queue.upload(&[7u32; 500])?);
    let reversed = out.first(&count)?;
    queue.submit(|h| {
        let (kept, mut reversed) = (h.reader(&kept), h.writer(&reversed));
        h.parallel_for([kept.len()], gpu!(|i: usize| reversed[i] = kept[kept.len() - 1 - i]))
            .range_from(&count)
    })?;
    let mut expected = Vec::from_iter(host.into_iter().filter(|&x| x < 30).rev());
    expected.resize(500, 7);
    ensure_same(&out.download().await?, &expected, "a selection")
}

#[wycl::device]
fn count_in(bins: &[AtomicRef<u32>], x: u32) {
    bins[x as usize % bins.len()].fetch_add(1);
}

async fn atomics_count_and_claim(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(1024, |n| scrambled(n) >> 12));
    let (x, bins) = (queue.upload(&host)?, queue.zeros::<u32>(13)?);
    let (ends, words, owners) = (
        queue.upload(&[1e9f32, -1e9, 0.0])?,
        queue.upload(&[0, -1, 0, 0, 0, 5])?,
        queue.zeros::<u32>(8)?,
    );
    let (table, later) = (words.view([2, 3])?, bins.slice(1..)?);
    queue.submit(|h| {
        let (x, local) = (h.reader(&x), h.local_atomic_accessor::<u32>([12]));
        let (bins, owners) = (h.atomic_accessor(&later), h.atomic_accessor(&owners));
        let (ends, words) = (h.atomic_accessor(&ends), h.atomic_accessor::<i32>(&table));
        h.parallel_for_nd_range(
            [x.len()],
            [32],
            gpu!(|item: NdItem<1>| {
                let (i, own, group) = (item.global_id(0), item.local_id(0), item.group());
                if own < local.len() {
                    local[own].store(0);
                }
                group.barrier();
                count_in(&local, x[i]);
                group.barrier();
                if own < local.len() {
                    bins[own].fetch_add(local[own].load());
                }
                ends[0].fetch_min(x[i] as f32);
                ends[1].fetch_max(x[i] as f32);
                ends[2].fetch_sub((x[i] % 4) as f32);
                let value = x[i] as i32;
                words[[0, 0]].fetch_or(value & 0x0f0f);
                words[[0, 1]].fetch_and(value | !0x0ff0);
                words[[0, 2]].fetch_xor(value);
                // One item claims each place, and one alone finds the first value.
                let claims = &words[[1, 0]];
                claims.fetch_add(i32::from(owners[i % 8].compare_exchange(0, i as u32 + 1) == 0));
                words[[1, 1]].fetch_add(i32::from(words[[1, 2]].exchange(-3) == 5));
            }),
        )
    })?;
    ensure_eq!(
        bins.download().await?,
        iota(13, |bin| host.iter().filter(|&x| x % 12 + 1 == bin).count() as u32)
    );
    let floats = || host.iter().map(|&x| x as f32);
    let taken = host.iter().map(|x| x % 4).sum::<u32>() as f32;
    ensure_eq!(
        ends.download().await?,
        [floats().fold(1e9, f32::min), floats().fold(0.0, f32::max), -taken]
    );
    let fold = |first, step: fn(i32, i32) -> i32| host.iter().map(|&x| x as i32).fold(first, step);
    let bits =
        [fold(0, |a, b| a | b & 0x0f0f), fold(-1, |a, b| a & (b | !0x0ff0)), fold(0, |a, b| a ^ b)];
    ensure_eq!(words.download().await?, [bits, [8, 1, -3]].concat());
    let owners = owners.download().await?;
    ensure!(owners.iter().zip(0..).all(|(owner, n)| owner.wrapping_sub(1) % 8 == n), "{owners:?}");
    Ok(())
}
