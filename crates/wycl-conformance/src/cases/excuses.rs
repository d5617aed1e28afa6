//! A map's fault is an error only in an element that counts, whichever kernel computes it.

use futures_util::future::LocalBoxFuture;
use wycl::prelude::*;
use wycl::{Error, Result};

use super::iota;
use crate::harness::{Bench, Checked, Limits, ensure_same};

cases!(past_a_length_and_beside_a_view, under_a_mask, where_a_part_is_stored_first, whichever_operand_has_the_length; slow: with_the_kernels_of_a_gpu);

const ROWS: u64 = 53;
const COLUMNS: u64 = 7;
const BAD: u8 = 200;

type Verb = fn(&Expression<u32>, &Expression<bool>) -> Expression<u32>;

fn words(counts: impl Source<u64>) -> Expression<u32> {
    counts.map("x.lo")
}

/// Each takes a table of rank 2, and leaves out what the bools do.
const VERBS: [(&str, Verb); 12] = [
    ("reduce", |x, keeps| x.reduce(Max).mask(keeps).to_expression()),
    ("rows", |x, keeps| x.reduce(Max).axis(1).mask(keeps).to_expression()),
    ("columns", |x, keeps| x.reduce(Max).axis(0).mask(keeps).to_expression()),
    ("scan", |x, keeps| x.scan(Max).mask(keeps).to_expression()),
    ("scan of columns", |x, keeps| x.scan(Max).axis(0).reverse().mask(keeps).to_expression()),
    ("select", |x, keeps| x.select(keeps).to_expression()),
    ("sort", |x, keeps| x.sort().mask(keeps).to_expression()),
    ("top", |x, keeps| x.top(3).mask(keeps).split().0),
    ("quantile", |x, keeps| x.quantile_element(0.5).mask(keeps).to_expression()),
    ("histogram", |x, keeps| words(x.histogram(Bins::even(4, 0.0..=40.0)).mask(keeps))),
    ("by_key", |x, keeps| x.reduce(Max).by_key(x, 40).mask(keeps).to_expression()),
    ("group_by", |x, keeps| words(x.reduce(Count).group_by((x, x)).mask(keeps).split().1)),
];

fn table_of(queue: &Queue) -> Result<Buffer<u32>> {
    queue.upload(&iota(10, |n| 3 * n + 1))
}

/// Holds each verb on a take by `indices` to the same on a map that cannot fault. Only what `keeps` says counts.
fn check<'a>(
    queue: &'a Queue,
    indices: Expression<u8>,
    keeps: Expression<bool>,
    first_bad: Option<u64>,
) -> LocalBoxFuture<'a, Checked> {
    Box::pin(async move {
        let (taken, plain) = (
            table_of(queue)?.take(&indices).to_expression(),
            indices.map::<u32>("3u * x + 1u").to_device()?,
        );
        for (name, verb) in VERBS {
            let found = verb(&taken, &keeps).await;
            match first_bad {
                Some(position) => {
                    ensure_same(&[found.err()], &[Some(Error::InvalidIndex { position })], name)?
                }
                None => ensure_same(&found?, &verb(&plain.to_expression(), &keeps).await?, name)?,
            }
        }
        Ok(())
    })
}

async fn check_lengths(queue: &Queue) -> Checked {
    // Bytes are loaded in runs, and here each row has bad ones on both sides.
    let padded = |n: u32| {
        if (1..=COLUMNS).contains(&(u64::from(n) % 9)) && n < 9 * 41 {
            (n * 7 % 10) as u8
        } else {
            BAD
        }
    };
    let indices =
        queue.upload(&iota(9 * ROWS as u32, padded))?.view([ROWS, 9])?.slice(1, 1..=COLUMNS)?;
    let (all, count) = (Expression::<bool>::new(queue, "true"), queue.upload(&[41u32])?);
    let some = indices.first(&count)?.to_expression();
    check(queue, some.clone(), all.clone(), None).await?;
    count.fill(43)?;
    check(queue, some, all, Some(41 * COLUMNS)).await?;

    let line = queue.upload(&iota(999, |n| if n < 501 { (n % 10) as u8 } else { BAD }))?;
    count.fill(501)?;
    let taken = table_of(queue)?.take(line.first(&count)?);
    ensure_eq!(
        (
            taken.reduce(Count).await?,
            taken.scan(Max).await?.len(),
            taken.runs().values().await?.len()
        ),
        (501, 501, 501)
    );
    ensure_eq!(taken.map::<u8>("x").await?.len(), 501);
    ensure_eq!(*taken.reduce(Max).segments_from_host(&[0, 2, 501]).await?, [4, 28]);
    Ok(())
}

