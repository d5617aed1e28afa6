//! Chooses the kernels of windows and their sizes, as pure functions of a shape, the device's limits and the tuning.

use wycl_engine::internal::{Limits, MAX_IN_DISPATCH, Spec, Tuning, WindowTuning};
use wycl_runtime::Queue;
use wycl_runtime::internal::Runtime;

use crate::geometry::Slide;

/// A lane keeps a share of accumulators in registers, and an invocation a batch of elements.
const MAX_HELD_BYTES: u32 = 64;
/// With fewer, a tile with a gap could start no window.
const MIN_LANES: u32 = 4;
/// The teams that read a sector of the cache together, and a whole line of it.
const COLUMN_TEAMS: [u32; 2] = [8, 32];
/// A direct fold is one chain of additions, and its invocations' loads lie as far apart as its windows.
const MAX_DIRECT_PLACES: u64 = 32;
/// The most inner axes that `lib/cursor.wgsl` tells apart.
const MAX_DIRECT_AXES: usize = 3;

pub(crate) struct Planner {
    pub(crate) limits: Limits,
    pub(crate) tuning: WindowTuning,
}

/// The bytes of an operator's types in workgroup memory.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub(crate) value: u32,
    pub(crate) accumulator: u32,
    pub(crate) output: u32,
}

/// The lines along one axis.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) lines: u64,
    pub(crate) len: u64,
    /// The lines that lie side by side in memory.
    pub(crate) side: u64,
}

/// The settings of `window/tiles.wgsl`.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Tile {
    pub(crate) lanes: u32,
    pub(crate) teams: u32,
    pub(crate) share: u32,
    pub(crate) are_columns: bool,
    pub(crate) lifts_first: bool,
    pub(crate) slot_bytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub(crate) tile: Tile,
    /// The places at which a tile may start a window. So many are a block.
    pub(crate) starts: u64,
    /// The blocks of a gap, which follow the tile's own.
    pub(crate) gap_blocks: u64,
}

impl Sizes {
    pub(crate) fn of(operator: &Spec) -> Self {
        let accumulator = operator.accumulator.size.max(operator.accumulator.shader_stride());
        Self {
            value: operator.value.widened().size,
            accumulator,
            output: operator.output.widened().size,
        }
    }

    fn widest(self) -> u32 {
        self.value.max(self.accumulator).max(self.output)
    }
}

impl Tiling {
    pub(crate) fn tiles(self, slide: Slide, len: u64) -> u64 {
        (slide.count(len) - 1) * slide.step / self.starts + 1
    }

    /// The slots of a window of `len` places.
    pub(crate) fn window_slots(self, len: u64) -> u64 {
        if self.gap_blocks == 0 {
            len
        } else {
            len - self.gap_blocks * self.starts + u64::from(self.tile.share)
        }
    }
}

impl Planner {
    /// For an operator that its kernels can take.
    pub(crate) fn of(queue: &Queue, operator: &Spec) -> Option<Self> {
        let may_be_cut = operator.has_loops && queue.cuts_loops();
        let is_fit = !may_be_cut && Sizes::of(operator).widest() <= MAX_HELD_BYTES;
        is_fit.then(|| Self { limits: Limits::of(queue), tuning: Tuning::of(queue).window })
    }

    pub(crate) fn group_size(&self) -> u32 {
        1 << self.tuning.group_size.min(self.limits.group_size).ilog2()
    }

    /// Whether one dispatch reaches so many `places` of a dense line, and their results.
    fn reaches(&self, places: u64, sizes: Sizes) -> bool {
        places <= MAX_IN_DISPATCH
            && places * u64::from(sizes.value.max(sizes.output)) <= self.limits.binding_bytes
    }

    /// Whether `window/direct.wgsl` takes these windows of a source of this `shape`.
    pub(crate) fn folds_directly(&self, slides: &[Slide], shape: &[u64], sizes: Sizes) -> bool {
        let volume =
            |len: &dyn Fn(&Slide) -> u64| slides.iter().map(len).fold(1, u64::saturating_mul);
        slides.len() <= MAX_DIRECT_AXES
            && volume(&|slide| slide.len) <= MAX_DIRECT_PLACES
            && self.reaches(volume(&|slide| slide.padded(shape[slide.axis])), sizes)
            && !shape.contains(&0)
    }

