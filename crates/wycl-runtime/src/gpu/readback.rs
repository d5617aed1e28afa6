//! Brings bytes to the host through pooled staging buffers.

use std::ops::Range;
use std::sync::Arc;

use futures_channel::oneshot;
use futures_util::FutureExt;
use futures_util::future::Shared;

use super::batch::Mapping;
use super::storage::Memory;
use super::{Context, Job};
use crate::backend::{Handle, Role};
use crate::pending::{MaybeSend, pending, started};
use crate::raw::RawBuffer;
use crate::{Error, Event, Pending, Queue, Result};

const NOT_MAPPED: &str = "a buffer could not be mapped";

/// Bytes that are being copied to a staging buffer.
pub(super) struct Readback {
    pub(super) staging: Arc<Memory>,
    /// Where they lie in it. It starts and ends on words.
    bytes: Range<usize>,
    pub(super) mapped: Shared<oneshot::Receiver<()>>,
}

impl Readback {
    /// With what maps `staging` once the copy is submitted.
    pub(super) fn new(staging: Arc<Memory>, bytes: Range<usize>) -> (Self, Mapping) {
        let (sender, mapped) = oneshot::channel();
        let readback = Self { staging: Arc::clone(&staging), bytes, mapped: mapped.shared() };
        let (len, done) = (readback.len(), Box::new(move || sender.send(()).unwrap_or_default()));
        (readback, Mapping { memory: staging, role: Role::Download, len, done })
    }

    fn len(&self) -> u64 {
        mapped_len(&self.bytes)
    }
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

    /// Runs the job, and in the same submission starts to download `buffer`, which it has written or declared
    /// that it [reads](Job::reads).
    pub(crate) fn run_and_fetch(mut self, buffer: &RawBuffer) -> Result<Incoming> {
        #[cfg(not(target_family = "wasm"))]
        if let Some(readback) = self.redirect_answer(buffer)? {
            return self.run_with(readback);
        }
        let mut source = buffer.clone();
        if !(buffer.is_dense() && buffer.storage.memory.copies.can_be_source) {
            source = self.scratch(buffer.element.clone(), buffer.len)?;
            self.on_own_writes(|job| job.copy(buffer, &source))?;
        }
        let readback =
            self.read_back(&source.storage.memory, source.offset..source.offset + source.span())?;
        self.run_with(readback)
    }

    /// The same, and gives the elements' bytes to `convert` once they reach the host.
    pub fn run_and_download<T: 'static>(
        self,
        buffer: &RawBuffer,
        convert: impl FnOnce(&[u8]) -> Result<T> + MaybeSend + 'static,
    ) -> Result<Pending<T>> {
        let incoming = self.run_and_fetch(buffer)?;
        Ok(pending(async move {
            incoming.arrive().await?;
            incoming.read(convert)?
        }))
    }
}

impl RawBuffer {
    /// Gives the elements' bytes to `convert`, once they reach the host. It must need little memory.
    pub fn download<T: 'static>(
        &self,
        convert: impl FnOnce(&[u8]) -> T + MaybeSend + 'static,
    ) -> Pending<T> {
        started(self.reading().run_and_download(self, |bytes| Ok(convert(bytes))))
    }

    /// A job that takes on the late errors of the elements.
    pub(crate) fn reading(&self) -> Job {
        let mut job = Job::new(&self.queue);
        job.reads(&self.flat(), None);
        job
    }
}

impl Incoming {
    /// Whether anything but the loss of the device may keep the bytes from arriving.
    pub(crate) fn may_fail(&self) -> bool {
        cfg!(target_family = "wasm") || self.event.known() != Some(Ok(()))
    }

    /// Waits for the bytes, or for the error that sticks to them.
    pub(crate) async fn arrive(&self) -> Result<()> {
        let Event { queue: Queue { context }, ticket, calls, .. } = &self.event;
        let mapped = context.mapped(&self.readback, context.sent(ticket)?.submission).await;
        // A buffer that a browser could not allocate cannot be mapped either.
        if mapped.is_err() && !cfg!(target_family = "wasm") {
            return mapped;
        }
        let outcome = context.outcome(ticket, calls).await;
        // On a lost device Firefox says that shaders do not compile.
        if cfg!(target_family = "wasm")
            && matches!(outcome, Err(Error::Shader { .. } | Error::Backend { .. }))
        {
            context.probe(None).await?;
        }
        outcome.and(mapped)
    }

