//! Lets calls share submissions, each of which costs more than a small kernel does.
//!
//! A call starts at once if the device has been idle, and otherwise joins the open batch. That is sent
//! when it is full, when the device is about to run dry, and when a result is waited for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::ThreadId;

use foldhash::fast::FixedState;

use super::arguments::TRAY_PARAMETER;
use super::bind::BINDING_ALIGNMENT;
use super::context::NO_MORE_WORK;
use super::journal::{Call, Entry};
use super::log::tray_start;
use super::storage::Memory;
use super::submission::Submission;
use super::turn::Turns;
use super::work::Step;
use super::{Context, Verdict, Work, lock};
use crate::backend::{Api, Callback, Command, Handle, Role};
use crate::origin::Mistake;
use crate::{Error, Result};

const SHARED_UNIFORM_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub(super) struct Batcher {
    open: Mutex<Open>,
    /// Held while a batch is sent, so that batches keep their order.
    sending: Turns,
    /// The rest of the batch that is being sent. A call from a callback sends it before its own.
    #[cfg(not(target_family = "wasm"))]
    unsent: Mutex<std::collections::VecDeque<Action>>,
    latest: Mutex<Option<Handle>>,
    /// The thread of each call of [`Queue::batch`](crate::Queue::batch) that has yet to return.
    holds: Mutex<Vec<ThreadId>>,
    /// The parameters and constants of all ordinary calls. Writes to it are in the queue's order,
    /// so it can start afresh at any time.
    uniforms: OnceLock<Arc<Memory>>,
    #[cfg(target_family = "wasm")]
    in_flight: std::sync::atomic::AtomicUsize,
}

#[derive(Default)]
struct Open {
    batch: Option<Batch>,
    /// Where the shared uniform buffer holds these bytes, once all batches so far are sent.
    uniform_places: HashMap<Vec<u8>, u32, FixedState>,
    uniforms_end: usize,
}

#[derive(Default)]
struct Batch {
    /// One, unless a call is long.
    submissions: Vec<Submission>,
    commands: usize,
    bytes: u64,
    elements: u64,
    calls: Vec<Call>,
    /// What those add to the log.
    notes: u64,
    trays: u64,
    /// Whether any of its calls may have an error of its own.
    may_fail: bool,
    /// Whether it must empty the log, though no error is in question.
    empties_log: bool,
    /// Whether the driver will compile one of its pipelines as it runs.
    compiles: bool,
    mappings: Vec<Mapping>,
    /// In a browser, dropping these would destroy them.
    memories: Vec<Arc<Memory>>,
    /// Keeps plans' constants from being overwritten before the batch is sent.
    leases: Vec<Arc<()>>,
    /// Whether it has a call from outside [`Queue::batch`](crate::Queue::batch), which must start
    /// whatever the program does next.
    is_due: bool,
    ticket: Arc<Ticket>,
}

enum Action {
    Submit(Submission),
    Map(Mapping),
}

/// A buffer to map once the commands that use it are submitted.
pub(crate) struct Mapping {
    pub(super) memory: Arc<Memory>,
    pub(super) role: Role,
    pub(super) len: u64,
    pub(super) done: Box<dyn Callback>,
}

/// What became of a batch.
#[derive(Default)]
pub(crate) struct Ticket {
    pub(super) sent: OnceLock<Result<Sent>>,
    /// Once it is settled, the late errors of its calls, by their places.
    pub(super) errors: OnceLock<Vec<(usize, Mistake)>>,
}

