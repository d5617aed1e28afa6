//! Cuts a selection to the device's limits, as a pure function of its shape and those.
//!
//! Elements are numbered in row-major order, and `INDEX` holds that number. Boxes of the source follow
//! each other in it, and need not start where a tile does.

use std::ops::Range;

use wycl_engine::internal::{
    Axis, INDEX, Limits, MAX_DISPATCHES, MAX_INPUTS, OUTPUT, Obstacle, RawSource, Runs, Space,
    Tuning, Unrolling, boxes, cut_like, index_strides,
};
use wycl_runtime::Result;
use wycl_runtime::internal::{Cut, RawView, check_limit, elements_in};

use crate::loads::runs_of;

/// Keeps the number of every element of the last tile below 2³².
pub(super) const MAX_ELEMENTS: u64 = (1 << 32) - (1 << 16);
/// What a workgroup copies of a table, in tiles.
const TILES_OF_A_BLOCK: u64 = 4;
/// An invocation holds eight runs of flagged elements at once, and longer ones do not fit in registers.
const MAX_FLAGGED_RUN_BYTES: u32 = 32;

pub(super) struct Planner<'a> {
    pub(super) limits: &'a Limits,
    pub(super) tuning: &'a Tuning,
}

/// One dispatch of `select/flags.wgsl`.
#[derive(Debug)]
pub(super) struct Flagging {
    pub(super) space: Space,
    pub(super) first_flagged: u64,
    pub(super) tiles: Range<u64>,
}

/// One dispatch of `select/gather.wgsl`.
#[derive(Debug)]
pub(super) struct Gathering {
    /// Its reduced axes have no stride in the output, where its origin is that of the window.
    pub(super) space: Space,
    pub(super) tiles: Range<u64>,
    /// The window, as an axis of the output.
    pub(super) first_rank: u64,
    pub(super) ranks: Axis,
    pub(super) block_len: u64,
}

impl Gathering {
    pub(super) fn blocks(&self) -> u64 {
        self.space.outputs().div_ceil(self.block_len)
    }

    pub(super) fn groups(&self) -> u64 {
        (self.tiles.end - self.tiles.start) * self.blocks()
    }

    /// The part of the output that it may write.
    pub(super) fn window(&self) -> Space {
        Space { reduced: vec![self.ranks], ..self.space.clone() }
    }
}

