//! Histograms as users write them, with their Rust types.

mod bins;
mod edge;
mod edges;
mod request;

use std::fmt;
use std::marker::PhantomData;

pub use bins::{Bins, data_bins, even_bins, given_bins, known_edges};
pub use edge::Edge;
pub use request::{HistogramRequest, Tallied};
use wycl_engine::internal::{AsSource, Verb, both};
use wycl_engine::{Expression, Prefix, Scalar, Source};
use wycl_reduce::Offset;
use wycl_runtime::internal::{Internal, Job, started};
use wycl_runtime::{Array, Buffer, Element, Error, Event, Pending, Place, Plan, Result, View};
use wycl_sort::internal::masked_by;

/// Scalars on a device that can be counted in bins: a [`Buffer`], a [`View`], a [`Prefix`] or an [`Expression`].
pub trait WithHistogram<T: Scalar>: AsSource<T> {
    /// Describes how many elements lie in each of `bins`, as NumPy's `histogram`. Nothing runs until the counts are
    /// given a place.
    ///
    /// ```
    /// # use wycl::{prelude::*, Bins, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[0.0f32, 0.5, 0.7, 1.0, 8.0])?;
    /// assert_eq!(x.histogram(Bins::even(2, 0.0..=1.0)).wait()?.as_slice(), [1, 3]);
    /// let (counts, edges) = x.histogram(Bins::fitted(2)).with_edges().wait()?;
    /// assert_eq!((counts.as_slice(), edges.as_slice()), (&[4, 1][..], &[0.0, 4.0, 8.0][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn histogram(&self, bins: Bins) -> Histogram<T, u64> {
        Histogram {
            request: self.source().map(|source| HistogramRequest::new(source, bins)),
            types: PhantomData,
        }
    }
}

impl<T: Scalar> WithHistogram<T> for Buffer<T> {}
impl<T: Scalar> WithHistogram<T> for View<T> {}
impl<T: Scalar> WithHistogram<T> for Prefix<T> {}
impl<T: Scalar> WithHistogram<T> for Expression<T> {}

/// The histogram of values `T`, with a count or a sum of weights `O` for each bin. Await it, or send it elsewhere.
///
/// # Errors
/// Each way of running it can give [`InvalidArgument`](Error::InvalidArgument) for bad bins,
/// [`InvalidShape`](Error::InvalidShape) for weights or a mask that do not fit, and the errors of an
/// [`ArrayReduction`](wycl_reduce::ArrayReduction).
#[must_use = "a histogram is made only once it is given a place"]
#[derive(Clone)]
pub struct Histogram<T, O> {
    request: Result<HistogramRequest>,
    types: PhantomData<fn(T) -> O>,
}

/// A [`Histogram`] that gives its edges too. They have the type of a mean of `T`.
#[must_use = "a histogram is made only once it is given a place"]
#[derive(Clone, Debug)]
pub struct HistogramWithEdges<T, O>(Histogram<T, O>);

impl<T: Scalar, O: Element> Histogram<T, O> {
    fn changed<P>(
        self,
        change: impl FnOnce(HistogramRequest) -> Result<HistogramRequest>,
    ) -> Histogram<T, P> {
        Histogram { request: self.request.and_then(change), types: PhantomData }
    }

    /// Counts only along `axes`, and so makes a histogram for each place along the others, all with the same edges. The
    /// results have those other axes, and then one for the bins.
    pub fn axes(self, axes: impl AsRef<[i32]>) -> Self {
        self.changed(|request| {
            Ok(HistogramRequest { axes: Some(axes.as_ref().to_vec()), ..request })
        })
    }

    /// Leaves out the elements for which `mask` is false, as [`Reduction::mask`](wycl_reduce::Reduction::mask) does.
    pub fn mask(self, mask: impl Source<bool>) -> Self {
        self.changed(|request| {
            Ok(HistogramRequest {
                mask: Some(masked_by(&request.source, request.mask, mask.source()?)?),
                ..request
            })
        })
    }

