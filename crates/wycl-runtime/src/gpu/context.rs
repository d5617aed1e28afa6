use std::any::Any;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::batch::Batcher;
use super::bind::BindGroup;
use super::journal::Journal;
use super::log::Log;
use super::pool::Pool;
use super::turn::Turns;
use super::wrapped::Wrapped;
use super::{Pipeline, Verdict};
use crate::backend::Backend;
use crate::cache::Cache;
use crate::workarounds::Workaround;
use crate::{Capabilities, Device, DeviceKind, Error, Result};

const CACHED_PIPELINES: usize = 512;
const CACHED_BIND_GROUPS: usize = 1024;
const REMEMBERED_BUFFERS: usize = 4;
pub(super) const NO_MORE_WORK: &str = "it takes no more work";

/// The state of an open device.
pub(crate) struct Context {
    pub(crate) device: Device,
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) capabilities: Capabilities,
    pub(crate) imposed_kind: OnceLock<DeviceKind>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) imposed_tuning: crate::raw::ImposedTuning,
    /// Whether kernels may use memory that the host maps.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) binds_mapped_memory: bool,
    pub(super) is_profiling: std::sync::atomic::AtomicBool,
    pub(crate) pipelines: Cache<Pipeline>,
    pub(crate) remembered: Cache<(Arc<super::Storage>, Option<u32>)>,
    pub(super) bind_groups: Arc<Cache<BindGroup>>,
    /// Idle memory for scratch and outputs, for downloads, and for uploads, which is mapped.
    pub(super) data: Arc<Pool>,
    pub(super) downloads: Pool,
    pub(super) uploads: Arc<Pool>,
    /// Held while a call joins the queue, so that late errors follow the order of the commands.
    pub(super) order: Turns,
    pub(super) batcher: Batcher,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) submitted: Mutex<super::submission::Submitted>,
    pub(super) journal: Mutex<Journal>,
    pub(super) log: OnceLock<Log>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) receipts: super::receipts::Receipts,
    pub(super) wrapped: Mutex<Wrapped>,
    #[cfg(not(target_family = "wasm"))]
    pub(super) poller: super::poller::Poller,
    #[cfg(not(target_family = "wasm"))]
    pub(super) metal_limits: super::metal_limits::MetalLimits,
    /// Bytes allocated since the last submission.
    pub(super) fresh_bytes: AtomicU64,
    #[cfg(not(target_family = "wasm"))]
    pub(super) constant_writes: AtomicU64,
    pub(crate) pipelines_compiled: AtomicU64,
    pub(crate) objects_created: AtomicU64,
    lost: Arc<OnceLock<String>>,
}

/// What a queue's clones, buffers and pending results share. When the last of those goes, the work
/// that waits is sent and the polling thread ends.
pub(crate) struct Owner(Arc<Context>);

impl Owner {
    pub(crate) fn new(
        device: Device,
        backend: Arc<dyn Backend>,
        capabilities: Capabilities,
    ) -> Self {
        // A program may have asked for more than the device reports.
        #[cfg(not(target_family = "wasm"))]
        let capabilities = {
            let mut lowered = capabilities;
            device.workarounds.limit(&mut lowered);
            lowered
        };
        let [data_bytes, download_bytes, upload_bytes] =
            super::allocate::idle_bounds(device.class());
        let context = Context {
            #[cfg(not(target_family = "wasm"))]
            binds_mapped_memory: device.should_bind_mapped_memory()
                && backend.can_bind_mapped_memory(),
            imposed_kind: OnceLock::new(),
            device,
            backend,
            capabilities,
            #[cfg(not(target_family = "wasm"))]
            imposed_tuning: Default::default(),
            is_profiling: false.into(),
            pipelines: Cache::new(CACHED_PIPELINES, Pipeline::has_failed),
            remembered: Cache::new(REMEMBERED_BUFFERS, |(storage, _)| {
                storage.memory.allocation.has_failed()
            }),
            bind_groups: Arc::new(Cache::new(CACHED_BIND_GROUPS, |group| {
                group.verdict.has_failed()
            })),
            data: Arc::new(Pool::new(data_bytes)),
            downloads: Pool::new(download_bytes),
            uploads: Arc::new(Pool::new(upload_bytes)),
            order: Turns::default(),
            batcher: Batcher::default(),
            journal: Mutex::default(),
            log: OnceLock::new(),
            #[cfg(not(target_family = "wasm"))]
            receipts: Default::default(),
            #[cfg(not(target_family = "wasm"))]
            submitted: Mutex::default(),
            wrapped: Mutex::default(),
            #[cfg(not(target_family = "wasm"))]
            poller: Default::default(),
            #[cfg(not(target_family = "wasm"))]
            metal_limits: Default::default(),
            fresh_bytes: AtomicU64::new(0),
            #[cfg(not(target_family = "wasm"))]
            constant_writes: AtomicU64::new(1),
            pipelines_compiled: AtomicU64::new(0),
            objects_created: AtomicU64::new(0),
            lost: Arc::default(),
        };
        // An adopted device's callback is its owner's.
        if !context.is_adopted() {
            let lost = Arc::clone(&context.lost);
            context.backend.on_loss(Box::new(move |cause| drop(lost.set(cause))));
        }
        let context = Arc::new(context);
        #[cfg(not(target_family = "wasm"))]
        if context.device.class() != DeviceKind::Cpu && !super::allocate::IS_MOBILE {
            context.let_surplus_linger();
        }
        Self(context)
    }
}

