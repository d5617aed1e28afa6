//! The verb `scatter`.

use std::marker::PhantomData;

use wycl_engine::internal::{
    Built, Composition, Draft, Graph, Operands, common_shape, endings, options,
};
use wycl_runtime::{Element, Error};
use wycl_sort::internal::Scatter;

use crate::indices::{Checked, Indices, Reading};

/// One map that gives each of `values` its place, if the table allows that.
fn pairs_of(indices: &Indices, operands: &Operands, values: &Graph) -> Built<Option<Graph>> {
    let pairs = ["Value(place, element)", "Value(0xffffffffu, element)"];
    let map = indices.locating(operands, pairs, Scatter::pair_of(values), Reading::AsInput)?;
    map.map(|map| map.with("element", values).0).transpose()
}

/// Its source has the indices.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Scatterer {
    pub indices: Indices,
    pub values: Graph,
    pub are_distinct: bool,
}

impl Composition for Scatterer {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let (base, given) = (&self.indices.table, &operands.source);
        let placing = self.indices.placing()?;
        let [named, own] = placing.shapes(base.shape(), given.shape())?;
        if common_shape(&named, self.values.shape()).as_ref() != Some(&named) {
            return Err(
                Error::shape("the source of the values", &named, self.values.shape()).into()
            );
        }
        let values = &self.values.broadcast(&named)?;
        if self.are_distinct
            && values.limit().is_none()
            && !values.may_fault()
            && !Scatter::may_sort(base, placing, given.count(), values.count())
            && let Some(pairs) = pairs_of(&self.indices, operands, values)?
        {
            let wide = self.indices.of_wide_slices(given).and_then(|(indices, axes)| {
                pairs_of(&indices, operands, &values.in_wide_slices(axes, values.count())?)
                    .transpose()
            });
            return Ok(vec![Scatter::of_pairs(base, pairs, wide.transpose()?)?]);
        }
        // An index past the values' length does not count.
        let axis_for = |axis: usize| {
            let at = axis.checked_sub(named.len() - own.len())?;
            (given.shape().get(at) == Some(&named[axis])).then_some(at)
        };
        let source = if values.limit().is_some() {
            given.paired_with(values, axis_for)?
        } else {
            given.clone()
        };
        let Checked { indices, .. } =
            self.indices.check(&Operands { source, ..operands.clone() })?;
        Ok(vec![
            Scatter { base, placing, indices: &indices, values, are_distinct: self.are_distinct }
                .result()?,
        ])
    }
}

/// A source of `T` in which some elements are replaced. Await it, send it elsewhere, or use it as a source.
///
/// Written to that same source, it changes only those elements, and takes no time for the others. Their late errors then
/// stay, and one of its own sticks to all of them.
///
/// A mask goes with the indices, and a condition knows an index as `x`. What it leaves out replaces nothing.
///
/// # Errors
/// Those of a [`Taking`](crate::Taking), and [`InvalidShape`](Error::InvalidShape) for values that do not fit.
#[must_use = "a scatter runs only once its results are given a place, which may be its own source"]
#[derive(Clone)]
pub struct Scattering<T>(Draft<Scatterer>, PhantomData<fn() -> T>);

impl<T: Element> Scattering<T> {
    #[track_caller]
    pub(crate) fn of(
        method: &'static str,
        [base, indices, values]: [Built; 3],
        along: Option<i32>,
    ) -> Self {
        let source = base.clone().and(values.clone()).and(indices);
        let scatter = |_: &Graph| {
            Ok(Scatterer {
                indices: Indices::into(base?, along),
                values: values?,
                are_distinct: false,
            })
        };
        Self(Draft::new(method, source, scatter), PhantomData)
    }

    options!(mask);

    /// As [`Taking::axis`](crate::Taking::axis).
    pub fn axis(self, axis: i32) -> Self {
        Self(self.0.changed(|scatter, _| scatter.indices.name_slices_of(axis)), PhantomData)
    }

    /// As [`Taking::from_end`](crate::Taking::from_end).
    #[allow(clippy::wrong_self_convention, reason = "it converts nothing")]
    pub fn from_end(self) -> Self {
        Self(self.0.with(|scatter| scatter.indices.count_from_end = true), PhantomData)
    }

    /// Leaves out each value whose index is out of range, such as −1.
    pub fn skip_invalid_indices(self) -> Self {
        Self(self.0.with(|scatter| scatter.indices.may_stray = true), PhantomData)
    }

    /// Promises that no two indices name the same element, which saves a pass. If two do, that element may get any bits.
    pub fn assume_distinct(self) -> Self {
        Self(self.0.with(|scatter| scatter.are_distinct = true), PhantomData)
    }
}

endings!(Scattering<T: Element> gives View<T>);
