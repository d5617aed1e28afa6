//! The endings that sorts, top-k and quantiles share: where their one or two arrays of results go.

use wycl_engine::internal::{Length, RawSource, download_output, new_output};
use wycl_runtime::internal::{
    Arguments, ElementType, Internal, Job, RawBuffer, RawView, Runtime, array_of, element_count,
    pending,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Queue, Result, View};

use crate::table::check_apart;

/// How much of its outputs a call writes.
#[derive(Default)]
pub struct Written {
    /// A checked length on the device, and the shape under which it limits the outputs.
    pub up_to: Option<(Length, Vec<u64>)>,
}

impl Written {
    pub(crate) fn new(length: Option<Length>, shape: &[u64]) -> Self {
        Self { up_to: length.map(|length| (length, shape.to_vec())) }
    }

    pub(crate) fn length(&self) -> Option<&Length> {
        self.up_to.as_ref().map(|(length, _)| length)
    }
}

/// A call, before it has places for its results.
pub trait Verb {
    /// The queue that it runs on.
    fn queue(&self) -> &Queue;

    /// The shape of each output, if the call is valid.
    fn output_shape(&self) -> Result<Vec<u64>>;

    /// The element of each output.
    fn output_elements(&self) -> Vec<ElementType>;

    /// Whether a length on the device may leave some of the outputs unwritten.
    fn has_length(&self) -> bool;

    /// Appends the work, for checked `outputs` of that shape.
    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written>;

    /// Whether an output may have this other shape of as many elements.
    fn also_takes(&self, shape: &[u64]) -> bool {
        shape.iter().product::<u64>() == 1
    }

    /// The job that writes the results to the caller's `outputs`.
    fn job(&self, outputs: &[&RawView]) -> Result<Job> {
        let (shape, mut job) = (self.output_shape()?, Job::new(self.queue()));
        for output in outputs {
            self.queue().check_owns(&output.queue)?;
            output.check_is_buffer()?;
            let found = &output.layout.shape;
            if *found != shape
                && !(output.layout.count() == element_count(&shape)? && self.also_takes(found))
            {
                return Err(Error::InvalidShape {
                    input: "the output".into(),
                    expected: shape,
                    found: found.clone(),
                });
            }
            output.layout.check_disjoint(output.element.size)?;
        }
        if let [first, second] = outputs {
            check_apart(first, second)?;
        }
        let outputs: Vec<_> = outputs.iter().copied().cloned().collect();
        self.encode(&mut job, &outputs).map(|_| job)
    }

    /// Submits the work into new buffers.
    fn to_device(&self) -> Result<Vec<RawView>> {
        let (shape, mut job) = (self.output_shape()?, Job::new(self.queue()));
        let output = |element| new_output(&mut job, element, &shape, self.has_length());
        let outputs = self.output_elements().into_iter().map(output).collect::<Result<Vec<_>>>()?;
        self.encode(&mut job, &outputs)?;
        job.run().map(|_| outputs)
    }

    /// Submits the work, and brings its only output, of elements `A`, to the host.
    fn download<A: Element>(&self) -> Result<Pending<Array<A>>> {
        Ok(Temporary::of(self)?.run()?.0)
    }

    /// The same for two outputs.
    fn download_both<A: Element, B: Element>(&self) -> Result<Pending<(Array<A>, Array<B>)>> {
        let (first, rest) = Temporary::of(self)?.run()?;
        let second = View::<B>::from_raw(rest.buffers[1].view(rest.held_shape(), Order::RowMajor)?);
        let second = match rest.written.length() {
            Some(length) => length.download(second.raw().clone()),
            None => second.download(),
        };
        let second = rest.reshaped(second);
        Ok(pending(async move { Ok((first.await?, second.await?)) }))
    }
}

/// The two outputs of a call. The caller knows that their element types agree.
pub(crate) fn both<A, B>(mut outputs: Vec<RawView>) -> (View<A>, View<B>) {
    (View::from_raw(outputs.remove(0)), View::from_raw(outputs.remove(0)))
}

/// Lets a plan set the constants of `sources`, though there is nothing to do.
pub(crate) fn declare_idle<'a>(
    job: &mut Job,
    sources: impl IntoIterator<Item = &'a RawSource>,
) -> Result<()> {
    let mut arguments = Arguments::default();
    sources.into_iter().try_for_each(|source| source.bind_fused(&mut arguments))?;
    job.declare_idle(arguments);
    Ok(())
}

/// A job, and the results that it writes for the host.
struct Temporary(Job, Results);

struct Results {
    buffers: Vec<RawBuffer>,
    shape: Vec<u64>,
    written: Written,
}

impl Temporary {
    fn of(verb: &(impl Verb + ?Sized)) -> Result<Self> {
        let (shape, mut job) = (verb.output_shape()?, Job::new(verb.queue()));
        let buffer = |element| RawBuffer::temporary(verb.queue(), element, element_count(&shape)?);
        let buffers = verb.output_elements().into_iter().map(buffer).collect::<Result<Vec<_>>>()?;
        let outputs = buffers
            .iter()
            .map(|buffer| buffer.view(&shape, Order::RowMajor))
            .collect::<Result<Vec<_>>>()?;
        let written = verb.encode(&mut job, &outputs)?;
        Ok(Self(job, Results { buffers, shape, written }))
    }

    /// Submits the job, and fetches its first output.
    fn run<A: Element>(self) -> Result<(Pending<Array<A>>, Results)> {
        let Self(job, results) = self;
        let first = download_output(
            job,
            &results.buffers[0],
            results.held_shape().to_vec(),
            results.written.length(),
        )?;
        Ok((results.reshaped(first), results))
    }
}

impl Results {
    fn held_shape(&self) -> &[u64] {
        self.written.up_to.as_ref().map_or(&self.shape, |(_, shape)| shape)
    }

    /// Flattens what was fetched under its source's shape.
    fn reshaped<A: Element>(&self, fetched: Pending<Array<A>>) -> Pending<Array<A>> {
        if self.held_shape() == self.shape {
            return fetched;
        }
        pending(async move {
            let values = fetched.await?.into_vec();
            Ok(array_of(vec![values.len() as u64], values))
        })
    }
}
