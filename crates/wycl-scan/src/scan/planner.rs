//! Turns a scan's shape into passes, as a pure function of the shape and the limits.
//!
//! A space's kept axes number the lines, and its reduced axes are scanned. It is cut into boxes that one
//! dispatch can address, and each line of a box into pieces. Where a line has several pieces, their totals
//! are a smaller space, which is scanned in place by the same plan. If they are few, each workgroup of the
//! last pass folds them for itself instead.

use wycl_engine::internal::{
    Axis, Limits, MAX_DISPATCHES, MAX_INPUTS, OUTPUT, Obstacle, Point, Space, Tuning, boxes,
    cut_like, tree_bytes, volume,
};
use wycl_runtime::Result;
use wycl_runtime::internal::check_limit;

use super::division::{Division, Heads};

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
    pub(super) has_offsets: bool,
    pub(super) has_length: bool,
    /// Whether the input can be bound as vectors.
    pub(super) reads_vectors: bool,
    /// Whether the output can, and an element's index follows from its place in the line alone.
    pub(super) writes_vectors: bool,
}

/// What a dispatch does with the scratch memory of its level, which lies as `[slot][line]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It needs none.
    Alone,
    /// It writes each piece's total, from this slot on.
    Totals(u64),
    /// It reads each piece's carry, from this slot on. Slot 0 holds one only in a continued scan.
    Carried(u64),
    /// It folds the totals before each piece, which lie from slot 0 on.
    Folding,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// Level 0 reads the source, and level `n` scans the scratch memory of level `n - 1` in place.
    Pass { level: usize, division: Division, role: Role },
    /// Copies the carries of these lines, from an earlier scan, to slot 0.
    TakeCarries { first_line: u64, lines: u64 },
    /// Copies the totals of these lines from `slot`, for a later scan.
    GiveCarries { first_line: u64, lines: u64, slot: u64 },
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub(super) steps: Vec<Step>,
    /// The totals that each level leaves for the next.
    pub(super) scratch_lens: Vec<u64>,
}

/// How a scan joins others, as the blocks of a stream do.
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

    /// The load of the passes that scan this one's totals.
    pub(super) fn of_totals(&self) -> Self {
        let bytes = self.total_bytes();
        // A flag beside vectors takes a vector's room.
        let slot_bytes = self.slot_bytes
            + if self.has_offsets { 1 << self.slot_bytes.trailing_zeros().min(4) } else { 0 };
        Self {
            input_bytes: [bytes, 0, 0, 0],
            output_bytes: bytes,
            accumulator_bytes: bytes,
            slot_bytes,
            commutes: self.commutes && !self.has_offsets,
            has_offsets: false,
            has_length: false,
            least_trips: self.least_trips,
            reads_vectors: false,
            writes_vectors: false,
        }
    }

    /// Loop iterations for one element, if its three combines and its `finish` loop over the accumulator's words.
    pub(super) fn trips_per_element(&self) -> u64 {
        self.least_trips.max(8 + 6 * u64::from(self.accumulator_bytes / 4))
            + if self.has_offsets { 2 * SEARCH_TRIPS } else { 0 }
    }

    /// The workgroup memory of a kernel with these `slots` for each invocation.
    pub(super) fn local_bytes(&self, group_size: u32, slots: u32, heads: Heads) -> u32 {
        let head_words = (heads as u32 * group_size).max(4);
        tree_bytes(group_size * slots, self.slot_bytes)
            + (group_size * self.slot_bytes).next_multiple_of(16)
            + (4 * head_words).next_multiple_of(16)
    }
}

