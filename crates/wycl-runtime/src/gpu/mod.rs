//! Everything that talks to an open device.
//!
//! A call collects a [`Job`], which becomes [`Work`] once it has its bind groups. `submit.rs` adds it
//! to the open batch, and once that is sent, `journal.rs` works out its late errors.

mod allocate;
mod arguments;
mod batch;
mod bind;
mod constants;
mod context;
mod copy;
mod effect;
#[cfg(not(target_family = "wasm"))]
mod exit;
mod job;
mod journal;
#[cfg(not(target_family = "wasm"))]
mod link;
mod log;
#[cfg(not(target_family = "wasm"))]
mod mapped;
mod marks;
#[cfg(not(target_family = "wasm"))]
mod metal_limits;
mod pipeline;
#[cfg(not(target_family = "wasm"))]
mod poller;
mod pool;
mod readback;
#[cfg(not(target_family = "wasm"))]
mod receipts;
mod recorded;
mod region;
mod schedule;
mod scratch;
mod storage;
mod submission;
mod submit;
mod texture;
mod timer;
mod turn;
mod upload;
mod verdict;
mod work;
mod wrapped;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use arguments::{Arguments, Params};
pub(crate) use arguments::{Constant, MAX_CONSTANT_BYTES};
pub(crate) use batch::Ticket;
pub use bind::Binding;
pub(crate) use constants::Constants;
pub(crate) use context::{Context, Owner};
pub use effect::Bound;
#[cfg(not(target_family = "wasm"))]
pub(crate) use exit::Busy;
pub use job::Job;
#[cfg(not(target_family = "wasm"))]
pub(crate) use link::COMPILER_STACK_BYTES;
pub use pipeline::Pipeline;
pub(crate) use readback::Incoming;
#[cfg(not(target_family = "wasm"))]
pub use receipts::Killed;
pub(crate) use recorded::{InUse, Stamp};
pub(crate) use schedule::Schedule;
pub(crate) use storage::Copies;
pub use storage::Storage;
#[cfg(not(target_family = "wasm"))]
pub use submission::Submitted;
pub(crate) use texture::Texels;
pub(crate) use upload::WRITE_CHUNK_BYTES;
pub(crate) use verdict::Verdict;
pub(crate) use work::Work;
pub(crate) use wrapped::ForeignBuffer;

/// Locks in spite of poison: no guarded value is left half-changed by a panic in a back end.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A number that no other buffer or pipeline has had. It is above any offset in a buffer.
pub(crate) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1 << 63);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
