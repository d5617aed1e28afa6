//! The reductions of wycl: whole, along axes, over segments, streamed, and within users' kernels.
//!
//! Every reduction is load, lift, combine and finish. Depend on the `wycl` crate, which
//! re-exports this one.

mod group;
mod partial;
mod planner;
mod reduction;
mod request;
mod stream;

pub use group::HandlerExt;
pub use partial::Partial;
pub use reduction::{ArrayReduction, Offset, Reduce, Reduction};
pub use stream::{ArrayStreamReduction, Stream, StreamPending, StreamReduction};

/// Reductions without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::planner::Pattern;
    pub use crate::reduction::request_of;
    pub use crate::request::{Grouping, Offsets, Request, check_offsets};
    pub use crate::stream::parts_of;
    pub use crate::stream::{
        Cascade, Feed, ReaderFeed, StreamParts, StreamRequest, ended_early, stream_pending,
    };
}
