//! The verbs of wycl that go by indices: take, scatter, search, repeat and join. Each is made of maps and other calls.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod indices;
mod join;
mod repeat;
mod scatter;
mod search;
mod take;

pub use indices::Subscript;
pub use join::Joining;
pub use repeat::Repeating;
pub use scatter::Scattering;
pub use search::Searching;
pub use take::Taking;
use wycl_engine::internal::expression_of;
use wycl_engine::{Expression, Integer, Offset, Source};
use wycl_runtime::Element;
use wycl_runtime::internal::encode;

/// Any [`Source`], which can be indexed, searched, repeated and joined. Each method only describes the work, which runs once
/// its results are given a place.
pub trait Indexing<T: Element>: Source<T> {
    /// Describes the elements at row-major `indices`, in the shape of those, as NumPy's `take`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (table, indices) = (queue.upload(&[10u8, 11, 20, 21, 30, 31])?, queue.upload(&[2u32, 0])?);
    /// assert_eq!(*table.take(&indices).wait()?, [20, 10]);
    /// assert_eq!(*table.view([3, 2])?.take(&indices).axis(0).wait()?, [30, 31, 10, 11]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn take<I: Subscript>(&self, indices: impl Source<I>) -> Taking<T> {
        Taking::of("take", self.graph(), indices.graph(), None)
    }

    /// Describes, in each line along `axis`, the elements at that line's own `indices`, as NumPy's `take_along_axis`. They
    /// have the source's rank, and broadcast with its other axes.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (scores, names) = (queue.upload(&[1.0f32, 5.0, 7.0, 2.0])?, queue.upload(b"abcd")?);
    /// let best = scores.view([2, 2])?.reduce(ArgMax).axis(-1).keepdims();
    /// assert_eq!(*names.view([2, 2])?.take_along(best, -1).wait()?, *b"bc");
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn take_along<I: Subscript>(&self, indices: impl Source<I>, axis: i32) -> Taking<T> {
        Taking::of("take_along", self.graph(), indices.graph(), Some(axis))
    }

    /// Describes the elements moved `by` places toward the end of `axis`, as pandas' `shift`. The places that they leave
    /// get `fill`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let times = queue.upload(&[3u32, 5, 9])?;
    /// let gaps = times.zip(times.shift(0, 1, 0)).map(gpu!(|(now, before): (u32, u32)| now - before));
    /// assert_eq!(*gaps.wait()?, [3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn shift(&self, axis: i32, by: i64, fill: T) -> Expression<T> {
        expression_of(take::shift(self.graph(), axis, by, encode(&[fill]).into_owned()))
    }

    /// Describes this source with `values` at row-major `indices`, as after NumPy's `out.flat[indices] = values`. The values
    /// broadcast to the shape that [`take`](Indexing::take) would give. Of equal indices, the last wins.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (out, indices) = (queue.upload(&[1u32, 2, 3])?, queue.upload(&[2i64, 0, 2])?);
    /// out.scatter(&indices, queue.upload(&[7, 8, 9])?).write_to(&out)?; // in place
    /// assert_eq!(out.download().wait()?, [8, 2, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn scatter<I: Subscript>(
        &self,
        indices: impl Source<I>,
        values: impl Source<T>,
    ) -> Scattering<T> {
        Scattering::of("scatter", [self.graph(), indices.graph(), values.graph()], None)
    }

    /// The same for the elements that [`take_along`](Indexing::take_along) would give, as NumPy's `put_along_axis`.
    #[track_caller]
    fn scatter_along<I: Subscript>(
        &self,
        indices: impl Source<I>,
        values: impl Source<T>,
        axis: i32,
    ) -> Scattering<T> {
        Scattering::of("scatter_along", [self.graph(), indices.graph(), values.graph()], Some(axis))
    }

    /// Describes, for each of `needles`, how many of these sorted keys go before it, as NumPy's `searchsorted`. If the keys
    /// have several axes, each row along the last is searched for its own row of needles.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (sorted, needles) = (queue.upload(&[1.0f32, 3.0, 3.0, 8.0])?, queue.upload(&[3.0, 9.0])?);
    /// assert_eq!(*sorted.search(&needles).wait()?, [1, 4]);
    /// assert_eq!(*sorted.search(&needles).right().indices::<u32>().wait()?, [3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn search(&self, needles: impl Source<T>) -> Searching<u64> {
        Searching::of(self.graph(), needles.graph())
    }

    /// Describes where each key from 0 to `groups` starts among these sorted ones, which have rank 1. Those are the
    /// `groups + 1` offsets of the groups' segments.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// assert_eq!(*queue.upload(&[0u8, 0, 2])?.group_offsets::<u32>(3).wait()?, [0, 2, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn group_offsets<I: Offset>(&self, groups: u64) -> Expression<I>
    where
        T: Integer,
    {
        expression_of(search::group_offsets::<I>(self.graph(), groups))
    }

    /// Describes whether each element is among those of `set`, as NumPy's `isin`. The set may be in any order. NaN is in
    /// none.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let ids = queue.upload(&[4u64, 9, 7])?;
    /// assert_eq!(*ids.select(ids.isin(queue.upload(&[7, 4])?)).wait()?, [4, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn isin(&self, set: impl Source<T>) -> Expression<bool> {
        expression_of(search::isin(self.graph(), set.graph()))
    }

    /// Describes as many copies of each element as `counts` says, as NumPy's `repeat`. There is a count for each element, or
    /// one for all. The number of copies is found on the device, and may be at most `capacity`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let copies = queue.upload(b"abc")?.repeat(queue.upload(&[2u32, 0, 1])?, 100);
    /// assert_eq!(*copies.sources::<u32>().zip(copies.ranks::<u32>()).wait()?, [(0, 0), (0, 1), (2, 0)]);
    /// assert_eq!(*copies.wait()?, *b"aac");
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn repeat<C: Integer>(&self, counts: impl Source<C>, capacity: u64) -> Repeating<T> {
        Repeating::by_counts(self.graph(), counts.graph(), capacity)
    }

    /// The same, where element `i` has `offsets[i + 1] - offsets[i]` copies.
    #[track_caller]
    fn repeat_by_offsets<J: Offset>(&self, offsets: impl Source<J>, capacity: u64) -> Repeating<T> {
        Repeating::by_offsets(self.graph(), offsets.graph(), capacity)
    }

    /// Describes the pairs of row-major indices at which these keys equal the `right` ones, ordered by the left index and
    /// then by the right. Their number is found on the device, and may be at most `capacity`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (buyers, customers) = (queue.upload(&[9u32, 5, 7])?, queue.upload(&[7, 9, 7])?);
    /// let (left, right) = buyers.join(&customers, 10).wait()?;
    /// assert_eq!((&*left, &*right), (&[0, 2, 2][..], &[1, 0, 2][..]));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn join(&self, right: impl Source<T>, capacity: u64) -> Joining<u64> {
        Joining::of("join", [self.graph(), right.graph()], capacity, false)
    }

    /// The same, where a key with no match has one pair too. Its right index has all bits set.
    #[track_caller]
    fn left_join(&self, right: impl Source<T>, capacity: u64) -> Joining<u64> {
        Joining::of("left_join", [self.graph(), right.graph()], capacity, true)
    }
}

impl<T: Element, S: Source<T> + ?Sized> Indexing<T> for S {}

/// The same without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::indices::{Indices, POSITION, with_keeps};
    pub use crate::join::Join;
    pub use crate::repeat::{Repeat, counts_between};
    pub use crate::scatter::Scatterer;
    pub use crate::search::{Search, group_offsets, isin};
    pub use crate::take::{Take, shift};
}
