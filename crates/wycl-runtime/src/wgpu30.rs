//! Life inside a program that already uses wgpu 30. Only this module's API has that wgpu's types,
//! and it works on the queues that [`adopt`] makes.

#[allow(clippy::duplicate_mod, reason = "each version compiles it with its own wgpu")]
#[path = "backend/wgpu/mod.rs"]
pub(crate) mod backend;
#[path = "backend/wgpu/version_30.rs"]
mod version;

pub use ::wgpu30 as wgpu;
pub use backend::{Layout, adopt, buffer, notify_device_lost, texture, texture_level, wrap};
