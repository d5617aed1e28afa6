use std::sync::{Arc, Mutex, Weak};

use super::pool::{Pool, discard};
use super::{Verdict, lock};

/// One wgpu buffer, and the late errors that stick to its content.
pub struct Storage {
    /// The memory.
    pub buffer: wgpu::Buffer,
    /// The bytes asked for, before padding.
    pub(super) len: u64,
    /// Whether the buffer came to be. No write mends that.
    pub(super) allocation: Verdict,
    pub(super) verdict: Mutex<Verdict>,
    fate: Mutex<Fate>,
}

/// What becomes of the buffer when its storage is dropped.
pub(super) enum Fate {
    /// Others may still use it.
    LeftAlone,
    Discarded,
    Pooled(Weak<Pool>),
}

impl Storage {
    pub(super) fn new((buffer, allocation): (wgpu::Buffer, Verdict), len: u64, fate: Fate) -> Self {
        Self { buffer, len, allocation, verdict: Mutex::default(), fate: Mutex::new(fate) }
    }

    pub(crate) fn foreign(buffer: &wgpu::Buffer) -> Arc<Self> {
        Arc::new(Self::new((buffer.clone(), Verdict::default()), buffer.size(), Fate::LeftAlone))
    }

    /// The bytes that can be bound.
    pub fn capacity(&self) -> u64 {
        self.buffer.size() & !3
    }

    /// Whether both are the same wgpu buffer, which two wrappings can be.
    pub fn aliases(&self, other: &Self) -> bool {
        self.buffer == other.buffer
    }

    /// Notes that commands which wycl does not submit may refer to the buffer.
    pub(crate) fn lend(&self) {
        *lock(&self.fate) = Fate::LeftAlone;
    }

    /// Notes that work with this `verdict` wrote all of the content, or part.
    pub(super) fn note_write(&self, verdict: &Verdict, whole: bool) {
        let mut own = lock(&self.verdict);
        if whole {
            *own = Verdict::default();
        }
        own.merge(verdict);
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        match &*lock(&self.fate) {
            Fate::Pooled(pool) if self.allocation.has_passed() => {
                pool.upgrade().inspect(|pool| pool.give(self.buffer.clone()));
            }
            Fate::Pooled(_) | Fate::Discarded => discard(&self.buffer),
            Fate::LeftAlone => {}
        }
    }
}
