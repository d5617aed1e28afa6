//! Brings bytes to the host through pooled staging buffers.

use std::ops::Range;
use std::sync::Arc;

use super::{Context, Signal, Verdict};
use crate::pending::MaybeSend;
use crate::pending::pending;
use crate::{Error, Pending, Result};

/// A copy into a staging buffer: encode it, submit, then map it.
pub(super) struct Readback {
    context: Arc<Context>,
    source: wgpu::Buffer,
    bytes: Range<u64>,
    staging: wgpu::Buffer,
    pub(super) allocation: Verdict,
}

impl Context {
    pub(super) fn readback(
        self: &Arc<Self>,
        source: &wgpu::Buffer,
        bytes: Range<u64>,
    ) -> Result<Readback> {
        let (staging, allocation) = self.staging_for(&bytes)?;
        Ok(Readback {
            context: Arc::clone(self),
            source: source.clone(),
            bytes,
            staging,
            allocation,
        })
    }

    /// The verdict's first error. On a lost device Firefox says that shaders do not compile, so
    /// there the loss takes that error's place.
    pub(crate) async fn settle(self: &Arc<Self>, verdict: Verdict) -> Result<()> {
        let outcome = verdict.resolve().await;
        if cfg!(target_family = "wasm")
            && matches!(outcome, Err(Error::Shader { .. } | Error::Backend { .. }))
        {
            self.probe(None)?.await?;
        }
        outcome
    }

    /// Ends in an error if the device is lost.
    pub(crate) fn probe(
        self: &Arc<Self>,
        after: Option<wgpu::SubmissionIndex>,
    ) -> Result<Pending<()>> {
        let (staging, allocation) = self.staging_for(&(0..0))?;
        let (context, source) = (Arc::clone(self), staging.clone());
        Readback { context, source, bytes: 0..0, staging, allocation }.map(after, |_| ())
    }

    fn staging_for(&self, bytes: &Range<u64>) -> Result<(wgpu::Buffer, Verdict)> {
        let (words, usage) =
            (whole_words(bytes), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        self.take_or_create(&self.staging, words.end - words.start, usage)
    }
}

/// Reports a failure unless told otherwise: wgpu drops the callbacks of some aborted maps uncalled.
struct MapNotice(Signal);

impl MapNotice {
    fn deliver(self, mapped: bool) {
        if mapped {
            self.0.fire(Ok(()));
        }
    }
}

impl Drop for MapNotice {
    fn drop(&mut self) {
        self.0.fire(Err("a buffer could not be mapped".into()));
    }
}

fn whole_words(bytes: &Range<u64>) -> Range<u64> {
    bytes.start & !3..bytes.end.max(1).next_multiple_of(4)
}

impl Readback {
    pub(super) fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        let words = whole_words(&self.bytes);
        encoder.copy_buffer_to_buffer(
            &self.source,
            words.start,
            &self.staging,
            0,
            words.end - words.start,
        );
    }

    /// Starts the map, once the copy is submitted as `index`.
    pub(super) fn map<T: 'static>(
        self,
        index: Option<wgpu::SubmissionIndex>,
        convert: impl FnOnce(&[u8]) -> T + MaybeSend + 'static,
    ) -> Result<Pending<T>> {
        let Self { context, bytes, staging, allocation, .. } = self;
        let (words, mapped) = (whole_words(&bytes), Signal::for_callback(index));
        let (range, notice) = (..words.end - words.start, MapNotice(mapped.clone()));
        let notify = move |outcome: Result<(), _>| notice.deliver(outcome.is_ok());
        context.guarded(|| staging.map_async(wgpu::MapMode::Read, range, notify))?;
        Ok(pending(async move {
            allocation.resolve().await?;
            mapped.wait(&context).await?;
            // In a browser this allocates; elsewhere only a loss can undo the map.
            let view =
                staging.get_mapped_range(range).map_err(|_| context.or_loss(Error::OutOfMemory))?;
            let value = convert(
                &view[(bytes.start - words.start) as usize..(bytes.end - words.start) as usize],
            );
            drop(view);
            context.guarded(|| staging.unmap())?;
            context.staging.give(staging);
            Ok(value)
        }))
    }
}
