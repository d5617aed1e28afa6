//! Reductions by key and histograms of data on the host, a block of rows at a time.

use std::fmt;
use std::io::ErrorKind;
use std::marker::PhantomData;

use wycl_engine::Scalar;
use wycl_engine::internal::{RawSource, Spec, Verb, builtin};
use wycl_reduce::internal::{Cascade, Feed, StreamParts, ended_early, parts_of, stream_pending};
use wycl_reduce::{Stream, StreamPending, StreamReduction};
use wycl_runtime::internal::{
    ElementType, MaybeSend, RawBuffer, ScalarType, array_of, element_count, pending, try_decode,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Queue, Result};

use crate::by_key::{Key, KeyedRequest};
use crate::histogram::{Bins, HistogramRequest, Tallied, known_edges};

/// As for any stream. A block is larger where its results are, so that merging those takes no longer than reading does.
const BLOCK_BYTES: u64 = 16 << 20;
/// The rows of results that are merged at once may take this much, or else they are two.
const MERGED_BYTES: u64 = 4 << 20;

/// One feed of a call, with some elements for each row.
#[allow(missing_docs)]
pub struct Column<'a, F: ?Sized> {
    pub feed: &'a mut F,
    pub element: ElementType,
    /// The shape of a row.
    pub row: Vec<u64>,
}

/// Feeds that are read in step, of which the first has the data.
#[allow(missing_docs)]
pub struct Blocks<'a, F: ?Sized, P: ?Sized> {
    pub queue: Queue,
    pub columns: Vec<Column<'a, F>>,
    /// With none, they are as many as the first feed has.
    pub rows: Option<u64>,
    /// It is told how many elements of the data are done.
    pub progress: &'a mut P,
}

impl<F: Feed + ?Sized, P: FnMut(u64) + ?Sized> Blocks<'_, F, P> {
    /// Uploads the next rows, up to `wanted`, after the `done` ones.
    fn next(&mut self, done: u64, wanted: u64) -> Result<Vec<RawSource>> {
        let (mut rows, mut sources) = (self.rows.map(|_| wanted), Vec::new());
        for Column { feed, element, row } in &mut self.columns {
            let each = element_count(row)?;
            let bytes = feed.next((rows.unwrap_or(wanted) * each) as usize)?;
            let count = bytes.len() as u64 / u64::from(element.size);
            let rows = *rows.get_or_insert(count);
            if count < rows * each {
                return Err(ended_early(
                    done * each + count,
                    self.rows.unwrap_or(done + rows) * each,
                ));
            }
            let buffer = RawBuffer::temporary(&self.queue, element.clone(), count)?;
            buffer.write(&bytes)?;
            sources.push(buffer.view(&[&[rows], &row[..]].concat(), Order::RowMajor)?.into());
        }
        Ok(sources)
    }

    /// Gives `submit` each block and its first row. Merges the `width` accumulators of `operator` that each gives, and
    /// finishes them.
    async fn run(
        mut self,
        operator: &Spec,
        width: u64,
        submit: impl Fn(Vec<RawSource>, u64) -> Result<Pending<Vec<u8>>> + MaybeSend,
    ) -> Result<Vec<u8>> {
        let (queue, each) = (self.queue.clone(), element_count(&self.columns[0].row)?);
        let result_bytes = width.saturating_mul(operator.accumulator.size.into()).max(1);
        let widest = self
            .columns
            .iter()
            .map(|column| {
                column.row.iter().product::<u64>() * u64::from(column.element.size.max(8))
            })
            .max();
        let room = BLOCK_BYTES.max(result_bytes).min(
            queue.capabilities().max_binding_bytes.min(queue.capabilities().max_buffer_bytes) / 2,
        );
        let (block_rows, fan_in) = (
            (room / widest.unwrap_or(1).max(1)).max(1),
            (MERGED_BYTES.min(room) / result_bytes).clamp(2, 256),
        );
        let (mut cascade, mut done, mut earlier) = (Cascade::new(width, fan_in as usize), 0, None);
        loop {
            let wanted = self.rows.map_or(block_rows, |rows| block_rows.min(rows - done));
            let sources = self.next(done, wanted)?;
            let (first, rows) = (done, sources[0].shape[0]);
            done += rows;
            let is_last = rows < wanted || Some(done) == self.rows;
            // A block is submitted before the one before it is awaited.
            let mut due = Vec::from_iter(earlier.replace((submit(sources, first)?, done)));
            due.extend(earlier.take_if(|_| is_last));
            for (results, done) in due {
                cascade.push(&queue, operator, results.await?).await?;
                (self.progress)(done * each);
            }
            if is_last {
                break;
            }
        }
        if self.columns.iter_mut().any(|column| column.feed.has_more()) {
            let cause =
                "the data goes on past its shape, or its keys or weights go on past the data"
                    .into();
            return Err(Error::Read {
                elements_read: done * each,
                kind: ErrorKind::InvalidData,
                cause,
            });
        }
        cascade.finish(&queue, operator).await
    }
}

