//! Turns a scan's shape into passes, as a pure function of the shape and the limits.
//!
//! A space's kept axes number the lines, and its reduced axes are scanned. It is cut into boxes that one
//! dispatch can address, and each line of a box into pieces. Where a line has several pieces, their totals
//! are a smaller space, which is scanned in place by the same plan.

use wycl_engine::internal::{
    Axis, LIMITED, Limits, MAX_DISPATCHES, MAX_INPUTS, OUTPUT, Obstacle, Point, Space, Tuning,
    Unrolling, boxes, cut_like, merge_neighbours, tree_bytes, volume,
};
use wycl_runtime::Result;
use wycl_runtime::internal::check_limit;

/// The most tiles whose totals are added one after another, which bounds a float sum's error.
pub(super) const MAX_TILES: u64 = 256;
/// A line of this many tiles is scanned in less time than two more passes take to start.
const FEW_TILES: u64 = 4;
/// Short rows share pieces of up to this many tiles, of which the last is partly idle.
const SHARED_TILES: u64 = 8;
const MIN_FAN_IN: u64 = 16;
/// Above these sizes, unrolled code only spills registers and slows compilation.
const MAX_UNROLLED_BYTES: u32 = 64;
/// Wider results are few enough stores by themselves.
const MAX_RUN_OUTPUT_BYTES: u32 = 6;
/// The most steps of a search among offsets.
pub(super) const SEARCH_TRIPS: u64 = 31;

/// What the planner knows of the source and the operator.
#[derive(Clone, Debug)]
pub(super) struct Load {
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
}

/// Where a line starts afresh, as `lib/heads.wgsl` numbers the ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Heads {
    None,
    Even,
    AtOffsets,
}

/// The settings of `scan/lines.wgsl` that are the same in both passes over a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Kernel {
    pub(super) group_size: u32,
    pub(super) lanes: u32,
    pub(super) share: u32,
    pub(super) depth: u32,
    pub(super) inner_axes: u32,
    pub(super) heads: Heads,
    pub(super) writes_runs: bool,
    /// Whether the totals need no slots.
    pub(super) totals_in_any_order: bool,
}

/// How a box is divided among workgroups and invocations.
#[derive(Clone, Debug)]
pub(super) struct Division {
    pub(super) space: Space,
    pub(super) kernel: Kernel,
    pub(super) pieces: u64,
    pub(super) piece_len: u64,
    /// For [`Heads::Even`], the length of the rows that the one line stands for.
    pub(super) period: u64,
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
        }
    }

    /// Loop iterations for one element, if its three combines and its `finish` loop over the accumulator's words.
    pub(super) fn trips_per_element(&self) -> u64 {
        8 + 6 * u64::from(self.accumulator_bytes / 4)
            + if self.has_offsets { 2 * SEARCH_TRIPS } else { 0 }
    }

    pub(super) fn local_bytes(&self, group_size: u32, share: u32, heads: Heads) -> u32 {
        let head_words = (heads as u32 * group_size).max(4);
        tree_bytes(group_size * share, self.slot_bytes)
            + (group_size * self.slot_bytes).next_multiple_of(16)
            + (4 * head_words).next_multiple_of(16)
    }
}

impl Division {
    pub(super) fn blocks(&self) -> u64 {
        self.space.outputs().div_ceil((self.kernel.group_size / self.kernel.lanes).into())
    }

    pub(super) fn groups(&self) -> u64 {
        self.blocks() * self.pieces
    }

