//! Fills and copies, at any byte offset and stride.

use wycl_shaders::runtime as wgsl;

use super::{Arguments, Binding, Job, Params};
use crate::cut::{Cut, elements_in};
use crate::raw::{RawBuffer, Runtime};
use crate::wgsl::Words;
use crate::{Element, Result};

/// Less than this is not worth a second dispatch for the bytes around its vectors.
const MIN_VECTOR_BYTES: u64 = 64 << 10;

/// Where the elements come from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Buffer(&'a RawBuffer),
    /// The bytes of one element, which every element gets.
    Value(&'a [u8]),
}

impl RawBuffer {
    pub(crate) fn filling(&self, value: &[u8]) -> Result<Job> {
        let mut job = Job::new(&self.queue);
        job.fill(self, value)?;
        job.overwrites(&self.flat(), None);
        Ok(job)
    }

    pub(crate) fn copying_from(&self, source: &Self) -> Result<Job> {
        let mut job = Job::new(&self.queue);
        // No dispatch can read and write one buffer.
        if self.storage.aliases(&source.storage) {
            let between = job.scratch(self.element.clone(), self.len)?;
            job.copy(source, &between)?;
            job.copy(&between, self)?;
        } else {
            job.copy(source, self)?;
        }
        job.overwrites(&self.flat(), None);
        Ok(job)
    }

    /// The memory of elements that have no gaps.
    fn bytes(&self) -> Self {
        Self { element: u8::element_type(), stride: 1, len: self.span(), ..self.clone() }
    }

    /// A binding that holds the elements.
    pub fn covering(&self) -> Binding {
        Binding::covering(&self.storage, self.offset..self.offset + self.span())
    }
}

impl Job {
    /// Appends the dispatches that give each element of `to` the bytes `value`.
    pub fn fill(&mut self, to: &RawBuffer, value: &[u8]) -> Result<()> {
        self.move_elements(Origin::Value(value), to)
    }

    /// Appends the dispatches that set every byte of the elements of `to` to zero.
    pub fn clear(&mut self, to: &RawBuffer) -> Result<()> {
        if to.is_dense() {
            // Whole vectors take one dispatch.
            let (bytes, end) = (to.bytes(), to.offset + to.span());
            let spare = to.storage.spare_after(end).min(end.next_multiple_of(16) - end);
            self.fill(&RawBuffer { len: bytes.len + spare, ..bytes }, &[0])
        } else {
            self.fill(to, &vec![0; to.element.size as usize])
        }
    }

    /// Appends the dispatches that copy elements between two buffers that share no storage.
    pub fn copy(&mut self, from: &RawBuffer, to: &RawBuffer) -> Result<()> {
        self.reads(&from.flat(), None);
        self.move_elements(Origin::Buffer(from), to)
    }

