//! Lengths on the device, under every verb. What lies past one is NaN, or would change a hash.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Scanning};

use super::properties::random_shape;
use super::scans::serial_hashes;
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::matrix::hash;
use crate::reference::{group_along, lines_of};

cases!(
    that_change_show_no_other_memory,
    hide_stale_data,
    along_any_axis,
    leave_outputs_alone,
    within_segments_and_runs,
    pass_through_expressions,
    calls_in_a_batch_keep_their_own_errors,
    bad_input
);

async fn hide_stale_data(bench: &Bench) -> Checked {
    const CAPACITY: u32 = 40_000;
    for queue in [&bench.native, bench.queue(Limits::Portable), &bench.roomy] {
        let (x, count, sums) =
            (queue.zeros::<f32>(CAPACITY.into())?, queue.zeros::<u32>(1)?, queue.zeros::<f32>(1)?);
        let known = x.first(&count)?;
        let plan = known.reduce(Sum).prepare(&sums)?;
        for len in [0, 1, 4097, 16_390, CAPACITY] {
            let value = |n: u32| if n < len { (scrambled(n) >> 28) as f32 } else { f32::NAN };
            x.write(&iota(CAPACITY, value))?;
            count.write(&[len])?;
            plan.run()?;
            let running = iota(len, value).into_iter().scan(0.0, |sum, value| {
                *sum += value;
                Some(*sum)
            });
            let (running, kept) =
                (running.collect::<Vec<_>>(), iota(len, value).into_iter().filter(|&x| x != 3.0));
            ensure_eq!(sums.download().await?, [running.last().copied().unwrap_or(0.0)]);
            ensure_same(known.scan(Sum).await?.as_slice(), &running, "the scan")?;
            ensure_same(
                known.select("x != 3.0").await?.as_slice(),
                &kept.collect::<Vec<_>>(),
                "the selection",
            )?;
            ensure_same(known.download().await?.as_slice(), &iota(len, value), "the download")?;
        }
        count.write(&[CAPACITY + 1])?;
        ensure_error!(plan.run()?.await, Error::LengthPastCapacity);
        ensure_error!(known.scan(Sum).await, Error::LengthPastCapacity);
        ensure_error!(known.select("x != 3.0").await, Error::LengthPastCapacity);
        ensure_error!(known.download().await, Error::LengthPastCapacity);
    }
    let (x, count) =
        (bench.native.upload(&[2.0f32, 7.0, 0.5, f32::NAN])?, bench.native.upload(&[3u32, 0])?);
    ensure_eq!(x.first(&count.slice(..1)?)?.reduce((ExactSum, Max)).await?, (9.5, 7.0));
    ensure_eq!(x.first(&count.slice(1..)?)?.reduce(ArgMax).await?.index(), None);
    Ok(())
}

async fn along_any_axis(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(11);
    for (queue, rounds) in
        [(&bench.native, 24), (&bench.roomy, 12), (bench.queue(Limits::Portable), 4)]
    {
        for round in 0..rounds {
            let (shape, axes) =
                if round < 4 { (vec![1300, 9], vec![round % 2]) } else { random_shape(rng, 4000) };
            if shape.is_empty() {
                continue;
            }
            let limited = if round < 4 { round as usize / 2 } else { rng.usize(..shape.len()) };
            let (values, mut known) =
                (iota(shape.iter().product::<u64>() as u32, scrambled), shape.clone());
            known[limited] = rng.u64(..=shape[limited]);
            let count = queue.upload(&[known[limited] as u32])?;
            let x = queue.upload(&values)?.view(&shape)?.first_along(limited as i32, &count)?;
            let context = format!("{known:?} of {shape:?} over {axes:?}");

            // Indices keep their places, as under a mask.
            let number =
                |at: &[u64]| at.iter().zip(&shape).fold(0, |n, (at, len)| n * len + at) as usize;
            let element = |at: &[u64]| (at[limited] < known[limited]).then(|| values[number(at)]);
            let groups = group_along(&shape, &axes, element).into_iter();
            let groups =
                groups.filter(|group| group[0].is_some() || axes.contains(&(limited as i32)));
            let expected: Vec<_> =
                groups.flat_map(|group| serial_hashes(&group, (false, false)).pop()).collect();
            ensure_same(x.reduce(hash()).axes(&axes).await?.as_slice(), &expected, &context)?;

            let (axis, form) = (axes.first().copied(), (rng.bool(), round >= 4 && rng.bool()));
            let elements = group_along(&shape, &[], element).concat();
            let mut expected = elements.clone();
            for line in lines_of(&shape, axis) {
                let hashes =
                    serial_hashes(&line.iter().map(|&n| elements[n]).collect::<Vec<_>>(), form);
                line.into_iter()
                    .zip(hashes)
                    .for_each(|(n, hash)| expected[n] = elements[n].and(Some(hash)));
            }
            let scan = axis.into_iter().fold(x.scan(hash()), Scanning::axis);
            let scan = if form.0 { scan.exclusive() } else { scan };
            let found = if form.1 { scan.reverse() } else { scan }.await?;
            ensure_same(
                found.as_slice(),
                &expected.into_iter().flatten().collect::<Vec<_>>(),
                &format!("{context}, {form:?}"),
            )?;
        }
    }
    Ok(())
}

