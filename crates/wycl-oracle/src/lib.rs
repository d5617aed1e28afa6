//! Closures that `build.rs` generates from a seed, and inputs for them. Each runs on the host and on the device.
//!
//! It is a crate of its own so that it alone is built without checks for overflow, as a release is.

#![allow(missing_docs, reason = "only the conformance suite uses it")]

use std::ops::BitXorAssign;

use wycl::{Closure, Element, bf16, f16, gpu};

/// Three inputs of each type.
#[derive(Clone, Copy, Debug, Element)]
pub struct Values {
    pub bools: [bool; 3],
    pub u8s: [u8; 3],
    pub i8s: [i8; 3],
    pub u16s: [u16; 3],
    pub i16s: [i16; 3],
    pub u32s: [u32; 3],
    pub i32s: [i32; 3],
    pub u64s: [u64; 3],
    pub i64s: [i64; 3],
    pub f16s: [f16; 3],
    pub bf16s: [bf16; 3],
    pub f32s: [f32; 3],
    pub f64s: [f64; 3],
    /// Between −3 and 3.
    pub moderates: [f32; 3],
    /// Between 0.01 and 50.
    pub positives: [f32; 3],
    /// Between −1 and 1.
    pub units: [f32; 3],
}

/// For a closure of another crate to call. What it calls itself is private.
#[wycl::device]
pub fn from_another_crate(x: u32) -> u32 {
    last_digits(x * x)
}

#[wycl::device]
fn last_digits(x: u32) -> u32 {
    x % 1000
}

#[wycl::device]
fn flip<T: BitXorAssign>(value: &mut T, bits: T) {
    *value ^= bits;
}

#[wycl::device]
fn rotate<T: Copy>(items: &mut [T]) {
    for n in 1..items.len() {
        items.swap(n - 1, n);
    }
}

pub struct Trial {
    /// An integer is cast to a word, and a float gives the bits of an f64.
    pub closure: Closure<fn(Values) -> [u64; 2]>,
    pub outputs: [Output; 2],
    pub needs_f64: bool,
}

pub struct Output {
    pub text: &'static str,
    /// For a float, the absolute and the relative error that it may have.
    pub bounds: Option<[f64; 2]>,
}

#[allow(unused, arithmetic_overflow, unconditional_panic, clippy::all)]
pub const TRIALS: &[fn() -> Trial] = include!(concat!(env!("OUT_DIR"), "/trials.rs"));
