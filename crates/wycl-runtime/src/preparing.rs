//! Prepares plans on a thread of their own, so that compiling holds up no frame.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Weak};

use futures_channel::oneshot;

use crate::gpu::{Busy, COMPILER_STACK_BYTES};
use crate::origin::{Mistake, recall};
use crate::pending::pending;
use crate::{Error, Pending, Plan, Queue, Result};

/// What [`Queue::prepare_in_background`] is making. Ask whether it [is ready](Self::is_ready), `.await` it or
/// [wait](Self::wait) for it. If it is dropped, the compiling goes on, and the queue keeps the pipelines.
#[must_use = "the plan, and any error, is lost unless you wait for it"]
pub struct Preparing<T = Plan> {
    outcome: oneshot::Receiver<std::thread::Result<Result<T, Mistake>>>,
    /// The thread holds this until it has sent the outcome.
    is_busy: Weak<()>,
}

impl Queue {
    /// Calls `prepare` on another thread, and returns at once. That compiles its plans there, while this thread goes on using
    /// the queue. Several of these compile side by side. It is not in browsers, which have no threads.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let ages = queue.zeros::<u32>(3)?;
    /// let own = ages.clone();
    /// let preparing = queue.prepare_in_background(move |queue| {
    ///     queue.prepare(|h| {
    ///         h.read_write("ages", &own);
    ///         h.parallel_for([3], "ages[id.x] += id.x;")
    ///     })
    /// });
    /// // Draw frames until `preparing.is_ready()`, and then:
    /// preparing.wait()?.run()?;
    /// assert_eq!(ages.download().wait()?, [0, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn prepare_in_background<T: Send + 'static>(
        &self,
        prepare: impl FnOnce(&Queue) -> Result<T> + Send + 'static,
    ) -> Preparing<T> {
        let (queue, (sender, outcome), busy) = (self.clone(), oneshot::channel(), Arc::new(()));
        let is_busy = Arc::downgrade(&busy);
        let with_origin = |error| {
            let origin = recall(&error);
            Mistake(error, origin)
        };
        let work = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| prepare(&queue).map_err(with_origin)));
            // Whoever gets the outcome may be the last to need the device, and should then be the one to close it.
            drop(queue);
            drop(sender.send(outcome));
            drop(busy);
        };
        let thread = std::thread::Builder::new()
            .name("wycl-prepare".into())
            .stack_size(COMPILER_STACK_BYTES);
        // The program may end before the thread has started. One that cannot start drops the sender.
        let before_exit = Busy::new();
        drop(thread.spawn(|| before_exit.unless_exiting(work)));
        Preparing { outcome, is_busy }
    }
}

impl<T: Send + 'static> Preparing<T> {
    /// Whether [`Preparing::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        self.is_busy.strong_count() == 0
    }

    /// Blocks until it is ready. A panic in the closure goes on here.
    ///
    /// # Errors
    /// That of the closure, or [`Error::OutOfMemory`] if no thread could be started.
    pub fn wait(self) -> Result<T> {
        self.into_future().wait()
    }
}

impl<T: Send + 'static> IntoFuture for Preparing<T> {
    type Output = Result<T>;
    type IntoFuture = Pending<T>;

    fn into_future(self) -> Pending<T> {
        pending(async move {
            let outcome = self.outcome.await.map_err(|_| Error::OutOfMemory)?;
            Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))?)
        })
    }
}

impl<T> fmt::Debug for Preparing<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preparing").finish_non_exhaustive()
    }
}
