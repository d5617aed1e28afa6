//! Quantiles and medians, against NumPy's formulas on sorted numbers. They must agree to the last bit.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Interpolation, Quantiles, Scalar, bf16, f16};

use super::properties::random_shape;
use super::sorts::{queues, random_view};
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::Number;
use crate::reference::order::{Data, compare, lines, number, quantile, ragged_offsets};

cases!(
    known_answers,
    by_every_method_at_any_length,
    under_masks_and_without_nan,
    within_segments,
    up_to_a_length_on_the_device,
    as_elements,
    many_at_once,
    bad_input;
    slow: as_elements_of_every_type,
    of_narrow_and_wide_elements,
    from_any_view_along_any_axes,
    of_every_type,
    round_their_rank_as_f64
);

const QS: [f64; 5] = [0.5, 0.0, 1.0, 0.1, 0.987_654_321];
const METHODS: [Interpolation; 5] = [
    Interpolation::Linear,
    Interpolation::Lower,
    Interpolation::Higher,
    Interpolation::Nearest,
    Interpolation::Midpoint,
];

/// Holds `found` to the quantiles `qs` of each of the `lines` of `values`, or with no `method` to their medians.
async fn check<T: Scalar>(
    found: Quantiles<T::Mean>,
    values: &[T],
    lines: &[Vec<usize>],
    (qs, method): (&[f64], Option<Interpolation>),
) -> Checked {
    let sorted = |line: &Vec<usize>| {
        let mut elements: Vec<_> = line.iter().map(|&n| values[n]).collect();
        elements.sort_by(compare);
        elements.iter().map(|x| number(x).float()).collect::<Vec<_>>()
    };
    let sorted: Vec<_> = lines.iter().map(sorted).collect();
    // Adding 0 makes the two zeros one.
    let rounded = |x: f64| {
        Number::Float(0.0 + if size_of::<T::Mean>() == 4 { f64::from(x as f32) } else { x })
    };
    let expected =
        qs.iter().flat_map(|&q| sorted.iter().map(move |line| rounded(quantile(line, q, method))));
    let found = method.map_or(found.clone(), |method| found.method(method)).await?;
    let found: Vec<_> = found.as_slice().iter().map(number).collect();
    let context = format!("{method:?} of {} lines of {} {}", lines.len(), values.len(), T::NAME);
    ensure_same(&found, &expected.collect::<Vec<_>>(), &context)
}

fn all(len: usize) -> [Vec<usize>; 1] {
    [Vec::from_iter(0..len)]
}

/// More than one dispatch takes, of lines that a workgroup sorts and of longer ones.
async fn many_at_once(bench: &Bench) -> Checked {
    let (queue, rng, qs) =
        (&bench.native, &mut Rng::with_seed(35), iota(131, |n| f64::from(n) / 130.0));
    for (shape, axis) in [([3, 900], 1), ([5001, 2], 0)] {
        let mut values = Data::Numbers.draw::<f32>((shape[0] * shape[1]) as usize, rng);
        values[1] = f32::NAN;
        let (x, mut lines) = (queue.upload(&values)?.view(shape)?, lines(&shape, &[axis]));
        let asked = (&qs[..], Some(Interpolation::Linear));
        check::<f32>(x.quantiles(&qs).axis(axis), &values, &lines, asked).await?;
        lines.iter_mut().for_each(|line| line.retain(|&n| n != 1));
        check::<f32>(x.quantiles(&qs).axis(axis).skip_nan(), &values, &lines, asked).await?;
    }
    let (values, count) = (Data::Random.draw::<i16>(9000, rng), queue.upload(&[6001u32])?);
    let found = queue.upload(&values)?.first(&count)?.quantiles(&qs);
    check::<i16>(found, &values, &all(6001), (&qs, Some(Interpolation::Nearest))).await
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&[10.0f32, 7.0, 4.0, 3.0, 2.0, 1.0])?;
    ensure_eq!(x.median().await?, 3.5);
    ensure_eq!(x.quantile(-0.0).await?, 1.0);
    let found = x.view([2, 3])?.quantiles([0.25, 1.0]).axes([1]).keepdims().await?;
    ensure_eq!((found.shape(), found.as_slice()), (&[2, 2, 1][..], &[5.5, 1.5, 10.0, 3.0][..]));
    ensure_eq!(x.quantiles([]).await?.shape(), [0]);
    ensure!(x.slice(..0)?.median().await?.is_nan(), "the median of nothing");
    let many: Vec<_> = (0..=20).map(|n| f64::from(n) / 20.0).collect();
    check(x.quantiles(&many), &x.download().await?, &all(6), (&many, Some(Interpolation::Linear)))
        .await?;

    let ends = queue.upload(&[f32::NEG_INFINITY, -3e38, 3e38, f32::INFINITY])?;
    ensure_eq!(
        ends.quantiles([0.1, 0.5, 0.9, 1.0]).await?.as_slice(),
        [f32::NEG_INFINITY, 0.0, f32::INFINITY, f32::INFINITY]
    );
    ensure_eq!(
        bench.portable.upload(&[f64::MAX, f64::MIN, f64::MAX, f64::MAX])?.median().await?,
        f64::MAX
    );
    for pair in [[-1e-45f32, 0.0], [-0.0, -0.0]] {
        ensure_eq!(queue.upload(&pair)?.median().await?.to_bits(), 0);
        ensure_eq!(queue.upload(&pair)?.quantile(0.9).await?.to_bits(), 0);
    }
    ensure_eq!(bench.portable.upload(&[-5e-324, 0.0f64])?.median().await?.to_bits(), 0);
    x.median().write_to(x.slice(..1)?)?;
    ensure_eq!(x.slice(..2)?.download().await?, [3.5, 7.0]);
    Ok(())
}

