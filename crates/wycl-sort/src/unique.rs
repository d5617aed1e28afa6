//! The different values of a source: a sort, and then the first of each run.

use std::fmt;
use std::marker::PhantomData;

use wycl_engine::internal::{
    AsSource, Length, RawSource, Verb, as_integers, as_output, check_apart, check_output, computed,
    new_output, prefix_of, prefixes_of,
};
use wycl_engine::{Expression, Prefix};
use wycl_reduce::Offset;
use wycl_runtime::internal::{ElementType, Internal, Job, RawBuffer, RawView, pending, started};
use wycl_runtime::{Array, Element, Event, Pending, Place, Plan, Result};
use wycl_scan::internal::{Flags, SelectRequest};

use crate::sort::SortRequest;

/// The different values of this source of scalars, before they have a place.
#[derive(Clone)]
pub struct UniqueRequest(pub RawSource);

impl UniqueRequest {
    /// Appends the work that writes the values and their number, and if wanted how often each occurs.
    pub fn encode(
        &self,
        job: &mut Job,
        values: &RawView,
        number: &Length,
        counts: Option<&RawView>,
    ) -> Result<()> {
        let sorted = SortRequest::new(self.0.clone()).into_scratch(job)?.remove(0);
        let runs = |closes| Flags::Runs { of: sorted.clone(), closes };
        SelectRequest::new(sorted.clone(), runs(false)).encode(job, values, number)?;
        let Some(counts) = counts else { return Ok(()) };

        check_output(job.queue(), counts, &values.layout.shape)?;
        check_apart(counts, &number.count.flat())?;
        check_apart(values, counts)?;
        let (len, capacity) = (sorted.shape[0], sorted.shape[0].min(counts.layout.shape[0]));
        let (offsets, closed) =
            (job.scratch(u32::element_type(), len + 1)?, job.scratch(u32::element_type(), 1)?);
        let places = Expression::<u32>::iota(job.queue(), [len + 1]).source()?;
        SelectRequest::new(places, runs(true)).encode(
            job,
            &offsets.flat(),
            &Length::trusted(closed, 0),
        )?;

        let [starts, ends] = [offsets.slice(..capacity)?, offsets.slice(1..=capacity)?]
            .map(|part| RawSource::from(part.flat()));
        let lens =
            computed("end - start", u32::element_type(), &[("start", &starts), ("end", &ends)])?;
        let mut lens = as_integers(&lens, &counts.element)?;
        job.on_own_writes(|job| {
            number.checked(job, capacity).map(|found| lens.length = Some(found))
        })?;
        job.overwrites(counts, Length::bound(lens.length.as_ref()));
        lens.store(
            job,
            &RawView { layout: counts.layout.slice(0, 0..capacity, 1)?, ..counts.clone() },
        )
    }

    /// Submits the work into new buffers: the values, the counts if they have a type, and the number of both.
    pub fn to_device(
        &self,
        count_type: Option<ElementType>,
    ) -> Result<(RawView, Option<RawView>, Length)> {
        let (shape, mut job) =
            (SortRequest::new(self.0.clone()).output_shape()?, Job::new(&self.0.queue));
        let values = new_output(&mut job, self.0.element(), &shape, false)?;
        let counts =
            count_type.map(|element| new_output(&mut job, element, &shape, true)).transpose()?;
        let number =
            Length::of(&values, 0, &RawBuffer::output(job.queue(), u32::element_type(), 1)?)?;
        self.encode(&mut job, &values, &number, counts.as_ref())?;
        job.run().map(|_| (values, counts, number))
    }

    fn job(&self, values: RawSource, counts: Option<&RawView>) -> Result<Job> {
        let mut job = Job::new(&self.0.queue);
        self.encode(
            &mut job,
            &values.views[0],
            &values.length.expect("a prefix has a length"),
            counts,
        )
        .map(|()| job)
    }
}

/// The different values `T` of a source, whose number is found on the device. Await it, or send it elsewhere. It has
/// the errors of a [`Sorting`](crate::Sorting).
#[must_use = "unique values are found only once they are given a place"]
#[derive(Clone)]
pub struct Unique<T> {
    request: Result<UniqueRequest>,
    element: PhantomData<fn() -> T>,
}

