//! The verb `sample`. Weights become integers, so that their running sums are exact and the same on every device.

mod passes;

use std::marker::PhantomData;

use passes::Blocks;
use wycl_engine::internal::{
    Draft, Extent, Inputs, Operands, Output, Verb, endings, options, scalar_type,
};
use wycl_engine::{Float, Offset, Source};
use wycl_runtime::internal::{Environment, Job, RawArray, ScalarType, resolve_axes};
use wycl_runtime::{Element, Error, Result};

use crate::Random;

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

impl Verb for Sampler {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let mut output = Output { is_flat: false, ..operands.for_each(self.indices.into()) };
        let axis = resolve_axes(&[self.axis], output.shape.len())?[0];
        if std::mem::replace(&mut output.shape[axis], self.draws) == 0 {
            return Err(Error::argument(
                "the axis of the weights",
                "is empty, so nothing can be drawn",
            ));
        }
        if output.extent == Extent::Kept(axis) {
            output.extent = Extent::Whole;
        }
        Ok(vec![output])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (shape, mut generator) = (&inputs.source.shape, Environment::default());
        self.random.equip(job.queue(), &mut generator)?;
        if shape.contains(&0) {
            generator.declare_idle(job);
            return Ok(());
        }
        let axis = resolve_axes(&[self.axis], shape.len())?[0];
        Blocks::of(job, &inputs, axis, self.draws)?.draw(job, &inputs, &generator, &places[0])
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
