//! Moves whole slices of narrow elements as fewer and wider ones.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::sync::Arc;

use wycl_runtime::internal::{ElementType, Job, Layout, RawArray, RawView, ScalarType};
use wycl_runtime::{Order, Result};

use crate::call::{Call, Inputs, Operands, Output, Verb};
use crate::graph::{Built, Graph};
use crate::tuning::Tuning;

/// The bytes of a wide element, from the best.
const WIDTHS: [u64; 3] = [16, 8, 4];
/// A second map takes the host as long as it saves on so many dispatches' worth of elements.
const LEAST_DISPATCHES: u64 = 2;

/// The bytes of `view` as elements of another type and shape, if it is dense and they start on their own multiples.
pub fn recast(view: &RawView, element: ElementType, shape: &[u64]) -> Option<RawView> {
    let (offset, size) = (view.layout.offset, element.size);
    let layout = Layout { offset, ..Layout::dense(shape, Order::RowMajor, size.into()) };
    (view.is_dense_buffer() && (element == view.element || offset.is_multiple_of(size.into())))
        .then(|| RawView { element, ..view.with(layout) })
}

impl Graph {
    /// The same memory, where its last `axes` are one axis of wider elements, if that pays for moving `count` of its own.
    pub fn in_wide_slices(&self, axes: usize, count: u64) -> Option<Self> {
        let Self::Memory(array) = self else { return None };
        let (RawArray { view, length: None }, true) = (&**array, axes > 0) else { return None };
        let (outer, slice) = self.shape().split_at(self.shape().len().checked_sub(axes)?);
        let size = u64::from(view.element.scalar()?.size());
        let bytes = slice.iter().product::<u64>() * size;
        let width =
            WIDTHS.into_iter().find(|&width| bytes.is_multiple_of(width) && width > size)?;
        if count < LEAST_DISPATCHES * Tuning::of(&view.queue).dispatch_elements {
            return None;
        }
        let word = ElementType::from(ScalarType::U32);
        let element = if width == 4 { word } else { ElementType::array(word, width as u32 / 4) };
        recast(view, element, &[outer, &[bytes / width]].concat()).map(Into::into)
    }
}

impl Call {
    /// The call whose output is `source`. Where its place allows, an ending stores `wide`, which has the same bytes.
    pub fn stored_as(source: Graph, wide: Graph) -> Built<Arc<Self>> {
        let origin = source.node().and_then(|node| node.origin);
        let both = Operands { others: vec![wide], origin, ..Operands::of(source.clone()) };
        Self::stored_by(source, Self::new(both, StoringWide))
    }
}

struct StoringWide;

impl Verb for StoringWide {
    fn outputs(&self, Operands { source, .. }: &Operands) -> Result<Vec<Output>> {
        Ok(vec![Output::whole(source.element(), source.shape().into())])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (wide, place) = (&inputs.others[0], &places[0].view);
        match recast(place, wide.element(), &wide.shape) {
            Some(place) => wide.store(job, &place),
            None => inputs.source.store(job, place),
        }
    }
}
