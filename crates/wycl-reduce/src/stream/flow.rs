//! The one loop over a stream's blocks: read, upload, submit, and await the oldest.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::collections::VecDeque;
use std::io::ErrorKind;

use wycl_engine::internal::{Built, Graph, Grouping, Mapping, Operands, check_offsets};
use wycl_runtime::internal::{ElementType, MaybeSend, RawBuffer, element_count};
use wycl_runtime::{Element, Error, Order, Pending, Queue, Result};

use super::feed::{Backwards, Feed, Shelf, cannot_shelve, ended_early};

/// Large enough to hide a block's fixed costs, and small enough to overlap well.
pub const BLOCK_BYTES: u64 = 16 << 20;
/// Blocks that are submitted before the oldest results are awaited.
const BLOCKS_IN_FLIGHT: usize = 2;

/// A [`Stream`](super::Stream) without its Rust type.
pub struct RawStream<'a> {
    pub queue: Queue,
    pub feed: Box<dyn Feed + 'a>,
    pub element: ElementType,
    /// `None` is one axis, as long as the feed.
    pub shape: Option<Vec<u64>>,
    pub order: Order,
    /// It is told how many elements are done.
    pub progress: Box<dyn FnMut(u64) + Send + 'a>,
}

pub enum StreamMask<'a> {
    Bools(RawStream<'a>),
    /// WGSL for the element `x`.
    Predicate(String),
    /// What makes the bools of a block.
    Test(Box<dyn BlockTest>),
}

pub trait BlockTest: Fn(&Graph) -> Built + MaybeSend {}

impl<F: Fn(&Graph) -> Built + MaybeSend> BlockTest for F {}

/// The [`Operands`] of a call on streams, which are read in step.
pub struct StreamOperands<'a> {
    pub data: RawStream<'a>,
    pub masks: Vec<StreamMask<'a>>,
    /// Keys or weights, with an element for each place along the first axis of a block.
    pub other: Option<RawStream<'a>>,
    pub grouping: Grouping<(), Vec<i128>>,
    pub keepdims: bool,
}

impl<'a> RawStream<'a> {
    pub fn new(queue: &Queue, feed: impl Feed + 'a, element: ElementType) -> Self {
        let (queue, feed, progress) = (queue.clone(), Box::new(feed), Box::new(|_| ()));
        Self { queue, feed, element, shape: None, order: Order::RowMajor, progress }
    }

    /// Whether its elements arrive in another order than the row-major one.
    pub fn is_transposed(&self) -> bool {
        self.order == Order::ColumnMajor
            && self.shape.iter().flatten().filter(|&&len| len > 1).count() > 1
    }

    /// Reads the next `count` elements, or all that are left, into a new buffer.
    pub fn upload(&mut self, count: u64) -> Result<RawBuffer> {
        let bytes = self.feed.next(count as usize)?;
        let count = bytes.len() as u64 / u64::from(self.element.size);
        let buffer = RawBuffer::temporary(&self.queue, self.element.clone(), count)?;
        buffer.write(&bytes).map(|_| buffer)
    }

    fn turn_around(&mut self, mut shelf: Box<dyn Shelf>) -> Result<()> {
        let (total, element_size) =
            (self.shape.as_deref().map(element_count).transpose()?, u64::from(self.element.size));
        let mut left = 0u64;
        loop {
            let wanted = (BLOCK_BYTES / element_size).min(total.unwrap_or(u64::MAX) - left);
            let bytes = self.feed.next(wanted as usize)?;
            if bytes.is_empty() {
                break;
            }
            shelf.write_all(&bytes).map_err(cannot_shelve)?;
            left += bytes.len() as u64 / element_size;
        }
        total
            .filter(|&total| left < total)
            .map_or(Ok(()), |total| Err(ended_early(left, total)))?;
        self.check_ended(left)?;
        self.shape.get_or_insert(vec![left]);
        self.feed = Box::new(Backwards { shelf, element_size, left });
        Ok(())
    }

    pub fn check_ended(&mut self, elements_read: u64) -> Result<()> {
        let cause =
            "the data goes on past its shape, or a stream that goes with it goes on past the data";
        let error =
            || Error::Read { elements_read, kind: ErrorKind::InvalidData, cause: cause.into() };
        if self.feed.has_more() { Err(error()) } else { Ok(()) }
    }
}

impl<'a> StreamOperands<'a> {
    /// The length of a stream that has no shape.
    pub const UNKNOWN_LEN: u64 = i64::MAX as u64;

    pub fn of(data: RawStream<'a>) -> Self {
        Self { data, masks: vec![], other: None, grouping: Grouping::Whole, keepdims: false }
    }

    pub fn shape(&self) -> Vec<u64> {
        self.data.shape.clone().unwrap_or(vec![Self::UNKNOWN_LEN])
    }

    /// The data as `[before, along, after]` its one grouped axis, or else flattened. It must be row-major.
    pub fn lens(&self) -> Result<[u64; 3]> {
        let shape = self.shape();
        if self.data.is_transposed() {
            let cause =
                "this takes row-major data; give the shape backwards, and work on the transpose"
                    .into();
            return Err(Error::InvalidView { shape, cause });
        }
        let (count, product) = (element_count(&shape)?, |lens: &[u64]| lens.iter().product());
        let around =
            |axis: usize| [product(&shape[..axis]), shape[axis], product(&shape[axis + 1..])];
        Ok(self.grouping.axis(shape.len())?.map_or([1, count, 1], around))
    }

    /// Any offsets of segments, once they are checked.
    pub fn offsets(&self) -> Result<Option<Vec<u64>>> {
        let (Some(offsets), shape) = (self.grouping.offsets(), self.shape()) else {
            return Ok(None);
        };
        if shape.len() != 1 {
            return Err(Error::shape("the stream", &[element_count(&shape)?], &shape));
        }
        check_offsets(offsets.iter().copied(), shape[0])?;
        Ok(Some(offsets.iter().map(|&offset| offset as u64).collect()))
    }

