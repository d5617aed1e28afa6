//! A reduction as a box of points, each with a place in every operand.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::cmp::Reverse;
use std::ops::Range;

use wycl_runtime::internal::sort_few;

/// Operands below this are inputs, in bytes.
pub const MAX_INPUTS: usize = 4;
/// The index that the operator sees.
pub const INDEX: usize = 4;
/// The index that a fused source sees.
pub const POSITION: usize = 5;
/// The output, in bytes.
pub const OUTPUT: usize = 6;
/// The coordinate along the axis that has a length on the device.
pub const LIMITED: usize = 7;
pub const OPERANDS: usize = 8;

pub type Point = [u64; OPERANDS];

#[derive(Clone, Copy, Debug, Default)]
pub struct Axis {
    pub len: u64,
    pub strides: [i64; OPERANDS],
}

/// Axes are listed slowest first.
#[derive(Clone, Debug)]
pub struct Space {
    pub origin: Point,
    pub kept: Vec<Axis>,
    pub reduced: Vec<Axis>,
}

impl Axis {
    /// How far a step moves through the inputs' memory. A broadcast axis counts as the coarsest.
    pub fn coarseness(&self) -> u64 {
        let bytes = self.strides[..MAX_INPUTS].iter().map(|stride| stride.unsigned_abs()).sum();
        if bytes == 0 { u64::MAX } else { bytes }
    }

    pub fn reach(&self, operand: usize) -> u64 {
        self.len.saturating_sub(1) * self.strides[operand].unsigned_abs()
    }

    pub fn advance(&self, point: &mut Point, steps: u64) {
        for (place, stride) in point.iter_mut().zip(self.strides) {
            *place = place.wrapping_add_signed(stride.wrapping_mul(steps as i64));
        }
    }

    /// Whether it has a length on the device.
    pub fn is_limited(&self) -> bool {
        self.strides[LIMITED] != 0
    }

    /// Makes this axis, which is not empty, run backwards, and moves `origin` to its new start.
    pub fn turn(&mut self, origin: &mut Point) {
        self.advance(origin, self.len - 1);
        self.strides = self.strides.map(|stride| -stride);
    }

    /// Keeps only `range` of this axis, and moves `origin` to its start.
    pub fn narrow(&mut self, origin: &mut Point, range: Range<u64>) {
        self.advance(origin, range.start);
        self.len = range.end - range.start;
    }
}

pub fn volume(axes: &[Axis]) -> u64 {
    axes.iter().map(|axis| axis.len).product()
}

impl Space {
    pub fn outputs(&self) -> u64 {
        volume(&self.kept)
    }

    pub fn elements_each(&self) -> u64 {
        volume(&self.reduced)
    }

    /// The bytes from each output to the next, if they are evenly spaced.
    pub fn result_stride(&self) -> Option<i64> {
        let mut axes = self.kept.iter().rev().filter(|axis| axis.len > 1).peekable();
        let first = axes.peek()?.strides[OUTPUT];
        let follows = |stride: i64, axis: &Axis| {
            (axis.strides[OUTPUT] == stride).then(|| stride.saturating_mul(axis.len as i64))
        };
        axes.try_fold(first, follows).map(|_| first)
    }

    /// The distance from an operand's lowest place to its highest.
    pub fn reach(&self, operand: usize) -> u64 {
        self.kept.iter().chain(&self.reduced).map(|axis| axis.reach(operand)).sum()
    }

    /// From an operand's lowest place to its highest.
    pub fn bounds(&self, operand: usize) -> (u64, u64) {
        let backward =
            self.kept.iter().chain(&self.reduced).filter(|axis| axis.strides[operand] < 0);
        let lowest = self.origin[operand] - backward.map(|axis| axis.reach(operand)).sum::<u64>();
        (lowest, lowest + self.reach(operand))
    }

