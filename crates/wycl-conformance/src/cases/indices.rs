//! Takes and scatters, against loops on the host.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Subscript, unravel_index};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    name_elements_slices_and_places_in_lines,
    reach_tables_of_many_bindings,
    of_every_type,
    out_of_range_are_late_errors,
    of_many_long_rows_are_checked_once,
    of_many_slices_move_wider_elements,
    of_empty_slices_are_checked_too,
    of_many_calls_keep_their_own_errors,
    go_with_masks_and_lengths,
    that_repeat_leave_the_last_value,
    change_only_their_own_places,
    that_do_not_fit_are_refused_at_once,
    fold_onto_earlier_results,
    in_place_need_no_copy,
    shift_along_an_axis,
    are_not_changed_by_a_broadcast,
);

#[derive(Clone, Copy, Debug)]
enum Way {
    Flat,
    Slices(usize),
    Along(usize),
}

impl Way {
    /// The shape of what indices of the shape `given` name, and for each element of that, its place in the table.
    fn named(
        self,
        table: &[u64],
        given: &[u64],
        indices: &[u32],
    ) -> Checked<(Vec<u64>, Vec<usize>)> {
        let flat = |at: &[u64], shape: &[u64]| {
            at.iter().zip(shape).fold(0, |all, (at, len)| all * len + at % len) as usize
        };
        let shape = match self {
            Self::Flat => given.to_vec(),
            Self::Slices(axis) => [&table[..axis], given, &table[axis + 1..]].concat(),
            Self::Along(axis) => (0..table.len())
                .map(|n| if n == axis { given[n] } else { given[n].max(table[n]) })
                .collect(),
        };
        let mut places = Vec::new();
        for n in 0..shape.iter().product() {
            let mut at = unravel_index(n, &shape)?;
            match self {
                Self::Flat => at = unravel_index(indices[n as usize].into(), table)?,
                Self::Slices(axis) => {
                    let index = indices[flat(&at[axis..], given)];
                    at.splice(axis..axis + given.len(), [index.into()]);
                }
                Self::Along(axis) => at[axis] = indices[flat(&at, given)].into(),
            }
            places.push(flat(&at, table));
        }
        Ok((shape, places))
    }
}

/// Holds both verbs to the host, for one table and one shape of indices.
async fn check_both(
    queue: &Queue,
    way: Way,
    table: &[u64],
    given: &[u64],
    rng: &mut Rng,
) -> Checked {
    let (count, context) =
        (table.iter().product::<u64>() as u32, format!("{way:?} of {table:?} by {given:?}"));
    let end =
        if let Way::Slices(axis) | Way::Along(axis) = way { table[axis] as u32 } else { count };
    let (data, indices) = (
        iota(count, scrambled),
        Vec::from_iter((0..given.iter().product()).map(|_: u64| rng.u32(..end))),
    );
    let (shape, places) = way.named(table, given, &indices)?;
    // In column-major order, the table is no plain buffer.
    let mut x = queue.upload(&data)?.view(table)?;
    if rng.bool() {
        x = x.transpose().to_device()?.transpose();
    }
    let (at, values) = (queue.upload(&indices)?.view(given)?, iota(places.len() as u32, |n| n));
    let new = queue.upload(&values)?.view(&shape)?;
    let (taken, scattered) = match way {
        Way::Flat => (x.take(&at), x.scatter(&at, &new)),
        Way::Slices(axis) => {
            (x.take(&at).axis(axis as i32), x.scatter(&at, &new).axis(axis as i32))
        }
        Way::Along(axis) => {
            (x.take_along(&at, axis as i32), x.scatter_along(&at, &new, axis as i32))
        }
    };
    let taken = taken.await?;
    ensure_eq!(taken.shape(), shape);
    ensure_same(&taken, &Vec::from_iter(places.iter().map(|&place| data[place])), &context)?;

    let mut expected = data.clone();
    places.iter().zip(values).for_each(|(&place, value)| expected[place] = value);
    ensure_same(&scattered.clone().await?, &expected, &context)?;
    ensure_same(&x.download().await?, &data, &context)?;
    scattered.write_to(&x)?;
    ensure_same(&x.download().await?, &expected, &context)
}

