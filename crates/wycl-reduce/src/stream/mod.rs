//! Reductions of data on the host, of any size, in bounded memory.

mod blocks;
mod cascade;
mod feed;
mod pending;
mod request;

use std::fmt;
use std::io::Read;
use std::marker::PhantomData;

pub use cascade::Cascade;
use feed::{ChunkFeed, SliceFeed};
pub use feed::{Feed, ReaderFeed, ended_early};
pub use pending::{StreamPending, stream_pending};
pub use request::StreamRequest;
use wycl_engine::Operator;
use wycl_engine::internal::{Spec, describe};
use wycl_runtime::internal::{array_of, try_decode};
use wycl_runtime::{Array, Element, Order, Queue, Result};

use crate::Partial;
use crate::partial::index_range;
use crate::request::Grouping;

/// Elements on the host, to be uploaded and reduced a block at a time. The next block's upload
/// overlaps this one's reduction. Dropping the future stops the work and frees its memory.
///
/// ```
/// # use wycl_engine::*; use wycl_reduce::*; use wycl_runtime::*;
/// # let queue = Queue::new().wait()?;
/// let chunks = (0..100u32).map(|n| vec![n; 1000]);
/// assert_eq!(Stream::from_chunks(&queue, chunks).reduce(Sum).wait()?, 4_950_000);
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct Stream<'a, T> {
    parts: StreamParts<'a>,
    element: PhantomData<fn() -> T>,
}

/// A [`Stream`] without its Rust type.
#[allow(missing_docs)]
pub struct StreamParts<'a> {
    pub queue: Queue,
    pub feed: Box<dyn Feed + Send + 'a>,
    /// `None` is one axis, as long as the feed.
    pub shape: Option<Vec<u64>>,
    pub order: Order,
    pub progress: Box<dyn FnMut(u64) + Send + 'a>,
}

#[doc(hidden)]
impl<'a, T> From<Stream<'a, T>> for StreamParts<'a> {
    fn from(stream: Stream<'a, T>) -> Self {
        stream.parts
    }
}

impl<'a, T: Element> Stream<'a, T> {
    fn new(queue: &Queue, feed: impl Feed + Send + 'a) -> Self {
        let (queue, feed, progress) = (queue.clone(), Box::new(feed), Box::new(|_| ()));
        Self {
            parts: StreamParts { queue, feed, shape: None, order: Order::RowMajor, progress },
            element: PhantomData,
        }
    }

    /// The elements of `values`.
    pub fn from_slice(queue: &Queue, values: &'a [T]) -> Self {
        Self::new(queue, SliceFeed(values)).with_shape([values.len() as u64])
    }

    /// Elements as little-endian bytes. With a [shape](Self::with_shape), what follows them stays
    /// unread. Reads block the task that polls the reduction.
    pub fn from_reader(queue: &Queue, reader: impl Read + Send + 'a) -> Self {
        Self::new(queue, ReaderFeed::new(reader, size_of::<T>()))
    }

    /// The elements of `chunks`, which may have any lengths.
    pub fn from_chunks<I>(queue: &Queue, chunks: I) -> Self
    where
        I: IntoIterator<Item: AsRef<[T]> + Send + 'a, IntoIter: Send + 'a>,
    {
        Self::new(queue, ChunkFeed::new(chunks.into_iter().fuse()))
    }

    /// The elements and shape of an ndarray view of any layout.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray<D: ndarray::Dimension + 'a>(
        queue: &Queue,
        array: ndarray::ArrayView<'a, T, D>,
    ) -> Self {
        let shape: Vec<_> = array.shape().iter().map(|&len| len as u64).collect();
        if let Some(values) = array.to_slice() {
            return Self::from_slice(queue, values).with_shape(shape);
        }
        let mut values = array.into_iter().copied();
        let chunks =
            std::iter::repeat_with(move || values.by_ref().take(1 << 16).collect::<Vec<_>>());
        Self::from_chunks(queue, chunks.take_while(|chunk| !chunk.is_empty())).with_shape(shape)
    }

    /// Says that the elements are a row-major array of this shape.
    pub fn with_shape(self, shape: impl AsRef<[u64]>) -> Self {
        self.with_shape_in(shape, Order::RowMajor)
    }

    /// Says that the elements are an array in this order. Column-major data can be reduced over
    /// several axes only by an operator that commutes.
    pub fn with_shape_in(self, shape: impl AsRef<[u64]>, order: Order) -> Self {
        Self {
            parts: StreamParts { shape: Some(shape.as_ref().to_vec()), order, ..self.parts },
            element: PhantomData,
        }
    }

    /// Calls `progress` after each block, with the number of elements that are done.
    pub fn on_progress(self, progress: impl FnMut(u64) + Send + 'a) -> Self {
        Self {
            parts: StreamParts { progress: Box::new(progress), ..self.parts },
            element: PhantomData,
        }
    }

    /// Describes the reduction of all elements.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let table = Stream::from_slice(&queue, &[3u8, 1, 4, 1, 5, 9]).with_shape([2, 3]);
    /// assert_eq!(table.reduce(Max).axes([0]).wait()?.as_slice(), [3, 5, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reduce<Op: Operator<T>>(self, operator: Op) -> StreamReduction<'a, T, Op::Output> {
        let request = describe(&operator).map(|operator| StreamRequest {
            shape: self.parts.shape.clone(),
            order: self.parts.order,
            ..StreamRequest::new(&self.parts.queue, operator)
        });
        StreamReduction { stream: self, request, output: PhantomData }
    }
}

