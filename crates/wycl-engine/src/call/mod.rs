//! The one protocol of all verbs. A call says what its outputs are, and encodes itself into places; `driver.rs` and
//! `places.rs` do the rest.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

mod driver;
mod fitting;
mod offsets;
mod operands;
mod places;
mod several;

use std::sync::{Arc, OnceLock};

pub(crate) use fitting::{MAX_SHARED_STAGES, Room};
pub use offsets::{Offset, Offsets, check_offsets, count_segments};
pub use operands::{Grouping, Inputs, Operands};
pub use several::Composition;
use wycl_runtime::Result;
use wycl_runtime::internal::{
    ElementType, Job, MaybeSend, MaybeSync, RawArray, RawView, ScalarType, blaming, element_count,
    is_slowest,
};

use crate::graph::{Built, Graph, Limit, Step};
use crate::operator::Spec;
use crate::rows::fused;
use crate::scalar::nan_test;

/// What is particular to a verb, with the options that only it has.
pub trait Verb: MaybeSend + MaybeSync + 'static {
    /// What it gives for checked `operands`, if it can take them.
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>>;

    /// Appends the work. Each place has its output's shape, and nothing else of the call lies in its buffer. A place
    /// with a length is written only up to that. For [`Extent::Found`], the verb writes the count, after its last read
    /// of `inputs`; and the places, which have the same room, may have more or less than they need.
    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()>;

    /// Another call with the same results, if it has no kernels of its own for these `operands`.
    fn rewritten(&self, _operands: &Operands) -> Built<Option<Arc<Call>>> {
        Ok(None)
    }

    /// Whether it can write `place` though an input lies in that buffer. If not, the results take a detour.
    fn works_in_place(&self, _inputs: &Inputs, _place: &RawView) -> Result<bool> {
        Ok(false)
    }

    /// The operator, if it does nothing but fold each group with that.
    fn folding(&self) -> Option<&Spec> {
        None
    }

    /// Which elements count, as bools that broadcast to the source. The maps of the others find no fault.
    fn counted(&self, operands: &Operands) -> Built<Option<Graph>> {
        Ok(operands.mask.clone())
    }

    /// Leaves out NaN. By default that is a mask, of the elements that have none.
    fn skip_nan(&mut self, operands: &mut Operands) -> Built<()> {
        let Some(has_nan) = nan_test(&operands.source.element(), "x") else { return Ok(()) };
        let source = [("x", &operands.source)];
        operands.add_mask(Graph::computed(
            &format!("!({has_nan})"),
            ScalarType::Bool.into(),
            &source,
        )?)
    }
}

/// One array of results.
#[derive(Clone)]
pub struct Output {
    pub element: ElementType,
    /// The largest that it can be.
    pub shape: Vec<u64>,
    pub extent: Extent,
    /// Whether users see it as one axis.
    pub is_flat: bool,
}

/// How much of an output counts. All outputs of a call that are not whole have the same length on the device.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// The source's length limits this axis.
    Kept(usize),
    /// The offsets' length says how many segments lie along it.
    Segments(usize),
    /// The base's length limits this axis.
    OfBase(usize),
    /// The verb finds its length.
    Found(usize),
}

impl Extent {
    pub fn axis(self) -> Option<usize> {
        let (Self::Kept(axis) | Self::Segments(axis) | Self::OfBase(axis) | Self::Found(axis)) =
            self
        else {
            return None;
        };
        Some(axis)
    }
}

impl Output {
    pub fn whole(element: ElementType, shape: Vec<u64>) -> Self {
        Self { element, shape, extent: Extent::Whole, is_flat: false }
    }

    /// Up to so many elements in a row.
    pub fn found(element: ElementType, most: u64) -> Self {
        Self { extent: Extent::Found(0), ..Self::whole(element, vec![most]) }
    }

    /// The same with one more axis, of `len` at `place`.
    pub fn with_axis(mut self, place: usize, len: u64) -> Self {
        self.shape.insert(place, len);
        if let Extent::Kept(axis)
        | Extent::Segments(axis)
        | Extent::OfBase(axis)
        | Extent::Found(axis) = &mut self.extent
        {
            *axis += usize::from(*axis >= place);
        }
        self
    }

    /// Whether it is flat on the device too. Under a length along an inner axis its elements have gaps, so it is not.
    fn flattens(&self) -> bool {
        self.is_flat
            && self.shape.len() != 1
            && is_slowest(&self.shape, self.extent.axis().unwrap_or(0))
    }

    /// Its row-major `results`, as users see them on the device.
    fn seen(&self, results: RawArray, job: &mut Job) -> Result<RawArray> {
        if self.flattens() { results.flattened(job) } else { Ok(results) }
    }

    /// Its shape on the device.
    pub fn seen_shape(&self) -> Vec<u64> {
        if self.flattens() { vec![self.shape.iter().product()] } else { self.shape.clone() }
    }
}

/// A verb and its operands. It runs once for each ending that reaches it, however often that does.
pub struct Call<V: ?Sized = dyn Verb> {
    pub operands: Operands,
    checked: OnceLock<Built<Checked>>,
    pub verb: V,
}

