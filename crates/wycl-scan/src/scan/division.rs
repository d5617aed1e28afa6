//! Divides one box of a scan among workgroups and invocations, and chooses its kernel.

use wycl_engine::internal::{
    Axis, LIMITED, MAX_INPUTS, OUTPUT, Runs, Space, Unrolling, merge_neighbours,
};

use super::planner::{Load, Planner};
use crate::loads::{VECTOR_BYTES, lies_in_vectors, runs_of};

/// The most tiles whose totals are added one after another, which bounds a float sum's error.
pub(super) const MAX_TILES: u64 = 256;
/// A line of this many tiles is scanned in less time than two more passes take to start.
const FEW_TILES: u64 = 4;
/// Short rows share pieces of up to this many tiles, of which the last is partly idle.
const SHARED_TILES: u64 = 8;
/// The first pass reads a piece only from its last tile with an offset. With pieces of one tile,
/// segments by a power law are 21% slower on an H200.
const MIN_TILES_WITH_OFFSETS: u64 = 4;
/// Keeps the totals of a long line under 1% of its elements.
const MIN_PIECE_LEN: u64 = 128;
/// Keeps the totals of a tall table so few that their own scan is brief.
const MIN_SCANNED_PIECE_LEN: u64 = 512;
/// The most totals that a lane folds before it scans its piece.
pub(super) const TOTALS_SHARE: u32 = 16;
/// Above these sizes, unrolled code only spills registers and slows compilation.
const MAX_UNROLLED_BYTES: u32 = 64;
/// The same for the accumulators of a tile with no loop, and for the runs that it keeps in registers.
const MAX_WRITTEN_OUT_BYTES: u32 = 20;
const MAX_HELD_RUN_BYTES: u32 = 32;
/// Wider results are few enough stores by themselves.
const MAX_RUN_OUTPUT_BYTES: u32 = 6;
/// A share's heads are the bits of a word.
const MAX_SHARE_WITH_HEADS: u32 = 32;
/// With 128, a wrapping sum of u8 is 7% slower on an H200.
pub(super) const MAX_SHARE: u32 = 64;
/// A workgroup that reads less of each row, and takes whole columns, is slower than two passes.
const MIN_BAND_BYTES: u64 = 64;

/// Where a line starts afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Heads {
    None,
    Even,
    AtOffsets,
}

/// The settings that are the same in both passes over a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Kernel {
    pub(super) group_size: u32,
    pub(super) lanes: u32,
    pub(super) share: u32,
    /// Whether a share is loaded at once, and not in a loop.
    pub(super) loads_ahead: bool,
    pub(super) inner_axes: u32,
    pub(super) heads: Heads,
    pub(super) writes_runs: bool,
    pub(super) is_written_out: bool,
    /// How elements are loaded, if the results are stored as vectors.
    pub(super) vector_runs: Option<Runs>,
    /// How they are loaded for the totals, if those may take them in any order.
    pub(super) unordered_runs: Option<Runs>,
}

/// How a box is divided among workgroups and invocations.
#[derive(Clone, Debug)]
pub(super) struct Division {
    pub(super) space: Space,
    pub(super) kernel: Kernel,
    pub(super) pieces: u64,
    pub(super) piece_len: u64,
    /// For [`Heads::Even`], the length of the rows that the one line stands for.
    pub(super) period: u64,
    /// Whether the pieces are so few that their totals need no scan.
    pub(super) folds_totals: bool,
}

/// What a workgroup takes at once.
#[derive(Clone, Copy)]
struct Tile {
    group_size: u32,
    lanes: u32,
    share: u32,
    vector_runs: Option<Runs>,
}

impl Tile {
    fn len(self) -> u64 {
        (self.lanes * self.share).into()
    }

    fn teams(self) -> u64 {
        (self.group_size / self.lanes).into()
    }
}

impl Division {
    pub(super) fn blocks(&self) -> u64 {
        self.space.outputs().div_ceil((self.kernel.group_size / self.kernel.lanes).into())
    }

    pub(super) fn groups(&self) -> u64 {
        self.blocks() * self.pieces
    }

    pub(super) fn tile_len(&self) -> u64 {
        (self.kernel.lanes * self.kernel.share).into()
    }

    pub(super) fn needs_totals(&self) -> bool {
        self.pieces > 1 && self.kernel.heads != Heads::Even
    }
}