    pub(crate) fn tiling(&self, slide: Slide, shape: Shape, sizes: Sizes) -> Option<Tiling> {
        if !self.reaches(slide.padded(shape.len), sizes) || shape.lines * shape.len == 0 {
            return None;
        }
        // The tile must hold no more than the windows of a short line reach.
        let reach = (slide.count(shape.len) - 1) * slide.step + slide.len;
        let tile = self.tile(slide.len, reach, shape, sizes, self.tuning.share)?;
        let slots_and_share =
            |tile: Tile| (u64::from(tile.lanes * tile.share), u64::from(tile.share));
        let (slots, share) = slots_and_share(tile);
        let starts = (slots + 1).saturating_sub(slide.len) / share * share;
        if starts >= (slots / 3).min(reach + 1 - slide.len) {
            return Some(Tiling { tile, starts, gap_blocks: 0 });
        }
        let tile = self.tile(slide.len, reach, shape, sizes, self.tuning.gap_share)?;
        let ((slots, share), last) = (slots_and_share(tile), slide.len - 1);
        let mut blocks =
            (1..=(slots - share).min(last) / 2 / share).rev().map(|shares| shares * share);
        let starts = blocks.find(|starts| 2 * starts + share + last % starts <= slots)?;
        let gaps = shape
            .lines
            .saturating_mul(slide.padded(shape.len) / starts)
            .saturating_mul(sizes.accumulator.into());
        (gaps <= self.limits.binding_bytes.min(MAX_IN_DISPATCH)).then_some(Tiling {
            tile,
            starts,
            gap_blocks: last / starts - 1,
        })
    }

    fn tile(
        &self,
        window: u64,
        reach: u64,
        shape: Shape,
        sizes: Sizes,
        most_share: u32,
    ) -> Option<Tile> {
        let lifts_first = sizes.accumulator <= sizes.value.max(sizes.output);
        let slot_bytes =
            if lifts_first { sizes.accumulator } else { sizes.value }.max(sizes.output);
        // A lane holds its share in registers, so wide accumulators go to twice the lanes.
        let spread = if sizes.accumulator > self.tuning.narrow_bytes { 2 } else { 1 };
        let share = (window.min(most_share.min(self.tuning.share / spread).into()) as u32 - 1) | 1;
        let room = self.limits.local_bytes.min(self.tuning.tile_bytes)
            / (share * slot_bytes + sizes.accumulator).next_multiple_of(4);
        let group_size = 1
            << (self.tuning.group_size * spread)
                .min(self.limits.group_size)
                .min(room)
                .checked_ilog2()
                .filter(|&bits| 1 << bits >= MIN_LANES)?;

        let lanes_for = |slots: u64| {
            slots
                .div_ceil(share.into())
                .next_power_of_two()
                .clamp(MIN_LANES.into(), group_size.into()) as u32
        };
        let mut lanes = lanes_for(reach + u64::from(share) - 1);
        if shape.side > 1 {
            // Long windows take teams away, so that a tile is still mostly starts.
            let [fewest, most] =
                COLUMN_TEAMS.map(|teams| shape.side.next_power_of_two().min(teams.into()) as u32);
            lanes = lanes.min(
                lanes_for(4 * window)
                    .max(group_size / most)
                    .min(group_size / fewest)
                    .max(MIN_LANES),
            );
        }
        let teams = group_size / lanes;
        Some(Tile {
            lanes,
            teams,
            share,
            are_columns: shape.side > 1 && teams > 1,
            lifts_first,
            slot_bytes,
        })
    }
}

#[cfg(test)]
#[test]
fn a_tile_holds_each_window_that_it_starts() {
    let (rng, mut planned) = (&mut fastrand::Rng::with_seed(34), [0; 2]);
    for _ in 0..20_000 {
        let (group_size, local_bytes) = (rng.u32(1..=1024), rng.u32(1024..=49_152));
        let limits = Limits {
            binding_bytes: 1 << 27,
            buffer_bytes: 1 << 28,
            group_size,
            groups: 1 << 20,
            local_bytes,
            loop_trips: 1 << 20,
        };
        let planner =
            Planner { limits, tuning: [Tuning::GPU.window, Tuning::CPU.window][rng.usize(..2)] };
        let [value, accumulator, output] = [(); 3].map(|()| 4 << (rng.u32(..8) / 3));
        let [len, window, step, before, side] =
            [22, 22, 3, 9, 6].map(|bits| 1 + (rng.u64(..1 << bits) >> rng.u32(..=bits)));
        let slide = Slide { axis: 0, len: window.min(len + before), step, before, after: 0 };
        let shape = Shape { lines: side, len, side };
        let Some(tiling) = planner.tiling(slide, shape, Sizes { value, accumulator, output })
        else {
            continue;
        };

        let Tiling { tile, starts, gap_blocks } = tiling;
        let (slots, share) = (tiling.window_slots(slide.len), u64::from(tile.share));
        assert!(
            starts > 0 && starts % share == 0 && share % 2 == 1 && share <= slots,
            "{tiling:?}"
        );
        assert!(starts + slots - 1 <= u64::from(tile.lanes) * share, "{tiling:?}");
        assert!(
            gap_blocks == 0 || slots > starts + share && slide.len > (gap_blocks + 1) * starts,
            "{tiling:?}"
        );
        let invocations = tile.lanes * tile.teams;
        assert!(
            invocations <= group_size
                && invocations * (tile.share * tile.slot_bytes + accumulator) <= local_bytes
        );
        planned[usize::from(gap_blocks > 0)] += 1;
    }
    assert!(planned.iter().all(|&count| count > 2000), "{planned:?}");
}
