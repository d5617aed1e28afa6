//! The bins of a histogram, and their edges as NumPy makes them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use wycl_engine::Integer;
use wycl_runtime::internal::{ScalarType, check_limit};
use wycl_runtime::{Error, Result, f16};

use super::edge::Edge;

const MAX_BINS: u64 = 1 << 24;
/// Up to here, an f64 holds every integer.
const MAX_SAFE_INTEGER: u128 = 1 << 53;

/// Where a histogram's bins lie. Each bin has the values from its lower edge up to its upper one, and the last has its
/// upper edge too. Values outside the bins, and NaN, are left out.
///
/// Mistakes in the bins are reported as [`Error::InvalidArgument`] when they are used.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins(pub(super) Spacing);

#[derive(Clone, Debug, PartialEq, Hash)]
pub(super) enum Spacing {
    /// If the ends `are_data`, NumPy works in their own type, and otherwise in f64.
    Even {
        count: u64,
        ends: [Edge; 2],
        are_data: bool,
    },
    Given(Arc<[Edge]>),
    Fitted {
        count: u64,
    },
}

impl Bins {
    /// So many bins of equal width over `range`. Their edges are those of NumPy's `histogram_bin_edges`, and so are
    /// rounded to the data's type if that is f16 or f32. For 64-bit integers and a range of whole numbers that
    /// reaches past 2⁵³, they are not rounded at all.
    pub fn even(count: u64, range: RangeInclusive<f64>) -> Self {
        even_bins(count, [*range.start(), *range.end()].map(Edge::from))
    }

    /// As [`Bins::even`], for ends that an f64 may not hold, such as times in nanoseconds.
    pub fn integer_range<I: Integer + Into<i128>>(count: u64, range: RangeInclusive<I>) -> Self {
        even_bins(count, [*range.start(), *range.end()].map(|end| end.into().into()))
    }

    /// A bin between each two neighbours among `edges`, which must rise.
    pub fn edges(edges: impl AsRef<[f64]>) -> Self {
        given_bins(edges.as_ref().iter().map(|&edge| edge.into()))
    }

    /// As [`Bins::edges`], for edges that an f64 may not hold.
    ///
    /// ```
    /// # use wycl::{prelude::*, Bins, Error};
    /// # let queue = Queue::new().wait()?;
    /// let start = 1i64 << 60;
    /// let times = queue.upload(&[start, start + 1, start + 2, start + 9])?;
    /// let bins = Bins::integer_edges([start + 1, start + 2, start + 8]);
    /// assert_eq!(times.histogram(bins).wait()?.as_slice(), [1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn integer_edges<I: Integer + Into<i128>>(edges: impl AsRef<[I]>) -> Self {
        given_bins(edges.as_ref().iter().map(|&edge| edge.into().into()))
    }

    /// So many bins of equal width from the least value to the greatest, which are found on the device with nothing
    /// read back. If those are equal, they are moved 0.5 each way. The edges may be rounded otherwise than NumPy's;
    /// [`with_edges`](crate::Histogram::with_edges) gives them, and the counts are exact for them. Only for integers
    /// past 2⁵³ are the bins exactly even, and those edges rounded from theirs.
    pub fn fitted(count: u64) -> Self {
        Self(Spacing::Fitted { count })
    }

    /// The number of bins, if that is allowed.
    pub(crate) fn count(&self) -> Result<u64> {
        let count = match &self.0 {
            Spacing::Even { count, .. } | Spacing::Fitted { count } => *count,
            Spacing::Given(edges) => edges.len().saturating_sub(1) as u64,
        };
        if count == 0 {
            return Err(invalid(
                "the number of bins",
                "is 0, and a histogram needs at least one".into(),
            ));
        }
        check_limit("bins", count, MAX_BINS).map(|()| count)
    }
}

/// [`Bins::even`], for ends of either kind.
pub fn even_bins(count: u64, ends: [Edge; 2]) -> Bins {
    Bins(Spacing::Even { count, ends, are_data: false })
}

/// [`Bins::edges`], for edges of either kind.
pub fn given_bins(edges: impl IntoIterator<Item = Edge>) -> Bins {
    Bins(Spacing::Given(edges.into_iter().collect()))
}

/// NumPy's bins for data whose least and greatest values are `ends`.
pub fn data_bins(count: u64, ends: [Edge; 2]) -> Bins {
    Bins(Spacing::Even { count, ends, are_data: true })
}

