use wycl_runtime::{Element, Result};
use wycl_shaders::operators as wgsl;

use super::arithmetic::sum_of;
use super::{on_bits, on_reals};
use crate::scalar::is_float;
use crate::{Operator, OperatorSpec, Scalar};

/// The mean, or NaN of nothing. For integers it is the true mean rounded to `f64`, on any adapter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean;

/// The sum of magnitudes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Norm1;

/// The root of the sum of squares.
#[derive(Clone, Copy, Debug, Default)]
pub struct Norm2;

/// `ln(Σ exp(x))`, without overflow; −∞ of nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogSumExp;

#[derive(Clone, Copy, Element)]
#[wycl(crate = wycl_runtime)]
struct FloatTotal<R> {
    sum: R,
    count: R,
}

#[derive(Clone, Copy, Element)]
#[wycl(crate = wycl_runtime)]
struct IntegerTotal {
    low: u64,
    high: u64,
    count: u64,
}

#[derive(Clone, Copy, Element)]
#[wycl(crate = wycl_runtime)]
struct Moments<T, R> {
    count: R,
    pivot: T,
    offset: R,
    m2: R,
}

#[derive(Clone, Copy, Element)]
#[wycl(crate = wycl_runtime)]
struct Peak<R> {
    peak: R,
    sum: R,
}

impl<T: Scalar> Operator<T> for Mean {
    type Output = T::Mean;

    fn describe(&self) -> Result<OperatorSpec> {
        if is_float::<T>() {
            return on_reals::<T, FloatTotal<T::Real>, T::Mean>("mean")
                .functions(wgsl::FLOAT_MEAN)
                .lift("Acc(value, stored(1.0))")
                .combine("add_totals(a, b)")
                .identity("Acc()")
                .finish("mean(acc)")
                .describe();
        }
        let mut mean = on_bits::<T, IntegerTotal, T::Mean>("mean");
        if size_of::<T>() < 8 {
            mean = mean.functions(wgsl::INTEGER_SUM).lift_four("total_of(sum_four(values), 4u)");
        }
        mean.functions(wgsl::INTEGER_MEAN)
            .functions(wgsl::ROUND)
            .lift("total_of(value_to_bits(value), 1u)")
            .combine("add_totals(a, b)")
            .identity("Acc()")
            .finish("mean(acc)")
            .describe()
    }
}

impl<T: Scalar> Operator<T> for Norm1 {
    type Output = T::Real;

    fn describe(&self) -> Result<OperatorSpec> {
        sum_of::<T>("L1 norm", "abs(x)").describe()
    }
}

impl<T: Scalar> Operator<T> for Norm2 {
    type Output = T::Real;

    fn describe(&self) -> Result<OperatorSpec> {
        sum_of::<T>("L2 norm", "in_units(x) * in_units(x)")
            .finish("from_units(stored_root(acc))")
            .describe()
    }
}

impl<T: Scalar> Operator<T> for LogSumExp {
    type Output = T::Real;

    fn describe(&self) -> Result<OperatorSpec> {
        on_reals::<T, Peak<T::Real>, T::Real>("logsumexp")
            .functions(wgsl::LOG_SUM_EXP)
            .lift("peak_of(value_to_real(value))")
            .lift_four("peak_of_four(values)")
            .combine("merge_peaks(a, b)")
            .identity("Acc(stored_infinity(true), Stored())")
            .finish("logarithm(acc)")
            .describe()
    }
}

macro_rules! spread {
    ($($(#[$doc:meta])* $operator:ident: $name:literal, $takes_root:literal;)*) => {$(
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
                on_reals::<T, Moments<T, T::Real>, T::Real>($name)
                    .functions(concat!("const TAKES_ROOT = ", $takes_root, ";"))
                    .functions(wgsl::VARIANCE)
                    .constant("ddof", self.ddof)
                    .lift("moments_of(value)")
                    .lift_four("moments_of_four(values)")
                    .combine("merge_moments(a, b)")
                    .identity("Acc()")
                    .finish("spread(acc, ddof)")
                    .describe()
            }
        }
    )*};
}

spread! {
    /// The variance, in one pass, and right for data far from zero.
    Variance: "variance", false;
    /// The root of the [`Variance`](struct@Variance).
    StandardDeviation: "standard deviation", true;
}
