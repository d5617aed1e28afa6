//! Random sources, and sampling by weights.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod draws;
mod generator;
mod sample;

pub use draws::Draws;
pub use generator::Random;
pub use sample::{Sample, Sampling};

/// The same without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::draws::call_of_draws;
    pub use crate::sample::Sampler;
}
