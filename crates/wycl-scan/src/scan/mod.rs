//! Scans as users write them, with their Rust types.

mod division;
mod passes;
mod pipeline;
mod planner;
mod request;
mod stream;
#[cfg(test)]
mod tests;

use std::fmt;
use std::marker::PhantomData;

pub use request::ScanRequest;
pub use stream::{Blocks, ScanStream, StreamScan};
use wycl_engine::internal::{AsSource, describe, masked};
use wycl_engine::{Expression, Operator, Prefix, Source};
use wycl_reduce::Offset;
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{Internal, started};
use wycl_runtime::{Array, Buffer, Element, Event, Pending, Place, Plan, Result, View};

/// Data on a device that can be scanned: a [`Buffer`], a [`View`], a [`Prefix`] or an [`Expression`].
pub trait Scan<T: Element>: AsSource<T> {
    /// Describes the running reduction of all elements, in row-major order: result `i` is the reduction
    /// of the elements from 0 to `i`. Nothing runs until the results are given a place.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[3.0f32, 1.0, 4.0, 1.0])?;
    /// assert_eq!(x.scan(Sum).wait()?.as_slice(), [3.0, 4.0, 8.0, 9.0]);
    /// assert_eq!(x.scan(Sum).exclusive().wait()?.as_slice(), [0.0, 3.0, 4.0, 8.0]);
    /// assert_eq!(x.view([2, 2])?.scan(Max).axis(0).wait()?.as_slice(), [3.0, 1.0, 4.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn scan<Op: Operator<T>>(&self, operator: Op) -> Scanning<T, Op::Output> {
        let request =
            self.source().and_then(|source| Ok(ScanRequest::new(source, describe(&operator)?)));
        Scanning { request, types: PhantomData }
    }
}

impl<T: Element> Scan<T> for Buffer<T> {}
impl<T: Element> Scan<T> for View<T> {}
impl<T: Element> Scan<T> for Prefix<T> {}
impl<T: Element> Scan<T> for Expression<T> {}

/// The scan of elements `T` to as many results `O`. Await it, or send its results elsewhere.
///
/// # Errors
/// Each way of running it can give those of a [`Reduction`](wycl_reduce::Reduction), and
/// [`InvalidAxis`](wycl_runtime::Error::InvalidAxis) or [`InvalidOffsets`](wycl_runtime::Error::InvalidOffsets).
#[must_use = "a scan runs only once its results are given a place"]
#[derive(Clone)]
pub struct Scanning<T, O> {
    request: Result<ScanRequest>,
    types: PhantomData<fn(T) -> O>,
}

impl<T: Element, O: Element> Scanning<T, O> {
    /// Scans each line along `axis`, which counts from the end when negative. The results keep the
    /// source's shape, where otherwise they are flattened. An operator's index is the place in the line.
    pub fn axis(self, axis: i32) -> Self {
        self.changed(|request| Ok(ScanRequest { axis: Some(axis), ..request }))
    }

    /// Leaves each element out of its own result. The first result is then the operator's `init`, or what
    /// it gives when a mask leaves nothing.
    pub fn exclusive(self) -> Self {
        self.changed(|request| Ok(ScanRequest { is_exclusive: true, ..request }))
    }

    /// Makes result `i` the reduction of the elements from `i` to the last, still in the order of their indices.
    pub fn reverse(self) -> Self {
        self.changed(|request| Ok(ScanRequest { is_reversed: true, ..request }))
    }

    /// Starts afresh at each of `offsets`, in a source of rank 1. What lies before the first offset or from
    /// the last one on is a segment too. An operator's index counts from its segment's start. The offsets
    /// must fit one binding, and bad ones surface when the results are read.
    pub fn segments<I: Offset>(self, offsets: &Buffer<I>) -> Self {
        self.changed(|request| Ok(ScanRequest { offsets: Some(Offsets::of(offsets)), ..request }))
    }

    /// As [`Scanning::segments`], with offsets that are checked here and then uploaded.
    pub fn segments_from_host<I: Offset>(self, offsets: &[I]) -> Self {
        self.changed(|request| {
            Ok(ScanRequest {
                offsets: Some(Offsets::from_host(&request.source, offsets)?),
                ..request
            })
        })
    }

    /// Leaves out the elements for which `mask` is false, as [`Reduction::mask`](wycl_reduce::Reduction::mask)
    /// does. Each still has a result, which is that of the elements so far.
    pub fn mask(self, mask: impl Source<bool>) -> Self {
        self.changed(|request| {
            let (source, operator) = masked::<T>(request.source, request.operator, mask.source()?)?;
            Ok(ScanRequest { source, operator, ..request })
        })
    }

    fn changed(self, change: impl FnOnce(ScanRequest) -> Result<ScanRequest>) -> Self {
        Self { request: self.request.and_then(change), ..self }
    }

    /// Submits the scan, and brings the results to the host, up to the source's length on the device if it has one.
    pub fn to_host(self) -> Pending<Array<O>> {
        started(self.request.and_then(|request| request.download()))
    }

    /// Runs the scan, and blocks for its results.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.to_host().wait()
    }

    /// Submits the scan into a new row-major buffer, and does not wait. Past a length on the device, that has zeros.
    pub fn to_device(self) -> Result<View<O>> {
        self.request?.to_device().map(View::from_raw)
    }

    /// Submits the scan into `output`, as [`Scanning::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
        self.request?.job(output.into().raw())?.run()
    }

    /// Prepares the scan into `output`, which may have any strides, and may be the source itself. It must have
    /// the results' shape or the source's ([`InvalidShape`](wycl_runtime::Error::InvalidShape)), and overlap
    /// neither itself ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)) nor only a part of the
    /// source ([`OverlappingInput`](wycl_runtime::Error::OverlappingInput)).
    pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
        self.request?.job(output.into().raw())?.prepare()
    }
}

impl<T: Element, O: Element> IntoFuture for Scanning<T, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = Pending<Array<O>>;

    fn into_future(self) -> Pending<Array<O>> {
        self.to_host()
    }
}

impl<T, O> fmt::Debug for Scanning<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scanning")
            .field(&self.request.as_ref().map(|request| &request.operator))
            .finish()
    }
}
