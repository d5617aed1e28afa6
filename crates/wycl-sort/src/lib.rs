//! The sorts of wycl, and what else depends on the order of values: unique values, top-k and quantiles.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod keys;
mod planner;
mod quantile;
mod segments;
mod sort;
mod take;
mod top;
mod unique;

use wycl_engine::internal::AsSource;
use wycl_engine::{Expression, Prefix, Scalar};
use wycl_runtime::{Buffer, View};

pub use quantile::{Interpolation, Quantile, Quantiles};
pub use sort::{PairSorting, Sorting};
pub use top::Top;
pub use unique::{Unique, UniqueCounts};

/// Scalars on a device that can be put in order: a [`Buffer`], a [`View`], a [`Prefix`] or an [`Expression`].
///
/// NaN of either sign is the largest value, −0 and +0 tie, and elements that tie keep the order of their
/// indices. Each method only describes the work, which runs once its results are given a place.
pub trait Sort<T: Scalar>: AsSource<T> {
    /// Describes all elements in ascending order, as NumPy's `sort(x, axis=None, stable=True)`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let depths = queue.upload(&[3.0f32, 1.0, 2.0])?;
    /// assert_eq!(depths.sort().descending().wait()?.as_slice(), [3.0, 2.0, 1.0]);
    /// let colours = queue.upload(&[[255u8, 0, 0], [0, 255, 0], [0, 0, 255]])?;
    /// assert_eq!(depths.sort().values(&colours).wait()?.as_slice()[0], [0, 255, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn sort(&self) -> Sorting<T, T> {
        Sorting::of(self.source())
    }

    /// Describes the indices of the elements in ascending order. For 32 bits, add
    /// [`.indices::<u32>()`](Sorting::indices).
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[7u8, 2, 7, 1])?;
    /// assert_eq!(x.argsort().wait()?.as_slice(), [3, 1, 0, 2]);
    /// assert_eq!(x.view([2, 2])?.argsort().axis(0).wait()?.as_slice(), [0, 1, 1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn argsort(&self) -> Sorting<T, u64> {
        self.sort().indices()
    }

    /// Describes the different values in ascending order, as NumPy's `unique`. Elements that tie count as one
    /// value, which has the bits of the first of them.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (values, counts) = queue.upload(&[7i32, -2, 7])?.unique().with_counts::<u32>().wait()?;
    /// assert_eq!((values.as_slice(), counts.as_slice()), (&[-2, 7][..], &[1, 2][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn unique(&self) -> Unique<T> {
        Unique::of(self.source())
    }

    /// Describes the `k` largest elements and their indices, best first.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (values, indices) = queue.upload(&[3.0f32, 9.0, 4.0, 9.0])?.top(3).wait()?;
    /// assert_eq!((values.as_slice(), indices.as_slice()), (&[9.0, 9.0, 4.0][..], &[1, 3, 2][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn top(&self, k: u64) -> Top<T, u64> {
        Top::of(self.source(), k)
    }

    /// Describes the middle value, or the mean of the two in the middle, as NumPy's `median`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[4u8, 1, 90, 3])?;
    /// assert_eq!(x.median().wait()?, 3.5);
    /// assert_eq!(x.view([2, 2])?.median().axes([0]).wait()?.as_slice(), [47.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn median(&self) -> Quantile<T::Mean> {
        Quantile::median(self.source())
    }

    /// Describes the value below which the share `q` of the elements lies, as NumPy's `quantile`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, Interpolation};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[10.0f32, 20.0, 30.0])?;
    /// assert_eq!(x.quantile(0.75).wait()?, 25.0);
    /// assert_eq!(x.quantile(0.75).method(Interpolation::Lower).wait()?, 20.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn quantile(&self, q: f64) -> Quantile<T::Mean> {
        Quantile::of(self.source(), q)
    }

    /// Describes the element at the quantile `q`, in its own type and so with all of its bits. Of two neighbours it is
    /// the lower, unless [`method`](Quantile::method) asks for the higher or the nearest; other methods are an error.
    /// Integers have no NaN, so with no element it is what [`Min`](wycl_engine::Min) would give.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, Interpolation};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[u64::MAX - 1, 5])?;
    /// assert_eq!(x.quantile_element(0.5).wait()?, 5);
    /// assert_eq!(x.quantile_element(0.5).method(Interpolation::Higher).wait()?, u64::MAX - 1);
    /// # Ok::<(), Error>(())
    /// ```
    fn quantile_element(&self, q: f64) -> Quantile<T> {
        Quantile::element(self.source(), q)
    }

    /// Describes several quantiles. They lie along a new first axis of the results.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[10.0f32, f32::NAN, 30.0])?;
    /// assert_eq!(x.quantiles([0.0, 0.5]).skip_nan().wait()?.as_slice(), [10.0, 20.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn quantiles(&self, qs: impl AsRef<[f64]>) -> Quantiles<T::Mean> {
        Quantiles::of(self.source(), qs.as_ref())
    }
}

impl<T: Scalar> Sort<T> for Buffer<T> {}
impl<T: Scalar> Sort<T> for View<T> {}
impl<T: Scalar> Sort<T> for Prefix<T> {}
impl<T: Scalar> Sort<T> for Expression<T> {}

/// The same without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::keys::{
        Keys, bits_of, bits_type, declare_element, masked_by, scalar_of, with_mask,
    };
    pub use crate::quantile::{Method, QuantileRequest};
    pub use crate::sort::{Carried, Pairs, SortRequest, Values};
    pub use crate::take::Take;
    pub use crate::top::TopRequest;
    pub use crate::unique::UniqueRequest;
}