async fn leave_outputs_alone(bench: &Bench) -> Checked {
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        let (x, count) = (queue.upload(&[1u8, 2, 3, 4, 5, 6, 7, 8])?, queue.upload(&[3u32])?);
        let (out, known) = (queue.upload(&[99u8; 8])?, x.first(&count)?);
        known.map::<u8>("2u * x").write_to(&out)?;
        ensure_eq!(out.download().await?, [2, 4, 6, 99, 99, 99, 99, 99]);
        known.scan(WrappingSum).reverse().write_to(&out)?;
        ensure_eq!(out.download().await?, [6, 5, 3, 99, 99, 99, 99, 99]);
        let rows = x.view([4, 2])?.first(&count)?.reduce(Max).axes([1]);
        rows.clone().write_to(out.slice(4..)?)?;
        ensure_eq!(out.download().await?, [6, 5, 3, 99, 2, 4, 6, 99]);
        ensure_eq!(rows.clone().to_device()?.as_buffer()?.download().await?, [2, 4, 6, 0]);
        // The results take a detour, and are still cut to the length.
        rows.write_to(x.slice(4..)?)?;
        ensure_eq!(x.download().await?, [1, 2, 3, 4, 2, 4, 6, 8]);
    }
    Ok(())
}

async fn within_segments_and_runs(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let known = queue.upload(&[5u32, 5, 1, 2, 2, 2])?.first(&queue.upload(&[4u32])?)?;
    let (good, past) = (queue.upload(&[0u32, 3, 4])?, queue.upload(&[0u32, 3, 5])?);
    ensure_eq!(known.reduce(Sum).segments(&good).await?.as_slice(), [11, 2]);
    ensure_eq!(known.scan(Sum).segments(&good).reverse().await?.as_slice(), [11, 6, 1, 2]);
    ensure_error!(
        known.reduce(Sum).segments(&past).await,
        Error::InvalidOffsets { position: 2, .. }
    );
    ensure_error!(known.scan(Sum).segments(&past).await, Error::InvalidOffsets { position: 2, .. });
    ensure_eq!(known.runs().values().await?.as_slice(), [5, 1, 2]);
    ensure_eq!(known.runs().offsets::<u32>().await?.as_slice(), [0, 2, 3, 4]);
    ensure_eq!(known.partition("x < 3u").await?, (vec![1, 2], vec![5, 5]));
    Ok(())
}

