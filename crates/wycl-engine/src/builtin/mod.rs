//! The built-in operators. Each is a function of its element type, written with `Custom`, and
//! [`typed`] gives it a Rust type.
//!
//! Their names and accumulators are part of the format of stored partial results.

pub(crate) mod arithmetic;
pub(crate) mod exact;
pub(crate) mod extreme;
pub(crate) mod logic;
pub(crate) mod pairs;
pub(crate) mod statistics;
pub(crate) mod typed;

use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::scalars as wgsl;

use crate::operator::{Fold, Spec, Untyped};
use crate::scalar::{bits_type, real_type};

/// A commutative operator with the `value_` and `rank_` functions of `scalar`, which use no float
/// arithmetic.
fn on_bits(
    name: &str,
    scalar: ScalarType,
    accumulator: ElementType,
    output: ScalarType,
) -> Untyped {
    let own = match scalar.widened() {
        ScalarType::Bool => wgsl::BOOL,
        ScalarType::U32 => wgsl::UNSIGNED,
        ScalarType::I32 => wgsl::SIGNED,
        ScalarType::U64 => wgsl::U64,
        ScalarType::I64 => wgsl::I64,
        ScalarType::F64 => wgsl::F64,
        _ => wgsl::F32,
    };
    let rank_bits = match scalar {
        ScalarType::Bool => 1,
        _ if scalar.is_float() => 8 * scalar.widened().size(),
        _ => 8 * scalar.size(),
    };
    let operator = Untyped::of_types(name, scalar.into(), accumulator, output.into())
        .commutative()
        .functions(&format!("const RANK_BITS = {rank_bits}u;"))
        .functions(if rank_bits > 32 { wgsl::RANK_64 } else { wgsl::RANK_32 })
        .functions(own);
    if scalar.is_float() { operator } else { operator.functions(wgsl::INTEGER) }
}

/// The same, with `Real` arithmetic and a real result.
fn on_reals(name: &str, scalar: ScalarType, accumulator: ElementType) -> Untyped {
    // Sums of 64-bit integers' squares fit an f32 only in a larger unit.
    let has_large_unit = matches!(scalar, ScalarType::U64 | ScalarType::I64);
    on_bits(name, scalar, accumulator, real_type(scalar))
        .functions(&format!("const HAS_LARGE_UNIT = {has_large_unit};"))
        .functions(if scalar == ScalarType::F64 { wgsl::REAL_64 } else { wgsl::REAL_32 })
        .functions(wgsl::REAL)
        .functions(wgsl::FOUR_REALS)
}

/// Whether the squares of `scalar` can leave the range of the float in which they are added.
fn needs_scale(scalar: ScalarType) -> bool {
    scalar.is_float() && scalar != ScalarType::F16
}

/// An operator that folds an integer's bits at its own width. `combine` sees two `wycl_u64`, and `folds` are
/// for one word and for two.
fn same_width(
    name: &str,
    integer: ScalarType,
    combine: &str,
    identity: &str,
    folds: [&'static [Fold]; 2],
) -> Result<Spec> {
    on_bits(name, integer, bits_type(integer).into(), integer)
        .folded_by(folds[usize::from(integer.size() == 8)])
        .lift("rank_from_bits(value_to_bits(value))")
        .combine(format!(
            "let x = rank_to_bits(a); let y = rank_to_bits(b); return rank_from_bits({combine});"
        ))
        .identity(identity)
        .finish("value_from_bits(rank_to_bits(acc))")
        .spec()
}
