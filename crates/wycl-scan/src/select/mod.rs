//! Selections as users write them, with their Rust types.

mod flags;
mod gather;
#[cfg(not(target_family = "wasm"))]
mod one_pass;
mod planner;
mod request;
mod stream;
#[cfg(test)]
mod tests;

use std::marker::PhantomData;

pub use flags::is_not_zero;
use request::SelectRequest;
pub use request::{Gives, Selecting, selected};
pub use stream::{SelectStream, StreamSelection, select_stream};
use wycl_engine::internal::{
    Built, Draft, Graph, Grouping, Kept, endings, expression_of, job_into, options, scalar_type,
};
use wycl_engine::{Condition, Expression, Offset, Scalar, Source};
use wycl_runtime::internal::{
    Change, Internal, Job, Length, Mistake, Origin, RawArray, decoded, pending, started,
};
use wycl_runtime::{Array, Buffer, Element, Error, Event, Pending, Plan, Prefix, Result, View};
#[cfg(not(target_family = "wasm"))]
pub(crate) use {flags::ties, planner::space_of};

/// Any [`Source`], which can be selected from.
pub trait Select<T: Element>: Source<T> {
    /// Describes the elements for which `condition` holds, in row-major order, as NumPy's `x[mask]`. The
    /// condition is WGSL that knows an element as `x`, or bools that broadcast to the source's shape.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[3.0f32, -1.0, 4.0, -1.0])?;
    /// let positive = x.select("x > 0.0"); // its length stays on the device
    /// assert_eq!(positive.reduce(Mean).wait()?, 3.5);
    /// assert_eq!(x.select("x < 0.0").indices::<u32>().wait()?.as_slice(), [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn select(&self, condition: impl Condition) -> Selection<T> {
        Selection(selection("select", self.graph(), condition), PhantomData)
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
    #[track_caller]
    fn nonzero(&self) -> Selection<u64>
    where
        T: Scalar,
    {
        let draft = selection("nonzero", self.graph(), is_not_zero(scalar_type::<T>()));
        Selection::<T>(draft, PhantomData).indices()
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
    #[track_caller]
    fn partition(&self, condition: impl Condition) -> Partition<T> {
        let draft = selection("partition", self.graph(), condition);
        Partition(draft.with(|verb| verb.keeps_rest = true), PhantomData)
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
    #[track_caller]
    fn runs(&self) -> Runs<T> {
        Runs(Draft::new("runs", self.graph(), |_| Ok(Selecting::default())), PhantomData)
    }
}

impl<T: Element, S: Source<T> + ?Sized> Select<T> for S {}

#[track_caller]
fn selection(method: &'static str, source: Built, condition: impl Condition) -> Draft<Selecting> {
    Draft::new(method, source, |_| Ok(Selecting::default())).changed(|_, operands| {
        operands.others.push(condition.bools_for(&operands.source, operands.origin)?);
        Ok(())
    })
}

/// Some elements `T` of a source, whose number is found on the device. Await it, send it elsewhere, or use it as a source.
///
/// Along an axis it keeps whole slices, as NumPy's `compress`. The condition must then be bools, one for each place along
/// that axis, and a length on the device may lie along no other.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidShape`](Error::InvalidShape) for a condition that does not
/// fit. An output with too little room gets the first elements. It may be the source itself, but may not overlap only a
/// part of it ([`OverlappingInput`](Error::OverlappingInput)).
#[must_use = "a selection runs only once its elements are given a place"]
#[derive(Clone)]
pub struct Selection<T>(Draft<Selecting>, PhantomData<fn() -> T>);

impl<T: Element> Selection<T> {
    options!(axis -> Selection<T>);

    /// Gives the kept elements' row-major indices in their stead, or after [`Selection::axis`] their places
    /// along it. `I` must be able to hold every index of the source.
    pub fn indices<I: Offset>(self) -> Selection<I> {
        let draft = self.0.changed(|verb, operands| {
            let is_flat = matches!(operands.grouping, Grouping::Whole);
            let gives = if is_flat { Gives::Indices } else { Gives::Places };
            verb.gives = gives(scalar_type::<I>());
            Ok(())
        });
        Selection(draft, PhantomData)
    }
}

endings!(Selection<T: Element> gives Prefix<T>);

/// All elements `T` of a source, with those that meet a condition first. It has the rules and errors of a [`Selection`].
#[must_use = "a partition runs only once its elements are given a place"]
#[derive(Clone)]
pub struct Partition<T>(Draft<Selecting>, PhantomData<fn() -> T>);

impl<T: Element> Partition<T> {
    options!(axis -> Partition<T>);

    /// Its two parts as sources, each of which is a selection.
    pub fn split(self) -> (Expression<T>, Expression<T>) {
        let first = self.0.with(|verb| verb.keeps_rest = false);
        let rest = first.clone().changed(|_, operands| {
            operands.others =
                vec![Graph::computed("!x", bool::element_type(), &[("x", &operands.others[0])])?];
            Ok(())
        });
        [first, rest].map(|part| expression_of(part.call().and_then(|call| call.output(0)))).into()
    }

    /// The axis along which its parts follow each other.
    fn parted_axis(&self) -> Result<usize> {
        let call = self.0.call()?;
        Ok(call.operands.grouping.axis(call.operands.source.shape().len())?.unwrap_or(0))
    }

    /// Submits the partition, and brings to the host the elements that meet the condition, and the others. Each part is
    /// in row-major order.
    pub fn to_host(self) -> Pending<(Vec<T>, Vec<T>)> {
        let fetch = || {
            let (both, axis) =
                (self.0.call()?.download_both(decoded::<T>, decoded::<u32>)?, self.parted_axis()?);
            Ok(pending(async move {
                let (all, count): (Array<T>, Array<u32>) = both.await?;
                let each = all.shape()[axis + 1..].iter().product::<u64>() as usize;
                let (mut kept, mut rest) = (Vec::new(), Vec::new());
                for slices in all.chunks((each * all.shape()[axis] as usize).max(1)) {
                    // On a stand-in device that runs no kernels, the count is whatever its memory held.
                    let parts =
                        slices.split_at(slices.len().min(each.saturating_mul(count[0] as usize)));
                    kept.extend(parts.0);
                    rest.extend(parts.1);
                }
                Ok((kept, rest))
            }))
        };
        started(fetch())
    }

    /// Runs the partition, and blocks for its two parts.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Vec<T>, Vec<T>)> {
        self.to_host().wait()
    }

    /// Submits the partition into a new buffer, and does not wait. The result is the first part, and the
    /// second follows that in its [buffer](Prefix::as_buffer).
    #[track_caller]
    pub fn to_device(self) -> Result<Prefix<T>> {
        let (all, count): (View<T>, Buffer<u32>) = Kept::of(self.0.call())?;
        let length = Length::in_word(count.raw().clone(), self.parted_axis()?);
        let length = Some(Length { is_selected: true, ..length });
        Ok(Prefix::from_raw(RawArray { view: all.raw().whole()?.clone(), length }))
    }

    /// Submits the partition into `output`, as [`Partition::prepare`] describes.
    #[track_caller]
    pub fn write_to(self, output: &Prefix<T>) -> Result<Event> {
        self.job("write_to", output)?.run()
    }

    /// Prepares the partition into the memory of `output`, and the number of elements in the first part into its count.
    /// It must have room for all elements, or the error is [`InvalidShape`](Error::InvalidShape).
    #[track_caller]
    pub fn prepare(self, output: &Prefix<T>) -> Result<Plan> {
        self.job("prepare", output)?.prepare()
    }

    #[track_caller]
    fn job(self, method: &'static str, output: &Prefix<T>) -> Result<Job> {
        let (axis, shape) = (self.parted_axis()?, self.0.call()?.outputs()?[0].seen_shape());
        let (all, count) = (RawArray::from(output.raw().whole()?.clone()), output.count()?);
        let front = all.changed(&Change::slice(axis as i32, ..shape[axis], 1));
        let is_along_it = output.raw().length.as_ref().is_some_and(|length| length.axis == axis);
        let front = front.ok().filter(|front| is_along_it && *front.view.layout.shape == shape);
        let error = Error::shape("the output", &shape, &all.view.layout.shape);
        let front = front.ok_or(Mistake(error, Origin::of(method)))?;
        let mut job = job_into(method, self.0.call(), &[front, count.raw().flat().into()])?;
        job.changes(&all.view);
        Ok(job)
    }
}

impl<T: Element> IntoFuture for Partition<T> {
    type Output = Result<(Vec<T>, Vec<T>)>;
    type IntoFuture = Pending<(Vec<T>, Vec<T>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

endings!(@debug Partition<T>);

/// The runs of equal elements `T` in a source.
#[must_use]
#[derive(Clone)]
pub struct Runs<T>(Draft<Selecting>, PhantomData<fn() -> T>);

impl<T: Element> Runs<T> {
    /// The first element of each run.
    pub fn values(&self) -> Selection<T> {
        Selection(self.0.clone(), PhantomData)
    }

    /// Where each run starts, and then the source's length: one offset more than there are runs.
    pub fn offsets<I: Offset>(&self) -> Selection<I> {
        let offsets = Selecting::run_offsets(scalar_type::<I>());
        Selection(self.0.clone().with(|verb| *verb = offsets), PhantomData)
    }
}

endings!(@debug Runs<T>);