enum Checked {
    /// With the operands that it runs on, where a mask has changed them.
    Gives(Vec<Output>, Option<Limit>, Option<Box<Operands>>),
    Rewritten(Arc<Call>),
    /// It does nothing itself. Its outputs are the first of the `sources`, which an ending has the `stores` write.
    Yields {
        outputs: Vec<Output>,
        sources: Vec<Graph>,
        stores: Vec<Arc<Call>>,
    },
}

impl<V: Verb> Call<V> {
    pub(crate) fn of(operands: Operands, verb: V) -> Self {
        Self { operands, checked: OnceLock::new(), verb }
    }

    pub(crate) fn parts(&mut self) -> (&mut V, &mut Operands) {
        self.checked.take();
        (&mut self.verb, &mut self.operands)
    }
}

impl<V: Verb + Clone> Clone for Call<V> {
    fn clone(&self) -> Self {
        Self::of(self.operands.clone(), self.verb.clone())
    }
}

impl Call {
    pub fn new(operands: Operands, verb: impl Verb) -> Arc<Self> {
        Arc::new(Call::of(operands, verb))
    }

    /// The call that stores `source`.
    pub fn storing(source: Graph) -> Built<Arc<Self>> {
        match source.node().map(|node| (&node.step, node.origin)) {
            Some((Step::Output(call, _), _)) if call.outputs()?.len() == 1 => Ok(Arc::clone(call)),
            step => {
                let origin = step.and_then(|(_, origin)| origin);
                let in_one_read = fused(std::slice::from_ref(&source));
                Ok(in_one_read.unwrap_or_else(|| {
                    Self::storing_all(Operands { origin, ..Operands::of(source) })
                }))
            }
        }
    }

    /// The call that stores the source and the others, which have its shape.
    pub fn storing_all(operands: Operands) -> Arc<Self> {
        Self::new(operands, Storing { is_flat: false })
    }

    /// The same, where users see each output as one axis.
    pub fn flattening(operands: Operands) -> Arc<Self> {
        Self::new(operands, Storing { is_flat: true })
    }

    /// The operands that it runs on.
    pub(crate) fn running(&self) -> &Operands {
        match self.checked.get() {
            Some(Ok(Checked::Gives(.., Some(operands)))) => operands,
            _ => &self.operands,
        }
    }

    /// The call that does the work, its outputs, and the length of its operands.
    fn settled(self: &Arc<Self>) -> Built<(&Arc<Self>, &[Output], Option<Limit>)> {
        let check = || {
            let limit = self.operands.check()?;
            let may_fault = self.operands.sources().any(Graph::may_fault);
            let counted =
                may_fault.then(|| self.verb.counted(&self.operands)).transpose()?.flatten();
            let excused =
                counted.map(|own| self.operands.excusing(&own).map(Box::new)).transpose()?;
            let running = excused.as_deref().unwrap_or(&self.operands);
            let limited = limit.map(|limit| running.all_limited(limit)).transpose()?;
            if let Some(call) = self.verb.rewritten(limited.as_ref().unwrap_or(running))? {
                return call.settled().map(|_| Checked::Rewritten(Arc::clone(&call)));
            }
            let outputs = self.verb.outputs(&self.operands)?;
            outputs.iter().try_for_each(|output| element_count(&output.shape).map(drop))?;
            Ok(Checked::Gives(outputs, limit, excused))
        };
        match self.checked.get_or_init(|| blaming(self.operands.origin, check)) {
            Ok(Checked::Gives(outputs, limit, _)) => Ok((self, outputs, *limit)),
            Ok(Checked::Yields { outputs, .. }) => Ok((self, outputs, None)),
            Ok(Checked::Rewritten(call)) => call.settled(),
            Err(mistake) => Err(mistake.clone()),
        }
    }

    pub fn outputs(self: &Arc<Self>) -> Built<&[Output]> {
        Ok(self.settled()?.1)
    }

    /// Output `n` as a source.
    pub fn output(self: &Arc<Self>, n: usize) -> Built {
        let (call, outputs, _) = self.settled()?;
        if let Some(Ok(Checked::Yields { sources, .. })) = call.checked.get() {
            return Ok(sources[n].clone());
        }
        let output = &outputs[n];
        let axis = output.extent.axis().map(|axis| if output.flattens() { 0 } else { axis });
        let limit = axis.map(|axis| Limit { axis, is_selected: call.is_selected(output) });
        Ok(Graph::output(call, n, output, limit))
    }

    /// Whether a selection is behind the length of `output`.
    fn is_selected(self: &Arc<Self>, output: &Output) -> bool {
        let limit = match (output.extent, &self.operands.grouping) {
            (Extent::Found(_), _) => return true,
            (Extent::Segments(_), Grouping::Segments(offsets)) => offsets.limit(),
            (Extent::OfBase(_), _) => self.operands.base.as_ref().and_then(Graph::limit),
            _ => self.settled().ok().and_then(|(.., limit)| limit),
        };
        limit.is_some_and(|limit| limit.is_selected)
    }
}

struct Storing {
    is_flat: bool,
}

impl Verb for Storing {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let output = |source: &Graph| Output {
            is_flat: self.is_flat,
            ..operands.for_each(source.element())
        };
        Ok(operands.all().map(output).collect())
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        inputs.sources().zip(places).try_for_each(|(source, place)| source.store(job, &place.view))
    }
}
