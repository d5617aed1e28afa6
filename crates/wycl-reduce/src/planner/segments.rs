//! Sizes the tiles and windows of a reduction over segments.

use super::kernel::MAX_CHAIN;
use super::{Load, MAX_IN_DISPATCH, Planner};

/// All that the segment kernels' shaders depend on, apart from the source and the operator.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct SegmentTiling {
    pub(crate) group_size: u32,
    pub(crate) unrolled: bool,
    /// One invocation folds a range up to this long.
    pub(crate) short_len: u32,
    /// A team of `medium_lanes` folds one up to this long, and the whole workgroup any other.
    pub(crate) medium_len: u32,
    pub(crate) medium_lanes: u32,
    pub(crate) max_tile_len: u32,
    /// The most tiles in a window, so that one workgroup can join them all.
    pub(crate) max_tiles: u64,
}

const SHORT_LEN: u32 = 16;

impl SegmentTiling {
    /// The most ranges of a tile, or of a joining workgroup, that need a team.
    pub(crate) fn max_waiting(&self) -> u32 {
        (self.max_tile_len / (self.short_len + 1) + 1).max(self.group_size)
    }

    /// The most elements and segments of a window together.
    pub(crate) fn max_path(&self) -> u64 {
        (self.max_tiles * u64::from(self.max_tile_len)).min(MAX_IN_DISPATCH)
    }
}

impl Planner<'_> {
    pub(crate) fn tile_segments(&self, load: &Load) -> SegmentTiling {
        let max_share = self.max_share(load);
        // An invocation may get every full short range of a tile, and its neighbours empty ones.
        let share =
            (max_share / u64::from(SHORT_LEN + 8)).clamp(1, self.tuning.segment_share) as u32;
        let sized = |group_size: u32| SegmentTiling {
            group_size,
            unrolled: self.tuning.unrolls && load.is_light(),
            short_len: SHORT_LEN,
            medium_len: (max_share / 2).clamp(SHORT_LEN.into(), 512) as u32,
            medium_lanes: group_size.min(8),
            max_tile_len: (group_size * share).max(8),
            max_tiles: (u64::from(group_size) * (max_share / 2).min(MAX_CHAIN) / 2)
                .min(self.limits.binding_bytes / u64::from(2 * load.accumulator_bytes + 4) - 1)
                .min(self.limits.groups)
                .max(1),
        };
        sized(self.group_size(|size| load.tree_bytes(size) + 4 * sized(size).max_waiting() + 64))
    }

    /// Short paths get short tiles, so that they still fill the device.
    pub(crate) fn segment_tile_len(&self, tiling: &SegmentTiling, path: u64) -> u64 {
        let wanted = path
            .div_ceil(self.tuning.row_groups.min(tiling.max_tiles))
            .max(8 * u64::from(tiling.group_size));
        wanted.min(tiling.max_tile_len.into())
    }
}
