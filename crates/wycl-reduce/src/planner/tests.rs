//! Property tests of the planner, under any limits and at any size.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use wycl_runtime::internal::Alignment;

use super::kernel::MAX_CHAIN;
use super::load::Bins;
use super::rows::MAX_BINNED_PIECE;
use super::*;
use wycl_engine::internal::{INDEX, OUTPUT};
use wycl_runtime::Error;

struct Trial {
    limits: Limits,
    tuning: Tuning,
    load: Load,
    space: Space,
}

const SUM: Load = Load {
    least_trips: 0,
    input_bytes: [4, 0, 0, 0],
    value_bytes: 4,
    output_bytes: 4,
    accumulator_bytes: 4,
    slot_bytes: 4,
    commutes: true,
    is_packed: true,
    takes_any_bytes: true,
    is_merging: false,
    limited: None,
    texture_width: None,
    bins: None,
};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A reduction of up to `2^log_count` elements of a permuted, reversed or broadcast array.
fn trial(rng: &mut Rng, log_count: u32, is_cramped: bool) -> Trial {
    let (size, accumulator_bytes) =
        (pick(rng, &[1, 2, 3, 4, 8, 12]), pick(rng, &[4, 4, 12, 16, 56, 284, 1024]));
    let commutes = rng.bool();
    let load = Load {
        least_trips: [0, 0, 512][rng.usize(..3)],
        input_bytes: [size, 0, 0, 0],
        value_bytes: size,
        output_bytes: pick(rng, &[1, 4, 16]),
        accumulator_bytes,
        slot_bytes: accumulator_bytes,
        commutes,
        is_packed: size % 3 != 0 && rng.bool(),
        takes_any_bytes: true,
        is_merging: false,
        limited: None,
        texture_width: None,
        bins: (rng.u8(..6) == 0).then(|| Bins {
            count: pick(rng, &[38, 136, 6000]),
            slot_bytes: pick(rng, &[0, 0, 4, accumulator_bytes]),
        }),
    };
    let limits = Limits {
        binding_bytes: if is_cramped {
            rng.u64(3824..9000)
        } else {
            pick(rng, &[128 << 20, 1 << 31]) - 288
        },
        buffer_bytes: if is_cramped { 1 << 26 } else { pick(rng, &[256 << 20, 1 << 32]) },
        group_size: if is_cramped { rng.u32(1..20) } else { 256 },
        groups: if is_cramped { rng.u64(1..50) } else { 65_535 * 65_535 },
        local_bytes: pick(rng, &[16 << 10, 48 << 10]),
        loop_trips: pick(rng, &[Limits::SOFTWARE_LOOP_TRIPS, 1 << 20]),
    };

    let (rank, mut room) = (rng.usize(..=8).min(rng.usize(1..=8)), 1u64 << log_count);
    let len = |n| {
        let len = (room >> if n + 1 == rank { 0 } else { rng.u32(..=room.ilog2()) }).max(2);
        let len = pick(rng, &[len, len - 1, len / 2 + 1]).min(room);
        room /= len;
        Axis { len, ..Axis::default() }
    };
    let mut axes: Vec<_> = (0..rank).map(len).collect();
    let (mut origin, mut stride) = (Point::default(), i64::from(size));
    for axis in &mut axes {
        axis.strides[0] = stride * pick(rng, &[1, 1, 1, 1, -1, 0]);
        origin[0] += (-axis.strides[0]).max(0) as u64 * (axis.len - 1);
        stride *= axis.len as i64;
    }
    axes.reverse();
    // In order, a huge permuted array takes more dispatches than the planner allows.
    if commutes || is_cramped {
        rng.shuffle(&mut axes);
    }
    let (mut kept, mut reduced): (Vec<_>, Vec<_>) =
        axes.into_iter().partition(|_| rng.u8(..3) == 0);
    for (axes, operand, mut stride) in
        [(&mut kept, OUTPUT, i64::from(load.output_bytes)), (&mut reduced, INDEX, 1)]
    {
        for axis in axes.iter_mut().rev() {
            (axis.strides[operand], stride) = (stride, stride * axis.len as i64);
        }
    }
    Trial {
        limits,
        tuning: if rng.bool() {
            if rng.u8(..4) == 0 { Tuning::FXC } else { Tuning::GPU }
        } else {
            Tuning { packed_group_size: pick(rng, &[4, 8, 16]), ..Tuning::CPU }
        },
        load,
        space: Space { origin, kept, reduced },
    }
}

impl Trial {
    fn plan(&self) -> Result<Schedule> {
        Planner { limits: &self.limits, tuning: &self.tuning }.plan(self.space.clone(), &self.load)
    }

