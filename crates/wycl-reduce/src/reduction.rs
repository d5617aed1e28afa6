//! Reductions as users write them, with their Rust types.

use std::fmt;
use std::marker::PhantomData;

use wycl_engine::internal::{AsSource, RawSource, describe, masked};
use wycl_engine::{Expression, Integer, Operator, Prefix, Source};
use wycl_runtime::internal::{Internal, started};
use wycl_runtime::{Array, Buffer, Element, Event, Pending, Place, Plan, Result, View};

use crate::Partial;
use crate::planner::Repertoire;
use crate::request::{Grouping, Offsets, Request};

/// Data on a device that can be reduced: a [`Buffer`], a [`View`], a [`Prefix`] or an [`Expression`].
pub trait Reduce<T: Element>: AsSource<T> {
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
    fn reduce<Op: Operator<T>>(&self, operator: Op) -> Reduction<T, Op::Output> {
        Reduction::new(self.source(), &operator, Repertoire::ALL)
    }
}

impl<T: Element> Reduce<T> for Buffer<T> {
    fn reduce<Op: Operator<T>>(&self, operator: Op) -> Reduction<T, Op::Output> {
        Reduction::new(self.source(), &operator, Repertoire::ONE_ROW)
    }
}
impl<T: Element> Reduce<T> for View<T> {}
impl<T: Element> Reduce<T> for Expression<T> {}
impl<T: Element> Reduce<T> for Prefix<T> {}

/// A type for segment offsets: `u32`, `i32`, `u64` or `i64`.
pub trait Offset: Integer + Into<i128> {}

impl Offset for u32 {}
impl Offset for i32 {}
impl Offset for u64 {}
impl Offset for i64 {}

/// The reduction of elements `T` to one `O`. Await it, or send its result elsewhere.
///
/// # Errors
/// Each way of running it can give [`EmptyReduction`], [`F64Unsupported`], [`Shader`],
/// [`InvalidOperator`], [`LimitExceeded`], [`WrongDevice`], [`OutOfMemory`] or [`DeviceLost`].
///
/// [`EmptyReduction`]: wycl_runtime::Error::EmptyReduction
/// [`F64Unsupported`]: wycl_runtime::Error::F64Unsupported
/// [`Shader`]: wycl_runtime::Error::Shader
/// [`InvalidOperator`]: wycl_runtime::Error::InvalidOperator
/// [`LimitExceeded`]: wycl_runtime::Error::LimitExceeded
/// [`WrongDevice`]: wycl_runtime::Error::WrongDevice
/// [`OutOfMemory`]: wycl_runtime::Error::OutOfMemory
/// [`DeviceLost`]: wycl_runtime::Error::DeviceLost
#[must_use = "a reduction runs only once its result is given a place"]
#[derive(Clone)]
pub struct Reduction<T, O> {
    request: Result<Request>,
    types: PhantomData<fn(T) -> O>,
}

/// A reduction along axes or over segments, to an array of `O`.
///
/// # Errors
/// Those of a [`Reduction`], and [`InvalidAxis`](wycl_runtime::Error::InvalidAxis),
/// [`RepeatedAxis`](wycl_runtime::Error::RepeatedAxis) or
/// [`InvalidOffsets`](wycl_runtime::Error::InvalidOffsets).
#[must_use = "a reduction runs only once its result is given a place"]
#[derive(Clone)]
pub struct ArrayReduction<T, O> {
    request: Result<Request>,
    types: PhantomData<fn(T) -> O>,
}

impl<T: Element, O: Element> Reduction<T, O> {
    fn new(source: Result<RawSource>, operator: &impl Operator<T>, repertoire: Repertoire) -> Self {
        let request = source.and_then(|source| {
            Ok(Request::with_repertoire(source, describe(operator)?, repertoire))
        });
        Self { request, types: PhantomData }
    }

    /// Reduces only along `axes`, which count from the end when negative. An operator's index is
    /// row-major over those axes.
    pub fn axes(self, axes: impl AsRef<[i32]>) -> ArrayReduction<T, O> {
        self.grouped(|_| Ok(Grouping::Axes(axes.as_ref().to_vec())))
    }

    /// Reduces each range `offsets[i]..offsets[i + 1]` of a source of rank 1. An operator's index
    /// counts from its segment's start. Bad offsets surface when the result is read.
    pub fn segments<I: Offset>(self, offsets: &Buffer<I>) -> ArrayReduction<T, O> {
        self.grouped(|_| Ok(Grouping::Segments(Offsets::of(offsets))))
    }

    /// As [`Reduction::segments`], with offsets that are checked here and then uploaded.
    pub fn segments_from_host<I: Offset>(self, offsets: &[I]) -> ArrayReduction<T, O> {
        self.grouped(|source| Offsets::from_host(source, offsets).map(Grouping::Segments))
    }

