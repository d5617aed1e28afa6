//! A length on the device.

use std::sync::Arc;

use crate::error::check_limit;
use crate::gpu::{Arguments, Binding, Bound, Job, Params};
use crate::pending::{MaybeSend, MaybeSync};
use crate::raw::{RawBuffer, RawView, Runtime};
use crate::wgsl::{Scope, Shader};
use crate::{Element, Error, Result};

/// A `u32` on the device, which says how much of one axis counts.
///
/// Kernels take only a *checked* one: a job's own word, which is within the capacity and which nothing else changes.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Length {
    pub count: RawBuffer,
    pub axis: usize,
    /// Whether a selection found it, so that the elements no longer lie where they did.
    pub is_selected: bool,
    pub leftovers: Option<Arc<dyn Leftovers>>,
}

/// Another buffer's old contents, past the length of new results. They are cleared only once they could be seen, or
/// the length could change, since that may take longer than the results did.
pub trait Leftovers: MaybeSend + MaybeSync {
    /// Does nothing the second time.
    fn clear(&self) -> Result<()>;
}

/// What becomes of a length on its way to another word.
#[derive(Clone, Copy)]
pub enum Copying<'a> {
    /// Nothing.
    Plain,
    /// It is cut to this capacity. A longer one is a late error.
    Within(u64),
    /// It must equal this checked length. If it does not, the lesser is copied, which is a late error too.
    Equal(&'a RawBuffer),
    /// It becomes that of the slice from the first place up to the second.
    Sliced(u64, u64),
    /// It is multiplied by this.
    Times(u64),
}

impl Length {
    /// The length of `axis` in `view`, if `count` is fit to hold it.
    pub fn of(view: &RawView, axis: usize, count: &RawBuffer) -> Result<Self> {
        view.queue.check_owns(&count.queue)?;
        if count.len != 1 {
            return Err(Error::shape("the length", &[1], &[count.len]));
        }
        let what = "the capacity of a length on the device";
        check_limit(what, view.layout.shape[axis], u32::MAX.into())?;
        Ok(Self::in_word(count.clone(), axis))
    }

    /// The same with no check.
    pub fn in_word(count: RawBuffer, axis: usize) -> Self {
        Self { count, axis, is_selected: false, leftovers: None }
    }

    /// The same length, for another `axis` of another shape.
    pub fn along(&self, axis: usize) -> Self {
        Self { axis, ..self.clone() }
    }

    /// Whether both lie in the same word.
    pub fn is(&self, other: &Self) -> bool {
        self.count.storage.aliases(&other.count.storage) && self.count.offset == other.count.offset
    }

    /// Appends a copy to a word of the job's own.
    pub fn copied(&self, job: &mut Job, how: Copying<'_>) -> Result<Self> {
        let count = job.scratch(u32::element_type(), 1)?;
        job.copy_length(&self.count, &count, how).map(|()| Self::in_word(count, self.axis))
    }

    /// The length that the rest of `job` reads.
    pub fn checked(&self, job: &mut Job, capacity: u64) -> Result<Self> {
        self.copied(job, Copying::Within(capacity))
    }

    /// The length of all elements of `shape` in a row, where this checked one limits their slowest axis.
    pub fn flattened(&self, job: &mut Job, shape: &[u64]) -> Result<Self> {
        let what = "the capacity of a length on the device";
        check_limit(what, shape.iter().product(), u32::MAX.into())?;
        match if shape.contains(&0) { 0 } else { shape[self.axis + 1..].iter().product() } {
            1 => Ok(self.along(0)),
            each => self.along(0).copied(job, Copying::Times(each)),
        }
    }

    /// What a checked `length` leaves of a view that a job reads or writes.
    pub fn bound(length: Option<&Self>) -> Bound<'_> {
        length.map(|length| (&length.count, length.axis))
    }

    /// Declares in `kernel` what `stubs/length.wgsl` stands for.
    pub fn declare(length: Option<&Self>, shader: &mut Shader, kernel: &mut Scope<'_>) {
        kernel.set("HAS_LENGTH", length.is_some());
        if length.is_some() {
            let buffer = shader.bind("length".into(), "u32", false);
            kernel.push(["fn device_length() -> u32 { return ", &buffer, "[0]; }"].concat());
        }
    }

    /// Binds what that declared, for a checked length.
    pub fn bind(&self, arguments: &mut Arguments) {
        arguments.bind("length", self.count.covering());
    }
}

impl Job {
    /// Appends a copy of one `u32`.
    pub fn copy_length(
        &mut self,
        from: &RawBuffer,
        to: &RawBuffer,
        how: Copying<'_>,
    ) -> Result<()> {
        let (less, capacity) = match how {
            Copying::Within(capacity) => (0, capacity),
            Copying::Sliced(start, end) => (start, end),
            _ => (0, u64::MAX),
        };
        let may_overflow = matches!(how, Copying::Within(_));
        let factor = if let Copying::Times(factor) = how { factor } else { 1 };
        let equal = if let Copying::Equal(word) = how { Some(word) } else { None };
        let build = |shader: &mut Shader, kernel: &mut Scope<'static>| {
            kernel.set("MAY_OVERFLOW", may_overflow);
            let other = equal.map(|word| Length::in_word(word.clone(), 0));
            Length::declare(other.as_ref(), shader, kernel);
            Ok(())
        };
        let key = ("length", may_overflow, equal.is_some());
        let pipeline = self.queue().pipeline(key, wycl_shaders::runtime::LENGTH, &build)?;
        let (mut params, mut arguments) = (Params::new(1, 1), Arguments::default());
        for (name, at, word) in [("given", "given_at", from), ("cut", "cut_at", to)] {
            let binding = Binding::covering(&word.storage, word.offset..word.offset + 4);
            params = params.word(at, binding.local(word.offset) / 4);
            arguments.bind(name, binding);
        }
        equal.iter().for_each(|word| arguments.bind("length", word.covering()));
        self.reads(&from.flat(), None);
        self.overwrites(&to.flat(), None);
        let params = params.word("capacity", capacity.min(u32::MAX.into()));
        let params = params.word("less", less).word("factor", factor);
        self.dispatch(pipeline, &params, arguments)
    }
}
