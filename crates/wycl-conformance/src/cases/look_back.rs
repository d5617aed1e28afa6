//! The kernels that look back, on any adapter. Tiles are made to go missing, and no bit of any result may change.

use wycl::prelude::*;
use wycl::{Capabilities, DeviceKind, Error, Plan};
use wycl_engine::internal::{LookBackTuning, SortTile, Tuning};
use wycl_runtime::internal::{Compiler, Runtime};

use super::running_sums::{ensure_searchable, weights};
use super::{COMPOSE, compose, iota, scrambled};
use crate::harness::{Bench, Checked, Failure, IS_REHEARSAL, ensure_same};

cases!(
    scans_repeat_whoever_computes_a_tile,
    scans_go_on_from_box_to_box,
    selections_repeat_whoever_computes_a_tile,
    runs_of_keys_repeat_whoever_computes_a_tile,
    sorts_repeat_whoever_computes_a_tile,
    sorts_rank_in_sub_groups,
    sorts_skip_digits_that_never_differ,
    a_plan_repeats;
    slow: a_plan_repeats_20000_times, in_a_discrete_gpus_tiles
);

/// One in so many tiles posts nothing, and whether the last tiles come first.
const HARDSHIPS: [(u32, bool); 5] = [(0, false), (1, false), (50, false), (0, true), (3, true)];

/// A queue of a case's own, which looks back.
struct Forced {
    queue: Queue,
    tuning: Tuning,
    /// Enough elements for all levels of the look-back.
    len: u32,
}

impl Forced {
    async fn on(bench: &Bench) -> Checked<Self> {
        Self::within(bench, bench.native.capabilities()).await
    }

    /// A GPU gets the kernels that a discrete one has. A software adapter gets small ones, which it compiles sooner.
    async fn within(bench: &Bench, limits: &Capabilities) -> Checked<Self> {
        if bench.native.compiler() == Compiler::Fxc {
            return Err(Failure::Lacks("a compiler other than FXC"));
        }
        let queue = bench.within(limits).await?;
        let (mut tuning, mut len) = (Tuning::DISCRETE, 17_500_003);
        if queue.device().kind() != DeviceKind::DiscreteGpu {
            let sort_tile = SortTile { teams: 4, team_size: 8, share: 3, wide_share: 2 };
            (tuning.order.sort_tile, tuning.order.depth, tuning.order.network_len) =
                (sort_tile, 2, 64);
            (tuning.group_size, tuning.scan_group_size, len) = (32, 8, 40_003);
            tuning.look_back = Some(LookBackTuning {
                scan_group_size: 32,
                scan_runs: 4,
                short_scans: [0; 2],
                scan_total_bytes: 16,
                keyed_group_size: 32,
                keyed_runs: 4,
                select_group_size: 16,
                levels: 4,
                window: 4,
                patience: 4,
                sort_tile,
                ballot_tile: SortTile { teams: 0, ..sort_tile },
                sort_at_once: 2,
                sort_patience: 4,
                census_groups: 7,
                ..LookBackTuning::DISCRETE
            });
        }
        tuning.clone().impose_on(&queue);
        Ok(Self { queue, tuning, len })
    }

    fn change(&mut self, change: impl FnOnce(&mut LookBackTuning)) {
        self.tuning.look_back.iter_mut().zip([change]).for_each(|(own, change)| change(own));
        self.tuning.clone().impose_on(&self.queue);
    }

    /// What `call` gives under each of the hardships, which must be the same. No run finds the memory of the last.
    async fn always<T: PartialEq + std::fmt::Debug>(
        &mut self,
        context: &str,
        call: impl AsyncFn() -> wycl::Result<Vec<T>>,
    ) -> Checked<Vec<T>> {
        let mut first = None;
        for hardship in HARDSHIPS.into_iter().rev() {
            self.change(|tuning| (tuning.withheld, tuning.goes_backwards) = hardship);
            self.queue.spoil_idle_memory()?;
            let found = call().await?;
            match &first {
                None => first = Some(found),
                Some(first) => {
                    ensure_same(&found, first, &format!("{context}, with {hardship:?}"))?
                }
            }
        }
        Ok(first.unwrap_or_default())
    }