impl Deref for Owner {
    type Target = Arc<Context>;

    fn deref(&self) -> &Arc<Context> {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _ = self.flush();
        #[cfg(not(target_family = "wasm"))]
        self.poller.stop();
    }
}

impl Context {
    pub(crate) fn is_adopted(&self) -> bool {
        self.device.adapter.is_none()
    }

    /// Whether all memory that the device's owner can reach is marked as lent, so that work on any other may wait.
    pub(super) fn knows_what_is_lent(&self) -> bool {
        cfg!(all(feature = "browser", target_family = "wasm")) && self.backend.version() == 0
    }

    pub(crate) fn tuned_for(&self) -> DeviceKind {
        self.imposed_kind.get().copied().unwrap_or(self.device.class())
    }

    pub(crate) fn needs(&self, workaround: Workaround) -> bool {
        self.device.workarounds().has(workaround)
    }

    /// Marks the device lost, and returns the error for the first cause given.
    pub(crate) fn lose(&self, cause: &str) -> Error {
        Error::DeviceLost { cause: self.lost.get_or_init(|| cause.to_owned()).clone() }
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |cause| Err(self.lose(cause)))
    }

    pub(super) fn count_object(&self) {
        self.objects_created.fetch_add(1, Ordering::Relaxed);
    }

    /// Runs calls into the back end, and catches their errors and panics. Errors are known at once,
    /// except in a browser, where they come through the verdict.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce(&dyn Backend) -> T) -> Result<(T, Verdict)> {
        let (mut work, mut value) = (Some(work), None);
        let verdict = self.guard(&mut || value = work.take().map(|work| work(&*self.backend)))?;
        Ok((value.expect("the work has run"), verdict))
    }

    fn guard(&self, work: &mut dyn FnMut()) -> Result<Verdict> {
        self.check_alive()?;
        let mut outcome = Ok(());
        let report =
            self.backend.scoped(&mut || outcome = catch_unwind(AssertUnwindSafe(&mut *work)));
        self.check_alive()?;
        let outcome = outcome.map_err(|panic| Error::Backend { cause: panic_message(&*panic) });
        Verdict::of(report)
            .and_then(|verdict| outcome.map(|()| verdict))
            .map_err(|error| self.or_loss(error))
    }

    /// On a lost device, wgpu quietly makes invalid objects, and complains only of their use.
    pub(super) fn or_loss(&self, error: Error) -> Error {
        let (mut takes_work, ask) = (true, || self.backend.takes_work());
        if !cfg!(target_family = "wasm") {
            let mut guarded = || takes_work = catch_unwind(AssertUnwindSafe(ask)).unwrap_or(false);
            drop(self.backend.scoped(&mut guarded));
        }
        if takes_work { error } else { self.lose(NO_MORE_WORK) }
    }
}

pub(super) fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("wgpu panicked").to_owned()
}
