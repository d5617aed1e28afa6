//! Reductions by key and by runs, against a serial fold of each group.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{CountNonZero, Error, Scalar, bf16, f16};

use super::sorts::{queues, random_view};
use super::{COMPOSE, compose, iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::order::{Data, all_bits, number};

cases!(
    known_answers,
    by_atomics_for_any_number_of_groups,
    keep_the_accuracy_of_each_group,
    by_a_sort_in_order,
    of_sorted_rows,
    of_elements_that_a_sort_carries,
    under_masks_and_lengths,
    by_runs,
    bad_input;
    slow: of_rows_from_any_view,
    of_streams,
    of_every_type,
    of_millions_repeat
);

/// Keys that are uniform, follow a power law, or are all the last group's.
fn draw_keys(len: usize, groups: u32, round: usize, rng: &mut Rng) -> Vec<u32> {
    let key = |_| match round % 3 {
        0 => rng.u32(..groups),
        1 => (f64::from(groups + 1).powf(rng.f64()) as u32 - 1).min(groups - 1),
        _ => groups - 1,
    };
    (0..len).map(key).collect()
}

/// Each group's fold of its elements in order. `fold` is also given an element's position.
fn folded<T, A: Clone>(
    values: &[T],
    keys: &[u32],
    groups: u32,
    start: A,
    fold: impl Fn(A, &T, usize) -> A,
) -> Vec<A> {
    let mut results = vec![start; groups as usize];
    for (n, (value, &key)) in
        values.iter().zip(keys).enumerate().filter(|(_, (_, key))| **key < groups)
    {
        results[key as usize] = fold(results[key as usize].clone(), value, n);
    }
    results
}

/// Holds float sums to the bound of all sums, or where the groups are so many that atomics add them, to about one rounding.
fn ensure_near(found: &[f32], values: &[f32], keys: &[u32], context: &str) -> Checked {
    // Millions of elements may be sorted instead.
    let units = if found.len() > 200 && values.len() < 1 << 20 { 1.1 } else { 64.0 };
    let sums = folded(values, keys, found.len() as u32, (0.0, 0.0), |(sum, size), &x, _| {
        (sum + f64::from(x), size + f64::from(x.abs()))
    });
    for (group, (&found, (sum, size))) in found.iter().zip(sums).enumerate() {
        ensure!(
            (f64::from(found) - sum).abs() <= units * size / f64::from(1 << 24),
            "{context}: group {group} has {found} and not {sum}"
        );
    }
    Ok(())
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, keys) =
        (queue.upload(&[5.0f32, -2.0, 1.0, 4.0, 7.0])?, queue.upload(&[2i64, 0, 2, 0, 2])?);
    ensure_eq!(x.reduce(Sum.init(0.5)).by_key(&keys, 4).await?.as_slice(), [2.5, 0.5, 13.5, 0.5]);
    let found = x.reduce((Min, Mean)).by_key(&keys, 3).await?.into_vec();
    ensure!(found[0] == (-2.0, 1.0) && found[1].0.is_nan() && found[1].1.is_nan(), "{found:?}");
    let found = x.reduce(ArgMax.index_only().as_u32()).by_key(&keys, 3).await?;
    ensure_eq!(found.as_slice(), [3, u32::MAX, 4]);

    // The keys are each row's argmin, and then a picture of labels.
    let table = queue.upload(&[1u32, 9, 8, 2, 3, 7])?.view([3, 2])?;
    let nearest = table.reduce(ArgMin).axes([1]).to_device()?;
    let found = table.reduce(Sum).by_key(&nearest, 2).await?;
    ensure_eq!((found.shape(), found.as_slice()), (&[2, 2][..], &[4, 16, 8, 2][..]));
    ensure_eq!(table.reduce(Sum).by_key(table.map::<bool>("x > 5u"), 2).await?.as_slice(), [6, 24]);
    ensure_eq!(x.slice(..0)?.reduce(Sum).by_key(keys.slice(..0)?, 2).await?.as_slice(), [0.0; 2]);
    ensure_eq!(
        x.slice(..0)?.reduce(Product).by_key(keys.slice(..0)?, 2).await?.as_slice(),
        [1.0; 2]
    );
    Ok(())
}

