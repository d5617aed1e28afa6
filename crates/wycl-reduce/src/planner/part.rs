//! Chooses the axes that a box's kernel walks, and leaves the others to the next pass.

use std::ops::Range;

use wycl_engine::internal::{Axis, MAX_INPUTS, Space, Unrolling};

use super::kernel::CACHE_LINE_BYTES;
use super::{Division, Kernel, Load, Planner};

/// Among reduced axes at least this long, the fastest is the best to walk.
const AMPLE_AXIS: u64 = 2048;
/// Reduced axes wait for a later pass only if this many elements share each byte of partial results.
const ELEMENTS_FOR_A_BYTE: u64 = 8;
/// Rows are joined only if the partial results are this many times smaller than the input.
const MIN_SHRINKAGE: u64 = 64;
/// Smaller inputs are folded in less time than a further pass takes to start.
const MIN_BYTES_FOR_A_PASS: u64 = 4 << 20;
/// Longer rows straddle too few cache lines for it to matter.
const MAX_JOINED_ROW_BYTES: u64 = 16 << 10;
/// The rows of a texture that an invocation reads as one run.
const STRIP_ROWS: u64 = 4;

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
        let whole_and_rest = |space: Space, [whole, rest]: [Vec<Axis>; 2], inner: Range<usize>| {
            let mut origin = space.origin;
            whole[0].advance(&mut origin, whole[0].len);
            let rest = Space { origin, kept: space.kept.clone(), reduced: rest };
            let whole = part(Space { reduced: whole, ..space }, inner);
            let rest = (rest.elements_each() > 0)
                .then(|| self.leftover(rest, load, whole.division.kernel));
            [whole].into_iter().chain(rest).collect()
        };
        let may_regroup = load.commutes && load.limited.is_none();
        if may_regroup && let Some(strips) = self.strips_of_texture(&space, load) {
            return whole_and_rest(space, strips, 0..3);
        }
        if may_regroup && let Some(joined) = self.rows_to_join(&space, load) {
            let [slow, fast, rest] = split(space.reduced[0], joined);
            return whole_and_rest(space, [vec![slow, fast], vec![rest]], 0..1);
        }
        let inner = inner_axes(&space, load);
        vec![part(space, inner)]
    }

    /// The part for the few rows that the `main` kernel leaves. They do not repay FXC's time for a
    /// second unrolled kernel.
    fn leftover(&self, space: Space, load: &Load, main: Kernel) -> Part {
        let inner = 0..space.reduced.len();
        let mut division = self.divide(&space, &inner, load);
        if self.tuning.unrolling == Unrolling::Sparing && division.kernel != main {
            division = self.divide(&space, &inner, &Load { is_packed: false, ..*load });
        }
        Part { space, inner, division }
    }

    /// A GPU keeps a texture in small squares, so it is read in strips of rows, down and then across.
    /// These are the axes of the whole strips, and of what is left.
    fn strips_of_texture(&self, space: &Space, load: &Load) -> Option<[Vec<Axis>; 2]> {
        let width = load.texture_width.filter(|_| self.unrolls_everywhere(load))?;
        let (whole, rest) = match space.reduced[..] {
            [rows, across] => {
                let [strips, down, rest] = split(rows, STRIP_ROWS);
                (vec![strips, across, down], vec![rest, across])
            }
            [texels] => {
                let [strips, strip, rest] = split(texels, STRIP_ROWS * width);
                let [down, across, _] = split(strip, width);
                (vec![strips, across, down], vec![rest])
            }
            _ => return None,
        };
        let is_upright = whole[1].strides[0].unsigned_abs() == load.input_bytes[0].into();
        (space.kept.is_empty() && is_upright && whole[0].len > 0).then_some([whole, rest])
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
        let gains = !load.is_merging
            && joined > 1
            && row_bytes < MAX_JOINED_ROW_BYTES
            && !row_bytes.is_multiple_of(CACHE_LINE_BYTES)
            && columns.strides[0].saturating_mul(columns.len as i64) == rows.strides[0]
            && rows.len
                >= MIN_SHRINKAGE * partial_bytes.div_ceil(load.value_bytes.into()).max(joined);
        gains.then_some(joined)
    }
}

/// `axis` as steps of `len` points, the points within a step, and those that are left over.
fn split(axis: Axis, len: u64) -> [Axis; 3] {
    let strides = axis.strides.map(|stride| stride * len as i64);
    [
        Axis { len: axis.len / len, strides },
        Axis { len, ..axis },
        Axis { len: axis.len % len, ..axis },
    ]
}

/// One long axis if there is one, or else all. To walk several takes divisions for each element.
fn inner_axes(space: &Space, load: &Load) -> Range<usize> {
    let all = 0..space.reduced.len();
    // Where inputs are broadcast, there are more elements than memory to hold them.
    let input_bytes: u64 = (0..MAX_INPUTS).map(|n| space.reach(n)).sum();
    let elements = space.outputs() * space.elements_each();
    let stored = input_bytes / u64::from(load.input_bytes[0].max(1));
    let gains = |len: u64| {
        let partial_bytes = elements / len.max(1) * u64::from(load.accumulator_bytes);
        len >= AMPLE_AXIS
            || (input_bytes >= MIN_BYTES_FOR_A_PASS
                && stored >= ELEMENTS_FOR_A_BYTE * partial_bytes)
    };
    let candidates = all.clone().skip(if load.commutes { 0 } else { all.len().saturating_sub(1) });
    let lens = candidates.map(|n| (space.reduced[n].len.min(AMPLE_AXIS), n));
    // A length on the device can cut only the slowest of the axes that a kernel walks.
    let walks_one = space.reduced.iter().skip(1).any(Axis::is_limited);
    lens.max().filter(|&(len, _)| walks_one || gains(len)).map_or(all, |(_, n)| n..n + 1)
}
