//! Checks the cases of `cases.rs`, and times each beside PyTorch.

pub(crate) mod cases;
mod trials;
mod values;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cases::{Case, Verb};
use rayon::prelude::*;
use trials::Trial;
use values::Pool;
use wycl::{Error, Queue};

use crate::report::Report;
use crate::timing::{median_seconds, warm_up};
use crate::tune::Variant;

/// The cases whose data is on the device at once, and whose pipelines a queue keeps.
const BATCH: usize = 112;
/// A round has the calls that take about this long. The rival uses the same numbers.
const ROUND_SECONDS: f64 = 0.008;
const MOST_CALLS: f64 = 256.0;
/// A slower call is timed in one round, and any other in three.
const SLOW_SECONDS: f64 = 0.02;
/// A driver may wipe freed memory in the background, which takes bandwidth from the next calls.
const SETTLING: Duration = Duration::from_millis(400);

fn pool_of(case: &Case) -> (String, bool) {
    let is_ordered =
        matches!(case.verb, Verb::Sort | Verb::Top | Verb::Median | Verb::Search | Verb::Histogram);
    (format!("{:?}", case.scalar), is_ordered && !case.scalar.is_float())
}

/// Whether the device has what the case needs.
fn check(case: &Case, trial: &Trial<'_>) -> Result<bool> {
    match (trial.call)() {
        Err(Error::F64Unsupported) => Ok(false),
        found => found.map_err(Into::into).and_then(|found| (trial.check)(&found)).map(|()| true),
    }
    .with_context(|| case.to_string())
}

/// The seconds of a call among many in a row, and the part of those in which the host made it.
fn time(queue: &Queue, trial: &Trial<'_>) -> Result<[f64; 2]> {
    let mut making = 0.0;
    let mut round = |calls: usize| {
        let start = Instant::now();
        (0..calls).try_for_each(|_| (trial.call)().map(drop))?;
        making = start.elapsed().as_secs_f64() / calls as f64;
        Ok(queue.run([])?.wait()?)
    };
    let one = median_seconds(1, || round(1))?;
    if one > SLOW_SECONDS {
        return Ok([one, making]);
    }
    let few = median_seconds(1, || round(4))? / 4.0;
    let calls = (ROUND_SECONDS / few).clamp(2.0, MOST_CALLS) as usize;
    Ok([median_seconds(3, || round(calls))? / calls as f64, making])
}

pub(crate) fn run(
    queue: &Queue,
    cases: &[Case],
    variants: &[Variant],
    report: &Report,
) -> Result<()> {
    let mut longest = BTreeMap::<_, &Case>::new();
    for case in cases {
        let known = longest.entry(pool_of(case)).or_insert(case);
        *known = if case.len() > known.len() { case } else { known };
    }
    let pool = |(key, case): ((_, bool), &Case)| {
        Pool::new(queue, case.scalar, key.1, case.len()).map(|pool| (key, pool))
    };
    let pools = longest.into_par_iter().map(pool).collect::<Result<BTreeMap<_, _>>>()?;

    let mut ratios = BTreeMap::<_, Vec<f64>>::new();
    for batch in cases.chunks(BATCH) {
        // The data, the compiling and the host's reference take far longer than the timing, so all cores share them.
        let trial =
            |case| trials::of(case, &pools[&pool_of(case)]).with_context(|| case.to_string());
        let trials = batch.par_iter().with_max_len(1).map(trial).collect::<Vec<_>>();
        let ready = |(case, trial): (_, Result<_>)| {
            Some((case, trial.inspect_err(|error| report.fail(error)).ok()?))
        };
        let mut trials = Vec::from_iter(batch.iter().zip(trials).filter_map(ready));
        // Small calls let the card lower its clocks, which a larger case after them would inherit.
        trials.sort_by_key(|(case, _)| Reverse(case.bytes()));
        for (label, tuning) in variants {
            tuning.clone().impose_on(queue);
            let pairs = trials.par_iter().with_max_len(1);
            let checked = Vec::from_par_iter(pairs.map(|(case, trial)| check(case, trial)));
            queue.trim()?;
            std::thread::sleep(SETTLING);
            warm_up(queue)?;
            for ((case, trial), checked) in trials.iter().zip(checked) {
                match checked {
                    Ok(true) => {}
                    Ok(false) => continue,
                    Err(error) => {
                        report.fail(&error);
                        continue;
                    }
                }
                let ([seconds, making], work) = (time(queue, trial)?, case.to_string());
                let rate = case.bytes() as f64 / seconds / 1e9;
                let extra = format!("\t{:.1} µs\thost {:.1}\t{label}", seconds * 1e6, making * 1e6);
                report.line(&work, rate, &[], &extra);
                for verb in [Some(case.verb), None] {
                    let ratio = report.rival("PyTorch", &work).map(|theirs| rate / theirs);
                    ratios.entry((label, verb)).or_default().extend(ratio);
                }
            }
        }
    }
    ratios.into_iter().for_each(|((label, verb), ratios)| summarise(label, verb, ratios));
    Ok(())
}

fn summarise(label: &str, verb: Option<Verb>, mut ratios: Vec<f64>) {
    ratios.sort_by(f64::total_cmp);
    let Some(lowest) = ratios.first() else { return };
    let (count, name) = (ratios.len(), verb.map_or("all".into(), |verb| format!("{verb:?}")));
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count as f64).exp();
    let level = ratios.iter().filter(|&&ratio| ratio >= 0.9).count();
    println!(
        "{name}, to PyTorch\t{level} of {count} at ×0.9\tlowest ×{lowest:.2}\tmedian ×{:.2}\tgeometric mean ×{mean:.2}\t{label}",
        ratios[count / 2]
    );
}
