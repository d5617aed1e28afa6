//! The smallest page program: it uploads and sums. The tests print its size.

#![cfg(target_family = "wasm")]

use wasm_bindgen::prelude::*;
use wycl::prelude::*;

/// The sum of `values`.
#[wasm_bindgen]
pub async fn sum(values: Vec<f32>) -> Result<f32, JsError> {
    let queue = Queue::new().await?;
    Ok(queue.upload(&values)?.reduce(Sum).await?)
}
