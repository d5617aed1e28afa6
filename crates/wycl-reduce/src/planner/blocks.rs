//! Divides short rows and columns among teams, for `blocks.wgsl` and `columns.wgsl`.

use std::ops::Range;

use wycl_engine::internal::{Axis, Reading, Runs, Unrolling};
use wycl_runtime::internal::Alignment;

use super::kernel::{CACHE_LINE_BYTES, MAX_CHAIN, Teams, Work, power_of_two_below};
use super::{Division, Form, Kernel, Planner};

/// A lane with fewer runs than this takes several results, to have enough loads in flight.
const FEW_RUNS: u64 = 20;
/// A table this narrow, and of such a height, is folded as rows are: neighbours take its next rows.
const THIN_COLUMNS: u64 = 6;
const THIN_ROWS: Range<u64> = 128..1024;
/// Less work than this many steps cannot fill a GPU, so short chains matter more than wide loads.
const FEW_STEPS: u64 = 1 << 22;

/// How many teams there are, and what each does.
struct Crew {
    teams: u64,
    /// The results of a team.
    batch: u64,
    /// The elements of one result that a lane takes in a step.
    step_len: u64,
    wanted_lanes: u64,
    lanes_first: bool,
}

impl Planner<'_> {
    pub(super) fn unrolls_blocks(&self, work: &Work<'_>) -> bool {
        match self.tuning.unrolling {
            Unrolling::Sparing => {
                work.load.is_light() && work.load.is_packed && work.inner.len() <= 1
            }
            _ => self.unrolls_everywhere(work.load),
        }
    }

    fn reading(&self, work: &Work<'_>, runs: Runs) -> Reading {
        let is_sparing = self.tuning.unrolling == Unrolling::Sparing;
        let depth = if is_sparing { 1 } else { runs.depth(work.load.input_bytes) };
        let inner_axes = work.inner.len().clamp(1, 4) as u32;
        Reading { runs, depth, loads_ahead: !is_sparing && !runs.are_vectors(), inner_axes }
    }

    pub(super) fn divide_blocks(&self, work: &Work<'_>) -> Division {
        let (load, is_rows, is_unrolled) = (work.load, work.is_rows(), self.unrolls_blocks(work));
        let vectors = work.row_vectors().filter(|_| self.unrolls_everywhere(load));
        let runs = Some(vectors.unwrap_or_else(|| work.row_runs()))
            .filter(|runs| is_unrolled && is_rows && work.len() >= runs.len.into())
            .unwrap_or(Runs::SINGLE);
        let (step_len, row_lanes) = (u64::from(runs.len), self.row_lanes(work, runs));
        let is_short = match is_rows {
            true => work.len() / step_len / power_of_two_below(row_lanes) < FEW_RUNS,
            false => work.len() < 4 * FEW_RUNS,
        };
        // Results of a batch also share the divisions of several axes, and the cache lines of columns.
        // Each takes registers, for its accumulator and for a bundle.
        let gains = is_short || work.inner.len() > 1 || (!is_rows && load.slot_bytes < 16);
        let batch = match load.slot_bytes {
            _ if !is_unrolled || !gains || runs.are_vectors() || load.limited.is_some() => 1,
            ..=4 if self.tuning.unrolling == Unrolling::Everywhere => 4,
            ..=16 => 2,
            _ => 1,
        };
        let batch = work.results().min(batch).next_power_of_two();
        let mut reading = self.reading(work, runs);
        if !is_unrolled {
            reading.depth = self.least_depth(load);
        } else if batch > 1 || is_short {
            (reading.depth, reading.loads_ahead) = (1, false);
        }
        let leaves_few = load.is_merging || work.len() <= self.max_share(load);
        let kernel = Kernel {
            form: Form::Blocks { batch: batch as u32 },
            group_size: self.tree_group_size(load, batch as u32, leaves_few),
            reading,
            writes_runs: self.writes_runs(load),
        };
        let teams = work.results().div_ceil(batch);
        let (wanted_lanes, lanes_first) = match is_rows {
            true => (row_lanes, true),
            false => self.column_lanes(work, work.band().0.len.div_ceil(batch), teams),
        };
        let crew = Crew { teams, batch, step_len, wanted_lanes, lanes_first };
        self.share_out(work, kernel, &crew, work.row())
    }

    /// More lanes load more of a row together, and make the tree dearer. The square root is between.
    fn row_lanes(&self, work: &Work<'_>, runs: Runs) -> u64 {
        let count = work.len() / u64::from(runs.len);
        let least_share = match runs.inputs[0] {
            _ if !work.load.is_light() => work.load.slot_bytes.into(),
            Some(Alignment::Vector) => 4,
            Some(Alignment::Byte) => 14,
            _ => 7,
        };
        let lanes = (count + count / 4).isqrt().max(count / (4 * least_share));
        let lanes = lanes.min(count / least_share).min(self.tuning.row_lanes);
        lanes
            .max((self.lanes_to_fill_the_device(work, work.results()) / 2).min(count / least_share))
    }

    /// With fewer lanes than this, `teams` would leave part of a GPU idle.
    fn lanes_to_fill_the_device(&self, work: &Work<'_>, teams: u64) -> u64 {
        let invocations = self.tuning.block_groups * u64::from(self.tuning.group_size);
        if self.least_depth(work.load) == 0 { 1 } else { invocations / teams }
    }

    /// The division for columns that are narrower than a word, if these are such.
    pub(super) fn divide_columns(&self, work: &Work<'_>) -> Option<Division> {
        let (band, runs) = work.band();
        // A run can reach past the end of a band.
        let stays_inside = work.load.takes_any_bytes || band.len.is_multiple_of(4);
        if work.is_rows()
            || runs.len == 1
            || !stays_inside
            || !self.unrolls_blocks(work)
            || work.len() == 0
        {
            return None;
        }
        let reading = self.reading(work, Runs { len: 4, ..runs });
        let kernel = Kernel {
            form: Form::Columns { has_turns: work.len() >= (4 * reading.depth).into() },
            group_size: self.tree_group_size(work.load, 4, false),
            reading,
            writes_runs: self.writes_runs(work.load),
        };
        let teams_in_band = band.len.div_ceil(4);
        let teams = work.results() / band.len * teams_in_band;
        let (wanted_lanes, lanes_first) = self.column_lanes(work, teams_in_band, teams);
        let crew = Crew { teams, batch: 4, step_len: 1, wanted_lanes, lanes_first };
        Some(self.share_out(work, kernel, &crew, band))
    }

    /// The lanes of a team that folds columns, and whether they are neighbouring invocations.
    fn column_lanes(&self, work: &Work<'_>, teams_in_band: u64, teams: u64) -> (u64, bool) {
        let (len, row_bytes) = (work.len(), work.row().coarseness());
        if self.least_depth(work.load) == 0 {
            return ((len / 32).min(self.tuning.column_lanes), false);
        }
        if row_bytes <= THIN_COLUMNS * u64::from(work.load.value_bytes) && THIN_ROWS.contains(&len)
        {
            return (self.row_lanes(work, Runs::SINGLE), true);
        }
        // Where rows share cache lines, so should the lanes of a workgroup: it takes one band.
        let invocations = u64::from(self.tuning.group_size);
        if row_bytes < CACHE_LINE_BYTES && len >= 32 * invocations / teams_in_band {
            return (invocations / teams_in_band, false);
        }
        let filling = self.lanes_to_fill_the_device(work, teams).min(len / 16);
        ((len / 128).max(filling).min(self.tuning.column_lanes), false)
    }

    /// Gives the teams their lanes, and cuts the results into blocks and their elements into pieces.
    fn share_out(&self, work: &Work<'_>, kernel: Kernel, crew: &Crew, run_axis: Axis) -> Division {
        let (invocations, all_steps) =
            (u64::from(kernel.group_size), work.len().div_ceil(crew.step_len));
        // With few results, more lanes keep the invocations busy and the chains short.
        let mut spare_lanes = invocations / crew.teams;
        if crew.teams * all_steps <= FEW_STEPS {
            spare_lanes = spare_lanes.max((invocations * 64 / crew.teams).min(invocations / 8));
        }
        let lanes = crew.wanted_lanes.max(spare_lanes.min(all_steps / 4)).min(invocations);
        let lanes = power_of_two_below(lanes);
        let blocks = crew.teams.div_ceil(invocations / lanes);
        // Few blocks are made equal; many stay aligned to cache lines.
        let count = if blocks <= 8 { crew.teams.div_ceil(blocks) } else { invocations / lanes };

        let max_steps =
            (self.max_share(work.load) / crew.batch / crew.step_len).clamp(2, MAX_CHAIN);
        let min_steps = (self.tuning.min_share / 2 / crew.batch).max(512 / lanes);
        let steps = all_steps.div_ceil(lanes).max(1);
        let wanted = (steps * blocks).div_ceil(self.tuning.block_groups).max(min_steps);
        let even_steps = steps.div_ceil(steps.div_ceil(wanted.min(max_steps)));
        // A whole number of turns, in which all of a lane's loads are in flight.
        let turn =
            if matches!(kernel.form, Form::Columns { .. }) { 4 * kernel.reading.depth } else { 4 };
        let steps_each = even_steps.next_multiple_of(turn.into()).min(max_steps);
        let pieces = steps.div_ceil(steps_each);

        let stretch = steps_each.min(steps) * crew.step_len;
        let piece_len = stretch * lanes;
        let (lane_gap, run_gap, lane_reach) = match work.load.commutes {
            true => (crew.step_len, lanes * crew.step_len, piece_len),
            false => (stretch, crew.step_len, stretch),
        };
        let lanes_first = crew.lanes_first;
        let teams = Teams { count, lanes, lanes_first, lane_gap, run_gap, lane_reach };
        Division { kernel, groups: blocks * pieces, pieces, piece_len, run_axis, teams }
    }
}