    /// Refuses a call that did not look back. One that does takes more scratch memory where its board is laid out wider.
    fn ensure_looks_back(&mut self, prepare: impl Fn() -> wycl::Result<Plan>) -> Checked {
        let usual = prepare()?.scratch_bytes();
        self.change(|tuning| tuning.node_words *= 2);
        let wider = prepare()?.scratch_bytes();
        self.change(|tuning| tuning.node_words /= 2);
        ensure!(wider > usual, "the call did not look back");
        Ok(())
    }
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

async fn scans_repeat_whoever_computes_a_tile(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    let (queue, terms) = (forced.queue.clone(), weights(forced.len));
    let (x, sums) = (queue.upload(&terms)?, queue.zeros::<f32>(forced.len.into())?);
    forced.ensure_looks_back(|| x.scan(Sum).prepare(&sums))?;
    let found = forced.always("sums", async || Ok(bits(&x.scan(Sum).await?))).await?;
    let found = Vec::from_iter(found.into_iter().map(f32::from_bits));
    ensure_searchable(&terms, &found, 0..terms.len(), 0, "sums")?;

    // Each of these calls gets the last one's board from the pool, full of other totals.
    let count = queue.zeros::<u32>(1)?;
    for len in [forced.len - 2, 16_385, 16_384, 515, 3, 0] {
        let (terms, x) = (&terms[1..=len as usize], queue.upload(&terms[1..])?);
        count.write(&[len])?;
        let found = forced
            .always("a prefix", async || {
                Ok(x.first(&count)?.scan(Sum).exclusive().await?.into_vec())
            })
            .await?;
        ensure_eq!(found.len(), terms.len());
        ensure_searchable(terms, &found, 0..found.len().min(terms.len()), 1, "a prefix")?;
    }

    let maps = iota(forced.len / 2, |n| [scrambled(n) | 1, scrambled(n + 1)]);
    let (x, mut total) = (queue.upload(&maps)?, [1, 0]);
    let composed = Vec::from_iter(maps.iter().map(|map| {
        total = compose(total, map);
        total
    }));
    let found = forced
        .always("maps", async || Ok(x.scan(Custom::binary(COMPOSE)).await?.into_vec()))
        .await?;
    ensure_same(&found, &composed, "maps")
}

async fn scans_go_on_from_box_to_box(bench: &Bench) -> Checked {
    let mut limits = bench.native.capabilities().clone();
    limits.max_binding_bytes =
        if bench.native.device().kind() == DeviceKind::DiscreteGpu { 16 << 20 } else { 32 << 10 };
    let mut forced = Forced::within(bench, &limits).await?;
    let terms = weights(forced.len);
    let (x, sums) = (forced.queue.upload(&terms)?, forced.queue.zeros::<f32>(forced.len.into())?);
    forced.ensure_looks_back(|| x.scan(Sum).prepare(&sums))?;
    let found = forced.always("sums", async || Ok(x.scan(Sum).await?.into_vec())).await?;
    ensure_searchable(&terms, &found, 0..terms.len(), 0, "sums")
}

async fn selections_repeat_whoever_computes_a_tile(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    let (queue, words) =
        (forced.queue.clone(), iota(forced.len, |n| scrambled(n) * u32::from(n / 2000 % 5 != 2)));
    let (x, count) = (queue.upload(&words)?, queue.zeros::<u32>(1)?);
    let few = queue.zeros::<u32>(100)?.first(&count)?;
    forced.ensure_looks_back(|| x.select("x > 0x80000000u").prepare(&few))?;
    ensure_error!(x.select("x > 0x80000000u").write_to(&few)?.await, Error::LengthPastCapacity);

    let count = queue.zeros::<u32>(1)?;
    for len in [words.len(), 16_384, 511, 0] {
        count.write(&[len as u32])?;
        let (front, words) = (x.first(&count)?, &words[..len]);
        let found = forced
            .always("half", async || Ok(front.select("x > 0x80000000u").await?.into_vec()))
            .await?;
        ensure_same(
            &found,
            &Vec::from_iter(words.iter().copied().filter(|&word| word > 1 << 31)),
            "half",
        )?;

        let found = forced
            .always("runs", async || Ok(front.runs().offsets::<u64>().await?.into_vec()))
            .await?;
        let starts = (0..=len).filter(|&n| n == 0 || n == len || words[n - 1] != words[n]);
        ensure_same(&found, &Vec::from_iter(starts.map(|n| n as u64)), "runs")?;
    }

    let wide = iota(forced.len, |n| [scrambled(n), n]);
    let (pairs, mask) =
        (queue.upload(&wide)?, queue.upload(&iota(forced.len, |n| scrambled(n) >> 27 == 0))?);
    let found =
        forced.always("by a mask", async || Ok(pairs.select(&mask).await?.into_vec())).await?;
    ensure_same(
        &found,
        &Vec::from_iter(wide.into_iter().filter(|pair| pair[0] >> 27 == 0)),
        "by a mask",
    )
}

async fn runs_of_keys_repeat_whoever_computes_a_tile(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    let (queue, len) = (forced.queue.clone(), forced.len);
    // Runs of one key, of a few, and of many tiles.
    let keys = iota(len, |n| scrambled(n / [1, 7, 64, len][(n / (len / 9)) as usize % 4]));
    let (terms, maps) = (weights(len), iota(len, |n| [scrambled(n) | 1, scrambled(n + 1)]));
    let (by, x, steps) = (queue.upload(&keys)?, queue.upload(&terms)?, queue.upload(&maps)?);
    let (count, few_sums) = (queue.zeros::<u32>(1)?, queue.zeros::<f32>(100)?);
    let few_keys = queue.zeros::<u32>(100)?.first(&count)?;
    forced.ensure_looks_back(|| x.reduce(Sum).by_runs(&by).prepare(&few_keys, &few_sums))?;
    ensure_error!(
        x.reduce(Sum).by_runs(&by).write_to(&few_keys, &few_sums)?.await,
        Error::LengthPastCapacity
    );

    let sums =
        forced.always("sums", async || Ok(x.reduce(Sum).by_runs(&by).await?.1.into_vec())).await?;
    let numbers = Vec::from_iter(0..len as usize);
    let runs = |len: u32| numbers[..len as usize].chunk_by(|&a, &b| keys[a] == keys[b]);
    ensure_eq!(sums.len(), runs(len).count());
    for (run, sum) in runs(len).zip(sums) {
        let exact: f64 = run.iter().map(|&n| f64::from(terms[n])).sum();
        ensure!(
            (f64::from(sum) - exact).abs() <= exact * 4e-6,
            "the run from {} has {sum}, and not {exact}",
            run[0]
        );
    }

    let count = queue.zeros::<u32>(1)?;
    for len in [len, 16_384, 2, 0] {
        count.write(&[len])?;
        let call = async || {
            let operator = Custom::binary(COMPOSE).identity("vec2(1u, 0u)");
            let (firsts, folds) = steps.first(&count)?.reduce(operator).by_runs(&by).await?;
            Ok(firsts.into_vec().into_iter().zip(folds.into_vec()).collect())
        };
        let fold =
            |run: &[usize]| (keys[run[0]], run.iter().map(|&n| &maps[n]).fold([1, 0], compose));
        ensure_same(
            &forced.always("maps", call).await?,
            &Vec::from_iter(runs(len).map(fold)),
            "maps",
        )?;
    }
    Ok(())
}

/// Sorts `keys` with their places as values, under the hardships or as the queue is.
async fn check_sort<K>(forced: &mut Forced, keys: &[K], is_hard: bool, context: &str) -> Checked
where
    K: wycl::Scalar + Ord + Copy + std::fmt::Debug,
{
    let (x, places) =
        (forced.queue.upload(keys)?, forced.queue.upload(&iota(keys.len() as u32, |n| n))?);
    let mut expected = Vec::from_iter(keys.iter().copied().zip(0u32..));
    expected.sort();
    let call = async || {
        let (keys, values) = x.sort().with_values(&places).await?;
        Ok(keys.into_vec().into_iter().zip(values.into_vec()).collect())
    };
    let found = if is_hard { forced.always(context, call).await? } else { call().await? };
    ensure_same(&found, &expected, context)
}

async fn sorts_repeat_whoever_computes_a_tile(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    let len = forced.len / 5;
    check_sort(&mut forced, &iota(len, |n| scrambled(n / 3)), true, "words").await?;
    let wide =
        iota(len, |n| i64::from(scrambled(n % 999) as i32) << 32 | i64::from(scrambled(n / 2)));
    check_sort(&mut forced, &wide, true, "64 bits").await?;

    // Each pass computes a map's keys anew, and must find what the census counted.
    let x = forced.queue.upload(&weights(len))?.map::<f32>("x * 1.7 - 0.3 * x * x");
    let mut expected = x.clone().await?.into_vec();
    expected.sort_by(f32::total_cmp);
    let found = forced.always("a map", async || Ok(x.sort().await?.into_vec())).await?;
    let are_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5 * (1.0 + b.abs()));
    ensure!(found.is_sorted() && are_near, "a map's keys are wrong");

