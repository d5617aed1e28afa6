//! Scans of data on the host, of any size, in bounded memory.

use std::collections::HashMap;
use std::io::Cursor;
use std::marker::PhantomData;
use std::ops::Range;

use wycl_engine::internal::{Call, Graph, Grouping, Operands, describe};
use wycl_engine::{Offset, Operator};
use wycl_reduce::internal::{
    Flow, RawStream, Shelf, StreamOperands, ended_early, lens_of, stream_call, stream_pending,
};
use wycl_reduce::{Stream, StreamPending};
use wycl_runtime::internal::{
    Change, Cut, MaybeSend, RawBuffer, array_of, decode_onto, try_decode,
};
use wycl_runtime::{Accessible, Array, Element, Error, Result};

use super::Scanner;
use super::carries::{BOX_SLOTS, total_type};
use super::planner::Joins;
use super::request::Part;

/// A block may have an offset for each of its elements.
const OFFSET_BYTES: u64 = 8;

/// Gives `sink` the row-major index of each block's first result, and the bytes of its results. A reversed scan of
/// lines that span blocks first sets the data aside, each stream on a new `shelf`, and gives the blocks from the last.
pub async fn scan_stream<E: From<Error>>(
    mut operands: StreamOperands<'_>,
    scan: Scanner,
    shelf: impl Fn() -> Box<dyn Shelf>,
    mut sink: impl FnMut(u64, &[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let (queue, operator) = (operands.data.queue.clone(), &scan.operator);
    let (mut lens, offsets) = (operands.lens()?, operands.offsets()?);
    operator.check_size()?;
    let carried_bytes = if lens[2] > 1 { BOX_SLOTS as u32 * operator.accumulator.size } else { 0 };
    let mut most = operands.block_len(operator.output.size.max(carried_bytes));
    if offsets.is_some() {
        most = most.min(queue.capabilities().max_binding_bytes / 2 / OFFSET_BYTES);
    }
    let are_apart = Cut::in_order(lens.into(), most).count_along(1) == 1;
    let goes_backwards = scan.is_reversed && !are_apart;
    if goes_backwards {
        operands.turn_around(shelf)?;
        lens = operands.lens()?;
    }
    let cut = Cut::in_order(lens.into(), most);
    let count = if lens.contains(&0) { 0 } else { cut.count() };
    let blocks = (0..count).map(|n| cut.nth(if goes_backwards { count - 1 - n } else { n }));
    let blocks = blocks.map(|ranges| (lens_of(&ranges), ranges));

    // The totals so far of the lines that go on, and their blocks so far, by the first of those lines.
    let mut carries = HashMap::new();
    let mut submit = |ranges: &Vec<Range<u64>>, mut block: Operands| {
        let &[_, len, lines] = block.source.shape() else { unreachable!("a block has three axes") };
        let (along, mut scan) = (ranges[1].start..ranges[1].start + len, scan.clone());
        block.grouping = Grouping::Axes(vec![1]);
        if let Some(offsets) = &offsets {
            // The offsets on either side tell where the first and the last segment start and end.
            let before = offsets.partition_point(|&offset| offset < along.start).saturating_sub(1);
            let after =
                offsets.partition_point(|&offset| offset <= along.end).min(offsets.len() - 1);
            let mut near = offsets[before..=after].to_vec();
            near.dedup();
            let flat = |source: &Graph| source.changed(Change::Reshape(vec![len]), None);
            (block.source, block.mask) =
                (flat(&block.source)?, block.mask.as_ref().map(flat).transpose()?);
            block.grouping = Grouping::Segments(queue.upload(&near)?.array().into());
        }
        if !are_apart {
            let (has_lower, has_higher) = (along.start > 0, along.end < lens[1]);
            let (earlier, later) =
                if scan.is_reversed { (has_higher, has_lower) } else { (has_lower, has_higher) };
            let total = total_type(operator, offsets.is_some());
            let new = || RawBuffer::temporary(&queue, total, BOX_SLOTS * lines).map(|own| (own, 0));
            let (own, number) = carries.remove(&ranges[2].start).map_or_else(new, Ok)?;
            carries.insert(ranges[2].start, (own.clone(), number + 1));
            // Data of unknown length is only as long as it has been, or as its offsets say.
            let known = along.end.max(offsets.iter().flatten().copied().next_back().unwrap_or(0));
            let whole_len = if lens[1] == StreamOperands::UNKNOWN_LEN { known } else { lens[1] };
            let joins = Joins { earlier, later };
            scan.part =
                Some(Part { first_index: along.start, whole_len, joins, number, carries: own });
        }
        Call::new(block, scan).download_bytes()
    };
    let mut flow = Flow::new(operands, blocks)?;
    while let Some((ranges, results)) = flow.next(&mut submit).await? {
        if !results.is_empty() {
            let first = (ranges[0].start * lens[1] + ranges[1].start) * lens[2] + ranges[2].start;
            sink(first, &results)?;
        }
    }
    let last = offsets.and_then(|mut offsets| offsets.pop()).filter(|&last| last > flow.read);
    Ok(last.map_or(Ok(()), |last| Err(ended_early(flow.read, last)))?)
}

/// A [`Stream`], which can be scanned.
pub trait ScanStream<'a, T: Element>: Into<RawStream<'a>> {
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
        let (operands, scan) =
            (StreamOperands::of(self.into()), describe(&operator).map(Scanner::by));
        StreamScan { operands, scan, offsets: None, types: PhantomData }
    }
}

impl<'a, T: Element> ScanStream<'a, T> for Stream<'a, T> {}

/// The scan of a [`Stream`]. Await it for all its results, or take them a block at a time. Along an axis, the
/// device holds two accumulators for each line that has begun.
///
/// # Errors
/// Those of a [`Scanning`](crate::Scanning) and of a [`StreamReduction`](wycl_reduce::StreamReduction);
/// [`InvalidView`](Error::InvalidView) for column-major data, which would arrive out of order.
#[must_use = "a scan runs only when it is awaited"]
pub struct StreamScan<'a, T, O> {
    operands: StreamOperands<'a>,
    scan: Result<Scanner>,
    offsets: Option<Vec<i128>>,
    types: PhantomData<fn(T) -> O>,
}

