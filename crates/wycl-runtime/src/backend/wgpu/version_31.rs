//! What is particular to wgpu 31.

#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "nothing waits in a browser"))]

use std::time::Duration;

use super::wgpu::{self, PollError, PollType};

pub(super) const NUMBER: u32 = 31;
pub(super) const ENABLE_F64: &str = "enable wgpu_f64;\n";

pub(super) type Submission = wgpu::SubmissionIndex;

pub(super) fn submit(queue: &wgpu::Queue, commands: wgpu::CommandBuffer) -> Option<Submission> {
    queue.submit([commands])
}

pub(super) fn takes_work(_: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    queue.submit([]).is_some()
}

pub(super) fn wait(
    device: &wgpu::Device,
    submission: Option<&Submission>,
    timeout: Duration,
) -> Result<bool, PollError> {
    let wait = PollType::Wait { submission_index: submission.cloned(), timeout: Some(timeout) };
    match device.poll(wait) {
        Err(PollError::Timeout) => Ok(false),
        outcome => outcome.map(|_| true),
    }
}

/// How `texture` must be viewed, on a back end that allows only one way.
pub(super) fn only_view_dimension(
    texture: &wgpu::Texture,
    _is_gl: bool,
) -> Option<wgpu::TextureViewDimension> {
    texture.texture_binding_view_dimension()
}
