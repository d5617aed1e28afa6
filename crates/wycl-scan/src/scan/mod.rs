//! Scans as users write them, with their Rust types.

mod division;
mod passes;
mod pipeline;
mod planner;
mod request;
mod stream;
#[cfg(test)]
mod tests;

use std::marker::PhantomData;

use request::ScanRequest;
pub use request::Scanner;
pub use stream::{ScanStream, StreamScan, scan_stream};
use wycl_engine::internal::{Draft, describe, endings, options};
use wycl_engine::{Operator, Source};
use wycl_runtime::Element;

/// Any [`Source`], which can be scanned.
pub trait Scan<T: Element>: Source<T> {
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
    #[track_caller]
    fn scan<Op: Operator<T>>(&self, operator: Op) -> Scanning<T, Op::Output> {
        let draft = Draft::new("scan", self.graph(), |_| describe(&operator).map(Scanner::by));
        Scanning(draft, PhantomData)
    }
}

impl<T: Element, S: Source<T> + ?Sized> Scan<T> for S {}

/// The scan of elements `T` to as many results `O`. Await it, send its results elsewhere, or use it as a source.
///
/// Along axes the results keep the source's shape, and otherwise they are flattened. An element that is left out still
/// has a result, which is that of the elements so far. What lies before the first offset of segments, or from the last
/// one on, is a segment too.
///
/// # Errors
/// Those of an [`ArrayReduction`](wycl_reduce::ArrayReduction). An output may be the source itself, but may not overlap
/// only a part of it ([`OverlappingInput`](wycl_runtime::Error::OverlappingInput)).
#[must_use = "a scan runs only once its results are given a place"]
#[derive(Clone)]
pub struct Scanning<T, O>(Draft<Scanner>, PhantomData<fn(T) -> O>);

impl<T: Element, O: Element> Scanning<T, O> {
    options!(axes -> Scanning<T, O>, segments -> Scanning<T, O>, mask, skip_nan);

    /// Leaves each element out of its own result. The first result is then the operator's `init`, or what
    /// it gives when a mask leaves nothing.
    pub fn exclusive(self) -> Self {
        Self(self.0.with(|scan| scan.is_exclusive = true), PhantomData)
    }

    /// Makes result `i` the reduction of the elements from `i` to the last, still in the order of their indices.
    pub fn reverse(self) -> Self {
        Self(self.0.with(|scan| scan.is_reversed = true), PhantomData)
    }
}

endings!(Scanning<T: Element, O: Element> gives View<O>);