    // The rows go in batches of three, which share a board.
    let (rows, each) = (7, len / 7);
    let mut keys = iota(rows * each, |n| scrambled(n / 2));
    let x = forced.queue.upload(&keys)?.view([rows.into(), each.into()])?;
    forced.tuning.order.batch_len = 3 * u64::from(each);
    let found = forced.always("rows", async || Ok(x.sort().axis(1).await?.into_vec())).await?;
    keys.chunks_mut(each as usize).for_each(<[u32]>::sort);
    ensure_same(&found, &keys, "rows")?;

    // The last tiles lie past the length, and the keys are sorted where they lie.
    let (mut keys, count) = (iota(len, scrambled), forced.queue.upload(&[len / 2])?);
    let x = forced.queue.upload(&keys)?;
    x.first(&count)?.sort().write_to(x.first(&count)?)?;
    keys[..len as usize / 2].sort();
    ensure_same(&x.download().await?, &keys, "a prefix")
}

async fn sorts_rank_in_sub_groups(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    if forced.queue.least_sub_group() < 8 {
        return Err(Failure::Lacks("barriers in sub-groups"));
    }
    let keys = iota(forced.len / 5, |n| scrambled(n % 777) as u16);
    let teams = forced.tuning.order.sort_tile.teams;
    for teams in [teams, 0] {
        forced.change(|tuning| tuning.ballot_tile.teams = teams);
        check_sort(&mut forced, &keys, true, &format!("{teams} teams of ballots")).await?;
    }
    Ok(())
}

