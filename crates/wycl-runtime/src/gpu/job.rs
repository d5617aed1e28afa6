//! Collects the dispatches and copies of one call.

use std::sync::Arc;

use super::batch::Mapping;
use super::constants::Constants;
use super::effect::{Touch, Use};
use super::scratch::Spare;
use super::storage::Memory;
use super::work::Step;
use super::{Arguments, Binding, Bound, Constant, Params, Pipeline, Storage, Verdict};
use crate::layout::PerAxis;
use crate::origin::Origin;
use crate::raw::RawView;
use crate::wgsl::FAULTS_SLOT;
use crate::{Element, Event, Order, Plan, Queue, Result};

/// One run of a kernel.
pub(super) struct Dispatch {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) grid: [u32; 2],
    pub(super) elements: u64,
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
    /// What it does to buffers other than its scratch memory.
    pub(super) touches: Vec<Touch>,
    pub(super) scratch: Vec<Arc<Storage>>,
    pub(super) spare: Spare,
    /// The memory of the outputs that it has made. Those have no earlier errors, so their lengths need no notes.
    pub(super) fresh: PerAxis<u64>,
    /// The Rust call that the dispatches now come from.
    pub origin: Option<Origin>,
    /// The kinds of fault that its kernels may find, and where each of those kernels comes from.
    pub(super) reporters: Vec<(u32, Option<Origin>)>,
    /// Those kinds whose origins were announced, and are not the kernels' own.
    announced: u32,
    /// If it is to end with a plan's stamp, that plan's number and the notes of its other work.
    pub(super) stamp: Option<(u32, u32)>,
    /// Users' constants that no dispatch has, since there is nothing to do.
    pub(crate) idle_constants: Vec<(Arc<Constant>, usize)>,
    /// Its pipelines that the driver has yet to compile, and where each comes from.
    #[cfg(not(target_family = "wasm"))]
    pub(super) unlinked: Vec<(Arc<Pipeline>, Option<Origin>)>,
    /// The memory that only its download will read, if a kernel may write that to staging memory instead.
    #[cfg(not(target_family = "wasm"))]
    pub(super) answer: Option<u64>,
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
            touches: vec![],
            scratch: vec![],
            spare: Spare::default(),
            fresh: PerAxis::new(),
            origin: None,
            reporters: vec![],
            announced: 0,
            stamp: None,
            idle_constants: vec![],
            #[cfg(not(target_family = "wasm"))]
            unlinked: vec![],
            #[cfg(not(target_family = "wasm"))]
            answer: None,
            mappings: vec![],
            is_urgent: false,
            verdict: Verdict::default(),
        }
    }

    /// The queue that it will run on.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// A number as a view of rank 0, so that an expression takes a new one without compiling.
    pub fn word(&mut self, value: u32) -> Result<RawView> {
        let word = self.scratch(u32::element_type(), 1)?;
        self.fill(&word, &value.to_le_bytes())?;
        word.view(&[], Order::RowMajor)
    }

    /// Declares that the job reads the elements of `view`, and so takes on their late errors. A binding
    /// declares nothing, since it holds more than the elements.
    pub fn reads(&mut self, view: &RawView, bound: Bound<'_>) {
        self.touch(Touch::of(Use::Reads, view, bound));
    }

    /// Declares that the job sets each element of `view`, so that their earlier errors no longer matter.
    pub fn overwrites(&mut self, view: &RawView, bound: Bound<'_>) {
        self.touch(Touch::of(Use::Overwrites, view, bound));
    }

    /// Declares that the job may set any element of `view`, so that its errors stick to all of them.
    pub fn changes(&mut self, view: &RawView) {
        self.touch(Touch::of(Use::Changes, view, None));
    }

    /// Says that faults of these `kinds` come from the present origin, whichever later kernel finds them.
    pub fn announce_faults(&mut self, kinds: u32) {
        if kinds != 0 && self.origin.is_some() {
            self.reporters.push((kinds, self.origin));
            self.announced |= kinds;
        }
    }

    /// Appends a dispatch.
    pub fn dispatch(
        &mut self,
        pipeline: Arc<Pipeline>,
        params: &Params,
        mut arguments: Arguments,
    ) -> Result<()> {
        #[cfg(not(target_family = "wasm"))]
        if pipeline.link.handle().is_none()
            && !self.unlinked.iter().any(|(own, _)| own.id == pipeline.id)
        {
            self.unlinked.push((Arc::clone(&pipeline), self.origin));
        }
        if pipeline.reports != 0 {
            self.reporters.push((pipeline.reports & !self.announced, self.origin));
            arguments.bind(FAULTS_SLOT, self.queue.context.faults()?);
        }
        let bindings = arguments.take_bindings(&pipeline.interface)?;
        let mut constants = arguments.constants;
        constants.resize(constants.len().max(1).next_multiple_of(16), 0);
        let uniforms = [params.laid_out(&pipeline.interface)?, constants];
        self.verdict.merge(&pipeline.verdict);
        bindings.iter().for_each(|binding| self.verdict.merge(&binding.storage.memory.allocation));
        arguments.touches.into_iter().for_each(|touch| self.touch(touch));
        self.drafts.push(Draft::Dispatch(Dispatch {
            pipeline,
            grid: params.grid,
            elements: params.elements,
            uniforms,
            bindings,
            settable: arguments.settable,
        }));
        Ok(())
    }

    /// Appends `work`, which reads only what this job has written. An output may thus serve as scratch
    /// memory, and still lose the late errors of its old contents.
    pub fn on_own_writes<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.touches.len();
        let made = work(self)?;
        self.touches.extract_if(before.., |touch| touch.how == Use::Reads).for_each(drop);
        Ok(made)
    }

    /// Lets a plan set the constants of `arguments`, though the job has no dispatch for them.
    pub fn declare_idle(&mut self, arguments: Arguments) {
        self.idle_constants.extend(arguments.settable);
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

    fn touch(&mut self, mut touch: Touch) {
        /// The dispatches of a call repeat only a few.
        const RECENT: usize = 16;

        if touch.storage.is_scratch {
            return;
        }
        self.spare.keep(&touch);
        touch.length.take_if(|_| self.fresh.contains(&touch.storage.memory.id));
        if !self.touches.iter().rev().take(RECENT).any(|own| *own == touch) {
            self.touches.push(touch);
        }
    }

    /// Submits the job, to run once.
    pub fn run(mut self) -> Result<Event> {
        let (queue, mappings) = (self.queue.clone(), std::mem::take(&mut self.mappings));
        // A timer must stay within one submission, and the shared uniforms could run out.
        let has_own_uniforms = queue.context.is_profiling();
        queue.run_works(&[&self.into_work(has_own_uniforms)?], mappings)
    }

    /// Makes a plan of it.
    pub fn prepare(mut self) -> Result<Plan> {
        // The first run would otherwise compile that kernel.
        #[cfg(not(target_family = "wasm"))]
        self.queue.prepare_receipts()?;
        let idle = std::mem::take(&mut self.idle_constants);
        let (queue, constants) = (self.queue.clone(), Constants::of(&self.drafts, idle));
        let (work, stamp) = self.into_stamped_work(std::iter::empty())?;
        Ok(Plan::of(queue, work, constants, stamp))
    }
}
