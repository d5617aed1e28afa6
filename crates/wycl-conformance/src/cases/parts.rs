//! Keys of several parts, the groups of sparse keys, and several columns in one call.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Scalar};

use super::{COMPOSE, compose, iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};
use crate::reference::order::{Data, compare, lines, quantile};

cases!(
    order_a_sort,
    go_along_axes_and_segments,
    give_all_that_is_unique,
    give_unique_slices,
    make_groups,
    make_groups_of_rows_and_quantiles,
    restart_a_scan,
    give_a_scan_its_total,
    share_an_ending;
    slow: order_a_sort_of_every_type,
);

async fn check_order<A: Scalar, B: Scalar, C: Scalar>(
    queue: &Queue,
    len: usize,
    falling: &[usize],
) -> Checked {
    let rng = &mut Rng::with_seed(len as u64);
    let (a, b, c) = (
        Data::FewValued.draw::<A>(len, rng),
        Data::FewValued.draw::<B>(len, rng),
        Data::Random.draw::<C>(len, rng),
    );
    let mut expected = Vec::from_iter(0..len as u32);
    expected.sort_by(|&m, &n| {
        let (m, n) = (m as usize, n as usize);
        let parts = [compare(&a[m], &a[n]), compare(&b[m], &b[n]), compare(&c[m], &c[n])]
            .into_iter()
            .enumerate();
        parts
            .map(|(part, order)| if falling.contains(&part) { order.reverse() } else { order })
            .fold(Ordering::Equal, Ordering::then)
    });
    let keys = (queue.upload(&a)?, queue.upload(&b)?, queue.upload(&c)?);
    let context =
        format!("{len} of ({}, {}, {}), falling in {falling:?}", A::NAME, B::NAME, C::NAME);
    ensure_same(&keys.sort().descending_in(falling).indices::<u32>().await?, &expected, &context)
}

async fn order_a_sort(bench: &Bench) -> Checked {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Entry {
        tile: [u8; 2],
        depth: f32,
    }
    check_order::<bool, i8, f16>(&bench.native, 5000, &[1]).await?;
    check_order::<f32, i64, u16>(&bench.native, 5000, &[0, 2]).await?;
    check_order::<bf16, f64, i32>(&bench.cramped, 900, &[]).await?;

    // Whole numbers come back from the words that they were sorted as.
    let mut small = iota(300, |n| (scrambled(n) as i8 >> 5, n % 3 == 0, scrambled(n + 1) as i32));
    let mut wide = iota(300, |n| [(scrambled(n) as i32 as i64) << 9]);
    let found = (
        bench.native.upload(&small)?.sort().descending_in([1, 2]),
        bench.native.upload(&wide)?.sort(),
    )
        .together()
        .await?;
    small.sort_by_key(|&(a, b, c)| (a, !b, !c));
    wide.sort();
    ensure_eq!((&*found.0, &*found.1), (&small[..], &wide[..]));
    let mut pairs = iota(300, |n| (scrambled(n) as i8, n % 3 == 0, scrambled(n + 1) as i16));
    let found = bench.native.upload(&pairs)?.sort().descending_in([0]).await?;
    pairs.sort_by_key(|&(a, b, c)| (!a, b, c));
    ensure_same(&found, &pairs, "one word")?;

    let (queue, entry) = (&bench.native, |tile, depth| Entry { tile, depth });
    let entries =
        [entry([1, 0], 2.0), entry([0, 9], 1.0), entry([1, 0], 7.0), entry([0, 9], f32::NAN)];
    let x = queue.upload(&entries)?;
    let (keys, names) =
        x.sort().descending_in([1]).skip_nan().with_values(queue.upload(b"abcd")?).await?;
    ensure_eq!((&*keys, &*names), (&[1, 2, 0].map(|n| entries[n])[..], &b"bca"[..]));
    ensure_eq!(*x.argsort().descending().await?, [2, 0, 3, 1]);
    ensure_eq!(*x.argsort().await?, [1, 3, 0, 2]);
    let table = queue.upload(&[[2u8, 1], [1, 5], [2, 0], [0, 9]])?.view([2, 2])?;
    table.sort().write_to(&table)?;
    ensure_eq!(*table.download().await?, [[0, 9], [1, 5], [2, 0], [2, 1]]);
    ensure_eq!(
        *x.sort().values(queue.upload(b"abcd")?.first(&queue.upload(&[2])?)?).await?,
        *b"ba"
    );
    ensure_eq!(x.slice(..0)?.sort().await?.len(), 0);
    ensure_error!(x.sort().descending_in([2]).await, Error::InvalidArgument { .. });
    ensure_error!(x.sort().key_bits(0..8).await, Error::InvalidArgument { .. });
    Ok(())
}

