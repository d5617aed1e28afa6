//! Joins wycl's files, generated code and users' text into one shader, without a compiler.

mod aliases;
mod arithmetic;
mod checks;
mod codec;
mod collectives;
#[cfg(not(target_family = "wasm"))]
mod cost;
mod detours;
mod edits;
mod epilogue;
mod evaluate;
mod faults;
mod guards;
mod interface;
mod lexer;
mod moves;
mod operations;
mod panics;
mod rounding;
mod runs;
mod scope;
mod shader;
mod source_map;
mod specialise;
mod text;
mod texture;
mod types;
mod unroll;

pub(crate) use arithmetic::arithmetic_for;
pub use codec::{Signature, Words};
pub(crate) use collectives::{Collectives, MISSED_BARRIER};
#[cfg(not(target_family = "wasm"))]
pub use cost::cost_of;
#[cfg(not(target_family = "wasm"))]
pub(crate) use edits::Edits;
pub(crate) use faults::{FAULTS, FAULTS_SLOT, fault};
pub use faults::{faults_in, raising};
pub(crate) use guards::guard;
pub(crate) use interface::{Interface, Slot};
#[cfg(not(target_family = "wasm"))]
pub(crate) use lexer::{Token, last_outside_brackets};
pub(crate) use lexer::{find_indexing, is_only_indexed, tokens};
pub use lexer::{has_loops, mentions};
pub use panics::panic_number;
pub use runs::Alignment;
pub(crate) use scope::RESERVED_PREFIX;
pub use scope::{Scope, check_name};
pub use shader::Shader;
pub(crate) use source_map::error_at;
pub use text::Text;

/// The error for a name on which wycl's Rust and its WGSL disagree.
pub(crate) fn mismatch(complaint: &str, name: &str) -> crate::Error {
    let message = format!("a fault in wycl: its kernel {complaint} `{name}`");
    crate::Error::Shader { message, location: None }
}
