//! Reductions and quantiles over sliding windows.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod blocks;
mod fold;
mod geometry;
mod kernels;
mod padding;
mod planner;
mod stream;
mod verb;

use std::marker::PhantomData;

use geometry::Geometry;
pub use geometry::Lens;
pub use stream::StreamWindows;
use verb::{Summary, Windowing};
use wycl_engine::internal::{Draft, Grouping, Operands, Verb, endings, options};
use wycl_reduce::internal::{Reducing, draft_of, draft_of_array, parts_of};
use wycl_reduce::{ArrayReduction, Reduction, StreamReduction};
use wycl_runtime::{Element, Error};
use wycl_sort::internal::{Quantiling, draft_of_quantile, draft_of_quantiles};
use wycl_sort::{Quantile, Quantiles};

/// A reduction, a median or quantiles, which can be taken of each window of their source.
pub trait Window {
    /// The call that does so.
    type Windows;

    /// Gives a result for each window of these `lens`, which lie along the last axes unless others are named. That is
    /// NumPy's `sliding_window_view` and then the reduction.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[3.0f32, 1.0, 4.0, 1.0, 5.0, 9.0])?;
    /// assert_eq!(*x.reduce(Max).window(3).wait()?, [4.0, 4.0, 5.0, 9.0]);
    /// assert_eq!(*x.reduce(Mean).window(2).step(2).wait()?, [2.0, 2.5, 7.0]);
    /// assert_eq!(*x.view([2, 3])?.median().window([2, 2]).wait()?, [2.0, 4.5]);
    /// # Ok::<(), Error>(())
    /// ```
    fn window(self, lens: impl Lens) -> Self::Windows;
}

#[track_caller]
fn windows<V: Verb + Clone, O>(
    draft: Draft<V>,
    lens: &dyn Lens,
    summary: fn(&V) -> Summary,
) -> Windows<O> {
    let turn = |verb: &V, operands: &mut Operands| match operands.keepdims {
        true => {
            Err(Error::argument("`keepdims`", "is not for windows, which keep every axis").into())
        }
        false => Ok(Windowing::of(summary(verb), Geometry::of(lens.lens()))),
    };
    Windows(draft.turned("window", turn), PhantomData)
}

fn fold(reducing: &Reducing) -> Summary {
    Summary::Fold(reducing.operator.clone())
}

fn quantile(quantiling: &Quantiling) -> Summary {
    Summary::Quantile(quantiling.clone())
}

macro_rules! have_windows {
    ($($call:ident<$($T:ident),*> by $draft_of:ident, $summary:ident;)*) => {$(
        impl<$($T: Element),*> Window for $call<$($T),*> {
            type Windows = Windows<O>;

            #[track_caller]
            fn window(self, lens: impl Lens) -> Windows<O> {
                windows($draft_of(self), &lens, $summary)
            }
        }
    )*};
}

have_windows! {
    Reduction<T, O> by draft_of, fold;
    ArrayReduction<T, O> by draft_of_array, fold;
    Quantile<O> by draft_of_quantile, quantile;
    Quantiles<O> by draft_of_quantiles, quantile;
}

impl<'a, T: Element, O: Element> Window for StreamReduction<'a, T, O> {
    type Windows = StreamWindows<'a, O>;

    fn window(self, lens: impl Lens) -> Self::Windows {
        let ((operands, operator), geometry) = (parts_of(self), Geometry::of(lens.lens()));
        let windowing = operator.map(|operator| Windowing::of(Summary::Fold(operator), geometry));
        StreamWindows { operands, windowing, types: PhantomData }
    }
}

/// Within an `impl` that has a method `with` for its geometry, gives the options that place the windows.
macro_rules! placing {
    () => {
        /// Moves the window by so many places, and not by 1. One step serves all axes.
        pub fn step(self, steps: impl Lens) -> Self {
            self.with(|geometry| geometry.steps = steps.lens())
        }

        /// Adds so many places at both ends of each axis. They hold nothing, so a window there has fewer elements.
        pub fn padding(self, places: impl Lens) -> Self {
            self.with(|geometry| (geometry.before, geometry.after) = (places.lens(), places.lens()))
        }

        /// The same at the start alone. With one place less than the window, each element gets the window that it ends.
        pub fn padding_before(self, places: impl Lens) -> Self {
            self.with(|geometry| geometry.before = places.lens())
        }

        /// The same at the end alone.
        pub fn padding_after(self, places: impl Lens) -> Self {
            self.with(|geometry| geometry.after = places.lens())
        }
    };
}
use placing;

/// A result `O` for each window of a source, with the source's axes. Await it, send it elsewhere, or use it as a source.
///
/// An index is row-major over the whole of the window's axes, without their padding. Along a length on the device there
/// are as many results as that has windows, which may be none.
///
/// # Errors
/// Those of the call that it is made from; [`InvalidArgument`](Error::InvalidArgument) for a length or a step of 0, a window
/// that is longer than its padded axis, or lists that do not fit the axes.
#[must_use = "windows are reduced only once their results are given a place"]
#[derive(Clone)]
pub struct Windows<O>(Draft<Windowing>, PhantomData<fn() -> O>);

impl<O: Element> Windows<O> {
    options!(mask);
    placing!();

    fn with(self, change: impl FnOnce(&mut Geometry)) -> Self {
        Self(self.0.with(|windowing| change(&mut windowing.geometry)), PhantomData)
    }

    /// Lays a window of one length along `axis`, which counts from the end when negative.
    pub fn axis(self, axis: i32) -> Self {
        self.axes([axis])
    }

    /// Lays each of the window's lengths along its own of these `axes`.
    pub fn axes(self, axes: impl AsRef<[i32]>) -> Self {
        let grouping = Grouping::Axes(axes.as_ref().to_vec());
        Self(self.0.changed(|_, operands| operands.group(grouping)), PhantomData)
    }

    /// Leaves out NaN, as a mask would. Integers have none.
    pub fn skip_nan(self) -> Self {
        Self(self.0.with(Windowing::skip_nan), PhantomData)
    }
}

endings!(Windows<O: Element> gives View<O>);

/// The same without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::geometry::Geometry;
    pub use crate::stream::window_stream;
    pub use crate::verb::{Summary, Windowing};
}
