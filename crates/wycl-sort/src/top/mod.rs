//! Top-k as users write it, with its Rust types.

mod request;
mod selection;
mod stream;

use std::marker::PhantomData;

pub use request::Topping;
pub use stream::{StreamTop, TopStream, top_stream};
use wycl_engine::Offset;
use wycl_engine::internal::{Built, Draft, endings, options};
use wycl_runtime::Element;

/// The first k elements `T` of a stable sort, and their indices `I`. Await it, send its results elsewhere, or
/// [split](Top::split) it into sources.
///
/// The results have the source's shape, with k in place of the axes that are taken together, where the last of those was.
/// Over segments they have a row for each.
///
/// A mask, a segment or a length on the device may leave fewer than k elements. Each of the remaining indices
/// then has all bits set, and each value is NaN, or the integer that would come last.
///
/// # Errors
/// Those of a [`Sorting`](crate::Sorting), and [`InvalidArgument`](wycl_runtime::Error::InvalidArgument) for a k above the
/// length of the source or its axes. The source may span bindings.
#[must_use = "a top-k runs only once its results are given a place"]
#[derive(Clone)]
pub struct Top<T, I>(Draft<Topping>, PhantomData<fn() -> (T, I)>);

impl<T: Element, I: Element> Top<T, I> {
    #[track_caller]
    pub(crate) fn of(source: Built, k: u64) -> Self {
        Self(Draft::new("top", source, |_| Ok(Topping::largest(k))), PhantomData)
    }

    options!(axes -> Top<T, I>, segments -> Top<T, I>, mask, skip_nan, keepdims);

    /// Takes the smallest elements, smallest first.
    pub fn smallest(self) -> Self {
        Self(self.0.with(|top| top.wants_smallest = true), PhantomData)
    }

    /// Gives the indices as `J`.
    pub fn indices<J: Offset>(self) -> Top<T, J> {
        Top(self.0.with(|top| top.index_type = J::element_type()), PhantomData)
    }
}

endings!(Top<T: Element, I: Element> gives two View, values: T, indices: I);
