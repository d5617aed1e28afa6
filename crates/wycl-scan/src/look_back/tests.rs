//! The look-back fits each device, and a workgroup that gets no help from others still ends within its bound.

use std::collections::HashMap;
use std::ops::Range;

use fastrand::Rng;
use wycl_engine::internal::{Limits, LookBackTuning, tree_bytes};

use super::planner::{Held, Planner, ROUND_TRIPS};

/// The most that a discrete GPU gets.
const LEVELS: u32 = LookBackTuning::DISCRETE.levels + 1;

fn planner(group_size: u32, local_bytes: u32, loop_trips: u64) -> Planner {
    let (binding_bytes, buffer_bytes, groups) = (1 << 31, 1 << 32, 65_535 * 65_535);
    let limits =
        Limits { binding_bytes, buffer_bytes, group_size, groups, local_bytes, loop_trips };
    Planner { limits, tuning: LookBackTuning::DISCRETE }
}

fn scan_of(size: u32) -> Held {
    let LookBackTuning { scan_group_size: group_size, scan_runs: runs, .. } =
        LookBackTuning::DISCRETE;
    Held { group_size, runs, run: 16 / size, run_bytes: 16, total_bytes: size, slot_bytes: size }
}

#[test]
fn tiles_cover_their_line_within_the_limits() {
    let (rng, mut planned) = (&mut Rng::with_seed(30), 0);
    for _ in 0..5000 {
        let trips = [Limits::SOFTWARE_LOOP_TRIPS, 1 << 20][rng.usize(..2)];
        let mut planner = planner(rng.u32(1..1025), rng.u32(4096..49_152), trips);
        (planner.tuning.window, planner.tuning.patience) = (1 << rng.u32(1..7), rng.u32(1..30_000));
        let (held, len) = (scan_of(4 << rng.u32(..2)), 1 + (rng.u64(..1 << 30) >> rng.u32(..30)));
        let Some(tiling) = planner.hold(&held, len) else { continue };
        let (kernel, limits) = (tiling.kernel, &planner.limits);
        assert!(tiling.tiles * u64::from(kernel.group_size * kernel.runs * held.run) >= len);
        assert!(tiling.tiles <= u64::from(kernel.window).pow(kernel.levels), "{tiling:?}");
        assert!(
            kernel.levels * kernel.window <= kernel.group_size
                && kernel.group_size <= limits.group_size
        );
        let slots = tree_bytes(kernel.group_size * (kernel.runs + 1), held.slot_bytes);
        assert!(slots + kernel.local_bytes() <= limits.local_bytes, "{tiling:?}");
        let rounds = 1 + kernel.rounds_a_tile() * (tiling.tiles - 1);
        let most_trips = u64::from(kernel.levels * planner.tuning.patience) + rounds * ROUND_TRIPS;
        assert!(trips > Limits::SOFTWARE_LOOP_TRIPS || most_trips <= trips, "{tiling:?}");
        planned += 1;
    }
    assert!(planned > 1000, "{planned}");
}

#[test]
fn a_discrete_gpu_takes_a_whole_binding_in_one_pass_with_a_small_board() {
    let planner = planner(1024, 48 << 10, 1 << 20);
    let tilings = [
        planner.hold(&scan_of(4), 1 << 29),
        planner.hold(&scan_of(8), 1 << 28),
        planner.select(1 << 29),
    ];
    assert!(tilings.iter().all(|tiling| 4 * tiling.unwrap().board_words() < (1 << 31) / 50));
    assert!(
        planner.hold(&Held { total_bytes: 20, slot_bytes: 20, ..scan_of(4) }, 1 << 20).is_none()
    );
}

/// `lib/earlier_tiles.wgsl` for one workgroup, where a total is the range of tiles that it has folded.
struct Model {
    window: u64,
    board: HashMap<(u32, u64), Range<u64>>,
}

impl Model {
    /// The fold of the earlier siblings at these `levels` and then of `own`, or a missing tile.
    fn fold(&self, tile: u64, levels: Range<u32>, own: Range<u64>) -> Result<Range<u64>, u64> {
        levels.into_iter().try_fold(own, |total, level| {
            let each = self.window.pow(level);
            (tile / each / self.window * self.window..tile / each).rev().try_fold(
                total,
                |total, node| {
                    let sibling = self.board.get(&(level, node)).ok_or((node + 1) * each - 1)?;
                    assert_eq!(sibling.end, total.start);
                    Ok(sibling.start..total.end)
                },
            )
        })
    }

    fn settle(&mut self, tile: u64, is_own: bool) -> Result<Range<u64>, u64> {
        let mut total = tile..tile + 1;
        for level in 0..LEVELS {
            let node = tile / self.window.pow(level);
            self.board.insert((level, node), total.clone());
            if level + 1 == LEVELS || !(node + 1).is_multiple_of(self.window) {
                return if is_own { self.fold(tile, level..LEVELS, total) } else { Ok(total) };
            }
            total = self.fold(tile, level..level + 1, total)?;
        }
        unreachable!("the last level ends no parent")
    }

    /// Returns the rounds.
    fn look_back(&mut self, own: u64) -> u64 {
        let mut tile = own;
        for rounds in 1.. {
            match self.settle(tile, tile == own) {
                Ok(total) if tile == own => {
                    assert_eq!(total, 0..own + 1);
                    return rounds;
                }
                settled => tile = settled.err().unwrap_or(own),
            }
        }
        unreachable!("there is no last round")
    }
}

#[test]
fn a_workgroup_settles_all_earlier_tiles_by_itself_in_few_rounds() {
    let rng = &mut Rng::with_seed(3);
    for window in [2u64, 4] {
        for _ in 0..20 {
            let mut model = Model { window, board: HashMap::new() };
            let mut order = Vec::from_iter(0..rng.u64(1..=window.pow(LEVELS)));
            rng.shuffle(&mut order);
            order.into_iter().for_each(|tile| {
                assert!(model.look_back(tile) <= 1 + u64::from(LEVELS + 1) * tile)
            });
        }
    }
}
