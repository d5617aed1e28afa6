//! Buffers and views without a Rust element type, for an engine that compiles once.

use std::hash::Hash;
use std::ops::RangeBounds;
use std::sync::Arc;

use wycl_shaders::Files;

use crate::compiler::Compiler;
use crate::element::ElementType;
use crate::error::check_limit;
use crate::gpu::{Pipeline, Storage};
use crate::layout::{Layout, element_count, resolve_range};
use crate::wgsl::{Scope, Shader};
use crate::workarounds::Workaround;
use crate::{DeviceKind, Error, Order, Queue, Result};

/// Generated load and store code grows with the element, and must fit the smallest binding.
const MAX_ELEMENT_BYTES: u64 = 2048;

/// Converts a typed handle to and from its untyped form.
pub trait Internal {
    /// The untyped form.
    type Raw;
    /// The untyped form.
    fn raw(&self) -> &Self::Raw;
    /// The typed form. The caller knows that the element types agree.
    fn from_raw(raw: Self::Raw) -> Self;
}

/// An untyped [`Buffer`](crate::Buffer).
#[derive(Clone)]
#[allow(missing_docs)]
pub struct RawBuffer {
    pub queue: Queue,
    pub storage: Arc<Storage>,
    pub element: ElementType,
    /// In bytes, like `stride`.
    pub offset: u64,
    pub stride: u64,
    pub len: u64,
}

/// An untyped [`View`](crate::View).
#[derive(Clone)]
#[allow(missing_docs)]
pub struct RawView {
    pub queue: Queue,
    pub storage: Arc<Storage>,
    pub element: ElementType,
    pub layout: Layout,
}

impl RawBuffer {
    /// A new buffer of zeros.
    pub fn zeros(queue: &Queue, element: ElementType, len: u64) -> Result<Self> {
        let storage = queue.context.allocate(len.saturating_mul(element.size.into()))?;
        Self::over(queue, storage, element, len)
    }

    /// A buffer of unknown content, whose memory is reused once it is dropped.
    pub fn temporary(queue: &Queue, element: ElementType, len: u64) -> Result<Self> {
        let bytes = len.saturating_mul(element.size.into());
        let storage = queue.context.allocate_pooled(bytes, false, |_| None)?;
        Self::over(queue, storage.into(), element, len)
    }

    pub(crate) fn over(
        queue: &Queue,
        storage: Arc<Storage>,
        element: ElementType,
        len: u64,
    ) -> Result<Self> {
        element.check_size()?;
        Ok(Self {
            queue: queue.clone(),
            storage,
            offset: 0,
            stride: element.size.into(),
            element,
            len,
        })
    }

    /// Part of this buffer.
    pub fn slice(&self, range: impl RangeBounds<u64>) -> Result<Self> {
        let range = resolve_range(range, self.len)?;
        let offset = if range.is_empty() { 0 } else { self.offset + range.start * self.stride };
        Ok(Self { offset, len: range.end - range.start, ..self.clone() })
    }

    /// The same bytes as other elements.
    pub(crate) fn cast(&self, element: ElementType) -> Result<Self> {
        element.check_size()?;
        let (bytes, size) = (self.len * u64::from(self.element.size), u64::from(element.size));
        let cause = if !self.is_dense() {
            "the elements have gaps between them".to_owned()
        } else if !bytes.is_multiple_of(size) {
            format!("{} elements are not a whole number of {}", self.len, element.name())
        } else if !self.offset.is_multiple_of(element.alignment()) {
            let (name, alignment) = (element.name(), element.alignment());
            format!(
                "{name} must start on a multiple of {alignment} bytes, and not at {}",
                self.offset
            )
        } else {
            return Ok(Self { element, stride: size, len: bytes / size, ..self.clone() });
        };
        Err(Error::InvalidView { shape: vec![bytes / size], cause })
    }

    /// All of this buffer under `shape`.
    pub fn view(&self, shape: &[u64], order: Order) -> Result<RawView> {
        if element_count(shape)? != self.len {
            let cause = format!("the buffer has {} elements", self.len);
            return Err(Error::InvalidView { shape: shape.to_vec(), cause });
        }
        Ok(self.with_layout(Layout::dense(shape, order, self.stride as i64)))
    }

