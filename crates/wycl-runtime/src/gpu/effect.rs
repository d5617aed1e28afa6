//! What a call reads and writes, and so where its late errors come from and go to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::fast::FixedState;

use super::marks::Marks;
use super::region::Region;
use super::storage::Memory;
use super::{Storage, lock};
use crate::origin::{Mistake, Origin};
use crate::raw::{RawBuffer, RawView};

/// The `u32` on the device that says how much of an axis counts, and that axis. Nothing may change it
/// before its job ends.
pub type Bound<'a> = Option<(&'a RawBuffer, usize)>;

/// What is known of a buffer's content. It outlives the buffer's [`Storage`] while calls on that are unsettled.
#[derive(Default)]
pub(super) struct History {
    pub(super) marks: Mutex<Marks>,
    /// While there are marks, a clone of the journal's token.
    pub(super) token: Mutex<Option<Arc<()>>>,
    /// Set if the device's owner has the buffer too. Were it freed, another could take its identity.
    pub(super) shared: OnceLock<Arc<Memory>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Reads,
    /// It sets each element, so that their earlier errors no longer matter.
    Overwrites,
    /// It may set any of them.
    Changes,
}

/// A word of a buffer.
#[derive(Clone)]
pub(super) struct Word {
    pub(super) storage: Arc<Storage>,
    pub(super) offset: u64,
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.storage.aliases(&other.storage) && self.offset == other.offset
    }
}

/// One use of some elements, while its job is being collected.
#[derive(Clone)]
pub(super) struct Touch {
    pub(super) storage: Arc<Storage>,
    pub(super) how: Use,
    region: Region,
    pub(super) length: Option<Word>,
}

impl PartialEq for Touch {
    fn eq(&self, other: &Self) -> bool {
        self.storage.aliases(&other.storage)
            && (self.how, &self.region, &self.length) == (other.how, &other.region, &other.length)
    }
}

impl Touch {
    pub(super) fn of(how: Use, view: &RawView, bound: Bound<'_>) -> Self {
        let region = match view.storage.len {
            // An empty result can be wrong too.
            0 => Region::dense(0..1),
            _ => Region::of(&view.layout, view.element.size, bound.map(|(_, axis)| axis)),
        };
        let length =
            bound.map(|(count, _)| Word { storage: count.storage.clone(), offset: count.offset });
        Self { storage: Arc::clone(&view.storage), how, region, length }
    }
}

/// The same, once the job is whole. It keeps no memory from being reused.
struct Access {
    history: Arc<History>,
    how: Use,
    region: Region,
    /// Which of the call's notes has its length.
    note: Option<usize>,
}

/// All uses of one call.
pub(super) struct Effect {
    accesses: Vec<Access>,
    /// As a [`Job`](super::Job) has them.
    reporters: Vec<(u32, Option<Origin>)>,
}

impl Effect {
    /// With the lengths that its notes must hold, in their order.
    pub(super) fn of(
        reporters: Vec<(u32, Option<Origin>)>,
        touches: &[Touch],
    ) -> (Self, Vec<Word>) {
        let (mut lengths, mut notes) = (Vec::new(), HashMap::<_, _, FixedState>::default());
        let mut note_of = |length: &Word| {
            *notes.entry((length.storage.memory.id, length.offset)).or_insert_with(|| {
                lengths.push(length.clone());
                lengths.len() - 1
            })
        };
        let access = |Touch { storage, how, region, length }: &Touch| Access {
            history: Arc::clone(&storage.history),
            how: *how,
            region: region.clone(),
            note: length.as_ref().map(&mut note_of),
        };
        (Self { accesses: touches.iter().map(access).collect(), reporters }, lengths)
    }

    /// The first Rust call that a fault of this `kind` can come from.
    pub(super) fn origin_of(&self, kind: u32) -> Option<Origin> {
        let mut origins = self.reporters.iter().filter(|(kinds, _)| kinds >> kind & 1 == 1);
        let mut first = origins.find_map(|(_, origin)| *origin)?;
        first.is_unsure = origins.any(|(_, other)| other.is_some_and(|other| other != first));
        Some(first)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.accesses.iter().map(|access| access.region.bytes()).fold(0, u64::saturating_add)
    }

    /// An error that sticks to what it reads, given the length in each of its notes.
    pub(super) fn inherited(&self, length: &dyn Fn(usize) -> Option<u64>) -> Option<Arc<Mistake>> {
        self.accesses.iter().filter(|access| access.how == Use::Reads).find_map(|access| {
            let marks = Some(lock(&access.history.marks)).filter(|marks| !marks.is_empty())?;
            let mut combs = access.region.combs(access.note.and_then(length));
            combs.find_map(|comb| marks.find(comb).cloned())
        })
    }

    /// Clears the errors of what it has overwritten, and tells each buffer that had any.
    pub(super) fn succeed(
        &self,
        length: &dyn Fn(usize) -> Option<u64>,
        changed: &mut dyn FnMut(&Arc<History>),
    ) {
        for access in self.accesses.iter().filter(|access| access.how == Use::Overwrites) {
            if !lock(&access.history.marks).is_empty() {
                access.mark(access.note.and_then(length), None);
                changed(&access.history);
            }
        }
    }

    /// Sticks `error` to all of its outputs, whatever their lengths, since those may be wrong too.
    pub(super) fn fail(&self, error: &Arc<Mistake>, changed: &mut dyn FnMut(&Arc<History>)) {
        for access in self.accesses.iter().filter(|access| access.how != Use::Reads) {
            access.mark(None, Some(error));
            changed(&access.history);
        }
    }
}

impl Access {
    fn mark(&self, length: Option<u64>, error: Option<&Arc<Mistake>>) {
        let mut marks = lock(&self.history.marks);
        self.region.combs(length).for_each(|comb| marks.set(comb, error));
    }
}
