//! Divides long rows among workgroups, for `rows.wgsl`.

use wycl_engine::internal::{Reading, Runs, Unrolling};

use super::kernel::{MAX_CHAIN, Teams, Work};
use super::{Division, Form, Kernel, Load, Planner};

/// A bin's total must fit 32 bits, and an element may add 65,535.
pub(super) const MAX_BINNED_PIECE: u64 = (1 << 15) - 16;

impl Planner<'_> {
    /// The kernel that folds one long row of `load`'s partial results.
    pub(crate) fn merging_kernel(&self, load: &Load) -> Kernel {
        self.row_kernel(&load.merging(), Runs::SINGLE, 0)
    }

    /// The copies of `load`'s bins that fit beside its tree, or 0.
    fn bin_copies(&self, load: &Load) -> u32 {
        let Some(bins) = load.bins else { return 0 };
        let load = load.tallying(bins);
        let group_size = self.tree_group_size(&load, 1, false);
        let room = self.limits.local_bytes.saturating_sub(load.tree_bytes(group_size)) & !15;
        let copies = (room / 4 / bins.count).min(group_size).min(self.tuning.bin_copies);
        copies.checked_ilog2().map_or(0, |log| 1 << log)
    }

    /// No length changes it. `runs` are the longest that the source allows.
    fn row_kernel(&self, load: &Load, runs: Runs, bin_copies: u32) -> Kernel {
        let is_unrolled = load.is_light()
            && match self.tuning.unrolling {
                Unrolling::RowsOfWords => runs.are_vectors() && load.value_bytes == 4,
                Unrolling::Sparing => runs.are_vectors(),
                Unrolling::Everywhere => true,
            };
        let mut group_size = self.tree_group_size(load, 1, load.is_merging);
        let (mut reading, mut share) = (Reading::PLAIN, 16);
        if is_unrolled {
            // Partials are few, and a deeper turn would only make a first call compile for longer.
            let depth = if load.is_merging { 1 } else { runs.depth(load.input_bytes) };
            reading = Reading { runs, depth, loads_ahead: bin_copies > 0, inner_axes: 1 };
            share = 4 * depth * runs.len;
            if runs.are_vectors() && load.commutes && bin_copies == 0 {
                group_size = group_size.min(self.tuning.packed_group_size);
            }
        } else if load.commutes && !load.is_light() {
            // A heavy accumulator makes each step slow, so its chains are kept short.
            share = 4;
        }
        Kernel { form: Form::Rows { share, bin_copies }, group_size, reading, writes_runs: false }
    }

    pub(super) fn divide_rows(&self, work: &Work<'_>) -> Division {
        let (rows, size, bin_copies) =
            (work.results(), work.load.input_bytes[0], self.bin_copies(work.load));
        let tallying =
            work.load.bins.filter(|_| bin_copies > 0).map(|bins| work.load.tallying(bins));
        let load = tallying.as_ref().unwrap_or(work.load);
        let is_dense = load.is_packed && work.row().strides[0] == size.into();
        let runs = if is_dense { Runs::vectors(size) } else { work.row_runs() };
        let kernel = self.row_kernel(load, runs, bin_copies);
        let Form::Rows { share, .. } = kernel.form else { unreachable!("a kernel for rows") };
        let (share, group_size) = (u64::from(share), u64::from(kernel.group_size));
        let tile = group_size * share;

        let tree_steps = if load.commutes { 0 } else { group_size.ilog2().into() };
        let mut max_tiles = (self.max_share(load) / (share + tree_steps)).min(MAX_CHAIN);
        if bin_copies > 0 {
            max_tiles =
                max_tiles.min(MAX_BINNED_PIECE / tile + 1).min(self.limits.loop_trips / 16 / share);
        }
        // A row that starts within a vector has one tile more.
        let max_tiles = max_tiles.saturating_sub(1).max(1);

        let tiles = work.len().div_ceil(tile).max(1);
        let min_tiles = match work.load.is_light() {
            true if tiles * share <= self.tuning.uncut_share => tiles,
            true => self.tuning.min_share / share,
            false => 1,
        };
        let wanted = (tiles * rows).div_ceil(self.tuning.row_groups).max(min_tiles);
        let pieces = tiles.div_ceil(wanted.clamp(1, max_tiles));
        let piece_len = tiles.div_ceil(pieces) * tile;
        let (run_axis, teams) = (work.row(), Teams::default());
        Division { kernel, groups: rows * pieces, pieces, piece_len, run_axis, teams }
    }
}
