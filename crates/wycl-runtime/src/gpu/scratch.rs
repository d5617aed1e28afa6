//! The memory that a job takes. Its dispatches run in order, so the later ones can reuse what the earlier are done with.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use foldhash::fast::FixedState;

use super::effect::Touch;
use super::storage::Memory;
use super::{Job, Storage};
use crate::Result;
use crate::element::ElementType;
use crate::raw::RawBuffer;

#[derive(Default)]
pub(super) struct Spare {
    by_size: BTreeMap<u64, Vec<Arc<Storage>>>,
    /// The memory of the lengths that the job's notes will read.
    kept: HashSet<u64, FixedState>,
}

impl Spare {
    pub(super) fn keep(&mut self, touch: &Touch) {
        self.kept.extend(touch.length.as_ref().map(|word| word.storage.memory.id));
    }

    fn take(&mut self, sizes: RangeInclusive<u64>) -> Option<Arc<Memory>> {
        let storage = self.by_size.range_mut(sizes).find_map(|(_, spare)| spare.pop())?;
        storage.is_handed_on.store(true, Ordering::Relaxed);
        Some(Arc::clone(&storage.memory))
    }
}

impl Job {
    /// Memory that the job writes before it reads it.
    pub fn scratch(&mut self, element: ElementType, len: u64) -> Result<RawBuffer> {
        // Far larger memory is left for what needs it.
        let (bytes, spare) =
            (len.saturating_mul(element.size.into()), |size| self.spare.take(size..=4 * size));
        let mut storage = self.queue.context.allocate_pooled(bytes, false, spare)?;
        storage.is_scratch = true;
        let storage = Arc::clone(self.scratch.push_mut(storage.into()));
        RawBuffer::over(&self.queue, storage, element, len)
    }

    /// The same, to outlast the job. A user may get it if it `is_kept`.
    pub fn output(&mut self, element: ElementType, len: u64, is_kept: bool) -> Result<RawBuffer> {
        // The owner of an adopted device can see a buffer's size, and the padding in its elements,
        // which only stores of whole words write.
        let is_visible = is_kept && self.queue.context.is_adopted();
        if is_visible && element.scalar().is_none() && !element.size.is_multiple_of(4) {
            return RawBuffer::zeros(&self.queue, element, len);
        }
        let (bytes, spare) =
            (len.saturating_mul(element.size.into()), |size| self.spare.take(size..=size));
        let storage = self.queue.context.allocate_pooled(bytes, is_visible, spare)?;
        self.fresh.push(storage.memory.id);
        RawBuffer::over(&self.queue, storage.into(), element, len)
    }

    /// Says that no later dispatch uses this scratch memory.
    pub fn release(&mut self, scratch: Arc<Storage>) {
        if !self.spare.kept.contains(&scratch.memory.id) {
            self.spare.by_size.entry(scratch.memory.size).or_default().push(scratch);
        }
    }

    /// Appends `work`, and then releases all scratch memory that it took. It must release none itself.
    pub fn with_own_scratch(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.scratch.len();
        work(self)?;
        (before..self.scratch.len()).for_each(|n| self.release(Arc::clone(&self.scratch[n])));
        Ok(())
    }
}
