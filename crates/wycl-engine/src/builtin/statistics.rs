use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::operators as wgsl;

use super::arithmetic::sum_of;
use super::{on_bits, on_reals};
use crate::operator::{Fold, Spec};
use crate::scalar::real_type;

pub(super) fn record(name: &'static str, members: &[(&'static str, ScalarType)]) -> ElementType {
    ElementType::packed(name, members.iter().map(|&(name, scalar)| (name, scalar.into())))
}

/// [`Mean`](crate::Mean).
pub fn mean(scalar: ScalarType) -> Result<Spec> {
    let (real, wide) = (real_type(scalar), ScalarType::U64);
    let mut mean;
    if scalar.is_float() {
        mean = on_reals("mean", scalar, record("Total", &[("sum", real), ("count", real)]))
            .functions(wgsl::FLOAT_MEAN)
            .folded_by(if scalar == ScalarType::F64 {
                &[]
            } else {
                &[Fold::AddFloats, Fold::CountFloats]
            })
            .lift("Acc(value, stored(1.0))");
    } else {
        let total = record("Total", &[("low", wide), ("high", wide), ("count", wide)]);
        mean = on_bits("mean", scalar, total, ScalarType::F64)
            .functions(wgsl::INTEGER_MEAN)
            .functions(wgsl::ROUND)
            .folded_by(&[Fold::Add(4), Fold::Add(2)])
            .lift("total_of(value_to_bits(value), 1u)");
        if scalar.size() < 8 {
            mean = mean.functions(wgsl::INTEGER_SUM).lift_four("total_of(sum_four(values), 4u)");
        }
    }
    mean.combine("add_totals(a, b)").identity("Acc()").finish("mean(acc)").spec()
}

/// [`Norm1`](crate::Norm1).
pub fn norm1(scalar: ScalarType) -> Result<Spec> {
    sum_of("L1 norm", scalar, "abs(x)").spec()
}

/// [`Norm2`](crate::Norm2).
pub fn norm2(scalar: ScalarType) -> Result<Spec> {
    sum_of("L2 norm", scalar, "in_units(x) * in_units(x)")
        .finish("from_units(stored_root(acc))")
        .spec()
}

/// The name of the accumulator of [`log_sum_exp`], by which stored ones are found and migrated.
pub const PEAK: &str = "wycl_Peak";

/// [`LogSumExp`](crate::LogSumExp).
pub fn log_sum_exp(scalar: ScalarType) -> Result<Spec> {
    let real = real_type(scalar);
    // Integers are finite, and the code for other values would double the time to compile.
    let lift_four = if scalar.is_float() {
        "peak_of_four(values)"
    } else {
        "peak_of_finite(four_reals(values))"
    };
    on_reals("logsumexp", scalar, record(PEAK, &[("peak", real), ("rest", real)]))
        .functions(if scalar == ScalarType::F64 {
            "const SERIES_LIMIT = 0.25;"
        } else {
            "const SERIES_LIMIT = 1.0;"
        })
        .functions(wgsl::LOG_SUM_EXP)
        .lift("peak_of(value_to_real(value))")
        .lift_four(lift_four)
        .combine("merge_peaks(a, b)")
        .identity("Acc(stored_infinity(true), Stored())")
        .finish("logarithm(acc)")
        .spec()
}

fn spread(name: &str, scalar: ScalarType, ddof: u32, takes_root: bool) -> Result<Spec> {
    let real = real_type(scalar);
    let members = [("count", real), ("pivot", scalar.widened()), ("offset", real), ("m2", real)];
    let can_overflow = scalar.is_float() && scalar != ScalarType::F16;
    on_reals(name, scalar, record("Moments", &members))
        .functions(&format!(
            "const TAKES_ROOT = {takes_root}; const CAN_OVERFLOW = {can_overflow};"
        ))
        .functions(wgsl::VARIANCE)
        .fixed_constant("ddof", ddof)
        .lift("moments_of(value)")
        .lift_four("moments_of_four(values)")
        .combine("merge_moments(a, b)")
        .identity("Acc()")
        .finish("spread(acc, ddof)")
        .spec()
}

/// [`Variance`](struct@crate::Variance).
pub fn variance(scalar: ScalarType, ddof: u32) -> Result<Spec> {
    spread("variance", scalar, ddof, false)
}

/// [`StandardDeviation`](struct@crate::StandardDeviation).
pub fn standard_deviation(scalar: ScalarType, ddof: u32) -> Result<Spec> {
    spread("standard deviation", scalar, ddof, true)
}
