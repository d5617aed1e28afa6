//! Users' indices into a table, and the map that checks them.

use wycl_argmax::{Extremum, Index};
use wycl_engine::Scalar;
use wycl_engine::internal::{Built, Graph, Mapping, NO_PLACE, Operands, Placing, Tuning};
use wycl_runtime::internal::{
    ElementType, ScalarType, Text, element_count, is_slowest, loses_length, resolve_axes,
    static_text,
};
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

/// A store has a team for each row, which longer slices keep busy.
const MAX_SHORT_SLICE: u64 = 256;
/// A second map takes the host about as long as it saves on so many dispatches' worth of elements.
const SHORT_SLICE_DISPATCHES: u64 = 2;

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
        None => map.functions(static_text!("const keeps = true;")),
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

/// How a map gets the index of each element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    AsInput,
    /// For slices with no mask. The map then has no view, so a store takes all of its elements as one row.
    ByLookUp,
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

    /// The same indices into the table's memory as wider elements, if they name enough whole slices for that to pay. With
    /// them, the axes of a slice.
    pub(crate) fn of_wide_slices(&self, given: &Graph) -> Option<(Self, usize)> {
        let (Ok(Placing::Slices(axis)), None) = (self.placing(), given.limit()) else {
            return None;
        };
        let shape = self.table.shape();
        let count = given.count().saturating_mul(self.table.count() / shape[axis].max(1));
        let table = self.table.in_wide_slices(shape.len() - axis - 1, count)?;
        Some((Self { table, axis: Some(axis as i32), ..*self }, shape.len() - axis - 1))
    }

    /// Whether an ending should store the slices that `operands` name as one row, since they are many and short.
    pub(crate) fn name_short_slices(&self, operands: &Operands) -> bool {
        let (Ok(Placing::Slices(axis)), given) = (self.placing(), &operands.source) else {
            return false;
        };
        let width: u64 = self.table.shape()[axis + 1..].iter().product();
        let least = SHORT_SLICE_DISPATCHES * Tuning::of(given.queue()).dispatch_elements;
        (2..=MAX_SHORT_SLICE).contains(&width)
            && given.count().saturating_mul(width) >= least
            && matches!(&self.table, Graph::Memory(array) if array.view.is_dense_buffer())
            && operands.mask.is_none()
            && !given.may_fault()
            && given.fits_a_binding()
    }

    /// WGSL that leaves an index `x` in `at`, and runs the statements `found` if that is below `len`. Otherwise it goes on.
    fn checking(&self, index: &ElementType, found: &str, position: &str) -> String {
        let (at, is_negative) = widened(index, "x");
        let mut body = format!("var at = {at}; ");
        if self.count_from_end {
            body += &format!("if {is_negative} {{ at = wycl_u64_add(at, len); }} ");
        }
        body += &format!("if keeps && wycl_u64_less(at, len) {{ {found} }} ");
        if !self.may_stray {
            body += &format!("if keeps {{ wycl_private_report_bad_index({position}); }} ");
        }
        body
    }

    /// The map of the indices with their mask, in their `own` shape among the `named` elements.
    fn map(
        operands: &Operands,
        [named, own]: &[Vec<u64>; 2],
        body: Text,
        value: ElementType,
    ) -> Built<Mapping> {
        let given = &operands.source;
        // Each element of a slice reads its index, so that is computed only once.
        let is_shared = named.iter().product::<u64>() > given.count();
        let shaped = |source: &Graph| {
            let source = source.broadcast(given.shape())?;
            if is_shared && !source.may_fault() { source.stored() } else { source }.reshaped(own)
        };
        let map =
            Mapping::own(given.queue(), body, value, operands.origin).with("x", &shaped(given)?);
        Ok(with_keeps(map, operands.mask.as_ref().map(shaped).transpose()?.as_ref()))
    }

    /// For most tables, one map of the named elements that checks their indices too. It gives the `value` of the WGSL `found`,
    /// which knows an element's row-major `place` in the table, or else of `none`.
    pub(crate) fn locating(
        &self,
        operands: &Operands,
        [found, none]: [&str; 2],
        value: ElementType,
        reading: Reading,
    ) -> Built<Option<Mapping>> {
        let (table, given, placing) = (&self.table, &operands.source, self.placing()?);
        let shapes = placing.shapes(table.shape(), given.shape())?;
        let (count, shape) = (element_count(&shapes[0])?, table.shape());
        // The table is so many lines, each of `len` slices of `width` elements. Each line has `taken` of the named slices.
        let (lines, len, width, taken) = match placing {
            Placing::Flat => (1, table.count(), 1, count),
            Placing::Slices(axis) | Placing::Along(axis) => {
                let (lines, width) =
                    (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
                (
                    lines,
                    shape[axis],
                    width,
                    if self.are_along { given.shape()[axis] } else { given.count() },
                )
            }
        };
        let is_broadcast = || count != given.count() || count != lines * taken * width;
        let can_divide = || {
            given.limit().is_none()
                && count < NO_PLACE.into()
                && !(self.are_along && is_broadcast())
        };
        let is_plain = table.limit().is_none() && table.count() < NO_PLACE.into() && count > 0;
        if !is_plain || !((lines, width) == (1, 1) || can_divide()) {
            return Ok(None);
        }
        let (index, form) = (given.element(), [lines != 1, width != 1, self.are_along]);
        let looks_up = reading == Reading::ByLookUp;
        let key =
            ("locate", &index, form, looks_up, self.count_from_end, self.may_stray, found, none);
        let body = Text::written(key, || {
            let [has_lines, has_width, are_along] = form;
            let slice = if has_width { "index.lo / sizes.y" } else { "index.lo" };
            let line = if has_lines { "slice / sizes.z" } else { "0u" };
            let within = if has_width { " * sizes.y + index.lo - slice * sizes.y" } else { "" };
            let found = format!("let place = (line * sizes.x + at.lo){within}; return {found};");
            let divides = has_lines || has_width;
            let position = if divides && !are_along { "slice - line * sizes.z" } else { POSITION };
            // A map that does not name its index can be reshaped without being stored.
            let slice = if divides || looks_up { slice } else { "0u" };
            let given = if looks_up { "let x = given_load(slice - line * sizes.z); " } else { "" };
            let checking = given.to_owned() + &self.checking(&index, &found, position);
            format!(
                "let len = wycl_u64(sizes.x, 0u); let slice = {slice}; let line = {line}; {checking}return {none};"
            )
        });
        let map = match reading {
            Reading::AsInput => Self::map(operands, &shapes, body, value)?,
            Reading::ByLookUp => {
                with_keeps(Mapping::own(given.queue(), body, value, operands.origin), None)
                    .looking_up("given", given)
            }
        };
        let map = map.knowing("sizes", [len, width, taken].map(|size| size as u32));
        Ok(Some(if shapes[0] == shapes[1] && !looks_up { map } else { map.broadcast(&shapes[0]) }))
    }

    pub(crate) fn check(&self, operands: &Operands) -> Built<Checked> {
        let (table, given) = (&self.table, &operands.source);
        let (axis, placing) = (self.resolved_axis()?, self.placing()?);
        let shapes = placing.shapes(table.shape(), given.shape())?;
        let limited = table
            .limit()
            .map(|limit| limit.axis)
            .filter(|&limited| axis.is_none_or(|axis| axis == limited));
        if axis.is_none() && limited.is_some_and(|limited| !is_slowest(table.shape(), limited)) {
            return Err(loses_length(&[table.count()]).into());
        }
        let room = axis.map_or(table.count(), |axis| table.shape()[axis]);
        let (value, found, none) = match room < NO_PLACE.into() {
            true => (ScalarType::U32, "return at.lo;", "0xffffffffu"),
            false => (ScalarType::U64, "return at;", "Value(0xffffffffu, 0xffffffffu)"),
        };
        let (index, len) =
            (given.element(), limited.map_or("each", |_| "wycl_u64_mul(wycl_u64(live, 0u), each)"));
        let body = Text::written(
            ("check", &index, value, len, self.count_from_end, self.may_stray),
            || format!("let len = {len}; {}return {none};", self.checking(&index, found, POSITION)),
        );
        let map = Self::map(operands, &shapes, body, value.into())?;
        let map = match limited {
            Some(limited) => map
                .with("live", &table.length())
                .knowing("each", room / table.shape()[limited].max(1)),
            None => map.knowing("each", room),
        };
        let ([named, _], indices) = (shapes, map.0?);
        // No element of an empty slice would compute its index, so a pass of their own checks those.
        let are_unread = named.contains(&0) && !self.are_along && !self.may_stray;
        Ok(Checked { placing, indices: if are_unread { indices.stored() } else { indices }, named })
    }
}
