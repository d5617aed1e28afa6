//! Scans of data on the host, of any size, in bounded memory.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::io::ErrorKind;
use std::marker::PhantomData;
use std::ops::Range;

use wycl_engine::Operator;
use wycl_engine::internal::{Spec, describe};
use wycl_reduce::internal::{Feed, Offsets, StreamParts, ended_early, stream_pending};
use wycl_reduce::{Stream, StreamPending};
use wycl_runtime::internal::{
    Cut, MaybeSend, RawBuffer, array_of, decode_onto, element_count, resolve_axes, try_decode,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Queue, Result};

use super::ScanRequest;
use super::passes::of_totals;
use super::planner::Joins;
use super::request::Part;

/// Large enough to hide a block's fixed costs, and small enough to overlap well.
const BLOCK_BYTES: u64 = 16 << 20;
/// Blocks that are submitted before the oldest results are awaited.
const BLOCKS_IN_FLIGHT: usize = 2;
/// A block may have an offset for each of its elements.
const OFFSET_BYTES: u64 = 8;

/// A row-major array as blocks that follow each other in memory, and the scan of those. They are
/// submitted in the order of the scan, so from the last if it is reversed.
pub struct Blocks<'a> {
    queue: Queue,
    operator: Spec,
    /// The array as `[before, along, after]` the scanned axis.
    lens: [u64; 3],
    cut: Cut,
    /// Whether each result leaves out its own element.
    pub is_exclusive: bool,
    /// Whether the lines are scanned from their ends.
    pub is_reversed: bool,
    offsets: Option<&'a [u64]>,
    /// The totals so far of the lines that go on, by the first of them.
    carries: HashMap<u64, RawBuffer>,
}

impl<'a> Blocks<'a> {
    /// With no `axis`, the array is flattened. Any `offsets` are good, and then it has rank 1.
    pub fn new(
        queue: &Queue,
        operator: Spec,
        shape: &[u64],
        axis: Option<i32>,
        offsets: Option<&'a [u64]>,
    ) -> Result<Self> {
        operator.check_size()?;
        let mut lens = [1, element_count(shape)?, 1];
        if let Some(axis) = axis {
            let axis = resolve_axes(&[axis], shape.len())?[0];
            lens =
                [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()];
        }
        let limits = queue.capabilities();
        let widest = u64::from(operator.value.size.max(operator.output.size));
        let mut capacity = BLOCK_BYTES.min(limits.max_buffer_bytes / 4) / widest;
        if lens[2] > 1 {
            capacity =
                capacity.min(limits.max_buffer_bytes / 4 / u64::from(operator.accumulator.size));
        }
        if offsets.is_some() {
            capacity = capacity.min(limits.max_binding_bytes / 2 / OFFSET_BYTES);
        }
        let (queue, cut) = (queue.clone(), Cut::in_order(lens.into(), capacity.max(1)));
        let carries = HashMap::new();
        Ok(Self {
            queue,
            operator,
            lens,
            cut,
            is_exclusive: false,
            is_reversed: false,
            offsets,
            carries,
        })
    }

    /// The number of blocks, which is 0 for an empty array.
    pub fn count(&self) -> u64 {
        if self.lens.contains(&0) { 0 } else { self.cut.count() }
    }

    /// Whether each block holds whole lines, so that blocks may come in any order.
    pub fn are_apart(&self) -> bool {
        self.cut.count_along(1) == 1
    }

    /// The row-major indices of block `number`.
    pub fn range(&self, number: u64) -> Range<u64> {
        let ranges = self.cut.nth(number);
        let first =
            (ranges[0].start * self.lens[1] + ranges[1].start) * self.lens[2] + ranges[2].start;
        first..first + ranges.iter().map(|range| range.end - range.start).product::<u64>()
    }

    /// Starts the scan of block `number`, whose elements are `bytes`. The last block of data of unknown
    /// length may have fewer than its range.
    pub fn submit(&mut self, number: u64, bytes: &[u8]) -> Result<Pending<Vec<u8>>> {
        let ranges = self.cut.nth(number);
        let count = bytes.len() as u64 / u64::from(self.operator.value.size);
        let mut shape: Vec<_> = ranges.iter().map(|range| range.end - range.start).collect();
        let (along, lines) =
            (ranges[1].start..ranges[1].start + count / (shape[0] * shape[2]), shape[2]);
        shape[1] = along.end - along.start;
        let block = RawBuffer::temporary(&self.queue, self.operator.value.clone(), count)?;
        block.write(bytes)?;

        let mut request =
            ScanRequest::new(block.view(&shape, Order::RowMajor)?, self.operator.clone());
        (request.is_exclusive, request.is_reversed, request.axis) =
            (self.is_exclusive, self.is_reversed, Some(1));
        if let Some(offsets) = self.offsets {
            // The offsets on either side tell where the first and the last segment start and end.
            let before = offsets.partition_point(|&offset| offset < along.start).saturating_sub(1);
            let after =
                offsets.partition_point(|&offset| offset <= along.end).min(offsets.len() - 1);
            let mut near = offsets[before..=after].to_vec();
            near.dedup();
            (request.source, request.axis) = (block.flat().into(), None);
            request.offsets = Some(Offsets::upload(&self.queue, &near)?);
        }
        if !self.are_apart() {
            let (has_lower, has_higher) = (along.start > 0, along.end < self.lens[1]);
            let (earlier, later) =
                if self.is_reversed { (has_higher, has_lower) } else { (has_lower, has_higher) };
            let carry = || of_totals(&self.operator, self.offsets.is_some()).output.clone();
            let held = self.carries.remove(&ranges[2].start);
            let carries =
                held.map_or_else(|| RawBuffer::temporary(&self.queue, carry(), lines), Ok)?;
            self.carries.insert(ranges[2].start, carries.clone());
            // Data of unknown length is only as long as it has been.
            let whole_len = if self.lens[1] == UNKNOWN_LEN { along.end } else { self.lens[1] };
            request.part = Some(Part {
                first_index: along.start,
                whole_len,
                joins: Joins { earlier, later },
                carries,
            });
        }
        request.to_host()
    }

