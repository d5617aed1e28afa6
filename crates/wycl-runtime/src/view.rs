use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::array::array_of;
use crate::element::{Element, try_decode, with_room};
use crate::error::check_limit;
use crate::gpu::Job;
use crate::layout::{Layout, resolve_axes, resolve_range};
use crate::pending::started;
use crate::raw::{Internal, RawBuffer, RawView};
use crate::{Array, Buffer, Error, Order, Pending, Queue, Result};

/// A buffer's elements, or a texture's texels, under a shape and strides, up to rank 8. Changing
/// those copies nothing.
///
/// Axes count from 0, or from the end when negative. One that does not exist gives
/// [`Error::InvalidAxis`].
#[derive(Clone)]
#[must_use]
pub struct View<T>(RawView, PhantomData<T>);

impl<T: Element> View<T> {
    /// Each axis's length.
    pub fn shape(&self) -> &[u64] {
        &self.0.layout.shape
    }

    /// The queue that it belongs to.
    pub fn queue(&self) -> &Queue {
        &self.0.queue
    }

    /// The same elements, in row-major order, under another shape.
    ///
    /// # Errors
    /// [`Error::InvalidView`] if the counts differ, or where NumPy would have to copy.
    pub fn reshape(&self, shape: impl AsRef<[u64]>) -> Result<Self> {
        Ok(self.with(self.0.layout.reshape(shape.as_ref())?))
    }

    /// The view whose axis `i` is this one's `axes[i]`.
    ///
    /// # Errors
    /// [`Error::RepeatedAxis`], or [`Error::InvalidView`] if an axis is left out.
    pub fn permute(&self, axes: impl AsRef<[i32]>) -> Result<Self> {
        let axes = resolve_axes(axes.as_ref(), self.shape().len())?;
        if axes.len() != self.shape().len() {
            let cause = format!("the permutation {axes:?} leaves out an axis");
            return Err(Error::InvalidView { shape: self.shape().to_vec(), cause });
        }
        Ok(self.with(self.0.layout.select(&axes)))
    }

    /// The view with its axes in reverse order.
    pub fn transpose(&self) -> Self {
        self.with(self.0.layout.select(&(0..self.shape().len()).rev().collect::<Vec<_>>()))
    }

    /// Only `range` along `axis`.
    ///
    /// # Errors
    /// [`Error::OutOfRange`].
    pub fn slice(&self, axis: i32, range: impl RangeBounds<u64>) -> Result<Self> {
        self.slice_by(axis, range, 1)
    }

    /// Every `step`th element of `range` along `axis`. A negative step starts from the range's
    /// last element.
    ///
    /// # Errors
    /// [`Error::OutOfRange`], or [`Error::InvalidView`] for a step of 0.
    pub fn slice_by(&self, axis: i32, range: impl RangeBounds<u64>, step: i64) -> Result<Self> {
        let axis = resolve_axes(&[axis], self.shape().len())?[0];
        let range = resolve_range(range, self.shape()[axis])?;
        Ok(self.with(self.0.layout.slice(axis, range, step)?))
    }

    /// The view with `axis` backwards.
    ///
    /// # Errors
    /// [`Error::InvalidAxis`].
    pub fn reverse(&self, axis: i32) -> Result<Self> {
        self.slice_by(axis, .., -1)
    }

    /// The view repeated to `shape`, by NumPy's rules.
    ///
    /// # Errors
    /// [`Error::InvalidView`] if it does not broadcast.
    pub fn broadcast(&self, shape: impl AsRef<[u64]>) -> Result<Self> {
        Ok(self.with(self.0.layout.broadcast(shape.as_ref())?))
    }

