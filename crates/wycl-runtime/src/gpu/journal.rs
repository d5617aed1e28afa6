//! Works out late errors, by going through the calls on the host in the order in which the device ran them.
//!
//! Each batch is an entry. Once all that may go wrong in it is known, which is usually at once, its
//! calls are *settled*: each takes on the errors of what it read, and passes them to what it wrote.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, MutexGuard};

use foldhash::fast::FixedState;

use super::batch::{Sent, Ticket};
use super::effect::{Effect, History};
use super::log::{Note, Notes};
use super::readback::Readback;
use super::recorded::{Past, Recorded};
use super::{Context, Verdict, lock};
use crate::origin::Mistake;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Journal {
    /// The batches that have yet to be settled.
    entries: VecDeque<Entry>,
    pub(super) recorded: Recorded,
    #[cfg(not(target_family = "wasm"))]
    owed: super::receipts::Owed,
    /// Each buffer that has marks holds a clone.
    token: Arc<()>,
    /// Those of them that the device's owner has, and may wrap again.
    shared: HashMap<u64, Arc<History>, FixedState>,
}

/// One run of some work.
#[derive(Clone)]
pub(super) struct Call {
    pub(super) effect: Arc<Effect>,
    pub(super) verdict: Verdict,
    /// How many it adds to the log.
    pub(super) notes: usize,
    /// Whether it has the next tray of its batch.
    pub(super) has_tray: bool,
    /// Without this, only its verdict matters.
    pub(super) has_run: bool,
}

pub(super) struct Entry {
    pub(super) calls: Vec<Call>,
    pub(super) ticket: Arc<Ticket>,
    /// The log, if the batch ends by emptying it.
    pub(super) log: Option<(Readback, Past)>,
    /// Whether it may have an error even if the batch is accepted. Notes alone give none, or each would call for more.
    pub(super) may_fail: bool,
    #[cfg(not(target_family = "wasm"))]
    pub(super) receipts: u32,
}

impl Journal {
    /// Whether any buffer has a late error, or may turn out to.
    pub(super) fn is_in_doubt(&self) -> bool {
        let is_accepted = |entry: &Entry| matches!(entry.ticket.sent.get(), Some(Ok(sent)) if sent.verdict.has_passed());
        let is_open = self.entries.iter().rev().any(|entry| entry.may_fail || !is_accepted(entry));
        is_open || self.has_marks() || self.recorded.may_report()
    }

    fn has_marks(&self) -> bool {
        Arc::strong_count(&self.token) > 1
    }

    pub(super) fn push(&mut self, entry: Entry) {
        self.entries.push_back(entry);
    }

    /// Forgets the calls of a batch that was refused whole, and whose caller is told so.
    pub(super) fn withdraw(&mut self, ticket: &Arc<Ticket>) {
        let own = self.entries.iter_mut().rfind(|entry| Arc::ptr_eq(&entry.ticket, ticket));
        own.into_iter().for_each(|entry| entry.calls.clear());
    }

    /// Takes note of whether a buffer has marks.
    pub(super) fn review(&mut self, history: &Arc<History>) {
        let is_marked = !lock(&history.marks).is_empty();
        *lock(&history.token) = is_marked.then(|| Arc::clone(&self.token));
        match history.shared.get() {
            Some(memory) if is_marked => drop(self.shared.insert(memory.id, Arc::clone(history))),
            Some(memory) => drop(self.shared.remove(&memory.id)),
            None => {}
        }
    }

    /// How the first batch was sent. A callback may send another, and wait for it, before that is set.
    fn first_sent(&self) -> Option<Result<Sent>> {
        let (first, later) = (self.entries.front()?, self.entries.iter().skip(1));
        let is_overtaken = || later.into_iter().any(|entry| entry.ticket.sent.get().is_some());
        first.ticket.sent.get().cloned().or_else(|| is_overtaken().then(|| Ok(Sent::default())))
    }

    /// Settles `calls`, whose `notes` and `trays` follow each other and whose submission ended in `refusal`. Returns the
    /// errors, by the calls' places.
    fn settle(
        &mut self,
        calls: &[Call],
        [mut notes, mut trays]: [&[Note]; 2],
        refusal: Option<&Error>,
    ) -> Vec<(usize, Mistake)> {
        let mut errors = Vec::new();
        for (place, call) in calls.iter().enumerate() {
            let Call { effect, verdict, notes: count, has_tray, has_run } = call;
            let tray = trays.split_off(..usize::from(*has_tray)).unwrap_or_default();
            let own = notes.split_off(..*count).unwrap_or_default();
            let length = &|note: usize| own.get(note).map(Note::length);
            let is_exposed = *has_run && self.has_marks();
            let fault = |note: &Note| {
                note.fault().map(|(kind, error)| Mistake(error, effect.origin_of(kind)))
            };
            let error = (verdict.known().and_then(Result::err).map(|error| Arc::new(error.into())))
                .or_else(|| is_exposed.then(|| effect.inherited(length)).flatten())
                .or_else(|| {
                    tray.first()
                        .or(own.first())
                        .and_then(fault)
                        .or(refusal.cloned().map(Mistake::from))
                        .map(Arc::new)
                });
            match error {
                Some(error) => {
                    effect.fail(&error, &mut |history| self.review(history));
                    errors.push((place, Mistake::clone(&error)));
                }
                None if is_exposed => effect.succeed(length, &mut |history| self.review(history)),
                None => {}
            }
        }
        errors
    }
}

