//! Shares out the work of the keyed kernels, as pure functions of its shape, the device's limits and the tuning.

#[cfg(test)]
mod tests;

use wycl_engine::internal::{Limits, Lines, Tuning};
use wycl_runtime::Queue;
use wycl_runtime::internal::{Params, Scope};

/// The most elements that an invocation folds one after another, as the error bounds have it.
const MAX_CHAIN: u64 = 1024;
/// Each level of `keyed/rows.wgsl` leaves two rows of so many.
const MIN_CHUNK_LEN: u64 = 32;
const MAX_ROW_SLOT_BYTES: u32 = 64;

pub(crate) struct Planner {
    pub(crate) limits: Limits,
    pub(crate) tuning: Tuning,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    pub(crate) lines: u64,
    pub(crate) len: u64,
    pub(crate) are_columns: bool,
    pub(crate) groups: u64,
    /// The words of a cell in workgroup memory.
    pub(crate) cell_words: u32,
    /// The elements and the words that one load takes.
    pub(crate) run_len: u32,
    pub(crate) run_words: u32,
    pub(crate) may_be_unsure: bool,
}

impl Work {
    pub(crate) fn of(lines: &Lines, groups: u64, cell_words: u32, may_be_unsure: bool) -> Self {
        let run_len = lines.runs.len;
        let run_words =
            lines.runs.bytes(lines.source.input_bytes().map(|bytes| bytes.next_multiple_of(4))) / 4;
        let run_words = if lines.runs.are_vectors() { 4 } else { run_words };
        Self {
            lines: lines.count(),
            len: lines.len(),
            are_columns: lines.are_columns(),
            groups,
            cell_words,
            run_len,
            run_words,
            may_be_unsure,
        }
    }
}

/// The settings of `lib/cells.wgsl`.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Kernel {
    group_size: u32,
    local_words: u32,
    slot_words: u32,
    pub(crate) shares_slots: bool,
    depth: u32,
    may_be_unsure: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Folding {
    pub(crate) kernel: Kernel,
    groups: u64,
    slots: u32,
    teams: u32,
    side: u32,
    piece_len: u64,
}

/// The settings and sizes of `keyed/few.wgsl`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Few {
    pub(crate) group_size: u32,
    pub(crate) slots: u32,
    pub(crate) depth: u32,
    pub(crate) teams: u32,
    pub(crate) piece_len: u64,
    pub(crate) pieces: u64,
}

impl Planner {
    pub(crate) fn of(queue: &Queue) -> Self {
        Self { limits: Limits::of(queue), tuning: Tuning::of(queue) }
    }

    pub(crate) fn group_size(&self) -> u32 {
        1 << self.tuning.group_size.min(self.limits.group_size).ilog2()
    }

    /// The lines of a workgroup. Columns need several side by side to read whole sectors, and short rows to fill it.
    fn teams(&self, work: Work, group_size: u32) -> u32 {
        let wanted = if work.are_columns {
            self.tuning.keyed.side.into()
        } else {
            u64::from(group_size) * 16 / work.len.max(16)
        };
        wanted.min(work.lines).clamp(1, group_size.into()) as u32
    }

    /// The plan for `keyed/few.wgsl`, if the groups are few enough. A cell is an accumulator. More memory leaves
    /// room for fewer workgroups, which is slower than atomics. It is taken only to avoid a sort.
    pub(crate) fn few(&self, work: Work, has_atomics: bool) -> Option<Few> {
        let tuning = &self.tuning.keyed;
        // The step between leaves room for twice as many workgroups as the last does.
        let sizes = [
            tuning.few_words,
            (tuning.few_words / 4 * 5).min(tuning.most_few_words),
            tuning.most_few_words,
        ];
        sizes[..if has_atomics { 1 } else { 3 }]
            .iter()
            .find_map(|&words| self.few_within(work, words))
    }

    fn few_within(&self, work: Work, words: u32) -> Option<Few> {
        let (limits, tuning) = (&self.limits, &self.tuning.keyed);
        let slots = words.min(limits.local_bytes / 4) / work.cell_words;
        let (grain, fitting) =
            (tuning.few_grain.min(limits.group_size), u64::from(slots) / (work.groups + 1));
        let group_size =
            (fitting as u32).min(tuning.group_size).min(limits.group_size) / grain * grain;
        if group_size == 0 || work.cell_words > 18 || work.groups * work.lines * work.len == 0 {
            return None;
        }
        // Fewer workgroups need more loads in flight: without those, a variance by 16 keys is 25% slower.
        let in_flight = tuning.words_in_flight << u32::from(words > tuning.few_words);
        let depth = (in_flight / work.cell_words.div_ceil(2)).min(tuning.words_in_flight).max(1);
        let teams = self.teams(work, group_size);
        let lanes = u64::from(group_size / teams);
        let wanted =
            work.len.div_ceil((2 * tuning.groups / work.lines.div_ceil(teams.into())).max(1));
        // Clearing and joining take each lane a few steps for each group, and its elements should outweigh those.
        let share = wanted
            .div_ceil(lanes)
            .max(8 * work.groups)
            .next_multiple_of(depth.into())
            .min(MAX_CHAIN);
        let pieces = work.len.div_ceil(share * lanes);
        let fits = pieces * work.groups * work.lines * 4 * u64::from(work.cell_words)
            <= limits.binding_bytes;
        fits.then_some(Few { group_size, slots, depth, teams, piece_len: share * lanes, pieces })
    }

