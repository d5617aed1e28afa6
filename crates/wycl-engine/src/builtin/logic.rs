use wycl_runtime::Result;
use wycl_runtime::internal::ScalarType;

use super::{on_bits, same_width};
use crate::operator::Spec;

fn truth(name: &str, scalar: ScalarType, combine: &str, identity: &str) -> Result<Spec> {
    on_bits(name, scalar, ScalarType::Bool.into(), ScalarType::Bool)
        .lift("!value_is_zero(value)")
        .combine(combine)
        .identity(identity)
        .spec()
}

/// [`Any`](crate::Any).
pub fn any(scalar: ScalarType) -> Result<Spec> {
    truth("any", scalar, "a | b", "false")
}

/// [`All`](crate::All).
pub fn all(scalar: ScalarType) -> Result<Spec> {
    truth("all", scalar, "a & b", "true")
}

/// [`BitAnd`](crate::BitAnd).
pub fn bit_and(integer: ScalarType) -> Result<Spec> {
    same_width("bitwise and", integer, "wycl_u64(x.lo & y.lo, x.hi & y.hi)", "rank_top()")
}

/// [`BitOr`](crate::BitOr).
pub fn bit_or(integer: ScalarType) -> Result<Spec> {
    same_width("bitwise or", integer, "wycl_u64(x.lo | y.lo, x.hi | y.hi)", "Acc()")
}

/// [`BitXor`](crate::BitXor).
pub fn bit_xor(integer: ScalarType) -> Result<Spec> {
    same_width("bitwise xor", integer, "wycl_u64(x.lo ^ y.lo, x.hi ^ y.hi)", "Acc()")
}
