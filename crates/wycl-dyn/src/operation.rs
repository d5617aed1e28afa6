use wycl_argmax::{ArgMax, ArgMin};
use wycl_engine::internal::{Spec, builtin, describe};
use wycl_runtime::internal::{ElementType, Kind, ScalarType};

use crate::with_type;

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

/// Why there is no such operator.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("no operator is called {0:?}")]
    Unknown(String),
    #[error("exact-sum takes floats; for {0}, sum is exact up to 64 bits")]
    ExactSumOfIntegers(ElementType),
    #[error("{operator} takes {wanted}")]
    WrongElements { operator: String, wanted: &'static str },
    #[error(transparent)]
    Wycl(#[from] wycl_runtime::Error),
}

impl Operation<'_> {
    /// The operator for elements of this type.
    pub fn describe(&self, scalar: ScalarType) -> Result<Spec, Error> {
        let Self { name, skip_nan, last, ddof } = *self;
        let operator = match name {
            "sum" => builtin::sum(scalar),
            "prod" => builtin::product(scalar),
            "exact-sum" if scalar.is_float() => builtin::exact_sum(scalar),
            "exact-sum" => return Err(Error::ExactSumOfIntegers(scalar.into())),
            "exact-mean" if scalar.is_float() => builtin::exact_mean(scalar),
            // The mean of integers is exact already.
            "mean" | "exact-mean" => builtin::mean(scalar),
            "min" => builtin::min(scalar),
            "max" => builtin::max(scalar),
            "any" => builtin::any(scalar),
            "all" => builtin::all(scalar),
            "count-nonzero" => builtin::count_non_zero(scalar),
            "wrapping-sum" | "bit-and" | "bit-or" | "bit-xor"
                if scalar.is_float() || scalar == ScalarType::Bool =>
            {
                return Err(self.takes("integers"));
            }
            "wrapping-sum" => builtin::wrapping_sum(scalar),
            "bit-and" => builtin::bit_and(scalar),
            "bit-or" => builtin::bit_or(scalar),
            "bit-xor" => builtin::bit_xor(scalar),
            "var" => builtin::variance(scalar, ddof),
            "std" => builtin::standard_deviation(scalar, ddof),
            "norm1" => builtin::norm1(scalar),
            "norm2" => builtin::norm2(scalar),
            "logsumexp" => builtin::log_sum_exp(scalar),
            // These two are written as a user would write them, and so with Rust's types.
            "argmax" => {
                let argmax = if last { ArgMax.last() } else { ArgMax }.index_only();
                with_type!(scalar, T => describe::<T, _>(&argmax))
            }
            "argmin" => {
                let argmin = if last { ArgMin.last() } else { ArgMin }.index_only();
                with_type!(scalar, T => describe::<T, _>(&argmin))
            }
            _ => return Err(Error::Unknown(name.into())),
        }?;
        Ok(if skip_nan { operator.skipping_nan() } else { operator })
    }

    /// The same for any element. Vectors are reduced by component, and indices and counts have 32 bits.
    pub fn describe_for(&self, element: &ElementType) -> Result<Spec, Error> {
        if let "weighted-mean" | "covariance" | "correlation" = self.name {
            return self.describe_for_pairs(element);
        }
        match &element.kind {
            _ if self.name == "count" => {
                Ok(builtin::count(element.clone())?.in_32_bits(ScalarType::U32.into())?)
            }
            Kind::Scalar(scalar) if matches!(self.name, "argmax" | "argmin" | "count-nonzero") => {
                Ok(self.describe(*scalar)?.in_32_bits(ScalarType::U32.into())?)
            }
            Kind::Scalar(scalar) => self.describe(*scalar),
            Kind::Array(item, len) => Ok(self.describe_for(item)?.by_component(*len)),
            _ => Err(self.takes("scalars or vectors")),
        }
    }

    fn describe_for_pairs(&self, element: &ElementType) -> Result<Spec, Error> {
        let ([(_, first), (_, second)], Kind::Struct(_, fields)) =
            (&element.scalars_of("")[..], &element.kind)
        else {
            return Err(self.takes("pairs of scalars"));
        };
        if !fields.iter().map(|field| field.name).eq(ElementType::TUPLE_FIELDS.into_iter().take(2))
        {
            return Err(self.takes("pairs of scalars"));
        }
        let pair = builtin::Pair { element: element.clone(), scalars: [*first, *second] };
        let operator = match self.name {
            "weighted-mean" => builtin::weighted_mean(&pair),
            "covariance" => builtin::covariance(&pair, self.ddof),
            _ => builtin::correlation(&pair),
        }?;
        Ok(if self.skip_nan { operator.skipping_nan() } else { operator })
    }

    fn takes(&self, wanted: &'static str) -> Error {
        Error::WrongElements { operator: self.name.into(), wanted }
    }
}