    /// All of this buffer as one axis.
    pub fn flat(&self) -> RawView {
        self.with_layout(Layout::dense(&[self.len], Order::RowMajor, self.stride as i64))
    }

    /// A view whose `layout` counts from this buffer's first element.
    pub(crate) fn with_layout(&self, mut layout: Layout) -> RawView {
        layout.offset += self.offset;
        let Self { queue, storage, element, .. } = self.clone();
        RawView { queue, storage, element, layout }
    }

    /// Bytes from the first element to the end of the last.
    pub(crate) fn span(&self) -> u64 {
        self.len.checked_sub(1).map_or(0, |last| last * self.stride + u64::from(self.element.size))
    }

    pub(crate) fn is_dense(&self) -> bool {
        self.len <= 1 || self.stride == u64::from(self.element.size)
    }
}

impl ElementType {
    /// What its addresses in a buffer must be multiples of, for generated loads and stores.
    pub(crate) fn alignment(&self) -> u64 {
        1 << self.size.trailing_zeros().min(2)
    }

    /// Refuses an element too large to generate code for.
    pub fn check_size(&self) -> Result<()> {
        check_limit("bytes in an element", self.size.into(), MAX_ELEMENT_BYTES)
    }
}

/// The numbers that a test or a benchmark has given a queue, in place of those for its class of device.
#[cfg(not(target_family = "wasm"))]
pub(crate) type ImposedTuning = std::sync::RwLock<Option<Box<dyn std::any::Any + Send + Sync>>>;

const MAX_REMEMBERED_WORDS: u64 = 1 << 21;

type MakeWords<'a> = dyn Fn() -> Result<(Vec<u8>, Option<u32>)> + 'a;

