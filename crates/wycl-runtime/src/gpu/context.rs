use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::cache::Cache;
use super::pool::Pool;
use super::{Pipeline, Storage, Verdict};
use crate::{Capabilities, Device, DeviceKind, Error, Result};

const CACHED_PIPELINES: usize = 512;
const CACHED_UNIFORMS: usize = 256;
pub(super) const NO_MORE_WORK: &str = "it takes no more work";

/// The state that a queue's clones and buffers share.
pub(crate) struct Context {
    pub(crate) device: Device,
    pub(crate) gpu: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) capabilities: Capabilities,
    pub(crate) tuned_for: OnceLock<DeviceKind>,
    pub(crate) profiling: AtomicBool,
    pub(crate) pipelines: Cache<Pipeline>,
    /// Uniform buffers by content, so that a repeated call uploads nothing.
    pub(super) uniforms: Cache<Storage>,
    pub(crate) scratch: Arc<Pool>,
    pub(crate) staging: Pool,
    /// Mapped buffers for uploads.
    pub(crate) uploads: Arc<Pool>,
    #[cfg(not(target_family = "wasm"))]
    pub(super) poller: super::poller::Poller,
    #[cfg(not(target_family = "wasm"))]
    pub(super) metal_limits: super::metal_limits::MetalLimits,
    /// Bytes allocated since the last submission.
    pub(super) fresh_bytes: AtomicU64,
    pub(crate) pipelines_compiled: AtomicU64,
    pub(crate) objects_created: AtomicU64,
    lost: Arc<OnceLock<String>>,
}

impl Context {
    pub(crate) fn new(
        device: Device,
        gpu: wgpu::Device,
        queue: wgpu::Queue,
        capabilities: Capabilities,
    ) -> Arc<Self> {
        Arc::new(Self {
            device,
            gpu,
            queue,
            capabilities,
            tuned_for: OnceLock::new(),
            profiling: AtomicBool::new(false),
            pipelines: Cache::new(CACHED_PIPELINES, |pipeline| pipeline.verdict.has_failed()),
            uniforms: Cache::new(CACHED_UNIFORMS, |storage| storage.allocation.has_failed()),
            scratch: Arc::default(),
            staging: Pool::default(),
            uploads: Arc::default(),
            #[cfg(not(target_family = "wasm"))]
            poller: Default::default(),
            #[cfg(not(target_family = "wasm"))]
            metal_limits: Default::default(),
            fresh_bytes: AtomicU64::new(0),
            pipelines_compiled: AtomicU64::new(0),
            objects_created: AtomicU64::new(0),
            lost: Arc::default(),
        })
    }

    /// Takes the device-lost callback, which on an adopted device is its owner's.
    pub(crate) fn watch_for_loss(&self) {
        let lost = Arc::clone(&self.lost);
        self.gpu.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| format!("{reason:?} {message}").trim().to_ascii_lowercase());
        });
    }

    /// Marks the device lost, and returns the error for the first cause given.
    pub(crate) fn lose(&self, cause: &str) -> Error {
        Error::DeviceLost { cause: self.lost.get_or_init(|| cause.to_owned()).clone() }
    }

    pub(super) fn check_alive(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |cause| Err(self.lose(cause)))
    }

    pub(super) fn count_object(&self) {
        self.objects_created.fetch_add(1, Ordering::Relaxed);
    }

    /// Runs calls into wgpu, and catches their errors and panics. Errors are known at once,
    /// except in a browser, where they come through the verdict.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Verdict)> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};

        self.check_alive()?;
        let [validation, internal, memory] =
            [Validation, Internal, OutOfMemory].map(|filter| self.gpu.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let reports = [memory.pop(), internal.pop(), validation.pop()];
        self.check_alive()?;
        let verdict = Verdict::of(async move {
            for report in reports {
                match report.await {
                    Some(wgpu::Error::OutOfMemory { .. }) => return Err(Error::OutOfMemory),
                    Some(error) => return Err(Error::Backend { cause: error.to_string() }),
                    None => {}
                }
            }
            Ok(())
        });
        let outcome = outcome.map_err(|panic| Error::Backend { cause: panic_message(&*panic) });
        verdict.and_then(|verdict| Ok((outcome?, verdict))).map_err(|error| self.or_loss(error))
    }

    /// On a lost device, wgpu quietly makes invalid objects, and complains only of their use.
    pub(super) fn or_loss(&self, error: Error) -> Error {
        let takes_work = || catch_unwind(AssertUnwindSafe(|| self.queue.submit([]).is_some()));
        match cfg!(target_family = "wasm") || takes_work().unwrap_or(false) {
            true => error,
            false => self.lose(NO_MORE_WORK),
        }
    }
}

pub(super) fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("wgpu panicked").to_owned()
}
