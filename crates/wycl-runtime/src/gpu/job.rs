//! Collects dispatches and copies, and makes the GPU objects that they need.

use std::ops::Range;
use std::sync::Arc;

use super::storage::Fate;
use super::{Arguments, Params, Pipeline, Storage, Verdict};
use crate::element::ElementType;
use crate::error::check_limit;
use crate::layout::Layout;
use crate::raw::RawBuffer;
use crate::{Plan, Queue, Result};

/// WebGPU lets no device ask for coarser offsets than this.
const BINDING_ALIGNMENT: u64 = 256;
const MAX_CACHED_UNIFORM_BYTES: usize = 16 << 10;
const MAX_CONSTANT_BYTES: u64 = 16 << 10;

/// The part of a buffer that a dispatch sees.
#[derive(Clone)]
pub struct Binding {
    pub(super) storage: Arc<Storage>,
    pub(crate) range: Range<u64>,
}

impl Binding {
    /// The most by which [`Binding::covering`] widens a range.
    pub const SLACK: u64 = BINDING_ALIGNMENT + 16;

    /// The smallest binding that holds `bytes` and can be read 16 bytes at a time.
    pub fn covering(storage: &Arc<Storage>, bytes: Range<u64>) -> Self {
        let start = bytes.start - bytes.start % BINDING_ALIGNMENT;
        let end = bytes.end.max(start + 1).next_multiple_of(16).min(storage.capacity());
        Self { storage: Arc::clone(storage), range: start..end }
    }

    pub(super) fn resource(&self) -> wgpu::BufferBinding<'_> {
        let size = wgpu::BufferSize::new(self.range.end - self.range.start);
        wgpu::BufferBinding { buffer: &self.storage.buffer, offset: self.range.start, size }
    }

    /// Where the buffer's byte `address` lies within this binding.
    pub fn local(&self, address: u64) -> u32 {
        address.wrapping_sub(self.range.start) as u32
    }
}

/// One run of a kernel.
struct Dispatch {
    pipeline: Arc<Pipeline>,
    grid: [u32; 2],
    params: Vec<u32>,
    constants: Vec<u8>,
    bindings: Vec<Binding>,
}

pub(super) enum Step<D> {
    Dispatch(D),
    Copy { from: Binding, to: Binding },
}

pub(super) struct BoundDispatch {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) bind_group: wgpu::BindGroup,
    pub(super) grid: [u32; 2],
    /// The parameters and the constants.
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    pub(super) uniforms: [Binding; 2],
    pub(super) bindings: Vec<Binding>,
}

/// A word that is zero before each run, and in which kernels report bad input.
#[derive(Clone)]
pub(super) struct Status {
    pub(super) storage: Arc<Storage>,
    pub(super) interpret: fn(u32) -> Result<()>,
}

/// Work being collected for one submission.
pub struct Job {
    queue: Queue,
    steps: Vec<Step<Dispatch>>,
    scratch: Vec<Arc<Storage>>,
    overwritten: Vec<Arc<Storage>>,
    statuses: Vec<Status>,
}

/// A job with its GPU objects made.
pub(crate) struct Prepared {
    pub(super) steps: Vec<Step<BoundDispatch>>,
    pub(crate) scratch: Vec<Arc<Storage>>,
    pub(super) overwritten: Vec<Arc<Storage>>,
    pub(super) statuses: Vec<Status>,
    pub(super) verdict: Verdict,
}

impl Job {
    /// An empty job.
    pub fn new(queue: &Queue) -> Self {
        let queue = queue.clone();
        Self { queue, steps: vec![], scratch: vec![], overwritten: vec![], statuses: vec![] }
    }

    /// The queue that it will run on.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Memory that the job writes before it reads it.
    pub fn scratch(&mut self, element: ElementType, len: u64) -> Result<RawBuffer> {
        let buffer = RawBuffer::temporary(&self.queue, element, len)?;
        self.scratch.push(Arc::clone(&buffer.storage));
        self.overwritten.push(Arc::clone(&buffer.storage));
        Ok(buffer)
    }

    /// A word that starts each run as zero. An error that `interpret` then finds in it sticks to
    /// all that the job wrote.
    pub fn status(&mut self, interpret: fn(u32) -> Result<()>) -> Result<Binding> {
        let storage = self.scratch(<u32 as crate::Element>::element_type(), 1)?.storage;
        self.statuses.push(Status { storage: Arc::clone(&storage), interpret });
        Ok(Binding::covering(&storage, 0..4))
    }

    /// Declares that the job sets each element of a disjoint `layout`. If that is the whole
    /// buffer, its earlier errors no longer matter.
    pub fn overwrites(&mut self, storage: &Arc<Storage>, layout: &Layout, element: &ElementType) {
        if layout.count() * u64::from(element.size) == storage.len {
            self.overwritten.push(Arc::clone(storage));
        }
    }

