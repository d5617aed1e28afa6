//! Property tests of the scan's planner, under any limits and at any size.

use std::collections::HashMap;
use std::ops::Range;

use fastrand::Rng;
use wycl_engine::internal::{Axis, INDEX, Limits, OUTPUT, Point, Space, Tuning, volume};
use wycl_runtime::Error;

use super::carries::SPAN_LEVELS;
use super::division::{Division, Heads, MAX_TILES, TOTALS_SHARE};
use super::planner::{Joins, Load, Planner, ScanBox, Schedule};

struct Trial {
    limits: Limits,
    tuning: Tuning,
    load: Load,
    space: Space,
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn limits(binding_bytes: u64, buffer_bytes: u64) -> Limits {
    let (groups, local_bytes, loop_trips) = (65_535 * 65_535, 16 << 10, 1 << 20);
    Limits { binding_bytes, buffer_bytes, group_size: 256, groups, local_bytes, loop_trips }
}

fn load(size: u32, accumulator_bytes: u32, has_offsets: bool) -> Load {
    let (input_bytes, slot_bytes) = ([size, 0, 0, 0], accumulator_bytes);
    Load {
        least_trips: 0,
        input_bytes,
        output_bytes: size,
        accumulator_bytes,
        slot_bytes,
        commutes: true,
        nests: false,
        has_offsets,
        has_length: false,
        reads_vectors: true,
        writes_vectors: true,
    }
}

/// The scan along the middle axis of a row-major array, into another.
fn table(lens: [u64; 3], size: u32) -> Space {
    let (mut axes, mut stride) = (lens.map(|len| Axis { len, ..Axis::default() }), i64::from(size));
    for axis in axes.iter_mut().rev() {
        (axis.strides[0], axis.strides[OUTPUT], stride) =
            (stride, stride, stride * axis.len as i64);
    }
    axes[1].strides[INDEX] = 1;
    let mut space =
        Space { origin: Point::default(), kept: vec![axes[0], axes[2]], reduced: vec![axes[1]] };
    space.kept.retain(|axis| axis.len > 1);
    space
}

fn trial(rng: &mut Rng, log_count: u32, is_cramped: bool) -> Trial {
    let mut limits = limits(pick(rng, &[128 << 20, 1 << 31]) - 288, 1 << 32);
    (limits.local_bytes, limits.loop_trips) =
        (pick(rng, &[16 << 10, 48 << 10]), pick(rng, &[Limits::SOFTWARE_LOOP_TRIPS, 1 << 20]));
    if is_cramped {
        (limits.binding_bytes, limits.group_size, limits.groups) =
            (rng.u64(3824..9000), rng.u32(1..20), rng.u64(1..50));
    }
    let (mut lens, mut room) = ([1; 3], log_count);
    for len in &mut lens {
        let log = if rng.bool() { room } else { rng.u32(..=room) };
        (*len, room) = (rng.u64((1u64 << log).div_ceil(2)..=1 << log), room - log);
    }
    rng.shuffle(&mut lens);
    let (size, has_offsets) = (pick(rng, &[1, 2, 4, 12]), lens[0] * lens[2] == 1 && rng.bool());
    let load = load(size, pick(rng, &[4, 4, 12, 56, 284, 1024]), has_offsets);
    let load = Load { reads_vectors: rng.bool(), writes_vectors: rng.bool(), ..load };
    let load = Load { least_trips: [0, 0, 512][rng.usize(..3)], nests: rng.bool(), ..load };
    Trial {
        limits,
        tuning: pick(rng, &[Tuning::GPU, Tuning::FXC, Tuning::CPU]),
        load,
        space: table(lens, size),
    }
}

fn points(origin: Point, axes: &[Axis]) -> impl Iterator<Item = Point> {
    (0..volume(axes)).map(move |mut flat| {
        let mut point = origin;
        for axis in axes.iter().rev() {
            axis.advance(&mut point, flat % axis.len);
            flat /= axis.len;
        }
        point
    })
}

/// Joins ranges of indices that must follow each other.
fn joined(a: Range<u64>, b: Range<u64>) -> Range<u64> {
    assert!(a.is_empty() || a.end == b.start, "{a:?} and {b:?}");
    if a.is_empty() { b } else { a.start..b.end }
}

impl Trial {
    fn planner(&self) -> Planner<'_> {
        Planner { limits: &self.limits, tuning: &self.tuning }
    }

