use wycl_runtime::{Element, Result};
use wycl_shaders::operators as wgsl;

use super::on_bits;
use crate::{Float, Operator, OperatorSpec};

/// The true sum of floats, rounded once to nearest, ties to even.
///
/// Its bits do not depend on the device, the order or the layout. It needs no f64 arithmetic.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactSum;

/// The true mean of floats, rounded once, with the promises of [`ExactSum`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactMean;

#[derive(Clone, Copy, Element)]
#[wycl(crate = wycl_runtime)]
struct Exact<const LIMBS: usize> {
    limbs: [u32; LIMBS],
    count: u64,
    specials: u32,
}

fn exact<T: Float>(name: &str, is_mean: bool) -> Result<OperatorSpec> {
    // Limbs: the format's 277 or 2,098 bits, 64 for the count of terms, and a sign.
    // Digits: one for each place of a significand, and those that its higher bits reach.
    match T::NAME {
        "f64" => in_format::<T, 68>(name, is_mean, wgsl::EXACT_64, 128 + 4),
        _ => in_format::<T, 11>(name, is_mean, wgsl::EXACT_32, 32 + 2),
    }
}

fn in_format<T: Float, const LIMBS: usize>(
    name: &str,
    is_mean: bool,
    format: &str,
    digits: u32,
) -> Result<OperatorSpec> {
    const SPECIAL_AND_COUNT_BINS: u32 = 4;
    on_bits::<T, Exact<LIMBS>, T::Real>(name)
        .functions(&format!(
            "const LIMBS = {LIMBS}u; const DIGITS = {digits}u; const IS_MEAN = {is_mean};"
        ))
        .functions(format)
        .functions(wgsl::ROUND)
        .functions(wgsl::EXACT)
        .lift(wgsl::EXACT_LIFT)
        .combine(wgsl::EXACT_ADD)
        .identity("Acc()")
        .finish("exact_result(acc)")
        .bins(digits + SPECIAL_AND_COUNT_BINS, wgsl::EXACT_TALLY, wgsl::EXACT_COLLECT)
        .describe()
}

impl<T: Float> Operator<T> for ExactSum {
    type Output = T::Real;

    fn describe(&self) -> Result<OperatorSpec> {
        exact::<T>("exact sum", false)
    }
}

impl<T: Float> Operator<T> for ExactMean {
    type Output = T::Real;

    fn describe(&self) -> Result<OperatorSpec> {
        exact::<T>("exact mean", true)
    }
}
