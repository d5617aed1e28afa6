//! Searches, and the repeats and joins that are built on them, against loops on the host.

use std::cmp::Ordering;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Scalar};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};
use crate::reference::order::{Data, compare};

cases!(
    find_both_sides,
    go_row_by_row,
    of_unsorted_keys_stay_in_range,
    give_members_and_offsets,
    carry_repeats,
    with_several_readers_run_once,
    refuse_bad_counts,
    carry_joins;
    slow: find_both_sides_in_every_type,
);

/// With many needles, the longer tables get a tree.
async fn check_sides<T: Scalar>(queue: &Queue, lens: &[usize]) -> Checked {
    let rng = &mut Rng::with_seed(7);
    for (round, &len) in lens.iter().enumerate() {
        let (data, is_descending) = ([Data::Random, Data::FewValued][round % 2], round % 3 == 2);
        let order = |a: &T, b: &T| if is_descending { compare(b, a) } else { compare(a, b) };
        let (mut keys, mut needles) =
            (data.draw::<T>(len, rng), Data::FewValued.draw::<T>(60, rng));
        needles.extend(keys.iter().take(1000).chain(&Data::Random.draw(60, rng)));
        keys.sort_by(order);
        // What lies past the length is out of order.
        let (count, room) = (
            queue.upload(&[len as u32])?,
            queue.upload(&[&keys[..], &needles[..round % 2 * 50]].concat())?,
        );
        let sorted =
            if round % 2 == 1 { room.first(&count)?.to_expression() } else { room.to_expression() };
        let search = sorted.search(queue.upload(&needles)?).check_sorted().indices::<u32>();
        let search = if is_descending { search.descending() } else { search };
        for (call, end) in [(search.clone(), Ordering::Equal), (search.right(), Ordering::Greater)]
        {
            let place = |needle| keys.iter().filter(|key| order(key, needle) < end).count() as u32;
            ensure_same(
                &call.await?,
                &Vec::from_iter(needles.iter().map(place)),
                &format!("{len} of {}", T::NAME),
            )?;
        }
    }
    Ok(())
}

async fn find_both_sides(bench: &Bench) -> Checked {
    check_sides::<f32>(&bench.native, &[0, 1, 77, 1024, 3124, 3125, 4000]).await?;
    check_sides::<i64>(&bench.native, &[1500, 4090]).await?;
    check_sides::<u8>(&bench.cramped, &[1025, 3000]).await?;

    // Any tuning builds a tree for so many needles.
    let (queue, needles) = (&bench.native, iota(1 << 20, |n| scrambled(n) % 9000));
    let places = queue.upload(&iota(4000, |n| 2 * n))?.search(queue.upload(&needles)?).await?;
    let expected = Vec::from_iter(needles.iter().map(|&x| u64::from(x.div_ceil(2).min(4000))));
    ensure_same(&places, &expected, "many needles")?;

    let sorted = queue.upload(&[
        (1u8, 9.0f64, 4u32),
        (1, 2.0, 0),
        (1, 2.0, 5),
        (3, f64::NAN, 0),
        (3, 0.0, 0),
    ])?;
    let needles = queue.upload(&[(1, 2.0, 5), (3, -0.0, 0), (2, 0.0, 0), (0, 0.0, 0)])?;
    let search = sorted.search(&needles).descending_in([1]).check_sorted();
    ensure_eq!(*search.clone().await?, [2, 4, 3, 0]);
    ensure_eq!(*search.right().mask("x._0 > 0u").indices::<i32>().await?, [3, 5, 3, -1]);
    Ok(())
}

async fn find_both_sides_in_every_type(bench: &Bench) -> Checked {
    macro_rules! each {
        ($($T:ty),*) => { $(check_sides::<$T>(&bench.native, &[33, 2000, 4500]).await?;)* };
    }
    each!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    Ok(())
}

async fn go_row_by_row(bench: &Bench) -> Checked {
    let (queue, needles) = (&bench.native, iota(6 * 5, |n| scrambled(n) % 60));
    let keys = iota(6 * 9, |n| n % 9 * (n / 9 + 1));
    let expected = |len: usize| {
        let place =
            |n: usize| keys[n / 5 * 9..][..len].partition_point(|&key| key < needles[n]) as u64;
        Vec::from_iter((0..needles.len()).map(place))
    };
    let (sorted, x) =
        (queue.upload(&keys)?.view([2, 3, 9])?, queue.upload(&needles)?.view([2, 3, 5])?);
    ensure_eq!(*sorted.search(&x).check_sorted().await?, *expected(9));
    ensure_eq!(*sorted.first_along(2, &queue.upload(&[4])?)?.search(&x).await?, *expected(4));
    ensure_eq!(*sorted.first(&queue.upload(&[1])?)?.search(&x).await?, expected(9)[..15]);
    ensure_error!(sorted.search(x.transpose()).await, Error::InvalidShape { .. });
    ensure_error!(sorted.reduce(Max).search(&x).await, Error::InvalidShape { .. });
    ensure_error!(sorted.search(&x).descending_in([1]).await, Error::InvalidArgument { .. });
    Ok(())
}