async fn check_masks(queue: &Queue) -> Checked {
    let mut indices =
        iota((ROWS * COLUMNS) as u32, |n| if n % 5 == 2 { BAD } else { (n * 7 % 10) as u8 });
    let x = queue.upload(&indices)?;
    let table = x.view([ROWS, COLUMNS])?.to_expression();
    let keeps = table.map::<bool>("x != 200u");
    check(queue, table.clone(), keeps.clone(), None).await?;
    (indices[100], indices[300]) = (10, 11);
    x.write(&indices)?;
    check(queue, table, keeps, Some(100)).await
}

async fn past_a_length_and_beside_a_view(bench: &Bench) -> Checked {
    check_lengths(&bench.native).await
}

async fn under_a_mask(bench: &Bench) -> Checked {
    let queue = &bench.native;
    check_masks(queue).await?;

    // A mask's own faults count, unless another mask leaves the element out.
    let (indices, error) =
        (queue.upload(&[2i32, -1, 5])?, Some(Error::InvalidIndex { position: 1 }));
    let (taken, is_valid) = (table_of(queue)?.take(&indices), indices.map::<bool>("x >= 0"));
    ensure_eq!(taken.reduce(Sum).mask("x > 7u").await.err(), error);
    ensure_eq!(taken.select("x > 7u").await.err(), error);
    ensure_eq!(taken.reduce(Sum).mask("x > 7u").mask(&is_valid).await?, 16);
    ensure_eq!(taken.reduce(Sum).mask(&is_valid).mask("x > 7u").await?, 16);
    // Lines of a sort keep what is left out, and another reader of the same take has no excuse.
    ensure_eq!(taken.sort().axis(0).mask(&is_valid).await.err(), error);
    ensure_eq!(taken.zip(taken.reduce(Sum).mask(&is_valid)).await.err(), error);
    ensure_eq!(*taken.reshape([3, 1]).select(&is_valid).axis(0).await?, [7, 16]);
    ensure_eq!(*table_of(queue)?.take(&taken).fill(0).mask(&is_valid).await?, [22, 0, 0]);

    // A slice is left out whole, with the elements of it that the mask keeps.
    let pairs = queue.upload(&[2i32, 1, -1, 77, 2, 1])?.view([3, 2])?;
    let (rows, is_valid) = (table_of(queue)?.take(&pairs), pairs.map::<bool>("x >= 0"));
    ensure_eq!(*rows.unique().axis(0).mask(&is_valid).await?, [7, 4]);
    ensure_eq!(*rows.transpose().unique().axis(1).mask(is_valid.transpose()).await?, [7, 4]);
    let (all, two) = (pairs.map::<bool>("true"), queue.upload(&[2u32])?);
    let some = pairs.first(&two)?.map::<bool>("x >= 0");
    ensure_eq!(*rows.unique().axis(0).mask(some).await?, [7, 4]);
    let error = Some(Error::InvalidIndex { position: 2 });
    ensure_eq!(rows.unique().axis(0).mask(all).await.err(), error);
    Ok(())
}

