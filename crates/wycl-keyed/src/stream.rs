//! Reductions by key and histograms of data on the host, a block of rows at a time.

use std::marker::PhantomData;

use wycl_engine::Scalar;
use wycl_engine::internal::{Built, Call, Grouping, Operands, Spec, builtin};
use wycl_reduce::internal::{
    BLOCK_BYTES, Cascade, Flow, RawStream, StreamOperands, parts_of, stream_call,
};
use wycl_reduce::{Stream, StreamReduction};
use wycl_runtime::internal::{ElementType, MaybeSend, ScalarType, decoded, element_count, pending};
use wycl_runtime::{Array, Element, Pending, Result};

use crate::by_key::{ByKeys, Key, placed};
use crate::histogram::{Bins, Counting, known_edges};

/// Gives `submit` each block of `rows` that have the shape `row`, and the number of its first. Merges the `width`
/// accumulators of `operator` that each gives, and finishes them.
async fn merged(
    operands: StreamOperands<'_>,
    (rows, row): (u64, &[u64]),
    (operator, width): (&Spec, u64),
    submit: impl Fn(&u64, Operands) -> Built<Pending<Vec<u8>>> + MaybeSend,
) -> Result<Vec<u8>> {
    let queue = &operands.data.queue.clone();
    let row_bytes = element_count(row)? * u64::from(operands.data.element.size.max(8));
    // A block is larger where its results are, so that merging those takes no longer than reading does.
    let limits = queue.capabilities();
    let room = BLOCK_BYTES.max(width.saturating_mul(operator.accumulator.size.into()));
    let most = (room.min(limits.max_binding_bytes.min(limits.max_buffer_bytes) / 2)
        / row_bytes.max(8))
    .max(1);
    let blocks = (0..rows.div_ceil(most).max(1))
        .map(|n| ([&[most.min(rows - n * most)], row].concat(), n * most));
    let (mut flow, mut cascade) =
        (Flow::new(operands, blocks)?, Cascade::sized(queue, operator, width, width));
    while let Some((_, results)) = flow.next(&submit).await? {
        cascade.push(queue, operator, results).await?;
    }
    cascade.finish(queue, operator).await
}

/// The shape and the bytes of the results, where the other stream has a key for each place along the data's first axis.
pub async fn by_key_stream(
    operands: StreamOperands<'_>,
    verb: &ByKeys,
) -> Result<(Vec<u64>, Vec<u8>)> {
    let (shape, operator) = (operands.shape(), &verb.operator);
    let (&rows, row) = shape.split_first().unwrap_or((&1, &[]));
    operands.lens()?;
    let keys = operands.other.as_ref().expect("it has keys");
    operands.check_in_step(keys, &shape[..shape.len().min(1)], "the stream of keys")?;
    operator.check_count(None)?;
    let (results, unfinished) = ([&[verb.groups], row].concat(), operator.unfinished());
    let submit = |&first_index: &u64, mut block: Operands| {
        operator.check_indices(first_index + block.source.shape()[0])?;
        block.grouping = Grouping::Keys(block.others.remove(0));
        let verb = ByKeys { operator: unfinished.clone(), first_index, ..*verb };
        let results = Call::new(block, verb).download_bytes()?;
        Ok(pending(async move { results.await.map_err(|error| placed(error, first_index)) }))
    };
    let bytes = merged(operands, (rows, row), (operator, element_count(&results)?), submit).await?;
    Ok((results, bytes))
}

/// The type and the bytes of a histogram, where any other stream has the weights.
pub async fn histogram_stream(
    operands: StreamOperands<'_>,
    bins: &Bins,
) -> Result<(ElementType, Vec<u8>)> {
    let scalar =
        |stream: &RawStream<'_>| stream.element.scalar().expect("only scalars have a histogram");
    let (shape, count) =
        (operands.shape(), known_edges(bins, scalar(&operands.data))?.len() as u64 - 1);
    operands
        .other
        .iter()
        .try_for_each(|weights| operands.check_in_step(weights, &shape, "the stream of weights"))?;
    // A sum's accumulator has the bits of its result.
    let sum = builtin::sum(operands.other.as_ref().map_or(ScalarType::U64, scalar))?;
    let submit =
        |_: &u64, block| Call::new(block, Counting::in_bins(bins.clone())).download_bytes();
    let bytes = merged(operands, (element_count(&shape)?, &[]), (&sum, count), submit).await?;
    Ok((sum.output.clone(), bytes))
}

