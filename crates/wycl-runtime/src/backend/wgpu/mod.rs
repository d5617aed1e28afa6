//! The back end for each version of wgpu. A version's own module includes these files, and gives
//! them its `wgpu`, and as `version` the file of what is particular to it.

mod adapter;
mod device;
#[cfg(not(target_family = "wasm"))]
mod diagnose;
mod embed;
mod encode;
#[cfg(not(target_family = "wasm"))]
mod mend;
#[cfg(not(target_family = "wasm"))]
mod nesting;
#[cfg(not(target_family = "wasm"))]
mod stand_in;
mod texture;

pub use embed::{Layout, adopt, buffer, notify_device_lost, wrap};
pub use texture::{texture, texture_level};

use super::{version, wgpu};

pub(crate) mod internal {
    pub use super::adapter::devices;
    pub use super::embed::{buffer_of, handles};
    #[cfg(not(target_family = "wasm"))]
    pub use super::stand_in::{HostKernel, StandIn, stand_in_device};
}
