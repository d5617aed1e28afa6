//! Selections, partitions and runs, against the standard library's.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Order, f16};
use wycl_runtime::internal::Layout;

use super::properties::{random_shape, random_strides};
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};

cases!(
    known_answers,
    are_stable_at_any_length,
    by_strided_conditions_and_by_index,
    from_any_view_along_any_axis,
    keep_the_bits_of_any_element,
    partitions,
    runs_of_equal_elements,
    into_their_own_source,
    show_no_old_contents,
    bad_input
);

fn queues(bench: &Bench) -> [&Queue; 3] {
    [&bench.native, bench.queue(Limits::Portable), &bench.roomy]
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&[0.0f32, f32::NAN, -0.0, 1e-45, 2.0, 0.0])?;
    ensure_eq!(x.nonzero().await?.as_slice(), [1, 3, 4]);
    ensure_eq!(x.view([2, 3])?.transpose().nonzero().indices::<u32>().await?.as_slice(), [1, 2, 3]);
    ensure_eq!(queue.upload(&[0, 1 << 40, 0, -1i64])?.nonzero().await?.as_slice(), [1, 3]);
    ensure_eq!(x.slice(..0)?.nonzero().await?.shape(), [0]);

    let table = queue.upload(&[1u32, 2, 3, 4, 5, 6])?.view([2, 3])?;
    let columns = queue.upload(&[true, false, true])?;
    ensure_eq!(table.select(&columns).await?.as_slice(), [1, 3, 4, 6]);
    let narrowed = table.select(&columns).axis(-1).await?;
    ensure_eq!((narrowed.shape(), narrowed.as_slice()), (&[2, 2][..], &[1, 3, 4, 6][..]));
    ensure_eq!(table.select(&columns).axis(1).indices::<u32>().await?.as_slice(), [0, 2]);
    ensure_eq!(table.select("x > 9u").await?.shape(), [0]);
    let above = table.map::<bool>("x > limit").constant("limit", 4u32);
    ensure_eq!(table.map::<u32>("10u * x").select(above).await?.as_slice(), [50, 60]);
    Ok(())
}

async fn are_stable_at_any_length(bench: &Bench) -> Checked {
    let values = iota(20_001, scrambled);
    for queue in queues(bench) {
        let x = queue.upload(&values)?;
        // Around the edges of words and tiles, keeping half, few, all and none.
        for (round, len) in [1, 31, 33, 511, 513, 2048, 4097, 8191, 20_000].into_iter().enumerate()
        {
            let limit = [1 << 31, 1 << 22, u32::MAX, 0][round % 4];
            let part = x.slice(1..=len as u64)?;
            let found = part.select(part.map::<bool>("x < limit").constant("limit", limit)).await?;
            let expected: Vec<_> = values[1..=len].iter().copied().filter(|&x| x < limit).collect();
            ensure_same(found.as_slice(), &expected, &format!("{len} elements"))?;
        }
    }
    Ok(())
}

/// A GPU finds the flags of a whole tile four at a time, however those lie.
async fn by_strided_conditions_and_by_index(bench: &Bench) -> Checked {
    const LEN: usize = 2100;
    let (queue, values) = (bench.queue(Limits::Portable), iota(3 * LEN as u32, scrambled));
    let keeps: Vec<_> = values.iter().map(|&x| x < 1 << 31).collect();
    let (x, mask) = (queue.upload(&values)?, queue.upload(&keeps)?);
    for (first, stride) in [(0, 1), (1, 1), (2, 3), (LEN as i64, -1)] {
        let places = (0..LEN as i64).map(|n| (first + n * stride) as usize);
        let expected: Vec<_> = places.filter(|&n| keeps[n]).map(|n| values[n]).collect();
        let part = x.view_strided(first as u64, [LEN as u64], [stride])?;
        let bools = mask.view_strided(first as u64, [LEN as u64], [stride])?;
        for selection in [part.select("x < 0x80000000u"), part.select(&bools)] {
            ensure_same(
                selection.await?.as_slice(),
                &expected,
                &format!("from {first} by {stride}"),
            )?;
        }
    }
    let thirds = x.select(x.map::<bool>("index.lo % 3u == 0u")).await?;
    ensure_same(thirds.as_slice(), &iota(LEN as u32, |n| values[3 * n as usize]), "by index")
}

