//! What wycl's algorithms are made of: operators, sources, stores, index spaces and tuning.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod boxes;
mod builtin;
mod expression;
mod length;
mod lines;
mod mask;
mod operator;
mod outputs;
mod prefix;
mod runs;
mod scalar;
mod source;
mod space;
mod stages;
mod store;
mod stored;
mod table;
mod tree;
mod tuning;
mod untyped;
mod verb;
mod walk;

pub use builtin::typed::{
    All, Any, BitAnd, BitOr, BitXor, Correlation, CountNonZero, Covariance, ExactMean, ExactSum,
    LogSumExp, Max, Mean, Min, Norm1, Norm2, Product, StandardDeviation, Sum, Variance,
    WeightedMean, WrappingSum,
};
pub use expression::{Expression, Source};
pub use mask::Condition;
pub use operator::{
    AsU32, Components, Custom, Init, Operator, OperatorSpec, SkipNan, WithInit, WithSkipNan,
    WithU32,
};
pub use prefix::{Prefix, WithLength};
pub use scalar::{Float, Integer, Scalar};

/// What wycl's other crates build on. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::boxes::{MAX_DISPATCHES, MAX_IN_DISPATCH, Obstacle, boxes, cut_like};
    pub use crate::expression::{as_integers, computed};
    pub use crate::length::{Length, copy_length};
    pub use crate::lines::{Division, Lines, axes_within, bind_bounds, declare_bounds, dispatch};
    pub use crate::mask::{broadcast_mask, masked, masked_as, tested};
    pub use crate::operator::{Fold, Spec, describe};
    pub use crate::outputs::{Sharing, download_output, new_output};
    pub use crate::prefix::{as_output, prefix_of, prefixes_of};
    pub use crate::runs::Runs;
    pub use crate::scalar::{mean_type, scalar_type};
    pub use crate::source::{AsSource, RawSource};
    pub use crate::space::{
        Axis, INDEX, LIMITED, MAX_INPUTS, OPERANDS, OUTPUT, POSITION, Point, Space, index_strides,
        merge_neighbours, volume,
    };
    pub use crate::store::{declare_store, declare_store_run};
    pub use crate::table::{Destination, Table, check_apart, check_fits};
    pub use crate::tree::{declare_tree, tree_bytes};
    pub use crate::tuning::{Limits, Tuning, Unrolling};
    pub use crate::untyped::{Constant, UsersExpression, UsersOperator, iota};
    pub use crate::verb::{Verb, Written, both, check_output, declare_idle};
    pub use crate::walk::{Reading, declare_walk, with_walk, with_walk_from};

    /// The built-in operators, for an element type that is known only at run time.
    pub mod builtin {
        pub use crate::builtin::arithmetic::{SCALED_PRODUCT, product, sum, wrapping_sum};
        pub use crate::builtin::exact::{exact_mean, exact_sum};
        pub use crate::builtin::extreme::{max, min, range};
        pub use crate::builtin::logic::{
            all, any, bit_and, bit_or, bit_xor, count_infinite, count_nan, count_non_zero,
        };
        pub use crate::builtin::pairs::{COMOMENTS, Pair, correlation, covariance, weighted_mean};
        pub use crate::builtin::statistics::{
            MOMENTS, PEAK, SQUARES, log_sum_exp, mean, norm1, norm2, standard_deviation, variance,
        };
    }
}
