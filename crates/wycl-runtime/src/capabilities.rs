use crate::Result;
use crate::error::check_limit;

/// What a device can do. Lower a copy and give it to
/// [`Queue::with_capabilities`](crate::Queue::with_capabilities) to ask for less.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Bytes in one buffer.
    pub max_buffer_bytes: u64,
    /// Bytes of one buffer that a kernel can see at once. At least 4,096.
    pub max_binding_bytes: u64,
    /// Storage buffers in one kernel.
    pub max_storage_buffers: u32,
    /// Invocations in a workgroup.
    pub max_group_size: u32,
    /// Workgroups along one dimension of a dispatch.
    pub max_groups: u32,
    /// Bytes of workgroup memory.
    pub max_local_memory_bytes: u32,
    /// Whether shaders have f64 arithmetic. An adopted device needs `SHADER_F64` and `SHADER_INT64`.
    pub f64: bool,
    /// Whether events can give GPU time.
    pub timestamps: bool,
}

/// Shaders address a binding with 32-bit byte offsets, which must not wrap near its end.
const ADDRESSABLE_BYTES: u64 = (1 << 31) - 16;

/// Every kernel has its parameters and its constants.
const UNIFORM_BUFFERS: u32 = 2;

/// Shaders reach the bits of an f64 through a 64-bit integer.
const F64: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);

impl Capabilities {
    /// WebGPU's defaults, which every conforming adapter has.
    pub fn portable() -> Self {
        Self::of(&wgpu::Limits::defaults(), wgpu::Features::empty())
    }

    pub(crate) fn of(limits: &wgpu::Limits, features: wgpu::Features) -> Self {
        // Metal's slots are for all of a kernel's buffers. In its strict mode wgpu reports none.
        let free_slots = match limits.max_buffers_and_acceleration_structures_per_shader_stage {
            0 => u32::MAX,
            slots => slots.saturating_sub(UNIFORM_BUFFERS),
        };
        Self {
            max_buffer_bytes: limits.max_buffer_size,
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(ADDRESSABLE_BYTES),
            max_storage_buffers: limits.max_storage_buffers_per_shader_stage.min(free_slots),
            max_group_size: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            max_groups: limits.max_compute_workgroups_per_dimension,
            max_local_memory_bytes: limits.max_compute_workgroup_storage_size,
            f64: features.contains(F64),
            timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }

    /// What to request of an adapter that offers `limits`: never more than it has.
    pub(crate) fn lower(&self, limits: wgpu::Limits) -> wgpu::Limits {
        limits.or_worse_values_from(&wgpu::Limits {
            max_buffer_size: self.max_buffer_bytes,
            max_storage_buffer_binding_size: self.max_binding_bytes,
            max_storage_buffers_per_shader_stage: self.max_storage_buffers,
            max_compute_invocations_per_workgroup: self.max_group_size,
            max_compute_workgroups_per_dimension: self.max_groups,
            max_compute_workgroup_storage_size: self.max_local_memory_bytes,
            ..wgpu::Limits::unlimited()
        })
    }

    pub(crate) fn features(&self) -> wgpu::Features {
        let mut features = wgpu::Features::empty();
        features.set(F64, self.f64);
        features.set(wgpu::Features::TIMESTAMP_QUERY, self.timestamps);
        features
    }

    /// Refuses limits too low to run anything.
    pub(crate) fn check_usable(&self) -> Result<()> {
        check_limit("bytes that wycl needs in a buffer", 4096, self.max_buffer_bytes)?;
        check_limit("bytes that wycl needs in a binding", 4096, self.max_binding_bytes)?;
        check_limit("invocations that wycl needs in a group", 1, self.max_group_size.into())?;
        check_limit("groups that wycl needs in a dimension", 1, self.max_groups.into())
    }
}
