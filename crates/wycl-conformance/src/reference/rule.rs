use std::cmp::Ordering;

use approx::abs_diff_eq;
use fastrand::Rng;
use wycl_runtime::internal::ScalarType;

use super::Number::{self, Float, Int};
use super::number::wrapped;
use super::{Type, rounding};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    Sum,
    Product,
    WrappingSum,
    Extreme {
        largest: bool,
    },
    Arg {
        largest: bool,
        last: bool,
        with_value: bool,
    },
    Any,
    All,
    BitAnd,
    BitOr,
    BitXor,
    Mean,
    Spread {
        ddof: u32,
        root: bool,
    },
    Norm1,
    Norm2,
    LogSumExp,
    Exact {
        mean: bool,
    },
    /// `hash * 31 + value + index` from 0: the composition of affine maps, which does not commute.
    Hash,
    First,
    Last,
}

impl Rule {
    /// The bits of `len` elements that put this rule to work. A `harsh` sample has edge values.
    pub(crate) fn sample(self, ty: Type, len: usize, harsh: bool, rng: &mut Rng) -> Vec<u64> {
        let is_on_bits = matches!(
            self,
            Self::Extreme { .. } | Self::Arg { .. } | Self::Any | Self::All | Self::Exact { .. }
        );
        let (base, rarity) = (ty.any_bits(rng), rng.usize(1..=len / 2 + 1));
        let element = |_| {
            let is_rare = rng.usize(..rarity) == 0;
            match (self, ty.is_float()) {
                (Self::Any, _) if !is_rare || !harsh => {
                    ty.float_bits(-0.0) * u64::from(ty.is_float())
                }
                (Self::All, _) if !is_rare => ty.any_bits(rng) | 1,
                (Self::BitAnd | Self::BitOr, _) => {
                    base ^ u64::from(is_rare) << rng.u32(..ty.bits())
                }
                (Self::Product, false) => ty.any_bits(rng) | 1,
                (Self::Product, true) => {
                    let magnitude = if rng.usize(..len) < 12 {
                        [0.5, 1.5, 2.0, 3.0][rng.usize(..4)]
                    } else {
                        1.0
                    };
                    ty.float_bits(if rng.bool() { magnitude } else { -magnitude })
                }
                _ if harsh && is_rare && (is_on_bits || !ty.is_float()) => ty.edge_bits(rng),
                (_, true) if harsh && is_rare => {
                    ty.float_bits([f64::NAN, f64::INFINITY, -f64::INFINITY][rng.usize(..3)])
                }
                // Without the top exponent bit and the one below it, no value is special.
                (Self::Exact { .. }, _) => {
                    ty.any_bits(rng) & !(1 << (ty.bits() - 2 - rng.u32(..2)))
                }
                // Few distinct values, so that extremes tie.
                (Self::Arg { .. }, true) => ty.float_bits(f64::from(rng.i32(-300..300)) / 8.0),
                (_, true) => ty.float_bits(rng.f64() * 12.0 - 4.0),
                (_, false) => ty.any_bits(rng),
            }
        };
        (0..len).map(element).collect()
    }

