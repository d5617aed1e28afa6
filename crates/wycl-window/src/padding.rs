//! Gives a source its padding, as places that a mask leaves out.

use wycl_engine::internal::{Built, Call, Extent, Graph, Inputs, Operands, Output, Verb};
use wycl_runtime::internal::{ElementType, Job, RawArray};
use wycl_runtime::{Element, Result};

use crate::geometry::Slide;

/// Whether a window may reach past the elements of `source`.
pub(crate) fn needs_padding(source: &Graph, slides: &[Slide]) -> bool {
    let limited = source.limit().map(|limit| limit.axis);
    slides.iter().any(|slide| slide.before + slide.after > 0 || Some(slide.axis) == limited)
}

/// Pairs of an element of `source` and whether it counts.
pub(crate) fn pairs(source: &Graph, mask: Option<&Graph>) -> Built {
    let pair = ElementType::compact_tuple([source.element(), bool::element_type()]);
    match mask {
        Some(mask) => source.formula("Value(x, keeps)", pair).with("keeps", mask).0,
        None => source.formula("Value(x, true)", pair).0,
    }
}

/// Such `pairs`, with the padding of `slides`. A length on the device along one of those
/// becomes padding too.
pub(crate) fn padded(pairs: Graph, slides: &[Slide]) -> Built {
    Call::new(Operands::of(pairs), Padding(slides.into())).output(0)
}

struct Padding(Vec<Slide>);

impl Verb for Padding {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let mut output = Output { is_flat: false, ..operands.for_each(operands.source.element()) };
        for slide in &self.0 {
            output.shape[slide.axis] = slide.padded(output.shape[slide.axis]);
            if output.extent == Extent::Kept(slide.axis) {
                output.extent = Extent::Whole;
            }
        }
        Ok(vec![output])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let mut inner = places[0].view.clone();
        job.clear(&inner.as_buffer()?)?;
        for &Slide { axis, before, .. } in &self.0 {
            inner.layout =
                inner.layout.slice(axis, before..before + inputs.source.shape[axis], 1)?;
        }
        inputs.source.store(job, &inner)
    }
}