    /// Runs the boxes on the host, with an operator that gives the range of indices that it has folded.
    fn assert_scans_each_line(&self, schedule: &Schedule) {
        let (mut results, mut carries) = (HashMap::new(), HashMap::<u64, Range<u64>>::new());
        for ScanBox { division, first_line, joins, .. } in &schedule.boxes {
            let Division { space, piece_len, period, .. } = division;
            for (line, start) in (*first_line..).zip(points(space.origin, &space.kept)) {
                let mut acc = carries.remove(&line).unwrap_or(0..0);
                assert_eq!(acc.is_empty(), !joins.earlier);
                for (k, at) in (0..).zip(points(start, &space.reduced)) {
                    // A piece that gets no total starts from nothing.
                    let is_lost = k > 0 && k % piece_len == 0 && !division.needs_totals();
                    let is_head = *period > 0 && k % period == 0;
                    acc = joined(
                        if is_head || is_lost { 0..0 } else { acc },
                        at[INDEX]..at[INDEX] + 1,
                    );
                    results.insert(at[OUTPUT], acc.clone());
                }
                carries.extend(joins.later.then_some((line, acc)));
            }
        }
        assert!(carries.is_empty());
        for at in points(self.space.origin, &[&self.space.kept[..], &self.space.reduced].concat()) {
            assert_eq!(results[&at[OUTPUT]], 0..at[INDEX] + 1);
        }
    }

    fn assert_within_limits(&self, schedule: &Schedule) {
        let limits = &self.limits;
        assert!(2 * (self.load.trips_per_element() << schedule.span_bits) <= limits.loop_trips);
        for own in &schedule.boxes {
            let (load, division) = (&self.load, &own.division);
            let Division { space, kernel, pieces, piece_len, .. } = division;
            assert!(
                space.check_reach(limits, load.input_bytes, load.output_bytes).is_ok(),
                "{division:?}"
            );
            assert!(
                own.totals_len() * u64::from(load.total_bytes()) <= limits.binding_bytes,
                "{division:?}"
            );
            assert!(
                own.totals_len() == 0 || *pieces < 1 << (SPAN_LEVELS * schedule.span_bits),
                "{division:?}"
            );
            assert!(!load.nests || kernel.unordered_runs.is_none());
            assert!(
                division.groups() <= limits.groups && kernel.group_size <= limits.group_size,
                "{division:?}"
            );
            assert!(
                kernel.lanes.is_power_of_two() && kernel.lanes <= kernel.group_size,
                "{division:?}"
            );
            let run = kernel.vector_runs.map_or(1, |runs| runs.len);
            assert!(
                load.local_bytes(kernel.group_size, kernel.share / run, kernel.heads)
                    <= limits.local_bytes,
                "{division:?}"
            );

            let tiles = piece_len.div_ceil(division.tile_len());
            let steps = u64::from(kernel.share)
                + u64::from(16 * kernel.lanes.ilog2().div_ceil(4)).div_ceil(3);
            let folded =
                if division.folds_totals { pieces.div_ceil(kernel.lanes.into()) } else { 0 };
            assert!(
                folded <= TOTALS_SHARE.into() && piece_len % u64::from(run) == 0,
                "{division:?}"
            );
            assert!(
                tiles <= MAX_TILES
                    && (tiles * steps + folded) * load.trips_per_element() <= limits.loop_trips,
                "{division:?}"
            );
            assert!(
                kernel.heads != Heads::AtOffsets || piece_len % division.tile_len() == 0,
                "{division:?}"
            );
        }
    }
}