/// With every set of digits that vary, with and without look-back, and with each number of packed copies.
async fn sorts_skip_digits_that_never_differ(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    let (len, look_back) = (forced.len / 50, forced.tuning.look_back.clone());
    let varying = |n: u32, digits: u32| {
        let mask = (0..8)
            .fold(0, |mask, place| mask | (u64::from(digits >> place & 1) * 0xff) << (8 * place));
        (u64::from(scrambled(n / 2)) * 0x9e37_79b9_7f4a_7c15u64.rotate_left(3).wrapping_shr(32))
            & mask
            | 0x5a5a_5a5a_5a5a_5a5a & !mask
    };
    for (look_back, copies) in [(look_back.clone(), 2), (None, 2), (look_back, 1), (None, 0)] {
        (forced.tuning.look_back, forced.tuning.order.packed_copies) = (look_back, copies);
        forced.change(|_| {});
        for digits in 0..16 {
            let context = format!("digits {digits:04b}, {copies} copies");
            check_sort(&mut forced, &iota(len, |n| varying(n, digits) as u32), false, &context)
                .await?;
        }
    }
    // A software adapter's own kernel skips them too.
    forced.queue = bench.native.clone();
    for digits in [0, 0b1, 0b1000_0000, 0b0010_0110, 0b1010_1010, 0b1101_1110, 0b0111_1111] {
        check_sort(
            &mut forced,
            &iota(len + 5000, |n| varying(n, digits)),
            false,
            &format!("digits {digits:08b}"),
        )
        .await?;
    }
    Ok(())
}

