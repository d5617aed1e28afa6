//! The verb `group_by`, for whatever can be said of a group.

use std::marker::PhantomData;
use std::sync::Arc;

use wycl_engine::Any;
use wycl_engine::internal::{
    Built, Composition, Draft, Graph, Grouping, Operands, describe, endings, options,
};
use wycl_runtime::internal::{MaybeSend, MaybeSync, loses_length};
use wycl_runtime::{Element, Error};

use crate::directions;
use crate::groups::{Groups, across};
use crate::parts::Direction;

/// What gives a result for each group.
pub trait Summary: MaybeSend + MaybeSync + 'static {
    /// The results for the source of `operands`, whose keys make these `groups` under the mask. The groups lie along
    /// their first axis, or along one with a length on the device.
    fn of_groups(&self, operands: &Operands, groups: &Groups, skips_nan: bool) -> Built;
}

/// It gives each group's first key, and its summary.
#[derive(Clone)]
pub struct GroupBy {
    summary: Arc<dyn Summary>,
    #[allow(missing_docs)]
    pub direction: Direction,
    skips_nan: bool,
}

impl GroupBy {
    /// Makes `operands` those of this verb.
    pub fn new(operands: &mut Operands, keys: Built, summary: impl Summary) -> Built<Self> {
        if !matches!(
            std::mem::replace(&mut operands.grouping, Grouping::Keys(keys?)),
            Grouping::Whole
        ) {
            return Err(Error::argument(
                "the keys",
                "cannot be given together with axes or segments",
            )
            .into());
        }
        Ok(Self { summary: Arc::new(summary), direction: Direction::default(), skips_nan: false })
    }
}

impl Composition for GroupBy {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let (source, keys) = (&operands.source, operands.grouping.keys().expect("it has keys"));
        let rank = keys.shape().len();
        if operands.limited_axis().is_some_and(|axis| axis >= rank) {
            return Err(loses_length(source.shape()).into());
        }
        let keys = keys.paired_with(source, |axis| (axis < rank).then_some(axis))?;
        let mask = match operands.mask.clone() {
            Some(mask) if rank < source.shape().len() => {
                Some(across(mask.broadcast(source.shape())?, rank, describe::<bool, _>(&Any)?)?)
            }
            mask => mask,
        };
        let keys = mask.as_ref().map_or_else(|| Ok(keys.clone()), |mask| keys.guarded(mask))?;
        let groups = Groups::of(
            &Operands { mask, origin: operands.origin, ..Operands::of(keys.clone()) },
            &self.direction,
        )?;
        let results = self.summary.of_groups(operands, &groups, self.skips_nan)?;
        // With the very same length, the two need no comparison on the device.
        let axis = results.limit().map_or(0, |limit| limit.axis);
        Ok(vec![groups.keys(&keys)?, results.limited(axis, &groups.ends.length(), true)?])
    }
}

/// The key `K` and a result `O` for each group of equal keys, in the order of the keys. Their number is found on the
/// device. Await it, send its results elsewhere, or [split](Grouped::split) it into sources.
///
/// Keys are equal where they tie in a [sort](crate::Sort). A mask leaves out elements with their keys, so every group has
/// an element.
///
/// # Errors
/// Those of the call that is grouped and of a [`Sorting`](crate::Sorting), and [`InvalidShape`](Error::InvalidShape) for
/// keys that do not fit the source.
#[must_use = "groups are found only once their results are given a place"]
#[derive(Clone)]
pub struct Grouped<K, O>(Draft<GroupBy>, PhantomData<fn() -> (K, O)>);

/// The caller knows that the element types agree.
pub fn grouped<K, O>(draft: Draft<GroupBy>) -> Grouped<K, O> {
    Grouped(draft, PhantomData)
}

impl<K: Element, O: Element> Grouped<K, O> {
    options!(mask);
    directions!();

    /// Leaves NaN out of each result. Its key still makes a group.
    pub fn skip_nan(self) -> Self {
        Self(self.0.with(|verb| verb.skips_nan = true), PhantomData)
    }
}

endings!(Grouped<K: Element, O: Element> gives two Prefix, keys: K, results: O);
