//! Life inside a program that already uses wgpu 31. Only this module's API has wgpu's types, and
//! it works on the queues that [`adopt`] makes.

#[path = "backend/wgpu/mod.rs"]
pub(crate) mod backend;

pub use backend::{Layout, adopt, buffer, notify_device_lost, wrap};
pub use wgpu;
