//! Reductions over runs of equal keys: a selection of where the runs start, and a reduction over those segments.

use std::fmt;
use std::marker::PhantomData;

use wycl_engine::internal::{
    AsSource, Destination, Length, Lines, RawSource, Table, as_output, check_apart, check_fits,
    check_output, computed, copy_length, new_output, prefixes_of,
};
use wycl_engine::{Expression, Prefix};
use wycl_reduce::internal::{Grouping, Offsets, Request};
use wycl_runtime::internal::{
    Internal, Job, RawBuffer, RawView, Runtime, element_count, pending, started,
};
use wycl_runtime::{Array, Element, Error, Event, Order, Pending, Place, Plan, Result};
use wycl_scan::internal::{Flags, SelectRequest};
use wycl_sort::internal::Take;

use crate::by_key::with_indices;

#[derive(Clone)]
#[allow(missing_docs)]
pub struct RunRequest {
    pub reduction: Request,
    pub keys: RawSource,
}

impl RunRequest {
    /// The length of the source, if the request is valid.
    pub fn most_runs(&self) -> Result<u64> {
        let shape = &self.reduction.source.shape;
        self.reduction.source.queue.check_owns(&self.keys.queue)?;
        if shape.len() != 1 {
            return Err(Error::ShapeMismatch {
                expected: vec![element_count(shape)?],
                found: shape.clone(),
            });
        }
        if self.keys.shape != *shape {
            let (expected, found) = (shape.clone(), self.keys.shape.clone());
            return Err(Error::InvalidShape {
                input: "the source of the keys".into(),
                expected,
                found,
            });
        }
        self.reduction.operator.check_count(Some(1)).map(|()| shape[0])
    }

    fn check_outputs(&self, keys: &RawView, number: &Length, results: &RawView) -> Result<()> {
        for output in [keys, results] {
            check_output(&self.keys.queue, output, &[keys.layout.count()])?;
            check_apart(output, &number.count.flat())?;
        }
        check_apart(keys, results)
    }

    /// Appends the work that writes each run's first key and result, and the `number` of runs.
    pub fn encode(
        &self,
        job: &mut Job,
        first_keys: &RawView,
        number: &Length,
        results: &RawView,
    ) -> Result<()> {
        let (len, word) = (self.most_runs()?, u32::element_type);
        self.check_outputs(first_keys, number, results)?;
        let (mut source, mut keys, room) =
            (self.reduction.source.clone(), self.keys.clone(), results.layout.count().min(len));
        source.length = Length::common(source.length, keys.length.take())?;
        let source = source.checked(job)?.into_owned();
        keys.length.clone_from(&source.length);

        // The segments after the last run are empty. If the runs are too many, the selection says so.
        check_fits(job.queue(), room + 1, 4)?;
        let (offsets, closed, runs) =
            (job.scratch(word(), room + 1)?, job.scratch(word(), 1)?, job.scratch(word(), 1)?);
        match &source.length {
            Some(length) => {
                RawSource::from(broadcast(&length.count, room + 1)?).store(job, &offsets.flat())?
            }
            None => job.fill(&offsets, &(len as u32).to_le_bytes())?,
        }
        let places = |len| Expression::<u32>::iota(&keys.queue, [len]).source();
        let starts =
            SelectRequest::new(places(len + 1)?, Flags::Runs { of: keys.clone(), closes: true });
        starts.encode(job, &offsets.flat(), &Length::trusted(closed.clone(), 0))?;
        computed("x - 1u", word(), &[("x", &closed.flat().into())])?.store(job, &runs.flat())?;

        let (operator, folded) =
            (&self.reduction.operator, job.scratch(results.element.clone(), room)?);
        let mut request = match operator.uses_index {
            true => with_indices(&source, &places(len)?, operator, 0)?,
            false => Request::new(source, operator.never_empty()),
        };
        request.grouping = Grouping::Segments(Offsets::of_words(offsets.clone()));
        request.encode(job, &folded.flat())?;
        let (runs_length, cut) = (Length::trusted(runs.clone(), 0), |output: &RawView| {
            job.overwrites(output, Some((&runs, 0)));
            Ok::<_, Error>(RawView {
                layout: output.layout.slice(0, 0..room, 1)?,
                ..output.clone()
            })
        });
        let [first_keys, results] = [first_keys, results].map(cut);
        let (first_keys, results) = (first_keys?, results?);

        // The offsets after the last run name no key, so nothing is taken for them.
        let taken = Destination::new(job, &first_keys, Some(&runs_length), &[true], |_| {
            !keys.reads(&first_keys.storage)
        })?;
        if room > 0 {
            let (from, tags) = (
                &Lines::new(keys.as_bits(&first_keys).0, &[true])?,
                &Table::dense(&offsets.slice(..room)?, 1, room)?,
            );
            Take { from, tags, elements: &taken.table, indices: None, filler: None }.encode(job)?;
        }
        taken.finish(job)?;
        let mut found = RawSource::from(folded.flat());
        found.length = Some(runs_length);
        found.store(job, &results)?;
        copy_length(job, &runs, &number.count, None)
    }

