//! The value of one edge, which may be an integer that no f64 holds.

use std::fmt;
use std::hash::{Hash, Hasher};

/// An f64, or an integer of up to 64 bits. Edges compare as their values do.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Edge {
    /// The f64 that is nearest to it.
    pub nearest: f64,
    /// How far it lies above that.
    pub excess: i32,
}

impl Edge {
    /// Its value, if that is whole and of up to 64 bits.
    pub fn integer(self) -> Option<i128> {
        (self.nearest.fract() == 0.0 && self.nearest.abs() <= u64::MAX as f64)
            .then(|| self.nearest as i128 + i128::from(self.excess))
    }
}

/// The two zeros differ here, as they do among the edges that a histogram gives.
impl Hash for Edge {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.nearest.to_bits(), self.excess).hash(state);
    }
}

impl From<f64> for Edge {
    fn from(nearest: f64) -> Self {
        Self { nearest, excess: 0 }
    }
}

impl From<i128> for Edge {
    fn from(value: i128) -> Self {
        let nearest = value as f64;
        Self { nearest, excess: (value - nearest as i128).try_into().unwrap_or(0) }
    }
}

impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.integer() {
            Some(integer) => integer.fmt(f),
            None => self.nearest.fmt(f),
        }
    }
}
