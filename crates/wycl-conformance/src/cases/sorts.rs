//! Sorts and unique values, against the standard library's stable sort.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Scalar, bf16, f16};
use wycl_runtime::internal::Layout;

use super::properties::{random_shape, random_strides};
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::order::{Data, all_bits, argsort, compare, lines, ragged_offsets};

cases!(
    known_answers,
    are_stable_at_any_length,
    by_some_bits,
    within_segments,
    up_to_a_length_on_the_device,
    unique_values,
    bad_input;
    slow: of_narrow_and_wide_keys,
    from_any_view_along_any_axis,
    carry_any_values,
    take_values_from_several_bindings,
    in_place,
    of_every_type,
    of_millions_repeat
);

/// Each queue, and the most elements of 8 bytes that it sorts in these cases.
pub(super) fn queues(bench: &Bench) -> [(&Queue, usize); 3] {
    [(&bench.native, usize::MAX), (bench.queue(Limits::Portable), usize::MAX), (&bench.roomy, 900)]
}

/// A view with random strides, and its elements in row-major order.
pub(super) fn random_view<T: Scalar>(
    queue: &Queue,
    shape: &[u64],
    data: Data,
    rng: &mut Rng,
) -> Checked<(View<T>, Vec<T>)> {
    let (strides, offset, len) = random_strides(shape, rng);
    let memory = data.draw::<T>(len, rng);
    let view = queue.upload(&memory)?.view_strided(offset as u64, shape, &strides)?;
    let layout = Layout { offset: offset as u64, shape: shape[..].into(), strides: strides.into() };
    Ok((view, (0..layout.count()).map(|n| memory[layout.address(n) as usize]).collect()))
}

/// Holds the keys and indices that were `found` to a stable sort of each of the `lines` of `values`.
fn ensure_sorted<T: Scalar>(
    found: (&[T], &[u32]),
    values: &[T],
    lines: &[Vec<usize>],
    is_descending: bool,
    context: &str,
) -> Checked {
    let (mut keys, mut indices) = (values.to_vec(), vec![0; values.len()]);
    for line in lines {
        let elements: Vec<_> = line.iter().map(|&n| values[n]).collect();
        for (&place, index) in line.iter().zip(argsort(&elements, is_descending)) {
            (keys[place], indices[place]) = (elements[index], index as u32);
        }
    }
    let context = format!("{} {context}, descending {is_descending}", T::NAME);
    ensure_same(found.1, &indices, &context)?;
    ensure_same(&all_bits(found.0), &all_bits(&keys), &context)
}

async fn check_whole<T: Scalar>(queue: &Queue, values: &[T], is_descending: bool) -> Checked {
    let sort = queue.upload(values)?.sort().with_indices::<u32>();
    let (keys, indices) = if is_descending { sort.descending() } else { sort }.await?;
    let (line, context) = (Vec::from_iter(0..values.len()), format!("of {}", values.len()));
    ensure_sorted((keys.as_slice(), indices.as_slice()), values, &[line], is_descending, &context)
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // Each is tried in a workgroup, and repeated until it takes the radix sort.
    for copies in [1, 1500] {
        let order = |firsts: &[&[u64]]| -> Vec<u64> {
            let ties = |ties: &&[u64]| {
                (0..copies as u64)
                    .flat_map(|copy| ties.iter().map(move |n| 4 * copy + n))
                    .collect::<Vec<_>>()
            };
            firsts.iter().flat_map(ties).collect()
        };
        let nans =
            queue.upload(&[1.0f32, -f32::NAN, f32::NEG_INFINITY, f32::NAN].repeat(copies))?;
        ensure_same(nans.argsort().await?.as_slice(), &order(&[&[2], &[0], &[1, 3]]), "NaN")?;
        ensure_same(
            nans.argsort().descending().await?.as_slice(),
            &order(&[&[1, 3], &[0], &[2]]),
            "NaN first",
        )?;
        let zeros = queue.upload(&[0.0f32, -0.0, 0.0, -0.0].repeat(copies))?;
        ensure_same(zeros.argsort().await?.as_slice(), &order(&[&[0, 1, 2, 3]]), "zeros")?;
        ensure_same(
            zeros.argsort().descending().await?.as_slice(),
            &order(&[&[0, 1, 2, 3]]),
            "zeros descending",
        )?;
    }
    let table = queue.upload(&[3i32, -1, 2, 0, 5, -7])?.view([2, 3])?;
    let sorted = table.sort().axis(-1).await?;
    ensure_eq!((sorted.shape(), sorted.as_slice()), (&[2, 3][..], &[-1, 2, 3, -7, 0, 5][..]));
    ensure_eq!(table.transpose().argsort().await?.as_slice(), [5, 2, 1, 4, 0, 3]);
    ensure_eq!(table.slice(1, ..0)?.sort().axis(0).await?.shape(), [2, 0]);
    // A narrow key is rounded before it is compared, as it would be if it were stored.
    let close = queue.upload(&[1.0002f32, 1.0001, 0.5])?.map::<f16>("x");
    ensure_eq!(close.argsort().await?.as_slice(), [2, 0, 1]);
    Ok(())
}

