use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};

use super::on_bits;
use crate::operator::{Fold, Spec};
use crate::scalar::bits_type;

fn extreme(name: &str, scalar: ScalarType, largest: bool) -> Result<Spec> {
    on_bits(name, scalar, bits_type(scalar).into(), scalar)
        .functions(&format!("const LARGEST = {largest};"))
        .functions(wycl_shaders::operators::EXTREME)
        .lift("score(value)")
        .folded_by(if scalar.size() == 8 { &[] } else { &[Fold::Max] })
        .combine("rank_max(a, b)")
        .identity("Acc()")
        .finish("value_from_rank(directed(acc))")
        .needs_elements()
        .spec()
}

/// [`Min`](crate::Min).
pub fn min(scalar: ScalarType) -> Result<Spec> {
    extreme("min", scalar, false)
}

/// [`Max`](crate::Max).
pub fn max(scalar: ScalarType) -> Result<Spec> {
    extreme("max", scalar, true)
}

/// The least and the greatest number, side by side in memory. With no number, the first is NaN or above the second.
pub fn range(scalar: ScalarType) -> Result<Spec> {
    let pair = ElementType::tuple([scalar.into(), scalar.into()]);
    Ok(Spec::tuple(vec![min(scalar)?, max(scalar)?], pair).skipping_nan().never_empty())
}
