//! Allocates buffers, and makes room when memory runs out.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::pool::Pool;
use super::storage::Memory;
use super::{Context, Copies, Storage};
use crate::backend::Role;
use crate::error::check_limit;
use crate::{DeviceKind, Result};

/// About what a buffer costs besides its content.
const OVERHEAD_BYTES: u64 = 4096;
/// Such a system may kill a process that takes too much, rather than refuse it.
pub(super) const IS_MOBILE: bool = cfg!(any(target_os = "android", target_os = "ios"));

/// The idle bytes that a queue keeps of each of its [pools](Context::pools).
pub(super) fn idle_bounds(kind: DeviceKind) -> [u64; 3] {
    let mebibytes = match kind {
        // These keep no surplus for a while, so a loop must find its memory within the bound.
        _ if cfg!(target_family = "wasm") || kind == DeviceKind::Cpu => [256, 64, 64],
        DeviceKind::DiscreteGpu => [1024, 256, 64],
        _ if IS_MOBILE => [32, 16, 16],
        _ => [128, 32, 32],
    };
    mebibytes.map(|mebibytes| mebibytes << 20)
}

impl Context {
    /// New, zeroed memory, padded for 16-byte loads.
    pub(crate) fn allocate(self: &Arc<Self>, len: u64) -> Result<Arc<Storage>> {
        self.allocate_as(len, Role::Data)
    }

    pub(super) fn allocate_as(self: &Arc<Self>, len: u64, role: Role) -> Result<Arc<Storage>> {
        self.check_buffer_size(len)?;
        Ok(self.storage(self.create_buffer(padded(len), role)?, len, None, None).into())
    }

    /// Memory of unknown content, which returns to the pool when it is dropped. If it `is_exact`,
    /// it is no larger than [`Context::allocate`] would make it. Any `spare` memory of its size comes first.
    pub(crate) fn allocate_pooled(
        self: &Arc<Self>,
        len: u64,
        is_exact: bool,
        spare: impl FnOnce(u64) -> Option<Arc<Memory>>,
    ) -> Result<Storage> {
        self.check_buffer_size(len)?;
        let size = if is_exact { padded(len) } else { self.size_class(len) };
        let memory = spare(size).or_else(|| self.data.take(size));
        let memory = memory.map_or_else(|| self.create_buffer(size, Role::Data), Ok)?;
        Ok(self.storage(memory, len, Some(Arc::downgrade(&self.data)), None))
    }

    /// Memory for the host to write or read.
    pub(super) fn staging(self: &Arc<Self>, len: u64, role: Role) -> Result<Arc<Memory>> {
        self.check_buffer_size(len)?;
        let pool = if role == Role::Upload { &self.uploads } else { &self.downloads };
        let size = self.size_class(len);
        pool.take(size).map_or_else(|| self.create_buffer(size, role), Ok)
    }

    /// The same for a download, in the midst of sending a batch, when no room can be made.
    pub(super) fn staging_at_once(&self, len: u64) -> Result<Arc<Memory>> {
        let size = self.size_class(len);
        self.downloads.take(size).map_or_else(|| self.create_at_once(size, Role::Download), Ok)
    }

    pub(super) fn create_buffer(self: &Arc<Self>, size: u64, role: Role) -> Result<Arc<Memory>> {
        self.data.make_way_for(size);
        self.with_room(|| self.create_at_once(size, role))
    }

    fn create_at_once(&self, size: u64, role: Role) -> Result<Arc<Memory>> {
        self.count_object();
        #[cfg(not(target_family = "wasm"))]
        let role = match role {
            Role::Data if self.needs(crate::workarounds::Workaround::NoIndirect) => {
                Role::DirectData
            }
            role => role,
        };
        let made = self.guarded(|backend| backend.create_buffer(size, role))?;
        self.fresh_bytes.fetch_add(size + OVERHEAD_BYTES, Ordering::Relaxed);
        Ok(self.memory(made, size, Copies { can_be_source: true, can_be_target: true }))
    }

    #[cfg(not(target_family = "wasm"))]
    fn with_room<T>(self: &Arc<Self>, allocate: impl Fn() -> Result<T>) -> Result<T> {
        if self.fresh_bytes.load(Ordering::Relaxed) > super::poller::MAX_BYTES_AHEAD {
            self.submit_even_nothing()?;
        }
        match allocate() {
            Err(crate::Error::OutOfMemory) => {
                self.trim()?;
                allocate()
            }
            outcome => outcome,
        }
    }

    #[cfg(target_family = "wasm")]
    fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        allocate()
    }

    /// wgpu holds on to a dropped buffer until a later submission has ended. So the first wait brings back what the pools
    /// have lent, and the second frees it.
    pub(crate) fn trim(self: &Arc<Self>) -> Result<()> {
        let clear = || self.pools().into_iter().for_each(Pool::clear);
        self.remembered.evict(|_| true);
        clear();
        #[cfg(not(target_family = "wasm"))]
        for _ in 0..2 {
            self.wait_for(self.submit_even_nothing()?.submission.as_ref())?;
            clear();
        }
        Ok(())
    }

    pub(crate) fn set_idle_limit(&self, bytes: u64) {
        let staging = bytes / 8;
        for (pool, bound) in self.pools().into_iter().zip([bytes - 2 * staging, staging, staging]) {
            pool.set_bound(bound);
        }
    }

    /// Those for data, for downloads and for uploads.
    pub(crate) fn pools(&self) -> [&Pool; 3] {
        [&self.data, &self.downloads, &self.uploads]
    }

    fn size_class(&self, len: u64) -> u64 {
        Pool::size_class(len).min(self.capabilities.max_buffer_bytes & !15)
    }

    fn check_buffer_size(&self, len: u64) -> Result<()> {
        check_limit("bytes in a buffer", len, self.capabilities.max_buffer_bytes & !15)
    }
}

fn padded(len: u64) -> u64 {
    len.max(1).next_multiple_of(16)
}
