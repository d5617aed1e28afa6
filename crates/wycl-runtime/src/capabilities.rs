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
    /// Whether kernels can use sub-groups. An adopted device needs `SUBGROUP`.
    pub sub_groups: bool,
    /// Whether events can give GPU time.
    pub timestamps: bool,
}

/// Shaders address a binding with 32-bit byte offsets, which must not wrap near its end.
pub(crate) const ADDRESSABLE_BYTES: u64 = (1 << 31) - 16;

impl Capabilities {
    /// WebGPU's defaults, which every conforming adapter has.
    pub fn portable() -> Self {
        Self {
            max_buffer_bytes: 256 << 20,
            max_binding_bytes: 128 << 20,
            max_storage_buffers: 8,
            max_group_size: 256,
            max_groups: 65_535,
            max_local_memory_bytes: 16 << 10,
            f64: false,
            sub_groups: false,
            timestamps: false,
        }
    }

    /// Refuses limits too low to run anything.
    pub(crate) fn check_usable(&self) -> Result<()> {
        check_limit("bytes that wycl needs in a buffer", 4096, self.max_buffer_bytes)?;
        check_limit("bytes that wycl needs in a binding", 4096, self.max_binding_bytes)?;
        check_limit("invocations that wycl needs in a group", 1, self.max_group_size.into())?;
        check_limit("groups that wycl needs in a dimension", 1, self.max_groups.into())
    }
}
