//! The random sources, which are maps of their index.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use wycl_engine::internal::{
    Built, Call, Draft, Inputs, Mapping, Operands, Output, Tuning, Verb, endings, expression_of,
    scalar_type,
};
use wycl_engine::{Expression, Float, Integer, Offset, Scalar};
use wycl_runtime::internal::{
    ElementType, Job, Layout, Origin, RawArray, RawView, ScalarType, Text, blaming, check_limit,
    element_count, static_text,
};
use wycl_runtime::{Element, Error, Order, Queue, Result};

use crate::Random;

/// An element stays where it is in a round with a chance of a half, so in all of them with next to none.
const SHUFFLE_ROUNDS: u64 = 48;

impl Random {
    /// Describes floats from 0 up to 1, and never 1, in this `shape`. Each has as many random bits as `T` has digits.
    #[track_caller]
    pub fn uniform<T: Float>(self, queue: &Queue, shape: impl AsRef<[u64]>) -> Draws<T> {
        self.draws("uniform", queue, shape.as_ref(), Ok(Distribution::Uniform))
    }

    /// Describes normal floats with mean 0 and deviation 1, in this `shape`. None lies further out than 6.8.
    #[track_caller]
    pub fn normal(self, queue: &Queue, shape: impl AsRef<[u64]>) -> Draws<f32> {
        self.draws("normal", queue, shape.as_ref(), Ok(Distribution::Normal))
    }

    /// Describes integers in `range`, in this `shape`. Their chances differ by at most one part in 2³².
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, Random};
    /// # let queue = Queue::new().wait()?;
    /// let dice = Random::new(7).integers(&queue, 1..=6u8, [1000]);
    /// assert_eq!(dice.reduce((Min, Max)).wait()?, (1, 6));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn integers<T: Integer + Into<i128>>(
        self,
        queue: &Queue,
        range: impl RangeBounds<T>,
        shape: impl AsRef<[u64]>,
    ) -> Draws<T> {
        let ends = [range.start_bound(), range.end_bound()].map(|end| end.map(|&end| end.into()));
        self.draws(
            "integers",
            queue,
            shape.as_ref(),
            Distribution::of_integers(scalar_type::<T>(), ends),
        )
    }

    /// Describes the numbers 0, 1, 2… in a random order, in this `shape`. To shuffle other elements, `take` them by these.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, Random};
    /// # let queue = Queue::new().wait()?;
    /// let order = Random::new(7).permutation::<u32>(&queue, [5]);
    /// assert_eq!(*queue.upload(b"edcba")?.take(order).sort().wait()?, *b"abcde");
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn permutation<I: Offset>(self, queue: &Queue, shape: impl AsRef<[u64]>) -> Expression<I> {
        let (origin, shape) = (Origin::of("permutation"), shape.as_ref());
        expression_of(blaming(origin, || {
            let len = element_count(shape)?;
            check_limit("elements of a permutation", len, u32::MAX.into())?;
            let body = "let words = words_of(seed, stream, index, 2u); return vec2(up_to(last, words, 0u).lo, words.first.y);";
            let keys = self
                .map(queue, body.into(), <[u32; 2]>::element_type(), origin)
                .knowing("last", len.saturating_sub(1));
            let body = static_text!({
                let rounds = (0..SHUFFLE_ROUNDS)
                    .map(|round| format!("x = swapped_or_not(x, keys_load({round}u), len); "));
                format!("var x = index.lo; {}return x;", String::from_iter(rounds))
            });
            let order =
                self.map(queue, body, u32::element_type(), origin).knowing("len", len as u32);
            let order = order.looking_up("keys", &keys.broadcast(&[SHUFFLE_ROUNDS]).0?);
            order.broadcast(shape).0?.as_indices(scalar_type::<I>(), len)
        }))
    }

    #[track_caller]
    fn draws<T: Scalar>(
        self,
        method: &'static str,
        queue: &Queue,
        shape: &[u64],
        distribution: Result<Distribution>,
    ) -> Draws<T> {
        let origin = Origin::of(method);
        let drawing = distribution.map(|distribution| Drawing {
            random: self,
            distribution,
            scalar: scalar_type::<T>(),
            is_stored: false,
            origin,
        });
        let source = blaming(origin, || drawing.clone()?.elements(queue, 0, shape).0);
        Draws(Draft::new(method, source, |_| drawing), PhantomData)
    }
}

#[derive(Clone, Copy)]
enum Distribution {
    Uniform,
    Normal,
    /// The first, and how far the last is from that.
    Integers([u64; 2]),
}

impl Distribution {
    fn of_integers(scalar: ScalarType, [start, end]: [Bound<i128>; 2]) -> Result<Self> {
        let bits = if scalar == ScalarType::Bool { 1 } else { 8 * scalar.size() };
        let least = if scalar.is_signed_integer() { -1 << (bits - 1) } else { 0 };
        let inside = |end, inward: i128, furthest| match end {
            Bound::Included(end) => end,
            Bound::Excluded(end) => end + inward,
            Bound::Unbounded => furthest,
        };
        let (first, last) = (inside(start, 1, least), inside(end, -1, least + (1 << bits) - 1));
        if last < first {
            return Err(Error::argument(
                "the range",
                format!("is empty: it goes from {first} to {last}"),
            ));
        }
        Ok(Self::Integers([first as u64, (last - first) as u64]))
    }

