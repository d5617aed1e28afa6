//! A call of any verb, with the same endings for all.

use wycl_engine::internal::{Length, RawSource, Verb, copy_length, new_output};
use wycl_keyed::internal::RunRequest;
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{
    ElementType, Job, RawBuffer, RawView, ScalarType, check_limit, element_count,
};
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

    /// The job that writes to the caller's `outputs`, which have the right elements. A call that finds
    /// a length writes it to that of the first.
    pub fn job(&self, outputs: &[Output]) -> Result<Job> {
        let views: Vec<_> = outputs.iter().map(|output| &output.view).collect();
        if let Self::Fixed(verb) = self {
            return verb.job(&views);
        }
        let cause =
            "needs a length on the device, to take the number of results; `first` gives it one";
        let missing = || Error::InvalidArgument { name: "the output", cause: cause.into() };
        let mut job = Job::new(self.queue());
        self.encode_counted(&mut job, &views, outputs[0].length.as_ref().ok_or_else(missing)?)
            .map(|()| job)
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
        let (mut length, mut limited) = (None, views.len());
        if let Self::Fixed(verb) = self {
            if let Some((mut written, shape)) = verb.encode(&mut job, &views)?.up_to {
                if shape != views[0].layout.shape {
                    let what = "lengths on the device along an inner axis, where the results are flattened";
                    check_limit(
                        what,
                        (shape[..written.axis].iter().product::<u64>() > 1).into(),
                        0,
                    )?;
                    written = written
                        .times(&mut job, views[0].layout.count() / shape[written.axis].max(1))?;
                }
                let count = &length.insert(new_length(written.axis)?).count;
                job.overwrites(&count.storage, &count.flat().layout, &count.element);
                copy_length(&mut job, &written.count, count, None)?;
            }
            limited -= usize::from(verb.second_shape().is_some() && limited > 1);
        } else {
            let axis =
                if let Self::Select(request) = self { request.largest_output()?.0 } else { 0 };
            self.encode_counted(
                &mut job,
                &Vec::from_iter(&views),
                length.insert(new_length(axis)?),
            )?;
        }
        let output = |(n, view)| Output { view, length: length.clone().filter(|_| n < limited) };
        Ok((job, views.into_iter().enumerate().map(output).collect()))
    }
}
