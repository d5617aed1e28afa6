//! Cuts an array into blocks that follow each other in memory.

use wycl_runtime::{Order, Result};

use super::StreamRequest;
use crate::engine::index_strides;

/// Large enough to hide a block's fixed costs, and small enough to overlap well.
const BLOCK_BYTES: u64 = 16 << 20;

/// The array's axes in memory order, slowest first, and how they are cut.
pub(super) struct Cut {
    lens: Vec<u64>,
    is_reduced: Vec<bool>,
    pub(super) index_strides: Vec<i64>,
    /// A block has one point of each slower axis, up to `step` of this one, and all of the faster.
    axis: usize,
    step: u64,
}

impl Cut {
    pub(super) fn new(request: &StreamRequest, shape: &[u64]) -> Result<Self> {
        let mut is_reduced = request.grouping.reduced_axes(shape.len())?;
        let mut lens = shape.to_vec();
        if lens.is_empty() {
            (lens, is_reduced) = (vec![1], vec![true]);
        }
        let mut cut = Self {
            index_strides: index_strides(&lens, &is_reduced),
            lens,
            is_reduced,
            axis: 0,
            step: 1,
        };
        if request.order == Order::ColumnMajor {
            let long_reduced = cut
                .lens
                .iter()
                .zip(&cut.is_reduced)
                .filter(|(len, reduced)| **len > 1 && **reduced);
            if !request.operator.commutes && long_reduced.count() > 1 {
                return Err(request.operator.invalid(
                    "it does not commute, and column-major data arrives out of index order",
                ));
            }
            cut.lens.reverse();
            cut.is_reduced.reverse();
            cut.index_strides.reverse();
        }

        // A cascade folds up to two levels' rows at once, which must fit a buffer too.
        let budget = BLOCK_BYTES.min(request.queue.capabilities().max_buffer_bytes / 4);
        let widest = u64::from(request.operator.accumulator.size.max(request.operator.output.size));
        let mut elements = (budget / u64::from(request.operator.value.size)).max(1);
        cut.limit_to(elements);
        while elements > 1 && cut.outputs(&cut.largest_block()).saturating_mul(widest) > budget {
            elements /= 2;
            cut.limit_to(elements);
        }
        Ok(cut)
    }

    /// Whether a block holds all elements of its outputs, and so needs no merge.
    pub(super) fn blocks_are_complete(&self) -> bool {
        !self.is_reduced[..=self.axis].contains(&true)
    }

    pub(super) fn reduced_axes(&self) -> Vec<i32> {
        (0..).zip(&self.is_reduced).filter(|(_, reduced)| **reduced).map(|(axis, _)| axis).collect()
    }

    pub(super) fn largest_block(&self) -> Vec<u64> {
        let len = |(n, &len): (usize, &u64)| {
            if n < self.axis {
                1
            } else if n == self.axis {
                len.min(self.step)
            } else {
                len
            }
        };
        self.lens.iter().enumerate().map(len).collect()
    }

    fn outputs(&self, block: &[u64]) -> u64 {
        block
            .iter()
            .zip(&self.is_reduced)
            .filter(|(_, reduced)| !**reduced)
            .map(|(len, _)| len)
            .product()
    }

    fn limit_to(&mut self, elements: u64) {
        let inner = |axis: usize| self.lens[axis + 1..].iter().product::<u64>();
        self.axis = (0..self.lens.len()).find(|&axis| inner(axis) <= elements).unwrap_or(0);
        self.step = elements / inner(self.axis).max(1);
    }

    /// The block that starts at element `first`: its shape, first index and first output.
    pub(super) fn block(&self, first: u64) -> Result<(Vec<u64>, u64, u64)> {
        let at = wycl_runtime::unravel_index(first, &self.lens)?;
        let mut shape = self.largest_block();
        shape[self.axis] = self.step.min(self.lens[self.axis] - at[self.axis]);
        let is_kept: Vec<_> = self.is_reduced.iter().map(|reduced| !reduced).collect();
        let place =
            |strides: &[i64]| at.iter().zip(strides).map(|(at, &stride)| at * stride as u64).sum();
        Ok((shape, place(&self.index_strides), place(&index_strides(&self.lens, &is_kept))))
    }
}
