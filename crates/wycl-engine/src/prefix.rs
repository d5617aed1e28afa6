use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use wycl_runtime::internal::{Internal, Job, RawView, resolve_axes, started};
use wycl_runtime::{Array, Buffer, Element, Pending, Queue, Result, View};

use crate::expression::computed;
use crate::length::Length;
use crate::source::{AsSource, RawSource};
use crate::{Expression, Source};

/// The first elements of a buffer or view, with their number on the device. It is a source for every
/// verb, so nothing need be read back to learn how much a kernel or a selection has produced.
///
/// The number is read whenever the work runs, in a recorded plan too. What lies past it is never seen
/// and never written. A number past the capacity is cut to that, and sticks
/// [`LengthPastCapacity`](wycl_runtime::Error::LengthPastCapacity) to the results.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let (x, count) = (queue.upload(&[1.0f32, 2.0, f32::NAN])?, queue.upload(&[2u32])?);
/// let known = x.first(&count)?;
/// assert_eq!(known.reduce(Sum).wait()?, 3.0);
/// assert_eq!(known.download().wait()?.as_slice(), [1.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Prefix<T> {
    view: View<T>,
    length: Length,
    /// The new outputs of this length that may have another buffer's old contents past it. They are cleared only
    /// once those could be seen, or the length could change, since that may take longer than the selection did.
    leftovers: Arc<Mutex<Vec<RawView>>>,
}

/// A [`Buffer`] or a [`View`], which can be given a length that is on the device.
pub trait WithLength<T: Element>: AsSource<T> {
    /// The first elements along axis 0, as many as the one element of `count` says. That may be a slice of
    /// a larger buffer, such as the arguments of an indirect draw.
    ///
    /// # Errors
    /// As [`WithLength::first_along`].
    fn first(&self, count: &Buffer<u32>) -> Result<Prefix<T>> {
        self.first_along(0, count)
    }

    /// The same along `axis`, which counts from the end when negative.
    ///
    /// # Errors
    /// [`InvalidAxis`](wycl_runtime::Error::InvalidAxis), [`WrongDevice`](wycl_runtime::Error::WrongDevice),
    /// [`InvalidShape`](wycl_runtime::Error::InvalidShape) unless `count` has one element, or
    /// [`LimitExceeded`](wycl_runtime::Error::LimitExceeded) for an axis longer than `u32::MAX`.
    fn first_along(&self, axis: i32, count: &Buffer<u32>) -> Result<Prefix<T>> {
        let view = self.source()?.views.remove(0);
        let length =
            Length::of(&view, resolve_axes(&[axis], view.layout.shape.len())?[0], count.raw())?;
        Ok(prefix_of(view, length, false))
    }
}

impl<T: Element> WithLength<T> for Buffer<T> {}
impl<T: Element> WithLength<T> for View<T> {}

/// The caller knows that the element types agree, and whether the view `has_leftovers` past the length.
pub fn prefix_of<T>(view: RawView, length: Length, has_leftovers: bool) -> Prefix<T> {
    let leftovers = Arc::new(Vec::from_iter(has_leftovers.then(|| view.clone())).into());
    Prefix { view: View::from_raw(view), length, leftovers }
}

/// The same for two `views` with one length.
pub fn prefixes_of<A, B>(
    views: [RawView; 2],
    length: Length,
    have_leftovers: [bool; 2],
) -> (Prefix<A>, Prefix<B>) {
    let unclean = views.iter().zip(have_leftovers).filter(|(_, has)| *has);
    let leftovers = Arc::new(Mutex::new(unclean.map(|(view, _)| view.clone()).collect()));
    let [first, second] = views;
    (
        Prefix {
            view: View::from_raw(first),
            length: length.clone(),
            leftovers: Arc::clone(&leftovers),
        },
        Prefix { view: View::from_raw(second), length, leftovers },
    )
}

impl<T: Element> Prefix<T> {
    /// The most that the length can be.
    pub fn capacity(&self) -> u64 {
        self.view.shape()[self.length.axis]
    }

    /// The buffer of one element that holds the length, as [`Launch::range_from`](wycl_runtime::Launch::range_from) takes it.
    ///
    /// # Errors
    /// Only those of any call that reaches the device.
    pub fn count(&self) -> Result<Buffer<u32>> {
        self.clear_leftovers().map(|()| Buffer::from_raw(self.length.count.clone()))
    }

    /// All of its memory, up to the capacity. A new selection has zeros past its length.
    ///
    /// # Errors
    /// As [`Prefix::count`].
    pub fn as_view(&self) -> Result<View<T>> {
        self.clear_leftovers().map(|()| self.view.clone())
    }

    /// The same as a buffer, for use in a kernel.
    ///
    /// # Errors
    /// As [`Prefix::count`] and [`View::as_buffer`].
    pub fn as_buffer(&self) -> Result<Buffer<T>> {
        self.as_view()?.as_buffer()
    }

    /// Copies the elements before the length, as they are after all earlier work, to the host.
    ///
    /// # Errors
    /// A late error of the work that wrote them, or [`LengthPastCapacity`](wycl_runtime::Error::LengthPastCapacity).
    pub fn download(&self) -> Pending<Array<T>> {
        started(self.source().and_then(|source| source.download()))
    }

    /// What lies past the length is a prefix too, of each view backwards.
    fn clear_leftovers(&self) -> Result<()> {
        let mut leftovers = self.leftovers.lock().unwrap_or_else(PoisonError::into_inner);
        if leftovers.is_empty() {
            return Ok(());
        }
        let (queue, axis, word) = (self.view.queue(), self.length.axis, u32::element_type);
        let mut job = Job::new(queue);
        let (rest, capacity) = (job.scratch(word(), 1)?, job.word(self.capacity() as u32)?);
        let count = self.length.count.flat().into();
        computed("capacity - x", word(), &[("x", &count), ("capacity", &capacity.into())])?
            .store(&mut job, &rest.flat())?;
        for view in leftovers.iter() {
            let zeros = Expression::<bool>::of_type(queue, "Value()", view.element.clone());
            let mut zeros = zeros.broadcast(&view.layout.shape).source()?;
            zeros.length = Some(Length::trusted(rest.clone(), axis));
            let layout = view.layout.slice(axis, 0..self.capacity(), -1)?;
            zeros.store(&mut job, &RawView { layout, ..view.clone() })?;
        }
        job.run().map(|_| leftovers.clear())
    }
}

/// The view and the length of a `prefix` that a call will write both of.
pub fn as_output<T: Element>(prefix: &Prefix<T>) -> Result<RawSource> {
    prefix.clear_leftovers()?;
    prefix.source()
}

impl<T: Element> Source<T> for Prefix<T> {}

#[doc(hidden)]
impl<T> AsSource<T> for Prefix<T> {
    fn own_queue(&self) -> &Queue {
        &self.view.raw().queue
    }

    fn source(&self) -> Result<RawSource> {
        Ok(RawSource { length: Some(self.length.clone()), ..self.view.raw().clone().into() })
    }
}

impl<T> fmt::Debug for Prefix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefix").field("of", &self.view).field("axis", &self.length.axis).finish()
    }
}
