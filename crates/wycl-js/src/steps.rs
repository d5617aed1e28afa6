//! The sources and calls of the chain that JavaScript is building. It adds each after its parts, and refers to those by their slots.

use std::sync::Arc;

use wasm_bindgen::prelude::*;
use wycl_engine::internal::{Call, Extent, Graph};
use wycl_runtime::internal::ElementType;

use crate::calls::call_of;
use crate::dtypes::dtype_of;
use crate::failure::Result;
use crate::objects::{Js, lengths, list, object};
use crate::random::draws_of;
use crate::session::Session;

#[derive(Clone)]
pub(crate) enum Step {
    Source(Graph),
    Call(Arc<Call>),
}

#[wasm_bindgen]
impl Session {
    /// Reads a descriptor whose parts have been added, and returns its slot.
    pub fn add(&self, described: &Js) -> Result<usize> {
        let step = match &*described.text("kind") {
            "call" => call_of(self, described)?,
            "draws" => draws_of(&self.queue, described)?,
            kind => Step::Source(self.source_of(kind, described)?),
        };
        let steps = &mut *self.steps.borrow_mut();
        steps.push(step);
        Ok(steps.len() - 1)
    }

    /// Empties all slots, whose steps keep their arrays alive.
    pub fn forget(&self) {
        self.steps.borrow_mut().clear();
    }

    /// What each output of a step is, if that is valid.
    pub fn describe(&self, node: &Js) -> Result<JsValue> {
        Ok(match self.step_at(node) {
            Step::Source(own) => {
                list([described(&own.element(), own.shape(), own.limit().is_some())])
            }
            Step::Call(call) => list(call.outputs()?.iter().map(|own| {
                described(&own.element, &own.seen_shape(), own.extent != Extent::Whole)
            })),
        })
    }
}

fn described(element: &ElementType, shape: &[u64], has_length: bool) -> JsValue {
    let (dtype, shape) = (dtype_of(element), lengths(shape));
    object(&[("dtype", dtype), ("shape", shape), ("hasLength", has_length.into())])
}

impl Session {
    fn step_at(&self, node: &Js) -> Step {
        self.steps.borrow()[node.number("slot") as usize].clone()
    }

    pub(crate) fn source_at(&self, node: &Js) -> Result<Graph> {
        match self.step_at(node) {
            Step::Source(source) => Ok(source),
            Step::Call(call) => Ok(call.output(0)?),
        }
    }

    pub(crate) fn sources_at(&self, nodes: Option<Js>) -> Result<Vec<Graph>> {
        let mut sources = Vec::new();
        for node in nodes.iter().flat_map(Js::items) {
            sources.push(self.source_at(&node)?);
        }
        Ok(sources)
    }

    pub(crate) fn call_at(&self, node: &Js) -> Result<Arc<Call>> {
        match self.step_at(node) {
            Step::Source(source) => Ok(Call::storing(source)?),
            Step::Call(call) => Ok(call),
        }
    }
}