async fn pass_through_expressions(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&[4.0f32, -1.0, 9.0, -1.0, 16.0])?;
    let positive = x.select("x > 0.0").to_device()?;
    ensure_eq!(positive.map::<f32>("sqrt(x)").await?.as_slice(), [2.0, 3.0, 4.0]);
    let front = x.first(&positive.count()?)?;
    ensure_eq!(
        front.zip(&positive).map::<f32>("x._0 * x._1").reduce(Sum).await?,
        16.0 - 9.0 + 144.0
    );
    ensure_eq!(positive.reduce(Mean).mask(positive.map("x > 5.0")).await?, 12.5);
    ensure_eq!(front.select(positive.map::<bool>("x < 10.0")).await?.as_slice(), [4.0, -1.0]);
    let twice = positive.map::<f32>("x").broadcast([2, 5]).reduce(Sum).axes([0]);
    ensure_eq!(twice.await?.as_slice(), [8.0, 18.0, 32.0]);

    let (buffer, count) = (positive.as_buffer()?, positive.count()?);
    queue.submit(|h| {
        h.read_write("x", &buffer);
        h.parallel_for([positive.capacity()], "x[id.x] += 1.0;").range_from(&count)
    })?;
    ensure_eq!(buffer.download().await?, [5.0, 10.0, 17.0, 0.0, 0.0]);
    Ok(())
}

async fn calls_in_a_batch_keep_their_own_errors(bench: &Bench) -> Checked {
    let queue = &bench.native;
    // More calls than one submission takes, of which every seventh is past the capacity.
    let lengths = iota(100, |n| if n % 7 == 3 { 101 + n } else { n });
    let (x, counts) = (queue.upload(&iota(100, |n| n + 1))?, queue.upload(&lengths)?);
    let sum = |n| x.first(&counts.slice(n..=n)?)?.reduce(Sum).to_device();
    let sums = queue.batch(|| (0..100).map(sum).collect::<wycl::Result<Vec<_>>>())?;
    for (sum, len) in sums.iter().zip(lengths) {
        if len > 100 {
            ensure_error!(sum.download().await, Error::LengthPastCapacity);
        } else {
            ensure_eq!(sum.download().await?, [u64::from(len * (len + 1) / 2)]);
        }
    }
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, counts) = (queue.upload(&[1u32; 6])?, queue.upload(&[1u32, 2])?);
    let [one, two] = [x.first(&counts.slice(..1)?)?, x.first(&counts.slice(1..)?)?];
    ensure_error!(x.first(&counts), Error::InvalidShape { .. });
    ensure_error!(x.first(&bench.portable.zeros(1)?), Error::WrongDevice);
    ensure_error!(x.first_along(1, &counts.slice(..1)?), Error::InvalidAxis { axis: 1, rank: 1 });
    ensure_error!(one.zip(&two).await, Error::LengthsDiffer);
    ensure_error!(
        x.slice(..1)?.first(&counts.slice(..1)?)?.zip(&x).await,
        Error::InvalidShape { .. }
    );
    ensure_error!(one.reduce(Custom::binary("a")).await, Error::InvalidOperator { .. });
    Ok(())
}

async fn that_change_show_no_other_memory(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (keys, x) = (queue.upload(&[5u32, 5, 6, 7, 7])?, queue.upload(&[1u32, 2, 3, 4, 5])?);
    let runs = || {
        // These leave their values in the pool.
        drop([(); 4].map(|()| x.map::<u32>("x + 90u").to_device()));
        x.reduce(WrappingSum).by_runs(&keys).to_device()
    };
    let (first_keys, sums) = runs()?;
    first_keys.count()?.fill(5)?;
    ensure_eq!(sums.download().await?.as_slice(), [3, 3, 9, 0, 0]);

    let (first_keys, sums) = runs()?;
    let count = first_keys.count()?;
    count.fill(1)?;
    let all = sums.as_buffer()?;
    count.fill(3)?;
    ensure_eq!(all.download().await?, [3, 3, 9, 0, 0]);

    // A later call changes the length too.
    let (first_keys, sums) = runs()?;
    x.select("true").write_to(&first_keys)?;
    ensure_eq!(sums.download().await?.as_slice(), [3, 3, 9, 0, 0]);
    let kept = x.select("x > 1u").to_device()?;
    x.select("x == 1u").write_to(&kept)?;
    ensure_eq!(kept.as_buffer()?.download().await?, [1, 3, 4, 5, 0]);
    Ok(())
}
