//! Quantiles as users write them, with their Rust types.

mod request;

use std::fmt;
use std::marker::PhantomData;

pub use request::{Method, QuantileRequest};
use wycl_engine::Source;
use wycl_engine::internal::{RawSource, Verb};
use wycl_reduce::Offset;
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{Internal, pending, started};
use wycl_runtime::{Array, Buffer, Element, Event, Pending, Place, Plan, Result, View};

use crate::keys::masked_by;

/// What a quantile is when its rank, q × (n − 1), falls between two elements. These are NumPy's methods of the same names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// It lies between them as its rank does.
    #[default]
    Linear,
    /// It is the lower one.
    Lower,
    /// It is the higher one.
    Higher,
    /// It is the nearer one, or the one of even rank if both are as near.
    Nearest,
    /// It lies halfway.
    Midpoint,
}

impl Method {
    /// That of a user's choice.
    pub fn of(method: Interpolation) -> Self {
        match method {
            Interpolation::Linear => Self::Linear,
            Interpolation::Lower => Self::Lower,
            Interpolation::Higher => Self::Higher,
            Interpolation::Nearest => Self::Nearest,
            Interpolation::Midpoint => Self::Midpoint,
        }
    }
}

/// One quantile or the median of all elements, as an `O`. Await it, or send its result elsewhere.
///
/// It is NaN if any element is, or if there is none.
///
/// # Errors
/// Each way of running it can give [`InvalidArgument`](wycl_runtime::Error::InvalidArgument) for a quantile that is
/// NaN or outside 0 to 1, and the errors of a [`Sorting`](crate::Sorting). The source may span bindings, unless it
/// is cut into segments.
#[must_use = "a quantile is found only once it is given a place"]
#[derive(Clone)]
pub struct Quantile<O> {
    request: Result<QuantileRequest>,
    output: PhantomData<fn() -> O>,
}

/// An array of quantiles `O`: several, or one for each line or segment. It has the rules and errors of a [`Quantile`].
#[must_use = "quantiles are found only once they are given a place"]
#[derive(Clone)]
pub struct Quantiles<O> {
    request: Result<QuantileRequest>,
    output: PhantomData<fn() -> O>,
}

macro_rules! options {
    ($quantile:ident) => {
        impl<O: Element> $quantile<O> {
            /// Chooses what is given for a rank between two elements.
            pub fn method(self, method: Interpolation) -> Self {
                Self::changed(self.request, |request| {
                    Ok(QuantileRequest { method: Method::of(method), ..request })
                })
            }

            /// Leaves out NaN, as NumPy's `nanquantile` and `nanmedian`.
            pub fn skip_nan(self) -> Self {
                Self::changed(self.request, |request| {
                    Ok(QuantileRequest { skips_nan: true, ..request })
                })
            }

            /// Leaves out the elements for which `mask` is false, as [`Reduction::mask`](wycl_reduce::Reduction::mask) does.
            pub fn mask(self, mask: impl Source<bool>) -> Self {
                Self::changed(self.request, |request| {
                    Ok(QuantileRequest {
                        mask: Some(masked_by(&request.source, request.mask, mask.source()?)?),
                        ..request
                    })
                })
            }

            /// Takes the elements along `axes` together, for each place along the others. They count from the end
            /// when negative.
            pub fn axes(self, axes: impl AsRef<[i32]>) -> Quantiles<O> {
                let axes = Some(axes.as_ref().to_vec());
                Quantiles::changed(self.request, |request| Ok(QuantileRequest { axes, ..request }))
            }

            /// Takes each range `offsets[i]..offsets[i + 1]` of a source of rank 1 by itself. Bad offsets surface
            /// when the results are read.
            pub fn segments<I: Offset>(self, offsets: &Buffer<I>) -> Quantiles<O> {
                Quantiles::changed(self.request, |request| {
                    Ok(QuantileRequest { offsets: Some(Offsets::of(offsets)), ..request })
                })
            }

            /// As `segments`, with offsets that are checked here and then uploaded.
            pub fn segments_from_host<I: Offset>(self, offsets: &[I]) -> Quantiles<O> {
                Quantiles::changed(self.request, |request| {
                    Ok(QuantileRequest {
                        offsets: Some(Offsets::from_host(&request.source, offsets)?),
                        ..request
                    })
                })
            }

            /// Submits the work into `output`, as `prepare` describes.
            pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
                self.request?.job(&[output.into().raw()])?.run()
            }

            /// Prepares the work into `output`, which may have any strides and may lie in the source's own buffer. It
            /// must have the results' shape ([`InvalidShape`](wycl_runtime::Error::InvalidShape)), and not overlap
            /// itself ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)).
            pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
                self.request?.job(&[output.into().raw()])?.prepare()
            }

            fn changed(
                request: Result<QuantileRequest>,
                change: impl FnOnce(QuantileRequest) -> Result<QuantileRequest>,
            ) -> Self {
                Self { request: request.and_then(change), output: PhantomData }
            }
        }

        impl<O> fmt::Debug for $quantile<O> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($quantile))
                    .field(&self.request.as_ref().map(|request| &request.shares))
                    .finish()
            }
        }
    };
}

options!(Quantile);
options!(Quantiles);

impl<O: Element> Quantile<O> {
    pub(crate) fn of(source: Result<RawSource>, q: f64) -> Self {
        let request = source.map(|source| QuantileRequest {
            has_share_axis: false,
            ..QuantileRequest::new(source, &[q])
        });
        Self { request, output: PhantomData }
    }

    pub(crate) fn element(source: Result<RawSource>, q: f64) -> Self {
        Self::changed(Self::of(source, q).request, |request| {
            Ok(QuantileRequest { method: Method::Lower, gives_elements: true, ..request })
        })
    }

    pub(crate) fn median(source: Result<RawSource>) -> Self {
        Self { request: source.map(QuantileRequest::median), output: PhantomData }
    }

    /// Submits the work, and brings the result to the host.
    pub fn to_host(self) -> Pending<O> {
        let results = started(self.request.and_then(|request| request.download::<O>()));
        pending(async move { Ok(results.await?.as_slice()[0]) })
    }

    /// Runs the work, and blocks for its result.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<O> {
        self.to_host().wait()
    }

    /// Submits the work into a new buffer of one element, and does not wait.
    pub fn to_device(self) -> Result<Buffer<O>> {
        View::from_raw(self.request?.to_device()?.remove(0)).as_buffer()
    }
}

impl<O: Element> Quantiles<O> {
    pub(crate) fn of(source: Result<RawSource>, qs: &[f64]) -> Self {
        Self { request: source.map(|source| QuantileRequest::new(source, qs)), output: PhantomData }
    }

    /// Keeps each axis whose elements are taken together, with length 1. Segments are unaffected.
    pub fn keepdims(self) -> Self {
        Self::changed(self.request, |request| Ok(QuantileRequest { keepdims: true, ..request }))
    }

    /// Submits the work, and brings the results to the host.
    pub fn to_host(self) -> Pending<Array<O>> {
        started(self.request.and_then(|request| request.download()))
    }

    /// Runs the work, and blocks for its results.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.to_host().wait()
    }

    /// Submits the work into a new row-major buffer, and does not wait.
    pub fn to_device(self) -> Result<View<O>> {
        Ok(View::from_raw(self.request?.to_device()?.remove(0)))
    }
}

impl<O: Element> IntoFuture for Quantile<O> {
    type Output = Result<O>;
    type IntoFuture = Pending<O>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<O: Element> IntoFuture for Quantiles<O> {
    type Output = Result<Array<O>>;
    type IntoFuture = Pending<Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}
