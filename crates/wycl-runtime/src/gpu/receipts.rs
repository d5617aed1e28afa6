//! Finds out that the system has killed some work, where the back end takes that for done.
//!
//! Each pass ends with a *receipt*, which is a dispatch that steps a word of the log. Whatever reaches the host comes with
//! that word, so a pass that was cut short shows, and so does a staging buffer that was never written.

use std::sync::{Mutex, OnceLock};

use super::log::{Notes, RECEIPTS_WORD};
use super::submission::Submission;
use super::work::Step;
use super::{Arguments, Context, Job, Params, lock};
use crate::backend::Command;
use crate::raw::Runtime;
use crate::workarounds::Workaround;
use crate::{Queue, Result};

/// With 1, the old content of a staging buffer might well pass for the count.
const STEP: u32 = 0x9e37_79b9;
const KILLED: &str =
    "the system killed some of its work, as it does when a kernel runs for too long";

#[derive(Default)]
pub(crate) struct Receipts {
    /// Set by the first call on a device that needs them.
    step: OnceLock<Step>,
    pub(crate) killed: Mutex<Option<Killed>>,
}

/// What a test leaves out of the last submission of a batch.
#[derive(Clone, Copy, Debug)]
pub enum Killed {
    /// Its copies still run.
    Dispatches,
    /// All of it.
    Everything,
}

/// What the log's word should be, after the batches that have been settled.
#[derive(Default)]
pub(super) struct Owed {
    word: u32,
    /// The receipts of refused batches, of which any number may have run.
    doubtful: u32,
}

fn is_dispatch(command: &Command) -> bool {
    matches!(command, Command::Dispatch { .. })
}

impl Queue {
    pub(super) fn prepare_receipts(&self) -> Result<()> {
        if !self.context.needs(Workaround::Receipts) || self.context.receipts.step.get().is_some() {
            return Ok(());
        }
        let pipeline = self.pipeline("receipt", wycl_shaders::runtime::RECEIPT, &|_, kernel| {
            kernel.set("PLACE", RECEIPTS_WORD as u32);
            kernel.set("STEP", STEP);
            Ok(())
        })?;
        let (mut job, mut arguments) = (Job::new(self), Arguments::default());
        arguments.bind("head", self.context.faults()?);
        job.dispatch(pipeline, &Params::new(1, 1), arguments)?;
        let step = job.into_work(true)?.steps.remove(0);
        self.context.receipts.step.get_or_init(|| step);
        Ok(())
    }
}

impl Receipts {
    /// Ends each pass with a receipt, and returns their number. A submission of copies alone gets one too, or the log that
    /// it fetches could not be told from the one before.
    pub(super) fn ask_for(&self, submissions: &mut [Submission]) -> u32 {
        let Some(Step { command: receipt, .. }) = self.step.get() else { return 0 };
        let mut count = 0;
        for Submission { commands, .. } in submissions {
            let ends_pass = |&n: &usize| {
                is_dispatch(&commands[n - 1]) && !commands.get(n).is_some_and(is_dispatch)
            };
            let mut places: Vec<_> = (1..=commands.len()).rev().filter(ends_pass).collect();
            if places.is_empty() {
                places.push(0);
            }
            count += places.len() as u32;
            places.into_iter().for_each(|place| commands.insert(place, receipt.clone()));
        }
        count
    }

    pub(super) fn kill_if_told(&self, submissions: &mut [Submission]) {
        let Some(Submission { commands, .. }) = submissions.last_mut() else { return };
        match lock(&self.killed).take() {
            Some(Killed::Dispatches) => commands.retain(|command| !is_dispatch(command)),
            Some(Killed::Everything) => commands.clear(),
            None => {}
        }
    }
}

impl Context {
    /// The `notes` of a batch that has asked for so many `receipts`, unless any are missing. Nobody knows then which
    /// buffers were written, so the device is given up.
    pub(super) fn check_receipts(
        &self,
        owed: &mut Owed,
        receipts: u32,
        notes: Result<Notes>,
    ) -> Result<Notes> {
        let after = |word: u32, count: u32| word.wrapping_add(count.wrapping_mul(STEP));
        let notes =
            notes.inspect_err(|_| owed.doubtful = owed.doubtful.saturating_add(receipts))?;
        owed.word = after(owed.word, receipts);
        if let Some(word) = notes.receipts.filter(|_| receipts > 0) {
            if !(0..=owed.doubtful).any(|more| after(owed.word, more) == word) {
                return Err(self.lose(KILLED));
            }
            *owed = Owed { word, doubtful: 0 };
        }
        Ok(notes)
    }
}
