use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::element::{encode, try_decode};
use crate::gpu::{Job, WRITE_CHUNK_BYTES};
use crate::layout::Layout;
use crate::pending::started;
use crate::raw::{Internal, RawBuffer, Runtime};
use crate::{Download, Element, Error, Event, Order, Pending, Plan, Queue, Result, View};

/// A run of elements on a device. Clones and slices share the memory, which lives until the
/// last of them is dropped.
///
/// Besides the errors listed, any call that reaches the device can give
/// [`Error::DeviceLost`] or [`Error::OutOfMemory`].
///
/// Elements keep their type:
/// ```compile_fail,E0308
/// fn mix(x: &wycl_runtime::Buffer<f32>) { x.write(&[1u32]); }
/// ```
#[derive(Clone)]
pub struct Buffer<T>(RawBuffer, PhantomData<T>);

impl<T: Element> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// The queue that made this buffer.
    pub fn queue(&self) -> &Queue {
        &self.0.queue
    }

    /// Part of this buffer, from any element, with no copy.
    ///
    /// # Errors
    /// [`Error::OutOfRange`].
    pub fn slice(&self, range: impl RangeBounds<u64>) -> Result<Self> {
        self.0.slice(range).map(Self::from_raw)
    }

    /// Copies the elements, as they are after all earlier work, to the host.
    ///
    /// # Errors
    /// A late error of the work that wrote them.
    pub fn download(&self) -> Pending<Vec<T>> {
        started(self.0.reading().run_and_download(&self.0, try_decode))
    }

    /// As [`Buffer::download`], but into `values`. For large buffers that is much faster, because
    /// no new memory has to be paged in.
    ///
    /// # Errors
    /// [`Error::InvalidShape`] if the lengths differ, or a late error of the work that wrote the
    /// elements. Either leaves `values` as it was.
    pub fn download_into<'a>(&self, values: &'a mut [T]) -> Download<'a> {
        Download::start(self.check_len(values.len() as u64).map(|()| &self.0), values)
    }

    /// Overwrites the elements with `values`.
    ///
    /// # Errors
    /// [`Error::InvalidShape`] if the lengths differ.
    pub fn write(&self, values: &[T]) -> Result<Event> {
        self.check_len(values.len() as u64)?;
        self.0.write_chunks(&mut encoded_chunks(values))
    }

    /// Sets every element to `value`.
    ///
    /// # Errors
    /// Only those of any call.
    pub fn fill(&self, value: T) -> Result<Event> {
        self.0.filling(&encode(&[value]))?.run()
    }

    /// Prepares [`Buffer::fill`], to run or record it many times.
    ///
    /// # Errors
    /// Only those of any call.
    pub fn prepare_fill(&self, value: T) -> Result<Plan> {
        self.0.filling(&encode(&[value]))?.prepare()
    }

    /// Overwrites the elements with those of `source`, which may overlap them.
    ///
    /// # Errors
    /// [`Error::InvalidShape`] if the lengths differ, or [`Error::WrongDevice`].
    pub fn copy_from(&self, source: &Self) -> Result<Event> {
        self.copying_from(source)?.run()
    }

    /// Prepares [`Buffer::copy_from`], to run or record it many times.
    ///
    /// # Errors
    /// As [`Buffer::copy_from`].
    pub fn prepare_copy_from(&self, source: &Self) -> Result<Plan> {
        self.copying_from(source)?.prepare()
    }

    fn copying_from(&self, source: &Self) -> Result<Job> {
        self.queue().check_owns(source.queue())?;
        self.check_len(source.len())?;
        self.0.copying_from(&source.0)
    }

    /// The elements as a row-major array.
    ///
    /// # Errors
    /// [`Error::InvalidView`] unless `shape` has exactly this many elements;
    /// [`Error::LimitExceeded`] above rank 8.
    pub fn view(&self, shape: impl AsRef<[u64]>) -> Result<View<T>> {
        self.view_in(shape, Order::RowMajor)
    }

    /// The elements as an array in the given order.
    ///
    /// # Errors
    /// As [`Buffer::view`].
    pub fn view_in(&self, shape: impl AsRef<[u64]>, order: Order) -> Result<View<T>> {
        Ok(View::from_raw(self.0.view(shape.as_ref(), order)?.into()))
    }

    /// An array that starts at element `offset`, with `strides` in elements. Strides may be
    /// zero or negative.
    ///
    /// # Errors
    /// [`Error::InvalidView`] if it reaches outside this buffer; [`Error::LimitExceeded`] above rank 8.
    pub fn view_strided(
        &self,
        offset: u64,
        shape: impl AsRef<[u64]>,
        strides: impl AsRef<[i64]>,
    ) -> Result<View<T>> {
        let layout =
            Layout::strided(offset, shape.as_ref(), strides.as_ref(), self.len(), self.0.stride)?;
        Ok(View::from_raw(self.0.with_layout(layout).into()))
    }

    /// The same memory as arrays of `N` neighbouring elements, with no copy.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let points = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?.as_arrays::<2>()?;
    /// assert_eq!(points.download().wait()?, [[1.0, 2.0], [3.0, 4.0]]);
    /// assert_eq!(points.as_flattened()?.len(), 4);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidView`] if the length is not a multiple of `N`, if the elements have gaps, or if
    /// arrays whose size is a multiple of 4 or 2 bytes would not start on such a multiple.
    pub fn as_arrays<const N: usize>(&self) -> Result<Buffer<[T; N]>> {
        self.0.cast(<[T; N]>::element_type()).map(Buffer::from_raw)
    }

    fn check_len(&self, len: u64) -> Result<()> {
        if len == self.len() {
            return Ok(());
        }
        Err(Error::shape("the data", &[self.len()], &[len]))
    }
}

impl<T: Element, const N: usize> Buffer<[T; N]> {
    /// The arrays' items one after another, with no copy.
    ///
    /// # Errors
    /// [`Error::InvalidView`] if the arrays have gaps between them.
    pub fn as_flattened(&self) -> Result<Buffer<T>> {
        self.0.cast(T::element_type()).map(Buffer::from_raw)
    }
}

#[doc(hidden)]
impl<T> Internal for Buffer<T> {
    type Raw = RawBuffer;

    fn raw(&self) -> &RawBuffer {
        &self.0
    }

    fn from_raw(raw: RawBuffer) -> Self {
        Self(raw, PhantomData)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}> of {}", self.0.element, self.0.len)
    }
}

/// The bytes of `values`, in chunks of which all but the last are whole words.
pub(crate) fn encoded_chunks<T: Element>(
    values: &[T],
) -> impl ExactSizeIterator<Item = Cow<'_, [u8]>> {
    values.chunks((WRITE_CHUNK_BYTES / size_of::<T>()).next_multiple_of(4)).map(encode)
}
