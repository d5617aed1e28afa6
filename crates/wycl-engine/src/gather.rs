//! Maps that read a table at the places that another source gives.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_runtime::Error;
use wycl_runtime::internal::{ScalarType, Text, element_count};

use crate::graph::{Built, Graph, Mapping, common_shape};
use crate::space::index_strides;
use crate::tuning::Limits;

/// What stands for no place, in a `u32`. In a `u64` it is both words.
pub const NO_PLACE: u32 = u32::MAX;

/// A pass that stores a part of a map is repaid if the map has so many elements, and repeats that part so often.
pub(crate) const MANY_ELEMENTS: u64 = 1 << 20;
pub(crate) const MANY_REPEATS: u64 = 16;

/// How indices name the elements of a table.
#[derive(Clone, Copy)]
pub enum Placing {
    /// Each names one, in row-major order.
    Flat,
    /// Each names a whole slice of this axis, and their axes take its place.
    Slices(usize),
    /// Each names one along this axis, and their other axes go with the table's.
    Along(usize),
}

impl Placing {
    /// The shape of the elements that indices of the shape `given` name, and that of the indices within it.
    pub fn shapes(self, table: &[u64], given: &[u64]) -> Built<[Vec<u64>; 2]> {
        Ok(match self {
            Self::Flat => [given.into(), given.into()],
            Self::Slices(axis) => {
                let after = &table[axis + 1..];
                [[&table[..axis], given, after].concat(), [given, &vec![1; after.len()]].concat()]
            }
            Self::Along(axis) => {
                let mut lines = table.to_vec();
                lines[axis] = 1;
                let shape = common_shape(&lines, given).filter(|_| given.len() == table.len());
                [
                    shape.ok_or_else(|| Error::shape("the source of the indices", table, given))?,
                    given.into(),
                ]
            }
        })
    }

    /// The row-major place in `table` of each element that the indices name, as a `u32` if that holds all and else as a
    /// `u64`. They are `u32`s or `u64`s in range, or else [`NO_PLACE`], and have the second of the
    /// [shapes](Placing::shapes). `named` is the first.
    pub fn places(self, table: &Graph, indices: &Graph, named: &[u64]) -> Built {
        let (Self::Slices(axis) | Self::Along(axis)) = self else { return Ok(indices.clone()) };
        let (shape, rank) = (table.shape(), table.shape().len());
        if rank == 1 && (indices.element().size == 4) == (table.count() < NO_PLACE.into()) {
            return Ok(indices.clone());
        }
        let is_narrow = table.count() < NO_PLACE.into();
        let strides = index_strides(shape, &vec![true; rank]);
        if matches!(self, Self::Slices(_))
            && is_narrow
            && indices.element().size == 4
            && shape[axis] < table.count()
            && indices.count() >= MANY_REPEATS
            && element_count(named)? >= MANY_ELEMENTS
        {
            // With the places of one slice stored, an element takes no division.
            let lone = vec![1; indices.shape().len()];
            let first =
                Mapping::own(table.queue(), "0u", ScalarType::U32, None).broadcast(&lone).0?;
            let given = &lone[..named.len() + 1 - rank];
            let within = self.places(table, &first, &self.shapes(shape, given)?[0])?.stored();
            let body = "select(x * stride + within, x, x == 0xffffffffu)";
            return indices
                .formula(body, ScalarType::U32)
                .knowing("stride", strides[axis] as u32)
                .with("within", &within)
                .0;
        }
        let axis_for = |own: usize| {
            (own != axis).then(|| if own < axis { own } else { own + named.len() - rank })
        };
        let walked = Vec::from_iter((0..rank).filter(|&own| own != axis && shape[own] > 1));

        let mut body =
            format!("let at = {}; var place = wycl_u64_mul(at, stride_{axis}); ", widened(indices));
        for (own, at) in walked.iter().filter_map(|&own| Some((own, axis_for(own)?))) {
            let at = if named.len() == 1 { "along".into() } else { format!("along[{at}]") };
            body += &format!(
                "place = wycl_u64_add(place, wycl_u64_mul(wycl_u64({at}, 0u), stride_{own})); "
            );
        }
        // Where only the low word is used, a compiler drops the work for the high one.
        body += "let none = select(0u, 0xffffffffu, at.hi == 0xffffffffu); ";
        body += if is_narrow {
            "return place.lo | none;"
        } else {
            "return Value(place.lo | none, place.hi | none);"
        };
        let mut map = indices
            .formula(&body, if is_narrow { ScalarType::U32 } else { ScalarType::U64 })
            .broadcast(named);
        for &own in walked.iter().chain([&axis]) {
            map = map.knowing(&format!("stride_{own}"), strides[own] as u64);
        }
        let map = if walked.is_empty() { map } else { map.coordinates("along") };
        map.0?.paired_with(table, axis_for)
    }
}

/// WGSL for an element `x` of `places` as a `wycl_u64`.
fn widened(places: &Graph) -> &'static str {
    if places.element().size == 8 { "x" } else { "wycl_u64(x, 0u - u32(x == 0xffffffffu))" }
}

impl Graph {
    /// Whether one binding holds all of its elements, so that a map can [look them up](Mapping::looking_up).
    pub fn fits_a_binding(&self) -> bool {
        self.count() <= Limits::of(self.queue()).binding_bytes / u64::from(self.element().size)
    }

    /// Its elements at row-major `places`, which are `u32`s or `u64`s. [`NO_PLACE`] gives the bytes `fill`, or zeros. No
    /// other may lie past its length on the device.
    pub fn gathered(&self, places: &Self, fill: Option<&[u8]>) -> Built {
        let (table, element, count) = (self.stored(), self.element(), self.count());
        let (each, otherwise) = (
            Limits::of(self.queue()).binding_bytes / u64::from(element.size),
            fill.map_or("Value()", |_| "fill"),
        );
        let with_fill = |map: Mapping| match fill {
            Some(fill) => map.knowing_bytes("fill", element.clone(), fill.into()),
            None => map,
        };
        if count <= each {
            let at = if places.element().size == 8 { "x.lo" } else { "x" };
            let body = Text::written(("gather", at, otherwise), || {
                format!("if {at} < table_len() {{ return table_load({at}); }} return {otherwise};")
            });
            return with_fill(places.formula(body, element.clone())).looking_up("table", &table).0;
        }
        // Each binding has a map of its own, which passes on what the one before has found.
        let mut found = None;
        for first in (0..count).step_by(each.max(1) as usize) {
            let body = format!(
                "let at = wycl_u64_sub({}, first); if at.hi == 0u && at.lo < table_len() {{ return table_load(at.lo); }} return {};",
                widened(places),
                found.as_ref().map_or(otherwise, |_| "found"),
            );
            let map = places.formula(&body, element.clone()).knowing("first", first);
            let map = map.looking_up_part("table", &table, first..count.min(first + each.max(1)));
            found = Some(
                found
                    .map_or_else(
                        || with_fill(map.clone()),
                        |found| map.clone().with("found", &found),
                    )
                    .0?,
            );
        }
        Ok(found.expect("it has several bindings"))
    }

    /// Its slices along `axis` at `places` of rank 1, as for [`Graph::gathered`].
    pub fn slices_at(&self, axis: usize, places: &Self) -> Built {
        if self.shape().len() == 1 {
            return self.gathered(places, None);
        }
        let placing = Placing::Slices(axis);
        let [named, own] = placing.shapes(self.shape(), places.shape())?;
        self.gathered(&placing.places(self, &places.stored().reshaped(&own)?, &named)?, None)
    }
}
