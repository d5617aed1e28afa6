//! Polls the device, without which wgpu's callbacks never fire, and keeps the host from running far ahead.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use futures_channel::oneshot;

use super::context::panic_message;
use super::exit::Busy;
use super::{Context, exit, lock};
use crate::backend::Handle;
use crate::pending::may_block;
use crate::{DeviceKind, Result};

/// Waking from a sleep costs about 30 µs, which is most of a small call's time.
const SPIN: Duration = Duration::from_micros(200);
/// A core that sleeps longer drops into a deep idle state, from which waking and the next
/// submission cost up to 0.6 ms on an H100's host. A blocking wait goes on with such naps.
const NAP: Duration = Duration::from_micros(100);
/// The thread can fall into step with a loop of calls, and send each by itself, at a third of the
/// speed. So when it has just sent a batch, it gives a small one this long to grow.
const GROWTH: Duration = Duration::from_micros(50);
const JUST_NOW: Duration = Duration::from_micros(200);
const SMALL_BATCH_COMMANDS: usize = 16;
/// GL holds its context during a wait, and wgpu panics in threads that lack it for long.
const WAIT_SLICE: Duration = Duration::from_millis(50);
/// How far the host may run ahead of the device, which bounds the memory in flight.
const MAX_SUBMISSIONS_AHEAD: usize = 512;
pub(super) const MAX_BYTES_AHEAD: u64 = 128 << 20;
/// The pool keeps a surplus for at least this long, and at most twice as long. New memory takes 50 ms a gibibyte on an H200, which is a hundred times
/// what most calls take to fill it.
const LINGERING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Poller {
    /// Starts on first need.
    thread: Mutex<Option<(Sender<Task>, JoinHandle<()>)>>,
    /// No thread starts after that, which would keep the device open for ever.
    has_stopped: AtomicBool,
    backlog: Mutex<Backlog>,
}

enum Task {
    Wait(Option<Handle>, oneshot::Sender<Result<()>>),
    FlushWhenDry,
    WatchPool,
}

#[derive(Default)]
struct Backlog {
    total_bytes: u64,
    /// Submissions that may still run, each with `total_bytes` as it was then.
    submissions: VecDeque<(Option<Handle>, u64)>,
    last_sent: Option<Instant>,
}

