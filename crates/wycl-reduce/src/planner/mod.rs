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
pub(crate) use load::{Limited, Load};
use part::{Part, need_merging};
pub(crate) use segments::{Tiling, Window, Windows};
use wycl_engine::internal::{
    Axis, Limits, MAX_DISPATCHES, MAX_IN_DISPATCH, Obstacle, Point, Space, Tuning, boxes, cut_like,
    volume,
};
use wycl_runtime::Result;
use wycl_runtime::internal::check_limit;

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

#[derive(Debug)]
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
        // Room for the usual four would be too large for the allocator's quickest way.
        let mut schedule = Schedule { passes: Vec::with_capacity(2), scratch_lens: vec![] };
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
            return self.plan_outputs(space.origin, &space.kept, parts, load, level, schedule);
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
            self.plan_outputs(origin, &kept, parts.collect(), load, level, schedule)?;
        }
        Ok(())
    }

    /// Adds the passes of `parts`, which share the outputs on the `kept` axes, and those that merge them.
    fn plan_outputs(
        &self,
        origin: Point,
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
        let partials = Space::of_partials(origin, kept, slots, accumulator_bytes);
        self.plan_level(partials, &load.merging(), level + 1, schedule)
    }

    fn largest_box(&self, space: &Space, load: &Load) -> Result<Space> {
        let check = |part: &Space, boxes| self.parts_of_box(part, load, boxes).map(drop);
        let largest = space.largest_box(!load.commutes, &check);
        largest.map_err(|boxes| self.limits.too_many_partials(boxes, load.accumulator_bytes))
    }

    /// The parts of one of `reduced_boxes` boxes that share their outputs, unless it is too large.
    fn parts_of_box(
        &self,
        part: &Space,
        load: &Load,
        reduced_boxes: u64,
    ) -> Result<Vec<Part>, Obstacle> {
        part.check_reach(self.limits, load.input_bytes, load.output_bytes)?;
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
