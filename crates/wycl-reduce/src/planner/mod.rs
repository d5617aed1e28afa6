//! Turns a reduction's shape into passes, as a pure function of the shape and the limits.
//!
//! 1. [`Space::simplify`] sorts and merges the axes.
//! 2. The space is cut into boxes that one dispatch can address.
//! 3. Each box gets a kernel to suit its memory pattern, or two where that aligns its loads.
//! 4. Where an output has several partial results, they are a smaller space, planned the same way.

mod blocks;
mod kernel;
mod load;
mod part;
mod rows;
mod segments;
#[cfg(test)]
mod tests;

pub use kernel::Pattern;
pub(crate) use kernel::{Division, Form, Kernel};
pub(crate) use load::Load;
use part::{Part, need_merging};
pub(crate) use segments::{Tiling, Window, Windows};
use wycl_engine::internal::{
    Axis, Limits, MAX_DISPATCHES, MAX_IN_DISPATCH, OUTPUT, Space, Tuning, boxes, cut_like, volume,
};
use wycl_runtime::internal::check_limit;
use wycl_runtime::{Error, Result};

const MIN_FAN_IN: u64 = 16;

/// One dispatch.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    /// Level 0 reads the source, and level `n` the scratch memory that level `n - 1` wrote.
    pub(crate) level: usize,
    /// Whether it writes results to the output, and not accumulators to scratch memory.
    pub(crate) finishes: bool,
    /// Each point of the kept axes gets a result for each piece of the reduced ones.
    pub(crate) space: Space,
    pub(crate) division: Division,
    /// Output bytes from one piece to the next.
    pub(crate) piece_stride: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    pub(crate) passes: Vec<Pass>,
    /// The accumulators that each level leaves for the next.
    pub(crate) scratch_lens: Vec<u64>,
}

pub(crate) struct Planner<'a> {
    pub(crate) limits: &'a Limits,
    pub(crate) tuning: &'a Tuning,
}

