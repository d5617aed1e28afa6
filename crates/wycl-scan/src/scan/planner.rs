//! Turns a scan's shape into passes, as a pure function of the shape and the limits.
//!
//! A space's kept axes number the lines, and its reduced axes are scanned. It is cut into boxes that one
//! dispatch can address, and each line of a box into pieces. Where a line has several pieces, a first pass leaves
//! their totals. If those are few, each workgroup of the second pass folds them for itself. Otherwise they are scanned
//! in between. Boxes of the same lines follow each other, and each hands its total on to the next.

use wycl_engine::internal::{
    Limits, MAX_DISPATCHES, MAX_INPUTS, Obstacle, Space, Tuning, boxes, cut_like, tree_bytes,
    volume,
};
use wycl_runtime::Result;
use wycl_runtime::internal::check_limit;

use super::carries::{BOX_SLOTS, SPAN_LEVELS};
use super::division::{Division, Heads};

/// A span of totals has at most 2 to this power of parts, which one invocation takes in order.
const MAX_SPAN_BITS: u32 = 6;
/// So many elements of any size fill whole vectors.
const BOX_GRAIN: u64 = 16;
const MIN_FAN_IN: u64 = 16;
/// The most steps of a search among offsets.
pub(super) const SEARCH_TRIPS: u64 = 31;

/// What the planner knows of the source and the operator.
#[derive(Clone, Debug)]
pub(super) struct Load {
    /// What the operator may take for an element, in loops of a user's.
    pub(super) least_trips: u64,
    /// Bytes in an element of each input, or 0.
    pub(super) input_bytes: [u32; MAX_INPUTS],
    pub(super) output_bytes: u32,
    pub(super) accumulator_bytes: u32,
    /// The same, as WGSL lays it out in workgroup memory.
    pub(super) slot_bytes: u32,
    /// Whether a total may take its elements in any order.
    pub(super) commutes: bool,
    /// As `lib/running.wgsl` has it.
    pub(super) nests: bool,
    pub(super) has_offsets: bool,
    pub(super) has_length: bool,
    /// Whether the input can be bound as vectors.
    pub(super) reads_vectors: bool,
    /// Whether the output can, and an element's index follows from its place in the line alone.
    pub(super) writes_vectors: bool,
}

/// One box, and how it joins the others of its lines.
#[derive(Clone, Debug)]
pub(super) struct ScanBox {
    pub(super) division: Division,
    /// The number of its first line, and its own among the boxes of those lines.
    pub(super) first_line: u64,
    pub(super) number: u64,
    pub(super) is_last: bool,
    pub(super) joins: Joins,
}

impl ScanBox {
    pub(super) fn is_alone(&self) -> bool {
        self.joins == Joins::default()
    }

    /// The slots of `lib/totals.wgsl` that it takes, over all of its lines.
    pub(super) fn totals_len(&self) -> u64 {
        let needs_any = !self.is_alone() || self.division.needs_totals();
        u64::from(needs_any) * (BOX_SLOTS + self.division.pieces) * self.division.space.outputs()
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub(super) boxes: Vec<ScanBox>,
    /// As `lib/totals.wgsl` has it.
    pub(super) span_bits: u32,
}

/// Whether its lines begin before a box or a block of a stream, and whether they go on after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Joins {
    pub(super) earlier: bool,
    pub(super) later: bool,
}

pub(super) struct Planner<'a> {
    pub(super) limits: &'a Limits,
    pub(super) tuning: &'a Tuning,
}

impl Load {
    /// A total says whether a segment starts in its piece.
    pub(super) fn total_bytes(&self) -> u32 {
        self.accumulator_bytes + if self.has_offsets { 4 } else { 0 }
    }

    /// Loop iterations for one element, if its three combines and its `finish` loop over the accumulator's words.
    pub(super) fn trips_per_element(&self) -> u64 {
        self.least_trips.max(8 + 6 * u64::from(self.accumulator_bytes / 4))
            + if self.has_offsets { 2 * SEARCH_TRIPS } else { 0 }
    }

    /// The workgroup memory of a kernel with these `slots` for each invocation.
    pub(super) fn local_bytes(&self, group_size: u32, slots: u32, heads: Heads) -> u32 {
        // Each invocation's total says whether it is cut, and offsets leave marks.
        let head_bytes = heads as u32 * tree_bytes(group_size, 4);
        tree_bytes(group_size * slots, self.slot_bytes)
            + tree_bytes(group_size, self.slot_bytes)
            + head_bytes
    }
}

