//! Checks a sort, and brings its sources and outputs to the forms that [`Pairs`] takes.

use std::ops::Range;

use wycl_engine::internal::{
    Destination, Length, Lines, MAX_IN_DISPATCH, RawSource, Table, Verb, Written, as_integers,
    axes_within, check_fits, declare_idle,
};
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{ElementType, Job, RawView, Runtime, check_limit, element_count};
use wycl_runtime::{Element, Error, Queue, Result};

use super::pairs::{Pairs, Values};
use crate::keys::{Keys, bits_of, bits_type, scalar_of};
use crate::planner::Planner;
use crate::segments::{Tags, checked_bounds, count_segments};
use crate::take::Take;

/// What a sort gives in the order of its keys, besides those.
#[derive(Clone)]
pub enum Carried {
    /// The keys' indices, as integers of this type.
    Indices(ElementType),
    /// The elements of a source with the keys' shape.
    Values(RawSource),
}

/// A sort, before it has places for its results. Those are the keys if it `gives_keys`, and then what it carries.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct SortRequest {
    pub keys: RawSource,
    pub gives_keys: bool,
    pub carried: Option<Carried>,
    /// With none, the source is flattened in row-major order.
    pub axis: Option<i32>,
    pub offsets: Option<Offsets>,
    pub is_descending: bool,
    /// The bits of a key that count.
    pub compared: Range<u32>,
}

/// A sort's sources and outputs as its job sees them.
struct Checked {
    keys: Keys,
    /// The bits of the keys.
    lines: Lines,
    values: Option<RawSource>,
    /// Both have the keys' shape.
    sorted_keys: Option<RawView>,
    carried: Option<RawView>,
}

impl SortRequest {
    /// The ascending sort of all of `keys`, which are scalars.
    pub fn new(keys: RawSource) -> Self {
        let compared = Keys::ascending(scalar_of(&keys)).compared;
        Self {
            keys,
            gives_keys: true,
            carried: None,
            axis: None,
            offsets: None,
            is_descending: false,
            compared,
        }
    }

    /// Appends a sort of a whole source into scratch memory, and returns each output as a source of rank 1.
    pub fn into_scratch(self, job: &mut Job) -> Result<Vec<RawSource>> {
        let count = element_count(&self.output_shape()?)?;
        let scratch = |element| job.scratch(element, count).map(|buffer| buffer.flat());
        let outputs =
            self.output_elements().into_iter().map(scratch).collect::<Result<Vec<_>>>()?;
        let mut length = None;
        if let Some((slices, shape)) = self.encode(job, &outputs)?.up_to {
            length = Some(slices.times(job, count / shape[slices.axis].max(1))?);
        }
        let source = |output: RawView| {
            let mut source = RawSource::from(output);
            source.length.clone_from(&length);
            source
        };
        Ok(outputs.into_iter().map(source).collect())
    }

    fn values(&self) -> Option<&RawSource> {
        if let Some(Carried::Values(values)) = &self.carried { Some(values) } else { None }
    }

    fn sources(&self) -> impl Iterator<Item = &RawSource> {
        [&self.keys].into_iter().chain(self.values())
    }

    fn is_within(&self) -> Result<Vec<bool>> {
        axes_within(self.keys.shape.len(), self.axis.as_ref().map(std::slice::from_ref))
    }

    fn checked(&self, job: &mut Job, outputs: &[RawView]) -> Result<Checked> {
        let mut shaped = Vec::new();
        for output in outputs {
            let output =
                RawView { layout: output.layout.reshape(&self.keys.shape)?, ..output.clone() };
            self.sources().try_for_each(|source| source.sharing(&output).map(drop))?;
            shaped.push(output);
        }
        let carried = shaped.pop_if(|_| self.carried.is_some());
        let sorted_keys =
            shaped.pop().map(|keys| RawView { element: bits_type(keys.element.size), ..keys });

        let mut bits = bits_of(&self.keys)?;
        bits.length =
            Length::common(bits.length, self.values().and_then(|values| values.length.clone()))?;
        let mut lines = Lines::new(bits.checked(job)?.into_owned(), &self.is_within()?)?;
        if !lines.reach_whole_lines(&Planner::of(job.queue()).limits) {
            lines = lines.over(lines.copied(job)?)?;
        }
        let keys = Keys {
            scalar: scalar_of(&self.keys),
            is_descending: self.is_descending,
            compared: self.compared.clone(),
        };
        Ok(Checked { keys, lines, values: self.values().cloned(), sorted_keys, carried })
    }

    /// The places of both outputs. Kernels write one that shares a buffer with a source only if they
    /// `finish_reading_first`, and one that has its lines interleaved only if those are short.
    fn destinations(
        &self,
        job: &mut Job,
        sort: &Checked,
        finish_reading_first: bool,
    ) -> Result<[Option<Destination>; 2]> {
        let is_long =
            Pairs::passes(&Planner::of(job.queue()), sort.lines.len(), &sort.keys).is_some();
        let length = sort.lines.source.length.as_ref();
        let mut destination = |output: Option<&RawView>, other: Option<&RawView>| {
            let suits = |table: &Table| {
                let (storage, strides) = (&table.view.storage, &table.view.layout.strides);
                let is_interleaved = table.rows() > 1 && strides[0].abs() < strides[1].abs();
                let is_read = self.sources().any(|source| source.reads(storage));
                let is_shared = other.is_some_and(|other| other.storage.aliases(storage));
                !(is_read && !finish_reading_first || is_shared || is_long && is_interleaved)
            };
            output
                .map(|output| Destination::new(job, output, length, &sort.lines.is_within, suits))
                .transpose()
        };
        let keys = sort.sorted_keys.as_ref();
        Ok([destination(keys, None)?, destination(sort.carried.as_ref(), keys)?])
    }

