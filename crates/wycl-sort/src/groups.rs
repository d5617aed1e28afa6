//! The groups of equal keys, of any type and however sparse: a stable sort, and then its runs.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Built, Call, Graph, Grouping, NO_PLACE, Operands, Placing, Spec, describe,
};
use wycl_engine::{Any, WrappingSum};
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::{ScalarType, check_limit, is_slowest, loses_length};
use wycl_scan::internal::{Scanner, Selecting};

use crate::parts::{Direction, differ};
use crate::scatter::{Scatter, filled};
use crate::sort::Ordered;

/// Each column takes a few steps, and every 64 bits a sort.
const MAX_COLUMNS: u64 = 4096;

pub struct Groups {
    pub ordered: Ordered,
    /// Where each group starts in that order, and where the last one ends, as `u32`s.
    pub offsets: Graph,
    pub starts: Graph,
    pub ends: Graph,
    /// Something of rank 1 for each element in that order, which is equal only within a group.
    ties: Graph,
}

impl Groups {
    /// For those elements of the source that the mask keeps.
    pub fn of(operands: &Operands, direction: &Direction) -> Built<Self> {
        let source = &operands.source;
        if operands.limited_axis().is_some_and(|axis| !is_slowest(source.shape(), axis)) {
            return Err(loses_length(&[source.count()]).into());
        }
        let ordered = Ordered::of(std::slice::from_ref(source), direction, operands)?;
        let gathered = || ordered.sorted(source).map(|keys| keys.stored());
        let ties = ordered.lone_keys.clone().map_or_else(gathered, Ok)?;
        Self::with_ties(ordered, ties)
    }

    /// For the rows of a source of rank 2, where the mask has a bool for each.
    pub fn of_rows(operands: &Operands, direction: &Direction) -> Built<Self> {
        let (rows, count, width) =
            (operands.source.stored(), operands.source.shape()[0], operands.source.shape()[1]);
        check_limit("elements in a slice that is a key", width, MAX_COLUMNS)?;
        let column = |n| rows.sliced(1, n..n + 1)?.reshaped(&[count]);
        let mut columns = (0..width).map(column).collect::<Built<Vec<_>>>()?;
        if width == 0 {
            columns.push(filled(rows.queue(), &[count], 0)?.limited_like(&rows)?);
        }
        let ordered = Ordered::of(&columns, direction, operands)?;
        let ties = ordered
            .lone_keys
            .clone()
            .map_or_else(|| numbered(&rows.slices_at(0, &ordered.order)?), Ok)?;
        Self::with_ties(ordered, ties)
    }

    fn with_ties(ordered: Ordered, ties: Graph) -> Built<Self> {
        let offsets =
            Call::new(Operands::of(ties.clone()), Selecting::run_offsets(ScalarType::U32))
                .output(0)?;
        let [starts, ends] = offsets.starts_and_ends()?;
        Ok(Self { ordered, offsets, starts, ends, ties })
    }

    /// The row-major place of each group's first element.
    pub fn firsts(&self) -> Built {
        self.ordered.order.gathered(&self.starts, None)
    }

    /// Each group's first key, of the `keys` that they were made from.
    pub fn keys(&self, keys: &Graph) -> Built {
        self.ordered.sorted_at(keys, |all| all.gathered(&self.starts, None))
    }

    pub fn counts(&self) -> Built {
        self.ends.formula("x - start", ScalarType::U32).with("start", &self.starts).0
    }

    /// The number of each element's group, or [`NO_PLACE`], in this `shape` and with any length of the `keys`.
    pub fn inverse(&self, shape: &[u64], keys: &Graph) -> Built {
        let base = &filled(keys.queue(), shape, NO_PLACE)?.limited_like(keys)?;
        let (indices, values) = (&self.ordered.order, &numbered(&self.ties)?);
        Scatter { base, placing: Placing::Flat, indices, values, are_distinct: true }.result()
    }
}

/// The reduction of `source` along all but its first `kept` axes.
pub(crate) fn across(source: Graph, kept: usize, operator: Spec) -> Built {
    let axes = Grouping::Axes(Vec::from_iter(kept as i32..source.shape().len() as i32));
    Call::new(Operands::of(source).by(axes), Reducing::by(operator)).output(0)
}

/// For each element or row of `sorted`, how many different ones come before it.
fn numbered(sorted: &Graph) -> Built {
    let (sorted, word) = (sorted.stored(), ScalarType::U32);
    let places = filled(sorted.queue(), &sorted.shape()[..1], 0)?.limited_like(&sorted)?;
    let earlier = sorted.slices_at(0, &places.formula("max(index.lo, 1u) - 1u", word).0?)?;
    let mut is_new = differ(&sorted, &earlier)?;
    if sorted.shape().len() > 1 {
        is_new = across(is_new, 1, describe::<bool, _>(&Any)?)?;
    }
    let sum = Scanner::by(describe::<u32, _>(&WrappingSum)?);
    Call::new(Operands::of(is_new.formula("u32(x)", word).0?), sum).output(0)
}
