//! The requests that have endings of their own in Rust, as [`Verb`]s.

use wycl_engine::internal::{Length, RawSource, Verb, Written, check_apart};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{ElementType, Internal, Job, RawView, ScalarType};
use wycl_runtime::{Queue, Result, View};
use wycl_scan::internal::{ScanRequest, SelectRequest};

pub(crate) struct Copying(pub(crate) RawSource);

impl Verb for Copying {
    fn queue(&self) -> &Queue {
        &self.0.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        Ok(self.0.shape.clone())
    }

    fn output_elements(&self) -> Vec<ElementType> {
        vec![self.0.element()]
    }

    fn has_length(&self) -> bool {
        self.0.length.is_some()
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let source = self.0.checked(job)?;
        source.encode(job, &outputs[0]).map(|()| Written::new(source.length.clone(), &source.shape))
    }
}

pub(crate) struct Reducing(pub(crate) Request);

impl Verb for Reducing {
    fn queue(&self) -> &Queue {
        &self.0.source.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        self.0.output_shape()
    }

    fn output_elements(&self) -> Vec<ElementType> {
        vec![self.0.operator.output.clone()]
    }

    fn has_length(&self) -> bool {
        self.0.output_length().is_ok_and(|length| length.is_some())
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let (mut request, shape) = (self.0.clone(), self.output_shape()?);
        request.source = self.0.source.checked(job)?.into_owned();
        request.encode(
            job,
            &RawView { layout: outputs[0].layout.reshape(&shape)?, ..outputs[0].clone() },
        )?;
        Ok(Written::new(request.output_length()?, &shape))
    }
}

pub(crate) struct Scanning(pub(crate) ScanRequest);

impl Verb for Scanning {
    fn queue(&self) -> &Queue {
        &self.0.source.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        self.0.output_shape()
    }

    fn output_elements(&self) -> Vec<ElementType> {
        vec![self.0.operator.output.clone()]
    }

    fn has_length(&self) -> bool {
        self.0.source.length.is_some()
    }

    fn also_takes(&self, shape: &[u64]) -> bool {
        shape == self.0.source.shape
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let mut request = self.0.clone();
        request.source = self.0.source.checked(job)?.into_owned();
        request.encode(job, &outputs[0])?;
        Ok(Written::new(request.source.length, &request.source.shape))
    }
}

/// Its outputs are all elements, and the number of those that come first.
pub(crate) struct Partitioning(pub(crate) SelectRequest);

impl Verb for Partitioning {
    fn queue(&self) -> &Queue {
        &self.0.source.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        Ok(self.0.largest_output()?.1)
    }

    fn second_shape(&self) -> Option<Vec<u64>> {
        Some(vec![])
    }

    fn output_elements(&self) -> Vec<ElementType> {
        vec![self.0.source.element(), ScalarType::U32.into()]
    }

    fn has_length(&self) -> bool {
        self.0.source_length().is_ok_and(|length| length.is_some())
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let (shape, count) =
            (&self.0.source.shape, View::<u32>::from_raw(outputs[1].clone()).as_buffer()?);
        check_apart(&outputs[0], &outputs[1])?;
        let length = self.0.source_length()?;
        let length = length.map(|length| length.checked(job, shape[length.axis])).transpose()?;
        self.0.encode(job, &outputs[0], &Length::of(&outputs[0], 0, count.raw())?)?;
        Ok(Written::new(length, shape))
    }
}
