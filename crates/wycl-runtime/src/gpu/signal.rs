//! Turns wgpu's callbacks into futures.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::{Context, lock};
use crate::Result;

/// A one-time notice from the device, which any number of tasks can await.
#[derive(Clone)]
pub(crate) struct Signal {
    state: Arc<Mutex<State>>,
    /// The submission after which the notice is due.
    after: Option<wgpu::SubmissionIndex>,
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    has_callback: bool,
}

#[derive(Default)]
struct State {
    /// An error is the cause of the device's loss.
    outcome: Option<Result<(), String>>,
    wakers: Vec<Waker>,
}

impl Signal {
    /// A signal that a callback will fire.
    pub(super) fn for_callback(after: Option<wgpu::SubmissionIndex>) -> Self {
        Self { state: Arc::default(), after, has_callback: true }
    }

    /// A signal for the end of the latest submission, which has this `index`.
    pub(super) fn for_submission(
        queue: &wgpu::Queue,
        index: Option<wgpu::SubmissionIndex>,
    ) -> Self {
        // Off the web, a callback could be tied to a later submission of another thread.
        let signal =
            Self { has_callback: cfg!(target_family = "wasm"), ..Self::for_callback(index) };
        if cfg!(target_family = "wasm") {
            let signal = signal.clone();
            queue.on_submitted_work_done(move || signal.fire(Ok(())));
        }
        signal
    }

    pub(crate) fn submission(&self) -> Option<wgpu::SubmissionIndex> {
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
        #[cfg(not(target_family = "wasm"))]
        let mut is_attended = false;
        let fired = std::future::poll_fn(|task| {
            #[cfg(not(target_family = "wasm"))]
            context.poller.attend(&context.gpu, self, &mut is_attended);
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
impl Signal {
    pub(super) fn has_fired(&self) -> bool {
        lock(&self.state).outcome.is_some()
    }

    /// Takes the outcome of waiting for the submission.
    pub(super) fn note_poll(&self, outcome: Result<(), String>) {
        if outcome.is_err() || !self.has_callback {
            self.fire(outcome);
        }
    }
}
