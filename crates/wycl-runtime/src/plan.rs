use std::fmt;
use std::sync::Arc;

use crate::gpu::Prepared;
use crate::{Event, Queue, Result};

/// Work that is prepared once and run many times. It is immutable, owns its scratch memory, and
/// reads its buffers as they are at each run.
#[derive(Clone)]
pub struct Plan {
    pub(crate) queue: Queue,
    pub(crate) prepared: Arc<Prepared>,
}

impl Plan {
    /// Submits the plan. [`Queue::run`] submits many at once.
    ///
    /// # Errors
    /// [`DeviceLost`](crate::Error::DeviceLost) or [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn run(&self) -> Result<Event> {
        self.queue.run([self])
    }

    /// Bytes of device memory that the plan holds for intermediate results.
    pub fn scratch_bytes(&self) -> u64 {
        self.prepared.scratch.iter().map(|storage| storage.capacity()).sum()
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("scratch_bytes", &self.scratch_bytes()).finish_non_exhaustive()
    }
}
