//! Gives each buffer that the device's owner has one [`History`], however often it is wrapped.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use foldhash::fast::FixedState;

use super::effect::History;
use super::{Context, Copies, Job, Storage, Verdict, lock};
use crate::backend::Handle;
use crate::cache::Key;
use crate::element::ElementType;
use crate::raw::RawBuffer;
use crate::{Element, Error, Queue, Result};

#[derive(Default)]
pub(super) struct Wrapped(HashMap<Vec<u8>, Weak<History>, FixedState>);

impl Wrapped {
    fn insert(&mut self, identity: Vec<u8>, Storage { memory, history, .. }: &Storage) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, history| history.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        memory.lend();
        history.shared.get_or_init(|| Arc::clone(memory));
        self.0.insert(identity, Arc::downgrade(history));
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
        let (identity, mut wrapped) = (Key::of(identity).0.clone(), lock(&self.wrapped));
        let known = wrapped.0.get(&identity).and_then(Weak::upgrade);
        let memory = known.as_ref().and_then(|history| history.shared.get().cloned());
        let memory =
            memory.unwrap_or_else(|| self.memory((handle, Verdict::default()), size, copies));
        let mut storage = self.storage(memory, size, None, None);
        match known {
            Some(history) => storage.history = history,
            None => wrapped.insert(identity, &storage),
        }
        storage.into()
    }
}

impl RawBuffer {
    /// Notes that the device's owner now has the buffer too, and knows it by `identity`.
    pub(crate) fn lend(&self, identity: impl Hash) -> Result<()> {
        let Self { queue, storage, .. } = self;
        if storage.history.shared.get().is_some() {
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
        lock(&queue.context.wrapped).insert(Key::of(identity).0.clone(), storage);
        queue.context.journal().review(&storage.history);
        Ok(())
    }
}
