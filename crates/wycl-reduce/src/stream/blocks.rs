//! Cuts an array into blocks that follow each other in memory.

use wycl_engine::internal::index_strides;
use wycl_runtime::internal::Cut;
use wycl_runtime::{Order, Result};

use super::StreamRequest;

/// Large enough to hide a block's fixed costs, and small enough to overlap well.
const BLOCK_BYTES: u64 = 16 << 20;

/// The array's axes in memory order, slowest first, and how they are cut.
pub(super) struct Blocks {
    pub(super) cut: Cut,
    is_reduced: Vec<bool>,
    pub(super) index_strides: Vec<i64>,
    output_strides: Vec<i64>,
}

impl Blocks {
    pub(super) fn new(request: &StreamRequest, shape: &[u64]) -> Result<Self> {
        let mut is_reduced = request.grouping.reduced_axes(shape.len())?;
        let mut lens = shape.to_vec();
        if lens.is_empty() {
            (lens, is_reduced) = (vec![1], vec![true]);
        }
        let mut strides = index_strides(&lens, &is_reduced);
        if request.order == Order::ColumnMajor {
            let long_reduced =
                lens.iter().zip(&is_reduced).filter(|(len, reduced)| **len > 1 && **reduced);
            if !request.operator.commutes && long_reduced.count() > 1 {
                return Err(request.operator.invalid(
                    "it does not commute, and column-major data arrives out of index order",
                ));
            }
            lens.reverse();
            is_reduced.reverse();
            strides.reverse();
        }
        let is_kept: Vec<_> = is_reduced.iter().map(|reduced| !reduced).collect();

        // A cascade folds up to two levels' rows at once, which must fit a buffer too.
        let budget = BLOCK_BYTES.min(request.queue.capabilities().max_buffer_bytes / 4);
        let widest = u64::from(request.operator.accumulator.size.max(request.operator.output.size));
        let result_bytes = |cut: &Cut| {
            let kept = cut.largest().iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
            kept.fold(widest, |bytes, (len, _)| bytes.saturating_mul(*len))
        };
        let mut elements = (budget / u64::from(request.operator.value.size)).max(1);
        let mut cut = Cut::in_order(lens.clone(), elements);
        while elements > 1 && result_bytes(&cut) > budget {
            elements /= 2;
            cut = Cut::in_order(lens.clone(), elements);
        }
        let output_strides = index_strides(&lens, &is_kept);
        Ok(Self { cut, is_reduced, index_strides: strides, output_strides })
    }

    /// Whether a block holds all elements of its outputs, and so needs no merge.
    pub(super) fn are_complete(&self) -> bool {
        self.reduced_axes().into_iter().all(|axis| self.cut.count_along(axis as usize) == 1)
    }

    pub(super) fn reduced_axes(&self) -> Vec<i32> {
        (0..).zip(&self.is_reduced).filter(|(_, reduced)| **reduced).map(|(axis, _)| axis).collect()
    }

    /// A block's shape, first index and first output.
    pub(super) fn nth(&self, number: u64) -> (Vec<u64>, u64, u64) {
        let ranges = self.cut.nth(number);
        let first = |strides: &[i64]| {
            ranges.iter().zip(strides).map(|(range, &stride)| range.start * stride as u64).sum()
        };
        let shape = ranges.iter().map(|range| range.end - range.start).collect();
        (shape, first(&self.index_strides), first(&self.output_strides))
    }
}
