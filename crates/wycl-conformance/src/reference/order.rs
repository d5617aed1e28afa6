//! The order of values on the host, and data to put in order.

use std::cmp::Ordering;

use fastrand::Rng;
use wycl::{Interpolation, Scalar};

use super::number::{Number, Type};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Data {
    /// Any bits, a few of them zeros, infinities, NaNs and the type's ends.
    Random,
    /// The same with no NaN.
    Numbers,
    Rising,
    Falling,
    Equal,
    /// Only those few.
    FewValued,
}

impl Data {
    pub(crate) fn in_turn(round: usize) -> Self {
        [Self::Random, Self::FewValued, Self::Rising, Self::Numbers, Self::Equal, Self::Falling]
            [round % 6]
    }

    pub(crate) fn draw<T: Scalar>(self, len: usize, rng: &mut Rng) -> Vec<T> {
        let (ty, one) = (Type::of::<T>(), Type::of::<T>().edge_bits(rng));
        let bits = |_| match self {
            Self::Equal => one,
            Self::FewValued => ty.edge_bits(rng),
            _ if rng.u8(..32) == 0 => ty.edge_bits(rng),
            _ => ty.any_bits(rng),
        };
        let is_unwanted = |bits| {
            !matches!(self, Self::Random | Self::FewValued | Self::Equal)
                && ty.read(bits).float().is_nan()
        };
        let element = |bits: u64| {
            T::read_bytes(&if is_unwanted(bits) { bits & 7 } else { bits }.to_le_bytes()[..ty.size])
        };
        let mut values: Vec<_> = (0..len).map(bits).map(element).collect();
        match self {
            Self::Rising => values.sort_by(compare),
            Self::Falling => values.sort_by(|a, b| compare(b, a)),
            _ => {}
        }
        values
    }
}

pub(crate) fn bits<T: Scalar>(value: &T) -> u64 {
    let mut bytes = [0; 8];
    value.write_bytes(&mut bytes[..size_of::<T>()]);
    u64::from_le_bytes(bytes)
}

pub(crate) fn all_bits<T: Scalar>(values: &[T]) -> Vec<u64> {
    values.iter().map(bits).collect()
}

pub(crate) fn number<T: Scalar>(value: &T) -> Number {
    Type::of::<T>().read(bits(value))
}

/// Only NaN is not ordered with itself, and it comes last.
pub(crate) fn compare<T: Scalar>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// The indices of a stable sort.
pub(crate) fn argsort<T: Scalar>(values: &[T], is_descending: bool) -> Vec<usize> {
    let mut indices: Vec<_> = (0..values.len()).collect();
    indices.sort_by(|&a, &b| {
        if is_descending {
            compare(&values[b], &values[a])
        } else {
            compare(&values[a], &values[b])
        }
    });
    indices
}

/// NumPy's quantile of `sorted` numbers, or with no `method` its median; but beside an infinity it is that.
pub(crate) fn quantile(sorted: &[f64], q: f64, method: Option<Interpolation>) -> f64 {
    if sorted.last().is_none_or(|last| last.is_nan()) {
        return f64::NAN;
    }
    let rank = q * (sorted.len() - 1) as f64;
    let (low, high) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    let weight = match method {
        Some(Interpolation::Lower) => return low,
        Some(Interpolation::Higher) => return high,
        Some(Interpolation::Nearest) => return sorted[rank.round_ties_even() as usize],
        Some(Interpolation::Linear) => rank.fract(),
        _ => 0.5,
    };
    // Scaled by a power of two, no step overflows or underflows, and the digits are the same.
    let scale = 2f64.powi(if low.abs().max(high.abs()) > 1.0 { -200 } else { 200 });
    let (a, b) = (low * scale, high * scale);
    match method {
        _ if low == high => low,
        _ if low.is_infinite() || high.is_infinite() => low + high,
        None => (a + b) / 2.0 / scale,
        _ if weight < 0.5 => (a + (b - a) * weight) / scale,
        _ => (b - (b - a) * (1.0 - weight)) / scale,
    }
}

/// The row-major indices of each line of an array of `shape`, along the axes that are `within` the lines.
pub(crate) fn lines(shape: &[u64], within: &[i32]) -> Vec<Vec<usize>> {
    let across: Vec<_> =
        (0..shape.len()).filter(|&axis| !within.contains(&(axis as i32))).collect();
    let mut lines = vec![Vec::new(); across.iter().map(|&axis| shape[axis] as usize).product()];
    for index in 0..shape.iter().product::<u64>() {
        let coordinate =
            |axis: usize| index / shape[axis + 1..].iter().product::<u64>() % shape[axis];
        lines[across.iter().fold(0, |line, &axis| line * shape[axis] + coordinate(axis)) as usize]
            .push(index as usize);
    }
    lines
}

/// Offsets into `len` elements, with empty, short and long segments, that leave some out at both ends.
pub(crate) fn ragged_offsets(len: usize, rng: &mut Rng) -> Vec<u32> {
    let mut offsets = vec![rng.usize(..=len.min(9))];
    while let Some(&end) = offsets.last().filter(|&&end| end + 20 < len) {
        let longest = [0, 3, 40, 300, len / 2][rng.usize(..5)];
        offsets.push((end + rng.usize(..=longest)).min(len - 5));
    }
    offsets.into_iter().map(|offset| offset as u32).collect()
}