async fn by_every_method_at_any_length(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(1);
    for (queue, most) in queues(bench) {
        // Around the edges of the network, of one workgroup's search and of its pieces.
        for (round, len) in
            [1, 2, 9, 256, 257, 2048, 2049, 8192, 8193, 16_385, 40_000].into_iter().enumerate()
        {
            let values = Data::in_turn(round + 3).draw::<f32>(len, rng);
            // A cramped queue has room for the counts of three searches.
            let (x, qs) = (queue.upload(&values)?, &QS[..if len > most { 3 } else { 5 }]);
            check(x.median().axes([0]), &values, &all(len), (&[0.5], None)).await?;
            for method in METHODS {
                check(x.quantiles(qs), &values, &all(len), (qs, Some(method))).await?;
            }
        }
    }
    Ok(())
}

async fn check_type<T: Scalar>(queue: &Queue) -> Checked {
    let rng = &mut Rng::with_seed(size_of::<T>() as u64);
    // Many lines of two try the arithmetic on all kinds of neighbours.
    for (shape, data) in
        [([300, 2], Data::Random), ([200, 2], Data::FewValued), ([1, 20_000], Data::Numbers)]
    {
        let (values, lines) =
            (data.draw::<T>((shape[0] * shape[1]) as usize, rng), lines(&shape, &[1]));
        let x = queue.upload(&values)?.view(shape)?;
        check(x.quantiles(QS).axes([1]), &values, &lines, (&QS, Some(Interpolation::Linear)))
            .await?;
        check(x.median().axes([1]), &values, &lines, (&[0.5], None)).await?;
    }
    Ok(())
}

async fn of_narrow_and_wide_elements(bench: &Bench) -> Checked {
    check_type::<i8>(&bench.native).await?;
    check_type::<f16>(&bench.native).await?;
    check_type::<f64>(&bench.portable).await
}

async fn of_every_type(bench: &Bench) -> Checked {
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        macro_rules! check {
            ($($scalar:ty),*) => { $(check_type::<$scalar>(queue).await?;)* };
        }
        check!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    }
    // These are long enough for wide digits, in one workgroup each and in pieces.
    let rng = &mut Rng::with_seed(64);
    for shape in [[64, 17_000], [1, 700_000]] {
        let values = Data::Numbers.draw::<f64>((shape[0] * shape[1]) as usize, rng);
        let found = bench.native.upload(&values)?.view(shape)?.quantiles(QS).axes([1]);
        check(found, &values, &lines(&shape, &[1]), (&QS, Some(Interpolation::Linear))).await?;
    }
    Ok(())
}

