//! Finds adapters, describes them and opens them.

use std::sync::Arc;

use super::device::Wgpu;
use super::wgpu;
use crate::backend::{self, Api, Opened};
use crate::capabilities::ADDRESSABLE_BYTES;
use crate::compiler::Compiler;
use crate::pending::BoxFuture;
use crate::{Capabilities, Device, DeviceKind};

/// Every kernel has its parameters and its constants.
const UNIFORM_BUFFERS: u32 = 2;
/// Shaders reach the bits of an f64 through a 64-bit integer.
const F64: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);
/// Only the radix sort needs the barrier, and it can do without.
const SUB_GROUPS: wgpu::Features = wgpu::Features::SUBGROUP.union(wgpu::Features::SUBGROUP_BARRIER);

#[derive(Clone)]
pub(super) struct Adapter {
    pub(super) adapter: wgpu::Adapter,
    #[cfg(not(target_family = "wasm"))]
    pub(super) stand_in: Option<Arc<dyn super::stand_in::StandIn>>,
}

/// Every adapter that can run compute shaders.
pub async fn devices() -> Vec<Device> {
    let device = |adapter| {
        #[cfg(not(target_family = "wasm"))]
        return Adapter { adapter, stand_in: None }.into_device();
        #[cfg(target_family = "wasm")]
        Adapter { adapter }.into_device()
    };
    adapters().await.into_iter().filter_map(device).collect()
}

impl Adapter {
    pub(super) fn into_device(self) -> Option<Device> {
        let flags = self.adapter.get_downlevel_capabilities().flags;
        let (info, limits) = (self.adapter.get_info(), self.adapter.limits());
        let has_indirect_calls = flags.contains(wgpu::DownlevelFlags::INDIRECT_EXECUTION);
        let device = describe(info, &limits, self.adapter.features(), has_indirect_calls);
        let device = Device { adapter: Some(Arc::new(self)), ..device };
        flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS).then_some(device)
    }
}

impl backend::Adapter for Adapter {
    fn open(
        &self,
        wanted: Capabilities,
        binds_mapped_memory: bool,
    ) -> BoxFuture<'static, Result<Opened, String>> {
        let this = self.clone();
        Box::pin(async move {
            // A browser's adapter gives only one device.
            let adapter = match cfg!(target_family = "wasm") {
                true => adapters().await.pop().ok_or("its adapter is not at hand")?,
                false => this.adapter,
            };
            let mut features = wgpu::Features::empty();
            features.set(F64, wanted.f64);
            features.set(SUB_GROUPS, wanted.sub_groups);
            features.set(wgpu::Features::TIMESTAMP_QUERY, wanted.timestamps);
            features.set(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS, binds_mapped_memory);
            // One more buffer, so that a kernel which takes all that it may can still be checked.
            let mut requested = wanted.clone();
            requested.max_storage_buffers = wanted.max_storage_buffers.saturating_add(1);
            let descriptor = wgpu::DeviceDescriptor {
                label: Some("wycl"),
                required_features: features & adapter.features(),
                required_limits: lower(adapter.limits(), &requested),
                // wgpu's usual blocks of 64 and 128 MiB would come out of the host's memory.
                memory_hints: match adapter.get_info().device_type {
                    wgpu::DeviceType::DiscreteGpu => wgpu::MemoryHints::Performance,
                    _ => wgpu::MemoryHints::MemoryUsage,
                },
                ..Default::default()
            };
            let opened = adapter.request_device(&descriptor).await;
            let (device, queue) = opened.map_err(|error| error.to_string())?;
            // Browsers grant at least their defaults.
            let granted = capabilities(&lower(device.limits(), &wanted), device.features());
            let backend = Wgpu {
                device,
                queue,
                #[cfg(not(target_family = "wasm"))]
                stand_in: this.stand_in,
            };
            Ok((Arc::new(backend) as _, granted))
        })
    }
}