/// The bytes of the results for `groups`, where the columns are the data and its keys. `adjust` may change each block's request.
pub async fn reduce_blocks<F: Feed + ?Sized, P: FnMut(u64) + ?Sized>(
    blocks: Blocks<'_, F, P>,
    operator: &Spec,
    groups: u64,
    adjust: impl Fn(&mut KeyedRequest) + MaybeSend,
) -> Result<Vec<u8>> {
    operator.check_count(None)?;
    let (width, unfinished) =
        (element_count(&[&[groups], &blocks.columns[0].row[..]].concat())?, operator.unfinished());
    let submit = move |mut sources: Vec<RawSource>, first_index| {
        let (keys, source) = (sources.remove(1), sources.remove(0));
        operator.check_indices(first_index + keys.shape[0])?;
        let mut request = KeyedRequest {
            first_index,
            ..KeyedRequest::new(source, unfinished.clone(), keys, groups)
        };
        adjust(&mut request);
        let results = request.download_bytes()?;
        Ok(pending(async move { results.await.map_err(|error| request.placed(error)) }))
    };
    blocks.run(operator, width, submit).await
}

/// The type and the bytes of a histogram, where the columns are the data and perhaps its weights.
pub async fn count_blocks<F: Feed + ?Sized, P: FnMut(u64) + ?Sized>(
    blocks: Blocks<'_, F, P>,
    bins: &Bins,
) -> Result<(ElementType, Vec<u8>)> {
    let scalar =
        |column: &Column<'_, F>| column.element.scalar().expect("only scalars have a histogram");
    let count = known_edges(bins, scalar(&blocks.columns[0]))?.len() as u64 - 1;
    // A sum's accumulator has the bits of its result.
    let sum = builtin::sum(blocks.columns.get(1).map_or(ScalarType::U64, scalar))?;
    let submit = |mut sources: Vec<RawSource>, _| {
        let mut request = HistogramRequest::new(sources.remove(0), bins.clone());
        request.tallied = sources.pop().map_or(Ok(request.tallied), Tallied::weights)?;
        request.download_bytes()
    };
    Ok((sum.output.clone(), blocks.run(&sum, count, submit).await?))
}

/// A stream, and the type of its elements.
struct Typed<'a>(StreamParts<'a>, ElementType);

impl Typed<'_> {
    /// The blocks of this stream, whose first `rank` axes are its rows, and of a `second` with an element for each row.
    fn blocks<'b>(
        &'b mut self,
        rank: usize,
        second: Option<(&'b mut Typed<'_>, &str)>,
    ) -> Result<Blocks<'b, dyn Feed + Send + 'b, dyn FnMut(u64) + Send + 'b>> {
        let Self(StreamParts { queue, feed, shape, order, progress }, element) = self;
        let (rows, row) = shape.as_ref().map_or((None, &[][..]), |shape| {
            let (rows, row) = shape.split_at(rank.min(shape.len()));
            (Some(rows), row)
        });
        let is_column_major = |shape: &Option<Vec<u64>>, order: Order| {
            order == Order::ColumnMajor && shape.as_ref().is_some_and(|shape| shape.len() > 1)
        };
        let mut columns = vec![Column {
            feed: &mut **feed as &mut (dyn Feed + Send),
            element: element.clone(),
            row: row.to_vec(),
        }];
        if let Some((Typed(second, element), input)) = second {
            if is_column_major(shape, *order) || is_column_major(&second.shape, second.order) {
                return Err(Error::InvalidView {
                    shape: shape.clone().unwrap_or_default(),
                    cause: "streams that are read in step must be row-major".into(),
                });
            }
            if let Some((expected, found)) =
                rows.zip(second.shape.clone()).filter(|(rows, found)| *rows != *found)
            {
                return Err(Error::InvalidShape {
                    input: input.into(),
                    expected: expected.to_vec(),
                    found,
                });
            }
            columns.push(Column { feed: &mut *second.feed, element: element.clone(), row: vec![] });
        }
        Ok(Blocks {
            queue: queue.clone(),
            columns,
            rows: rows.map(element_count).transpose()?,
            progress: &mut **progress,
        })
    }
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
        let ((data, operator), keys) = (parts_of(self), Typed(keys.into(), K::element_type()));
        KeyedStreamReduction {
            data: Typed(data, T::element_type()),
            keys,
            operator,
            groups,
            skips_invalid_keys: false,
            output: PhantomData,
        }
    }
}

