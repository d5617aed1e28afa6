//! Reads and makes the descriptors of arrays.

use wasm_bindgen::JsValue;
use wycl_runtime::internal::{Layout, Length, RawArray, RawView};

use crate::dtypes::{dtype_of, element_of};
use crate::failure::Result;
use crate::objects::{Js, lengths, list, object};
use crate::session::Session;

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
}
