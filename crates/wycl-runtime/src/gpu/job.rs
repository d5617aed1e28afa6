//! Collects the dispatches and copies of one call.

use std::sync::Arc;

use super::batch::Mapping;
use super::constants::Constants;
use super::marks::Extent;
use super::storage::Memory;
use super::work::{Access, Step};
use super::{Arguments, Binding, Constant, Params, Pipeline, Storage, Verdict};
use crate::element::ElementType;
use crate::layout::Layout;
use crate::raw::{RawBuffer, RawView};
use crate::{Element, Event, Order, Plan, Queue, Result};

/// One run of a kernel.
pub(super) struct Dispatch {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) grid: [u32; 2],
    /// The parameters and the constants, each padded to 16 bytes.
    pub(super) uniforms: [Vec<u8>; 2],
    pub(super) bindings: Vec<Binding>,
    /// The users' constants, each with its offset among all constants.
    pub(super) settable: Vec<(Arc<Constant>, usize)>,
}

pub(super) enum Draft {
    Dispatch(Dispatch),
    /// A command that needs no bind group.
    Ready(Step),
}

/// The work of one call, while it is being collected.
pub struct Job {
    pub(super) queue: Queue,
    pub(super) drafts: Vec<Draft>,
    /// What it reads, and what it may write some of.
    pub(super) accesses: Vec<Access>,
    /// What it writes all of.
    pub(super) overwritten: Vec<Access>,
    pub(super) scratch: Vec<Arc<Storage>>,
    pub(super) status: Option<Binding>,
    /// Users' constants that no dispatch has, since there is nothing to do.
    idle_constants: Vec<(Arc<Constant>, usize)>,
    /// Buffers to map once it is submitted.
    pub(super) mappings: Vec<Mapping>,
    /// Whether it should start at once, because someone waits for it or it is long.
    pub(super) is_urgent: bool,
    pub(super) verdict: Verdict,
}

impl Job {
    /// An empty job.
    pub fn new(queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
            drafts: vec![],
            accesses: vec![],
            overwritten: vec![],
            scratch: vec![],
            status: None,
            idle_constants: vec![],
            mappings: vec![],
            is_urgent: false,
            verdict: Verdict::default(),
        }
    }

    /// The queue that it will run on.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Memory that the job writes before it reads it.
    pub fn scratch(&mut self, element: ElementType, len: u64) -> Result<RawBuffer> {
        let buffer = RawBuffer::temporary(&self.queue, element, len)?;
        self.scratch.push(Arc::clone(&buffer.storage));
        Ok(buffer)
    }

    /// A number as a view of rank 0, so that an expression takes a new one without compiling.
    pub fn word(&mut self, value: u32) -> Result<RawView> {
        let word = self.scratch(u32::element_type(), 1)?;
        self.fill(&word, &value.to_le_bytes())?;
        word.view(&[], Order::RowMajor)
    }

    /// A word that starts each run as zero. An error that kernels report in it, in the form that
    /// `ledger.rs` reads, sticks to all that the job wrote.
    pub fn status(&mut self) -> Result<Binding> {
        let (status, is_new) = self.unset_status()?;
        if is_new {
            let word =
                RawBuffer::over(&self.queue, Arc::clone(&status.storage), u32::element_type(), 1)?;
            self.fill(&word, &[0; 4])?;
        }
        Ok(status)
    }

    /// The same word, and whether it is new. The next dispatch must then set it, which spares one that clears it.
    pub fn unset_status(&mut self) -> Result<(Binding, bool)> {
        if let Some(status) = &self.status {
            return Ok((status.clone(), false));
        }
        self.queue.context.start_checking();
        // Of its exact size, so that it shares its memory with little but other status words.
        let storage = self.queue.context.allocate_pooled(4, true)?;
        self.scratch.push(Arc::clone(&storage));
        let word = RawBuffer::over(&self.queue, storage, u32::element_type(), 1)?;
        Ok((self.status.insert(Binding::tight(&word)).clone(), true))
    }

    /// Declares that the job sets each element of a disjoint `layout`, so that their earlier errors
    /// no longer matter.
    pub fn overwrites(&mut self, storage: &Arc<Storage>, layout: &Layout, element: &ElementType) {
        if (layout.count() > 0 || storage.len == 0) && !self.is_scratch(storage) {
            let extent =
                Extent::new(layout.span(element.size), layout.count() * u64::from(element.size));
            self.overwritten.push(Access { storage: Arc::clone(storage), extent, writes: true });
        }
    }

    /// Appends a dispatch.
    pub fn dispatch(
        &mut self,
        pipeline: Arc<Pipeline>,
        params: &Params,
        mut arguments: Arguments,
    ) -> Result<()> {
        let bindings = arguments.take_bindings(&pipeline.interface)?;
        let mut uniforms = [params.laid_out(&pipeline.interface)?, arguments.constants];
        uniforms
            .iter_mut()
            .for_each(|bytes| bytes.resize(bytes.len().max(1).next_multiple_of(16), 0));
        self.verdict.merge(&pipeline.verdict);
        for (binding, slot) in bindings.iter().zip(&pipeline.interface.buffers) {
            self.touch(&binding.storage, binding.used.clone(), slot.is_writable);
        }
        self.drafts.push(Draft::Dispatch(Dispatch {
            pipeline,
            grid: params.grid,
            uniforms,
            bindings,
            settable: arguments.settable,
        }));
        Ok(())
    }

    /// Appends `work`, which reads only what this job has written. An output may thus serve as scratch
    /// memory, and still lose the late errors of its old contents.
    pub fn on_own_writes(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.accesses.len();
        work(self)?;
        self.accesses.extract_if(before.., |access| !access.writes).for_each(drop);
        Ok(())
    }

    /// Lets a plan set the constants of `arguments`, though the job has no dispatch for them.
    pub fn declare_idle(&mut self, arguments: Arguments) {
        self.idle_constants = arguments.settable;
    }

    /// Appends the API's own copy of whole words.
    pub(super) fn copy_words(
        &mut self,
        from: &Arc<Memory>,
        bytes: std::ops::Range<u64>,
        to: &Arc<Memory>,
        at: u64,
    ) {
        self.verdict.merge(&from.allocation);
        self.verdict.merge(&to.allocation);
        self.drafts.push(Draft::Ready(Step::copy(from, bytes, to, at)));
    }

    pub(super) fn touch(&mut self, storage: &Arc<Storage>, extent: Extent, writes: bool) {
        self.verdict.merge(&storage.memory.allocation);
        if !self.is_scratch(storage) {
            self.accesses.push(Access { storage: Arc::clone(storage), extent, writes });
        }
    }

    fn is_scratch(&self, storage: &Storage) -> bool {
        self.scratch.iter().any(|scratch| scratch.aliases(storage))
    }

    /// Submits the job, to run once.
    pub fn run(mut self) -> Result<Event> {
        let (queue, mappings) = (self.queue.clone(), std::mem::take(&mut self.mappings));
        // A timer must stay within one submission, and the shared uniforms could run out.
        let has_own_uniforms = queue.context.is_profiling();
        queue.submit_work(&[&self.into_work(has_own_uniforms)?], mappings, |_| ())
    }

    /// Makes a plan of it.
    pub fn prepare(mut self) -> Result<Plan> {
        let idle = std::mem::take(&mut self.idle_constants);
        let (queue, constants) = (self.queue.clone(), Constants::of(&self.drafts, idle));
        let mut work = self.into_work(true)?;
        if queue.context.is_adopted() {
            queue.prepare_for_recording(&mut work)?;
        }
        Ok(Plan::of(queue, work, constants))
    }
}
