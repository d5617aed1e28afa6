use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

use crate::array::decoded;
use crate::origin::{Origin, blaming};
use crate::pending::started;
use crate::raw::Internal;
use crate::raw_array::{Change, RawArray};
use crate::{Array, Buffer, Element, Pending, Prefix, Queue, Result};

/// A buffer's elements, or a texture's texels, under a shape and strides, up to rank 8. Changing
/// those copies nothing.
///
/// Axes count from 0, or from the end when negative. One that does not exist gives
/// [`Error::InvalidAxis`](crate::Error::InvalidAxis).
///
/// The results of a source with [a length on the device](Prefix) keep that length. Their shape has the capacity, and a
/// change that would lose the length gives [`Error::InvalidView`](crate::Error::InvalidView).
#[derive(Clone)]
#[must_use]
pub struct View<T>(RawArray, PhantomData<T>);

impl<T: Element> View<T> {
    /// Each axis's length.
    pub fn shape(&self) -> &[u64] {
        &self.0.view.layout.shape
    }

    /// The queue that it belongs to.
    pub fn queue(&self) -> &Queue {
        &self.0.view.queue
    }

    /// The same elements, in row-major order, under another shape.
    ///
    /// # Errors
    /// [`Error::InvalidView`](crate::Error::InvalidView) if the counts differ, or where NumPy would have to copy.
    #[track_caller]
    pub fn reshape(&self, shape: impl AsRef<[u64]>) -> Result<Self> {
        self.changed("reshape", Change::Reshape(shape.as_ref().to_vec()))
    }

    /// The view whose axis `i` is this one's `axes[i]`.
    ///
    /// # Errors
    /// [`Error::RepeatedAxis`](crate::Error::RepeatedAxis), or [`Error::InvalidView`](crate::Error::InvalidView) if an axis is left out.
    #[track_caller]
    pub fn permute(&self, axes: impl AsRef<[i32]>) -> Result<Self> {
        self.changed("permute", Change::Permute(axes.as_ref().to_vec()))
    }

    /// The view with its axes in reverse order.
    pub fn transpose(&self) -> Self {
        self.changed("transpose", Change::Transpose).expect("every axis has a place")
    }

    /// Only `range` along `axis`.
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange).
    #[track_caller]
    pub fn slice(&self, axis: i32, range: impl RangeBounds<u64>) -> Result<Self> {
        self.changed("slice", Change::slice(axis, range, 1))
    }

    /// Every `step`th element of `range` along `axis`. A negative step starts from the range's
    /// last element.
    ///
    /// # Errors
    /// [`Error::OutOfRange`](crate::Error::OutOfRange), or [`Error::InvalidView`](crate::Error::InvalidView) for a step of 0.
    #[track_caller]
    pub fn slice_by(&self, axis: i32, range: impl RangeBounds<u64>, step: i64) -> Result<Self> {
        self.changed("slice_by", Change::slice(axis, range, step))
    }

    /// The view with `axis` backwards.
    ///
    /// # Errors
    /// [`Error::InvalidAxis`](crate::Error::InvalidAxis).
    #[track_caller]
    pub fn reverse(&self, axis: i32) -> Result<Self> {
        self.changed("reverse", Change::slice(axis, .., -1))
    }

    /// The view repeated to `shape`, by NumPy's rules.
    ///
    /// # Errors
    /// [`Error::InvalidView`](crate::Error::InvalidView) if it does not broadcast.
    #[track_caller]
    pub fn broadcast(&self, shape: impl AsRef<[u64]>) -> Result<Self> {
        self.changed("broadcast", Change::Broadcast(shape.as_ref().to_vec()))
    }

    /// The same as a [`Prefix`], if it has a length on the device.
    pub fn as_prefix(&self) -> Option<Prefix<T>> {
        self.0.length.is_some().then(|| Prefix::from_raw(self.0.clone()))
    }

    /// All of its memory, with no length on the device. New results have zeros past theirs.
    ///
    /// # Errors
    /// Only those of any call that reaches the device.
    pub fn as_view(&self) -> Result<Self> {
        Ok(Self::from_raw(self.0.whole()?.clone().into()))
    }

    /// The same as a buffer, in row-major order.
    ///
    /// # Errors
    /// [`Error::InvalidView`](crate::Error::InvalidView) unless they lie evenly spaced and ascending, as a reduction's do, and
    /// for a texture.
    pub fn as_buffer(&self) -> Result<Buffer<T>> {
        self.0.whole()?.as_buffer().map(Buffer::from_raw)
    }

    /// Copies the elements to the host, up to any length on the device. Of a buffer, all memory from the lowest to
    /// the highest is transferred.
    ///
    /// # Errors
    /// As [`Buffer::download`]; [`Error::LimitExceeded`](crate::Error::LimitExceeded) for a broadcast larger than a buffer.
    pub fn download(&self) -> Pending<Array<T>> {
        started(self.0.download(decoded))
    }

    #[track_caller]
    fn changed(&self, method: &'static str, change: Change) -> Result<Self> {
        Ok(Self::from_raw(blaming(Origin::of(method), || Ok(self.0.changed(&change)?))?))
    }
}

/// What a kernel's accessor can be on: a [`Buffer`], a [`Prefix`], or a [`View`] that [could be a buffer](View::as_buffer).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not memory on the device with elements of `{T}`",
    note = "`to_device` stores the results of a call or an expression"
)]
pub trait Accessible<T> {
    #[doc(hidden)]
    fn array(&self) -> RawArray;
}

impl<T> Accessible<T> for Buffer<T> {
    fn array(&self) -> RawArray {
        self.raw().flat().into()
    }
}

impl<T> Accessible<T> for View<T> {
    fn array(&self) -> RawArray {
        self.0.clone()
    }
}

impl<T> Accessible<T> for Prefix<T> {
    fn array(&self) -> RawArray {
        self.raw().clone()
    }
}

#[diagnostic::do_not_recommend]
impl<T, D: Deref<Target: Accessible<T>>> Accessible<T> for D {
    fn array(&self) -> RawArray {
        self.deref().array()
    }
}

/// Where results of type `T` can be written: a [`Buffer`], a [`View`] or a [`Prefix`] of them, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "the result has the type `{T}`, and cannot be written to `{Self}`",
    label = "this must be a buffer, view or prefix of `{T}`",
    note = "`Sum` and `Product` of integers give 64 bits; for a sum of the elements' own type, use `WrappingSum`",
    note = "sums and statistics of `f16` and `bf16` give `f32`, and the `Mean` of integers gives `f64`",
    note = "`ArgMax` gives an `Extremum`; use `ArgMax.index_only().as_u32()` for a `u32`"
)]
pub trait Place<T>: Into<View<T>> {}

#[diagnostic::do_not_recommend]
impl<T, V: Into<View<T>>> Place<T> for V {}

/// The untyped form of `place`.
pub fn raw_place<T>(place: impl Place<T>) -> RawArray {
    place.into().0
}

impl<T> From<&Buffer<T>> for View<T> {
    fn from(buffer: &Buffer<T>) -> Self {
        Self::from_raw(buffer.array())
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
    type Raw = RawArray;

    fn raw(&self) -> &RawArray {
        &self.0
    }

    fn from_raw(raw: RawArray) -> Self {
        Self(raw, PhantomData)
    }
}

impl<T> fmt::Debug for View<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let up_to = if self.0.length.is_some() { "up to " } else { "" };
        write!(f, "View<{}> of {up_to}{:?}", self.0.view.element, self.0.view.layout.shape)
    }
}
