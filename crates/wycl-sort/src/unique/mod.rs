//! Unique values as users write them, and the verb that finds them among keys of any type.

mod scalars;

use std::marker::PhantomData;
use std::sync::Arc;

pub use scalars::Uniquing;
use wycl_engine::internal::{
    Built, Call, Draft, Graph, Grouping, Inputs, Operands, Output, Verb, describe, endings,
    expression_of, options, scalar_type,
};
use wycl_engine::{All, Expression, Offset};
use wycl_runtime::internal::{Change, Job, RawArray, ScalarType, loses_length};
use wycl_runtime::{Element, Result};

use crate::directions;
use crate::groups::{Groups, across};
use crate::parts::Direction;

/// It gives the values, and then their counts if those have a type. With `finds_all`, the first indices and the inverse
/// follow as sources.
#[derive(Clone, Default)]
#[allow(missing_docs)]
pub struct AnyUniquing {
    pub counts: Option<ScalarType>,
    pub finds_all: bool,
    pub direction: Direction,
}

impl AnyUniquing {
    fn of_scalars(&self) -> Uniquing {
        Uniquing { counts: self.counts.map(Into::into) }
    }

    /// The groups of the slices along `axis`, and those slices as rows.
    fn of_slices(&self, operands: &Operands, axis: usize) -> Built<(Groups, Graph)> {
        let (mask, rows) = (kept_slices(operands, axis)?, as_rows(&operands.source, axis)?);
        let own = Operands { mask, origin: operands.origin, ..Operands::of(rows.clone()) };
        Ok((Groups::of_rows(&own, &self.direction)?, rows))
    }

    fn by_groups(&self, operands: &Operands) -> Built<Arc<Call>> {
        let source = &operands.source;
        let axis = operands.grouping.axis(source.shape().len())?;
        let (groups, keys) = match axis {
            Some(axis) => self.of_slices(operands, axis)?,
            None => (Groups::of(operands, &self.direction)?, source.clone()),
        };
        let shape = if axis.is_some() { &keys.shape()[..1] } else { keys.shape() };
        let values = axis.map_or_else(
            || groups.keys(source),
            |axis| source.slices_at(axis, &groups.firsts()?),
        )?;
        let (mut results, ended) = (vec![values], 1 + usize::from(self.counts.is_some()));
        if let Some(integer) = self.counts {
            let rest = self.finds_all.then(|| [groups.firsts(), groups.inverse(shape, &keys)]);
            for words in [groups.counts()].into_iter().chain(rest.into_iter().flatten()) {
                results.push(words?.as_indices(integer, shape.iter().product())?);
            }
        }
        Call::yielding(results, ended)
    }
}

/// Each slice along `axis` as a row.
fn as_rows(source: &Graph, axis: usize) -> Built {
    let shape = source.shape();
    let others = || (0..shape.len()).filter(|&other| other != axis);
    let order = [axis].into_iter().chain(others()).map(|axis| axis as i32).collect();
    source
        .changed(Change::Permute(order), None)?
        .reshaped(&[shape[axis], others().map(|other| shape[other]).product()])
}

/// For each slice along `axis`, whether the mask keeps all its elements.
fn kept_slices(operands: &Operands, axis: usize) -> Built<Option<Graph>> {
    let shape = operands.source.shape();
    if operands.limited_axis().is_some_and(|limited| limited != axis) {
        return Err(loses_length(shape).into());
    }
    let Some(mask) = &operands.mask else { return Ok(None) };
    across(as_rows(&mask.broadcast(shape)?, axis)?, 1, describe::<bool, _>(&All)?).map(Some)
}

