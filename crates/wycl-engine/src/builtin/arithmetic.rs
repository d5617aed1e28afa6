use wycl_runtime::Result;
use wycl_runtime::internal::ScalarType;
use wycl_shaders::{operators as wgsl, scalars};

use super::statistics::record;
use super::{on_bits, on_reals, same_width};
use crate::operator::{Fold, Spec, Untyped};
use crate::scalar::{real_type, sum_type};

/// An operator on the 64 bits of a widened integer.
fn on_wide_integers(name: &str, integer: ScalarType) -> Untyped {
    let operator = on_bits(name, integer, ScalarType::U64.into(), sum_type(integer))
        .lift("value_to_bits(value)");
    match integer.is_signed_integer() {
        true => operator.finish("wycl_i64_from_u64(acc)").seed("wycl_u64_from_i64(init)"),
        false => operator,
    }
}

/// The sum of `term`, an expression in `x`.
pub(super) fn sum_of(name: &str, scalar: ScalarType, term: &str) -> Untyped {
    on_reals(name, scalar, real_type(scalar).into())
        .lift(format!("let x = value_to_real(value); return stored({term});"))
        .folded_by(if scalar == ScalarType::F64 { &[] } else { &[Fold::AddFloats] })
        .combine("stored(real(a) + real(b))")
        .identity("Acc()")
}

/// [`Sum`](crate::Sum).
pub fn sum(scalar: ScalarType) -> Result<Spec> {
    if scalar.is_float() {
        return sum_of("sum", scalar, "x").spec();
    }
    on_wide_integers("sum", scalar)
        .functions(wgsl::INTEGER_SUM)
        .lift_four("sum_four(values)")
        .folded_by(&[Fold::Add(2)])
        .combine("wycl_u64_add(a, b)")
        .identity("Acc()")
        .spec()
}

/// The name of the accumulator of a [`product`] of floats, by which stored ones are found and migrated.
pub const SCALED_PRODUCT: &str = "wycl_Product";

/// [`Product`](crate::Product).
pub fn product(scalar: ScalarType) -> Result<Spec> {
    if scalar.is_float() {
        let real = real_type(scalar);
        let members = [
            ("high", real),
            ("low", real),
            ("exponent", ScalarType::I32),
            ("laps", ScalarType::I32),
        ];
        return on_reals("product", scalar, record(SCALED_PRODUCT, &members))
            .functions(&format!("const IS_NARROW = {};", scalar.size() == 2))
            .functions(scalars::POWERS)
            .functions(wgsl::PRODUCT)
            .lift("product_of(real(value))")
            .lift_four("product_of_four(four_reals(values))")
            .combine("multiply(a, b)")
            .identity("with_exponent(long(1.0), 0)")
            .finish("rounded_product(acc)")
            .seed("product_of(real(init))")
            .spec();
    }
    on_wide_integers("product", scalar).combine("wycl_u64_mul(a, b)").identity("Acc(1u, 0u)").spec()
}

/// [`WrappingSum`](crate::WrappingSum).
pub fn wrapping_sum(integer: ScalarType) -> Result<Spec> {
    same_width(
        "wrapping sum",
        integer,
        "wycl_u64_add(x, y)",
        "Acc()",
        [&[Fold::Add(1)], &[Fold::Add(2)]],
    )
}
