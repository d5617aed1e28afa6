//! A reduction by key for any operator: a stable sort of the keys, and then a reduction over the segments of equal ones.

use wycl_engine::internal::{
    Destination, Limits, Lines, MAX_INPUTS, RawSource, Spec, Table, check_fits, computed, dispatch,
};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{Arguments, Job, Length, RawBuffer, RawView, Runtime, element_count};
use wycl_runtime::{Element, Result};
use wycl_shaders::keyed as wgsl;
use wycl_sort::internal::{Keys, Pairs, Take, Values};

use super::request::KeyedRequest;
use crate::planner::Planner;

/// The bytes of the elements that are brought into order at once, unless one line has more.
const BATCH_BYTES: u64 = 256 << 20;

pub(super) struct Sorted<'a> {
    request: &'a KeyedRequest,
    /// Each is one row. A key that names no group is the number of groups.
    keys: Table,
    tags: Table,
    length: Option<Length>,
}

impl<'a> Sorted<'a> {
    /// Appends the sort of a source of `words`.
    pub(super) fn new(job: &mut Job, request: &'a KeyedRequest, words: RawSource) -> Result<Self> {
        let (len, word) = (element_count(&words.shape)?, u32::element_type);
        let (keys, tags) =
            (Table::scratch(job, word(), 1, len)?, Table::scratch(job, word(), 1, len)?);
        let length =
            words.length.as_ref().map(|length| length.flattened(job, &words.shape)).transpose()?;
        if len > 0 {
            let groups = job.word(request.groups as u32)?;
            let mut stored = words.clone();
            let lines = Lines::new(words.clone(), &vec![true; words.shape.len()])?;
            if words.views.len() == MAX_INPUTS || !lines.reach_whole_lines(&Limits::of(job.queue()))
            {
                stored = lines.copied(job)?;
            }
            let bounded =
                computed("min(x, groups)", word(), &[("x", &stored), ("groups", &groups.into())])?;
            let pairs = Pairs {
                lines: &Lines::new(bounded, &vec![true; words.shape.len()])?,
                keys: &Keys::of_words(0..u64::BITS - request.groups.leading_zeros()),
                values: Values::Tags,
                sorted_keys: Some(&keys),
                sorted_values: Some(&tags),
            };
            pairs.sort(job)?;
        }
        Ok(Self { request, keys, tags, length })
    }

    /// Appends the reduction of `source`, for some of its lines at a time.
    pub(super) fn reduce(&self, job: &mut Job, source: RawSource, output: &RawView) -> Result<()> {
        let KeyedRequest { operator, groups, first_index, .. } = self.request;
        let is_group_axis: Vec<_> = (0..output.layout.shape.len()).map(|axis| axis == 0).collect();
        let results = Destination::new(job, &output.clone().into(), &is_group_axis, |_| true)?;
        if output.layout.count() == 0 {
            return Ok(());
        }
        let (element, len) = (source.element(), self.tags.columns());
        let room = BATCH_BYTES.min(Limits::of(job.queue()).binding_bytes);
        let line_bytes = (len * u64::from(element.size.max(4)))
            .max((groups + 1) * u64::from(operator.output.size.max(8)));
        let whole = RawView { element: element.clone(), ..output.clone() };
        let batches = Lines::new(source.as_bits(&whole).0, &self.request.is_keyed)?
            .batches((room / line_bytes).max(1));

        let most = batches[0].1.count();
        check_fits(job.queue(), most * len, element.size)?;
        let gathered = job.scratch(element, most * len)?;
        let places = operator
            .uses_index
            .then(|| job.scratch(u32::element_type(), most * len))
            .transpose()?;
        let (offsets, folded) =
            (self.offsets(job, most)?, job.scratch(operator.output.clone(), most * (groups + 1))?);
        for (numbers, from) in batches {
            let (lines, segments) = (from.count(), from.count() * (groups + 1));
            let rows = |all: &RawBuffer| Table::dense(&all.slice(..lines * len)?, lines, len);
            let (elements, indices) = (rows(&gathered)?, places.as_ref().map(rows).transpose()?);
            let tags = Table {
                view: self.tags.view.with(self.tags.view.layout.broadcast(&[lines, len])?),
            };
            if len > 0 {
                Take {
                    from: &from,
                    tags: &tags,
                    elements: &elements,
                    indices: indices.as_ref(),
                    filler: None,
                }
                .encode(job)?;
            }

            let flat =
                |all: &RawBuffer| all.slice(..lines * len).map(|own| RawSource::from(own.flat()));
            let request = match &places {
                Some(places) => {
                    with_indices(&flat(&gathered)?, &flat(places)?, operator, *first_index)?
                }
                None => Request::new(flat(&gathered)?, operator.clone()),
            };
            let folded = folded.slice(..segments)?;
            request.over_segments(offsets.slice(..=segments)?).encode(job, &folded.flat())?;
            let of_groups = Table::dense(&folded, lines, groups + 1)?.only_columns(0..*groups)?;
            RawSource::from(of_groups.view).store(job, &results.table.only_rows(numbers)?.view)?;
        }
        results.finish(job)
    }

    /// The offsets of the segments of so many `lines`.
    fn offsets(&self, job: &mut Job, lines: u64) -> Result<RawBuffer> {
        let (segments_each, group_size) =
            (self.request.groups + 1, Planner::of(job.queue()).group_size());
        let count = lines * segments_each + 1;
        check_fits(job.queue(), count, 4)?;
        let (offsets, length) = (job.scratch(u32::element_type(), count)?, self.length.as_ref());
        let pipeline = job.queue().pipeline(
            ("starts of groups", group_size, length.is_some()),
            wgsl::STARTS,
            &|shader, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                Length::declare(length, shader, kernel);
                Ok(())
            },
        )?;
        dispatch(job, &pipeline, count.div_ceil(group_size.into()), |params| {
            let mut arguments = Arguments::default();
            arguments.bind("keys", self.keys.binding());
            arguments.bind("offsets", offsets.covering());
            length.iter().for_each(|length| length.bind(&mut arguments));
            Ok((
                params
                    .word("len", self.keys.columns())
                    .word("segments_each", segments_each)
                    .word("lines", lines),
                arguments,
            ))
        })?;
        Ok(offsets)
    }
}

/// The reduction of `elements` by an `operator` that sees `first_index` plus each one's word of `places` as its index.
pub(crate) fn with_indices(
    elements: &RawSource,
    places: &RawSource,
    operator: &Spec,
    first_index: u64,
) -> Result<Request> {
    let operator = operator.indexed(first_index)?;
    let pairs =
        computed("Value(x, place)", operator.value.clone(), &[("x", elements), ("place", places)])?;
    Ok(Request::new(pairs, operator))
}
