//! The verb `reduce`: it checks a reduction, has it planned, and turns the passes into dispatches.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

mod axes;
mod segments;

use wycl_engine::internal::{
    Built, Grouping, Inputs, Offsets, Operands, Output, RawSource, Spec, Verb,
};
use wycl_runtime::Result;
use wycl_runtime::internal::{Arguments, Job, RawArray, RawView};

#[derive(Clone)]
pub struct Reducing {
    pub operator: Spec,
    /// For a source that is part of a larger array: its first element's index, and the strides
    /// of the index if they are not the source's own.
    pub first_index: u64,
    pub index_strides: Option<Vec<i64>>,
}

impl Reducing {
    pub fn by(operator: Spec) -> Self {
        Self { operator, first_index: 0, index_strides: None }
    }
}

impl Verb for Reducing {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let (operator, len) = (operands.masking(&self.operator), operands.group_len()?);
        let output = operands.for_each_group(operator.output.clone())?;
        operator.check_size()?;
        operator.check_indices(len)?;
        let is_limited = operands.limited_axis().is_some() && output.extent.axis().is_none();
        if is_limited || operands.grouping.offsets().is_some() {
            operator.check_count(None)?;
        }
        if operands.grouping.offsets().is_none() && !output.shape.contains(&0) {
            operator.check_count(Some(len))?;
        }
        Ok(vec![output])
    }

    fn encode(&self, job: &mut Job, mut inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (operator, Self { first_index, index_strides, .. }) =
            (inputs.masked(&self.operator)?, self.clone());
        let Inputs { source, grouping, keepdims, .. } = inputs;
        Request { source, operator, grouping, keepdims, first_index, index_strides }
            .encode(job, &places[0].view)
    }

    fn folding(&self) -> Option<&Spec> {
        (self.first_index == 0 && self.index_strides.is_none()).then_some(&self.operator)
    }

    fn skip_nan(&mut self, _: &mut Operands) -> Built<()> {
        self.operator = self.operator.clone().skipping_nan();
        Ok(())
    }
}

/// A reduction as its kernels take it. Other verbs make these for their own steps.
pub struct Request {
    source: RawSource,
    operator: Spec,
    grouping: Grouping<RawSource, Offsets>,
    keepdims: bool,
    first_index: u64,
    index_strides: Option<Vec<i64>>,
}

impl Request {
    /// The reduction of all of `source`.
    pub fn new(source: impl Into<RawSource>, operator: Spec) -> Self {
        let (source, grouping) = (source.into(), Grouping::Whole);
        Self { source, operator, grouping, keepdims: false, first_index: 0, index_strides: None }
    }

    pub fn along(self, axes: Vec<i32>) -> Self {
        Self { grouping: Grouping::Axes(axes), ..self }
    }

    pub fn over_segments(self, offsets: impl Into<Offsets>) -> Self {
        Self { grouping: Grouping::Segments(offsets.into()), ..self }
    }

    /// Appends the work that writes the results to `output`, in whose buffer nothing that it reads lies.
    pub fn encode(&self, job: &mut Job, output: &RawView) -> Result<()> {
        if output.layout.count() == 0 {
            let mut arguments = Arguments::default();
            self.operator.append_constants(&mut arguments);
            job.declare_idle(arguments);
        }
        match self.grouping.offsets() {
            Some(offsets) => self.encode_segments(job, offsets, output),
            None => self.encode_axes(job, output),
        }
    }
}