impl Planner<'_> {
    /// The steps for a `space` that is not empty, and whose scanned axes run in the order of the scan.
    pub(super) fn plan(&self, space: &Space, load: &Load, joins: Joins) -> Result<Schedule> {
        let mut schedule = Schedule::default();
        self.plan_level(space, load, joins, 0, &mut schedule).map(|()| schedule)
    }

    fn plan_level(
        &self,
        space: &Space,
        load: &Load,
        joins: Joins,
        level: usize,
        schedule: &mut Schedule,
    ) -> Result<()> {
        let stands_alone = |boxes: u64| boxes == 1 && joins == Joins::default();
        let count = |part: &Space| part.outputs() * part.elements_each();
        let check = |part: &Space, boxes| {
            if count(part) < count(space) {
                // Later boxes need not start on a vector.
                let load = Load { writes_vectors: false, ..load.clone() };
                self.check_box(part, &load, boxes, stands_alone(boxes))?;
            }
            self.check_box(part, load, boxes, stands_alone(boxes))
        };
        let largest = space.largest_box(true, &check);
        let largest =
            largest.map_err(|boxes| self.limits.too_many_partials(boxes, load.total_bytes()))?;
        let (kept_cut, scanned_cut) =
            (cut_like(&space.kept, &largest.kept), cut_like(&space.reduced, &largest.reduced));
        let dispatches = kept_cut.count().saturating_mul(scanned_cut.count());
        let dispatches = dispatches.saturating_mul(2).saturating_add(schedule.steps.len() as u64);
        check_limit("dispatches in a scan", dispatches, MAX_DISPATCHES)?;

        let (is_alone, mut first_line) = (stands_alone(scanned_cut.count()), 0);
        for (origin, kept) in boxes(space.origin, &space.kept, &kept_cut) {
            let parts = boxes(origin, &space.reduced, &scanned_cut);
            let parts =
                parts.map(|(origin, reduced)| Space { origin, kept: kept.clone(), reduced });
            let mut parts: Vec<_> = parts.map(|part| self.divide(part, load, is_alone)).collect();
            if is_alone && let Some(division) = parts.pop_if(|division| !division.needs_totals()) {
                schedule.steps.push(Step::Pass { level, division, role: Role::Alone });
                continue;
            }

            // The total of each piece goes to the slot after its carry's.
            let lines = volume(&kept);
            let first_slots = parts
                .iter()
                .scan(0, |slots, part| Some(std::mem::replace(slots, *slots + part.pieces)));
            let parts: Vec<_> = parts.iter().cloned().zip(first_slots).collect();
            let slots: u64 = parts.iter().map(|(part, _)| part.pieces).sum();
            schedule.scratch_lens.resize(schedule.scratch_lens.len().max(level + 1), 0);
            schedule.scratch_lens[level] = schedule.scratch_lens[level].max((slots + 1) * lines);
            let passes = |role: fn(u64) -> Role| {
                parts.iter().map(move |(part, slot)| Step::Pass {
                    level,
                    division: part.clone(),
                    role: role(*slot),
                })
            };

            if parts[0].0.folds_totals {
                schedule.steps.extend(passes(Role::Totals).chain(passes(|_| Role::Folding)));
                continue;
            }
            schedule.steps.extend(joins.earlier.then_some(Step::TakeCarries { first_line, lines }));
            schedule.steps.extend(passes(|slot| Role::Totals(slot + 1)));
            let totals =
                space_of_totals(u64::from(!joins.earlier)..slots + 1, lines, load.total_bytes());
            if totals.elements_each() > 1 {
                self.plan_level(&totals, &load.of_totals(), Joins::default(), level + 1, schedule)?;
            }
            schedule.steps.extend(passes(Role::Carried).rev());
            schedule.steps.extend(joins.later.then_some(Step::GiveCarries {
                first_line,
                lines,
                slot: slots,
            }));
            first_line += lines;
        }
        Ok(())
    }

    /// Refuses one of `boxes` that share their lines, if it is too large.
    fn check_box(
        &self,
        part: &Space,
        load: &Load,
        boxes: u64,
        is_alone: bool,
    ) -> Result<(), Obstacle> {
        part.check_reach(self.limits, load.input_bytes, load.output_bytes)?;
        let division = self.divide(part.clone(), load, is_alone);
        let needs_totals = !is_alone || division.needs_totals();
        let slot_bytes = part.outputs() * u64::from(load.total_bytes());
        let table_bytes =
            if load.has_offsets { 4 * (part.elements_each() / division.tile_len() + 2) } else { 0 };
        if division.groups() > self.limits.groups
            || table_bytes > self.limits.binding_bytes
            || (needs_totals && division.pieces * slot_bytes > self.limits.binding_bytes)
        {
            return Err(Obstacle::Size);
        }
        // The next level must see several slots of each line in one binding, or it gains nothing.
        let is_too_wide = part.outputs() > 1 && MIN_FAN_IN * slot_bytes > self.limits.binding_bytes;
        let all_bytes = (division.pieces.saturating_mul(boxes) + 1).saturating_mul(slot_bytes);
        let is_too_long = all_bytes > self.limits.buffer_bytes / 2;
        if needs_totals && (is_too_wide || is_too_long) { Err(Obstacle::Scratch) } else { Ok(()) }
    }
}

/// The space that scans these `slots` of each line's totals in place.
fn space_of_totals(slots: std::ops::Range<u64>, lines: u64, bytes: u32) -> Space {
    let axis = |len: u64, stride: u64| {
        let mut axis = Axis { len, ..Axis::default() };
        (axis.strides[0], axis.strides[OUTPUT]) = (stride as i64, stride as i64);
        axis
    };
    let (across, along) =
        (axis(lines, bytes.into()), axis(slots.end - slots.start, lines * u64::from(bytes)));
    let mut origin = Point::default();
    along.advance(&mut origin, slots.start);
    Space {
        origin,
        kept: (lines > 1).then_some(across).into_iter().collect(),
        reduced: vec![along],
    }
}