impl Poller {
    /// A thread left to itself would close the device while the process unloads the driver.
    pub(super) fn stop(&self) {
        self.has_stopped.store(true, Ordering::Relaxed);
        let thread = lock(&self.thread).take();
        if let Some((sender, thread)) = thread {
            drop(sender);
            // Waking a task can drop it, and so the last queue, on the thread itself.
            if thread.thread().id() != std::thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}

impl Context {
    /// Waits until `submission` has ended, on this thread if it may block and otherwise on the poller's.
    pub(crate) async fn ended(self: &Arc<Self>, submission: Option<Handle>) -> Result<()> {
        let (sender, receiver) = oneshot::channel();
        if !may_block()
            && self.delegate(Task::Wait(submission.clone(), sender))
            && let Ok(outcome) = receiver.await
        {
            return outcome;
        }
        self.wait_for(submission.as_ref())
    }

    /// Whether the open batch will be sent before the device has run dry.
    pub(super) fn flush_when_dry(self: &Arc<Self>) -> bool {
        self.delegate(Task::FlushWhenDry)
    }

    /// Whether the thread has taken `task`. It may fail to start.
    fn delegate(self: &Arc<Self>, task: Task) -> bool {
        let mut thread = lock(&self.poller.thread);
        if thread.is_none() && !self.poller.has_stopped.load(Ordering::Relaxed) {
            let (context, (sender, receiver)) = (Arc::clone(self), channel());
            let serve = move || context.serve_all(&receiver);
            let spawned = std::thread::Builder::new().name("wycl-poll".into()).spawn(serve);
            *thread = spawned.ok().map(|handle| (sender, handle));
        }
        thread.as_ref().is_some_and(|(sender, _)| sender.send(task).is_ok())
    }

    /// Lets a loop of large calls find its memory in the pool.
    pub(super) fn let_surplus_linger(self: &Arc<Self>) {
        let context = Arc::downgrade(self);
        let watch =
            move || context.upgrade().is_some_and(|context| context.delegate(Task::WatchPool));
        let _ = self.data.watch.set(Box::new(watch));
    }

    fn serve_all(self: &Arc<Self>, tasks: &Receiver<Task>) {
        let (mut last_sent, mut ages_at) = (None, None::<Instant>);
        loop {
            if ages_at.take_if(|at| *at <= Instant::now()).is_some() {
                Busy::new().unless_exiting(|| {
                    ages_at = self.data.age().then(|| Instant::now() + LINGERING)
                });
            }
            match tasks.recv_timeout(
                ages_at.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now())),
            ) {
                Ok(task) => {
                    Busy::new().unless_exiting(|| self.serve(task, &mut last_sent, &mut ages_at))
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn serve(
        self: &Arc<Self>,
        task: Task,
        last_sent: &mut Option<Instant>,
        ages_at: &mut Option<Instant>,
    ) {
        match task {
            Task::WatchPool => *ages_at = Some(Instant::now()),
            Task::Wait(submission, sender) => drop(sender.send(self.wait_for(submission.as_ref()))),
            // The batch's own ticket and outputs get any error.
            Task::FlushWhenDry => {
                if self.open_commands() > 0 {
                    let _ = self.run_nearly_dry();
                    if last_sent.is_some_and(|sent| sent.elapsed() < JUST_NOW)
                        && self.open_commands() < SMALL_BATCH_COMMANDS
                    {
                        std::thread::sleep(GROWTH);
                    }
                    let _ = self.flush();
                    *last_sent = Some(Instant::now());
                }
            }
        }
    }

    /// Waits until only the last submission still runs, so that the next is encoded meanwhile.
    fn run_nearly_dry(&self) -> Result<()> {
        let before_last = lock(&self.poller.backlog).submissions.iter().nth_back(1).cloned();
        before_last.map_or(Ok(()), |(submission, _)| self.wait_for(submission.as_ref()))
    }

    /// Whether the caller may be in a loop. If its calls are smaller than its own time for them, each would find the
    /// device idle, and pay for a submission.
    pub(super) fn has_just_sent(&self) -> bool {
        lock(&self.poller.backlog).last_sent.is_some_and(|sent| sent.elapsed() < JUST_NOW)
    }

    /// Notes a submission that holds `bytes` of memory, and waits if too much is in flight.
    pub(super) fn pace(&self, submission: Option<Handle>, bytes: u64) -> Result<()> {
        let mut backlog = lock(&self.poller.backlog);
        backlog.total_bytes += bytes;
        backlog.last_sent = Some(Instant::now());
        let Backlog { total_bytes, submissions, .. } = &mut *backlog;
        submissions.push_back((submission, *total_bytes));
        if submissions.len() <= MAX_SUBMISSIONS_AHEAD
            && *total_bytes - submissions[0].1 <= MAX_BYTES_AHEAD
        {
            return Ok(());
        }
        let older_half = submissions.len() / 2;
        let due =
            submissions.drain(..older_half).next_back().and_then(|(submission, _)| submission);
        drop(backlog);
        self.wait_for(due.as_ref())
    }

    /// A lost device counts as done, so that the next submission finds the loss.
    pub(super) fn has_ended(&self, submission: &Handle) -> bool {
        self.poll(Some(submission), Duration::ZERO).unwrap_or(true)
    }

    /// Blocks until `submission`, or else the latest, has ended.
    pub(super) fn wait_for(&self, submission: Option<&Handle>) -> Result<()> {
        let start = Instant::now();
        while !self.poll(submission, self.next_sleep(start.elapsed()))? {
            if exit::has_begun() {
                return Err(self.lose("the process is exiting"));
            }
        }
        Ok(())
    }

    fn next_sleep(&self, waited: Duration) -> Duration {
        match waited {
            _ if !may_block() => WAIT_SLICE,
            // A software adapter needs the core for itself.
            _ if waited < SPIN && self.device.kind() != DeviceKind::Cpu => Duration::ZERO,
            // It may be on a battery, which naps would drain.
            _ if matches!(self.device.class(), DeviceKind::IntegratedGpu | DeviceKind::Other) => {
                WAIT_SLICE
            }
            // Windows takes a timeout in whole milliseconds, so there a nap would be a busy loop.
            _ if waited < WAIT_SLICE && !cfg!(windows) => NAP,
            _ => WAIT_SLICE,
        }
    }

    fn poll(&self, submission: Option<&Handle>, timeout: Duration) -> Result<bool> {
        // wgpu panics here when the driver reports a loss.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.backend.wait(submission, timeout)));
        outcome
            .unwrap_or_else(|panic| Err(panic_message(&*panic)))
            .map_err(|cause| self.lose(&cause))
    }
}
