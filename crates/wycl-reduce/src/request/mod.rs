//! Checks a reduction, has it planned, and turns the passes into dispatches.

mod axes;
mod offsets;
mod segments;

use std::borrow::Cow;

pub use offsets::{Offsets, check_offsets};
use wycl_engine::internal::{Length, RawSource, Spec, download_output, new_output};
use wycl_runtime::internal::{
    Arguments, Job, MaybeSend, RawBuffer, RawView, Runtime, element_count, resolve_axes,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Result};

use crate::planner::Repertoire;

/// Which elements go to which output.
#[derive(Clone)]
pub enum Grouping {
    /// All to one.
    Whole,
    /// These axes are reduced; negative ones count from the end.
    Axes(Vec<i32>),
    /// Ranges of the one axis.
    Segments(Offsets),
}

/// A reduction, before it has a place for its result.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Request {
    pub source: RawSource,
    pub operator: Spec,
    pub grouping: Grouping,
    pub keepdims: bool,
    /// For a source that is part of a larger array: its first element's index, and the strides
    /// of the index if they are not the source's own.
    pub(crate) first_index: u64,
    pub(crate) index_strides: Option<Vec<i64>>,
    pub(crate) repertoire: Repertoire,
}

impl Request {
    /// The reduction of all of `source`.
    pub fn new(source: impl Into<RawSource>, operator: Spec) -> Self {
        Self::with_repertoire(source.into(), operator, Repertoire::ALL)
    }

    pub(crate) fn with_repertoire(
        source: RawSource,
        operator: Spec,
        repertoire: Repertoire,
    ) -> Self {
        let (grouping, index_strides) = (Grouping::Whole, None);
        Self {
            source,
            operator,
            grouping,
            keepdims: false,
            first_index: 0,
            index_strides,
            repertoire,
        }
    }

    /// The reduction of `source` along `axes`.
    pub fn along(source: impl Into<RawSource>, operator: Spec, axes: Vec<i32>) -> Self {
        Self { grouping: Grouping::Axes(axes), ..Self::new(source, operator) }
    }

    /// The shape of the result, if the request is valid.
    pub fn output_shape(&self) -> Result<Vec<u64>> {
        self.operator.check_size()?;
        let shape = &self.source.shape;
        let Grouping::Segments(offsets) = &self.grouping else {
            self.grouping.check_indices(shape, &self.operator)?;
            if self.source.length.is_some() && self.output_length()?.is_none() {
                self.operator.check_count(None)?;
            }
            return self.grouping.reduced_shape(shape, self.keepdims, &self.operator);
        };
        if shape.len() != 1 {
            return Err(Error::ShapeMismatch {
                expected: vec![shape.iter().product()],
                found: shape.clone(),
            });
        }
        self.source.queue.check_owns(&offsets.buffer.queue)?;
        self.operator.check_count(None)?;
        self.operator.check_indices(shape[0])?;
        Ok(vec![offsets.segments()?])
    }

    /// The source's length on the device as the result has it, if its axis is kept.
    pub fn output_length(&self) -> Result<Option<Length>> {
        let Some(length) = &self.source.length else { return Ok(None) };
        let is_reduced = self.grouping.reduced_axes(self.source.shape.len())?;
        let earlier =
            is_reduced[..length.axis].iter().filter(|&&is_reduced| self.keepdims || !is_reduced);
        Ok((!is_reduced[length.axis]).then(|| length.along(earlier.count())))
    }