async fn order_a_sort_of_every_type(bench: &Bench) -> Checked {
    macro_rules! each {
        ($($T:ty),*) => {$(
            check_order::<$T, u8, $T>(&bench.native, 3000, &[0]).await?;
            check_order::<u16, $T, $T>(&bench.native, 3000, &[2]).await?;
        )*};
    }
    each!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    Ok(())
}

async fn go_along_axes_and_segments(bench: &Bench) -> Checked {
    let (queue, keys) =
        (&bench.native, iota(240, |n| (scrambled(n) >> 30, u64::from(scrambled(n) % 3) << 40)));
    let x = queue.upload(&keys)?;
    let (cube, segments) =
        (x.view([4, 12, 5])?, [0..7, 7..100, 100..240].map(Vec::from_iter).to_vec());
    let sorts = [
        (cube.sort().axis(1), lines(&[4, 12, 5], &[1])),
        (cube.sort().axes([0, 2]), lines(&[4, 12, 5], &[0, 2])),
        (x.sort().segments_from_host(&[7, 7, 100]), segments),
    ];
    for (sort, lines) in sorts {
        let mut expected = vec![(keys[0], 0); 240];
        for line in lines {
            let mut entries = Vec::from_iter(line.iter().map(|&n| keys[n]).zip(0u32..));
            entries.sort_by_key(|(key, _)| (key.0 == 1, *key));
            line.into_iter().zip(entries).for_each(|(n, entry)| expected[n] = entry);
        }
        ensure_same(
            &sort.mask("x._0 != 1u").with_indices::<u32>().split().to_host().await?,
            &expected,
            "lines",
        )?;
    }
    Ok(())
}

/// The values, their counts, their first indices and the inverse, of the `keys` that there are.
fn unique_all<K: Ord + Clone>(keys: &[Option<K>]) -> (Vec<K>, [Vec<i64>; 3]) {
    let mut groups = BTreeMap::<K, Vec<i64>>::new();
    (0..)
        .zip(keys)
        .filter_map(|(n, key)| Some((n, key.clone()?)))
        .for_each(|(n, key)| groups.entry(key).or_default().push(n));
    let values = Vec::from_iter(groups.keys().cloned());
    let inverse = keys
        .iter()
        .map(|key| key.as_ref().map_or(-1, |key| values.partition_point(|own| own < key) as i64))
        .collect();
    (
        values,
        [
            groups.values().map(|all| all.len() as i64).collect(),
            groups.values().map(|all| all[0]).collect(),
            inverse,
        ],
    )
}

async fn check_unique<K: Element + Ord + std::fmt::Debug>(
    found: wycl::Unique<K>,
    values: &[K],
    expected: &[Vec<i64>; 3],
) -> Checked {
    let all = found.all::<i64>();
    let found = (all.values, all.counts, all.first_indices, all.inverse).together().await?;
    ensure_same(&found.0, values, "values")?;
    [found.1, found.2, found.3]
        .iter()
        .zip(expected)
        .try_for_each(|(found, expected)| ensure_same(found, expected, "indices"))
}

