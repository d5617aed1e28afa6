use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use super::lock;
use super::storage::Memory;

/// wgpu 31 looks at every buffer of the device whenever one is freed, so many small outputs are worth keeping.
const MAX_IDLE_BUFFERS: usize = 8192;

/// Idle buffers of one role. The queue is in order, so one can be reused as soon as the work on it
/// has joined the queue.
pub(crate) struct Pool {
    max_idle_bytes: u64,
    idle: Mutex<Idle>,
    /// With this, the pool may keep a surplus beyond its bound. It says whether someone will now call [`Pool::age`] from
    /// time to time.
    pub(super) watch: OnceLock<Box<dyn Fn() -> bool + Send + Sync>>,
}

#[derive(Default)]
struct Idle {
    /// Oldest first. Each has its size, so that a search stays in the list.
    buffers: VecDeque<(u64, Arc<Memory>)>,
    bytes: u64,
    /// How many of the first were there at the last [`Pool::age`].
    old: usize,
    is_watched: bool,
}

impl Idle {
    fn remove(&mut self, n: usize) -> Option<Arc<Memory>> {
        let (size, memory) = self.buffers.remove(n)?;
        (self.bytes, self.old) = (self.bytes - size, self.old - usize::from(n < self.old));
        Some(memory)
    }

    fn free_while(&mut self, has_too_much: impl Fn(&Self) -> bool) {
        while has_too_much(self) && self.remove(0).is_some() {}
    }
}

impl Pool {
    pub(super) fn new(max_idle_bytes: u64) -> Self {
        Self { max_idle_bytes, idle: Mutex::default(), watch: OnceLock::new() }
    }

    /// Rounds up by at most an eighth, so that near sizes share buffers.
    pub(super) fn size_class(bytes: u64) -> u64 {
        bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256))
    }

    /// Where it has nothing of that size, as much of any surplus is freed. So a surplus never raises the peak.
    pub(super) fn take(&self, size: u64) -> Option<Arc<Memory>> {
        let mut idle = lock(&self.idle);
        let found = idle
            .buffers
            .iter()
            .rposition(|(own, memory)| *own == size && !memory.allocation.has_failed());
        if found.is_none() {
            let most = idle.bytes.saturating_sub(size).max(self.max_idle_bytes);
            idle.free_while(|idle| idle.bytes > most);
        }
        idle.remove(found?)
    }

    pub(super) fn give(&self, memory: Arc<Memory>) {
        let (size, mut idle) = (memory.size, lock(&self.idle));
        if idle.bytes + size > self.max_idle_bytes && !idle.is_watched {
            idle.is_watched = self.watch.get().is_some_and(|watch| watch());
        }
        let most = if idle.is_watched { u64::MAX } else { self.max_idle_bytes };
        if size <= most {
            idle.buffers.push_back((size, memory));
            idle.bytes += size;
            idle.free_while(|idle| idle.buffers.len() > MAX_IDLE_BUFFERS || idle.bytes > most);
        }
    }

    pub(crate) fn idle_bytes(&self) -> u64 {
        lock(&self.idle).bytes
    }
}

#[cfg(not(target_family = "wasm"))]
impl Pool {
    /// Frees what has been surplus since the last call. Returns whether it must be called again.
    pub(super) fn age(&self) -> bool {
        let mut idle = lock(&self.idle);
        idle.free_while(|idle| idle.bytes > self.max_idle_bytes && idle.old > 0);
        (idle.old, idle.is_watched) = (idle.buffers.len(), idle.bytes > self.max_idle_bytes);
        idle.is_watched
    }

    pub(super) fn clear(&self) {
        lock(&self.idle).free_while(|_| true);
    }

    pub(crate) fn idle_sizes(&self) -> Vec<u64> {
        lock(&self.idle).buffers.iter().map(|(size, _)| *size).collect()
    }
}
