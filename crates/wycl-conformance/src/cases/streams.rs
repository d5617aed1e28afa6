//! The options and verbs of streams, over many blocks. Each must give what the host works out.

use wycl::Error;
use wycl::prelude::*;

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    reductions_take_masks_and_segments,
    scans_take_masks,
    selections,
    tops,
    keys_and_bins_take_masks
);

const LEN: usize = 6000;

fn data() -> (Vec<u32>, Vec<bool>) {
    (iota(LEN as u32, |n| scrambled(n) >> 24), iota(LEN as u32, |n| scrambled(n * n) >> 30 > 0))
}

fn chunks<'a, T: Element>(bench: &Bench, values: &'a [T]) -> Stream<'a, T> {
    Stream::from_chunks(&bench.streaming, values.chunks(777))
}

async fn reductions_take_masks_and_segments(bench: &Bench) -> Checked {
    let ((host, bools), offsets) = (data(), [5u32, 5, 9, 4000, 4001, 5990]);
    let total = |places: &mut dyn Iterator<Item = usize>| -> u64 {
        places.filter(|&n| bools[n] && host[n] > 9).map(|n| u64::from(host[n])).sum()
    };
    let sums = |shape: &[u64]| {
        let mask = chunks(bench, &bools).with_shape(shape);
        chunks(bench, &host).with_shape(shape).reduce(Sum).mask(mask).mask("x > 9u")
    };
    ensure_eq!(sums(&[6000]).await?, total(&mut (0..LEN)));
    ensure_eq!(
        *sums(&[2000, 3]).axis(0).await?,
        [0, 1, 2].map(|n| total(&mut (n..LEN).step_by(3)))
    );
    let each = offsets.windows(2).map(|ends| total(&mut (ends[0] as usize..ends[1] as usize)));
    ensure_same(&sums(&[6000]).segments(&offsets).await?, &Vec::from_iter(each), "segments")?;

    let plain = || chunks(bench, &host).reduce(Sum);
    ensure_error!(plain().mask(chunks(bench, &bools[1..])).await, Error::Read { .. });
    ensure_error!(
        chunks(bench, &host[1..]).reduce(Sum).mask(chunks(bench, &bools)).await,
        Error::Read { .. }
    );
    let front = plain().mask(Stream::from_slice(&bench.streaming, &[true; LEN])).segments(&[0, 1]);
    ensure_eq!(*front.await?, [u64::from(host[0])]);
    let message = plain().axis(1).await.err().map(|error| error.to_string()).unwrap_or_default();
    ensure!(message.contains(file!()), "{message}");
    ensure_error!(plain().segments(&[0u32, 6001]).await, Error::Read { .. });
    ensure_error!(plain().segments(&[3u32, 2]).await, Error::InvalidOffsets { position: 1, .. });
    Ok(())
}

async fn scans_take_masks(bench: &Bench) -> Checked {
    let (host, bools) = data();
    let mut expected = Vec::from_iter((0..LEN).map(|n| u64::from(host[n] * u32::from(bools[n]))));
    (1..LEN).rev().for_each(|n| expected[n - 1] += expected[n]);
    let found = chunks(bench, &host).scan(Sum).mask(chunks(bench, &bools)).reverse().await?;
    let segmented = || chunks(bench, &[1u32, 2, 3, 4]).scan(Sum);
    ensure_eq!(*segmented().segments(&[0, 2, 4]).axis(0).await?, [1, 3, 3, 7]);
    ensure_error!(segmented().axis(5).segments(&[0, 2, 4]).await, Error::InvalidAxis { .. });
    ensure_same(&found, &expected, "the sums from the end")
}

async fn selections(bench: &Bench) -> Checked {
    let (host, bools) = data();
    let places = Vec::from_iter((0..LEN as u64).filter(|&n| bools[n as usize]));
    let kept = Vec::from_iter(places.iter().map(|&n| host[n as usize]));
    ensure_same(&chunks(bench, &host).select(chunks(bench, &bools)).await?, &kept, "elements")?;
    ensure_same(&chunks(bench, &bools).nonzero().await?, &places, "indices")?;

    let table = chunks(bench, &host).with_shape([2, 1500, 2]);
    let found = table.select(chunks(bench, &bools[..1500])).axis(1).await?;
    let kept = Vec::from_iter((0..LEN).filter(|n| bools[n / 2 % 1500]).map(|n| host[n]));
    ensure_eq!(found.shape(), [2, kept.len() as u64 / 4, 2]);
    ensure_same(&found, &kept, "slices")
}

async fn tops(bench: &Bench) -> Checked {
    let (host, bools) = data();
    let best = |column: usize, width: usize, keeps: &dyn Fn(usize) -> bool| {
        let mut rows = Vec::from_iter((0..LEN / width).filter(|row| keeps(row * width + column)));
        rows.sort_by_key(|row| !host[row * width + column]);
        Vec::from_iter(rows[..30].iter().map(|&row| row as u64))
    };
    ensure_same(&chunks(bench, &host).top(30).await?.1, &best(0, 1, &|_| true), "all")?;
    let found = chunks(bench, &host).with_shape([3000, 2]).top(30).axis(0).await?.1;
    ensure_same(
        &Vec::from_iter(found.into_iter().skip(1).step_by(2)),
        &best(1, 2, &|_| true),
        "a column",
    )?;
    let found = chunks(bench, &host).top(30).mask(chunks(bench, &bools)).await?.1;
    ensure_same(&found, &best(0, 1, &|n| bools[n]), "under a mask")?;
    let mut few = Vec::from_iter((0..LEN as u64).filter(|&n| host[n as usize] == 7));
    few.resize(40, u64::MAX);
    ensure_same(&chunks(bench, &host).top(40).mask("x == 7u").await?.1, &few, "too few")?;
    ensure_eq!(chunks(bench, &host).top(0).await?.1.shape(), [0]);
    let few_bytes = Stream::<u32>::from_reader(&bench.streaming, &[0u8; 16][..]);
    ensure_error!(few_bytes.top(1 << 62).await, Error::InvalidArgument { .. });
    ensure_error!(chunks(bench, &bools[..9]).top(10).await, Error::InvalidArgument { .. });
    Ok(())
}

async fn keys_and_bins_take_masks(bench: &Bench) -> Checked {
    let ((host, bools), mut counts) = (data(), [0; 256]);
    (0..LEN).for_each(|n| counts[host[n] as usize] += u64::from(bools[n]));
    let by_key = chunks(bench, &host).reduce(Count).by_key(chunks(bench, &host), 256);
    ensure_same(&by_key.mask(chunks(bench, &bools)).await?, &counts, "keys")?;
    let in_bins = chunks(bench, &host).histogram(Bins::even(256, 0.0..=256.0));
    ensure_same(&in_bins.mask(chunks(bench, &bools)).await?, &counts, "bins")
}
