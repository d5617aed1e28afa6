//! Brings bytes to the device.

use super::{Context, Verdict};
use crate::Result;

/// On an H100, writes of this size upload twice as fast as one large write: the device copies
/// one while the host fills the next.
pub(crate) const WRITE_CHUNK_BYTES: usize = 16 << 20;

/// The whole words of `bytes`, and the rest padded to a word, if there is a rest.
fn split_words(bytes: &[u8]) -> (&[u8], Vec<u8>) {
    let (words, rest) = bytes.split_at(bytes.len() & !3);
    let mut last = rest.to_vec();
    last.resize(rest.len().next_multiple_of(4), 0);
    (words, last)
}

impl Context {
    /// Submits a write of `bytes`, padded to a word.
    #[cfg(target_family = "wasm")]
    pub(super) fn upload(
        &self,
        buffer: &wgpu::Buffer,
        at: u64,
        bytes: &[u8],
    ) -> Result<(Option<wgpu::SubmissionIndex>, Verdict)> {
        let (words, last) = split_words(bytes);
        self.submit_commands(|_| {
            self.queue.write_buffer(buffer, at, words);
            self.queue.write_buffer(buffer, at + words.len() as u64, &last);
        })
    }

    /// Submits a write of `bytes`, padded to a word. The staging memory is wycl's, because wgpu
    /// gives up the device if it finds none for `write_buffer`.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn upload(
        &self,
        buffer: &wgpu::Buffer,
        at: u64,
        bytes: &[u8],
    ) -> Result<(Option<wgpu::SubmissionIndex>, Verdict)> {
        let len = bytes.len().next_multiple_of(4) as u64;
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let (staging, _) = self.take_or_create(&self.uploads, len, usage)?;
        self.fill_mapped(&staging, bytes)?;
        self.submit_commands(|encoder| {
            staging.unmap();
            encoder.copy_buffer_to_buffer(&staging, 0, buffer, at, len);
            let (pool, again) = (std::sync::Arc::downgrade(&self.uploads), staging.clone());
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Write, .., move |mapped| {
                mapped.ok().and(pool.upgrade()).inspect(|pool| pool.give(again));
            });
        })
    }

    #[cfg(not(target_family = "wasm"))]
    fn fill_mapped(&self, staging: &wgpu::Buffer, bytes: &[u8]) -> Result<()> {
        /// One thread copies about 7 GB/s, far less than the bus carries.
        const BYTES_FOR_A_THREAD: usize = 4 << 20;

        let fill = |(start, part): (u64, &[u8])| {
            let (words, last) = split_words(part);
            let range = start..start + (words.len() + last.len()) as u64;
            let mut view = staging
                .get_mapped_range_mut(range)
                .map_err(|error| self.lose(&error.to_string()))?;
            view.slice(..words.len()).copy_from_slice(words);
            view.slice(words.len()..).copy_from_slice(&last);
            Ok(())
        };
        let parts = (0..).step_by(BYTES_FOR_A_THREAD).zip(bytes.chunks(BYTES_FOR_A_THREAD));
        let has_bus = self.device.kind() == crate::DeviceKind::DiscreteGpu;
        std::thread::scope(|scope| {
            let mut helpers = Vec::new();
            for part in parts.collect::<Vec<_>>().into_iter().rev() {
                let start =
                    || std::thread::Builder::new().spawn_scoped(scope, move || fill(part)).ok();
                match (has_bus && part.0 > 0).then(start).flatten() {
                    Some(helper) => helpers.push(helper),
                    None => fill(part)?,
                }
            }
            helpers.into_iter().try_for_each(|helper| {
                let cause = |panic: Box<_>| super::context::panic_message(&*panic);
                helper.join().map_err(|panic| crate::Error::Backend { cause: cause(panic) })?
            })
        })
    }
}
