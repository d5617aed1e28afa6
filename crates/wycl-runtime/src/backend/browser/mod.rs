//! The back end on JavaScript's own WebGPU objects, and the calls that take and give those.

mod callbacks;
mod device;
mod recordings;
mod texture;

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use device::{Browser, Commands, Order, identity, usage};
use futures_util::FutureExt;
use recordings::Recordings;
pub use texture::{Texture, texture};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::{Api, Handle};
use crate::capabilities::ADDRESSABLE_BYTES;
use crate::compiler::Compiler;
use crate::element::{ElementType, ScalarType};
use crate::gpu::{Copies, ForeignBuffer, Job, Storage, Verdict};
use crate::pending::pending;
use crate::raw::RawBuffer;
use crate::{Capabilities, Device, DeviceKind, Event, Pending, Plan, Queue, Result};

/// The lanes of SwiftShader, the software adapter of browsers.
const SOFTWARE_SIMD_WIDTH: u32 = 4;

/// Makes a queue of a `GPUDevice`, within the limits that it was opened with.
pub fn adopt(device: &JsValue) -> Result<Queue> {
    let (device, recordings) =
        (device::Device::new(device, Order::new(), callbacks::settler()), Recordings::new(device));
    let small = |name| device.limit(name) as u32;
    let capabilities = Capabilities {
        max_buffer_bytes: device.limit("maxBufferSize") as u64,
        max_binding_bytes: (device.limit("maxStorageBufferBindingSize") as u64)
            .min(ADDRESSABLE_BYTES),
        max_storage_buffers: small("maxStorageBuffersPerShaderStage"),
        max_group_size: small("maxComputeInvocationsPerWorkgroup")
            .min(small("maxComputeWorkgroupSizeX")),
        max_groups: small("maxComputeWorkgroupsPerDimension"),
        max_local_memory_bytes: small("maxComputeWorkgroupStorageSize"),
        ..Capabilities::portable()
    };
    capabilities.check_usable()?;
    let description = Device {
        adapter: None,
        name: String::new(),
        driver: String::new(),
        backend: "webgpu",
        api: Api::Other,
        kind: if device.is_software() {
            DeviceKind::Cpu
        } else if device.is_discrete() {
            DeviceKind::DiscreteGpu
        } else {
            DeviceKind::Other
        },
        capabilities: capabilities.clone(),
        max_local_size: [small("maxComputeWorkgroupSizeY"), small("maxComputeWorkgroupSizeZ")],
        simd_width: SOFTWARE_SIMD_WIDTH,
        least_sub_group: 0,
        compiler: Compiler::Other,
    };
    let lost = JsFuture::from(device.lost());
    let backend = Arc::new(Browser { device, recordings });
    let queue = Queue::over(description, backend, capabilities);
    // Any number of listeners can wait for `lost`, so this takes nothing from the device's owner.
    let context = Arc::downgrade(&**queue.context);
    spawn_local(async move {
        let cause = lost.await.unwrap_or_default().as_string().unwrap_or_default();
        context.upgrade().map(|context| context.lose(&cause));
    });
    Ok(queue)
}

fn backend(queue: &Queue) -> &Browser {
    (&*queue.context.backend as &dyn Any).downcast_ref().expect("the queue is from `adopt`")
}

/// A `GPUBuffer`, with the values of two of its attributes.
#[allow(missing_docs)]
pub struct GpuBuffer {
    pub object: JsValue,
    pub size: u64,
    pub usage: u32,
}

impl GpuBuffer {
    /// Its `count` elements from the byte `offset`, `stride` bytes apart.
    pub fn wrap(
        self,
        queue: &Queue,
        element: ElementType,
        count: u64,
        offset: u64,
        stride: Option<u64>,
    ) -> Result<RawBuffer> {
        let (identity, has) = (identity(&self.object), |flag| self.usage & flag != 0);
        let copies =
            Copies { can_be_source: has(usage::COPY_SRC), can_be_target: has(usage::COPY_DST) };
        let (size, is_storage) = (self.size, has(usage::STORAGE));
        let foreign = ForeignBuffer { handle: Handle::new(self.object), size, is_storage, copies };
        foreign.wrap(queue, identity, element, count, offset, stride)
    }
}

/// The `GPUBuffer` of `storage`, which wycl will then neither reuse nor destroy.
pub fn lend(queue: &Queue, storage: &Arc<Storage>) -> Result<JsValue> {
    let buffer = RawBuffer::over(queue, Arc::clone(storage), ScalarType::U8.into(), 0)?;
    let object: &JsValue = storage.memory.handle.get();
    buffer.lend(identity(object))?;
    queue.context.flush()?;
    backend(queue).device.lend(object);
    Ok(object.clone())
}

/// Runs `job`, and gives the bytes of `buffer` as a `Uint8Array`. They do not pass through the WebAssembly's memory.
pub fn download(job: Job, buffer: &RawBuffer) -> Result<Pending<JsValue>> {
    let (incoming, queue) = (job.run_and_fetch(buffer)?, buffer.queue.clone());
    Ok(pending(async move {
        incoming.arrive().await?;
        incoming.take(|staging, bytes| {
            backend(&queue).device.copy_mapped(staging.get(), bytes.start, bytes.end).ok()
        })
    }))
}

/// The commands of `plan`, as an object whose `appendTo` takes an encoder or a compute pass.
pub fn record(plan: &Plan) -> Result<JsValue> {
    // An invalid pipeline would make WebGPU drop all else in the caller's encoder.
    validated([plan]).now_or_never().transpose()?;
    let (list, Browser { device, recordings }) = (Commands::new(), backend(&plan.queue));
    plan.queue.context.flush()?;
    recordings.release_ended();
    let in_use =
        plan.encode(&mut |commands| commands.iter().for_each(|command| list.push(command)))?;
    device.lend_all(&list);
    Ok(recordings.hold(list.into(), in_use))
}

/// Ends once the browser has compiled the shaders of `plans`, and found those and their buffers to be valid.
pub fn validated<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Pending<()> {
    let mut verdict = Verdict::default();
    plans.into_iter().flat_map(Plan::works).for_each(|work| verdict.merge(&work.verdict));
    pending(verdict.resolve())
}

/// [`Plan::set_constant`], given the value's type and its bytes.
pub fn set_constant(
    plan: &mut Plan,
    name: &str,
    element: &ElementType,
    bytes: &[u8],
) -> Result<()> {
    plan.check_constant(name, element, None)?;
    plan.set_bytes(name, bytes)
}

/// The late errors of work whose results no one may read.
#[derive(Default)]
pub struct LateErrors(VecDeque<Event>);

impl LateErrors {
    /// Adds those of the work behind `event`.
    pub fn add(&mut self, event: Event) {
        while self.0.pop_front_if(|event| event.known() == Some(Ok(()))).is_some() {}
        if self.0.front().and_then(Event::known).is_none() {
            self.0.push_back(event);
        }
    }

    /// The first of them, once the work has been sent and has ended.
    pub async fn first(self) -> Result<()> {
        for Event { queue, ticket, calls, .. } in self.0 {
            queue.context.outcome(&ticket, &calls).await?;
        }
        Ok(())
    }
}