mod sealed {
    pub trait Sealed {}
    impl<T> Sealed for super::Stream<'_, T> {}
    impl<T, O> Sealed for super::StreamReduction<'_, T, O> {}
}

/// A [`StreamReduction`] to `O`, which keys can split into groups.
pub trait ByKeyStream<'a, O: Element>: sealed::Sealed {
    /// As [`ByKey::by_key`](crate::ByKey::by_key), with a stream that has a key for each place along the data's first
    /// axis. The data must be row-major.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (sales, shops) = (Stream::from_slice(&queue, &[5u32, 2, 1]), Stream::from_slice(&queue, &[1u8, 0, 1]));
    /// assert_eq!(sales.reduce(Sum).by_key(shops, 2).wait()?.as_slice(), [2, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    fn by_key<K: Key>(self, keys: Stream<'a, K>, groups: u64) -> KeyedStreamReduction<'a, O>;
}

impl<'a, T: Element, O: Element> ByKeyStream<'a, O> for StreamReduction<'a, T, O> {
    fn by_key<K: Key>(self, keys: Stream<'a, K>, groups: u64) -> KeyedStreamReduction<'a, O> {
        let (operands, operator) = parts_of(self);
        let operands = StreamOperands { other: Some(keys.into()), ..operands };
        let verb = operator.map(|operator| ByKeys::new(operator, groups));
        KeyedStreamReduction { operands, verb, output: PhantomData }
    }
}

/// The reduction of a [`Stream`] to an `O` for each group. Await it. It has the errors of a [`StreamReduction`] and of a
/// [`KeyedReduction`](crate::KeyedReduction).
#[must_use = "a reduction runs only when it is awaited"]
pub struct KeyedStreamReduction<'a, O> {
    operands: StreamOperands<'a>,
    verb: Result<ByKeys>,
    output: PhantomData<fn() -> O>,
}

impl<O: Element> KeyedStreamReduction<'_, O> {
    /// Leaves out each element whose key names no group.
    pub fn skip_invalid_keys(self) -> Self {
        Self { verb: self.verb.map(|verb| ByKeys { skips_invalid_keys: true, ..verb }), ..self }
    }

    async fn results(self) -> Result<Array<O>> {
        let (shape, bytes) = by_key_stream(self.operands, &self.verb?).await?;
        decoded(shape, &bytes)
    }
}

stream_call!(KeyedStreamReduction<O> gives Array<O>, mask);

/// A [`Stream`] of scalars, which can be counted in bins.
pub trait HistogramStream<'a>: sealed::Sealed {
    /// As [`WithHistogram::histogram`](crate::WithHistogram::histogram). The bins need a range or edges.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let stream = Stream::from_chunks(&queue, (0..100u8).map(|n| [n; 10]));
    /// assert_eq!(stream.histogram(Bins::edges([0.0, 10.0, 100.0])).wait()?.as_slice(), [100, 900]);
    /// # Ok::<(), Error>(())
    /// ```
    fn histogram(self, bins: Bins) -> StreamHistogram<'a, u64>;
}

impl<'a, T: Scalar> HistogramStream<'a> for Stream<'a, T> {
    fn histogram(self, bins: Bins) -> StreamHistogram<'a, u64> {
        StreamHistogram { operands: StreamOperands::of(self.into()), bins, output: PhantomData }
    }
}

/// The histogram of a [`Stream`], with an `O` for each bin. Await it. It has the errors of a [`StreamReduction`] and of a
/// [`Histogram`](crate::Histogram).
#[must_use = "a histogram is made only when it is awaited"]
pub struct StreamHistogram<'a, O> {
    operands: StreamOperands<'a>,
    bins: Bins,
    output: PhantomData<fn() -> O>,
}

impl<'a, O: Element> StreamHistogram<'a, O> {
    /// Gives each bin the sum of its elements' `weights`, and not their count.
    pub fn weights<W: Scalar>(self, weights: Stream<'a, W>) -> StreamHistogram<'a, W::Sum> {
        let operands = StreamOperands { other: Some(weights.into()), ..self.operands };
        StreamHistogram { operands, bins: self.bins, output: PhantomData }
    }

    async fn results(self) -> Result<Array<O>> {
        let (_, bytes) = histogram_stream(self.operands, &self.bins).await?;
        decoded(vec![self.bins.count()?], &bytes)
    }
}

stream_call!(StreamHistogram<O> gives Array<O>, mask);
