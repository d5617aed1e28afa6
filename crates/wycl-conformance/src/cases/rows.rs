//! Maps that take reductions of their own rows, which one kernel holds, folds and writes.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Scalar};

use super::sorts::random_view;
use super::{COMPOSE, compose, iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::order::{Data, number};

cases!(
    of_any_length,
    one_after_another_with_weights,
    with_an_output_for_each_row,
    in_order_and_under_masks,
    report_only_what_counts,
    give_no_operator_what_does_not_count,
    under_a_long_mask,
    what_cannot_be_fused_is_still_right;
    slow: with_a_gpus_vectors,
    from_any_view
);

/// Stores `source`, and holds that it takes no scratch memory if it `is_fused`. FXC's kernels never are.
async fn stored<T: Element>(source: Expression<T>, is_fused: bool) -> Checked<Vec<T>> {
    let results = source.to_device()?;
    let fuses = wycl_engine::internal::Tuning::of(results.queue()).unrolling
        != wycl_engine::internal::Unrolling::Sparing;
    ensure_eq!(source.prepare(&results)?.scratch_bytes() == 0, is_fused && fuses);
    Ok(results.download().await?.into_vec())
}

fn ensure_near<T: Scalar>(
    found: &[T],
    expected: impl Iterator<Item = f64>,
    context: &str,
) -> Checked {
    let precision = if size_of::<T>() == 2 { 0.004 } else { 2e-5 };
    for (n, (found, expected)) in found.iter().map(|x| number(x).float()).zip(expected).enumerate()
    {
        ensure!(
            (found - expected).abs() <= precision * expected.abs() + 1e-30,
            "{context}: {found} at {n} is not {expected}"
        );
    }
    Ok(())
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Some rows have elements that a mask of attention would give.
async fn check_softmax<T: Scalar>(
    queue: &Queue,
    [rows, len]: [u32; 2],
    start: u32,
    convert: fn(f32) -> T,
) -> Checked {
    let logit = |n| {
        if n / len % 3 == 2 && n % 7 == 1 {
            f32::NEG_INFINITY
        } else {
            (scrambled(n) >> 22) as f32 / 128.0
        }
    };
    let values = iota(start + rows * len, |n| convert(logit(n)));
    let x = queue.upload(&values)?.slice(u64::from(start)..)?.view([rows, len].map(u64::from))?;
    let shares =
        x.map::<T>("exp(x - total)").input("total", x.reduce(LogSumExp).axis(-1).keepdims());
    let powers = Vec::from_iter(values[start as usize..].iter().map(|x| number(x).float().exp()));
    let expected = powers.chunks(len as usize).flat_map(|row| {
        let total: f64 = row.iter().sum();
        row.iter().map(move |power| power / total)
    });
    ensure_near(&stored(shares, true).await?, expected, &format!("{} {rows} × {len}", T::NAME))
}

async fn of_any_length(bench: &Bench) -> Checked {
    for (shape, start) in
        [([1, 16], 0), ([37, 64], 4), ([5, 100], 1), ([3, 255], 0), ([2, 1000], 0), ([9, 4097], 3)]
    {
        check_softmax(&bench.native, shape, start, |x| x).await?;
        check_softmax(&bench.native, shape, start, bf16::from_f32).await?;
    }
    check_softmax(&bench.roomy, [11, 150], 1, |x| x).await
}

async fn with_a_gpus_vectors(bench: &Bench) -> Checked {
    let shapes = [
        [70, 64],
        [5, 1000],
        [3, 1001],
        [2, 8192],
        [9, 20_000],
        [9, 20_001],
        [2100, 1024],
        [4200, 1000],
    ];
    for (round, shape) in (0..).zip(shapes) {
        check_softmax(bench.queue(Limits::Portable), shape, round % 3 / 2 * 2, |x| x).await?;
        check_softmax(bench.queue(Limits::Portable), shape, round % 4 / 3, bf16::from_f32).await?;
    }
    Ok(())
}

async fn one_after_another_with_weights(bench: &Bench) -> Checked {
    for (queue, shape) in [(&bench.native, [3, 5, 7]), (bench.queue(Limits::Portable), [6, 4, 24])]
    {
        let (len, width) = ((shape[1] * shape[2]) as usize, shape[2] as usize);
        let values =
            iota((shape[0] as usize * len) as u32, |n| bf16::from_f32((scrambled(n) >> 24) as f32));
        let weights = iota(width as u32, |n| 1.0 + n as f32);
        let x = queue.upload(&values)?.view(shape)?;
        let centred =
            x.map::<f32>("x - mean").input("mean", x.reduce(Mean).axes([1, 2]).keepdims());
        let variance = centred.map::<f32>("x * x").reduce(Mean).axes([1, 2]).keepdims();
        let norm =
            gpu!(|(x, variance, weight): (f32, f32, f32)| x / variance.sqrt() * weight + 100.0);
        let found = stored((centred, variance, queue.upload(&weights)?).map(norm), true).await?;

        let expected = values.chunks(len).flat_map(|row| {
            let middle = mean(row.iter().map(|x| x.to_f64()));
            let deviation = mean(row.iter().map(|x| (x.to_f64() - middle).powi(2))).sqrt();
            row.iter().zip(weights.iter().cycle()).map(move |(x, &weight)| {
                (x.to_f64() - middle) / deviation * f64::from(weight) + 100.0
            })
        });
        ensure_near(&found, expected, &format!("{shape:?}"))?;
    }
    Ok(())
}

async fn with_an_output_for_each_row(bench: &Bench) -> Checked {
    for (queue, len) in [(&bench.native, 99), (bench.queue(Limits::Portable), 128)] {
        let values = iota(7 * len, |n| (scrambled(n) as i32 >> 12) / (1 + (n / len) as i32));
        let x = queue.upload(&values)?.view([7, len.into()])?;
        let peaks = x.map(gpu!(|x: i32| x.abs())).reduce(Max).axis(-1).keepdims();
        let scales = peaks.map(gpu!(|peak: i32| (peak / 127 + 1) as u16));
        let both = (
            &scales,
            (&x, &scales).map(gpu!(|(x, scale): (i32, u16)| (x / i32::from(scale)) as i8)),
        )
            .together();
        let (scales, bytes) = both.clone().await?;

        let scale_of = |row: &[i32]| row.iter().map(|x| x.abs()).max().unwrap_or(0) / 127 + 1;
        let rows = || values.chunks(len as usize);
        ensure_same(
            &scales,
            &Vec::from_iter(rows().map(|row| scale_of(row) as u16)),
            "the scales",
        )?;
        let expected =
            Vec::from_iter(rows().flat_map(|row| row.iter().map(|x| (x / scale_of(row)) as i8)));
        ensure_same(&bytes, &expected, "the bytes")?;

        // These places start within a word, and are spared no detour.
        let places = (queue.upload(&[9u16; 9])?, queue.upload(&vec![5i8; values.len() + 2])?);
        both.write_to(
            places.0.slice(1..8)?.view([7, 1])?,
            places.1.slice(1..=values.len() as u64)?.view(x.shape())?,
        )?;
        ensure_same(
            &places.0.download().await?,
            &[&[9], &*scales, &[9]].concat(),
            "the placed scales",
        )?;
        ensure_same(
            &places.1.download().await?,
            &[&[5], &*expected, &[5]].concat(),
            "the placed bytes",
        )?;
    }
    Ok(())
}

async fn in_order_and_under_masks(bench: &Bench) -> Checked {
    for (queue, len) in
        [(&bench.native, 700), (&bench.native, 77), (bench.queue(Limits::Portable), 204)]
    {
        let maps = iota(4 * len, |n| [scrambled(n) | 1, scrambled(n) >> 20]);
        let x = queue.upload(&maps)?.view([4, len.into()])?;
        let composed = x
            .reduce(Custom::binary(COMPOSE).identity("vec2(1u, 0u)"))
            .mask("x.y % 3u > 0u")
            .axis(1)
            .keepdims();
        let best = x.map::<u16>("x.y").reduce(ArgMax.index_only().as_u32()).axis(1).keepdims();
        let mixed = x
            .map::<u32>("x.y + whole.y + best * index.lo")
            .input("whole", composed)
            .input("best", best);

        let expected = maps.chunks(len as usize).flat_map(|row| {
            let whole = row.iter().filter(|map| map[1] % 3 > 0).fold([1, 0], compose);
            let best = (0..len).rev().max_by_key(|&n| row[n as usize][1]).unwrap_or(0);
            row.iter().map(move |map| (map[1].wrapping_add(whole[1]), best))
        });
        let expected = Vec::from_iter(
            expected.zip(0..).map(|((sum, best), index)| sum.wrapping_add(best * index)),
        );
        ensure_same(&stored(mixed, true).await?, &expected, &format!("rows of {len}"))?;
    }
    Ok(())
}

async fn report_only_what_counts(bench: &Bench) -> Checked {
    let (queue, mut places) = (&bench.native, iota(150, |n| scrambled(n) % 9));
    let table = queue.upload(&iota(9, |n| n + 1))?;
    places[77] = 9;
    let at = queue.upload(&places)?.view([3, 50])?;
    let totals = table.take(&at).reduce(WrappingSum).axis(1).keepdims();
    let share = gpu!(|(x, total): (u32, u32)| 9999 * x / total);
    ensure_error!((&at, totals.clone()).map(&share).await, Error::InvalidIndex { position: 77 });

    // No division sees a total before it is whole.
    let found = (&at, totals.mask(at.map("x < 9u"))).map(&share).await?;
    let expected = places.chunks(50).flat_map(|row| {
        let total: u32 = row.iter().filter(|&&x| x < 9).map(|x| x + 1).sum();
        row.iter().map(move |x| 9999 * x / total)
    });
    ensure_same(&found, &Vec::from_iter(expected), "the shares")
}

async fn give_no_operator_what_does_not_count(bench: &Bench) -> Checked {
    let (queue, mut values) = (&bench.native, iota(4 * 50, |n| scrambled(n) % 99 + 1));
    values[150..].fill(0);
    let inverse_mean = Custom::new("inverse mean")
        .lift(gpu!(|x: u32| (999 / x, 1u32)))
        .combine(gpu!(|a: (u32, u32), b: (u32, u32)| (a.0 + b.0, a.1 + b.1)))
        .identity(gpu!(|| (0u32, 0u32)))
        .finish(gpu!(|(sum, count): (u32, u32)| sum / count));
    let of = |own: &[u32]| own.iter().map(|x| 999 / x).sum::<u32>() / own.len() as u32;
    let all = queue.upload(&values)?.view([4, 50])?;
    let x = all.slice(0, ..3)?;

    let centred =
        x.map::<u32>("x + mean").input("mean", x.reduce(&inverse_mean).axis(1).keepdims());
    let expected = values[..150].chunks(50).flat_map(|row| row.iter().map(|x| x + of(row)));
    ensure_same(&stored(centred, true).await?, &Vec::from_iter(expected), "the rows")?;

    // With a length on the device, rows by key take another way.
    let (keys, four) = (queue.upload(&[0u32, 1, 0, 9])?, queue.upload(&[4u32])?);
    let columns = all.slice(1, ..3)?;
    let expected = [0, 1, 2].map(|n| of(&[values[n], values[100 + n]]));
    let expected = [expected, [50, 51, 52].map(|n| of(&[values[n]]))].concat();
    let limited = (columns.first(&four)?.to_expression(), keys.first(&four)?.to_expression());
    for (rows, keys) in [(columns.to_expression(), keys.to_expression()), limited] {
        let by = |groups| rows.reduce(&inverse_mean).by_key(&keys, groups).skip_invalid_keys();
        ensure_same(&by(2).await?, &expected, "the groups")?;
        ensure_error!(by(3).await, Error::Panicked { .. });
    }
    Ok(())
}

async fn under_a_long_mask(bench: &Bench) -> Checked {
    let values = iota(3 * 50, |n| scrambled(n) % 100);
    let x = bench.native.upload(&values)?.view([3, 50])?;
    let raised = |first: Expression<u32>| (0..14).fold(first, |own, _| own.map("x + 1u"));
    let below = raised(x.map("peak - x").input("peak", x.reduce(Max).axis(1).keepdims()));
    let above = raised(x.map("x - least").input("least", x.reduce(Min).axis(1).keepdims()));
    let total = below.reduce(WrappingSum).mask(above.map("x > 40u")).axis(1).keepdims();
    let expected = values.chunks(50).flat_map(|row| {
        let (least, peak) = (row.iter().min().unwrap_or(&0), row.iter().max().unwrap_or(&0));
        let total: u32 = row.iter().filter(|&x| x - least > 26).map(|x| peak - x + 14).sum();
        row.iter().map(move |x| x + total)
    });
    let found = x.map::<u32>("x + total").input("total", total).await?;
    ensure_same(&found, &Vec::from_iter(expected), "the sums")
}

async fn what_cannot_be_fused_is_still_right(bench: &Bench) -> Checked {
    let (queue, values) = (&bench.native, iota(40 * 40, |n| scrambled(n) >> 16));
    let x = queue.upload(&values)?.view([40, 40])?;
    let peak = |axis| x.reduce(Max).axis(axis).keepdims();
    let of_row = |n: usize| values[n / 40 * 40..][..40].iter().copied().max().unwrap_or(0);
    let of_column = |n: usize| values[n % 40..].iter().copied().step_by(40).max().unwrap_or(0);
    let expected = |of: &dyn Fn(usize) -> u32| Vec::from_iter((0..1600).map(|n| of(n) - values[n]));
    let below = x.map::<u32>("peak - x");

    ensure_eq!(stored(below.clone().input("peak", peak(0)), false).await?, expected(&of_column));
    let across = x.map::<u32>("peak + 70000u - x").input("peak", x.reduce(Max).axis(1));
    ensure_eq!(stored(across, false).await?, expected(&|n| of_row(n % 40 * 40) + 70_000));
    let both = x.map::<u32>("a + b - x").input("a", peak(1)).input("b", peak(0));
    ensure_eq!(stored(both, false).await?, expected(&|n| of_row(n) + of_column(n)));
    let own = peak(1).to_expression();
    let as_table =
        x.map::<u32>("peak + peaks_load(3u) - x").input("peak", &own).read("peaks", &own);
    ensure_eq!(stored(as_table, false).await?, expected(&|n| of_row(n) + of_row(120)));

    below.input("peak", peak(1)).write_to(&x)?;
    ensure_eq!(x.download().await?.into_vec(), expected(&of_row));
    Ok(())
}

async fn from_any_view(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(35);
    for round in 0..24 {
        let queue = [&bench.native, bench.queue(Limits::Portable), &bench.roomy][round % 3];
        let shape = [rng.u64(1..5), rng.u64(1..4), rng.u64(8..40) << rng.u32(..2)];
        let ((x, values), (y, others)) = (
            random_view::<u8>(queue, &shape, Data::Random, rng)?,
            random_view::<i16>(queue, &shape[2..], Data::Random, rng)?,
        );
        let first = rng.usize(..3);
        let totals = x.reduce(Sum).axes(Vec::from_iter(first as i32..3)).keepdims();
        let found =
            x.map::<i16>("i32(x + total.lo) + y").input("total", totals).input("y", &y).await?;
        let expected =
            values.chunks(shape[first..].iter().product::<u64>() as usize).flat_map(|row| {
                let total: i32 = row.iter().map(|&x| i32::from(x)).sum();
                row.iter()
                    .zip(others.iter().cycle())
                    .map(move |(&x, &y)| (i32::from(x) + total + i32::from(y)) as i16)
            });
        ensure_same(
            &found,
            &Vec::from_iter(expected),
            &format!("{x:?} from axis {first}, with {y:?}"),
        )?;
    }
    Ok(())
}
