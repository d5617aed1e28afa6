//! Writes, fills, copies and downloads, at any byte offset and stride.

use std::borrow::Cow;
use std::sync::Arc;

use wgpu::BufferUsages;

use super::submit::Submission;
use super::{Arguments, Binding, Job, Params, Verdict, WRITE_CHUNK_BYTES, lock};
use crate::cut::{Cut, elements_in};
use crate::pending::{MaybeSend, pending, started};
use crate::raw::{RawBuffer, Runtime};
use crate::{Event, Pending, Result};

impl RawBuffer {
    /// Overwrites the elements with their `bytes`.
    pub fn write(&self, bytes: &[u8]) -> Result<Event> {
        self.write_chunks(bytes.chunks(WRITE_CHUNK_BYTES).map(Cow::Borrowed))
    }

    /// Overwrites the elements with `chunks`, all but the last of which are whole words.
    pub(crate) fn write_chunks<'a>(
        &self,
        chunks: impl Iterator<Item = Cow<'a, [u8]>>,
    ) -> Result<Event> {
        if !self.takes_whole_words() {
            let dense = self.dense_twin()?;
            dense.write_chunks(chunks)?;
            return self.copy_from(&dense);
        }
        let (context, buffer) = (&self.queue.context, &self.storage.buffer);
        context.check_alive()?;
        let (mut at, mut index, mut verdict) = (self.offset, None, self.storage.allocation.clone());
        for chunk in chunks {
            let (submitted, written) = context.upload(buffer, at, &chunk).inspect_err(|error| {
                // Earlier chunks cannot be taken back, so the buffer must not pass for whole.
                if at > self.offset {
                    self.storage.note_write(&Verdict::failed(error.clone()), false);
                }
            })?;
            verdict.merge(&written);
            (at, index) = (at + chunk.len() as u64, submitted);
        }
        self.storage.note_write(&verdict, self.len > 0 && self.span() == self.storage.len);
        Ok(Submission { index, verdict, gpu_time: None }.into_event(&self.queue))
    }

    pub(crate) fn fill(&self, value: &[u8]) -> Result<Event> {
        let one = Self::temporary(&self.queue, self.element.clone(), 1)?;
        one.write(value)?;
        self.copy_from(&Self { stride: 0, len: self.len, ..one })
    }

    pub(crate) fn copy_from(&self, source: &Self) -> Result<Event> {
        let mut job = Job::new(&self.queue);
        // wgpu lets no command read and write one buffer.
        if self.storage.aliases(&source.storage) {
            let between = job.scratch(self.element.clone(), self.len)?;
            job.copy(source, &between)?;
            job.copy(&between, self)?;
        } else {
            job.copy(source, self)?;
        }
        job.overwrites(&self.storage, &self.flat().layout, &self.element);
        job.prepare()?.run()
    }

    /// Gives the elements' bytes to `convert`, once they reach the host.
    pub fn download<T: 'static>(
        &self,
        convert: impl FnOnce(&[u8]) -> T + MaybeSend + 'static,
    ) -> Pending<T> {
        started(Job::new(&self.queue).run_and_download(self, convert))
    }

    fn dense_twin(&self) -> Result<Self> {
        Self::temporary(&self.queue, self.element.clone(), self.len)
    }

    fn allows(&self, usage: BufferUsages) -> bool {
        self.is_dense() && self.storage.buffer.usage().contains(usage)
    }

    /// Whether wgpu's own copies can write this without touching a neighbour.
    fn takes_whole_words(&self) -> bool {
        let end = self.offset + self.span();
        self.allows(BufferUsages::COPY_DST)
            && self.offset.is_multiple_of(4)
            && (end.is_multiple_of(4) || end == self.storage.len)
    }
}

impl Job {
    /// Runs the job and downloads `buffer` in one submission.
    pub fn run_and_download<T: 'static>(
        mut self,
        buffer: &RawBuffer,
        convert: impl FnOnce(&[u8]) -> T + MaybeSend + 'static,
    ) -> Result<Pending<T>> {
        let mut source = buffer.clone();
        if !source.allows(BufferUsages::COPY_SRC) {
            source = buffer.dense_twin()?;
            self.copy(buffer, &source)?;
        }
        let (plan, context) = (self.prepare()?, &buffer.queue.context);
        let readback = context
            .readback(&source.storage.buffer, source.offset..source.offset + source.span())?;
        let submission = context.submit_and_copy(&[&plan.prepared], Some(&readback))?;
        let mut verdict = source.storage.allocation.clone();
        verdict.merge(&readback.allocation);
        verdict.merge(&lock(&source.storage.verdict));
        verdict.merge(&submission.verdict);
        let value = readback.map(submission.index, convert)?;
        let context = Arc::clone(context);
        Ok(pending(async move {
            context.settle(verdict).await?;
            value.await
        }))
    }

    fn copy(&mut self, from: &RawBuffer, to: &RawBuffer) -> Result<()> {
        if to.takes_whole_words()
            && from.allows(BufferUsages::COPY_SRC)
            && from.offset.is_multiple_of(4)
        {
            self.copy_words(from, to);
            return Ok(());
        }
        let capabilities = self.queue().capabilities().clone();
        let group_size = capabilities.max_group_size.min(256);
        let max_words = u64::from(capabilities.max_groups).pow(2).saturating_mul(group_size.into());
        let max_span =
            (capabilities.max_binding_bytes - Binding::SLACK).min(max_words.saturating_mul(4) - 3);
        let per_dispatch = elements_in(max_span, from.stride.max(to.stride), to.element.size);

        for part in Cut::in_order(vec![to.len], per_dispatch).boxes().filter(|_| to.len > 0) {
            let (from, to) = (from.slice(part[0].clone())?, to.slice(part[0].clone())?);
            let [source, destination] = [&from, &to].map(|part| {
                Binding::covering(&part.storage, part.offset..part.offset + part.span())
            });
            let words = (to.offset % 4 + to.span()).div_ceil(4);
            let params = Params::new(words.div_ceil(group_size.into()), capabilities.max_groups)
                .word("source_start", source.local(from.offset))
                .word("source_stride", from.stride)
                .word("destination_start", destination.local(to.offset))
                .word("destination_stride", to.stride.min(u32::MAX.into()))
                .word("element_bytes", to.element.size)
                .word("elements", to.len);
            let mut arguments = Arguments::default();
            arguments.bind("source", source);
            arguments.bind("destination", destination);
            let pipeline =
                self.queue().pipeline("copy", wycl_shaders::runtime::COPY, &|_, kernel| {
                    kernel.set("GROUP_SIZE", group_size);
                    Ok(())
                })?;
            self.dispatch(pipeline, &params, arguments)?;
        }
        Ok(())
    }
}
