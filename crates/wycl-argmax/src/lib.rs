//! Argmax and argmin, written on the public API of `wycl-reduce`. Depend on the `wycl` crate,
//! which re-exports this one.

mod operators;
mod results;

pub use operators::{ArgMax, ArgMin, IndexOnly};
pub use results::{Extremum, Index};
