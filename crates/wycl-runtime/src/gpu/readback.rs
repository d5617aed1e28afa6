//! Brings bytes to the host through pooled staging buffers.

use std::ops::Range;
use std::sync::Arc;

use futures_channel::oneshot;

use super::batch::{Mapping, Sent};
use super::marks::Extent;
use super::storage::Memory;
use super::{Context, Job, Verdict};
use crate::backend::{Handle, Role};
use crate::pending::{MaybeSend, pending, started};
use crate::raw::RawBuffer;
use crate::{Error, Event, Pending, Result};

pub(super) const NOT_MAPPED: &str = "a buffer could not be mapped";

/// Bytes that are being copied to a staging buffer.
pub(super) struct Readback {
    staging: Arc<Memory>,
    /// Where they lie in it. It starts and ends on words.
    bytes: Range<usize>,
    mapped: oneshot::Receiver<()>,
    is_mapped: bool,
}

/// The same, once the copy is submitted.
pub(crate) struct Incoming {
    event: Event,
    readback: Readback,
}

impl Job {
    /// Appends a copy of `bytes` to the host.
    pub(super) fn read_back(
        &mut self,
        source: &Arc<Memory>,
        bytes: Range<u64>,
    ) -> Result<Readback> {
        let words = bytes.start & !3..bytes.end.max(1).next_multiple_of(4);
        let within = (bytes.start - words.start) as usize..(bytes.end - words.start) as usize;
        let (readback, mapping) = self.queue.context.readback(within)?;
        self.copy_words(source, words, &readback.staging, 0);
        self.mappings.push(mapping);
        self.is_urgent = true;
        Ok(readback)
    }

    pub(super) fn run_with(self, readback: Readback) -> Result<Incoming> {
        Ok(Incoming { event: self.run()?, readback })
    }

    /// Runs the job, and in the same submission starts to download `buffer`.
    pub(crate) fn run_and_fetch(mut self, buffer: &RawBuffer) -> Result<Incoming> {
        let mut source = buffer.clone();
        if !(buffer.is_dense() && buffer.storage.memory.copies.can_be_source) {
            source = self.scratch(buffer.element.clone(), buffer.len)?;
            self.copy(buffer, &source)?;
        }
        // What the job writes has the job's verdict, and no earlier one.
        if !self.overwritten.iter().any(|access| access.storage.aliases(&source.storage)) {
            self.touch(&source.storage, Extent::of_buffer(&source), false);
        }
        let readback =
            self.read_back(&source.storage.memory, source.offset..source.offset + source.span())?;
        self.run_with(readback)
    }

    /// The same, and gives the elements' bytes to `convert` once they reach the host.
    pub fn run_and_download<T: 'static>(
        self,
        buffer: &RawBuffer,
        convert: impl FnOnce(&[u8]) -> T + MaybeSend + 'static,
    ) -> Result<Pending<T>> {
        let mut incoming = self.run_and_fetch(buffer)?;
        Ok(pending(async move {
            incoming.arrive().await?;
            incoming.read(convert)
        }))
    }
}

impl RawBuffer {
    /// Gives the elements' bytes to `convert`, once they reach the host.
    pub fn download<T: 'static>(
        &self,
        convert: impl FnOnce(&[u8]) -> T + MaybeSend + 'static,
    ) -> Pending<T> {
        started(Job::new(&self.queue).run_and_download(self, convert))
    }
}

impl Incoming {
    /// Whether anything but the loss of the device may keep the bytes from arriving.
    pub(crate) fn may_fail(&self) -> bool {
        cfg!(target_family = "wasm") || !self.event.verdict.has_passed()
    }

    /// Waits for the bytes, or for the error that sticks to them.
    pub(crate) async fn arrive(&mut self) -> Result<()> {
        let Event { queue, ticket, verdict, .. } = &self.event;
        let Sent { submission, verdict: submitted } = queue.context.sent(ticket)?;
        let mapped = queue.context.mapped(&mut self.readback, submission).await;
        let mut verdict = verdict.clone();
        verdict.merge(&submitted);
        match mapped {
            // A buffer that a browser could not allocate cannot be mapped either.
            Err(error) if !cfg!(target_family = "wasm") => Err(error),
            mapped => queue.context.settle(verdict).await.and(mapped),
        }
    }

