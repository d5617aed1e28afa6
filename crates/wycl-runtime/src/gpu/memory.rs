//! Allocates buffers, and makes room when memory runs out.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wgpu::BufferUsages;

use super::pool::Pool;
use super::storage::Fate;
use super::{Context, Storage, Verdict};
use crate::Result;
use crate::error::check_limit;

const WORKING: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// About what a buffer costs besides its content.
const OVERHEAD_BYTES: u64 = 4096;

impl Context {
    /// New, zeroed memory, padded for 16-byte loads.
    pub(crate) fn allocate(&self, len: u64) -> Result<Arc<Storage>> {
        self.check_buffer_size(len)?;
        let drawing = BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::INDIRECT;
        let usage = WORKING | BufferUsages::UNIFORM | drawing;
        let made = self.create_buffer(len.max(1).next_multiple_of(16), usage)?;
        Ok(Arc::new(Storage::new(made, len, Fate::Discarded)))
    }

    /// Memory of unknown content, which returns to the pool when it is dropped.
    pub(crate) fn allocate_scratch(&self, len: u64) -> Result<Arc<Storage>> {
        let made = self.take_or_create(&self.scratch, len, WORKING)?;
        Ok(Arc::new(Storage::new(made, len, Fate::Pooled(Arc::downgrade(&self.scratch)))))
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

    /// A buffer that the host can write comes mapped.
    pub(super) fn create_buffer(
        &self,
        size: u64,
        usage: BufferUsages,
    ) -> Result<(wgpu::Buffer, Verdict)> {
        self.count_object();
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        let descriptor =
            wgpu::BufferDescriptor { label: Some("wycl"), size, usage, mapped_at_creation };
        let made = self.with_room(|| self.guarded(|| self.gpu.create_buffer(&descriptor)))?;
        self.fresh_bytes.fetch_add(size + OVERHEAD_BYTES, Ordering::Relaxed);
        Ok(made)
    }

    /// wgpu holds on to a dropped buffer until a later submission has ended.
    #[cfg(not(target_family = "wasm"))]
    fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        use super::poller::{MAX_BYTES_AHEAD, wait_for};

        if self.fresh_bytes.load(Ordering::Relaxed) > MAX_BYTES_AHEAD {
            self.submit_commands(|_| ())?;
        }
        match allocate() {
            Err(crate::Error::OutOfMemory) => {
                let (index, _) = self.submit_commands(|_| ())?;
                wait_for(&self.gpu, index).map_err(|cause| self.lose(&cause))?;
                self.pools().into_iter().for_each(Pool::clear);
                allocate()
            }
            outcome => outcome,
        }
    }

    #[cfg(target_family = "wasm")]
    fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        allocate()
    }

    pub(crate) fn pools(&self) -> [&Pool; 3] {
        [&self.scratch, &self.staging, &self.uploads]
    }

    fn check_buffer_size(&self, len: u64) -> Result<()> {
        check_limit("bytes in a buffer", len, self.capabilities.max_buffer_bytes & !15)
    }
}
