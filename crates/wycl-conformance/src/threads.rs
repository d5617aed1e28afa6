//! Runs cases side by side. Their time goes into compiling, which drivers do on the caller's thread.

use std::sync::Mutex;

use wycl::Device;
use wycl_runtime::internal::block_on;

use crate::harness::{Bench, Case, IS_REHEARSAL};
use crate::{Outcome, Selection, Tally};

/// A queue keeps 512 pipelines, and each thread's subject needs a few dozen.
const MAX_THREADS: usize = 16;

/// As [`run`](crate::run), but on every core.
///
/// # Errors
/// Only if the device cannot be opened.
pub fn run_on_threads(
    device: &Device,
    selection: &Selection,
    report: impl FnMut(&str, &Outcome, usize) + Send,
) -> wycl::Result<Tally> {
    side_by_side(device, selection, false, report)
}

/// Makes the calls of the selected cases and ignores their results, so that a device that runs
/// nothing is given every shader. A case fails only if a call that should work returns an error.
///
/// # Errors
/// Only if the device cannot be opened.
pub fn rehearse(
    device: &Device,
    selection: &Selection,
    report: impl FnMut(&str, &Outcome, usize) + Send,
) -> wycl::Result<Tally> {
    side_by_side(device, selection, true, report)
}

fn side_by_side(
    device: &Device,
    selection: &Selection,
    is_rehearsal: bool,
    report: impl FnMut(&str, &Outcome, usize) + Send,
) -> wycl::Result<Tally> {
    let (bench, cases) = (block_on(Bench::open(device))?, selection.cases());
    let (mut tally, mut report) = (Tally::default(), report);
    let record = Mutex::new(|case: &Case, outcome: Outcome| {
        tally.count(&outcome);
        report(&case.name, &outcome, cases.len());
    });
    let subjects = || cases.chunk_by(|a, b| a.subject == b.subject);
    let alone = Mutex::new(subjects().filter(|cases| cases[0].subject.is_none()));
    // The subjects that are slowest to compile come last in the list.
    let together = Mutex::new(subjects().rev().filter(|cases| cases[0].subject.is_some()));

    let work_through = |subjects: &Mutex<dyn Iterator<Item = &[Case]> + Send>| {
        IS_REHEARSAL.set(is_rehearsal);
        for case in std::iter::from_fn(|| subjects.lock().ok()?.next()).flatten() {
            let outcome = block_on(case.run_on(&bench));
            record.lock().into_iter().for_each(|mut record| record(case, outcome.clone()));
        }
        IS_REHEARSAL.set(false);
    };
    work_through(&alone);
    on_all_cores(device, || work_through(&together));
    Ok(tally)
}

/// Does `work` once on each of as many threads as suit `device`.
pub(crate) fn on_all_cores(device: &Device, work: impl Fn() + Sync) {
    // GL has one context, which wgpu does not share well.
    let cores = std::thread::available_parallelism().ok().filter(|_| device.backend() != "gl");
    std::thread::scope(|scope| {
        for _ in 1..cores.map_or(1, usize::from).min(MAX_THREADS) {
            scope.spawn(&work);
        }
        work();
    });
}
