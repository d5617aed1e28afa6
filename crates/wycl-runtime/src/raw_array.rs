//! A view with its length on the device, and the changes of shape that copy nothing.

use std::ops::{Bound, Range, RangeBounds};

use crate::element::with_room;
use crate::error::check_limit;
use crate::gpu::Job;
use crate::layout::{Layout, element_count, resolve_axes, resolve_range};
use crate::length::Length;
use crate::pending::{MaybeSend, pending};
use crate::raw::{RawBuffer, RawView};
use crate::{Element, Error, Order, Pending, Result};

/// An untyped [`View`](crate::View) or [`Prefix`](crate::Prefix).
#[derive(Clone)]
#[allow(missing_docs)]
pub struct RawArray {
    pub view: RawView,
    pub length: Option<Length>,
}

/// What the method of [`View`](crate::View) with the same name does.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum Change {
    Reshape(Vec<u64>),
    Permute(Vec<i32>),
    Transpose,
    Slice {
        axis: i32,
        range: (Bound<u64>, Bound<u64>),
        step: i64,
    },
    Broadcast(Vec<u64>),
    /// Every `step`th window of `len`, which fits. The windows lie along `axis`, and their elements along a new last axis.
    Slide {
        axis: usize,
        len: u64,
        step: u64,
    },
}

impl Change {
    /// Every `step`th of `range` along `axis`.
    pub fn slice(axis: i32, range: impl RangeBounds<u64>, step: i64) -> Self {
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        Self::Slice { axis, range, step }
    }

    /// Where it is a plain slice of a part of the `limited` axis of `shape`, that part.
    pub fn part_of(&self, shape: &[u64], limited: usize) -> Option<Range<u64>> {
        let Self::Slice { axis, range, step: 1 } = self else { return None };
        let is_limited = resolve_axes(&[*axis], shape.len()).ok()? == [limited];
        resolve_range(*range, shape[limited]).ok().filter(|_| is_limited)
    }

    /// The new layout, and where the `limited` axis lies in that.
    pub fn apply(&self, old: &Layout, limited: Option<usize>) -> Result<(Layout, Option<usize>)> {
        let (rank, at) = (old.shape.len(), limited.unwrap_or(0));
        let (new, moved) = match self {
            Self::Reshape(shape) => {
                let slower = |shape: &[u64], axis| shape[..axis].iter().product::<u64>();
                let is_it = |&axis: &usize| {
                    (shape[axis], slower(shape, axis)) == (old.shape[at], slower(&old.shape, at))
                };
                (old.reshape(shape)?, limited.and_then(|_| (0..shape.len()).find(is_it)))
            }
            Self::Permute(axes) => {
                let axes = resolve_axes(axes, rank)?;
                if axes.len() != rank {
                    let cause = format!("the permutation {axes:?} leaves out an axis");
                    return Err(Error::InvalidView { shape: old.shape.to_vec(), cause });
                }
                (old.select(&axes), axes.iter().position(|&axis| axis == at))
            }
            Self::Transpose => {
                (old.select(&Vec::from_iter((0..rank).rev())), rank.checked_sub(at + 1))
            }
            Self::Slice { axis, range, step } => {
                let axis = resolve_axes(&[*axis], rank)?[0];
                let new = old.slice(axis, resolve_range(*range, old.shape[axis])?, *step)?;
                (new, Some(at).filter(|_| axis != at || *step == 1))
            }
            &Self::Slide { axis, len, step } => {
                let starts = old.shape[axis] - len + 1;
                let mut new = old.slice(axis, 0..starts, step.min(starts) as i64)?;
                new.shape.push(len);
                new.strides.push(if len > 1 { old.strides[axis] } else { 0 });
                element_count(&new.shape)?;
                (new, Some(at).filter(|_| axis != at))
            }
            Self::Broadcast(shape) => (old.broadcast(shape)?, (at + shape.len()).checked_sub(rank)),
        };
        let moved = limited.and(moved).filter(|&axis| new.shape[axis] == old.shape[at]);
        if limited.is_some() && moved.is_none() {
            return Err(loses_length(&new.shape));
        }
        Ok((new, moved))
    }
}

/// Whether the elements of `shape` that a length along `axis` leaves are its first ones, with no gaps.
pub fn is_slowest(shape: &[u64], axis: usize) -> bool {
    shape[..axis].iter().product::<u64>() <= 1
}

/// The error for a view of `shape` that could not have the length of its source.
pub fn loses_length(shape: &[u64]) -> Error {
    let cause =
        "that would lose the length on the device; `as_view` gives all the room, with no length";
    Error::InvalidView { shape: shape.to_vec(), cause: cause.into() }
}

impl From<RawView> for RawArray {
    fn from(view: RawView) -> Self {
        Self { view, length: None }
    }
}

impl RawArray {
    /// The same elements after `change`.
    pub fn changed(&self, change: &Change) -> Result<Self> {
        let (layout, axis) =
            change.apply(&self.view.layout, self.length.as_ref().map(|own| own.axis))?;
        let length = self.length.as_ref().zip(axis).map(|(length, axis)| length.along(axis));
        Ok(Self { view: self.view.with(layout), length })
    }

    /// Row-major elements in one axis. Any length is checked, and limits their slowest axis.
    pub fn flattened(&self, job: &mut Job) -> Result<Self> {
        let layout = &self.view.layout;
        let length = self.length.as_ref().map(|length| length.flattened(job, &layout.shape));
        Ok(Self { view: self.view.reshaped(&[layout.count()])?, length: length.transpose()? })
    }

    /// All of its memory, which may now be seen.
    pub fn whole(&self) -> Result<&RawView> {
        let leftovers = self.length.as_ref().and_then(|length| length.leftovers.as_ref());
        leftovers.map_or(Ok(()), |leftovers| leftovers.clear()).map(|()| &self.view)
    }

