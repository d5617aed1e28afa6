use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::{operators as wgsl, scalars};

use super::arithmetic::sum_of;
use super::{needs_scale, on_bits, on_reals};
use crate::operator::{Fold, Spec, Untyped};
use crate::scalar::real_type;

pub(super) fn record(name: &'static str, members: &[(&'static str, ScalarType)]) -> ElementType {
    ElementType::packed(name, members.iter().map(|&(name, scalar)| (name, scalar.into())))
}

/// Gives `operator` a `lift_sixteen`, unless its elements are so wide that memory limits it anyway.
fn by_sixteens(operator: Untyped, scalar: ScalarType, functions: &str, body: &str) -> Untyped {
    match scalar.size() {
        8 => operator,
        _ => operator.functions(scalars::SIXTEEN_REALS).functions(functions).lift_sixteen(body),
    }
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
    mean.combine("add_totals(a, b)").identity("Acc()").finish("mean(acc)").averaging(true).spec()
}

/// [`Norm1`](crate::Norm1).
pub fn norm1(scalar: ScalarType) -> Result<Spec> {
    sum_of("L1 norm", scalar, "abs(x)").spec()
}

/// The name of the accumulator of a [`norm2`] of wide floats, by which stored ones are found and migrated.
pub const SQUARES: &str = "wycl_Squares";

/// [`Norm2`](crate::Norm2).
pub fn norm2(scalar: ScalarType) -> Result<Spec> {
    if !needs_scale(scalar) {
        return sum_of("L2 norm", scalar, "in_units(x) * in_units(x)")
            .finish("from_units(stored_root(acc))")
            .spec();
    }
    let words = [("low", ScalarType::U32), ("top", ScalarType::U32)];
    let (words, squares, float, folds): (_, _, _, &[_]) = match scalar {
        ScalarType::F64 => (&words[..], "Acc(x.lo, top)", "Stored(acc.low, top)", &[]),
        _ => (&words[1..], "Acc(top)", "bitcast<f32>(top)", &[Fold::AddSquares]),
    };
    on_reals("L2 norm", scalar, record(SQUARES, words))
        .functions(&format!(
            "fn squares_of(x: Stored, top: u32) -> Acc {{ return {squares}; }} \
             fn float_of(acc: Acc, top: u32) -> Stored {{ return {float}; }}"
        ))
        .functions(scalars::POWERS)
        .functions(wgsl::NORM)
        .folded_by(folds)
        .lift("square_of(real(value))")
        .lift_four("squares_of_four(four_reals(values))")
        .combine("add_squares(a, b)")
        .identity("Acc()")
        .finish("root(acc)")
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
    let operator = on_reals("logsumexp", scalar, record(PEAK, &[("peak", real), ("rest", real)]));
    by_sixteens(operator, scalar, wgsl::LOG_SUM_EXP_16, "peak_of_sixteen(values)")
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

/// Declares `{prefix}scaled` and `{prefix}pivot_of` for a `{prefix}Value`, which they leave alone unless it `is_scaled`.
pub(super) fn scaling(prefix: &str, is_scaled: bool) -> String {
    let function = |(name, product)| {
        let result = if is_scaled { product } else { "value" };
        format!(
            "fn {prefix}{name}(value: {prefix}Value, factor: Real) -> {prefix}Value {{ return {result}; }}"
        )
    };
    [
        ("scaled", "stored(real(value) * factor)"),
        ("pivot_of", "stored(settled(real(value) * factor))"),
    ]
    .map(function)
    .concat()
}

/// The name of the accumulator of a [`variance`], by which stored ones are found and migrated.
pub const MOMENTS: &str = "wycl_Moments";

fn spread(name: &str, scalar: ScalarType, ddof: u32, takes_root: bool) -> Result<Spec> {
    let (real, is_scaled) = (real_type(scalar), needs_scale(scalar));
    let mut members =
        vec![("count", real), ("pivot", scalar.widened()), ("offset", real), ("m2", real)];
    members.extend(is_scaled.then_some(("scale", ScalarType::U32)));
    let (kept, scale) = if is_scaled { ("scale", "acc.scale") } else { ("", "ONE") };
    by_sixteens(
        on_reals(name, scalar, record(MOMENTS, &members)),
        scalar,
        wgsl::VARIANCE_16,
        "moments_of_sixteen(values)",
    )
    .functions(&format!(
        "const TAKES_ROOT = {takes_root}; \
             fn moments(count: Real, pivot: Value, offset: Real, m2: Stored, scale: u32) -> Acc {{ \
             return Acc(stored(count), pivot, stored(offset), m2, {kept}); }} \
             fn scale_of(acc: Acc) -> u32 {{ return {scale}; }}"
    ))
    .functions(&scaling("", is_scaled))
    .functions(scalars::POWERS)
    .functions(wgsl::VARIANCE)
    .fixed_constant("ddof", ddof)
    .lift("moments_of(value)")
    .lift_four("moments_of_four(values)")
    .absorb("with_value(acc, value)")
    .combine("merge_moments(a, b)")
    .identity("Acc()")
    .finish("spread(acc, ddof)")
    .averaging(true)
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