    /// Orders the axes as memory does and merges neighbours, as far as the operator allows.
    pub fn simplify(&mut self, commutes: bool) {
        if self.elements_each() == 0 {
            // Nothing is read, so the inputs' places do not matter.
            self.origin[..OUTPUT].fill(0);
            self.kept.iter_mut().for_each(|axis| axis.strides[..OUTPUT].fill(0));
            self.reduced = vec![Axis::default()];
        }
        for (axes, may_reorder) in [(&mut self.kept, true), (&mut self.reduced, commutes)] {
            axes.retain(|axis| axis.len != 1);
            if may_reorder {
                // Operators are promised ascending indices within a group of four.
                let may_turn = |axis: &Axis| axis.strides[INDEX] == 0 && !axis.is_limited();
                for axis in axes.iter_mut().filter(|axis| axis.strides[0] < 0 && may_turn(axis)) {
                    axis.turn(&mut self.origin);
                }
                sort_as_in_memory(axes);
            }
            merge_neighbours(axes);
        }
    }

    /// The reduced axes that a kernel leaves to the next pass, when it walks the `inner` ones.
    pub fn outer_reduced(&self, inner: &Range<usize>) -> impl DoubleEndedIterator<Item = &Axis> {
        self.reduced[..inner.start].iter().chain(&self.reduced[inner.end..])
    }

    /// The axes that number a kernel's results when it walks the `inner` ones, slowest first.
    pub fn outer(&self, inner: &Range<usize>) -> Vec<Axis> {
        let mut outer: Vec<_> = self.outer_reduced(inner).chain(&self.kept).copied().collect();
        sort_as_in_memory(&mut outer);
        outer
    }

    /// This space with only the `inner` axes reduced, writing `[slot][output]` from byte `start`.
    pub fn writing_partials(
        &self,
        inner: &Range<usize>,
        start: u64,
        bytes: u64,
        pieces: u64,
    ) -> Self {
        let outer: Vec<_> = self.outer_reduced(inner).copied().collect();
        let mut kept = with_dense_strides(&outer, OUTPUT, self.outputs() * bytes * pieces);
        kept.extend(with_dense_strides(&self.kept, OUTPUT, bytes));
        sort_as_in_memory(&mut kept);
        let mut origin = self.origin;
        origin[OUTPUT] = start;
        Self { origin, kept, reduced: self.reduced[inner.clone()].to_vec() }
    }

    /// The space that folds `slots` partial results into each of the outputs on the `kept` axes.
    pub fn of_partials(mut origin: Point, kept: &[Axis], slots: u64, bytes: u64) -> Self {
        origin[..OUTPUT].fill(0);
        let mut kept = kept.to_vec();
        kept.iter_mut().for_each(|axis| axis.strides[..OUTPUT].fill(0));
        let reduced =
            with_dense_strides(&[Axis { len: slots, ..Axis::default() }], 0, volume(&kept) * bytes);
        Self { origin, kept: with_dense_strides(&kept, 0, bytes), reduced }
    }
}

/// Makes one axis of neighbours that every operand walks as one.
pub fn merge_neighbours(axes: &mut Vec<Axis>) {
    axes.dedup_by(|faster, slower| {
        let spanned = faster.strides.map(|stride| stride.saturating_mul(faster.len as i64));
        let merges = slower.strides == spanned;
        if merges {
            *slower = Axis { len: slower.len * faster.len, ..*faster };
        }
        merges
    });
}

fn sort_as_in_memory(axes: &mut [Axis]) {
    sort_few(axes, |axis| Reverse(axis.coarseness()));
}

fn with_dense_strides(axes: &[Axis], operand: usize, mut stride: u64) -> Vec<Axis> {
    let mut axes = axes.to_vec();
    for axis in axes.iter_mut().rev() {
        axis.strides[operand] = stride as i64;
        stride *= axis.len;
    }
    axes
}

/// The strides of the row-major index over the axes of `shape` that are `counted`; 0 for the rest.
pub fn index_strides(shape: &[u64], counted: &[bool]) -> Vec<i64> {
    let (mut strides, mut next) = (vec![0; shape.len()], 1i64);
    for axis in (0..shape.len()).rev().filter(|&axis| counted[axis]) {
        // Only an empty shape can saturate, and nothing follows its strides.
        (strides[axis], next) = (next, next.saturating_mul(shape[axis] as i64));
    }
    strides
}
