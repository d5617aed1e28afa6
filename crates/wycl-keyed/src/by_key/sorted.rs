//! A reduction by key for any operator: a stable sort of the keys, and then a reduction over the segments of equal ones.

use wycl_engine::internal::{
    Destination, Limits, Lines, MAX_INPUTS, RawSource, Spec, Table, check_fits, computed,
    computed_with, dispatch,
};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{
    Arguments, Job, Length, RawBuffer, RawView, Runtime, ScalarType, element_count,
};
use wycl_runtime::{Element, Result};
use wycl_shaders::keyed as wgsl;
use wycl_sort::internal::{Keys, Pairs, Take, Values, bits_type};

use super::request::KeyedRequest;
use crate::planner::Planner;

/// The bytes of the elements that are brought into order at once, unless one line has more.
const BATCH_BYTES: u64 = 256 << 20;

pub(super) struct Sorted<'a> {
    request: &'a KeyedRequest,
    /// Each is one row. A key that names no group is the number of groups.
    pub(super) keys: Table,
    pub(super) values: Table,
    length: Option<Length>,
}

impl KeyedRequest {
    /// Whether the sort can carry the elements of `lines` themselves, so that none is read at random.
    pub(super) fn carries(&self, lines: &Lines) -> bool {
        let element = lines.source.element();
        lines.count() == 1
            && lines.len() * self.groups > 0
            && self.is_keyed.iter().all(|&is| is)
            && !self.operator.uses_index
            && element.scalar().is_some_and(|scalar| scalar.size() >= 4)
    }

    /// An element of two words has its first beside the key.
    pub(super) fn encode_carried(
        &self,
        job: &mut Job,
        lines: &Lines,
        words: RawSource,
        output: &RawView,
    ) -> Result<()> {
        let (element, word) = (lines.source.element(), u32::element_type);
        let mut source = lines.source.clone();
        if source.is_fused()
            || source.texture_width().is_some()
            || Table::of(&source.views[0], &self.is_keyed).is_none()
        {
            check_fits(job.queue(), lines.len(), element.size)?;
            source = lines.copied(job)?;
        }
        job.reads(&source.views[0], Length::bound(source.length.as_ref()));
        let low = RawView { element: word(), ..source.views[0].clone() };
        let mut last = Table::of(&low, &self.is_keyed).expect("it is a table");
        last.view.layout.offset += u64::from(element.size) - 4;
        let sorted = Sorted::new(
            job,
            self,
            words,
            (element.size == 8).then(|| low.into()),
            Values::Read(&last),
        )?;

        let row = |table: &Table| table.view.reshaped(&[lines.len()]);
        let elements = match element.size {
            4 => RawView { element, ..row(&sorted.values)? }.into(),
            _ => {
                let body = if lines.source.scalar().is_signed_integer() {
                    "Value(key.y, i32(x))"
                } else {
                    "Value(key.y, x)"
                };
                computed(
                    body,
                    element,
                    &[("key", &row(&sorted.keys)?.into()), ("x", &row(&sorted.values)?.into())],
                )?
            }
        };
        let offsets = sorted.offsets(job, 1)?.slice(..=self.groups)?;
        Request::new(elements, self.operator.clone()).over_segments(offsets).encode(job, output)
    }
}

impl<'a> Sorted<'a> {
    /// Appends the sort of a source of `words`, whose values are their tags.
    pub(super) fn with_tags(
        job: &mut Job,
        request: &'a KeyedRequest,
        words: RawSource,
    ) -> Result<Self> {
        Self::new(job, request, words, None, Values::Tags)
    }

    /// The same with other `values`. Each key gets a second word from any source `beside` it.
    fn new(
        job: &mut Job,
        request: &'a KeyedRequest,
        mut words: RawSource,
        beside: Option<RawSource>,
        values: Values<'_>,
    ) -> Result<Self> {
        let (len, is_within) = (element_count(&words.shape)?, vec![true; words.shape.len()]);
        let (scalar, body) = match beside {
            Some(_) => (ScalarType::U64, "vec2(min(x, groups), beside)"),
            None => (ScalarType::U32, "min(x, groups)"),
        };
        let keys = Table::scratch(job, bits_type(scalar.size()), 1, len)?;
        let sorted_values = Table::scratch(job, u32::element_type(), 1, len)?;
        let length =
            words.length.as_ref().map(|length| length.flattened(job, &words.shape)).transpose()?;
        if len > 0 {
            let lines = Lines::new(words.clone(), &is_within)?;
            if words.views.len() == MAX_INPUTS || !lines.reach_whole_lines(&Limits::of(job.queue()))
            {
                words = lines.copied(job)?;
            }
            let inputs = Vec::from_iter(
                ["x", "beside"].into_iter().zip([&words].into_iter().chain(&beside)),
            );
            let bounded = computed_with(body, bits_type(scalar.size()), &inputs, |own| {
                own.fixed_constant(
                    "groups",
                    u32::element_type(),
                    (request.groups as u32).to_le_bytes().into(),
                )
            })?;
            let compared = 0..u64::BITS - request.groups.leading_zeros();
            let pairs = Pairs {
                lines: &Lines::new(bounded, &is_within)?,
                keys: &Keys { compared, ..Keys::ascending(scalar) },
                values,
                sorted_keys: Some(&keys),
                sorted_values: Some(&sorted_values),
            };
            pairs.sort(job)?;
        }
        Ok(Self { request, keys, values: sorted_values, length })
    }

    /// Appends the reduction of `source`, for some of its lines at a time.
    pub(super) fn reduce(&self, job: &mut Job, source: RawSource, output: &RawView) -> Result<()> {
        let KeyedRequest { operator, groups, first_index, .. } = self.request;
        let is_group_axis: Vec<_> = (0..output.layout.shape.len()).map(|axis| axis == 0).collect();
        let results = Destination::new(job, &output.clone().into(), &is_group_axis, |_| true)?;
        if output.layout.count() == 0 {
            return Ok(());
        }
        let (element, len) = (source.element(), self.values.columns());
        let room = BATCH_BYTES.min(Limits::of(job.queue()).binding_bytes);
        let line_bytes = (len * u64::from(element.size.max(4)))
            .max((groups + 1) * u64::from(operator.output.size.max(8)));
        let whole = RawView { element: element.clone(), ..output.clone() };
        // Between two lines lies a segment of the keys that name no group, on which an operator must not panic.
        let most = if operator.may_fault() { 1 } else { (room / line_bytes).max(1) };
        let batches = Lines::new(source.as_bits(&whole).0, &self.request.is_keyed)?.batches(most);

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
                view: self.values.view.with(self.values.view.layout.broadcast(&[lines, len])?),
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
            let wanted = folded.slice(..segments - 1)?;
            request.over_segments(offsets.slice(..segments)?).encode(job, &wanted.flat())?;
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
                    .word("key_words", self.keys.view.element.size / 4)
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
