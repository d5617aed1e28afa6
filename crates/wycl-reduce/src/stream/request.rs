//! Reduces each block of a stream on the device, and merges what belongs to
//! the same outputs.

use std::collections::{BTreeMap, VecDeque};
use std::io::ErrorKind;

use wycl_engine::internal::Spec;
use wycl_runtime::internal::{Layout, RawBuffer, element_count, try_decode};
use wycl_runtime::{Error, Order, Pending, Queue, Result};

use super::Feed;
use super::blocks::Blocks;
use super::cascade::Cascade;
use super::feed::ended_early;
use crate::request::{Grouping, Request};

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
    pub operator: Spec,
    /// `None` is one axis, as long as the feed.
    pub shape: Option<Vec<u64>>,
    pub order: Order,
    pub grouping: Grouping,
    pub keepdims: bool,
    pub first_index: u64,
}

impl StreamRequest {
    /// The reduction of a whole feed of unknown length.
    pub fn new(queue: &Queue, operator: Spec) -> Self {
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
        if self.shape.is_none() && result_shape.contains(&total) {
            let cause = "a stream needs a shape if an axis is kept".into();
            return Err(Error::InvalidView { shape: vec![], cause });
        }
        if self.shape.is_some() {
            self.grouping.check_indices(&shape, operator)?;
        }
        let blocks = Blocks::new(self, &shape)?;
        let outputs = result_shape.iter().product::<u64>();
        let mut result = Vec::new();

        let is_complete = blocks.are_complete();
        let block_operator = if is_complete { operator.clone() } else { operator.unfinished() };
        let level_bytes = LEVEL_BYTES.min(queue.capabilities().max_buffer_bytes / 4);
        let fan_in = (level_bytes
            / outputs.max(1).saturating_mul(operator.accumulator.size.into()))
        .clamp(2, MAX_FAN_IN);
        let buffer = RawBuffer::temporary(
            queue,
            operator.value.clone(),
            blocks.cut.largest().iter().product::<u64>().min(total),
        )?;
        let size = u64::from(operator.output.size);
        let mut place = |first_output: u64, bytes: &[u8]| {
            write_at(&mut result, first_output.saturating_mul(size), bytes)
        };

        let (mut number, mut read, mut has_ended) = (0, 0, total == 0);
        let mut in_flight: VecDeque<(u64, u64, Pending<Vec<u8>>)> = VecDeque::new();
        let mut cascades: BTreeMap<u64, Cascade> = BTreeMap::new();
        loop {
            while !has_ended && in_flight.len() < BLOCKS_IN_FLIGHT {
                let (mut block, first_index, first_output) = blocks.nth(number);
                let wanted: u64 = block.iter().product();
                let bytes = feed.next(wanted as usize)?;
                let count = bytes.len() as u64 / u64::from(operator.value.size);
                (number, read) = (number + 1, read + count);
                if self.shape.is_none() {
                    operator.check_indices(read)?;
                }
                has_ended = read == total || count < wanted;
                if count < wanted {
                    self.shape.as_ref().map_or(Ok(()), |_| Err(ended_early(read, total)))?;
                    block = vec![count];
                }
                let part = buffer.slice(..count)?;
                part.write(&bytes)?;
                let request = Request {
                    first_index: self.first_index + first_index,
                    index_strides: Some(blocks.index_strides.clone()),
                    ..Request::along(
                        part.view(&block, Order::RowMajor)?,
                        block_operator.clone(),
                        blocks.reduced_axes(),
                    )
                };
                in_flight.push_back((
                    read,
                    first_output,
                    request.to_host(|_, bytes| try_decode(bytes))?,
                ));
            }
            let Some((done, first_output, pending)) = in_flight.pop_front() else { break };
            let row = pending.await?;
            if is_complete {
                place(first_output, &row)?;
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
            let cause = format!("the data goes on past its shape of {shape:?}");
            return Err(Error::Read { elements_read: read, kind: ErrorKind::InvalidData, cause });
        }
        if outputs > 0 && read == 0 {
            operator.check_count(Some(0))?;
            let identity = crate::partial::fold_rows(queue, operator.merging(), &[], 1)?.await?;
            // The last comes first, so that the memory is taken at once or not at all.
            (0..outputs).rev().try_for_each(|output| place(output, &identity))?;
            cascades.clear();
        }
        for (first_output, cascade) in cascades {
            place(first_output, &cascade.finish(queue, operator).await?)?;
        }
        if self.order == Order::ColumnMajor {
            let layout = Layout::dense(&result_shape, Order::ColumnMajor, size as i64);
            let columns = std::mem::take(&mut result);
            result.try_reserve_exact(columns.len()).map_err(|_| Error::OutOfMemory)?;
            let output = |n| &columns[layout.address(n) as usize..][..size as usize];
            result.extend((0..outputs).flat_map(output));
        }
        Ok((result_shape, result, read))
    }
}

/// Grows `result` as far as `bytes` need, so that no memory is taken on the word of a shape.
fn write_at(result: &mut Vec<u8>, start: u64, bytes: &[u8]) -> Result<()> {
    let end = usize::try_from(start.saturating_add(bytes.len() as u64))
        .map_err(|_| Error::OutOfMemory)?;
    result.try_reserve(end.saturating_sub(result.len())).map_err(|_| Error::OutOfMemory)?;
    result.resize(end.max(result.len()), 0);
    result[end - bytes.len()..end].copy_from_slice(bytes);
    Ok(())
}