impl Context {
    /// No call of the back end that may run callbacks can be made while this is held.
    pub(super) fn journal(&self) -> MutexGuard<'_, Journal> {
        lock(&self.journal)
    }

    /// Sticks the error of `verdict`, if it has one, to the outputs of `effect`.
    pub(super) fn fail_with(&self, effect: &Arc<Effect>, verdict: &Verdict) {
        if !verdict.has_passed() {
            let (effect, verdict, ticket) = (effect.clone(), verdict.clone(), Ticket::default());
            let _ = ticket.sent.set(Ok(Sent::default()));
            let calls = vec![Call { effect, verdict, notes: 0, has_tray: false, has_run: false }];
            self.journal().push(Entry {
                calls,
                ticket: Arc::new(ticket),
                log: None,
                may_fail: true,
                #[cfg(not(target_family = "wasm"))]
                receipts: 0,
            });
        }
    }

    /// Settles all batches that can be, with no wait.
    pub(super) fn advance(&self) {
        while let Some(read) = self.settle_first() {
            read.into_iter().for_each(|readback| drop(self.release(readback)));
        }
    }

    /// `None` if there is no first batch, or it cannot be settled yet. Otherwise its log, if that was read.
    fn settle_first(&self) -> Option<Option<Readback>> {
        let journal = &mut *self.journal();
        let (sent, first) = (journal.first_sent()?, journal.entries.front()?);
        let sent = sent.map_or_else(|error| Some(Err(error)), |sent| sent.verdict.known())?;
        first.calls.iter().try_for_each(|call| call.verdict.known().map(drop))?;
        let notes = match (sent, &first.log) {
            (Ok(()), Some((readback, _))) => {
                self.peek(readback, |bytes| Notes::parse(bytes, self.first_note()))?
            }
            (sent, _) => sent.map(|()| Notes::default()),
        };

        #[cfg(not(target_family = "wasm"))]
        let notes = self.check_receipts(&mut journal.owed, first.receipts, notes);

        let Entry { calls, ticket, log, .. } = journal.entries.pop_front()?;
        let (Notes { of_plans, of_calls, of_trays, .. }, refusal) = match notes {
            Ok(notes) => (notes, None),
            Err(error) => (Notes::default(), Some(error)),
        };
        for (number, notes) in of_plans {
            let calls = journal.recorded.see(number, notes.len());
            calls.inspect(|calls| drop(journal.settle(calls, [&notes, &[]], None)));
        }
        let _ = ticket.errors.set(journal.settle(&calls, [&of_calls, &of_trays], refusal.as_ref()));
        Some(log.and_then(|(readback, past)| {
            journal.recorded.end_emptying(past, refusal.is_none());
            refusal.is_none().then_some(readback)
        }))
    }

    /// The first late error of the `calls` of a batch that has been sent.
    pub(crate) async fn outcome(
        self: &Arc<Self>,
        ticket: &Ticket,
        calls: &Range<usize>,
    ) -> Result<()> {
        loop {
            self.advance();
            match ticket.outcome(calls) {
                Some(outcome) => return outcome,
                None => self.wait_for_first().await?,
            }
        }
    }

    #[cfg(not(target_family = "wasm"))]
    async fn wait_for_first(self: &Arc<Self>) -> Result<()> {
        let sent = self.journal().first_sent().and_then(Result::ok);
        // Another thread may be in the midst of mapping the log.
        std::thread::yield_now();
        self.ended(sent.and_then(|sent| sent.submission)).await
    }

    #[cfg(target_family = "wasm")]
    async fn wait_for_first(self: &Arc<Self>) -> Result<()> {
        let (mut verdicts, mut log) = (Vec::new(), None);
        if let Some(Entry { calls, ticket, log: own, .. }) = self.journal().entries.front() {
            verdicts.extend(calls.iter().map(|call| call.verdict.clone()));
            if let Some(Ok(sent)) = ticket.sent.get() {
                verdicts.push(sent.verdict.clone());
                log = own.as_ref().map(|(readback, _)| readback.mapped.clone());
            }
        }
        for verdict in verdicts {
            let _ = verdict.resolve().await;
        }
        futures_util::future::OptionFuture::from(log).await;
        Ok(())
    }
}
