use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use super::lock;
use super::storage::Memory;

/// wgpu 31 looks at every buffer of the device whenever one is freed, so many small outputs are worth keeping.
const MAX_IDLE_BUFFERS: usize = 8192;
/// wgpu does not tell how much memory a GPU has, and the smallest have 2 GB.
const RESTING_BYTES: u64 = 128 << 20;

/// A buffer that has been idle at so many calls of [`Pool::age`] is at rest.
#[cfg(not(target_family = "wasm"))]
const AGES_TO_REST: u32 = 10;

/// Idle buffers of one role. The queue is in order, so one can be reused as soon as the work on it
/// has joined the queue.
pub(crate) struct Pool {
    idle: Mutex<Idle>,
    /// With this, the pool may keep a surplus beyond its bound. It says whether someone will now call [`Pool::age`] from
    /// time to time.
    pub(super) watch: OnceLock<Box<dyn Fn() -> bool + Send + Sync>>,
}

#[derive(Default)]
struct Idle {
    /// Oldest first.
    buffers: VecDeque<Kept>,
    bytes: u64,
    /// The calls of [`Pool::age`] so far.
    ages: u32,
    is_watched: bool,
    /// The bytes that it keeps, and those that a watched pool keeps at rest.
    bound: u64,
    resting_bound: u64,
    /// Whether the program has set the bound, which then allows no surplus.
    is_strict: bool,
}

struct Kept {
    /// That of the memory, so that a search stays in the list.
    size: u64,
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    since: u32,
    memory: Arc<Memory>,
}

impl Idle {
    fn remove(&mut self, n: usize) -> Option<Arc<Memory>> {
        let Kept { size, memory, .. } = self.buffers.remove(n)?;
        self.bytes -= size;
        Some(memory)
    }

    fn free_while(&mut self, has_too_much: impl Fn(&Self) -> bool) {
        while has_too_much(self) && self.remove(0).is_some() {}
    }
}

impl Pool {
    pub(super) fn new(bound: u64) -> Self {
        let idle = Idle { bound, resting_bound: bound.min(RESTING_BYTES), ..Idle::default() };
        Self { idle: Mutex::new(idle), watch: OnceLock::new() }
    }

    pub(super) fn set_bound(&self, bound: u64) {
        let mut idle = lock(&self.idle);
        (idle.bound, idle.resting_bound, idle.is_strict) = (bound, bound, true);
        idle.free_while(|idle| idle.bytes > bound);
    }

    pub(super) fn clear(&self) {
        lock(&self.idle).free_while(|_| true);
    }

    /// Rounds up by at most an eighth, so that near sizes share buffers.
    pub(super) fn size_class(bytes: u64) -> u64 {
        bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256))
    }

    pub(super) fn take(&self, size: u64) -> Option<Arc<Memory>> {
        let mut idle = lock(&self.idle);
        let fits = |own: &Kept| own.size == size && !own.memory.allocation.has_failed();
        let found = idle.buffers.iter().rposition(fits)?;
        idle.remove(found)
    }

    /// Frees so many `bytes` of any surplus, which therefore never raises the peak.
    pub(super) fn make_way_for(&self, bytes: u64) {
        let mut idle = lock(&self.idle);
        let most = idle.bytes.saturating_sub(bytes).max(idle.bound);
        idle.free_while(|idle| idle.bytes > most);
    }

    pub(super) fn give(&self, memory: Arc<Memory>) {
        let (size, mut idle) = (memory.size, lock(&self.idle));
        if idle.bytes + size > idle.resting_bound && !idle.is_watched && !idle.is_strict {
            idle.is_watched = self.watch.get().is_some_and(|watch| watch());
        }
        let most = if idle.is_watched && !idle.is_strict { u64::MAX } else { idle.bound };
        if size <= most {
            let since = idle.ages;
            idle.buffers.push_back(Kept { size, since, memory });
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
    /// Frees what has been surplus since the last call, and more of what is at rest. Returns whether it must be called again.
    pub(crate) fn age(&self) -> bool {
        let mut idle = lock(&self.idle);
        idle.ages = idle.ages.wrapping_add(1);
        idle.free_while(|idle| {
            let ages =
                idle.buffers.front().map_or(0, |oldest| idle.ages.wrapping_sub(oldest.since));
            (ages > 1 && idle.bytes > idle.bound)
                || (ages > AGES_TO_REST && idle.bytes > idle.resting_bound)
        });
        idle.is_watched = idle.bytes > idle.resting_bound;
        idle.is_watched
    }

    pub(crate) fn idle_sizes(&self) -> Vec<u64> {
        lock(&self.idle).buffers.iter().map(|own| own.size).collect()
    }
}