/// Holds the element at a quantile of each row to the one in its place after a sort.
async fn check_elements<T: Scalar>(queue: &Queue, shape: [u64; 2]) -> Checked {
    let (len, rng) = (shape[1] as usize, &mut Rng::with_seed(shape[1]));
    let mut values = Data::Numbers.draw::<T>(shape[0] as usize * len, rng);
    let x = queue.upload(&values)?.view(shape)?;
    values.chunks_mut(len).for_each(|row| row.sort_by(compare));
    let rank = 0.3 * (len - 1) as f64;
    for (method, place) in METHODS[1..4].iter().zip([rank.floor(), rank.ceil(), rank.round()]) {
        let found = x.quantile_element(0.3).method(*method).axes([1]).await?;
        let expected = values.chunks(len).map(|row| match number(&row[place as usize]) {
            Number::Float(x) => Number::Float(x + 0.0),
            integer => integer,
        });
        let found: Vec<_> = found.as_slice().iter().map(number).collect();
        ensure_same(&found, &expected.collect::<Vec<_>>(), &format!("{method:?} of {}", T::NAME))?;
    }
    Ok(())
}

async fn as_elements(bench: &Bench) -> Checked {
    let (queue, odd) = (&bench.native, (1i64 << 53) + 1);
    let x = queue.upload(&[odd, 5, odd + 2])?;
    ensure_eq!(x.quantile_element(0.5).await?, odd);
    check_elements::<i64>(queue, [1, 100]).await?;
    check_elements::<f32>(queue, [1, 100]).await?;
    ensure!(
        queue.upload(&[1.0, f32::NAN])?.quantile_element(0.0).await?.is_nan(),
        "NaN was left out"
    );
    ensure_error!(
        x.quantile_element(0.5).method(Interpolation::Midpoint).await,
        Error::InvalidArgument { .. }
    );
    ensure_error!(x.slice(..0)?.quantile_element(0.5).await, Error::EmptyReduction { .. });
    Ok(())
}

async fn as_elements_of_every_type(bench: &Bench) -> Checked {
    let queue = &bench.native;
    macro_rules! check {
        ($($scalar:ty),*) => { $(check_elements::<$scalar>(queue, [41, 7]).await?;)* };
    }
    check!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    check_elements::<u64>(queue, [2, 20_000]).await?;

    // The same integers give results of one word and of two, in short lines and in long ones.
    for len in [5, 20_001] {
        let x = queue.upload(&iota(len, |n| n * 2 % len))?;
        ensure_eq!(x.quantile_element(0.5).await?, len / 2);
        ensure_eq!(x.median().await?, f64::from(len / 2));
    }

    // Narrow results leave their neighbours alone, and so does a length on the device.
    let (x, out) = (queue.upload(&[3i8, -7, 5, 1, 9, 2])?, queue.upload(&[8i8; 5])?);
    let rows = x.view([3, 2])?.first(&queue.upload(&[2u32])?)?;
    rows.quantile_element(0.5).axes([1]).write_to(out.slice(1..4)?)?;
    ensure_eq!(out.download().await?, [8, -7, 1, 8, 8]);
    let found = x.quantile_element(1.0).segments_from_host(&[0, 2, 2, 6]).await?;
    ensure_eq!(found.as_slice(), [3, i8::MAX, 9]);
    Ok(())
}

async fn round_their_rank_as_f64(bench: &Bench) -> Checked {
    // The step has no factor in common with the length, so this is a shuffle.
    let len = (1 << 25) + 3;
    let x =
        bench.native.upload(&iota(len, |n| (u64::from(n) * 1_000_003 % u64::from(len)) as i32))?;
    ensure_eq!(x.quantile(0.5).method(Interpolation::Lower).await?, 16_777_217.0);
    Ok(())
}

async fn from_any_view_along_any_axes(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(14);
    let chosen: [(&[u64], &[i32]); 5] = [
        (&[31, 300], &[0]),
        (&[200, 64], &[1]),
        (&[9, 3000], &[1]),
        (&[9000, 2], &[0]),
        (&[70, 3, 90], &[0, 2]),
    ];
    for ((queue, most), rounds) in queues(bench).into_iter().zip([10, 1, 8]) {
        for round in 0..rounds {
            let chosen = chosen.get(round).map(|&(shape, axes)| (shape.to_vec(), axes.to_vec()));
            let (shape, axes) = chosen.unwrap_or_else(|| random_shape(rng, most.min(6000) as u64));
            let lines = lines(&shape, &axes);
            if lines.len() > most || (lines.len() > 3 && lines[0].len() > most) {
                continue;
            }
            let (view, values) = random_view::<f32>(queue, &shape, Data::Numbers, rng)?;
            check(
                view.quantile(0.3).axes(&axes),
                &values,
                &lines,
                (&[0.3], Some(Interpolation::Linear)),
            )
            .await?;
        }
    }
    Ok(())
}

