use wycl::prelude::*;
use wycl::{Float, Scalar};
use wycl_reduce::internal::{Spec, describe};
use wycl_runtime::internal::ScalarType;

use crate::{Error, with_type};

/// The operators, as the command names them.
pub const NAMES: [&str; 16] = [
    "sum",
    "prod",
    "mean",
    "min",
    "max",
    "any",
    "all",
    "argmax",
    "argmin",
    "var",
    "std",
    "norm1",
    "norm2",
    "logsumexp",
    "exact-sum",
    "exact-mean",
];

/// A built-in operator and its options.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Operation<'a> {
    pub name: &'a str,
    pub skip_nan: bool,
    pub last: bool,
    pub ddof: u32,
}

impl Operation<'_> {
    /// The operator for elements of this type.
    pub fn describe(&self, scalar: ScalarType) -> Result<Spec, Error> {
        with_type!(scalar, for_any | for_float(self))
    }

    fn adapted<T: Scalar>(&self, operator: impl Operator<T> + WithSkipNan) -> Result<Spec, Error> {
        Ok(if self.skip_nan { describe(&operator.skip_nan())? } else { describe(&operator)? })
    }
}

/// The operator that folds elements of this type in order with the WGSL of `combine`.
pub fn describe_binary(scalar: ScalarType, combine: &str) -> wycl::Result<Spec> {
    fn binary<T: Scalar>(combine: &str) -> wycl::Result<Spec> {
        describe(&Custom::<T>::binary(combine))
    }
    with_type!(scalar, binary | binary(combine))
}

fn for_float<T: Float>(operation: &Operation<'_>) -> Result<Spec, Error> {
    match operation.name {
        "exact-sum" => operation.adapted::<T>(ExactSum),
        "exact-mean" => operation.adapted::<T>(ExactMean),
        _ => for_any::<T>(operation),
    }
}

fn for_any<T: Scalar>(operation: &Operation<'_>) -> Result<Spec, Error> {
    let Operation { name, last, ddof, .. } = *operation;
    match name {
        "sum" => operation.adapted::<T>(Sum),
        "prod" => operation.adapted::<T>(Product),
        // The mean of integers is exact already.
        "mean" | "exact-mean" => operation.adapted::<T>(Mean),
        "min" => operation.adapted::<T>(Min),
        "max" => operation.adapted::<T>(Max),
        "any" => operation.adapted::<T>(Any),
        "all" => operation.adapted::<T>(All),
        "argmax" => operation.adapted::<T>(if last { ArgMax.last() } else { ArgMax }.index_only()),
        "argmin" => operation.adapted::<T>(if last { ArgMin.last() } else { ArgMin }.index_only()),
        "var" => operation.adapted::<T>(Variance.ddof(ddof)),
        "std" => operation.adapted::<T>(StandardDeviation.ddof(ddof)),
        "norm1" => operation.adapted::<T>(Norm1),
        "norm2" => operation.adapted::<T>(Norm2),
        "logsumexp" => operation.adapted::<T>(LogSumExp),
        "exact-sum" => Err(Error::Unsuitable(format!(
            "exact-sum takes floats; for {}, sum is exact up to 64 bits",
            T::NAME
        ))),
        _ => Err(Error::Unsuitable(format!("no operator is called {name:?}"))),
    }
}
