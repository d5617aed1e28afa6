//! Moves bytes between typed arrays and the device.

use std::borrow::Cow;
use std::sync::Arc;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wycl_engine::internal::Call;
use wycl_runtime::internal::{Job, RawArray, RawBuffer, RawView, browser, pending};
use wycl_runtime::{Element, Order, Pending, Result};

use crate::objects::list;

/// WebAssembly's memory never shrinks, so no more than this passes through it at once. Downloads take the same steps,
/// so that their staging buffers can be kept.
const CHUNK_BYTES: u32 = 4 << 20;

pub(crate) fn write(view: &RawView, bytes: &Uint8Array) -> Result<()> {
    let Ok(buffer) = view.as_buffer() else {
        let dense = RawBuffer::temporary(&view.queue, view.element.clone(), view.layout.count())?;
        let dense = dense.view(&view.layout.shape, Order::RowMajor)?;
        write(&dense, bytes)?;
        return Call::storing(dense.into())?.job(&[view.clone().into()])?.run().map(drop);
    };
    let chunk =
        |start: u32| Cow::Owned(bytes.subarray(start, start.saturating_add(CHUNK_BYTES)).to_vec());
    buffer.write_chunks(&mut (0..bytes.length()).step_by(CHUNK_BYTES as usize).map(chunk)).map(drop)
}

/// Runs `job`, and brings the bytes of `view` to the host, as an array of chunks.
pub(crate) fn read_view(mut job: Job, view: &RawView) -> Result<Pending<JsValue>> {
    let Ok(buffer) = view.as_buffer() else {
        job.run()?;
        let (job, outputs) = Call::storing(view.clone().into())?.job_with_outputs(false)?;
        return read_view(job, &outputs[0].view);
    };
    let (step, mut chunks) = (u64::from(CHUNK_BYTES / buffer.element.size), Vec::new());
    for start in (0..buffer.len.max(1)).step_by(step as usize) {
        let mut job = std::mem::replace(&mut job, Job::new(&view.queue));
        let part = buffer.slice(start..buffer.len.min(start + step))?;
        job.reads(&part.flat(), None);
        chunks.push(browser::download(job, &part)?);
    }
    Ok(gathered(chunks))
}

/// The same for each output of `call`, up to its length.
pub(crate) fn read_call(call: &Arc<Call>) -> Result<Pending<JsValue>> {
    let ((mut job, outputs), mut each) = (call.job_with_outputs(false)?, Vec::new());
    for RawArray { view, length } in outputs {
        let job = std::mem::replace(&mut job, Job::new(&view.queue));
        let Some(length) = length else {
            each.push(read_view(job, &view)?);
            continue;
        };
        let count = job.run_and_download(&length.count, |bytes| Ok(u32::read_bytes(bytes)))?;
        each.push(pending(async move {
            let (count, capacity) = (u64::from(count.await?), view.layout.shape[length.axis]);
            // Late errors stick to elements, so one is fetched even if none is wanted.
            let layout = view.layout.slice(length.axis, 0..count.max(1).min(capacity), 1)?;
            let chunks =
                read_view(Job::new(&view.queue), &RawView { layout, ..view.clone() })?.await?;
            Ok(if count > 0 { chunks } else { list([JsValue::NULL; 0]) })
        }));
    }
    Ok(gathered(each))
}

fn gathered(parts: Vec<Pending<JsValue>>) -> Pending<JsValue> {
    pending(async move {
        let mut arrived = Vec::new();
        for part in parts {
            arrived.push(part.await?);
        }
        Ok(list(arrived))
    })
}