async fn under_masks_and_without_nan(bench: &Bench) -> Checked {
    let (queue, rng) = (&bench.native, &mut Rng::with_seed(15));
    for shape in [[40, 6], [2, 10_000]] {
        let len = (shape[0] * shape[1]) as usize;
        let (values, keeps) = (
            Data::Random.draw::<f32>(len, rng),
            Vec::from_iter((0..len).map(|n| n >= shape[1] as usize && rng.bool())),
        );
        let (x, mask) = (queue.upload(&values)?.view(shape)?, queue.upload(&keeps)?.view(shape)?);
        let quantiles = x.quantiles(QS).axes([1]);
        let ways =
            [(quantiles.clone().mask(&mask), false), (quantiles.mask(&mask).skip_nan(), true)];
        for (found, skips_nan) in ways {
            let mut lines = lines(&shape, &[1]);
            lines
                .iter_mut()
                .for_each(|line| line.retain(|&n| keeps[n] && !(skips_nan && values[n].is_nan())));
            check(found, &values, &lines, (&QS, Some(Interpolation::Linear))).await?;
        }
    }
    Ok(())
}

async fn within_segments(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(16);
    for (queue, len) in [(&bench.native, 0), (&bench.native, 90_000), (&bench.roomy, 900)] {
        let (values, offsets) = (Data::Numbers.draw::<f32>(len, rng), ragged_offsets(len, rng));
        let lines: Vec<_> = offsets
            .windows(2)
            .map(|pair| Vec::from_iter(pair[0] as usize..pair[1] as usize))
            .collect();
        let found = queue.upload(&values)?.quantiles(QS).segments(&queue.upload(&offsets)?);
        check(found, &values, &lines, (&QS, Some(Interpolation::Linear))).await?;
    }
    // Long segments that start and end at the edges of pieces, and just beside them.
    let (values, offsets) = (
        iota(70_000, scrambled),
        [0, 8192, 16_385, 24_578, 24_578, 40_960, 49_151, 57_344, 70_000],
    );
    let lines: Vec<_> =
        offsets.windows(2).map(|pair| Vec::from_iter(pair[0] as usize..pair[1] as usize)).collect();
    check(
        bench.native.upload(&values)?.median().segments_from_host(&offsets),
        &values,
        &lines,
        (&[0.5], None),
    )
    .await
}

async fn up_to_a_length_on_the_device(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for capacity in [60, 3000, 30_000] {
        let values = iota(capacity, |n| scrambled(n) as f32);
        let (x, count) = (queue.upload(&values)?, queue.zeros::<u32>(1)?);
        for len in [0, 1, capacity * 2 / 3, capacity] {
            count.write(&[len])?;
            check(x.first(&count)?.median().axes([0]), &values, &all(len as usize), (&[0.5], None))
                .await?;
        }
        count.write(&[2])?;
        let width = u64::from(capacity) / 3;
        let (table, linear) = (x.view([3, width])?, (&QS[..], Some(Interpolation::Linear)));
        check(
            table.first(&count)?.quantiles(QS).axes([1]),
            &values,
            &lines(&[2, width], &[1]),
            linear,
        )
        .await?;
        check(
            table.transpose().first_along(1, &count)?.quantiles(QS),
            &values,
            &all(2 * width as usize),
            linear,
        )
        .await?;
        count.write(&[capacity + 1])?;
        ensure_error!(x.first(&count)?.median().await, Error::LengthPastCapacity);
    }
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&[3.0f32, 1.0, 2.0])?;
    for q in [-1e-9, 1.000_001, f64::NAN, f64::INFINITY] {
        ensure_error!(x.quantiles([0.5, q]).await, Error::InvalidArgument { .. });
    }
    ensure_error!(
        x.median().segments_from_host(&[0, 3]).axes([]).await,
        Error::InvalidArgument { .. }
    );
    ensure_error!(x.median().axes([1]).await, Error::InvalidAxis { .. });
    ensure_error!(x.median().axes([0, -1]).await, Error::RepeatedAxis { .. });
    ensure_error!(x.median().mask(&queue.upload(&[true; 2])?).await, Error::InvalidShape { .. });
    ensure_error!(x.quantiles([0.1, 0.9]).write_to(&x), Error::InvalidShape { .. });
    ensure_error!(
        x.median().segments(&queue.upload(&[0, -1])?).await,
        Error::InvalidOffsets { position: 1, .. }
    );
    ensure_error!(
        bench.cramped.zeros::<f32>(3000)?.median().segments_from_host(&[0, 9]).await,
        Error::LimitExceeded { .. }
    );
    Ok(())
}
