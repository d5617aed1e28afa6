//! The verb `select`: it checks a selection, and puts its steps in order: the flags, the copies and the count.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Built, Call, Extent, Graph, Inputs, Limits, Operands, Output, RawSource, Tuning, Verb,
};
use wycl_runtime::internal::{
    Copying, Job, RawArray, RawBuffer, RawView, ScalarType, check_limit, element_count,
};
use wycl_runtime::{Element, Error, Result};

use super::planner::{MAX_ELEMENTS, Planner};

/// Keeps the elements for which its condition holds, which is its other source. With none, it keeps the first of each run.
#[derive(Clone, Copy, Default)]
pub struct Selecting {
    pub gives: Gives,
    /// Whether the place after the last element starts a run too.
    pub closes: bool,
    /// Whether the elements that are not kept follow those that are. The number of the kept is then a second output.
    pub keeps_rest: bool,
}

#[derive(Clone, Copy, Default)]
pub enum Gives {
    #[default]
    Elements,
    /// Row-major indices.
    Indices(ScalarType),
    /// The places along the selected axis.
    Places(ScalarType),
}

impl Selecting {
    /// Where each run starts, and where the last one ends.
    pub fn run_offsets(integer: ScalarType) -> Self {
        Self { gives: Gives::Indices(integer), closes: true, keeps_rest: false }
    }

    /// The shape of what it selects from, and the selected axis of that unless it is flattened.
    fn selected(self, shape: &[u64], axis: Option<usize>) -> (Vec<u64>, Option<usize>) {
        match (self.gives, axis) {
            _ if self.closes => (vec![shape[0] + 1], None),
            (Gives::Places(_), Some(axis)) => (vec![shape[axis]], None),
            _ => (shape.to_vec(), axis),
        }
    }
}

/// What a flat selection from `source` `gives`.
pub fn selected(source: &Graph, condition: &Graph, gives: Gives) -> Built {
    let operands = Operands { others: vec![condition.clone()], ..Operands::of(source.clone()) };
    Call::new(operands, Selecting { gives, ..Selecting::default() }).output(0)
}

