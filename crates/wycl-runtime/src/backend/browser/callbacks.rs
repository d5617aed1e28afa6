//! Calls back from JavaScript's promises. One closure serves all, since to make a closure costs as much as a small kernel does.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;

use crate::backend::Callback;

thread_local! {
    static WAITING: RefCell<Waiting> = RefCell::default();
    static SETTLE: JsValue = Closure::<dyn Fn(usize, bool)>::new(settle).into_js_value();
}

#[derive(Default)]
struct Waiting {
    callbacks: Vec<Option<Box<dyn Callback>>>,
    free: Vec<usize>,
}

/// The function that takes the number of a callback, and whether to call it or only to drop it.
pub(super) fn settler() -> JsValue {
    SETTLE.with(Clone::clone)
}

/// Keeps `done` until its number is settled.
pub(super) fn number_of(done: Box<dyn Callback>) -> usize {
    WAITING.with_borrow_mut(|Waiting { callbacks, free }| {
        let number = free.pop().unwrap_or(callbacks.len());
        callbacks.resize_with(callbacks.len().max(number + 1), || None);
        callbacks[number] = Some(done);
        number
    })
}

fn settle(number: usize, has_succeeded: bool) {
    let done = WAITING.with_borrow_mut(|Waiting { callbacks, free }| {
        free.push(number);
        callbacks[number].take()
    });
    if let Some(done) = done.filter(|_| has_succeeded) {
        done();
    }
}
