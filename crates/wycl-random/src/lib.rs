//! Random sources, and sampling by weights.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod draws;
mod generator;
mod sample;

pub use draws::Draws;
pub use generator::Random;
pub use sample::{Sample, Sampling};
