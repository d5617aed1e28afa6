use std::collections::VecDeque;
use std::sync::Mutex;

use super::lock;

const MAX_IDLE_BUFFERS: usize = 128;
const MAX_IDLE_BYTES: u64 = 64 << 20;

/// Idle buffers of one usage. The queue is in order, so one can be reused as soon as the work on
/// it is submitted.
#[derive(Default)]
pub(crate) struct Pool(Mutex<VecDeque<wgpu::Buffer>>);

impl Pool {
    /// Rounds up by at most an eighth, so that near sizes share buffers.
    pub(super) fn size_class(bytes: u64) -> u64 {
        bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256))
    }

    pub(super) fn take(&self, size: u64) -> Option<wgpu::Buffer> {
        let mut idle = lock(&self.0);
        let found = idle.iter().rposition(|buffer| buffer.size() == size)?;
        idle.remove(found)
    }

    pub(super) fn give(&self, buffer: wgpu::Buffer) {
        if buffer.size() > MAX_IDLE_BYTES {
            return discard(&buffer);
        }
        let mut idle = lock(&self.0);
        idle.push_back(buffer);
        while idle.len() > MAX_IDLE_BUFFERS || total_bytes(&idle) > MAX_IDLE_BYTES {
            idle.pop_front().inspect(discard);
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn clear(&self) {
        drop(std::mem::take(&mut *lock(&self.0)));
    }

    pub(crate) fn idle_bytes(&self) -> u64 {
        total_bytes(&lock(&self.0))
    }
}

/// Prepares to drop a buffer whose work is all submitted. A browser would keep its memory until
/// it collects garbage.
pub(super) fn discard(buffer: &wgpu::Buffer) {
    if cfg!(target_family = "wasm") {
        buffer.destroy();
    }
}

fn total_bytes(buffers: &VecDeque<wgpu::Buffer>) -> u64 {
    buffers.iter().map(wgpu::Buffer::size).sum()
}
