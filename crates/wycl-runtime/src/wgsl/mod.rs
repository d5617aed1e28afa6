//! Joins WGSL files, generated preludes and users' text into one shader, without a compiler.

mod codec;
mod lexer;
mod scope;
mod shader;
mod source_map;

pub use codec::Words;
pub(crate) use lexer::find_indexing;
pub use lexer::mentions;
pub use scope::{Scope, check_name};
pub use shader::Shader;
pub(crate) use source_map::error_at;
