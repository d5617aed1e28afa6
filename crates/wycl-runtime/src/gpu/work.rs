//! A job with its bind groups made.

use std::ops::Range;
use std::sync::Arc;

use super::bind::{BINDING_ALIGNMENT, Contents};
use super::job::{Dispatch, Draft};
use super::marks::Extent;
use super::storage::Memory;
use super::{Binding, Job, Storage, Verdict};
use crate::Result;
use crate::backend::{Command, Handle, Role};
use crate::error::check_limit;

#[derive(Clone)]
pub(crate) struct Work {
    pub(super) steps: Vec<Step>,
    /// What it reads, and what it may write some of.
    pub(super) accesses: Vec<Access>,
    /// What it writes all of.
    pub(super) overwritten: Vec<Access>,
    pub(crate) scratch: Vec<Arc<Storage>>,
    /// The word in which its kernels report bad input.
    pub(super) status: Option<Binding>,
    /// The ledger's bind group for that word, if the work can be recorded.
    pub(super) status_in_ledger: Option<Handle>,
    /// While a clone of this lives, the memory of a plan's changed constants is not reused.
    pub(super) lease: Option<Arc<()>>,
    pub(super) is_urgent: bool,
    /// Whether it never runs again, so that nothing else writes its scratch memory while that is held.
    pub(super) runs_once: bool,
    pub(crate) verdict: Verdict,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) command: Command,
    /// Each buffer that it touches, and whether it may write it. A job's uniforms come first.
    pub(super) uses: Vec<(Arc<Memory>, bool)>,
    /// A dispatch's parameters and constants, if they have yet to get a place in the queue's
    /// shared uniform buffer.
    pub(super) uniforms: Option<[Vec<u8>; 2]>,
}

#[derive(Clone)]
pub(super) struct Access {
    pub(super) storage: Arc<Storage>,
    pub(super) extent: Extent,
    pub(super) writes: bool,
}

impl Step {
    /// Where a prepared dispatch has its parameters.
    pub(super) fn params_memory(&self) -> &Memory {
        &self.uses[0].0
    }

    pub(super) fn copy(from: &Arc<Memory>, bytes: Range<u64>, to: &Arc<Memory>, at: u64) -> Self {
        let command = Command::Copy { from: from.handle.clone(), bytes, to: to.handle.clone(), at };
        Self {
            command,
            uses: vec![(Arc::clone(from), false), (Arc::clone(to), true)],
            uniforms: None,
        }
    }
}

impl Access {
    /// Grows to hold `later`, which starts no earlier, if the two touch. Says whether they do.
    fn absorb(&mut self, later: &Self) -> bool {
        let (span, own) = (&later.extent.span, &mut self.extent);
        let joins = later.storage.aliases(&self.storage)
            && later.writes == self.writes
            && span.start <= own.span.end;
        if joins && later.extent != *own {
            *own = Extent::dense(own.span.start..own.span.end.max(span.end));
        }
        joins
    }
}

impl Work {
    pub(super) fn writes(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.writes).chain(&self.overwritten)
    }
}

