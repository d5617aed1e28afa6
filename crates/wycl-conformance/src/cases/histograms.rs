//! Histograms, against a search among their edges.

use std::cmp::Ordering;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Bins, Error, Integer, Scalar, bf16, f16};

use super::sorts::{queues, random_view};
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::Number;
use crate::reference::order::{Data, lines, number};

cases!(
    known_answers,
    on_and_beside_every_edge,
    along_any_axes,
    of_64_bit_integers,
    with_weights_masks_and_lengths,
    bad_input;
    slow: of_narrow_and_wide_elements,
    of_64_bit_integers_in_other_calls,
    of_streams,
    of_every_type,
    of_millions
);

fn bin_of(value: Number, edges: &[f64]) -> Option<usize> {
    let order = |edge: &f64| match value {
        Number::Int(x) if x as f64 == *edge => Some(x.cmp(&(*edge as i128))),
        _ => value.float().partial_cmp(edge),
    };
    let (last, others) = edges.split_last()?;
    let bin =
        others.partition_point(|edge| order(edge).is_some_and(Ordering::is_ge)).checked_sub(1);
    bin.filter(|_| order(last).is_some_and(Ordering::is_le))
}

fn tallied(bins: impl Iterator<Item = Option<usize>>, count: usize) -> Vec<u64> {
    let mut counts = vec![0; count];
    bins.flatten().for_each(|bin| counts[bin] += 1);
    counts
}

fn counted<'a, T: Scalar>(values: impl IntoIterator<Item = &'a T>, edges: &[f64]) -> Vec<u64> {
    tallied(values.into_iter().map(|x| bin_of(number(x), edges)), edges.len().saturating_sub(1))
}

/// Holds the counts to the `given` edges, or else to those that come with them, and returns those.
async fn check<T: Scalar>(
    x: &Buffer<T>,
    values: &[T],
    bins: Bins,
    given: Option<&[f64]>,
) -> Checked<Vec<f64>> {
    let (counts, edges) = x.histogram(bins.clone()).with_edges().await?;
    let edges: Vec<_> = edges.as_slice().iter().map(|edge| number(edge).float()).collect();
    let context = format!("{} in {:.80}", T::NAME, format!("{bins:?}"));
    // Edges that come back are rounded, and so are the 64-bit integers at their ends.
    let rounded: Vec<_> = values.iter().map(|x| number(x).float()).collect();
    let expected = given.map_or_else(|| counted(&rounded, &edges), |given| counted(values, given));
    ensure_same(counts.as_slice(), &expected, &context).map(|()| edges)
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // These counts and edges are NumPy's.
    let tenths = (0..=10).map(|n| (f64::from(n) * 0.1) as f32);
    let values: Vec<_> = tenths.clone().flat_map(|x| [x.next_down(), x, x.next_up()]).collect();
    let (counts, edges) =
        queue.upload(&values)?.histogram(Bins::even(10, 0.0..=1.0)).with_edges().await?;
    ensure_eq!(
        (counts.into_vec(), edges.into_vec()),
        (vec![3, 3, 3, 3, 3, 3, 3, 3, 3, 4], tenths.collect())
    );
    let x = queue.upload(&[f32::NAN, -0.0, f32::INFINITY, 2.0, f32::NEG_INFINITY])?;
    ensure_eq!(x.histogram(Bins::even(2, 0.0..=2.0)).counts::<u32>().await?.as_slice(), [1, 1]);
    ensure_eq!(
        x.histogram(Bins::edges([f64::NEG_INFINITY, 0.0, f64::INFINITY])).await?.as_slice(),
        [1, 3]
    );

    let fitted = |x: &Buffer<f32>| x.histogram(Bins::fitted(2)).with_edges();
    for (range, counts, edges) in [
        (3..4, [0, 1], [1.5, 2.0, 2.5]),
        (0..1, [0, 0], [0.0, 0.5, 1.0]),
        (0..0, [0, 0], [0.0, 0.5, 1.0]),
    ] {
        let found = fitted(&x.slice(range)?).await?;
        ensure_eq!((found.0.as_slice(), found.1.as_slice()), (&counts[..], &edges[..]));
    }
    ensure_error!(fitted(&x).await, Error::InvalidArgument { .. });
    let pixels = queue.upload(&[0u8, 200, 7, 255, 128, 127])?.view([2, 3])?;
    let found = pixels.histogram(Bins::even(2, 0.0..=256.0)).axes([0]).await?;
    ensure_eq!((found.shape(), found.as_slice()), (&[3, 2][..], &[1, 1, 0, 2, 2, 0][..]));
    Ok(())
}

