use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex};

use foldhash::quality::RandomState;

use super::lock;
use crate::Result;

/// A bounded cache that drops the entry used longest ago.
///
/// Keys are kept as randomly seeded 64-bit hashes, so that a lookup need not own or copy one.
pub(crate) struct Cache<T> {
    capacity: usize,
    /// In a browser, an entry can turn out to be unusable after it is made.
    has_failed: fn(&T) -> bool,
    hasher: RandomState,
    state: Mutex<State<T>>,
}

struct State<T> {
    clock: u64,
    entries: HashMap<u64, (u64, Arc<T>)>,
}

impl<T> Cache<T> {
    pub(super) fn new(capacity: usize, has_failed: fn(&T) -> bool) -> Self {
        let state = Mutex::new(State { clock: 0, entries: HashMap::new() });
        Self { capacity, has_failed, hasher: RandomState::default(), state }
    }

    /// No lock is held during `make`, so one slow compilation does not stall other threads.
    pub(crate) fn get_or_make(
        &self,
        key: impl Hash,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = self.hasher.hash_one(key);
        let now = {
            let State { clock, entries } = &mut *lock(&self.state);
            *clock += 1;
            if let Some((used, value)) = entries.get_mut(&key)
                && !(self.has_failed)(value)
            {
                *used = *clock;
                return Ok(Arc::clone(value));
            }
            *clock
        };
        let value = Arc::new(make()?);
        let entries = &mut lock(&self.state).entries;
        if entries.len() >= self.capacity {
            let oldest = entries.values().map(|(used, _)| *used).min();
            entries.retain(|_, (used, _)| Some(*used) != oldest);
        }
        entries.insert(key, (now, Arc::clone(&value)));
        Ok(value)
    }
}