/// The same values, each with the count `I` of the elements that have it.
#[must_use = "unique values are found only once they are given a place"]
#[derive(Clone, Debug)]
pub struct UniqueCounts<T, I>(Unique<T>, PhantomData<fn() -> I>);

impl<T: Element> Unique<T> {
    pub(crate) fn of(source: Result<RawSource>) -> Self {
        Self { request: source.map(UniqueRequest), element: PhantomData }
    }

    /// Also gives how often each value occurs.
    pub fn with_counts<I: Offset>(self) -> UniqueCounts<T, I> {
        UniqueCounts(self, PhantomData)
    }

    /// Submits the work, and brings the values to the host. They are fetched once their number is known.
    pub fn to_host(self) -> Pending<Array<T>> {
        started(
            self.request
                .and_then(|request| request.to_device(None))
                .map(|(values, _, number)| number.download(values)),
        )
    }

    /// Runs the work, and blocks for the values.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<T>> {
        self.to_host().wait()
    }

    /// Submits the work into a new buffer with room for every element, and does not wait.
    pub fn to_device(self) -> Result<Prefix<T>> {
        self.request?.to_device(None).map(|(values, _, number)| prefix_of(values, number, true))
    }

    /// Submits the work into `output`, as [`Unique::prepare`] describes.
    pub fn write_to(self, output: &Prefix<T>) -> Result<Event> {
        self.request?.job(as_output(output)?, None)?.run()
    }

    /// Prepares the work into the memory and the count of `output`, as
    /// [`Selection::prepare`](wycl_scan::Selection::prepare) does.
    pub fn prepare(self, output: &Prefix<T>) -> Result<Plan> {
        self.request?.job(as_output(output)?, None)?.prepare()
    }
}

impl<T: Element, I: Element> UniqueCounts<T, I> {
    fn run(self) -> Result<(RawView, RawView, Length)> {
        let (values, counts, number) = self.0.request?.to_device(Some(I::element_type()))?;
        Ok((values, counts.expect("they have a type"), number))
    }

    /// Submits the work, and brings the values and their counts to the host.
    pub fn to_host(self) -> Pending<(Array<T>, Array<I>)> {
        started(self.run().map(|(values, counts, number)| {
            let (values, counts) = (number.download(values), number.download(counts));
            pending(async move { Ok((values.await?, counts.await?)) })
        }))
    }

    /// Runs the work, and blocks for the values and their counts.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Array<T>, Array<I>)> {
        self.to_host().wait()
    }

    /// Submits the work into two new buffers, which share their length on the device, and does not wait.
    pub fn to_device(self) -> Result<(Prefix<T>, Prefix<I>)> {
        let (values, counts, number) = self.run()?;
        Ok(prefixes_of([values, counts], number, [true, false]))
    }

    /// Submits the work into `values` and `counts`, as [`UniqueCounts::prepare`] describes.
    pub fn write_to(self, values: &Prefix<T>, counts: impl Place<I>) -> Result<Event> {
        self.0.request?.job(as_output(values)?, Some(counts.into().raw()))?.run()
    }

    /// As [`Unique::prepare`]. `counts` must have as much room as `values`, and lie apart from it.
    pub fn prepare(self, values: &Prefix<T>, counts: impl Place<I>) -> Result<Plan> {
        self.0.request?.job(as_output(values)?, Some(counts.into().raw()))?.prepare()
    }
}

impl<T: Element> IntoFuture for Unique<T> {
    type Output = Result<Array<T>>;
    type IntoFuture = Pending<Array<T>>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T: Element, I: Element> IntoFuture for UniqueCounts<T, I> {
    type Output = Result<(Array<T>, Array<I>)>;
    type IntoFuture = Pending<(Array<T>, Array<I>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T> fmt::Debug for Unique<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Unique")
            .field(&self.request.as_ref().map(|request| &request.0.shape))
            .finish()
    }
}