    /// Appends a dispatch.
    pub fn dispatch(
        &mut self,
        pipeline: Arc<Pipeline>,
        params: &Params,
        arguments: Arguments,
    ) -> Result<()> {
        self.steps.push(Step::Dispatch(Dispatch {
            grid: params.grid,
            params: params.laid_out(&pipeline.interface)?,
            bindings: arguments.bindings(&pipeline.interface)?,
            constants: arguments.constants,
            pipeline,
        }));
        Ok(())
    }

    /// Appends a copy of whole words between two buffers.
    pub(super) fn copy_words(&mut self, from: &RawBuffer, to: &RawBuffer) {
        let part = |buffer: &RawBuffer| Binding {
            storage: Arc::clone(&buffer.storage),
            range: buffer.offset..buffer.offset + buffer.span().next_multiple_of(4),
        };
        self.steps.push(Step::Copy { from: part(from), to: part(to) });
    }

    /// Makes the bind groups.
    pub fn prepare(self) -> Result<Plan> {
        let Self { queue, steps, scratch, overwritten, statuses } = self;
        let context = &queue.context;
        let mut verdict = Verdict::default();
        let (mut bytes, mut places) = (Vec::new(), Vec::new());
        for step in &steps {
            step.bindings().for_each(|binding| verdict.merge(&binding.storage.allocation));
            if let Step::Dispatch(dispatch) = step {
                let constants = dispatch.constants.len() as u64;
                check_limit("bytes of constants", constants, MAX_CONSTANT_BYTES)?;
                let uniforms = [bytemuck::cast_slice(&dispatch.params), &dispatch.constants[..]];
                places.push(uniforms.map(|uniform| append_aligned(&mut bytes, uniform)));
                verdict.merge(&dispatch.pipeline.verdict);
            }
        }
        bytes.resize(bytes.len().max(16), 0);

        let upload = || {
            use wgpu::BufferUsages as Use;
            let (len, usage) = (bytes.len() as u64, Use::UNIFORM | Use::COPY_DST | Use::COPY_SRC);
            check_limit("bytes of kernel parameters", len, context.capabilities.max_buffer_bytes)?;
            let (buffer, mut verdict) = context.create_buffer(len, usage)?;
            verdict.merge(&context.guarded(|| context.queue.write_buffer(&buffer, 0, &bytes))?.1);
            Ok(Storage::new((buffer, verdict), len, Fate::LeftAlone))
        };
        let uniforms = match bytes.len() <= MAX_CACHED_UNIFORM_BYTES {
            true => context.uniforms.get_or_make(&bytes, upload)?,
            false => Arc::new(upload()?),
        };
        verdict.merge(&uniforms.allocation);

        let mut places = places.into_iter();
        let bind = |step| match step {
            Step::Copy { from, to } => Step::Copy { from, to },
            Step::Dispatch(Dispatch { pipeline, grid, bindings, .. }) => {
                let ranges = places.next().unwrap_or_default();
                let uniforms =
                    ranges.map(|range| Binding { storage: Arc::clone(&uniforms), range });
                let entries =
                    &uniforms.iter().chain(&bindings).zip(0..).map(entry).collect::<Vec<_>>();
                let descriptor =
                    wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries };
                context.count_object();
                let bind_group = context.gpu.create_bind_group(&descriptor);
                Step::Dispatch(BoundDispatch { pipeline, bind_group, grid, uniforms, bindings })
            }
        };
        let (steps, bound) = context.guarded(|| steps.into_iter().map(bind).collect())?;
        verdict.merge(&bound);
        Ok(Plan {
            prepared: Arc::new(Prepared { steps, scratch, overwritten, statuses, verdict }),
            queue,
        })
    }
}

fn append_aligned(bytes: &mut Vec<u8>, uniform: &[u8]) -> Range<u64> {
    let start = bytes.len().next_multiple_of(BINDING_ALIGNMENT as usize);
    bytes.resize(start, 0);
    bytes.extend(uniform);
    bytes.resize(start + uniform.len().max(1).next_multiple_of(16), 0);
    start as u64..bytes.len() as u64
}

fn entry((bound, binding): (&Binding, u32)) -> wgpu::BindGroupEntry<'_> {
    wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(bound.resource()) }
}

impl Step<Dispatch> {
    fn bindings(&self) -> impl Iterator<Item = &Binding> {
        let (bound, copied) = match self {
            Self::Dispatch(dispatch) => (&dispatch.bindings[..], None),
            Self::Copy { from, to } => (&[][..], Some([from, to])),
        };
        bound.iter().chain(copied.into_iter().flatten())
    }
}

impl Step<BoundDispatch> {
    /// Each buffer that the step touches, and whether it may write it.
    pub(super) fn uses(&self) -> impl Iterator<Item = (&Arc<Storage>, bool)> {
        let (bound, copied) = match self {
            Self::Dispatch(dispatch) => {
                let slots = dispatch.pipeline.interface.buffers.iter();
                (Some(dispatch.bindings.iter().zip(slots.map(|slot| &slot.is_writable))), None)
            }
            Self::Copy { from, to } => (None, Some([(from, &false), (to, &true)])),
        };
        let uses = bound.into_iter().flatten().chain(copied.into_iter().flatten());
        uses.map(|(binding, writes)| (&binding.storage, *writes))
    }
}