    /// Whether a sort of the keys is faster than atomics, which take two passes if the cells have peaks.
    pub(crate) fn prefers_sort(&self, work: Work, has_peaks: bool) -> bool {
        let (tuning, elements) = (&self.tuning.keyed, work.lines * work.len);
        let gains = match work.lines {
            1 => has_peaks && elements >= tuning.sorted_scalars,
            _ => work.cell_words > 1 && elements >= tuning.sorted_rows,
        };
        gains && work.len * 8 <= self.limits.binding_bytes && self.fold(work).kernel.shares_slots
    }

    /// The rows of a chunk in `keyed/rows.wgsl`, for several `lines` of `len` elements, if its partials fit a binding.
    pub(crate) fn chunk_len(&self, [lines, len]: [u64; 2], slot_bytes: u32) -> Option<u64> {
        let (longest, busy) = (self.tuning.keyed.chunk_len, self.tuning.order.busy_invocations);
        let partial_bytes = 2 * len.div_ceil(MIN_CHUNK_LEN) * lines * u64::from(slot_bytes);
        // A short level is the last.
        let wanted =
            if len <= longest { longest } else { (lines * len / busy).next_power_of_two() };
        (lines > 1
            && len > 0
            && partial_bytes <= self.limits.binding_bytes
            && slot_bytes <= MAX_ROW_SLOT_BYTES)
            .then(|| wanted.clamp(MIN_CHUNK_LEN, longest))
    }

    pub(crate) fn rows_in_flight(&self, slot_bytes: u32) -> u32 {
        (2 * self.tuning.keyed.words_in_flight / slot_bytes.max(4))
            .clamp(1, 8)
            .max(self.tuning.keyed.words_in_flight / 4)
    }

    pub(crate) fn fold(&self, work: Work) -> Folding {
        let (limits, tuning) = (&self.limits, &self.tuning.keyed);
        let most_words = tuning.most_words.min(limits.local_bytes / 4);
        let usual_words = tuning.usual_words.min(most_words);
        let least_size = 1 << tuning.group_size.min(limits.group_size).ilog2();

        let wanted_teams = self.teams(work, least_size);
        let line_words = (work.groups.max(1) * u64::from(work.cell_words)).max(1);
        let fitting = |words: u32| (u64::from(words) / line_words) as u32;
        let shares_slots =
            fitting(most_words) < if work.are_columns { wanted_teams.min(4) } else { 1 };
        let slot_words = work.cell_words + u32::from(shares_slots);
        let (slots, teams, side) = if shares_slots {
            let teams = wanted_teams.min(8);
            (1 << (usual_words / (teams * slot_words)).max(1).ilog2(), teams, teams)
        } else if work.cell_words == 0 {
            (0, wanted_teams, wanted_teams)
        } else {
            let teams = wanted_teams.min(fitting(usual_words).max(fitting(most_words).min(8)));
            let copies = (fitting(usual_words).min(tuning.side) / teams).max(1);
            (work.groups.max(1) as u32, teams, teams << copies.ilog2())
        };
        let words = slots * slot_words * side;
        let local_words =
            words.next_multiple_of(usual_words).clamp(usual_words, most_words.max(words));
        let group_size = 1
            << (local_words / tuning.words_an_invocation)
                .clamp(least_size, limits.group_size.min(1024))
                .ilog2();

        let most_depth = if work.may_be_unsure { 32 } else { 64 } / work.run_len;
        let depth = tuning
            .words_in_flight
            .div_ceil(work.run_words.max(1))
            .min(most_depth)
            .min(32 / work.cell_words.max(1))
            .max(u32::from(tuning.words_in_flight > 0));
        let lanes = u64::from(group_size / teams);
        let wanted =
            work.len.div_ceil((tuning.groups / work.lines.div_ceil(teams.into()).max(1)).max(1));
        let worthwhile =
            tuning.elements_a_word * u64::from(words.max(16 * group_size)) / 8 / u64::from(teams);
        // An element may take a search among the edges, and opening and closing the cells takes trips too.
        let longest = lanes * (limits.loop_trips / 40);
        let turn = lanes * u64::from(work.run_len * depth.max(1));
        let piece_len = wanted.max(worthwhile).min(longest).next_multiple_of(turn).max(turn);
        let kernel = Kernel {
            group_size,
            local_words,
            slot_words,
            shares_slots,
            depth,
            may_be_unsure: work.may_be_unsure,
        };
        Folding { kernel, groups: work.groups, slots, teams, side, piece_len }
    }
}

impl Kernel {
    pub(crate) fn declare(self, kernel: &mut Scope<'_>) {
        kernel.set("GROUP_SIZE", self.group_size);
        kernel.set("LOCAL_WORDS", self.local_words);
        kernel.set("SLOT_WORDS", self.slot_words);
        kernel.set("SHARES_SLOTS", self.shares_slots);
        kernel.set("DEPTH", self.depth);
        kernel.set("MAY_BE_UNSURE", self.may_be_unsure);
    }
}

impl Folding {
    /// The workgroups for a box of `lines` with `len` elements each.
    pub(crate) fn workgroups(self, lines: u64, len: u64) -> u64 {
        lines.div_ceil(self.teams.into()) * len.div_ceil(self.piece_len)
    }

    /// Adds the parameters, for cells that lie these words apart from group to group and from line to line.
    pub(crate) fn add_to(self, params: Params, [group_stride, line_stride]: [u64; 2]) -> Params {
        params
            .word("group_count", self.groups)
            .word("slots", self.slots)
            .word("teams", self.teams)
            .word("side", self.side)
            .word("copies", self.side / self.teams)
            .word("piece_len", self.piece_len)
            .word("group_stride", group_stride)
            .word("line_stride", line_stride)
    }
}
