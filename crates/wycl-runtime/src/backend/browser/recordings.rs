//! Holds what recorded commands need until they have run, which `receipts.js` finds out.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use foldhash::fast::FixedState;
use wasm_bindgen::prelude::*;

use crate::gpu::InUse;

#[wasm_bindgen(module = "/src/backend/browser/receipts.js")]
extern "C" {
    type Receipts;
    #[wasm_bindgen(constructor)]
    fn new(device: &JsValue) -> Receipts;
    #[wasm_bindgen(method)]
    fn around(this: &Receipts, commands: JsValue, recording: u32) -> JsValue;
    #[wasm_bindgen(method, js_name = takeEnded)]
    fn take_ended(this: &Receipts) -> Vec<u32>;
}

/// Nothing tells that an encoder was dropped, so what one of those needed is held until the queue ends.
pub(super) struct Recordings {
    receipts: Receipts,
    held: RefCell<HashMap<u32, InUse, FixedState>>,
    count: Cell<u32>,
}

impl Recordings {
    pub(super) fn new(device: &JsValue) -> Self {
        Self { receipts: Receipts::new(device), held: RefCell::default(), count: Cell::new(0) }
    }

    pub(super) fn release_ended(&self) {
        for recording in self.receipts.take_ended() {
            let in_use = self.held.borrow_mut().remove(&recording);
            drop(in_use);
        }
    }

    /// Gives the `commands` that the caller must append in their place.
    pub(super) fn hold(&self, commands: JsValue, in_use: InUse) -> JsValue {
        if in_use.is_empty() {
            return commands;
        }
        let recording = self.count.replace(self.count.get().wrapping_add(1));
        self.held.borrow_mut().insert(recording, in_use);
        self.receipts.around(commands, recording)
    }
}
