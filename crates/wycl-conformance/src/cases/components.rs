//! The built-in operators on arrays, counts, and indices of 32 bits.

use wycl::prelude::*;
use wycl::{CountNonZero, Error, Extremum, Stream};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits};

cases!(
    each_by_itself,
    nan_is_skipped_by_component,
    counts_and_narrow_indices,
    indices_that_do_not_fit
);

async fn each_by_itself(bench: &Bench) -> Checked {
    let pixels = iota(3000, |n| [24, 25, 29].map(|shift| (scrambled(n) >> shift) as u8));
    let channels =
        [0, 1, 2].map(|channel| pixels.iter().map(|pixel| pixel[channel]).collect::<Vec<_>>());
    let highest = channels.each_ref().map(|channel| channel.iter().copied().fold(0, u8::max));
    let totals =
        channels.each_ref().map(|channel| channel.iter().map(|&n| u64::from(n)).sum::<u64>());
    let firsts = [0, 1, 2].map(|n| {
        channels[n].iter().position(|&value| value == highest[n]).map_or(0, |at| at as u32)
    });
    for queue in [&bench.cramped, bench.queue(Limits::Portable)] {
        let x = queue.upload(&pixels)?;
        ensure_eq!(
            x.reduce((Sum, Max, ArgMax.index_only().as_u32())).await?,
            (totals, highest, firsts)
        );
    }
    let x = bench.native.upload(&pixels)?;
    ensure_eq!(x.reduce(Mean).await?, totals.map(|total| total as f64 / 3000.0));
    ensure_eq!(
        x.reduce(ArgMax.index_only()).await?.map(|index| index.get()),
        firsts.map(|at| Some(at.into()))
    );
    ensure_eq!(
        x.slice(..2)?.reduce(Min.init([0, 255, 0])).await?,
        [0, pixels[0][1].min(pixels[1][1]), 0]
    );

    let matrices = bench.native.upload(&iota(4, |n| [[n as f32; 5], [1e8 - 8.0 * n as f32; 5]]))?;
    let found = matrices.view([2, 2])?.reduce((Variance, ExactSum)).axes([0]).await?;
    ensure_eq!(found.as_slice()[1], ([[1.0; 5], [64.0; 5]], [[4.0; 5], [2e8 - 32.0; 5]]));
    Ok(())
}

async fn nan_is_skipped_by_component(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[[1.0f32, f32::NAN], [f32::NAN, 8.0], [3.0, 2.0]])?;
    ensure_eq!(x.reduce((Min, Mean).skip_nan()).await?, ([1.0, 2.0], [2.0, 5.0]));
    ensure_eq!(x.reduce(Sum.init([10.0, 20.0]).skip_nan()).await?, [14.0, 30.0]);
    // An operator on whole arrays loses each array that has a NaN.
    let whole = Custom::binary("a + b").identity("Acc()");
    ensure_eq!(x.reduce((whole, Max).skip_nan()).await?, ([3.0, 2.0], [3.0, 8.0]));
    Ok(())
}

async fn counts_and_narrow_indices(bench: &Bench) -> Checked {
    let values = iota(4 * 1500, |n| [0.0, -0.0, f32::NAN, 1e-40, -2.0, 0.0, 5.0][n as usize % 7]);
    let rows = bench.native.upload(&values)?.view([1500, 4])?;
    ensure_eq!(
        rows.reduce(CountNonZero).await?,
        values.iter().filter(|&&value| value != 0.0).count() as u64
    );
    let found = rows
        .reduce((CountNonZero.as_u32(), ArgMin.index_only().as_u32()).skip_nan())
        .axes([1])
        .await?;
    for (row, found) in values.chunks(4).zip(found.into_vec()) {
        let least = row.iter().copied().fold(f32::INFINITY, f32::min);
        let count = row.iter().filter(|value| value.abs() > 0.0).count() as u32;
        ensure_eq!(
            Some(found),
            row.iter().position(|&value| value == least).map(|at| (count, at as u32))
        );
    }
    Ok(())
}

async fn indices_that_do_not_fit(bench: &Bench) -> Checked {
    let (queue, narrow) = (&bench.native, ArgMax.index_only().as_u32());
    let x = queue.upload(&[1u8])?;
    let long = x.view([1])?.broadcast([1 << 32])?;
    ensure_error!(long.reduce((Sum, narrow)).await, Error::LimitExceeded { .. });
    ensure_error!(
        long.reduce(CountNonZero.as_u32()).segments_from_host(&[0, 1]).await,
        Error::LimitExceeded { .. }
    );
    let stream = Stream::from_slice(queue, &[1u8]).with_shape([1 << 32]);
    ensure_error!(stream.reduce(narrow).await, Error::LimitExceeded { .. });
    let far = x.reduce(narrow).partial(1 << 32).await?;
    ensure_error!(far.finish(queue, narrow).await, Error::LimitExceeded { .. });

    let start = |index| ArgMax.skip_nan().init(Extremum::new(9, Some(index)));
    ensure_error!(x.reduce(start(1 << 63)).await, Error::LimitExceeded { .. });
    ensure_eq!(x.reduce(start((1 << 63) - 2)).await?.index(), Some((1 << 63) - 2));
    Ok(())
}
