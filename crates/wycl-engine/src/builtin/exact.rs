use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::operators as wgsl;

use super::on_bits;
use crate::operator::Spec;
use crate::scalar::real_type;

const SPECIAL_AND_COUNT_BINS: u32 = 4;

fn exact(name: &str, float: ScalarType, is_mean: bool) -> Result<Spec> {
    // Limbs: the format's 277 or 2,098 bits, 64 for the count of terms, and a sign.
    // Digits: one for each place of a significand, and those that its higher bits reach.
    let (format, limbs, digits) = match float {
        ScalarType::F64 => (wgsl::EXACT_64, 68, 128 + 4),
        _ => (wgsl::EXACT_32, 11, 32 + 2),
    };
    let members = [
        ("limbs", ElementType::array(ScalarType::U32.into(), limbs)),
        ("count", ScalarType::U64.into()),
        ("specials", ScalarType::U32.into()),
    ];
    on_bits(name, float, ElementType::packed("Exact", members), real_type(float))
        .functions(&format!(
            "const LIMBS = {limbs}u; const DIGITS = {digits}u; const IS_MEAN = {is_mean};"
        ))
        .functions(format)
        .functions(wgsl::ROUND)
        .functions(wgsl::EXACT)
        .lift(wgsl::EXACT_LIFT)
        .combine(wgsl::EXACT_ADD)
        .identity("Acc()")
        .finish("exact_result(acc)")
        .bins(digits + SPECIAL_AND_COUNT_BINS, wgsl::EXACT_TALLY, wgsl::EXACT_COLLECT)
        .spec()
}

/// [`ExactSum`](crate::ExactSum).
pub fn exact_sum(float: ScalarType) -> Result<Spec> {
    exact("exact sum", float, false)
}

/// [`ExactMean`](crate::ExactMean).
pub fn exact_mean(float: ScalarType) -> Result<Spec> {
    exact("exact mean", float, true)
}