async fn of_unsorted_keys_stay_in_range(bench: &Bench) -> Checked {
    let (queue, mut keys) = (&bench.native, iota(4100, scrambled));
    keys[..2000].sort_unstable();
    let x = queue.upload(&keys)?;
    for search in [x.search(&x), x.search(&x).right()] {
        ensure!(search.reduce(Max).await? <= 4100, "a place is out of range");
        ensure_error!(search.check_sorted().await, Error::NotSorted { position: 2000 });
    }
    Ok(())
}

async fn give_members_and_offsets(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let (elements, set) =
            (iota(3000, |n| scrambled(n) % 5000), iota(1500, |n| scrambled(!n >> 1) % 5000));
        let found = queue
            .upload(&elements)?
            .view([30, 100])?
            .isin(queue.upload(&set)?.view([50, 30])?)
            .await?;
        ensure_eq!(found.shape(), [30, 100]);
        ensure_same(&found, &Vec::from_iter(elements.iter().map(|x| set.contains(x))), "members")?;
    }
    let queue = &bench.native;
    let x = queue.upload(&[f32::NAN, -0.0, 2.0, 3.0])?;
    ensure_eq!(*x.isin(queue.upload(&[3.0, 0.0, f32::NAN])?).await?, [false, true, false, true]);
    ensure_eq!(*x.isin(x.select("x > 9.0")).await?, [false; 4]);
    ensure_eq!(*(&x, &x).isin((x.slice(2..)?, x.slice(3..)?)).await?, [false, false, false, true]);

    let keys = [-5i8, 0, 0, 3, 127, 127];
    let expected =
        iota(201, |group| keys.iter().filter(|&&key| i32::from(key) < group as i32).count() as u32);
    ensure_eq!(*queue.upload(&keys)?.group_offsets::<u32>(200).await?, *expected);
    ensure_eq!(
        *queue
            .upload(&[9u64, 1, 1 << 40, 1])?
            .select("x.lo != 9u")
            .sort()
            .group_offsets::<i64>(2)
            .await?,
        [0, 0, 2]
    );
    ensure_eq!(*queue.upload(&[false, true, true])?.group_offsets::<u32>(3).await?, [0, 1, 3, 3]);
    Ok(())
}

async fn carry_repeats(bench: &Bench) -> Checked {
    // Any tuning shares out so many copies by tiles.
    let (queue, counts) = (&bench.native, iota(1000, |n| scrambled(n) % 700));
    let copies = queue.upload(&iota(1000, |n| n))?.repeat(queue.upload(&counts)?, 1 << 19).await?;
    let expected = (0..).zip(counts).flat_map(|(n, count)| std::iter::repeat_n(n, count as usize));
    ensure_same(&copies, &Vec::from_iter(expected), "many copies")?;

    let rng = &mut Rng::with_seed(5);
    let skews: [fn(&mut Rng) -> u32; 4] = [
        |rng| rng.u32(..4),
        |rng| u32::from(rng.u8(..100) == 0),
        |rng| 3000 / rng.u32(1..600).pow(2),
        |_| 0,
    ];
    for (queue, skew) in [&bench.native, &bench.cramped]
        .into_iter()
        .flat_map(|queue| skews.map(|skew| (queue, skew)))
    {
        let (len, data) = (rng.usize(300..900), iota(1800, scrambled));
        let counts = Vec::from_iter((0..len).map(|_| skew(rng)));
        let copies = (0..)
            .zip(&counts)
            .flat_map(|(source, &count)| (0..count).map(move |rank| (source, rank)));
        let expected = Vec::from_iter(
            copies.map(|(source, rank): (u32, u32)| (data[source as usize], source, rank)),
        );
        let (x, on_device) = (queue.upload(&data)?, queue.upload(&counts)?);
        let capacity = expected.len() as u64 + rng.u64(..2) * 100;
        let copies = x.slice(..len as u64)?.repeat(&on_device, capacity);
        ensure_same(
            &(&copies, copies.sources::<u32>(), copies.ranks::<u32>()).to_host().await?,
            &expected,
            "copies",
        )?;

        let table = x.slice(..2 * len as u64)?.view([len as u64, 2])?;
        let rows =
            table.repeat_by_offsets(on_device.scan(Sum).with_total(), capacity).axis(0).await?;
        ensure_eq!(rows.shape(), [expected.len() as u64, 2]);
        let expected = expected.iter().flat_map(|copy| &data[2 * copy.1 as usize..][..2]);
        ensure_same(&rows, &Vec::from_iter(expected.copied()), "rows")?;
    }

    let queue = &bench.native;
    let (x, counts, two) =
        (queue.upload(b"abcd")?, queue.upload(&[2i64, -1, 0, 1])?, queue.upload(&[2u8])?);
    let table = x.view([2, 2])?;
    ensure_eq!(*table.repeat(&two, 8).await?, *b"aabbccdd");
    ensure_eq!(*table.repeat(&two, 4).axis(1).await?, *b"aabbccdd");
    ensure_eq!(
        *table.transpose().repeat(counts.view([2, 2])?, 8).mask("x.hi >= 0").await?,
        *b"aad"
    );
    ensure_eq!(*x.select("x > 98u").repeat(&two, 9).await?, *b"ccdd");
    ensure_eq!(*x.repeat(counts.first(&queue.upload(&[1])?)?, 9).await?, *b"aa");
    ensure_eq!(*x.slice(..0)?.repeat(&two, 9).await?, *b"");
    // An output may have other room than the capacity.
    let output = queue.upload(b"....")?;
    x.repeat(&counts, 100).mask("x.hi >= 0").write_to(&output)?;
    ensure_eq!(output.download().await?, *b"aad.");
    Ok(())
}

