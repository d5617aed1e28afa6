//! The different values of scalars: a sort, and then the first of each run.

use std::sync::Arc;

use wycl_engine::internal::{
    Built, Call, Inputs, Operands, Output, RawSource, Verb, as_integers, computed,
};
use wycl_runtime::internal::{ElementType, Job, Length, RawArray, ScalarType};
use wycl_runtime::{Element, Order, Result};
use wycl_scan::internal::{Gives, Selecting, selected};

use crate::sort::Sorter;

/// It gives the values, and then their `counts` if those have a type.
#[derive(Clone, Default)]
#[allow(missing_docs)]
pub struct Uniquing {
    pub counts: Option<ElementType>,
}

impl Verb for Uniquing {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let sorted = Sorter::default().outputs(operands)?.remove(0);
        let most = sorted.shape.iter().product();
        let elements = [sorted.element].into_iter().chain(self.counts.clone());
        Ok(elements.map(|element| Output::found(element, most)).collect())
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (source, word) = (&inputs.source, u32::element_type);
        let (all, shape) =
            (job.scratch(source.element(), source.shape.iter().product())?, source.shape.clone());
        let sorted =
            RawArray { view: all.view(&shape, Order::RowMajor)?, length: source.length.clone() };
        Sorter::default().encode(job, inputs, std::slice::from_ref(&sorted))?;
        let sorted = Inputs::of(sorted.flattened(job)?);
        #[cfg(not(target_family = "wasm"))]
        if let Some(counts) = &self.counts {
            let source = &sorted.source;
            let count = wycl_engine::internal::builtin::count_as(source.element(), counts.clone())?;
            if wycl_scan::internal::reduce_runs_in_one_pass(job, source, source, &count, places)? {
                return Ok(());
            }
        }
        Selecting::default().encode(job, sorted.clone(), &places[..1])?;
        let [_, RawArray { view: counts, length: Some(number) }] = places else { return Ok(()) };

        let (offsets, closed) =
            (job.scratch(word(), all.len + 1)?, Length::in_word(job.scratch(word(), 1)?, 0));
        let place = RawArray { view: offsets.flat(), length: Some(closed) };
        Selecting::run_offsets(ScalarType::U32).encode(job, sorted, &[place])?;
        let room = all.len.min(counts.layout.shape[0]);
        let [starts, ends] = [offsets.slice(..room)?, offsets.slice(1..=room)?]
            .map(|part| RawSource::from(part.flat()));
        let lens = computed("end - start", word(), &[("start", &starts), ("end", &ends)])?;
        let lens = as_integers(&lens, &counts.element)?;
        let number = job.on_own_writes(|job| number.checked(job, room))?;
        lens.up_to(Some(&number)).store(job, &counts.with(counts.layout.slice(0, 0..room, 1)?))
    }

    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let Some(mask) = &operands.mask else { return Ok(None) };
        let kept = Operands::of(selected(&operands.source, mask, Gives::Elements)?);
        Ok(Some(Call::new(Operands { origin: operands.origin, ..kept }, self.clone())))
    }
}
