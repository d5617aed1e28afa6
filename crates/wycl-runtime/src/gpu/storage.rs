use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use super::bind::BindGroup;
use super::effect::History;
use super::pool::Pool;
use super::{Context, Texels, Verdict, unique_id};
use crate::backend::Handle;
use crate::cache::Cache;

/// One buffer or texture of the back end's. From a pool it serves one [`Storage`] after another.
pub(crate) struct Memory {
    pub(crate) handle: Handle,
    pub(super) id: u64,
    pub(super) size: u64,
    pub(super) copies: Copies,
    /// Whether the buffer came to be. No write mends that.
    pub(super) allocation: Verdict,
    /// Whether commands that wycl does not submit may refer to it.
    pub(super) is_lent: AtomicBool,
    /// Whether a cached bind group may hold it.
    pub(super) is_bound: AtomicBool,
    bind_groups: Weak<Cache<BindGroup>>,
    /// Elsewhere the device holds the callbacks that hold this, and so would never be closed.
    #[cfg(target_family = "wasm")]
    backend: Arc<dyn crate::backend::Backend>,
}

/// What the API's own copies may do with a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Copies {
    pub(crate) can_be_source: bool,
    pub(crate) can_be_target: bool,
}

/// A user's or a job's buffer: its memory, and the late errors that stick to its content.
pub struct Storage {
    pub(crate) memory: Arc<Memory>,
    /// The bytes asked for, before padding.
    pub(super) len: u64,
    /// The most of it that one binding can hold.
    pub(super) max_binding_bytes: u64,
    pub(super) history: Arc<History>,
    /// Where the memory goes afterwards. What lies past `len` may then be another buffer's.
    pub(super) pool: Option<Weak<Pool>>,
    /// Whether only one job sees it, so that it needs no history.
    pub(super) is_scratch: bool,
    /// Whether its job has given the memory to another, which returns it to the pool.
    pub(super) is_handed_on: AtomicBool,
    /// Set if the memory is a texture.
    pub(super) texels: Option<Texels>,
}

impl Context {
    pub(super) fn memory(
        &self,
        (handle, allocation): (Handle, Verdict),
        size: u64,
        copies: Copies,
    ) -> Arc<Memory> {
        Arc::new(Memory {
            handle,
            id: unique_id(),
            size,
            copies,
            allocation,
            is_lent: AtomicBool::new(false),
            is_bound: AtomicBool::new(false),
            bind_groups: Arc::downgrade(&self.bind_groups),
            #[cfg(target_family = "wasm")]
            backend: Arc::clone(&self.backend),
        })
    }

    pub(super) fn storage(
        &self,
        memory: Arc<Memory>,
        len: u64,
        pool: Option<Weak<Pool>>,
        texels: Option<Texels>,
    ) -> Storage {
        let (max_binding_bytes, history) = (self.capabilities.max_binding_bytes, Arc::default());
        let (is_scratch, is_handed_on) = (false, false.into());
        Storage { memory, len, max_binding_bytes, history, pool, is_scratch, is_handed_on, texels }
    }
}

impl Memory {
    pub(super) fn lend(&self) {
        self.is_lent.store(true, Ordering::Relaxed);
    }
}

impl Storage {
    /// The bytes that can be bound.
    pub fn capacity(&self) -> u64 {
        self.memory.size & !3
    }

    /// The bytes from `end` on that anyone may write, since they are the unknown rest of pooled memory.
    pub fn spare_after(&self, end: u64) -> u64 {
        if self.pool.is_some() && end == self.len { self.capacity() - end } else { 0 }
    }

    /// Whether both are the same buffer.
    pub fn aliases(&self, other: &Self) -> bool {
        self.memory.id == other.memory.id
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // A browser has not yet confirmed the scratch memory of a call when that call drops it.
        let is_reusable = !*self.is_handed_on.get_mut()
            && !self.memory.is_lent.load(Ordering::Relaxed)
            && !self.memory.allocation.has_failed();
        if let Some(pool) = self.pool.as_ref().and_then(Weak::upgrade).filter(|_| is_reusable) {
            pool.give(Arc::clone(&self.memory));
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(bind_groups) = self.bind_groups.upgrade().filter(|_| *self.is_bound.get_mut()) {
            bind_groups.evict(|key| key.as_chunks().0.contains(&self.id.to_ne_bytes()));
        }
        // A browser would keep the memory until it collects garbage.
        #[cfg(target_family = "wasm")]
        if !*self.is_lent.get_mut() {
            self.backend.destroy_buffer(&self.handle);
        }
    }
}
