//! The sorts of wycl, and what else depends on the order of values: unique values, groups, top-k and quantiles.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod grouped;
mod groups;
mod keys;
mod parts;
mod planner;
mod quantile;
mod scatter;
mod segments;
mod sort;
mod take;
mod top;
mod unique;

use wycl_engine::{Scalar, Source};
use wycl_runtime::Element;

pub use grouped::Grouped;
pub use quantile::{Interpolation, Quantile, Quantiles};
use quantile::{Method, Quantiling};
pub use sort::{PairSorting, Sorting};
pub use top::{StreamTop, Top, TopStream};
pub use unique::{Unique, UniqueAll, UniqueCounts};

/// Any [`Source`], which can be put in order.
///
/// NaN of either sign is the largest value, −0 and +0 tie, and elements that tie keep the order of their
/// indices. Tuples, arrays and structs compare part by part. Each method only describes the work, which runs once its
/// results are given a place.
pub trait Sort<T: Element>: Source<T> {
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
    #[track_caller]
    fn sort(&self) -> Sorting<T, T> {
        Sorting::of("sort", self.graph())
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
    #[track_caller]
    fn argsort(&self) -> Sorting<T, u64> {
        Sorting::<T, T>::of("argsort", self.graph()).indices()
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
    #[track_caller]
    fn unique(&self) -> Unique<T> {
        Unique::of(self.graph())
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
    #[track_caller]
    fn top(&self, k: u64) -> Top<T, u64>
    where
        T: Scalar,
    {
        Top::of(self.graph(), k)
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
    #[track_caller]
    fn median(&self) -> Quantile<T::Mean>
    where
        T: Scalar,
    {
        Quantile::of("median", self.graph(), Quantiling::median())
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
    #[track_caller]
    fn quantile(&self, q: f64) -> Quantile<T::Mean>
    where
        T: Scalar,
    {
        Quantile::of("quantile", self.graph(), Quantiling::at(q))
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
    #[track_caller]
    fn quantile_element(&self, q: f64) -> Quantile<T>
    where
        T: Scalar,
    {
        let verb = Quantiling { method: Method::Lower, gives_elements: true, ..Quantiling::at(q) };
        Quantile::of("quantile_element", self.graph(), verb)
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
    #[track_caller]
    fn quantiles(&self, qs: impl AsRef<[f64]>) -> Quantiles<T::Mean>
    where
        T: Scalar,
    {
        Quantiles::of(self.graph(), Quantiling::at_all(qs.as_ref()))
    }
}

impl<T: Element, S: Source<T> + ?Sized> Sort<T> for S {}

/// The same without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::grouped::{GroupBy, Summary, grouped};
    pub use crate::groups::Groups;
    pub use crate::keys::{Keys, bits_of, bits_type, declare_element, with_mask};
    pub use crate::parts::{Direction, Word};
    pub use crate::quantile::{Method, Quantiling, draft_of_quantile, draft_of_quantiles};
    pub use crate::scatter::Scatter;
    pub use crate::segments::checked_bounds;
    pub use crate::sort::{AnySorter, Ordered, Pairs, Sorter, Values};
    pub use crate::take::Take;
    pub use crate::top::{Topping, top_stream};
    pub use crate::unique::{AnyUniquing, Uniquing};
}
