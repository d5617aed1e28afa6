//! Picks a kernel for one box, and divides its work among workgroups and invocations.

use std::ops::Range;

use super::space::volume;
use super::{Axis, Load, Planner, Space, Unrolling};

/// The longest serial chain of additions, which bounds a float sum's error.
pub(super) const MAX_CHAIN: u64 = 1024;
/// A bin's total must fit 32 bits, and an element may add 65,535.
pub(super) const MAX_BINNED_PIECE: u64 = (1 << 15) - 16;
/// Above these sizes, unrolled code only spills registers and slows compilation.
const MAX_UNROLLED_ACCUMULATOR_BYTES: u32 = 48;
const MAX_UNROLLED_VALUE_BYTES: u32 = 64;
pub(super) const CACHE_LINE_BYTES: u64 = 128;
/// Fewer results do not repay a pipeline of their own.
const MIN_TINY_RESULTS: u64 = 1024;

/// How the reduced elements lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pattern {
    /// Workgroups share one row.
    LongRows,
    /// A workgroup takes many rows.
    ShortRows,
    /// An invocation takes several whole results of up to four elements.
    Tiny,
    /// Adjacent memory belongs to different outputs.
    Columns,
    /// Several reduced axes are walked at once.
    Strided,
}

/// All that a kernel's shader depends on, apart from the source and the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    /// An invocation takes four chunks of each tile.
    Rows {
        group_size: u32,
        unrolled: bool,
        /// Whether the tiles at a piece's ends are unrolled too.
        unrolled_edges: bool,
        packed: bool,
        chunk_len: u32,
        fold: RowFold,
    },
    Blocks {
        group_size: u32,
        unrolled: bool,
        nested: bool,
        batch: u32,
    },
    Tiny {
        group_size: u32,
        len: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RowFold {
    Commuting,
    InOrder,
    Binned { copies: u32 },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Division {
    pub(crate) kernel: Kernel,
    pub(crate) groups: u64,
    /// The parts into which each result's elements are cut, one for each workgroup.
    pub(crate) pieces: u64,
    pub(crate) piece_len: u64,
    /// Used by [`Kernel::Blocks`] alone.
    pub(crate) teams: Teams,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Teams {
    pub(crate) width: u64,
    pub(crate) lanes: u64,
    /// Whether adjacent invocations are lanes of one team.
    pub(crate) lanes_first: bool,
    /// Results from one team's first to the next team's, and from one of a team's to its next.
    pub(crate) team_gap: u64,
    pub(crate) batch_gap: u64,
    /// Elements from one lane's first to the next lane's, and from one step to the next.
    pub(crate) lane_gap: u64,
    pub(crate) step_gap: u64,
}

impl Kernel {
    /// A binned kernel leaves `finish` to a later pass: inline, it costs the loop its registers.
    pub(crate) fn is_binned(self) -> bool {
        matches!(self, Self::Rows { fold: RowFold::Binned { .. }, .. })
    }
}

impl Division {
    pub(crate) fn pattern(&self) -> Pattern {
        match self.kernel {
            Kernel::Rows { .. } => Pattern::LongRows,
            Kernel::Tiny { .. } => Pattern::Tiny,
            Kernel::Blocks { nested: true, .. } => Pattern::Strided,
            Kernel::Blocks { .. } if self.teams.lanes_first => Pattern::ShortRows,
            Kernel::Blocks { .. } => Pattern::Columns,
        }
    }
}

impl Load {
    pub(super) fn is_light(&self) -> bool {
        self.accumulator_bytes <= MAX_UNROLLED_ACCUMULATOR_BYTES
            && self.value_bytes <= MAX_UNROLLED_VALUE_BYTES
    }

    /// Loop iterations for one element, if `lift` and `combine` loop over the accumulator's words.
    pub(super) fn trips_per_element(&self) -> u64 {
        4 + 3 * u64::from(self.accumulator_bytes / 4)
    }

    pub(super) fn tree_bytes(&self, slots: u32) -> u32 {
        tree_bytes(slots, self.slot_bytes)
    }
}

/// Workgroup memory for a tree of `slots`, with its padding.
pub(crate) fn tree_bytes(slots: u32, slot_bytes: u32) -> u32 {
    ((slots + slots / 32) * slot_bytes).next_multiple_of(16)
}

pub(super) fn power_of_two_below(n: u64) -> u64 {
    1 << n.max(1).ilog2()
}

impl Planner<'_> {
    /// The largest workgroup whose `memory` fits.
    pub(super) fn group_size(&self, memory: impl Fn(u32) -> u32) -> u32 {
        let mut size =
            power_of_two_below(self.tuning.group_size.min(self.limits.group_size).into()) as u32;
        while size > 1 && memory(size) > self.limits.local_bytes {
            size /= 2;
        }
        size
    }

    pub(super) fn unrolls_everywhere(&self, load: &Load) -> bool {
        self.tuning.unrolling == Unrolling::Everywhere && load.is_light()
    }

    /// The most elements for one invocation. The other half of the trips is for trees and `finish`.
    pub(super) fn max_share(&self, load: &Load) -> u64 {
        self.limits.loop_trips / 2 / load.trips_per_element()
    }

    pub(super) fn divide(&self, space: &Space, inner: &Range<usize>, load: &Load) -> Division {
        let outer = || space.kept.iter().chain(space.outer_reduced(inner));
        let walked = &space.reduced[inner.clone()];
        let (results, len) = (outer().map(|axis| axis.len).product(), volume(walked));
        let finest_outer = outer().filter(|axis| axis.len > 1).map(Axis::coarseness).min();
        let walks_memory = finest_outer
            .is_none_or(|outer| walked.last().is_some_and(|axis| axis.coarseness() <= outer));

        let is_long = len >= self.tuning.long_row_share * u64::from(self.group_size(|_| 0));
        if walked.len() <= 1 && walks_memory && (is_long || results == 1) {
            let is_dense = len <= 1 || walked[0].strides[0] == i64::from(load.input_bytes[0]);
            self.divide_rows(results, len, load, is_dense)
        } else if walked.len() <= 1
            && (1..=4).contains(&len)
            && results >= MIN_TINY_RESULTS
            && self.tuning.unrolling >= Unrolling::Sparing
            && load.is_light()
        {
            let group_size = self.group_size(|_| 0);
            let (kernel, groups) = (
                Kernel::Tiny { group_size, len: len as u32 },
                results.div_ceil(4 * u64::from(group_size)),
            );
            Division { kernel, groups, pieces: 1, piece_len: len, teams: Teams::default() }
        } else {
            self.divide_blocks(results, walked, load, walks_memory)
        }
    }

    /// The kernel for long rows, which no length changes.
    pub(crate) fn row_kernel(&self, load: &Load, is_dense: bool) -> Kernel {
        let copies =
            load.bins.map(|bins| self.limits.local_bytes / 4 / bins).filter(|&copies| copies > 0);
        let (group_size, is_light, fold) = match copies {
            Some(room) => {
                let group_size = self.group_size(|_| 0);
                let copies =
                    power_of_two_below(room.min(group_size).min(self.tuning.bin_copies).into())
                        as u32;
                (
                    group_size,
                    load.value_bytes <= MAX_UNROLLED_VALUE_BYTES,
                    RowFold::Binned { copies },
                )
            }
            None => {
                let fold = if load.commutes { RowFold::Commuting } else { RowFold::InOrder };
                (self.group_size(|size| load.tree_bytes(size)), load.is_light(), fold)
            }
        };
        let unrolled = is_light
            && match self.tuning.unrolling {
                Unrolling::RowsOfWords => load.is_packed && is_dense && load.value_bytes == 4,
                Unrolling::Sparing => load.is_packed && is_dense,
                Unrolling::Everywhere => true,
            };
        let packed = load.is_packed && is_dense && unrolled;
        let group_size = match fold {
            RowFold::Commuting if packed => group_size.min(self.tuning.packed_group_size),
            _ => group_size,
        };
        let chunk_len = match fold {
            _ if packed => 16 / load.input_bytes[0],
            // A heavy accumulator makes each step slow, so its chains are kept short.
            RowFold::Commuting if !is_light => 1,
            _ => 4,
        };
        let unrolled_edges = self.tuning.unrolling != Unrolling::Sparing;
        Kernel::Rows { group_size, unrolled, unrolled_edges, packed, chunk_len, fold }
    }

    fn divide_rows(&self, rows: u64, len: u64, load: &Load, is_dense: bool) -> Division {
        let kernel = self.row_kernel(load, is_dense);
        let Kernel::Rows { group_size, chunk_len, fold, .. } = kernel else {
            unreachable!("a kernel for rows")
        };
        let share = 4 * u64::from(chunk_len);
        let tile = u64::from(group_size) * share;
        // A row that starts within a chunk has one tile more.
        let max_tiles = match fold {
            RowFold::Commuting => self.max_share(load) / share,
            RowFold::InOrder => self.max_share(load) / (share + u64::from(group_size.ilog2())),
            RowFold::Binned { .. } => {
                (MAX_BINNED_PIECE / tile + 1).min(self.limits.loop_trips / 16 / share)
            }
        };
        let max_tiles = max_tiles.min(MAX_CHAIN).saturating_sub(1).max(1);

        let tiles = len.div_ceil(tile).max(1);
        let min_tiles = if load.is_light() { self.tuning.min_share / share } else { 1 };
        let wanted = (tiles * rows).div_ceil(self.tuning.row_groups).max(min_tiles);
        let pieces = tiles.div_ceil(wanted.clamp(1, max_tiles));
        let piece_len = tiles.div_ceil(pieces) * tile;
        Division { kernel, groups: rows * pieces, pieces, piece_len, teams: Teams::default() }
    }

    fn divide_blocks(
        &self,
        results: u64,
        walked: &[Axis],
        load: &Load,
        lanes_first: bool,
    ) -> Division {
        let (len, nested) = (volume(walked), walked.len() > 1);
        let (unrolled, max_batch) = match self.tuning.unrolling {
            Unrolling::Sparing => (load.is_light() && load.is_packed && !nested, 2),
            _ => (self.unrolls_everywhere(load), 4),
        };
        let batch = if unrolled { results.min(max_batch).next_power_of_two() } else { 1 };
        let group_size = self.group_size(|size| load.tree_bytes(size * batch as u32));
        let (invocations, all_teams) = (u64::from(group_size), results.div_ceil(batch));

        let wanted_lanes = match lanes_first {
            // From eight elements, one lane would spread a load over too many cache lines.
            true => (len / self.tuning.short_row_share / if load.slot_bytes > 4 { 2 } else { 1 })
                .max((len / 4).min(2))
                .max((len / 6).min(4))
                .min(self.tuning.row_lanes),
            false => (len / 32).min(self.tuning.column_lanes),
        };
        // With few results, more lanes keep the invocations busy and the chains short.
        let spare_lanes =
            (invocations / all_teams).max((invocations * 64 / all_teams).min(invocations / 8));
        let lanes = power_of_two_below(wanted_lanes.max(spare_lanes.min(len / 4)).min(invocations));
        let blocks = all_teams.div_ceil(invocations / lanes);
        // Few blocks are made equal; many stay aligned to cache lines.
        let width = if blocks <= 8 { all_teams.div_ceil(blocks) } else { invocations / lanes };

        let max_steps = (self.max_share(load) / batch).clamp(2, MAX_CHAIN);
        let min_steps = (self.tuning.min_share / batch).max(512 / lanes);
        let steps = len.div_ceil(lanes).max(1);
        let wanted = (steps * blocks).div_ceil(self.tuning.block_groups).max(min_steps);
        let even_steps = steps.div_ceil(steps.div_ceil(wanted.min(max_steps)));
        let steps_each = even_steps.next_multiple_of(4).min(max_steps);
        let pieces = steps.div_ceil(steps_each);

        let piece_len = steps_each.min(steps) * lanes;
        let kernel = Kernel::Blocks { group_size, unrolled, nested, batch: batch as u32 };
        // Where rows straddle cache lines, a team's loads should share theirs: it takes adjacent columns.
        let straddles = !lanes_first
            && walked
                .last()
                .is_some_and(|axis| !axis.coarseness().is_multiple_of(CACHE_LINE_BYTES));
        let (team_gap, batch_gap) = if straddles { (batch, 1) } else { (1, width) };
        let (lane_gap, step_gap) =
            if load.commutes { (1, lanes) } else { (steps_each.min(steps), 1) };
        let teams = Teams { width, lanes, lanes_first, team_gap, batch_gap, lane_gap, step_gap };
        Division { kernel, groups: blocks * pieces, pieces, piece_len, teams }
    }
}