/// What an engine needs of a queue.
pub trait Runtime {
    /// The cached pipeline for `key`, which must cover `files` and all that `build` depends on.
    /// That gives the kernel's scope its settings, and what its stubs stand for.
    fn pipeline(
        &self,
        key: impl Hash,
        files: Files,
        build: &dyn Fn(&mut Shader, &mut Scope<'static>) -> Result<()>,
    ) -> Result<Arc<Pipeline>>;

    /// A buffer with the `len` words that `make` gives, and its note on them. The queue keeps the last few small ones
    /// under their `key`, so nothing may write to it.
    fn remembered_words(
        &self,
        key: impl Hash,
        len: u64,
        make: &MakeWords<'_>,
    ) -> Result<(RawBuffer, Option<u32>)>;

    /// Refuses what `owner` made, unless that is this queue.
    fn check_owns(&self, owner: &Self) -> Result<()>;

    /// The class of device to tune for.
    fn tuned_for(&self) -> DeviceKind;

    /// Whether the device gets this `workaround`.
    fn needs(&self, workaround: Workaround) -> bool;

    /// What it has given the device so far.
    #[cfg(not(target_family = "wasm"))]
    fn submitted(&self) -> crate::gpu::Submitted;

    /// Whether kernels may use memory that the host maps.
    #[cfg(not(target_family = "wasm"))]
    fn binds_mapped_memory(&self) -> bool;

    /// Leaves something out of the next submission, as a watchdog would. Only a queue with receipts does so.
    #[cfg(not(target_family = "wasm"))]
    fn kill_next(&self, killed: crate::gpu::Killed);

    /// What compiles the shaders.
    fn compiler(&self) -> Compiler;

    /// Whether its adapter limits the iterations of an invocation's loops.
    fn cuts_loops(&self) -> bool;

    /// The most invocations that run in lockstep.
    fn simd_width(&self) -> u32;

    /// The fewest invocations of a sub-group, if kernels may use those and their barriers, and otherwise 0.
    fn least_sub_group(&self) -> u32;

    /// Sets every bit of the memory that it keeps for reuse, so that a test cannot pass on old results.
    #[cfg(not(target_family = "wasm"))]
    fn spoil_idle_memory(&self) -> Result<()>;

    /// Does to the idle memory what a second does.
    #[cfg(not(target_family = "wasm"))]
    fn age_idle_memory(&self);

    /// Where the engine keeps the tuning that was imposed on this queue.
    #[cfg(not(target_family = "wasm"))]
    fn imposed_tuning(&self) -> &ImposedTuning;

    /// The major version of the wgpu under it.
    fn wgpu_version(&self) -> u32;

    /// Tunes for another class, so that tests on a software adapter run a GPU's kernels.
    fn tune_for(&self, kind: DeviceKind);
}

#[doc(hidden)]
impl Runtime for Queue {
    fn pipeline(
        &self,
        key: impl Hash,
        files: Files,
        build: &dyn Fn(&mut Shader, &mut Scope<'static>) -> Result<()>,
    ) -> Result<Arc<Pipeline>> {
        let compile = || {
            #[cfg(not(target_family = "wasm"))]
            let files = self.context.variant_of(files);
            self.context.compile(Shader::around(files, build)?)
        };
        self.context.pipelines.get_or_make(key, compile)
    }

    fn remembered_words(
        &self,
        key: impl Hash,
        len: u64,
        make: &MakeWords<'_>,
    ) -> Result<(RawBuffer, Option<u32>)> {
        let word = || ElementType::from(crate::element::ScalarType::U32);
        let upload = || {
            let ((bytes, note), words) = (make()?, RawBuffer::temporary(self, word(), len)?);
            words.write(&bytes).map(|_| (words.storage, note))
        };
        let (storage, note) = match len {
            ..=MAX_REMEMBERED_WORDS => {
                Arc::unwrap_or_clone(self.context.remembered.get_or_make(key, upload)?)
            }
            _ => upload()?,
        };
        Ok((RawBuffer::over(self, storage, word(), len)?, note))
    }

    fn check_owns(&self, owner: &Self) -> Result<()> {
        if Arc::ptr_eq(&self.context, &owner.context) { Ok(()) } else { Err(Error::WrongDevice) }
    }

    fn tuned_for(&self) -> DeviceKind {
        self.context.tuned_for()
    }

    fn needs(&self, workaround: Workaround) -> bool {
        self.context.needs(workaround)
    }

    #[cfg(not(target_family = "wasm"))]
    fn submitted(&self) -> crate::gpu::Submitted {
        *crate::gpu::lock(&self.context.submitted)
    }

    #[cfg(not(target_family = "wasm"))]
    fn kill_next(&self, killed: crate::gpu::Killed) {
        *crate::gpu::lock(&self.context.receipts.killed) = Some(killed);
    }

    #[cfg(not(target_family = "wasm"))]
    fn binds_mapped_memory(&self) -> bool {
        self.context.binds_mapped_memory
    }

    fn compiler(&self) -> Compiler {
        self.device().compiler
    }

    fn cuts_loops(&self) -> bool {
        self.context.cuts_loops()
    }

    fn simd_width(&self) -> u32 {
        self.device().simd_width
    }

    #[cfg(not(target_family = "wasm"))]
    fn spoil_idle_memory(&self) -> Result<()> {
        let mut job = crate::gpu::Job::new(self);
        for bytes in self.context.pools()[0].idle_sizes() {
            let words = job.scratch(crate::element::ScalarType::U32.into(), bytes / 4)?;
            job.fill(&words, &[0xff; 4])?;
        }
        job.run().map(drop)
    }

    #[cfg(not(target_family = "wasm"))]
    fn age_idle_memory(&self) {
        self.context.pools()[0].age();
    }

    fn least_sub_group(&self) -> u32 {
        if self.capabilities().sub_groups { self.device().least_sub_group } else { 0 }
    }

    #[cfg(not(target_family = "wasm"))]
    fn imposed_tuning(&self) -> &ImposedTuning {
        &self.context.imposed_tuning
    }

    fn wgpu_version(&self) -> u32 {
        self.context.backend.version()
    }

    fn tune_for(&self, kind: DeviceKind) {
        self.context.imposed_kind.get_or_init(|| kind);
    }
}
