//! Joins WGSL files, generated preludes and users' text into one shader, without a compiler.

mod aliases;
mod codec;
mod lexer;
mod scope;
mod shader;
mod source_map;

pub use codec::Words;
pub(crate) use lexer::find_indexing;
#[cfg(not(target_family = "wasm"))]
pub(crate) use lexer::last_outside_brackets;
pub use lexer::mentions;
pub use scope::{Scope, check_name};
pub use shader::Shader;
pub(crate) use source_map::error_at;
