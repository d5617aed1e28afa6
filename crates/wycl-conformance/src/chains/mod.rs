//! Random chains of calls, each held to a model on the host that mirrors every buffer. They look for faults
//! where features meet: views, maps, masks, lengths on the device, places, pooled memory, plans and late errors.

#[macro_use]
mod kind;
#[macro_use]
mod ending;

mod chain;
mod check;
mod dice;
mod draw;
mod memory;
mod model;
mod operand;
mod owner;
mod plans;
mod theme;
#[cfg(not(target_family = "wasm"))]
mod timed;
mod verbs;

use std::collections::BTreeSet;
use std::fmt;

use chain::Chain;
use model::{Call, Faults};
use theme::{QUEUES, SEEDS, Theme};
#[cfg(not(target_family = "wasm"))]
pub use timed::run_chains;
use wycl::Queue;

use crate::harness::{Bench, Checked, Failure};

/// How many chains of each of the first themes are part of the suite.
const BRIEF_CHAINS: u64 = 5;

cases!(of_random_calls_match_a_model);

async fn of_random_calls_match_a_model(bench: &Bench) -> Checked {
    let (adopted, mut coverage) = (owner::adopt(&bench.native)?, Coverage::default());
    for first in (0..).step_by(SEEDS as usize).take(QUEUES.len()) {
        for seed in first..first + BRIEF_CHAINS {
            coverage.add(run(bench, &adopted, seed).await.map_err(Failure::Wrong)?);
        }
    }
    ensure!(
        coverage.verbs.len() == verbs::VERBS.len() + verbs::MOVES.len(),
        "only {:?} ran",
        coverage.verbs
    );
    ensure!(coverage.late_errors > 0 && coverage.refused < coverage.steps / 10, "{coverage}");
    Ok(())
}

/// Runs the chain of `seed`. An error tells of a mismatch, and of the steps that led to it.
async fn run(bench: &Bench, adopted: &Queue, seed: u64) -> Result<Coverage, String> {
    let theme = &Theme::of(seed);
    let queue = theme.limits.map_or(adopted, |limits| bench.queue(limits));
    let attempt = async |checks_each_step| {
        let mut chain = Chain::new(seed, theme, queue);
        let Err(Failure::Wrong(cause)) = chain.run(checks_each_step).await else {
            return Ok(Coverage { chains: 1, ..chain.coverage });
        };
        let steps: String =
            (1..).zip(chain.log).map(|(n, line)| format!("{n:4} {line}\n")).collect();
        let queue = theme.limits.map_or("Adopted".into(), |limits| format!("{limits:?}"));
        Err(format!(
            "seed {seed}, on the {queue} queue, where a view is bN(offset, shape, strides):\n{steps}{cause}\n\
             To repeat it: wycl check --chains 0 --seed {seed}"
        ))
    };
    match attempt(false).await {
        // A chain that stops at the step that goes wrong is easier to read, but the waits may hide the fault.
        Err(report) => Err(attempt(true).await.err().unwrap_or(report)),
        passed => passed,
    }
}

/// How much some chains have done.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    chains: u64,
    steps: u64,
    late_errors: u64,
    refused: u64,
    /// Those that have been called with no error.
    verbs: BTreeSet<&'static str>,
}

impl Coverage {
    fn count(&mut self, call: &Call, faults: Faults) {
        if faults.any() {
            self.late_errors += 1;
        } else {
            self.verbs.insert(call.verb.name());
        }
    }

    fn add(&mut self, other: Self) {
        self.chains += other.chains;
        self.steps += other.steps;
        self.late_errors += other.late_errors;
        self.refused += other.refused;
        self.verbs.extend(other.verbs);
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { chains, steps, late_errors, refused, .. } = self;
        write!(
            f,
            "{chains} chains of {steps} steps matched the model; {late_errors} calls had a late error, and {refused} \
             were refused for a limit, an overlap or one selected side"
        )
    }
}