async fn give_all_that_is_unique(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let keys = iota(600, |n| (scrambled(n) % 97) as i16 - 40);
        let (values, expected) =
            unique_all(&Vec::from_iter(keys.iter().map(|&key| (key != 3).then_some(key))));
        let x = queue.upload(&keys)?.view([20, 30])?;
        check_unique(x.unique().mask("x != 3"), &values, &expected).await?;
        ensure_eq!(x.unique().all::<u32>().inverse.await?.shape(), [20, 30]);

        let keys = iota(400, |n| (u64::from(scrambled(n) % 5) << 33, scrambled(n) >> 29));
        let (values, expected) = unique_all(&Vec::from_iter(keys[..333].iter().copied().map(Some)));
        check_unique(
            queue.upload(&keys)?.first(&queue.upload(&[333])?)?.unique(),
            &values,
            &expected,
        )
        .await?;
    }
    let x = bench.native.upload(&[-0.0f32, f32::NAN, 2.0, 0.0, -f32::NAN])?;
    let (values, counts) = x.unique().descending().with_counts::<u32>().await?;
    ensure_eq!(
        (Vec::from_iter(values.iter().map(|x| x.to_bits())), &*counts),
        (vec![0x7fc0_0000, 0x4000_0000, 1 << 31], &[2, 1, 2][..])
    );
    check_unique(bench.native.zeros::<u8>(0)?.unique(), &[], &Default::default()).await
}

async fn give_unique_slices(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for width in [0, 1, 3, 11] {
        let data = iota(200 * width, |n| {
            (scrambled(n / width % 60 * width + n % width) >> 31) as u16 * 300
        });
        let rows = Vec::from_iter(
            (0..200).map(|row| Some(data[row * width as usize..][..width as usize].to_vec())),
        );
        let ((values, expected), x) =
            (unique_all(&rows), queue.upload(&data)?.view([200, width.into()])?);
        check_unique(x.unique().axis(0), &values.concat(), &expected).await?;
        ensure_eq!(*x.transpose().unique().axis(-1).transpose().await?, *values.concat());
    }
    let x = queue.upload(&[1.0f32, 5.0, 2.0, f32::NAN, 1.0, 7.0, 1.0, 5.0])?.view([4, 2])?;
    ensure_eq!(*x.unique().axis(0).skip_nan().descending_in([1]).await?, [1.0, 7.0, 1.0, 5.0]);
    ensure_eq!(x.first(&queue.upload(&[3])?)?.unique().axis(0).await?.shape(), [3, 2]);
    ensure_error!(
        queue.zeros::<u8>(5000)?.view([1, 5000])?.unique().axis(0).await,
        Error::LimitExceeded { .. }
    );
    Ok(())
}

async fn make_groups(bench: &Bench) -> Checked {
    for (queue, len, spread) in
        [(&bench.native, 20_000, 3000), (&bench.native, 3000, 2), (&bench.cramped, 500, 40)]
    {
        let (ids, flags) = (
            iota(len, |n| u64::from(scrambled(scrambled(n) % spread)) << 20),
            iota(len, |n| n % 3 == 0),
        );
        let (maps, mut groups) =
            (iota(len, |n| [scrambled(n) | 1, n]), BTreeMap::<_, Vec<usize>>::new());
        (0..len as usize - 9)
            .filter(|n| n % 4 > 0)
            .for_each(|n| groups.entry((!flags[n], ids[n])).or_default().push(n));
        let each = |(&(flag, id), all): (&(bool, u64), &Vec<usize>)| {
            let composed = all.iter().map(|&n| &maps[n]).fold([1, 0], compose);
            (
                (!flag, id),
                (composed, all.len() as u64),
                all.iter().max_by_key(|&&n| maps[n][0]).map(|&n| n as u64),
            )
        };
        let x = queue.upload(&maps)?.first(&queue.upload(&[len - 9])?)?;
        let (keys, is_kept) =
            ((queue.upload(&flags)?, queue.upload(&ids)?), x.map::<bool>("x.y % 4u > 0u"));
        // It has no identity, which groups do not need.
        let composed = x
            .reduce(Custom::binary(COMPOSE))
            .group_by(&keys)
            .mask(&is_kept)
            .descending_in([0])
            .split();
        let others = x
            .map::<u32>("x.x")
            .reduce((Count, ArgMax))
            .mask(&is_kept)
            .group_by(&keys)
            .descending_in([0])
            .split()
            .1;
        let found = (composed, others).to_host().await?;
        let found = found
            .iter()
            .map(|&((key, composed), (count, peak))| (key, (composed, count), peak.index()));
        ensure_same(&Vec::from_iter(found), &Vec::from_iter(groups.iter().map(each)), "groups")?;
    }

    let queue = &bench.native;
    let (x, keys) = (
        queue.upload(&[1.0f32, f32::NAN, 4.0, 8.0])?,
        queue.upload(&[f32::NAN, 2.0, 2.0, f32::NAN])?,
    );
    let (groups, sums) = (queue.zeros::<f32>(3)?.first(&queue.zeros(1)?)?, queue.zeros::<f32>(3)?);
    let plan = x.reduce(Sum).group_by(&keys).skip_nan().prepare(&groups, &sums)?;
    plan.run()?;
    ensure_eq!((groups.download().await?.len(), sums.download().await?), (2, vec![4.0, 9.0, 0.0]));
    keys.write(&[3.0, 2.0, 1.0, 0.0])?;
    ensure_error!(plan.run()?.await, Error::LengthPastCapacity);
    ensure_eq!(x.reduce(Max).group_by(&keys).mask("x > 99.0").await?.1.len(), 0);
    ensure_error!(x.reduce(Sum).group_by(keys.slice(1..)?).await, Error::InvalidShape { .. });
    ensure_error!(
        x.select("x > 1.0").reduce(Sum).group_by(&keys).await,
        Error::InvalidArgument { .. }
    );
    Ok(())
}

