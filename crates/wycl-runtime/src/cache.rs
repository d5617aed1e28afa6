use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use foldhash::fast::FixedState;

use crate::Result;
use crate::gpu::lock;

/// A bounded cache that drops the entry used longest ago.
///
/// A key is kept and compared as the bytes that it would hash, so it may borrow.
pub struct Cache<T> {
    capacity: usize,
    /// In a browser, an entry can turn out to be unusable after it is made.
    has_failed: fn(&T) -> bool,
    state: Mutex<State<T>>,
}

struct State<T> {
    clock: u64,
    entries: HashMap<Vec<u8>, (u64, Arc<T>), FixedState>,
}

/// The bytes that a key would hash. Those of different keys of one type differ.
pub(crate) struct Key(pub(crate) Vec<u8>);

// The memory of a thread's last key serves its next.
thread_local!(static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

impl Key {
    pub(crate) fn of(key: impl Hash) -> Self {
        let mut recorded = Self::empty();
        key.hash(&mut recorded);
        recorded
    }

    fn empty() -> Self {
        let mut bytes = SPARE.try_with(Cell::take).unwrap_or_default();
        bytes.clear();
        bytes.reserve(512);
        Self(bytes)
    }
}

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
    }
}

impl<T> Cache<T> {
    /// An empty cache.
    pub fn new(capacity: usize, has_failed: fn(&T) -> bool) -> Self {
        let state = Mutex::new(State { clock: 0, entries: HashMap::default() });
        Self { capacity, has_failed, state }
    }

    /// No lock is held during `make`, so one slow compilation does not stall other threads.
    pub fn get_or_make(&self, key: impl Hash, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let key = Key::of(key);
        self.get(&key.0).map_or_else(|| Ok(self.insert(&key.0, make()?)), Ok)
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<Arc<T>> {
        let State { clock, entries } = &mut *lock(&self.state);
        let (used, value) = entries.get_mut(key).filter(|(_, value)| !(self.has_failed)(value))?;
        *clock += 1;
        *used = *clock;
        Some(Arc::clone(value))
    }

    /// Gives another thread's value instead, if that was first.
    pub(crate) fn insert(&self, key: &[u8], value: T) -> Arc<T> {
        let value = Arc::new(value);
        let State { clock, entries } = &mut *lock(&self.state);
        if let Some((_, first)) = entries.get(key).filter(|(_, own)| !(self.has_failed)(own)) {
            return Arc::clone(first);
        }
        if entries.len() >= self.capacity {
            let oldest = entries.values().map(|(used, _)| *used).min();
            entries.retain(|_, (used, _)| Some(*used) != oldest);
        }
        *clock += 1;
        entries.insert(key.into(), (*clock, Arc::clone(&value)));
        value
    }

    /// Drops the entries whose key `is_stale`.
    pub(crate) fn evict(&self, is_stale: impl Fn(&[u8]) -> bool) {
        lock(&self.state).entries.retain(|key, _| !is_stale(key));
    }
}