async fn are_stable_at_any_length(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(18);
    // Around the edges of teams, workgroups, tiles and the levels of the counts.
    let edges = [0, 8, 64, 128, 1024, 2048, 4096, 8192, 16 * 2048, 16 * 4096];
    for (queue, most) in queues(bench) {
        let lens = edges.into_iter().flat_map(|edge: usize| edge.saturating_sub(1)..=edge + 1);
        for (round, len) in lens.chain([900]).filter(|&len| len <= most).enumerate() {
            check_whole(queue, &Data::in_turn(round).draw::<f32>(len, rng), round % 5 < 2).await?;
        }
    }
    Ok(())
}

async fn check_type<T: Scalar>(queue: &Queue) -> Checked {
    let rng = &mut Rng::with_seed(size_of::<T>() as u64);
    for (round, len) in [77, 4999, 101, 5003].into_iter().enumerate() {
        check_whole(queue, &Data::in_turn(round / 2).draw::<T>(len, rng), round % 3 == 0).await?;
    }
    Ok(())
}

async fn of_narrow_and_wide_keys(bench: &Bench) -> Checked {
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
    Ok(())
}

async fn of_millions_repeat(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(7);
    for (round, len) in [1_048_577, 3_000_001].into_iter().enumerate() {
        let values = Data::in_turn(round).draw::<f32>(len, rng);
        let expected: Vec<_> = argsort(&values, false).into_iter().map(|n| n as u32).collect();
        for queue in [&bench.native, &bench.portable] {
            let sort = queue.upload(&values)?.sort().indices::<u32>();
            for _ in 0..4 {
                ensure_same(sort.clone().await?.as_slice(), &expected, "the indices")?;
            }
        }
    }
    Ok(())
}

async fn from_any_view_along_any_axis(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(3);
    let chosen: [(&[u64], i32); 4] =
        [(&[3, 4500], 1), (&[4200, 3], 0), (&[5, 70, 9], 1), (&[301, 13], 1)];
    for ((queue, most), rounds) in queues(bench).into_iter().zip([14, 1, 10]) {
        for round in 0..rounds {
            let chosen = chosen.get(round).map(|&(shape, axis)| (shape.to_vec(), vec![axis]));
            let (shape, axes) = chosen.unwrap_or_else(|| random_shape(rng, most.min(6000) as u64));
            if shape.iter().product::<u64>() > most as u64 {
                continue;
            }
            let (view, values) = random_view::<i32>(queue, &shape, Data::in_turn(round % 2), rng)?;
            let sort = view.sort().with_indices::<u32>();
            let (keys, indices) =
                axes.first().map_or(sort.clone(), |&axis| sort.axis(axis)).await?;
            let within =
                axes.first().map_or(Vec::from_iter(0..shape.len() as i32), |&axis| vec![axis]);
            let context = format!("{view:?} along {within:?}");
            ensure_sorted(
                (keys.as_slice(), indices.as_slice()),
                &values,
                &lines(&shape, &within),
                false,
                &context,
            )?;
        }
    }
    Ok(())
}

async fn carry_any_values(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for len in [50, 5000] {
        let keys = iota(len, |n| scrambled(n) >> 24);
        let (x, order) = (queue.upload(&keys)?, argsort(&keys, false));
        let words = iota(len, |n| f32::from_bits(scrambled(n)));
        let (_, found) = x.sort().with_values(&queue.upload(&words)?).await?;
        ensure_same(
            &all_bits(found.as_slice()),
            &order.iter().map(|&n| words[n].to_bits().into()).collect::<Vec<_>>(),
            "words",
        )?;

        let records = iota(len, |n| (n as u8, [u64::from(n) << 30, 5], -(n as i16)));
        let found = x.sort().values(&queue.upload(&records)?).await?;
        ensure_same(
            found.as_slice(),
            &order.iter().map(|&n| records[n]).collect::<Vec<_>>(),
            "records",
        )?;
        let found =
            x.map::<u8>("x").sort().values(Expression::<u16>::iota(queue, [len.into()])).await?;
        ensure_same(
            found.as_slice(),
            &order.iter().map(|&n| n as u16).collect::<Vec<_>>(),
            "an expression",
        )?;
    }
    Ok(())
}