    /// Appends a sort of lines, which moves the values itself if they are words in a table.
    fn encode_lines(&self, job: &mut Job, sort: &Checked) -> Result<[Option<Destination>; 2]> {
        let Checked { keys, lines, values, .. } = sort;
        let is_words = |values: &&RawSource| {
            !values.is_fused() && values.texture_width().is_none() && values.element().size == 4
        };
        let words = values
            .as_ref()
            .filter(is_words)
            .and_then(|values| Table::of(&values.views[0], &lines.is_within));
        let taken = values.as_ref().filter(|_| words.is_none());
        if let Some(values) = values.as_ref().filter(|_| words.is_some()) {
            job.reads(&values.views[0], Length::bound(lines.source.length.as_ref()));
        }
        let passes = Pairs::passes(&Planner::of(job.queue()), lines.len(), keys);
        let places = self.destinations(
            job,
            sort,
            taken.is_none() && passes.is_some_and(|passes| passes % 2 == 0),
        )?;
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
        sort: &Checked,
        offsets: &Offsets,
    ) -> Result<[Option<Destination>; 2]> {
        let Checked { keys, lines, values, .. } = sort;
        let bounds = &checked_bounds(job, offsets, &lines.source)?;
        let row = Table::scratch(job, u32::element_type(), 1, lines.len())?;
        Pairs { lines, keys, values: Values::Tags, sorted_keys: None, sorted_values: Some(&row) }
            .sort(job)?;
        let mut tags = Tags { row, length: lines.source.length.as_ref(), bounds };
        tags.group(job)?;

        let places = self.destinations(job, sort, false)?;
        if let Some(sorted_keys) = &places[0] {
            take(job, lines, &lines.source, &tags.row, &sorted_keys.table)?;
        }
        match (&places[1], values) {
            (Some(carried), Some(values)) => take(job, lines, values, &tags.row, &carried.table)?,
            (Some(carried), None) => {
                let (indices, output) = (
                    lines
                        .over(tags.indices(job)?.unfolded(&self.keys.shape, &[true])?.into())?
                        .source,
                    &carried.table,
                );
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

impl Verb for SortRequest {
    fn queue(&self) -> &Queue {
        &self.keys.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        let (shape, count) = (&self.keys.shape, element_count(&self.keys.shape)?);
        self.is_within()?;
        self.offsets
            .iter()
            .try_for_each(|offsets| count_segments(offsets, &self.keys).map(drop))?;
        let (Range { start, end }, bits) = (self.compared.clone(), 8 * self.keys.element().size);
        if start > end || end > bits {
            let cause =
                format!("is {start}..{end}, which does not lie within the {bits} bits of a key");
            return Err(Error::InvalidArgument { name: "the range of bits", cause });
        }
        if let Some(values) = self.values() {
            self.queue().check_owns(&values.queue)?;
            if values.shape != *shape {
                let (input, expected, found) =
                    ("the source of the values".into(), shape.clone(), values.shape.clone());
                return Err(Error::InvalidShape { input, expected, found });
            }
        }
        check_limit("elements in a sort", count, MAX_IN_DISPATCH)?;
        let mut elements = self.output_elements().into_iter().chain([self.keys.element()]);
        elements.try_for_each(|element| check_fits(self.queue(), count, element.size))?;
        Ok(if self.axis.is_some() { shape.clone() } else { vec![count] })
    }

    fn output_elements(&self) -> Vec<ElementType> {
        let carried = self.carried.iter().map(|carried| match carried {
            Carried::Indices(element) => element.clone(),
            Carried::Values(values) => values.element(),
        });
        self.gives_keys.then(|| self.keys.element()).into_iter().chain(carried).collect()
    }

    fn has_length(&self) -> bool {
        self.sources().any(|source| source.length.is_some())
    }

    fn also_takes(&self, shape: &[u64]) -> bool {
        shape == self.keys.shape
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let sort = self.checked(job, outputs)?;
        let length = sort.lines.source.length.as_ref();
        let places = match &self.offsets {
            offsets if self.keys.shape.contains(&0) => {
                offsets.iter().try_for_each(|offsets| {
                    checked_bounds(job, offsets, &sort.lines.source).map(drop)
                })?;
                declare_idle(job, self.sources())?;
                self.destinations(job, &sort, true)?
            }
            Some(offsets) => self.encode_segments(job, &sort, offsets)?,
            None => self.encode_lines(job, &sort)?,
        };
        places.into_iter().flatten().try_for_each(|place| place.finish(job))?;
        Ok(Written::new(length.cloned(), &self.keys.shape))
    }
}
