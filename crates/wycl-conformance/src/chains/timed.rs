//! Runs chains on every core, for as long as one asks.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use wycl::Device;
use wycl_runtime::internal::block_on;

use super::theme::SEEDS;
use super::{Coverage, owner, run};
use crate::harness::Bench;
use crate::threads::on_all_cores;

/// Runs the chain of `first_seed`, and then those of later seeds until `duration` has passed or one does not match
/// the model. Returns how much matched, and a report of the first that did not.
///
/// # Errors
/// Only if the device cannot be opened.
pub fn run_chains(
    device: &Device,
    first_seed: u64,
    duration: Duration,
) -> wycl::Result<(Coverage, Option<String>)> {
    let bench = block_on(Bench::open(device))?;
    let (adopted, start) = (owner::adopt(&bench.native)?, Instant::now());
    let (next_theme, found) =
        (AtomicU64::new(first_seed / SEEDS), Mutex::new((Coverage::default(), None)));
    on_all_cores(device, || {
        // Each thread takes whole themes, and so compiles other shaders than the rest.
        let themes = std::iter::repeat_with(|| {
            next_theme.fetch_add(1, Ordering::Relaxed).wrapping_mul(SEEDS)
        });
        let seeds = themes.flat_map(|first| (0..SEEDS).map(move |n| first.wrapping_add(n)));
        for seed in seeds.skip_while(|seed| (first_seed / SEEDS * SEEDS..first_seed).contains(seed))
        {
            if seed != first_seed && start.elapsed() >= duration {
                return;
            }
            let outcome = block_on(run(&bench, &adopted, seed));
            let (coverage, mismatch) = &mut *found.lock().unwrap_or_else(PoisonError::into_inner);
            match outcome {
                Ok(more) => coverage.add(more),
                Err(report) => drop(mismatch.get_or_insert(report)),
            }
            if mismatch.is_some() {
                return;
            }
        }
    });
    Ok(found.into_inner().unwrap_or_else(PoisonError::into_inner))
}
