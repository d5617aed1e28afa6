//! An exclusive scan with its total, which is the inclusive scan after the result of no elements.

use std::sync::Arc;

use wycl_engine::internal::{
    Built, Call, Extent, Graph, Grouping, Inputs, Operands, Output, RawSource, Verb, computed,
};
use wycl_runtime::internal::{Job, RawArray, ScalarType, is_slowest, loses_length};
use wycl_runtime::{Error, Result};

use super::Scanner;

#[derive(Clone)]
#[allow(missing_docs)]
pub struct Totalling {
    pub scanner: Scanner,
    /// Whether another step gives the results their length along the scanned axis, which is one more than the source's.
    pub leaves_length: bool,
}

impl Totalling {
    fn scanning(&self, is_exclusive: bool) -> Scanner {
        let mut scanner = self.scanner.clone();
        scanner.is_exclusive = is_exclusive;
        scanner
    }
}

/// The scanned axis, unless the source is flattened.
fn axis_of<S, O>(grouping: &Grouping<S, O>, rank: usize) -> Result<Option<usize>> {
    match grouping.axis(rank)? {
        None if !matches!(grouping, Grouping::Whole) => {
            Err(Error::argument("a total", "needs a scan of all elements, or along one axis"))
        }
        axis => Ok(axis),
    }
}

impl Verb for Totalling {
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let shape = operands.source.shape();
        let axis = axis_of(&operands.grouping, shape.len())?;
        let limited =
            operands.limited_axis().filter(|&limited| axis.is_none_or(|axis| axis == limited));
        let Some(limited) = limited.filter(|_| !self.leaves_length) else { return Ok(None) };
        if axis.is_none() && !is_slowest(shape, limited) {
            return Err(loses_length(&[operands.source.count() + 1]).into());
        }
        let with_length =
            operands.sources().find(|source| source.limit().is_some()).expect("one has a length");
        let each = if axis.is_some() { 1 } else { operands.source.count() / shape[limited].max(1) };
        let length = with_length
            .length()
            .formula("x * each + 1u", ScalarType::U32)
            .knowing("each", each as u32)
            .0?;
        let results =
            Call::new(operands.clone(), Self { leaves_length: true, ..self.clone() }).output(0)?;
        let is_selected =
            operands.sources().filter_map(Graph::limit).any(|limit| limit.is_selected);
        Call::yielding(vec![results.limited(axis.unwrap_or(0), &length, is_selected)?], 1).map(Some)
    }

    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let mut output = self.scanning(true).outputs(operands)?.remove(0);
        let axis = axis_of(&operands.grouping, output.shape.len())?;
        if axis.is_none() {
            output.shape = vec![operands.source.count()];
        }
        output.shape[axis.unwrap_or(0)] += 1;
        let extent = if self.leaves_length { Extent::Whole } else { output.extent };
        Ok(vec![Output { extent, is_flat: false, ..output }])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (RawArray { view, length }, shape) = (&places[0], inputs.source.shape.clone());
        let axis = axis_of(&inputs.grouping, shape.len())?.unwrap_or(0);
        let (len, part) = (view.layout.shape[axis] - 1, |range| {
            view.layout.slice(axis, range, 1).map(|own| view.with(own))
        });
        // Backwards, the result of no elements comes last, and a length on the device says where that is.
        let (empty, running) = match self.scanner.is_reversed {
            false => (part(0..1)?, part(1..len + 1)?),
            true => (part(if self.leaves_length { 0 } else { len }..len + 1)?, part(0..len)?),
        };
        let blanks = RawSource::iota(job.queue(), &empty.layout.shape, ScalarType::U32)?;
        let blanks =
            computed("Value()", inputs.source.element(), &[("x", &blanks)])?.up_to(length.as_ref());
        self.scanning(true).encode(
            job,
            Inputs::of(blanks).by(Grouping::Axes(vec![])),
            &[empty.into()],
        )?;
        self.scanning(false).encode(job, inputs, &[running.reshaped(&shape)?.into()])
    }
}
