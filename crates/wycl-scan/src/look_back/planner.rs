//! Cuts a line into tiles that look back, as a pure function of its length, the limits and the tuning.

use wycl_engine::internal::{Limits, LookBackTuning, most_tiles, tree_bytes};

/// A larger total takes too many words of the board, and too long to fold.
const MAX_TOTAL_BYTES: u32 = 16;
/// What an invocation keeps in registers.
const MAX_HELD_BYTES: u32 = 256;
/// With fewer runs, too few loads are in flight.
const MIN_RUNS: u32 = 4;
/// A bound on the trips of one round of `look_back`, once it no longer waits: its own, and a few at each level.
pub(super) const ROUND_TRIPS: u64 = 20;

pub(crate) struct Planner {
    pub(crate) limits: Limits,
    pub(crate) tuning: LookBackTuning,
}

/// What the planner knows of a kernel on `lib/held_runs.wgsl`.
pub(crate) struct Held {
    /// The workgroup and the runs that the tuning asks for.
    pub(crate) group_size: u32,
    pub(crate) runs: u32,
    /// The elements of a run, and their bytes over all inputs. Where a tile has two halves, a run of each.
    pub(crate) run: u32,
    pub(crate) run_bytes: u32,
    /// An accumulator in memory, and in workgroup memory.
    pub(crate) total_bytes: u32,
    pub(crate) slot_bytes: u32,
}

/// The settings of a kernel that looks back.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Kernel {
    pub(crate) group_size: u32,
    /// Those that an invocation loads.
    pub(crate) runs: u32,
    pub(super) levels: u32,
    pub(super) window: u32,
    pub(super) total_words: u32,
    pub(super) node_words: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub(crate) kernel: Kernel,
    pub(crate) tiles: u64,
}

impl Kernel {
    /// The most rounds that settle one missing tile.
    pub(super) fn rounds_a_tile(self) -> u64 {
        u64::from(self.levels) + 1
    }

    /// The workgroup memory of the look-back itself.
    pub(super) fn local_bytes(self) -> u32 {
        (4 * self.levels * self.window * self.total_words).next_multiple_of(16) + 16
    }
}

impl Tiling {
    pub(super) fn board_words(self) -> u64 {
        let nodes = (0..self.kernel.levels)
            .map(|level| self.tiles / u64::from(self.kernel.window).pow(level));
        nodes.sum::<u64>() * u64::from(self.kernel.node_words)
    }
}

impl Planner {
    /// The tiles of `len` elements that are held in registers, with as many runs as fit.
    pub(crate) fn hold(&self, held: &Held, len: u64) -> Option<Tiling> {
        let group_size = self.group_size(held.group_size)?;
        let most = held.runs.min(MAX_HELD_BYTES / held.run_bytes.max(1)).checked_ilog2()?;
        let mut choices = (MIN_RUNS.min(held.runs).ilog2()..=most).rev().map(|bits| 1 << bits);
        let tile = |runs: u32| {
            let own_bytes = tree_bytes(group_size * runs, held.slot_bytes)
                + tree_bytes(group_size, held.slot_bytes);
            let tiles = len.div_ceil((group_size * runs * held.run).into());
            self.tiling([group_size, runs], tiles, held.total_bytes, own_bytes)
        };
        (held.slot_bytes <= MAX_TOTAL_BYTES).then(|| choices.find_map(tile))?
    }

    /// The tiles of a selection among `len` places.
    pub(crate) fn select(&self, len: u64) -> Option<Tiling> {
        let group_size = self.group_size(self.tuning.select_group_size)?;
        // Each invocation has its bits, its sum, and a word with its rank.
        let own_bytes = 2 * tree_bytes(group_size, 4) + tree_bytes(group_size, 8);
        self.tiling([group_size, 32], len.div_ceil(32 * u64::from(group_size)), 4, own_bytes)
    }

    fn group_size(&self, wanted: u32) -> Option<u32> {
        Some(1 << wanted.min(self.limits.group_size).checked_ilog2()?)
    }

    /// With the least tree that reaches all tiles, if the kernel then fits with its `own_bytes` of workgroup memory.
    fn tiling(
        &self,
        [group_size, runs]: [u32; 2],
        tiles: u64,
        total_bytes: u32,
        own_bytes: u32,
    ) -> Option<Tiling> {
        let (Self { limits, tuning }, total_words) = (self, total_bytes / 4);
        let trees = [(0, 1), (0, 2), (1, 1), (1, 2)].map(|(more, times)| {
            (tuning.levels.max(1) + more, times << tuning.window.max(2).ilog2())
        });
        let (levels, window) = trees.into_iter().find(|&(levels, window)| {
            levels * window <= group_size && tiles <= u64::from(window).saturating_pow(levels)
        })?;
        let node_words = tuning.node_words.max(total_words + 1);
        let tiling = Tiling {
            kernel: Kernel { group_size, runs, levels, window, total_words, node_words },
            tiles,
        };
        let waiting = u64::from(levels) * u64::from(tuning.patience) + ROUND_TRIPS;
        let fits = total_bytes <= MAX_TOTAL_BYTES
            && own_bytes + tiling.kernel.local_bytes() <= limits.local_bytes.min(tuning.tile_bytes)
            && 4 * tiling.board_words() <= limits.binding_bytes
            && tiles <= most_tiles(limits, waiting, tiling.kernel.rounds_a_tile() * ROUND_TRIPS);
        fits.then_some(tiling)
    }
}