    fn move_elements(&mut self, origin: Origin<'_>, to: &RawBuffer) -> Result<()> {
        let limits = self.queue.capabilities();
        let max_words = u64::from(limits.max_groups)
            .pow(2)
            .saturating_mul(4 * u64::from(self.copy_group_size()));
        let max_span =
            (limits.max_binding_bytes - Binding::SLACK).min(max_words.saturating_mul(4) - 3);
        let (from, size) =
            (if let Origin::Buffer(from) = origin { from } else { to }, to.element.size);
        // A multiple of 16 elements leaves the next part as well aligned as this one.
        let per_dispatch = elements_in(max_span, from.stride.max(to.stride), size);
        let per_dispatch = if per_dispatch > 16 { per_dispatch & !15 } else { per_dispatch };

        for part in Cut::in_order(vec![to.len], per_dispatch).boxes().filter(|_| to.len > 0) {
            let (from, to) = (from.slice(part[0].clone())?, to.slice(part[0].clone())?);
            let origin =
                if let Origin::Buffer(_) = origin { Origin::Buffer(&from) } else { origin };
            let is_dense = from.is_dense() && to.is_dense();
            let lines_up = match origin {
                Origin::Buffer(from) => from.offset % 16 == to.offset % 16,
                Origin::Value(_) => 16 % size == 0,
            };
            let is_aligned = (to.offset | to.span()).is_multiple_of(16);
            if !is_dense || !lines_up || !(is_aligned || to.span() >= MIN_VECTOR_BYTES) {
                self.dispatch_move(origin, 0, &to, false)?;
                continue;
            }
            let head = to.offset.next_multiple_of(16) - to.offset;
            let tail = to.span() - (to.span() - head) % 16;
            for (bytes, as_vectors) in
                [(0..head, false), (head..tail, true), (tail..to.span(), false)]
            {
                if !bytes.is_empty() {
                    let from = from.bytes().slice(bytes.clone())?;
                    let origin =
                        if let Origin::Buffer(_) = origin { Origin::Buffer(&from) } else { origin };
                    self.dispatch_move(origin, bytes.start, &to.bytes().slice(bytes)?, as_vectors)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn copy_group_size(&self) -> u32 {
        self.queue.capabilities().max_group_size.min(256)
    }

    /// One dispatch. A fill starts `phase` bytes into its repeated value.
    fn dispatch_move(
        &mut self,
        origin: Origin<'_>,
        phase: u64,
        to: &RawBuffer,
        as_vectors: bool,
    ) -> Result<()> {
        let (group_size, destination, size) =
            (self.copy_group_size(), to.covering(), to.element.size);
        let (mut arguments, mut has_gaps) = (Arguments::default(), !to.is_dense());
        let (source_start, source_stride) = match origin {
            Origin::Buffer(from) => {
                let source = from.covering();
                let start = source.local(from.offset);
                arguments.bind("source", source);
                has_gaps |= !from.is_dense();
                (start, from.stride)
            }
            Origin::Value(value) => {
                // Repeated until it fills whole words.
                let len = if as_vectors {
                    16
                } else {
                    value.len() * (4 >> value.len().trailing_zeros().min(2))
                };
                let phase = (phase % value.len() as u64) as usize;
                arguments.constants.extend(value.iter().cycle().skip(phase).take(len));
                (0, 0)
            }
        };
        let pattern_words = arguments.constants.len() as u32 / 4;
        let grain: u32 = if has_gaps && !size.is_multiple_of(4) { 1 } else { 4 };

        let group_bytes = u64::from(group_size) * if as_vectors { 32 } else { 16 };
        let params = Params::new(
            (to.offset % 4 + to.span()).div_ceil(group_bytes),
            self.queue.capabilities().max_groups,
        )
        .word("source_start", source_start)
        .word("source_stride", source_stride)
        .word("destination_start", destination.local(to.offset))
        .word("destination_stride", to.stride.min(u32::MAX.into()))
        .word("destination_end", destination.local(to.offset + to.span()))
        .word("element_bytes", size);
        arguments.bind("destination", destination);

        let (files, words) = if as_vectors {
            (wgsl::COPY_VECTORS, Words::Vectors)
        } else {
            (wgsl::COPY, Words::Plain)
        };
        let key = ("copy", as_vectors, pattern_words, has_gaps, grain);
        let pipeline = self.queue.pipeline(key, files, &|shader, kernel| {
            kernel.set("GROUP_SIZE", group_size);
            shader.reserve_constants(pattern_words);
            if pattern_words == 0 {
                kernel.import("source", shader.bind("source".into(), words.item(), false));
            }
            if as_vectors {
                kernel.set("FILLS", pattern_words > 0);
            } else {
                kernel.set("PATTERN_WORDS", pattern_words);
                kernel.set("HAS_GAPS", has_gaps);
                kernel.set("GRAIN", grain);
            }
            Ok(())
        })?;
        self.dispatch(pipeline, &params, arguments)
    }
}
