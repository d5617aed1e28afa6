use std::fmt;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll};

use crate::gpu::{Incoming, lock};
use crate::pending::BoxFuture;
use crate::raw::RawBuffer;
use crate::{Element, Result};

/// The host copies one chunk out of its staging buffer while the device fills the next.
const CHUNK_BYTES: usize = 16 << 20;
const BYTES_FOR_A_THREAD: usize = 2 << 20;

/// A download into the caller's slice: `.await` it under any executor, or off the web `.wait()`.
///
/// It is `Send` off the web, and may be dropped at any point.
#[must_use = "the slice is filled only if you wait for it"]
pub struct Download<'a>(BoxFuture<'a, Result<()>>);

impl<'a> Download<'a> {
    pub(crate) fn start<T: Element>(buffer: Result<&RawBuffer>, values: &'a mut [T]) -> Self {
        let chunk_len = CHUNK_BYTES.div_ceil(size_of::<T>());
        let chunks = buffer.and_then(|buffer| fetch(buffer, chunk_len as u64));
        Self(Box::pin(async move {
            let chunks = chunks?;
            // An error of any chunk must come before the first is written.
            if chunks.iter().any(Incoming::may_fail) {
                for chunk in &chunks {
                    chunk.arrive().await?;
                }
            }
            let mut parts = values.chunks_mut(chunk_len);
            for chunk in chunks {
                chunk.arrive().await?;
                let values = parts.next().unwrap_or_default();
                chunk.read(|bytes| decode_on_threads(bytes, values))?;
            }
            Ok(())
        }))
    }

    /// Blocks until the slice is filled.
    ///
    /// # Errors
    /// Those of the call that made this.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<()> {
        crate::pending::block_on(self)
    }
}

fn decode_into<T: Element>(bytes: &[u8], values: &mut [T]) {
    let pairs = values.iter_mut().zip(bytes.chunks_exact(size_of::<T>()));
    pairs.for_each(|(value, bytes)| *value = T::read_bytes(bytes));
}

/// One thread copies about 4 GB/s out of staging memory, far less than the bus carries.
fn decode_on_threads<T: Element>(bytes: &[u8], values: &mut [T]) {
    let len = BYTES_FOR_A_THREAD.div_ceil(size_of::<T>());
    if cfg!(target_family = "wasm") || values.len() <= len {
        return decode_into(bytes, values);
    }
    let helpers = values.len().div_ceil(len) - 1;
    let parts = Mutex::new(bytes.chunks(len * size_of::<T>()).zip(values.chunks_mut(len)));
    let work = || {
        let parts = std::iter::from_fn(|| lock(&parts).next());
        parts.for_each(|(bytes, values)| decode_into(bytes, values));
    };
    std::thread::scope(|scope| {
        // The others take the part of a thread that does not start.
        (0..helpers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
}

/// Submits every chunk now, so that this thread's later work cannot show in any of them.
fn fetch(buffer: &RawBuffer, chunk_len: u64) -> Result<Vec<Incoming>> {
    let chunk = |start: u64| {
        let part = buffer.slice(start..buffer.len.min(start + chunk_len))?;
        part.reading().run_and_fetch(&part)
    };
    (0..buffer.len.max(1)).step_by(chunk_len as usize).map(chunk).collect()
}

impl Future for Download<'_> {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        self.0.as_mut().poll(context)
    }
}

impl fmt::Debug for Download<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download").finish_non_exhaustive()
    }
}