    /// The request as the rest of `job` sees it, with its length on the device checked.
    pub(crate) fn checked(&self, job: &mut Job) -> Result<Cow<'_, Self>> {
        Ok(match self.source.checked(job)? {
            Cow::Borrowed(_) => Cow::Borrowed(self),
            Cow::Owned(source) => Cow::Owned(Self { source, ..self.clone() }),
        })
    }

    /// Appends the work that writes the result to `output`.
    pub fn encode(&self, job: &mut Job, output: &RawView) -> Result<()> {
        self.checked(job)?.encode_checked(job, output)
    }

    fn encode_checked(&self, job: &mut Job, output: &RawView) -> Result<()> {
        job.queue().check_owns(&output.queue)?;
        output.check_is_buffer()?;
        let shape = self.output_shape()?;
        let is_lone = matches!(self.grouping, Grouping::Whole) && output.layout.count() == 1;
        if output.layout.shape != shape && !is_lone {
            let expected = if matches!(self.grouping, Grouping::Whole) { vec![1] } else { shape };
            return Err(Error::ShapeMismatch { expected, found: output.layout.shape.clone() });
        }
        output.layout.check_disjoint(output.element.size)?;
        job.overwrites(output, Length::bound(self.output_length()?.as_ref()));
        if output.layout.count() == 0 {
            let mut arguments = Arguments::default();
            self.source.bind_fused(&mut arguments)?;
            self.operator.append_constants(&mut arguments);
            job.declare_idle(arguments);
        }

        let reads_offsets = matches!(&self.grouping, Grouping::Segments(offsets) if offsets.buffer.storage.aliases(&output.storage));
        if reads_offsets || self.source.reads(&output.storage) {
            // No dispatch can read and write one buffer, so the result takes a detour.
            let between = job.scratch(output.element.clone(), output.layout.count())?;
            let between = between.view(&output.layout.shape, Order::RowMajor)?;
            self.encode_checked(job, &between)?;
            let mut copy =
                Self::with_repertoire(between.into(), self.operator.copying(), self.repertoire);
            copy.grouping = Grouping::Axes(vec![]);
            copy.source.length = self.output_length()?;
            return copy.encode_axes(job, output);
        }
        match &self.grouping {
            Grouping::Segments(offsets) => (offsets.encode)(self, job, offsets, output),
            _ => self.encode_axes(job, output),
        }
    }

    /// The job that writes the result to `output`.
    pub fn job(&self, output: &RawView) -> Result<Job> {
        let mut job = Job::new(&self.source.queue);
        self.encode(&mut job, output).map(|()| job)
    }

    /// Submits the reduction into a new buffer.
    pub fn to_device(&self) -> Result<RawView> {
        let (shape, mut job) = (self.output_shape()?, Job::new(&self.source.queue));
        let skips_results = self.output_length()?.is_some();
        let output = new_output(&mut job, self.operator.output.clone(), &shape, skips_results)?;
        self.encode(&mut job, &output)?;
        job.run().map(|_| output)
    }

    /// Submits the reduction, and brings its results, which are `O`, to the host.
    pub(crate) fn download<O: Element>(&self) -> Result<Pending<Array<O>>> {
        let (shape, mut job) = (self.output_shape()?, Job::new(&self.source.queue));
        let buffer = RawBuffer::temporary(job.queue(), O::element_type(), element_count(&shape)?)?;
        let request = self.checked(&mut job)?;
        request.encode_checked(&mut job, &buffer.view(&shape, Order::RowMajor)?)?;
        download_output(job, &buffer, shape, request.output_length()?.as_ref())
    }

    /// Submits the reduction, and gives the result's shape and bytes to `convert`.
    pub fn to_host<R: 'static>(
        &self,
        convert: impl FnOnce(Vec<u64>, &[u8]) -> Result<R> + MaybeSend + 'static,
    ) -> Result<Pending<R>> {
        let (shape, mut job) = (self.output_shape()?, Job::new(&self.source.queue));
        let buffer = RawBuffer::temporary(
            job.queue(),
            self.operator.output.clone(),
            element_count(&shape)?,
        )?;
        self.encode(&mut job, &buffer.view(&shape, Order::RowMajor)?)?;
        job.run_and_download(&buffer, move |bytes| convert(shape, bytes))
    }
}

impl Grouping {
    /// Whether each of `rank` axes is reduced.
    pub(crate) fn reduced_axes(&self, rank: usize) -> Result<Vec<bool>> {
        let Self::Axes(axes) = self else { return Ok(vec![true; rank]) };
        let axes = resolve_axes(axes, rank)?;
        Ok((0..rank).map(|axis| axes.contains(&axis)).collect())
    }

    /// Refuses outputs of more elements than `operator` can number.
    pub(crate) fn check_indices(&self, shape: &[u64], operator: &Spec) -> Result<()> {
        let lens = shape.iter().zip(self.reduced_axes(shape.len())?).filter(|axis| axis.1);
        operator.check_indices(lens.map(|axis| axis.0).product())
    }

    /// The result's shape, unless `operator` has no result for it.
    pub(crate) fn reduced_shape(
        &self,
        shape: &[u64],
        keepdims: bool,
        operator: &Spec,
    ) -> Result<Vec<u64>> {
        let axes = || Ok::<_, Error>(shape.iter().copied().zip(self.reduced_axes(shape.len())?));
        let kept = axes()?.filter_map(
            |(len, is_reduced)| if is_reduced { keepdims.then_some(1) } else { Some(len) },
        );
        let kept: Vec<u64> = kept.collect();
        if !kept.contains(&0) {
            operator
                .check_count(Some(axes()?.filter(|axis| axis.1).map(|axis| axis.0).product()))?;
        }
        Ok(kept)
    }
}