async fn of_many_long_rows_are_checked_once(bench: &Bench) -> Checked {
    let (queue, mut indices) = (&bench.native, iota(1100, |n| n % 2));
    indices[777] = 2;
    let (table, indices) =
        (queue.upload(&iota(2000, |n| n))?.view([2, 1000])?, queue.upload(&indices)?);
    // Under a length, a pass of their own checks them.
    for rows in [table.take(&indices), table.take(indices.first(&queue.upload(&[1100u32])?)?)] {
        let rows = rows.axis(0);
        ensure_error!(rows.reduce(Max).await, Error::InvalidIndex { position: 777 });
        let keeps = queue.upload(&iota(1100, |n| n != 777))?.view([1100, 1])?;
        ensure_eq!(rows.reduce(Sum).mask(keeps).await?, 550 * 499_500 + 549 * 1_499_500);
    }
    Ok(())
}

/// With any tuning, and for each width. Only a place that starts on a multiple of that can be written so.
async fn of_many_slices_move_wider_elements(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for (width, start) in [(48, 0), (8, 0), (20, 0), (48, 2), (7, 1), (1200, 0)] {
        let (rows, inner) = ((1 << 19) / width + 1, if width % 4 == 0 { 4 } else { 1 });
        let (shape, count) = ([2, rows, width / inner, inner].map(u64::from), 2 * rows * width);
        let (data, mut order) = (iota(count, |n| (scrambled(n) >> 9) as u8), iota(rows, |n| n));
        Rng::with_seed(3).shuffle(&mut order);
        let from = |n: u32| {
            (n / width / rows * rows + order[(n / width % rows) as usize]) * width + n % width
        };
        let expected = iota(count, |n| data[from(n) as usize]);
        let (x, indices) = (queue.upload(&data)?.view(shape)?, queue.upload(&order)?);
        let place =
            || queue.zeros::<u8>((start + count).into())?.slice(u64::from(start)..)?.view(shape);
        let (taken, back) = (place()?, place()?);
        x.take(&indices).axis(-3).write_to(&taken)?;
        ensure_same(&taken.download().await?, &expected, "taken")?;
        back.scatter(&indices, &taken).axis(1).assume_distinct().write_to(&back)?;
        ensure_same(&back.download().await?, &data, "scattered back")?;

        indices.slice(77..78)?.write(&[rows])?;
        ensure_error!(x.take(&indices).axis(1).await, Error::InvalidIndex { position: 77 });
        let scatter = x.scatter(&indices, &taken).axis(1).assume_distinct();
        ensure_error!(scatter.await, Error::InvalidIndex { position: 77 });
    }
    Ok(())
}

async fn of_empty_slices_are_checked_too(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (good, bad) = (queue.upload(&[2u32, 0])?, queue.upload(&[2u32, 3])?);
    let nothing = Expression::of(queue, 1.0f32);
    for (shape, axis) in [([3, 0], 0), ([0, 3], 1)] {
        let table = queue.zeros::<f32>(0)?.view(shape)?;
        let take = |indices| table.take(indices).axis(axis);
        ensure_eq!(take(&good).await?.len(), 0);
        ensure_error!(take(&bad).await, Error::InvalidIndex { position: 1 });
        ensure_error!(take(&bad).reduce(Sum).await, Error::InvalidIndex { position: 1 });
        ensure_error!(
            take(&bad).to_device()?.download().await,
            Error::InvalidIndex { position: 1 }
        );
        ensure_eq!(take(&bad).mask("x < 3u").await?.len() + take(&bad).fill(0.0).await?.len(), 0);
        let scatter = |indices| table.scatter(indices, &nothing).axis(axis);
        ensure_eq!(scatter(&good).await?.len(), 0);
        ensure_error!(scatter(&bad).await, Error::InvalidIndex { position: 1 });
        ensure_error!(scatter(&bad).assume_distinct().await, Error::InvalidIndex { position: 1 });
    }
    Ok(())
}

/// They are more than one batch has trays for, and plans among them report by notes.
async fn of_many_calls_keep_their_own_errors(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let table = queue.upload(&iota(8, |n| 3 * n))?;
        let bad_place = |n: u32| scrambled(n).is_multiple_of(3).then_some(n % 5);
        let mut calls = Vec::new();
        for n in 0..300 {
            let indices =
                iota(5, |place| if Some(place) == bad_place(n) { 8 } else { (n + place) % 8 });
            calls.push((table.take(queue.upload(&indices)?), queue.zeros::<u32>(5)?, indices));
        }
        queue.batch(|| {
            calls.iter().enumerate().try_for_each(|(n, (take, out, _))| match n % 7 {
                0 => take.clone().prepare(out)?.run().map(drop),
                _ => take.clone().write_to(out).map(drop),
            })
        })?;
        for (n, (_, out, indices)) in (0..).zip(calls) {
            let error = bad_place(n).map(|place| Error::InvalidIndex { position: place.into() });
            let taken = Vec::from_iter(indices.iter().map(|index| 3 * index));
            ensure_eq!(out.download().await, error.map_or(Ok(taken), Err));
        }
    }
    Ok(())
}

