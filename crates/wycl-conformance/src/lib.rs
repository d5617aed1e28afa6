//! One asynchronous suite that holds wycl to a host reference on any adapter. `wycl check`, the
//! native tests and the demo page all run it. Its inputs are seeded, so a failure repeats.
//!
//! It is no part of wycl's stable API.

#[macro_use]
mod harness;
mod cases;
mod chains;
mod matrix;
mod reference;
#[cfg(not(target_family = "wasm"))]
mod threads;

use std::fmt;

pub use cases::options::table_of_options;
pub use chains::Coverage;
#[cfg(not(target_family = "wasm"))]
pub use chains::run_chains;
use harness::{Bench, Case};
#[cfg(not(target_family = "wasm"))]
pub use threads::{rehearse, run_on_threads};
use wycl::Device;

/// Every built-in operator on every scalar type, and some that do not commute, by name.
///
/// # Errors
/// Only if one cannot be described.
pub fn operators() -> wycl::Result<Vec<(String, wycl_engine::internal::Spec)>> {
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

impl Tally {
    fn count(&mut self, outcome: &Outcome) {
        *match outcome {
            Outcome::Passed => &mut self.passed,
            Outcome::Failed(_) => &mut self.failed,
            Outcome::NotApplicable(_) => &mut self.not_applicable,
        } += 1;
    }
}

/// The cases whose outcome depends on the back end: those that call the graphics API in each way that wycl does,
/// those of users' WGSL, and one for each kernel.
const BRIEF: &[&str] = &[
    "buffers:",
    "calls:",
    "sharing:",
    "late_errors:",
    "frames:",
    "textures:",
    "embedding:",
    "messages:",
    "portability:",
    "kernels:",
    "accessors:",
    "rust_memory: fields",
    "rust_workgroup: tiles",
    "loops: that are long",
    "atomics:",
    "groups: votes",
    "groups: bools",
    "stored: in place",
    "lengths: within segments",
    "look_back: a plan repeats",
    "extremes:",
    "indices: of every type",
    "searches: find both sides",
    "excuses: where a part",
    "known answers",
    "random: words",
    "random: samples refuse",
];

/// Which cases to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Whether the slow cases are among them.
    pub full: bool,
    /// Whether only those that depend on the back end are.
    pub brief: bool,
    /// If there are any, a case's name must contain one of these.
    pub only: Vec<String>,
    /// How often each runs again, which may bring out a race.
    pub reruns: usize,
}

impl Selection {
    /// A text of `only` that selects no case.
    pub fn idle_text(&self) -> Option<&str> {
        let cases = self.cases();
        let is_idle = |text: &&str| !cases.iter().any(|case| case.name.contains(text));
        self.only.iter().map(String::as_str).find(is_idle)
    }

    fn cases(&self) -> Vec<Case> {
        let is_named =
            |name: &str| self.only.is_empty() || self.only.iter().any(|text| name.contains(text));
        let is_selected = |(_, case): &(_, Case)| {
            (self.full || !case.is_slow)
                && is_named(&case.name)
                && (!self.brief || BRIEF.iter().any(|text| case.name.contains(text)))
        };
        let once = |_| cases::all().into_iter().enumerate().filter(is_selected);
        let mut cases = Vec::from_iter((0..=self.reruns).flat_map(once));
        // A case's runs follow each other, while its pipelines are still kept.
        cases.sort_by_key(|(place, _)| *place);
        cases.into_iter().map(|(_, case)| case).collect()
    }
}

/// Runs the selected cases one after another. After each, `report` gets its name, its outcome and
/// the number of cases in the run.
///
/// # Errors
/// Only if the device cannot be opened.
pub async fn run(
    device: &Device,
    selection: &Selection,
    mut report: impl FnMut(&str, &Outcome, usize),
) -> wycl::Result<Tally> {
    let (bench, cases, mut tally) =
        (Bench::open(device).await?, selection.cases(), Tally::default());
    for case in &cases {
        let outcome = case.run_on(&bench).await;
        tally.count(&outcome);
        report(&case.name, &outcome, cases.len());
    }
    Ok(tally)
}
