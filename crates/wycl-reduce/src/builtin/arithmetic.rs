use wycl_runtime::Result;

use super::{on_bits, on_reals, same_width};
use crate::scalar::is_float;
use crate::{Custom, Integer, Operator, OperatorSpec, Scalar};

/// The sum. Integers accumulate in 64 bits and wrap there; floats are added in a tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

/// The product. Integers accumulate in 64 bits and wrap there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Product;

/// The sum of integers, wrapping at their own width.
#[derive(Clone, Copy, Debug, Default)]
pub struct WrappingSum;

/// An operator on the 64 bits of a widened integer.
fn on_wide_integers<T: Scalar>(name: &str) -> Custom<T, u64, T::Sum> {
    let operator = on_bits(name).lift("value_to_bits(value)");
    match T::Sum::NAME {
        "i64" => operator.finish("wycl_i64_from_u64(acc)").seed("wycl_u64_from_i64(init)"),
        _ => operator,
    }
}

/// The sum of `term`, an expression in `x`.
pub(super) fn sum_of<T: Scalar>(name: &str, term: &str) -> Custom<T, T::Real> {
    on_reals(name)
        .lift(format!("let x = value_to_real(value); return stored({term});"))
        .combine("stored(real(a) + real(b))")
        .identity("Acc()")
}

impl<T: Scalar> Operator<T> for Sum {
    type Output = T::Sum;

    fn describe(&self) -> Result<OperatorSpec> {
        if is_float::<T>() {
            return sum_of::<T>("sum", "x").describe();
        }
        on_wide_integers::<T>("sum")
            .functions(wycl_shaders::operators::INTEGER_SUM)
            .lift_four("sum_four(values)")
            .combine("wycl_u64_add(a, b)")
            .identity("Acc()")
            .describe()
    }
}

impl<T: Scalar> Operator<T> for Product {
    type Output = T::Sum;

    fn describe(&self) -> Result<OperatorSpec> {
        if is_float::<T>() {
            let product =
                on_reals::<T, T::Real, T::Real>("product").combine("stored(real(a) * real(b))");
            return product.identity("stored(1.0)").describe();
        }
        on_wide_integers::<T>("product")
            .combine("wycl_u64_mul(a, b)")
            .identity("Acc(1u, 0u)")
            .describe()
    }
}

impl<T: Integer> Operator<T> for WrappingSum {
    type Output = T;

    fn describe(&self) -> Result<OperatorSpec> {
        same_width::<T>("wrapping sum", "wycl_u64_add(x, y)", "Acc()").describe()
    }
}
