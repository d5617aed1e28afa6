//! A length on the device, as kernels and their planners see it.

use wycl_runtime::internal::{
    Arguments, Binding, Bound, Internal, Job, Params, RawBuffer, RawView, Runtime, Scope, Shader,
    array_of, check_limit, pending,
};
use wycl_runtime::{Array, Element, Error, Pending, Result, View};

use crate::expression::computed;

/// A `u32` on the device, which says how much of one axis of a source is there.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Length {
    pub count: RawBuffer,
    pub axis: usize,
    /// Called through here, so that a program with no such length links none of its code. It is gone
    /// once `count` is a job's own copy.
    check: Option<Check>,
}

type Check = fn(&mut Job, &RawBuffer, u64) -> Result<RawBuffer>;

impl Length {
    /// The length of `axis` in `view`, if `count` is fit to hold it.
    pub fn of(view: &RawView, axis: usize, count: &RawBuffer) -> Result<Self> {
        view.queue.check_owns(&count.queue)?;
        if count.len != 1 {
            let (input, expected, found) = ("the length".into(), vec![1], vec![count.len]);
            return Err(Error::InvalidShape { input, expected, found });
        }
        let what = "the capacity of a length on the device";
        check_limit(what, view.layout.shape[axis], u32::MAX.into())?;
        Ok(Self { count: count.clone(), axis, check: Some(checked_copy) })
    }

    /// One that a job has written itself, and knows to be within its capacity.
    pub fn trusted(count: RawBuffer, axis: usize) -> Self {
        Self { count, axis, check: None }
    }

    /// The one length of two sources that go together, both given for their common shape.
    pub fn common(first: Option<Self>, second: Option<Self>) -> Result<Option<Self>> {
        let differ = |(a, b): (&Self, &Self)| {
            !a.count.storage.aliases(&b.count.storage)
                || (a.count.offset, a.axis) != (b.count.offset, b.axis)
        };
        let lengths = 1 + u64::from(first.as_ref().zip(second.as_ref()).is_some_and(differ));
        check_limit("different lengths on the device in one call", lengths, 1)?;
        Ok(first.or(second))
    }

    /// The same length, for another `axis` of another shape.
    pub fn along(&self, axis: usize) -> Self {
        Self { axis, ..self.clone() }
    }

    /// The length that the rest of `job` reads: it is within `capacity`, and nothing else can change it.
    pub fn checked(&self, job: &mut Job, capacity: u64) -> Result<Self> {
        let count =
            self.check.map_or(Ok(self.count.clone()), |check| check(job, &self.count, capacity))?;
        Ok(Self::trusted(count, self.axis))
    }

    /// The elements of a flattened source, where this checked length counts slices of `each`.
    pub fn times(&self, job: &mut Job, each: u64) -> Result<Self> {
        if each == 1 {
            return Ok(self.along(0));
        }
        let (elements, factor) = (job.scratch(u32::element_type(), 1)?, job.word(each as u32)?);
        computed(
            "x * factor",
            u32::element_type(),
            &[("x", &self.count.flat().into()), ("factor", &factor.into())],
        )?
        .store(job, &elements.flat())?;
        Ok(Self::trusted(elements, 0))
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
        arguments.bind("length", Binding::covering(&self.count.storage, 0..4));
    }

    /// Downloads as much of `view`, which no one else can write, as this length says.
    pub fn download<T: Element>(&self, view: RawView) -> Pending<Array<T>> {
        let (count, view) = (self.count.download(u32::read_bytes), View::<T>::from_raw(view));
        let axis = self.axis;
        pending(async move {
            let (mut shape, count) = (view.shape().to_vec(), u64::from(count.await?));
            // Late errors stick to elements, so one is fetched even if none is wanted.
            let fetched =
                view.slice(axis as i32, ..count.max(1).min(shape[axis]))?.download().await?;
            shape[axis] = count;
            Ok(if count == 0 { array_of(shape, vec![]) } else { fetched })
        })
    }
}

fn checked_copy(job: &mut Job, count: &RawBuffer, capacity: u64) -> Result<RawBuffer> {
    let copy = job.scratch(u32::element_type(), 1)?;
    copy_length(job, count, &copy, Some(capacity)).map(|()| copy)
}

/// Appends a copy of one `u32`. Past a `capacity` it is cut to that, which is a late error.
pub fn copy_length(
    job: &mut Job,
    given: &RawBuffer,
    cut: &RawBuffer,
    capacity: Option<u64>,
) -> Result<()> {
    let (key, files) = (("length", capacity.is_some()), wycl_shaders::runtime::LENGTH);
    let pipeline = job.queue().pipeline(key, files, &|_, kernel| {
        kernel.set("MAY_OVERFLOW", capacity.is_some());
        Ok(())
    })?;
    let (mut params, mut arguments) = (Params::new(1, 1), Arguments::default());
    for (name, at, word) in [("given", "given_at", given), ("cut", "cut_at", cut)] {
        let binding = Binding::covering(&word.storage, word.offset..word.offset + 4);
        params = params.word(at, binding.local(word.offset) / 4);
        arguments.bind(name, binding);
    }
    job.reads(&given.flat(), None);
    job.overwrites(&cut.flat(), None);
    job.dispatch(pipeline, &params.word("capacity", capacity.unwrap_or(u64::MAX)), arguments)
}