    /// Runs the passes on the host, with an operator that lists each element's index and address.
    fn assert_folds_each_element_once(&self, schedule: &Schedule, seed: u64) {
        let mut memory: HashMap<_, Vec<(u64, u64)>> = HashMap::new();
        for Pass { level, finishes, space, division, piece_stride } in &schedule.passes {
            for result in points(space.origin, &space.kept) {
                let elements: Vec<_> = points(result, &space.reduced).collect();
                for (piece, elements) in (0..).zip(elements.chunks(division.piece_len as usize)) {
                    let read = |at: &Point| match level.checked_sub(1) {
                        None => vec![(at[INDEX], at[0])],
                        below => memory
                            .remove(&(below, at[0]))
                            .expect("a partial is read once, after it is written"),
                    };
                    let folded = elements.iter().flat_map(read).collect();
                    let place =
                        ((!finishes).then_some(*level), result[OUTPUT] + piece * piece_stride);
                    assert!(memory.insert(place, folded).is_none(), "seed {seed}: written twice");
                }
            }
        }
        for output in points(self.space.origin, &self.space.kept) {
            let mut found = memory.remove(&(None, output[OUTPUT])).unwrap();
            if self.load.commutes {
                found.sort_unstable();
            }
            assert!(
                found
                    .into_iter()
                    .eq(points(output, &self.space.reduced).map(|at| (at[INDEX], at[0]))),
                "seed {seed}"
            );
        }
        assert!(memory.is_empty(), "seed {seed}: a partial is never read");
    }

    /// Checks that each run's elements lie side by side, and start where its loads need.
    fn assert_runs_are_whole(&self, pass: &Pass) {
        let (Pass { space, division, .. }, size) = (pass, u64::from(self.load.input_bytes[0]));
        let runs = division.kernel.reading.runs;
        let addresses = |origin, axes| points(origin, axes).map(|at| at[0]).collect::<Vec<_>>();
        let lines: Vec<Vec<u64>> = if division.pattern() == Pattern::NarrowColumns {
            let rows = points(space.origin, &space.reduced).map(|row| addresses(row, &space.kept));
            let bands = |row: Vec<u64>| {
                row.chunks(division.run_axis.len as usize).map(Vec::from).collect::<Vec<_>>()
            };
            rows.flat_map(bands).collect()
        } else {
            points(space.origin, &space.kept).map(|row| addresses(row, &space.reduced)).collect()
        };
        for run in lines.iter().flat_map(|line| line.chunks(runs.len as usize)) {
            assert!(run.windows(2).all(|pair| pair[1] == pair[0] + size), "{pass:?}");
            let is_loaded =
                run.len() == runs.len as usize || division.pattern() == Pattern::NarrowColumns;
            assert!(
                runs.inputs[0] != Some(Alignment::Word) || !is_loaded || run[0] % 4 == 0,
                "{pass:?}"
            );
        }
    }