async fn name_elements_slices_and_places_in_lines(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(31);
    for (round, queue) in [&bench.native, &bench.cramped].into_iter().cycle().take(24).enumerate() {
        let mut lens = |rank| Vec::from_iter((0..rank).map(|_| rng.u64(2..12)));
        let (table, mut given, axis) = (lens(3), lens([2, 1, 3][round % 3]), round / 3 % 3);
        let way = [Way::Flat, Way::Slices(axis), Way::Along(axis)][round % 3];
        if let Way::Along(_) = way {
            (0..3)
                .filter(|&n| n != axis)
                .for_each(|n| given[n] = if round < 12 { table[n] } else { 1 });
        }
        check_both(queue, way, &table, &given, rng).await?;
    }
    check_both(&bench.native, Way::Along(1), &[1, 9], &[5, 2], rng).await?;
    // So many elements read their places within a slice from a table.
    check_both(&bench.native, Way::Slices(1), &[3, 50, 700], &[25, 21], rng).await?;
    check_both(&bench.native, Way::Slices(0), &[4, 3], &[], rng).await?;
    check_both(&bench.native, Way::Flat, &[5], &[0], rng).await
}

/// Also the scatters that first sort their pairs, or find the last of equal indices by a sort.
async fn reach_tables_of_many_bindings(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(2);
    for (table, given) in [(9000, 5000), (9000, 1500), (20_000, 300), (700, 1900)] {
        check_both(&bench.cramped, Way::Flat, &[table], &[given], rng).await?;
    }
    check_both(&bench.cramped, Way::Slices(0), &[3000, 3], &[100], rng).await?;
    let (queue, data) = (&bench.cramped, iota(30_000, scrambled));
    let (x, at) = (queue.upload(&data)?, queue.upload(&[29_999i32, -1, 0, 30_000, 7777])?);
    ensure_eq!(*x.take(&at).fill(5).await?, [data[29_999], 5, data[0], 5, data[7777]]);
    ensure_error!(x.take(&at).await, Error::InvalidIndex { position: 1 });
    let kept = x.take(&at).reduce(WrappingSum).mask(at.map::<bool>("x >= 0 && x < 9000"));
    ensure_eq!(kept.await?, data[0].wrapping_add(data[7777]));
    Ok(())
}

async fn of_every_type(bench: &Bench) -> Checked {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Splat {
        depth: f16,
        colour: [u8; 3],
        id: u64,
    }
    async fn check<T: Element + PartialEq + std::fmt::Debug, I: Subscript>(
        queue: &Queue,
        of: impl Fn(u32) -> T,
        indices: [I; 3],
    ) -> Checked {
        let (x, at) = (queue.upload(&iota(7, &of))?, queue.upload(&indices)?);
        ensure_eq!(*x.take(&at).from_end().await?, [6, 0, 3].map(&of));
        x.scatter(&at, x.slice(1..4)?).from_end().assume_distinct().write_to(&x)?;
        ensure_eq!(x.download().await?, [2, 1, 2, 3, 4, 5, 1].map(&of));
        Ok(())
    }
    let queue = &bench.portable;
    check(queue, |n| n % 2 == 1, [6u8, 0, 3]).await?;
    check(queue, |n| n as i8 - 3, [-1i8, -7, 3]).await?;
    check(queue, |n| bf16::from_f32(n as f32), [-1i64, 0, -4]).await?;
    check(queue, |n| f64::from(n) / 3.0, [6u64, 0, 3]).await?;
    check(queue, |n| [n as u8; 3], [6u16, 0, 3]).await?;
    let splat = |n| Splat {
        depth: f16::from_f32(n as f32),
        colour: [n as u8, 1, 2],
        id: u64::from(n) << 40,
    };
    check(queue, splat, [-1i16, 0, 3]).await?;

    let x = queue.upload(&[4.0f32, 9.0, 2.0])?;
    ensure_eq!(*x.take(x.reduce(ArgMax)).await?, [9.0]);
    ensure_eq!(*x.take(x.reduce(ArgMin.index_only())).await?, [2.0]);
    ensure_error!(
        x.take(x.reduce(ArgMax).mask("x < 0.0")).from_end().await,
        Error::InvalidIndex { position: 0 }
    );
    Ok(())
}

