//! Cuts a space into boxes that one dispatch can handle.

use wycl_runtime::internal::Cut;

use crate::space::{Axis, INDEX, LIMITED, MAX_INPUTS, OPERANDS, OUTPUT, POSITION, Point, Space};
use crate::tuning::Limits;

/// Keeps every 32-bit count and index within a dispatch from wrapping.
pub const MAX_IN_DISPATCH: u64 = 1 << 30;
/// The most dispatches of one call.
pub const MAX_DISPATCHES: u64 = 1 << 18;

/// Why a box is too large.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// An operand's addresses or indices span too much.
    Reach(usize),
    /// It has too many elements, workgroups or partial results.
    Size,
    /// Its outputs' partial results, over all boxes, would not fit a buffer or a binding.
    Scratch,
}

impl Space {
    /// Refuses a box that one dispatch cannot address.
    pub fn check_reach(
        &self,
        limits: &Limits,
        input_bytes: [u32; MAX_INPUTS],
        output_bytes: u32,
    ) -> Result<(), Obstacle> {
        let limit = |operand| match operand {
            INDEX | POSITION | LIMITED => MAX_IN_DISPATCH,
            OUTPUT => limits.binding_bytes.saturating_sub(output_bytes.into()),
            input => limits.binding_bytes.saturating_sub(input_bytes[input].into()),
        };
        if let Some(operand) = (0..OPERANDS).find(|&operand| self.reach(operand) > limit(operand)) {
            return Err(Obstacle::Reach(operand));
        }
        let count = self.outputs().saturating_mul(self.elements_each().max(1));
        if count > MAX_IN_DISPATCH { Err(Obstacle::Size) } else { Ok(()) }
    }

    /// Halves axes until `check` passes the box, and any smaller one at its edges. That is also given
    /// the number of boxes that share their outputs. If `is_ordered`, those follow each other in index
    /// order. Where no box is small enough, the error has that number.
    pub fn largest_box(
        &self,
        is_ordered: bool,
        check: &dyn Fn(&Self, u64) -> Result<(), Obstacle>,
    ) -> Result<Self, u64> {
        let mut part = self.clone();
        loop {
            let reduced_boxes = cut_like(&self.reduced, &part.reduced).count();
            // A smaller box at an edge can be divided into more pieces than the largest.
            let obstacle =
                part.with_edges_of(self).find_map(|part| check(&part, reduced_boxes).err());
            let Some(obstacle) = obstacle else { return Ok(part) };
            let weight = |axis: &Axis, is_reduced: bool| match obstacle {
                _ if axis.len <= 1 => 0,
                Obstacle::Reach(operand) => axis.reach(operand),
                Obstacle::Scratch if is_reduced => 0,
                Obstacle::Size if is_reduced != (part.elements_each() > part.outputs()) => 0,
                // The coarsest axis goes first, which keeps the boxes' memory together.
                Obstacle::Size | Obstacle::Scratch => axis.coarseness(),
            };
            let heaviest = |axes: &[Axis], is_reduced| {
                (0..axes.len()).map(|n| (weight(&axes[n], is_reduced), n)).max().unwrap_or_default()
            };
            let axis = match (heaviest(&part.kept, false), heaviest(&part.reduced, true)) {
                ((0, _), (0, _)) => return Err(reduced_boxes),
                (kept, reduced) if kept.0 >= reduced.0 => &mut part.kept[kept.1],
                (_, reduced) if !is_ordered => &mut part.reduced[reduced.1],
                // Boxes follow each other in index order only if the slower axes are cut first.
                (_, reduced) => {
                    let slowest = part.reduced.iter().position(|axis| axis.len > 1);
                    &mut part.reduced[slowest.unwrap_or(reduced.1)]
                }
            };
            axis.len = axis.len.div_ceil(2);
        }
    }

    /// This box, and then each other shape that cutting `whole` into such boxes leaves.
    fn with_edges_of(&self, whole: &Self) -> impl Iterator<Item = Self> {
        let pairs =
            self.kept.iter().chain(&self.reduced).zip(whole.kept.iter().chain(&whole.reduced));
        let rests = pairs.map(|(part, whole)| whole.len % part.len.max(1)).enumerate();
        let rests: Vec<_> = rests.filter(|(_, rest)| *rest > 0).collect();
        (0..1 << rests.len()).map(move |at_edge: u32| {
            let mut part = self.clone();
            for (_, &(n, rest)) in
                rests.iter().enumerate().filter(|(bit, _)| at_edge >> bit & 1 == 1)
            {
                let axes = part.kept.iter_mut().chain(&mut part.reduced);
                axes.skip(n).take(1).for_each(|axis| axis.len = rest);
            }
            part
        })
    }
}

/// The cut of `axes` into boxes with the lengths of `largest`.
pub fn cut_like(axes: &[Axis], largest: &[Axis]) -> Cut {
    let lens = |axes: &[Axis]| axes.iter().map(|axis| axis.len).collect();
    Cut::new(lens(axes), lens(largest))
}

/// The origin and axes of each box of `cut`, in index order.
pub fn boxes(origin: Point, axes: &[Axis], cut: &Cut) -> impl Iterator<Item = (Point, Vec<Axis>)> {
    cut.boxes().map(move |ranges| {
        let (mut origin, mut part) = (origin, axes.to_vec());
        part.iter_mut().zip(ranges).for_each(|(axis, range)| axis.narrow(&mut origin, range));
        (origin, part)
    })
}