async fn by_atomics_for_any_number_of_groups(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(19);
    for (shift, (queue, most)) in queues(bench).into_iter().enumerate() {
        // From many copies of each cell, over one, to slots that groups share.
        for (round, (len, groups)) in
            [(1, 1), (30_001, 16), (9000, 300), (40_000, 1500), (50_000, 70_000)]
                .into_iter()
                .enumerate()
        {
            if groups > most / 3 {
                continue;
            }
            let (groups, context) = (groups as u32, format!("{len} by {groups}"));
            let (integers, keys) =
                (Data::Random.draw::<i32>(len, rng), draw_keys(len, groups, round + shift, rng));
            let (x, on_device) = (queue.upload(&integers)?, queue.upload(&keys)?);
            let expected = folded(&integers, &keys, groups, (0, i32::MIN), |(sum, max), &x, _| {
                (sum + i64::from(x), max.max(x))
            });
            ensure_same(
                x.reduce((Sum, Max)).by_key(&on_device, groups.into()).await?.as_slice(),
                &expected,
                &context,
            )?;

            let floats: Vec<_> =
                integers.iter().map(|&x| (x >> 8) as f32 * 0.5f32.powi(x & 63)).collect();
            let found =
                queue.upload(&floats)?.reduce(Sum).by_key(&on_device, groups.into()).await?;
            ensure_near(found.as_slice(), &floats, &keys, &context)?;
        }
    }
    Ok(())
}

async fn keep_the_accuracy_of_each_group(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (values, keys) = (iota(2000, |n| [1e30f32, 1e-30][n as usize % 2]), iota(2000, |n| n % 2));
    for groups in [2, 1000] {
        ensure_near(
            queue
                .upload(&values)?
                .reduce(Sum)
                .by_key(&queue.upload(&keys)?, groups)
                .await?
                .as_slice(),
            &values,
            &keys,
            "scales",
        )?;
    }

    let inf = f32::INFINITY;
    let groups = [
        [1.0, inf, -3e38],
        [-inf, 3e38, 3e38],
        [inf, 1.0, -inf],
        [1.0, -f32::NAN, inf],
        [3e38, 3e38, -3e38],
        [3e38; 3],
        [1e-45, 3e-45, -0.0],
        [1e30, 1.0, -1e30],
    ];
    let (x, keys) = (queue.upload(groups.as_flattened())?, queue.upload(&iota(24, |n| n / 3))?);
    let mut expected = [inf, -inf, f32::NAN, f32::NAN, 3e38, inf, 4e-45, 1.0];
    ensure_same(
        &all_bits(x.reduce(ExactSum).by_key(&keys, 8).await?.as_slice()),
        &all_bits(&expected),
        "exact sums",
    )?;
    // By atomics nothing overflows on the way either, but the 1 lies below the last digit of its group. A subnormal may be flushed.
    expected[7] = 0.0;
    let found = x.reduce(Sum).by_key(&keys, 1000).await?;
    let agree = |(n, (a, b)): (usize, (&f32, f32))| {
        *a == b || (a.is_nan() && b.is_nan()) || (n == 6 && *a == 0.0)
    };
    ensure!(
        found.as_slice().iter().zip(expected).enumerate().all(agree),
        "{:?}",
        &found.as_slice()[..8]
    );
    ensure_eq!(x.reduce(Sum.skip_nan()).by_key(&keys, 1000).await?.as_slice()[3], inf);
    Ok(())
}

/// Holds the operators that atomics fold to each group's masked reduction, which the other cases hold to the host's.
async fn check_type<T: Scalar, Op: Operator<T, Output: std::fmt::Debug>>(
    queue: &Queue,
    operator: Op,
) -> Checked {
    let rng = &mut Rng::with_seed(1);
    // Small whole floats have exact sums.
    let is_small = |x: &T| {
        !T::NAME.contains('f')
            || (number(x).float().abs() < 99.0 && number(x).float().fract() == 0.0)
    };
    let values: Vec<_> =
        Data::Random.draw::<T>(60_000, rng).into_iter().filter(is_small).take(3000).collect();
    let (x, keys) = (queue.upload(&values)?, queue.upload(&draw_keys(values.len(), 3, 1, rng))?);
    let found = x.reduce(&operator).by_key(&keys, 1000).await?;
    for (group, found) in (0u32..4).zip(found.as_slice()) {
        let expected = x
            .reduce(&operator)
            .mask(keys.map::<bool>("x == group").constant("group", group))
            .await?;
        ensure_eq!(format!("{} {found:?}", T::NAME), format!("{} {expected:?}", T::NAME));
    }
    Ok(())
}

