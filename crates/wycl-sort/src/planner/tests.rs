//! The plans of seeded random shapes fit each device, and bound their memory and their loops.

use fastrand::Rng;
use wycl_engine::internal::{Limits, LookBackTuning, Tuning};

use super::*;

fn planners() -> [Planner; 4] {
    let limits = |binding_bytes, group_size, local_bytes, loop_trips| Limits {
        binding_bytes,
        buffer_bytes: 1 << 32,
        group_size,
        groups: 1 << 31,
        local_bytes,
        loop_trips,
    };
    [
        Planner {
            limits: limits((1 << 31) - 300, 1024, 48 << 10, 1 << 20),
            tuning: Tuning::DISCRETE,
        },
        Planner { limits: limits(128 << 20, 256, 16 << 10, 1 << 20), tuning: Tuning::GPU },
        Planner { limits: limits(128 << 20, 128, 16 << 10, 1 << 20), tuning: Tuning::FXC },
        Planner {
            limits: limits(128 << 20, 1024, 32 << 10, Limits::SOFTWARE_LOOP_TRIPS),
            tuning: Tuning::CPU,
        },
    ]
}

/// Any size up to `most`, with small ones as likely as large ones.
fn size(rng: &mut Rng, most: u64) -> u64 {
    let top = most >> rng.u32(..=most.ilog2());
    rng.u64(1..=top)
}

/// Gives `check` many shapes of up to `bytes` on each device.
fn for_shapes(bytes: impl Fn(&Limits) -> u64, check: impl Fn(&Planner, Shape, &mut Rng)) {
    let rng = &mut Rng::with_seed(18);
    for planner in &planners() {
        for _ in 0..5000 {
            let key_words = rng.u32(1..=2);
            let count = size(rng, bytes(&planner.limits) / u64::from(4 * key_words));
            let (lines, are_segments) = (size(rng, count), rng.u8(..4) == 0);
            let len = if are_segments { count } else { count / lines };
            let are_columns = !are_segments && lines > 1 && rng.bool();
            check(
                planner,
                Shape {
                    lines,
                    len,
                    key_bytes: 4 * key_words,
                    key_words,
                    are_columns,
                    are_segments,
                    are_whole: true,
                },
                rng,
            );
        }
    }
}

fn assert_fits(planner: &Planner, network: Network, len: u64, words: u32) {
    assert!(
        u64::from(8 * network.lanes) >= len && 8 * network.lanes <= network.slots,
        "{network:?} for {len}"
    );
    assert!(
        network.slots / 8 <= planner.limits.group_size
            && 4 * words * network.slots <= planner.limits.local_bytes
    );
}

fn assert_holds(planner: &Planner, tile: Tile, spare_bytes: u64) {
    let words = (u64::from(tile.teams) * DIGITS).max(tile.len() + DIGITS);
    assert!(4 * words + spare_bytes <= planner.limits.local_bytes.into(), "{tile:?}");
    assert!(tile.teams * tile.team_size <= planner.limits.group_size, "{tile:?}");
}

#[test]
fn a_sort_that_looks_back_fits_and_ends_without_any_help() {
    let (rng, mut planned) = (&mut Rng::with_seed(30), [0; 4]);
    for (mut planner, planned) in planners().into_iter().zip(&mut planned) {
        for _ in 0..2000 {
            let sort_patience = size(rng, 1 << 16) as u32;
            planner.tuning.look_back =
                Some(LookBackTuning { sort_patience, ..LookBackTuning::DISCRETE });
            let (len, sizes) =
                (size(rng, 1 << 31), [[0, 0], [8, 8], [8, 32], [32, 32], [32, 64]][rng.usize(..5)]);
            let Some(plan) = planner.one_pass([1, len], 4 * rng.u32(1..=3), rng.u32(1..=8), sizes)
            else {
                continue;
            };
            assert_holds(&planner, plan.tile, 4);
            assert!(plan.tiles * plan.tile.len() >= len && len < 1 << 30);
            assert!(if plan.has_ballots {
                sizes == [plan.tile.team_size; 2]
            } else {
                plan.tile.team_size <= 16
            });
            let trips = u64::from(plan.tile.own_digits() * sort_patience)
                + plan.tiles * plan.tile.helping_trips();
            assert!(
                planner.limits.loop_trips > Limits::SOFTWARE_LOOP_TRIPS
                    || trips <= planner.limits.loop_trips
            );
            *planned += 1;
        }
    }
    // The counters of 16 teams fill WebGPU's default memory, and leave none for the look-back.
    assert!(planned[0] > 1000 && planned[1] == 0 && planned[3] > 100, "{planned:?}");
}

#[test]
fn pairs_get_a_second_copy_only_where_memory_is_plentiful() {
    let [discrete, portable, _, software] = planners();
    assert_eq!(
        [1 << 20, 1 << 27, 3 << 26, 1 << 29].map(|count| discrete.packed_copies(count, 2, 4)),
        [2, 2, 1, 0]
    );
    assert_eq!([20, 24, 25].map(|power| portable.packed_copies(1 << power, 2, 4)), [2, 1, 0]);
    assert_eq!(
        [(1, 4), (2, 1), (2, 2)].map(|(words, passes)| discrete.packed_copies(9999, words, passes)),
        [0, 0, 1]
    );
    assert_eq!(software.packed_copies(1 << 20, 2, 4), 0);
}

