//! Polls the device, without which wgpu's callbacks never fire, and keeps the host from running far ahead.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::context::panic_message;
use super::{Signal, lock};
use crate::pending::may_block;

/// GL holds its context during a wait, and wgpu panics in threads that lack it for long.
const WAIT_SLICE: Duration = Duration::from_millis(50);
/// A core that sleeps longer drops into a deep idle state, from which waking and the next
/// submission cost up to 0.6 ms on an H100's host. A blocking wait starts with such naps.
const NAP: Duration = Duration::from_micros(100);
/// How far the host may run ahead of the device, which bounds the memory in flight.
const MAX_SUBMISSIONS_AHEAD: usize = 512;
pub(super) const MAX_BYTES_AHEAD: u64 = 128 << 20;

#[derive(Default)]
pub(super) struct Poller {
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
    /// Sees to it that `signal` fires. `is_sent` tells whether the thread knows of it.
    pub(super) fn attend(&self, gpu: &wgpu::Device, signal: &Signal, is_sent: &mut bool) {
        if signal.has_fired() || (*is_sent && !may_block()) {
            return;
        }
        *is_sent =
            !may_block() && self.thread.get_or_init(|| spawn(gpu)).0.send(signal.clone()).is_ok();
        if !*is_sent {
            drive(gpu, signal);
        }
    }

    /// Notes a submission that holds `bytes` of memory, and waits if too much is in flight.
    pub(super) fn pace(
        &self,
        gpu: &wgpu::Device,
        index: wgpu::SubmissionIndex,
        bytes: u64,
    ) -> Result<(), String> {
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
    signal.note_poll(wait_for(gpu, signal.submission()));
}

/// Windows takes a timeout in whole milliseconds, so there a nap would be a busy loop.
fn next_sleep(waited: Duration) -> Duration {
    if waited < WAIT_SLICE && !cfg!(windows) { NAP } else { WAIT_SLICE }
}

pub(super) fn wait_for(
    gpu: &wgpu::Device,
    index: Option<wgpu::SubmissionIndex>,
) -> Result<(), String> {
    let start = Instant::now();
    loop {
        let timeout = Some(if may_block() { next_sleep(start.elapsed()) } else { WAIT_SLICE });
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
