//! Calls of every verb: some that people often make, and many drawn at random, so that nothing can be tuned to them.

use std::fmt;

use fastrand::Rng;
use wycl_dyn::ScalarType::{self, Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, U8};
use wycl_runtime::internal::ElementType;

const CASES_OF_A_VERB: usize = 32;
/// Two cases in five lie between the first two sizes, and the others between the last two.
const BYTES: [f64; 3] = [1e4, 1e7, 1e9];
/// An index of 64 bits for each must fit one binding.
const MAX_INDEXED: u64 = 250_000_000;
/// Channels, batches, images, hidden sizes, vocabularies, and some that are awkward.
const LENS: [u64; 32] = [
    2, 3, 4, 5, 7, 8, 10, 12, 16, 24, 31, 32, 50, 64, 100, 128, 224, 256, 365, 512, 768, 1000,
    1024, 1080, 1920, 3072, 4096, 4097, 11_008, 32_000, 50_257, 151_936,
];
const FLOATS: [ScalarType; 6] = [F32, F32, F32, F16, Bf16, F64];
const NUMBERS: [ScalarType; 10] = [F32, F32, F32, F32, F16, Bf16, F64, I32, I64, U8];
const WORDS: [ScalarType; 4] = [F32, F32, F32, F64];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verb {
    Reduce,
    Segments,
    Scan,
    Select,
    Sort,
    Top,
    Median,
    Quantiles,
    Unique,
    ByKey,
    ByRuns,
    GroupBy,
    Histogram,
    Take,
    Scatter,
    Search,
    Repeat,
    Window,
    Random,
    Sample,
    Normalise,
}

const VERBS: [Verb; 21] = {
    use Verb::*;
    [
        Reduce, Segments, Scan, Select, Sort, Top, Median, Quantiles, Unique, ByKey, ByRuns,
        GroupBy, Histogram, Take, Scatter, Search, Repeat, Window, Random, Sample, Normalise,
    ]
};

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) verb: Verb,
    /// The operator, or the form of the call.
    pub(crate) form: &'static str,
    pub(crate) scalar: ScalarType,
    pub(crate) shape: Vec<u64>,
    pub(crate) axes: Vec<i32>,
    /// The verb's own number: its k, groups, bins, window or mean length, or the thousandths that it selects.
    pub(crate) count: u64,
    /// Whether its keys, counts or lengths follow a power law.
    pub(crate) is_skewed: bool,
}

/// The form in which `rivals/pytorch_sweep.py` reads a case.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { verb, form, scalar, shape, axes, count, is_skewed } = self;
        let (scalar, spread) =
            (ElementType::from(*scalar), ["even", "skewed"][*is_skewed as usize]);
        write!(f, "{verb:?} {form} {scalar} {shape:?} {axes:?} {count} {spread}")
    }
}

impl Case {
    pub(crate) fn len(&self) -> u64 {
        self.shape.iter().product()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.len() * u64::from(self.scalar.size())
    }

    /// The elements that are taken together.
    pub(crate) fn line_len(&self) -> u64 {
        self.axes.iter().map(|&axis| self.shape[axis as usize]).product()
    }
}

