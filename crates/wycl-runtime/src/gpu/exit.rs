//! Keeps queues' threads out of the driver while `process::exit` unloads it.

use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

/// The exit may come from a callback, whose return a queue's thread waits for.
const PATIENCE: Duration = Duration::from_secs(5);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static BUSY_THREADS: AtomicUsize = AtomicUsize::new(0);

pub(super) fn has_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Holds up an exit for as long as it lives.
pub(crate) struct Busy(());

impl Busy {
    pub(crate) fn new() -> Self {
        // Later hooks run first, and the driver has set its own by now.
        static HOOK: Once = Once::new();
        HOOK.call_once(|| _ = shutdown_hooks::add_shutdown_hook(wait_for_threads));
        BUSY_THREADS.fetch_add(1, SeqCst);
        Self(())
    }

    /// Does `work` unless the process is exiting. Either way it is dropped before the exit goes on.
    pub(crate) fn unless_exiting(self, work: impl FnOnce()) {
        if has_begun() { drop(work) } else { work() }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY_THREADS.fetch_sub(1, SeqCst);
    }
}

extern "C" fn wait_for_threads() {
    HAS_BEGUN.store(true, SeqCst);
    let start = Instant::now();
    while BUSY_THREADS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(200));
    }
}
