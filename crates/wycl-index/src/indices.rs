//! Users' indices into a table, and the map that checks them.

use wycl_argmax::{Extremum, Index};
use wycl_engine::Scalar;
use wycl_engine::internal::{Built, Graph, Mapping, NO_PLACE, Operands, Placing};
use wycl_runtime::internal::{ElementType, ScalarType, is_slowest, loses_length, resolve_axes};
use wycl_runtime::{Element, Error};

/// What can name an element: an integer, or the index that `ArgMin` or `ArgMax` gives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index",
    note = "indices are integers; to keep the elements where bools are true, use `select`"
)]
pub trait Subscript: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! subscripts {
    ($($integer:ty),*) => {$(
        impl Subscript for $integer {}
        impl sealed::Sealed for $integer {}
    )*};
}

subscripts!(u8, i8, u16, i16, u32, i32, u64, i64, Index);
impl<T: Scalar> Subscript for Extremum<T> {}
impl<T: Scalar> sealed::Sealed for Extremum<T> {}

/// A map's index, as the position of a fault.
pub const POSITION: &str = "select(min(index.lo, 0xfffffffeu), 0xfffffffeu, index.hi != 0u)";

/// WGSL for an integer `value` of this type as a `wycl_u64`, and for whether that is negative if it can be. An index or an
/// extremum starts with its integer.
pub(crate) fn widened(element: &ElementType, value: &str) -> (String, String) {
    let (value, scalar) = element.scalars_of(value).swap_remove(0);
    match scalar.widened() {
        ScalarType::U64 => (value, "false".into()),
        ScalarType::I64 => (format!("wycl_u64_from_i64({value})"), format!("({value}.hi < 0)")),
        ScalarType::I32 => {
            (format!("wycl_u64_from_i64(wycl_i64_from_i32({value}))"), format!("({value} < 0)"))
        }
        _ => (format!("wycl_u64(u32({value}), 0u)"), "false".into()),
    }
}

/// Gives `map` the bool `keeps`, which is `mask` or else true.
pub fn with_keeps(map: Mapping, mask: Option<&Graph>) -> Mapping {
    match mask {
        Some(mask) => map.with("keeps", mask),
        None => map.functions("const keeps = true;"),
    }
}

/// What the indices that are a call's source mean.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Indices {
    pub table: Graph,
    pub axis: Option<i32>,
    /// Whether each line along the axis has its own.
    pub are_along: bool,
    pub count_from_end: bool,
    /// Whether one that is out of range names nothing, and is no fault.
    pub may_stray: bool,
}

/// The same as [`Placing::places`] takes them.
pub(crate) struct Checked {
    pub(crate) placing: Placing,
    pub(crate) indices: Graph,
    /// The shape of the elements that they name.
    pub(crate) named: Vec<u64>,
}

impl Indices {
    /// Into all of `table`, or `along` an axis of it.
    pub fn into(table: Graph, along: Option<i32>) -> Self {
        Self {
            table,
            axis: along,
            are_along: along.is_some(),
            count_from_end: false,
            may_stray: false,
        }
    }

    pub(crate) fn name_slices_of(&mut self, axis: i32) -> Built<()> {
        if self.are_along {
            return Err(Error::argument("the axis", "was given already, with the indices").into());
        }
        self.axis = Some(axis);
        Ok(())
    }

    fn resolved_axis(&self) -> Built<Option<usize>> {
        let axes = resolve_axes(self.axis.as_slice(), self.table.shape().len())?;
        Ok(axes.first().copied())
    }

    pub(crate) fn placing(&self) -> Built<Placing> {
        let of_axis = if self.are_along { Placing::Along } else { Placing::Slices };
        Ok(self.resolved_axis()?.map_or(Placing::Flat, of_axis))
    }

    pub(crate) fn check(&self, operands: &Operands) -> Built<Checked> {
        let (table, given) = (&self.table, &operands.source);
        let (axis, placing) = (self.resolved_axis()?, self.placing()?);
        let [named, own] = placing.shapes(table.shape(), given.shape())?;
        // Each element of a slice reads its index, so that is computed only once.
        let is_shared = named.iter().product::<u64>() > given.count();
        let shaped = |source: &Graph| {
            let source = source.broadcast(given.shape())?;
            if is_shared && !source.may_fault() { source.stored() } else { source }.reshaped(&own)
        };

        let limited = table
            .limit()
            .map(|limit| limit.axis)
            .filter(|&limited| axis.is_none_or(|axis| axis == limited));
        if axis.is_none() && limited.is_some_and(|limited| !is_slowest(table.shape(), limited)) {
            return Err(loses_length(&[table.count()]).into());
        }
        let room = axis.map_or(table.count(), |axis| table.shape()[axis]);
        let (at, is_negative) = widened(&given.element(), "x");
        let mut body = format!(
            "var at = {at}; let len = {}; ",
            limited.map_or("each", |_| "wycl_u64_mul(wycl_u64(live, 0u), each)")
        );
        if self.count_from_end {
            body += &format!("if {is_negative} {{ at = wycl_u64_add(at, len); }} ");
        }
        let (value, found, none) = match room < NO_PLACE.into() {
            true => (ScalarType::U32, "at.lo", "0xffffffffu"),
            false => (ScalarType::U64, "at", "Value(0xffffffffu, 0xffffffffu)"),
        };
        body += &format!("if keeps && wycl_u64_less(at, len) {{ return {found}; }} ");
        if !self.may_stray {
            body += &format!("if keeps {{ wycl_private_report_bad_index({POSITION}); }} ");
        }
        let map =
            Mapping::own(given.queue(), &format!("{body}return {none};"), value, operands.origin)
                .with("x", &shaped(given)?);
        let map = match limited {
            Some(limited) => map
                .with("live", &table.length())
                .knowing("each", room / table.shape()[limited].max(1)),
            None => map.knowing("each", room),
        };
        let indices = with_keeps(map, operands.mask.as_ref().map(shaped).transpose()?.as_ref()).0?;
        Ok(Checked { placing, indices, named })
    }
}
