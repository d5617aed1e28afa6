//! Reads and makes JavaScript's plain objects.

use js_sys::{Array, Object, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Any value.
    #[wasm_bindgen(typescript_type = "unknown")]
    pub type Js;
    #[wasm_bindgen(method, indexing_getter)]
    pub(crate) fn get(this: &Js, key: &str) -> Js;
    #[wasm_bindgen(method, indexing_getter)]
    pub(crate) fn at(this: &Js, index: u32) -> Js;
    #[wasm_bindgen(method, indexing_setter)]
    fn set(this: &Js, key: &str, value: &JsValue);
}

impl Js {
    pub(crate) fn given(&self, key: &str) -> Option<Self> {
        Some(self.get(key)).filter(|value| !value.is_undefined())
    }

    pub(crate) fn flag(&self, key: &str) -> bool {
        self.get(key).is_truthy()
    }

    pub(crate) fn text(&self, key: &str) -> String {
        self.get(key).as_string().unwrap_or_default()
    }

    pub(crate) fn value(&self) -> f64 {
        self.as_f64().unwrap_or_default()
    }

    pub(crate) fn number(&self, key: &str) -> f64 {
        self.get(key).value()
    }

    /// The items of an array or a typed array.
    pub(crate) fn items(&self) -> impl Iterator<Item = Self> {
        (0..self.number("length") as u32).map(|index| self.at(index))
    }

    pub(crate) fn lengths(&self) -> Vec<u64> {
        self.items().map(|item| item.value() as u64).collect()
    }

    pub(crate) fn numbers(&self) -> Vec<f64> {
        self.items().map(|item| item.value()).collect()
    }

    pub(crate) fn axes(&self) -> Vec<i32> {
        self.items().map(|item| item.value() as i32).collect()
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.unchecked_ref::<Uint8Array>().to_vec()
    }

    pub(crate) fn entries(&self) -> Vec<(String, Self)> {
        let pairs: Self = Object::entries(self.unchecked_ref()).unchecked_into();
        pairs.items().map(|pair| (pair.at(0).as_string().unwrap_or_default(), pair.at(1))).collect()
    }
}

pub(crate) fn object(members: &[(&str, JsValue)]) -> JsValue {
    let object: Js = Object::new().unchecked_into();
    members.iter().for_each(|(key, value)| object.set(key, value));
    object.into()
}

pub(crate) fn list<T: Into<JsValue>>(items: impl IntoIterator<Item = T>) -> JsValue {
    items.into_iter().map(Into::into).collect::<Array>().into()
}

pub(crate) fn lengths(lengths: &[u64]) -> JsValue {
    list(lengths.iter().map(|&len| len as f64))
}
