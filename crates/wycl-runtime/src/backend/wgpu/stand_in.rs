//! Lets a test take a driver's place, on an adapter that validates everything and runs nothing.
//! That is how the code for another platform is collected, or run on the host.

use std::sync::Arc;

use futures_util::FutureExt;

use super::adapter::Adapter;
use super::device::{BindGroup, Pipeline, Wgpu, binding};
use super::wgpu;
use crate::backend::Command;
use crate::{Device, DeviceKind, Error, Result};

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

/// A GPU on `adapter`, with `stand_in` for its driver.
pub fn stand_in_device(adapter: wgpu::Adapter, stand_in: Arc<dyn StandIn>) -> Result<Device> {
    let device =
        Adapter { adapter, stand_in: Some(stand_in) }.into_device().ok_or(Error::NoAdapter)?;
    // wgpu's adapter that runs nothing calls itself a CPU, whatever its options say.
    Ok(Device { kind: DeviceKind::IntegratedGpu, ..device })
}

impl Wgpu {
    pub(super) fn compile_for_host(
        &self,
        module: &wgpu::ShaderModule,
        source: &str,
    ) -> Result<Option<HostKernel>, String> {
        let is_valid = || {
            module
                .get_compilation_info()
                .now_or_never()
                .is_some_and(|info| info.messages.is_empty())
        };
        let stand_in = self.stand_in.as_ref().filter(|_| is_valid());
        stand_in.map_or(Ok(None), |stand_in| stand_in.compile(&self.device, &self.queue, source))
    }
}

/// Gives the dispatches to the stand-in, if it runs kernels.
pub(super) fn ran_on_host(dispatches: &[&Command], encoder: &mut wgpu::CommandEncoder) -> bool {
    dispatches.iter().all(|command| {
        let Command::Dispatch { pipeline, bind_group, offsets, grid } = command else {
            return false;
        };
        let Some(kernel) = &pipeline.get::<Pipeline>().on_host else { return false };
        let entries = bind_group.get::<BindGroup>().entries.iter().enumerate();
        let buffers = entries.map(|(n, (buffer, range))| {
            let offset = offsets.get(n).map_or(0, |&offset| u64::from(offset));
            binding(buffer, offset + range.start..offset + range.end)
        });
        kernel(encoder, *grid, &buffers.collect::<Vec<_>>());
        true
    })
}
