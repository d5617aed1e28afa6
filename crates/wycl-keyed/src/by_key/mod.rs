//! Reductions by key as users write them, with their Rust types.

mod cell;
mod few;
mod request;
mod rows;
mod sorted;

use std::marker::PhantomData;

pub use request::{ByKeys, placed};
pub(crate) use sorted::with_indices;
use wycl_argmax::{Extremum, Index};
use wycl_engine::internal::{Draft, Grouping, endings, expression_of, options};
use wycl_engine::{Expression, Scalar, Source};
use wycl_reduce::Reduction;
use wycl_reduce::internal::draft_of;
use wycl_runtime::Element;
use wycl_runtime::internal::{Origin, blaming};
use wycl_sort::Grouped;
use wycl_sort::internal::{GroupBy, grouped};

use crate::group_by::Folding;
use crate::runs::{ByRuns, RunReduction};

/// What can name a group: an integer, a `bool`, or the index that `ArgMin` or `ArgMax` gives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot name a group",
    note = "keys are integers; `map` other values to those, or count them with `histogram`"
)]
pub trait Key: Element + sealed::Key {}

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl Key for $key {}
        impl sealed::Key for $key {}
    )*};
}

keys!(bool, u8, i8, u16, i16, u32, i32, u64, i64, Index);
impl<T: Scalar> Key for Extremum<T> {}
impl<T: Scalar> sealed::Key for Extremum<T> {}

mod sealed {
    pub trait Key {}

    pub trait Reduction {}
    impl<T, O> Reduction for super::Reduction<T, O> {}
}

/// A [`Reduction`] of elements `T` to `O`, which keys can split into groups.
pub trait ByKey<T: Element, O: Element>: sealed::Reduction {
    /// Gives a result for each of `groups`, from the elements whose key is that group's number. The keys may be in
    /// any order. Their shape is that of the source's first axes, and any further axes are kept, so that the results
    /// have the shape `[groups, those axes]`.
    ///
    /// A group's result is that of its elements in the order of their indices, and an operator sees each element's
    /// position among the keys as its index.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (sales, shops) = (queue.upload(&[5.0f32, 2.0, 1.0, 4.0])?, queue.upload(&[2u8, 0, 2, 0])?);
    /// assert_eq!(sales.reduce(Sum).by_key(&shops, 3).wait()?.as_slice(), [6.0, 0.0, 6.0]);
    /// let rows = sales.view([2, 2])?.reduce(Max).by_key(shops.slice(..2)?, 3).wait()?;
    /// assert_eq!(rows.get([2, 0]), Some(&5.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn by_key<K: Key>(self, keys: impl Source<K>, groups: u64) -> KeyedReduction<T, O>;

    /// Gives the first key and a result for each run of equal neighbours among `keys`, which may be of any type. They
    /// and the source have rank 1, and the same length. An operator sees an element's position as its index.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (x, keys) = (queue.upload(&[1u32, 2, 3, 4])?, queue.upload(&[-7i64, -7, 9, -7])?);
    /// let (keys, sums) = x.reduce(Sum).by_runs(&keys).wait()?;
    /// assert_eq!((keys.as_slice(), sums.as_slice()), (&[-7, 9, -7][..], &[3, 3, 4][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn by_runs<K: Element>(self, keys: impl Source<K>) -> RunReduction<K, O>;

    /// Gives each different key of `keys`, and a result for the elements that have it. The keys may be of any type, in any
    /// order and however sparse. Their shape, and the index that an operator sees, are as for [`ByKey::by_key`].
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (years, shops) = (queue.upload(&[2026u16, 2025, 2026])?, queue.upload(&[1u64 << 50, 7, 1 << 50])?);
    /// let (groups, totals) = queue.upload(&[2.0f32, 3.0, 4.0])?.reduce(Sum).group_by((&years, &shops)).wait()?;
    /// assert_eq!((&*groups, &*totals), (&[(2025, 7), (2026, 1 << 50)][..], &[3.0, 6.0][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn group_by<K: Element>(self, keys: impl Source<K>) -> Grouped<K, O>;
}

impl<T: Element, O: Element> ByKey<T, O> for Reduction<T, O> {
    #[track_caller]
    fn by_key<K: Key>(self, keys: impl Source<K>, groups: u64) -> KeyedReduction<T, O> {
        let draft = draft_of(self).turned("by_key", |reduction, operands| {
            operands.grouping = Grouping::Keys(keys.graph()?);
            Ok(ByKeys::new(reduction.operator.clone(), groups))
        });
        KeyedReduction(draft, PhantomData)
    }

    #[track_caller]
    fn by_runs<K: Element>(self, keys: impl Source<K>) -> RunReduction<K, O> {
        let draft = draft_of(self).turned("by_runs", |reduction, operands| {
            operands.grouping = Grouping::Runs(keys.graph()?);
            Ok(ByRuns(reduction.operator.clone()))
        });
        RunReduction(draft, PhantomData)
    }

    #[track_caller]
    fn group_by<K: Element>(self, keys: impl Source<K>) -> Grouped<K, O> {
        grouped(draft_of(self).turned("group_by", |reduction, operands| {
            GroupBy::new(operands, keys.graph(), Folding(reduction.operator.clone()))
        }))
    }
}

/// The reduction of elements `T` to an `O` for each group. Await it, send its results elsewhere, or use it as a source.
///
/// # Errors
/// Those of a [`Reduction`], and [`InvalidShape`](wycl_runtime::Error::InvalidShape) for keys that do not fit the source.
/// A key that names no group gives [`InvalidKey`](wycl_runtime::Error::InvalidKey) when the results are read, unless a
/// mask leaves its element out.
#[must_use = "a reduction runs only once its results are given a place"]
#[derive(Clone)]
pub struct KeyedReduction<T, O>(Draft<ByKeys>, PhantomData<fn(T) -> O>);

impl<T: Element, O: Element> KeyedReduction<T, O> {
    options!(mask, skip_nan);

    /// Leaves out each element whose key names no group, such as −1 or an index that is none.
    pub fn skip_invalid_keys(self) -> Self {
        Self(self.0.with(|verb| verb.skips_invalid_keys = true), PhantomData)
    }

    /// Starts each result from its own element of `base`, as `init` does from one value. Written to `base` itself, that is
    /// PyTorch's `index_add_`. The operator must take `init`, and `base` must broadcast to the results' shape.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (totals, shops) = (queue.upload(&[10.0f32, 20.0, 30.0])?, queue.upload(&[2u32, 0, 2])?);
    /// queue.upload(&[1.0f32, 2.0, 3.0])?.reduce(Sum).by_key(&shops, 3).onto(&totals).write_to(&totals)?;
    /// assert_eq!(totals.download().wait()?, [12.0, 20.0, 34.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn onto(self, base: impl Source<O>) -> Expression<O> {
        expression_of(blaming(Origin::of("onto"), || {
            let call = self.0.typed()?;
            call.verb.onto(&call.operands, &base.graph()?)
        }))
    }
}

endings!(KeyedReduction<T: Element, O: Element> gives View<O>);
