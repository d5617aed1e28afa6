//! A call of any verb, with the same endings for all.

use wycl_engine::internal::{
    Length, RawSource, Verb, Written, check_apart, copy_length, new_output,
};
use wycl_keyed::internal::RunRequest;
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{ElementType, Job, RawBuffer, RawView, ScalarType, element_count};
use wycl_runtime::{Error, Order, Queue, Result};
use wycl_scan::internal::{ScanRequest, SelectRequest};
use wycl_sort::internal::{SortRequest, UniqueRequest};

use crate::verbs::{Copying, Partitioning, Reducing, Scanning};

/// A call, before it has places for its results.
#[allow(missing_docs)]
pub enum Call {
    /// The host knows how much it writes, unless a source has a length on the device.
    Fixed(Box<dyn Verb>),
    /// These three find the length of their results.
    Select(Box<SelectRequest>),
    Unique {
        request: Box<UniqueRequest>,
        gives_counts: bool,
    },
    Runs(Box<RunRequest>),
}

/// A place for results.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Output {
    pub view: RawView,
    pub length: Option<Length>,
}

impl Call {
    /// Stores the elements of `source`.
    pub fn copy(source: RawSource) -> Self {
        Self::Fixed(Box::new(Copying(source)))
    }

    /// Whole, along axes or over segments.
    pub fn reduce(request: Request) -> Self {
        Self::Fixed(Box::new(Reducing(request)))
    }

    /// Whole, along an axis or within segments.
    pub fn scan(request: ScanRequest) -> Self {
        Self::Fixed(Box::new(Scanning(request)))
    }

    /// Gives all elements, and the number of those that `request` keeps, which come first.
    pub fn partition(request: SelectRequest) -> Self {
        Self::Fixed(Box::new(Partitioning(SelectRequest { keeps_rest: true, ..request })))
    }

    fn queue(&self) -> &Queue {
        match self {
            Self::Fixed(verb) => verb.queue(),
            Self::Select(request) => &request.source.queue,
            Self::Unique { request, .. } => &request.0.queue,
            Self::Runs(request) => &request.keys.queue,
        }
    }

    /// The element and the largest shape of each output, if the call is valid.
    pub fn outputs(&self) -> Result<Vec<(ElementType, Vec<u64>)>> {
        let (elements, shape) = match self {
            Self::Fixed(verb) => return verb.outputs(),
            Self::Select(request) => (vec![request.source.element()], request.largest_output()?.1),
            Self::Unique { request, gives_counts } => {
                let mut elements = vec![request.0.element()];
                elements.extend(gives_counts.then(|| ScalarType::U32.into()));
                (elements, SortRequest::new(request.0.clone()).output_shape()?)
            }
            Self::Runs(request) => (
                vec![request.keys.element(), request.reduction.operator.output.clone()],
                vec![request.most_runs()?],
            ),
        };
        Ok(elements.into_iter().map(|element| (element, shape.clone())).collect())
    }

    /// The job that writes to the caller's `outputs`, which have the right elements. Each of their lengths
    /// gets that of the results, and the first must have one if the call finds a length.
    pub fn job(&self, outputs: &[Output]) -> Result<Job> {
        let (mut job, views) =
            (Job::new(self.queue()), Vec::from_iter(outputs.iter().map(|output| &output.view)));
        let refuse =
            |cause: &str| Error::InvalidArgument { name: "the output", cause: cause.into() };
        let (written, others) = if let Self::Fixed(verb) = self {
            (verb.check_and_encode(&mut job, &views)?, outputs)
        } else {
            let cause =
                "needs a length on the device, to take the number of results; `first` gives it one";
            let found = outputs[0].length.as_ref().ok_or_else(|| refuse(cause))?;
            self.encode_counted(&mut job, &views, found)?;
            let mut copy = None;
            if outputs[1..].iter().any(|output| output.length.is_some()) {
                // No dispatch can read and write one buffer, in which both lengths may lie.
                let count = job.scratch(ScalarType::U32.into(), 1)?;
                job.on_own_writes(|job| copy_length(job, &found.count, &count, None))?;
                copy = Some(Length::trusted(count, found.axis));
            }
            (Written::new(copy, &views[0].layout.shape), &outputs[1..])
        };
        for (n, Output { view, length }) in others.iter().enumerate() {
            let Some(length) = length else { continue };
            let limit = limit_on(&mut job, &written, view)?
                .filter(|limit| limit.axis == length.axis && self.limits(n));
            let cause =
                "has a length on the device that the results do not have; write to its `whole()`";
            check_apart(view, &length.count.flat())?;
            copy_length(&mut job, &limit.ok_or_else(|| refuse(cause))?.count, &length.count, None)?;
        }
        Ok(job)
    }

    /// Whether a length of the results holds for output `n`.
    fn limits(&self, n: usize) -> bool {
        n == 0 || !matches!(self, Self::Fixed(verb) if verb.second_shape().is_some())
    }

    fn encode_counted(&self, job: &mut Job, views: &[&RawView], length: &Length) -> Result<()> {
        match self {
            Self::Fixed(_) => unreachable!("it finds no length"),
            Self::Select(request) => request.encode(job, views[0], length),
            Self::Unique { request, .. } => {
                request.encode(job, views[0], length, views.get(1).copied())
            }
            Self::Runs(request) => request.encode(job, views[0], length, views[1]),
        }
    }

    /// The job that writes to new row-major outputs, each with any length that limits it. If the caller
    /// `keeps` them, they have zeros past that.
    pub fn job_with_outputs(&self, keeps: bool) -> Result<(Job, Vec<Output>)> {
        let (queue, mut job) = (self.queue(), Job::new(self.queue()));
        let has_length = if let Self::Fixed(verb) = self { verb.has_length() } else { true };
        let mut views = Vec::new();
        for (element, shape) in self.outputs()? {
            views.push(match keeps {
                true => new_output(&mut job, element, &shape, has_length)?,
                false => RawBuffer::temporary(queue, element, element_count(&shape)?)?
                    .view(&shape, Order::RowMajor)?,
            });
        }
        let new_length = |axis| {
            Length::of(&views[0], axis, &RawBuffer::output(queue, ScalarType::U32.into(), 1)?)
        };
        let mut length = None;
        if let Self::Fixed(verb) = self {
            let written = verb.encode(&mut job, &views)?;
            if let Some(limit) = limit_on(&mut job, &written, &views[0])? {
                let count = &length.insert(new_length(limit.axis)?).count;
                copy_length(&mut job, &limit.count, count, None)?;
            }
        } else {
            let axis =
                if let Self::Select(request) = self { request.largest_output()?.0 } else { 0 };
            self.encode_counted(
                &mut job,
                &Vec::from_iter(&views),
                length.insert(new_length(axis)?),
            )?;
        }
        let output = |(n, view)| Output { view, length: length.clone().filter(|_| self.limits(n)) };
        Ok((job, views.into_iter().enumerate().map(output).collect()))
    }
}

/// The length of what is `written`, along an axis of `output`, which may be flat where the source is not.
fn limit_on(job: &mut Job, written: &Written, output: &RawView) -> Result<Option<Length>> {
    let Some((length, shape)) = &written.up_to else { return Ok(None) };
    if *shape == output.layout.shape {
        return Ok(Some(length.clone()));
    }
    if shape[..length.axis].iter().product::<u64>() > 1 {
        let cause = "cannot be flattened, since its length on the device is along an inner axis";
        return Err(Error::InvalidArgument { name: "the source", cause: cause.into() });
    }
    length.times(job, output.layout.count() / shape[length.axis].max(1)).map(Some)
}
