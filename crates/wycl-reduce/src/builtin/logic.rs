use wycl_runtime::Result;

use super::{on_bits, same_width};
use crate::{Integer, Operator, OperatorSpec, Scalar};

macro_rules! truth {
    ($($(#[$doc:meta])* $operator:ident: $name:literal, $combine:literal, $identity:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $operator;

        impl<T: Scalar> Operator<T> for $operator {
            type Output = bool;

            fn describe(&self) -> Result<OperatorSpec> {
                let operator = on_bits::<T, bool, bool>($name).lift("!value_is_zero(value)");
                operator.combine($combine).identity($identity).describe()
            }
        }
    )*};
}

truth! {
    /// Whether any element is not zero. NaN is not zero.
    Any: "any", "a | b", "false";
    /// Whether no element is zero.
    All: "all", "a & b", "true";
}

macro_rules! bitwise {
    ($($(#[$doc:meta])* $operator:ident: $name:literal, $symbol:literal, $identity:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $operator;

        impl<T: Integer> Operator<T> for $operator {
            type Output = T;

            fn describe(&self) -> Result<OperatorSpec> {
                let combine = concat!("wycl_u64(x.lo ", $symbol, " y.lo, x.hi ", $symbol, " y.hi)");
                same_width::<T>($name, combine, $identity).describe()
            }
        }
    )*};
}

bitwise! {
    /// The bits that every element has.
    BitAnd: "bitwise and", "&", "rank_top()";
    /// The bits that any element has.
    BitOr: "bitwise or", "|", "Acc()";
    /// The bits that an odd number of elements have.
    BitXor: "bitwise xor", "^", "Acc()";
}
