//! What the demo page needs besides the npm package: .npy files and the conformance suite. Off the web, this crate is empty.

#[cfg(target_family = "wasm")]
mod page;
#[cfg(target_family = "wasm")]
pub use page::{Npy, check, read_npy};
