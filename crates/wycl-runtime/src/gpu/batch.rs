//! Lets calls share submissions, each of which costs more than a small kernel does.
//!
//! A call starts at once if the device is idle, and otherwise joins the open batch. That is sent
//! when it is full, when the device is about to run dry, and when a result is waited for.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::ThreadId;

use foldhash::fast::FixedState;

use super::bind::BINDING_ALIGNMENT;
use super::context::NO_MORE_WORK;
use super::marks::Extent;
use super::storage::Memory;
use super::submit::Checks;
use super::turn::Turns;
use super::work::{Access, Step};
use super::{Context, Storage, Verdict, Work, lock};
use crate::backend::{Api, Callback, Command, Handle, Role};
use crate::{Error, Result};

/// A batch is full at this many commands, or when its calls touch this many bytes. Either is about
/// a millisecond of a fast GPU's time at most, beside which a submission costs little.
const FULL_COMMANDS: usize = 128;
const FULL_BYTES: u64 = 4 << 30;
/// A copy ends a pass, and Metal allows an encoder only about 2,000 of those.
const MAX_COPIES: usize = 512;
const SHARED_UNIFORM_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub(super) struct Batcher {
    open: Mutex<Open>,
    /// Held while a batch is sent, so that batches keep their order.
    sending: Turns,
    /// The rest of the batch that is being sent. A call from a callback sends it before its own.
    #[cfg(not(target_family = "wasm"))]
    unsent: Mutex<std::collections::VecDeque<Submission>>,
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
    /// Usually one.
    submissions: Vec<Submission>,
    commands: usize,
    bytes: u64,
    /// The copies of status words, which come last so that they end no pass. Until then no other call gets those words.
    last: Vec<(Command, Arc<Storage>)>,
    mappings: Vec<Mapping>,
    /// In a browser, dropping these would destroy them.
    memories: Vec<Arc<Memory>>,
    /// Keeps plans' constants from being overwritten before the batch is sent.
    leases: Vec<Arc<()>>,
    /// What gets the error if the batch fails, and whether all of it is overwritten.
    written: Vec<(Weak<Storage>, Extent, bool)>,
    /// Whether it has a call from outside [`Queue::batch`](crate::Queue::batch), which must start
    /// whatever the program does next.
    is_due: bool,
    ticket: Arc<Ticket>,
}

#[derive(Default)]
struct Submission {
    commands: Vec<Command>,
    copies: usize,
    /// New bytes for the shared uniform buffer, and their place.
    uniforms: Vec<u8>,
    uniforms_at: usize,
    timer: Option<Handle>,
}

/// A buffer to map once the commands that use it are submitted.
pub(super) struct Mapping {
    pub(super) memory: Arc<Memory>,
    pub(super) role: Role,
    pub(super) len: u64,
    pub(super) done: Box<dyn Callback>,
}

/// What became of a batch, once it is sent.
#[derive(Default)]
pub(crate) struct Ticket(OnceLock<Result<Sent>>);

#[derive(Clone, Default)]
pub(crate) struct Sent {
    pub(crate) submission: Option<Handle>,
    pub(crate) verdict: Verdict,
}

