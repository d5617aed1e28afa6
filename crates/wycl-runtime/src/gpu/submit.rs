//! Adds work to the queue, and passes late errors from what it reads to what it writes.

use std::sync::Arc;

use super::batch::{Appended, Due, Mapping};
use super::marks::Extent;
use super::schedule::{Schedule, reorder};
use super::work::{Access, Step};
use super::{Context, Storage, Verdict, Work, lock};
use crate::backend::Command;
use crate::{Event, Queue, Result};

/// What recorded commands hold on to, until they have run or are dropped.
pub(crate) type InUse = Vec<Arc<dyn Send + Sync>>;

/// The steps around one run of some work, which find out whether its input was bad.
#[derive(Default)]
pub(super) struct Checks {
    pub(super) before: Vec<Step>,
    pub(super) after: Vec<Step>,
    /// A copy that can wait for the end of the batch, and the status word that it reads.
    pub(super) last: Option<(Command, Arc<Storage>)>,
    pub(super) verdict: Verdict,
}

/// The late errors that a call's outputs had before it.
struct EarlierErrors<'a>(Vec<(&'a Storage, Extent, Verdict)>);

impl<'a> EarlierErrors<'a> {
    fn of(works: &[&'a Work]) -> Self {
        let mut errors = Vec::new();
        for Access { storage, extent, .. } in works.iter().flat_map(|work| work.writes()) {
            lock(&storage.marks).verdicts(extent, &mut |extent, verdict| {
                errors.push((&**storage, extent, verdict.clone()));
            });
        }
        Self(errors)
    }

    fn restore(&self, works: &[&Work]) {
        for Access { storage, extent, .. } in works.iter().flat_map(|work| work.writes()) {
            lock(&storage.marks).verdicts(extent, &mut |_, verdict| *verdict = Verdict::default());
        }
        for (storage, extent, verdict) in &self.0 {
            lock(&storage.marks).add(extent, verdict);
        }
    }
}

impl Queue {
    /// Runs `works` in order, as one call.
    pub(crate) fn run_works(&self, works: &[&Work]) -> Result<Event> {
        self.submit_work(works, Vec::new(), if works.len() > 1 { reorder } else { |_| () })
    }

    /// `reorder` is given the steps of all the works.
    pub(super) fn submit_work(
        &self,
        works: &[&Work],
        mut mappings: Vec<Mapping>,
        reorder: fn(&mut Vec<&Step>),
    ) -> Result<Event> {
        let context = &**self.context;
        context.check_alive()?;
        let mut commands = works.iter().flat_map(|work| &work.steps).map(|step| &step.command);
        let is_timed = context.is_profiling()
            && commands.any(|command| matches!(command, Command::Dispatch { .. }))
            && works.iter().all(|work| work.steps.iter().all(|step| step.uniforms.is_none()));
        let timer = is_timed.then(|| context.create_timer()).transpose()?;
        // A browser may yet find work invalid, and would then drop all that shares its submission.
        let goes_alone = is_timed || works.iter().any(|work| !work.verdict.has_passed());

        let order = context.order.take();
        let checks = works.iter().map(|work| context.checks(work, &mut mappings));
        let checks = checks.collect::<Result<Vec<_>>>()?;
        if goes_alone {
            context.flush()?;
        }
        // In a browser, sending does not fail at once.
        let earlier = (!cfg!(target_family = "wasm")).then(|| EarlierErrors::of(works));
        let (mut steps, mut verdict) = (Vec::new(), Verdict::default());
        for (work, checks) in works.iter().zip(&checks) {
            verdict.merge(&context.pass_on(work, &checks.verdict));
            steps.extend(checks.before.iter().chain(&work.steps).chain(&checks.after));
        }
        reorder(&mut steps);
        let Appended { ticket, due, is_atomic } =
            context.append(works, &steps, &checks, mappings, timer.clone());
        let is_urgent = goes_alone || works.iter().any(|work| work.is_urgent);
        if let Err(error) = context.send_in_time(if is_urgent { Due::Now } else { due }) {
            earlier.filter(|_| is_atomic).inspect(|earlier| earlier.restore(works));
            return Err(error);
        }
        drop(order);

        let gpu_time = timer.and_then(|timer| self.gpu_time(timer, &ticket));
        Ok(Event { queue: self.clone(), ticket, verdict, gpu_time })
    }
}

impl Context {
    /// Gives `encode` the commands of `works`, for an encoder that the device's owner will submit.
    pub(crate) fn record<'a>(
        self: &Arc<Self>,
        works: impl Iterator<Item = &'a Work> + Clone,
        schedule: Option<&Schedule>,
        encode: &mut dyn FnMut(&[&Command]),
    ) -> Result<InUse> {
        self.check_alive()?;
        let (mut in_use, mut checks, mut steps) = (InUse::new(), Vec::new(), Vec::new());
        let order = self.order.take();
        if let Some(ledger) = self.ledger.get() {
            for work in works.clone() {
                checks.push(self.recorded_checks(ledger, work, &mut in_use)?);
            }
        }
        for (n, work) in works.enumerate() {
            self.pass_on(work, &Verdict::default());
            in_use.extend(work.lease.clone().map(|lease| lease as _));
            steps.extend(work.steps.iter().chain(checks.get(n).into_iter().flatten()));
        }
        drop(order);
        steps.iter().flat_map(|step| &step.uses).for_each(|(memory, _)| memory.lend());
        // It was made without checks, which must follow the steps that they are about.
        if let Some(schedule) = schedule.filter(|schedule| schedule.len() == steps.len()) {
            schedule.apply(&mut steps);
        }
        encode(&steps.into_iter().map(|step| &step.command).collect::<Vec<_>>());
        Ok(in_use)
    }

    /// Joins the verdicts of the work, its inputs and this `run`, and sticks that to its outputs.
    fn pass_on(&self, work: &Work, run: &Verdict) -> Verdict {
        let mut verdict = work.verdict.clone();
        for access in &work.accesses {
            lock(&access.storage.marks).read(&access.extent, &mut verdict);
        }
        verdict.merge(run);
        for access in &work.overwritten {
            lock(&access.storage.marks).replace(&access.extent);
        }
        if !verdict.has_passed() {
            work.writes().for_each(|access| self.mark(&access.storage, &access.extent, &verdict));
        }
        verdict
    }

    pub(super) fn mark(&self, storage: &Arc<Storage>, extent: &Extent, verdict: &Verdict) {
        lock(&storage.marks).add(extent, verdict);
        self.remember(storage);
    }
}