    /// Gives the bytes to `convert`, once they have arrived.
    pub(crate) fn read<T>(self, convert: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.event.queue.context.read(self.readback, convert)
    }

    /// The same, where `copy` gets the mapped buffer and their place in it. It gives nothing if there is no room for them.
    #[cfg(all(feature = "browser", target_family = "wasm"))]
    pub(crate) fn take<T>(
        self,
        copy: impl FnOnce(&Handle, &Range<usize>) -> Option<T>,
    ) -> Result<T> {
        let value = copy(&self.readback.staging.handle, &self.readback.bytes);
        self.event.queue.context.release(self.readback).and(value.ok_or(Error::OutOfMemory))
    }
}

fn mapped_len(bytes: &Range<usize>) -> u64 {
    bytes.end.max(1).next_multiple_of(4) as u64
}

impl Context {
    fn readback(self: &Arc<Self>, bytes: Range<usize>) -> Result<(Readback, Mapping)> {
        Ok(Readback::new(self.staging(mapped_len(&bytes), Role::Download)?, bytes))
    }

    #[cfg_attr(target_family = "wasm", allow(unused_variables))]
    async fn mapped(self: &Arc<Self>, readback: &Readback, after: Option<Handle>) -> Result<()> {
        readback.staging.allocation.clone().resolve().await?;
        #[cfg(not(target_family = "wasm"))]
        if readback.mapped.clone().now_or_never() != Some(Ok(())) {
            self.ended(after).await?;
            if let Some(mapped) = self.peek(readback, |_| ()) {
                return mapped;
            }
        }
        // Off the web, another polling thread is about to map it.
        readback.mapped.clone().await.map_err(|_| self.lose(NOT_MAPPED))
    }

    /// Gives the bytes to `convert` if they have arrived, and runs no callback.
    ///
    /// wgpu maps all buffers before it runs any callback. So this does not go by wycl's own, which may be queued
    /// behind one of the owner's that waits for these bytes.
    pub(super) fn peek<T>(
        &self,
        readback: &Readback,
        convert: impl FnOnce(&[u8]) -> T,
    ) -> Option<Result<T>> {
        match readback.mapped.clone().now_or_never() {
            Some(Ok(())) => Some(self.view(readback, convert).ok_or_else(|| self.unreadable())),
            Some(Err(_)) => Some(Err(self.lose(NOT_MAPPED))),
            None if cfg!(target_family = "wasm") => None,
            None => self.view(readback, convert).map(Ok),
        }
    }

    fn view<T>(&self, readback: &Readback, convert: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let (mut convert, mut value) = (Some(convert), None);
        let read = self.backend.read_mapped(&readback.staging.handle, readback.len(), &mut |all| {
            value = convert.take().map(|convert| convert(&all[readback.bytes.clone()]))
        });
        read.and(value)
    }

    fn read<T>(&self, readback: Readback, convert: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let value = self.view(&readback, convert).ok_or_else(|| self.unreadable())?;
        self.release(readback).map(|()| value)
    }

    /// In a browser, reading a mapped buffer allocates. Elsewhere only a loss can undo the map.
    fn unreadable(&self) -> Error {
        if cfg!(target_family = "wasm") { Error::OutOfMemory } else { self.lose(NOT_MAPPED) }
    }

    /// Returns a staging buffer that has been read to its pool.
    pub(super) fn release(&self, Readback { staging, .. }: Readback) -> Result<()> {
        self.guarded(|backend| backend.unmap(&staging.handle))?;
        self.downloads.give(staging);
        Ok(())
    }

    /// Ends in an error if the device is lost. wgpu reports work on a lost device as done, and only
    /// a failed map tells the two apart.
    pub(crate) async fn probe(self: &Arc<Self>, after: Option<Handle>) -> Result<()> {
        let (readback, Mapping { memory, role, len, done }) = self.readback(0..0)?;
        self.guarded(|backend| backend.map(&memory.handle, role, len, done))?;
        self.mapped(&readback, after).await?;
        self.read(readback, |_| ())
    }

    /// Waits for all that has been submitted.
    #[cfg(target_family = "wasm")]
    pub(crate) async fn ended(&self, _: Option<Handle>) -> Result<()> {
        let (sender, receiver) = oneshot::channel();
        self.backend.on_work_done(Box::new(move || sender.send(()).unwrap_or_default()));
        receiver.await.map_err(|_| self.lose(super::context::NO_MORE_WORK))
    }
}