    /// Whether `found` is right for `elements`, each with its index. If not, what was expected.
    pub(crate) fn judge(
        self,
        ty: Type,
        elements: &[(u64, Number)],
        found: &[Number],
    ) -> Result<(), String> {
        let values: Vec<Number> = elements.iter().map(|element| element.1).collect();
        let floats = || values.iter().map(|value| value.float());
        let ints = || values.iter().map(|value| value.int());
        let exactly = |expected: &[Number]| {
            if found == expected { Ok(()) } else { Err(format!("{expected:?}")) }
        };
        let wrapping = |value, bits| exactly(&[Int(wrapped(value, bits, ty.is_signed()))]);
        let is_f64 = ty.scalar == ScalarType::F64;
        // Within 64 roundings of `scale`, which is well inside the documented bounds.
        let near = |expected: f64, scale: f64| {
            let unit = if is_f64 { f64::EPSILON } else { f32::EPSILON.into() } / 2.0;
            let narrowed = expected as f32;
            let is_in_range = is_f64 || (narrowed.is_finite() && narrowed != 0.0);
            let expected = if is_in_range { expected } else { narrowed.into() };
            match expected.is_finite()
                && abs_diff_eq!(found[0].float(), expected, epsilon = 64.0 * unit * scale.abs())
            {
                true => Ok(()),
                false => exactly(&[Float(expected)]),
            }
        };
        let rounded = |divisor: usize| match total(floats().filter(|x| !x.is_finite())) {
            _ if divisor == 0 => exactly(&[Float(f64::NAN)]),
            special if special != 0.0 => exactly(&[Float(special)]),
            _ if rounding::is_nearest(
                found[0].float(),
                is_f64 || !ty.is_float(),
                &values,
                divisor,
            ) =>
            {
                Ok(())
            }
            _ => Err(format!("the nearest to about {}", total(floats()) / divisor as f64)),
        };
        let (count, magnitude) = (values.len() as f64, total(floats().map(f64::abs)));

        match self {
            Self::Sum if ty.is_float() => near(total(floats()), magnitude),
            Self::Sum => wrapping(ints().sum(), 64),
            Self::WrappingSum => wrapping(ints().sum(), ty.bits()),
            Self::Product if ty.is_float() => near(floats().product(), floats().product()),
            Self::Product => wrapping(ints().fold(1, i128::wrapping_mul), 64),
            Self::BitAnd => wrapping(ints().fold(-1, |a, b| a & b), ty.bits()),
            Self::BitOr => wrapping(ints().fold(0, |a, b| a | b), ty.bits()),
            Self::BitXor => wrapping(ints().fold(0, |a, b| a ^ b), ty.bits()),
            Self::Any => exactly(&[Int(floats().any(|x| x != 0.0).into())]),
            Self::All => exactly(&[Int(floats().all(|x| x != 0.0).into())]),
            Self::Extreme { largest } => exactly(&[best(ty, elements, largest, false, true).1]),
            Self::Arg { largest, last, with_value } => {
                let (index, value) = best(ty, elements, largest, last, false);
                exactly(&[Int(index.into()), value][..1 + usize::from(with_value)])
            }
            Self::Mean if ty.is_float() => near(total(floats()) / count, magnitude / count),
            Self::Mean | Self::Exact { mean: true } => rounded(values.len()),
            Self::Exact { mean: false } => rounded(1),
            Self::Norm1 => near(magnitude, magnitude),
            Self::Norm2 => {
                let norm = total(floats().map(|x| x * x)).sqrt();
                near(norm, norm)
            }
            Self::Spread { ddof, root } => {
                let shifted = || {
                    values.iter().map(|x| {
                        if ty.is_float() {
                            x.float() - values[0].float()
                        } else {
                            (x.int() - values[0].int()) as f64
                        }
                    })
                };
                let mean = total(shifted()) / count;
                let m2 = total(shifted().map(|x| (x - mean).powi(2)));
                let spread =
                    (m2 / (count - f64::from(ddof)).max(0.0)).powf(if root { 0.5 } else { 1.0 });
                near(spread, spread)
            }
            Self::LogSumExp => match best(ty, elements, true, false, true).1.float() {
                _ if values.is_empty() => exactly(&[Float(-f64::INFINITY)]),
                peak if !peak.is_finite() => exactly(&[Float(peak)]),
                peak => near(
                    peak + total(floats().map(|x| (x - peak).exp())).ln(),
                    peak.abs() + 1.0 + count.ln(),
                ),
            },
            Self::Hash => {
                let step = |hash: i128, (index, value): &(u64, Number)| {
                    (hash * 31 + value.int() + i128::from(*index)) % (1 << 32)
                };
                exactly(&[Int(elements.iter().fold(0, step))])
            }
            Self::First => exactly(&values[..1]),
            Self::Last => exactly(&values[values.len() - 1..]),
        }
    }
}

/// A pairwise sum, accurate enough to judge f64 results.
fn total(terms: impl Iterator<Item = f64>) -> f64 {
    let mut terms: Vec<_> = terms.collect();
    while terms.len() > 1 {
        terms = terms.chunks(2).map(|pair| pair.iter().sum()).collect();
    }
    terms.first().copied().unwrap_or(0.0)
}

fn best(
    ty: Type,
    elements: &[(u64, Number)],
    largest: bool,
    last: bool,
    zeros_differ: bool,
) -> (u64, Number) {
    let merit = |a: Number, b: Number| {
        let order = match (a, b) {
            (Float(a), Float(b)) if a.is_nan() || b.is_nan() => return a.is_nan().cmp(&b.is_nan()),
            (Float(a), Float(b)) if a == b && !zeros_differ => Ordering::Equal,
            (Float(a), Float(b)) => a.total_cmp(&b),
            _ => a.int().cmp(&b.int()),
        };
        if largest { order } else { order.reverse() }
    };
    let keep = |held: (u64, Number), next: (u64, Number)| match merit(next.1, held.1) {
        Ordering::Greater => next,
        Ordering::Equal if last => next,
        _ => held,
    };
    let lowest = -(i128::from(ty.is_signed()) << (ty.bits() - 1));
    let worst = if ty.is_float() {
        Float(f64::NAN)
    } else {
        Int(if largest { lowest } else { lowest + (1 << ty.bits()) - 1 })
    };
    elements.iter().copied().reduce(keep).unwrap_or((u64::MAX, worst))
}
