//! The plans of seeded random shapes fit each device, and bound their memory and their loops.

use fastrand::Rng;
use wycl_engine::internal::{Limits, Tuning};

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
        Planner { limits: limits((1 << 31) - 300, 1024, 48 << 10, 1 << 20), tuning: Tuning::GPU },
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
                Shape { lines, len, key_words, are_columns, are_segments, are_whole: true },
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
            let steps = match planner.top(shape, k) {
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
            if let Some(network) = planner.quantile_network(shape, shape.key_words + 1) {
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
