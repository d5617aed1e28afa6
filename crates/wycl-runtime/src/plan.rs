use std::fmt;
use std::sync::Arc;

use crate::gpu::Work;
use crate::{Event, Queue, Result};

/// Work that is prepared once and run many times. It is immutable, owns its scratch memory, and
/// reads its buffers as they are at each run.
#[derive(Clone)]
pub struct Plan {
    pub(crate) queue: Queue,
    pub(crate) work: Arc<Work>,
}

impl Plan {
    /// Submits the plan. [`Queue::run`] submits many at once.
    ///
    /// # Errors
    /// [`DeviceLost`](crate::Error::DeviceLost) or [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn run(&self) -> Result<Event> {
        self.queue.run([self])
    }

    /// Appends the plan to the caller's own commands, and creates no GPU object. wgpu reports any
    /// error of its own in the caller's scope, when the encoder is finished. Bad segment offsets
    /// surface when the result is read, once the encoder has been submitted.
    ///
    /// # Errors
    /// [`NotAdopted`](crate::Error::NotAdopted) or [`DeviceLost`](crate::Error::DeviceLost). On
    /// Metal, [`LimitExceeded`](crate::Error::LimitExceeded) if 1,920 recorded plans wait to be submitted.
    pub fn record(&self, encoder: &mut impl Encoder) -> Result<()> {
        encoder.append(self, sealed::Private)
    }

    /// Bytes of device memory that the plan holds for intermediate results.
    pub fn scratch_bytes(&self) -> u64 {
        self.work.scratch.iter().map(|storage| storage.capacity()).sum()
    }
}

/// What [`Plan::record`] takes: the `CommandEncoder` of a wgpu whose devices wycl can adopt.
pub trait Encoder: sealed::Append {}

pub(crate) mod sealed {
    /// Keeps users from calling the method through a bound.
    pub struct Private;

    pub trait Append {
        fn append(&mut self, plan: &super::Plan, _: Private) -> crate::Result<()>;
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("scratch_bytes", &self.scratch_bytes()).finish_non_exhaustive()
    }
}
