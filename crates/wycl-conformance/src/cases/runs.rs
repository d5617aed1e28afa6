//! Elements and results that are narrower than a word, which a GPU's kernels move several at a time.

use std::collections::BTreeSet;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Order, Scalar, f16};
use wycl_engine::internal::{Grouping, Operands, describe};
use wycl_reduce::internal::{Pattern, Request};
use wycl_runtime::internal::Internal;

use super::iota;
use crate::harness::{Bench, Checked, Limits};
use crate::matrix::{Subject, hash};
use crate::reference::group_along;
use crate::reference::order::{Data, compare, number};

cases!(
    loops_see_only_the_view,
    expressions_of_mixed_widths,
    pixels_of_three_bytes,
    sixteen_at_once,
    narrow_results_spare_their_neighbours
);

/// A shape, its reduced axes, and the elements in its buffer before it.
type Place = (&'static [u64], &'static [i32], u64);

/// For each kernel, runs that start on words, and runs that do not and end ragged.
const PLACES: [Place; 16] = [
    (&[75, 136], &[1], 0),
    (&[75, 139], &[1], 1),
    (&[1101, 4], &[1], 0),
    (&[1101, 4], &[1], 3),
    (&[150, 72], &[0], 0),
    (&[150, 71], &[0], 1),
    (&[3, 1101], &[0], 2),
    (&[5, 90, 2], &[1], 1),
    (&[2, 9001, 3], &[1], 0),
    (&[5, 9, 12], &[0, 2], 1),
    (&[6, 5, 7, 8], &[0, 2], 0),
    (&[2, 17_000], &[1], 3),
    (&[75, 144], &[1], 16),
    (&[3, 20, 48], &[0, 2], 0),
    (&[2, 15, 1203], &[1], 0),
    (&[130, 6, 9], &[1], 0),
];

fn flat(at: &[u64], shape: &[u64]) -> usize {
    at.iter().zip(shape).fold(0, |flat, (at, len)| flat * len + at) as usize
}

fn scrambled(n: u32) -> u32 {
    n.wrapping_mul(2_654_435_761) >> 11
}

fn hashed(values: &[u32]) -> u32 {
    let step =
        |hash: u32, (value, index): (&u32, u32)| hash.wrapping_mul(31).wrapping_add(value + index);
    values.iter().zip(0..).fold(0, step)
}

pub(super) async fn at_any_offset(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    let mut reached = BTreeSet::new();
    for (round, (shape, axes, start)) in PLACES.into_iter().enumerate() {
        // The data ends with its buffer, so that a load past its end would be one past the binding's.
        let sample =
            subject.sample((start + shape.iter().product::<u64>()) as usize, round % 2 == 1, rng);
        let groups =
            group_along(shape, axes, |at| sample.numbers[start as usize + flat(at, shape)]);
        let view = subject.upload(queue, &sample)?.slice(start..)?.view(shape, Order::RowMajor)?;
        let request = Request::new(view.clone(), subject.spec()?).along(axes.to_vec());
        reached.extend(request.passes()?.into_iter().map(|(pattern, _)| pattern));
        subject
            .check(
                queue,
                Operands::of(view).by(Grouping::Axes(axes.to_vec())),
                &groups,
                &format!("{shape:?} over {axes:?} from {start}"),
            )
            .await?;
    }
    let expected = [Pattern::LongRows, Pattern::ShortRows, Pattern::Tiny, Pattern::NarrowColumns];
    ensure!(reached.is_superset(&expected.into()), "only {reached:?} were reached");
    Ok(())
}

