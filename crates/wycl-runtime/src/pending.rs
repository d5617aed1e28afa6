use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::Result;

#[cfg(not(target_family = "wasm"))]
mod platform {
    use std::cell::Cell;

    pub use Send as MaybeSend;
    pub use Sync as MaybeSync;
    pub use futures_util::future::BoxFuture;

    thread_local!(static BLOCKING: Cell<bool> = const { Cell::new(false) });

    /// Runs `future` on this thread, which then polls the device itself and saves a thread switch.
    pub fn block_on<T>(future: impl Future<Output = T>) -> T {
        struct Restore(bool);
        impl Drop for Restore {
            fn drop(&mut self) {
                BLOCKING.set(self.0);
            }
        }
        let _restore = Restore(BLOCKING.replace(true));
        pollster::block_on(future)
    }

    /// Whether the caller is within [`block_on`].
    pub(crate) fn may_block() -> bool {
        BLOCKING.get()
    }
}

#[cfg(target_family = "wasm")]
mod platform {
    pub use futures_util::future::LocalBoxFuture as BoxFuture;

    /// `Send`, off the web.
    pub trait MaybeSend {}
    impl<T> MaybeSend for T {}

    /// `Sync`, off the web.
    pub trait MaybeSync {}
    impl<T> MaybeSync for T {}
}

pub use platform::*;

/// A result that is on its way: `.await` it under any executor, or off the web `.wait()`.
///
/// It is `Send` off the web, and may be dropped at any point.
#[must_use = "the result, and any error, is lost unless you wait for it"]
pub struct Pending<T>(BoxFuture<'static, Result<T>>);

/// Wraps `future`.
pub fn pending<T>(future: impl Future<Output = Result<T>> + MaybeSend + 'static) -> Pending<T> {
    Pending(Box::pin(future))
}

/// Defers an error that arose while starting.
pub fn started<T: 'static>(start: Result<Pending<T>>) -> Pending<T> {
    start.unwrap_or_else(|error| pending(async { Err(error) }))
}

impl<T> Pending<T> {
    /// Blocks until the result is there.
    ///
    /// # Errors
    /// Those of the call that made this.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<T> {
        block_on(self)
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.0.as_mut().poll(context)
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