    /// The elements in row-major order as a buffer, for use in a kernel.
    ///
    /// # Errors
    /// [`Error::InvalidView`] unless they lie evenly spaced and ascending, as a reduction's do, and
    /// for a texture.
    pub fn as_buffer(&self) -> Result<Buffer<T>> {
        self.0.check_is_buffer()?;
        let RawView { queue, storage, element, layout } = self.0.clone();
        let (len, size) = (layout.count(), u64::from(element.size));
        let stride = if len > 1 { layout.reshape(&[len])?.strides[0] } else { size as i64 };
        let stride =
            u64::try_from(stride).ok().filter(|&stride| stride >= size).ok_or_else(|| {
                Error::InvalidView { shape: vec![len], cause: "the elements do not ascend".into() }
            })?;
        let offset = layout.span(element.size).start;
        Ok(Buffer::from_raw(RawBuffer { queue, storage, element, offset, stride, len }))
    }

    /// Copies the elements to the host. Of a buffer, all memory from the lowest to the highest is
    /// transferred.
    ///
    /// # Errors
    /// As [`Buffer::download`]; [`Error::LimitExceeded`] for a broadcast larger than a buffer.
    pub fn download(&self) -> Pending<Array<T>> {
        started(self.start_download())
    }

    fn start_download(&self) -> Result<Pending<Array<T>>> {
        let RawView { queue, storage, element, layout } = self.0.clone();
        let span = layout.span(element.size);
        let (offset, len, size) = (span.start, span.end - span.start, element.size);
        let bytes = layout.count().saturating_mul(size.into());
        check_limit("bytes in a download", bytes, queue.capabilities().max_buffer_bytes)?;
        if let Some(ty) = storage.texture_type() {
            let mut job = Job::new(&queue);
            let copy = job.copy_texels(&self.0, ty)?;
            return job.run_and_download(&copy, move |bytes| {
                Ok(array_of(layout.shape, try_decode(bytes)?))
            });
        }
        let covering =
            RawBuffer { queue, storage, element: u8::element_type(), offset, stride: 1, len };
        let mut job = Job::new(&covering.queue);
        job.reads(&self.0, None);
        job.run_and_download(&covering, move |bytes| {
            let dense = Layout::dense(&layout.shape, Order::RowMajor, size.into());
            let read = |index| T::read_bytes(&bytes[(layout.address(index) - offset) as usize..]);
            let values = match dense.strides == layout.strides {
                true => try_decode(bytes)?,
                false => {
                    let mut values = with_room(layout.count())?;
                    values.extend((0..layout.count()).map(read));
                    values
                }
            };
            Ok(array_of(layout.shape, values))
        })
    }

    fn with(&self, layout: Layout) -> Self {
        Self::from_raw(RawView { layout, ..self.0.clone() })
    }
}

/// Where results of type `T` can be written: a [`Buffer`] or a [`View`] of them, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "the result has the type `{T}`, and cannot be written to `{Self}`",
    label = "this must be a buffer or view of `{T}`",
    note = "`Sum` and `Product` of integers give 64 bits; for a sum of the elements' own type, use `WrappingSum`",
    note = "sums and statistics of `f16` and `bf16` give `f32`, and the `Mean` of integers gives `f64`",
    note = "`ArgMax` gives an `Extremum`; use `ArgMax.index_only().as_u32()` for a `u32`"
)]
pub trait Place<T>: Into<View<T>> {}

#[diagnostic::do_not_recommend]
impl<T, V: Into<View<T>>> Place<T> for V {}

impl<T> From<&Buffer<T>> for View<T> {
    fn from(buffer: &Buffer<T>) -> Self {
        Self::from_raw(buffer.raw().flat())
    }
}

impl<T> From<Buffer<T>> for View<T> {
    fn from(buffer: Buffer<T>) -> Self {
        Self::from(&buffer)
    }
}

impl<T> From<&Self> for View<T> {
    fn from(view: &Self) -> Self {
        Self::from_raw(view.0.clone())
    }
}

#[doc(hidden)]
impl<T> Internal for View<T> {
    type Raw = RawView;

    fn raw(&self) -> &RawView {
        &self.0
    }

    fn from_raw(raw: RawView) -> Self {
        Self(raw, PhantomData)
    }
}

impl<T> fmt::Debug for View<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View<{}> of {:?}", self.0.element, self.0.layout.shape)
    }
}