impl Ticket {
    /// The first late error of these `calls`, once that is known.
    pub(crate) fn outcome(&self, calls: &Range<usize>) -> Option<Result<()>> {
        let own = self.errors.get()?.iter().find(|(place, _)| calls.contains(place));
        Some(own.map_or(Ok(()), |(_, error)| Err(error.clone().into())))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Sent {
    pub(crate) submission: Option<Handle>,
    pub(crate) verdict: Verdict,
}

impl Open {
    /// The offsets of a dispatch's `uniforms`, which are added unless they are there already.
    fn place(
        &mut self,
        uniforms: [&[u8]; 2],
        capacity: usize,
        submissions: &mut Vec<Submission>,
    ) -> [u32; 2] {
        if let [Some(params), Some(constants)] =
            uniforms.map(|bytes| self.uniform_places.get(bytes))
        {
            return [*params, *constants];
        }
        let aligned = |len: usize| len.next_multiple_of(BINDING_ALIGNMENT as usize);
        if aligned(self.uniforms_end) + aligned(uniforms[0].len()) + uniforms[1].len() > capacity {
            self.forget_uniforms();
            submissions.push(Submission::default());
        }
        let submission = submissions.last_mut().expect("a batch has a submission");
        uniforms.map(|bytes| {
            *self.uniform_places.entry(bytes.into()).or_insert_with(|| {
                let start = aligned(self.uniforms_end);
                if submission.uniforms.is_empty() {
                    submission.uniforms_at = start;
                }
                submission.uniforms.resize(start - submission.uniforms_at, 0);
                submission.uniforms.extend(bytes);
                self.uniforms_end = start + bytes.len();
                start as u32
            })
        })
    }

    fn forget_uniforms(&mut self) {
        self.uniform_places.clear();
        self.uniforms_end = 0;
    }
}

impl Context {
    pub(super) fn shared_uniforms(self: &Arc<Self>) -> Result<Arc<Memory>> {
        if let Some(memory) = self.batcher.uniforms.get() {
            return Ok(Arc::clone(memory));
        }
        let size = SHARED_UNIFORM_BYTES.min(self.capabilities.max_buffer_bytes & !15);
        let memory = self.create_buffer(size, Role::Data)?;
        Ok(Arc::clone(self.batcher.uniforms.get_or_init(|| memory)))
    }

    /// Adds the `steps` of `works` to the open batch.
    pub(super) fn append(
        &self,
        works: &[&Work],
        steps: &[&Step],
        calls: Vec<Call>,
        mappings: Vec<Mapping>,
        timer: Option<Handle>,
    ) -> Appended {
        let is_held = lock(&self.batcher.holds).iter().any(is_this_thread);
        let mut open = lock(&self.batcher.open);
        let mut batch = open.batch.take().unwrap_or_else(Batch::opened);
        let capacity = self.batcher.uniforms.get().map_or(0, |memory| memory.size as usize);
        let budget = self.budget();
        // Only a call by itself takes a tray.
        let tray = works.iter().any(|work| work.takes_tray).then(|| tray_start(batch.trays));
        batch.trays += u64::from(tray.is_some());
        for step in steps {
            let elements = step.elements.min(budget.elements);
            batch.elements += elements;
            // A timer must stay within one submission.
            if timer.is_none()
                && batch.submissions.last().is_some_and(|last| !last.has_room(elements, budget))
            {
                batch.submissions.push(Submission::default());
            }
            let mut command = step.command.clone();
            if let (Command::Dispatch { offsets, .. }, Some([params, constants])) =
                (&mut command, &step.uniforms)
            {
                let mut params = Cow::from(params);
                if let Some(tray) = tray.filter(|_| step.reports) {
                    params.to_mut()[TRAY_PARAMETER].copy_from_slice(&tray.to_ne_bytes());
                }
                *offsets = open.place([&params, constants], capacity, &mut batch.submissions);
            }
            batch.submissions.last_mut().expect("a batch has a submission").push(command, elements);
            if cfg!(target_family = "wasm") {
                batch.memories.extend(step.uses.iter().map(|(memory, _)| Arc::clone(memory)));
            }
        }
        for work in works {
            batch.leases.extend(work.lease.clone());
            batch.compiles |= work.take_compiling();
            batch.may_fail |= work.reports || !work.verdict.has_passed();
            batch.bytes = batch.bytes.saturating_add(work.effect.bytes());
        }
        batch.commands += steps.len().max(1);
        batch.notes += calls.iter().map(|call| call.notes as u64).sum::<u64>();
        let places = batch.calls.len()..batch.calls.len() + calls.len();
        batch.calls.extend(calls);
        batch.mappings.extend(mappings);
        batch.submissions.iter_mut().for_each(|submission| submission.timer.clone_from(&timer));
        // An adopted device's owner submits too, and GL holds its one context during a wait.
        let shares =
            (!self.is_adopted() || self.knows_what_is_lent()) && self.device.api != Api::Gl;
        let is_full = batch.commands >= budget.commands
            || batch.bytes >= budget.bytes
            || batch.elements >= budget.elements;
        let due = match is_held {
            _ if is_full => Due::Now,
            true => Due::Later,
            false if !shares || batch.compiles => Due::Now,
            false if batch.is_due => Due::Later,
            false => Due::WhenDry,
        };
        batch.is_due |= !is_held;
        Appended { ticket: Arc::clone(&open.batch.insert(batch).ticket), calls: places, due }
    }

    /// Whether the open batch can take so many more `trays` and `notes`.
    pub(super) fn has_room_in_log(&self, trays: u64, notes: u64) -> bool {
        let has_room = |batch: &Batch| {
            batch.trays + trays <= self.max_trays() && batch.notes + notes <= self.max_notes()
        };
        trays + notes == 0 || lock(&self.batcher.open).batch.as_ref().is_none_or(has_room)
    }

    /// Whether any buffer has a late error, or may turn out to.
    pub(super) fn is_in_doubt(&self) -> bool {
        let may_fail = lock(&self.batcher.open).batch.as_ref().is_some_and(|batch| batch.may_fail);
        may_fail || self.journal().is_in_doubt()
    }

    /// Sends the open batch now, or sees to it that it is sent when the device runs dry. The caller has just added
    /// the `calls` of `ticket`.
    pub(super) fn send_in_time(
        self: &Arc<Self>,
        due: Due,
        ticket: &Arc<Ticket>,
        calls: &Range<usize>,
    ) -> Result<()> {
        let can_wait = match due {
            Due::Now => false,
            Due::WhenDry => !self.is_idle() && self.flush_when_dry(),
            Due::Later => true,
        };
        if can_wait { Ok(()) } else { self.flush_for((calls.start == 0).then_some(ticket)) }
    }

    /// Runs `calls`, which share submissions whatever the device is doing.
    pub(crate) fn hold<R>(self: &Arc<Self>, calls: impl FnOnce() -> Result<R>) -> Result<R> {
        struct Hold<'a>(&'a Arc<Context>, &'a mut Result<()>);
        impl Drop for Hold<'_> {
            fn drop(&mut self) {
                let mut holds = lock(&self.0.batcher.holds);
                holds.iter().position(is_this_thread).map(|own| holds.swap_remove(own));
                drop(holds);
                *self.1 = self.0.flush();
            }
        }
        let mut sent = Ok(());
        lock(&self.batcher.holds).push(std::thread::current().id());
        let hold = Hold(self, &mut sent);
        let outcome = calls();
        drop(hold);
        outcome.and_then(|value| sent.map(|()| value))
    }

    /// Sends the batch of `ticket`, if it is still open.
    pub(crate) fn sent(self: &Arc<Self>, ticket: &Ticket) -> Result<Sent> {
        if ticket.sent.get().is_none() {
            // If another thread has taken the batch, this waits until that has sent it.
            let _ = self.flush();
        }
        let cause = "a callback waited for the submission that called it";
        ticket.sent.get().cloned().unwrap_or_else(|| Err(Error::Backend { cause: cause.into() }))
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn submit_even_nothing(self: &Arc<Self>) -> Result<Sent> {
        self.sent(&self.open_ticket(false))
    }

    pub(super) fn submit_to_empty_log(self: &Arc<Self>) -> Result<Sent> {
        self.sent(&self.open_ticket(true))
    }

    /// That of the open batch, which is opened if there is none.
    fn open_ticket(&self, empties_log: bool) -> Arc<Ticket> {
        let mut open = lock(&self.batcher.open);
        let batch = open.batch.get_or_insert_with(Batch::opened);
        batch.empties_log |= empties_log;
        Arc::clone(&batch.ticket)
    }

    /// Sends the open batch, if there is one.
    pub(crate) fn flush(self: &Arc<Self>) -> Result<()> {
        self.flush_for(None)
    }

    /// The same. If the batch is that of the caller's `lone` call, a refusal is that call's error, and not a late one.
    fn flush_for(self: &Arc<Self>, lone: Option<&Arc<Ticket>>) -> Result<()> {
        // A call from one of the owner's callbacks will need both locks, and this one comes first.
        let _order = self.is_adopted().then(|| self.order.take());
        let sending = self.batcher.sending.take();
        let Some(mut batch) = lock(&self.batcher.open).batch.take() else { return Ok(()) };
        let is_atomic = batch.submissions.len() == 1
            && lone.is_some_and(|ticket| Arc::ptr_eq(ticket, &batch.ticket));
        let sent = self.enter_in_journal(&mut batch).and_then(|()| self.send(&mut batch));
        if sent.is_err() && is_atomic {
            self.journal().withdraw(&batch.ticket);
        }
        let _ = batch.ticket.sent.set(sent.clone());
        // An exit would destroy LLVM's statics under the driver's thread. No hook can come first, since
        // compiling is what makes them. So the caller sees it through, as on other drivers.
        #[cfg(not(target_family = "wasm"))]
        if let (true, Ok(sent)) = (batch.compiles, &sent) {
            // A loss shows at the next call or wait.
            let _ = self.wait_for(sent.submission.as_ref());
        }
        drop(sending);
        self.advance();
        self.follow(sent?.submission)
    }

    /// Gives the batch's calls to the journal. If that needs the log to settle them, the batch ends by emptying it.
    fn enter_in_journal(self: &Arc<Self>, batch: &mut Batch) -> Result<()> {
        #[cfg(not(target_family = "wasm"))]
        let receipts = {
            if batch.may_fail && self.is_adopted() {
                self.keep_faults_across(&mut batch.submissions);
            }
            let receipts = self.receipts.ask_for(&mut batch.submissions);
            // An event holds the ticket.
            let may_be_awaited = Arc::strong_count(&batch.ticket) > 1
                || batch.mappings.iter().any(|mapping| mapping.role == Role::Download);
            batch.empties_log |= receipts > 0 && may_be_awaited;
            receipts
        };
        let journal = self.journal();
        let waiting = journal.recorded.waiting();
        // Recorded plans that have run come before this batch. In a browser any batch may fail.
        let is_needed = batch.notes + batch.trays > 0
            || batch.empties_log
            || journal.recorded.is_due(self.max_notes())
            || (waiting > 0 && (cfg!(target_family = "wasm") || journal.is_in_doubt()));
        drop(journal);
        let emptying =
            is_needed.then(|| self.empty_log(batch.trays, waiting + batch.notes)).transpose();

        let (mut journal, mut log) = (self.journal(), None);
        let outcome = emptying.map(|emptying| {
            let Some((steps, readback, mapping)) = emptying else { return };
            let last = batch.submissions.last_mut().expect("a batch has a submission");
            last.commands.extend(steps.map(|step| step.command));
            batch.mappings.push(mapping);
            log = Some((readback, journal.recorded.start_emptying()));
        });
        let (calls, ticket) = (std::mem::take(&mut batch.calls), Arc::clone(&batch.ticket));
        journal.push(Entry {
            calls,
            ticket,
            log,
            may_fail: batch.may_fail || waiting > 0,
            #[cfg(not(target_family = "wasm"))]
            receipts,
        });
        #[cfg(not(target_family = "wasm"))]
        if receipts > 0 {
            self.receipts.kill_if_told(&mut batch.submissions);
        }
        outcome
    }

    fn send(&self, batch: &mut Batch) -> Result<Sent> {
        let submissions = batch.submissions.drain(..).map(Action::Submit);
        let actions = submissions.chain(batch.mappings.drain(..).map(Action::Map));
        let (submission, verdict) = self.guarded(|backend| {
            for action in self.batcher.line_up(actions) {
                match action {
                    Action::Submit(submission) => {
                        #[cfg(not(target_family = "wasm"))]
                        lock(&self.submitted).add(&submission);
                        let Submission { commands, uniforms, uniforms_at, timer, .. } = submission;
                        let memory = self.batcher.uniforms.get().filter(|_| !uniforms.is_empty());
                        if let Some(memory) = memory {
                            backend.write_buffer(&memory.handle, uniforms_at as u64, &uniforms);
                        }
                        let submission = backend.submit(&commands, timer.as_ref());
                        *lock(&self.batcher.latest) = submission;
                    }
                    Action::Map(Mapping { memory, role, len, done }) => {
                        backend.map(&memory.handle, role, len, done);
                    }
                }
            }
            lock(&self.batcher.latest).clone()
        })?;
        if submission.is_none() && !cfg!(target_family = "wasm") {
            return Err(self.lose(NO_MORE_WORK));
        }
        Ok(Sent { submission, verdict })
    }
}

impl Batcher {
    fn line_up(&self, actions: impl Iterator<Item = Action>) -> impl Iterator<Item = Action> {
        cfg_select! {
            target_family = "wasm" => actions,
            _ => {
                lock(&self.unsent).extend(actions);
                std::iter::from_fn(|| lock(&self.unsent).pop_front())
            }
        }
    }
}

fn is_this_thread(id: &ThreadId) -> bool {
    *id == std::thread::current().id()
}

impl Batch {
    fn opened() -> Self {
        Self { submissions: vec![Submission::default()], ..Self::default() }
    }
}

/// The open batch, after a call has joined it.
pub(super) struct Appended {
    pub(super) ticket: Arc<Ticket>,
    /// The places of its works among the batch's.
    pub(super) calls: Range<usize>,
    pub(super) due: Due,
}

#[derive(Clone, Copy)]
pub(super) enum Due {
    Now,
    WhenDry,
    /// Something else will send it.
    Later,
}

#[cfg(not(target_family = "wasm"))]
impl Context {
    pub(super) fn open_commands(&self) -> usize {
        lock(&self.batcher.open).batch.as_ref().map_or(0, |batch| batch.commands)
    }

    fn is_idle(&self) -> bool {
        // Another thread that is sending a batch keeps the device busy.
        let latest = || lock(&self.batcher.latest).clone();
        !self.has_just_sent()
            && !self.batcher.sending.is_taken()
            && latest().is_none_or(|latest| self.has_ended(&latest))
    }

    fn follow(&self, submission: Option<Handle>) -> Result<()> {
        self.pace(submission, self.fresh_bytes.swap(0, Ordering::Relaxed))
    }
}

/// A browser paces its work by itself, and says when it has ended.
#[cfg(target_family = "wasm")]
impl Context {
    fn is_idle(&self) -> bool {
        self.batcher.in_flight.load(Ordering::Relaxed) == 0
    }

    fn flush_when_dry(&self) -> bool {
        true
    }

    fn follow(self: &Arc<Self>, _: Option<Handle>) -> Result<()> {
        let context = Arc::clone(self);
        self.batcher.in_flight.fetch_add(1, Ordering::Relaxed);
        self.backend.on_lull(Box::new(move || {
            if context.batcher.in_flight.fetch_sub(1, Ordering::Relaxed) == 1 {
                let _ = context.flush();
            }
        }));
        Ok(())
    }
}
