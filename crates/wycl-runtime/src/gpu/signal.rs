//! Turns wgpu's callbacks into futures. Off the web they fire only while someone polls the device.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::{Context, lock};
use crate::Result;

/// A one-time notice from the device, which any number of tasks can await.
#[derive(Clone)]
pub(crate) struct Signal {
    state: Arc<Mutex<State>>,
    /// The submission after which the callback is due.
    after: Option<wgpu::SubmissionIndex>,
    /// Whether the end of that submission is the whole notice, with no callback to come.
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    fired_by_polling: bool,
}

#[derive(Default)]
struct State {
    /// An error is the cause of the device's loss.
    outcome: Option<Result<(), String>>,
    wakers: Vec<Waker>,
}

impl Signal {
    pub(super) fn new(after: Option<wgpu::SubmissionIndex>) -> Self {
        Self { state: Arc::default(), after, fired_by_polling: false }
    }

    pub(super) fn fired_by_polling(self) -> Self {
        Self { fired_by_polling: true, ..self }
    }

    pub(super) fn submission(&self) -> Option<wgpu::SubmissionIndex> {
        self.after.clone()
    }

    pub(super) fn fire(&self, outcome: Result<(), String>) {
        let mut state = lock(&self.state);
        state.outcome.get_or_insert(outcome);
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    pub(crate) async fn wait(&self, context: &Context) -> Result<()> {
        let mut requested = false;
        let fired = std::future::poll_fn(|task| {
            requested = context.poller.attend(&context.gpu, self, requested);
            let mut state = lock(&self.state);
            if let Some(outcome) = &state.outcome {
                return Poll::Ready(outcome.clone());
            }
            if !state.wakers.iter().any(|waker| waker.will_wake(task.waker())) {
                state.wakers.push(task.waker().clone());
            }
            Poll::Pending
        });
        fired.await.map_err(|cause| context.lose(&cause))
    }
}

#[cfg(not(target_family = "wasm"))]
pub(super) use native::Poller;

#[cfg(not(target_family = "wasm"))]
mod native {
    use std::collections::VecDeque;
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::mpsc::{Sender, channel};
    use std::sync::{Mutex, OnceLock};
    use std::thread::JoinHandle;
    use std::time::{Duration, Instant};

    use super::{Signal, lock};
    use crate::gpu::context::panic_message;
    use crate::pending::may_block;

    /// GL holds its context during a wait, and wgpu panics in threads that lack it for long.
    const WAIT_SLICE: Duration = Duration::from_millis(50);
    /// A core that sleeps longer drops into a deep idle state, from which waking and the next
    /// submission cost up to 0.6 ms on an H100's host. A blocking wait starts with such naps.
    const NAP: Duration = Duration::from_micros(100);
    /// How far the host may run ahead of the device, which bounds the memory in flight.
    const MAX_SUBMISSIONS_AHEAD: usize = 512;
    const MAX_BYTES_AHEAD: u64 = 128 << 20;

    #[derive(Default)]
    pub(in crate::gpu) struct Poller {
        /// Starts on first need.
        thread: OnceLock<(Sender<Signal>, Option<JoinHandle<()>>)>,
        backlog: Mutex<Backlog>,
    }

    #[derive(Default)]
    struct Backlog {
        total_bytes: u64,
        /// Submissions that may still run, each with `total_bytes` as it was then.
        submissions: VecDeque<(wgpu::SubmissionIndex, u64)>,
    }

    impl Poller {
        /// Sees to it that `signal` fires, and returns whether the thread now knows of it.
        pub(super) fn attend(&self, gpu: &wgpu::Device, signal: &Signal, requested: bool) -> bool {
            if lock(&signal.state).outcome.is_some() {
                return requested;
            }
            if may_block() {
                drive(gpu, signal);
                return requested;
            }
            if !requested && self.thread.get_or_init(|| spawn(gpu)).0.send(signal.clone()).is_err()
            {
                drive(gpu, signal);
            }
            true
        }

        /// Notes a submission that holds `bytes` of memory, and waits if too much is in flight.
        pub(in crate::gpu) fn pace(
            &self,
            gpu: &wgpu::Device,
            index: Option<wgpu::SubmissionIndex>,
            bytes: u64,
        ) -> Result<(), String> {
            let index = index.ok_or("it takes no more work")?;
            let mut backlog = lock(&self.backlog);
            backlog.total_bytes += bytes;
            let Backlog { total_bytes, submissions } = &mut *backlog;
            submissions.push_back((index, *total_bytes));
            if submissions.len() <= MAX_SUBMISSIONS_AHEAD
                && *total_bytes - submissions[0].1 <= MAX_BYTES_AHEAD
            {
                return Ok(());
            }
            let older_half = submissions.len() / 2;
            let due = submissions.drain(..older_half).next_back().map(|(index, _)| index);
            drop(backlog);
            wait_for(gpu, due)
        }
    }

    /// A thread left to itself would close the device while the process unloads the driver.
    impl Drop for Poller {
        fn drop(&mut self) {
            if let Some((sender, Some(thread))) = self.thread.take() {
                drop(sender);
                // Waking a task can drop it, and so the last queue, on the thread itself.
                if thread.thread().id() != std::thread::current().id() {
                    let _ = thread.join();
                }
            }
        }
    }

    /// If the thread cannot start, sending to it fails, and the waiting task polls instead.
    fn spawn(gpu: &wgpu::Device) -> (Sender<Signal>, Option<JoinHandle<()>>) {
        let (gpu, (sender, receiver)) = (gpu.clone(), channel());
        let serve = move || receiver.iter().for_each(|signal| drive(&gpu, &signal));
        (sender, std::thread::Builder::new().name("wycl-poll".into()).spawn(serve).ok())
    }

    /// After this the callback has run, or is about to on another polling thread.
    fn drive(gpu: &wgpu::Device, signal: &Signal) {
        let outcome = wait_for(gpu, signal.after.clone());
        if outcome.is_err() || signal.fired_by_polling {
            signal.fire(outcome);
        }
    }

    fn wait_for(gpu: &wgpu::Device, index: Option<wgpu::SubmissionIndex>) -> Result<(), String> {
        let start = Instant::now();
        loop {
            let timeout =
                Some(if may_block() && start.elapsed() < WAIT_SLICE { NAP } else { WAIT_SLICE });
            let wait = wgpu::PollType::Wait { submission_index: index.clone(), timeout };
            // wgpu panics here when the driver reports a loss.
            match catch_unwind(AssertUnwindSafe(|| gpu.poll(wait))) {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err(wgpu::PollError::Timeout)) => {}
                Ok(Err(error)) => return Err(error.to_string()),
                Err(panic) => return Err(panic_message(&*panic)),
            }
        }
    }
}

/// A browser polls the device and paces its work by itself.
#[cfg(target_family = "wasm")]
#[derive(Default)]
pub(super) struct Poller {}

#[cfg(target_family = "wasm")]
impl Poller {
    fn attend(&self, _: &wgpu::Device, _: &Signal, _: bool) -> bool {
        true
    }

    pub(super) fn pace(
        &self,
        _: &wgpu::Device,
        _: Option<wgpu::SubmissionIndex>,
        _: u64,
    ) -> Result<(), String> {
        Ok(())
    }
}
