//! The verb `repeat`, and the search that shares out its work by output, however uneven the counts are.

use std::marker::PhantomData;

use wycl_engine::internal::{
    Built, Call, Composition, Draft, Graph, Mapping, NO_PLACE, Operands, Tuning, count_segments,
    describe, endings, expression_of, options, scalar_type,
};
use wycl_engine::{Custom, Expression, Offset};
use wycl_runtime::internal::{
    Origin, ScalarType, Text, blaming, check_limit, resolve_axes, static_text,
};
use wycl_runtime::{Element, Error};
use wycl_scan::internal::Scanner;
use wycl_sort::internal::Direction;

use crate::indices::{POSITION, widened, with_keeps};
use crate::search::{Side, Table};

/// Of many copies, one in so many searches all counts. The others search only between two of those.
const TILE: u32 = 64;

/// For each copy, as `u32`s with a length on the device.
pub(crate) struct Copies {
    /// The place of its count.
    pub(crate) sources: Graph,
    /// How many earlier copies have that too.
    pub(crate) ranks: Graph,
}

impl Copies {
    /// For `counts`, which are `u32`s of rank 1.
    pub(crate) fn of(counts: Graph, capacity: u64, origin: Option<Origin>) -> Built<Self> {
        check_limit("the capacity of a repeat or a join", capacity, u64::from(NO_PLACE) - 1)?;
        let (queue, word) = (&counts.queue().clone(), ScalarType::U32);
        thread_local! {
            static SATURATING_SUM: Custom<u32> = Custom::binary("a + min(b, ~a)").identity("0u").commutative();
        }
        let ends = Call::new(
            Operands { origin, ..Operands::of(counts) },
            Scanner::by(SATURATING_SUM.with(describe)?),
        )
        .output(0)?;
        let table = Table::of(&ends, &Direction::default())?;
        let searching = |body: &str| table.bisecting(Side::Right, body.into(), word, origin);

        let body = "let total = sorted_load(len - 1u); if total <= room { return total; } \
                    wycl_private_report_too_many(bisect(words_of(room), vec2(0u, len))); return room;";
        let total =
            searching(body).knowing("room", capacity as u32).knowing_len("len", &ends, 0).0?;

        let sources = if capacity <= Tuning::of(queue).dispatch_elements {
            searching("bisect(words_of(index.lo), vec2(0u, len))").knowing_len("len", &ends, 0)
        } else {
            let firsts = "bisect(words_of(select(index.lo * tile, ~0u, index.lo > ~0u / tile)), vec2(0u, len))";
            let tiles = searching(firsts).knowing("tile", TILE).knowing_len("len", &ends, 0);
            let body = static_text!(format!(
                "bisect(words_of(index.lo), vec2(tiles_load(index.lo / {TILE}u), tiles_load(index.lo / {TILE}u + 1u)))"
            ));
            let tiles = tiles.broadcast(&[capacity / u64::from(TILE) + 2]).0?;
            table.bisecting(Side::Right, body, word, None).looking_up("tiles", &tiles)
        };
        let sources = sources.broadcast(&[capacity]).0?.limited(0, &total, true)?;
        let ranks =
            sources.formula("index.lo - ends_load(x - 1u)", word).looking_up("ends", &ends).0?;
        Ok(Self { sources, ranks })
    }
}

/// Its source has the counts. It gives the copies, and as sources their own sources and ranks too.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Repeat {
    pub elements: Graph,
    pub axis: Option<i32>,
    pub capacity: u64,
    /// Whether one count may stand for all.
    pub broadcasts: bool,
}

impl Composition for Repeat {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let (mut elements, axis) = match self.axis {
            Some(axis) => {
                (self.elements.clone(), resolve_axes(&[axis], self.elements.shape().len())?[0])
            }
            None => (self.elements.flattened()?, 0),
        };
        let (given, len) = (&operands.source, elements.shape()[axis]);
        let has_their_shape = self.axis.is_none() && given.shape() == self.elements.shape();
        let is_for_all = self.broadcasts && matches!(*given.shape(), [] | [1]);
        if !has_their_shape && !is_for_all && given.shape() != [len] {
            return Err(Error::shape("the source of the counts", &[len], given.shape()).into());
        }
        let body = Text::written(("counts", given.element()), || {
            let (count, is_negative) = widened(&given.element(), "x");
            format!(
                "if !keeps {{ return 0u; }} if {is_negative} {{ wycl_private_report_bad_count({POSITION}); return 0u; }} \
             let count = {count}; return select(count.lo, ~0u, count.hi != 0u);"
            )
        });
        let counts =
            Mapping::own(given.queue(), body, ScalarType::U32, operands.origin).with("x", given);
        let counts =
            with_keeps(counts, operands.mask.as_ref()).0?.flattened()?.broadcast(&[len])?;
        let counts = counts.paired_with(&elements, |own| (own == axis).then_some(0))?;
        if elements.may_fault() {
            let mut along = vec![1; elements.shape().len()];
            along[axis] = len;
            elements = elements
                .guarded(&counts.formula("x > 0u", ScalarType::Bool).0?.reshaped(&along)?)?;
        }
        let Copies { sources, ranks } = Copies::of(counts, self.capacity, operands.origin)?;
        Ok(vec![elements.slices_at(axis, &sources)?, sources, ranks])
    }

    fn ended(&self) -> usize {
        1
    }
}

