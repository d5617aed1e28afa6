//! Gives each buffer that the device's owner has one [`Storage`], however often it is wrapped.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use foldhash::fast::FixedState;

use super::{Context, Copies, Job, Storage, Verdict, lock};
use crate::backend::Handle;
use crate::cache::key_bytes;
use crate::element::ElementType;
use crate::raw::RawBuffer;
use crate::{Element, Error, Queue, Result};

/// Each keeps its buffer alive.
const MAX_REMEMBERED: usize = 64;

#[derive(Default)]
pub(super) struct Wrapped {
    by_identity: HashMap<Vec<u8>, Weak<Storage>, FixedState>,
    /// Those that may have a late error, which must outlast a wrapping. The latest come last.
    remembered: VecDeque<Arc<Storage>>,
}

impl Wrapped {
    fn insert(&mut self, identity: Vec<u8>, storage: &Arc<Storage>) {
        if self.by_identity.len() == self.by_identity.capacity() {
            self.by_identity.retain(|_, storage| storage.strong_count() > 0);
            self.by_identity.reserve(self.by_identity.len());
        }
        storage.memory.lend();
        storage.is_shared.store(true, Ordering::Relaxed);
        self.by_identity.insert(identity, Arc::downgrade(storage));
    }
}

/// A buffer of the device's owner.
pub(crate) struct ForeignBuffer {
    pub(crate) handle: Handle,
    pub(crate) size: u64,
    pub(crate) is_storage: bool,
    pub(crate) copies: Copies,
}

impl ForeignBuffer {
    /// Its `count` elements from `offset`. What hashes alike in `identity` is the same buffer.
    pub(crate) fn wrap(
        self,
        queue: &Queue,
        identity: impl Hash,
        element: ElementType,
        count: u64,
        offset: u64,
        stride: Option<u64>,
    ) -> Result<RawBuffer> {
        let size = u64::from(element.size);
        let (stride, alignment) = (stride.unwrap_or(size), element.alignment());
        let last = u128::from(count.saturating_sub(1)) * u128::from(stride) + u128::from(offset);
        // Shaders read whole words, and an empty binding is not allowed.
        let needed =
            (last + u128::from(size.min(count.saturating_mul(size)))).max(1).next_multiple_of(4);
        let cause = if !self.is_storage {
            "it lacks the STORAGE usage".to_owned()
        } else if stride < size {
            format!("a stride of {stride} bytes is less than the element's {size}")
        } else if !(offset | stride).is_multiple_of(alignment) {
            format!(
                "the offset {offset} and stride {stride} must be multiples of {alignment} bytes"
            )
        } else if needed > self.size.into() {
            format!("the layout needs {needed} bytes, and the buffer has {}", self.size)
        } else {
            let storage = queue.context.wrap(identity, self.handle, self.size, self.copies);
            let whole = RawBuffer::over(queue, storage, element, count)?;
            let (offset, stride) =
                (if count > 0 { offset } else { 0 }, if count > 1 { stride } else { size });
            return Ok(RawBuffer { offset, stride, ..whole });
        };
        Err(Error::InvalidBuffer { cause })
    }
}

impl Context {
    fn wrap(&self, identity: impl Hash, handle: Handle, size: u64, copies: Copies) -> Arc<Storage> {
        let (identity, mut wrapped) = (key_bytes(identity), lock(&self.wrapped));
        wrapped.remembered.retain(|storage| !lock(&storage.marks).is_clear());
        wrapped.by_identity.get(&identity).and_then(Weak::upgrade).unwrap_or_else(|| {
            let memory = self.memory((handle, Verdict::default()), size, copies);
            let storage = self.storage(memory, size, None, None);
            wrapped.insert(identity, &storage);
            storage
        })
    }

    /// Keeps the marks of `storage`, if the owner could wrap its buffer again.
    pub(super) fn remember(&self, storage: &Arc<Storage>) {
        if storage.is_shared.load(Ordering::Relaxed) {
            let remembered = &mut lock(&self.wrapped).remembered;
            remembered.retain(|other| !Arc::ptr_eq(other, storage));
            remembered.push_back(Arc::clone(storage));
            remembered.drain(..remembered.len().saturating_sub(MAX_REMEMBERED));
        }
    }
}

impl RawBuffer {
    /// Notes that the device's owner now has the buffer too, and knows it by `identity`.
    pub(crate) fn lend(&self, identity: impl Hash) -> Result<()> {
        let Self { queue, storage, .. } = self;
        if storage.is_shared.load(Ordering::Relaxed) {
            return Ok(());
        }
        // The owner can see the padding, where an earlier buffer's bytes may lie.
        if storage.pool.is_some() && storage.capacity() > storage.len {
            let bytes =
                Self::over(queue, Arc::clone(storage), u8::element_type(), storage.capacity())?;
            let mut job = Job::new(queue);
            job.fill(&bytes.slice(storage.len..)?, &[0])?;
            job.run()?;
        }
        lock(&queue.context.wrapped).insert(key_bytes(identity), storage);
        if !lock(&storage.marks).is_clear() {
            queue.context.remember(storage);
        }
        Ok(())
    }
}