impl Verb for Selecting {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let shape = operands.source.shape();
        let axis = operands.grouping.axis(shape.len())?;
        if !operands.others.is_empty() {
            operands.check_condition(axis.map_or(shape, |axis| &shape[axis..=axis]))?;
        } else if shape.len() != 1 {
            return Err(Error::shape("the source", &[element_count(shape)?], shape));
        }
        // A selection has a length of its own along its axis, and can have no other.
        let strays = operands.limited_axis().is_some_and(|limited| limited != axis.unwrap_or(0));
        let what = "lengths on the device along an axis that is not the selected one";
        check_limit(what, strays.into(), 0)?;
        let element = match self.gives {
            Gives::Elements => operands.source.element(),
            Gives::Indices(integer) | Gives::Places(integer) => integer.into(),
        };
        let output = match self.selected(shape, axis) {
            (shape, Some(axis)) => {
                Output { extent: Extent::Found(axis), ..Output::whole(element.clone(), shape) }
            }
            (shape, None) => Output::found(element.clone(), element_count(&shape)?),
        };
        let len = output.shape[output.extent.axis().unwrap_or(0)];
        check_limit("elements to select from", len, MAX_ELEMENTS)?;
        let parts = || vec![operands.for_each(element), Output::whole(u32::element_type(), vec![])];
        Ok(if self.keeps_rest { parts() } else { vec![output] })
    }

    fn encode(&self, job: &mut Job, mut inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (condition, Inputs { source, .. }) = (inputs.others.pop(), &inputs);
        let axis = inputs.grouping.axis(source.shape.len())?;
        let length = source.length.as_ref().map(|own| own.along(0));
        let flagged = match condition.clone() {
            Some(bools) => bools
                .broadcast(axis.map_or(&source.shape, |axis| &source.shape[axis..=axis]))?
                .up_to(length.as_ref()),
            None => source.clone(),
        };
        let (shape, axis) = self.selected(&source.shape, axis);
        let source = match self.gives {
            Gives::Elements => inputs.source,
            Gives::Indices(integer) | Gives::Places(integer) => {
                let length =
                    length.filter(|_| !self.closes).map(|length| length.along(axis.unwrap_or(0)));
                RawSource::iota(job.queue(), &shape, integer)?.up_to(length.as_ref())
            }
        };
        let (mut output, count) = match places {
            [all, count] => (all.view.clone(), count.view.as_buffer()?),
            _ => (places[0].view.clone(), places[0].length.clone().expect("it finds one").count),
        };
        if axis.is_none() {
            output = output.reshaped(&[output.layout.count()])?;
        }
        let (finds_runs, Self { closes, keeps_rest, .. }) = (condition.is_none(), *self);
        let request = SelectRequest { source, axis, finds_runs, closes, keeps_rest };
        #[cfg(not(target_family = "wasm"))]
        if request.in_one_pass(job, self.gives, &flagged, &output, &count)? {
            return Ok(());
        }
        request.encode(job, &flagged, &output, &count)
    }

    fn counted(&self, operands: &Operands) -> Built<Option<Graph>> {
        let Some(condition) = operands.others.first().filter(|_| !self.keeps_rest) else {
            return Ok(None);
        };
        self.outputs(operands)?;
        let rank = operands.source.shape().len();
        let Some(axis) = operands.grouping.axis(rank)? else { return Ok(Some(condition.clone())) };
        condition
            .reshaped(&[&[condition.count()], &vec![1; rank - axis - 1][..]].concat())
            .map(Some)
    }

    fn works_in_place(&self, inputs: &Inputs, place: &RawView) -> Result<bool> {
        // A flat output may be a whole table that it selects from.
        let place = place.reshaped(&inputs.source.shape).unwrap_or_else(|_| place.clone());
        let gives_elements =
            matches!(self.gives, Gives::Elements) && place.element == inputs.source.element();
        // An element may be overwritten before another workgroup has read it.
        gives_elements.then(|| inputs.source.sharing(&place)).transpose().map(|_| false)
    }
}

/// A selection as its kernels take it.
pub(super) struct SelectRequest {
    pub(super) source: RawSource,
    /// With none, the source is flattened in row-major order.
    pub(super) axis: Option<usize>,
    pub(super) finds_runs: bool,
    pub(super) closes: bool,
    pub(super) keeps_rest: bool,
}

impl SelectRequest {
    /// The elements, or the slices along its axis, that it selects from.
    pub(super) fn len(&self) -> u64 {
        self.axis.map_or(self.source.shape.iter().product(), |axis| self.source.shape[axis])
    }

    /// `flagged` has the bools, or the elements whose runs are sought.
    fn encode(
        &self,
        job: &mut Job,
        flagged: &RawSource,
        output: &RawView,
        count: &RawBuffer,
    ) -> Result<()> {
        let (limits, tuning) = (&Limits::of(job.queue()), &Tuning::of(job.queue()));
        let planner = Planner { limits, tuning };
        let marks = self.flag(job, &planner, flagged)?;
        let mut kept = marks.counts.slice(marks.counts.len - 1..)?;
        // The kernel for the rest reads it from the start of a buffer.
        if self.keeps_rest {
            let last_count = std::mem::replace(&mut kept, job.scratch(u32::element_type(), 1)?);
            job.copy_length(&last_count, &kept, Copying::Plain)?;
        }
        self.gather(job, &planner, &self.source, &marks, &kept, output)?;
        self.give_count(job, &kept, output, count)
    }

    /// Appends the copy of the number of the `kept`, which is a late error if `output` has too little room.
    pub(super) fn give_count(
        &self,
        job: &mut Job,
        kept: &RawBuffer,
        output: &RawView,
        count: &RawBuffer,
    ) -> Result<()> {
        let room = output.layout.shape[self.axis.unwrap_or(0)];
        let how = if room < self.len() { Copying::Within(room) } else { Copying::Plain };
        job.copy_length(kept, count, how)
    }
}
