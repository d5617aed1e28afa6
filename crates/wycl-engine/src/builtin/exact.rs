use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::operators as wgsl;

use super::on_bits;
use crate::operator::{Fold, Spec};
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
    let operator = on_bits(name, float, ElementType::packed("Exact", members), real_type(float))
        .functions(&format!(
            "const LIMBS = {limbs}u; const DIGITS = {digits}u; const IS_MEAN = {is_mean};"
        ))
        .functions(format)
        .functions(wgsl::ROUND)
        .functions(wgsl::EXACT)
        .functions(&on_every_limb(limbs))
        .lift("exact_of(value)")
        .combine("Acc(add_limbs(a.limbs, b.limbs), wycl_u64_add(a.count, b.count), a.specials | b.specials)")
        .identity("Acc()")
        .finish("exact_result(acc)").averaging(is_mean)
        .bins(digits + SPECIAL_AND_COUNT_BINS, wgsl::EXACT_TALLY, wgsl::EXACT_COLLECT);
    if float == ScalarType::F64 {
        return operator.spec();
    }
    operator
        .lift_four("exact_of_four(values)")
        .folded_by(&[Fold::Add(11), Fold::Add(2), Fold::Or])
        .spec()
}

/// The functions that `exact.wgsl` leaves to Rust, with a line for each limb.
fn on_every_limb(limbs: u32) -> String {
    let (mut spread, mut additions, mut sums, mut slides) =
        <(String, String, String, String)>::default();
    for n in 0..limbs {
        spread += &format!("limb_of(signed, place, {n}u),\n");
        additions += &format!("let sum_{} = add_limb(a[{n}], b[{n}], sum_{n}.y);\n", n + 1);
        sums += &format!("sum_{}.x, ", n + 1);
        slides += &format!("at = slide(at, limbs[{}]);\n", limbs - 1 - n);
    }
    format!(
        "alias Limbs = array<u32, LIMBS>;
fn spread(signed: wycl_u64, place: u32) -> Limbs {{ return Limbs(\n{spread}); }}
fn add_limbs(a: Limbs, b: Limbs) -> Limbs {{ let sum_0 = vec2(0u);\n{additions}return Limbs({sums}); }}
fn leading_words(limbs: Limbs) -> Leading {{
let fill = sign_mask(limbs[LIMBS - 1u]);
var at = Leading(vec4(fill), fill, fill, LIMBS);\n{slides}return at; }}"
    )
}

/// [`ExactSum`](crate::ExactSum).
pub fn exact_sum(float: ScalarType) -> Result<Spec> {
    exact("exact sum", float, false)
}

/// [`ExactMean`](crate::ExactMean).
pub fn exact_mean(float: ScalarType) -> Result<Spec> {
    exact("exact mean", float, true)
}
