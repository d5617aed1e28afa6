//! A mask's file as a stream that goes with the data's.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use wycl::{Element, Order};
use wycl_dyn::ScalarType;
use wycl_reduce::internal::{Feed, RawStream, StreamMask};
use wycl_runtime::internal::{ElementType, Layout};

use crate::input::{Input, stream};

/// Bools in memory. `layout` has the data's axes in the order of the data's file.
struct Held {
    bools: Vec<u8>,
    layout: Layout,
    next: u64,
}

pub(crate) fn check_bools(mask: &Input<'_>) -> Result<()> {
    let held = ElementType::from(mask.scalar);
    ensure!(mask.scalar == ScalarType::Bool, "--where takes bools, and the mask holds {held}");
    Ok(())
}

/// The bools of `mask`, repeated to `shape` and in the order of `data`.
pub(crate) fn mask_for<'a>(
    data: &RawStream<'_>,
    shape: &[u64],
    mask: &'a mut Input<'_>,
) -> Result<StreamMask<'a>> {
    check_bools(mask)?;
    if mask.shape == shape && (mask.order == data.order || mask.shape.len() < 2) {
        return Ok(StreamMask::Bools(stream(&data.queue, mask)));
    }
    let layout = Layout::dense(&mask.shape, mask.order, 1).broadcast(shape).ok();
    let mut layout = layout.with_context(|| {
        format!("the mask's shape {:?} does not broadcast to the data's {shape:?}", mask.shape)
    })?;
    if data.order == Order::ColumnMajor {
        layout.shape.reverse();
        layout.strides.reverse();
    }
    let held = Held { bools: mask.read_all()?.bytes, layout, next: 0 };
    let held = RawStream::new(&data.queue, held, bool::element_type());
    Ok(StreamMask::Bools(RawStream { shape: Some(shape.to_vec()), order: data.order, ..held }))
}

impl Feed for Held {
    fn next(&mut self, count: usize) -> wycl::Result<Cow<'_, [u8]>> {
        let first = self.next;
        self.next += count as u64;
        Ok((first..self.next).map(|n| self.bools[self.layout.address(n) as usize]).collect())
    }

    fn has_more(&mut self) -> bool {
        false
    }
}
