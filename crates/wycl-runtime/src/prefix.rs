use std::fmt;

use crate::layout::resolve_axes;
use crate::length::Length;
use crate::raw::Internal;
use crate::raw_array::RawArray;
use crate::{Accessible, Array, Buffer, Element, Pending, Result, View};

/// The first elements of a buffer or view, with their number on the device. It is a [`View`] that is sure to have such
/// a length, so nothing need be read back to learn how much a kernel or a selection has produced.
///
/// The number is read whenever the work runs, in a recorded plan too. What lies past it is never seen
/// and never written. A number past the capacity is cut to that, and sticks
/// [`LengthPastCapacity`](crate::Error::LengthPastCapacity) to the results.
///
/// ```
/// # use wycl_runtime::*;
/// # let queue = Queue::new().wait()?;
/// let (x, count) = (queue.upload(&[1.0f32, 2.0, f32::NAN])?, queue.upload(&[2u32])?);
/// assert_eq!(x.first(&count)?.download().wait()?.as_slice(), [1.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Prefix<T>(View<T>);

/// A [`Buffer`], a [`View`] or a [`Prefix`], which can be given a length that is on the device.
pub trait WithLength<T: Element>: Accessible<T> {
    /// The first elements along axis 0, as many as the one element of `count` says. That may be a slice of
    /// a larger buffer, such as the arguments of an indirect draw. It replaces any earlier length.
    ///
    /// # Errors
    /// As [`WithLength::first_along`].
    fn first(&self, count: &Buffer<u32>) -> Result<Prefix<T>> {
        self.first_along(0, count)
    }

    /// The same along `axis`, which counts from the end when negative.
    ///
    /// # Errors
    /// [`InvalidAxis`](crate::Error::InvalidAxis), [`WrongDevice`](crate::Error::WrongDevice),
    /// [`InvalidShape`](crate::Error::InvalidShape) unless `count` has one element, or
    /// [`LimitExceeded`](crate::Error::LimitExceeded) for an axis longer than `u32::MAX`.
    fn first_along(&self, axis: i32, count: &Buffer<u32>) -> Result<Prefix<T>> {
        let view = self.array().whole()?.clone();
        let axis = resolve_axes(&[axis], view.layout.shape.len())?[0];
        let length = Some(Length::of(&view, axis, count.raw())?);
        Ok(Prefix::from_raw(RawArray { view, length }))
    }
}

impl<T: Element> WithLength<T> for Buffer<T> {}
impl<T: Element> WithLength<T> for View<T> {}
impl<T: Element> WithLength<T> for Prefix<T> {}

impl<T: Element> Prefix<T> {
    fn length(&self) -> &Length {
        self.0.raw().length.as_ref().expect("a prefix has a length")
    }

    /// The most that the length can be.
    pub fn capacity(&self) -> u64 {
        self.0.shape()[self.length().axis]
    }

    /// The buffer of one element that holds the length, as [`Launch::range_from`](crate::Launch::range_from) takes it.
    ///
    /// # Errors
    /// Only those of any call that reaches the device.
    pub fn count(&self) -> Result<Buffer<u32>> {
        self.0.raw().whole().map(|_| Buffer::from_raw(self.length().count.clone()))
    }

    /// As [`View::as_view`].
    pub fn as_view(&self) -> Result<View<T>> {
        self.0.as_view()
    }

    /// As [`View::as_buffer`].
    pub fn as_buffer(&self) -> Result<Buffer<T>> {
        self.0.as_buffer()
    }

    /// As [`View::download`].
    pub fn download(&self) -> Pending<Array<T>> {
        self.0.download()
    }
}

impl<T> From<Prefix<T>> for View<T> {
    fn from(prefix: Prefix<T>) -> Self {
        prefix.0
    }
}

impl<T> From<&Prefix<T>> for View<T> {
    fn from(prefix: &Prefix<T>) -> Self {
        Self::from(&prefix.0)
    }
}

#[doc(hidden)]
impl<T> Internal for Prefix<T> {
    type Raw = RawArray;

    fn raw(&self) -> &RawArray {
        self.0.raw()
    }

    fn from_raw(raw: RawArray) -> Self {
        Self(View::from_raw(raw))
    }
}

impl<T> fmt::Debug for Prefix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Prefix").field(&self.0).finish()
    }
}
