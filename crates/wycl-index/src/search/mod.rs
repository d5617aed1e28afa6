//! The verb `search`, and what else asks where keys belong.

mod table;

use std::marker::PhantomData;

pub(crate) use table::{Side, Table};
use wycl_engine::Offset;
use wycl_engine::internal::{
    Built, Composition, Draft, Graph, Mapping, NO_PLACE, Operands, endings, nan_test, options,
    scalar_type,
};
use wycl_runtime::internal::{Origin, Runtime, ScalarType, blaming, check_limit};
use wycl_runtime::{Element, Error};
use wycl_sort::directions;
use wycl_sort::internal::{Direction, Ordered};

/// Its source has the needles.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Search {
    pub sorted: Graph,
    pub direction: Direction,
    pub is_right: bool,
    pub checks_order: bool,
    pub indices: ScalarType,
}

impl Search {
    /// In ascending order, from the left.
    pub fn within(sorted: Graph, indices: ScalarType) -> Self {
        Self {
            sorted,
            direction: Direction::default(),
            is_right: false,
            checks_order: false,
            indices,
        }
    }
}

impl Composition for Search {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let (needles, shape) = (&operands.source, self.sorted.shape());
        let Some((&len, rows)) = shape.split_last() else {
            return Err(Error::shape("the source of the sorted keys", &[1], shape).into());
        };
        if !rows.is_empty() && needles.shape().split_last().map(|(_, own)| own) != Some(rows) {
            return Err(Error::shape(
                "the source of the needles, which must have a row for each row of keys,",
                shape,
                needles.shape(),
            )
            .into());
        }
        let mut table = Table::of(&self.sorted, &self.direction)?;
        if self.checks_order {
            table = table.checked(operands.origin)?;
        }
        let (table, side) = (
            table.expecting(needles.count())?,
            if self.is_right { Side::Right } else { Side::Left },
        );
        if operands.mask.is_none() && self.indices != ScalarType::I32 {
            return Ok(vec![table.places(needles, side, self.indices)?]);
        }
        let mut places = table.places(needles, side, ScalarType::U32)?;
        if let Some(mask) = &operands.mask {
            places = places
                .formula("select(0xffffffffu, x, keeps)", ScalarType::U32)
                .with("keeps", mask)
                .0?;
        }
        Ok(vec![places.as_indices(self.indices, len)?])
    }
}

/// The places `I` at which some needles belong among sorted keys. Await it, send it elsewhere, or use it as a source. It is
/// computed inside the call that reads it, as a map is.
///
/// Keys have the order of a [sort](wycl_sort::Sort). If they are not in that order, each place is still from 0 to their
/// number. A mask goes with the needles, and a place that it leaves out has all bits set.
///
/// # Errors
/// Those of [any ending](wycl_engine::Endings), and [`InvalidShape`](Error::InvalidShape) for needles that do not fit the
/// rows. The keys must fit one binding.
#[must_use = "a search runs only once its results are given a place"]
#[derive(Clone)]
pub struct Searching<I>(Draft<Search>, PhantomData<fn() -> I>);

impl<I: Element> Searching<I> {
    #[track_caller]
    pub(crate) fn of(sorted: Built, needles: Built) -> Self {
        let search = |_: &Graph| Ok(Search::within(sorted.clone()?, ScalarType::U64));
        Self(Draft::new("search", sorted.clone().and(needles), search), PhantomData)
    }

    options!(mask);
    directions!();

    /// Puts a needle after the keys that equal it, and not before them.
    pub fn right(self) -> Self {
        Self(self.0.with(|search| search.is_right = true), PhantomData)
    }

    /// Checks the order of the keys, in a pass of its own. The first that is out of order gives
    /// [`NotSorted`](Error::NotSorted) when the results are read.
    pub fn check_sorted(self) -> Self {
        Self(self.0.with(|search| search.checks_order = true), PhantomData)
    }

    /// Gives the places as `J`.
    pub fn indices<J: Offset>(self) -> Searching<J> {
        Searching(self.0.with(|search| search.indices = scalar_type::<J>()), PhantomData)
    }
}

endings!(Searching<I: Element> gives View<I>);

/// Where each of `groups` starts among sorted `keys`.
#[track_caller]
pub fn group_offsets<I: Offset>(keys: Built, groups: u64) -> Built {
    blaming(Origin::of("group_offsets"), || {
        let keys = keys?;
        if keys.shape().len() != 1 {
            return Err(Error::shape(
                "the source of the sorted keys",
                &[keys.count()],
                keys.shape(),
            )
            .into());
        }
        check_limit("groups", groups, u64::from(NO_PLACE) - 1)?;
        // A group that the keys' type cannot name starts at their end.
        let scalar = keys.scalar();
        let bits = if scalar == ScalarType::Bool {
            1
        } else {
            8 * scalar.size() - u32::from(scalar.is_signed_integer())
        };
        let largest = u32::MAX >> 32u32.saturating_sub(bits);
        let body =
            if scalar.size() == 8 { "Value(index.lo, 0)" } else { "Value(min(index.lo, largest))" };
        let needles = Mapping::own(keys.queue(), body, scalar, None)
            .knowing("largest", largest)
            .broadcast(&[groups + 1])
            .0?;
        let table = Table::of(&keys, &Direction::default())?;
        let offsets = table.searching(
            &needles,
            Side::Left,
            "select(found, len, index.lo > largest)",
            ScalarType::U32,
        );
        offsets.knowing("largest", largest).0?.as_indices(scalar_type::<I>(), keys.count())
    })
}

/// Whether each of `elements` is in `set`.
#[track_caller]
pub fn isin(elements: Built, set: Built) -> Built {
    let origin = Origin::of("isin");
    blaming(origin, || {
        let (elements, set, ascending) = (elements?, set?, Direction::default());
        elements.queue().check_owns(set.queue())?;
        let ordered = Ordered::of(
            std::slice::from_ref(&set),
            &ascending,
            &Operands { origin, ..Operands::of(set.clone()) },
        )?;
        let table = Table::of(&ordered.sorted(&set)?.flattened()?, &ascending)?
            .expecting(elements.count())?;
        let has_nan = nan_test(&elements.element(), "x").unwrap_or("false".into());
        let is_in = format!(
            "found < len && precedes(words_of(sorted_load(found)), needle, true) && !({has_nan})"
        );
        table.searching(&elements, Side::Left, &is_in, ScalarType::Bool).0
    })
}