    fn assert_within_limits(&self, schedule: &Schedule) {
        for pass in &schedule.passes {
            let Pass { space, division, .. } = pass;
            let load = if pass.level == 0 { self.load.clone() } else { self.load.merging() };
            let written = if pass.finishes { load.output_bytes } else { load.accumulator_bytes };
            let output_end = space.reach(OUTPUT)
                + (division.pieces - 1) * pass.piece_stride
                + u64::from(written);
            assert!(
                space.reach(0) + u64::from(load.input_bytes[0]) <= self.limits.binding_bytes,
                "{pass:?}"
            );
            assert!(
                output_end <= self.limits.binding_bytes && division.groups <= self.limits.groups,
                "{pass:?}"
            );
            assert!(
                space.reach(INDEX) < 1 << 31 && space.outputs() * space.elements_each() < 1 << 31
            );
            assert!(space.kept.len().max(1) + space.reduced.len().max(1) < 10);
            let len = space.elements_each();
            assert!(
                division.pieces * division.piece_len >= len
                    && (division.pieces - 1) * division.piece_len < len.max(1)
            );

            let Kernel { form, group_size, reading, .. } = division.kernel;
            let (teams, run_len) = (division.teams, u64::from(reading.runs.len));
            let in_teams = |batch: u32, step_len: u64, all_teams: u64| {
                assert!(
                    teams.lanes.is_power_of_two() && teams.count * teams.lanes <= group_size.into()
                );
                assert!(division.groups / division.pieces * teams.count >= all_teams);
                let steps = division.piece_len / teams.lanes / step_len;
                let combines =
                    (steps * step_len + u64::from(teams.lanes.ilog2()) + 1) * u64::from(batch);
                (load.tree_bytes(group_size * batch), steps, combines * load.trips_per_element())
            };
            let (memory, chain, trips) = match form {
                Form::Rows { share, bin_copies } => {
                    let bins = load.bins.filter(|_| bin_copies > 0);
                    assert!(bins.is_none() || division.piece_len <= MAX_BINNED_PIECE);
                    let load = bins.map_or(load.clone(), |bins| load.tallying(bins));
                    let (share, tree) = (u64::from(share), u64::from(group_size.ilog2()) + 1);
                    let tiles = division.piece_len / (share * u64::from(group_size))
                        + u64::from(reading.runs.are_vectors());
                    let combines = tiles * share + tree * if load.commutes { 1 } else { tiles };
                    let bin_bytes = bins.map_or(0, |bins| 4 * bin_copies * bins.count);
                    (
                        load.tree_bytes(group_size) + bin_bytes,
                        tiles,
                        combines * load.trips_per_element(),
                    )
                }
                Form::Tiny { len: own_len } => {
                    assert!(u64::from(own_len) == len && [1, len].contains(&run_len));
                    assert!(division.groups * 4 * u64::from(group_size) >= space.outputs());
                    (0, len, 16 * load.trips_per_element())
                }
                Form::Blocks { batch } => {
                    in_teams(batch, run_len, space.outputs().div_ceil(batch.into()))
                }
                Form::Columns { .. } => {
                    let band = division.run_axis.len;
                    in_teams(4, 1, space.outputs() / band * band.div_ceil(4))
                }
            };
            assert!(
                group_size <= self.limits.group_size && memory <= self.limits.local_bytes,
                "{pass:?}"
            );
            assert!(
                chain <= MAX_CHAIN && trips <= self.limits.loop_trips,
                "{chain} {trips} {pass:?}"
            );
        }
        let bytes = |len: &u64| len * u64::from(self.load.accumulator_bytes);
        assert!(schedule.scratch_lens.iter().all(|len| bytes(len) <= self.limits.buffer_bytes));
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

#[test]
fn each_output_gets_its_own_elements_once_and_in_order() {
    let (mut most_levels, mut with_runs) = (0, BTreeSet::new());
    for seed in 0..1500 {
        let trial = trial(&mut Rng::with_seed(seed), 1 + seed as u32 % 14, true);
        let schedule = trial.plan().unwrap();
        trial.assert_within_limits(&schedule);
        most_levels = most_levels.max(schedule.scratch_lens.len() + 1);

        trial.assert_folds_each_element_once(&schedule, seed);
        for pass in schedule.passes.iter().filter(|pass| pass.division.kernel.reading.runs.len > 1)
        {
            trial.assert_runs_are_whole(pass);
            with_runs.insert(pass.division.pattern());
        }
    }
    assert!(most_levels >= 3);
    let expected =
        [Pattern::LongRows, Pattern::ShortRows, Pattern::NarrowColumns, Pattern::Strided];
    assert!(with_runs.is_superset(&expected.into()), "{with_runs:?}");
}

/// Too many elements to list, so this compares their number and the sums of their places.
#[test]
fn huge_reductions_read_each_element_once_within_the_limits() {
    let moments = |space: &Space| {
        let count = u128::from(space.outputs() * space.elements_each());
        let twice_the_mean =
            |operand| u128::from(space.bounds(operand).0 + space.bounds(operand).1);
        [count, count * twice_the_mean(0), count * twice_the_mean(INDEX)]
    };
    let mut planned_at_2_to_40 = 0;
    for seed in 0..400 {
        let log_count = 21 + seed as u32 % 20;
        let trial = trial(&mut Rng::with_seed(seed), log_count, false);
        let schedule = match trial.plan() {
            Err(Error::LimitExceeded { .. }) if log_count > 30 || !trial.load.is_light() => {
                continue;
            }
            schedule => schedule.unwrap(),
        };
        trial.assert_within_limits(&schedule);
        let first_passes =
            schedule.passes.iter().filter(|pass| pass.level == 0).map(|pass| moments(&pass.space));
        assert_eq!(
            first_passes.fold([0; 3], |sum, part| [0, 1, 2].map(|n| sum[n] + part[n])),
            moments(&trial.space),
            "seed {seed}"
        );
        let finished =
            schedule.passes.iter().filter(|pass| pass.finishes).map(|pass| pass.space.outputs());
        assert_eq!(finished.sum::<u64>(), trial.space.outputs());
        planned_at_2_to_40 += usize::from(log_count == 40);
    }
    assert!(planned_at_2_to_40 >= 8, "{planned_at_2_to_40}");
}

#[test]
fn a_small_buffer_takes_one_dispatch_and_any_other_at_most_four_levels() {
    let mut trial = trial(&mut Rng::with_seed(0), 4, false);
    trial.load = SUM;
    for tuning in
        [Tuning::GPU, Tuning::FXC, Tuning::CPU, Tuning { packed_group_size: 4, ..Tuning::CPU }]
    {
        trial.tuning = tuning;
        for log_len in 0..=40 {
            let axis = Axis { len: 1 << log_len, strides: [4, 0, 0, 0, 0, 0, 0, 0] };
            trial.space = Space { origin: Point::default(), kept: vec![], reduced: vec![axis] };
            let schedule = trial.plan().unwrap();
            trial.assert_within_limits(&schedule);
            assert!(log_len > 12 || schedule.passes.len() == 1);
            assert!(schedule.scratch_lens.len() < 4, "2^{log_len}: {:?}", schedule.scratch_lens);
        }
    }
}

#[test]
fn rows_that_straddle_cache_lines_are_joined() {
    let mut trial = trial(&mut Rng::with_seed(0), 4, false);
    (trial.tuning, trial.load) = (Tuning::GPU, SUM);
    for (rows, columns) in [(8192, 35), (8301, 33), (2000, 40)] {
        let kept = vec![Axis { len: columns, strides: [4, 0, 0, 0, 0, 0, 4, 0] }];
        let reduced = vec![Axis { len: rows, strides: [4 * columns as i64, 0, 0, 0, 1, 0, 0, 0] }];
        trial.space = Space { origin: Point::default(), kept, reduced };
        let schedule = trial.plan().unwrap();
        assert_eq!(schedule.passes[0].space.reduced[0].strides[0] % 128, 0);
        trial.assert_within_limits(&schedule);
        trial.assert_folds_each_element_once(&schedule, rows);
    }
}

#[test]
fn an_outer_product_leaves_few_partials() {
    let mut trial = trial(&mut Rng::with_seed(0), 4, false);
    (trial.tuning, trial.load) =
        (Tuning::GPU, Load { input_bytes: [4; 4], is_packed: false, ..SUM });
    let along = |input: usize| {
        let mut axis = Axis { len: 400, ..Axis::default() };
        axis.strides[input] = 4;
        axis
    };
    trial.space =
        Space { origin: Point::default(), kept: vec![], reduced: (0..4).map(along).collect() };
    assert!(trial.plan().unwrap().scratch_lens[0] < 400u64.pow(4) / 100_000);
}

#[test]
fn windows_pair_each_segment_with_each_element_within_the_limits() {
    let mut most_windows = 0;
    for seed in 0..2000 {
        let (rng, is_cramped) = (&mut Rng::with_seed(seed), seed % 2 == 0);
        let Trial { limits, tuning, load, .. } = trial(rng, 1, is_cramped);
        let mut axis = |operand: usize, size: u32, log_len: u32| {
            let mut axis =
                Axis { len: rng.u64(..1 << log_len) >> rng.u32(..=log_len), ..Axis::default() };
            axis.strides[operand] = i64::from(size) * pick(rng, &[1, 1, -1, 3]);
            axis
        };
        let log_len = if is_cramped {
            8
        } else if load.is_light() {
            26
        } else {
            18
        };
        let kept = vec![axis(OUTPUT, load.output_bytes, log_len)];
        let reduced = vec![axis(0, load.input_bytes[0], log_len)];
        let space = Space { origin: Point::default(), kept, reduced };
        let windows =
            Planner { limits: &limits, tuning: &tuning }.plan_segments(&space, 8, &load).unwrap();

        let tiling = windows.tiling;
        let longest_share = windows.tile_len / u64::from(tiling.group_size / tiling.long_teams);
        assert!(longest_share <= MAX_CHAIN, "seed {seed}");
        assert!(
            longest_share * Load { least_trips: 0, ..load }.trips_per_element()
                <= limits.loop_trips / 2,
            "seed {seed}"
        );

        let (mut segments, mut elements) = (0..0, space.elements_each()..space.elements_each());
        for window in windows.iter() {
            let (segments_end, elements_end) = (segments.end, elements.end);
            if window.number == 0 {
                assert_eq!(
                    (window.segments.start, elements_end),
                    (segments_end, space.elements_each())
                );
                assert_eq!(window.elements.start, 0);
            } else {
                assert_eq!((&window.segments, window.elements.start), (&segments, elements_end));
            }
            (segments, elements) = (window.segments, window.elements);
            let mut part = space.clone();
            part.kept[0].len = segments.end - segments.start;
            part.reduced[0].len = elements.end - elements.start;
            let bindings = [
                part.reach(0) + u64::from(load.input_bytes[0]),
                part.reach(OUTPUT) + u64::from(load.output_bytes),
                8 * (part.outputs() + 1),
                2 * windows.max_tiles() * u64::from(load.accumulator_bytes),
            ];
            assert!(bindings.iter().all(|&bytes| bytes <= limits.binding_bytes), "seed {seed}");
            assert!(window.tiles <= windows.max_tiles().min(limits.groups), "seed {seed}");
            assert!(window.tiles * windows.tile_len >= part.outputs() + part.elements_each());
        }
        assert_eq!((segments.end, elements.end), (space.outputs(), space.elements_each()));
        most_windows = most_windows.max(windows.iter().count());
    }
    assert!(most_windows > 100);
}