    fn to_device(&self) -> Result<(RawView, RawView, Length)> {
        let (shape, mut job) = ([self.most_runs()?], Job::new(&self.keys.queue));
        let keys = new_output(&mut job, self.keys.element(), &shape, false)?;
        let results = new_output(&mut job, self.reduction.operator.output.clone(), &shape, false)?;
        let number =
            Length::of(&keys, 0, &RawBuffer::output(job.queue(), u32::element_type(), 1)?)?;
        self.encode(&mut job, &keys, &number, &results)?;
        job.run().map(|_| (keys, results, number))
    }
}

fn broadcast(one: &RawBuffer, len: u64) -> Result<RawView> {
    let view = one.view(&[1], Order::RowMajor)?;
    Ok(RawView { layout: view.layout.broadcast(&[len])?, ..view })
}

/// The first key `K` and a result `O` for each run of equal keys, whose number is found on the device. Await it, or
/// send its results elsewhere.
///
/// # Errors
/// Each way of running it can give those of a [`Reduction`](wycl_reduce::Reduction),
/// [`ShapeMismatch`](Error::ShapeMismatch) unless the source has rank 1, and [`InvalidShape`](Error::InvalidShape)
/// for keys of another length.
#[must_use = "a reduction runs only once its results are given a place"]
#[derive(Clone)]
pub struct RunReduction<K, O> {
    request: Result<RunRequest>,
    types: PhantomData<fn() -> (K, O)>,
}

impl<K: Element, O: Element> RunReduction<K, O> {
    pub(crate) fn of(reduction: Result<Request>, keys: Result<RawSource>) -> Self {
        Self {
            request: reduction.and_then(|reduction| Ok(RunRequest { reduction, keys: keys? })),
            types: PhantomData,
        }
    }

    /// Submits the reduction, and brings the keys and results to the host. They are fetched once their number is known.
    pub fn to_host(self) -> Pending<(Array<K>, Array<O>)> {
        started(self.request.and_then(|request| request.to_device()).map(
            |(keys, results, number)| {
                let (keys, results) = (number.download(keys), number.download(results));
                pending(async move { Ok((keys.await?, results.await?)) })
            },
        ))
    }

    /// Runs the reduction, and blocks for the keys and results.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Array<K>, Array<O>)> {
        self.to_host().wait()
    }

    /// Submits the reduction into two new buffers, with room for a run of each element, and does not wait. The two
    /// share their length on the device.
    pub fn to_device(self) -> Result<(Prefix<K>, Prefix<O>)> {
        let (keys, results, number) = self.request?.to_device()?;
        Ok(prefixes_of([keys, results], number, [true; 2]))
    }

    /// Submits the reduction into `keys` and `results`, as [`RunReduction::prepare`] describes.
    pub fn write_to(self, keys: &Prefix<K>, results: impl Place<O>) -> Result<Event> {
        self.job(keys, results)?.run()
    }

    /// Prepares the reduction into two outputs with the same room, and the number of runs into the count of `keys`.
    /// Some of the work goes with that room, so outputs that are no larger than needed are faster. If the runs are
    /// more, both get the late error [`LengthPastCapacity`](Error::LengthPastCapacity).
    pub fn prepare(self, keys: &Prefix<K>, results: impl Place<O>) -> Result<Plan> {
        self.job(keys, results)?.prepare()
    }

    fn job(self, keys: &Prefix<K>, results: impl Place<O>) -> Result<Job> {
        let (request, keys) = (self.request?, as_output(keys)?);
        let (mut job, number) =
            (Job::new(&request.keys.queue), keys.length.expect("a prefix has a length"));
        request.encode(&mut job, &keys.views[0], &number, results.into().raw()).map(|()| job)
    }
}

impl<K: Element, O: Element> IntoFuture for RunReduction<K, O> {
    type Output = Result<(Array<K>, Array<O>)>;
    type IntoFuture = Pending<(Array<K>, Array<O>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<K, O> fmt::Debug for RunReduction<K, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RunReduction")
            .field(&self.request.as_ref().map(|request| &request.reduction.operator))
            .finish()
    }
}