async fn out_of_range_are_late_errors(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (all, mut indices) = (queue.upload(&iota(14, |n| n))?, iota(5000, |n| i64::from(n % 4)));
    (indices[4321], indices[777], indices[778]) = (-1, 1 << 32, 12);
    let (x, at) = (all.slice(1..13)?, queue.upload(&indices)?);
    let table = x.view([4, 3])?;
    for taken in [x.take(&at), table.take(&at).axis(0), table.transpose().take(&at).axis(1)] {
        ensure_error!(taken.reduce(Max).await, Error::InvalidIndex { position: 777 });
    }
    let (line, error) = (line!(), x.take(at.slice(779..)?).sort().await.err());
    ensure_eq!(error, Some(Error::InvalidIndex { position: 4321 - 779 }));
    let message = error.map(|error| error.to_string()).unwrap_or_default();
    ensure!(message.contains("`take` at") && message.ends_with(&format!(":{line}")), "{message}");
    ensure_error!(
        x.take(queue.upload(&[-13])?).from_end().await,
        Error::InvalidIndex { position: 0 }
    );
    ensure_error!(x.slice(..0)?.take(&at).await, Error::InvalidIndex { position: 0 });

    let nine = queue.upload(&[99u32])?;
    ensure_error!(x.slice(..0)?.scatter(&at, &nine).await, Error::InvalidIndex { position: 0 });
    ensure_error!(x.scatter(&at, &nine).write_to(&x)?.await, Error::InvalidIndex { position: 777 });
    ensure_error!(x.slice(9..)?.download().await, Error::InvalidIndex { position: 777 });
    ensure_eq!(
        (all.slice(..1)?.download().await?, all.slice(13..)?.download().await?),
        (vec![0], vec![13])
    );
    x.fill(1)?;
    x.scatter(&at, &nine).skip_invalid_indices().write_to(&x)?;
    ensure_eq!(all.download().await?, [0, 99, 99, 99, 99, 1, 1, 1, 1, 1, 1, 1, 1, 13]);
    Ok(())
}

async fn go_with_masks_and_lengths(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, at, count) = (
        queue.upload(&iota(6, |n| 10 + n))?,
        queue.upload(&[2i32, -1, 0, 77])?,
        queue.upload(&[3u32])?,
    );
    let (table, some) = (x.view([3, 2])?, at.first(&count)?);
    ensure_eq!(*x.take(&some).mask("x >= 0").await?, [12, 0, 10]);
    ensure_eq!(*table.take(&some).axis(0).mask("x >= 0").fill(1).await?, [14, 15, 1, 1, 10, 11]);
    ensure_eq!(*x.scatter(&some, x.slice(..4)?).mask("x >= 0").await?, [12, 11, 10, 13, 14, 15]);

    // An index must lie within the table's own length, and a length along another axis passes on.
    let odd = x.select("x % 2u == 1u");
    ensure_eq!(*odd.take(at.slice(..3)?).from_end().await?, [15, 15, 11]);
    ensure_error!(odd.take(&count).await, Error::InvalidIndex { position: 0 });
    ensure_eq!(*odd.scatter(at.slice(2..3)?, &count).await?, [3, 13, 15]);
    let (rows, one) =
        (table.select(queue.upload(&[true, false, true])?).axis(0), queue.upload(&[1u32])?);
    ensure_eq!(*rows.take(&one).axis(1).await?, [11, 15]);
    ensure_eq!(*rows.take(&count).await?, [15]);
    ensure_error!(rows.take(count.map::<u32>("x + 1u")).await, Error::InvalidIndex { position: 0 });
    ensure_eq!(*rows.take_along(rows.argsort().axis(1).descending(), 1).await?, [11, 10, 15, 14]);
    ensure_error!(table.take_along(rows.argsort().axis(1), 1).await, Error::InvalidArgument { .. });
    ensure_error!(x.scatter(odd.argsort(), &x).await, Error::InvalidArgument { .. });

    // A plan reads the length at each run, and an error past a table's length does not spread.
    let (output, kept) = (queue.zeros::<u32>(4)?, queue.upload(&[5u32, 6, 7])?);
    let plan = x.take(&some).from_end().prepare(&output)?;
    count.fill(4)?;
    ensure_error!(plan.run()?.await, Error::InvalidIndex { position: 3 });
    x.take(at.slice(3..)?).write_to(kept.slice(2..)?)?;
    count.fill(2)?;
    plan.run()?;
    ensure_eq!(*output.first(&count)?.download().await?, [12, 15]);
    ensure_eq!(*kept.first(&count)?.take(&one).await?, [6]);
    ensure_error!(kept.take(&one).await, Error::InvalidIndex { position: 0 });
    Ok(())
}