    /// How many words a `scalar` takes, and WGSL that makes it from its `lane` of `words` and any `range`.
    fn wgsl(self, scalar: ScalarType) -> (u32, String) {
        let word = "random_pick(words.first, lane)";
        let fraction = |bits: u32| (1, format!("return uniform_of({word}, {bits}u);"));
        let integer = match (self, scalar) {
            (Self::Normal, _) => return (1, "return normal_of(words.first, lane);".into()),
            (_, ScalarType::F16) => return fraction(11),
            (_, ScalarType::Bf16) => return fraction(8),
            (_, ScalarType::F32) => return fraction(24),
            (_, ScalarType::F64) => {
                let body = format!(
                    "let whole = wycl_f64_from_u64(wycl_u64_shr(wycl_u64(random_pick(words.second, lane), {word}), 11u)); \
                     return wycl_f64(whole.lo, whole.hi - select(0u, 53u << 20u, whole.hi != 0u));"
                );
                return (2, body);
            }
            (_, ScalarType::Bool) => "n.lo != 0u",
            (_, ScalarType::U64) => "n",
            (_, ScalarType::I64) => "wycl_i64_from_u64(n)",
            _ if scalar.is_signed_integer() => "bitcast<i32>(n.lo)",
            _ => "n.lo",
        };
        let (count, last) =
            if self.is_wide() { (3, "range[1]") } else { (2, "wycl_u64(range[1].lo, 0u)") };
        (
            count,
            format!(
                "let n = wycl_u64_add(range[0], up_to({last}, words, lane)); return {integer};"
            ),
        )
    }

    /// Whether it has more than 2^32 integers.
    fn is_wide(self) -> bool {
        matches!(self, Self::Integers([_, last]) if last > u32::MAX.into())
    }
}

/// As a source, it computes each element by itself. An ending stores many four at a time, which share a block of words.
#[derive(Clone)]
struct Drawing {
    random: Random,
    distribution: Distribution,
    scalar: ScalarType,
    /// Whether it is the call that such an ending makes.
    is_stored: bool,
    origin: Option<Origin>,
}

impl Drawing {
    /// The map whose `body` can call `drawn` for a lane of `WORDS` words. It knows `bounds`,
    /// which are the range of any integers and then the index `first`.
    fn map(&self, queue: &Queue, body: Text, value: ElementType, first: u64) -> Mapping {
        let Self { distribution, scalar, .. } = *self;
        let functions = Text::written(
            ("drawn", std::mem::discriminant(&distribution), distribution.is_wide(), scalar),
            || {
                let (words, body) = distribution.wgsl(scalar);
                let prefix = if scalar.size() == 8 { "wycl_" } else { "" };
                let item = ElementType::from(scalar.widened());
                format!(
                    "const WORDS = {words}u; fn drawn(words: Words, lane: u32, range: array<wycl_u64, 3>) -> {prefix}{item} {{ {body} }}"
                )
            },
        );
        let [least, span] =
            if let Distribution::Integers(range) = distribution { range } else { [0; 2] };
        self.random
            .map(queue, body, value, self.origin)
            .functions(functions)
            .knowing("bounds", [least, span, first])
    }

    /// Those from the index `first` on, which is a multiple of four.
    fn elements(&self, queue: &Queue, first: u64, shape: &[u64]) -> Mapping {
        let body = static_text!(
            "drawn(words_of(seed, stream, random_block_of(wycl_u64_add(bounds[2], index)), WORDS), index.lo, bounds)"
        );
        self.map(queue, body, self.scalar.into(), first).broadcast(shape)
    }

    /// So many arrays of four elements.
    fn fours(&self, queue: &Queue, count: u64) -> Mapping {
        let body = static_text!(
            "let words = words_of(seed, stream, index, WORDS); \
             return Value(drawn(words, 0u, bounds), drawn(words, 1u, bounds), drawn(words, 2u, bounds), drawn(words, 3u, bounds));"
        );
        self.map(queue, body, ElementType::array(self.scalar.into(), 4), 0).broadcast(&[count])
    }
}

impl Verb for Drawing {
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        if self.is_stored {
            return Ok(None);
        }
        let store = Call::new(operands.clone(), Self { is_stored: true, ..self.clone() });
        Call::stored_by(operands.source.clone(), store).map(Some)
    }

    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        Ok(vec![Output::whole(self.scalar.into(), operands.source.shape().into())])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (view, size) = (&places[0].view, u64::from(self.scalar.size()));
        let (queue, count, start) = (&view.queue, view.layout.count(), view.layout.offset);
        if count < Tuning::of(queue).dispatch_elements || !view.is_dense_buffer() || start % 4 > 0 {
            return inputs.source.store(job, view);
        }
        // New memory mostly has room for the rest of the last four.
        let room = count + (view.storage.spare_after(start + count * size) / size).min(3);
        let fours = self.fours(queue, room / 4).generated()?;
        let dense = |first: u64, len: u64, size: u64| Layout {
            offset: start + first * size,
            ..Layout::dense(&[len], Order::RowMajor, size as i64)
        };
        fours.store(
            job,
            &RawView { element: fours.element(), ..view.with(dense(0, room / 4, 4 * size)) },
        )?;
        let (first, rest) = (room / 4 * 4, count.saturating_sub(room / 4 * 4));
        match rest {
            0 => Ok(()),
            _ => self
                .elements(queue, first, &[rest])
                .generated()?
                .store(job, &view.with(dense(first, rest, size))),
        }
    }
}

/// Random elements `T`. Await it, send it elsewhere, or use it as a source. It is computed inside the call that reads it,
/// as a map is. A plan knows its seed as the constant `"seed"`, which is a `u64`.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidArgument`](Error::InvalidArgument) for an empty range.
#[must_use = "random numbers are drawn only once they are given a place"]
#[derive(Clone)]
pub struct Draws<T>(Draft<Drawing>, PhantomData<fn() -> T>);

/// The call behind `draws`.
pub fn call_of_draws<T>(draws: Draws<T>) -> Built<Arc<Call>> {
    draws.0.call()
}

endings!(Draws<T: Element> gives View<T>);