/// The reductions of language models, video and tables.
pub(crate) fn everyday() -> Vec<Case> {
    let case = |scalar, form, shape: &[u64], axes: &[i32]| {
        let (shape, axes) = (shape.to_vec(), axes.to_vec());
        Case { verb: Verb::Reduce, form, scalar, shape, axes, count: 0, is_skewed: false }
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

/// Softmax and layer norm of about `bytes`, in rows of the lengths that models have.
pub(crate) fn normalising(bytes: u64) -> Vec<Case> {
    let mut all = Vec::new();
    for (scalar, form) in
        [F32, Bf16].into_iter().flat_map(|own| [(own, "softmax"), (own, "layer_norm")])
    {
        all.extend([64, 256, 768, 4096, 16_384, 50_257, 151_936].map(|len| {
            let shape = vec![(bytes / u64::from(scalar.size()) / len).max(1), len];
            Case {
                verb: Verb::Normalise,
                form,
                scalar,
                shape,
                axes: vec![1],
                count: 0,
                is_skewed: false,
            }
        }));
    }
    all
}

pub(crate) fn drawn(seed: u64, max_bytes: u64) -> Vec<Case> {
    let mut dice = Dice(Rng::with_seed(seed));
    let each = VERBS.into_iter().flat_map(|verb| (0..CASES_OF_A_VERB).map(move |n| (verb, n)));
    each.map(|(verb, n)| {
        let sizes = &BYTES[usize::from(n % 5 >= 2)..];
        let bytes = dice.between(sizes[0] as u64, sizes[1] as u64);
        dice.case(verb, bytes.min(max_bytes))
    })
    .collect()
}

struct Dice(Rng);

impl Dice {
    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.0.usize(..among.len())]
    }

    /// Each power of ten is as likely as any other.
    fn between(&mut self, least: u64, most: u64) -> u64 {
        (least as f64 * (most.max(least) as f64 / least as f64).powf(self.0.f64())).round() as u64
    }

    /// One of `LENS` within these bounds, or the least.
    fn len(&mut self, least: u64, most: u64) -> u64 {
        let fitting = Vec::from_iter(LENS.into_iter().filter(|len| (least..=most).contains(len)));
        if fitting.is_empty() { least } else { self.pick(&fitting) }
    }

    fn form_and_scalar(&mut self, verb: Verb) -> (&'static str, ScalarType) {
        let forms: &[_] = match verb {
            Verb::Reduce => &["sum", "sum", "max", "any", "argmax", "var", "logsumexp"],
            Verb::Segments | Verb::Window => &["mean", "max"],
            Verb::Scan => &["sum", "sum", "sum", "logsumexp"],
            Verb::Select => &["values", "values", "indices"],
            Verb::Sort => &["values", "indices", "both"],
            Verb::Unique => &["values", "counts", "inverse"],
            Verb::ByKey => &["sum", "sum", "sum", "mean", "max", "var", "count"],
            Verb::ByRuns => &["count"],
            Verb::GroupBy => &["sum"],
            Verb::Take => &["flat", "rows", "along"],
            Verb::Scatter => &["flat", "distinct", "rows"],
            Verb::Search => &["places", "places", "isin"],
            Verb::Random => &["uniform", "normal", "integers", "permutation"],
            Verb::Normalise => &["softmax", "log_softmax", "layer_norm", "rms_norm"],
            _ => &["plain"],
        };
        let form = self.pick(forms);
        // These are the types that PyTorch takes.
        let scalars: &[_] = match (verb, form) {
            (Verb::Reduce, "sum" | "max" | "any") => {
                &[Bool, U8, I8, I16, I32, I64, F16, Bf16, F32, F64]
            }
            (Verb::Reduce, "var" | "logsumexp") => &FLOATS,
            (Verb::Scan, "sum") => &[F32, F32, F32, Bf16, F64, I32, I64],
            (Verb::ByKey, "count") | (Verb::Unique | Verb::ByRuns, _) => &[I32, I64],
            (Verb::ByKey, "sum" | "max") => &[F32, F32, F32, F64, I32, I64],
            (Verb::Scan | Verb::Segments | Verb::Quantiles | Verb::ByKey | Verb::GroupBy, _) => {
                &WORDS
            }
            (Verb::Histogram, _) => &[F32, F32, F32, F64, U8],
            (Verb::Search, _) => &[F32, I32, I64],
            (Verb::Random, "uniform" | "normal") | (Verb::Sample, _) => &[F32],
            (Verb::Random, _) => &[I64],
            (Verb::Window | Verb::Normalise, _) => &[F32, F32, F16, Bf16],
            _ => &NUMBERS,
        };
        (form, self.pick(scalars))
    }

    fn case(&mut self, verb: Verb, bytes: u64) -> Case {
        let (form, scalar) = self.form_and_scalar(verb);
        let all = bytes / u64::from(scalar.size());
        let len = all.min(MAX_INDEXED);
        let (shape, axes) = match (verb, form) {
            (Verb::Reduce, _) => self.any_axes(all, form == "argmax", scalar.size()),
            // PyTorch takes no longer line.
            (Verb::Quantiles, _) => self.lines(len, 1 << 24),
            (Verb::Scan | Verb::Sort | Verb::Top | Verb::Median, _) => self.lines(len, len),
            (Verb::Normalise | Verb::Sample, _) => (self.rows(len, 64, len), vec![1]),
            (Verb::Take, "along") => (self.rows(len, 2, len), vec![1]),
            (Verb::Take | Verb::Scatter, "rows") => (self.rows(len, 2, 4096.min(len / 8)), vec![0]),
            (Verb::ByKey, "sum" | "mean" | "max") if self.0.bool() => {
                (self.rows(len, 2, 1024.min(len / 8)), vec![0])
            }
            (Verb::Window, _) if self.0.bool() => {
                let side = self.len(24, 1080.min(len.isqrt()));
                (vec![len / side / side, side, side], vec![1, 2])
            }
            _ => (vec![len], vec![0]),
        };
        let mut case = Case { verb, form, scalar, shape, axes, count: 0, is_skewed: false };
        case.count = self.count(&case);
        let has_spread = matches!(
            verb,
            Verb::Segments
                | Verb::Unique
                | Verb::ByKey
                | Verb::ByRuns
                | Verb::GroupBy
                | Verb::Take
                | Verb::Repeat
        );
        Case { is_skewed: has_spread && self.0.u8(..3) == 0, ..case }
    }

    fn count(&mut self, case: &Case) -> u64 {
        let line_len = case.line_len();
        match case.verb {
            Verb::Segments | Verb::ByRuns => self.between(2, 10_000.min(line_len / 4)),
            Verb::Select => self.pick(&[1, 10, 100, 250, 500, 900]),
            Verb::Top => self.between(1, 5000.min(line_len / 2)),
            Verb::Quantiles => self.pick(&[1, 2, 3, 5, 9, 19, 49, 99]).min(line_len),
            Verb::Unique | Verb::GroupBy | Verb::Search => self.between(8, line_len),
            Verb::ByKey => self.between(2, 4_000_000.min(line_len)),
            Verb::Histogram if case.scalar == U8 => 256,
            Verb::Histogram => 2 * self.between(5, 500_000.min(line_len / 8)),
            Verb::Repeat => self.between(1, 100),
            Verb::Window if case.axes.len() > 1 => self.pick(&[2, 2, 3, 3, 5, 7]),
            Verb::Window => self.between(2, 256),
            Verb::Sample => self.pick(&[1, 1, 1, 4, 16, 100]).min(line_len / 4),
            _ => 0,
        }
    }

    fn rows(&mut self, len: u64, least: u64, most: u64) -> Vec<u64> {
        let row = self.len(least, most);
        vec![len / row, row]
    }

    /// One line of up to `longest`, or rows, or columns.
    fn lines(&mut self, len: u64, longest: u64) -> (Vec<u64>, Vec<i32>) {
        match self.0.u8(..10) {
            ..3 => (vec![len.min(longest)], vec![0]),
            3..8 => (self.rows(len, 4, len), vec![1]),
            _ => (self.rows(len, 4, len / 2).into_iter().rev().collect(), vec![0]),
        }
    }

    fn any_axes(&mut self, len: u64, has_one_axis: bool, size: u32) -> (Vec<u64>, Vec<i32>) {
        loop {
            // One axis, such as a batch, has whatever length brings the array to its size.
            let rank = self.0.usize(1..=6);
            let mut shape = Vec::from_iter((1..rank).map(|_| self.pick(&LENS)));
            let free_len = len / shape.iter().fold(1, |count: u64, &len| count.saturating_mul(len));
            shape.insert(if self.0.u8(..4) == 0 { self.0.usize(..rank) } else { 0 }, free_len);
            let mut axes = Vec::from_iter((0..rank as i32).filter(|_| self.0.u8(..5) < 2));
            if axes.is_empty() || has_one_axis {
                axes = vec![self.0.i32(0..rank as i32)];
            }
            // Results have up to 8 bytes, and with fewer bytes in each they might not fit a buffer.
            let each = || axes.iter().map(|&axis| shape[axis as usize]).product::<u64>();
            if free_len >= 2 && each() * u64::from(size) >= 4 {
                return (shape, axes);
            }
        }
    }
}