impl Planner<'_> {
    /// The boxes of a `space` that is not empty, and whose scanned axes run in the order of the scan.
    pub(super) fn plan(&self, space: &Space, load: &Load, joins: Joins) -> Result<Schedule> {
        let largest = self.largest_box(space, load, joins)?;
        let (kept_cut, scanned_cut) =
            (cut_like(&space.kept, &largest.kept), cut_like(&space.reduced, &largest.reduced));
        let dispatches = kept_cut.count().saturating_mul(scanned_cut.count()).saturating_mul(2);
        check_limit("dispatches in a scan", dispatches, MAX_DISPATCHES)?;

        let (mut schedule, mut first_line) =
            (Schedule { boxes: vec![], span_bits: self.span_bits(load) }, 0);
        for (origin, kept) in boxes(space.origin, &space.kept, &kept_cut) {
            for ((origin, reduced), number) in boxes(origin, &space.reduced, &scanned_cut).zip(0..)
            {
                let is_last = number + 1 == scanned_cut.count();
                let joins =
                    Joins { earlier: joins.earlier || number > 0, later: joins.later || !is_last };
                let part = Space { origin, kept: kept.clone(), reduced };
                let division = self.divide(part, load, joins == Joins::default());
                schedule.boxes.push(ScanBox { division, first_line, number, is_last, joins });
            }
            first_line += volume(&kept);
        }
        Ok(schedule)
    }

    fn span_bits(&self, load: &Load) -> u32 {
        (self.limits.loop_trips / 2 / load.trips_per_element()).max(2).ilog2().min(MAX_SPAN_BITS)
    }

    fn largest_box(&self, space: &Space, load: &Load, joins: Joins) -> Result<Space> {
        let count = |part: &Space| part.outputs() * part.elements_each();
        let check = |part: &Space, boxes| {
            let is_alone = boxes == 1 && joins == Joins::default();
            if count(part) < count(space) {
                // Later boxes need not start on a vector.
                self.check_box(part, &Load { writes_vectors: false, ..load.clone() }, is_alone)?;
            }
            self.check_box(part, load, is_alone)
        };
        let largest = space.largest_box(true, &check);
        let largest =
            largest.map_err(|boxes| self.limits.too_many_partials(boxes, load.total_bytes()))?;

        // Those of a lone line do, if slightly longer boxes fit too.
        let (len, mut longer) = (space.elements_each(), largest.clone());
        let each = largest.elements_each().next_multiple_of(BOX_GRAIN);
        let mut fits = |own| {
            longer.reduced[0].len = own;
            check(&longer, 2).is_ok()
        };
        let is_one_line = space.outputs() == 1 && space.reduced.len() == 1;
        Ok(if is_one_line && each < len && fits((len - 1) % each + 1) && fits(each) {
            longer
        } else {
            largest
        })
    }

    /// Refuses a box that is too large.
    fn check_box(&self, part: &Space, load: &Load, is_alone: bool) -> Result<(), Obstacle> {
        part.check_reach(self.limits, load.input_bytes, load.output_bytes)?;
        let division = self.divide(part.clone(), load, is_alone);
        let needs_totals = !is_alone || division.needs_totals();
        let slot_bytes = part.outputs() * u64::from(load.total_bytes());
        let table_bytes =
            if load.has_offsets { 4 * (part.elements_each() / division.tile_len() + 2) } else { 0 };
        // A box must hold several pieces of each line, or there would be a great many boxes.
        if needs_totals && part.outputs() > 1 && MIN_FAN_IN * slot_bytes > self.limits.binding_bytes
        {
            return Err(Obstacle::Scratch);
        }
        let has_too_many_totals = (BOX_SLOTS + division.pieces) * slot_bytes
            > self.limits.binding_bytes
            || division.pieces >> (SPAN_LEVELS * self.span_bits(load)) > 0;
        let is_too_large = division.groups() > self.limits.groups
            || table_bytes > self.limits.binding_bytes
            || (needs_totals && has_too_many_totals);
        if is_too_large { Err(Obstacle::Size) } else { Ok(()) }
    }
}
