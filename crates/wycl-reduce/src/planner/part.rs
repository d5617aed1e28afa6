//! Chooses the axes that a box's kernel walks, and leaves the others to the next pass.

use std::ops::Range;

use wycl_engine::internal::{Axis, MAX_INPUTS, Space};

use super::kernel::CACHE_LINE_BYTES;
use super::{Division, Load, Planner};

/// Among reduced axes at least this long, the fastest is the best to walk.
const AMPLE_AXIS: u64 = 2048;
/// Reduced axes wait for a later pass only if the partial results are this many times smaller than the input.
const MIN_SHRINKAGE: u64 = 64;
/// Smaller inputs are folded in less time than a further pass takes to start.
const MIN_BYTES_FOR_A_PASS: u64 = 4 << 20;
/// Longer rows straddle too few cache lines for it to matter.
const MAX_JOINED_ROW_BYTES: u64 = 16 << 10;

/// The share of a box that one dispatch takes.
pub(super) struct Part {
    pub(super) space: Space,
    /// The reduced axes that the kernel walks.
    pub(super) inner: Range<usize>,
    pub(super) division: Division,
}

impl Part {
    /// The partial results that it leaves for each output.
    pub(super) fn slots(&self) -> u64 {
        let outer = self.space.outer_reduced(&self.inner);
        outer.map(|axis| axis.len).product::<u64>() * self.division.pieces
    }
}

/// Whether `parts`, which share their outputs, must leave those to another pass.
pub(super) fn need_merging(parts: &[Part]) -> bool {
    !matches!(parts, [part] if part.slots() == 1 && !part.division.kernel.has_bins())
}

impl Planner<'_> {
    pub(super) fn parts(&self, space: Space, load: &Load) -> Vec<Part> {
        let part = |space: Space, inner: Range<usize>| {
            let division = self.divide(&space, &inner, load);
            Part { space, inner, division }
        };
        let Some(joined) = self.rows_to_join(&space, load) else {
            let inner = inner_axes(&space, load);
            return vec![part(space, inner)];
        };
        let rows = space.reduced[0];
        let strides = rows.strides.map(|stride| stride * joined as i64);
        let reduced = vec![Axis { len: rows.len / joined, strides }, Axis { len: joined, ..rows }];
        let mut rest =
            Space { reduced: vec![Axis { len: rows.len % joined, ..rows }], ..space.clone() };
        rows.advance(&mut rest.origin, rows.len / joined * joined);
        let spaces = [Space { reduced, ..space }, rest].into_iter();
        spaces.filter(|space| space.elements_each() > 0).map(|space| part(space, 0..1)).collect()
    }

    /// For columns whose rows straddle cache lines, or words: how many rows, read as one, do not.
    fn rows_to_join(&self, space: &Space, load: &Load) -> Option<u64> {
        let ([rows], [.., columns]) = (&space.reduced[..], &space.kept[..]) else { return None };
        let row_bytes = rows.strides[0].unsigned_abs();
        let unit = self.tuning.joined_row_bytes.min(if row_bytes < CACHE_LINE_BYTES {
            4
        } else {
            u64::MAX
        });
        let joined = (unit >> row_bytes.trailing_zeros().min(63)).max(1);
        let partial_bytes = joined * u64::from(load.accumulator_bytes);
        let gains = load.commutes
            && joined > 1
            && row_bytes < MAX_JOINED_ROW_BYTES
            && !row_bytes.is_multiple_of(CACHE_LINE_BYTES)
            && columns.strides[0].saturating_mul(columns.len as i64) == rows.strides[0]
            && rows.len
                >= MIN_SHRINKAGE * partial_bytes.div_ceil(load.value_bytes.into()).max(joined);
        gains.then_some(joined)
    }
}

/// One long axis if there is one, or else all. To walk several takes divisions for each element.
fn inner_axes(space: &Space, load: &Load) -> Range<usize> {
    let all = 0..space.reduced.len();
    // Where inputs are broadcast, there are more elements than memory to hold them.
    let input_bytes: u64 = (0..MAX_INPUTS).map(|n| space.reach(n)).sum();
    let elements = space.outputs() * space.elements_each();
    let gains = |len: u64| {
        let partial_bytes = elements / len.max(1) * u64::from(load.accumulator_bytes);
        len >= AMPLE_AXIS
            || input_bytes >= (MIN_SHRINKAGE * partial_bytes).max(MIN_BYTES_FOR_A_PASS)
    };
    let candidates = all.clone().skip(if load.commutes { 0 } else { all.len().saturating_sub(1) });
    let lens = candidates.map(|n| (space.reduced[n].len.min(AMPLE_AXIS), n));
    lens.max().filter(|&(len, _)| gains(len)).map_or(all, |(_, n)| n..n + 1)
}