async fn on_and_beside_every_edge(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(30);
    let ranges = [
        (1, -1.0, 1.0),
        (256, -8.0, 8.1),
        (777, 1000.0, 1001.0),
        (5000, 0.0, 3e-9),
        (40, -1e37, 3e38),
        (30, 0.0, 1e-40),
        (20_000, -5.0, 0.0),
    ];
    for (queue, most) in queues(bench) {
        for (count, low, high) in ranges.into_iter().filter(|range| range.0 <= most as u64) {
            let even: Vec<_> =
                (0..=count).map(|n| low + (high - low) * n as f64 / count as f64).collect();
            let mut values: Vec<_> = even
                .iter()
                .map(|&edge| edge as f32)
                .flat_map(|x| [x.next_down(), x, x.next_up()])
                .collect();
            values
                .extend((0..9000).map(|_| (low + (high - low) * (1.1 * rng.f64() - 0.05)) as f32));
            values.extend(Data::Random.draw::<f32>(1000, rng));
            rng.shuffle(&mut values);
            let x = queue.upload(&values)?;
            check(&x, &values, Bins::even(count, low..=high), None).await?;
            check(&x, &values, Bins::edges(&even), Some(&even)).await?;
            let uneven: Vec<_> = even
                .iter()
                .copied()
                .filter(|&edge| edge == low || edge == high || rng.bool())
                .collect();
            check(&x.slice(1..)?, &values[1..], Bins::edges(&uneven), Some(&uneven)).await?;
        }
    }
    Ok(())
}

/// Nanoseconds since 1970, of which an f64 holds only every 256th.
const NEW_YEAR: i64 = 1_767_225_600_000_000_000;

async fn of_64_bit_integers(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[-1, 5, 2_000_000_001].map(|n| NEW_YEAR + n))?;
    let edges = [0, 1_000_000_000, 2_000_000_000].map(|n| (NEW_YEAR + n) as f64);
    ensure_eq!(x.histogram(Bins::edges(edges)).await?.as_slice(), [1, 0]);
    let lows = [NEW_YEAR + 1, -NEW_YEAR - 7, (1 << 53) - 500, i64::MIN, i64::MAX - 1000];
    for low in lows {
        check_integers(&bench.native, low, low + 1000, |x| x as i64).await?;
    }
    check_integers(&bench.native, i64::MIN, i64::MAX, |x| x as i64).await?;

    let lone = bench.native.upload(&[i64::MAX; 2])?;
    ensure_eq!(lone.histogram(Bins::fitted(4)).await?.as_slice(), [0, 0, 2, 0]);
    ensure_eq!(lone.histogram(Bins::edges([0.0, 2f64.powi(63), 1e30])).await?.as_slice(), [2, 0]);
    let bins = Bins::even(3, NEW_YEAR as f64..=(NEW_YEAR + 256) as f64);
    let x = bench.native.upload(&[85, 86, 170, 171, 256, 257].map(|n| NEW_YEAR + n))?;
    ensure_eq!(x.histogram(bins).await?.as_slice(), [1, 2, 2]);
    ensure_error!(
        x.histogram(Bins::integer_edges([NEW_YEAR + 2, NEW_YEAR + 1])).await,
        error @ Error::InvalidArgument { .. } if error.to_string().contains("1767225600000000001")
    );
    ensure_error!(
        x.histogram(Bins::integer_range(2, NEW_YEAR..=NEW_YEAR)).await,
        Error::InvalidArgument { .. }
    );
    Ok(())
}

/// Counts the integers on and beside the edges of seven even bins, which are made in each of the three ways.
async fn check_integers<T: Integer + Into<i128>>(
    queue: &Queue,
    low: T,
    high: T,
    convert: fn(i128) -> T,
) -> Checked {
    let (start, span) = (low.into(), high.into() - low.into());
    let firsts: Vec<_> = (0..=7).map(|n| start + (span * n + 6) / 7).collect();
    // Each edge has another number of neighbours, so that no two mistakes cancel.
    let near = firsts.iter().zip(1..).flat_map(|(first, n)| first - n..first + 2 * n);
    let values: Vec<_> = near.filter(|&x| convert(x).into() == x).collect();
    let is_within = |x: &i128| (start..=start + span).contains(x);
    let bin = |x: &i128| is_within(x).then(|| ((x - start) * 7 / span).min(6) as usize);
    let expected = tallied(values.iter().map(bin), 7);

    let x = queue.upload(&values.iter().copied().map(convert).collect::<Vec<_>>())?;
    let within =
        queue.upload(&values.into_iter().filter(is_within).map(convert).collect::<Vec<_>>())?;
    let edges: Vec<_> = firsts.iter().copied().map(convert).collect();
    for (x, bins) in [
        (&x, Bins::integer_edges(edges)),
        (&x, Bins::integer_range(7, low..=high)),
        (&within, Bins::fitted(7)),
    ] {
        let (counts, edges) = x.histogram(bins.clone()).with_edges().await?;
        ensure_same(counts.as_slice(), &expected, &format!("{bins:?} from {start}"))?;
        let edges: Vec<_> = edges.as_slice().iter().map(|edge| number(edge).float()).collect();
        ensure_eq!(edges, firsts.iter().map(|&first| first as f64).collect::<Vec<_>>());
    }
    Ok(())
}

