//! Histograms as users write them, with their Rust types.

mod bins;
mod edge;
mod edges;
mod request;

use std::marker::PhantomData;

pub use bins::{Bins, data_bins, even_bins, given_bins, known_edges};
pub use edge::Edge;
pub use request::Counting;
use wycl_engine::internal::{Draft, endings, options};
use wycl_engine::{Offset, Scalar, Source};
use wycl_runtime::{Element, Error};

/// Any [`Source`] of scalars, which can be counted in bins.
pub trait WithHistogram<T: Scalar>: Source<T> {
    /// Describes how many elements lie in each of `bins`, as NumPy's `histogram`. Nothing runs until the counts are
    /// given a place.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[0.0f32, 0.5, 0.7, 1.0, 8.0])?;
    /// assert_eq!(x.histogram(Bins::even(2, 0.0..=1.0)).wait()?.as_slice(), [1, 3]);
    /// let (counts, edges) = x.histogram(Bins::fitted(2)).with_edges().wait()?;
    /// assert_eq!((counts.as_slice(), edges.as_slice()), (&[4, 1][..], &[0.0, 4.0, 8.0][..]));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn histogram(&self, bins: Bins) -> Histogram<T, u64> {
        let draft = Draft::new("histogram", self.graph(), |_| Ok(Counting::in_bins(bins)));
        Histogram(draft, PhantomData)
    }
}

impl<T: Scalar, S: Source<T> + ?Sized> WithHistogram<T> for S {}

/// The histogram of values `T`, with a count or a sum of weights `O` for each bin. Await it, send it elsewhere, or use it
/// as a source.
///
/// Along axes or over segments there is a histogram for each group, all with the same edges. The bins are the last axis of
/// the results.
///
/// # Errors
/// Those of an [`ArrayReduction`](wycl_reduce::ArrayReduction), and [`InvalidArgument`](Error::InvalidArgument) for bad
/// bins or [`InvalidShape`](Error::InvalidShape) for weights that do not fit.
#[must_use = "a histogram is made only once it is given a place"]
#[derive(Clone)]
pub struct Histogram<T, O>(Draft<Counting>, PhantomData<fn(T) -> O>);

/// A [`Histogram`] that gives its edges too, which are one more than the bins. They have the type of a mean of `T`.
#[must_use = "a histogram is made only once it is given a place"]
#[derive(Clone)]
pub struct HistogramWithEdges<T, O>(Draft<Counting>, PhantomData<fn(T) -> O>);

impl<T: Scalar, O: Element> Histogram<T, O> {
    options!(axes -> Histogram<T, O>, segments -> Histogram<T, O>, mask, skip_nan, keepdims);

    /// Gives the counts as `I`. A histogram with weights has none.
    pub fn counts<I: Offset>(self) -> Histogram<T, I> {
        let draft = self.0.changed(|verb, operands| {
            verb.counts = I::element_type();
            let refusal = || Error::argument("the weights", "give sums, and not counts");
            if operands.others.is_empty() { Ok(()) } else { Err(refusal().into()) }
        });
        Histogram(draft, PhantomData)
    }

    /// Gives each bin the sum of its elements' `weights`, and not their count. They have the source's shape.
    pub fn weights<W: Scalar>(self, weights: impl Source<W>) -> Histogram<T, W::Sum> {
        let draft = self
            .0
            .changed(|_, operands| weights.graph().map(|weights| operands.others = vec![weights]));
        Histogram(draft, PhantomData)
    }

    /// Also gives the edges. Those that were given for floats of up to 32 bits are rounded to f32, in the direction
    /// that changes no count. Integer edges past 2⁵³ come rounded, though the counts are for the true ones.
    pub fn with_edges(self) -> HistogramWithEdges<T, O> {
        HistogramWithEdges(self.0.with(|verb| verb.gives_edges = true), PhantomData)
    }
}

endings!(Histogram<T: Scalar, O: Element> gives View<O>);
endings!(HistogramWithEdges<T: Scalar, O: Element> gives two View, output: O, edges: T::Mean);
