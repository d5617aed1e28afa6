//! Sorts as users write them, with their Rust types.

mod any;
#[cfg(not(target_family = "wasm"))]
mod one_pass;
mod pairs;
mod radix;
mod request;
mod tree;

use std::marker::PhantomData;
use std::ops::Range;

pub use any::{AnySorter, Ordered};
pub use pairs::{Pairs, Values};
pub use request::Sorter;
use wycl_engine::internal::{Built, Draft, endings, options};
use wycl_engine::{Offset, Source};
use wycl_runtime::{Element, Error};

/// A stable sort by keys `K`, which gives one array of `O`: the keys, their indices, or values that go with them.
/// Await it, send its results elsewhere, or use it as a source.
///
/// Along axes the results keep the source's shape, and otherwise they are flattened. What lies before the first offset of
/// segments, or from the last one on, is a segment too. What a mask leaves out is dropped, which gives the results a
/// length on the device. But lines along axes and segments keep their lengths, so there it comes last.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidAxis`](Error::InvalidAxis),
/// [`InvalidShape`](Error::InvalidShape) for values that do not have the keys' shape,
/// [`InvalidArgument`](Error::InvalidArgument) for bits that the keys lack, or [`InvalidOffsets`](Error::InvalidOffsets).
/// Each array must fit one binding. An output may be a source itself, but may not overlap only a part of one
/// ([`OverlappingInput`](Error::OverlappingInput)).
#[must_use = "a sort runs only once its results are given a place"]
#[derive(Clone)]
pub struct Sorting<K, O>(Draft<AnySorter>, PhantomData<fn(K) -> O>);

/// A stable sort that gives both its keys `K` and the values or indices `V` that go with them. It has the rules and
/// errors of a [`Sorting`].
#[must_use = "a sort runs only once its results are given a place"]
#[derive(Clone)]
pub struct PairSorting<K, V>(Draft<AnySorter>, PhantomData<fn(K) -> V>);

macro_rules! sort_options {
    ($sorting:ident) => {
        impl<K: Element, O: Element> $sorting<K, O> {
            options!(axes -> $sorting<K, O>, segments -> $sorting<K, O>, mask, skip_nan);
            crate::directions!();

            /// Compares only these bits of each key, where bit 0 is the lowest. Each 8 bits fewer save a pass over
            /// long lines. Signed keys and floats are first mapped to unsigned numbers of the same order, so their
            /// high bits give a coarser order. The keys must be scalars.
            pub fn key_bits(self, bits: Range<u32>) -> Self {
                Self(self.0.with(|sort| sort.sorter.compared = Some(bits)), PhantomData)
            }
        }
    };
}

sort_options!(Sorting);
sort_options!(PairSorting);
endings!(Sorting<K: Element, O: Element> gives View<O>);
endings!(PairSorting<K: Element, V: Element> gives two View, keys: K, values: V);

impl<K: Element, O: Element> Sorting<K, O> {
    #[track_caller]
    pub(crate) fn of(method: &'static str, keys: Built) -> Self {
        Self(Draft::new(method, keys, |_| Ok(AnySorter::default())), PhantomData)
    }

    /// With no `values`, it carries indices `V`.
    fn carrying<V: Element>(self, values: Option<Built>, gives_keys: bool) -> Draft<AnySorter> {
        self.0.changed(|AnySorter { sorter: sort, .. }, operands| {
            if !operands.others.is_empty() {
                let cause =
                    "were given already, and a sort carries only one array besides its keys";
                return Err(Error::argument("the values", cause).into());
            }
            (sort.indices, sort.drops_keys) = (values.is_none().then(V::element_type), !gives_keys);
            operands.others.extend(values.transpose()?);
            Ok(())
        })
    }

    /// Gives the keys' indices in their stead.
    pub fn indices<I: Offset>(self) -> Sorting<K, I> {
        Sorting(self.carrying::<I>(None, false), PhantomData)
    }

    /// Gives `values` in the order of the keys, and not the keys. They have the keys' shape, and any element type.
    pub fn values<V: Element>(self, values: impl Source<V>) -> Sorting<K, V> {
        Sorting(self.carrying::<V>(Some(values.graph()), false), PhantomData)
    }

    /// Gives both the keys and their indices.
    pub fn with_indices<I: Offset>(self) -> PairSorting<K, I> {
        PairSorting(self.carrying::<I>(None, true), PhantomData)
    }

    /// Gives both the keys and `values`, which are as for [`Sorting::values`].
    pub fn with_values<V: Element>(self, values: impl Source<V>) -> PairSorting<K, V> {
        PairSorting(self.carrying::<V>(Some(values.graph()), true), PhantomData)
    }
}
