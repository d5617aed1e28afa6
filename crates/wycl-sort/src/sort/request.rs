//! The verb `sort`: it checks a sort, and brings its sources and outputs to the forms that [`Pairs`] takes.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::ops::Range;
use std::sync::Arc;

use wycl_engine::internal::{
    Built, Call, Destination, Graph, Grouping, Inputs, Lines, MAX_IN_DISPATCH, Offsets, Operands,
    Output, RawSource, Table, Verb, as_integers, check_fits,
};
use wycl_runtime::internal::{
    ElementType, Job, Length, RawArray, RawView, check_limit, element_count,
};
use wycl_runtime::{Element, Error, Result};
use wycl_scan::internal::{Gives, selected};

use super::pairs::{Pairs, Values};
use crate::keys::{Keys, bits_of, bits_type};
use crate::planner::Planner;
use crate::segments::{Tags, checked_bounds};
use crate::take::Take;

/// It gives the keys, and then what it carries: its other source, or else any indices.
#[derive(Clone, Default)]
pub struct Sorter {
    pub drops_keys: bool,
    pub indices: Option<ElementType>,
    pub is_descending: bool,
    /// The bits of a key that count, unless all do.
    pub compared: Option<Range<u32>>,
}

impl Verb for Sorter {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let (keys, count) = (operands.source.element(), element_count(operands.source.shape())?);
        let (Range { start, end }, bits) =
            (self.compared.clone().unwrap_or_default(), 8 * keys.size);
        if start > end || end > bits {
            let cause =
                format!("is {start}..{end}, which does not lie within the {bits} bits of a key");
            return Err(Error::InvalidArgument { name: "the range of bits", cause });
        }
        operands.check_others("the source of the values")?;
        check_limit("elements in a sort", count, MAX_IN_DISPATCH)?;
        let carried = operands.others.first().map(Graph::element).or(self.indices.clone());
        let elements = Vec::from_iter([keys].into_iter().chain(carried));
        let queue = operands.source.queue();
        elements.iter().try_for_each(|element| check_fits(queue, count, element.size))?;
        let given = elements.into_iter().skip(self.drops_keys.into());
        Ok(given.map(|element| operands.for_each(element)).collect())
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let mut lines = Lines::new(bits_of(&inputs.source)?, &inputs.is_within()?)?;
        if !lines.reach_whole_lines(&Planner::of(job.queue()).limits) {
            lines = lines.over(lines.copied(job)?)?;
        }
        let all = Keys::ascending(inputs.source.scalar());
        let compared = self.compared.clone().unwrap_or(all.compared);
        let mut sorted_keys = places.first().filter(|_| !self.drops_keys).cloned();
        let carried = places.get(usize::from(!self.drops_keys));
        sorted_keys
            .iter_mut()
            .for_each(|keys| keys.view.element = bits_type(keys.view.element.size));
        let keys = Keys { is_descending: self.is_descending, compared, ..all };
        let values = inputs.others.first();
        let sort = SortRequest { inputs: &inputs, keys, lines, values, sorted_keys, carried };
        let places = match inputs.grouping.offsets() {
            offsets if inputs.source.shape.contains(&0) => {
                return offsets.iter().try_for_each(|offsets| {
                    checked_bounds(job, offsets, &inputs.source).map(drop)
                });
            }
            Some(offsets) => sort.encode_segments(job, offsets)?,
            None => sort.encode_lines(job)?,
        };
        places.into_iter().flatten().try_for_each(|place| place.finish(job))
    }

    /// A whole sort takes a selection. Lines are sorted by key, and then by whether the mask leaves an element out.
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let (Some(mask), keys) = (&operands.mask, &operands.source) else { return Ok(None) };
        self.outputs(operands)?;
        let with = |source: &Graph, others: &[Graph]| Operands {
            source: source.clone(),
            mask: None,
            others: others.into(),
            ..operands.clone()
        };
        let carrying = Self { indices: None, ..self.clone() };
        if matches!(operands.grouping, Grouping::Whole) {
            let indices = self.indices.as_ref().and_then(ElementType::scalar).map(Gives::Indices);
            let indices = indices.map(|gives| selected(keys, mask, gives));
            let values = operands.others.iter().map(|own| selected(own, mask, Gives::Elements));
            let carried = values.chain(indices).collect::<Built<Vec<_>>>()?;
            return Ok(Some(Call::new(
                with(&selected(keys, mask, Gives::Elements)?, &carried),
                carrying,
            )));
        }
        // Each array moves by itself, which keeps its bits.
        let moving = |keys: &Graph, moved: Graph, sort: &Self| {
            Call::new(with(keys, &[moved]), Self { drops_keys: true, ..sort.clone() }).output(0)
        };
        let is_left_out =
            Graph::computed("!keeps", mask.element(), &[("x", keys), ("keeps", mask)])?;
        let is_left_out = moving(keys, is_left_out, &carrying)?;
        let by_key = Call::new(with(keys, &operands.others), self.clone());
        let by_mask = |n| moving(&is_left_out, by_key.output(n)?, &Self::default());
        let sorted = (0..by_key.outputs()?.len()).map(by_mask).collect::<Built<Vec<_>>>()?;
        Ok(Some(Call::storing_all(with(&sorted[0], &sorted[1..]).by(Grouping::Whole))))
    }

    /// Lines keep the elements that a mask leaves out.
    fn counted(&self, operands: &Operands) -> Built<Option<Graph>> {
        Ok(operands.mask.clone().filter(|_| matches!(operands.grouping, Grouping::Whole)))
    }

    fn works_in_place(&self, inputs: &Inputs, place: &RawView) -> Result<bool> {
        inputs.sources().try_for_each(|source| source.sharing(place).map(drop)).map(|()| true)
    }
}

