//! Plans a radix sort whose passes look back.

use wycl_engine::internal::{LookBackTuning, SortTile, most_tiles};

use super::{DIGITS, MAX_COUNTING_TEAM, Planner, Tile};

/// A word of the board has two flags beside its count.
const MAX_LEN: u64 = (1 << 30) - 1;
/// The workgroup memory of `lib/look_back.wgsl`, or of `lib/varying_digits.wgsl`.
const SPARE_BYTES: u32 = 16;

/// The dispatches of `sort/census.wgsl` and `sort/one_pass.wgsl`.
#[derive(Clone, Debug)]
pub(crate) struct OnePass {
    pub(crate) tuning: LookBackTuning,
    pub(crate) tile: Tile,
    pub(crate) has_ballots: bool,
    /// Those of one line.
    pub(crate) tiles: u64,
    pub(crate) census_piece_len: u64,
}

impl Tile {
    /// A bound on a workgroup's trips for each earlier tile: those of counting it, and of reading past it.
    pub(super) fn helping_trips(self) -> u64 {
        (self.share + 5 * self.own_digits() + 4).into()
    }
}

impl Planner {
    /// For `lines` of `len` pairs, on a device whose sub-groups have barriers and these least and most sizes.
    pub(crate) fn one_pass(
        &self,
        [lines, len]: [u64; 2],
        pair_bytes: u32,
        passes: u32,
        [least, most]: [u32; 2],
    ) -> Option<OnePass> {
        let (limits, tuning) = (&self.limits, self.tuning.look_back.clone()?);
        let has_ballots = tuning.ballot_tile.teams > 0
            && least == most
            && (1..=tuning.ballot_tile.team_size).contains(&least);
        let wanted = match has_ballots {
            true => SortTile { team_size: least, ..tuning.ballot_tile },
            false => SortTile {
                team_size: tuning.sort_tile.team_size.min(MAX_COUNTING_TEAM),
                ..tuning.sort_tile
            },
        };
        // With fewer teams it would lose more than it gains.
        let tile = self.tile(wanted, pair_bytes, SPARE_BYTES);
        let tile = tile.filter(|tile| tile.teams == wanted.teams)?;

        let (tiles, waiting) = (
            len.div_ceil(tile.len()),
            u64::from(tile.own_digits()) * u64::from(tuning.sort_patience),
        );
        let grain = u64::from(self.group_size() * self.depth());
        let longest = grain * self.most_each(2);
        let census_piece_len = len
            .div_ceil((tuning.census_groups / lines).max(1))
            .next_multiple_of(grain)
            .min(longest);
        let fits = len <= MAX_LEN
            && tiles <= most_tiles(limits, waiting, tile.helping_trips())
            && lines * tiles <= limits.groups
            && 4 * DIGITS * lines * tiles <= limits.binding_bytes
            && 4 * DIGITS * (lines * u64::from(passes) + 1) <= limits.binding_bytes
            && 4 * DIGITS as u32 * passes + 2 * SPARE_BYTES <= limits.local_bytes;
        fits.then_some(OnePass { tuning, tile, has_ballots, tiles, census_piece_len })
    }
}
