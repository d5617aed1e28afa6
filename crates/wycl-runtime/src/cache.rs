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

/// The bytes that `key` would hash. Those of different keys of one type differ.
pub(crate) fn key_bytes(key: impl Hash) -> Vec<u8> {
    struct Recorder(Vec<u8>);
    impl Hasher for Recorder {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0.extend_from_slice(bytes);
        }

        fn finish(&self) -> u64 {
            0
        }
    }
    let mut recorder = Recorder(Vec::with_capacity(256));
    key.hash(&mut recorder);
    recorder.0
}

impl<T> Cache<T> {
    /// An empty cache.
    pub fn new(capacity: usize, has_failed: fn(&T) -> bool) -> Self {
        let state = Mutex::new(State { clock: 0, entries: HashMap::default() });
        Self { capacity, has_failed, state }
    }

    /// No lock is held during `make`, so one slow compilation does not stall other threads.
    pub fn get_or_make(&self, key: impl Hash, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let key = key_bytes(key);
        self.get(&key).map_or_else(|| Ok(self.insert(key, make()?)), Ok)
    }

    fn get(&self, key: &[u8]) -> Option<Arc<T>> {
        let State { clock, entries } = &mut *lock(&self.state);
        let (used, value) = entries.get_mut(key).filter(|(_, value)| !(self.has_failed)(value))?;
        *clock += 1;
        *used = *clock;
        Some(Arc::clone(value))
    }

    fn insert(&self, key: Vec<u8>, value: T) -> Arc<T> {
        let (State { clock, entries }, value) = (&mut *lock(&self.state), Arc::new(value));
        if entries.len() >= self.capacity {
            let oldest = entries.values().map(|(used, _)| *used).min();
            entries.retain(|_, (used, _)| Some(*used) != oldest);
        }
        *clock += 1;
        entries.insert(key, (*clock, Arc::clone(&value)));
        value
    }

    /// Drops the entries whose key `is_stale`.
    pub(crate) fn evict(&self, is_stale: impl Fn(&[u8]) -> bool) {
        lock(&self.state).entries.retain(|key, _| !is_stale(key));
    }
}
