//! What a device allows, which no tuning may pass.

use wycl_runtime::internal::{Binding, Runtime, Workaround};
use wycl_runtime::{Capabilities, DeviceKind, Error, Queue};

/// What a device allows.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Bytes from a binding's first element to the end of its last, wherever it starts.
    pub binding_bytes: u64,
    pub buffer_bytes: u64,
    pub group_size: u32,
    /// Workgroups in a dispatch.
    pub groups: u64,
    pub local_bytes: u32,
    /// Iterations of all loops together, in one invocation.
    pub loop_trips: u64,
}

impl Limits {
    /// Mesa 22.3's software adapters silently leave every loop after this many.
    pub const SOFTWARE_LOOP_TRIPS: u64 = 65_535;

    /// The error for one output's `count` accumulators, which no buffer can hold.
    pub fn too_many_partials(&self, count: u64, accumulator_bytes: u32) -> Error {
        let (what, limit) = ("bytes of partial results", self.buffer_bytes);
        let requested = count.saturating_mul(accumulator_bytes.into()).max(limit + 1);
        Error::LimitExceeded { what, requested, limit }
    }

    pub fn of(queue: &Queue) -> Self {
        let capabilities = queue.capabilities();
        let is_software = queue.device().kind() == DeviceKind::Cpu;
        Self {
            binding_bytes: capabilities.max_binding_bytes.min(capabilities.max_buffer_bytes)
                - Binding::SLACK,
            buffer_bytes: capabilities.max_buffer_bytes,
            group_size: match queue.needs(Workaround::SmallGroups) {
                true => capabilities.max_group_size.min(Capabilities::portable().max_group_size),
                false => capabilities.max_group_size,
            },
            groups: u64::from(capabilities.max_groups).pow(2),
            local_bytes: capabilities.max_local_memory_bytes,
            loop_trips: if is_software { Self::SOFTWARE_LOOP_TRIPS } else { 1 << 20 },
        }
    }
}
