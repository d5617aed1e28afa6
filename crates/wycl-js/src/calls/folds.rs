//! The verbs that fold elements, by an operator or into bins.

use wycl_engine::internal::{Grouping, Spec};
use wycl_keyed::Bins;
use wycl_keyed::internal::{ByKeys, ByRuns, Counting, Edge, Folding, even_bins, given_bins};
use wycl_reduce::internal::Reducing;
use wycl_scan::internal::{Scanner, Totalling};
use wycl_sort::internal::GroupBy;
use wycl_window::internal::{Geometry, Summary, Windowing};

use super::orders::quantiling_of;
use super::{INDEX, Reader};
use crate::failure::Result;
use crate::objects::Js;
use crate::operators::operator_of;
use crate::random::integer_of;
use crate::steps::Step;

impl Reader<'_> {
    fn operator(&self) -> Result<Spec> {
        operator_of(&self.call.get("operator"), &self.operands.source.element())
    }

    fn summary(&self) -> Result<Summary> {
        match self.call.given("quantile") {
            Some(quantile) => Ok(Summary::Quantile(quantiling_of(&quantile))),
            None => self.operator().map(Summary::Fold),
        }
    }

    pub(super) fn reduce(self) -> Result<Step> {
        let operator = self.operator()?;
        self.of(Reducing::by(operator))
    }

    pub(super) fn scan(self) -> Result<Step> {
        let mut scanner = Scanner::by(self.operator()?);
        (scanner.is_exclusive, scanner.is_reversed) =
            (self.call.flag("exclusive"), self.call.flag("reverse"));
        match self.call.flag("withTotal") {
            true => self.of(Totalling { scanner, leaves_length: false }),
            false => self.of(scanner),
        }
    }

    pub(super) fn by_key(mut self) -> Result<Step> {
        self.operands.grouping = Grouping::Keys(self.source("keys")?);
        let mut verb = ByKeys::new(self.operator()?, self.count("groups"));
        verb.skips_invalid_keys = self.call.flag("skipInvalidKeys");
        match self.call.flag("onto") {
            true => Ok(Step::Source(verb.onto(&self.operands, &self.source("onto")?)?)),
            false => self.of(verb),
        }
    }

    pub(super) fn by_runs(self) -> Result<Step> {
        let operator = self.operator()?;
        self.of(ByRuns(operator))
    }

    pub(super) fn group_by(mut self) -> Result<Step> {
        let keys = Ok(self.source("keys")?);
        let mut verb = match self.summary()? {
            Summary::Fold(operator) => GroupBy::new(&mut self.operands, keys, Folding(operator)),
            Summary::Quantile(quantiling) => GroupBy::new(&mut self.operands, keys, quantiling),
        }?;
        verb.direction = self.direction();
        self.of(verb)
    }

    pub(super) fn window(self) -> Result<Step> {
        let [lens, steps, before, after] =
            ["lengths", "step", "before", "after"].map(|key| self.call.get(key).lengths());
        let summary = self.summary()?;
        self.of(Windowing::of(summary, Geometry { lens, steps, before, after }))
    }

    pub(super) fn histogram(self) -> Result<Step> {
        let bins = match (self.call.given("edges"), self.call.given("range")) {
            (Some(edges), _) => given_bins(edges.items().map(edge_of)),
            (_, Some(range)) => even_bins(self.count("bins"), [0, 1].map(|n| edge_of(range.at(n)))),
            _ => Bins::fitted(self.count("bins")),
        };
        let gives_edges = self.call.flag("givesEdges");
        self.skipping(Counting { bins, counts: INDEX.into(), gives_edges })
    }
}

/// A number, or a bigint of up to 64 bits.
fn edge_of(value: Js) -> Edge {
    value.as_f64().map_or_else(|| integer_of(value).into(), Into::into)
}
