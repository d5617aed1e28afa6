//! Quantiles as users write them, with their Rust types.

mod finder;
mod request;

use std::marker::PhantomData;

pub(crate) use finder::{Finder, Sought};
pub use request::{Method, Quantiling};
use wycl_engine::Source;
use wycl_engine::internal::{Built, Call, Draft, Grouping, Operands, endings, options};
use wycl_runtime::{Element, Error};

use crate::grouped::{GroupBy, Grouped, Summary, grouped};
use crate::groups::Groups;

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

/// One quantile or the median of all elements, as an `O`. Await it, send its result elsewhere, or use it as a source of
/// rank 0.
///
/// It is NaN if any element is, or if there is none.
///
/// # Errors
/// Those of a [`Sorting`](crate::Sorting), and [`InvalidArgument`](wycl_runtime::Error::InvalidArgument) for a quantile
/// that is NaN or outside 0 to 1. The source may span bindings, unless it is cut into segments.
#[must_use = "a quantile is found only once it is given a place"]
#[derive(Clone)]
pub struct Quantile<O>(Draft<Quantiling>, PhantomData<fn() -> O>);

/// An array of quantiles `O`: several, or one for each line or segment. It has the rules and errors of a [`Quantile`].
#[must_use = "quantiles are found only once they are given a place"]
#[derive(Clone)]
pub struct Quantiles<O>(Draft<Quantiling>, PhantomData<fn() -> O>);

impl<O: Element> Quantile<O> {
    #[track_caller]
    pub(crate) fn of(method: &'static str, source: Built, verb: Quantiling) -> Self {
        Self(Draft::new(method, source, |_| Ok(verb)), PhantomData)
    }

    options!(axes -> Quantiles<O>, segments -> Quantiles<O>, mask, skip_nan);

    /// Chooses what is given for a rank between two elements.
    pub fn method(self, method: Interpolation) -> Self {
        Self(self.0.with(|verb| verb.method = Method::of(method)), PhantomData)
    }

    /// Keeps every axis, with length 1.
    pub fn keepdims(self) -> Quantiles<O> {
        Quantiles(self.0, PhantomData).keepdims()
    }

    /// Gives each different key of `keys`, and the quantile of the elements that have it. The keys have the source's shape,
    /// and any type.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (prices, shops) = (queue.upload(&[2.0f32, 3.0, 8.0, 4.0])?, queue.upload(&[70u64, 9, 70, 70])?);
    /// let (shops, medians) = prices.median().group_by(&shops).wait()?;
    /// assert_eq!((&*shops, &*medians), (&[9, 70][..], &[3.0, 4.0][..]));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn group_by<K: Element>(self, keys: impl Source<K>) -> Grouped<K, O> {
        Quantiles(self.0, PhantomData).group_by(keys)
    }
}

impl<O: Element> Quantiles<O> {
    #[track_caller]
    pub(crate) fn of(source: Built, verb: Quantiling) -> Self {
        Self(Draft::new("quantiles", source, |_| Ok(verb)), PhantomData)
    }

    options!(axes -> Quantiles<O>, segments -> Quantiles<O>, mask, skip_nan, keepdims);

    /// As [`Quantile::method`].
    pub fn method(self, method: Interpolation) -> Self {
        Self(self.0.with(|verb| verb.method = Method::of(method)), PhantomData)
    }

    /// As [`Quantile::group_by`]. Several quantiles have the shape `[quantiles, groups]`.
    #[track_caller]
    pub fn group_by<K: Element>(self, keys: impl Source<K>) -> Grouped<K, O> {
        grouped(self.0.turned("group_by", |verb, operands| {
            GroupBy::new(operands, keys.graph(), verb.clone())
        }))
    }
}

impl Summary for Quantiling {
    fn of_groups(&self, operands: &Operands, groups: &Groups, skips_nan: bool) -> Built {
        let (source, keys) = (&operands.source, operands.grouping.keys().expect("it has keys"));
        if keys.shape() != source.shape() {
            return Err(Error::shape("the source of the keys", source.shape(), keys.shape()).into());
        }
        // Each round of a search reads its elements again.
        let sorted = source.gathered(&groups.ordered.order, None)?.stored();
        let segments = Operands { origin: operands.origin, ..Operands::of(sorted) }
            .by(Grouping::Segments(groups.offsets.clone()));
        Call::new(segments, Self { skips_nan: self.skips_nan || skips_nan, ..self.clone() })
            .output(0)
    }
}

endings!(Quantile<O: Element> gives one O);
endings!(Quantiles<O: Element> gives View<O>);

/// What other verbs start from.
pub fn draft_of_quantile<O>(quantile: Quantile<O>) -> Draft<Quantiling> {
    quantile.0
}

/// The same for an array of them.
pub fn draft_of_quantiles<O>(quantiles: Quantiles<O>) -> Draft<Quantiling> {
    quantiles.0
}
