//! Puts elements at their places in a copy of another array, or in that array itself.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Built, Call, Division, Extent, Graph, Inputs, Limits, Lines, Mapping, NO_PLACE, Operands,
    Output, Placing, RawSource, Verb, check_fits, computed_with,
};
use wycl_runtime::internal::{
    Binding, ElementType, Job, Layout, RawArray, RawBuffer, RawView, ScalarType, Words,
    check_limit, elements_in, encode, is_slowest,
};
use wycl_runtime::{Element, Order, Queue, Result};

use crate::planner::Planner;
use crate::sort::Sorter;

/// Random writes to more than this miss a large GPU's cache. Reasoned from the 50 MB of an H200, and not measured.
const CACHED_BYTES: u64 = 32 << 20;
/// So the pairs are first sorted by so many of their places' highest bits. With 5, hand-written WGSL scattered 2^26 words
/// twice as fast on an H200.
const RANGE_BITS: u32 = 5;
/// With more places than this for each element, work on the elements alone is cheaper than a pass over the places.
const SPARSE: u64 = 16;

/// Whether so many bytes are too many to write at random. Devices with small bindings have small caches.
fn is_large(queue: &Queue, bytes: u64) -> bool {
    bytes > CACHED_BYTES.min(Limits::of(queue).binding_bytes / 4)
}

/// `base`, with `values` where `indices` say.
pub struct Scatter<'a> {
    pub base: &'a Graph,
    pub placing: Placing,
    /// They are `u32`s, as [`Placing::places`] takes them.
    pub indices: &'a Graph,
    /// They have the shape of the elements that the indices name.
    pub values: &'a Graph,
    /// Whether no two indices name one element. Otherwise the last wins.
    pub are_distinct: bool,
}

impl Scatter<'_> {
    pub fn result(&self) -> Built {
        let Self { base, placing, indices, values, are_distinct } = *self;
        check_limit("elements in the output of a scatter", base.count(), u64::from(NO_PLACE) - 1)?;
        let values = values.guarded(&indices.formula("x != 0xffffffffu", ScalarType::Bool).0?)?;
        let places_of = |indices: &Graph| placing.places(base, indices, values.shape());
        if let Placing::Slices(axis) = placing
            && values.count() > indices.count()
        {
            let indices = if are_distinct {
                indices.clone()
            } else {
                last_of_equal(indices, base.shape()[axis])?
            };
            return put(base, &places_of(&indices)?, &values, Putting::Elements);
        }
        let (mut places, mut values) = (places_of(indices)?, values.clone());
        let is_dense = places.count() * SPARSE >= base.count();
        if is_dense
            && is_large(base.queue(), base.count() * u64::from(base.element().size))
            && can_sort(&places, &values)
        {
            let bits = u64::BITS - (base.count() - 1).leading_zeros();
            let sorter = Sorter {
                compared: Some(bits.saturating_sub(RANGE_BITS)..bits),
                ..Sorter::default()
            };
            let pairs =
                Call::new(Operands { others: vec![values], ..Operands::of(places) }, sorter);
            (places, values) = (pairs.output(0)?, pairs.output(1)?);
        }
        if !are_distinct {
            places = last_of_equal(&places, base.count())?;
        }
        put(base, &places, &values, Putting::Elements)
    }
}

fn can_sort(places: &Graph, values: &Graph) -> bool {
    let has_no_gaps =
        |own: &Graph| own.limit().is_none_or(|limit| is_slowest(own.shape(), limit.axis));
    check_fits(places.queue(), places.count(), values.element().size.max(4)).is_ok()
        && has_no_gaps(places)
        && has_no_gaps(values)
}

/// One `u32` for all elements of `shape`.
pub(crate) fn filled(queue: &Queue, shape: &[u64], word: u32) -> Built {
    Mapping::own(queue, "word", ScalarType::U32, None).knowing("word", word).broadcast(shape).0
}

/// `places` below `end`, with [`NO_PLACE`] for each that a later one repeats.
fn last_of_equal(places: &Graph, end: u64) -> Built {
    let (queue, word) = (places.queue(), ScalarType::U32);
    if places.count() * SPARSE < end && is_large(queue, 4 * end) && can_sort(places, places) {
        let call = Call::new(
            Operands::of(places.clone()),
            Sorter { indices: Some(word.into()), ..Sorter::default() },
        );
        let sorted = call.output(0)?;
        let body = "select(x, 0xffffffffu, index.lo + 1u < len && sorted_load(index.lo + 1u) == x)";
        let kept =
            sorted.formula(body, word).knowing_len("len", &sorted, 0).looking_up("sorted", &sorted);
        let none = filled(queue, places.shape(), NO_PLACE)?.limited_like(places)?;
        return put(&none, &call.output(1)?, &kept.0?, Putting::Elements);
    }
    let lasts = put(&filled(queue, &[end], 0)?, places, &places.places()?, Putting::Greatest)?;
    places
        .formula("select(0xffffffffu, x, last == index.lo)", word)
        .with("last", &lasts.gathered(places, None)?)
        .0
}

fn put(base: &Graph, places: &Graph, values: &Graph, how: Putting) -> Built {
    let pair = ElementType::compact_tuple([u32::element_type(), values.element()]);
    let pairs = places.formula("Value(x, element)", pair).with("element", values).0?;
    Call::new(Operands { base: Some(base.clone()), ..Operands::of(pairs) }, how).output(0)
}