    pub(super) fn tile_len(&self) -> u64 {
        (self.kernel.lanes * self.kernel.share).into()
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
        let check = |part: &Space, boxes| self.check_box(part, load, boxes, stands_alone(boxes));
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

    /// A box `is_alone` if its lines neither come from elsewhere nor go on.
    fn divide(&self, mut space: Space, load: &Load, is_alone: bool) -> Division {
        let (len, band) = (space.elements_each(), band_of(&space));
        let mut heads = if load.has_offsets { Heads::AtOffsets } else { Heads::None };

        // Short rows are scanned as one line, which starts afresh at each of them.
        let (group_size, share) = self.tile(load, heads.max(Heads::Even), None);
        let is_short =
            len < FEW_TILES.min(self.max_tiles(load, share)) * u64::from(group_size * share);
        let mut period = 0;
        if is_alone && band == 1 && space.outputs() > 1 && space.reduced.len() == 1 && is_short {
            (heads, period) = (Heads::Even, len);
            space.reduced.splice(..0, std::mem::take(&mut space.kept));
            merge_neighbours(&mut space.reduced);
        }
        let (group_size, share) = self.tile(load, heads, (band > 1).then_some(len));

        let (lines, len, invocations) =
            (space.outputs(), space.elements_each(), u64::from(group_size));
        let mut lanes =
            (invocations / band.min(self.tuning.scan_columns).next_power_of_two()).max(1);
        if band > 1 {
            lanes = len.div_ceil(share.into()).next_power_of_two().min(lanes);
        }
        let teams = invocations / lanes;
        let (tile, blocks, max_tiles) =
            (lanes * u64::from(share), lines.div_ceil(teams), self.max_tiles(load, share));
        let tiles = len.div_ceil(tile);
        let is_one_piece = tiles <= FEW_TILES || blocks >= self.tuning.one_pass_groups;
        let piece_tiles = if is_one_piece && period == 0 {
            tiles
        } else {
            (tiles * blocks).div_ceil(self.tuning.scan_groups)
        };
        let piece_len = match period {
            0 => tiles.div_ceil(tiles.div_ceil(piece_tiles.min(max_tiles))) * tile,
            _ => {
                let rows = (piece_tiles.min(SHARED_TILES).min(max_tiles) * tile / period).max(1);
                // Four rows end on a word, whatever their length.
                period * if rows > 4 { rows & !3 } else { rows }
            }
        };

        // Only a length that ends the line spares a test of each element.
        let is_prefix = !load.has_length || space.reduced[0].strides[LIMITED] > 0;
        let is_unrolled = self.unrolls(load) && share.is_multiple_of(4) && is_prefix;
        let kernel = Kernel {
            group_size,
            lanes: lanes as u32,
            share,
            depth: if is_unrolled { share / 4 } else { 0 },
            inner_axes: space.reduced.len().min(4) as u32,
            heads,
            writes_runs: is_unrolled
                && group_size >= 4
                && !load.has_length
                && fills_words(&space, load, teams, piece_len),
            totals_in_any_order: load.commutes && heads == Heads::None && is_prefix && is_unrolled,
        };
        Division { kernel, pieces: len.div_ceil(piece_len), piece_len, period, space }
    }

    fn unrolls(&self, load: &Load) -> bool {
        let bytes = load.slot_bytes.max(load.input_bytes.iter().sum());
        self.tuning.unrolling == Unrolling::Everywhere && bytes <= MAX_UNROLLED_BYTES
    }

    /// The workgroup size and the share, for columns of this `height` or else for a lone line. That has
    /// the same kernel at every length.
    fn tile(&self, load: &Load, heads: Heads, height: Option<u64>) -> (u32, u32) {
        let mut share = if self.tuning.unrolling == Unrolling::RowsOfWords { 32 } else { 16 };
        let mut group_size = height.map_or(self.tuning.scan_group_size, |_| self.tuning.group_size);
        if self.unrolls(load) && heads == Heads::Even && load.slot_bytes <= 4 {
            // Each share takes a division to find its heads, so there are fewer and longer ones.
            group_size /= 2;
        } else if self.unrolls(load) {
            share = if height.is_some_and(|height| height <= 4) { 4 } else { 8 };
        }
        group_size = 1 << group_size.min(self.limits.group_size).ilog2();
        if load.slot_bytes > self.tuning.max_shared_bytes {
            group_size = 1;
        }
        let room = self.limits.local_bytes.min(self.tuning.scan_tile_bytes);
        let is_too_slow = |share| self.trips_per_tile(load, share) > self.limits.loop_trips / 2;
        while share > 4 && load.local_bytes(group_size, share, heads) > room
            || share > 1 && is_too_slow(share)
        {
            share /= 2;
        }
        while group_size > 1 && load.local_bytes(group_size, share, heads) > room {
            group_size /= 2;
        }
        (group_size, share)
    }

    pub(super) fn trips_per_tile(&self, load: &Load, share: u32) -> u64 {
        u64::from(share + self.tuning.group_size.ilog2() / 2) * load.trips_per_element()
    }

    fn max_tiles(&self, load: &Load, share: u32) -> u64 {
        (self.limits.loop_trips / 2 / self.trips_per_tile(load, share)).clamp(1, MAX_TILES)
    }
}

impl Division {
    fn needs_totals(&self) -> bool {
        self.pieces > 1 && self.kernel.heads != Heads::Even
    }
}

/// How many consecutive lines lie closer together in memory than the elements of one line do.
fn band_of(space: &Space) -> u64 {
    let spacing = |axis: &Axis| {
        axis.strides[..MAX_INPUTS]
            .iter()
            .chain([&axis.strides[OUTPUT]])
            .map(|stride| stride.unsigned_abs())
            .sum::<u64>()
    };
    let along = space.reduced.last().filter(|axis| axis.len > 1).map_or(u64::MAX, spacing);
    let kept = space.kept.iter().rev().filter(|axis| axis.len > 1);
    kept.take_while(|axis| spacing(axis) < along).map(|axis| axis.len).product()
}

/// Whether narrow results fill words in fours: four in a row of a lone team, or one each of four teams.
fn fills_words(space: &Space, load: &Load, teams: u64, piece_len: u64) -> bool {
    let size = load.output_bytes;
    let (across, others) =
        if teams == 1 { (&space.reduced, &space.kept) } else { (&space.kept, &space.reduced) };
    let Some((last, slower)) = across.split_last() else { return false };
    let steps = slower.iter().chain(others).filter(|axis| axis.len > 1);
    let starts =
        steps.fold(space.origin[OUTPUT], |starts, axis| starts | axis.strides[OUTPUT] as u64);
    // The output of short rows may go on evenly where their input or their index does not.
    let is_dense = |stride: i64, axis: &Axis| {
        (axis.strides[OUTPUT] == stride).then(|| stride * axis.len as i64)
    };
    let is_one_run = teams == 1
        && others.is_empty()
        && across.iter().rev().try_fold(size.into(), is_dense).is_some();
    let are_whole = last.strides[OUTPUT] == size.into()
        && starts % 4 == 0
        && ((teams == 1 && slower.is_empty()) || last.len % 4 == 0);
    let is_even = if teams == 1 { piece_len.is_multiple_of(4) } else { teams.is_multiple_of(4) };
    !size.is_multiple_of(4)
        && size <= MAX_RUN_OUTPUT_BYTES
        && is_even
        && (are_whole || (is_one_run && space.origin[OUTPUT].is_multiple_of(4)))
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