async fn take_values_from_several_bindings(bench: &Bench) -> Checked {
    let (queue, keys, table) = (&bench.roomy, iota(700, scrambled), iota(700 * 16, |n| n as u16));
    let (x, count) = (queue.upload(&keys)?, queue.upload(&[650u32])?);
    let column = queue.upload(&table)?.view_strided(3, [700], [16])?;
    let expected: Vec<_> =
        argsort(&keys[..650], false).into_iter().map(|n| table[16 * n + 3]).collect();
    ensure_same(x.first(&count)?.sort().values(&column).await?.as_slice(), &expected, "a column")
}

async fn by_some_bits(bench: &Bench) -> Checked {
    for len in [60, 5000] {
        let values = iota(len, |n| u64::from(scrambled(n)) * 0x9e37_79b9);
        let x = bench.native.upload(&values)?;
        for bits in [0..3, 27..47, 55..64, 9..9] {
            let mut expected = values.clone();
            expected.sort_by_key(|x| !x >> bits.start & ((1 << bits.len()) - 1));
            ensure_same(
                x.sort().key_bits(bits.clone()).descending().await?.as_slice(),
                &expected,
                &format!("{bits:?}"),
            )?;
        }
    }
    Ok(())
}

async fn within_segments(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(11);
    for (queue, most) in [(&bench.native, 9000), (&bench.roomy, 900)] {
        for (round, len) in [0, 40, most].into_iter().enumerate() {
            let (values, offsets) =
                (Data::in_turn(round).draw::<f32>(len, rng), ragged_offsets(len, rng));
            let x = queue.upload(&values)?;
            let sort = x.sort().segments(&queue.upload(&offsets)?).descending();
            let (keys, indices) = sort.clone().with_indices::<u32>().await?;
            let ends = [&[0], &offsets[..], &[len as u32]].concat();
            let lines: Vec<_> = ends
                .windows(2)
                .map(|pair| Vec::from_iter(pair[0] as usize..pair[1] as usize))
                .collect();
            ensure_sorted(
                (keys.as_slice(), indices.as_slice()),
                &values,
                &lines,
                true,
                "in segments",
            )?;
            ensure_same(
                &all_bits(sort.values(&x).await?.as_slice()),
                &all_bits(keys.as_slice()),
                "the values",
            )?;
        }
    }
    let x = bench.native.upload(&[5u8, 4, 3, 2, 1])?;
    ensure_eq!(x.argsort().segments_from_host(&[0i64, 2, 5]).await?.as_slice(), [1, 0, 2, 1, 0]);
    Ok(())
}

async fn in_place(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // In a workgroup, and in an even and an odd number of passes.
    for (len, bits) in [(90, 32), (5000, 32), (5000, 24)] {
        let mut pairs = iota(len, |n| (scrambled(n) >> 12, n));
        let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let (x, y, both) =
            (queue.upload(&keys)?, queue.upload(&values)?, queue.upload(&[keys, values].concat())?);
        let records = queue.upload(&pairs)?;
        pairs.sort_by_key(|pair| pair.0);
        let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();

        x.sort().key_bits(0..bits).with_values(&y).write_to(&x, &y)?;
        ensure_same(&x.download().await?, &keys, "the keys")?;
        ensure_same(&y.download().await?, &values, "the values")?;
        let (front, back) = (both.slice(..u64::from(len))?, both.slice(u64::from(len)..)?);
        front.sort().key_bits(0..bits).with_values(&back).write_to(&front, &back)?;
        ensure_same(&both.download().await?, &[keys, values].concat(), "one buffer")?;
        records.map::<u32>("x._0").sort().values(&records).write_to(&records)?;
        ensure_same(&records.download().await?, &pairs, "records")?;
    }
    Ok(())
}