    /// The most elements in a block, where each takes `bytes` in the largest array that is made for it.
    pub fn block_len(&self, bytes: u32) -> u64 {
        let limits = self.data.queue.capabilities();
        let room = BLOCK_BYTES.min(limits.max_buffer_bytes / 4);
        (room / u64::from(bytes.max(self.data.element.size))).max(1)
    }

    /// Sets every stream aside on a new shelf, from which its blocks then come last first.
    pub fn turn_around(&mut self, shelf: impl Fn() -> Box<dyn Shelf>) -> Result<()> {
        self.streams().try_for_each(|stream| stream.turn_around(shelf()))
    }

    pub fn streams(&mut self) -> impl Iterator<Item = &mut RawStream<'a>> {
        let bools = self.masks.iter_mut().filter_map(|mask| match mask {
            StreamMask::Bools(bools) => Some(bools),
            StreamMask::Predicate(_) | StreamMask::Test(_) => None,
        });
        [&mut self.data].into_iter().chain(bools).chain(&mut self.other)
    }

    /// Refuses a stream that goes with the data, and that an error calls `what`, unless it has `shape` and the data's order.
    pub fn check_in_step(&self, stream: &RawStream<'_>, shape: &[u64], what: &str) -> Result<()> {
        match &stream.shape {
            Some(found) if self.data.shape.is_some() && found != shape => {
                Err(Error::shape(what, shape, found))
            }
            _ if stream.is_transposed() != self.data.is_transposed() => {
                let cause = "streams that are read in step must have the same order".into();
                Err(Error::InvalidView { shape: self.shape(), cause })
            }
            _ => Ok(()),
        }
    }

    /// Uploads the next block, of `shape` or as much of it as a stream with no shape has, after `read` elements.
    fn next(&mut self, mut shape: Vec<u64>, read: u64) -> Built<Operands> {
        let (wanted, total) =
            (element_count(&shape)?, self.data.shape.as_deref().map(element_count).transpose()?);
        let data = self.data.upload(wanted)?;
        if data.len < wanted {
            total.map_or(Ok(()), |total| Err(ended_early(read + data.len, total)))?;
            *shape.iter_mut().find(|len| **len == wanted).expect("such a block has one axis") =
                data.len;
        }
        let in_step = |stream: &mut RawStream<'_>, shape: &[u64]| {
            let (wanted, each) =
                (element_count(shape)?, (data.len / element_count(shape)?.max(1)).max(1));
            let block = stream.upload(wanted)?;
            if block.len < wanted {
                let total = total.unwrap_or(read + data.len);
                return Err(ended_early(read / each + block.len, total / each));
            }
            block.view(shape, Order::RowMajor).map(Graph::from)
        };
        let mut operands = Operands::<Graph>::of(data.view(&shape, Order::RowMajor)?);
        for mask in &mut self.masks {
            let bools = match mask {
                StreamMask::Bools(bools) => in_step(bools, &shape)?,
                StreamMask::Predicate(test) => {
                    Mapping::of(Ok(operands.source.clone()), test, bool::element_type(), None).0?
                }
                StreamMask::Test(test) => test(&operands.source)?,
            };
            operands.add_mask(bools)?;
        }
        operands
            .others
            .extend(self.other.as_mut().map(|other| in_step(other, &shape[..1])).transpose()?);
        Ok(operands)
    }
}

/// The blocks of some streams on their way through the device. `B` gives each block's shape, and a note `N` on it.
pub struct Flow<'a, B, N, R> {
    pub(super) operands: StreamOperands<'a>,
    blocks: Option<B>,
    in_flight: VecDeque<(N, u64, Pending<R>)>,
    /// The elements of the data so far.
    pub read: u64,
    /// Whether the blocks leave out the end of the data.
    pub stops_early: bool,
}

impl<'a, B: Iterator<Item = (Vec<u64>, N)>, N, R> Flow<'a, B, N, R> {
    pub fn new(operands: StreamOperands<'a>, blocks: B) -> Result<Self> {
        for mask in &operands.masks {
            let StreamMask::Bools(bools) = mask else { continue };
            operands.check_in_step(bools, &operands.shape(), "the mask")?;
        }
        let (blocks, in_flight) = (Some(blocks), VecDeque::new());
        Ok(Self { operands, blocks, in_flight, read: 0, stops_early: false })
    }

    /// The note and the results of the oldest block, once `submit` has started the work on some more.
    pub async fn next(
        &mut self,
        mut submit: impl FnMut(&N, Operands) -> Built<Pending<R>>,
    ) -> Result<Option<(N, R)>> {
        while self.in_flight.len() < BLOCKS_IN_FLIGHT
            && let Some((shape, note)) = self.blocks.as_mut().and_then(Iterator::next)
        {
            let wanted: u64 = shape.iter().product();
            let block = self.operands.next(shape, self.read)?;
            let count: u64 = block.source.shape().iter().product();
            self.blocks.take_if(|_| count < wanted);
            if count > 0 || wanted == 0 || self.read == 0 {
                self.read += count;
                let results = submit(&note, block)?;
                self.in_flight.push_back((note, self.read, results));
            }
        }
        let Some((note, done, results)) = self.in_flight.pop_front() else {
            let mut streams = self.operands.streams().filter(|_| !self.stops_early);
            return streams.try_for_each(|stream| stream.check_ended(self.read)).map(|()| None);
        };
        let results = results.await?;
        (self.operands.data.progress)(done);
        Ok(Some((note, results)))
    }
}