    /// Gives the counts as `I`. A histogram with weights has none.
    pub fn counts<I: Offset>(self) -> Histogram<T, I> {
        self.changed(|request| match request.tallied {
            Tallied::Counts(_) => {
                Ok(HistogramRequest { tallied: Tallied::Counts(I::element_type()), ..request })
            }
            Tallied::Weights(..) => Err(Error::InvalidArgument {
                name: "the weights",
                cause: "give sums, and not counts".into(),
            }),
        })
    }

    /// Gives each bin the sum of its elements' `weights`, and not their count. They have the source's shape.
    pub fn weights<W: Scalar>(self, weights: impl Source<W>) -> Histogram<T, W::Sum> {
        self.changed(|request| {
            Ok(HistogramRequest { tallied: Tallied::weights(weights.source()?)?, ..request })
        })
    }

    /// Also gives the edges. Those that were given for floats of up to 32 bits are rounded to f32, in the direction
    /// that changes no count. Integer edges past 2⁵³ come rounded, though the counts are for the true ones.
    pub fn with_edges(self) -> HistogramWithEdges<T, O> {
        HistogramWithEdges(
            self.changed(|request| Ok(HistogramRequest { gives_edges: true, ..request })),
        )
    }

    /// Submits the histogram, and brings it to the host.
    pub fn to_host(self) -> Pending<Array<O>> {
        started(self.request.and_then(|request| request.download()))
    }

    /// Makes the histogram, and blocks for it.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.to_host().wait()
    }

    /// Submits the histogram into a new row-major buffer, and does not wait.
    pub fn to_device(self) -> Result<View<O>> {
        Ok(View::from_raw(self.request?.to_device()?.remove(0)))
    }

    /// Submits the histogram into `output`, as [`Histogram::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
        self.request?.job(&[output.into().raw()])?.run()
    }

    /// Prepares the histogram into `output`, which may have any strides and may lie in a source's own buffer. It must
    /// have the results' shape ([`InvalidShape`](Error::InvalidShape)), and not overlap itself
    /// ([`OverlappingOutput`](Error::OverlappingOutput)).
    pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
        self.request?.job(&[output.into().raw()])?.prepare()
    }
}

impl<T: Scalar, O: Element> HistogramWithEdges<T, O> {
    /// Submits the histogram, and brings it and its edges to the host.
    pub fn to_host(self) -> Pending<(Array<O>, Array<T::Mean>)> {
        started(self.0.request.and_then(|request| request.download_both()))
    }

    /// Makes the histogram, and blocks for it and its edges.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Array<O>, Array<T::Mean>)> {
        self.to_host().wait()
    }

    /// Submits the histogram and its edges into new buffers, and does not wait.
    pub fn to_device(self) -> Result<(View<O>, View<T::Mean>)> {
        self.0.request?.to_device().map(both)
    }

    /// Submits the histogram into `output` and `edges`, as [`HistogramWithEdges::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>, edges: impl Place<T::Mean>) -> Result<Event> {
        self.job(output, edges)?.run()
    }

    /// As [`Histogram::prepare`]. `edges` has one element more than there are bins, and lies apart from `output`.
    pub fn prepare(self, output: impl Place<O>, edges: impl Place<T::Mean>) -> Result<Plan> {
        self.job(output, edges)?.prepare()
    }

    fn job(self, output: impl Place<O>, edges: impl Place<T::Mean>) -> Result<Job> {
        self.0.request?.job(&[output.into().raw(), edges.into().raw()])
    }
}

impl<T: Scalar, O: Element> IntoFuture for Histogram<T, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = Pending<Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T: Scalar, O: Element> IntoFuture for HistogramWithEdges<T, O> {
    type Output = Result<(Array<O>, Array<T::Mean>)>;
    type IntoFuture = Pending<(Array<O>, Array<T::Mean>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T, O> fmt::Debug for Histogram<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Histogram")
            .field(
                &self.request.as_ref().map(|request| (&request.source.shape, request.bins.count())),
            )
            .finish()
    }
}