impl Planner<'_> {
    /// The words of bits in a tile, for each of which the first pass has an invocation.
    pub(super) fn words(&self) -> u32 {
        let mut size = 1 << self.tuning.select_words.min(self.limits.group_size).ilog2();
        // A list of a tile's places with its padding, each word with its rank, and the listers' sums.
        while size > 1
            && 4 * (36 + self.tuning.select_listers) * size + 64 > self.limits.local_bytes
        {
            size /= 2;
        }
        size
    }

    pub(super) fn listers(&self) -> u32 {
        1 << self.tuning.select_listers.min(self.limits.group_size / self.words()).ilog2()
    }

    /// The invocations for each word, if elements of this size are copied with no list. Narrow ones would
    /// share words, and eight wide ones do not fit in registers.
    pub(super) fn scatterers(&self, element_bytes: u32) -> Option<u32> {
        let group_size = self.words() * self.tuning.select_scatterers;
        let is_fit = self.unrolls(element_bytes)
            && matches!(element_bytes, 4 | 8)
            && group_size.is_multiple_of(32)
            && group_size <= self.limits.group_size;
        is_fit.then_some(self.tuning.select_scatterers)
    }

    pub(super) fn unrolls(&self, element_bytes: u32) -> bool {
        self.tuning.unrolling == Unrolling::Everywhere && element_bytes <= 64
    }

    /// How the flags of a box are loaded: four at a time, if its tiles start on whole runs of one axis.
    pub(super) fn flagged_runs(
        &self,
        part: &Space,
        input_bytes: [u32; MAX_INPUTS],
        reads_vectors: bool,
    ) -> Runs {
        let runs = runs_of(part, input_bytes, 4, reads_vectors);
        let is_fit = self.tuning.unrolling == Unrolling::Everywhere
            && part.reduced.len() == 1
            && part.origin[INDEX].is_multiple_of(4)
            && runs.bytes(input_bytes) <= MAX_FLAGGED_RUN_BYTES;
        if is_fit { runs } else { Runs::SINGLE }
    }

    pub(super) fn tile_len(&self) -> u64 {
        32 * u64::from(self.words())
    }

    fn tiles_of(&self, numbers: Range<u64>) -> Range<u64> {
        numbers.start / self.tile_len()..numbers.end.div_ceil(self.tile_len())
    }

    /// Refuses a box whose bits or workgroups are too many, wherever it starts.
    fn check_tiles(&self, part: &Space, blocks: u64) -> Result<(), Obstacle> {
        let tiles = (part.elements_each() - 1).div_ceil(self.tile_len()) + 1;
        // One tile more may hold the bit that closes the offsets of runs.
        let fits = (tiles + 1) * self.tile_len() / 8 <= self.limits.binding_bytes
            && (tiles + 1) * blocks <= self.limits.groups.max(2);
        if fits { Ok(()) } else { Err(Obstacle::Size) }
    }

    /// The dispatches that give a bit to each element of `space`, which has no kept axis, and to the place
    /// after the last if it `closes`. If elements are compared with those before them, it has one axis.
    pub(super) fn plan_flags(
        &self,
        space: &Space,
        input_bytes: [u32; MAX_INPUTS],
        compares: bool,
        closes: bool,
    ) -> Result<Vec<Flagging>> {
        let (len, mut parts) = (space.elements_each(), Vec::new());
        if len == 0 {
            return Ok(Vec::from_iter(closes.then(|| Flagging {
                space: space.clone(),
                first_flagged: 0,
                tiles: 0..1,
            })));
        }
        let check = |part: &Space, _| {
            part.check_reach(self.limits, input_bytes, 0).and(self.check_tiles(part, 1))
        };
        let mut largest = space.largest_box(true, &check).expect("one element fits a binding");
        if compares && largest.elements_each() < len {
            check_limit("bindings for two neighbours in a run", 2 / largest.elements_each(), 1)?;
            largest.reduced[0].len -= 1;
        }
        let cut = cut_like(&space.reduced, &largest.reduced);
        check_limit("dispatches in a selection", cut.count(), MAX_DISPATCHES)?;
        for (origin, reduced) in boxes(space.origin, &space.reduced, &cut) {
            let mut part = Space { origin, kept: vec![], reduced };
            let (first_flagged, end) = (origin[INDEX], origin[INDEX] + part.elements_each());
            if compares && first_flagged > 0 {
                part.reduced[0].advance(&mut part.origin, u64::MAX);
                part.reduced[0].len += 1;
            }
            let tiles = self.tiles_of(first_flagged..end + u64::from(closes && end == len));
            parts.push(Flagging { space: part, first_flagged, tiles });
        }
        Ok(parts)
    }

    /// The dispatches that copy from `space`, which is not empty, to the `ranks` of the output. The elements
    /// that are dropped may go to any rank from their own number on, and the others only to one up to it.
    pub(super) fn plan_gather(
        &self,
        space: &Space,
        ranks: Axis,
        input_bytes: [u32; MAX_INPUTS],
        output_bytes: u32,
        takes_dropped: bool,
    ) -> Result<Vec<Gathering>> {
        let check = |part: &Space, _| {
            part.check_reach(self.limits, input_bytes, output_bytes)?;
            self.check_tiles(part, part.outputs().div_ceil(self.block_len(part)))
        };
        let largest = space.largest_box(true, &check).expect("one element fits a binding");
        let room = self.limits.binding_bytes - largest.reach(OUTPUT);
        let window_len = elements_in(room, ranks.strides[OUTPUT].unsigned_abs(), output_bytes);
        let windows = Cut::in_order(vec![ranks.len], window_len);
        let (kept_cut, cut) =
            (cut_like(&space.kept, &largest.kept), cut_like(&space.reduced, &largest.reduced));
        let dispatches = kept_cut
            .count()
            .saturating_mul(cut.count())
            .saturating_mul(windows.count().div_ceil(2));
        check_limit("dispatches in a selection", dispatches, MAX_DISPATCHES)?;

        let mut parts = Vec::new();
        for (origin, kept) in boxes(space.origin, &space.kept, &kept_cut) {
            for (origin, reduced) in boxes(origin, &space.reduced, &cut) {
                let part = Space { origin, kept: kept.clone(), reduced };
                let numbers = origin[INDEX]..origin[INDEX] + part.elements_each();
                let meets = |window: &Range<u64>| {
                    !window.is_empty()
                        && if takes_dropped {
                            window.end > numbers.start
                        } else {
                            window.start < numbers.end
                        }
                };
                for window in windows.boxes().flatten().filter(meets) {
                    let (mut space, mut ranks, first_rank) = (part.clone(), ranks, window.start);
                    ranks.narrow(&mut space.origin, window);
                    let (tiles, block_len) =
                        (self.tiles_of(numbers.clone()), self.block_len(&part));
                    parts.push(Gathering { space, tiles, first_rank, ranks, block_len });
                }
            }
        }
        Ok(parts)
    }

    fn block_len(&self, part: &Space) -> u64 {
        let tile_len = self.tile_len();
        (TILES_OF_A_BLOCK * tile_len / part.elements_each().min(tile_len)).min(part.outputs())
    }
}

/// `source` as a box of points, whose reduced axes are those that are selected from. The others have their
/// places in `output`.
pub(crate) fn space_of(
    source: &RawSource,
    is_selected: &[bool],
    output: Option<&RawView>,
) -> Space {
    let (origin, axes) = source.axes();
    let mut space = Space { origin, kept: vec![], reduced: vec![] };
    space.origin[OUTPUT] = output.map_or(0, |output| output.layout.offset);
    let numbers = index_strides(&source.shape, is_selected);
    for (at, mut axis) in axes.into_iter().enumerate() {
        axis.strides[INDEX] = numbers[at];
        if let Some(output) = output.filter(|_| !is_selected[at]) {
            axis.strides[OUTPUT] = output.layout.strides[at];
        }
        if is_selected[at] { &mut space.reduced } else { &mut space.kept }.push(axis);
    }
    space.simplify(false);
    if space.reduced.is_empty() {
        space.reduced.push(Axis { len: 1, ..Axis::default() });
    }
    space
}
