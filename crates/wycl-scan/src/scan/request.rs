//! Checks a scan, and has it planned.

use wycl_engine::internal::{
    Axis, INDEX, Length, Limits, OUTPUT, RawSource, Sharing, Space, Spec, Tuning, download_output,
    index_strides, new_output,
};
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{
    Job, RawBuffer, RawView, Runtime, array_of, check_limit, element_count, pending, resolve_axes,
    try_decode,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Result};

use super::passes::Passes;
use super::planner::{Joins, Load, Planner};
use crate::loads::{holds_vectors, reads_vectors};

/// A scan, before it has a place for its results.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct ScanRequest {
    pub source: RawSource,
    pub operator: Spec,
    /// With none, the source is flattened in row-major order.
    pub axis: Option<i32>,
    pub offsets: Option<Offsets>,
    pub is_exclusive: bool,
    pub is_reversed: bool,
    pub(super) part: Option<Part>,
}

/// Where a source lies, that is one block of longer lines.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) first_index: u64,
    /// The length of the whole lines.
    pub(super) whole_len: u64,
    pub(super) joins: Joins,
    /// For each line, the total of the blocks that were scanned before.
    pub(super) carries: RawBuffer,
}

impl ScanRequest {
    /// The inclusive scan of all of `source`.
    pub fn new(source: impl Into<RawSource>, operator: Spec) -> Self {
        let (source, axis, offsets, part) = (source.into(), None, None, None);
        Self { source, operator, axis, offsets, is_exclusive: false, is_reversed: false, part }
    }

    /// Whether each of the source's axes is scanned.
    fn scanned_axes(&self) -> Result<Vec<bool>> {
        let rank = self.source.shape.len();
        let Some(axis) = self.axis else { return Ok(vec![true; rank]) };
        let axis = resolve_axes(&[axis], rank)?[0];
        Ok((0..rank).map(|at| at == axis).collect())
    }

    /// The shape of the result, if the request is valid.
    pub fn output_shape(&self) -> Result<Vec<u64>> {
        let (shape, count) = (&self.source.shape, element_count(&self.source.shape)?);
        self.operator.check_size()?;
        let lens = shape.iter().zip(self.scanned_axes()?).filter(|(_, is_scanned)| *is_scanned);
        let len =
            self.part.as_ref().map_or(lens.map(|(len, _)| len).product(), |part| part.whole_len);
        self.operator.check_indices(len)?;
        self.operator.check_count((!self.is_exclusive).then_some(1))?;
        if let Some(offsets) = &self.offsets {
            if shape.len() != 1 {
                return Err(Error::ShapeMismatch { expected: vec![count], found: shape.clone() });
            }
            self.source.queue.check_owns(&offsets.buffer.queue)?;
            let bytes = offsets.segments()? * offsets.buffer.stride
                + u64::from(offsets.buffer.element.size);
            check_limit(
                "bytes of a scan's offsets",
                bytes,
                Limits::of(&self.source.queue).binding_bytes,
            )?;
        }
        Ok(if self.axis.is_some() { shape.clone() } else { vec![count] })
    }

    /// `output` under the source's shape.
    fn unflattened(&self, output: &RawView) -> Result<RawView> {
        let expected = self.output_shape()?;
        self.source.queue.check_owns(&output.queue)?;
        output.check_is_buffer()?;
        output.layout.check_disjoint(output.element.size)?;
        if output.layout.shape == self.source.shape {
            return Ok(output.clone());
        }
        if output.layout.shape != expected {
            let (input, found) = ("the output".into(), output.layout.shape.clone());
            return Err(Error::InvalidShape { input, expected, found });
        }
        Ok(RawView { layout: output.layout.reshape(&self.source.shape)?, ..output.clone() })
    }

    /// The request as the rest of `job` sees it, with its length on the device checked.
    fn checked(&self, job: &mut Job) -> Result<Self> {
        Ok(Self { source: self.source.checked(job)?.into_owned(), ..self.clone() })
    }

    /// Appends the work that writes the results to `output`.
    pub fn encode(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let output = self.unflattened(output)?;
        let mut request = self.checked(job)?;
        let reads_offsets = self
            .offsets
            .as_ref()
            .is_some_and(|offsets| offsets.buffer.storage.aliases(&output.storage));
        job.overwrites(&output, Length::bound(request.source.length.as_ref()));
        self.source.sharing(&output)?;
        match request.source.sharing(&output)? {
            Sharing::InPlace(in_place) if !reads_offsets => request.source.in_place = in_place,
            Sharing::None if !reads_offsets => {}
            _ => {
                let between = job.scratch(output.element.clone(), output.layout.count())?;
                let between = between.view(&output.layout.shape, Order::RowMajor)?;
                request.encode(job, &between)?;
                let mut results = RawSource::from(between);
                results.length = request.source.length;
                return results.store(job, &output);
            }
        }
        request.encode_passes(job, &output)
    }

