//! The calls that take and give wgpu's own objects.

use std::any::Any;
use std::sync::Arc;

use super::adapter::describe;
use super::device::{self, Wgpu};
use super::encode::{dispatch, encode};
use super::{version, wgpu};
use crate::backend::Handle;
use crate::gpu::{Copies, ForeignBuffer, Storage};
use crate::plan::sealed::{Append, Private};
use crate::raw::Internal;
use crate::{Buffer, Element, Encoder, Error, Plan, Queue, Result};

/// Makes a wycl queue of the caller's device, within the limits and features it was opened with.
/// Its error and device-lost callbacks are left alone. `queue` must be that device's.
///
/// # Errors
/// [`Error::LimitExceeded`] if those limits leave no room for compute shaders, as WebGL 2's do.
pub fn adopt(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Queue> {
    // Only an adapter tells that.
    let has_indirect_calls = !(cfg!(target_abi = "sim") && version::NUMBER == 30);
    let adopted =
        describe(device.adapter_info(), &device.limits(), device.features(), has_indirect_calls);
    let capabilities = adopted.capabilities.clone();
    capabilities.check_usable()?;
    let backend = Wgpu {
        device: device.clone(),
        queue: queue.clone(),
        #[cfg(not(target_family = "wasm"))]
        stand_in: None,
    };
    Ok(Queue::over(adopted, Arc::new(backend), capabilities))
}

/// Call this from your own device-lost callback, so that wycl's errors carry its `message`.
/// Without it, wycl still notices the loss at its next submission or wait.
pub fn notify_device_lost(queue: &Queue, message: &str) {
    queue.context.lose(message);
}

/// Where elements lie in a wgpu buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Layout {
    count: u64,
    offset: u64,
    stride: Option<u64>,
}

impl Layout {
    /// `count` elements from the buffer's start, with no gaps.
    pub fn new(count: u64) -> Self {
        Self { count, offset: 0, stride: None }
    }

    /// Sets the first element's place.
    pub fn offset(self, bytes: u64) -> Self {
        Self { offset: bytes, ..self }
    }

    /// Sets the distance from one element to the next, as for interleaved vertices.
    pub fn stride(self, bytes: u64) -> Self {
        Self { stride: Some(bytes), ..self }
    }
}

/// Uses the caller's buffer as a wycl buffer, with no copy. It needs only the `STORAGE` usage,
/// and must belong to the queue's device.
///
/// # Errors
/// [`Error::NotAdopted`] or [`Error::WrongVersion`]; [`Error::InvalidBuffer`] if it lacks that
/// usage or is too short, if elements overlap, or if the offset or stride is not a multiple of 4
/// (of 2 or 1, where the element's size is not).
pub fn wrap<T: Element>(queue: &Queue, buffer: &wgpu::Buffer, layout: Layout) -> Result<Buffer<T>> {
    check_adopted(queue)?;
    let has = |usage| buffer.usage().contains(usage);
    let foreign = ForeignBuffer {
        handle: Handle::new(buffer.clone()),
        size: buffer.size(),
        is_storage: has(wgpu::BufferUsages::STORAGE),
        copies: Copies {
            can_be_source: has(wgpu::BufferUsages::COPY_SRC),
            can_be_target: has(wgpu::BufferUsages::COPY_DST),
        },
    };
    let Layout { count, offset, stride } = layout;
    foreign.wrap(queue, buffer, T::element_type(), count, offset, stride).map(Buffer::from_raw)
}

/// The wgpu buffer under `buffer`, and the byte offset of its first element. Buffers that wycl
/// makes have the usages `STORAGE`, `COPY_SRC`, `COPY_DST`, `UNIFORM`, `VERTEX`, `INDEX` and, where the adapter
/// has indirect calls, `INDIRECT`.
///
/// # Errors
/// [`Error::NotAdopted`], [`Error::WrongVersion`] or [`Error::DeviceLost`].
pub fn buffer<T: Element>(buffer: &Buffer<T>) -> Result<(&wgpu::Buffer, u64)> {
    check_adopted(buffer.queue())?;
    let raw = buffer.raw();
    let lent = device::buffer(&raw.storage.memory.handle);
    raw.lend(lent)?;
    Ok((lent, raw.offset))
}

impl Encoder for wgpu::CommandEncoder {}

impl Append for wgpu::CommandEncoder {
    fn append(&mut self, plan: &Plan, _: Private) -> Result<()> {
        check_adopted(&plan.queue)?;
        let pass = cfg_select! {
            target_family = "wasm" => None,
            _ => plan.queue.context.count_recorded_pass()?,
        };
        let mut in_use = plan.encode(&mut |commands| encode(commands, self, None))?;
        in_use.extend(pass);
        if !in_use.is_empty() {
            self.on_submitted_work_done(move || drop(in_use));
        }
        Ok(())
    }
}

impl Encoder for wgpu::ComputePass<'_> {}

impl Append for wgpu::ComputePass<'_> {
    fn append(&mut self, plan: &Plan, _: Private) -> Result<()> {
        check_adopted(&plan.queue)?;
        let in_use = plan.encode(&mut |commands| dispatch(commands, self))?;
        if !in_use.is_empty() {
            self.on_submitted_work_done(move || drop(in_use));
        }
        Ok(())
    }
}

/// The wgpu under a queue that wycl opened is wycl's to change.
pub(super) fn check_adopted(queue: &Queue) -> Result<()> {
    match queue.context.backend.version() {
        _ if !queue.context.is_adopted() => Err(Error::NotAdopted),
        version::NUMBER => Ok(()),
        adopted => Err(Error::WrongVersion { adopted, given: version::NUMBER }),
    }
}

/// The wgpu device and queue, with all calls so far submitted, for tests and benchmarks that play
/// their owner.
pub fn handles(queue: &Queue) -> (&wgpu::Device, &wgpu::Queue) {
    let _ = queue.context.flush();
    let backend = (&*queue.context.backend as &dyn Any).downcast_ref();
    let Wgpu { device, queue, .. } = backend.expect("the queue is of this version of wgpu");
    (device, queue)
}

/// The same for a buffer.
pub fn buffer_of(storage: &Storage) -> &wgpu::Buffer {
    device::buffer(&storage.memory.handle)
}