async fn of_every_type(bench: &Bench) -> Checked {
    let queue = &bench.native;
    macro_rules! check {
        ($operator:expr; $($scalar:ty),*) => { $(check_type::<$scalar, _>(queue, $operator).await?;)* };
    }
    check!((Min, Max, Any, All, CountNonZero); bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    check!((Sum, Mean); bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32);
    check!((WrappingSum, BitAnd, BitOr, BitXor); bool, u8, i16, u32, i64);
    check!((Norm1, Norm2, ExactMean); f16, f32);
    Ok(())
}

async fn of_millions_repeat(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(20);
    for (round, groups) in [16, 1024, 100, 1 << 20, 1 << 20].into_iter().enumerate() {
        let (values, keys) = (
            iota(3_000_000, |n| scrambled(n) as i32 as f32),
            draw_keys(3_000_000, groups, round, rng),
        );
        let sums = bench
            .native
            .upload(&values)?
            .reduce(Sum)
            .by_key(&bench.native.upload(&keys)?, groups.into());
        let first = sums.clone().await?;
        ensure_near(first.as_slice(), &values, &keys, "millions")?;
        ensure_same(
            &all_bits(sums.await?.as_slice()),
            &all_bits(first.as_slice()),
            "a second run",
        )?;
    }
    Ok(())
}

async fn by_a_sort_in_order(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(21);
    for (round, (queue, len, groups)) in
        [(&bench.native, 9000, 300), (&bench.native, 20_000, 70_000), (&bench.roomy, 900, 7)]
            .into_iter()
            .enumerate()
    {
        let (maps, mut keys) =
            (iota(len, |n| [scrambled(n) | 1, n]), draw_keys(len as usize, groups, round + 1, rng));
        keys[5] = groups + 255;
        let (x, on_device) = (queue.upload(&maps)?, queue.upload(&keys)?);
        let found = x
            .reduce(Custom::binary(COMPOSE).identity("vec2(1u, 0u)"))
            .by_key(&on_device, groups.into())
            .skip_invalid_keys()
            .await?;
        ensure_same(
            found.as_slice(),
            &folded(&maps, &keys, groups, [1, 0], |f, g, _| compose(f, g)),
            "the maps",
        )?;

        let found = x
            .map::<u32>("x.x >> 28u")
            .reduce(ArgMax.index_only())
            .by_key(&on_device, groups.into())
            .skip_invalid_keys()
            .await?;
        let best = |best: Option<usize>, map: &[u32; 2], n| {
            best.filter(|&best| maps[best][0] >> 28 >= map[0] >> 28).or(Some(n))
        };
        let found: Vec<_> =
            found.as_slice().iter().map(|index| index.get().map(|n| n as usize)).collect();
        ensure_same(&found, &folded(&maps, &keys, groups, None, best), "the argmaxes")?;
    }
    Ok(())
}

async fn of_sorted_rows(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(35);
    let composing = Custom::binary(COMPOSE).identity("vec2(1u, 0u)");
    for (round, (rows, width, groups)) in
        [(30, 2, 50), (3000, 5, 700), (5000, 3, 4), (200, 70, 9)].into_iter().enumerate()
    {
        let queue = [&bench.native, bench.queue(Limits::Portable)][round % 2];
        let (maps, mut keys) = (
            iota(rows * width, |n| [scrambled(n) | 1, n]),
            draw_keys(rows as usize, groups, round, rng),
        );
        (keys[7], keys[20]) = (groups, u32::MAX);
        let (x, on_device) =
            (queue.upload(&maps)?.view([rows, width].map(u64::from))?, queue.upload(&keys)?);
        let cells = Vec::from_iter(
            keys.iter().flat_map(|&key| (0..width).map(move |n| key.min(groups) * width + n)),
        );
        let by_key = x.reduce(&composing).by_key(&on_device, groups.into());
        let expected = folded(&maps, &cells, groups * width, [1, 0], |f, g, _| compose(f, g));
        ensure_same(
            &by_key.clone().skip_invalid_keys().await?,
            &expected,
            &format!("{rows} rows"),
        )?;
        if round == 0 {
            ensure_error!(by_key.clone().await, Error::InvalidKey { position: 7 });
            ensure_error!(by_key.mask("x.y / 2u != 7u").await, Error::InvalidKey { position: 20 });
        } else if round == 1 {
            let best = x
                .map::<u8>("x.x >> 28u")
                .reduce(ArgMax.index_only().as_u32())
                .by_key(&on_device, groups.into());
            let better = |best: Option<usize>, map: &[u32; 2], n| {
                best.filter(|&best| maps[best][0] >> 28 >= map[0] >> 28).or(Some(n))
            };
            let expected = folded(&maps, &cells, groups * width, None, better).into_iter();
            let expected =
                Vec::from_iter(expected.map(|best| best.map_or(u32::MAX, |n| n as u32 / width)));
            ensure_same(&best.skip_invalid_keys().await?, &expected, "the argmaxes")?;
        }
    }
    Ok(())
}

async fn of_elements_that_a_sort_carries(bench: &Bench) -> Checked {
    let (queue, rng) = (&bench.native, &mut Rng::with_seed(36));
    for (round, (len, groups)) in [(700, 300), (9000, 70_000)].into_iter().enumerate() {
        let (values, keys) =
            (Data::Random.draw::<i64>(len + 1, rng), draw_keys(len, groups, round, rng));
        let (x, on_device) = (queue.upload(&values)?.slice(1..)?, queue.upload(&keys)?);
        let found = x.reduce(Max).by_key(&on_device, groups.into()).await?;
        ensure_same(
            &found,
            &folded(&values[1..], &keys, groups, i64::MIN, |max, &x, _| max.max(x)),
            "the maxima",
        )?;
        let (last, count) = (Custom::<u32>::binary("b").init(7), queue.upload(&[600u32])?);
        let found = x
            .first(&count)?
            .map::<u32>("x.lo")
            .reduce(last)
            .by_key(&on_device, groups.into())
            .await?;
        ensure_same(
            &found,
            &folded(&values[1..=600], &keys, groups, 7, |_, &x, _| x as u32),
            "the last elements",
        )?;
    }
    Ok(())
}

async fn of_rows_from_any_view(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(22);
    let shapes: [(&[u64], u32); 5] =
        [(&[700, 3], 5), (&[600, 16], 32), (&[60, 4, 25], 3), (&[900, 40], 2000), (&[5, 0], 2)];
    for (queue, rounds) in
        [(&bench.native, 5), (bench.queue(Limits::Portable), 4), (&bench.roomy, 3)]
    {
        for (round, &(shape, groups)) in shapes[..rounds].iter().enumerate() {
            let (view, values) = random_view::<i16>(queue, shape, Data::Random, rng)?;
            let (keys, width) = (
                draw_keys(shape[0] as usize, groups, round, rng),
                shape[1..].iter().product::<u64>() as u32,
            );
            let cells: Vec<_> = keys
                .iter()
                .flat_map(|key| (0..width).map(move |column| key * width + column))
                .collect();
            let (on_device, context) = (queue.upload(&keys)?, format!("{view:?}"));
            let found = view.reduce(Sum).by_key(&on_device, groups.into()).await?;
            ensure_eq!(found.shape(), [&[groups.into()], &shape[1..]].concat());
            ensure_same(
                found.as_slice(),
                &folded(&values, &cells, groups * width, 0, |sum, &x, _| sum + i64::from(x)),
                &context,
            )?;
            if rounds != 4 {
                // An operator that does not say that it commutes takes the sort, however few the groups.
                let ordered = Custom::<i32>::binary("a * b").identity("1");
                let in_order =
                    view.map::<i32>("x").reduce(ordered).by_key(&on_device, groups.into()).await?;
                let products = folded(&values, &cells, groups * width, 1i32, |product, &x, _| {
                    product.wrapping_mul(x.into())
                });
                ensure_same(in_order.as_slice(), &products, &context)?;
                let found = view.reduce(Product).by_key(&on_device, groups.into()).await?;
                let products = folded(&values, &cells, groups * width, 1i64, |product, &x, _| {
                    product.wrapping_mul(x.into())
                });
                ensure_same(found.as_slice(), &products, &context)?;
            }
        }
    }
    Ok(())
}

async fn under_masks_and_lengths(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // The keys of what is masked out or past the length name no group.
    let (values, keys) = (
        iota(3000, |n| scrambled(n) >> 24),
        iota(3000, |n| if n % 4 == 0 || n >= 2000 { 99 } else { scrambled(n) % 5 }),
    );
    let (x, on_device, count) =
        (queue.upload(&values)?, queue.upload(&keys)?, queue.zeros::<u32>(1)?);
    let (mask, out) = (queue.upload(&iota(3000, |n| n % 4 > 0))?, queue.zeros(5)?);
    let plan = x.first(&count)?.reduce(Sum).mask(&mask).by_key(&on_device, 5).prepare(&out)?;
    for len in [0, 2, 2000] {
        count.write(&[len as u32])?;
        queue.run([&plan])?;
        ensure_eq!(
            out.download().await?,
            folded(&values[..len], &keys, 5, 0, |sum, &x, _| sum + u64::from(x))
        );
        let found = x.reduce(Product).by_key(on_device.first(&count)?, 5).mask(&mask).await?;
        ensure_eq!(
            found.into_vec(),
            folded(&values[..len], &keys, 5, 1u64, |product, &x, _| product.wrapping_mul(x.into()))
        );
    }
    count.write(&[3000])?;
    ensure_error!(queue.run([&plan])?.await, Error::InvalidKey { position: 2001 });
    Ok(())
}

async fn by_runs(bench: &Bench) -> Checked {
    for (queue, len) in [(&bench.native, 0), (&bench.native, 9000), (&bench.roomy, 900)] {
        let (maps, keys) = (
            iota(len, |n| [scrambled(n) | 1, n]),
            iota(len, |n| (scrambled(n / 7 + n / 100) >> 30) as u8),
        );
        let (firsts, found) = queue
            .upload(&maps)?
            .reduce(Custom::binary(COMPOSE))
            .by_runs(&queue.upload(&keys)?)
            .await?;
        let pairs: Vec<_> = keys.into_iter().zip(maps).collect();
        let runs = pairs.chunk_by(|a, b| a.0 == b.0);
        ensure_same(
            firsts.as_slice(),
            &runs.clone().map(|run| run[0].0).collect::<Vec<_>>(),
            "the keys",
        )?;
        ensure_same(
            found.as_slice(),
            &runs
                .map(|run| run.iter().map(|pair| &pair.1).fold([1, 0], compose))
                .collect::<Vec<_>>(),
            "the maps",
        )?;
    }

    let queue = &bench.native;
    let (x, keys, count) = (
        queue.upload(&[1u32, 5, 3, 9, 2, 8])?,
        queue.upload(&[4i64, 4, -1, -1, 4, 7])?,
        queue.upload(&[5u32])?,
    );
    let (firsts, found) = (queue.zeros(4)?.first(&queue.zeros(1)?)?, queue.upload(&[77u32; 4])?);
    let runs = x.first(&count)?.reduce(ArgMax.index_only().as_u32()).by_runs(&keys);
    runs.clone().write_to(&firsts, &found)?;
    ensure_eq!(
        (firsts.download().await?.into_vec(), found.download().await?),
        (vec![4, -1, 4], vec![1, 3, 4, 77])
    );
    let small = firsts.as_buffer()?.slice(..2)?.first(&firsts.count()?)?;
    runs.write_to(&small, found.slice(..2)?)?;
    ensure_error!(small.download().await, Error::LengthPastCapacity);
    ensure_error!(x.reduce(Sum).by_runs(keys.slice(1..)?).await, Error::InvalidShape { .. });
    Ok(())
}

async fn of_streams(bench: &Bench) -> Checked {
    let (queue, rng) = (&bench.streaming, &mut Rng::with_seed(23));
    let (values, mut keys) = (iota(3000, scrambled), draw_keys(3000, 6, 1, rng));
    let data = || Stream::from_chunks(queue, values.chunks(77));
    let found = data()
        .reduce(ArgMax.index_only().as_u32())
        .by_key(Stream::from_slice(queue, &keys), 7)
        .await?;
    let best = |best: u32, &x: &u32, n| {
        if values.get(best as usize).is_some_and(|&best| best >= x) { best } else { n as u32 }
    };
    ensure_eq!(found.into_vec(), folded(&values, &keys, 7, u32::MAX, best));

    let found = data()
        .with_shape([1500, 2])
        .reduce(Sum.init(1))
        .by_key(Stream::from_slice(queue, &keys[..1500]), 6)
        .await?;
    let cells: Vec<_> = keys.iter().flat_map(|key| [2 * key, 2 * key + 1]).collect();
    ensure_eq!(found.into_vec(), folded(&values, &cells, 12, 1, |sum, &x, _| sum + u64::from(x)));

    ensure_error!(
        data().reduce(Sum).by_key(Stream::from_slice(queue, &keys[1..]), 6).await,
        Error::Read { .. }
    );
    ensure_error!(
        Stream::from_slice(queue, &values[1..])
            .reduce(Sum)
            .by_key(Stream::from_slice(queue, &keys), 6)
            .await,
        Error::InvalidShape { .. }
    );
    keys[2345] = 6;
    ensure_error!(
        data().reduce(Sum).by_key(Stream::from_slice(queue, &keys), 6).await,
        Error::InvalidKey { position: 2345 }
    );
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out) = (queue.upload(&[1.0f32, 2.0, 4.0, 8.0])?, queue.upload(&[7.0f32; 3])?);
    for (keys, position) in [([0, 1, 2, -1], 2), ([-1, 0, 0, 5], 0), ([0, 1, 1, 1i64 << 32], 3)] {
        let keys = queue.upload(&keys)?;
        ensure_error!(x.reduce(Sum).by_key(&keys, 2).await, Error::InvalidKey { position: found } if *found == position);
        ensure_error!(x.reduce(Max).by_key(&keys, 2).await, Error::InvalidKey { position: found } if *found == position);
        ensure_error!(x.reduce(Custom::<f32>::binary("b").init(0.0)).by_key(&keys, 2).await, Error::InvalidKey { position: found } if *found == position);
        ensure_error!(x.reduce(Product).by_key(&keys, 2).await, Error::InvalidKey { position: found } if *found == position);
        x.reduce(Sum).by_key(&keys, 2).write_to(out.slice(..2)?)?;
        ensure_eq!(out.slice(2..)?.download().await?, [7.0]);
    }
    let keys = queue.upload(&[1i8, -1, 1, 2])?;
    x.reduce(Sum).by_key(&keys, 2).skip_invalid_keys().write_to(out.slice(..2)?)?;
    ensure_eq!(out.download().await?, [0.0, 5.0, 7.0]);
    ensure_error!(x.reduce(Sum).by_key(&keys, 0).await, Error::InvalidKey { position: 0 });
    ensure_error!(x.reduce(Sum).by_key(keys.slice(1..)?, 3).await, Error::InvalidShape { .. });
    ensure_error!(x.reduce(Sum).by_key(&keys, 4).write_to(&out), Error::InvalidShape { .. });
    ensure_error!(x.reduce(Sum).by_key(&keys, u64::MAX).await, Error::LimitExceeded { .. });
    ensure_error!(
        x.reduce(Sum).by_key(&bench.portable.upload(&[0u8; 4])?, 3).await,
        Error::WrongDevice
    );
    ensure_error!(
        x.reduce(Custom::<f32>::binary("a + b")).by_key(&keys, 3).await,
        Error::InvalidOperator { .. }
    );
    Ok(())
}
