//! Judges a correctly rounded result against the exact one, without rounding anything itself.

use num_bigint::BigInt;

use super::Number;

/// A finite number in units of the least f64.
fn scaled(number: Number) -> BigInt {
    let value = match number {
        Number::Int(value) => return BigInt::from(value) << 1074,
        Number::Float(value) => value,
    };
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
    let magnitude =
        BigInt::from(fraction | u64::from(exponent > 0) << 52) << exponent.saturating_sub(1);
    if value < 0.0 { -magnitude } else { magnitude }
}

/// Whether `found` is the f32 or f64 nearest to the sum of finite `terms` over `divisor`, ties to even.
pub(super) fn is_nearest(found: f64, is_f64: bool, terms: &[Number], divisor: usize) -> bool {
    let exact: BigInt = terms.iter().map(|&term| scaled(term)).sum();
    let single = found as f32;
    let (neighbours, is_even) = match is_f64 {
        true => ([found.next_down(), found.next_up()], found.to_bits() & 1 == 0),
        false => ([single.next_down().into(), single.next_up().into()], single.to_bits() & 1 == 0),
    };
    // For rounding, an infinity stands at the next power of two.
    let distance = |candidate: f64| {
        let place = match candidate.is_finite() {
            true => scaled(Number::Float(candidate)),
            false => {
                BigInt::from(candidate.signum() as i8) << (1074 + if is_f64 { 1024 } else { 128 })
            }
        };
        (place * divisor - &exact).into_parts().1
    };
    let beats = |other: &f64| {
        distance(found) < distance(*other) || (distance(found) == distance(*other) && is_even)
    };
    let zero_has_wrong_sign = found == 0.0 && found.is_sign_negative() != (exact < BigInt::ZERO);
    !found.is_nan() && !zero_has_wrong_sign && neighbours.iter().all(beats)
}
