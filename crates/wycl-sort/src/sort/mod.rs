//! Sorts as users write them, with their Rust types.

mod pairs;
mod request;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

pub use pairs::{Pairs, Values};
pub use request::{Carried, SortRequest};
use wycl_engine::Source;
use wycl_engine::internal::{RawSource, Verb, both};
use wycl_reduce::Offset;
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{Internal, Job, started};
use wycl_runtime::{Array, Buffer, Element, Error, Event, Pending, Place, Plan, Result, View};

/// A stable sort by keys `K`, which gives one array of `O`: the keys, their indices, or values that go with them.
/// Await it, or send its results elsewhere.
///
/// # Errors
/// Each way of running it can give [`InvalidAxis`], [`InvalidShape`] for values that do not have the keys' shape,
/// [`InvalidArgument`] for bits that the keys lack, [`InvalidOffsets`], [`Shader`], [`WrongDevice`],
/// [`OutOfMemory`] or [`DeviceLost`]. Each array must fit one binding, or the error is [`LimitExceeded`].
///
/// [`InvalidAxis`]: Error::InvalidAxis
/// [`InvalidShape`]: Error::InvalidShape
/// [`InvalidArgument`]: Error::InvalidArgument
/// [`InvalidOffsets`]: Error::InvalidOffsets
/// [`Shader`]: Error::Shader
/// [`LimitExceeded`]: Error::LimitExceeded
/// [`WrongDevice`]: Error::WrongDevice
/// [`OutOfMemory`]: Error::OutOfMemory
/// [`DeviceLost`]: Error::DeviceLost
#[must_use = "a sort runs only once its results are given a place"]
#[derive(Clone)]
pub struct Sorting<K, O> {
    request: Result<SortRequest>,
    types: PhantomData<fn(K) -> O>,
}

/// A stable sort that gives both its keys `K` and the values or indices `V` that go with them. It has the errors
/// of a [`Sorting`].
#[must_use = "a sort runs only once its results are given a place"]
#[derive(Clone)]
pub struct PairSorting<K, V> {
    request: Result<SortRequest>,
    types: PhantomData<fn(K) -> V>,
}

macro_rules! options {
    ($sorting:ident) => {
        impl<K: Element, O: Element> $sorting<K, O> {
            /// Sorts each line along `axis`, which counts from the end when negative. The results keep the
            /// source's shape, where otherwise they are flattened. An index is the place in the line.
            pub fn axis(self, axis: i32) -> Self {
                Self::changed(self.request, |request| {
                    Ok(SortRequest { axis: Some(axis), ..request })
                })
            }

            /// Puts the largest key first, and so NaN before all others. Keys that tie still keep their order.
            pub fn descending(self) -> Self {
                Self::changed(self.request, |request| {
                    Ok(SortRequest { is_descending: true, ..request })
                })
            }

            /// Compares only these bits of each key, where bit 0 is the lowest. Each 8 bits fewer save a pass over
            /// long lines. Signed keys and floats are first mapped to unsigned numbers of the same order, so their
            /// high bits give a coarser order.
            pub fn key_bits(self, bits: Range<u32>) -> Self {
                Self::changed(self.request, |request| Ok(SortRequest { compared: bits, ..request }))
            }

            /// Sorts each range `offsets[i]..offsets[i + 1]` of a source of rank 1 by itself. What lies before the
            /// first offset or from the last one on is a segment too. An index counts from its segment's start.
            /// Bad offsets surface when the results are read.
            pub fn segments<I: Offset>(self, offsets: &Buffer<I>) -> Self {
                Self::changed(self.request, |request| {
                    Ok(SortRequest { offsets: Some(Offsets::of(offsets)), ..request })
                })
            }

            /// As `segments`, with offsets that are checked here and then uploaded.
            pub fn segments_from_host<I: Offset>(self, offsets: &[I]) -> Self {
                Self::changed(self.request, |request| {
                    Ok(SortRequest {
                        offsets: Some(Offsets::from_host(&request.keys, offsets)?),
                        ..request
                    })
                })
            }

            fn changed(
                request: Result<SortRequest>,
                change: impl FnOnce(SortRequest) -> Result<SortRequest>,
            ) -> Self {
                Self { request: request.and_then(change), types: PhantomData }
            }
        }

        impl<K, O> fmt::Debug for $sorting<K, O> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($sorting))
                    .field(&self.request.as_ref().map(|request| &request.keys.shape))
                    .finish()
            }
        }
    };
}