/// Runs one plan of a scan, a selection, a sort of pairs and sums by runs on two inputs in turn, so that no run can use what the last one left.
async fn repeat_plan(bench: &Bench, runs: u32, withheld: u32, share: u32) -> Checked {
    let mut forced = Forced::on(bench).await?;
    forced.change(|tuning| tuning.withheld = withheld);
    let (queue, len) = (&forced.queue, forced.len / share);
    let all = weights(2 * len);
    let inputs = [queue.upload(&all[..len as usize])?, queue.upload(&all[len as usize..])?];
    let x = queue.zeros::<f32>(len.into())?;
    let sums = x.scan(Sum);
    let words =
        sums.select("bitcast<u32>(x) % 3u > 0u").map::<u32>("bitcast<u32>(x) * 2654435761u");
    let (keys, values) = words.map::<u32>("x & 0xff0fff0fu").sort().with_values(&words).split();
    let (_, totals) = values.reduce(WrappingSum).by_runs(keys.map::<u32>("x >> 24u")).split();
    let digest = totals.map::<u32>("x * (2u * index.lo + 1u)").reduce(WrappingSum);

    let mut expected = Vec::new();
    for input in &inputs {
        x.copy_from(input)?;
        let kept = bits(sums.clone().await?.as_slice()).into_iter().filter(|bits| bits % 3 > 0);
        let mut keys = Vec::from_iter(kept.map(|bits| bits.wrapping_mul(2_654_435_761)));
        keys.sort();
        let totals = keys
            .chunk_by(|a, b| a >> 24 == b >> 24)
            .map(|run| run.iter().copied().fold(0, u32::wrapping_add));
        let terms = totals.zip(0u32..).map(|(key, n)| key.wrapping_mul(2 * n + 1));
        expected.push(terms.fold(0, u32::wrapping_add));
    }
    let runs = if IS_REHEARSAL.get() { 2 } else { runs };
    let (result, results) = (queue.zeros::<u32>(1)?, queue.zeros::<u32>(runs.into())?);
    let plan = digest.prepare(&result)?;
    for run in 0..u64::from(runs) {
        x.copy_from(&inputs[run as usize % 2])?;
        plan.run()?;
        results.slice(run..=run)?.copy_from(&result)?;
    }
    ensure_same(
        &results.download().await?,
        &iota(runs, |run| expected[run as usize % 2]),
        "the runs",
    )
}

async fn a_plan_repeats(bench: &Bench) -> Checked {
    repeat_plan(bench, 40, 50, 16).await
}

async fn a_plan_repeats_20000_times(bench: &Bench) -> Checked {
    repeat_plan(bench, 20_000, 50, 16).await?;
    repeat_plan(bench, 20_000, 0, 16).await?;
    // More tiles than run at once.
    repeat_plan(bench, 1000, 0, 1).await
}

/// The other cases give these tiles only to a discrete GPU.
async fn in_a_discrete_gpus_tiles(bench: &Bench) -> Checked {
    let mut forced = Forced::on(bench).await?;
    forced.tuning = Tuning::DISCRETE;
    let (queue, terms) = (forced.queue.clone(), weights(1_200_003));
    let x = queue.upload(&terms)?;
    let sums = forced.always("sums", async || Ok(x.scan(Sum).await?.into_vec())).await?;
    ensure_searchable(&terms, &sums, 0..terms.len(), 0, "sums")?;
    let kept = forced.always("kept", async || Ok(x.select("x > 0.0").await?.into_vec())).await?;
    ensure_same(&kept, &Vec::from_iter(terms.iter().copied().filter(|&term| term > 0.0)), "kept")?;

    let keys = queue.upload(&iota(terms.len() as u32, |n| n / 77))?;
    let peaks = forced
        .always("peaks", async || Ok(x.reduce(Max).by_runs(&keys).await?.1.into_vec()))
        .await?;
    ensure_same(
        &peaks,
        &Vec::from_iter(terms.chunks(77).map(|run| run.iter().fold(0.0, |a, &b| b.max(a)))),
        "peaks",
    )?;
    check_sort(&mut forced, &iota(150_001, scrambled), true, "pairs").await
}
