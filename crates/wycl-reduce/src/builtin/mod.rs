//! The built-in operators, each written with [`Custom`].
//!
//! Their names and accumulators are part of the format of stored partial results.

mod arithmetic;
mod exact;
mod extreme;
mod logic;
mod statistics;

pub use arithmetic::{Product, Sum, WrappingSum};
pub use exact::{ExactMean, ExactSum};
pub use extreme::{Max, Min};
pub use logic::{All, Any, BitAnd, BitOr, BitXor};
pub use statistics::{LogSumExp, Mean, Norm1, Norm2, StandardDeviation, Variance};
use wycl_runtime::Element;
use wycl_shaders::scalars;

use crate::{Custom, Integer, Scalar, WithInit, WithSkipNan};

/// A commutative operator with the `value_` and `rank_` functions of `T`.
fn on_bits<T: Scalar, A: Element, O: Element>(name: &str) -> Custom<T, A, O> {
    scalars::functions(T::NAME).into_iter().fold(Custom::new(name).commutative(), Custom::functions)
}

/// The same, with `Real` arithmetic.
fn on_reals<T: Scalar, A: Element, O: Element>(name: &str) -> Custom<T, A, O> {
    let precision = if T::NAME == "f64" { scalars::REAL_64 } else { scalars::REAL_32 };
    // Sums of 64-bit integers' squares fit an f32 only in a larger unit.
    let unit = format!("const HAS_LARGE_UNIT = {};", matches!(T::NAME, "u64" | "i64"));
    on_bits(name).functions(&unit).functions(precision).functions(scalars::REAL)
}

/// An operator that folds an integer's bits at its own width. `combine` sees two `wycl_u64`.
fn same_width<T: Integer>(name: &str, combine: &str, identity: &str) -> Custom<T, T::Bits, T> {
    on_bits(name)
        .lift("rank_from_bits(value_to_bits(value))")
        .combine(format!(
            "let x = rank_to_bits(a); let y = rank_to_bits(b); return rank_from_bits({combine});"
        ))
        .identity(identity)
        .finish("value_from_bits(rank_to_bits(acc))")
}

macro_rules! mark {
    ($adaptor:ident: $($operator:ty),*) => {$(impl $adaptor for $operator {})*};
}

mark!(WithInit: Sum, WrappingSum, Product, Min, Max, Any, All, BitAnd, BitOr, BitXor, ExactSum);
mark!(WithSkipNan: Sum, Product, Min, Max, Any, All, ExactSum, ExactMean);
mark!(WithSkipNan: Mean, Variance, StandardDeviation, Norm1, Norm2, LogSumExp);
