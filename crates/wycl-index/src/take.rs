//! The verb `take`: maps that check each index, and read the table there.

use std::marker::PhantomData;

use wycl_engine::internal::{
    Built, Call, Composition, Draft, Graph, Mapping, Operands, endings, options,
};
use wycl_runtime::Element;
use wycl_runtime::internal::{Origin, ScalarType, blaming, encode, resolve_axes};

use crate::indices::{Checked, Indices, Reading};

/// Its source has the indices.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Take {
    pub indices: Indices,
    /// The bytes of what an index that names nothing gives.
    pub fill: Option<Vec<u8>>,
}

impl Take {
    /// All of it as one map, if the table allows that.
    fn in_one_map(&self, operands: &Operands, reading: Reading) -> Built<Option<Graph>> {
        let (table, element) = (&self.indices.table, self.indices.table.element());
        if !table.fits_a_binding() {
            return Ok(None);
        }
        let loads = ["table_load(place)", self.fill.as_ref().map_or("Value()", |_| "fill")];
        let Some(mut map) = self.indices.locating(operands, loads, element.clone(), reading)?
        else {
            return Ok(None);
        };
        if let Some(fill) = &self.fill {
            map = map.knowing_bytes("fill", element, fill.clone());
        }
        map.looking_up("table", table).0.map(Some)
    }
}

impl Composition for Take {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        if let Some(map) = self.in_one_map(operands, Reading::AsInput)? {
            return Ok(vec![map]);
        }
        let (Checked { placing, indices, named }, table) =
            (self.indices.check(operands)?, &self.indices.table);
        Ok(vec![table.gathered(&placing.places(table, &indices, &named)?, self.fill.as_deref())?])
    }

    fn quicker_to_store(&self, operands: &Operands) -> Built<Option<Graph>> {
        let wide = self.indices.of_wide_slices(&operands.source).filter(|_| self.fill.is_none());
        let wide = wide.map(|(indices, _)| Self { indices, fill: None });
        let take = wide.as_ref().unwrap_or(self);
        if take.indices.name_short_slices(operands)
            && let Some(map) = take.in_one_map(operands, Reading::ByLookUp)?
        {
            return Ok(Some(map));
        }
        wide.map(|wide| Ok(wide.compose(operands)?.remove(0))).transpose()
    }
}

/// `fill` has the bytes of an element.
#[track_caller]
pub fn shift(table: Built, axis: i32, by: i64, fill: Vec<u8>) -> Built {
    blaming(Origin::of("shift"), || {
        let table = table?;
        let at = resolve_axes(&[axis], table.shape().len())?[0];
        let places = Mapping::own(table.queue(), "wycl_u64_sub(index, by)", ScalarType::U64, None);
        let places = places.knowing("by", by as u64).broadcast(&table.shape()[at..=at]).0?;
        let places = Operands::of(places.paired_with(&table, |own| (own == at).then_some(0))?);
        let indices = Indices { axis: Some(axis), may_stray: true, ..Indices::into(table, None) };
        Call::new(places, Take { indices, fill: Some(fill) }).output(0)
    })
}

/// The elements `T` that some indices name. Await it, send it elsewhere, or use it as a source. It is computed inside the
/// call that reads it, as a map is.
///
/// A mask goes with the indices, and a condition knows an index as `x`. What it leaves out is zero, or the
/// [fill](Taking::fill), and its index is not looked at.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidAxis`](wycl_runtime::Error::InvalidAxis) or
/// [`InvalidShape`](wycl_runtime::Error::InvalidShape). An index that is negative or past the end gives
/// [`InvalidIndex`](wycl_runtime::Error::InvalidIndex) when the results are read, if its element counts.
#[must_use = "elements are taken only once they are given a place"]
#[derive(Clone)]
pub struct Taking<T>(Draft<Take>, PhantomData<fn() -> T>);

impl<T: Element> Taking<T> {
    #[track_caller]
    pub(crate) fn of(
        method: &'static str,
        table: Built,
        indices: Built,
        along: Option<i32>,
    ) -> Self {
        let take =
            |_: &Graph| Ok(Take { indices: Indices::into(table.clone()?, along), fill: None });
        Self(Draft::new(method, table.clone().and(indices), take), PhantomData)
    }

    options!(mask);

    /// Makes each index name a whole slice along `axis`, such as a row for axis 0. The indices' axes take its place in the
    /// results.
    pub fn axis(self, axis: i32) -> Self {
        Self(self.0.changed(|take, _| take.indices.name_slices_of(axis)), PhantomData)
    }

    /// Lets a negative index count from the end, so that −1 names the last element.
    #[allow(clippy::wrong_self_convention, reason = "it converts nothing")]
    pub fn from_end(self) -> Self {
        Self(self.0.with(|take| take.indices.count_from_end = true), PhantomData)
    }

    /// Gives `value` for an index that is out of range, which is then no error.
    pub fn fill(self, value: T) -> Self {
        let fill = Some(encode(&[value]).into_owned());
        Self(self.0.with(|take| (take.indices.may_stray, take.fill) = (true, fill)), PhantomData)
    }
}

endings!(Taking<T: Element> gives View<T>);
