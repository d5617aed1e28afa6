//! Lets a test take a driver's place, on an adapter that validates everything and runs nothing.
//! That is how the code for another platform is collected, or run on the host.

use std::fmt;
use std::sync::Arc;

use crate::compiler::Compiler;
use crate::gpu::Context;
use crate::{Device, Error, Queue, Result};

/// Runs a kernel over a grid of workgroups, on the buffers in the order of their bindings. The
/// encoder holds the commands that come before it.
pub type HostKernel =
    Box<dyn Fn(&mut wgpu::CommandEncoder, [u32; 2], &[wgpu::BufferBinding<'_>]) + Send + Sync>;

/// What takes the driver's place.
pub trait StandIn: Send + Sync {
    /// Gets each valid shader as wgpu does. Without a kernel in return, its dispatches do nothing.
    fn compile(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        source: &str,
    ) -> Result<Option<HostKernel>, String>;
}

impl fmt::Debug for dyn StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StandIn")
    }
}

/// `device`, but with the shaders and the tuning that `compiler` gets.
pub fn as_if_compiled_by(device: Device, compiler: Compiler) -> Device {
    Device { compiler, ..device }
}

/// A queue on the same wgpu device as the adopted `queue`, which keeps the rules of `backend`.
pub fn as_if_on(queue: &Queue, backend: wgpu::Backend) -> Queue {
    let Context { device, gpu, queue, capabilities, .. } = &*queue.context;
    let mut device = device.clone();
    device.info.backend = backend;
    Queue { context: Context::new(device, gpu.clone(), queue.clone(), capabilities.clone()) }
}

/// A GPU on `adapter`, with `stand_in` for its driver.
pub fn stand_in_device(adapter: wgpu::Adapter, stand_in: Arc<dyn StandIn>) -> Result<Device> {
    let mut device = Device::of(adapter).ok_or(Error::NoAdapter)?;
    // wgpu's adapter that runs nothing calls itself a CPU, whatever its options say.
    device.info.device_type = wgpu::DeviceType::IntegratedGpu;
    Ok(Device { stand_in: Some(stand_in), ..device })
}
