//! Life inside a program that already uses wgpu 31. Only this module's API has that wgpu's types,
//! and it works on the queues that [`adopt`] makes.

#[path = "backend/wgpu/mod.rs"]
pub(crate) mod backend;
#[path = "backend/wgpu/version_31.rs"]
mod version;

pub use backend::{Layout, adopt, buffer, notify_device_lost, texture, texture_level, wrap};
pub use wgpu;
