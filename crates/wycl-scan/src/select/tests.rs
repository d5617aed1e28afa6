//! Property tests of the selection's planner, under low limits.

use fastrand::Rng;
use wycl_engine::internal::{Axis, INDEX, Limits, OUTPUT, Point, Space, Tuning};

use super::planner::Planner;

fn cramped(rng: &mut Rng) -> Limits {
    let (binding_bytes, group_size, groups) =
        (rng.u64(3824..9000), rng.u32(1..300), rng.u64(4..50));
    Limits {
        binding_bytes,
        buffer_bytes: 1 << 26,
        group_size,
        groups,
        local_bytes: 16 << 10,
        loop_trips: 1 << 20,
    }
}

fn axis(len: u64, strides: &[(usize, u64)]) -> Axis {
    let mut axis = Axis { len, ..Axis::default() };
    strides.iter().for_each(|&(operand, stride)| axis.strides[operand] = stride as i64);
    axis
}

#[test]
fn each_element_is_flagged_once_and_beside_the_one_before_it() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (limits, len, size) = (&cramped(rng), rng.u64(..30_000), rng.u32(1..40));
        let (planner, compares, closes) =
            (Planner { limits, tuning: &Tuning::GPU }, rng.bool(), rng.bool());
        let reduced = vec![axis(len, &[(0, size.into()), (INDEX, 1)])];
        let space = Space { origin: Point::default(), kept: vec![], reduced };
        let (mut flagged, mut tiles_end) = (0, 0);
        for part in planner.plan_flags(&space, [size, 0, 0, 0], compares, closes).unwrap() {
            assert_eq!(
                (part.first_flagged, part.tiles.start),
                (flagged, flagged / planner.tile_len())
            );
            assert_eq!(part.space.origin[INDEX], flagged.saturating_sub(compares.into()));
            assert!(part.space.check_reach(limits, [size, 0, 0, 0], 0).is_ok());
            let tiles = part.tiles.end - part.tiles.start;
            assert!(
                tiles <= limits.groups && tiles * planner.tile_len() / 8 <= limits.binding_bytes
            );
            (flagged, tiles_end) =
                (part.space.origin[INDEX] + part.space.elements_each(), part.tiles.end);
        }
        assert_eq!(
            (flagged, tiles_end),
            (len, (len + u64::from(closes)).div_ceil(planner.tile_len()))
        );
        assert!(4 * (33 + 2 + planner.listers() + 1) * planner.words() <= limits.local_bytes);
    }
}

#[test]
fn each_element_meets_each_rank_that_it_may_get_once() {
    let mut most_windows = 0;
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (limits, len, lines, size) =
            (&cramped(rng), rng.u64(1..3000), rng.u64(1..6), rng.u64(1..9));
        let (planner, takes_dropped) = (Planner { limits, tuning: &Tuning::GPU }, rng.bool());
        let (across, along) = if rng.bool() { (size, lines * size) } else { (len * size, size) };
        let (kept, reduced) = (
            vec![axis(lines, &[(0, across), (OUTPUT, across)])],
            vec![axis(len, &[(0, along), (INDEX, 1)])],
        );
        let (space, ranks) =
            (Space { origin: Point::default(), kept, reduced }, axis(len, &[(OUTPUT, along)]));
        let input_bytes = [size as u32, 0, 0, 0];
        let parts =
            planner.plan_gather(&space, ranks, input_bytes, size as u32, takes_dropped).unwrap();
        for part in &parts {
            assert!(
                part.groups() <= limits.groups
                    && part.space.check_reach(limits, input_bytes, 0).is_ok()
            );
            assert!(part.window().check_reach(limits, input_bytes, size as u32).is_ok());
            // An invocation copies a share of a block, and lists one word.
            assert!(
                part.block_len * part.space.elements_each().min(planner.tile_len())
                    <= 128 * u64::from(planner.words())
            );
        }
        for number in [0, rng.u64(..len), len - 1] {
            let rank = if takes_dropped { rng.u64(number..len) } else { rng.u64(..=number) };
            let meeting = parts.iter().filter(|part| {
                number.wrapping_sub(part.space.origin[INDEX]) < part.space.elements_each()
                    && rank.wrapping_sub(part.first_rank) < part.ranks.len
            });
            assert_eq!(meeting.map(|part| part.space.outputs()).sum::<u64>(), lines, "seed {seed}");
        }
        most_windows = most_windows.max(parts.iter().filter(|part| part.first_rank > 0).count());
    }
    assert!(most_windows > 10);
}
