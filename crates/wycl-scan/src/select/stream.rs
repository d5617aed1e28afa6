//! Selections from data on the host, of any size, in bounded memory.

use std::marker::PhantomData;
use std::ops::Range;

use wycl_engine::Scalar;
use wycl_engine::internal::{Call, Grouping, Mapping, Operands, scalar_type};
use wycl_reduce::internal::{
    Flow, RawStream, StreamMask, StreamOperands, ended_early, lens_of, stream_call, stream_pending,
};
use wycl_reduce::{Stream, StreamCondition, StreamPending};
use wycl_runtime::internal::{Cut, MaybeSend, ScalarType, array_of, decode_onto, try_decode};
use wycl_runtime::{Accessible, Array, Element, Error, Result};

use super::{Gives, Selecting, is_not_zero};

/// Gives `sink` the bytes of what the one mask keeps, or if it `gives_indices` of their flat indices as `u64`. Returns
/// their shape.
pub async fn select_stream<E: From<Error>>(
    mut operands: StreamOperands<'_>,
    gives_indices: bool,
    mut sink: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<Vec<u64>, E> {
    let (queue, lens, mut shape) =
        (operands.data.queue.clone(), operands.lens()?, operands.shape());
    let axis = operands.grouping.axis(shape.len())?.filter(|_| shape.len() > 1);
    // Along an axis, the bools are used again and again.
    let held = axis.map(|_| bools_along(&mut operands, lens[1])).transpose()?;
    let cut = Cut::in_order(lens.into(), operands.block_len(8));
    let blocks = cut.boxes().take_while(|_| !lens.contains(&0));
    let blocks = blocks.map(|ranges| (lens_of(&ranges), ranges[1].clone()));

    let submit = |along: &Range<u64>, mut block: Operands| {
        block.others.extend(block.mask.take());
        if let Some(bools) = &held {
            let bools = queue.upload(&bools[along.start as usize..along.end as usize])?;
            (block.others, block.grouping) = (vec![bools.array().into()], Grouping::Axes(vec![1]));
        }
        let gives = if gives_indices { Gives::Indices(ScalarType::U64) } else { Gives::Elements };
        let mut call = Call::new(block, Selecting { gives, ..Selecting::default() });
        if gives_indices {
            let placed =
                Mapping::of(call.output(0), "wycl_u64_add(x, first)", u64::element_type(), None);
            call = placed
                .with_environment(|environment| environment.constant("first", along.start))
                .call()?;
        }
        call.download(|shape: Vec<u64>, bytes: &[u8]| Ok((shape[0], try_decode::<u8>(bytes)?)))
    };
    let (mut flow, mut count) = (Flow::new(operands, blocks)?, 0);
    while let Some((_, (kept, bytes))) = flow.next(submit).await? {
        count += kept;
        if !bytes.is_empty() {
            sink(&bytes)?;
        }
    }
    let Some((axis, bools)) = axis.zip(held) else { return Ok(vec![count]) };
    shape[axis] = bools.iter().filter(|&&keeps| keeps).count() as u64;
    Ok(shape)
}

/// Takes the mask, which must have a bool for each of `len` places.
fn bools_along(operands: &mut StreamOperands<'_>, len: u64) -> Result<Vec<bool>> {
    let Some(StreamMask::Bools(mut mask)) = operands.masks.pop() else {
        return Err(Error::shape("the mask", &[len], &operands.shape()));
    };
    operands.check_in_step(&mask, &[len], "the mask")?;
    let bools = try_decode::<bool>(&mask.feed.next(len as usize)?)?;
    if (bools.len() as u64) < len {
        return Err(ended_early(bools.len() as u64, len));
    }
    mask.check_ended(len).map(|()| bools)
}

/// A [`Stream`], which can be selected from.
pub trait SelectStream<'a, T: Element>: Into<RawStream<'a>> {
    /// As [`Select::select`](crate::Select::select).
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let chunks = (0..100u32).map(|n| [n; 1000]);
    /// assert_eq!(Stream::from_chunks(&queue, chunks).select("x == 7u").wait()?.len(), 1000);
    /// # Ok::<(), Error>(())
    /// ```
    fn select(self, condition: impl StreamCondition<'a>) -> StreamSelection<'a, T> {
        let operands =
            StreamOperands { masks: vec![condition.into()], ..StreamOperands::of(self.into()) };
        StreamSelection { operands, gives_indices: false, element: PhantomData }
    }

    /// As [`Select::nonzero`](crate::Select::nonzero).
    fn nonzero(self) -> StreamSelection<'a, u64>
    where
        T: Scalar,
    {
        let operands = self.select(is_not_zero(scalar_type::<T>())).operands;
        StreamSelection { operands, gives_indices: true, element: PhantomData }
    }
}

impl<'a, T: Element> SelectStream<'a, T> for Stream<'a, T> {}

/// Some elements `T` of a row-major [`Stream`]. Await it for all of them, or take them a block at a time. It has the errors
/// of a [`Selection`](crate::Selection) and of a [`StreamScan`](crate::StreamScan). Along an axis, the condition's bools
/// are held in the host's memory.
#[must_use = "a selection runs only when it is awaited"]
pub struct StreamSelection<'a, T> {
    operands: StreamOperands<'a>,
    gives_indices: bool,
    element: PhantomData<fn() -> T>,
}

impl<'a, T: Element> StreamSelection<'a, T> {
    /// Gives `sink` the kept elements in row-major order, some at a time and never none.
    pub fn for_each(self, mut sink: impl FnMut(&[T]) + MaybeSend + 'a) -> StreamPending<'a, ()> {
        let sink = move |kept: &[u8]| try_decode(kept).map(|kept| sink(&kept));
        stream_pending(async move {
            select_stream(self.operands, self.gives_indices, sink).await.map(drop)
        })
    }

    async fn results(self) -> Result<Array<T>> {
        let mut all = Vec::new();
        let sink = |kept: &[u8]| decode_onto(kept, &mut all);
        let shape = select_stream(self.operands, self.gives_indices, sink).await?;
        Ok(array_of(shape, all))
    }
}

stream_call!(StreamSelection<T> gives Array<T>, axis);
