//! Sizes the tiles and windows of a reduction over segments.

use std::ops::Range;

use wycl_engine::internal::{Axis, MAX_INPUTS, OUTPUT, Reading, Runs, Space, Unrolling};
use wycl_runtime::Result;
use wycl_runtime::internal::{Cut, check_limit, elements_in};

use super::kernel::MAX_CHAIN;
use super::{Load, MAX_IN_DISPATCH, Planner};

/// All that the segment kernels' shaders depend on, apart from the source and the operator.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Tiling {
    pub(crate) group_size: u32,
    pub(crate) reading: Reading,
    /// One invocation folds a range up to this long.
    pub(crate) short_len: u32,
    /// Whether those go through the same code as the teams' ranges.
    pub(crate) has_short_rounds: bool,
    /// Whether the kernels can carry a segment from one window to the next.
    pub(crate) has_carries: bool,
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
    pub(crate) tiling: Tiling,
    /// Elements and segment ends in a tile.
    pub(crate) tile_len: u64,
    /// Of the segments, and then of the elements.
    cut: Cut,
}

#[derive(Debug)]
pub(crate) struct Window {
    pub(crate) segments: Range<u64>,
    pub(crate) elements: Range<u64>,
    /// Its number among the windows of elements.
    pub(crate) number: u64,
    pub(crate) tiles: u64,
}

const SHORT_LEN: u32 = 16;
const MEDIUM_LANES: u32 = 8;
/// On an H100, one team sums segments of 4,096 8% slower, and four teams 3% slower.
const LONG_TEAMS: u32 = 8;
const FEW_WINDOWS: u64 = 256;
const MAX_WINDOWS: u64 = 1 << 16;

impl Windows {
    /// Whether a segment can go on from one window to the next.
    pub(crate) fn cut_elements(&self) -> bool {
        self.cut.count_along(1) > 1
    }

    pub(crate) fn max_tiles(&self) -> u64 {
        self.cut.largest().iter().sum::<u64>().div_ceil(self.tile_len).max(1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Window> {
        self.cut.boxes().zip(0..).map(|(ranges, n): (_, u64)| {
            let path: u64 = ranges.iter().map(|range| range.end - range.start).sum();
            Window {
                segments: ranges[0].clone(),
                elements: ranges[1].clone(),
                number: n % self.cut.count_along(1),
                tiles: path.div_ceil(self.tile_len).max(1),
            }
        })
    }
}

impl Tiling {
    /// The same for the pass that folds the tiles' partials. One range may hold all of those, which
    /// takes the whole workgroup.
    pub(crate) fn for_joining(self) -> Self {
        let depth = if self.reading.runs.len > 1 { Runs::SINGLE_DEPTH } else { self.reading.depth };
        Self { reading: Reading { depth, ..Reading::PLAIN }, long_teams: 1, ..self }
    }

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
        let (mut tiling, segments, elements) =
            (self.tile_segments(space, load), space.kept[0], space.reduced[0]);
        let fitting =
            |stride: i64, size| elements_in(self.limits.binding_bytes, stride.unsigned_abs(), size);
        let in_inputs = (0..MAX_INPUTS).map(|n| fitting(elements.strides[n], load.input_bytes[n]));
        let max_elements = in_inputs.fold(elements.len.clamp(1, tiling.max_path() / 2), u64::min);
        let max_segments = (segments.len.clamp(1, tiling.max_path() / 2))
            .min(fitting(segments.strides[OUTPUT], load.output_bytes))
            .min(fitting(offset_stride as i64, 8) - 1);
        check_limit("offsets that one binding must hold", 2, max_segments + 1)?;

        let cut = Cut::new(vec![segments.len, elements.len], vec![max_segments, max_elements]);
        // Room for a user's loops makes windows small, and their number grows with the square of that.
        if cut.count() > FEW_WINDOWS && load.least_trips > 0 {
            let load = Load { least_trips: load.least_trips / 2, ..*load };
            return self.plan_segments(space, offset_stride, &load);
        }
        check_limit("windows of segments and elements", cut.count(), MAX_WINDOWS)?;
        tiling.has_carries |= cut.count_along(1) > 1;
        let tile_len = self.segment_tile_len(&tiling, max_elements + max_segments);
        Ok(Windows { tiling, tile_len, cut })
    }

    fn tile_segments(&self, space: &Space, load: &Load) -> Tiling {
        let mut reading = Reading { depth: self.least_depth(load), ..Reading::PLAIN };
        if self.unrolls_everywhere(load) {
            // A segment can start at any element.
            let starts = [Axis { len: u64::MAX, ..space.reduced[0] }];
            reading.runs = Runs::along(&starts[0], starts.iter(), &space.origin, load.input_bytes);
            reading.depth = reading.runs.depth(load.input_bytes);
        }
        // Elsewhere code is cheap, and it is better that no length compiles anything.
        let is_code_dear = self.tuning.unrolling == Unrolling::Sparing
            || self.tuning.loops_over(load.accumulator_bytes);
        let max_share = self.max_share(load);
        // An invocation may get every full short range of a tile, and its neighbours empty ones.
        let share =
            (max_share / u64::from(SHORT_LEN + 8)).clamp(1, self.tuning.segment_share) as u32;
        let sized = |group_size: u32| Tiling {
            group_size,
            reading,
            short_len: SHORT_LEN,
            has_short_rounds: is_code_dear && !load.is_light(),
            has_carries: !is_code_dear,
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
    fn segment_tile_len(&self, tiling: &Tiling, path: u64) -> u64 {
        let wanted = path
            .div_ceil(self.tuning.row_groups.min(tiling.max_tiles))
            .max(8 * u64::from(tiling.group_size));
        wanted.min(tiling.max_tile_len.into())
    }
}