options!(Sorting);
options!(PairSorting);

fn carrying(
    carried: Result<Carried>,
    gives_keys: bool,
) -> impl FnOnce(SortRequest) -> Result<SortRequest> {
    move |request| {
        if matches!(request.carried, Some(Carried::Values(_))) {
            let cause =
                "were given already, and a sort carries only one array besides its keys".into();
            return Err(Error::InvalidArgument { name: "the values", cause });
        }
        Ok(SortRequest { carried: Some(carried?), gives_keys, ..request })
    }
}

impl<K: Element, O: Element> Sorting<K, O> {
    pub(crate) fn of(keys: Result<RawSource>) -> Self {
        Self { request: keys.map(SortRequest::new), types: PhantomData }
    }

    /// Gives the keys' indices in their stead.
    pub fn indices<I: Offset>(self) -> Sorting<K, I> {
        Sorting::changed(self.request, carrying(Ok(Carried::Indices(I::element_type())), false))
    }

    /// Gives `values` in the order of the keys, and not the keys. They have the keys' shape, and any element type.
    pub fn values<V: Element>(self, values: impl Source<V>) -> Sorting<K, V> {
        Sorting::changed(self.request, carrying(values.source().map(Carried::Values), false))
    }

    /// Gives both the keys and their indices.
    pub fn with_indices<I: Offset>(self) -> PairSorting<K, I> {
        PairSorting::changed(self.request, carrying(Ok(Carried::Indices(I::element_type())), true))
    }

    /// Gives both the keys and `values`, which are as for [`Sorting::values`].
    pub fn with_values<V: Element>(self, values: impl Source<V>) -> PairSorting<K, V> {
        PairSorting::changed(self.request, carrying(values.source().map(Carried::Values), true))
    }

    /// Submits the sort, and brings the results to the host, up to the source's length on the device if it has one.
    pub fn to_host(self) -> Pending<Array<O>> {
        started(self.request.and_then(|request| request.download()))
    }

    /// Runs the sort, and blocks for its results.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.to_host().wait()
    }

    /// Submits the sort into a new row-major buffer, and does not wait. Past a length on the device, that has zeros.
    pub fn to_device(self) -> Result<View<O>> {
        Ok(View::from_raw(self.request?.to_device()?.remove(0)))
    }

    /// Submits the sort into `output`, as [`Sorting::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
        self.request?.job(&[output.into().raw()])?.run()
    }

    /// Prepares the sort into `output`, which may have any strides, and may be a source itself. It must have
    /// the results' shape or the source's ([`InvalidShape`](Error::InvalidShape)), and overlap
    /// neither itself ([`OverlappingOutput`](Error::OverlappingOutput)) nor only a part of a
    /// source ([`OverlappingInput`](Error::OverlappingInput)).
    pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
        self.request?.job(&[output.into().raw()])?.prepare()
    }
}

impl<K: Element, V: Element> PairSorting<K, V> {
    /// Submits the sort, and brings its keys and values to the host, as [`Sorting::to_host`] does.
    pub fn to_host(self) -> Pending<(Array<K>, Array<V>)> {
        started(self.request.and_then(|request| request.download_both()))
    }

    /// Runs the sort, and blocks for its keys and values.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(Array<K>, Array<V>)> {
        self.to_host().wait()
    }

    /// Submits the sort into two new buffers, as [`Sorting::to_device`] does into one.
    pub fn to_device(self) -> Result<(View<K>, View<V>)> {
        self.request?.to_device().map(both)
    }

    /// Submits the sort into `keys` and `values`, as [`PairSorting::prepare`] describes.
    pub fn write_to(self, keys: impl Place<K>, values: impl Place<V>) -> Result<Event> {
        self.job(keys, values)?.run()
    }

    /// Prepares the sort into two outputs, each as for [`Sorting::prepare`]. They must not overlap each other.
    pub fn prepare(self, keys: impl Place<K>, values: impl Place<V>) -> Result<Plan> {
        self.job(keys, values)?.prepare()
    }

    fn job(self, keys: impl Place<K>, values: impl Place<V>) -> Result<Job> {
        self.request?.job(&[keys.into().raw(), values.into().raw()])
    }
}

impl<K: Element, O: Element> IntoFuture for Sorting<K, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = Pending<Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<K: Element, V: Element> IntoFuture for PairSorting<K, V> {
    type Output = Result<(Array<K>, Array<V>)>;
    type IntoFuture = Pending<(Array<K>, Array<V>)>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}
