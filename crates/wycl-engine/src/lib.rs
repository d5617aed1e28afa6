//! What wycl's algorithms are made of: operators, sources, the protocol of calls, index spaces and tuning.
//!
//! Depend on the `wycl` crate, which re-exports this one.

// Its macros name it as other crates do.
extern crate self as wycl_engine;

mod boxes;
mod builtin;
mod call;
mod composing;
mod expression;
mod gather;
mod graph;
mod lines;
#[cfg(not(target_family = "wasm"))]
mod look_back;
mod operator;
mod rows;
mod runs;
mod scalar;
mod sharing;
mod source;
mod space;
mod stages;
mod store;
mod stored;
mod table;
mod tree;
mod tuning;
mod tuples;
mod typed;
mod untyped;
mod walk;
mod wide;

pub use builtin::typed::{
    All, Any, BitAnd, BitOr, BitXor, Correlation, Count, CountNonZero, Covariance, ExactMean,
    ExactSum, LogSumExp, Max, Mean, Min, Norm1, Norm2, Product, StandardDeviation, Sum, Variance,
    WeightedMean, WrappingSum,
};
pub use call::Offset;
pub use expression::{Body, Condition, Endings, Expression, Rearrange, Source};
pub use operator::{
    AsU32, Components, Custom, Init, Operator, OperatorSpec, SkipNan, Step, WithInit, WithSkipNan,
    WithU32,
};
pub use scalar::{Float, Integer, Scalar};
pub use tuples::{Columns, Several, Together};

/// What wycl's other crates build on. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::boxes::{MAX_DISPATCHES, MAX_IN_DISPATCH, Obstacle, boxes, cut_like};
    pub use crate::call::{
        Call, Composition, Extent, Grouping, Inputs, Offsets, Operands, Output, Verb,
        check_offsets, count_segments,
    };
    pub use crate::expression::{AsSource, expression_of};
    pub use crate::gather::{NO_PLACE, Placing};
    pub use crate::graph::{Built, Graph, Mapping, common_shape};
    pub use crate::lines::{Division, Lines, bind_bounds, declare_bounds, dispatch};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::look_back::{declare_look_back, most_tiles, with_look_back};
    pub use crate::operator::{Fold, Spec, describe};
    pub use crate::runs::Runs;
    pub use crate::scalar::{mean_type, nan_test, scalar_type};
    pub use crate::sharing::Sharing;
    pub use crate::source::RawSource;
    pub use crate::space::{
        Axis, INDEX, LIMITED, MAX_INPUTS, OPERANDS, OUTPUT, POSITION, Point, Space, index_strides,
        merge_neighbours, volume,
    };
    pub use crate::stages::{as_integers, computed, computed_with};
    pub use crate::store::{declare_store, declare_store_run};
    pub use crate::table::{Destination, Table, check_fits};
    pub use crate::tree::{declare_tree, tree_bytes};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::tuning::LookBackTuning;
    pub use crate::tuning::{Limits, SortTile, Tuning, Unrolling, WindowTuning};
    pub use crate::typed::{Draft, Kept, fetch_array, fetch_both, fetch_one, job_into};
    pub use crate::untyped::{Constant, declare_all};
    pub use crate::walk::{Reading, declare_walk, with_walk, with_walk_from};
    pub use crate::wide::recast;
    pub use crate::{endings, options};

    /// The built-in operators, for an element type that is known only at run time.
    pub mod builtin {
        pub use crate::builtin::arithmetic::{SCALED_PRODUCT, product, sum, wrapping_sum};
        pub use crate::builtin::exact::{exact_mean, exact_sum};
        pub use crate::builtin::extreme::{max, min, range};
        #[cfg(not(target_family = "wasm"))]
        pub use crate::builtin::logic::count_as;
        pub use crate::builtin::logic::{
            all, any, bit_and, bit_or, bit_xor, count, count_infinite, count_nan, count_non_zero,
        };
        pub use crate::builtin::pairs::{COMOMENTS, Pair, correlation, covariance, weighted_mean};
        pub use crate::builtin::statistics::{
            MOMENTS, PEAK, SQUARES, log_sum_exp, mean, norm1, norm2, standard_deviation, variance,
        };
    }
}
