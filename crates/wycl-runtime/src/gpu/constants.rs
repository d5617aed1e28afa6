//! Gives a plan other constants.
//!
//! Recorded commands read their uniforms whenever the device's owner submits them, so values are
//! never changed in place. Each new set of them takes the next slot of a page, which is a buffer with
//! its own bind groups. A page is filled again once no plan or command has a lease on it.

use std::collections::VecDeque;
use std::ops::Range;
#[cfg(not(target_family = "wasm"))]
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::bind::{BINDING_ALIGNMENT, Contents};
use super::job::Draft;
use super::storage::Memory;
use super::work::append_aligned;
use super::{Binding, Constant, Context, Pipeline, Verdict, Work, lock};
use crate::Result;
use crate::backend::{Command, Handle, Role};

/// A page is larger only if one slot is.
const PAGE_BYTES: u64 = 16 << 10;
/// A page that a plan forgets is freed when the work that uses it has ended.
const MAX_KEPT_PAGES: usize = 8;
/// wgpu holds memory for each write until the next submission, which a program need never make.
#[cfg(not(target_family = "wasm"))]
const WRITES_PER_SUBMISSION: u64 = 1024;

/// The constants of one plan's work.
#[derive(Clone)]
pub(crate) struct Constants {
    shared: Arc<Shared>,
    /// What a slot holds: the constants of each [`User`].
    values: Vec<u8>,
}

/// What stays the same for all values, in all clones of the plan.
struct Shared {
    /// Each place in a slot that holds a user's constant.
    places: Vec<(Arc<Constant>, usize)>,
    users: Vec<User>,
    /// Constants that can be set, to no effect.
    idle: Vec<(Arc<Constant>, usize)>,
    /// The one that is being filled comes last.
    pages: Mutex<VecDeque<Page>>,
}

/// A dispatch that has a user's constant.
struct User {
    step: usize,
    pipeline: Arc<Pipeline>,
    params_len: usize,
    /// Its constants in a slot.
    constants: Range<usize>,
    bindings: Vec<Binding>,
}

struct Page {
    memory: Arc<Memory>,
    /// One for each [`User`].
    bind_groups: Vec<Handle>,
    verdict: Verdict,
    used_bytes: u64,
    lease: Arc<()>,
}

impl Constants {
    /// Those of the steps that `drafts` will become, unless there are none that a user named.
    pub(super) fn of(drafts: &[Draft], idle: Vec<(Arc<Constant>, usize)>) -> Option<Self> {
        let (mut values, mut places, mut users) = (Vec::new(), Vec::new(), Vec::new());
        for (step, draft) in drafts.iter().enumerate() {
            if let Draft::Dispatch(dispatch) = draft
                && !dispatch.settable.is_empty()
            {
                let [params, constants] = &dispatch.uniforms;
                let start = append_aligned(&mut values, constants) as usize;
                let place =
                    |(constant, offset): &(_, usize)| (Arc::clone(constant), start + offset);
                places.extend(dispatch.settable.iter().map(place));
                users.push(User {
                    step,
                    pipeline: Arc::clone(&dispatch.pipeline),
                    params_len: params.len(),
                    constants: start..values.len(),
                    bindings: dispatch.bindings.clone(),
                });
            }
        }
        let has_any = !places.is_empty() || !idle.is_empty();
        let shared = Shared { places, users, idle, pages: Mutex::default() };
        has_any.then(|| Self { shared: Arc::new(shared), values })
    }

    /// The users' constants, once for each dispatch that has them.
    pub(crate) fn declared(&self) -> impl Iterator<Item = &Constant> {
        self.shared.places.iter().chain(&self.shared.idle).map(|(constant, _)| &**constant)
    }

    /// These constants with `value` for each `name`, unless that changes nothing.
    pub(crate) fn with(&self, name: &str, value: &[u8]) -> Option<Self> {
        let mut values = self.values.clone();
        for (_, at) in self.shared.places.iter().filter(|(constant, _)| constant.name == name) {
            values[*at..][..value.len()].copy_from_slice(value);
        }
        (values != self.values).then(|| Self { shared: Arc::clone(&self.shared), values })
    }

    /// The work as it was `prepared`, but with these constants.
    pub(crate) fn apply(&self, context: &Arc<Context>, prepared: &Work) -> Result<Work> {
        let slot_bytes = (self.values.len() as u64).next_multiple_of(BINDING_ALIGNMENT);
        #[cfg(not(target_family = "wasm"))]
        if context
            .constant_writes
            .fetch_add(1, Ordering::Relaxed)
            .is_multiple_of(WRITES_PER_SUBMISSION)
        {
            context.submit_even_nothing()?;
        }
        // No lock is held in calls of the back end, which may run callbacks that call wycl.
        let mut page = match self.shared.take_page(slot_bytes) {
            Some(page) => page,
            None => self.shared.new_page(context, prepared, slot_bytes)?,
        };
        let (at, handle) = (page.used_bytes, &page.memory.handle);
        let written = context.guarded(|backend| backend.write_buffer(handle, at, &self.values))?.1;
        page.used_bytes += slot_bytes;

        let mut work = prepared.clone();
        work.lease = Some(Arc::clone(&page.lease));
        work.verdict.merge(&page.verdict);
        work.verdict.merge(&written);
        for (user, group) in self.shared.users.iter().zip(&page.bind_groups) {
            let step = &mut work.steps[user.step];
            if let Command::Dispatch { bind_group, offsets, .. } = &mut step.command {
                (*bind_group, offsets[1]) =
                    (group.clone(), at as u32 + user.constants.start as u32);
            }
            step.uses.push((Arc::clone(&page.memory), false));
        }
        let pages = &mut *lock(&self.shared.pages);
        pages.push_back(page);
        pages.drain(..pages.len().saturating_sub(MAX_KEPT_PAGES));
        Ok(work)
    }
}

impl Shared {
    /// A kept page that has a free slot.
    fn take_page(&self, slot_bytes: u64) -> Option<Page> {
        let pages = &mut *lock(&self.pages);
        pages.retain(|page| !page.verdict.has_failed());
        pages.pop_back_if(|page| page.used_bytes + slot_bytes <= page.memory.size).or_else(|| {
            let idle = pages.iter().position(|page| Arc::strong_count(&page.lease) == 1)?;
            pages.remove(idle).map(|page| Page { used_bytes: 0, ..page })
        })
    }

    fn new_page(&self, context: &Arc<Context>, prepared: &Work, slot_bytes: u64) -> Result<Page> {
        let size = PAGE_BYTES.min(context.capabilities.max_buffer_bytes & !15).max(slot_bytes);
        let memory = context.create_buffer(size, Role::Data)?;
        // wgpu clears what has never been written when a submission first binds it. That clear runs after any
        // write that another thread makes during the submission, and would wipe its slot.
        let zeros = vec![0; size as usize];
        let cleared = context.guarded(|backend| backend.write_buffer(&memory.handle, 0, &zeros))?.1;
        let (mut verdict, mut bind_groups) = (memory.allocation.clone(), Vec::new());
        verdict.merge(&cleared);
        for User { step, pipeline, params_len, constants, bindings } in &self.users {
            let group = context.bind_group(&Contents {
                pipeline,
                uniforms: [prepared.steps[*step].params_memory(), &memory],
                uniform_lens: [*params_len, constants.len()],
                bindings,
            })?;
            verdict.merge(&group.verdict);
            bind_groups.push(group.handle);
        }
        Ok(Page { memory, bind_groups, verdict, used_bytes: 0, lease: Arc::default() })
    }
}
