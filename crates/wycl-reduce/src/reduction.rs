//! Reductions as users write them, with their Rust types.

use std::marker::PhantomData;

use wycl_engine::internal::{Draft, describe, endings, options};
use wycl_engine::{Operator, Source};
use wycl_runtime::internal::started;
use wycl_runtime::{Element, Pending};

use crate::Partial;
use crate::request::Reducing;

/// Any [`Source`], which can be reduced.
pub trait Reduce<T: Element>: Source<T> {
    /// Describes the reduction of all elements. Nothing runs until the result is given a place.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[3.0f32, 1.0, 4.0, 1.0, 5.0, 9.0])?;
    /// assert_eq!(x.reduce((Min, Max)).wait()?, (1.0, 9.0));
    /// assert_eq!(x.view([2, 3])?.reduce(Sum).axes([1]).wait()?.as_slice(), [8.0, 15.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn reduce<Op: Operator<T>>(&self, operator: Op) -> Reduction<T, Op::Output> {
        let draft = Draft::new("reduce", self.graph(), |_| describe(&operator).map(Reducing::by));
        Reduction(draft, PhantomData)
    }
}

impl<T: Element, S: Source<T> + ?Sized> Reduce<T> for S {}

/// The reduction of elements `T` to one `O`. Await it, send its result elsewhere, or use it as a source of rank 0.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let x = queue.upload(&[1.0f32, -99.0, 5.0])?;
/// assert_eq!(x.reduce(Mean).mask("x >= 0.0").wait()?, 3.0);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`EmptyReduction`](wycl_runtime::Error::EmptyReduction),
/// [`F64Unsupported`](wycl_runtime::Error::F64Unsupported) or [`InvalidOperator`](wycl_runtime::Error::InvalidOperator).
#[must_use = "a reduction runs only once its result is given a place"]
#[derive(Clone)]
pub struct Reduction<T, O>(Draft<Reducing>, PhantomData<fn(T) -> O>);

/// A reduction along axes or over segments, to an array of `O`.
///
/// # Errors
/// Those of a [`Reduction`], and [`InvalidAxis`](wycl_runtime::Error::InvalidAxis),
/// [`RepeatedAxis`](wycl_runtime::Error::RepeatedAxis) or
/// [`InvalidOffsets`](wycl_runtime::Error::InvalidOffsets).
#[must_use = "a reduction runs only once its result is given a place"]
#[derive(Clone)]
pub struct ArrayReduction<T, O>(Draft<Reducing>, PhantomData<fn(T) -> O>);

impl<T: Element, O: Element> Reduction<T, O> {
    options!(axes -> ArrayReduction<T, O>, segments -> ArrayReduction<T, O>, mask, skip_nan);

    /// Keeps every axis, with length 1.
    pub fn keepdims(self) -> ArrayReduction<T, O> {
        ArrayReduction(self.0, PhantomData).keepdims()
    }

    /// Submits the reduction without finishing it, for data that is one part of a larger whole
    /// and starts at `first_index` there.
    pub fn partial(self, first_index: u64) -> Pending<Partial<T>> {
        started(self.0.typed().and_then(|call| Partial::of(&call, first_index)).map_err(Into::into))
    }
}

impl<T: Element, O: Element> ArrayReduction<T, O> {
    options!(mask, skip_nan, keepdims);
}

endings!(Reduction<T: Element, O: Element> gives one O);
endings!(ArrayReduction<T: Element, O: Element> gives View<O>);

/// What other verbs start from.
pub fn draft_of<T, O>(reduction: Reduction<T, O>) -> Draft<Reducing> {
    reduction.0
}

/// The same, once it has axes.
pub fn draft_of_array<T, O>(reduction: ArrayReduction<T, O>) -> Draft<Reducing> {
    reduction.0
}
