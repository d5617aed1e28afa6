//! Partial results and streams.

use std::io::{ErrorKind, Read};

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Extremum, Partial};

use super::iota;
use crate::harness::{Bench, Checked};
use crate::matrix::hash;

cases!(
    any_cuts_give_one_result,
    indices_past_32_bits,
    bad_merges,
    every_kind_of_stream,
    bad_streams
);

/// Cuts `values` at random, reduces the parts on different devices, and merges them out of order.
async fn in_parts<T: Element, Op: Operator<T>>(
    bench: &Bench,
    values: &[T],
    operator: &Op,
    seed: u64,
) -> wycl::Result<Op::Output> {
    let mut rng = Rng::with_seed(seed);
    let mut cuts: Vec<_> =
        (0..5).map(|_| rng.usize(..=values.len())).chain([0, 0, values.len()]).collect();
    cuts.sort_unstable();
    let mut parts = Vec::new();
    for ends in cuts.windows(2) {
        let (values, first) = (&values[ends[0]..ends[1]], ends[0] as u64);
        let part = match rng.bool() {
            true => bench.native.upload(values)?.reduce(operator).partial(first).await?,
            false => {
                Stream::from_slice(&bench.cramped, values).reduce(operator).partial(first).await?
            }
        };
        parts.push(Partial::from_bytes(&part.to_bytes())?);
    }
    let earlier = Partial::merge(&bench.native, operator, &parts[..3]).await?;
    parts.splice(..3, [earlier]);
    rng.shuffle(&mut parts);
    Partial::merge(&bench.cramped, operator, &parts).await?.finish(&bench.native, operator).await
}

async fn any_cuts_give_one_result(bench: &Bench) -> Checked {
    let (integers, floats) =
        (iota(20_000, |n| n.wrapping_mul(2_654_435_761) >> 19), iota(20_000, |n| (n as f32).tan()));
    let on_integers = (Sum.init(5), Min, ArgMax, hash());
    let expected = bench.native.upload(&integers)?.reduce(&on_integers).await?;
    let (exact, magnitude) = (
        bench.native.upload(&floats)?.reduce(ExactSum).await?,
        floats.iter().map(|x| x.abs()).sum::<f32>(),
    );
    for seed in 0..3 {
        ensure_eq!(in_parts(bench, &integers, &on_integers, seed).await?, expected);
        ensure_eq!(in_parts(bench, &floats, &ExactSum, seed).await?.to_bits(), exact.to_bits());
        let sum = in_parts(bench, &floats, &Sum, seed).await?;
        ensure!(
            (sum - exact).abs() <= 32.0 * f32::EPSILON * magnitude,
            "expected {exact}, found {sum}"
        );
    }
    Ok(())
}

async fn indices_past_32_bits(bench: &Bench) -> Checked {
    let (queue, first) = (&bench.native, (1 << 32) - 3);
    let values = iota(9000, |n| if n == 8000 { 9u8 } else { 1 });
    let parts = [
        queue.upload(&values[..50])?.reduce(ArgMax).partial(0).await?,
        Stream::from_slice(queue, &values).reduce(ArgMax).partial(first).await?,
        queue.upload(&values)?.reduce(ArgMax).partial(1 << 50).await?,
    ];
    let merged = Partial::merge(queue, ArgMax, &parts).await?;
    ensure_eq!(merged.ranges(), [0..50, first..first + 9000, 1 << 50..(1 << 50) + 9000]);
    ensure_eq!(merged.finish(queue, ArgMax).await?, Extremum::new(9, Some(first + 8000)));
    Ok(())
}

async fn bad_merges(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&[1u32, 2, 3])?;
    let [at_0, at_2, at_5] = [
        x.reduce(hash()).partial(0).await?,
        x.reduce(hash()).partial(2).await?,
        x.reduce(hash()).partial(5).await?,
    ];
    ensure_error!(Partial::merge(queue, hash(), [&at_0, &at_2]).await, Error::InvalidPartial { cause } if cause.contains("2..3"));
    ensure_error!(Partial::merge(queue, hash(), [&at_5, &at_0]).await, Error::InvalidPartial { cause } if cause.contains("3..5"));
    ensure_error!(Partial::merge(queue, Sum, [&at_0]).await, Error::InvalidPartial { cause } if cause.contains("hash"));
    ensure_error!(at_0.finish(queue, Sum).await, Error::InvalidPartial { .. });
    ensure_error!(Partial::<i32>::from_bytes(&at_0.to_bytes()), Error::InvalidPartial { cause } if cause.contains("u32"));
    ensure_error!(x.reduce(Sum).partial(u64::MAX).await, Error::LimitExceeded { .. });
    ensure_error!(
        Partial::<u32>::merge(queue, Min, []).await?.finish(queue, Min).await,
        Error::EmptyReduction { .. }
    );
    Ok(())
}

async fn every_kind_of_stream(bench: &Bench) -> Checked {
    let queue = &bench.cramped;
    let values = iota(1 << 19, |n| n);
    let expected = (1 << 18) * ((1 << 19) - 1);
    let mut reports = Vec::new();
    ensure_eq!(
        Stream::from_slice(queue, &values)
            .on_progress(|done| reports.push(done))
            .reduce(Sum)
            .await?,
        expected
    );
    ensure_eq!(reports, [1 << 18, 1 << 19]);
    ensure_eq!(
        Stream::<u32>::from_reader(queue, bytemuck::cast_slice(&values)).reduce(Sum).await?,
        expected
    );
    let chunks = [&values[..7], &[], &values[7..400_000], &values[400_000..], &[]];
    ensure_eq!(Stream::from_chunks(queue, chunks).reduce(Sum).await?, expected);
    let rows = Stream::from_slice(queue, &values[..6])
        .with_shape([2, 3])
        .reduce(Sum)
        .axes([1])
        .keepdims()
        .await?;
    ensure_eq!((rows.shape(), rows.as_slice()), (&[2, 1][..], &[3, 12][..]));
    ensure_eq!(
        Stream::<u32>::from_slice(queue, &[])
            .with_shape([2, 0])
            .reduce(Sum.init(4))
            .axes([1])
            .await?
            .as_slice(),
        [4, 4]
    );
    ensure_eq!(Stream::<u32>::from_reader(queue, std::io::empty()).reduce(Sum.init(4)).await?, 4);
    Ok(())
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::Error::new(ErrorKind::TimedOut, "the disk stalled"))
    }
}

async fn bad_streams(bench: &Bench) -> Checked {
    let (queue, bytes) = (&bench.native, [1u8; 42]);
    let reading = |len| Stream::<u32>::from_reader(queue, &bytes[..len]);
    ensure_error!(
        reading(42).reduce(Sum).await,
        Error::Read { elements_read: 10, kind: ErrorKind::UnexpectedEof, .. }
    );
    ensure_error!(
        reading(40).with_shape([11]).reduce(Sum).await,
        Error::Read { elements_read: 10, kind: ErrorKind::UnexpectedEof, .. }
    );
    ensure_error!(reading(0).reduce(Max).await, Error::EmptyReduction { .. });
    let failing = Stream::<u32>::from_reader(queue, bytes[..8].chain(Broken));
    ensure_error!(
        failing.reduce(Sum).await,
        Error::Read { elements_read: 2, kind: ErrorKind::TimedOut, .. }
    );
    ensure_error!(
        Stream::from_slice(queue, &bytes).with_shape([41]).reduce(Sum).await,
        Error::Read { kind: std::io::ErrorKind::InvalidData, .. }
    );
    Ok(())
}