    fn encode_passes(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let operator = if self.is_reversed && !self.operator.commutes {
            self.operator.reversed()
        } else {
            self.operator.clone()
        };
        let load = Load {
            input_bytes: self.source.input_bytes(),
            output_bytes: operator.output.size,
            accumulator_bytes: operator.accumulator.size,
            slot_bytes: operator.accumulator.shader_stride(),
            // Operators are promised ascending indices within a group of four.
            commutes: operator.commutes && !(self.is_reversed && operator.uses_index),
            has_offsets: self.offsets.is_some(),
            has_length: self.source.length.is_some(),
            least_trips: operator.least_trips(job.queue()),
            reads_vectors: reads_vectors(&self.source),
            writes_vectors: holds_vectors(&output.storage)
                && !self.source.in_place.contains(&true)
                && !(operator.uses_index && (self.is_reversed || self.offsets.is_some())),
        };
        let (limits, tuning) = (&Limits::of(job.queue()), &Tuning::of(job.queue()));
        let joins = self.part.as_ref().map_or(Joins::default(), |part| part.joins);
        let schedule = match output.layout.count() {
            0 => Default::default(),
            _ => Planner { limits, tuning }.plan(&self.space(output)?, &load, joins)?,
        };
        Passes::new(job, self, operator, output, &schedule)?.encode(job)
    }

    /// The request as a box of points, whose scanned axes run in the order of the scan.
    fn space(&self, output: &RawView) -> Result<Space> {
        let is_scanned = self.scanned_axes()?;
        let index = index_strides(&self.source.shape, &is_scanned);
        let (origin, axes) = self.source.axes();
        let mut space = Space { origin, kept: vec![], reduced: vec![] };
        space.origin[INDEX] = self.part.as_ref().map_or(0, |part| part.first_index);
        space.origin[OUTPUT] = output.layout.offset;
        for (at, mut axis) in axes.into_iter().enumerate() {
            // Heads are found by the index too.
            axis.strides[INDEX] =
                if self.operator.uses_index || self.offsets.is_some() { index[at] } else { 0 };
            axis.strides[OUTPUT] = output.layout.strides[at];
            if is_scanned[at] && self.is_reversed {
                axis.turn(&mut space.origin);
            }
            if is_scanned[at] { &mut space.reduced } else { &mut space.kept }.push(axis);
        }
        space.simplify(false);
        if space.reduced.is_empty() {
            space.reduced.push(Axis { len: 1, ..Axis::default() });
        }
        Ok(space)
    }

    /// The job that writes the results to `output`.
    pub fn job(&self, output: &RawView) -> Result<Job> {
        let mut job = Job::new(&self.source.queue);
        self.encode(&mut job, output).map(|()| job)
    }

    /// Submits the scan into a new buffer.
    pub fn to_device(&self) -> Result<RawView> {
        let (shape, mut job) = (self.output_shape()?, Job::new(&self.source.queue));
        let output = new_output(
            &mut job,
            self.operator.output.clone(),
            &shape,
            self.source.length.is_some(),
        )?;
        self.encode(&mut job, &output)?;
        job.run().map(|_| output)
    }

    /// Appends the scan into a buffer of the job's own, and returns that with the checked length.
    fn encode_temporary(&self, job: &mut Job) -> Result<(RawBuffer, Option<Length>)> {
        let count = element_count(&self.output_shape()?)?;
        let buffer = RawBuffer::temporary(job.queue(), self.operator.output.clone(), count)?;
        let request = self.checked(job)?;
        request.encode(job, &buffer.view(&self.source.shape, Order::RowMajor)?)?;
        Ok((buffer, request.source.length))
    }

    /// Submits the scan, and brings the bytes of all its results to the host.
    pub fn to_host(&self) -> Result<Pending<Vec<u8>>> {
        let mut job = Job::new(&self.source.queue);
        let (buffer, _) = self.encode_temporary(&mut job)?;
        job.run_and_download(&buffer, try_decode)
    }

    /// Submits the scan, and brings its results, which are `O`, to the host.
    pub(super) fn download<O: Element>(&self) -> Result<Pending<Array<O>>> {
        let mut job = Job::new(&self.source.queue);
        let (buffer, length) = self.encode_temporary(&mut job)?;
        let results = download_output(job, &buffer, self.source.shape.clone(), length.as_ref())?;
        if self.axis.is_some() {
            return Ok(results);
        }
        Ok(pending(async move {
            let results = results.await?.into_vec();
            Ok(array_of(vec![results.len() as u64], results))
        }))
    }
}