async fn of_64_bit_integers_in_other_calls(bench: &Bench) -> Checked {
    check_integers(bench.queue(Limits::Portable), u64::MAX - 9000, u64::MAX, |x| x as u64).await?;
    check_integers(bench.queue(Limits::Portable), 0, u64::MAX, |x| x as u64).await?;
    let (queue, times) = (&bench.native, [0, 1, 2, 2, 8, 9].map(|n| NEW_YEAR + n));
    let bins = || Bins::integer_edges([1, 2, 8].map(|n| NEW_YEAR + n));
    let weights = queue.upload(&[1u32, 2, 4, 8, 16, 32])?;
    ensure_eq!(
        queue.upload(&times)?.histogram(bins()).weights(&weights).await?.as_slice(),
        [2, 28]
    );
    ensure_eq!(Stream::from_slice(queue, &times).histogram(bins()).await?.as_slice(), [1, 3]);

    let floats = queue.upload(&[0, 256, 512].map(|n| (NEW_YEAR + n) as f64))?;
    let bins = Bins::integer_edges([1, 257, 511].map(|n| NEW_YEAR + n));
    ensure_eq!(floats.histogram(bins).await?.as_slice(), [1, 0]);
    Ok(())
}

async fn check_type<T: Scalar>(queue: &Queue) -> Checked {
    let rng = &mut Rng::with_seed(size_of::<T>() as u64);
    let values = Data::Random.draw::<T>(20_011, rng);
    let finite: Vec<_> =
        values.iter().copied().filter(|x| number(x).float().abs() < 1e30).collect();
    let mut numbers: Vec<_> = finite.iter().map(|x| number(x).float()).collect();
    let x = queue.upload(&values)?;
    check(&x, &values, Bins::even(10, -3.0..=100.0), None).await?;
    let given = [-1e300, -1.5, 0.0, 1e-7, 1.0, 2.0, 65_536.0, 9_223_372_036_854_775_808.0];
    check(&x, &values, Bins::edges(given), Some(&given)).await?;

    let edges = check(&queue.upload(&finite)?, &finite, Bins::fitted(37), None).await?;
    numbers.sort_by(f64::total_cmp);
    ensure_eq!((edges[0], edges[37]), (numbers[0], numbers[numbers.len() - 1]));
    let step = (edges[37] - edges[0]) / 37.0;
    ensure!(
        edges.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() <= 1e-4 * step),
        "uneven edges {edges:?}"
    );
    Ok(())
}

async fn of_narrow_and_wide_elements(bench: &Bench) -> Checked {
    check_type::<i8>(bench.queue(Limits::Portable)).await?;
    check_type::<f16>(&bench.native).await?;
    check_type::<i64>(&bench.portable).await
}

async fn of_every_type(bench: &Bench) -> Checked {
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        macro_rules! check {
            ($($scalar:ty),*) => { $(check_type::<$scalar>(queue).await?;)* };
        }
        check!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    }
    Ok(())
}

async fn of_millions(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let equal = queue.zeros::<u8>(1 << 26)?.map::<f32>("0.3").histogram(Bins::even(4, 0.0..=1.0));
    ensure_eq!(equal.await?.as_slice(), [0, 67_108_864, 0, 0]);
    let values = iota(3_000_000, |n| (scrambled(n) >> 8) as f32);
    check(&queue.upload(&values)?, &values, Bins::even(1 << 24, 0.0..=16_777_216.0), None)
        .await
        .map(drop)
}

async fn along_any_axes(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(31);
    let shapes: [(&[u64], &[i32], u64); 5] = [
        (&[40, 50, 3], &[0, 1], 16),
        (&[70, 21], &[1], 5),
        (&[3, 5000], &[1], 300),
        (&[90, 40], &[0], 3000),
        (&[9, 4, 11], &[], 2),
    ];
    for (queue, rounds) in
        [(&bench.native, 5), (bench.queue(Limits::Portable), 4), (&bench.roomy, 3)]
    {
        for &(shape, axes, count) in &shapes[..rounds] {
            let (view, values) = random_view::<u16>(queue, shape, Data::Random, rng)?;
            let edges: Vec<_> = (0..=count).map(|n| (n * (60_000 / count)) as f64).collect();
            let expected: Vec<_> = lines(shape, axes)
                .iter()
                .flat_map(|line| counted(line.iter().map(|&n| &values[n]), &edges))
                .collect();
            ensure_same(
                view.histogram(Bins::edges(&edges)).axes(axes).await?.as_slice(),
                &expected,
                &format!("{view:?}"),
            )?;
        }
    }
    Ok(())
}