/// A sort as its kernels take it.
struct SortRequest<'a> {
    inputs: &'a Inputs,
    keys: Keys,
    /// The bits of the keys.
    lines: Lines,
    values: Option<&'a RawSource>,
    sorted_keys: Option<RawArray>,
    carried: Option<&'a RawArray>,
}

impl SortRequest<'_> {
    /// The places of both outputs. Kernels write one that shares a buffer with a source only if they
    /// `finish_reading_first`, and one that has its lines interleaved only if those are short.
    fn destinations(
        &self,
        job: &mut Job,
        finish_reading_first: bool,
    ) -> Result<[Option<Destination>; 2]> {
        let is_long =
            Pairs::passes(&Planner::of(job.queue()), self.lines.len(), &self.keys).is_some();
        let mut destination = |output: Option<&RawArray>, other: Option<&RawArray>| {
            let suits = |table: &Table| {
                let (storage, strides) = (&table.view.storage, &table.view.layout.strides);
                let is_interleaved = table.rows() > 1 && strides[0].abs() < strides[1].abs();
                let is_shared = other.is_some_and(|other| other.view.storage.aliases(storage));
                !(self.inputs.reads(storage) && !finish_reading_first
                    || is_shared
                    || is_long && is_interleaved)
            };
            output
                .map(|output| Destination::new(job, output, &self.lines.is_within, suits))
                .transpose()
        };
        let keys = self.sorted_keys.as_ref();
        Ok([destination(keys, None)?, destination(self.carried, keys)?])
    }

    /// Appends a sort of lines, which moves the values itself if they are words in a table.
    fn encode_lines(&self, job: &mut Job) -> Result<[Option<Destination>; 2]> {
        let Self { keys, lines, values, .. } = self;
        let is_words = |values: &&RawSource| {
            !values.is_fused() && values.texture_width().is_none() && values.element().size == 4
        };
        let words = values
            .filter(is_words)
            .and_then(|values| Table::of(&values.views[0], &lines.is_within));
        let taken = values.filter(|_| words.is_none());
        if let Some(values) = values.filter(|_| words.is_some()) {
            job.reads(&values.views[0], Length::bound(lines.source.length.as_ref()));
        }
        let passes = Pairs::passes(&Planner::of(job.queue()), lines.len(), keys);
        let places = self
            .destinations(job, taken.is_none() && passes.is_some_and(|passes| passes % 2 == 0))?;
        let [sorted_keys, carried] =
            places.each_ref().map(|place| place.as_ref().map(|place| &place.table));

        let tags = taken
            .map(|_| Table::scratch(job, u32::element_type(), lines.count(), lines.len()))
            .transpose()?;
        let values =
            words.as_ref().map_or(carried.map_or(Values::None, |_| Values::Tags), Values::Read);
        Pairs { lines, keys, values, sorted_keys, sorted_values: tags.as_ref().or(carried) }
            .sort(job)?;
        if let Some(((taken, tags), carried)) = taken.zip(tags).zip(carried) {
            take(job, lines, taken, &tags, carried)?;
        }
        Ok(places)
    }

    /// Appends a sort of all tags by key, and then one by segment. That takes as long however the lengths vary.
    fn encode_segments(
        &self,
        job: &mut Job,
        offsets: &Offsets,
    ) -> Result<[Option<Destination>; 2]> {
        let Self { keys, lines, values, .. } = self;
        let bounds = &checked_bounds(job, offsets, &lines.source)?;
        let row = Table::scratch(job, u32::element_type(), 1, lines.len())?;
        Pairs { lines, keys, values: Values::Tags, sorted_keys: None, sorted_values: Some(&row) }
            .sort(job)?;
        let mut tags = Tags { row, length: lines.source.length.as_ref(), bounds };
        tags.group(job)?;

        let places = self.destinations(job, false)?;
        if let Some(sorted_keys) = &places[0] {
            take(job, lines, &lines.source, &tags.row, &sorted_keys.table)?;
        }
        match (&places[1], values) {
            (Some(carried), Some(values)) => take(job, lines, values, &tags.row, &carried.table)?,
            (Some(carried), None) => {
                let indices = lines
                    .over(tags.indices(job)?.unfolded(&lines.source.shape, &[true])?.into())?
                    .source;
                let output = &carried.table;
                let widened = as_integers(&indices, &output.view.element)?;
                widened.store(job, &output.unfolded(&indices.shape, &lines.is_within)?)?;
            }
            (None, _) => {}
        }
        Ok(places)
    }
}

/// Appends the copy of the elements of `source` that `tags` names.
fn take(
    job: &mut Job,
    lines: &Lines,
    source: &RawSource,
    tags: &Table,
    elements: &Table,
) -> Result<()> {
    let from = &lines.over(source.as_bits(&elements.view).0)?;
    Take { from, tags, elements, indices: None, filler: None }.encode(job)
}
