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
pub use reduction::{ArrayReduction, Reduce, Reduction};
pub use stream::{ArrayStreamReduction, Stream, StreamCondition, StreamPending, StreamReduction};

/// Reductions without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::planner::Pattern;
    pub use crate::reduction::{draft_of, draft_of_array};
    pub use crate::request::{Reducing, Request};
    pub use crate::stream::{
        BLOCK_BYTES, Cascade, Feed, Flow, RawStream, ReaderFeed, Shelf, StreamMask, StreamOperands,
        ended_early, lens_of, parts_of, reduce_stream, stream_pending,
    };
    pub use crate::stream_call;

    /// The group algorithms.
    pub mod group {
        pub use crate::group::{Over, Verb, exchange, fold};
    }
}