async fn with_weights_masks_and_lengths(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (values, weights, edges) = (
        iota(3000, |n| (scrambled(n) >> 24) as f32),
        iota(3000, |n| n as i32 - 900),
        [10.0, 50.0, 51.0, 200.0],
    );
    let (x, on_device, count) = (
        queue.upload(&values)?.view([3, 1000])?,
        queue.upload(&weights)?.view([3, 1000])?,
        queue.upload(&[2u32])?,
    );
    let (rows, mask) = (x.first(&count)?, on_device.map::<bool>("x % 3 != 0"));
    let kept = |row: usize| (1000 * row..1000 * (row + 1)).filter(|&n| weights[n] % 3 != 0);
    let histogram = rows.histogram(Bins::edges(edges)).mask(&mask);

    ensure_eq!(
        histogram.clone().await?.into_vec(),
        counted(kept(0).chain(kept(1)).map(|n| &values[n]), &edges)
    );
    ensure_eq!(
        histogram.clone().axes([1]).await?.into_vec(),
        [0, 1].map(|row| counted(kept(row).map(|n| &values[n]), &edges)).concat()
    );
    ensure_eq!(
        histogram.clone().axes([1]).with_edges().await?.1.into_vec(),
        edges.map(|edge| edge as f32)
    );
    let sum = |row, bin| {
        kept(row)
            .filter(|&n| bin_of(number(&values[n]), &edges) == Some(bin))
            .map(|n| i64::from(weights[n]))
            .sum::<i64>()
    };
    ensure_eq!(
        histogram.weights(&on_device).axes([1]).await?.into_vec(),
        (0..6).map(|n| sum(n / 3, n % 3)).collect::<Vec<_>>()
    );
    let (counts, edges) =
        rows.histogram(Bins::fitted(1)).mask(x.map("x > 9.0 && x < 99.0")).with_edges().await?;
    ensure_eq!(
        (counts.into_vec(), edges.into_vec()),
        (counted(&values[..2000], &[10.0, 98.0]), vec![10.0, 98.0])
    );
    Ok(())
}

async fn of_streams(bench: &Bench) -> Checked {
    let (queue, edges) = (&bench.streaming, [0.0, 100.0, 101.0, 250.0]);
    let values = iota(3000, |n| (scrambled(n) >> 24) as u8);
    let data = || Stream::from_chunks(queue, values.chunks(77));
    let counts = data().histogram(Bins::edges(edges)).await?.into_vec();
    ensure_eq!(counts, counted(&values, &edges));
    let found = data()
        .histogram(Bins::edges(edges))
        .weights(Stream::from_slice(queue, &[-0.5f32; 3000]))
        .await?;
    ensure_eq!(
        found.into_vec(),
        counts.iter().map(|&count| -0.5 * count as f32).collect::<Vec<_>>()
    );
    ensure_error!(
        data().histogram(Bins::edges(edges)).weights(Stream::from_slice(queue, &[1u8; 3001])).await,
        Error::Read { .. }
    );
    ensure_error!(data().histogram(Bins::fitted(3)).await, Error::InvalidArgument { .. });
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out) = (queue.upload(&[1.0f32, 2.0, 4.0])?, queue.upload(&[7u64; 2])?);
    let ranges =
        [1.0..=1.0, 2.0..=1.0, 0.0..=f64::INFINITY, f64::NAN..=1.0, 0.0..=1e39, 1.0..=1.000_000_01];
    let edges: [&[f64]; 5] =
        [&[], &[1.0], &[0.0, 1.0, 1.0], &[0.0, f64::NAN, 2.0], &[2.0, 1.0, 3.0]];
    for bins in ranges
        .map(|range| Bins::even(2, range))
        .into_iter()
        .chain(edges.map(Bins::edges))
        .chain([Bins::fitted(0)])
    {
        ensure_error!(x.histogram(bins).write_to(&out), Error::InvalidArgument { .. });
    }
    ensure_error!(x.histogram(Bins::edges(edges[2])).await, error @ Error::InvalidArgument { .. } if error.to_string().contains("position 2"));
    ensure_error!(
        x.histogram(Bins::even((1 << 24) + 1, 0.0..=1.0)).await,
        Error::LimitExceeded { .. }
    );
    let histogram = x.histogram(Bins::fitted(3));
    ensure_error!(histogram.clone().write_to(&out), Error::InvalidShape { .. });
    ensure_error!(histogram.clone().weights(&out).await, Error::InvalidShape { .. });
    ensure_error!(
        histogram.clone().weights(&x).counts::<u32>().await,
        Error::InvalidArgument { .. }
    );
    ensure_error!(histogram.axes([1]).await, Error::InvalidAxis { .. });
    ensure_eq!(out.download().await?, [7; 2]);
    Ok(())
}
