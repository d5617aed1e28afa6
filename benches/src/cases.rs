//! Reductions of any element type, shape, axes and operator: some that people often have, and
//! some drawn at random, so that nothing can be tuned to them.

use std::fmt;

use fastrand::Rng;
use wycl_dyn::ScalarType::{self, Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, U8};
use wycl_runtime::internal::ElementType;

const DRAWN_CASES: usize = 300;
const TYPES: [ScalarType; 10] = [Bool, U8, I8, I16, I32, I64, F16, Bf16, F32, F64];
const OPERATORS: [&str; 6] = ["sum", "max", "any", "argmax", "var", "logsumexp"];
/// Channels, batches, images, hidden sizes, vocabularies, and some that are awkward.
const LENS: [u64; 32] = [
    2, 3, 4, 5, 7, 8, 10, 12, 16, 24, 31, 32, 50, 64, 100, 128, 224, 256, 365, 512, 768, 1000,
    1024, 1080, 1920, 3072, 4096, 4097, 11_008, 32_000, 50_257, 151_936,
];

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) scalar: ScalarType,
    pub(crate) operator: &'static str,
    pub(crate) shape: Vec<u64>,
    pub(crate) axes: Vec<i32>,
}

/// The form in which `rivals/pytorch.py` reads a case.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scalar, operator, shape, axes } = self;
        write!(f, "{} {operator} {shape:?} {axes:?}", ElementType::from(*scalar))
    }
}

/// The shapes of language models, video and tables.
pub(crate) fn everyday() -> Vec<Case> {
    let case = |scalar, operator, shape: &[u64], axes: &[i32]| Case {
        scalar,
        operator,
        shape: shape.to_vec(),
        axes: axes.to_vec(),
    };
    vec![
        case(Bf16, "sum", &[65_536, 4096], &[1]),
        case(Bf16, "var", &[65_536, 4096], &[1]),
        case(Bf16, "sum", &[65_536, 4096], &[0]),
        case(F16, "sum", &[2_097_152, 128], &[1]),
        case(U8, "max", &[32, 2160, 3840, 3], &[0]),
        case(U8, "sum", &[32, 2160, 3840, 3], &[1, 2]),
        case(U8, "max", &[268_435_456, 4], &[0]),
        case(Bool, "any", &[32_768, 32_768], &[0]),
        case(F32, "sum", &[100, 1000, 1000], &[0, 2]),
        case(F32, "sum", &[50, 6, 70, 8, 90, 11], &[1, 3, 5]),
        case(F64, "var", &[10_000_000, 10], &[0]),
    ]
}

/// Cases of a quarter of `max_bytes` or more, in which those of one type follow each other.
pub(crate) fn drawn(seed: u64, max_bytes: u64) -> Vec<Case> {
    let mut rng = Rng::with_seed(seed);
    let types = (0..DRAWN_CASES).map(|n| TYPES[n * TYPES.len() / DRAWN_CASES]);
    types.map(|scalar| draw(&mut rng, scalar, max_bytes / u64::from(scalar.size()))).collect()
}

fn draw(rng: &mut Rng, scalar: ScalarType, max_elements: u64) -> Case {
    let (rank, operator) = (rng.usize(1..=6), OPERATORS[rng.usize(..OPERATORS.len())]);
    loop {
        // One axis, such as a batch, has whatever length brings the array to its size.
        let mut shape: Vec<_> = (1..rank).map(|_| LENS[rng.usize(..LENS.len())]).collect();
        let rest = shape.iter().fold(1, |count: u64, &len| count.saturating_mul(len));
        let free_len = rng.u64(max_elements / 4..=max_elements) / rest;
        if free_len < 2 || free_len * rest < max_elements / 4 {
            continue;
        }
        shape.insert(if rng.u8(..4) == 0 { rng.usize(..rank) } else { 0 }, free_len);
        let mut axes: Vec<_> = (0..rank as i32).filter(|_| rng.u8(..5) < 2).collect();
        if axes.is_empty() || operator == "argmax" {
            axes = vec![rng.i32(0..rank as i32)];
        }
        // Results have up to 8 bytes, and with fewer bytes in each they might not fit a buffer.
        let each: u64 = axes.iter().map(|&axis| shape[axis as usize]).product();
        if each * u64::from(scalar.size()) >= 4 {
            return Case { scalar, operator, shape, axes };
        }
    }
}