impl Planner<'_> {
    /// A box `is_alone` if its lines neither come from elsewhere nor go on.
    pub(super) fn divide(&self, mut space: Space, load: &Load, is_alone: bool) -> Division {
        let (len, band) = (space.elements_each(), band_of(&space));
        let mut heads = if load.has_offsets { Heads::AtOffsets } else { Heads::None };

        // Short rows are scanned as one line, which starts afresh at each of them.
        let is_short = || {
            let tile = self.tile_in_slots(load, heads.max(Heads::Even), None);
            len < FEW_TILES.min(self.max_tiles(load, tile.share)) * tile.len()
        };
        let mut period = 0;
        if is_alone && band == 1 && space.outputs() > 1 && space.reduced.len() == 1 && is_short() {
            (heads, period) = (Heads::Even, len);
            space.reduced.splice(..0, std::mem::take(&mut space.kept));
            merge_neighbours(&mut space.reduced);
        }

        // Only a length that ends the line spares a test of each element.
        let is_prefix = !load.has_length || space.reduced[0].strides[LIMITED] > 0;
        let may_unroll = self.unrolls(load) && is_prefix;
        let (chosen, is_whole) = if band > 1 {
            let whole =
                self.tile_of_whole_columns(&space, load, band).filter(|_| may_unroll && is_alone);
            (whole.unwrap_or_else(|| self.tile_of_columns(&space, load, band)), whole.is_some())
        } else {
            let in_vectors =
                self.tile_in_vectors(&space, load, heads, period).filter(|_| may_unroll);
            (in_vectors.unwrap_or_else(|| self.tile_in_slots(load, heads, None)), false)
        };
        let Tile { group_size, lanes, share, vector_runs } = chosen;
        let is_unrolled = may_unroll && share.is_multiple_of(4);

        let (len, blocks) = (space.elements_each(), space.outputs().div_ceil(chosen.teams()));
        let may_fold = is_alone
            && is_unrolled
            && period == 0
            && self.trips_per_tile(load, TOTALS_SHARE) <= self.limits.loop_trips / 4;
        let most_folded = if may_fold { (lanes * TOTALS_SHARE).into() } else { 0 };
        let piece_len = match period {
            0 if is_whole => len.next_multiple_of(chosen.len()),
            0 => self.piece_of_a_line(load, chosen, len, blocks, most_folded),
            _ => self.piece_of_rows(load, chosen, len, period),
        };

        // A scan that nests must form its totals just as it forms its results.
        let is_unordered = load.commutes && !load.nests && heads == Heads::None && is_unrolled;
        let kernel = Kernel {
            group_size,
            lanes,
            share,
            loads_ahead: is_unrolled,
            inner_axes: space.reduced.len().min(4) as u32,
            heads,
            writes_runs: is_unrolled
                && vector_runs.is_none()
                && group_size >= 4
                && !load.has_length
                && fills_words(&space, load, chosen.teams(), piece_len),
            is_written_out: is_unrolled && load.slot_bytes <= MAX_WRITTEN_OUT_BYTES && lanes <= 256,
            vector_runs,
            unordered_runs: is_unordered.then(|| unordered_runs(&space, load, chosen)),
        };
        let pieces = len.div_ceil(piece_len);
        Division { kernel, pieces, piece_len, period, folds_totals: pieces <= most_folded, space }
    }

    /// The elements in a piece of lines of `len`. Up to `most_folded` pieces need no scan of their totals.
    fn piece_of_a_line(
        &self,
        load: &Load,
        tile: Tile,
        len: u64,
        blocks: u64,
        most_folded: u64,
    ) -> u64 {
        let (tuning, tiles) = (self.tuning, len.div_ceil(tile.len()));
        let most_pieces = (self.limits.groups / blocks).max(1);
        let fewest = MIN_PIECE_LEN.div_ceil(tile.len()).max(tiles.div_ceil(most_pieces));
        let tiles_for = |groups: u64| (tiles * blocks).div_ceil(groups).max(fewest);
        let in_two_passes = tiles_for(tuning.two_pass_groups);
        let piece_tiles = if tiles <= FEW_TILES || blocks >= tuning.one_pass_groups {
            tiles
        } else if in_two_passes <= tuning.two_pass_tiles
            && tiles.div_ceil(in_two_passes) <= most_folded
        {
            in_two_passes
        } else {
            let with_offsets = if load.has_offsets { MIN_TILES_WITH_OFFSETS } else { 1 };
            tiles_for(tuning.scan_groups).max(with_offsets).max(MIN_SCANNED_PIECE_LEN / tile.len())
        };
        let pieces = tiles.div_ceil(piece_tiles.min(self.max_tiles(load, tile.share)));
        tiles.div_ceil(pieces) * tile.len()
    }

    /// The same for a line that stands for rows of `period` elements, of which a piece has whole ones.
    fn piece_of_rows(&self, load: &Load, tile: Tile, len: u64, period: u64) -> u64 {
        let piece_tiles =
            len.div_ceil(tile.len()).div_ceil(self.tuning.row_groups).min(SHARED_TILES);
        let rows = piece_tiles.min(self.max_tiles(load, tile.share)) * tile.len() / period;
        let together = match tile.vector_runs {
            Some(runs) => rows_filling_runs(period, runs.len),
            // Four rows end on a word, whatever their length.
            None if rows > 4 => 4,
            None => 1,
        };
        period * (rows / together).max(1) * together
    }

    /// The tile of a lone team, if the results of each line can be stored as vectors.
    fn tile_in_vectors(
        &self,
        space: &Space,
        load: &Load,
        heads: Heads,
        period: u64,
    ) -> Option<Tile> {
        let is_fit = load.writes_vectors
            && load.slot_bytes <= MAX_WRITTEN_OUT_BYTES
            && load.output_bytes < VECTOR_BYTES
            && lies_in_vectors(space, OUTPUT, load.output_bytes);
        let run = is_fit.then(|| VECTOR_BYTES / load.output_bytes)?;
        let runs = runs_of(space, load.input_bytes, run, load.reads_vectors);
        let group_size = self.group_size(self.tuning.scan_group_size);
        // Heads are traded through one more word for each invocation.
        let traded_bytes = if heads == Heads::None { 0 } else { (4 * group_size).max(16) };
        let fits = |&share: &u32| {
            share <= if heads == Heads::None { MAX_SHARE } else { MAX_SHARE_WITH_HEADS }
                && load.local_bytes(group_size, share / run, heads) + traded_bytes <= self.room()
                && self.trips_per_tile(load, share) <= self.limits.loop_trips / 4
                && period * rows_filling_runs(period, run)
                    <= self.max_tiles(load, share) * u64::from(group_size * share)
        };
        // With eight runs of such accumulators, a scan of a product is 24% slower on an H200.
        let shares = if load.slot_bytes < 16 { [8 * run, 4 * run] } else { [4 * run, 8 * run] };
        let share = shares.into_iter().find(fits)?;
        let tile = Tile { group_size, lanes: group_size, share, vector_runs: Some(runs) };
        (runs.bytes(load.input_bytes) <= MAX_HELD_RUN_BYTES).then_some(tile)
    }

    fn tile_of_columns(&self, space: &Space, load: &Load, band: u64) -> Tile {
        let height = space.elements_each();
        let tile = self.tile_in_slots(load, Heads::None, Some(height));
        let columns = band.min(self.tuning.scan_columns).next_power_of_two();
        let lanes = height.div_ceil(tile.share.into()).next_power_of_two();
        Tile { lanes: lanes.min(u64::from(tile.group_size) / columns).max(1) as u32, ..tile }
    }

    /// Where the usual tile gives too few workgroups for one pass, one with half the columns and twice
    /// the share may give enough. On an H200 that is 30% faster for 4,096 columns, and no faster for 2,048.
    fn tile_of_whole_columns(&self, space: &Space, load: &Load, band: u64) -> Option<Tile> {
        let usual = self.tile_of_columns(space, load, band);
        let tile = Tile { lanes: 2 * usual.lanes, share: 2 * usual.share, ..usual };
        let (height, wanted) = (space.elements_each(), self.tuning.one_pass_groups);
        let is_better = usual.teams() > 1
            && tile.share <= 16
            && height > FEW_TILES * usual.len()
            && space.outputs().div_ceil(usual.teams()) < wanted
            && 2 * space.outputs().div_ceil(tile.teams()) >= wanted
            && tile.teams() * u64::from(load.output_bytes) >= MIN_BAND_BYTES
            && load.local_bytes(tile.group_size, tile.share, Heads::None) <= self.room()
            && self.trips_per_tile(load, tile.share) <= self.limits.loop_trips / 2
            && height <= self.max_tiles(load, tile.share) * tile.len();
        is_better.then_some(tile)
    }

    fn group_size(&self, wanted: u32) -> u32 {
        1 << wanted.min(self.limits.group_size).ilog2()
    }

    /// The workgroup memory for a tile.
    fn room(&self) -> u32 {
        self.limits.local_bytes.min(self.tuning.scan_tile_bytes)
    }

    fn unrolls(&self, load: &Load) -> bool {
        let bytes = load.slot_bytes.max(load.input_bytes.iter().sum());
        self.tuning.unrolling == Unrolling::Everywhere && bytes <= MAX_UNROLLED_BYTES
    }

    /// The tile of a lone team, for columns of this `height` or else for a lone line. That has the same
    /// kernel at every length.
    fn tile_in_slots(&self, load: &Load, heads: Heads, height: Option<u64>) -> Tile {
        let mut share = if self.tuning.unrolling == Unrolling::RowsOfWords { 32 } else { 16 };
        let mut group_size = height.map_or(self.tuning.scan_group_size, |_| self.tuning.group_size);
        if self.unrolls(load) && heads == Heads::Even && load.slot_bytes <= 4 {
            // Each share takes a division to find its heads, so there are fewer and longer ones.
            group_size /= 2;
        } else if self.unrolls(load) {
            share = if height.is_some_and(|height| height <= 4) { 4 } else { 8 };
        }
        group_size = self.group_size(group_size);
        if load.slot_bytes > self.tuning.max_shared_bytes {
            group_size = 1;
        }
        let room = self.room();
        let is_too_slow = |share| self.trips_per_tile(load, share) > self.limits.loop_trips / 2;
        while share > 4 && load.local_bytes(group_size, share, heads) > room
            || share > 1 && is_too_slow(share)
        {
            share /= 2;
        }
        while group_size > 1 && load.local_bytes(group_size, share, heads) > room {
            group_size /= 2;
        }
        Tile { group_size, lanes: group_size, share, vector_runs: None }
    }

    pub(super) fn trips_per_tile(&self, load: &Load, share: u32) -> u64 {
        // The scan of the lanes takes 16 combines for each of its levels, and an element has three.
        let lanes = 6 * self.tuning.group_size.ilog2().div_ceil(4);
        u64::from(share + lanes) * load.trips_per_element()
    }

    fn max_tiles(&self, load: &Load, share: u32) -> u64 {
        (self.limits.loop_trips / 2 / self.trips_per_tile(load, share)).clamp(1, MAX_TILES)
    }
}

