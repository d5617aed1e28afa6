//! Reads and makes the descriptors of arrays, and reads those of expressions.

use wasm_bindgen::JsValue;
use wycl_dyn::ScalarType;
use wycl_engine::internal::{Graph, Mapping, declare_all};
use wycl_runtime::internal::{Layout, Length, RawArray, RawView, check_limit};

use crate::dtypes::{dtype_of, element_of};
use crate::failure::{Failure, Result};
use crate::objects::{Js, lengths, list, object};
use crate::operators::constants_of;
use crate::session::Session;

/// A descriptor is read anew wherever it is used, and by recursion.
const MAX_PARTS: u64 = 256;

pub(crate) fn described_layout(Layout { offset, shape, strides }: &Layout) -> JsValue {
    let strides = list(strides.iter().map(|&stride| stride as f64));
    object(&[("offset", (*offset as f64).into()), ("shape", lengths(shape)), ("strides", strides)])
}

impl Session {
    /// Keeps the memory of an array until JavaScript releases it.
    pub(crate) fn keep(&self, RawArray { view, length }: RawArray) -> JsValue {
        let length = length.map(|Length { count, axis, is_selected, .. }| {
            let count = self.keep(count.flat().into());
            object(&[
                ("count", count),
                ("axis", (axis as u32).into()),
                ("isSelected", is_selected.into()),
            ])
        });
        let (dtype, layout) = (dtype_of(&view.element), described_layout(&view.layout));
        let memory = object(&[("id", self.memories.add(view).into())]);
        object(&[
            ("memory", memory),
            ("dtype", dtype),
            ("layout", layout),
            ("length", length.into()),
        ])
    }

    pub(crate) fn view_of(&self, array: &Js) -> Result<RawView> {
        let layout = array.get("layout");
        let strides = layout.get("strides").items().map(|stride| stride.value() as i64).collect();
        let layout = Layout {
            offset: layout.number("offset") as u64,
            shape: layout.get("shape").lengths().into(),
            strides,
        };
        Ok(RawView {
            element: element_of(&array.get("dtype"))?,
            layout,
            ..self.memories.get(&array.get("memory"))?
        })
    }

    pub(crate) fn array_of(&self, array: &Js) -> Result<RawArray> {
        let (view, mut length) = (self.view_of(array)?, None);
        if let Some(given) = array.given("length") {
            let count = self.view_of(&given.get("count"))?.as_buffer()?;
            let own = Length::of(&view, given.number("axis") as usize, &count)?;
            length = Some(Length { is_selected: given.flag("isSelected"), ..own });
        }
        Ok(RawArray { view, length })
    }

    pub(crate) fn source_of(&self, described: &Js) -> Result<Graph> {
        self.part_of(described, &mut 0)
    }

    fn part_of(&self, described: &Js, parts: &mut u64) -> Result<Graph> {
        *parts += 1;
        check_limit("maps and arrays in one expression", *parts, MAX_PARTS)?;
        if described.given("memory").is_some() {
            return Ok(self.array_of(described)?.into());
        }
        let (value, shape) =
            (element_of(&described.get("dtype"))?, described.get("shape").lengths());
        let Some(body) = described.get("body").as_string() else {
            let scalar =
                value.scalar().ok_or_else(|| Failure::dtype("an iota has scalars".into()))?;
            return Ok(Mapping::iota(&self.queue, &shape, scalar, None).0?);
        };
        let mut map = Mapping::new(&self.queue, &body, value, None).broadcast(&shape);
        for (name, input) in described.get("inputs").entries() {
            let what = format!("the input `{name}`");
            map = map.input(name.into(), Ok(self.part_of(&input, parts)?), &what);
        }
        for (name, table) in described.get("tables").entries() {
            map = map.table(&name, Ok(self.part_of(&table, parts)?));
        }
        if let Some(name) = described.get("coordinates").as_string() {
            map = map.coordinates(&name);
        }
        let (constants, functions) = (constants_of(described)?, described.text("functions"));
        Ok(map.with_environment(|environment| declare_all(environment, constants, &functions)).0?)
    }
}

/// The type of the elements of `source`, which `what` can take only if they are scalars.
pub(crate) fn scalar_of(source: &Graph, what: &str) -> Result<ScalarType> {
    let cause =
        " takes scalars; make those with `member`, or with `map` and a scalar as its option dtype";
    source.element().scalar().ok_or_else(|| Failure::dtype([what, cause].concat()))
}
