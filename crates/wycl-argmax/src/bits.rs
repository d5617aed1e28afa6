//! The WGSL that lets `search.wgsl` treat every scalar type as two words.

use std::any::TypeId;

use wycl_engine::Scalar;

fn is<T: Scalar, U: Scalar>() -> bool {
    TypeId::of::<T>() == TypeId::of::<U>()
}

/// Declares, for elements `T`:
/// - `TOP`, the bits that a value has; `SIGN`, its sign bit if it has one; and `IS_FLOAT`;
/// - `to_bits`, `from_bits` and `is_nan`, for a value;
/// - `to_score` and `from_score`, for the type in which the accumulator holds a score.
pub(crate) fn declarations<T: Scalar>() -> String {
    let is_signed = is::<T::Sum, i64>();
    let is_float = !is_signed && !is::<T::Sum, u64>();
    let width = match size_of::<T>() {
        _ if is::<T, bool>() => 1,
        ..=4 if is_float => 32,
        bytes => 8 * bytes as u32,
    };
    describe(width, is_signed, is_float)
}

fn describe(width: u32, is_signed: bool, is_float: bool) -> String {
    let (to_bits, from_bits) = match width {
        1 => ("u32(value), 0u", "bits.x != 0u"),
        64 if is_signed => {
            ("value.lo, bitcast<u32>(value.hi)", "Value(bits.x, bitcast<i32>(bits.y))")
        }
        64 => ("value.lo, value.hi", "Value(bits.x, bits.y)"),
        _ if is_float => ("bitcast<u32>(value), 0u", "wycl_f32_from_bits(bits.x)"),
        _ if is_signed => ("bitcast<u32>(value), 0u", "bitcast<i32>((bits.x ^ SIGN.x) - SIGN.x)"),
        _ => ("value, 0u", "bits.x"),
    };
    let is_nan = match width {
        64 if is_float => "wycl_f64_is_nan(value)",
        _ if is_float => "wycl_f32_is_nan(value)",
        _ => "false",
    };
    let (score, to_score, from_score) = match width {
        64 => ("wycl_u64", "words.x, words.y", "score.lo, score.hi"),
        _ => ("u32", "words.x", "score, 0u"),
    };
    let words = |bits: u64| format!("vec2({}u, {}u)", bits as u32, bits >> 32);
    let top = words(u64::MAX >> (64 - width));
    let sign = words(u64::from(is_signed || is_float) << (width - 1));
    format!(
        "const TOP = {top}; const SIGN = {sign}; const IS_FLOAT = {is_float};\n\
         fn to_bits(value: Value) -> vec2<u32> {{ return vec2({to_bits}); }}\n\
         fn from_bits(bits: vec2<u32>) -> Value {{ return {from_bits}; }}\n\
         fn is_nan(value: Value) -> bool {{ return {is_nan}; }}\n\
         fn to_score(words: vec2<u32>) -> {score} {{ return {score}({to_score}); }}\n\
         fn from_score(score: {score}) -> vec2<u32> {{ return vec2({from_score}); }}"
    )
}