/// The fewest rows of `len` elements that end where a run does.
fn rows_filling_runs(len: u64, run: u32) -> u64 {
    (u64::from(run) >> len.trailing_zeros().min(run.ilog2())).max(1)
}

/// How a total in any order is loaded: in vectors, where a lone team's tiles start on those.
fn unordered_runs(space: &Space, load: &Load, tile: Tile) -> Runs {
    let size = load.input_bytes[0];
    let takes_vectors = load.reads_vectors
        && tile.teams() == 1
        && size < VECTOR_BYTES
        && lies_in_vectors(space, 0, size)
        && (tile.len() * u64::from(size)).is_multiple_of(VECTOR_BYTES.into());
    if takes_vectors { Runs::vectors(size) } else { Runs::SINGLE }
}

/// How many consecutive lines lie closer together in memory than the elements of one line do.
fn band_of(space: &Space) -> u64 {
    let spacing = |axis: &Axis| {
        axis.strides[..MAX_INPUTS]
            .iter()
            .chain([&axis.strides[OUTPUT]])
            .map(|stride| stride.unsigned_abs())
            .sum::<u64>()
    };
    let along = space.reduced.last().filter(|axis| axis.len > 1).map_or(u64::MAX, spacing);
    let kept = space.kept.iter().rev().filter(|axis| axis.len > 1);
    kept.take_while(|axis| spacing(axis) < along).map(|axis| axis.len).product()
}

