use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::gpu::{Incoming, Job};
use crate::pending::BoxFuture;
use crate::raw::RawBuffer;
use crate::{Element, Result};

/// The host copies one chunk out of its staging buffer while the device fills the next.
const CHUNK_BYTES: usize = 16 << 20;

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
            let mut chunks = chunks?;
            // An error of any chunk must come before the first is written.
            if chunks.iter().any(Incoming::may_fail) {
                for chunk in &mut chunks {
                    chunk.arrive().await?;
                }
            }
            let mut parts = values.chunks_mut(chunk_len);
            for mut chunk in chunks {
                chunk.arrive().await?;
                let values = parts.next().unwrap_or_default().iter_mut();
                chunk.read(|bytes| {
                    values
                        .zip(bytes.chunks_exact(size_of::<T>()))
                        .for_each(|(value, bytes)| *value = T::read_bytes(bytes));
                })?;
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

/// Submits every chunk now, so that this thread's later work cannot show in any of them.
fn fetch(buffer: &RawBuffer, chunk_len: u64) -> Result<Vec<Incoming>> {
    let chunk = |start: u64| {
        Job::new(&buffer.queue)
            .run_and_fetch(&buffer.slice(start..buffer.len.min(start + chunk_len))?)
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
