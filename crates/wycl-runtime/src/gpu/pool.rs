use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::lock;
use super::storage::Memory;

/// wgpu 31 looks at every buffer of the device whenever one is freed, so many small outputs are worth keeping.
const MAX_IDLE_BUFFERS: usize = 8192;

/// Idle buffers of one role. The queue is in order, so one can be reused as soon as the work on it
/// has joined the queue.
pub(crate) struct Pool {
    max_idle_bytes: u64,
    /// Oldest first, and their bytes.
    idle: Mutex<(VecDeque<Idle>, u64)>,
}

/// With its size, so that a search stays in the list.
struct Idle(u64, Arc<Memory>);

impl Pool {
    pub(super) fn new(max_idle_bytes: u64) -> Self {
        Self { max_idle_bytes, idle: Mutex::default() }
    }

    /// Rounds up by at most an eighth, so that near sizes share buffers.
    pub(super) fn size_class(bytes: u64) -> u64 {
        bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256))
    }

    pub(super) fn take(&self, size: u64) -> Option<Arc<Memory>> {
        let (idle, bytes) = &mut *lock(&self.idle);
        let found = idle
            .iter()
            .rposition(|Idle(own, memory)| *own == size && !memory.allocation.has_failed())?;
        *bytes -= size;
        idle.remove(found).map(|idle| idle.1)
    }

    pub(super) fn give(&self, memory: Arc<Memory>) {
        if memory.size <= self.max_idle_bytes {
            let (idle, bytes) = &mut *lock(&self.idle);
            *bytes += memory.size;
            idle.push_back(Idle(memory.size, memory));
            while idle.len() > MAX_IDLE_BUFFERS || *bytes > self.max_idle_bytes {
                *bytes -= idle.pop_front().map_or(0, |oldest| oldest.0);
            }
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn clear(&self) {
        *lock(&self.idle) = Default::default();
    }

    pub(crate) fn idle_bytes(&self) -> u64 {
        lock(&self.idle).1
    }
}