    /// Gives the bytes to `convert`, once they have arrived.
    pub(crate) fn read<T>(self, convert: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Readback { staging, bytes, .. } = self.readback;
        self.event
            .queue
            .context
            .read_mapped(staging, mapped_len(&bytes), |all| convert(&all[bytes.clone()]))
    }
}

fn mapped_len(bytes: &Range<usize>) -> u64 {
    bytes.end.max(1).next_multiple_of(4) as u64
}

impl Context {
    fn readback(self: &Arc<Self>, bytes: Range<usize>) -> Result<(Readback, Mapping)> {
        let (len, (sender, mapped)) = (mapped_len(&bytes), oneshot::channel());
        let staging = self.staging(len, Role::Download)?;
        let done = Box::new(move || sender.send(()).unwrap_or_default());
        let mapping = Mapping { memory: Arc::clone(&staging), role: Role::Download, len, done };
        Ok((Readback { staging, bytes, mapped, is_mapped: false }, mapping))
    }

    #[cfg_attr(target_family = "wasm", allow(unused_variables))]
    async fn mapped(
        self: &Arc<Self>,
        readback: &mut Readback,
        after: Option<Handle>,
    ) -> Result<()> {
        readback.staging.allocation.clone().resolve().await?;
        if readback.is_mapped || readback.mapped.try_recv() == Ok(Some(())) {
            readback.is_mapped = true;
            return Ok(());
        }
        // After this the callback has run, or is about to on another polling thread.
        #[cfg(not(target_family = "wasm"))]
        self.ended(after).await?;
        (&mut readback.mapped).await.map_err(|_| self.lose(NOT_MAPPED))?;
        readback.is_mapped = true;
        Ok(())
    }

    /// Gives the first `len` bytes of `staging` to `convert`, and returns it to its pool.
    pub(super) fn read_mapped<T>(
        &self,
        staging: Arc<Memory>,
        len: u64,
        convert: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let (mut convert, mut value) = (Some(convert), None);
        let read = self.backend.read_mapped(&staging.handle, len, &mut |bytes| {
            value = convert.take().map(|convert| convert(bytes))
        });
        // In a browser that allocates; elsewhere only a loss can undo the map.
        let value = read.ok().and(value).ok_or_else(|| self.or_loss(Error::OutOfMemory))?;
        self.guarded(|backend| backend.unmap(&staging.handle))?;
        self.downloads.give(staging);
        Ok(value)
    }

    /// The verdict's first error. On a lost device Firefox says that shaders do not compile, so
    /// there the loss takes that error's place.
    async fn settle(self: &Arc<Self>, verdict: Verdict) -> Result<()> {
        let outcome = verdict.resolve().await;
        if cfg!(target_family = "wasm")
            && matches!(outcome, Err(Error::Shader { .. } | Error::Backend { .. }))
        {
            self.probe(None).await?;
        }
        outcome
    }

    /// Ends in an error if the device is lost. wgpu reports work on a lost device as done, and only
    /// a failed map tells the two apart.
    pub(crate) async fn probe(self: &Arc<Self>, after: Option<Handle>) -> Result<()> {
        let (mut readback, Mapping { memory, role, len, done }) = self.readback(0..0)?;
        self.guarded(|backend| backend.map(&memory.handle, role, len, done))?;
        self.mapped(&mut readback, after).await?;
        self.read_mapped(memory, len, |_| ())
    }

    /// Waits for all that has been submitted.
    #[cfg(target_family = "wasm")]
    pub(crate) async fn ended(&self, _: Option<Handle>) -> Result<()> {
        let (sender, receiver) = oneshot::channel();
        self.backend.on_work_done(Box::new(move || sender.send(()).unwrap_or_default()));
        receiver.await.map_err(|_| self.lose(super::context::NO_MORE_WORK))
    }
}