async fn where_a_part_is_stored_first(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (indices, count) = (queue.upload(&[2i32, 3, 5, -1])?, queue.upload(&[3u32])?);
    let mut sum = table_of(queue)?.take(&indices).to_expression();
    for _ in 0..11 {
        sum = sum.map("x + more").input("more", table_of(queue)?.take(&indices));
    }
    let sum = sum.reshape([4, 1]);
    let column = indices.view([4, 1])?;
    ensure_eq!(sum.reduce(Sum).mask(column.map::<bool>("x >= 0")).await?, 12 * 33);
    ensure_eq!(sum.zip(column.first(&count)?).await?.len(), 3);
    ensure_error!(
        sum.reduce(Sum).mask(column.map::<bool>("x < 5")).await,
        Error::InvalidIndex { position: 3 }
    );

    let (square, is_valid) = (indices.view([2, 2])?, indices.map::<bool>("x >= 0"));
    let turned = table_of(queue)?.take(&square).transpose().reshape([4]);
    ensure_eq!(turned.reduce(Sum).mask(&is_valid).await?, 33);
    let taken = table_of(queue)?.take(&indices);
    ensure_eq!(taken.slice(0, ..2).reduce(Sum).await?, 17);
    ensure_eq!(*taken.repeat(queue.upload(&[0u8, 2, 0, 0])?, 4).await?, [10, 10]);
    let rows = queue.upload(&iota(8, |n| n))?.view([4, 2])?;
    let by_key = rows.reduce(Sum).by_key(taken.map::<u32>("x % 2u"), 2);
    ensure_eq!(*by_key.mask(is_valid.reshape([4, 1])).await?, [6, 8, 0, 1]);
    let by_key = || rows.reduce(Sum).by_key(taken.map::<u32>("x % 2u"), 2);
    let in_part = is_valid.reshape([4, 1]).zip(&rows).map::<bool>("x._0 && x._1 != 1u");
    ensure_eq!(*by_key().mask(in_part).await?, [6, 8, 0, 0]);
    ensure_error!(
        by_key().mask(rows.map::<bool>("x % 2u == 1u")).await,
        Error::InvalidIndex { .. }
    );
    Ok(())
}

async fn whichever_operand_has_the_length(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (two, keys) = (queue.upload(&[2u32])?, queue.upload(&[9u32, 8, 2, 1])?);
    let (all, taken) = (
        queue.upload(&[true; 4])?.first(&two)?,
        table_of(queue)?.take(queue.upload(&[0u8, 1, 2, BAD])?),
    );
    ensure_eq!(*keys.sort().axis(0).mask(&all).await?, [8, 9]);
    ensure_eq!(*(&keys, &taken).sort().axis(0).mask(&all).await?, [(8, 4), (9, 1)]);
    ensure_eq!(*(keys.first(&two)?, &keys).sort().values(&taken).await?, [4, 1]);
    ensure_eq!(*taken.reduce(Sum).group_by(keys.first(&two)?).await?.1, [4, 1]);
    ensure_eq!(*keys.scan(Sum).by_runs(queue.upload(&[1u8, 1, 2, 2])?).mask(&all).await?, [9, 17]);
    for at in [[0u8, 1, 0, 1], [0, 1, BAD, 1]] {
        let (zeros, at) = (queue.zeros::<u32>(3)?, queue.upload(&at)?);
        ensure_eq!(*zeros.scatter(&at, keys.first(&two)?).await?, [9, 8, 0]);
        ensure_eq!(*zeros.scatter_along(&at, keys.first(&two)?, 0).await?, [9, 8, 0]);
        let rows = queue.upload(&iota(8, |n| n + 1))?.view([4, 2])?.first(&two)?;
        let table = queue.zeros::<u32>(4)?.view([2, 2])?;
        ensure_eq!(*table.scatter(&at, rows).axis(0).await?, [1, 2, 3, 4]);
    }
    let ragged = keys.view([2, 2])?.first_along(1, &two)?;
    ensure_error!(ragged.reduce(Sum).group_by(keys.slice(..2)?).await, Error::InvalidView { .. });

    let (first, second) =
        (queue.zeros::<u32>(4)?.first(&two)?, queue.zeros::<u32>(4)?.first(&two)?);
    (keys.select("x > 1u"), keys.select("x > 8u")).together().write_to(&first, &second)?;
    ensure_error!(second.download().await, Error::LengthsDiffer);
    Ok(())
}

async fn with_the_kernels_of_a_gpu(bench: &Bench) -> Checked {
    for limits in [Limits::Portable, Limits::Cramped] {
        check_lengths(bench.queue(limits)).await?;
        check_masks(bench.queue(limits)).await?;
    }
    Ok(())
}
