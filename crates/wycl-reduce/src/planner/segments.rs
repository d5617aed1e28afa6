//! Sizes the tiles and windows of a reduction over segments.

use std::ops::Range;

use wycl_runtime::Result;
use wycl_runtime::internal::check_limit;

use super::kernel::MAX_CHAIN;
use super::{Load, MAX_IN_DISPATCH, MAX_INPUTS, OUTPUT, Planner, Space};

/// All that the segment kernels' shaders depend on, apart from the source and the operator.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct SegmentTiling {
    pub(crate) group_size: u32,
    pub(crate) unrolled: bool,
    /// One invocation folds a range up to this long.
    pub(crate) short_len: u32,
    /// One of `medium_teams` folds a range up to this long.
    pub(crate) medium_len: u32,
    pub(crate) medium_teams: u32,
    /// The most teams that fold a tile's longer ranges side by side.
    pub(crate) long_teams: u32,
    max_tile_len: u32,
    /// The most tiles in a window, so that one workgroup can join them all.
    max_tiles: u64,
}

/// How a reduction is cut to fit its bindings. The offsets are never read back, so each window of
/// segments meets each window of elements.
#[derive(Debug)]
pub(crate) struct Windows {
    pub(crate) tiling: SegmentTiling,
    /// Elements and segment ends in a tile.
    pub(crate) tile_len: u64,
    segments: Cut,
    elements: Cut,
}

#[derive(Debug)]
pub(crate) struct Window {
    pub(crate) segments: Range<u64>,
    pub(crate) elements: Range<u64>,
    /// Its number among the windows of elements.
    pub(crate) number: u64,
    pub(crate) tiles: u64,
}

/// `0..len` in one or more ranges of up to `step`.
#[derive(Clone, Copy, Debug)]
struct Cut {
    len: u64,
    step: u64,
}

const SHORT_LEN: u32 = 16;
const MEDIUM_LANES: u32 = 8;
/// On an H100, one team sums segments of 4,096 8% slower, and four teams 3% slower.
const LONG_TEAMS: u32 = 8;
const MAX_WINDOWS: u64 = 1 << 16;

impl Cut {
    fn count(self) -> u64 {
        self.len.div_ceil(self.step).max(1)
    }

    fn ranges(self) -> impl Iterator<Item = Range<u64>> {
        (0..self.count()).map(move |n| n * self.step..self.len.min((n + 1) * self.step))
    }
}

impl Windows {
    /// Whether a segment can go on from one window to the next.
    pub(crate) fn cut_elements(&self) -> bool {
        self.elements.count() > 1
    }

    pub(crate) fn max_tiles(&self) -> u64 {
        (self.elements.step + self.segments.step).div_ceil(self.tile_len)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Window> {
        self.segments.ranges().flat_map(move |segments| {
            self.elements.ranges().zip(0..).map(move |(elements, number)| {
                let path = (segments.end - segments.start) + (elements.end - elements.start);
                let tiles = path.div_ceil(self.tile_len).max(1);
                Window { segments: segments.clone(), elements, number, tiles }
            })
        })
    }
}

impl SegmentTiling {
    /// The most ranges of a tile, or of a joining workgroup, that need a team.
    pub(crate) fn max_waiting(&self) -> u32 {
        (self.max_tile_len / (self.short_len + 1) + 1).max(self.group_size)
    }

    /// The most elements and segments of a window together.
    fn max_path(&self) -> u64 {
        (self.max_tiles * u64::from(self.max_tile_len)).min(MAX_IN_DISPATCH)
    }
}

impl Planner<'_> {
    /// `space` has the segments as its kept axis. Their offsets lie `offset_stride` bytes apart.
    pub(crate) fn plan_segments(
        &self,
        space: &Space,
        offset_stride: u64,
        load: &Load,
    ) -> Result<Windows> {
        let (tiling, segments, elements) =
            (self.tile_segments(load), space.kept[0], space.reduced[0]);
        let fitting = |stride: i64, size: u32| {
            let room = self.limits.binding_bytes - u64::from(size);
            room.checked_div(stride.unsigned_abs()).map_or(u64::MAX, |gaps| gaps + 1)
        };
        let in_inputs = (0..MAX_INPUTS).map(|n| fitting(elements.strides[n], load.input_bytes[n]));
        let max_elements = in_inputs.fold(elements.len.clamp(1, tiling.max_path() / 2), u64::min);
        let max_segments = (segments.len.clamp(1, tiling.max_path() / 2))
            .min(fitting(segments.strides[OUTPUT], load.output_bytes))
            .min(fitting(offset_stride as i64, 8) - 1);
        check_limit("offsets that one binding must hold", 2, max_segments + 1)?;

        let segments = Cut { len: segments.len, step: max_segments };
        let elements = Cut { len: elements.len, step: max_elements };
        let windows = segments.count().saturating_mul(elements.count());
        check_limit("windows of segments and elements", windows, MAX_WINDOWS)?;
        let tile_len = self.segment_tile_len(&tiling, max_elements + max_segments);
        Ok(Windows { tiling, tile_len, segments, elements })
    }

    fn tile_segments(&self, load: &Load) -> SegmentTiling {
        let max_share = self.max_share(load);
        // An invocation may get every full short range of a tile, and its neighbours empty ones.
        let share =
            (max_share / u64::from(SHORT_LEN + 8)).clamp(1, self.tuning.segment_share) as u32;
        let sized = |group_size: u32| SegmentTiling {
            group_size,
            unrolled: self.unrolls_everywhere(load),
            short_len: SHORT_LEN,
            medium_len: (max_share / 2).clamp(SHORT_LEN.into(), 512) as u32,
            medium_teams: group_size.div_ceil(MEDIUM_LANES),
            long_teams: group_size.min(LONG_TEAMS),
            max_tile_len: (group_size * share).max(8),
            max_tiles: (u64::from(group_size) * (max_share / 2).min(MAX_CHAIN) / 2)
                .min(self.limits.binding_bytes / u64::from(2 * load.accumulator_bytes + 4) - 1)
                .min(self.limits.groups)
                .max(1),
        };
        sized(self.group_size(|size| load.tree_bytes(size) + 4 * sized(size).max_waiting() + 64))
    }

    /// Short paths get short tiles, so that they still fill the device.
    fn segment_tile_len(&self, tiling: &SegmentTiling, path: u64) -> u64 {
        let wanted = path
            .div_ceil(self.tuning.row_groups.min(tiling.max_tiles))
            .max(8 * u64::from(tiling.group_size));
        wanted.min(tiling.max_tile_len.into())
    }
}
