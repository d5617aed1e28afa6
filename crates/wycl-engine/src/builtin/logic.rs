use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_runtime::{Element, Result};

use super::{on_bits, same_width};
use crate::operator::{Fold, Spec, Untyped};

fn truth(
    name: &str,
    scalar: ScalarType,
    combine: &str,
    identity: &str,
    folds: &'static [Fold],
) -> Result<Spec> {
    on_bits(name, scalar, ScalarType::Bool.into(), ScalarType::Bool)
        .folded_by(folds)
        .lift("!value_is_zero(value)")
        .combine(combine)
        .identity(identity)
        .spec()
}

/// [`Any`](crate::Any).
pub fn any(scalar: ScalarType) -> Result<Spec> {
    truth("any", scalar, "a | b", "false", &[Fold::Or])
}

/// [`All`](crate::All).
pub fn all(scalar: ScalarType) -> Result<Spec> {
    truth("all", scalar, "a & b", "true", &[Fold::And])
}

/// [`CountNonZero`](crate::CountNonZero).
pub fn count_non_zero(scalar: ScalarType) -> Result<Spec> {
    count_of("count of non-zero", scalar, "!value_is_zero(value)")
}

/// [`Count`](crate::Count).
pub fn count(value: ElementType) -> Result<Spec> {
    Untyped::of_types("count", value, u64::element_type(), u64::element_type())
        .lift("Acc(1u, 0u)")
        .lift_four("Acc(4u, 0u)")
        .folded_by(&[Fold::Add(2)])
        .combine("wycl_u64_add(a, b)")
        .identity("Acc()")
        .commutative()
        .spec()
}

/// A count of fewer than 2³¹ elements, as an `integer` of 32 or 64 bits.
#[cfg(not(target_family = "wasm"))]
pub fn count_as(value: ElementType, integer: ElementType) -> Result<Spec> {
    let finish = if integer.size == 8 { "Output(acc, 0)" } else { "Output(acc)" };
    Untyped::of_types("count", value, u32::element_type(), integer)
        .lift("1u")
        .combine("a + b")
        .identity("0u")
        .finish(finish)
        .commutative()
        .spec()
}

/// The number of NaNs among floats.
pub fn count_nan(float: ScalarType) -> Result<Spec> {
    count_of("count of NaN", float, "value_is_nan(value)")
}

/// The number of infinities among floats.
pub fn count_infinite(float: ScalarType) -> Result<Spec> {
    let test = match float {
        ScalarType::F64 => "(value.hi << 1u) == 0xffe00000u && value.lo == 0u",
        _ => "(wycl_private_f32_bits(value) << 1u) == 0xff000000u",
    };
    count_of("count of infinities", float, test)
}

fn count_of(name: &str, scalar: ScalarType, test: &str) -> Result<Spec> {
    on_bits(name, scalar, ScalarType::U64.into(), ScalarType::U64)
        .functions(&["fn count(value: Value) -> u32 { return u32(", test, "); }"].concat())
        .lift("Acc(count(value), 0u)")
        .lift_four(
            "Acc(count(values[0]) + count(values[1]) + count(values[2]) + count(values[3]), 0u)",
        )
        .folded_by(&[Fold::Add(2)])
        .combine("wycl_u64_add(a, b)")
        .identity("Acc()")
        .spec()
}

/// [`BitAnd`](crate::BitAnd).
pub fn bit_and(integer: ScalarType) -> Result<Spec> {
    same_width(
        "bitwise and",
        integer,
        "wycl_u64(x.lo & y.lo, x.hi & y.hi)",
        "rank_top()",
        [&[Fold::And], &[Fold::And; 2]],
    )
}

/// [`BitOr`](crate::BitOr).
pub fn bit_or(integer: ScalarType) -> Result<Spec> {
    same_width(
        "bitwise or",
        integer,
        "wycl_u64(x.lo | y.lo, x.hi | y.hi)",
        "Acc()",
        [&[Fold::Or], &[Fold::Or; 2]],
    )
}

/// [`BitXor`](crate::BitXor).
pub fn bit_xor(integer: ScalarType) -> Result<Spec> {
    same_width(
        "bitwise xor",
        integer,
        "wycl_u64(x.lo ^ y.lo, x.hi ^ y.hi)",
        "Acc()",
        [&[Fold::Xor], &[Fold::Xor; 2]],
    )
}
