//! A mask's file as a stream that goes with the data's.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};
use wycl::{Order, Queue};
use wycl_reduce::internal::{Feed, RawStream, StreamMask};
use wycl_runtime::internal::Layout;

use crate::converted::as_bools;
use crate::input::{Input, stream, with_other};

/// Elements in memory. `layout` has the data's axes in the order of the data's file.
struct Held {
    bytes: Vec<u8>,
    size: usize,
    layout: Layout,
    next: u64,
}

/// Gives `use_mask` the bools in `path`, if there is one.
pub(crate) fn with_mask<T>(
    path: Option<&Path>,
    use_mask: impl FnOnce(Option<&mut Input<'_>>) -> Result<T>,
) -> Result<T> {
    let Some(path) = path else { return use_mask(None) };
    with_other(path, |mask| as_bools(mask, |bools| use_mask(Some(bools))))
}

/// The bools of `mask`, repeated to `shape` and in the order of `data`.
pub(crate) fn mask_for<'a>(
    data: &RawStream<'_>,
    shape: &[u64],
    mask: &'a mut Input<'_>,
) -> Result<StreamMask<'a>> {
    let own = mask.shape.clone();
    let bools = spread(&data.queue, mask, shape, data.order)?.map(StreamMask::Bools);
    bools.with_context(|| {
        format!("the mask's shape {own:?} does not broadcast to the data's {shape:?}")
    })
}

/// The elements of `input`, repeated to `shape` and in that `order`, if they broadcast to it.
pub(crate) fn spread<'a>(
    queue: &Queue,
    input: &'a mut Input<'_>,
    shape: &[u64],
    order: Order,
) -> Result<Option<RawStream<'a>>> {
    if input.shape == shape && (input.order == order || shape.len() < 2) {
        return Ok(Some(stream(queue, input)));
    }
    let size = input.scalar.size() as usize;
    let Ok(mut layout) = Layout::dense(&input.shape, input.order, size as i64).broadcast(shape)
    else {
        return Ok(None);
    };
    if order == Order::ColumnMajor {
        layout.shape.reverse();
        layout.strides.reverse();
    }
    let held = Held { bytes: input.read_all()?.bytes, size, layout, next: 0 };
    let held = RawStream::new(queue, held, input.scalar.into());
    Ok(Some(RawStream { shape: Some(shape.to_vec()), order, ..held }))
}

impl Feed for Held {
    fn next(&mut self, count: usize) -> wycl::Result<Cow<'_, [u8]>> {
        let first = self.next;
        self.next = self.layout.count().min(first + count as u64);
        let element = |n| &self.bytes[self.layout.address(n) as usize..][..self.size];
        Ok((first..self.next).flat_map(element).copied().collect())
    }

    fn has_more(&mut self) -> bool {
        false
    }
}