async fn with_several_readers_run_once(bench: &Bench) -> Checked {
    const ROOM: u64 = 1 << 20;
    let (queue, counts) = (&bench.native, iota(500, |n| scrambled(n) % 9));
    let (x, on_device) = (queue.upload(&iota(500, scrambled))?, queue.upload(&counts)?);
    let copies = x.repeat(&on_device, ROOM);
    let both = (&copies, copies.ranks::<u32>()).map(gpu!(|(x, rank): (u32, u32)| x ^ rank));
    let output = queue.zeros(ROOM)?;
    let plans = [copies.prepare(&output)?, both.clone().prepare(&output)?];
    ensure_eq!(plans.map(|plan| plan.scratch_bytes() >= 4 * ROOM), [false, true]);

    let own = |(n, &count): (u32, &u32)| (0..count).map(move |rank| scrambled(n) ^ rank);
    ensure_same(&both.await?, &Vec::from_iter((0..).zip(&counts).flat_map(own)), "the copies")
}

async fn refuse_bad_counts(bench: &Bench) -> Checked {
    let (queue, huge) = (&bench.native, 1i64 << 32);
    let x = queue.upload(b"abcd")?;
    let by = |counts: [i64; 4]| queue.upload(&counts).map(|counts| x.repeat(counts, 5));
    ensure_error!(by([1, 1, -1, -1])?.await, Error::InvalidCount { position: 2 });
    ensure_error!(by([2, 3, 0, 1])?.await, Error::TooManyResults { position: 3 });
    ensure_error!(by([1, huge, huge, 1])?.reduce(Max).await, Error::TooManyResults { position: 1 });
    ensure_error!(
        by([huge - 1, 2, 0, 0])?.ranks::<u32>().await,
        Error::TooManyResults { position: 0 }
    );
    ensure_error!(x.repeat(&x, 0).await, Error::TooManyResults { position: 0 });
    let by =
        |offsets: [i32; 5]| queue.upload(&offsets).map(|offsets| x.repeat_by_offsets(offsets, 5));
    ensure_eq!(*by([7, 8, 8, 8, 10])?.await?, *b"add");
    ensure_error!(by([0, 2, 1, 3, 3])?.await, Error::InvalidOffsets { position: 2, .. });
    ensure_error!(by([-1, 0, 1, 3, 3])?.await, Error::InvalidOffsets { position: 0, .. });
    ensure_error!(x.repeat(x.slice(..3)?, 9).to_device(), Error::InvalidShape { .. });
    ensure_error!(x.repeat(x.select("x > 98u"), 9).to_device(), Error::InvalidArgument { .. });
    ensure_error!(x.repeat(&x, u64::MAX).to_device(), Error::LimitExceeded { .. });
    Ok(())
}

async fn carry_joins(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(11);
    for (round, queue) in [&bench.native, &bench.cramped].into_iter().cycle().take(8).enumerate() {
        let (values, lens) =
            ([900, 40][round / 2 % 2], [[500, 1100], [200, 90], [0, 5], [5, 0]][round / 2]);
        let [left, right] = lens.map(|len| {
            Vec::from_iter((0..len).map(|_| (rng.bool(), rng.i16(..).rem_euclid(values))))
        });
        let (x, y) = (queue.upload(&left)?, queue.upload(&right)?);
        for keeps_unmatched in [false, true] {
            let mut expected = Vec::new();
            for (n, key) in (0..).zip(&left).filter(|(_, key)| key.1 % 7 != 0) {
                let before = expected.len();
                expected.extend(
                    (0..)
                        .zip(&right)
                        .filter(|(_, own)| *own == key && own.1 % 5 != 0)
                        .map(|(m, _)| (n, m)),
                );
                expected.extend((keeps_unmatched && expected.len() == before).then_some((n, -1)));
            }
            let join = if keeps_unmatched { x.left_join(&y, 2000) } else { x.join(&y, 2000) };
            let pairs =
                join.mask("x._1 % 7 != 0").right_mask("x._1 % 5 != 0").indices::<i32>().split();
            ensure_same(&pairs.to_host().await?, &expected, &format!("round {round}"))?;
        }
    }
    let x = bench.native.upload(&[f32::NAN, 0.0, -0.0, 1.0])?;
    let (left, right) = x.select("x != 1.0").join(x.view([2, 2])?, 5).await?;
    ensure_eq!((&*left, &*right), (&[0, 1, 1, 2, 2][..], &[0, 1, 2, 1, 2][..]));
    ensure_error!(x.join(&x, 4).await, Error::TooManyResults { position: 2 });
    Ok(())
}
