//! Reductions of data on the host, of any size, in bounded memory.

mod blocks;
mod calls;
mod cascade;
mod feed;
mod flow;
mod pending;
mod reduce;

use std::fmt;
use std::io::Read;
use std::marker::PhantomData;

pub use blocks::lens_of;
pub use cascade::Cascade;
use feed::{ChunkFeed, SliceFeed};
pub use feed::{Feed, ReaderFeed, Shelf, ended_early};
pub use flow::{BLOCK_BYTES, Flow, RawStream, StreamMask, StreamOperands};
pub use pending::{StreamPending, stream_pending};
pub use reduce::reduce_stream;
use wycl_engine::internal::{Grouping, Spec, describe};
use wycl_engine::{Offset, Operator};
use wycl_runtime::internal::decoded;
use wycl_runtime::{Array, Element, Order, Queue, Result};

use crate::Partial;
use crate::partial::index_range;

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
pub struct Stream<'a, T>(RawStream<'a>, PhantomData<fn() -> T>);

#[doc(hidden)]
impl<'a, T> From<Stream<'a, T>> for RawStream<'a> {
    fn from(stream: Stream<'a, T>) -> Self {
        stream.0
    }
}

/// What says which elements of a [`Stream`] count: a closure from `gpu!` that gives a `bool` for an element, WGSL that
/// does so for `x`, or a stream of `bool` with the same shape and order.
pub trait StreamCondition<'a>: Into<StreamMask<'a>> {}

impl<'a> StreamCondition<'a> for &str {}
impl<'a> StreamCondition<'a> for Stream<'a, bool> {}

impl From<&str> for StreamMask<'_> {
    fn from(predicate: &str) -> Self {
        Self::Predicate(predicate.into())
    }
}

#[doc(hidden)]
impl<'a> From<Stream<'a, bool>> for StreamMask<'a> {
    fn from(bools: Stream<'a, bool>) -> Self {
        Self::Bools(bools.0)
    }
}

impl<'a, T: Element> Stream<'a, T> {
    fn new(queue: &Queue, feed: impl Feed + 'a) -> Self {
        Self(RawStream::new(queue, feed, T::element_type()), PhantomData)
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
        Self(RawStream { shape: Some(shape.as_ref().to_vec()), order, ..self.0 }, PhantomData)
    }

    /// Calls `progress` after each block, with the number of elements that are done.
    pub fn on_progress(self, progress: impl FnMut(u64) + Send + 'a) -> Self {
        Self(RawStream { progress: Box::new(progress), ..self.0 }, PhantomData)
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
        let operands = StreamOperands::of(self.0);
        StreamReduction { operands, operator: describe(&operator), types: PhantomData }
    }
}

/// The reduction of a [`Stream`] to one `O`. Await it.
///
/// # Errors
/// Those of a [`Reduction`](crate::Reduction); [`Read`](wycl_runtime::Error::Read) if the data
/// fails, ends early, or goes on past its shape.
#[must_use = "a reduction runs only when it is awaited"]
pub struct StreamReduction<'a, T, O> {
    operands: StreamOperands<'a>,
    operator: Result<Spec>,
    types: PhantomData<fn(T) -> O>,
}

/// The reduction of a [`Stream`] along axes or over segments, with the errors of a [`StreamReduction`]. Await it. The
/// results must fit in the host's memory.
#[must_use = "a reduction runs only when it is awaited"]
pub struct ArrayStreamReduction<'a, T, O> {
    operands: StreamOperands<'a>,
    operator: Result<Spec>,
    types: PhantomData<fn(T) -> O>,
}

impl<'a, T: Element, O: Element> StreamReduction<'a, T, O> {
    /// Reduces only along `axis`.
    pub fn axis(self, axis: i32) -> ArrayStreamReduction<'a, T, O> {
        self.axes([axis])
    }

    /// Reduces only along `axes`.
    pub fn axes(self, axes: impl AsRef<[i32]>) -> ArrayStreamReduction<'a, T, O> {
        self.by(Grouping::Axes(axes.as_ref().to_vec()))
    }

    /// Reduces each range `offsets[i]..offsets[i + 1]` of a stream of rank 1. What follows the last stays unread.
    pub fn segments<I: Offset>(self, offsets: &[I]) -> ArrayStreamReduction<'a, T, O> {
        self.by(Grouping::Segments(offsets.iter().map(|&offset| offset.into()).collect()))
    }

    /// Reduces without finishing, for data that starts at `first_index` of a larger whole.
    pub fn partial(self, first_index: u64) -> StreamPending<'a, Partial<T>> {
        stream_pending(async move {
            let operator = index_range(first_index, 0).and(self.operator)?;
            let (_, accumulator, count) =
                reduce_stream(self.operands, &operator.unfinished(), first_index).await?;
            Ok(Partial::new(&operator, [index_range(first_index, count)?], accumulator))
        })
    }

    fn by(self, grouping: Grouping<(), Vec<i128>>) -> ArrayStreamReduction<'a, T, O> {
        let Self { operands, operator, types } = self;
        ArrayStreamReduction { operands: StreamOperands { grouping, ..operands }, operator, types }
    }

    async fn results(self) -> Result<O> {
        Ok(self.by(Grouping::Whole).await?[0])
    }
}

impl<T: Element, O: Element> ArrayStreamReduction<'_, T, O> {
    /// Keeps each reduced axis, with length 1.
    pub fn keepdims(mut self) -> Self {
        self.operands.keepdims = true;
        self
    }

    async fn results(self) -> Result<Array<O>> {
        let (shape, bytes, _) = reduce_stream(self.operands, &self.operator?, 0).await?;
        decoded(shape, &bytes)
    }
}

crate::stream_call!(StreamReduction<T, O> gives O, mask);
crate::stream_call!(ArrayStreamReduction<T, O> gives Array<O>, mask);

/// What other verbs start from.
pub fn parts_of<'a, T, O>(
    reduction: StreamReduction<'a, T, O>,
) -> (StreamOperands<'a>, Result<Spec>) {
    (reduction.operands, reduction.operator)
}

impl<T> fmt::Debug for Stream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stream").field(&self.0.shape).field(&self.0.order).finish()
    }
}
