//! Argmax and argmin, written with nothing but what `wycl` gives its users. Depend on the `wycl` crate,
//! which re-exports this one.

mod bits;
mod operators;
mod results;

pub use operators::{ArgMax, ArgMin, IndexOnly};
pub use results::{Extremum, Index};