/// Whether the type has values that no f64 holds.
pub(super) fn exceeds_f64(scalar: ScalarType) -> bool {
    matches!(scalar, ScalarType::I64 | ScalarType::U64)
}

fn invalid(name: &'static str, cause: String) -> Error {
    Error::InvalidArgument { name, cause }
}

/// The edges of `bins` for data of this type. Data that is seen a part at a time cannot have fitted ones.
pub fn known_edges(bins: &Bins, scalar: ScalarType) -> Result<Vec<Edge>> {
    let count = bins.count()?;
    let edges = match &bins.0 {
        Spacing::Fitted { .. } => {
            let cause = "need a range or edges, since the data is seen a part at a time";
            return Err(invalid("the bins", cause.into()));
        }
        Spacing::Given(edges) => edges.to_vec(),
        &Spacing::Even { ends, are_data, .. } => {
            if exceeds_f64(scalar)
                && let Some(edges) = large_even_edges(count, ends, are_data)
            {
                return Ok(edges);
            }
            let edges = even_edges(count, ends.map(|end| end.nearest), are_data, scalar)?;
            let mut edges: Vec<_> = edges.into_iter().map(Edge::from).collect();
            if exceeds_f64(scalar) {
                [edges[0].excess, edges[count as usize].excess] = ends.map(|end| end.excess);
            }
            edges
        }
    };
    let Some(before) = edges
        .windows(2)
        .position(|pair| pair[0].partial_cmp(&pair[1]).is_none_or(|order| order.is_ge()))
    else {
        return Ok(edges);
    };
    let (position, pair) = (before + 1, &edges[before..]);
    Err(match bins.0 {
        Spacing::Given(_) => invalid(
            "the edges",
            format!("must rise, and {} at position {position} follows {}", pair[1], pair[0]),
        ),
        _ => invalid(
            "the number of bins",
            format!(
                "is {count}, and the data's type cannot tell so many edges apart in their range"
            ),
        ),
    })
}

/// The first integer of each of `count` exactly even bins, and then the last of all, if an end is too large for
/// NumPy's edges. `keyed/fit.wgsl` has the same.
fn large_even_edges(count: u64, ends: [Edge; 2], are_data: bool) -> Option<Vec<Edge>> {
    let (low, high) = (ends[0].integer()?, ends[1].integer()?);
    let is_large = low.unsigned_abs().max(high.unsigned_abs()) > MAX_SAFE_INTEGER;
    let offset = |n: u64| match high.abs_diff(low) {
        0 => u128::from(2 * n > count),
        span => (span * u128::from(n)).div_ceil(count.into()),
    };
    let firsts = (0..count).map(|n| low + offset(n) as i128);
    (is_large && (low < high || (are_data && low == high)))
        .then(|| firsts.chain([high]).map(Edge::from).collect())
}

fn even_edges(
    count: u64,
    [mut low, mut high]: [f64; 2],
    are_data: bool,
    scalar: ScalarType,
) -> Result<Vec<f64>> {
    let as_edge: fn(f64) -> f64 = match scalar {
        ScalarType::F16 => |x| f16::from_f64(x).to_f64(),
        ScalarType::Bf16 | ScalarType::F32 => |x| f64::from(x as f32),
        _ => |x| x,
    };
    let round = if are_data { as_edge } else { |x| x };
    if are_data && low == high {
        (low, high) = (round(low - 0.5), round(high + 0.5));
    }
    let span = round(high - low);
    let fits = span.is_finite() && as_edge(low).is_finite() && as_edge(high).is_finite();
    if !(low < high && fits) {
        let rule = if low < high && low.is_finite() && high.is_finite() {
            "its ends and its width must be finite in the type of the edges"
        } else if are_data && low == high && low.is_finite() {
            "the type of the edges is too coarse to widen it by 0.5"
        } else {
            "must be finite and not empty"
        };
        return Err(invalid(
            "the range of the bins",
            format!("is from {low:?} to {high:?}, and {rule}"),
        ));
    }
    let (steps, step) = (round(count as f64), round(span / round(count as f64)));
    let offset =
        |n: f64| if step == 0.0 { round(round(n / steps) * span) } else { round(n * step) };
    Ok((0..count)
        .map(|n| round(offset(round(n as f64)) + low))
        .chain([high])
        .map(as_edge)
        .collect())
}