impl Verb for AnyUniquing {
    fn counted(&self, operands: &Operands) -> Built<Option<Graph>> {
        let rank = operands.source.shape().len();
        let Some(axis) = operands.grouping.axis(rank)? else { return Ok(operands.mask.clone()) };
        let shape = [&operands.source.shape()[axis..=axis], &vec![1; rank - axis - 1]].concat();
        kept_slices(operands, axis)?.map(|kept| kept.reshaped(&shape)).transpose()
    }

    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let is_ascending = !self.direction.all && self.direction.parts.is_empty();
        match (operands.source.element().scalar(), &operands.grouping) {
            (Some(_), Grouping::Whole) if is_ascending && !self.finds_all => {
                self.of_scalars().rewritten(operands)
            }
            _ => self.by_groups(operands).map(Some),
        }
    }

    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        self.of_scalars().outputs(operands)
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        self.of_scalars().encode(job, inputs, places)
    }
}

/// The different values `T` of a source, whose number is found on the device. Await it, send it elsewhere, or use it as a
/// source. It has the errors of a [`Sorting`](crate::Sorting).
#[must_use = "unique values are found only once they are given a place"]
#[derive(Clone)]
pub struct Unique<T>(Draft<AnyUniquing>, PhantomData<fn() -> T>);

/// The same values, each with the count `I` of the elements that have it. Both have the same length on the device.
#[must_use = "unique values are found only once they are given a place"]
#[derive(Clone)]
pub struct UniqueCounts<T, I>(Draft<AnyUniquing>, PhantomData<fn() -> (T, I)>);

/// All that `unique` can find, as sources that share one sort. An ending computes only those that it reaches.
#[derive(Clone, Debug)]
#[must_use = "unique values are found only once they are given a place"]
#[non_exhaustive]
pub struct UniqueAll<T, I> {
    /// The different values.
    pub values: Expression<T>,
    /// How often each occurs.
    pub counts: Expression<I>,
    /// The row-major index at which each first occurs, or its place along the axis.
    pub first_indices: Expression<I>,
    /// For each element or slice of the source, the index of its value. What a mask leaves out has all bits set.
    pub inverse: Expression<I>,
}

macro_rules! unique_options {
    () => {
        options!(mask, skip_nan);
        directions!();

        /// Finds the different slices along `axis`, such as the rows of a table. They compare element by element, in
        /// row-major order. A mask leaves out a slice unless it keeps all of that.
        pub fn axis(self, axis: i32) -> Self {
            Self(
                self.0.changed(|_, operands| operands.group(Grouping::Axes(vec![axis]))),
                PhantomData,
            )
        }
    };
}

impl<T: Element> Unique<T> {
    #[track_caller]
    pub(crate) fn of(source: Built) -> Self {
        Self(Draft::new("unique", source, |_| Ok(AnyUniquing::default())), PhantomData)
    }

    unique_options!();

    /// Also gives how often each value occurs.
    pub fn with_counts<I: Offset>(self) -> UniqueCounts<T, I> {
        UniqueCounts(self.0.with(|unique| unique.counts = Some(scalar_type::<I>())), PhantomData)
    }

    /// Gives the values with their counts, their first indices and the inverse, as NumPy's `unique_all`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let found = queue.upload(&[70u64, 9, 70])?.unique().all::<u32>();
    /// let (values, inverse) = (found.values, found.inverse).together().wait()?;
    /// assert_eq!((&*values, &*inverse), (&[9, 70][..], &[1, 0, 1][..]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn all<I: Offset>(self) -> UniqueAll<T, I> {
        let call = self.with_counts::<I>().0.with(|unique| unique.finds_all = true).call();
        let output = |n| call.clone()?.output(n);
        let [counts, first_indices, inverse] = [1, 2, 3].map(|n| expression_of(output(n)));
        UniqueAll { values: expression_of(output(0)), counts, first_indices, inverse }
    }
}

impl<T: Element, I: Element> UniqueCounts<T, I> {
    unique_options!();
}

endings!(Unique<T: Element> gives Prefix<T>);
endings!(UniqueCounts<T: Element, I: Element> gives two Prefix, values: T, counts: I);
