use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::gpu::Context;
use crate::pending::pending;
use crate::raw::Runtime;
use crate::raw::{Internal, RawBuffer};
use crate::{Buffer, Capabilities, Device, Element, Event, Handler, Launch, Pending, Plan, Result};

/// An open device and its in-order queue. Work is submitted at once, and sees all earlier work.
///
/// Clones share everything. Off the web, threads may share a queue.
#[derive(Clone)]
pub struct Queue {
    pub(crate) context: Arc<Context>,
}

/// What a queue has made and holds, for tests and diagnosis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Pipelines compiled so far.
    pub pipelines_compiled: u64,
    /// Buffers, bind groups and pipelines created so far.
    pub objects_created: u64,
    /// Bytes of idle scratch and staging memory kept for reuse.
    pub pooled_bytes: u64,
}

impl Queue {
    /// Opens [`Device::by_default`].
    ///
    /// # Errors
    /// Those of [`Device::by_default`] and [`Queue::on`].
    #[allow(clippy::new_ret_no_self, reason = "opening a device is asynchronous")]
    pub fn new() -> Pending<Self> {
        pending(async { Self::on(&Device::by_default().await?).await })
    }

    /// Opens `device` with all that it can do.
    ///
    /// # Errors
    /// [`Error::DeviceUnavailable`](crate::Error::DeviceUnavailable).
    pub fn on(device: &Device) -> Pending<Self> {
        Self::with_capabilities(device, device.capabilities())
    }

    /// Opens `device` with no more than `wanted`.
    ///
    /// # Errors
    /// [`Error::DeviceUnavailable`](crate::Error::DeviceUnavailable), or [`Error::LimitExceeded`](crate::Error::LimitExceeded) for limits too low to work with.
    pub fn with_capabilities(device: &Device, wanted: &Capabilities) -> Pending<Self> {
        let (device, wanted) = (device.clone(), wanted.clone());
        pending(async move {
            let (gpu, queue) = device.open(&wanted).await?;
            // Browsers grant at least their defaults.
            let granted = Capabilities::of(&wanted.lower(gpu.limits()), gpu.features());
            let context = Context::new(device, gpu, queue, granted);
            context.watch_for_loss();
            Ok(Self { context })
        })
    }

    /// The device that this queue runs on.
    pub fn device(&self) -> &Device {
        &self.context.device
    }

    /// The limits and features that this queue works within.
    pub fn capabilities(&self) -> &Capabilities {
        &self.context.capabilities
    }

    /// Makes a buffer of `len` zeros.
    ///
    /// # Errors
    /// [`Error::LimitExceeded`](crate::Error::LimitExceeded) past the device's buffer size, or [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn zeros<T: Element>(&self, len: u64) -> Result<Buffer<T>> {
        RawBuffer::zeros(self, T::element_type(), len).map(Buffer::from_raw)
    }

    /// Makes a buffer that holds a copy of `values`.
    ///
    /// # Errors
    /// As [`Queue::zeros`].
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.zeros(values.len() as u64)?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// Submits a command group: `build` declares accessors and returns one kernel launch.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let squares = queue.zeros::<u32>(4)?;
    /// queue.submit(|h| {
    ///     h.write("squares", &squares);
    ///     h.parallel_for([4], "squares[id.x] = id.x * id.x;")
    /// })?;
    /// assert_eq!(squares.download().wait()?, [0, 1, 4, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shader`](crate::Error::Shader), [`Error::InvalidName`](crate::Error::InvalidName), [`Error::Aliased`](crate::Error::Aliased), [`Error::InvalidRange`](crate::Error::InvalidRange),
    /// [`Error::WrongDevice`](crate::Error::WrongDevice) or [`Error::LimitExceeded`](crate::Error::LimitExceeded). No buffer has changed.
    pub fn submit(&self, build: impl FnOnce(&mut Handler) -> Launch) -> Result<Event> {
        self.prepare(build)?.run()
    }

    /// Prepares a command group, to run it many times.
    ///
    /// # Errors
    /// As [`Queue::submit`].
    pub fn prepare(&self, build: impl FnOnce(&mut Handler) -> Launch) -> Result<Plan> {
        let mut handler = Handler::new(self);
        let launch = build(&mut handler);
        handler.into_job(&launch)?.prepare()
    }

    /// Runs `plans` in one submission, with the results of running them in order. Kernels that
    /// share no written buffer may overlap.
    ///
    /// # Errors
    /// [`Error::WrongDevice`](crate::Error::WrongDevice), [`Error::DeviceLost`](crate::Error::DeviceLost) or [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn run<'a>(&self, plans: impl IntoIterator<Item = &'a Plan>) -> Result<Event> {
        let prepared = |plan: &'a Plan| self.check_owns(&plan.queue).map(|()| &*plan.prepared);
        let plans: Vec<_> = plans.into_iter().map(prepared).collect::<Result<_>>()?;
        Ok(self.context.submit(&plans)?.into_event(self))
    }

    /// Makes later events record [`Event::gpu_time`], at a small cost for each submission.
    pub fn set_profiling(&self, enabled: bool) {
        self.context.profiling.store(enabled && self.capabilities().timestamps, Ordering::Relaxed);
    }

    /// What the queue has made so far, and what it holds now.
    pub fn usage(&self) -> Usage {
        let context = &self.context;
        Usage {
            pipelines_compiled: context.pipelines_compiled.load(Ordering::Relaxed),
            objects_created: context.objects_created.load(Ordering::Relaxed),
            pooled_bytes: context.pools().into_iter().map(|pool| pool.idle_bytes()).sum(),
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(&self.device().to_string()).finish()
    }
}