async fn make_groups_of_rows_and_quantiles(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (points, cells) =
        (queue.upload(&iota(8, |n| n))?.view([4, 2])?, queue.upload(&[-70i64, 9, -70, 5])?);
    let (cells_found, sums) = points.reduce(Sum).group_by(&cells).mask("x < 5u").await?;
    ensure_eq!(
        (&*cells_found, sums.shape(), &*sums),
        (&[-70, 9][..], &[2, 2][..], &[4, 1, 2, 3][..])
    );
    ensure_eq!(
        *points.first(&queue.upload(&[3])?)?.reduce(Max).group_by(&cells).await?.1,
        [4, 5, 2, 3]
    );
    ensure_error!(points.median().group_by(&cells).await, Error::InvalidShape { .. });
    ensure_error!(points.median().axis(0).group_by(&points).await, Error::InvalidArgument { .. });

    // One group is longer than a workgroup takes, and most of the room for groups is empty.
    let (keys, data) = (
        iota(14_000, |n| if n % 3 > 0 { 7 } else { scrambled(n) % 900 }),
        iota(14_000, |n| (scrambled(n) >> 12) as i32),
    );
    let mut groups = BTreeMap::<_, Vec<f64>>::new();
    keys.iter().zip(&data).for_each(|(key, &x)| groups.entry(key).or_default().push(x.into()));
    groups.values_mut().for_each(|all| all.sort_by(f64::total_cmp));
    let (x, keys) = (queue.upload(&data)?, queue.upload(&keys)?);
    let expected = |q, method| Vec::from_iter(groups.values().map(|all| quantile(all, q, method)));
    ensure_same(&x.median().group_by(&keys).await?.1, &expected(0.5, None), "medians")?;
    let both = [0.1, 0.9].map(|q| expected(q, Some(wycl::Interpolation::Linear)));
    ensure_same(&x.quantiles([0.1, 0.9]).group_by(&keys).await?.1, &both.concat(), "quantiles")
}

async fn restart_a_scan(bench: &Bench) -> Checked {
    for (queue, len) in [(&bench.native, 30_000), (&bench.cramped, 1500)] {
        let (keys, data) = (
            iota(len, |n| [(n / 700) as u8, u8::from(scrambled(n) < 1 << 28)]),
            iota(len, |n| scrambled(n) >> 20),
        );
        let (mut forwards, mut backwards, live) = (Vec::new(), Vec::new(), len as usize - 77);
        for run in keys[..live].chunk_by(|a, b| a == b) {
            let run = &data[forwards.len()..][..run.len()];
            forwards.extend((1..=run.len()).map(|n| run[..n].iter().sum::<u32>()));
            backwards.extend((1..=run.len()).map(|n| run[n..].iter().sum::<u32>()));
        }
        let (x, keys, count) =
            (queue.upload(&data)?, queue.upload(&keys)?, queue.upload(&[live as u32])?);
        ensure_same(
            &x.scan(WrappingSum).by_runs(keys.first(&count)?).await?,
            &forwards,
            "forwards",
        )?;
        ensure_same(
            &x.first(&count)?.scan(WrappingSum).by_runs(&keys).reverse().exclusive().await?,
            &backwards,
            "backwards",
        )?;
        ensure_error!(x.scan(Sum).by_runs(keys.slice(1..)?).await, Error::InvalidShape { .. });
    }
    Ok(())
}