impl<'a, T: Element, O: Element> StreamScan<'a, T, O> {
    /// As [`Scanning::segments_from_host`](crate::Scanning::segments_from_host).
    pub fn segments<I: Offset>(mut self, offsets: &[I]) -> Self {
        self.offsets = Some(offsets.iter().map(|&offset| offset.into()).collect());
        self
    }

    /// As [`Scanning::exclusive`](crate::Scanning::exclusive).
    pub fn exclusive(self) -> Self {
        Self { scan: self.scan.map(|scan| Scanner { is_exclusive: true, ..scan }), ..self }
    }

    /// As [`Scanning::reverse`](crate::Scanning::reverse). The data and the results must then fit in the host's memory.
    pub fn reverse(self) -> Self {
        Self { scan: self.scan.map(|scan| Scanner { is_reversed: true, ..scan }), ..self }
    }

    /// Gives `sink` the results in row-major order, some at a time and never none.
    pub fn for_each(self, mut sink: impl FnMut(&[O]) + MaybeSend + 'a) -> StreamPending<'a, ()> {
        stream_pending(self.run(move |results| try_decode(results).map(|results| sink(&results))))
    }

    async fn results(self) -> Result<Array<O>> {
        let has_axis = matches!(self.operands.grouping, Grouping::Axes(_));
        let (shape, mut all) = (self.operands.data.shape.clone().filter(|_| has_axis), Vec::new());
        self.run(|results| decode_onto(results, &mut all)).await?;
        Ok(array_of(shape.unwrap_or(vec![all.len() as u64]), all))
    }

    async fn run(mut self, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.operands.lens()?;
        self.operands.grouping = self.offsets.map_or(self.operands.grouping, Grouping::Segments);
        // Results that come before their turn wait here.
        let (mut early, mut next, size) = (HashMap::new(), 0, size_of::<O>() as u64);
        let in_order = |first: u64, results: &[u8]| {
            if first > next {
                early.insert(first, results.to_vec());
                return Ok(());
            }
            sink(results)?;
            next += results.len() as u64 / size;
            while let Some(results) = early.remove(&next) {
                sink(&results)?;
                next += results.len() as u64 / size;
            }
            Ok(())
        };
        scan_stream(self.operands, self.scan?, || Box::new(Cursor::new(Vec::new())), in_order).await
    }
}

stream_call!(StreamScan<T, O> gives Array<O>, axis, mask);
