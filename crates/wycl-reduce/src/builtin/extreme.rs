use wycl_runtime::Result;

use super::on_bits;
use crate::{Operator, OperatorSpec, Scalar};

/// The least element. NaN propagates, and −0 is less than +0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Min;

/// The greatest element. NaN propagates, and +0 is greater than −0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Max;

fn extreme<T: Scalar>(name: &str, largest: bool) -> Result<OperatorSpec> {
    on_bits::<T, T::Bits, T>(name)
        .functions(&format!("const LARGEST = {largest};"))
        .functions(wycl_shaders::operators::EXTREME)
        .lift("score(value)")
        .combine("rank_max(a, b)")
        .identity("Acc()")
        .finish("value_from_rank(directed(acc))")
        .needs_elements()
        .describe()
}

impl<T: Scalar> Operator<T> for Min {
    type Output = T;

    fn describe(&self) -> Result<OperatorSpec> {
        extreme::<T>("min", false)
    }
}

impl<T: Scalar> Operator<T> for Max {
    type Output = T;

    fn describe(&self) -> Result<OperatorSpec> {
        extreme::<T>("max", true)
    }
}
