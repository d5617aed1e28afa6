//! What the TypeScript in `js/` calls. That checks the form of its arguments, and describes arrays, operators
//! and calls as plain objects, which `js/src/descriptors.ts` declares. Off the web, this crate is empty.

#![cfg(target_family = "wasm")]

mod arrays;
mod calls;
mod dtypes;
mod failure;
mod objects;
mod operators;
mod random;
mod session;
mod sources;
mod steps;
mod transfers;

pub use dtypes::{layout_of, narrow, widen};
pub use failure::Failure;
pub use objects::Js;
pub use operators::result_of;
pub use session::Session;