/// A device whose adapter is not at hand.
pub(super) fn describe(
    info: wgpu::AdapterInfo,
    limits: &wgpu::Limits,
    features: wgpu::Features,
    #[cfg_attr(target_family = "wasm", allow(unused_variables))] has_indirect_calls: bool,
) -> Device {
    use wgpu::Features as Has;

    let api = match info.backend {
        wgpu::Backend::Vulkan => Api::Vulkan,
        wgpu::Backend::Metal => Api::Metal,
        wgpu::Backend::Dx12 => Api::Dx12,
        wgpu::Backend::Gl => Api::Gl,
        _ => Api::Other,
    };
    // wgpu does not name its compiler, but offers these only with DXC. An adopted device that
    // asked for none of them is taken for FXC's, whose shaders DXC takes too.
    let has_dxc = features.intersects(Has::SUBGROUP | Has::SHADER_F16 | Has::SHADER_INT64);
    // naga's barrier names no workgroup memory, so it counts only where it is known to order that too.
    const NVIDIA: u32 = 0x10de;
    let has_sub_group_barriers = features.contains(SUB_GROUPS)
        && api == Api::Vulkan
        && (info.vendor == NVIDIA || info.device_type == wgpu::DeviceType::Cpu);
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        wgpu::DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu,
        wgpu::DeviceType::Cpu => DeviceKind::Cpu,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::Other,
    };
    let capabilities = capabilities(limits, features);
    #[cfg(not(target_family = "wasm"))]
    let (workarounds, capabilities) = {
        use crate::workarounds::{Identity, Workarounds};

        let (vendor, name, mut capabilities) = (info.vendor, &info.name, capabilities);
        let workarounds =
            Workarounds::of(&Identity { api, kind, vendor, name, has_indirect_calls });
        workarounds.limit(&mut capabilities);
        (workarounds, capabilities)
    };
    Device {
        #[cfg(not(target_family = "wasm"))]
        workarounds,
        #[cfg(not(target_family = "wasm"))]
        pretence: Default::default(),
        adapter: None,
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        compiler: Compiler::of(api, &info.name, has_dxc),
        name: info.name,
        backend: info.backend.to_str(),
        api,
        kind,
        capabilities,
        max_local_size: [limits.max_compute_workgroup_size_y, limits.max_compute_workgroup_size_z],
        simd_width: info.subgroup_max_size,
        least_sub_group: if has_sub_group_barriers { info.subgroup_min_size } else { 0 },
    }
}

fn capabilities(limits: &wgpu::Limits, features: wgpu::Features) -> Capabilities {
    // Metal's slots are for all of a kernel's buffers. In its strict mode wgpu reports none.
    let free_slots = match limits.max_buffers_and_acceleration_structures_per_shader_stage {
        0 => u32::MAX,
        slots => slots.saturating_sub(UNIFORM_BUFFERS),
    };
    Capabilities {
        max_buffer_bytes: limits.max_buffer_size,
        max_binding_bytes: limits.max_storage_buffer_binding_size.min(ADDRESSABLE_BYTES),
        max_storage_buffers: limits.max_storage_buffers_per_shader_stage.min(free_slots),
        max_group_size: limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x),
        max_groups: limits.max_compute_workgroups_per_dimension,
        max_local_memory_bytes: limits.max_compute_workgroup_storage_size,
        f64: features.contains(F64),
        sub_groups: features.contains(wgpu::Features::SUBGROUP),
        timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
    }
}

/// What to request of an adapter that offers `limits`: never more than it has.
fn lower(limits: wgpu::Limits, wanted: &Capabilities) -> wgpu::Limits {
    limits.or_worse_values_from(&wgpu::Limits {
        max_buffer_size: wanted.max_buffer_bytes,
        max_storage_buffer_binding_size: wanted.max_binding_bytes,
        max_storage_buffers_per_shader_stage: wanted.max_storage_buffers,
        max_compute_invocations_per_workgroup: wanted.max_group_size,
        max_compute_workgroups_per_dimension: wanted.max_groups,
        max_compute_workgroup_storage_size: wanted.max_local_memory_bytes,
        ..wgpu::Limits::unlimited()
    })
}

fn new_instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // The default flags validate indirect calls, which caps buffers at 4 GiB. wycl makes none.
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

#[cfg(not(target_family = "wasm"))]
async fn adapters() -> Vec<wgpu::Adapter> {
    use std::sync::LazyLock;

    // One instance for the process: loaders and EGL misbehave when several come and go at once.
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(new_instance);
    // Each listing would give GL's one context a lock of its own, and two threads could take it.
    static GL: LazyLock<Vec<wgpu::Adapter>> =
        LazyLock::new(|| pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::GL)));
    let mut adapters =
        INSTANCE.enumerate_adapters(wgpu::Backends::all() - wgpu::Backends::GL).await;
    adapters.extend(GL.iter().cloned());
    adapters
}

#[cfg(target_family = "wasm")]
async fn adapters() -> Vec<wgpu::Adapter> {
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    new_instance().request_adapter(&options).await.into_iter().collect()
}

#[cfg(test)]
#[test]
fn portable_capabilities_are_the_defaults() {
    let defaults = capabilities(&wgpu::Limits::defaults(), wgpu::Features::empty());
    assert_eq!(Capabilities::portable(), defaults);
}
