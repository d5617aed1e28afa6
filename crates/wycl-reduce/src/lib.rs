//! The reductions of wycl: operators, the planner and the kernels.
//!
//! Every reduction is load, lift, combine and finish. Depend on the `wycl` crate, which
//! re-exports this one.

mod builtin;
mod engine;
mod expression;
mod group;
mod operator;
mod partial;
mod planner;
mod reduction;
mod scalar;
mod stream;

pub use builtin::{
    All, Any, BitAnd, BitOr, BitXor, ExactMean, ExactSum, LogSumExp, Max, Mean, Min, Norm1, Norm2,
    Product, StandardDeviation, Sum, Variance, WrappingSum,
};
pub use expression::Expression;
pub use group::HandlerExt;
pub use operator::{Custom, Init, Operator, OperatorSpec, SkipNan, WithInit, WithSkipNan};
pub use partial::Partial;
pub use reduction::{ArrayReduction, Offset, Reduce, Reduction};
pub use scalar::{Float, Integer, Scalar};
pub use stream::{ArrayStreamReduction, Stream, StreamPending, StreamReduction};

/// The untyped engine, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::engine::{Grouping, Offsets, Request, Source, check_offsets};
    pub use crate::operator::{Spec, describe};
    pub use crate::planner::Pattern;
    pub use crate::stream::{Feed, ReaderFeed, StreamRequest, ended_early};
}
