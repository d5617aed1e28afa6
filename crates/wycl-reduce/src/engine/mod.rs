//! The untyped engine: checks a request, plans it, and turns the passes into dispatches.

mod axes;
mod kernels;
mod offsets;
mod request;
mod segments;
mod source;

pub(crate) use kernels::add_tree;
pub use offsets::{Offsets, check_offsets};
pub(crate) use request::index_strides;
pub use request::{Grouping, Request};
pub(crate) use source::Fused;
pub use source::Source;