/// Narrow neighbours share a word, and a wide element could be torn.
async fn that_repeat_leave_the_last_value(bench: &Bench) -> Checked {
    let (queue, indices) = (&bench.native, iota(100_000, |n| scrambled(n) >> 26));
    let mut last = [0; 64];
    (0..).zip(&indices).for_each(|(n, &index)| last[index as usize] = n);
    let (at, positions) = (queue.upload(&indices)?, Expression::<u32>::iota(queue, [100_000]));
    for _ in 0..3 {
        ensure_eq!(
            *queue.zeros::<u8>(64)?.scatter(&at, positions.map("x")).await?,
            last.map(|n| n as u8)
        );
        let wide = queue.zeros::<[u32; 3]>(64)?.scatter(&at, positions.map("vec3(x)"));
        ensure_eq!(*wide.await?, last.map(|n| [n; 3]));
    }
    Ok(())
}

async fn change_only_their_own_places(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, at) = (queue.upload(&[0u32, 1, 2, 3])?, queue.upload(&[3u32, 9])?);
    x.take(at.slice(1..)?).write_to(x.slice(3..)?)?;
    x.scatter(at.slice(..1)?, at.slice(1..)?).write_to(&x)?;
    ensure_eq!(x.slice(..3)?.download().await?, [0, 1, 2]);
    ensure_error!(x.download().await, Error::InvalidIndex { .. });

    // Indices and values may lie in the output, and see what it held before.
    x.write(&[2, 0, 3, 1])?;
    x.scatter(&x, &x).write_to(&x)?;
    ensure_eq!(x.download().await?, [0, 1, 2, 3]);
    x.slice(..3)?.scatter(x.slice(..1)?, at.slice(1..)?).write_to(x.slice(1..)?)?;
    ensure_eq!(x.download().await?, [0, 9, 1, 2]);
    Ok(())
}

async fn that_do_not_fit_are_refused_at_once(bench: &Bench) -> Checked {
    let (x, other) = (bench.native.upload(&iota(6, |n| n))?, bench.portable.upload(&[0u32])?);
    let (table, at) = (x.view([2, 3])?, x.slice(..2)?);
    ensure_error!(table.take(&at).axis(2).to_device(), Error::InvalidAxis { axis: 2, rank: 2 });
    ensure_error!(table.take_along(&at, 0).to_device(), Error::InvalidShape { .. });
    ensure_error!(table.take_along(x.view([3, 2])?, 1).to_device(), Error::InvalidShape { .. });
    ensure_error!(table.take_along(&table, 0).axis(1).to_device(), Error::InvalidArgument { .. });
    ensure_error!(x.take(&at).write_to(&x), Error::InvalidShape { .. });
    ensure_error!(x.scatter(&at, &x).to_device(), Error::InvalidShape { .. });
    ensure_error!(table.scatter(&at, &at).axis(0).to_device(), Error::InvalidShape { .. });
    for stray in [
        x.take(&other).to_device(),
        other.scatter(&at, &at).to_device(),
        x.scatter(&at, &other).to_device(),
    ] {
        ensure_error!(stray, Error::WrongDevice);
    }
    Ok(())
}

