//! The built-in operators as Rust types.

use std::cell::RefCell;
use std::marker::PhantomData;

use wycl_runtime::internal::ScalarType;
use wycl_runtime::{Element, Result};

use super::{arithmetic, exact, extreme, logic, pairs, statistics};
use crate::operator::Spec;
use crate::scalar::scalar_type;
use crate::{
    Components, Float, Integer, Operator, OperatorSpec, Scalar, WithInit, WithSkipNan, WithU32,
};

/// An operator's name, its element type or types, and its option.
type Key = (&'static str, [ScalarType; 2], u32);

/// Describes each operator once on a thread, since that copies all of its WGSL.
fn remembered(key: Key, describe: &dyn Fn() -> Result<Spec>) -> Result<OperatorSpec> {
    const CAPACITY: usize = 64;
    thread_local!(static KNOWN: RefCell<Vec<(Key, Spec)>> = const { RefCell::new(Vec::new()) });
    let find = |known: &RefCell<Vec<(Key, Spec)>>| {
        known.borrow().iter().find(|(own, _)| *own == key).map(|(_, spec)| spec.clone())
    };
    // A thread that is ending has no such memory.
    if let Ok(Some(spec)) = KNOWN.try_with(find) {
        return Ok(OperatorSpec(spec));
    }
    let spec = describe()?;
    let _ = KNOWN.try_with(|known| {
        let mut known = known.borrow_mut();
        known.truncate(CAPACITY - 1);
        known.insert(0, (key, spec.clone()));
    });
    Ok(OperatorSpec(spec))
}

/// An operator on scalars with results `O`, which is described already.
struct Described<O>(OperatorSpec, PhantomData<O>);

impl<T: Scalar, O: Element> Operator<T> for Described<O> {
    type Output = O;

    fn describe(&self) -> Result<OperatorSpec> {
        Ok(self.0.clone())
    }
}

/// The operator `name`, which gives an `O` for each component of `T`.
fn on_components<T: Components, O: Element>(
    name: &'static str,
    option: u32,
    describe: &dyn Fn(ScalarType) -> Result<Spec>,
) -> Result<OperatorSpec> {
    let scalar = scalar_type::<T::Scalar>();
    let spec = remembered((name, [scalar; 2], option), &|| describe(scalar))?;
    T::describe_each(&Described::<O>(spec, PhantomData))
}

/// The result for a component of `T`, and for all of it. Where that is `T`, Rust can infer one from the other.
macro_rules! output {
    (one same) => { T::Scalar };
    (all same) => { T };
    (one [$fixed:ty]) => { $fixed };
    (one $associated:ident) => { <T::Scalar as Scalar>::$associated };
    (all $other:tt) => { T::Each<output!(one $other)> };
}

macro_rules! operators {
    ($($(#[$doc:meta])* $operator:ident for $class:ident -> $output:tt = $describe:path;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $operator;

        impl<T: Components<Scalar: $class>> Operator<T> for $operator {
            type Output = output!(all $output);

            fn describe(&self) -> Result<OperatorSpec> {
                on_components::<T, output!(one $output)>(stringify!($operator), 0, &$describe)
            }
        }
    )*};
}

operators! {
    /// The sum. Integers accumulate in 64 bits and wrap there; floats are added in a tree.
    Sum for Scalar -> Sum = arithmetic::sum;
    /// The product. Integers accumulate in 64 bits and wrap there. One of floats overflows only if the result does.
    Product for Scalar -> Sum = arithmetic::product;
    /// The sum of integers, wrapping at their own width.
    WrappingSum for Integer -> same = arithmetic::wrapping_sum;
    /// The true sum of floats, rounded once to nearest, ties to even.
    ///
    /// Its bits do not depend on the device, the order or the layout. It needs no f64 arithmetic.
    ExactSum for Float -> Real = exact::exact_sum;
    /// The true mean of floats, rounded once, with the promises of [`ExactSum`].
    ExactMean for Float -> Real = exact::exact_mean;
    /// The least element. NaN propagates, and −0 is less than +0.
    Min for Scalar -> same = extreme::min;
    /// The greatest element. NaN propagates, and +0 is greater than −0.
    Max for Scalar -> same = extreme::max;
    /// Whether any element is not zero. NaN is not zero.
    Any for Scalar -> [bool] = logic::any;
    /// Whether no element is zero.
    All for Scalar -> [bool] = logic::all;
    /// The number of elements that are not zero. NaN is not zero.
    CountNonZero for Scalar -> [u64] = logic::count_non_zero;
    /// The bits that every element has.
    BitAnd for Integer -> same = logic::bit_and;
    /// The bits that any element has.
    BitOr for Integer -> same = logic::bit_or;
    /// The bits that an odd number of elements have.
    BitXor for Integer -> same = logic::bit_xor;
    /// The mean, or NaN of nothing. For integers it is the true mean rounded to `f64`, on any adapter.
    Mean for Scalar -> Mean = statistics::mean;
    /// The sum of magnitudes.
    Norm1 for Scalar -> Real = statistics::norm1;
    /// The root of the sum of squares. It overflows only if the result does.
    Norm2 for Scalar -> Real = statistics::norm2;
    /// `ln(Σ exp(x))`, with no overflow and no loss of small terms. That of no elements is −∞.
    LogSumExp for Scalar -> Real = statistics::log_sum_exp;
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

        impl<T: Components> Operator<T> for $operator {
            type Output = output!(all Real);

            fn describe(&self) -> Result<OperatorSpec> {
                on_components::<T, output!(one Real)>($name, self.ddof, &|scalar| $describe(scalar, self.ddof))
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

/// The mean of the first of each pair, weighted by the second, as NumPy's `average`. It is NaN if the
/// weights add up to zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct WeightedMean;

/// Pearson's correlation of pairs, from −1 to 1. It is NaN if either side is constant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Correlation;

/// The covariance of pairs, in one pass, and right for data far from zero.
#[derive(Clone, Copy, Debug)]
pub struct Covariance {
    ddof: u32,
}

/// The covariance of a sample, with `ddof` 1 as in NumPy's `cov`.
#[allow(non_upper_case_globals, reason = "it is used like the operators that are unit structs")]
pub const Covariance: Covariance = Covariance { ddof: 1 };

impl Default for Covariance {
    fn default() -> Self {
        Covariance
    }
}

impl Covariance {
    /// Divides by the count less `ddof`: 0 gives the covariance of a population.
    #[must_use]
    pub fn ddof(self, ddof: u32) -> Self {
        Self { ddof }
    }
}

macro_rules! on_pairs {
    ($($operator:ident: $option:expr, $describe:expr;)*) => {$(
        impl<T: Scalar, U: Scalar> Operator<(T, U)> for $operator {
            type Output = T::RealWith<U>;

            fn describe(&self) -> Result<OperatorSpec> {
                let (option, scalars) = ($option(self), [scalar_type::<T>(), scalar_type::<U>()]);
                let pair = || pairs::Pair { element: <(T, U)>::element_type(), scalars };
                remembered((stringify!($operator), scalars, option), &|| $describe(&pair(), option))
            }
        }
    )*};
}

on_pairs! {
    WeightedMean: |_| 0, |pair, _| pairs::weighted_mean(pair);
    Correlation: |_| 0, |pair, _| pairs::correlation(pair);
    Covariance: |own: &Covariance| own.ddof, pairs::covariance;
}

macro_rules! mark {
    ($adaptor:ident: $($operator:ty),*) => {$(impl $adaptor for $operator {})*};
}

mark!(WithInit: Sum, WrappingSum, Product, Min, Max, Any, All, BitAnd, BitOr, BitXor, ExactSum);
mark!(WithSkipNan: Sum, Product, Min, Max, Any, All, ExactSum, ExactMean);
mark!(WithSkipNan: Mean, Variance, StandardDeviation, Norm1, Norm2, LogSumExp);
mark!(WithSkipNan: CountNonZero, WeightedMean, Covariance, Correlation);
mark!(WithU32: CountNonZero);

/// The number of elements, of any type, that count: those that no mask, length or `skip_nan` leaves out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count;

impl<T: Element> Operator<T> for Count {
    type Output = u64;

    fn describe(&self) -> Result<OperatorSpec> {
        let describe = || logic::count(T::element_type());
        match T::element_type().scalar() {
            Some(scalar) => remembered(("Count", [scalar; 2], 0), &describe),
            None => describe().map(OperatorSpec),
        }
    }
}

impl WithSkipNan for Count {}
