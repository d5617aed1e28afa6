//! A lock that its thread may take again. wgpu runs the callbacks of the device's owner inside
//! wycl's submissions and waits, and those may call wycl.

/// A browser has one thread, and runs callbacks only between tasks.
#[derive(Default)]
pub(super) struct Turns(#[cfg(not(target_family = "wasm"))] parking_lot::ReentrantMutex<()>);

impl Turns {
    #[must_use]
    pub(super) fn take(&self) -> impl Sized {
        cfg_select! {
            target_family = "wasm" => self,
            _ => self.0.lock(),
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn is_taken(&self) -> bool {
        self.0.is_locked()
    }
}
