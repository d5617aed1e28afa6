//! Brings bytes to the device.

use std::borrow::Cow;

use super::effect::{Effect, Touch, Use};
use super::{Job, Verdict};
use crate::raw::RawBuffer;
use crate::{Event, Result};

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

impl RawBuffer {
    /// Overwrites the elements with their `bytes`.
    pub fn write(&self, bytes: &[u8]) -> Result<Event> {
        self.write_chunks(&mut bytes.chunks(WRITE_CHUNK_BYTES).map(Cow::Borrowed))
    }

    /// Overwrites the elements with `chunks`, all but the last of which are whole words.
    pub fn write_chunks(
        &self,
        chunks: &mut dyn ExactSizeIterator<Item = Cow<'_, [u8]>>,
    ) -> Result<Event> {
        let end = self.offset + self.span();
        // The API's own copies must touch no neighbour.
        let takes_whole_words = self.is_dense()
            && self.storage.memory.copies.can_be_target
            && self.offset.is_multiple_of(4)
            && (end.is_multiple_of(4) || end == self.storage.len);
        if !takes_whole_words {
            let dense = Self::temporary(&self.queue, self.element.clone(), self.len)?;
            dense.write_chunks(chunks)?;
            return self.copying_from(&dense)?.run();
        }
        let (mut at, mut earlier) = (self.offset, Verdict::default());
        loop {
            let (mut job, chunk) = (Job::new(&self.queue), chunks.next().unwrap_or_default());
            let is_last = chunks.len() == 0;
            if is_last {
                job.overwrites(&self.flat(), None);
            }
            job.verdict.merge(&earlier);
            let written = job.upload(self, at, &chunk).and_then(|()| {
                earlier = job.verdict.clone();
                let event = job.run()?;
                if !is_last {
                    earlier.merge(&self.queue.context.sent(&event.ticket)?.verdict);
                }
                Ok(event)
            });
            match written {
                Ok(event) if is_last => return Ok(event),
                Ok(_) => at += chunk.len() as u64,
                Err(error) => {
                    // Earlier chunks cannot be taken back, so the buffer must not pass for whole.
                    if at > self.offset {
                        let (effect, _) =
                            Effect::of(vec![], &[Touch::of(Use::Changes, &self.flat(), None)]);
                        self.queue
                            .context
                            .fail_with(&effect.into(), &Verdict::failed(error.clone()));
                    }
                    return Err(error);
                }
            }
        }
    }
}

#[cfg(target_family = "wasm")]
impl Job {
    /// Writes `bytes`, padded to a word, ahead of the job.
    fn upload(&mut self, target: &RawBuffer, at: u64, bytes: &[u8]) -> Result<()> {
        let (context, memory, (words, last)) =
            (&self.queue.context, &target.storage.memory, split_words(bytes));
        // The write would overtake the open batch.
        context.flush()?;
        let ((), written) = context.guarded(|backend| {
            backend.write_buffer(&memory.handle, at, words);
            backend.write_buffer(&memory.handle, at + words.len() as u64, &last);
        })?;
        self.verdict.merge(&memory.allocation);
        self.verdict.merge(&written);
        Ok(())
    }
}

#[cfg(not(target_family = "wasm"))]
impl Job {
    /// Appends a write of `bytes`, padded to a word. The staging memory is wycl's, because wgpu
    /// gives up the device if it finds none for `write_buffer`.
    fn upload(&mut self, target: &RawBuffer, at: u64, bytes: &[u8]) -> Result<()> {
        use std::sync::Arc;

        use crate::backend::Role;

        /// From this size, the device's copy is worth starting while the host goes on.
        const URGENT_BYTES: u64 = 1 << 20;

        let (context, len) = (&**self.queue.context, bytes.len().next_multiple_of(4) as u64);
        let staging = context.staging(len, Role::Upload)?;
        context.fill_mapped(&staging.handle, 0, bytes)?;
        context.guarded(|backend| backend.unmap(&staging.handle))?;
        let (pool, again) = (Arc::downgrade(&context.uploads), Arc::clone(&staging));
        let done = Box::new(move || pool.upgrade().map_or((), |pool| pool.give(again)));
        self.copy_words(&staging, 0..len, &target.storage.memory, at);
        self.mappings.push(super::batch::Mapping {
            len: staging.size,
            memory: staging,
            role: Role::Upload,
            done,
        });
        self.is_urgent = len >= URGENT_BYTES;
        Ok(())
    }
}

#[cfg(not(target_family = "wasm"))]
impl super::Context {
    pub(super) fn fill_mapped(
        &self,
        staging: &crate::backend::Handle,
        at: u64,
        bytes: &[u8],
    ) -> Result<()> {
        /// One thread copies about 7 GB/s, far less than the bus carries.
        const BYTES_FOR_A_THREAD: usize = 4 << 20;

        let fill = |(start, part): (u64, &[u8])| {
            let (words, last) = split_words(part);
            self.backend
                .write_mapped(staging, at + start, [words, &last])
                .map_err(|cause| self.lose(&cause))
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