#[test]
fn sorts_cover_their_lines_with_few_counts() {
    for_shapes(
        |limits| limits.binding_bytes,
        |planner, shape, _| {
            let (len, words) = (shape.len, shape.key_words + 1);
            if let Some(network) = planner.network(len, words) {
                return assert_fits(planner, network, len, words);
            }
            let lines =
                if shape.are_segments { 1 } else { planner.batch_lines(len).min(shape.lines) };
            let radix = planner.radix(lines, len, 4 * words);
            let levels: Vec<_> = radix.level_words().collect();
            assert!(
                radix.pieces * radix.piece_len >= len && levels.len() <= 4,
                "{radix:?} for {shape:?}"
            );
            let bytes = 4
                * lines
                * (levels[0] + 4 * u64::from(shape.key_words) * levels[1..].iter().sum::<u64>());
            assert!(bytes <= planner.limits.binding_bytes, "{radix:?} for {shape:?}");
            if len >= 1 << 23 {
                assert!(
                    20 * bytes <= lines * len * u64::from(4 * words),
                    "{radix:?} for {shape:?}"
                );
            }
            if let Scatter::Tiles(tile) = radix.scatter {
                assert_holds(planner, tile, 0);
                assert!(radix.piece_len.is_multiple_of(tile.len()));
            }
            if let Scatter::Serially { group_size } = radix.scatter {
                assert!(
                    2 * radix.piece_len / u64::from(group_size) + 2000 <= planner.limits.loop_trips
                );
            }
        },
    );
}

#[test]
fn a_descent_reaches_single_elements_with_few_candidates() {
    for_shapes(
        |_| 1 << 32,
        |planner, shape, rng| {
            let k = size(rng, shape.len);
            let steps = match planner.top(shape, k, rng.bool()) {
                TopPlan::Selection(search) => {
                    assert!(
                        !shape.are_segments && search.group_size * search.depth.min(8) < 1 << 16
                    );
                    return assert!(search.group_size <= planner.limits.group_size);
                }
                TopPlan::Network(network) => {
                    return assert_fits(planner, network, shape.len, shape.key_words + 1);
                }
                TopPlan::Few(step) => {
                    assert!(k <= step.kept.into());
                    vec![step]
                }
                TopPlan::Descent(steps) => {
                    let last = steps[steps.len() - 1];
                    assert!(last.chunk_len == 1 || k <= last.kept.into());
                    assert!(
                        shape.are_segments || steps[0].chunks >= k,
                        "{steps:?} for {k} of {shape:?}"
                    );
                    assert!(
                        steps
                            .windows(2)
                            .all(|pair| pair[0].chunk_len == pair[1].chunk_len * pair[1].fan)
                    );
                    if !shape.are_segments && shape.len >= (1000 * k).max(1 << 16) {
                        let words = steps
                            .iter()
                            .map(|step| step.chunks * u64::from(shape.key_words + 1))
                            .max()
                            .unwrap();
                        assert!(
                            15 * words <= shape.len * u64::from(shape.key_words),
                            "{steps:?} for {k} of {shape:?}"
                        );
                    }
                    steps
                }
            };
            assert!(steps[0].chunks * steps[0].chunk_len >= shape.len);
            for Step { chunk_len, kept, group_size, depth, lanes, .. } in steps {
                assert!(lanes <= group_size && group_size <= planner.limits.group_size);
                assert!(
                    4 * (shape.key_words + 1) * kept * group_size <= planner.limits.local_bytes
                );
                assert!(
                    chunk_len / u64::from(depth * lanes) + 200 <= planner.limits.loop_trips,
                    "{k} of {shape:?}"
                );
            }
        },
    );
}

#[test]
fn searches_keep_little_and_loop_briefly() {
    for_shapes(
        |_| 1 << 32,
        |planner, shape, rng| {
            if let QuantilePlan::Network(network) =
                planner.quantiles(shape, size(rng, 200), true, true)
            {
                return assert_fits(planner, network, shape.len, shape.key_words + 1);
            }
            let (searches, key_bits) = (size(rng, 16), 32 * shape.key_words);
            let search = planner.search(shape, key_bits, searches);
            let bins = 1 << search.digit_bits;
            assert!(
                search.group_size <= bins.min(planner.limits.group_size)
                    && 4 * bins + SUMS_BYTES <= planner.limits.local_bytes
            );
            let trips_a_round = search.piece_len / u64::from(search.group_size * search.depth)
                + u64::from(3 * bins / search.group_size);
            assert!(
                search.lines_each * u64::from(key_bits.div_ceil(search.digit_bits)) * trips_a_round
                    <= planner.limits.loop_trips,
                "{search:?} for {shape:?}"
            );
            if shape.len > search.piece_len && searches == 1 {
                let long_lines = if shape.are_segments { shape.len / search.piece_len } else { 1 };
                assert!(20 * long_lines * search.words() <= shape.len, "{search:?} for {shape:?}");
            }
        },
    );
}
