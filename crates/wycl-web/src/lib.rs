//! What the demo page calls. Off the web, this crate is empty.

#[cfg(target_family = "wasm")]
mod page;
#[cfg(target_family = "wasm")]
pub use page::{Answer, Gpu};
