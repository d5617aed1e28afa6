//! The verbs that take or give indices. The call's source is what a condition knows as `x`, and its `table` is what they index.

use wycl_engine::internal::Operands;
use wycl_index::internal::{
    Indices, Join, Repeat, Scatterer, Search, Take, counts_between, group_offsets, isin, shift,
};
use wycl_random::internal::Sampler;

use super::{INDEX, Reader};
use crate::failure::Result;
use crate::random::random_of;
use crate::steps::Step;

impl Reader<'_> {
    fn axis(&self) -> Option<i32> {
        self.call.get("axis").as_f64().map(|axis| axis as i32)
    }

    fn indices(&self) -> Result<Indices> {
        Ok(Indices {
            table: self.source("table")?,
            axis: self.axis(),
            are_along: self.call.flag("along"),
            count_from_end: self.call.flag("fromEnd"),
            may_stray: self.call.flag("fill") || self.call.flag("skipInvalidIndices"),
        })
    }

    pub(super) fn take(self) -> Result<Step> {
        let (indices, fill) = (self.indices()?, self.call.given("fill").map(|fill| fill.bytes()));
        self.of(Take { indices, fill })
    }

    pub(super) fn shift(self) -> Result<Step> {
        let (by, fill) = (self.call.number("by") as i64, self.call.get("fill").bytes());
        let axis = self.axis().unwrap_or(0);
        Ok(Step::Source(shift(Ok(self.operands.source), axis, by, fill)?))
    }

    pub(super) fn scatter(self) -> Result<Step> {
        let (indices, values) = (self.indices()?, self.source("values")?);
        let are_distinct = self.call.flag("assumeDistinct");
        self.of(Scatterer { indices, values, are_distinct })
    }

    pub(super) fn search(self) -> Result<Step> {
        let mut search = Search::within(self.source("table")?, INDEX);
        (search.is_right, search.checks_order) =
            (self.call.flag("right"), self.call.flag("checkSorted"));
        search.direction = self.direction();
        self.of(search)
    }

    pub(super) fn group_offsets(self) -> Result<Step> {
        let groups = self.count("groups");
        Ok(Step::Source(group_offsets::<u32>(Ok(self.operands.source), groups)?))
    }

    pub(super) fn isin(self) -> Result<Step> {
        let set = self.source("table")?;
        Ok(Step::Source(isin(Ok(self.operands.source), Ok(set))?))
    }

    pub(super) fn repeat(self) -> Result<Step> {
        let (elements, axis) = (self.source("table")?, self.axis());
        let (capacity, broadcasts) = (self.count("capacity"), self.call.flag("broadcasts"));
        self.of(Repeat { elements, axis, capacity, broadcasts })
    }

    pub(super) fn counts_between(self) -> Result<Step> {
        Ok(Step::Source(counts_between(&self.operands.source, None)?))
    }

    pub(super) fn join(self) -> Result<Step> {
        let mut right = Operands::of(self.source("table")?);
        for mask in self.session.sources_at(self.call.given("rightMasks"))? {
            right.add_mask(mask)?;
        }
        let (capacity, keeps_unmatched) = (self.count("capacity"), self.call.flag("left"));
        self.of(Join { right, capacity, keeps_unmatched, indices: INDEX })
    }

    pub(super) fn sample(self) -> Result<Step> {
        let (random, axis) = (random_of(&self.call.get("random")), self.axis().unwrap_or(-1));
        let draws = self.count("draws");
        self.of(Sampler { random, axis, draws, indices: INDEX })
    }
}
