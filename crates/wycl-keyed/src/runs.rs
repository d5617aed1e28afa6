//! Reductions over runs of equal keys: a selection of where the runs start, and a reduction over those segments.
//! Where the device looks back, one kernel of `wycl-scan` does all of that for most operators.

use std::marker::PhantomData;

use wycl_engine::internal::{
    Built, Destination, Draft, Inputs, Lines, Operands, Output, RawSource, Spec, Table, Verb,
    check_fits, endings, options,
};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{Copying, Job, Length, RawArray, ScalarType};
use wycl_runtime::{Element, Result};
use wycl_scan::internal::Selecting;
use wycl_sort::internal::Take;

use crate::by_key::with_indices;

/// It gives each run's first key, and its result by this operator.
#[derive(Clone)]
pub struct ByRuns(pub Spec);

impl Verb for ByRuns {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let (operator, keys) =
            (operands.masking(&self.0), operands.grouping.keys().expect("it has keys"));
        operator.check_size()?;
        operator.check_count(Some(1))?;
        Ok([keys.element(), operator.output.clone()]
            .map(|element| Output::found(element, keys.shape()[0]))
            .into())
    }

    fn encode(&self, job: &mut Job, mut inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (operator, word) = (&inputs.masked(&self.0)?, u32::element_type);
        let (source, keys) = (&inputs.source, inputs.grouping.keys().expect("it has keys"));
        #[cfg(not(target_family = "wasm"))]
        if wycl_scan::internal::reduce_runs_in_one_pass(job, keys, source, operator, places)? {
            return Ok(());
        }
        let (len, room) = (source.shape[0], places[0].view.layout.count().min(source.shape[0]));

        // The segments after the last run are empty. If the runs are too many, the selection says so.
        check_fits(job.queue(), room + 1, 4)?;
        let (offsets, closed) =
            (job.scratch(word(), room + 1)?, Length::in_word(job.scratch(word(), 1)?, 0));
        match &source.length {
            Some(length) => {
                let count = length.count.flat();
                RawSource::from(count.with(count.layout.broadcast(&[room + 1])?))
                    .store(job, &offsets.flat())?;
            }
            None => job.fill(&offsets, &(len as u32).to_le_bytes())?,
        }
        let starts = RawArray { view: offsets.flat(), length: Some(closed.clone()) };
        Selecting::run_offsets(ScalarType::U32).encode(job, Inputs::of(keys.clone()), &[starts])?;
        let runs = closed.copied(job, Copying::Sliced(1, u64::MAX))?;

        let folded = job.scratch(operator.output.clone(), room)?;
        let positions = RawSource::iota(job.queue(), &[len], ScalarType::U32)?;
        let request = match operator.uses_index {
            true => with_indices(source, &positions, operator, 0)?,
            false => Request::new(source.clone(), operator.never_empty()),
        };
        request.over_segments(offsets.clone()).encode(job, &folded.flat())?;
        let front = |RawArray { view, .. }: &RawArray| {
            view.layout.slice(0, 0..room, 1).map(|layout| view.with(layout))
        };
        let first_keys = RawArray { view: front(&places[0])?, length: Some(runs.clone()) };

        // The offsets after the last run name no key, so nothing is taken for them.
        let taken = Destination::new(job, &first_keys, &[true], |_| true)?;
        if room > 0 {
            let from = &Lines::new(keys.as_bits(&first_keys.view).0, &[true])?;
            let tags = &Table::dense(&offsets.slice(..room)?, 1, room)?;
            Take { from, tags, elements: &taken.table, indices: None, filler: None }.encode(job)?;
        }
        taken.finish(job)?;
        RawSource::from(folded.flat()).up_to(Some(&runs)).store(job, &front(&places[1])?)?;
        let found = places[0].length.as_ref().expect("it finds one");
        job.copy_length(&runs.count, &found.count, Copying::Plain)
    }

    fn skip_nan(&mut self, _: &mut Operands) -> Built<()> {
        self.0 = self.0.clone().skipping_nan();
        Ok(())
    }
}

/// The first key `K` and a result `O` for each run of equal keys, whose number is found on the device. Await it, send its
/// results elsewhere, or [split](RunReduction::split) it into sources.
///
/// A mask leaves out elements, and not their keys. Some of the work goes with the outputs' room, so outputs that are no
/// larger than needed are faster.
///
/// # Errors
/// Those of a [`Reduction`](wycl_reduce::Reduction), and [`InvalidShape`](wycl_runtime::Error::InvalidShape) unless the
/// source and the keys have rank 1 and the same length.
#[must_use = "a reduction runs only once its results are given a place"]
#[derive(Clone)]
pub struct RunReduction<K, O>(pub(crate) Draft<ByRuns>, pub(crate) PhantomData<fn() -> (K, O)>);

impl<K: Element, O: Element> RunReduction<K, O> {
    options!(mask, skip_nan);
}

endings!(RunReduction<K: Element, O: Element> gives two Prefix, keys: K, results: O);
