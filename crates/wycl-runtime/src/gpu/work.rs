//! A job with its bind groups made.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::bind::{BINDING_ALIGNMENT, Contents};
use super::effect::Effect;
use super::job::{Dispatch, Draft};
use super::journal::Call;
use super::storage::Memory;
use super::{Job, Pipeline, Storage, Verdict};
use crate::Result;
use crate::backend::{Command, Role};
use crate::error::check_limit;

#[derive(Clone)]
pub(crate) struct Work {
    pub(super) steps: Vec<Step>,
    /// So many of the last steps add notes to the log.
    pub(super) notes: usize,
    /// Whether its kernels may find a fault.
    pub(super) reports: bool,
    /// Whether they report it in a tray of the batch, so that it needs no note.
    pub(super) takes_tray: bool,
    pub(super) effect: Arc<Effect>,
    pub(crate) scratch: Vec<Arc<Storage>>,
    /// Keeps the memory of its buffers from being reused.
    _bound: Vec<Arc<Storage>>,
    /// While a clone of this lives, the memory of a plan's changed constants is not reused.
    pub(super) lease: Option<Arc<()>>,
    pub(super) is_urgent: bool,
    /// Those of its pipelines that the driver may have yet to compile.
    uncompiled: Vec<Arc<Pipeline>>,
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
    /// About how many it visits, which stands for its time.
    pub(super) elements: u64,
    /// Whether it may find a fault.
    pub(super) reports: bool,
}

impl Step {
    /// Where a prepared dispatch has its parameters.
    pub(super) fn params_memory(&self) -> &Memory {
        &self.uses[0].0
    }

    pub(super) fn copy(from: &Arc<Memory>, bytes: Range<u64>, to: &Arc<Memory>, at: u64) -> Self {
        let elements = (bytes.end - bytes.start) / 4;
        let command = Command::Copy { from: from.handle.clone(), bytes, to: to.handle.clone(), at };
        Self {
            command,
            uses: vec![(Arc::clone(from), false), (Arc::clone(to), true)],
            uniforms: None,
            elements,
            reports: false,
        }
    }
}

impl Work {
    /// Its notes are needed only if it may find a fault, or some buffer may have a late error.
    pub(super) fn steps(&self, takes_notes: bool) -> &[Step] {
        &self.steps[..self.steps.len() - if takes_notes { 0 } else { self.notes }]
    }

    /// Whether the driver will compile something when the work runs next. It says so once.
    pub(super) fn take_compiling(&self) -> bool {
        let take = |pipeline: &Pipeline| pipeline.compiles_late.swap(false, Ordering::Relaxed);
        self.uncompiled.iter().fold(false, |any, pipeline| take(pipeline) | any)
    }

    pub(super) fn call(&self, takes_notes: bool) -> Call {
        let (effect, verdict) = (Arc::clone(&self.effect), self.verdict.clone());
        let notes = if takes_notes { self.notes } else { 0 };
        Call { effect, verdict, notes, has_tray: self.takes_tray, has_run: true }
    }
}

impl Job {
    /// With `own_uniforms`, the work has its parameters and constants in a buffer of its own, and
    /// can run at any time and again. Otherwise it makes no GPU object that it has made before.
    pub(super) fn into_work(mut self, own_uniforms: bool) -> Result<Work> {
        let reports = !self.reporters.is_empty();
        let (effect, lengths) = Effect::of(std::mem::take(&mut self.reporters), &self.touches);
        let may_need_lengths = || own_uniforms || self.queue.context.is_in_doubt();
        let takes_tray =
            reports && !own_uniforms && lengths.is_empty() && self.queue.context.max_trays() > 0;
        let has_notes = (reports && !takes_tray) || (!lengths.is_empty() && may_need_lengths());
        let notes = if has_notes { self.append_notes(&lengths)? } else { 0 };
        if let Some((number, earlier_notes)) = self.stamp {
            self.append_stamp(number, earlier_notes + notes as u32)?;
        }
        #[cfg(not(target_family = "wasm"))]
        if !self.unlinked.is_empty() {
            self.queue.context.link_side_by_side(&self.unlinked)?;
        }
        let Self { queue, drafts, scratch, is_urgent, mut verdict, .. } = self;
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
        let (mut bound, mut uncompiled) = (Vec::new(), Vec::new());
        for draft in drafts {
            let (Dispatch { pipeline, grid, elements, uniforms: own, bindings, .. }, memory) =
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
                    pipeline: pipeline.handle().clone(),
                    bind_group,
                    offsets,
                    grid,
                },
                reports: pipeline.reports != 0,
                uniforms: (!own_uniforms).then_some(own),
                elements: match pipeline.has_open_loops {
                    true => elements.saturating_mul(context.budget().loop_trips),
                    false => elements,
                },
            });
            bound.extend(bindings.into_iter().map(|binding| binding.storage));
            if pipeline.compiles_late.load(Ordering::Relaxed) {
                uncompiled.push(pipeline);
            }
        }
        let (effect, lease) = (Arc::new(effect), None);
        Ok(Work {
            steps,
            notes,
            reports,
            takes_tray,
            effect,
            scratch,
            _bound: bound,
            lease,
            is_urgent,
            uncompiled,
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
