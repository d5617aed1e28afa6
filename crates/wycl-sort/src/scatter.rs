//! Puts elements at their places in a copy of another array, or in that array itself.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Built, Call, Division, Extent, Graph, Inputs, Limits, Lines, Mapping, NO_PLACE, Operands,
    Output, Placing, RawSource, Verb, check_fits, computed_with, recast,
};
use wycl_runtime::internal::{
    Binding, ElementType, Job, Kind, Layout, RawArray, RawBuffer, RawView, ScalarType, Shader,
    Words, check_limit, elements_in, encode, is_slowest,
};
use wycl_runtime::{Element, Order, Queue, Result};

use crate::planner::Planner;
use crate::sort::Sorter;

/// Random writes to more than this miss a large GPU's cache. On an H200, PyTorch's beat our sorted ones at 42 MB, and lost at 92 MB.
const CACHED_BYTES: u64 = 48 << 20;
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
    /// Whether so many `values` for so many `indices` are better sorted by their places first.
    pub fn may_sort(base: &Graph, placing: Placing, indices: u64, values: u64) -> bool {
        !(matches!(placing, Placing::Slices(_)) && values > indices)
            && values.saturating_mul(SPARSE) >= base.count()
            && is_large(base.queue(), base.count() * u64::from(base.element().size))
    }

    /// The type of a row-major place with one of `values`.
    pub fn pair_of(values: &Graph) -> ElementType {
        ElementType::compact_tuple([u32::element_type(), values.element()])
    }

    /// `base` with the elements of such `pairs`, of which no two have the same place. Any `wide` pairs move the same bytes as
    /// wider elements.
    pub fn of_pairs(base: &Graph, pairs: Graph, wide: Option<Graph>) -> Built {
        let operands = Operands {
            base: Some(base.clone()),
            others: Vec::from_iter(wide),
            ..Operands::of(pairs)
        };
        Call::new(operands, Putting::Elements).output(0)
    }

    pub fn result(&self) -> Built {
        let Self { base, placing, indices, values, are_distinct } = *self;
        check_limit("elements in the output of a scatter", base.count(), u64::from(NO_PLACE) - 1)?;
        let mut values = match values.may_fault() {
            true => values.guarded(&indices.formula("x != 0xffffffffu", ScalarType::Bool).0?)?,
            false => values.clone(),
        };
        if let Placing::Slices(axis) = placing
            && values.count() > indices.count()
        {
            let indices = if are_distinct {
                indices.clone()
            } else {
                last_of_equal(indices, base.shape()[axis], None)?
            };
            return put(base, &placing.places(base, &indices, values.shape())?, &values);
        }
        let mut places = placing.places(base, indices, values.shape())?;
        if Self::may_sort(base, placing, indices.count(), values.count())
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
        match are_distinct {
            true => put(base, &places, &values),
            false => {
                Self::of_pairs(base, last_of_equal(&places, base.count(), Some(&values))?, None)
            }
        }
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

/// `places` below `end`, with [`NO_PLACE`] for each that a later one repeats. With `values`, it gives pairs.
fn last_of_equal(places: &Graph, end: u64, values: Option<&Graph>) -> Built {
    let (queue, word) = (places.queue(), ScalarType::U32);
    let paired = |places: Built| values.map_or(places.clone(), |values| pairs(&places?, values));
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
        return paired(put(&none, &call.output(1)?, &kept.0?));
    }
    check_limit("indices of a scatter that may be equal", places.count(), 1 << 32)?;
    let positions =
        places.formula("Value(x, index.lo)", ElementType::tuple([word, word].map(Into::into)));
    let lasts = Call::new(Operands::of(positions.0?), Putting::Greatest(end)).output(0)?;
    if let Some(values) = values.filter(|_| lasts.fits_a_binding()) {
        let body = "Value(select(0xffffffffu, x, lasts_load(x) == index.lo), element)";
        return places
            .formula(body, Scatter::pair_of(values))
            .with("element", values)
            .looking_up("lasts", &lasts)
            .0;
    }
    let kept = places.formula("select(0xffffffffu, x, last == index.lo)", word);
    paired(kept.with("last", &lasts.gathered(places, None)?).0)
}

fn pairs(places: &Graph, values: &Graph) -> Built {
    places.formula("Value(x, element)", Scatter::pair_of(values)).with("element", values).0
}

fn put(base: &Graph, places: &Graph, values: &Graph) -> Built {
    Scatter::of_pairs(base, pairs(places, values)?, None)
}

/// The verb whose source has pairs of a row-major place and an element, by `sort/place.wgsl`.
#[derive(Clone, Copy, PartialEq)]
enum Putting {
    /// They go to its base, and no two have the same place.
    Elements,
    /// Each of so many places keeps the greatest `u32`, or else 0.
    Greatest(u64),
}

impl Verb for Putting {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        if let Self::Greatest(len) = *self {
            return Ok(vec![Output::whole(u32::element_type(), vec![len])]);
        }
        let base = operands.base.as_ref().expect("it has a base");
        let extent = base.limit().map_or(Extent::Whole, |limit| Extent::OfBase(limit.axis));
        Ok(vec![Output { extent, ..Output::whole(base.element(), base.shape().to_vec()) }])
    }

    fn works_in_place(&self, inputs: &Inputs, place: &RawView) -> Result<bool> {
        Ok(inputs.is_base(place))
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let in_wide_elements = |wide: RawSource| {
            let Kind::Struct(_, pair) = wide.element().kind else { return None };
            let (own, element) = (&places[0].view, &pair[1].element);
            let len = own.layout.count() * u64::from(own.element.size) / u64::from(element.size);
            Some((recast(own, element.clone(), &[len])?, wide))
        };
        let wide = inputs.others.into_iter().next().and_then(in_wide_elements);
        let (ref output, mut source) =
            wide.unwrap_or_else(|| (places[0].view.clone(), inputs.source));
        let (count, all_axes) = (source.shape.iter().product(), vec![true; source.shape.len()]);
        if *self != Self::Elements {
            job.clear(&output.as_buffer()?)?;
        }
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
        let starts = output.offset | output.stride | output.storage.capacity();
        // Each store to a random place costs about the same, whatever its size.
        let are_vectors =
            matches!(element.size, 8 | 16) && starts.is_multiple_of(element.size.into());
        let pipeline = pairs.pipeline(
            ("put", self == Self::Elements, group_size, element, are_vectors),
            wycl_shaders::sort::PLACE,
            &|shader, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                let words = Words::for_storing(element);
                let store = if self != Self::Elements {
                    let buffer = shader.bind("output".into(), Words::Atomic.item(), true);
                    format!("atomicMax(&{buffer}[address / 4u], pair._1)")
                } else if are_vectors {
                    let (size, vector) = (element.size, format!("vec{}<u32>", element.size / 4));
                    let all = String::from_iter((0..size / 4).map(|n| format!("held[{n}], ")));
                    let buffer = shader.bind("output".into(), &vector, true);
                    kernel.push(format!("var<private> held: array<u32, {}>;", size / 4));
                    let hold = shader.storer(&Shader::in_kernel("held"), Words::Plain, element);
                    format!("{hold}(0u, pair._1); {buffer}[address / {size}u] = {vector}({all})")
                } else {
                    let buffer = shader.bind("output".into(), words.item(), true);
                    shader.storer(&buffer, words, element) + "(address, pair._1)"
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
