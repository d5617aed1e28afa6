//! Submits prepared work, and passes late errors on to what it writes.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::Shared;

use super::encode::encode;
use super::job::{Prepared, Status, Step};
use super::readback::Readback;
use super::timer::Timer;
use super::{Context, Signal, Verdict, lock};
use crate::pending::pending;
use crate::{Event, Pending, Queue, Result};

pub(crate) struct Submission {
    pub(super) index: Option<wgpu::SubmissionIndex>,
    pub(super) verdict: Verdict,
    pub(super) gpu_time: Option<Shared<Pending<Duration>>>,
}

impl Submission {
    pub(crate) fn into_event(self, queue: &Queue) -> Event {
        let done = Signal::for_submission(&queue.context.queue, self.index);
        Event { queue: queue.clone(), done, verdict: self.verdict, gpu_time: self.gpu_time }
    }
}

impl Context {
    pub(crate) fn submit(self: &Arc<Self>, plans: &[&Prepared]) -> Result<Submission> {
        self.submit_and_copy(plans, None)
    }

    /// Submits `plans`, and after them the copy of `readback`.
    pub(super) fn submit_and_copy(
        self: &Arc<Self>,
        plans: &[&Prepared],
        readback: Option<&Readback>,
    ) -> Result<Submission> {
        let statuses = plans.iter().map(|plan| {
            plan.statuses.iter().map(|status| self.readback(&status.storage.buffer, 0..4)).collect()
        });
        let statuses: Vec<Vec<_>> = statuses.collect::<Result<_>>()?;
        let is_timed = self.profiling.load(Ordering::Relaxed)
            && plans
                .iter()
                .flat_map(|plan| &plan.steps)
                .any(|step| matches!(step, Step::Dispatch(_)));
        let timer = is_timed.then(|| Timer::new(self)).transpose()?;

        let (index, submitted) = self.submit_commands(|encoder| {
            encode(plans, encoder, timer.as_ref().map(|timer| &timer.0));
            statuses.iter().flatten().chain(readback).for_each(|readback| readback.encode(encoder));
        })?;

        let mut verdict = Verdict::default();
        for (plan, readbacks) in plans.iter().zip(statuses) {
            let mut own = submitted.clone();
            for (Status { interpret, .. }, readback) in plan.statuses.iter().cloned().zip(readbacks)
            {
                let status = readback.map(index.clone(), bytemuck::pod_read_unaligned)?;
                own.merge(&Verdict::late(pending(async move { interpret(status.await?) })));
            }
            verdict.merge(&propagate(plan, &own));
        }
        verdict.merge(&submitted);
        let gpu_time = timer.map(|timer| timer.into_time(self, index.clone()));
        Ok(Submission { index, verdict, gpu_time })
    }

    /// Submits what `record` encodes, and waits if too much is in flight.
    pub(super) fn submit_commands(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<(Option<wgpu::SubmissionIndex>, Verdict)> {
        let (index, verdict) = self.guarded(|| {
            let mut encoder = self.gpu.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()])
        })?;
        // A browser paces its work by itself.
        #[cfg(not(target_family = "wasm"))]
        {
            let index = index.clone().ok_or_else(|| self.lose(super::context::NO_MORE_WORK))?;
            let bytes = self.fresh_bytes.swap(0, Ordering::Relaxed);
            self.poller.pace(&self.gpu, index, bytes).map_err(|cause| self.lose(&cause))?;
        }
        Ok((index, verdict))
    }

    /// Appends `plan` to an encoder that its owner will submit.
    pub(crate) fn record(
        self: &Arc<Self>,
        plan: &Prepared,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        self.check_alive()?;
        #[cfg(not(target_family = "wasm"))]
        self.count_recorded_pass(encoder)?;
        plan.steps.iter().flat_map(Step::uses).for_each(|(storage, _)| storage.lend());
        encode(&[plan], encoder, None);
        let mut own = Verdict::default();
        for Status { storage, interpret } in plan.statuses.iter().cloned() {
            // Only a read of the result tells that the encoder has been submitted.
            let (context, buffer) = (Arc::clone(self), storage.buffer.clone());
            let check = async move {
                let readback = context.readback(&buffer, 0..4)?;
                let index = context.submit_and_copy(&[], Some(&readback))?.index;
                let status = readback.map(index, bytemuck::pod_read_unaligned)?;
                interpret(status.await?)
            };
            own.merge(&Verdict::deferred(pending(check), &storage.buffer));
        }
        propagate(plan, &own);
        Ok(())
    }
}

/// Joins the verdicts of the plan, its inputs and this run, and sticks that to its outputs.
fn propagate(plan: &Prepared, run: &Verdict) -> Verdict {
    let is_overwritten = |storage| plan.overwritten.iter().any(|other| Arc::ptr_eq(other, storage));
    let is_scratch = |storage| plan.scratch.iter().any(|other| Arc::ptr_eq(other, storage));
    let uses = || plan.steps.iter().flat_map(Step::uses);
    let mut verdict = plan.verdict.clone();
    for (storage, writes) in uses() {
        let is_replaced = is_scratch(storage) || (writes && is_overwritten(storage));
        if !is_replaced {
            verdict.merge(&lock(&storage.verdict));
        }
    }
    verdict.merge(run);
    for (storage, _) in uses().filter(|(_, writes)| *writes) {
        storage.note_write(&verdict, is_overwritten(storage));
    }
    verdict
}
