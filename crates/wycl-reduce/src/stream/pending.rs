use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use wycl_runtime::Result;
use wycl_runtime::internal::{BoxFuture, MaybeSend};

/// Like a [`Pending`](wycl_runtime::Pending), but it borrows a [`Stream`](crate::Stream)'s data,
/// and works only while it is awaited.
#[must_use = "a stream is read only while you wait for it"]
pub struct StreamPending<'a, T>(BoxFuture<'a, Result<T>>);

/// Wraps `future`.
pub fn stream_pending<'a, T>(
    future: impl Future<Output = Result<T>> + MaybeSend + 'a,
) -> StreamPending<'a, T> {
    StreamPending(Box::pin(future))
}

impl<T> StreamPending<'_, T> {
    /// Blocks until the result is there.
    ///
    /// # Errors
    /// Those of a [`StreamReduction`](crate::StreamReduction).
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<T> {
        wycl_runtime::internal::block_on(self)
    }
}

impl<T> Future for StreamPending<'_, T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.0.as_mut().poll(context)
    }
}

impl<T> fmt::Debug for StreamPending<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamPending").finish_non_exhaustive()
    }
}
