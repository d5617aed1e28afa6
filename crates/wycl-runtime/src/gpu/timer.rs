//! Timestamps for the start and the end of a call's kernels.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Shared;

use super::job::Draft;
use super::work::Step;
use super::{Context, Job, Ticket};
use crate::backend::{Command, Handle, Role};
use crate::pending::pending;
use crate::{Pending, Queue, Result};

impl Context {
    pub(crate) fn set_profiling(&self, is_on: bool) {
        self.is_profiling.store(is_on, Ordering::Release);
    }

    pub(super) fn is_profiling(&self) -> bool {
        self.is_profiling.load(Ordering::Acquire)
    }

    pub(super) fn create_timer(&self) -> Result<Handle> {
        #[cfg(not(target_family = "wasm"))]
        self.make_room_for_timer()?;
        Ok(self.guarded(|backend| backend.create_timer())?.0)
    }
}

impl Queue {
    pub(super) fn gpu_time(
        &self,
        timer: Handle,
        ticket: &Arc<Ticket>,
    ) -> Shared<Pending<Duration>> {
        let time = pending(self.clone().read_timer(timer, Arc::clone(ticket))).shared();
        #[cfg(not(target_family = "wasm"))]
        self.context.note_timer(&time);
        time
    }

    async fn read_timer(self, timer: Handle, ticket: Arc<Ticket>) -> Result<Duration> {
        // Metal gives zeros for timestamps that are resolved before their submission has ended.
        self.context.ended(self.context.sent(&ticket)?.submission).await?;
        let (mut job, resolved) =
            (Job::new(&self), self.context.create_buffer(16, Role::Timestamps)?);
        let command = Command::ReadTimer { timer, to: resolved.handle.clone() };
        job.drafts.push(Draft::Ready(Step {
            reports: false,
            command,
            uses: Vec::new(),
            uniforms: None,
            elements: 0,
        }));
        let readback = job.read_back(&resolved, 0..16)?;
        let incoming = job.run_with(readback)?;
        incoming.arrive().await?;
        let [start, end] = incoming.read(bytemuck::pod_read_unaligned::<[u64; 2]>)?;
        let nanoseconds_per_tick = f64::from(self.context.backend.nanoseconds_per_tick());
        Ok(Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_per_tick) as u64))
    }
}