async fn fold_onto_earlier_results(bench: &Bench) -> Checked {
    let (keys, data) =
        (iota(700, |n| scrambled(n) % 90 * 2), iota(1400, |n| (scrambled(n) % 50) as f32 - 20.0));
    let (mut sums, mut peaks) = (iota(400, |n| n as f32 / 8.0), iota(400, |n| n as f32 / 8.0));
    let before = sums.clone();
    for (n, x) in data.iter().enumerate().filter(|(_, x)| **x != 3.0) {
        let place = 2 * keys[n / 2] as usize + n % 2;
        (sums[place], peaks[place]) = (sums[place] + x, peaks[place].max(*x));
    }
    for queue in [&bench.native, &bench.cramped] {
        let (x, keys, out) = (
            queue.upload(&data)?.view([700, 2])?,
            queue.upload(&keys)?,
            queue.upload(&before)?.view([200, 2])?,
        );
        ensure_same(
            &x.reduce(Max).by_key(&keys, 200).mask("x != 3.0").onto(&out).await?,
            &peaks,
            "peaks",
        )?;
        x.reduce(Sum).by_key(&keys, 200).mask("x != 3.0").onto(&out).write_to(&out)?;
        ensure_same(&out.download().await?, &sums, "sums")?;
        ensure_error!(
            x.reduce(Mean).by_key(&keys, 200).onto(&out).await,
            Error::InvalidOperator { .. }
        );
        ensure_error!(
            x.reduce(Sum).by_key(&keys, 199).onto(&out).await,
            Error::InvalidShape { .. }
        );
        ensure_error!(
            x.reduce(Sum).by_key(&keys, 2).onto(out.slice(0, ..2)?).await,
            Error::InvalidKey { .. }
        );
    }
    // What was there stands on the left of an operator that does not commute.
    let append =
        Custom::<[u32; 2]>::binary("vec2(a.x * b.y + b.x, a.y * b.y)").identity("vec2(0u, 1u)");
    let (queue, digit) = (&bench.native, |n| [n, 10u32]);
    let numbers =
        queue.upload(&[1, 2, 3].map(digit))?.reduce(append).by_key(queue.upload(&[1u8, 0, 1])?, 3);
    ensure_eq!(
        *numbers.onto(queue.upload(&[7, 8, 9].map(digit))?).await?,
        [[72, 100], [813, 1000], [9, 10]]
    );
    let (base, key, three) =
        (queue.upload(&[-0.0f32, 4.0, -7.0])?, queue.upload(&[1u8])?, queue.upload(&[3.0f32])?);
    let norms = three.reduce(Norm2).by_key(&key, 3).onto(&base).await?;
    let sums = three.reduce(Sum).by_key(&key, 3).onto(&base).await?;
    ensure_eq!((norms[1].round(), norms[2], sums[0].to_bits(), sums[1]), (5.0, -7.0, 1 << 31, 7.0));
    let twice = three.reduce(Sum.init(1.0)).by_key(&key, 3).onto(&base);
    ensure_error!(twice.await, Error::InvalidOperator { .. });
    Ok(())
}

async fn in_place_need_no_copy(bench: &Bench) -> Checked {
    let (queue, mut host) = (&bench.native, iota(1 << 16, |n| n as u16));
    let (x, at) = (queue.upload(&host)?, queue.upload(&[5u32, 300])?);
    let (prefix, sevens) = (x.first(&queue.upload(&[999u32])?)?, Expression::of(queue, 7));
    let backwards = x.view([256, 256])?.slice_by(1, ..200, -1)?;
    for plan in [
        prefix.scatter(&at, &sevens).assume_distinct().prepare(&prefix)?,
        backwards.scatter(&at, &sevens).assume_distinct().prepare(&backwards)?,
        x.scatter(&at, x.slice(10..12)?).assume_distinct().prepare(&x)?,
    ] {
        ensure!(plan.scratch_bytes() < 4096, "it takes {} bytes", plan.scratch_bytes());
        plan.run()?;
    }
    (host[5], host[300], host[199 - 5], host[256 + 199 - 100]) = (10, 11, 7, 7);
    ensure_same(&x.download().await?, &host, "in place")?;
    ensure_eq!(prefix.download().await?.len(), 999);
    Ok(())
}

async fn shift_along_an_axis(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let table = queue.upload(&[1i8, 2, 3, 4, 5, 6])?.view([2, 3])?;
    ensure_eq!(*table.shift(0, 1, -1).await?, [-1, -1, -1, 1, 2, 3]);
    ensure_eq!(*table.shift(-1, -2, 0).await?, [3, 0, 0, 6, 0, 0]);
    ensure_eq!(*table.shift(1, i64::MIN, 9).await?, [9; 6]);
    ensure_eq!(*table.select("x != 2").shift(0, -1, 0).await?, [3, 4, 5, 6, 0]);
    ensure_error!(table.shift(2, 1, 0).await, Error::InvalidAxis { .. });
    Ok(())
}

async fn are_not_changed_by_a_broadcast(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, counts) = (queue.upload(&[0u8, 0, 2])?, queue.upload(&[2u32, 0, 1])?);
    ensure_eq!(*x.repeat(&counts, 3).ranks::<u32>().broadcast([2, 3]).await?, [0, 1, 0, 0, 1, 0]);
    ensure_eq!(*x.group_offsets::<u32>(3).broadcast([70, 4]).await?, [0, 2, 2, 3].repeat(70));
    ensure_error!(x.repeat_by_offsets(counts.slice(1..)?, 9).await, Error::InvalidShape { .. });
    Ok(())
}