async fn loops_see_only_the_view(bench: &Bench) -> Checked {
    // On the alpha channel, which is all zeros, this would never end.
    let twos = Custom::<u8, u32>::new("factors of two")
        .lift("var n = 0u; for (var v = value; v % 2u == 0u; v /= 2u) { n++; } return n;")
        .combine("a + b")
        .identity("0u")
        .commutative();
    let pixels = iota(500, |n| [1 << (n % 2), 4, 9, 0u8]);
    let colours = bench
        .queue(Limits::Portable)
        .upload(pixels.as_flattened())?
        .view([500, 4])?
        .slice(1, ..3)?;
    let request = Request::new(colours.raw().clone(), describe(&twos)?).along(vec![0]);
    ensure!(request.passes()?[0].0 != Pattern::NarrowColumns, "runs would reach the alpha channel");
    ensure_eq!(colours.reduce(twos).axes([0]).await?.as_slice(), [250, 1000, 0]);
    Ok(())
}

async fn expressions_of_mixed_widths(bench: &Bench) -> Checked {
    let queue = bench.queue(Limits::Portable);
    for (shape, axes, start) in [PLACES[1], PLACES[3], PLACES[4], PLACES[5], PLACES[11]] {
        let count = (start + shape[0] * shape[1]) as u32;
        let (bytes, words) = (iota(count, |n| scrambled(n) as u8), iota(count, scrambled));
        let halves = iota(shape[1] as u32, |n| f16::from_f32((n % 1000) as f32));
        let by_row = iota(shape[0] as u32, |n| (n * 3) as u16);
        let source =
            Expression::<u32>::new(queue, "x + 3u * y + 5u * u32(column) + 7u * row + index.lo")
                .input("x", queue.upload(&bytes)?.slice(start..)?.view(shape)?)
                .input("y", queue.upload(&words)?.slice(start..)?.view(shape)?)
                .input("column", &queue.upload(&halves)?)
                .input("row", queue.upload(&by_row)?.view([shape[0], 1])?);
        let value = |at: &[u64]| {
            let n = start as usize + flat(at, shape);
            let (row, column) = (u32::from(by_row[at[0] as usize]), at[1] as u32 % 1000);
            u32::from(bytes[n]) + 3 * words[n] + 5 * column + 7 * row + flat(at, shape) as u32
        };
        let expected: Vec<_> =
            group_along(shape, axes, value).iter().map(|group| hashed(group)).collect();
        let found = source.reduce(hash()).axes(axes).await?;
        ensure!(found.as_slice() == expected, "{shape:?} over {axes:?} from {start} is wrong");
    }
    Ok(())
}

async fn pixels_of_three_bytes(bench: &Bench) -> Checked {
    let queue = bench.queue(Limits::Portable);
    let channel_sums = Custom::<[u8; 3]>::binary("a + b").identity("Acc()").commutative();
    for (shape, axes, start) in [PLACES[1], PLACES[3], PLACES[4], PLACES[5], PLACES[11]] {
        let count = (start + shape[0] * shape[1]) as u32;
        let pixels = iota(count, |n| [0, 1, 2].map(|channel| scrambled(3 * n + channel) as u8));
        let sum = |group: &Vec<[u8; 3]>| {
            [0, 1, 2].map(|channel| {
                group.iter().fold(0u8, |sum, pixel| sum.wrapping_add(pixel[channel]))
            })
        };
        let groups = group_along(shape, axes, |at| pixels[start as usize + flat(at, shape)]);
        let view = queue.upload(&pixels)?.slice(start..)?.view(shape)?;
        let found = view.reduce(&channel_sums).axes(axes).await?.into_vec();
        ensure!(
            found.into_iter().eq(groups.iter().map(sum)),
            "{shape:?} over {axes:?} from {start} is wrong"
        );
    }
    Ok(())
}

