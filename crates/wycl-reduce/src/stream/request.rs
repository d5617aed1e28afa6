//! The untyped streaming engine: cuts an array into blocks that follow each other in memory,
//! reduces each on the device, and merges what belongs to the same outputs.

use std::collections::{BTreeMap, VecDeque};
use std::io::ErrorKind;

use wycl_runtime::internal::{Layout, RawBuffer, element_count};
use wycl_runtime::{Error, Order, Pending, Queue, Result};

use super::Feed;
use super::cascade::Cascade;
use crate::OperatorSpec;
use crate::engine::{Grouping, Request, index_strides};

/// Large enough to hide a block's fixed costs, and small enough to overlap well.
const BLOCK_BYTES: u64 = 16 << 20;
/// Blocks that are submitted before the oldest result is awaited.
const BLOCKS_IN_FLIGHT: usize = 2;
/// Unmerged rows of a level may take this much, or else only two are kept.
const LEVEL_BYTES: u64 = 4 << 20;
const MAX_FAN_IN: u64 = 256;

/// A streamed reduction, apart from its data.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct StreamRequest {
    pub queue: Queue,
    pub operator: OperatorSpec,
    /// `None` is one axis, as long as the feed.
    pub shape: Option<Vec<u64>>,
    pub order: Order,
    pub grouping: Grouping,
    pub keepdims: bool,
    pub first_index: u64,
}

/// The array's axes in memory order, slowest first, and how they are cut.
struct Cut {
    lens: Vec<u64>,
    is_reduced: Vec<bool>,
    index_strides: Vec<i64>,
    /// A block has one point of each slower axis, up to `step` of this one, and all of the faster.
    axis: usize,
    step: u64,
}

impl Cut {
    fn largest_block(&self) -> Vec<u64> {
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
    fn block(&self, first: u64) -> Result<(Vec<u64>, u64, u64)> {
        let at = wycl_runtime::unravel_index(first, &self.lens)?;
        let mut shape = self.largest_block();
        shape[self.axis] = self.step.min(self.lens[self.axis] - at[self.axis]);
        let is_kept: Vec<_> = self.is_reduced.iter().map(|reduced| !reduced).collect();
        let place =
            |strides: &[i64]| at.iter().zip(strides).map(|(at, &stride)| at * stride as u64).sum();
        Ok((shape, place(&self.index_strides), place(&index_strides(&self.lens, &is_kept))))
    }
}

impl StreamRequest {
    /// The reduction of a whole feed of unknown length.
    pub fn new(queue: &Queue, operator: OperatorSpec) -> Self {
        let (queue, order, grouping) = (queue.clone(), Order::RowMajor, Grouping::Whole);
        Self { queue, operator, shape: None, order, grouping, keepdims: false, first_index: 0 }
    }

