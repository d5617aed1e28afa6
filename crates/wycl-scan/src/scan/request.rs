//! The verb `scan`: it checks a scan, and has it planned.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::sync::Arc;

use wycl_engine::internal::{
    Axis, Built, Call, Grouping, INDEX, Inputs, Limits, OUTPUT, Offsets, Operands, Output,
    RawSource, Sharing, Space, Spec, Tuning, Verb, index_strides,
};
use wycl_runtime::Result;
use wycl_runtime::internal::{Job, RawArray, RawBuffer, RawView, ScalarType, check_limit};

use super::passes::Passes;
use super::planner::{Joins, Load, Planner};
use crate::loads::{holds_vectors, reads_vectors};
use crate::select::Selecting;

#[derive(Clone)]
pub struct Scanner {
    pub operator: Spec,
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
    /// How many blocks of these lines were scanned before.
    pub(super) number: u64,
    /// The first two slots of `lib/totals.wgsl` for each line, as those blocks left them.
    pub(super) carries: RawBuffer,
}

impl Scanner {
    pub fn by(operator: Spec) -> Self {
        Self { operator, is_exclusive: false, is_reversed: false, part: None }
    }
}

impl Verb for Scanner {
    /// Runs are segments, once their offsets are found.
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let Grouping::Runs(keys) = &operands.grouping else { return Ok(None) };
        let runs = Operands { origin: operands.origin, ..Operands::of(keys.clone()) };
        let offsets = Call::new(runs, Selecting::run_offsets(ScalarType::U32)).output(0)?;
        Ok(Some(Call::new(operands.clone().by(Grouping::Segments(offsets)), self.clone())))
    }

    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let operator = operands.masking(&self.operator);
        operator.check_size()?;
        operator.check_indices(
            self.part.as_ref().map_or(operands.group_len()?, |part| part.whole_len),
        )?;
        operator.check_count((!self.is_exclusive).then_some(1))?;
        Ok(vec![operands.for_each(operator.output.clone())])
    }

    fn encode(&self, job: &mut Job, mut inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (operator, offsets) =
            (inputs.masked(&self.operator)?, inputs.grouping.offsets().cloned());
        if let Some(Offsets { buffer, .. }) = &offsets {
            let bytes = (buffer.len - 1) * buffer.stride + u64::from(buffer.element.size);
            check_limit("bytes of a scan's offsets", bytes, Limits::of(job.queue()).binding_bytes)?;
        }
        let (is_scanned, Self { is_exclusive, is_reversed, part, .. }) =
            (inputs.is_within()?, self.clone());
        let mut source = inputs.source;
        if let Sharing::InPlace(in_place) = source.sharing(&places[0].view)? {
            source.in_place = in_place;
        }
        ScanRequest {
            source,
            operator,
            is_scanned: is_scanned.to_vec(),
            offsets,
            is_exclusive,
            is_reversed,
            part,
        }
        .encode(job, &places[0].view)
    }

    fn works_in_place(&self, inputs: &Inputs, place: &RawView) -> Result<bool> {
        let mut works =
            inputs.grouping.offsets().is_none_or(|own| !own.buffer.storage.aliases(&place.storage));
        for source in inputs.sources() {
            works &= !matches!(source.sharing(place)?, Sharing::Buffer);
        }
        Ok(works)
    }

    fn skip_nan(&mut self, _: &mut Operands) -> Built<()> {
        self.operator = self.operator.clone().skipping_nan();
        Ok(())
    }
}

/// A scan as its kernels take it.
pub(super) struct ScanRequest {
    pub(super) source: RawSource,
    pub(super) operator: Spec,
    /// For each of the source's axes.
    is_scanned: Vec<bool>,
    pub(super) offsets: Option<Offsets>,
    pub(super) is_exclusive: bool,
    pub(super) is_reversed: bool,
    pub(super) part: Option<Part>,
}

impl ScanRequest {
    fn encode(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let operator = if self.is_reversed && !self.operator.commutes {
            self.operator.reversed()
        } else {
            self.operator.clone()
        };
        let nests = operator.folds_a_float();
        let mut load = Load {
            nests,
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
        if nests && operator.has_loops {
            // Each result then takes a combine for every term.
            load.least_trips = 4 * load.trips_per_element();
        }
        let (limits, tuning) = (&Limits::of(job.queue()), &Tuning::of(job.queue()));
        let joins = self.part.as_ref().map_or(Joins::default(), |part| part.joins);
        let schedule = match output.layout.count() {
            0 => Default::default(),
            _ => Planner { limits, tuning }.plan(&self.space(output), &load, joins)?,
        };
        Passes { request: self, operator, load, output }.encode(job, &schedule)
    }

    /// The request as a box of points, whose scanned axes run in the order of the scan.
    fn space(&self, output: &RawView) -> Space {
        let is_scanned = &self.is_scanned;
        let index = index_strides(&self.source.shape, is_scanned);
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
        space
    }
}
