//! Lets kernels use memory that the host maps, which spares a copy to or from staging memory.

use std::borrow::Cow;
use std::sync::Arc;

use super::job::Draft;
use super::readback::Readback;
use super::{Job, Storage};
use crate::backend::{Api, MAX_ANSWER_BYTES, Role};
use crate::element::ElementType;
use crate::raw::RawBuffer;
use crate::workarounds::Workaround;
use crate::{Device, DeviceKind, Queue, Result};

impl Device {
    /// wgpu warns against it on a discrete GPU, but a small answer comes 8 µs sooner on an H200. DX12 would need a heap of another kind.
    pub(crate) fn should_bind_mapped_memory(&self) -> bool {
        matches!(self.api, Api::Vulkan | Api::Metal)
    }
}

impl Job {
    /// Says that nothing will read this new `output` but the job's own download.
    pub fn answers_with(&mut self, output: &Arc<Storage>) {
        let is_small = output.memory.size <= MAX_ANSWER_BYTES;
        self.answer =
            (self.queue.context.binds_mapped_memory && is_small).then_some(output.memory.id);
    }

    /// Has the last dispatch write `buffer` straight to staging memory, if that is its answer and no other command uses it.
    pub(super) fn redirect_answer(&mut self, buffer: &RawBuffer) -> Result<Option<Readback>> {
        let Storage { memory, len, .. } = &*buffer.storage;
        if self.answer != Some(memory.id) || !buffer.is_dense() {
            return Ok(None);
        }
        let uses = |draft: &Draft| match draft {
            Draft::Dispatch(own) => {
                own.bindings.iter().filter(|own| own.storage.memory.id == memory.id).count()
            }
            Draft::Ready(step) => step.uses.iter().filter(|(own, _)| own.id == memory.id).count(),
        };
        let is_used_once = self.drafts.iter().map(uses).sum::<usize>() == 1;
        // Atomics need not work across a bus.
        let binding = match self.drafts.last_mut() {
            Some(Draft::Dispatch(last)) if is_used_once && !last.pipeline.has_atomics => {
                last.bindings.iter_mut().find(|own| own.storage.memory.id == memory.id)
            }
            _ => None,
        };
        let Some(binding) = binding else { return Ok(None) };
        let context = &self.queue.context;
        let staging = context.staging(memory.size, Role::Download)?;
        binding.storage = context.storage(Arc::clone(&staging), *len, None, None).into();
        let start = buffer.offset as usize;
        let (readback, mapping) = Readback::new(staging, start..start + buffer.span() as usize);
        self.mappings.push(mapping);
        self.is_urgent = true;
        Ok(Some(readback))
    }
}

impl Queue {
    /// Whether memory that the host writes is as good as any for kernels. Vulkan may have only a small heap of it.
    pub(crate) fn has_unified_memory(&self) -> bool {
        let Device { api, kind, .. } = self.device();
        self.context.binds_mapped_memory
            && !self.context.needs(Workaround::NoIndirect)
            && matches!((api, kind), (Api::Metal, DeviceKind::IntegratedGpu) | (_, DeviceKind::Cpu))
    }
}

impl RawBuffer {
    /// A new buffer in unified memory, into which the host writes `chunks`. All but the last are whole words.
    pub(crate) fn written_in_place(
        queue: &Queue,
        element: ElementType,
        len: u64,
        chunks: &mut dyn Iterator<Item = Cow<'_, [u8]>>,
    ) -> Result<Self> {
        let (context, mut at) = (&queue.context, 0);
        let storage =
            context.allocate_as(len.saturating_mul(element.size.into()), Role::Unified)?;
        for chunk in chunks {
            context.fill_mapped(&storage.memory.handle, at, &chunk)?;
            at += chunk.len() as u64;
        }
        context.guarded(|backend| backend.unmap(&storage.memory.handle))?;
        Self::over(queue, storage, element, len)
    }
}