/// The reduction of a [`Stream`] to one `O`. Await it.
///
/// # Errors
/// Those of a [`Reduction`](crate::Reduction); [`Read`](wycl_runtime::Error::Read) if the data
/// fails, ends early, or goes on past its shape.
#[must_use = "a reduction runs only when it is awaited"]
pub struct StreamReduction<'a, T, O> {
    stream: Stream<'a, T>,
    request: Result<StreamRequest>,
    output: PhantomData<fn() -> O>,
}

/// The reduction of a [`Stream`] along axes, with the errors of a [`StreamReduction`]. Await it.
#[must_use = "a reduction runs only when it is awaited"]
#[derive(Debug)]
pub struct ArrayStreamReduction<'a, T, O>(StreamReduction<'a, T, O>);

impl<'a, T: Element, O: Element> StreamReduction<'a, T, O> {
    /// Reduces only along `axes`. The result must fit in the host's memory.
    pub fn axes(self, axes: impl AsRef<[i32]>) -> ArrayStreamReduction<'a, T, O> {
        ArrayStreamReduction(
            self.changed(|request| request.grouping = Grouping::Axes(axes.as_ref().to_vec())),
        )
    }

    /// Reduces without finishing, for data that starts at `first_index` of a larger whole.
    pub fn partial(self, first_index: u64) -> StreamPending<'a, Partial<T>> {
        StreamPending(Box::pin(async move {
            index_range(first_index, 0)?;
            let operator = self.request.clone()?.operator;
            let unfinished = self.changed(|request| {
                (request.operator, request.first_index) = (operator.unfinished(), first_index)
            });
            let (_, accumulator, count) = unfinished.run().await?;
            Ok(Partial::new(&operator, [index_range(first_index, count)?], accumulator))
        }))
    }

    /// Runs the reduction, and blocks for its result.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<O> {
        self.into_future().wait()
    }

    fn changed(mut self, change: impl FnOnce(&mut StreamRequest)) -> Self {
        self.request.iter_mut().next().map(change);
        self
    }

    async fn run(mut self) -> Result<(Vec<u64>, Vec<u8>, u64)> {
        self.request?.run(&mut *self.stream.parts.feed, &mut *self.stream.parts.progress).await
    }
}

impl<T: Element, O: Element> ArrayStreamReduction<'_, T, O> {
    /// Keeps each reduced axis, with length 1.
    pub fn keepdims(self) -> Self {
        Self(self.0.changed(|request| request.keepdims = true))
    }

    /// Runs the reduction, and blocks for its result.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.into_future().wait()
    }
}

impl<'a, T: Element, O: Element> IntoFuture for StreamReduction<'a, T, O> {
    type Output = Result<O>;
    type IntoFuture = StreamPending<'a, O>;

    fn into_future(self) -> Self::IntoFuture {
        StreamPending(Box::pin(async move { Ok(O::read_bytes(&self.run().await?.1)) }))
    }
}

impl<'a, T: Element, O: Element> IntoFuture for ArrayStreamReduction<'a, T, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = StreamPending<'a, Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        StreamPending(Box::pin(async move {
            let (shape, bytes, _) = self.0.run().await?;
            Ok(array_of(shape, try_decode(&bytes)?))
        }))
    }
}

/// The data and the operator, which other verbs start from.
pub fn parts_of<'a, T, O>(reduction: StreamReduction<'a, T, O>) -> (StreamParts<'a>, Result<Spec>) {
    (reduction.stream.parts, reduction.request.map(|request| request.operator))
}

impl<T> fmt::Debug for Stream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("shape", &self.parts.shape)
            .field("order", &self.parts.order)
            .finish_non_exhaustive()
    }
}

impl<T, O> fmt::Debug for StreamReduction<'_, T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StreamReduction").field(&self.stream).finish()
    }
}
