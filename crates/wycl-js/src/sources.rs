//! Reads and makes the descriptors of arrays, and reads those of expressions.

use wasm_bindgen::JsValue;
use wycl_dyn::{Output, ScalarType};
use wycl_engine::internal::{Length, RawSource, UsersExpression, iota};
use wycl_runtime::View;
use wycl_runtime::internal::{Internal, Layout, RawBuffer, RawView};

use crate::dtypes::{dtype_of, element_of};
use crate::failure::{Failure, Result};
use crate::objects::{Js, lengths, list, object};
use crate::operators::constants_of;
use crate::session::Session;

/// For the methods of [`View`] that do not look at the element.
pub(crate) type AnyView = View<u8>;

pub(crate) fn buffer_of(view: RawView) -> Result<RawBuffer> {
    Ok(AnyView::from_raw(view).as_buffer()?.raw().clone())
}

pub(crate) fn described_layout(Layout { offset, shape, strides }: &Layout) -> JsValue {
    let strides = list(strides.iter().map(|&stride| stride as f64));
    object(&[("offset", (*offset as f64).into()), ("shape", lengths(shape)), ("strides", strides)])
}

impl Session {
    /// Keeps the memory of `output` until JavaScript releases it.
    pub(crate) fn keep(&self, Output { view, length }: Output) -> JsValue {
        let length = length.map(|Length { count, axis, .. }| {
            let count = self.keep(Output { view: count.flat(), length: None });
            object(&[("count", count), ("axis", (axis as u32).into())])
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
            shape: layout.get("shape").lengths(),
            strides,
        };
        Ok(RawView {
            element: element_of(&array.get("dtype"))?,
            layout,
            ..self.memories.get(&array.get("memory"))?
        })
    }

    pub(crate) fn output_of(&self, array: &Js) -> Result<Output> {
        let (view, mut length) = (self.view_of(array)?, None);
        if let Some(given) = array.given("length") {
            let count = buffer_of(self.view_of(&given.get("count"))?)?;
            length = Some(Length::of(&view, given.number("axis") as usize, &count)?);
        }
        Ok(Output { view, length })
    }

    pub(crate) fn source_of(&self, described: &Js) -> Result<RawSource> {
        if described.given("memory").is_some() {
            let Output { view, length } = self.output_of(described)?;
            let mut source = RawSource::from(view);
            source.length = length;
            return Ok(source);
        }
        let (value, shape) =
            (element_of(&described.get("dtype"))?, described.get("shape").lengths());
        let Some(body) = described.get("body").as_string() else {
            let scalar =
                value.scalar().ok_or_else(|| Failure::dtype("an iota has scalars".into()))?;
            return Ok(iota(&self.queue, &shape, scalar)?);
        };
        let input = |(name, source)| Ok((wycl_dyn::interned(name), self.source_of(&source)?));
        let table = |(name, array)| Ok((name, buffer_of(self.view_of(&array)?)?));
        let expression = UsersExpression {
            body,
            value,
            shape,
            inputs: described
                .get("inputs")
                .entries()
                .into_iter()
                .map(input)
                .collect::<Result<_>>()?,
            tables: described
                .get("tables")
                .entries()
                .into_iter()
                .map(table)
                .collect::<Result<_>>()?,
            constants: constants_of(described)?,
            functions: described.text("functions"),
            coordinates: described.get("coordinates").as_string(),
        };
        Ok(expression.source(&self.queue)?)
    }
}

/// The type of the elements of `source`, which `what` can take only if they are scalars.
pub(crate) fn scalar_of(source: &RawSource, what: &str) -> Result<ScalarType> {
    let cause =
        " takes scalars; make those with `member`, or with `map` and a scalar as its option dtype";
    source.element().scalar().ok_or_else(|| Failure::dtype([what, cause].concat()))
}