    /// Gives `convert` the shape and the row-major bytes of the elements that count, as they are after all earlier work.
    pub fn download<T: 'static>(&self, convert: impl Convert<T>) -> Result<Pending<T>> {
        let (mut job, view) = (Job::new(&self.view.queue), &self.view);
        let Some(length) = &self.length else {
            job.reads(view, None);
            return view.download_after(job, convert);
        };
        // They are fetched once their number is known, and may have changed by then.
        let length = length.checked(&mut job, view.layout.shape[length.axis])?;
        job.reads(view, Length::bound(Some(&length)));
        let (bytes, layout) = job.on_own_writes(|job| view.covering_bytes(job))?;
        let copy = RawBuffer::temporary(&view.queue, bytes.element.clone(), bytes.len)?;
        job.on_own_writes(|job| job.copy(&bytes, &copy))?;
        job.overwrites(&copy.flat(), None);
        let view = RawView { storage: copy.storage, ..view.with(layout) };
        Self { view, length: Some(length) }.download_after(job, convert)
    }

    /// The same for what `job` writes, and nothing else can.
    pub fn download_after<T: 'static>(
        self,
        job: Job,
        convert: impl Convert<T>,
    ) -> Result<Pending<T>> {
        let Self { view, length: Some(length) } = self else {
            return self.view.download_after(job, convert);
        };
        let count = job.run_and_download(&length.count, |bytes| Ok(u32::read_bytes(bytes)))?;
        Ok(pending(async move {
            let (axis, count) = (length.axis, u64::from(count.await?));
            // Late errors stick to elements, so one is fetched even if none is wanted.
            let fetched =
                view.layout.slice(axis, 0..count.max(1).min(view.layout.shape[axis]), 1)?;
            let cut = move |mut shape: Vec<u64>, bytes: &[u8]| {
                shape[axis] = shape[axis].min(count);
                convert(shape, if count == 0 { &[] } else { bytes })
            };
            let (view, mut job) = (view.with(fetched), Job::new(&view.queue));
            job.reads(&view, None);
            view.download_after(job, cut)?.await
        }))
    }
}

/// What makes a value of an array's shape and bytes.
pub trait Convert<T>: FnOnce(Vec<u64>, &[u8]) -> Result<T> + MaybeSend + 'static {}

impl<T, F: FnOnce(Vec<u64>, &[u8]) -> Result<T> + MaybeSend + 'static> Convert<T> for F {}

impl RawView {
    /// Other elements of the same memory.
    pub fn with(&self, layout: Layout) -> Self {
        let Self { queue, storage, element, .. } = self;
        Self { queue: queue.clone(), storage: storage.clone(), element: element.clone(), layout }
    }

    /// The same elements under another shape.
    pub fn reshaped(&self, shape: &[u64]) -> Result<Self> {
        Ok(self.with(self.layout.reshape(shape)?))
    }

    /// The elements in row-major order, if they lie evenly spaced and ascending in a buffer.
    pub fn as_buffer(&self) -> Result<RawBuffer> {
        self.check_is_buffer()?;
        let Self { queue, storage, element, layout } = self.clone();
        let (len, size) = (layout.count(), u64::from(element.size));
        let stride = match layout.strides[..] {
            _ if len <= 1 => size as i64,
            [only] => only,
            _ => layout.reshape(&[len])?.strides[0],
        };
        let stride =
            u64::try_from(stride).ok().filter(|&stride| stride >= size).ok_or_else(|| {
                Error::InvalidView { shape: vec![len], cause: "the elements do not ascend".into() }
            })?;
        let offset = layout.span(element.size).start;
        Ok(RawBuffer { queue, storage, element, offset, stride, len })
    }

    /// Whether its elements lie side by side in a buffer, in row-major order.
    pub fn is_dense_buffer(&self) -> bool {
        let axes = self.layout.shape.iter().zip(&self.layout.strides).rev();
        let follows = |next: i64, (&len, &stride): (&u64, &i64)| {
            (len == 1 || stride == next).then(|| next.saturating_mul(len as i64))
        };
        self.storage.texture_type().is_none()
            && axes.into_iter().try_fold(self.element.size.into(), follows).is_some()
    }

    /// Bytes of a buffer that hold the elements, and where those lie among them.
    fn covering_bytes(&self, job: &mut Job) -> Result<(RawBuffer, Layout)> {
        let Self { queue, storage, element, mut layout } = self.clone();
        if let Some(ty) = storage.texture_type() {
            let dense = Layout::dense(&layout.shape, Order::RowMajor, element.size.into());
            return Ok((job.copy_texels(self, ty)?, dense));
        }
        let span = layout.span(element.size);
        let (element, offset, len) = (u8::element_type(), span.start, span.end - span.start);
        layout.offset -= offset;
        Ok((RawBuffer { queue, storage, element, offset, stride: 1, len }, layout))
    }

    fn download_after<T: 'static>(
        &self,
        mut job: Job,
        convert: impl Convert<T>,
    ) -> Result<Pending<T>> {
        let size = u64::from(self.element.size);
        let bytes = self.layout.count().saturating_mul(size);
        check_limit("bytes in a download", bytes, self.queue.capabilities().max_buffer_bytes)?;
        let (covering, layout) = self.covering_bytes(&mut job)?;
        job.run_and_download(&covering, move |covering| {
            if layout.is_row_major(size) {
                return convert(layout.shape.to_vec(), covering);
            }
            let mut gathered = with_room(bytes)?;
            for address in (0..layout.count()).map(|index| layout.address(index) as usize) {
                gathered.extend_from_slice(&covering[address..][..size as usize]);
            }
            convert(layout.shape.to_vec(), &gathered)
        })
    }
}
