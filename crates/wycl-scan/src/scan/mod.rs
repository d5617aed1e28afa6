//! Scans as users write them, with their Rust types.

mod carries;
mod division;
#[cfg(not(target_family = "wasm"))]
mod one_pass;
mod passes;
mod pipeline;
mod planner;
mod request;
mod stream;
#[cfg(test)]
mod tests;
mod total;

use std::marker::PhantomData;

#[cfg(not(target_family = "wasm"))]
pub(crate) use pipeline::declare_lanes;
use request::ScanRequest;
pub use request::Scanner;
pub use stream::{ScanStream, StreamScan, scan_stream};
pub use total::Totalling;
use wycl_engine::internal::{Draft, Grouping, Operands, describe, endings, expression_of, options};
use wycl_engine::{Expression, Operator, Source};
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

    /// Starts afresh at each run of equal neighbours among `keys`, as if those were its segments. The keys may be of any
    /// type. They and the source have rank 1, and the same length.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (x, keys) = (queue.upload(&[1u32, 2, 3, 4])?, queue.upload(&[7i64, 7, 9, 7])?);
    /// assert_eq!(*x.scan(Sum).by_runs(&keys).wait()?, [1, 3, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn by_runs<K: Element>(self, keys: impl Source<K>) -> Self {
        let draft = self.0.changed(|_, operands| operands.group(Grouping::Runs(keys.graph()?)));
        Self(draft, PhantomData)
    }

    /// Gives the exclusive results and then the total, so one result more than there are elements. Of counts, the sum gives
    /// offsets. The scan must be of all elements, or along one axis. After `reverse`, the total comes first.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let counts = queue.upload(&[2u32, 0, 3])?;
    /// assert_eq!(*counts.scan(WrappingSum).exclusive().with_total().wait()?, [0, 2, 2, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn with_total(self) -> Expression<O> {
        let totalling = |scanner: &Scanner, _: &mut Operands| {
            Ok(Totalling { scanner: scanner.clone(), leaves_length: false })
        };
        expression_of(self.0.turned("with_total", totalling).call().and_then(|call| call.output(0)))
    }
}

endings!(Scanning<T: Element, O: Element> gives View<O>);