impl Planner<'_> {
    pub(crate) fn plan(&self, space: Space, load: &Load) -> Result<Schedule> {
        let mut schedule = Schedule::default();
        if space.outputs() > 0 {
            self.plan_level(space, load, 0, &mut schedule)?;
        }
        Ok(schedule)
    }

    fn plan_level(
        &self,
        mut space: Space,
        load: &Load,
        level: usize,
        schedule: &mut Schedule,
    ) -> Result<()> {
        space.simplify(load.commutes);
        if let Ok(parts) = self.parts_of_box(&space, load, 1) {
            return self.plan_outputs(
                space.origin[OUTPUT],
                &space.kept,
                parts,
                load,
                level,
                schedule,
            );
        }
        let largest = self.largest_box(&space, load)?;
        let kept_cut = cut_like(&space.kept, &largest.kept);
        let reduced_cut = cut_like(&space.reduced, &largest.reduced);
        let dispatches = kept_cut.count().saturating_mul(reduced_cut.count());
        check_limit(
            "dispatches in a reduction",
            dispatches.saturating_add(schedule.passes.len() as u64),
            MAX_DISPATCHES,
        )?;

        for (origin, kept) in boxes(space.origin, &space.kept, &kept_cut) {
            let parts =
                boxes(origin, &space.reduced, &reduced_cut).flat_map(|(origin, reduced)| {
                    self.parts(Space { origin, kept: kept.clone(), reduced }, load)
                });
            self.plan_outputs(origin[OUTPUT], &kept, parts.collect(), load, level, schedule)?;
        }
        Ok(())
    }

    /// Adds the passes of `parts`, which share the outputs on the `kept` axes, and those that merge them.
    fn plan_outputs(
        &self,
        first_output: u64,
        kept: &[Axis],
        mut parts: Vec<Part>,
        load: &Load,
        level: usize,
        schedule: &mut Schedule,
    ) -> Result<()> {
        if !need_merging(&parts)
            && let Some(Part { space, division, .. }) = parts.pop()
        {
            schedule.passes.push(Pass { level, finishes: true, space, division, piece_stride: 0 });
            return Ok(());
        }

        // Partial results lie in scratch memory as [slot][output], slots in index order.
        let accumulator_bytes = u64::from(load.accumulator_bytes);
        let outputs = volume(kept);
        let (piece_stride, mut slots) = (outputs * accumulator_bytes, 0);
        for part in parts {
            let (own_slots, Part { space, inner, division }) = (part.slots(), part);
            let space = space.writing_partials(
                &inner,
                slots * piece_stride,
                accumulator_bytes,
                division.pieces,
            );
            schedule.passes.push(Pass { level, finishes: false, space, division, piece_stride });
            slots += own_slots;
        }
        schedule.scratch_lens.resize(schedule.scratch_lens.len().max(level + 1), 0);
        schedule.scratch_lens[level] = schedule.scratch_lens[level].max(slots * outputs);
        let partials = Space::of_partials(first_output, kept, slots, accumulator_bytes);
        self.plan_level(partials, &load.merging(), level + 1, schedule)
    }

    /// Halves axes until a dispatch can handle the box, and any smaller one at its edges.
    fn largest_box(&self, space: &Space, load: &Load) -> Result<Space> {
        let mut part = space.clone();
        loop {
            let reduced_boxes = cut_like(&space.reduced, &part.reduced).count();
            // A smaller box at an edge can be divided into more pieces than the largest.
            let obstacle = part
                .with_edges_of(space)
                .find_map(|part| self.parts_of_box(&part, load, reduced_boxes).err());
            let Some(obstacle) = obstacle else { return Ok(part) };
            let weight = |axis: &Axis, is_reduced: bool| match obstacle {
                _ if axis.len <= 1 => 0,
                Obstacle::Reach(operand) => axis.reach(operand),
                Obstacle::Scratch if is_reduced => 0,
                Obstacle::Size if is_reduced != (part.elements_each() > part.outputs()) => 0,
                // The coarsest axis goes first, which keeps the boxes' memory together.
                Obstacle::Size | Obstacle::Scratch => axis.coarseness(),
            };
            let heaviest = |axes: &[Axis], is_reduced| {
                (0..axes.len()).map(|n| (weight(&axes[n], is_reduced), n)).max().unwrap_or_default()
            };
            let axis = match (heaviest(&part.kept, false), heaviest(&part.reduced, true)) {
                ((0, _), (0, _)) => {
                    let (what, limit) = ("bytes of partial results", self.limits.buffer_bytes);
                    let requested =
                        reduced_boxes.saturating_mul(load.accumulator_bytes.into()).max(limit + 1);
                    return Err(Error::LimitExceeded { what, requested, limit });
                }
                (kept, reduced) if kept.0 >= reduced.0 => &mut part.kept[kept.1],
                (_, reduced) if load.commutes => &mut part.reduced[reduced.1],
                // Boxes follow each other in index order only if the slower axes are cut first.
                (_, reduced) => {
                    let slowest = part.reduced.iter().position(|axis| axis.len > 1);
                    &mut part.reduced[slowest.unwrap_or(reduced.1)]
                }
            };
            axis.len = axis.len.div_ceil(2);
        }
    }

    /// The parts of one of `reduced_boxes` boxes that share their outputs, unless it is too large.
    fn parts_of_box(
        &self,
        part: &Space,
        load: &Load,
        reduced_boxes: u64,
    ) -> Result<Vec<Part>, Obstacle> {
        if let Some(operand) = part.overreach(self.limits, load.input_bytes, load.output_bytes) {
            return Err(Obstacle::Reach(operand));
        }
        if part.outputs().saturating_mul(part.elements_each().max(1)) > MAX_IN_DISPATCH {
            return Err(Obstacle::Size);
        }
        let parts = self.parts(part.clone(), load);
        let slots: u64 = parts.iter().map(Part::slots).sum();
        let partial_bytes = slots * part.outputs() * u64::from(load.accumulator_bytes);
        let needs_scratch = reduced_boxes > 1 || need_merging(&parts);
        if parts.iter().any(|part| part.division.groups > self.limits.groups)
            || (needs_scratch && partial_bytes > self.limits.binding_bytes)
        {
            return Err(Obstacle::Size);
        }
        // The next level must see several slots of each output in one binding, or it gains nothing.
        let is_too_wide =
            part.outputs() > 1 && MIN_FAN_IN * partial_bytes / slots > self.limits.binding_bytes;
        let is_too_long =
            partial_bytes.saturating_mul(reduced_boxes) > self.limits.buffer_bytes / 2;
        if needs_scratch && (is_too_wide || is_too_long) {
            Err(Obstacle::Scratch)
        } else {
            Ok(parts)
        }
    }
}

/// Why a box is too large.
#[derive(Clone, Copy)]
enum Obstacle {
    /// An operand's addresses or indices span too much.
    Reach(usize),
    /// It has too many elements, workgroups or partial results.
    Size,
    /// Its outputs' partial results, over all boxes, would not fit a buffer or a binding.
    Scratch,
}
