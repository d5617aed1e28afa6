//! The back end for each version of wgpu. A version's own module includes these files, and gives
//! them its `wgpu`.

mod adapter;
mod device;
mod embed;
mod encode;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod stand_in;

pub(crate) use adapter::devices;
pub use embed::{Layout, adopt, buffer, buffer_of, handles, notify_device_lost, wrap};

use super::wgpu;
