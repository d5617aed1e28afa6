//! The verbs that pick elements, or put them in order.

use wycl_scan::internal::{Gives, Selecting, is_not_zero};
use wycl_sort::internal::{AnySorter, AnyUniquing, Direction, Method, Quantiling, Sorter, Topping};

use super::{INDEX, Reader};
use crate::failure::Result;
use crate::objects::Js;
use crate::steps::Step;

impl Reader<'_> {
    pub(super) fn direction(&self) -> Direction {
        let parts = self.call.given("descendingIn").map_or(vec![], |parts| parts.lengths());
        let parts = parts.into_iter().map(|part| part as usize).collect();
        Direction { all: self.call.flag("descending"), parts }
    }

    pub(super) fn select(mut self) -> Result<Step> {
        let mut verb = Selecting::default();
        match &*self.call.text("gives") {
            "offsets" => verb = Selecting::run_offsets(INDEX),
            "parts" => verb.keeps_rest = true,
            "places" => verb.gives = Gives::Places(INDEX),
            _ => {}
        }
        if matches!(verb.gives, Gives::Places(_)) && self.operands.others.is_empty() {
            let source = &self.operands.source;
            let test = source.formula(is_not_zero(source.scalar()), wycl_dyn::ScalarType::Bool);
            self.operands.others.push(test.0?);
        }
        self.of(verb)
    }

    pub(super) fn sort(self) -> Result<Step> {
        let bits = self.call.given("keyBits");
        let sorter = Sorter {
            drops_keys: !self.call.flag("givesKeys"),
            indices: self.call.flag("givesIndices").then(|| INDEX.into()),
            compared: bits.map(|bits| bits.at(0).value() as u32..bits.at(1).value() as u32),
            ..Sorter::default()
        };
        let direction = self.direction();
        self.skipping(AnySorter { sorter, direction })
    }

    pub(super) fn top(self) -> Result<Step> {
        let (k, wants_smallest) = (self.count("k"), self.call.flag("smallest"));
        self.skipping(Topping { k, wants_smallest, index_type: INDEX.into() })
    }

    pub(super) fn quantile(self) -> Result<Step> {
        let verb = quantiling_of(&self.call.get("quantile"));
        self.of(verb)
    }

    pub(super) fn unique(self) -> Result<Step> {
        let (counts, finds_all) = (self.call.flag("counts"), self.call.flag("findsAll"));
        let direction = self.direction();
        self.skipping(AnyUniquing { counts: counts.then_some(INDEX), finds_all, direction })
    }
}

pub(super) fn quantiling_of(described: &Js) -> Quantiling {
    let method = match &*described.text("method") {
        "lower" => Method::Lower,
        "higher" => Method::Higher,
        "nearest" => Method::Nearest,
        "midpoint" => Method::Midpoint,
        "median" => Method::Median,
        _ => Method::Linear,
    };
    Quantiling {
        skips_nan: described.flag("skipNaN"),
        has_share_axis: described.flag("hasShareAxis"),
        gives_elements: described.flag("givesElements"),
        method,
        ..Quantiling::at_all(&described.get("shares").numbers())
    }
}