    /// Returns the result's shape and row-major bytes, and the number of elements read.
    pub async fn run(
        &self,
        feed: &mut (impl Feed + ?Sized),
        progress: &mut (impl FnMut(u64) + ?Sized),
    ) -> Result<(Vec<u64>, Vec<u8>, u64)> {
        let Self { queue, operator, .. } = self;
        operator.check_size()?;
        let shape = self.shape.clone().unwrap_or(vec![i64::MAX as u64]);
        let total = element_count(&shape)?;
        let result_shape = self.grouping.reduced_shape(&shape, self.keepdims, operator)?;
        let cut = self.cut(&shape)?;
        let outputs = result_shape.iter().product::<u64>();
        let mut result = zeroed(outputs.saturating_mul(operator.output.size.into()))?;

        // A block that holds all elements of its outputs needs no merge.
        let is_complete = !cut.is_reduced[..=cut.axis].contains(&true);
        let block_operator = if is_complete { operator.clone() } else { operator.unfinished() };
        let level_bytes = LEVEL_BYTES.min(queue.capabilities().max_buffer_bytes / 4);
        let fan_in = (level_bytes
            / outputs.max(1).saturating_mul(operator.accumulator.size.into()))
        .clamp(2, MAX_FAN_IN);
        let buffer = RawBuffer::temporary(
            queue,
            operator.value.clone(),
            cut.largest_block().iter().product::<u64>().min(total),
        )?;
        let mut place = |first_output: u64, bytes: &[u8]| {
            result[first_output as usize * operator.output.size as usize..][..bytes.len()]
                .copy_from_slice(bytes);
        };

        let (mut read, mut has_ended) = (0, total == 0);
        let mut in_flight: VecDeque<(u64, u64, Pending<Vec<u8>>)> = VecDeque::new();
        let mut cascades: BTreeMap<u64, Cascade> = BTreeMap::new();
        loop {
            while !has_ended && in_flight.len() < BLOCKS_IN_FLIGHT {
                let (mut block, first_index, first_output) = cut.block(read)?;
                let wanted: u64 = block.iter().product();
                let bytes = feed.next(wanted as usize)?;
                let count = bytes.len() as u64 / u64::from(operator.value.size);
                read += count;
                has_ended = read == total || count < wanted;
                if count < wanted {
                    self.check_may_end(read, total)?;
                    block = vec![count];
                }
                let part = buffer.slice(..count)?;
                part.write(&bytes)?;
                let axes = (0..)
                    .zip(&cut.is_reduced)
                    .filter(|(_, reduced)| **reduced)
                    .map(|(axis, _)| axis);
                let request = Request {
                    first_index: self.first_index + first_index,
                    index_strides: Some(cut.index_strides.clone()),
                    ..Request::along(
                        part.view(&block, Order::RowMajor)?,
                        block_operator.clone(),
                        axes.collect(),
                    )
                };
                in_flight.push_back((
                    read,
                    first_output,
                    request.to_host(|_, bytes| bytes.to_vec())?,
                ));
            }
            let Some((done, first_output, pending)) = in_flight.pop_front() else { break };
            let row = pending.await?;
            if is_complete {
                place(first_output, &row);
            } else {
                let width = row.len() as u64 / u64::from(operator.accumulator.size);
                let cascade = cascades
                    .entry(first_output)
                    .or_insert_with(|| Cascade::new(width, fan_in as usize));
                cascade.push(queue, operator, row).await?;
            }
            progress(done);
        }

        if feed.has_more() {
            return Err(Error::InvalidView { shape, cause: "the stream has more elements".into() });
        }
        if outputs > 0 && read == 0 {
            operator.check_count(Some(0))?;
            let identity = crate::partial::fold_rows(queue, operator.merging(), &[], 1)?.await?;
            (0..outputs).for_each(|output| place(output, &identity));
            cascades.clear();
        }
        for (first_output, cascade) in cascades {
            place(first_output, &cascade.finish(queue, operator).await?);
        }
        if self.order == Order::ColumnMajor {
            let size = operator.output.size as usize;
            let layout = Layout::dense(&result_shape, Order::ColumnMajor, size as i64);
            result = (0..outputs)
                .flat_map(|n| &result[layout.address(n) as usize..][..size])
                .copied()
                .collect();
        }
        Ok((result_shape, result, read))
    }

    fn check_may_end(&self, read: u64, total: u64) -> Result<()> {
        if self.shape.is_none() {
            return Ok(());
        }
        let cause = format!("the data ends early: its shape has {total} elements");
        Err(Error::Read { elements_read: read, kind: ErrorKind::UnexpectedEof, cause })
    }

    fn cut(&self, shape: &[u64]) -> Result<Cut> {
        let mut is_reduced = self.grouping.reduced_axes(shape.len())?;
        let mut lens = shape.to_vec();
        if lens.is_empty() {
            (lens, is_reduced) = (vec![1], vec![true]);
        }
        let mut cut = Cut {
            index_strides: index_strides(&lens, &is_reduced),
            lens,
            is_reduced,
            axis: 0,
            step: 1,
        };
        if self.order == Order::ColumnMajor {
            let long_reduced = cut
                .lens
                .iter()
                .zip(&cut.is_reduced)
                .filter(|(len, reduced)| **len > 1 && **reduced);
            if !self.operator.commutes && long_reduced.count() > 1 {
                return Err(self.operator.invalid(
                    "it does not commute, and column-major data arrives out of index order",
                ));
            }
            cut.lens.reverse();
            cut.is_reduced.reverse();
            cut.index_strides.reverse();
        }

        // A cascade folds up to two levels' rows at once, which must fit a buffer too.
        let budget = BLOCK_BYTES.min(self.queue.capabilities().max_buffer_bytes / 4);
        let widest = u64::from(self.operator.accumulator.size.max(self.operator.output.size));
        let mut elements = (budget / u64::from(self.operator.value.size)).max(1);
        cut.limit_to(elements);
        while elements > 1 && cut.outputs(&cut.largest_block()).saturating_mul(widest) > budget {
            elements /= 2;
            cut.limit_to(elements);
        }
        Ok(cut)
    }
}

fn zeroed(len: u64) -> Result<Vec<u8>> {
    let (mut bytes, len) = (Vec::new(), usize::try_from(len).map_err(|_| Error::OutOfMemory)?);
    bytes.try_reserve_exact(len).map_err(|_| Error::OutOfMemory)?;
    bytes.resize(len, 0);
    Ok(bytes)
}