async fn narrow_results_spare_their_neighbours(bench: &Bench) -> Checked {
    const UNTOUCHED: u8 = 0xa5;
    let queue = bench.queue(Limits::Portable);
    for (shape, axes, _) in [PLACES[0], PLACES[2], PLACES[4], PLACES[6]] {
        let bytes = iota((shape[0] * shape[1]) as u32, |n| scrambled(n) as u8);
        let sums = queue.upload(&bytes)?.view(shape)?.reduce(WrappingSum).axes(axes);
        let groups = group_along(shape, axes, |at| bytes[flat(at, shape)]);
        let len = groups.len();
        for (start, step) in [(0, 1), (4, 1), (1, 1), (0, 2), (3, -1i64)] {
            let span = len * step.unsigned_abs() as usize;
            let mut expected = vec![UNTOUCHED; start + span + 5];
            let target = queue.upload(&expected)?;
            let output = target.view([target.len()])?.slice_by(
                0,
                start as u64..(start + span) as u64,
                step,
            )?;
            sums.clone().write_to(output)?;
            for (n, group) in groups.iter().enumerate() {
                let place = if step > 0 { n * step as usize } else { len - 1 - n };
                expected[start + place] =
                    group.iter().fold(0, |sum: u8, &byte| sum.wrapping_add(byte));
            }
            ensure!(
                target.download().await? == expected,
                "{shape:?} to {start} by {step} is wrong"
            );
        }
    }
    Ok(())
}

async fn check_sixteens<T: Scalar>(queue: &Queue) -> Checked {
    const LEN: usize = 640;
    let rng = &mut Rng::with_seed(16);
    let values = Vec::from_iter((0..24).flat_map(|round| Data::in_turn(round).draw::<T>(LEN, rng)));
    let x = queue.upload(&values)?.view([24, LEN as u64])?;
    let found = x.reduce((ArgMax, ArgMin.last().index_only())).axis(1).await?;
    for (row, (largest, least)) in values.chunks(LEN).zip(found.iter()) {
        let is_nan = |n: &usize| number(&row[*n]).float().is_nan();
        let (by_value, backwards) =
            (|a: &usize, b: &usize| compare(&row[*a], &row[*b]), || (0..LEN).rev());
        let expected = [
            backwards().max_by(by_value),
            backwards().find(is_nan).or(backwards().min_by(by_value)),
        ];
        ensure_eq!([largest.index(), least.get()], expected.map(|n| n.map(|n| n as u64)));
        let own = &row[expected[0].unwrap_or(0)];
        ensure_eq!(format!("{:?}", largest.value()), format!("{own:?}"));
    }
    Ok(())
}

/// Some operators fold two vectors of 16-bit elements at once, or one of bytes.
async fn sixteen_at_once(bench: &Bench) -> Checked {
    let queue = bench.queue(Limits::Portable);
    check_sixteens::<bf16>(queue).await?;
    check_sixteens::<i8>(queue).await?;

    let scales = [1.0, 1e30, 1e-30, 0.01];
    let mut values = iota(4 * 640, |n| {
        bf16::from_f32(scales[n as usize / 640] * (900.0 + (scrambled(n) % 64) as f32))
    });
    values.extend(iota(2 * 640, |n| {
        if n == 9 {
            bf16::NAN
        } else if n % 5 == 0 {
            bf16::NEG_INFINITY
        } else {
            bf16::ONE
        }
    }));
    let found = queue
        .upload(&values)?
        .view([6, 640])?
        .reduce((StandardDeviation, LogSumExp))
        .axis(1)
        .await?;
    for (row, &(deviation, total)) in values.chunks(640).zip(found.iter()) {
        let sum = |term: &dyn Fn(f64) -> f64| row.iter().map(|x| term(x.to_f64())).sum::<f64>();
        let (mean, peak) =
            (sum(&|x| x) / 640.0, row.iter().map(|x| x.to_f64()).fold(f64::MIN, f64::max));
        let expected =
            [(sum(&|x| (x - mean).powi(2)) / 640.0).sqrt(), peak + sum(&|x| (x - peak).exp()).ln()];
        for (found, expected) in [deviation, total].map(f64::from).into_iter().zip(expected) {
            ensure!(
                (found - expected).abs() <= 1e-6 * expected || found.is_nan() && expected.is_nan(),
                "{found} is not {expected}"
            );
        }
    }
    Ok(())
}
