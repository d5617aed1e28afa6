//! Top-k as users write it, with its Rust types.

mod request;

use std::fmt;
use std::marker::PhantomData;

pub use request::TopRequest;
use wycl_engine::Source;
use wycl_engine::internal::{RawSource, Verb, both};
use wycl_reduce::Offset;
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{Internal, Job, started};
use wycl_runtime::{Array, Buffer, Element, Event, Pending, Place, Plan, Result, View};

use crate::keys::masked_by;

/// The first k elements `T` of a stable sort, and their indices `I`. Await it, or send its results elsewhere.
///
/// A mask, a segment or a length on the device may leave fewer than k elements. Each of the remaining indices
/// then has all bits set, and each value is NaN, or the integer that would come last.
///
/// # Errors
/// Each way of running it can give [`InvalidArgument`](wycl_runtime::Error::InvalidArgument) for a k above the
/// length of the source or axis, and the errors of a [`Sorting`](crate::Sorting). The source may span bindings.
#[must_use = "a top-k runs only once its results are given a place"]
#[derive(Clone)]
pub struct Top<T, I> {
    request: Result<TopRequest>,
    types: PhantomData<fn() -> (T, I)>,
}

impl<T: Element, I: Element> Top<T, I> {
    pub(crate) fn of(source: Result<RawSource>, k: u64) -> Self {
        Self { request: source.map(|source| TopRequest::new(source, k)), types: PhantomData }
    }

    fn changed<J>(self, change: impl FnOnce(TopRequest) -> Result<TopRequest>) -> Top<T, J> {
        Top { request: self.request.and_then(change), types: PhantomData }
    }

    /// Takes the smallest elements, smallest first.
    pub fn smallest(self) -> Self {
        self.changed(|request| Ok(TopRequest { wants_smallest: true, ..request }))
    }

    /// Takes k from each line along `axis`, which counts from the end when negative. The results have the source's
    /// shape with k along that axis, and an index is the place in the line.
    pub fn axis(self, axis: i32) -> Self {
        self.changed(|request| Ok(TopRequest { axis: Some(axis), ..request }))
    }

    /// Takes k from each range `offsets[i]..offsets[i + 1]` of a source of rank 1. The results have a row for each
    /// segment, and an index counts from its segment's start. Bad offsets surface when the results are read.
    pub fn segments<J: Offset>(self, offsets: &Buffer<J>) -> Self {
        self.changed(|request| Ok(TopRequest { offsets: Some(Offsets::of(offsets)), ..request }))
    }

    /// As [`Top::segments`], with offsets that are checked here and then uploaded.
    pub fn segments_from_host<J: Offset>(self, offsets: &[J]) -> Self {
        self.changed(|request| {
            Ok(TopRequest {
                offsets: Some(Offsets::from_host(&request.source, offsets)?),
                ..request
            })
        })
    }

    /// Leaves out the elements for which `mask` is false, as [`Reduction::mask`](wycl_reduce::Reduction::mask) does.
    pub fn mask(self, mask: impl Source<bool>) -> Self {
        self.changed(|request| {
            Ok(TopRequest {
                mask: Some(masked_by(&request.source, request.mask, mask.source()?)?),
                ..request
            })
        })
    }

    /// Gives the indices as `J`.
    pub fn indices<J: Offset>(self) -> Top<T, J> {
        self.changed(|request| Ok(TopRequest { index_type: J::element_type(), ..request }))
    }

    /// Submits the top-k, and brings its values and indices to the host.
    pub fn to_host(self) -> Pending<(Array<T>, Array<I>)> {
        started(self.request.and_then(|request| request.download_both()))
    }

    /// Runs the top-k, and blocks for its values and indices.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Array<T>, Array<I>)> {
        self.to_host().wait()
    }

    /// Submits the top-k into two new row-major buffers, and does not wait.
    pub fn to_device(self) -> Result<(View<T>, View<I>)> {
        self.request?.to_device().map(both)
    }

    /// Submits the top-k into `values` and `indices`, as [`Top::prepare`] describes.
    pub fn write_to(self, values: impl Place<T>, indices: impl Place<I>) -> Result<Event> {
        self.job(values, indices)?.run()
    }

    /// Prepares the top-k into two outputs, which may have any strides and may lie in the source's own buffer.
    /// They must have the results' shape ([`InvalidShape`](wycl_runtime::Error::InvalidShape)), and overlap
    /// neither themselves nor each other ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)).
    pub fn prepare(self, values: impl Place<T>, indices: impl Place<I>) -> Result<Plan> {
        self.job(values, indices)?.prepare()
    }

    fn job(self, values: impl Place<T>, indices: impl Place<I>) -> Result<Job> {
        self.request?.job(&[values.into().raw(), indices.into().raw()])
    }
}

impl<T: Element, I: Element> IntoFuture for Top<T, I> {
    type Output = Result<(Array<T>, Array<I>)>;
    type IntoFuture = Pending<(Array<T>, Array<I>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T, I> fmt::Debug for Top<T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Top")
            .field(&self.request.as_ref().map(|request| (request.k, &request.source.shape)))
            .finish()
    }
}