/// Whether narrow results fill words in fours: four in a row of a lone team, or one each of four teams.
fn fills_words(space: &Space, load: &Load, teams: u64, piece_len: u64) -> bool {
    let size = load.output_bytes;
    let (across, others) =
        if teams == 1 { (&space.reduced, &space.kept) } else { (&space.kept, &space.reduced) };
    let Some((last, slower)) = across.split_last() else { return false };
    let steps = slower.iter().chain(others).filter(|axis| axis.len > 1);
    let starts =
        steps.fold(space.origin[OUTPUT], |starts, axis| starts | axis.strides[OUTPUT] as u64);
    // The output of short rows may go on evenly where their input or their index does not.
    let is_dense = |stride: i64, axis: &Axis| {
        (axis.strides[OUTPUT] == stride).then(|| stride * axis.len as i64)
    };
    let is_one_run = teams == 1
        && others.is_empty()
        && across.iter().rev().try_fold(size.into(), is_dense).is_some();
    let are_whole = last.strides[OUTPUT] == size.into()
        && starts % 4 == 0
        && ((teams == 1 && slower.is_empty()) || last.len % 4 == 0);
    let is_even = if teams == 1 { piece_len.is_multiple_of(4) } else { teams.is_multiple_of(4) };
    !size.is_multiple_of(4)
        && size <= MAX_RUN_OUTPUT_BYTES
        && is_even
        && (are_whole || (is_one_run && space.origin[OUTPUT].is_multiple_of(4)))
}
