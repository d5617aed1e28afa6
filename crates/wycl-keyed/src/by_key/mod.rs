//! Reductions by key as users write them, with their Rust types.

mod cell;
mod few;
mod request;
mod sorted;

use std::fmt;
use std::marker::PhantomData;

pub use request::KeyedRequest;
pub(crate) use sorted::with_indices;
use wycl_argmax::{Extremum, Index};
use wycl_engine::internal::{Verb, masked};
use wycl_engine::{Scalar, Source};
use wycl_reduce::Reduction;
use wycl_reduce::internal::request_of;
use wycl_runtime::internal::{Internal, started};
use wycl_runtime::{Array, Element, Event, Pending, Place, Plan, Result, View};

use crate::runs::RunReduction;

/// What can name a group: an integer, a `bool`, or the index that `ArgMin` or `ArgMax` gives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot name a group",
    note = "keys are integers; `map` other values to those, or count them with `histogram`"
)]
pub trait Key: Element + sealed::Key {}

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl Key for $key {}
        impl sealed::Key for $key {}
    )*};
}

keys!(bool, u8, i8, u16, i16, u32, i32, u64, i64, Index);
impl<T: Scalar> Key for Extremum<T> {}
impl<T: Scalar> sealed::Key for Extremum<T> {}

mod sealed {
    pub trait Key {}

    pub trait Reduction {}
    impl<T, O> Reduction for super::Reduction<T, O> {}
}

/// A [`Reduction`] of elements `T` to `O`, which keys can split into groups.
pub trait ByKey<T: Element, O: Element>: sealed::Reduction {
    /// Gives a result for each of `groups`, from the elements whose key is that group's number. The keys may be in
    /// any order. Their shape is that of the source's first axes, and any further axes are kept, so that the results
    /// have the shape `[groups, those axes]`.
    ///
    /// A group's result is that of its elements in the order of their indices, and an operator sees each element's
    /// position among the keys as its index.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (sales, shops) = (queue.upload(&[5.0f32, 2.0, 1.0, 4.0])?, queue.upload(&[2u8, 0, 2, 0])?);
    /// assert_eq!(sales.reduce(Sum).by_key(&shops, 3).wait()?.as_slice(), [6.0, 0.0, 6.0]);
    /// let rows = sales.view([2, 2])?.reduce(Max).by_key(shops.slice(..2)?, 3).wait()?;
    /// assert_eq!(rows.get([2, 0]), Some(&5.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn by_key<K: Key>(self, keys: impl Source<K>, groups: u64) -> KeyedReduction<T, O>;

    /// Gives the first key and a result for each run of equal neighbours among `keys`, which may be of any type. They
    /// and the source have rank 1, and the same length. An operator sees an element's position as its index.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (x, keys) = (queue.upload(&[1u32, 2, 3, 4])?, queue.upload(&[-7i64, -7, 9, -7])?);
    /// let (keys, sums) = x.reduce(Sum).by_runs(&keys).wait()?;
    /// assert_eq!((keys.as_slice(), sums.as_slice()), (&[-7, 9, -7][..], &[3, 3, 4][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn by_runs<K: Element>(self, keys: impl Source<K>) -> RunReduction<K, O>;
}

impl<T: Element, O: Element> ByKey<T, O> for Reduction<T, O> {
    fn by_key<K: Key>(self, keys: impl Source<K>, groups: u64) -> KeyedReduction<T, O> {
        let request = request_of(self).and_then(|request| {
            let is_masked = request.operator.value != T::element_type();
            Ok(KeyedRequest {
                is_masked,
                ..KeyedRequest::new(request.source, request.operator, keys.source()?, groups)
            })
        });
        KeyedReduction { request, types: PhantomData }
    }

    fn by_runs<K: Element>(self, keys: impl Source<K>) -> RunReduction<K, O> {
        RunReduction::of(request_of(self), keys.source())
    }
}

/// The reduction of elements `T` to an `O` for each group. Await it, or send its results elsewhere.
///
/// # Errors
/// Each way of running it can give those of a [`Reduction`], and [`InvalidShape`](wycl_runtime::Error::InvalidShape)
/// for keys that do not fit the source. A key that names no group gives
/// [`InvalidKey`](wycl_runtime::Error::InvalidKey) when the results are read.
#[must_use = "a reduction runs only once its results are given a place"]
#[derive(Clone)]
pub struct KeyedReduction<T, O> {
    request: Result<KeyedRequest>,
    types: PhantomData<fn(T) -> O>,
}

impl<T: Element, O: Element> KeyedReduction<T, O> {
    /// Leaves out each element whose key names no group, such as −1 or an index that is none.
    pub fn skip_invalid_keys(self) -> Self {
        Self {
            request: self
                .request
                .map(|request| KeyedRequest { skips_invalid_keys: true, ..request }),
            ..self
        }
    }

    /// As [`Reduction::mask`]. The key of an element that is left out need not name a group.
    pub fn mask(self, mask: impl Source<bool>) -> Self {
        let request = self.request.and_then(|request| {
            let (source, operator) = masked::<T>(request.source, request.operator, mask.source()?)?;
            Ok(KeyedRequest { source, operator, is_masked: true, ..request })
        });
        Self { request, ..self }
    }

    /// Submits the reduction, and brings the results to the host.
    pub fn to_host(self) -> Pending<Array<O>> {
        started(self.request.and_then(|request| request.download()))
    }

    /// Runs the reduction, and blocks for its results.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<Array<O>> {
        self.to_host().wait()
    }

    /// Submits the reduction into a new row-major buffer, and does not wait.
    pub fn to_device(self) -> Result<View<O>> {
        Ok(View::from_raw(self.request?.to_device()?.remove(0)))
    }

    /// Submits the reduction into `output`, as [`KeyedReduction::prepare`] describes.
    pub fn write_to(self, output: impl Place<O>) -> Result<Event> {
        self.request?.job(&[output.into().raw()])?.run()
    }

    /// Prepares the reduction into `output`, which may have any strides and may lie in a source's own buffer. It must
    /// have the results' shape ([`InvalidShape`](wycl_runtime::Error::InvalidShape)), and not overlap itself
    /// ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)).
    pub fn prepare(self, output: impl Place<O>) -> Result<Plan> {
        self.request?.job(&[output.into().raw()])?.prepare()
    }
}

impl<T: Element, O: Element> IntoFuture for KeyedReduction<T, O> {
    type Output = Result<Array<O>>;
    type IntoFuture = Pending<Array<O>>;

    fn into_future(self) -> Self::IntoFuture {
        self.to_host()
    }
}

impl<T, O> fmt::Debug for KeyedReduction<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyedReduction")
            .field(&self.request.as_ref().map(|request| (&request.operator, request.groups)))
            .finish()
    }
}
