//! Cuts the data of a reduction into blocks that follow each other in memory.

use std::ops::Range;

use wycl_engine::internal::{Spec, index_strides};
use wycl_runtime::internal::Cut;
use wycl_runtime::{Order, Result};

use super::StreamOperands;

pub(super) struct Block {
    pub(super) first_index: u64,
    pub(super) first_output: u64,
    /// Whether it has all elements of its outputs, and so needs no merge.
    pub(super) is_complete: bool,
    /// Set if it has whole segments.
    pub(super) offsets: Option<Vec<u64>>,
}

/// The array's axes in memory order, slowest first, and how they are cut.
pub(super) struct AlongAxes {
    cut: Cut,
    pub(super) reduced: Vec<i32>,
    pub(super) index_strides: Vec<i64>,
    output_strides: Vec<i64>,
}

impl AlongAxes {
    pub(super) fn new(operands: &StreamOperands<'_>, operator: &Spec) -> Result<Self> {
        let mut lens = operands.shape();
        let mut is_reduced = operands.grouping.is_within(lens.len())?;
        if lens.is_empty() {
            (lens, is_reduced) = (vec![1], [true][..].into());
        }
        let mut strides = index_strides(&lens, &is_reduced);
        if operands.data.order == Order::ColumnMajor {
            let long_reduced =
                lens.iter().zip(&is_reduced).filter(|(len, reduced)| **len > 1 && **reduced);
            if !operator.commutes && long_reduced.count() > 1 {
                return Err(operator.invalid(
                    "it does not commute, and column-major data arrives out of index order",
                ));
            }
            lens.reverse();
            is_reduced.reverse();
            strides.reverse();
        }
        let is_kept: Vec<_> = is_reduced.iter().map(|reduced| !reduced).collect();

        // A cascade folds up to two levels' rows at once, which must fit a buffer too.
        let most_results = operands.block_len(operator.accumulator.size.max(operator.output.size));
        let results = |cut: &Cut| {
            let kept = cut.largest().iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
            kept.fold(1u64, |results, (len, _)| results.saturating_mul(*len))
        };
        let mut elements = operands.block_len(0);
        let mut cut = Cut::in_order(lens.clone(), elements);
        while elements > 1 && results(&cut) > most_results {
            elements /= 2;
            cut = Cut::in_order(lens.clone(), elements);
        }
        let reduced =
            (0..).zip(is_reduced).filter(|(_, reduced)| *reduced).map(|(axis, _)| axis).collect();
        let output_strides = index_strides(&lens, &is_kept);
        Ok(Self { cut, reduced, index_strides: strides, output_strides })
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = (Vec<u64>, Block)> {
        let is_complete = self.reduced.iter().all(|&axis| self.cut.count_along(axis as usize) == 1);
        let has_elements = |ranges: &Vec<Range<u64>>| !lens_of(ranges).contains(&0);
        self.cut.boxes().take_while(has_elements).map(move |ranges| {
            let first = |strides: &[i64]| {
                let terms = ranges.iter().zip(strides);
                terms.map(|(range, &stride)| range.start * stride as u64).sum()
            };
            let (first_index, first_output) =
                (first(&self.index_strides), first(&self.output_strides));
            let shape = lens_of(&ranges);
            (shape, Block { first_index, first_output, is_complete, offsets: None })
        })
    }
}

/// Blocks of up to `most` elements and segments. Short segments go together, and a long one is cut by itself.
pub(super) fn of_segments(offsets: &[u64], most: u64) -> impl Iterator<Item = (Vec<u64>, Block)> {
    let (mut segment, mut at) = (0, 0);
    std::iter::from_fn(move || {
        let rest @ &[start, end, ..] = &offsets[segment..] else { return None };
        let fitting =
            (rest.partition_point(|&offset| offset - start <= most) - 1).min(most as usize);
        let first_output = segment as u64;
        let mut block = Block { first_index: 0, first_output, is_complete: true, offsets: None };
        let len = if at < start {
            // These lie in no segment.
            block.offsets = Some(vec![0]);
            most.min(start - at)
        } else if fitting > 0 {
            block.offsets = Some(rest[..=fitting].iter().map(|offset| offset - start).collect());
            segment += fitting;
            rest[fitting] - start
        } else {
            (block.first_index, block.is_complete) = (at - start, false);
            segment += usize::from(end - at <= most);
            most.min(end - at)
        };
        at += len;
        Some((vec![len], block))
    })
}

/// The shape of a block.
pub fn lens_of(ranges: &[Range<u64>]) -> Vec<u64> {
    ranges.iter().map(|range| range.end - range.start).collect()
}