    /// Scans the elements of `feed` as they come, and gives `sink` the bytes of each block's results and the
    /// number of elements so far. A reversed scan can do that only if the blocks [are apart](Self::are_apart).
    pub async fn run<E: From<Error>>(
        mut self,
        feed: &mut (impl Feed + ?Sized),
        mut sink: impl FnMut(&[u8], u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let total = self.lens.iter().product();
        let (mut in_flight, mut read) = (VecDeque::new(), 0);
        let mut numbers = 0..self.count();
        loop {
            while in_flight.len() < BLOCKS_IN_FLIGHT
                && let Some(number) = numbers.next()
            {
                let range = self.range(number);
                let bytes = feed.next((range.end - range.start) as usize)?;
                read += bytes.len() as u64 / u64::from(self.operator.value.size);
                if read < range.end {
                    if total != UNKNOWN_LEN {
                        return Err(ended_early(read, total).into());
                    }
                    numbers = 0..0;
                }
                if !bytes.is_empty() {
                    in_flight.push_back((self.submit(number, &bytes)?, read));
                }
            }
            let Some((results, done)) = in_flight.pop_front() else { break };
            sink(&results.await?, done)?;
        }
        if feed.has_more() {
            let cause = format!("the data goes on past its {total} elements");
            return Err(
                Error::Read { elements_read: read, kind: ErrorKind::InvalidData, cause }.into()
            );
        }
        Ok(())
    }
}

/// The length of a stream that has no shape.
const UNKNOWN_LEN: u64 = i64::MAX as u64;

/// A [`Stream`], which can be scanned.
pub trait ScanStream<'a, T: Element>: Into<StreamParts<'a>> {
    /// Describes the running reduction of all elements, as [`Scan::scan`](crate::Scan::scan) does.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let chunks = (0..100).map(|_| vec![1u8; 1000]);
    /// let mut last = 0;
    /// Stream::from_chunks(&queue, chunks).scan(Sum).for_each(|sums| last = sums[sums.len() - 1]).wait()?;
    /// assert_eq!(last, 100_000);
    /// # Ok::<(), Error>(())
    /// ```
    fn scan<Op: Operator<T>>(self, operator: Op) -> StreamScan<'a, T, Op::Output> {
        let (stream, operator) = (self.into(), describe(&operator));
        StreamScan { stream, operator, axis: None, is_exclusive: false, types: PhantomData }
    }
}

impl<'a, T: Element> ScanStream<'a, T> for Stream<'a, T> {}

/// The scan of a [`Stream`]. Await it for all its results, or take them a block at a time.
///
/// # Errors
/// Those of a [`Scanning`](crate::Scanning) and of a [`StreamReduction`](wycl_reduce::StreamReduction);
/// [`InvalidView`](Error::InvalidView) for column-major data, which would arrive out of order.
#[must_use = "a scan runs only when it is awaited"]
pub struct StreamScan<'a, T, O> {
    stream: StreamParts<'a>,
    operator: Result<Spec>,
    axis: Option<i32>,
    is_exclusive: bool,
    types: PhantomData<fn(T) -> O>,
}

impl<'a, T: Element, O: Element> StreamScan<'a, T, O> {
    /// As [`Scanning::axis`](crate::Scanning::axis). The device holds an accumulator for each line that has begun.
    pub fn axis(self, axis: i32) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// As [`Scanning::exclusive`](crate::Scanning::exclusive).
    pub fn exclusive(self) -> Self {
        Self { is_exclusive: true, ..self }
    }

    /// Gives `sink` the results in row-major order, some at a time and never none.
    pub fn for_each(self, mut sink: impl FnMut(&[O]) + MaybeSend + 'a) -> StreamPending<'a, ()> {
        stream_pending(self.run(move |results| try_decode(results).map(|results| sink(&results))))
    }

    /// Runs the scan, and blocks for all its results, which must fit in the host's memory.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.into_future().wait()
    }

    async fn run(self, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let StreamParts { queue, mut feed, shape, order, mut progress } = self.stream;
        let shape = shape.unwrap_or(vec![UNKNOWN_LEN]);
        if order == Order::ColumnMajor && shape.iter().filter(|&&len| len > 1).count() > 1 {
            let cause =
                "a scan takes row-major data; give the shape backwards, and scan the transpose"
                    .into();
            return Err(Error::InvalidView { shape, cause });
        }
        let blocks = Blocks::new(&queue, self.operator?, &shape, self.axis, None)?;
        let blocks = Blocks { is_exclusive: self.is_exclusive, ..blocks };
        let take = |results: &[u8], done| {
            sink(results)?;
            progress(done);
            Ok(())
        };
        blocks.run(&mut *feed, take).await
    }
}

impl<'a, T: Element, O: Element> IntoFuture for StreamScan<'a, T, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = StreamPending<'a, Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        stream_pending(async move {
            let (shape, mut all) =
                (self.stream.shape.clone().filter(|_| self.axis.is_some()), Vec::new());
            self.run(|results| decode_onto(results, &mut all)).await?;
            Ok(array_of(shape.unwrap_or(vec![all.len() as u64]), all))
        })
    }
}

impl<T, O> fmt::Debug for StreamScan<'_, T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StreamScan").field(&self.operator).finish()
    }
}