async fn up_to_a_length_on_the_device(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for capacity in [60, 6000] {
        let values = iota(capacity, |n| scrambled(n) >> 20);
        let (x, count, out) =
            (queue.upload(&values)?, queue.zeros::<u32>(1)?, queue.zeros(capacity.into())?);
        let plan = x.first(&count)?.sort().prepare(&out)?;
        count.write(&[capacity + 1])?;
        ensure_error!(queue.run([&plan])?.await, Error::LengthPastCapacity);
        ensure_error!(out.download().await, Error::LengthPastCapacity);
        for len in [0, 1, capacity * 2 / 3, capacity] {
            count.write(&[len])?;
            out.fill(u32::MAX)?;
            queue.run([&plan])?;
            let mut expected = values[..len as usize].to_vec();
            expected.sort();
            expected.resize(capacity as usize, u32::MAX);
            ensure_same(&out.download().await?, &expected, &format!("{len} of {capacity}"))?;
        }

        count.write(&[2])?;
        let (rows, width) =
            (x.view([3, u64::from(capacity) / 3])?.first(&count)?, capacity as usize / 3);
        let mut expected = values[..2 * width].to_vec();
        expected.chunks_mut(width).for_each(<[u32]>::sort);
        ensure_same(rows.sort().axis(1).await?.as_slice(), &expected, "two rows")?;
        expected.sort();
        ensure_same(rows.sort().await?.as_slice(), &expected, "two rows together")?;
        expected.dedup();
        ensure_same(rows.unique().await?.as_slice(), &expected, "their values")?;
    }
    Ok(())
}

async fn unique_values(bench: &Bench) -> Checked {
    let (queue, rng) = (&bench.native, &mut Rng::with_seed(2));
    for (len, data) in [(0, Data::Equal), (70, Data::FewValued), (5000, Data::Random)] {
        let mut values = data.draw::<f16>(len, rng);
        let (found, counts) = queue.upload(&values)?.unique().with_counts::<u64>().await?;
        values.sort_by(compare);
        let runs = values.chunk_by(|a, b| compare(a, b).is_eq());
        ensure_same(
            &all_bits(found.as_slice()),
            &all_bits(&runs.clone().map(|run| run[0]).collect::<Vec<_>>()),
            "the values",
        )?;
        ensure_same(
            counts.as_slice(),
            &runs.map(|run| run.len() as u64).collect::<Vec<_>>(),
            "the counts",
        )?;
    }
    let (x, number, counts) =
        (queue.upload(&[4u32, 1, 4, 4, 2])?, queue.zeros(1)?, queue.upload(&[9u32; 5])?);
    x.unique().with_counts().write_to(&x.first(&number)?, &counts)?;
    ensure_eq!(x.first(&number)?.download().await?.as_slice(), [1, 2, 4]);
    ensure_eq!(counts.download().await?, [1, 1, 3, 9, 9]);
    ensure_error!(
        x.unique().write_to(&counts.slice(..2)?.first(&number)?)?.await,
        Error::LengthPastCapacity
    );
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, short) = (queue.upload(&[3u32, 1, 2, 0])?, queue.upload(&[7u32; 3])?);
    ensure_error!(x.sort().axis(1).await, Error::InvalidAxis { axis: 1, rank: 1 });
    ensure_error!(x.sort().with_values(&short).await, Error::InvalidShape { .. });
    ensure_error!(x.sort().values(&bench.portable.upload(&[0u8; 4])?).await, Error::WrongDevice);
    ensure_error!(x.sort().values(&x).indices::<u32>().await, Error::InvalidArgument { .. });
    ensure_error!(x.sort().key_bits(8..33).await, Error::InvalidArgument { .. });
    ensure_error!(x.sort().write_to(&short), Error::InvalidShape { .. });
    ensure_error!(x.slice(..3)?.sort().write_to(x.slice(1..)?), Error::OverlappingInput);
    ensure_error!(
        x.slice(..3)?.sort().with_indices().write_to(&short, &short),
        Error::OverlappingOutput { .. }
    );
    ensure_error!(x.view([2, 2])?.sort().segments(&short).await, Error::InvalidShape { .. });
    ensure_error!(
        x.sort().segments_from_host(&[2, 1]).await,
        Error::InvalidOffsets { position: 1, .. }
    );
    ensure_error!(
        x.sort().segments(&queue.upload(&[0, 5, 2])?).await,
        Error::InvalidOffsets { position: 1, .. }
    );
    ensure_error!(bench.cramped.zeros::<u32>(3000)?.sort().await, Error::LimitExceeded { .. });
    ensure_error!(
        Expression::<u32>::iota(queue, [1 << 31]).sort().await,
        Error::LimitExceeded { .. }
    );
    ensure_eq!((x.download().await?, short.download().await?), (vec![3, 1, 2, 0], vec![7; 3]));
    Ok(())
}
