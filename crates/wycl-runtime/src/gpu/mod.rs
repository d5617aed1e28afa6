//! Everything that talks to an open wgpu device.

mod arguments;
mod cache;
mod context;
mod encode;
mod job;
mod memory;
#[cfg(not(target_family = "wasm"))]
mod metal_limits;
mod pipeline;
#[cfg(not(target_family = "wasm"))]
mod poller;
mod pool;
mod readback;
mod signal;
mod storage;
mod submit;
mod timer;
mod transfer;
mod upload;
mod verdict;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use arguments::{Arguments, Params};
pub(crate) use context::Context;
pub(crate) use job::Prepared;
pub use job::{Binding, Job};
pub use pipeline::Pipeline;
pub(crate) use signal::Signal;
pub use storage::Storage;
pub(crate) use upload::WRITE_CHUNK_BYTES;
pub use verdict::Verdict;

/// Locks in spite of poison: no guarded value is left half-changed by a panic in wgpu.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
