//! The verb `sample`. Weights become integers, so that their running sums are exact and the same on every device.

use std::marker::PhantomData;

use wycl_engine::internal::{
    Built, Call, Composition, Draft, Graph, Grouping, Mapping, Operands, describe, endings,
    options, scalar_type,
};
use wycl_engine::{Float, Max, Offset, Source, Sum};
use wycl_index::internal::{POSITION, Search, with_keeps};
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::{Change, ScalarType, resolve_axes};
use wycl_runtime::{Element, Error};
use wycl_scan::internal::Scanner;

use crate::Random;

/// The f32 with the `bits`, in units that give one with the bits `peak` 32 digits.
const SHARE: &str = "let field = max(bits >> 23u, 1u); let gap = max(peak >> 23u, 1u) - field; \
    return select(0u, ((bits - ((field - 1u) << 23u)) << 8u) >> (gap & 31u), gap < 32u);";
/// The same for the f64 `x`, where both are high words.
const SHARE_OF_F64: &str = "let field = max(bits >> 20u, 1u); let gap = max(peak >> 20u, 1u) - field; \
    let digits = ((bits - ((field - 1u) << 20u)) << 11u) | (x.lo >> 21u); \
    return select(0u, digits >> (gap & 31u), gap < 32u && bits != 0u);";

/// Any [`Source`] of floats, which can be the weights of a draw.
pub trait Sample<T: Float>: Source<T> {
    /// Describes, for each row along the last axis, an index that is drawn with a chance in proportion to its weight, as
    /// PyTorch's `multinomial`. The results keep that axis. A weight of zero is never drawn.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, Random};
    /// # let queue = Queue::new().wait()?;
    /// let weights = queue.upload(&[0.0f32, 5.0, 0.0, 2.0, 0.0, 0.0])?.view([2, 3])?;
    /// assert_eq!(*weights.sample(Random::new(7)).wait()?, [1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn sample(&self, random: Random) -> Sampling<u64> {
        let sampler = Sampler { random, axis: -1, draws: 1, indices: ScalarType::U64 };
        Sampling(Draft::new("sample", self.graph(), |_| Ok(sampler)), PhantomData)
    }
}

impl<T: Float, S: Source<T> + ?Sized> Sample<T> for S {}

#[derive(Clone)]
#[allow(missing_docs)]
pub struct Sampler {
    pub random: Random,
    pub axis: i32,
    pub draws: u64,
    pub indices: ScalarType,
}

/// The bits of each weight as an f32, or the high word of an f64; or zero for one that is masked out or wrong.
fn checked_bits(operands: &Operands) -> Built {
    let weights = &operands.source;
    let (bits, infinity) = match weights.scalar() {
        ScalarType::F64 => ("x.hi | u32((x.hi << 1u) == 0u && x.lo != 0u)", 0x7ff0_0000),
        _ => ("wycl_private_f32_bits(x)", 0x7f80_0000),
    };
    let body = format!(
        "let bits = {bits}; if !keeps || bits == 0x80000000u {{ return 0u; }} \
         if bits < {infinity}u {{ return bits; }} wycl_private_report_bad_weight({POSITION}); return 0u;"
    );
    let bits =
        Mapping::own(weights.queue(), &body, ScalarType::U32, operands.origin).with("x", weights);
    with_keeps(bits, operands.mask.as_ref()).0
}

impl Composition for Sampler {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let (queue, mut shape, origin) =
            (operands.source.queue(), operands.source.shape().to_vec(), operands.origin);
        let axis = resolve_axes(&[self.axis], shape.len())?[0];
        if std::mem::replace(&mut shape[axis], self.draws) == 0 {
            return Err(Error::argument(
                "the axis of the weights",
                "is empty, so nothing can be drawn",
            )
            .into());
        }
        let along = |source: &Graph| {
            Operands { keepdims: true, origin, ..Operands::of(source.clone()) }
                .by(Grouping::Axes(vec![self.axis]))
        };
        let bits = checked_bits(operands)?;
        let peaks = Call::new(along(&bits), Reducing::by(describe::<u32, _>(&Max)?)).output(0)?;
        let shares = match operands.source.scalar() {
            ScalarType::F64 => operands.source.formula(SHARE_OF_F64, ScalarType::U32),
            _ => Mapping::own(queue, SHARE, ScalarType::U32, None),
        };
        let shares = shares.with("bits", &bits).with("peak", &peaks).0?;
        let sum = describe::<u32, _>(&Sum)?;
        let running = Call::new(along(&shares), Scanner::by(sum.clone())).output(0)?;
        let totals = Call::new(along(&shares), Reducing::by(sum)).output(0)?;

        let body = format!(
            "if (x.lo | x.hi) == 0u {{ wycl_private_report_no_weight({POSITION}); }} return wycl_u64_sub(x, wycl_u64(1u, 0u));"
        );
        let lasts =
            Mapping::own(queue, &body, ScalarType::U64, origin).with("x", &totals).0?.stored();
        let body = "up_to(last, words_of(seed, stream, random_block_of(index), 3u), index.lo)";
        let marks = self
            .random
            .map(queue, body, u64::element_type(), origin)
            .with("last", &lasts)
            .broadcast(&shape)
            .0?;

        // A search takes rows along the last axis.
        let mut order = Vec::from_iter(0..shape.len() as i32);
        order.swap(axis, shape.len() - 1);
        let swapped = |source: Graph| {
            if order.is_sorted() {
                Ok(source)
            } else {
                source.changed(Change::Permute(order.clone()), None)
            }
        };
        let search = Search { is_right: true, ..Search::within(swapped(running)?, self.indices) };
        Ok(vec![swapped(Call::new(Operands::of(swapped(marks.stored())?), search).output(0)?)?])
    }
}

/// The indices `I` that are drawn by some weights. Await it, send it elsewhere, or use it as a source. A plan knows its
/// seed as the constant `"seed"`, which is a `u64`.
///
/// Each weight is rounded down by at most 2⁻³¹ of the largest in its row. What a mask leaves out has
/// the weight zero.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidAxis`](Error::InvalidAxis), or
/// [`InvalidArgument`](Error::InvalidArgument) for an empty axis. [`InvalidWeight`](Error::InvalidWeight) and
/// [`ZeroWeights`](Error::ZeroWeights) come when the results are read.
#[must_use = "indices are drawn only once they are given a place"]
#[derive(Clone)]
pub struct Sampling<I>(Draft<Sampler>, PhantomData<fn() -> I>);

impl<I: Element> Sampling<I> {
    options!(mask);

    /// Takes the rows along `axis`, which counts from the end when negative.
    pub fn axis(self, axis: i32) -> Self {
        Self(self.0.with(|sampler| sampler.axis = axis), PhantomData)
    }

    /// Draws so many indices from each row, each by itself, so that they may repeat.
    pub fn draws(self, draws: u64) -> Self {
        Self(self.0.with(|sampler| sampler.draws = draws), PhantomData)
    }

    /// Gives the indices as `J`.
    pub fn indices<J: Offset>(self) -> Sampling<J> {
        Sampling(self.0.with(|sampler| sampler.indices = scalar_type::<J>()), PhantomData)
    }
}

endings!(Sampling<I: Element> gives View<I>);
