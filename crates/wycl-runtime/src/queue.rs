use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::backend::Backend;
use crate::gpu::{Job, Owner};
use crate::origin::{Origin, blaming};
use crate::pending::pending;
use crate::raw::{Internal, RawBuffer};
use crate::{Buffer, Capabilities, Device, Element, Event, Handler, Launch, Pending, Plan, Result};

/// An open device and its in-order queue. Work starts without being waited for, and sees all
/// earlier work.
///
/// Clones share everything. Off the web, threads may share a queue.
#[derive(Clone)]
pub struct Queue {
    pub(crate) context: Arc<Owner>,
}

/// What a queue has made and holds, for tests and diagnosis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Pipelines compiled so far.
    pub pipelines_compiled: u64,
    /// Buffers, bind groups and pipelines created so far.
    pub objects_created: u64,
    /// Bytes of idle memory kept for reuse.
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
            let (backend, granted) = device.open(wanted).await?;
            Ok(Self::over(device, backend, granted))
        })
    }

    pub(crate) fn over(
        device: Device,
        backend: Arc<dyn Backend>,
        capabilities: Capabilities,
    ) -> Self {
        Self { context: Arc::new(Owner::new(device, backend, capabilities)) }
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
        #[cfg(not(target_family = "wasm"))]
        if self.has_unified_memory() {
            let (len, chunks) = (values.len() as u64, &mut crate::buffer::encoded_chunks(values));
            return RawBuffer::written_in_place(self, T::element_type(), len, chunks)
                .map(Buffer::from_raw);
        }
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
    #[track_caller]
    pub fn submit(&self, build: impl FnOnce(&mut Handler) -> Launch) -> Result<Event> {
        self.collect(Origin::of("submit"), build)?.run()
    }

    /// Prepares a command group, to run it many times.
    ///
    /// # Errors
    /// As [`Queue::submit`].
    #[track_caller]
    pub fn prepare(&self, build: impl FnOnce(&mut Handler) -> Launch) -> Result<Plan> {
        self.collect(Origin::of("prepare"), build)?.prepare()
    }

    fn collect(
        &self,
        origin: Option<Origin>,
        build: impl FnOnce(&mut Handler) -> Launch,
    ) -> Result<Job> {
        let mut handler = Handler::new(self);
        let launch = build(&mut handler);
        Ok(blaming(origin, || Ok(handler.into_job(launch, origin)?))?)
    }

    /// Runs `calls`, and lets the work that this thread gives the queue meanwhile share submissions. All of it has
    /// been submitted when this returns, even if `calls` fails.
    ///
    /// A queue that wycl opened does this by itself. An adopted one submits each call at once, since
    /// you may submit too. So within `calls`, your own submissions and `write_buffer`s can overtake
    /// wycl's work.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let (x, y) = (queue.zeros::<u32>(3)?, queue.zeros::<u32>(3)?);
    /// queue.batch(|| {
    ///     x.fill(7)?;
    ///     y.copy_from(&x)
    /// })?;
    /// assert_eq!(y.download().wait()?, [7; 3]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// That of `calls`; or the error of a submission, which also sticks to the buffers that it writes.
    pub fn batch<R>(&self, calls: impl FnOnce() -> Result<R>) -> Result<R> {
        self.context.hold(calls)
    }

    /// Makes later events record [`Event::gpu_time`], for which each call is submitted by itself.
    pub fn set_profiling(&self, enabled: bool) {
        self.context.set_profiling(enabled && self.capabilities().timestamps);
    }

    /// Keeps at most `bytes` of idle memory for reuse from now on, in place of the bounds that suit the device. A call whose
    /// memory is not kept allocates it anew, which is slower.
    pub fn set_idle_limit(&self, bytes: u64) {
        self.context.set_idle_limit(bytes);
    }

    /// Frees all idle memory, as when the system warns that it is short. Off the web, it first waits for the work so far.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// queue.upload(&[1u32; 1000])?.download().wait()?;
    /// queue.trim()?;
    /// assert_eq!(queue.usage().pooled_bytes, 0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub fn trim(&self) -> Result<()> {
        self.context.trim()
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
