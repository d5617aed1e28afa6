//! What each operator should give, worked out on the host in f64, i128 and big integers.

mod lines;
mod number;
pub(crate) mod order;
pub(crate) mod random;
mod rounding;
mod rule;

pub(crate) use lines::{group_along, lines_of};
pub(crate) use number::{Number, Type, decode};
pub(crate) use rule::Rule;
