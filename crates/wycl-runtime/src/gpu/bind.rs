//! Makes bind groups, and keeps those of ordinary calls.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::storage::Memory;
use super::{Context, Pipeline, Storage, Verdict};
use crate::Result;
use crate::backend::Handle;
use crate::raw::RawBuffer;

/// WebGPU lets no device ask for coarser offsets than this.
pub(super) const BINDING_ALIGNMENT: u64 = 256;

/// The part of a buffer that a dispatch sees.
#[derive(Clone)]
pub struct Binding {
    pub(super) storage: Arc<Storage>,
    pub(crate) range: Range<u64>,
}

impl Binding {
    /// The most by which [`Binding::covering`] must widen a range.
    pub const SLACK: u64 = BINDING_ALIGNMENT + 16;

    /// A binding that holds `bytes` and can be read 16 bytes at a time. Where it can, it is the
    /// whole buffer, so that other slices need no other bind group.
    pub fn covering(storage: &Arc<Storage>, bytes: Range<u64>) -> Self {
        let mut range = 0..storage.capacity();
        if range.end > storage.max_binding_bytes {
            let alignment = storage.row_bytes().unwrap_or(BINDING_ALIGNMENT);
            range.start = bytes.start - bytes.start % alignment;
            range.end = range.end.min(bytes.end.max(bytes.start + 1).next_multiple_of(16));
        }
        Self { storage: Arc::clone(storage), range }
    }

    /// The smallest binding that holds `buffer`.
    pub(crate) fn tight(buffer: &RawBuffer) -> Self {
        let (start, end) = (buffer.offset, buffer.offset + buffer.span().max(1));
        let range = start - start % BINDING_ALIGNMENT..end.next_multiple_of(4);
        Self { storage: Arc::clone(&buffer.storage), range }
    }

    /// Where the buffer's byte `address` lies within this binding.
    pub fn local(&self, address: u64) -> u32 {
        address.wrapping_sub(self.range.start) as u32
    }
}

pub(super) struct BindGroup {
    pub(super) handle: Handle,
    pub(super) verdict: Verdict,
}

/// All that a bind group holds.
pub(super) struct Contents<'a> {
    pub(super) pipeline: &'a Pipeline,
    /// Where the parameters and the constants lie.
    pub(super) uniforms: [&'a Memory; 2],
    /// The bytes of each, which the pipeline decides.
    pub(super) uniform_lens: [usize; 2],
    pub(super) bindings: &'a [Binding],
}

/// It is whole `u64`s, among which a dropped [`Memory`] looks for its id.
impl Hash for Contents<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.pipeline.id, self.uniforms[0].id, self.uniforms[1].id).hash(state);
        self.bindings
            .iter()
            .for_each(|binding| (binding.storage.memory.id, &binding.range).hash(state));
    }
}

impl Context {
    pub(super) fn bind_group(&self, contents: &Contents<'_>) -> Result<BindGroup> {
        let uniforms =
            [0, 1].map(|n| (&contents.uniforms[n].handle, 0..contents.uniform_lens[n] as u64));
        let buffers = contents
            .bindings
            .iter()
            .map(|binding| (&binding.storage.memory.handle, binding.range.clone()));
        let entries: Vec<_> = uniforms.into_iter().chain(buffers).collect();
        self.count_object();
        let made =
            self.guarded(|backend| backend.create_bind_group(contents.pipeline.handle(), &entries));
        made.map(|(handle, verdict)| BindGroup { handle, verdict })
    }

    /// The same, kept until one of its buffers is freed.
    pub(super) fn cached_bind_group(&self, contents: &Contents<'_>) -> Result<Arc<BindGroup>> {
        self.bind_groups.get_or_make(contents, || {
            contents
                .bindings
                .iter()
                .for_each(|binding| binding.storage.memory.is_bound.store(true, Ordering::Relaxed));
            self.bind_group(contents)
        })
    }
}