async fn from_any_view_along_any_axis(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(5);
    for (queue, rounds) in queues(bench).into_iter().zip([24, 4, 12]) {
        for round in 0..rounds {
            let (shape, axes) =
                if round < 2 { (vec![4200, 3], vec![round]) } else { random_shape(rng, 5000) };
            let (strides, offset, len) = random_strides(&shape, rng);
            let (memory, count) = (iota(len as u32, scrambled), shape.iter().product::<u64>());
            let layout = Layout {
                offset: offset as u64,
                shape: shape[..].into(),
                strides: strides[..].into(),
            };
            let view = queue.upload(&memory)?.view_strided(offset as u64, &shape, &strides)?;
            let value = |n: u64| memory[layout.address(n) as usize];
            let context = format!("{shape:?} with strides {strides:?} along {:?}", axes.first());
            let Some(&axis) = axes.first() else {
                let expected: Vec<_> = (0..count).map(value).filter(|x| x % 3 == 0).collect();
                ensure_same(view.select("x % 3u == 0u").await?.as_slice(), &expected, &context)?;
                continue;
            };
            let (at, mut expected_shape) = (axis as usize, shape.clone());
            let keeps: Vec<_> = (0..shape[at]).map(|_| rng.bool()).collect();
            let step = Layout::dense(&shape, Order::RowMajor, 1).strides[at] as u64;
            let expected: Vec<_> = (0..count)
                .filter(|n| keeps[(n / step.max(1) % shape[at]) as usize])
                .map(value)
                .collect();
            let found = view.select(&queue.upload(&keeps)?).axis(axis).await?;
            expected_shape[at] = keeps.iter().filter(|&&keeps| keeps).count() as u64;
            ensure_eq!(found.shape(), expected_shape);
            ensure_same(found.as_slice(), &expected, &context)?;
        }
    }
    Ok(())
}

async fn keep_the_bits_of_any_element(bench: &Bench) -> Checked {
    async fn check<T: Element, B: PartialEq + std::fmt::Debug>(
        queue: &Queue,
        element: fn(u32) -> T,
        bits: fn(&T) -> B,
    ) -> Checked {
        let (values, keeps) =
            (iota(5003, |n| element(scrambled(n))), iota(5003, |n| scrambled(n) >> 30 > 0));
        let selection = queue.upload(&values)?.select(&queue.upload(&keeps)?);
        for start in [0, 1] {
            let mut expected = vec![element(77); start + values.len()];
            let (all, count) = (queue.upload(&expected)?, queue.zeros(1)?);
            selection.clone().write_to(&all.slice(start as u64..)?.first(&count)?)?;
            let kept = values.iter().zip(&keeps).filter(|(_, keeps)| **keeps);
            expected[start..]
                .iter_mut()
                .zip(kept.clone())
                .for_each(|(place, (value, _))| *place = *value);
            let [found, expected] = [all.download().await?, expected]
                .map(|all| all.iter().map(bits).collect::<Vec<_>>());
            ensure_same(&found, &expected, std::any::type_name::<T>())?;
            ensure_eq!(count.download().await?, [kept.count() as u32]);
        }
        Ok(())
    }
    let queue = bench.queue(Limits::Portable);
    check(queue, |n| (n >> 8) as u8, |x| *x).await?;
    check(queue, |n| f16::from_bits((n >> 8) as u16), |x| x.to_bits()).await?;
    check(queue, |n| [n as u8, (n >> 8) as u8, (n >> 16) as u8], |x| *x).await?;
    check(
        queue,
        |n| (f32::from_bits(n), f64::from(n), n as i16),
        |x| (x.0.to_bits(), x.1.to_bits(), x.2),
    )
    .await
}

async fn partitions(bench: &Bench) -> Checked {
    let values = iota(9001, |n| (scrambled(n) >> 7) as u16);
    for queue in queues(bench) {
        for len in [0, 1, 700, 9001] {
            let found = queue.upload(&values[..len])?.partition("x % 5u < 2u").await?;
            let expected: (Vec<_>, Vec<_>) = values[..len].iter().partition(|&&x| x % 5 < 2);
            ensure_same(&found.0, &expected.0, "the first part")?;
            ensure_same(&found.1, &expected.1, "the second part")?;
        }
    }
    Ok(())
}

async fn runs_of_equal_elements(bench: &Bench) -> Checked {
    let floats = [0.0f32, -0.0, f32::NAN, -f32::NAN, 1e-45, 1e-45, 3e-45, 3e-45];
    let runs = bench.native.upload(&floats)?.runs();
    ensure_eq!(runs.offsets::<u64>().await?.as_slice(), [0, 2, 4, 6, 8]);
    let pairs = [(0.0f64, 1u8), (-0.0, 1), (-0.0, 2), (f64::NAN, 2), (-f64::NAN, 2), (1.0, 2)];
    ensure_eq!(
        bench.native.upload(&pairs)?.runs().offsets::<i32>().await?.as_slice(),
        [0, 2, 3, 5, 6]
    );

    let values = iota(9000, |n| scrambled(n / 7 + n / 100) >> 30);
    for queue in queues(bench) {
        // The offset that closes the last run may have a tile of its own.
        for len in [0, 1, 4096, 9000] {
            let (runs, chunks) =
                (queue.upload(&values[..len])?.runs(), values[..len].chunk_by(|a, b| a == b));
            let mut offsets = vec![0u32];
            chunks
                .clone()
                .for_each(|run| offsets.push(offsets[offsets.len() - 1] + run.len() as u32));
            ensure_same(
                runs.values().await?.as_slice(),
                &chunks.map(|run| run[0]).collect::<Vec<_>>(),
                "values",
            )?;
            ensure_same(runs.offsets::<u32>().await?.as_slice(), &offsets, "offsets")?;
        }
    }
    Ok(())
}

