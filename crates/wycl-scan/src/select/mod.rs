//! Selections as users write them, with their Rust types.

mod flags;
mod gather;
mod planner;
mod request;
#[cfg(test)]
mod tests;

use std::fmt;
use std::marker::PhantomData;

pub use flags::is_not_zero;
pub use request::{Flags, SelectRequest};
use wycl_engine::internal::{AsSource, Length, RawSource, as_output, prefix_of, scalar_type};
use wycl_engine::{Condition, Expression, Prefix, Scalar};
use wycl_reduce::Offset;
use wycl_runtime::internal::{Internal, Job, pending, started};
use wycl_runtime::{Array, Buffer, Element, Event, Pending, Plan, Result, View};

/// Data on a device that can be selected from: a [`Buffer`], a [`View`], a [`Prefix`] or an [`Expression`].
pub trait Select<T: Element>: AsSource<T> {
    /// Describes the elements for which `condition` holds, in row-major order, as NumPy's `x[mask]`. The
    /// condition is WGSL that knows an element as `x`, or bools that broadcast to the source's shape.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[3.0f32, -1.0, 4.0, -1.0])?;
    /// let positive = x.select("x > 0.0").to_device()?; // its length stays on the device
    /// assert_eq!(positive.reduce(Mean).wait()?, 3.5);
    /// assert_eq!(x.select("x < 0.0").indices::<u32>().wait()?.as_slice(), [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    fn select(&self, condition: impl Condition) -> Selection<T> {
        Selection::of(self.source().and_then(|source| {
            let bools = condition.bools_for(&source)?;
            Ok(SelectRequest::new(source, Flags::Where(bools)))
        }))
    }

    /// Describes the row-major indices of the elements that are not zero, as NumPy's `flatnonzero`. For
    /// 32 bits, add [`.indices::<u32>()`](Selection::indices).
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// assert_eq!(queue.upload(&[0u8, 7, 0, 2])?.nonzero().wait()?.as_slice(), [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    fn nonzero(&self) -> Selection<u64>
    where
        T: Scalar,
    {
        self.select(is_not_zero(scalar_type::<T>())).indices()
    }

    /// Describes all elements, with those for which `condition` holds first. Both parts keep their order.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (odd, even) = queue.upload(&[4u32, 3, 8, 1])?.partition("x % 2u == 1u").wait()?;
    /// assert_eq!((odd, even), (vec![3, 1], vec![4, 8]));
    /// # Ok::<(), Error>(())
    /// ```
    fn partition(&self, condition: impl Condition) -> Partition<T> {
        Partition(
            self.select(condition)
                .changed(|request| Ok(SelectRequest { keeps_rest: true, ..request })),
        )
    }

    /// Describes the runs of equal neighbours in a source of rank 1. NaN equals NaN, and −0 equals +0.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let runs = queue.upload(&[7u8, 7, 2, 7])?.runs();
    /// assert_eq!(runs.values().wait()?.as_slice(), [7, 2, 7]);
    /// assert_eq!(runs.offsets::<u32>().wait()?.as_slice(), [0, 2, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    fn runs(&self) -> Runs<T> {
        Runs { source: self.source(), element: PhantomData }
    }
}

impl<T: Element> Select<T> for Buffer<T> {}
impl<T: Element> Select<T> for View<T> {}
impl<T: Element> Select<T> for Prefix<T> {}
impl<T: Element> Select<T> for Expression<T> {}

/// Some elements `T` of a source, whose number is found on the device. Await it, or send it elsewhere.
///
/// # Errors
/// Each way of running it can give [`InvalidShape`] for a mask that does not fit, [`InvalidAxis`],
/// [`Shader`], [`LimitExceeded`], [`WrongDevice`], [`OutOfMemory`] or [`DeviceLost`].
///
/// [`InvalidShape`]: wycl_runtime::Error::InvalidShape
/// [`InvalidAxis`]: wycl_runtime::Error::InvalidAxis
/// [`Shader`]: wycl_runtime::Error::Shader
/// [`LimitExceeded`]: wycl_runtime::Error::LimitExceeded
/// [`WrongDevice`]: wycl_runtime::Error::WrongDevice
/// [`OutOfMemory`]: wycl_runtime::Error::OutOfMemory
/// [`DeviceLost`]: wycl_runtime::Error::DeviceLost
#[must_use = "a selection runs only once its elements are given a place"]
#[derive(Clone)]
pub struct Selection<T> {
    request: Result<SelectRequest>,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> Selection<T> {
    fn of(request: Result<SelectRequest>) -> Self {
        Self { request, element: PhantomData }
    }

    fn changed<U: Element>(
        self,
        change: impl FnOnce(SelectRequest) -> Result<SelectRequest>,
    ) -> Selection<U> {
        Selection::of(self.request.and_then(change))
    }

    /// Keeps whole slices along `axis`, as NumPy's `compress`. The condition must then be bools, one for each
    /// place along that axis. A length on the device may lie along no other.
    pub fn axis(self, axis: i32) -> Self {
        self.changed(|request| Ok(SelectRequest { axis: Some(axis), ..request }))
    }

    /// Gives the kept elements' row-major indices in their stead, or after [`Selection::axis`] their places
    /// along it. `I` must be able to hold every index of the source.
    pub fn indices<I: Offset>(self) -> Selection<I> {
        self.changed(|request| request.of_indices(scalar_type::<I>()))
    }

    /// Submits the selection, and brings the kept elements to the host. They are fetched once their number is known.
    pub fn to_host(self) -> Pending<Array<T>> {
        started(
            self.request
                .and_then(|request| request.to_device())
                .map(|(all, count)| count.download(all)),
        )
    }

    /// Runs the selection, and blocks for the kept elements.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<T>> {
        self.to_host().wait()
    }