/// The verb whose source has pairs of a row-major place in its base and an element, by `sort/place.wgsl`.
#[derive(Clone, Copy, PartialEq, Hash)]
enum Putting {
    /// No two have the same place.
    Elements,
    /// A place keeps the greatest `u32`.
    Greatest,
}

impl Verb for Putting {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let base = operands.base.as_ref().expect("it has a base");
        let extent = base.limit().map_or(Extent::Whole, |limit| Extent::OfBase(limit.axis));
        Ok(vec![Output { extent, ..Output::whole(base.element(), base.shape().to_vec()) }])
    }

    fn works_in_place(&self, inputs: &Inputs, place: &RawView) -> Result<bool> {
        Ok(inputs.is_base(place))
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (output, mut source) = (&places[0].view, inputs.source);
        let (count, all_axes) = (source.shape.iter().product(), vec![true; source.shape.len()]);
        if count == 0 {
            return Ok(());
        }
        if source.reads(&output.storage) {
            let copy =
                job.scratch(source.element(), count)?.view(&source.shape, Order::RowMajor)?;
            source.store(job, &copy)?;
            source = RawSource::from(copy).up_to(source.length.as_ref());
        }
        if let Some(buffer) = output.as_buffer().ok().filter(|buffer| buffer.len > 0) {
            return self.dispatch(job, &Lines::in_any_order(source, &all_axes)?, &buffer);
        }
        if let Some((source, span)) = within_span(&source, output)? {
            return self.dispatch(job, &Lines::in_any_order(source, &all_axes)?, &span);
        }
        let pairs = Lines::in_any_order(source, &all_axes)?;
        // With no place at all, the pairs are still read for their faults.
        let copy = job.scratch(output.element.clone(), output.layout.count().max(1))?;
        let shaped =
            copy.slice(..output.layout.count())?.view(&output.layout.shape, Order::RowMajor)?;
        job.on_own_writes(|job| RawSource::from(output.clone()).store(job, &shaped))?;
        self.dispatch(job, &pairs, &copy)?;
        RawSource::from(shaped).store(job, output)
    }
}

/// The buffer from the lowest element of `output` to its highest, and `pairs` with their places in that.
fn within_span(pairs: &RawSource, output: &RawView) -> Result<Option<(RawSource, RawBuffer)>> {
    let (layout, size) = (&output.layout, u64::from(output.element.size));
    let span = layout.span(output.element.size);
    let len = (span.end - span.start) / size;
    let is_on_grid = layout.strides.iter().all(|stride| stride.unsigned_abs().is_multiple_of(size));
    if !is_on_grid || !(1..NO_PLACE.into()).contains(&len) {
        return Ok(None);
    }
    let mut body = String::from("var rest = x._0; var place = axes[0].x; ");
    let mut axes = vec![[((layout.offset - span.start) / size) as u32, 0]];
    for (&len, &stride) in layout.shape.iter().zip(&layout.strides).rev() {
        body += &format!(
            "place += rest % axes[{0}].x * axes[{0}].y; rest /= axes[{0}].x; ",
            axes.len()
        );
        // A negative stride wraps around.
        axes.push([len as u32, (stride / size as i64) as u32]);
    }
    body += &format!("return Value(select(place, x._0, x._0 == {NO_PLACE}u), x._1);");
    let table = ElementType::array(<[u32; 2]>::element_type(), axes.len() as u32);
    let moved = computed_with(&body, pairs.element(), &[("x", pairs)], |own| {
        own.fixed_constant("axes", table, encode(&axes).into_owned())
    })?;
    let whole =
        Layout { offset: span.start, ..Layout::dense(&[len], Order::RowMajor, size as i64) };
    Ok(Some((moved, output.with(whole).as_buffer()?)))
}

impl Putting {
    fn dispatch(self, job: &mut Job, pairs: &Lines, output: &RawBuffer) -> Result<()> {
        let (planner, element) = (Planner::of(job.queue()), &output.element);
        let group_size = planner.group_size();
        let pipeline = pairs.pipeline(
            ("put", self, group_size, element),
            wycl_shaders::sort::PLACE,
            &|shader, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                let words = if self == Self::Greatest {
                    Words::Atomic
                } else {
                    Words::for_storing(element)
                };
                let buffer = shader.bind("output".into(), words.item(), true);
                let store = match self {
                    Self::Elements => shader.storer(&buffer, words, element) + "(address, pair._1)",
                    Self::Greatest => format!("atomicMax(&{buffer}[address / 4u], pair._1)"),
                };
                kernel.push(format!(
                    "fn place_in(pair: op_Value) -> u32 {{ return pair._0; }}\n\
                 fn put(address: u32, pair: op_Value) {{ {store}; }}"
                ));
                Ok(())
            },
        )?;
        let each =
            elements_in(planner.limits.binding_bytes, output.stride, element.size).min(output.len);
        for part in pairs.boxes(&planner.limits)? {
            for first in (0..output.len).step_by(each as usize) {
                let window = output.slice(first..output.len.min(first + each))?;
                let binding =
                    Binding::covering(&window.storage, window.flat().layout.span(element.size));
                let division = Division {
                    groups: part.elements_each().div_ceil(group_size.into()),
                    ..Division::default()
                };
                pairs.dispatch(job, &pipeline, &part, division, |params, arguments| {
                    arguments.bind("output", binding.clone());
                    let params = params.word("first_place", first).word("places", window.len);
                    params.word("start", binding.local(window.offset)).word("stride", window.stride)
                })?;
            }
        }
        Ok(())
    }
}
