//! Stays within two limits of Metal's, past which wgpu gives up the device.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{Shared, WeakShared};

use super::{Context, lock};
use crate::backend::Api;
use crate::error::check_limit;
use crate::pending::block_on;
use crate::{Pending, Result};

/// A pass is two command buffers, of which 4,096 may wait to be submitted. This leaves room for
/// about a hundred passes of the device's owner.
const MAX_RECORDED_PASSES: u64 = 1920;
/// Metal has 32 query sets. This leaves half of them to the owner.
const MAX_TIMERS: usize = 16;

#[derive(Default)]
pub(super) struct MetalLimits {
    /// Each pass in an encoder of the owner's holds a clone, until it has run or is dropped.
    recorded_passes: Arc<()>,
    /// The timers that may still hold a query set, oldest first.
    timers: Mutex<VecDeque<WeakShared<Pending<Duration>>>>,
}

impl Context {
    fn metal_limits(&self) -> Option<&MetalLimits> {
        (self.device.api == Api::Metal).then_some(&self.metal_limits)
    }

    /// What a recorded pass must hold on to, if passes are counted.
    pub(crate) fn count_recorded_pass(&self) -> Result<Option<Arc<dyn Send + Sync>>> {
        let Some(MetalLimits { recorded_passes, .. }) = self.metal_limits() else {
            return Ok(None);
        };
        let with_this_one = || Arc::strong_count(recorded_passes) as u64;
        if with_this_one() > MAX_RECORDED_PASSES {
            // Those that are submitted do not count, but only their end tells which they are.
            self.wait_for(None)?;
        }
        check_limit(
            "recorded plans that are not yet submitted",
            with_this_one(),
            MAX_RECORDED_PASSES,
        )?;
        Ok(Some(recorded_passes.clone()))
    }

    pub(super) fn note_timer(&self, time: &Shared<Pending<Duration>>) {
        if let Some(limits) = self.metal_limits() {
            lock(&limits.timers).extend(time.downgrade());
        }
    }

    /// Reads the oldest timer if there are too many. Its event keeps the time, or the error.
    pub(super) fn make_room_for_timer(&self) -> Result<()> {
        let oldest = self.metal_limits().and_then(|limits| {
            let mut timers = lock(&limits.timers);
            if timers.len() >= MAX_TIMERS { timers.pop_front() } else { None }
        });
        match oldest.map(|time| time.upgrade()) {
            Some(Some(time)) => drop(block_on(time)),
            // No event wants it, and wgpu frees it when its submission ends.
            Some(None) => self.wait_for(None)?,
            None => {}
        }
        Ok(())
    }
}