    /// Submits the selection into a new buffer with room for every element, and does not wait.
    pub fn to_device(self) -> Result<Prefix<T>> {
        let request = self.request?;
        request.to_device().map(|(all, count)| prefix_of(all, count, !request.keeps_rest))
    }

    /// Submits the selection into `output`, as [`Selection::prepare`] describes.
    pub fn write_to(self, output: &Prefix<T>) -> Result<Event> {
        self.job(output)?.run()
    }

    /// Prepares the selection into the memory of `output`, and the number of kept elements into its count.
    ///
    /// If more are kept than it has room for, it gets the first of them, its count is its capacity, and both
    /// get the late error [`LengthPastCapacity`](wycl_runtime::Error::LengthPastCapacity). It may be the source
    /// itself, and the elements then take a detour through scratch memory. It may not overlap only a part of
    /// the source ([`OverlappingInput`](wycl_runtime::Error::OverlappingInput)), nor hold its own count
    /// ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)).
    pub fn prepare(self, output: &Prefix<T>) -> Result<Plan> {
        self.job(output)?.prepare()
    }

    fn job(self, output: &Prefix<T>) -> Result<Job> {
        let (request, RawSource { views, length, .. }) = (self.request?, as_output(output)?);
        if request.keeps_rest {
            // Leftovers that were cleared later would take the second part with them.
            drop(output.as_view()?);
        }
        request.job(&views[0], &length.expect("a prefix has a length"))
    }
}

/// All elements `T` of a source, with those that meet a condition first. It has the errors of a [`Selection`].
#[must_use = "a partition runs only once its elements are given a place"]
#[derive(Clone, Debug)]
pub struct Partition<T>(Selection<T>);

impl<T: Element> Partition<T> {
    /// Submits the partition, and brings to the host the elements that meet the condition, and the others.
    pub fn to_host(self) -> Pending<(Vec<T>, Vec<T>)> {
        started(self.0.request.and_then(|request| {
            let (mut all, Length { count, .. }) = request.to_device()?;
            all.layout = all.layout.reshape(&request.source.shape)?;
            let all = match request.source_length()? {
                Some(length) => length.download::<T>(all),
                None => View::from_raw(all).download(),
            };
            let count = count.download(u32::read_bytes);
            Ok(pending(async move {
                let (count, mut kept) = (count.await?, all.await?.into_vec());
                // On a stand-in device that runs no kernels, the count is whatever its memory held.
                let rest = kept.split_off(kept.len().min(count as usize));
                Ok((kept, rest))
            }))
        }))
    }

    /// Runs the partition, and blocks for its two parts.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Vec<T>, Vec<T>)> {
        self.to_host().wait()
    }

    /// Submits the partition into a new buffer, and does not wait. The result is the first part, and the
    /// second follows that in its [buffer](Prefix::as_buffer).
    pub fn to_device(self) -> Result<Prefix<T>> {
        self.0.to_device()
    }

    /// Submits the partition into `output`, as [`Partition::prepare`] describes.
    pub fn write_to(self, output: &Prefix<T>) -> Result<Event> {
        self.0.write_to(output)
    }

    /// As [`Selection::prepare`], but `output` must have room for all elements, or the error is
    /// [`InvalidShape`](wycl_runtime::Error::InvalidShape).
    pub fn prepare(self, output: &Prefix<T>) -> Result<Plan> {
        self.0.prepare(output)
    }
}

/// The runs of equal elements `T` in a source.
#[must_use]
#[derive(Clone)]
pub struct Runs<T> {
    source: Result<RawSource>,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> Runs<T> {
    /// The first element of each run.
    pub fn values(&self) -> Selection<T> {
        Selection::of(self.source.clone().map(SelectRequest::run_values))
    }

    /// Where each run starts, and then the source's length: one offset more than there are runs.
    pub fn offsets<I: Offset>(&self) -> Selection<I> {
        Selection::of(
            self.source.clone().and_then(|of| SelectRequest::run_offsets(of, scalar_type::<I>())),
        )
    }
}

impl<T: Element> IntoFuture for Selection<T> {
    type Output = Result<Array<T>>;
    type IntoFuture = Pending<Array<T>>;

    fn into_future(self) -> Pending<Array<T>> {
        self.to_host()
    }
}

impl<T: Element> IntoFuture for Partition<T> {
    type Output = Result<(Vec<T>, Vec<T>)>;
    type IntoFuture = Pending<(Vec<T>, Vec<T>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T> fmt::Debug for Selection<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selection")
            .field(&self.request.as_ref().map(|request| &request.source.shape))
            .finish()
    }
}

impl<T> fmt::Debug for Runs<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Runs").field(&self.source.as_ref().map(|source| &source.shape)).finish()
    }
}