#[test]
fn each_result_is_the_fold_of_its_line_so_far() {
    let mut most_boxes = 0;
    for seed in 0..1200 {
        let trial = trial(&mut Rng::with_seed(seed), 1 + seed as u32 % 14, true);
        let schedule = trial.planner().plan(&trial.space, &trial.load, Joins::default()).unwrap();
        trial.assert_within_limits(&schedule);
        trial.assert_scans_each_line(&schedule);
        most_boxes = schedule.boxes.iter().map(|own| own.number + 1).fold(most_boxes, u64::max);
    }
    assert!(most_boxes >= 3);
}

#[test]
fn huge_scans_write_each_result_once_within_the_limits() {
    let mut planned_at_2_to_34 = 0;
    for seed in 0..280 {
        let log_count = 21 + seed as u32 % 14;
        let trial = trial(&mut Rng::with_seed(seed), log_count, false);
        let schedule = match trial.planner().plan(&trial.space, &trial.load, Joins::default()) {
            Err(Error::LimitExceeded { .. })
                if log_count > 30 || trial.load.accumulator_bytes > 56 =>
            {
                continue;
            }
            schedule => schedule.unwrap(),
        };
        trial.assert_within_limits(&schedule);
        let count = |space: &Space| space.outputs() * space.elements_each();
        let scanned = schedule.boxes.iter().map(|own| count(&own.division.space));
        assert_eq!(scanned.sum::<u64>(), count(&trial.space));
        planned_at_2_to_34 += usize::from(log_count == 34);
    }
    assert!(planned_at_2_to_34 >= 8, "{planned_at_2_to_34}");
}

#[test]
fn a_gpu_needs_little_scratch_memory() {
    let (limits, load) = (&limits(1 << 31, 1 << 32), load(4, 4, false));
    for (log_before, log_along) in
        (0..28).flat_map(|before| (1..=28 - before).map(move |along| (before, along)))
    {
        let lens = [1 << log_before, 1 << log_along, 1 << (28 - log_before - log_along)];
        let schedule = Planner { limits, tuning: &Tuning::GPU }
            .plan(&table(lens, 4), &load, Joins::default())
            .unwrap();
        let [only] = &schedule.boxes[..] else { panic!("{lens:?}") };
        assert!(only.totals_len() < (1 << 28) / 100, "{lens:?}");
    }
}

#[test]
fn a_gpu_scans_middling_lines_in_two_passes_and_wide_tables_in_one() {
    let mut limits = limits(1 << 31, 1 << 32);
    limits.local_bytes = 32 << 10;
    let planner = Planner { limits: &limits, tuning: &Tuning::GPU };
    for (lens, passes) in [
        ([1, 100_000, 1], 2),
        ([1, 30_000_000, 1], 2),
        ([1, 1_000_000, 3], 2),
        ([1, 5000, 900], 2),
        ([1, 5000, 4000], 1),
        ([1, 5000, 20_000], 1),
    ] {
        let schedule = planner.plan(&table(lens, 4), &load(4, 4, false), Joins::default()).unwrap();
        let [ScanBox { division, .. }] = &schedule.boxes[..] else { panic!("{lens:?}") };
        assert_eq!(1 + u32::from(division.needs_totals()), passes, "{lens:?}");
        assert!(division.folds_totals, "{lens:?}");
    }
}

#[test]
fn each_box_of_a_long_line_is_stored_as_vectors() {
    let planner = Planner { limits: &limits(1 << 31, 1 << 33), tuning: &Tuning::GPU };
    let schedule =
        planner.plan(&table([1, 700_000_002, 1], 4), &load(4, 4, false), Joins::default()).unwrap();
    assert_eq!(
        schedule.boxes.iter().filter(|own| own.division.kernel.vector_runs.is_some()).count(),
        2
    );
}
