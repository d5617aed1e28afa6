//! The built-in operators as Rust types.

use std::cell::RefCell;

use wycl_runtime::Result;
use wycl_runtime::internal::ScalarType;

use super::{arithmetic, exact, extreme, logic, statistics};
use crate::operator::Spec;
use crate::scalar::scalar_type;
use crate::{Float, Integer, Operator, OperatorSpec, Scalar, WithInit, WithSkipNan};

/// An operator's name, its element type and its option.
type Key = (&'static str, ScalarType, u32);

/// Describes each operator once on a thread, since that copies all of its WGSL.
fn remembered(key: Key, describe: &dyn Fn(ScalarType) -> Result<Spec>) -> Result<OperatorSpec> {
    const CAPACITY: usize = 64;
    thread_local!(static KNOWN: RefCell<Vec<(Key, Spec)>> = const { RefCell::new(Vec::new()) });
    let find = |known: &RefCell<Vec<(Key, Spec)>>| {
        known.borrow().iter().find(|(own, _)| *own == key).map(|(_, spec)| spec.clone())
    };
    // A thread that is ending has no such memory.
    if let Ok(Some(spec)) = KNOWN.try_with(find) {
        return Ok(OperatorSpec(spec));
    }
    let spec = describe(key.1)?;
    let _ = KNOWN.try_with(|known| {
        let mut known = known.borrow_mut();
        known.truncate(CAPACITY - 1);
        known.insert(0, (key, spec.clone()));
    });
    Ok(OperatorSpec(spec))
}

macro_rules! operators {
    ($($(#[$doc:meta])* $operator:ident for $class:ident -> $output:ty = $describe:path;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $operator;

        impl<T: $class> Operator<T> for $operator {
            type Output = $output;

            fn describe(&self) -> Result<OperatorSpec> {
                remembered((stringify!($operator), scalar_type::<T>(), 0), &$describe)
            }
        }
    )*};
}

operators! {
    /// The sum. Integers accumulate in 64 bits and wrap there; floats are added in a tree.
    Sum for Scalar -> T::Sum = arithmetic::sum;
    /// The product. Integers accumulate in 64 bits and wrap there.
    Product for Scalar -> T::Sum = arithmetic::product;
    /// The sum of integers, wrapping at their own width.
    WrappingSum for Integer -> T = arithmetic::wrapping_sum;
    /// The true sum of floats, rounded once to nearest, ties to even.
    ///
    /// Its bits do not depend on the device, the order or the layout. It needs no f64 arithmetic.
    ExactSum for Float -> T::Real = exact::exact_sum;
    /// The true mean of floats, rounded once, with the promises of [`ExactSum`].
    ExactMean for Float -> T::Real = exact::exact_mean;
    /// The least element. NaN propagates, and −0 is less than +0.
    Min for Scalar -> T = extreme::min;
    /// The greatest element. NaN propagates, and +0 is greater than −0.
    Max for Scalar -> T = extreme::max;
    /// Whether any element is not zero. NaN is not zero.
    Any for Scalar -> bool = logic::any;
    /// Whether no element is zero.
    All for Scalar -> bool = logic::all;
    /// The bits that every element has.
    BitAnd for Integer -> T = logic::bit_and;
    /// The bits that any element has.
    BitOr for Integer -> T = logic::bit_or;
    /// The bits that an odd number of elements have.
    BitXor for Integer -> T = logic::bit_xor;
    /// The mean, or NaN of nothing. For integers it is the true mean rounded to `f64`, on any adapter.
    Mean for Scalar -> T::Mean = statistics::mean;
    /// The sum of magnitudes.
    Norm1 for Scalar -> T::Real = statistics::norm1;
    /// The root of the sum of squares.
    Norm2 for Scalar -> T::Real = statistics::norm2;
    /// `ln(Σ exp(x))`, without overflow; −∞ of nothing.
    LogSumExp for Scalar -> T::Real = statistics::log_sum_exp;
}

macro_rules! spreads {
    ($($(#[$doc:meta])* $operator:ident, $name:literal = $describe:path;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $operator {
            ddof: u32,
        }

        #[doc = concat!("The ", $name, " of a population, with `ddof` 0 as in NumPy.")]
        #[allow(non_upper_case_globals, reason = "it is used like the operators that are unit structs")]
        pub const $operator: $operator = $operator { ddof: 0 };

        impl $operator {
            /// Divides by the count less `ddof`: 1 gives the estimate from a sample.
            #[must_use]
            pub fn ddof(self, ddof: u32) -> Self {
                Self { ddof }
            }
        }

        impl<T: Scalar> Operator<T> for $operator {
            type Output = T::Real;

            fn describe(&self) -> Result<OperatorSpec> {
                remembered(($name, scalar_type::<T>(), self.ddof), &|scalar| $describe(scalar, self.ddof))
            }
        }
    )*};
}

spreads! {
    /// The variance, in one pass, and right for data far from zero.
    Variance, "variance" = statistics::variance;
    /// The root of the [`Variance`](struct@Variance).
    StandardDeviation, "standard deviation" = statistics::standard_deviation;
}

macro_rules! mark {
    ($adaptor:ident: $($operator:ty),*) => {$(impl $adaptor for $operator {})*};
}

mark!(WithInit: Sum, WrappingSum, Product, Min, Max, Any, All, BitAnd, BitOr, BitXor, ExactSum);
mark!(WithSkipNan: Sum, Product, Min, Max, Any, All, ExactSum, ExactMean);
mark!(WithSkipNan: Mean, Variance, StandardDeviation, Norm1, Norm2, LogSumExp);
