//! The random sources, which are maps of their index.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use wycl_engine::internal::{
    Built, Call, Draft, Inputs, Mapping, Operands, Output, Verb, endings, expression_of,
    scalar_type,
};
use wycl_engine::{Expression, Float, Integer, Offset};
use wycl_runtime::internal::{
    ElementType, Job, Layout, Origin, RawArray, RawView, ScalarType, blaming, check_limit,
    element_count,
};
use wycl_runtime::{Element, Error, Order, Queue, Result};

use crate::Random;

/// An element stays where it is in a round with a chance of a half, so in all of them with next to none.
const SHUFFLE_ROUNDS: u64 = 48;

impl Random {
    /// Describes floats from 0 up to 1, and never 1, in this `shape`. Each has as many random bits as `T` has digits.
    #[track_caller]
    pub fn uniform<T: Float>(self, queue: &Queue, shape: impl AsRef<[u64]>) -> Draws<T> {
        let word = "random_pick(words.first, lane)";
        let (words, body) = match scalar_type::<T>() {
            ScalarType::F16 => (1, format!("return uniform_of({word}, 11u);")),
            ScalarType::Bf16 => (1, format!("return uniform_of({word}, 8u);")),
            ScalarType::F32 => (1, format!("return uniform_of({word}, 24u);")),
            _ => (
                2,
                format!(
                    "let whole = wycl_f64_from_u64(wycl_u64_shr(wycl_u64(random_pick(words.second, lane), {word}), 11u)); \
                 return wycl_f64(whole.lo, whole.hi - select(0u, 53u << 20u, whole.hi != 0u));"
                ),
            ),
        };
        self.draws(
            "uniform",
            queue,
            shape.as_ref(),
            Ok(Distribution { words, body, range: [0; 2] }),
        )
    }

    /// Describes normal floats with mean 0 and deviation 1, in this `shape`. None lies further out than 6.8.
    #[track_caller]
    pub fn normal(self, queue: &Queue, shape: impl AsRef<[u64]>) -> Draws<f32> {
        let body = "return normal_of(words.first, lane);".into();
        self.draws(
            "normal",
            queue,
            shape.as_ref(),
            Ok(Distribution { words: 1, body, range: [0; 2] }),
        )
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
                .map(queue, body, <[u32; 2]>::element_type(), origin)
                .knowing("last", len.saturating_sub(1));
            let rounds = (0..SHUFFLE_ROUNDS)
                .map(|round| format!("x = swapped_or_not(x, keys_load({round}u), len); "));
            let body = format!("var x = index.lo; {}return x;", String::from_iter(rounds));
            let order =
                self.map(queue, &body, u32::element_type(), origin).knowing("len", len as u32);
            let order = order.looking_up("keys", &keys.broadcast(&[SHUFFLE_ROUNDS]).0?);
            order.broadcast(shape).0?.as_indices(scalar_type::<I>(), len)
        }))
    }

    #[track_caller]
    fn draws<T: Element>(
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
            element: T::element_type(),
            origin,
        });
        let source = blaming(origin, || drawing.clone()?.elements(queue, 0, shape));
        Draws(Draft::new(method, source, |_| drawing), PhantomData)
    }
}

#[derive(Clone)]
struct Distribution {
    /// How many an element takes.
    words: u32,
    /// WGSL that makes an element from its `lane` of `words`. It knows the `range` as `least` and `span`.
    body: String,
    /// The first integer, and how far the last is from that.
    range: [u64; 2],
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
        let value = match scalar.widened() {
            ScalarType::Bool => "n.lo != 0u",
            ScalarType::U32 => "n.lo",
            ScalarType::I32 => "bitcast<i32>(n.lo)",
            ScalarType::U64 => "n",
            _ => "wycl_i64_from_u64(n)",
        };
        let body =
            format!("let n = wycl_u64_add(least, up_to(span, words, lane)); return {value};");
        Ok(Self {
            words: if bits > 32 { 3 } else { 2 },
            body,
            range: [first as u64, (last - first) as u64],
        })
    }
}

/// As a source, it computes each element by itself. An ending stores four at a time, which share a block of words.
#[derive(Clone)]
struct Drawing {
    random: Random,
    distribution: Distribution,
    element: ElementType,
    origin: Option<Origin>,
}

impl Drawing {
    /// The map whose `value` has these `lanes` of a `block`.
    fn map(&self, queue: &Queue, block: &str, lanes: &[&str], value: ElementType) -> Mapping {
        let Distribution { words, body, range } = &self.distribution;
        let drawn =
            Vec::from_iter(lanes.iter().map(|lane| format!("drawn(words, {lane}, least, span)")));
        let drawn = if let [one] = &drawn[..] {
            one.clone()
        } else {
            format!("Value({})", drawn.join(", "))
        };
        let text =
            format!("let words = words_of(seed, stream, {block}, {words}u); return {drawn};");
        let item = format!(
            "{}{}",
            if self.element.size == 8 { "wycl_" } else { "" },
            self.element.widened()
        );
        let function = format!(
            "fn drawn(words: Words, lane: u32, least: wycl_u64, span: wycl_u64) -> {item} {{ {body} }}"
        );
        let map = self.random.map(queue, &text, value, self.origin).functions(&function);
        map.knowing("least", range[0]).knowing("span", range[1])
    }

    /// Those from the index `first` on, which is a multiple of four.
    fn elements(&self, queue: &Queue, first: u64, shape: &[u64]) -> Built {
        let map = self.map(
            queue,
            "random_block_of(wycl_u64_add(first, index))",
            &["index.lo"],
            self.element.clone(),
        );
        map.knowing("first", first).broadcast(shape).0
    }
}

impl Verb for Drawing {
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        if !operands.others.is_empty() {
            return Ok(None);
        }
        let (queue, count) = (operands.source.queue(), operands.source.count());
        let fours = self.map(
            queue,
            "index",
            &["0u", "1u", "2u", "3u"],
            ElementType::array(self.element.clone(), 4),
        );
        let others = vec![
            fours.broadcast(&[count / 4]).0?,
            self.elements(queue, count / 4 * 4, &[count % 4])?,
        ];
        let store = Call::new(Operands { others, ..operands.clone() }, self.clone());
        Call::stored_by(operands.source.clone(), store).map(Some)
    }

    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        Ok(vec![Output::whole(self.element.clone(), operands.source.shape().into())])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (view, size) = (&places[0].view, u64::from(self.element.size));
        let Some(buffer) =
            view.as_buffer().ok().filter(|own| own.stride == size && own.offset % 4 == 0)
        else {
            return inputs.source.store(job, view);
        };
        let [fours, rest] = &inputs.others[..] else { unreachable!("it has been rewritten") };
        let layout = Layout {
            offset: buffer.offset,
            ..Layout::dense(&fours.shape, Order::RowMajor, 4 * size as i64)
        };
        fours.store(job, &RawView { element: fours.element(), ..view.with(layout) })?;
        rest.store(job, &buffer.slice(4 * fours.shape[0]..buffer.len)?.flat())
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
