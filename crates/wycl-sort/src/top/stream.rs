//! The top-k of data on the host, of any size, in bounded memory.

use std::marker::PhantomData;
use std::ops::Range;

use wycl_engine::Scalar;
use wycl_engine::internal::{Built, Call, Grouping, Operands};
use wycl_reduce::Stream;
use wycl_reduce::internal::{Flow, RawStream, StreamOperands, lens_of, stream_call};
use wycl_runtime::internal::{Cut, RawBuffer, array_of, decode_onto, try_decode};
use wycl_runtime::{Accessible, Array, Element, Error, Order, Pending, Result};

use super::Topping;

/// The bytes of some values, and their places along the axis. Where a mask has left no value, that is all ones.
type Best = (Vec<u8>, Vec<u64>);

/// Gives `sink` the results in row-major order, some at a time. Returns their shape.
pub async fn top_stream<E: From<Error>>(
    operands: StreamOperands<'_>,
    top: &Topping,
    mut sink: impl FnMut(&[u8], &[u64]) -> Result<(), E>,
) -> Result<Vec<u64>, E> {
    let ([slices, len, width], mut shape) = (operands.lens()?, operands.shape());
    let (queue, element) = (operands.data.queue.clone(), operands.data.element.clone());
    top.check_k(len)?;
    match operands.grouping.axis(shape.len())? {
        Some(axis) => shape[axis] = top.k,
        None => shape = vec![top.k],
    }
    // A block has whole slices, or some rows of one: at least k of them, so that the time stays linear.
    let cut =
        Cut::in_order(vec![slices, len], (operands.block_len(8) / width.max(1)).max(top.k).max(1));
    let blocks = cut.boxes().take_while(|_| !shape.contains(&0) && len > 0);
    let blocks = blocks.map(|ranges| ([lens_of(&ranges), vec![width]].concat(), ranges[1].clone()));
    let find = |block: Operands| -> Built<Pending<Best>> {
        let top = Topping { k: top.k.min(block.source.shape()[1]), ..top.clone() };
        let call = Call::new(block.by(Grouping::Axes(vec![1])), top);
        call.download_both(|_, bytes: &[u8]| try_decode(bytes), |_, bytes: &[u8]| try_decode(bytes))
    };

    let (mut flow, mut best) = (Flow::new(operands, blocks)?, Best::default());
    flow.stops_early = top.k == 0;
    while let Some((rows, (values, places))) =
        flow.next(|_: &Range<u64>, block| find(block)).await?
    {
        let has_earlier = !best.1.is_empty();
        best.0.extend(values);
        best.1.extend(places.iter().map(|place| place.saturating_add(rows.start)));
        if has_earlier {
            // The best so far come first, so that they win ties.
            let both = RawBuffer::temporary(&queue, element.clone(), best.1.len() as u64)?;
            both.write(&best.0)?;
            let shape = [1, both.len / width, width];
            let mut both = Operands::of(both.view(&shape, Order::RowMajor)?);
            let are_there = Vec::from_iter(best.1.iter().map(|&place| place < u64::MAX));
            if are_there.contains(&false) {
                both.mask = Some(queue.upload(&are_there)?.view(shape)?.array().into());
            }
            let (values, picks) = find(both).map_err(Error::from)?.await?;
            let place = |(n, &row): (u64, &u64)| match row {
                u64::MAX => row,
                _ => best.1[(row * width + n % width) as usize],
            };
            best = (values, (0..).zip(&picks).map(place).collect());
        }
        if rows.end == len {
            sink(&best.0, &best.1)?;
            best = Best::default();
        }
    }
    if len == StreamOperands::UNKNOWN_LEN {
        top.check_k(flow.read)?;
        sink(&best.0, &best.1)?;
    }
    Ok(shape)
}

/// A [`Stream`] of scalars, whose largest can be found.
pub trait TopStream<'a, T: Scalar>: Into<RawStream<'a>> {
    /// As [`Sort::top`](crate::Sort::top).
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (values, indices) = Stream::from_chunks(&queue, [[3u8, 9], [4, 9]]).top(3).wait()?;
    /// assert_eq!((&values[..], &indices[..]), (&[9, 9, 4][..], &[1, 3, 2][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn top(self, k: u64) -> StreamTop<'a, T> {
        let operands = StreamOperands::of(self.into());
        StreamTop { operands, top: Topping::largest(k), element: PhantomData }
    }
}

impl<'a, T: Scalar> TopStream<'a, T> for Stream<'a, T> {}

/// The top-k of a row-major [`Stream`], as values `T` and their indices. Await it. It has the errors of a
/// [`Top`](crate::Top) and of a [`StreamScan`](wycl_scan::StreamScan).
#[must_use = "a top-k runs only when it is awaited"]
pub struct StreamTop<'a, T> {
    operands: StreamOperands<'a>,
    top: Topping,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> StreamTop<'_, T> {
    /// As [`Top::smallest`](crate::Top::smallest).
    pub fn smallest(mut self) -> Self {
        self.top.wants_smallest = true;
        self
    }

    async fn results(self) -> Result<(Array<T>, Array<u64>)> {
        let (mut values, mut indices) = (Vec::new(), Vec::new());
        let sink = |bytes: &[u8], places: &[u64]| {
            decode_onto(bytes, &mut values).map(|()| indices.extend(places))
        };
        let shape = top_stream(self.operands, &self.top, sink).await?;
        Ok((array_of(shape.clone(), values), array_of(shape, indices)))
    }
}

stream_call!(StreamTop<T> gives (Array<T>, Array<u64>), axis, mask);
