//! The endings that the verbs on lines share: where their one or two arrays of results go.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_runtime::internal::{
    Arguments, ElementType, Internal, Job, RawBuffer, RawView, Runtime, array_of, element_count,
    pending, try_decode,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Queue, Result, View};

use crate::length::Length;
use crate::outputs::{download_output, new_output};
use crate::source::RawSource;
use crate::table::check_apart;

/// How much of its outputs a call writes.
#[derive(Clone, Default)]
pub struct Written {
    /// A checked length on the device, and the shape under which it limits the outputs.
    pub up_to: Option<(Length, Vec<u64>)>,
}

impl Written {
    pub fn new(length: Option<Length>, shape: &[u64]) -> Self {
        Self { up_to: length.map(|length| (length, shape.to_vec())) }
    }

    pub fn length(&self) -> Option<&Length> {
        self.up_to.as_ref().map(|(length, _)| length)
    }
}

/// A call, before it has places for its results.
pub trait Verb {
    /// The queue that it runs on.
    fn queue(&self) -> &Queue;

    /// The shape of each output, if the call is valid.
    fn output_shape(&self) -> Result<Vec<u64>>;

    /// The shape of a second output, where that is another. No length on the device limits it then.
    fn second_shape(&self) -> Option<Vec<u64>> {
        None
    }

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

    /// The element and the shape of each output.
    fn outputs(&self) -> Result<Vec<(ElementType, Vec<u64>)>> {
        let first = self.output_shape()?;
        let second = self.second_shape().unwrap_or_else(|| first.clone());
        Ok(self.output_elements().into_iter().zip([first, second]).collect())
    }

    /// The job that writes the results to the caller's `outputs`.
    fn job(&self, outputs: &[&RawView]) -> Result<Job> {
        let mut job = Job::new(self.queue());
        self.check_and_encode(&mut job, outputs).map(|_| job)
    }

    /// Appends the work, if the caller's `outputs` can take the results.
    fn check_and_encode(&self, job: &mut Job, outputs: &[&RawView]) -> Result<Written> {
        for (output, (_, expected)) in outputs.iter().zip(self.outputs()?) {
            let found = &output.layout.shape;
            let is_other =
                output.layout.count() == element_count(&expected)? && self.also_takes(found);
            check_output(self.queue(), output, if is_other { found } else { &expected })?;
        }
        if let [first, second] = outputs {
            check_apart(first, second)?;
        }
        let outputs: Vec<_> = outputs.iter().copied().cloned().collect();
        self.encode(job, &outputs)
    }

    /// Submits the work into new buffers.
    fn to_device(&self) -> Result<Vec<RawView>> {
        let mut job = Job::new(self.queue());
        let output = |(element, shape): (_, Vec<_>)| {
            new_output(&mut job, element, &shape, self.has_length())
        };
        let outputs = self.outputs()?.into_iter().map(output).collect::<Result<Vec<_>>>()?;
        self.encode(&mut job, &outputs)?;
        job.run().map(|_| outputs)
    }

    /// Submits the work, and brings all bytes of its first output to the host.
    fn download_bytes(&self) -> Result<Pending<Vec<u8>>> {
        let (job, results) = encode_for_host(self)?;
        job.run_and_download(&results[0].buffer, try_decode)
    }

    /// Submits the work, and brings its only output, of elements `A`, to the host.
    fn download<A: Element>(&self) -> Result<Pending<Array<A>>>
    where
        Self: Sized,
    {
        let (job, results) = encode_for_host(self)?;
        results[0].fetch_after(job)
    }

    /// The same for two outputs.
    fn download_both<A: Element, B: Element>(&self) -> Result<Pending<(Array<A>, Array<B>)>>
    where
        Self: Sized,
    {
        let (job, results) = encode_for_host(self)?;
        let (first, second) =
            (results[0].fetch_after(job)?, results[1].fetch_after(Job::new(self.queue()))?);
        Ok(pending(async move { Ok((first.await?, second.await?)) }))
    }
}

/// Refuses a caller's output that `queue` cannot write an array of `shape` to.
pub fn check_output(queue: &Queue, output: &RawView, shape: &[u64]) -> Result<()> {
    queue.check_owns(&output.queue)?;
    output.check_is_buffer()?;
    if output.layout.shape != shape {
        let (expected, found) = (shape.to_vec(), output.layout.shape.clone());
        return Err(Error::InvalidShape { input: "the output".into(), expected, found });
    }
    output.layout.check_disjoint(output.element.size)
}

/// The two outputs of a call. The caller knows that their element types agree.
pub fn both<A, B>(mut outputs: Vec<RawView>) -> (View<A>, View<B>) {
    (View::from_raw(outputs.remove(0)), View::from_raw(outputs.remove(0)))
}

/// Lets a plan set the constants of `sources`, though there is nothing to do.
pub fn declare_idle<'a>(
    job: &mut Job,
    sources: impl IntoIterator<Item = &'a RawSource>,
) -> Result<()> {
    let mut arguments = Arguments::default();
    sources.into_iter().try_for_each(|source| source.bind_fused(&mut arguments))?;
    job.declare_idle(arguments);
    Ok(())
}

/// An output that only the host will see.
struct HostOutput {
    buffer: RawBuffer,
    shape: Vec<u64>,
    written: Written,
}

fn encode_for_host(verb: &(impl Verb + ?Sized)) -> Result<(Job, Vec<HostOutput>)> {
    let (mut job, mut outputs, mut views) = (Job::new(verb.queue()), Vec::new(), Vec::new());
    for (element, shape) in verb.outputs()? {
        let buffer = RawBuffer::temporary(verb.queue(), element, element_count(&shape)?)?;
        views.push(buffer.view(&shape, Order::RowMajor)?);
        outputs.push((buffer, shape));
    }
    let first = verb.encode(&mut job, &views)?;
    let second = if verb.second_shape().is_some() { Written::default() } else { first.clone() };
    let output = |((buffer, shape), written)| HostOutput { buffer, shape, written };
    Ok((job, outputs.into_iter().zip([first, second]).map(output).collect()))
}

impl HostOutput {
    /// What a length limits under its source's shape is fetched under that shape, and then flattened.
    fn fetch_after<A: Element>(&self, job: Job) -> Result<Pending<Array<A>>> {
        let held_shape = self.written.up_to.as_ref().map_or(&self.shape, |(_, shape)| shape);
        let fetched =
            download_output(job, &self.buffer, held_shape.clone(), self.written.length())?;
        if *held_shape == self.shape {
            return Ok(fetched);
        }
        Ok(pending(async move {
            let values = fetched.await?.into_vec();
            Ok(array_of(vec![values.len() as u64], values))
        }))
    }
}
