//! Encodes prepared work, submits it, and passes late errors on to what it writes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;

use super::job::{BoundDispatch, Prepared, Status, Step};
use super::readback::Readback;
use super::{Context, Signal, Verdict, lock};
use crate::{Event, Pending, Queue, Result};

pub(crate) struct Submission {
    pub(super) index: Option<wgpu::SubmissionIndex>,
    pub(super) verdict: Verdict,
    pub(super) gpu_time: Option<Pending<Duration>>,
}

impl Submission {
    pub(crate) fn into_event(self, queue: &Queue) -> Event {
        // Off the web, waiting for the index is enough, and a callback could be tied to a later
        // submission of another thread.
        let done = Signal::new(self.index);
        if cfg!(target_family = "wasm") {
            let done = done.clone();
            queue.context.queue.on_submitted_work_done(move || done.fire(Ok(())));
        }
        let gpu_time = self.gpu_time.map(FutureExt::shared);
        Event {
            queue: queue.clone(),
            done: done.fired_by_polling(),
            verdict: self.verdict,
            gpu_time,
        }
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

        let (index, submitted) = self.guarded(|| {
            let mut encoder = self.gpu.create_command_encoder(&Default::default());
            encode(plans, &mut encoder, timer.as_ref().map(|timer| &timer.queries));
            timer.iter().for_each(|timer| timer.resolve(&mut encoder));
            statuses
                .iter()
                .flatten()
                .chain(readback)
                .for_each(|readback| readback.encode(&mut encoder));
            self.queue.submit([encoder.finish()])
        })?;
        let steps = plans.iter().flat_map(|plan| &plan.steps);
        let bytes = steps.flat_map(Step::uses).map(|(storage, _)| storage.take_fresh_bytes()).sum();
        self.pace(index.clone(), bytes)?;

        let mut verdict = Verdict::default();
        for (plan, readbacks) in plans.iter().zip(statuses) {
            let mut own = submitted.clone();
            for (Status { interpret, .. }, readback) in plan.statuses.iter().cloned().zip(readbacks)
            {
                let status = readback.map(index.clone(), bytemuck::pod_read_unaligned)?;
                own.merge(&Verdict::late(
                    Pending::new(async move { interpret(status.await?) }),
                    false,
                ));
            }
            verdict.merge(&propagate(plan, &own));
        }
        verdict.merge(&submitted);
        let gpu_time = timer.map(|timer| timer.read(self, index.clone())).transpose()?;
        Ok(Submission { index, verdict, gpu_time })
    }

    pub(super) fn pace(&self, index: Option<wgpu::SubmissionIndex>, bytes: u64) -> Result<()> {
        self.poller.pace(&self.gpu, index, bytes).map_err(|cause| self.lose(&cause))
    }

    /// Appends `plan` to an encoder that its owner will submit.
    pub(crate) fn record(self: &Arc<Self>, plan: &Prepared, encoder: &mut wgpu::CommandEncoder) {
        plan.scratch.iter().for_each(|storage| storage.leave_pool());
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
            own.merge(&Verdict::late(Pending::new(check), true));
        }
        propagate(plan, &own);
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

/// The steps in an order with the same results and fewer barriers: each goes right after the
/// last step that it conflicts with, so that the plans' first passes run side by side.
fn schedule<'a>(plans: &[&'a Prepared]) -> Vec<&'a Step<BoundDispatch>> {
    let mut steps: Vec<_> =
        plans.iter().flat_map(|plan| &plan.steps).map(|step| (0, step)).collect();
    if plans.len() > 1 {
        #[allow(clippy::mutable_key_type, reason = "a buffer hashes by its identity")]
        let mut latest: HashMap<&wgpu::Buffer, (usize, usize)> = HashMap::new();
        for (level, step) in &mut steps {
            let blocked_until = step.uses().map(|(storage, writes)| {
                let (write, any_use) = latest.get(&storage.buffer).copied().unwrap_or_default();
                if writes { any_use } else { write }
            });
            *level = blocked_until.max().unwrap_or(0) + 1;
            for (storage, writes) in step.uses() {
                let (write, any_use) = latest.entry(&storage.buffer).or_default();
                *any_use = (*any_use).max(*level);
                *write = if writes { *level } else { *write };
            }
        }
        steps.sort_by_key(|(level, _)| *level);
    }
    steps.into_iter().map(|(_, step)| step).collect()
}

fn encode(plans: &[&Prepared], encoder: &mut wgpu::CommandEncoder, timer: Option<&wgpu::QuerySet>) {
    for status in plans.iter().flat_map(|plan| &plan.statuses) {
        encoder.clear_buffer(&status.storage.buffer, 0, Some(4));
    }
    let steps = schedule(plans);
    let is_dispatch = |step: &Step<_>| matches!(step, Step::Dispatch(_));
    let runs = || steps.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b));
    let (passes, mut begun) = (runs().filter(|run| is_dispatch(run[0])).count(), 0);
    for run in runs() {
        if let Step::Copy { from, to } = run[0] {
            let (source, len) = (&from.storage.buffer, from.range.end - from.range.start);
            encoder.copy_buffer_to_buffer(
                source,
                from.range.start,
                &to.storage.buffer,
                to.range.start,
                len,
            );
            continue;
        }
        begun += 1;
        let timestamp_writes = timer.filter(|_| begun == 1 || begun == passes).map(|query_set| {
            wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: (begun == 1).then_some(0),
                end_of_pass_write_index: (begun == passes).then_some(1),
            }
        });
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for step in run {
            if let Step::Dispatch(BoundDispatch { pipeline, bind_group, grid, .. }) = step {
                pass.set_pipeline(&pipeline.compiled);
                pass.set_bind_group(0, bind_group, &[]);
                pass.dispatch_workgroups(grid[0], grid[1], 1);
            }
        }
    }
}

/// Two timestamps on their way to the host.
struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: Readback,
}

impl Timer {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let (queries, _) = context.guarded(|| context.gpu.create_query_set(&descriptor))?;
        let (resolved, _) = context
            .create_buffer(16, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC)?;
        Ok(Self { queries, readback: context.readback(&resolved, 0..16)?, resolved })
    }

    fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        self.readback.encode(encoder);
    }

    fn read(
        self,
        context: &Context,
        index: Option<wgpu::SubmissionIndex>,
    ) -> Result<Pending<Duration>> {
        let nanoseconds_per_tick = f64::from(context.queue.get_timestamp_period());
        self.readback.map(index, move |bytes| {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
            Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_per_tick) as u64)
        })
    }
}