async fn give_a_scan_its_total(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, two) = (queue.upload(&[1u32, 2, 3, 4, 5, 6])?, queue.upload(&[2u32])?);
    let table = x.view([3, 2])?;
    ensure_eq!(
        *table.scan(Sum.init(10)).mask("x != 2u").with_total().await?,
        [10, 11, 11, 14, 18, 23, 29]
    );
    ensure_eq!(*table.scan(Sum).axis(0).with_total().await?, [0, 0, 1, 2, 4, 6, 9, 12]);
    ensure_eq!(
        *table.scan(Sum).axis(1).reverse().with_total().await?,
        [3, 2, 0, 7, 4, 0, 11, 6, 0]
    );
    let rows = table.first(&two)?;
    ensure_eq!(*rows.scan(Sum).with_total().await?, [0, 1, 3, 6, 10]);
    ensure_eq!(*rows.scan(Sum).axis(1).with_total().await?, [0, 1, 3, 0, 3, 7]);
    ensure_eq!(*rows.scan(Sum).axis(0).reverse().with_total().await?, [4, 6, 3, 4, 0, 0]);
    ensure_eq!(*x.select("x > 9u").scan(Sum).with_total().await?, [0]);
    ensure_eq!(*x.slice(..0)?.scan(Sum).with_total().await?, [0]);
    x.slice(1..)?.scan(WrappingSum).with_total().write_to(&x)?;
    ensure_eq!(x.download().await?, [0, 2, 5, 9, 14, 20]);
    ensure_error!(x.scan(Sum).segments(&two).with_total().await, Error::InvalidArgument { .. });
    Ok(())
}

async fn share_an_ending(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (ids, prices, flags) = (
        queue.upload(&[3u8, 1, 2, 0])?,
        queue.upload(&[1.5f64, 2.5, 3.5, 4.5])?,
        queue.upload(&[true, true, false, true])?,
    );
    let columns =
        ids.sort().mask(&flags).values((&ids, &prices, &flags, &ids, &prices, &flags)).unzip();
    let kept = columns.together().to_device()?;
    ensure_eq!(*(&kept.3, &kept.1).to_host().await?, [(0, 4.5), (1, 2.5), (3, 1.5)]);

    // Each source sees what the places held before, and has its own shape and length.
    let (a, b, count) =
        (queue.upload(&[1u32, 2, 3])?, queue.upload(&[4u32, 5, 6])?, queue.upload(&[9u32])?);
    (&b, &a).together().write_to(&a, &b)?;
    let (odd, total) = (a.first(&count)?, queue.zeros::<u32>(1)?);
    (b.select("x % 2u == 1u"), count.map::<u32>("x"), a.reduce(Max).zip(&b).unzip().0)
        .together()
        .write_to(&odd, &total, &b)?;
    let found = (&odd, &total, b.view([3, 1])?.sort()).together().await?;
    ensure_eq!(
        (&*found.0, &*found.1, found.2.shape(), &*found.2),
        (&[1, 3][..], &[9][..], &[3][..], &[6; 3][..])
    );

    ensure_error!((&a, &b).together().write_to(&b, &b), Error::OverlappingOutput { .. });
    ensure_error!((&b, &a).together().write_to(&a, &total), Error::InvalidShape { .. });
    ensure_error!((&a, bench.native.upload(&[0u8])?).together().await, Error::WrongDevice);
    ensure_error!((&a, &ids).to_host().await, Error::InvalidShape { .. });
    ensure_error!((&a, a.take(&total)).together().await, Error::InvalidIndex { position: 0 });
    Ok(())
}
