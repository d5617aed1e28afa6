use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use wgpu::BufferUsages;

use super::pool::Pool;
use super::{Context, Verdict, lock};
use crate::{Error, Result};

const WORKING: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// One wgpu buffer, and the late errors that stick to its content.
pub struct Storage {
    pub(crate) buffer: wgpu::Buffer,
    /// The bytes asked for, before padding.
    pub(super) len: u64,
    pub(super) verdict: Mutex<Verdict>,
    /// The bytes allocated, until a submission counts them as in flight.
    fresh_bytes: AtomicU64,
    home: Mutex<Weak<Pool>>,
}

impl Storage {
    pub(super) fn new(buffer: wgpu::Buffer, len: u64, verdict: Verdict) -> Self {
        let fresh_bytes = AtomicU64::new(len);
        Self { buffer, len, verdict: Mutex::new(verdict), fresh_bytes, home: Mutex::default() }
    }

    pub(crate) fn foreign(buffer: &wgpu::Buffer) -> Arc<Self> {
        Arc::new(Self::new(buffer.clone(), buffer.size(), Verdict::default()))
    }

    /// The bytes that can be bound.
    pub fn capacity(&self) -> u64 {
        self.buffer.size() & !3
    }

    /// Whether both are the same wgpu buffer, which two wrappings can be.
    pub fn aliases(&self, other: &Self) -> bool {
        self.buffer == other.buffer
    }

    pub(super) fn take_fresh_bytes(&self) -> u64 {
        self.fresh_bytes.swap(0, Ordering::Relaxed)
    }

    /// Keeps the buffer from reuse, since commands that wycl does not submit refer to it.
    pub(super) fn leave_pool(&self) {
        *lock(&self.home) = Weak::new();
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
        // In a browser, a buffer whose work has not passed may never have been allocated.
        if let Some(pool) = lock(&self.home).upgrade().filter(|_| lock(&self.verdict).has_passed())
        {
            pool.give(self.buffer.clone());
        }
    }
}

impl Context {
    /// New, zeroed memory, padded for 16-byte loads.
    pub(crate) fn allocate(&self, len: u64) -> Result<Arc<Storage>> {
        self.check_buffer_size(len)?;
        let drawing = BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::INDIRECT;
        let usage = WORKING | BufferUsages::UNIFORM | drawing;
        let (buffer, verdict) = self.create_buffer(len.max(1).next_multiple_of(16), usage)?;
        Ok(Arc::new(Storage::new(buffer, len, verdict)))
    }

    /// Memory of unknown content, which returns to the pool when it is dropped.
    pub(crate) fn allocate_scratch(&self, len: u64) -> Result<Arc<Storage>> {
        let (buffer, verdict) = self.take_or_create(&self.scratch, len, WORKING)?;
        let storage = Storage::new(buffer, len, verdict);
        *lock(&storage.home) = Arc::downgrade(&self.scratch);
        Ok(Arc::new(storage))
    }

    pub(super) fn take_or_create(
        &self,
        pool: &Pool,
        len: u64,
        usage: BufferUsages,
    ) -> Result<(wgpu::Buffer, Verdict)> {
        self.check_buffer_size(len)?;
        let size = Pool::size_class(len).min(self.capabilities.max_buffer_bytes & !15);
        match pool.take(size) {
            Some(buffer) => Ok((buffer, Verdict::default())),
            None => self.create_buffer(size, usage),
        }
    }

    pub(super) fn create_buffer(
        &self,
        size: u64,
        usage: BufferUsages,
    ) -> Result<(wgpu::Buffer, Verdict)> {
        self.count_object();
        let descriptor =
            wgpu::BufferDescriptor { label: Some("wycl"), size, usage, mapped_at_creation: false };
        self.guarded(|| self.gpu.create_buffer(&descriptor))
    }

    fn check_buffer_size(&self, len: u64) -> Result<()> {
        Error::check_limit("bytes in a buffer", len, self.capabilities.max_buffer_bytes & !15)
    }
}