    /// Leaves out the elements for which `mask` is false, as NumPy's `where=`. They are not counted,
    /// may be NaN, and keep their place among the indices.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[1.0f32, -99.0, 5.0])?;
    /// assert_eq!(x.reduce(Mean).mask(x.map("x >= 0.0")).wait()?, 3.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// The mask's inputs count among the four of an [`Expression`]. It must broadcast to the source's
    /// shape, or the error is [`InvalidShape`](wycl_runtime::Error::InvalidShape).
    pub fn mask(self, mask: impl Source<bool>) -> Self {
        Self { request: with_mask::<T>(self.request, mask.source()), ..self }
    }

    fn grouped(
        self,
        grouping: impl FnOnce(&RawSource) -> Result<Grouping>,
    ) -> ArrayReduction<T, O> {
        let request = self.request.and_then(|request| {
            Ok(Request {
                grouping: grouping(&request.source)?,
                repertoire: Repertoire::ALL,
                ..request
            })
        });
        ArrayReduction { request, types: PhantomData }
    }

    /// Submits the reduction, and brings the result to the host.
    pub fn to_host(self) -> Pending<O> {
        started(
            self.request.and_then(|request| request.to_host(|_, bytes| Ok(O::read_bytes(bytes)))),
        )
    }

    /// Runs the reduction, and blocks for its result.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<O> {
        self.to_host().wait()
    }

    /// Submits the reduction into a new buffer of one element, and does not wait.
    pub fn to_device(self) -> Result<Buffer<O>> {
        View::from_raw(self.request?.to_device()?).as_buffer()
    }

    /// Submits the reduction into `output`, as [`Reduction::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
        self.request?.job(output.into().raw())?.run()
    }

    /// Prepares the reduction into `output`, a slice or view of one element, which may lie in
    /// the source's own buffer. Any other size is a [`ShapeMismatch`](wycl_runtime::Error::ShapeMismatch).
    pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
        self.request?.job(output.into().raw())?.prepare()
    }

    /// Submits the reduction without finishing it, for data that is one part of a larger whole
    /// and starts at `first_index` there.
    pub fn partial(self, first_index: u64) -> Pending<Partial<T>> {
        started(self.request.and_then(|request| Partial::of(request, first_index)))
    }
}

/// What other verbs start from.
pub fn request_of<T, O>(reduction: Reduction<T, O>) -> Result<Request> {
    reduction.request
}

fn with_mask<T: Element>(request: Result<Request>, mask: Result<RawSource>) -> Result<Request> {
    let request = request?;
    let (source, operator) = masked::<T>(request.source, request.operator, mask?)?;
    Ok(Request { source, operator, repertoire: Repertoire::ALL, ..request })
}

impl<T: Element, O: Element> ArrayReduction<T, O> {
    /// As [`Reduction::mask`].
    pub fn mask(self, mask: impl Source<bool>) -> Self {
        Self { request: with_mask::<T>(self.request, mask.source()), ..self }
    }

    /// Keeps each reduced axis, with length 1. Segments are unaffected.
    pub fn keepdims(self) -> Self {
        Self { request: self.request.map(|request| Request { keepdims: true, ..request }), ..self }
    }

    /// Submits the reduction, and brings the result to the host.
    pub fn to_host(self) -> Pending<Array<O>> {
        started(self.request.and_then(|request| request.download()))
    }

    /// Runs the reduction, and blocks for its result.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.to_host().wait()
    }

    /// Submits the reduction into a new row-major buffer, and does not wait.
    pub fn to_device(self) -> Result<View<O>> {
        self.request?.to_device().map(View::from_raw)
    }

    /// Submits the reduction into `output`, as [`ArrayReduction::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
        self.request?.job(output.into().raw())?.run()
    }

    /// Prepares the reduction into `output`, which may have any strides and may lie in the source's
    /// own buffer. It must have the result's shape ([`ShapeMismatch`](wycl_runtime::Error::ShapeMismatch))
    /// and not overlap itself ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)).
    pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
        self.request?.job(output.into().raw())?.prepare()
    }
}

impl<T: Element, O: Element> IntoFuture for Reduction<T, O> {
    type Output = Result<O>;
    type IntoFuture = Pending<O>;

    fn into_future(self) -> Pending<O> {
        self.to_host()
    }
}

impl<T: Element, O: Element> IntoFuture for ArrayReduction<T, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = Pending<Array<O>>;

    fn into_future(self) -> Pending<Array<O>> {
        self.to_host()
    }
}

impl<T, O> fmt::Debug for Reduction<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reduction")
            .field(&self.request.as_ref().map(|request| &request.operator))
            .finish()
    }
}

impl<T, O> fmt::Debug for ArrayReduction<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ArrayReduction")
            .field(&self.request.as_ref().map(|request| &request.operator))
            .finish()
    }
}
