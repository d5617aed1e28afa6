//! Divides short rows and columns among teams, for `blocks.wgsl` and `columns.wgsl`.

use wycl_engine::internal::{Axis, Reading, Runs, Unrolling};

use super::kernel::{CACHE_LINE_BYTES, MAX_CHAIN, Teams, Work, power_of_two_below};
use super::{Division, Form, Kernel, Planner};

/// How many teams there are, and what each does.
struct Crew {
    teams: u64,
    /// The results of a team.
    batch: u64,
    /// The elements of one result that a lane takes in a step.
    step_len: u64,
    wanted_lanes: u64,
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
        Reading {
            runs,
            depth,
            loads_ahead: !is_sparing,
            inner_axes: work.inner.len().clamp(1, 4) as u32,
        }
    }

    pub(super) fn divide_blocks(&self, work: &Work<'_>) -> Division {
        let (load, is_rows, is_unrolled) = (work.load, work.is_rows(), self.unrolls_blocks(work));
        let vectors = work.row_vectors().filter(|_| self.unrolls_everywhere(load));
        let runs = Some(vectors.unwrap_or_else(|| work.row_runs()))
            .filter(|runs| is_unrolled && is_rows && work.len() >= runs.len.into());
        let mut reading = self.reading(work, runs.unwrap_or(Runs::SINGLE));
        let max_batch = if self.tuning.unrolling == Unrolling::Sparing { 2 } else { 4 };
        let mut batch = work.results().min(max_batch).next_power_of_two();
        if !is_unrolled {
            (reading.depth, batch) = (self.least_depth(load), 1);
        }
        let leaves_few = load.is_merging || work.len() <= self.max_share(load);
        let kernel = Kernel {
            form: Form::Blocks { batch: batch as u32 },
            group_size: self.tree_group_size(load, batch as u32, leaves_few),
            reading,
            writes_runs: self.writes_runs(load),
        };

        let step_len = u64::from(reading.runs.len);
        let wanted_lanes = if is_rows {
            let runs = work.len() / step_len;
            let share = self.tuning.short_row_share * if load.slot_bytes > 4 { 2 } else { 1 };
            // From eight runs, one lane would spread a load over too many cache lines.
            (runs / share).max((runs / 4).min(2)).max((runs / 6).min(4)).min(self.tuning.row_lanes)
        } else {
            self.column_lanes(work, kernel, work.band().0.len.div_ceil(batch))
        };
        let crew = Crew { teams: work.results().div_ceil(batch), batch, step_len, wanted_lanes };
        let mut division = self.share_out(work, kernel, &crew, work.row());

        // Where rows straddle cache lines, a team's loads should share theirs: it takes adjacent columns.
        let straddles = !is_rows && !work.row().coarseness().is_multiple_of(CACHE_LINE_BYTES);
        let teams = &mut division.teams;
        (teams.team_gap, teams.batch_gap) = if straddles { (batch, 1) } else { (1, teams.count) };
        teams.lanes_first = is_rows;
        division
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
        let crew = Crew {
            teams: work.results() / band.len * teams_in_band,
            batch: 4,
            step_len: 1,
            wanted_lanes: self.column_lanes(work, kernel, teams_in_band),
        };
        Some(self.share_out(work, kernel, &crew, band))
    }

    fn column_lanes(&self, work: &Work<'_>, kernel: Kernel, teams_in_band: u64) -> u64 {
        // Where rows share cache lines, so should the lanes of a workgroup: it takes one band.
        let shares_lines = work.row().coarseness() < CACHE_LINE_BYTES && kernel.reading.depth > 0;
        let for_one_band =
            if shares_lines { u64::from(kernel.group_size) / teams_in_band } else { 1 };
        (work.len() / 32).min(self.tuning.column_lanes.max(for_one_band))
    }

    /// Gives the teams their lanes, and cuts the results into blocks and their elements into pieces.
    fn share_out(&self, work: &Work<'_>, kernel: Kernel, crew: &Crew, run_axis: Axis) -> Division {
        let (invocations, all_steps) =
            (u64::from(kernel.group_size), work.len().div_ceil(crew.step_len));
        // With few results, more lanes keep the invocations busy and the chains short.
        let spare_lanes =
            (invocations / crew.teams).max((invocations * 64 / crew.teams).min(invocations / 8));
        let lanes = crew.wanted_lanes.max(spare_lanes.min(all_steps / 4)).min(invocations);
        let lanes = power_of_two_below(lanes);
        let blocks = crew.teams.div_ceil(invocations / lanes);
        // Few blocks are made equal; many stay aligned to cache lines.
        let count = if blocks <= 8 { crew.teams.div_ceil(blocks) } else { invocations / lanes };

        let max_steps =
            (self.max_share(work.load) / crew.batch / crew.step_len).clamp(2, MAX_CHAIN);
        let min_steps = (self.tuning.min_share / crew.batch).max(512 / lanes);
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
        let teams = Teams { count, lanes, lane_gap, run_gap, lane_reach, ..Teams::default() };
        Division { kernel, groups: blocks * pieces, pieces, piece_len, run_axis, teams }
    }
}
