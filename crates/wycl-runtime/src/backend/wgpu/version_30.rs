//! What is particular to wgpu 30.

#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "nothing waits in a browser"))]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::wgpu::{self, PollError, PollType};

pub(super) const NUMBER: u32 = 30;
pub(super) const ENABLE_F64: &str = "";
const GL_NAP: Duration = Duration::from_micros(200);

pub(super) struct Submission {
    index: wgpu::SubmissionIndex,
    has_ended: Arc<AtomicBool>,
}

/// A lost device shows only when the submission is waited for.
pub(super) fn submit(queue: &wgpu::Queue, commands: wgpu::CommandBuffer) -> Option<Submission> {
    let (index, has_ended) = (queue.submit([commands]), Arc::new(AtomicBool::new(false)));
    (!cfg!(target_family = "wasm")).then(|| {
        let flag = Arc::clone(&has_ended);
        queue.on_submitted_work_done(move || flag.store(true, Ordering::Release));
        Submission { index, has_ended }
    })
}

/// A submission that failed has an index all the same, but it cannot be waited for.
pub(super) fn takes_work(device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    let submission_index = Some(queue.submit([]));
    // On GL this naps, so that the wait below is short.
    while device.adapter_info().backend == wgpu::Backend::Gl
        && matches!(wait(device, None, GL_NAP), Ok(false))
    {}
    device.poll(PollType::Wait { submission_index, timeout: None }).is_ok()
}

/// wgpu 30 panics if a wait times out while another thread polls. So this looks, or waits to the end.
pub(super) fn wait(
    device: &wgpu::Device,
    submission: Option<&Submission>,
    timeout: Duration,
) -> Result<bool, PollError> {
    let has_ended = device.poll(PollType::Poll)?.is_queue_empty()
        || submission.is_some_and(|submission| submission.has_ended.load(Ordering::Acquire));
    if has_ended || timeout.is_zero() {
        return Ok(has_ended);
    }
    // A wait would hold GL's one context, and wgpu panics in threads that lack it for long.
    if device.adapter_info().backend == wgpu::Backend::Gl {
        std::thread::sleep(timeout.min(GL_NAP));
        return Ok(false);
    }
    let submission_index = submission.map(|submission| submission.index.clone());
    device.poll(PollType::Wait { submission_index, timeout: None }).map(|_| true)
}

/// On GL, wgpu 30 makes a cube of each texture that could be one.
pub(super) fn only_view_dimension(
    texture: &wgpu::Texture,
    is_gl: bool,
) -> Option<wgpu::TextureViewDimension> {
    let is_cube =
        texture.width() == texture.height() && texture.depth_or_array_layers().is_multiple_of(6);
    (is_gl && is_cube).then_some(wgpu::TextureViewDimension::Cube)
}
