//! A program that uses the second release's reductions by key and histograms.

use pollster::block_on;
use wycl::prelude::*;
use wycl::{
    Bins, ByKey, ByKeyStream, Error, Histogram, HistogramStream, HistogramWithEdges, Key,
    KeyedReduction, KeyedStreamReduction, Result, RunReduction, Source, StreamHistogram,
    WithHistogram,
};

#[test]
fn by_key() -> Result<()> {
    fn sums<K: Key>(x: &Buffer<u32>, keys: impl Source<K>) -> KeyedReduction<u32, u64> {
        ByKey::by_key(x.reduce(Sum), keys, 2)
    }

    let queue = Queue::new().wait()?;
    let (x, keys) = (queue.upload(&[1u32, 2, 4, 8])?, queue.upload(&[1i8, 0, -1, 1])?);
    assert!(matches!(sums(&x, &keys).wait(), Err(Error::InvalidKey { position: 2 })));
    let valid = sums(&x, &keys).skip_invalid_keys();
    assert_eq!(block_on(valid.clone().into_future())?.as_slice(), [2, 9]);
    assert_eq!(sums(&x, &keys).mask(x.map("x < 4u")).to_host().wait()?.as_slice(), [2, 1]);
    let out = valid.clone().to_device()?;
    sums(&x, x.map::<bool>("x > 1u")).write_to(&out)?;
    assert_eq!(out.download().wait()?.as_slice(), [1, 14]);
    valid.prepare(&out)?.run()?;
    assert_eq!(out.download().wait()?.as_slice(), [2, 9]);

    let runs: RunReduction<bool, u32> = x.reduce(Max).by_runs(x.map("x > 2u"));
    assert_eq!(runs.clone().wait()?.1.as_slice(), [2, 8]);
    let (firsts, maxima) = runs.clone().to_device()?;
    runs.prepare(&firsts, maxima.as_buffer()?)?.run()?;
    assert_eq!(firsts.download().wait()?.as_slice(), [false, true]);
    Ok(())
}

#[test]
fn histograms() -> Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[1u8, 2, 4, 9])?;
    let halves: Histogram<u8, u64> = WithHistogram::histogram(&x, Bins::even(2, 0.0..=8.0));
    assert_eq!(halves.clone().wait()?.as_slice(), [2, 1]);
    assert_eq!(halves.clone().mask(x.map("x > 1u")).counts::<u32>().wait()?.as_slice(), [1, 1]);
    assert_eq!(
        halves.weights(x.map::<f32>("0.5")).to_device()?.download().wait()?.as_slice(),
        [1.0, 0.5]
    );
    assert_eq!(
        x.view([2, 2])?.histogram(Bins::edges([0.0, 5.0])).axes([1]).wait()?.as_slice(),
        [2, 1]
    );

    let fitted: HistogramWithEdges<u8, u64> = x.histogram(Bins::fitted(2)).with_edges();
    let (counts, edges) = fitted.clone().to_device()?;
    fitted.write_to(&counts, &edges)?;
    assert_eq!(edges.download().wait()?.as_slice(), [1.0, 5.0, 9.0]);
    Ok(())
}

#[test]
fn streams() -> Result<()> {
    let queue = Queue::new().wait()?;
    let stream = || Stream::from_slice(&queue, &[1u8, 0, 1, 7]);
    let counts: KeyedStreamReduction<'_, u64> =
        ByKeyStream::by_key(stream().reduce(Sum), stream(), 2);
    assert_eq!(counts.skip_invalid_keys().wait()?.as_slice(), [0, 2]);
    let counts: StreamHistogram<'_, u64> =
        HistogramStream::histogram(stream(), Bins::even(2, 0.0..=8.0));
    assert_eq!(counts.weights(stream()).wait()?.as_slice(), [2, 7]);
    Ok(())
}

/// The example `ranks` runs these.
#[cfg(feature = "debian")]
#[allow(dead_code)]
fn over_ranks(
    world: &wycl_mpi::mpi::topology::SimpleCommunicator,
    queue: &Queue,
    x: &Buffer<f32>,
) -> Result<(Vec<f32>, Vec<u64>)> {
    let sums = wycl_mpi::all_reduce_by_key(world, queue, x, &[0u32, 1][..], 2, Sum)?;
    Ok((sums, wycl_mpi::all_histogram(world, queue, x, Bins::even(2, 0.0..=1.0))?))
}
