//! Reads and makes JavaScript's plain objects.

use std::cell::RefCell;

use js_sys::{Array, Object, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Any value.
    #[wasm_bindgen(typescript_type = "unknown")]
    pub type Js;
    #[wasm_bindgen(method, indexing_getter)]
    fn member(this: &Js, key: &JsValue) -> Js;
    #[wasm_bindgen(method, indexing_getter)]
    pub(crate) fn at(this: &Js, index: u32) -> Js;
    #[wasm_bindgen(method, indexing_setter)]
    fn set(this: &Js, key: &JsValue, value: &JsValue);
}

/// Gives `work` the string of JavaScript's for `key`. To make that anew would cost more than all else in a small call.
pub(crate) fn with_string<T>(key: &'static str, work: impl FnOnce(&JsValue) -> T) -> T {
    const PLACES: usize = 509;
    thread_local!(static KNOWN: RefCell<[(&'static str, JsValue); PLACES]> =
        const { RefCell::new([const { ("", JsValue::UNDEFINED) }; PLACES]) });
    KNOWN.with_borrow_mut(|known| {
        let place = &mut known[key.as_ptr().addr() % PLACES];
        if !std::ptr::eq(place.0, key) {
            *place = (key, key.into());
        }
        work(&place.1)
    })
}

impl Js {
    pub(crate) fn get(&self, key: &'static str) -> Self {
        with_string(key, |key| self.member(key))
    }

    pub(crate) fn given(&self, key: &'static str) -> Option<Self> {
        Some(self.get(key)).filter(|value| !value.is_undefined())
    }

    pub(crate) fn flag(&self, key: &'static str) -> bool {
        self.get(key).is_truthy()
    }

    pub(crate) fn text(&self, key: &'static str) -> String {
        self.get(key).as_string().unwrap_or_default()
    }

    pub(crate) fn value(&self) -> f64 {
        self.as_f64().unwrap_or_default()
    }

    pub(crate) fn number(&self, key: &'static str) -> f64 {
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

pub(crate) fn object(members: &[(&'static str, JsValue)]) -> JsValue {
    let object: Js = Object::new().unchecked_into();
    members.iter().for_each(|(key, value)| with_string(key, |key| object.set(key, value)));
    object.into()
}

pub(crate) fn list<T: Into<JsValue>>(items: impl IntoIterator<Item = T>) -> JsValue {
    items.into_iter().map(Into::into).collect::<Array>().into()
}

pub(crate) fn lengths(lengths: &[u64]) -> JsValue {
    list(lengths.iter().map(|&len| len as f64))
}