/// The reduction of a [`Stream`] to an `O` for each group. Await it. It has the errors of a [`StreamReduction`] and of a
/// [`KeyedReduction`](crate::KeyedReduction).
#[must_use = "a reduction runs only when it is awaited"]
pub struct KeyedStreamReduction<'a, O> {
    data: Typed<'a>,
    keys: Typed<'a>,
    operator: Result<Spec>,
    groups: u64,
    skips_invalid_keys: bool,
    output: PhantomData<fn() -> O>,
}

impl<O: Element> KeyedStreamReduction<'_, O> {
    /// Leaves out each element whose key names no group.
    pub fn skip_invalid_keys(self) -> Self {
        Self { skips_invalid_keys: true, ..self }
    }

    /// Runs the reduction, and blocks for its results.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.into_future().wait()
    }
}

impl<'a, O: Element> IntoFuture for KeyedStreamReduction<'a, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = StreamPending<'a, Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut data, mut keys, operator, groups, skips_invalid_keys, .. } = self;
        stream_pending(async move {
            let blocks = data.blocks(1, Some((&mut keys, "the stream of keys")))?;
            let shape = [&[groups], &blocks.columns[0].row[..]].concat();
            let bytes = reduce_blocks(blocks, &operator?, groups, |request| {
                request.skips_invalid_keys = skips_invalid_keys
            })
            .await?;
            Ok(array_of(shape, try_decode(&bytes)?))
        })
    }
}

/// A [`Stream`] of scalars, which can be counted in bins.
pub trait HistogramStream<'a>: sealed::Sealed {
    /// As [`WithHistogram::histogram`](crate::WithHistogram::histogram). The bins need a range or edges.
    ///
    /// ```
    /// # use wycl::{prelude::*, Bins, Error};
    /// # let queue = Queue::new().wait()?;
    /// let stream = Stream::from_chunks(&queue, (0..100u8).map(|n| [n; 10]));
    /// assert_eq!(stream.histogram(Bins::edges([0.0, 10.0, 100.0])).wait()?.as_slice(), [100, 900]);
    /// # Ok::<(), Error>(())
    /// ```
    fn histogram(self, bins: Bins) -> StreamHistogram<'a, u64>;
}

impl<'a, T: Scalar> HistogramStream<'a> for Stream<'a, T> {
    fn histogram(self, bins: Bins) -> StreamHistogram<'a, u64> {
        StreamHistogram {
            data: Typed(self.into(), T::element_type()),
            weights: None,
            bins,
            output: PhantomData,
        }
    }
}

/// The histogram of a [`Stream`], with an `O` for each bin. Await it. It has the errors of a [`StreamReduction`] and of a
/// [`Histogram`](crate::Histogram).
#[must_use = "a histogram is made only when it is awaited"]
pub struct StreamHistogram<'a, O> {
    data: Typed<'a>,
    weights: Option<Typed<'a>>,
    bins: Bins,
    output: PhantomData<fn() -> O>,
}

impl<'a, O: Element> StreamHistogram<'a, O> {
    /// Gives each bin the sum of its elements' `weights`, and not their count.
    pub fn weights<W: Scalar>(self, weights: Stream<'a, W>) -> StreamHistogram<'a, W::Sum> {
        StreamHistogram {
            data: self.data,
            weights: Some(Typed(weights.into(), W::element_type())),
            bins: self.bins,
            output: PhantomData,
        }
    }

    /// Makes the histogram, and blocks for it.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.into_future().wait()
    }
}

impl<'a, O: Element> IntoFuture for StreamHistogram<'a, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = StreamPending<'a, Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut data, mut weights, bins, .. } = self;
        stream_pending(async move {
            let blocks = data.blocks(
                usize::MAX,
                weights.as_mut().map(|weights| (weights, "the stream of weights")),
            )?;
            let (_, bytes) = count_blocks(blocks, &bins).await?;
            Ok(array_of(vec![bins.count()?], try_decode(&bytes)?))
        })
    }
}

impl<O> fmt::Debug for KeyedStreamReduction<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyedStreamReduction").field(&self.operator).field(&self.groups).finish()
    }
}

impl<O> fmt::Debug for StreamHistogram<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StreamHistogram").field(&self.bins.count()).finish()
    }
}
