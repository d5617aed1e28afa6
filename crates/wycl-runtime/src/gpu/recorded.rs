//! Keeps count of recorded plans, which run when the device's owner submits them, or never.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use foldhash::fast::FixedState;

use super::journal::Call;
use super::schedule::Schedule;
use super::work::Step;
use super::{Context, Job, Verdict, Work, lock};
use crate::Result;
use crate::backend::Command;
use crate::error::check_limit;

/// What recorded commands hold on to, until they have run or are dropped.
pub(crate) type InUse = Vec<Arc<dyn Send + Sync>>;

/// The step by which a recorded plan says that it has run, and the calls that it stands for.
pub(crate) struct Stamp {
    step: Step,
    calls: Arc<[Call]>,
    reports: bool,
    life: Arc<Life>,
}

/// Ends when no plan or encoder can put a stamp's number in the log any more.
struct Life {
    number: u32,
    /// Those of one run, with the stamp itself.
    notes: u64,
    is_recorded: AtomicBool,
    ended: Arc<Ended>,
}

/// Ends when one recording has run, or never will.
struct Recording(Arc<Life>);

/// What has ended. wgpu's callbacks hold this, so it holds none of wgpu's objects.
#[derive(Default)]
struct Ended {
    notes: AtomicU64,
    stamps: Mutex<Vec<u32>>,
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.0.ended.notes.fetch_add(self.0.notes, Ordering::Relaxed);
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        if *self.is_recorded.get_mut() {
            lock(&self.ended.stamps).push(self.number);
        }
    }
}

/// The plans that have been recorded. All counts are of their notes, since the queue was made.
#[derive(Default)]
pub(super) struct Recorded {
    calls: HashMap<u32, Arc<[Call]>, FixedState>,
    count: u64,
    count_when_emptied: u64,
    /// Those that were read from the log, and those that had ended when it was last emptied.
    seen: u64,
    forgotten: u64,
    /// Whether any of the others may find a fault.
    may_report: bool,
    ended: Arc<Ended>,
}

/// What had ended when the log was emptied, and so is done with once that has been read.
pub(super) struct Past {
    notes: u64,
    stamps: Vec<u32>,
}

impl Recorded {
    /// The most notes that the log has of them, or may yet get.
    pub(super) fn waiting(&self) -> u64 {
        self.count.saturating_sub(self.seen.max(self.forgotten))
    }

    pub(super) fn may_report(&self) -> bool {
        self.may_report && self.waiting() > 0
    }

    /// Whether to empty the log though no error is in question: to make room, or to let go of buffers.
    pub(super) fn is_due(&self, max_notes: u64) -> bool {
        self.count - self.count_when_emptied > max_notes / 2 || !lock(&self.ended.stamps).is_empty()
    }

    pub(super) fn start_emptying(&mut self) -> Past {
        self.count_when_emptied = self.count;
        let stamps = std::mem::take(&mut *lock(&self.ended.stamps));
        Past { stamps, notes: self.ended.notes.load(Ordering::Relaxed) }
    }

    /// The calls of a plan whose stamp has been read, after so many `notes`.
    pub(super) fn see(&mut self, number: u32, notes: usize) -> Option<Arc<[Call]>> {
        self.seen += notes as u64 + 1;
        self.calls.get(&number).cloned()
    }

    /// Unless the log `was_read`, it still has its notes.
    pub(super) fn end_emptying(&mut self, past: Past, was_read: bool) {
        if was_read {
            self.forgotten = past.notes;
            past.stamps.iter().for_each(|number| drop(self.calls.remove(number)));
        } else {
            lock(&self.ended.stamps).extend(past.stamps);
        }
    }

    fn add(&mut self, Stamp { calls, reports, life, .. }: &Stamp) -> Recording {
        self.may_report = self.may_report() || *reports;
        self.count += life.notes;
        if !life.is_recorded.swap(true, Ordering::Relaxed) {
            self.calls.insert(life.number, Arc::clone(calls));
        }
        Recording(Arc::clone(life))
    }
}

impl Job {
    /// Its work, which can run at any time and again. If the queue's plans can be recorded, also the stamp for a
    /// plan of some `earlier` works and then this one.
    pub(crate) fn into_stamped_work<'a>(
        mut self,
        earlier: impl Iterator<Item = &'a Work> + Clone,
    ) -> Result<(Work, Option<Arc<Stamp>>)> {
        static STAMPS: AtomicU32 = AtomicU32::new(0);
        if !self.queue.context.is_adopted() {
            return Ok((self.into_work(true)?, None));
        }
        let number = STAMPS.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1;
        let ended = Arc::clone(&self.queue.context.journal().recorded.ended);
        let earlier_notes = earlier.clone().map(|work| work.notes).sum::<usize>();
        self.stamp = Some((number, earlier_notes as u32));
        let mut work = self.into_work(true)?;
        let step = work.steps.pop().expect("the stamp comes last");

        let call = |work: &Work| Call { verdict: Verdict::default(), ..work.call(true) };
        let calls = earlier.clone().map(call).chain([call(&work)]).collect();
        let reports = work.reports || earlier.into_iter().any(|work| work.reports);
        let notes = (earlier_notes + work.notes + 1) as u64;
        let life = Arc::new(Life { number, notes, is_recorded: false.into(), ended });
        Ok((work, Some(Arc::new(Stamp { step, calls, reports, life }))))
    }
}

impl Context {
    /// Gives `encode` the commands of `works`, for an encoder that the device's owner will submit.
    pub(crate) fn record<'a>(
        self: &Arc<Self>,
        works: impl Iterator<Item = &'a Work> + Clone,
        (stamp, schedule): (&Stamp, Option<&Schedule>),
        encode: &mut dyn FnMut(&[&Command]),
    ) -> Result<InUse> {
        self.check_alive()?;
        // The log is not emptied between the check of its room and the count.
        let order = self.order.take();
        self.make_room_in_log(stamp.life.notes)?;
        let mut in_use: InUse = vec![Arc::new(self.journal().recorded.add(stamp))];
        drop(order);

        let mut steps = Vec::new();
        for work in works {
            // A browser drops an encoder that has invalid work, and so its stamp too.
            self.fail_with(&work.effect, &work.verdict);
            in_use.extend(work.lease.clone().map(|lease| lease as _));
            steps.extend(&work.steps);
        }
        schedule.inspect(|schedule| schedule.apply(&mut steps));
        steps.push(&stamp.step);
        steps.iter().flat_map(|step| &step.uses).for_each(|(memory, _)| memory.lend());
        encode(&steps.into_iter().map(|step| &step.command).collect::<Vec<_>>());
        Ok(in_use)
    }

    fn make_room_in_log(self: &Arc<Self>, notes: u64) -> Result<()> {
        self.advance();
        let (limit, needed) = (self.max_notes(), || self.journal().recorded.waiting() + notes);
        #[cfg(not(target_family = "wasm"))]
        if needed() > limit {
            // The first wait ends the recordings that have been submitted, and the second forgets them.
            for _ in 0..2 {
                self.wait_for(self.submit_to_empty_log()?.submission.as_ref())?;
                self.advance();
            }
        }
        if self.journal().recorded.is_due(limit) {
            self.submit_to_empty_log()?;
        }
        check_limit("recorded plans, checks and lengths that wait to run", needed(), limit)
    }
}