/// The differences of `offsets`, as `u64`s.
pub fn counts_between(offsets: &Graph, origin: Option<Origin>) -> Built {
    count_segments(offsets.shape())?;
    let [starts, ends] = offsets.starts_and_ends()?;
    let [(start, starts_below), (end, ends_below)] =
        ["start", "end"].map(|name| widened(&offsets.element(), name));
    // The code of a fault is four times its position, and 2 more for a negative offset.
    let body = format!(
        "if {starts_below} {{ wycl_private_report_bad_offset(4u * index.lo + 2u); return Value(); }} \
         if {ends_below} {{ wycl_private_report_bad_offset(4u * index.lo + 6u); return Value(); }} \
         if wycl_u64_less({end}, {start}) {{ wycl_private_report_bad_offset(4u * index.lo + 4u); return Value(); }} \
         return wycl_u64_sub({end}, {start});"
    );
    Mapping::own(offsets.queue(), &body, ScalarType::U64, origin)
        .with("start", &starts)
        .with("end", &ends)
        .0
}

/// Copies of the elements `T` of a source, whose number is found on the device. Await it, send it elsewhere, or use it as a
/// source. It is computed inside the call that reads it, as a map is.
///
/// A mask goes with the counts, and a condition knows a count as `x`. What it leaves out has no copies.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidAxis`](Error::InvalidAxis), or
/// [`InvalidShape`](Error::InvalidShape) for counts that do not fit. [`InvalidCount`](Error::InvalidCount),
/// [`InvalidOffsets`](Error::InvalidOffsets) and [`TooManyResults`](Error::TooManyResults) come when the results are read.
#[must_use = "copies are made only once they are given a place"]
#[derive(Clone)]
pub struct Repeating<T>(Draft<Repeat>, PhantomData<fn() -> T>);

impl<T: Element> Repeating<T> {
    #[track_caller]
    fn of(
        method: &'static str,
        elements: Built,
        (counts, broadcasts): (Built, bool),
        capacity: u64,
    ) -> Self {
        let repeat = |_: &Graph| {
            Ok(Repeat { elements: elements.clone()?, axis: None, capacity, broadcasts })
        };
        Self(Draft::new(method, elements.clone().and(counts), repeat), PhantomData)
    }

    #[track_caller]
    pub(crate) fn by_counts(elements: Built, counts: Built, capacity: u64) -> Self {
        Self::of("repeat", elements, (counts, true), capacity)
    }

    #[track_caller]
    pub(crate) fn by_offsets(elements: Built, offsets: Built, capacity: u64) -> Self {
        let origin = Origin::of("repeat_by_offsets");
        Self::of(
            "repeat_by_offsets",
            elements,
            (blaming(origin, || counts_between(&offsets?, origin)), false),
            capacity,
        )
    }

    options!(mask);

    /// Repeats whole slices along `axis`, such as rows for axis 0. There is then a count for each of those.
    pub fn axis(self, axis: i32) -> Self {
        Self(self.0.with(|repeat| repeat.axis = Some(axis)), PhantomData)
    }

    fn indices<I: Offset>(&self, output: usize) -> Expression<I> {
        let indices = || {
            let words = self.0.call()?.output(output)?;
            words.as_indices(scalar_type::<I>(), words.count())
        };
        expression_of(indices())
    }

    /// For each copy, the row-major index of its element, or its place along the axis.
    pub fn sources<I: Offset>(&self) -> Expression<I> {
        self.indices(1)
    }

    /// For each copy, how many copies of the same element come before it.
    pub fn ranks<I: Offset>(&self) -> Expression<I> {
        self.indices(2)
    }
}

endings!(Repeating<T: Element> gives Prefix<T>);
