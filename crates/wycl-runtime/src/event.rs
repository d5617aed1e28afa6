use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::Shared;

use crate::gpu::Ticket;
use crate::pending::pending;
use crate::{Pending, Queue, Result};

/// Submitted work. Await it to know that it has ended; the queue is in order, so later work and
/// downloads need no wait.
#[derive(Clone)]
pub struct Event {
    pub(crate) queue: Queue,
    pub(crate) ticket: Arc<Ticket>,
    /// Its places among the calls of that batch.
    pub(crate) calls: Range<usize>,
    pub(crate) gpu_time: Option<Shared<Pending<Duration>>>,
}

impl Event {
    /// Its late error, or that it has none, if that is known already.
    pub(crate) fn known(&self) -> Option<Result<()>> {
        self.ticket.outcome(&self.calls)
    }

    /// Blocks until the work has ended.
    ///
    /// # Errors
    /// A late error of this work or of its inputs, or [`DeviceLost`](crate::Error::DeviceLost).
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self) -> Result<()> {
        self.clone().into_future().wait()
    }

    /// How long the kernels ran. `None` unless the adapter has timestamps,
    /// [`Queue::set_profiling`] was on, and the work had a kernel.
    ///
    /// # Errors
    /// As [`Event::wait`].
    pub fn gpu_time(&self) -> Pending<Option<Duration>> {
        let event = self.clone();
        pending(async move {
            let gpu_time = event.gpu_time.clone();
            event.await?;
            match gpu_time {
                Some(time) => time.await.map(Some),
                None => Ok(None),
            }
        })
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Pending<()>;

    fn into_future(self) -> Pending<()> {
        pending(async move {
            let context = &self.queue.context;
            let sent = context.sent(&self.ticket)?;
            context.ended(sent.submission.clone()).await?;
            context.probe(sent.submission).await?;
            let outcome = context.outcome(&self.ticket, &self.calls).await;
            // Its receipts may have shown that it was killed.
            context.check_alive().and(outcome)
        })
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
