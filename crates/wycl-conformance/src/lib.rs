//! One asynchronous suite that holds wycl to a host reference on any adapter. `wycl check`, the
//! native tests and the demo page all run it. Its inputs are seeded, so a failure repeats.
//!
//! It is no part of wycl's stable API.

#[macro_use]
mod harness;
mod cases;
mod matrix;
mod reference;

use std::fmt;

use harness::{Bench, Failure};
use wycl::Device;

/// Every built-in operator on every scalar type, and some that do not commute, by name.
///
/// # Errors
/// Only if one cannot be described.
pub fn operators() -> wycl::Result<Vec<(String, wycl_reduce::internal::Spec)>> {
    matrix::subjects()
        .into_iter()
        .map(|subject| Ok((subject.name.clone(), subject.spec()?)))
        .collect()
}

/// How one case ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// All of its checks held.
    Passed,
    /// With what was wrong.
    Failed(String),
    /// With what the adapter lacks.
    NotApplicable(&'static str),
}

impl Outcome {
    /// A line for a report, unless the case called `name` passed.
    pub fn remark(&self, name: &str) -> Option<String> {
        match self {
            Self::Passed => None,
            Self::Failed(cause) => Some(format!("FAILED {name}: {cause}")),
            Self::NotApplicable(feature) => {
                Some(format!("does not apply, without {feature}: {name}"))
            }
        }
    }
}

/// How many cases ended each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub not_applicable: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, failed, not_applicable } = self;
        write!(f, "{passed} passed, {failed} failed, {not_applicable} did not apply")
    }
}

/// Runs the cases whose names contain `filter`; `full` adds the slow ones. After each, `report`
/// gets its name, its outcome and the number of cases in the run.
///
/// # Errors
/// Only if the device cannot be opened.
pub async fn run(
    device: &Device,
    full: bool,
    filter: &str,
    mut report: impl FnMut(&str, &Outcome, usize),
) -> wycl::Result<Tally> {
    let bench = Bench::open(device).await?;
    let mut cases = cases::all();
    cases.retain(|case| (full || !case.is_slow) && case.name.contains(filter));
    let mut tally = Tally::default();
    for case in &cases {
        let (outcome, count) = match (case.run)(&bench).await {
            Ok(()) => (Outcome::Passed, &mut tally.passed),
            Err(Failure::Wrong(cause)) => (Outcome::Failed(cause), &mut tally.failed),
            Err(Failure::Lacks(feature)) => {
                (Outcome::NotApplicable(feature), &mut tally.not_applicable)
            }
        };
        *count += 1;
        report(&case.name, &outcome, cases.len());
    }
    Ok(tally)
}
