//! Reads the descriptors of sources that are not calls.

use wasm_bindgen::JsCast;
use wycl_dyn::ScalarType;
use wycl_engine::internal::{Graph, Mapping};
use wycl_runtime::Order;
use wycl_runtime::internal::{Change, RawBuffer, element_count};

use crate::dtypes::element_of;
use crate::failure::{Failure, Result};
use crate::objects::Js;
use crate::operators::declarations_of;
use crate::session::Session;
use crate::transfers;

impl Session {
    pub(crate) fn source_of(&self, kind: &str, described: &Js) -> Result<Graph> {
        let source = || self.source_at(&described.get("source"));
        Ok(match kind {
            "map" => self.map_of(described)?,
            "data" => self.data_of(described)?,
            "iota" => {
                let (shape, scalar) = (described.get("shape").lengths(), scalar_of(described)?);
                Mapping::iota(&self.queue, &shape, scalar, None).0?
            }
            "changed" => source()?.changed(change_of(described), None)?,
            "length" => source()?.length(),
            "output" => {
                self.call_at(&described.get("source"))?.output(described.number("index") as usize)?
            }
            _ => self.array_of(&described.get("array"))?.into(),
        })
    }

    fn map_of(&self, described: &Js) -> Result<Graph> {
        let (value, shape) =
            (element_of(&described.get("dtype"))?, described.get("shape").lengths());
        let mut map =
            Mapping::new(&self.queue, &described.text("body"), value, None).broadcast(&shape);
        for (name, input) in described.get("inputs").entries() {
            let what = format!("the input `{name}`");
            map = map.input(name.into(), Ok(self.source_at(&input)?), &what);
        }
        for (name, table) in described.get("tables").entries() {
            map = map.table(&name, Ok(self.source_at(&table)?));
        }
        if let Some(name) = described.get("coordinates").as_string() {
            map = map.coordinates(&name);
        }
        Ok(map.with_environment(declarations_of(described)?).0?)
    }

    /// Values that JavaScript gave in place of a source. They last only as long as the work on them.
    fn data_of(&self, described: &Js) -> Result<Graph> {
        let (element, shape) =
            (element_of(&described.get("dtype"))?, described.get("shape").lengths());
        let bytes = described.get("bytes");
        if shape.is_empty() {
            let map = Mapping::own(&self.queue, "given", element.clone(), None);
            return Ok(map.knowing_bytes("given", element, bytes.bytes()).0?);
        }
        let buffer = RawBuffer::temporary(&self.queue, element, element_count(&shape)?)?;
        let view = buffer.view(&shape, Order::RowMajor)?;
        transfers::write(&view, bytes.unchecked_ref())?;
        Ok(view.into())
    }
}

pub(crate) fn change_of(described: &Js) -> Change {
    let numbers = described.get("numbers");
    let at = |index| numbers.at(index).value();
    match &*described.text("change") {
        "reshape" => Change::Reshape(numbers.lengths()),
        "permute" => Change::Permute(numbers.axes()),
        "broadcast" => Change::Broadcast(numbers.lengths()),
        _ => Change::slice(at(0) as i32, at(1) as u64..at(2) as u64, at(3) as i64),
    }
}

/// The dtype of a source that can have only scalars.
pub(crate) fn scalar_of(described: &Js) -> Result<ScalarType> {
    let scalar = element_of(&described.get("dtype"))?.scalar();
    scalar.ok_or_else(|| Failure::dtype("the dtype must be a scalar".into()))
}