async fn into_their_own_source(bench: &Bench) -> Checked {
    let (queue, mut values) = (&bench.native, iota(3000, |n| scrambled(n) >> 8));
    let (x, count) = (queue.upload(&values)?, queue.upload(&[2900u32])?);
    let live = x.first(&count)?;
    values.truncate(2900);
    for divisor in [2, 3] {
        live.select(live.map::<bool>("x % d != 0u").constant("d", divisor)).write_to(&live)?;
        values.retain(|x| x % divisor != 0);
        ensure_same(live.download().await?.as_slice(), &values, "what is left")?;
    }
    live.partition("x % 5u == 0u").write_to(&live)?;
    values.sort_by_key(|x| x % 5 != 0);
    ensure_same(&x.download().await?[..values.len()], &values, "the partition")?;

    let x = queue.upload(&[1u32, 2, 3, 4, 5, 6])?;
    let kept = x.select("x > 1u").to_device()?;
    kept.partition("x % 2u == 0u").write_to(&kept)?;
    ensure_eq!(kept.as_buffer()?.download().await?, [2, 4, 6, 3, 5, 0]);
    x.view([2, 3])?.select("x > 2u").write_to(&x.first(&count)?)?;
    ensure_same(x.first(&count)?.download().await?.as_slice(), &[3, 4, 5, 6], "from a table")
}

async fn show_no_old_contents(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(1000, |n| n as u16 + 1))?;
    // Its memory is the next selection's.
    drop(x.select("true").to_device()?);
    let few = x.select("x > 997u").to_device()?;
    let mut expected = vec![0; 1000];
    expected[..3].copy_from_slice(&[998, 999, 1000]);
    ensure_same(&few.as_buffer()?.download().await?, &expected, "the whole buffer")
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out, count) =
        (queue.upload(&[1u32, 2, 3, 4, 5, 6])?, queue.upload(&[7u32; 4])?, queue.zeros::<u32>(1)?);
    let (table, mask) = (x.view([2, 3])?, queue.upload(&[true; 4])?);
    ensure_error!(x.select(&mask).await, Error::InvalidShape { .. });
    ensure_error!(table.select(&mask).axis(0).await, Error::InvalidShape { .. });
    ensure_error!(table.select("x > 1u").axis(0).await, Error::InvalidShape { .. });
    ensure_error!(table.select(&mask).axis(2).await, Error::InvalidAxis { axis: 2, rank: 2 });
    ensure_error!(x.select("x + 1u").await, Error::Shader { .. });
    ensure_error!(x.select(&bench.portable.upload(&[true; 6])?).await, Error::WrongDevice);
    ensure_error!(table.runs().values().await, Error::InvalidShape { .. });
    ensure_error!(x.partition("x > 1u").write_to(&out.first(&count)?), Error::InvalidShape { .. });
    ensure_error!(x.select("x > 1u").write_to(&table.first(&count)?), Error::InvalidShape { .. });
    ensure_error!(
        x.select("x > 1u").write_to(&x.slice(1..)?.first(&count)?),
        Error::OverlappingInput
    );
    let counting_itself = out.first(&out.slice(1..2)?)?;
    ensure_error!(x.select("true").write_to(&counting_itself), Error::OverlappingOutput { .. });
    let rows = table.first(&count)?.select(&mask.slice(..3)?).axis(1);
    ensure_error!(rows.await, Error::LimitExceeded { .. });

    // Too small an output is filled, and nothing is written past it.
    let small = out.slice(..3)?.first(&count)?;
    ensure_error!(x.select("x > 1u").write_to(&small)?.await, Error::LengthPastCapacity);
    ensure_error!(small.reduce(Sum).await, Error::LengthPastCapacity);
    ensure_eq!(out.slice(3..)?.download().await?, [7]);
    x.select("x > 4u").write_to(&small)?;
    ensure_eq!(small.download().await?.as_slice(), [5, 6]);
    Ok(())
}