impl Open {
    /// The offsets of a dispatch's `uniforms`, which are added unless they are there already.
    fn place(
        &mut self,
        uniforms: &[Vec<u8>; 2],
        capacity: usize,
        submissions: &mut Vec<Submission>,
    ) -> [u32; 2] {
        if let [Some(params), Some(constants)] =
            uniforms.each_ref().map(|bytes| self.uniform_places.get(bytes))
        {
            return [*params, *constants];
        }
        let aligned = |len: usize| len.next_multiple_of(BINDING_ALIGNMENT as usize);
        if aligned(self.uniforms_end) + aligned(uniforms[0].len()) + uniforms[1].len() > capacity {
            self.forget_uniforms();
            submissions.push(Submission::default());
        }
        let submission = submissions.last_mut().expect("a batch has a submission");
        uniforms.each_ref().map(|bytes| {
            *self.uniform_places.entry(bytes.clone()).or_insert_with(|| {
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
        checks: &[Checks],
        mappings: Vec<Mapping>,
        timer: Option<Handle>,
    ) -> Appended {
        let is_held = lock(&self.batcher.holds).iter().any(is_this_thread);
        let mut open = lock(&self.batcher.open);
        let is_new = open.batch.is_none();
        let mut batch = open.batch.take().unwrap_or_else(Batch::opened);
        let capacity = self.batcher.uniforms.get().map_or(0, |memory| memory.size as usize);
        for step in steps {
            if timer.is_none()
                && batch.submissions.last().is_some_and(|last| last.copies >= MAX_COPIES)
            {
                batch.submissions.push(Submission::default());
            }
            let mut command = step.command.clone();
            if let (Command::Dispatch { offsets, .. }, Some(uniforms)) =
                (&mut command, &step.uniforms)
            {
                *offsets = open.place(uniforms, capacity, &mut batch.submissions);
            }
            let submission = batch.submissions.last_mut().expect("a batch has a submission");
            submission.copies += usize::from(matches!(command, Command::Copy { .. }));
            submission.commands.push(command);
            if cfg!(target_family = "wasm") {
                batch.memories.extend(step.uses.iter().map(|(memory, _)| Arc::clone(memory)));
            }
        }
        for work in works {
            batch.leases.extend(work.lease.clone());
            batch.bytes += work
                .accesses
                .iter()
                .chain(&work.overwritten)
                .map(|access| access.extent.bytes)
                .sum::<u64>();
            for (accesses, is_whole) in [(&work.accesses, false), (&work.overwritten, true)] {
                for Access { storage, extent, .. } in
                    accesses.iter().filter(|access| is_whole || access.writes)
                {
                    batch.written.push((Arc::downgrade(storage), extent.clone(), is_whole));
                }
            }
        }
        batch.commands += steps.len().max(1);
        batch.last.extend(checks.iter().filter_map(|checks| checks.last.clone()));
        batch.mappings.extend(mappings);
        batch.submissions.iter_mut().for_each(|submission| submission.timer.clone_from(&timer));
        // An adopted device's owner submits too, and GL holds its one context during a wait.
        let shares = !self.is_adopted() && self.device.api != Api::Gl;
        let due = match is_held {
            _ if batch.commands >= FULL_COMMANDS || batch.bytes >= FULL_BYTES => Due::Now,
            true => Due::Later,
            false if !shares => Due::Now,
            false if batch.is_due => Due::Later,
            false => Due::WhenDry,
        };
        batch.is_due |= !is_held;
        let is_atomic = is_new && batch.submissions.len() == 1;
        Appended { ticket: Arc::clone(&open.batch.insert(batch).ticket), due, is_atomic }
    }

    /// Sends the open batch now, or sees to it that it is sent when the device runs dry.
    pub(super) fn send_in_time(self: &Arc<Self>, due: Due) -> Result<()> {
        let can_wait = match due {
            Due::Now => false,
            Due::WhenDry => !self.is_idle() && self.flush_when_dry(),
            Due::Later => true,
        };
        if can_wait { Ok(()) } else { self.flush() }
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
        if ticket.0.get().is_none() {
            // If another thread has taken the batch, this waits until that has sent it.
            let _ = self.flush();
        }
        let cause = "a callback waited for the submission that called it";
        ticket.0.get().cloned().unwrap_or_else(|| Err(Error::Backend { cause: cause.into() }))
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn submit_even_nothing(self: &Arc<Self>) -> Result<Sent> {
        let ticket =
            Arc::clone(&lock(&self.batcher.open).batch.get_or_insert_with(Batch::opened).ticket);
        self.sent(&ticket)
    }

    /// Sends the open batch, if there is one.
    pub(crate) fn flush(self: &Arc<Self>) -> Result<()> {
        // A call from one of the owner's callbacks will need both locks, and this one comes first.
        let _order = self.is_adopted().then(|| self.order.take());
        let sending = self.batcher.sending.take();
        let Some(mut batch) = lock(&self.batcher.open).batch.take() else { return Ok(()) };
        let sent = self.send(&mut batch);
        let verdict = sent
            .as_ref()
            .map_or_else(|error| Verdict::failed(error.clone()), |sent| sent.verdict.clone());
        let (may_fail, frees_words) = (!verdict.has_passed(), self.ledger.get().is_some());
        for (storage, extent, is_whole) in batch.written.iter().filter(|_| may_fail || frees_words)
        {
            let Some(storage) = storage.upgrade() else { continue };
            if may_fail {
                self.mark(&storage, extent, &verdict);
            }
            if *is_whole && sent.is_ok() {
                lock(&storage.marks).free_words(extent);
            }
        }
        let _ = batch.ticket.0.set(sent.clone());
        drop(sending);
        self.follow(sent?.submission)
    }

    fn send(&self, batch: &mut Batch) -> Result<Sent> {
        let last = batch.submissions.last_mut().expect("a batch has a submission");
        last.commands.extend(batch.last.iter().map(|(copy, _)| copy.clone()));
        let (submission, verdict) = self.guarded(|backend| {
            for Submission { commands, uniforms, uniforms_at, timer, .. } in
                self.batcher.line_up(std::mem::take(&mut batch.submissions))
            {
                if let Some(memory) = self.batcher.uniforms.get().filter(|_| !uniforms.is_empty()) {
                    backend.write_buffer(&memory.handle, uniforms_at as u64, &uniforms);
                }
                let submission = backend.submit(&commands, timer.as_ref());
                *lock(&self.batcher.latest) = submission;
            }
            for Mapping { memory, role, len, done } in batch.mappings.drain(..) {
                backend.map(&memory.handle, role, len, done);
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
    fn line_up(&self, submissions: Vec<Submission>) -> impl Iterator<Item = Submission> {
        cfg_select! {
            target_family = "wasm" => submissions.into_iter(),
            _ => {
                lock(&self.unsent).extend(submissions);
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
    pub(super) due: Due,
    /// Whether it is one submission of this call alone, so that a failure to send it changes nothing.
    pub(super) is_atomic: bool,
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
        !self.batcher.sending.is_taken() && latest().is_none_or(|latest| self.has_ended(&latest))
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
        self.backend.on_work_done(Box::new(move || {
            if context.batcher.in_flight.fetch_sub(1, Ordering::Relaxed) == 1 {
                let _ = context.flush();
            }
        }));
        Ok(())
    }
}
