//! The verb `join`: each left key is sought among the sorted right ones, and repeated for its matches.

use std::marker::PhantomData;

use wycl_engine::internal::{
    Built, Composition, Draft, Graph, NO_PLACE, Operands, endings, options, scalar_type,
};
use wycl_engine::{Condition, Offset};
use wycl_runtime::Element;
use wycl_runtime::internal::{Origin, ScalarType, blaming};
use wycl_sort::internal::{Direction, Ordered};

use crate::indices::with_keeps;
use crate::repeat::Copies;
use crate::search::{Side, Table};

/// Its source has the left keys.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Join {
    pub right: Operands,
    pub capacity: u64,
    pub keeps_unmatched: bool,
    pub indices: ScalarType,
}

impl Composition for Join {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let (left, ascending, word) = (&operands.source, Direction::default(), ScalarType::U32);
        let right = Operands { origin: operands.origin, ..self.right.clone() };
        let keys = right
            .mask
            .as_ref()
            .map_or_else(|| Ok(right.source.clone()), |mask| right.source.guarded(mask))?;
        let ordered = Ordered::of(std::slice::from_ref(&keys), &ascending, &right)?;
        let table = Table::of(&ordered.sorted(&keys)?.flattened()?, &ascending)?
            .expecting(2 * left.count())?;
        let [first, end] = [Side::Left, Side::Right]
            .map(|side| table.places(left, side, word).map(|places| places.stored()));
        let (first, end) = (first?, end?);

        let counts =
            first.formula("select(0u, max(end - x, least), keeps)", word).with("end", &end);
        let counts = with_keeps(
            counts.knowing("least", u32::from(self.keeps_unmatched)),
            operands.mask.as_ref(),
        );
        let Copies { sources, ranks } =
            Copies::of(counts.0?.flattened()?, self.capacity, operands.origin)?;
        let first = first
            .formula("select(x, 0xffffffffu, x == end)", word)
            .with("end", &end)
            .0?
            .gathered(&sources, None)?;
        let places = first.formula("x + rank", word).with("rank", &ranks).0?;
        let matches = ordered.order.gathered(&places, Some(&NO_PLACE.to_le_bytes()))?;
        Ok(vec![
            sources.as_indices(self.indices, left.count())?,
            matches.as_indices(self.indices, keys.count())?,
        ])
    }
}

/// Pairs of indices `I` at which two sources have equal keys. Their number is found on the device. Await it, send its results
/// elsewhere, or [split](Joining::split) it into sources, and [`take`](crate::Indexing::take) any columns by those.
///
/// Keys may be of any type, and are equal where they tie in a [sort](wycl_sort::Sort). So NaN matches NaN. A mask leaves out
/// left keys, and indices still count all.
///
/// # Errors
/// Those of a [`Sorting`](wycl_sort::Sorting) of the right keys. [`TooManyResults`](wycl_runtime::Error::TooManyResults)
/// comes when the results are read.
#[must_use = "a join runs only once its results are given a place"]
#[derive(Clone)]
pub struct Joining<I>(Draft<Join>, PhantomData<fn() -> I>);

impl<I: Element> Joining<I> {
    #[track_caller]
    pub(crate) fn of(
        method: &'static str,
        [left, right]: [Built; 2],
        capacity: u64,
        keeps_unmatched: bool,
    ) -> Self {
        let source = right.clone().and(left);
        let join = |_: &Graph| {
            Ok(Join {
                right: Operands::of(right?),
                capacity,
                keeps_unmatched,
                indices: ScalarType::U64,
            })
        };
        Self(Draft::new(method, source, join), PhantomData)
    }

    options!(mask);

    /// As `mask`, for the right keys.
    #[track_caller]
    pub fn right_mask(self, condition: impl Condition) -> Self {
        let origin = Origin::of("right_mask");
        let draft = self.0.changed(|join, _| {
            blaming(origin, || {
                join.right.add_mask(condition.bools_for(&join.right.source, origin)?)
            })
        });
        Self(draft, PhantomData)
    }

    /// Gives the indices as `J`.
    pub fn indices<J: Offset>(self) -> Joining<J> {
        Joining(self.0.with(|join| join.indices = scalar_type::<J>()), PhantomData)
    }
}

endings!(Joining<I: Element> gives two Prefix, left: I, right: I);