impl Job {
    /// With `own_uniforms`, the work has its parameters and constants in a buffer of its own, and
    /// can run at any time and again. Otherwise it makes no GPU object that it has made before.
    pub(super) fn into_work(self, own_uniforms: bool) -> Result<Work> {
        let Self {
            queue,
            drafts,
            accesses,
            overwritten,
            scratch,
            status,
            is_urgent,
            mut verdict,
            ..
        } = self;
        let context = &**queue.context;
        let dispatches = drafts.iter().filter_map(|draft| match draft {
            Draft::Dispatch(dispatch) => Some(dispatch),
            Draft::Ready(_) => None,
        });
        let (mut bytes, mut places, mut uniforms) = (Vec::new(), Vec::new(), None);
        for dispatch in dispatches {
            if own_uniforms {
                places
                    .push(dispatch.uniforms.each_ref().map(|own| append_aligned(&mut bytes, own)));
            } else {
                let memory = context.shared_uniforms()?;
                let len = dispatch.uniforms[0].len().next_multiple_of(BINDING_ALIGNMENT as usize)
                    + dispatch.uniforms[1].len();
                check_limit("bytes of kernel parameters", len as u64, memory.size)?;
                uniforms = Some(memory);
            }
        }
        if !bytes.is_empty() {
            let len = bytes.len() as u64;
            check_limit(
                "bytes of kernel parameters",
                len,
                context.capabilities.max_buffer_bytes.min(u32::MAX.into()),
            )?;
            let memory = uniforms.insert(context.create_buffer(len, Role::Data)?);
            verdict.merge(
                &context.guarded(|backend| backend.write_buffer(&memory.handle, 0, &bytes))?.1,
            );
        }

        let (mut steps, mut places) = (Vec::with_capacity(drafts.len()), places.into_iter());
        for draft in drafts {
            let (Dispatch { pipeline, grid, uniforms: own, bindings, .. }, memory) =
                match (draft, &uniforms) {
                    (Draft::Dispatch(dispatch), Some(memory)) => (dispatch, memory),
                    (Draft::Ready(step), _) => {
                        steps.push(step);
                        continue;
                    }
                    (Draft::Dispatch(_), None) => unreachable!("a dispatch has uniforms"),
                };
            let uniform_lens = own.each_ref().map(Vec::len);
            let contents = Contents {
                pipeline: &pipeline,
                uniforms: [memory; 2],
                uniform_lens,
                bindings: &bindings,
            };
            let group = match own_uniforms {
                true => Arc::new(context.bind_group(&contents)?),
                false => context.cached_bind_group(&contents)?,
            };
            verdict.merge(&memory.allocation);
            verdict.merge(&group.verdict);
            let (bind_group, offsets) = (group.handle.clone(), places.next().unwrap_or_default());
            let slots = bindings.iter().zip(&pipeline.interface.buffers);
            let buffers = slots
                .map(|(binding, slot)| (Arc::clone(&binding.storage.memory), slot.is_writable));
            steps.push(Step {
                uses: [(Arc::clone(memory), false)].into_iter().chain(buffers).collect(),
                command: Command::Dispatch {
                    pipeline: pipeline.handle.clone(),
                    bind_group,
                    offsets,
                    grid,
                },
                uniforms: (!own_uniforms).then_some(own),
            });
        }
        let accesses = joined(accesses, &overwritten);
        Ok(Work {
            steps,
            accesses,
            overwritten,
            scratch,
            status,
            status_in_ledger: None,
            lease: None,
            is_urgent,
            runs_once: !own_uniforms,
            verdict,
        })
    }
}

pub(super) fn append_aligned(bytes: &mut Vec<u8>, uniform: &[u8]) -> u32 {
    let start = bytes.len().next_multiple_of(BINDING_ALIGNMENT as usize);
    bytes.resize(start, 0);
    bytes.extend(uniform);
    start as u32
}

/// Joins the accesses of a call's dispatches where those touch, and drops the writes that are part
/// of an overwrite.
fn joined(accesses: Vec<Access>, overwritten: &[Access]) -> Vec<Access> {
    let is_overwritten = |access: &Access| {
        let is_within = |whole: &Access| {
            whole.storage.aliases(&access.storage) && whole.extent.spans(&access.extent.span)
        };
        access.writes && overwritten.iter().any(is_within)
    };
    let key = |access: &Access| (access.storage.memory.id, access.writes, access.extent.span.start);
    // Most join the one before them, so this stays short.
    let mut sorted: Vec<Access> = Vec::new();
    for access in accesses.into_iter().filter(|access| !is_overwritten(access)) {
        let place = sorted.partition_point(|own| key(own) <= key(&access));
        if !sorted[..place].last_mut().is_some_and(|earlier| earlier.absorb(&access)) {
            sorted.insert(place, access);
        }
    }
    sorted.dedup_by(|later, earlier| earlier.absorb(later));
    sorted
}
