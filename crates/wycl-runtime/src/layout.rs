//! Shapes and strides, with no GPU.

use std::ops::{Bound, Range, RangeBounds};

use crate::error::check_limit;
use crate::few::sort_few;
use crate::{Error, Result};

/// A value for each axis. A small call makes many of these, and would spend a quarter of its time allocating them.
pub type PerAxis<T> = smallvec::SmallVec<[T; 4]>;

/// The most axes that a view can have.
pub const MAX_RANK: usize = 8;

/// The order in which an array's elements lie in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The last axis varies fastest, as in C and NumPy.
    #[default]
    RowMajor,
    /// The first axis varies fastest, as in Fortran.
    ColumnMajor,
}

/// Where each element of a view lies, in bytes. No address of an element is negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The address of the element at coordinates 0, 0….
    pub offset: u64,
    /// Each axis's length.
    pub shape: PerAxis<u64>,
    /// Bytes between neighbours along each axis.
    pub strides: PerAxis<i64>,
}

/// The elements in `shape`. Refuses a shape whose rank or size, empty axes aside, is too large.
pub fn element_count(shape: &[u64]) -> Result<u64> {
    check_limit("rank", shape.len() as u64, MAX_RANK as u64)?;
    match shape.iter().try_fold(1u64, |count, &len| count.checked_mul(len.max(1))) {
        Some(count) if count <= i64::MAX as u64 => Ok(shape.iter().product()),
        _ => Err(invalid(shape, "the number of elements overflows".into())),
    }
}

/// Axis numbers from 0, in the order given.
pub fn resolve_axes(axes: &[i32], rank: usize) -> Result<Vec<usize>> {
    let mut resolved = Vec::new();
    for &axis in axes {
        let from_start = if axis < 0 { rank as i64 + i64::from(axis) } else { axis.into() };
        let from_start = usize::try_from(from_start).ok().filter(|&axis| axis < rank);
        let axis = from_start.ok_or(Error::InvalidAxis { axis, rank })?;
        if resolved.contains(&axis) {
            return Err(Error::RepeatedAxis { axis });
        }
        resolved.push(axis);
    }
    Ok(resolved)
}

/// The coordinates of the row-major `index` in `shape`, as NumPy's `unravel_index`.
///
/// # Errors
/// [`Error::OutOfRange`] if `shape` has no such element.
pub fn unravel_index(index: u64, shape: impl AsRef<[u64]>) -> Result<Vec<u64>> {
    let mut coordinates = shape.as_ref().to_vec();
    let len = element_count(&coordinates)?;
    let mut rest = resolve_range(index..=index, len)?.start;
    for coordinate in coordinates.iter_mut().rev() {
        (*coordinate, rest) = (rest % *coordinate, rest / *coordinate);
    }
    Ok(coordinates)
}

pub(crate) fn resolve_range(range: impl RangeBounds<u64>, len: u64) -> Result<Range<u64>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len {
        Ok(start..end)
    } else {
        Err(Error::OutOfRange { start, end, len })
    }
}

fn invalid(shape: &[u64], cause: String) -> Error {
    Error::InvalidView { shape: shape.to_vec(), cause }
}

impl Layout {
    /// A gapless layout from address 0, with `step` bytes an element. `shape` is already checked.
    pub fn dense(shape: &[u64], order: Order, step: i64) -> Self {
        let stride = |axis: usize| {
            let inner = if order == Order::RowMajor { &shape[axis + 1..] } else { &shape[..axis] };
            // Only an empty layout can saturate, and nothing follows its strides.
            inner.iter().fold(step, |stride, &len| stride.saturating_mul(len as i64))
        };
        Self { offset: 0, shape: shape[..].into(), strides: (0..shape.len()).map(stride).collect() }
    }

    /// A layout given in elements, checked against a buffer of `len` elements `step` bytes apart.
    pub(crate) fn strided(
        offset: u64,
        shape: &[u64],
        strides: &[i64],
        len: u64,
        step: u64,
    ) -> Result<Self> {
        let count = element_count(shape)?;
        if strides.len() != shape.len() {
            return Err(invalid(
                shape,
                format!("{} strides for {} axes", strides.len(), shape.len()),
            ));
        }
        if count == 0 {
            return Ok(Self::dense(shape, Order::RowMajor, 0));
        }
        let (low, high) = reach(offset, shape, strides);
        if low < 0 || high >= len.into() {
            return Err(invalid(shape, format!("it reaches elements {low} to {high} of {len}")));
        }
        let in_bytes =
            |(&len, &stride): (&u64, &i64)| if len > 1 { stride * step as i64 } else { 0 };
        let strides = shape.iter().zip(strides).map(in_bytes).collect();
        Ok(Self { offset: offset * step, shape: shape[..].into(), strides })
    }

    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Whether elements of `size` bytes follow each other in row-major order, with no gaps.
    pub(crate) fn is_row_major(&self, size: u64) -> bool {
        let mut axes = self.shape.iter().zip(&self.strides).rev().filter(|(len, _)| **len > 1);
        axes.try_fold(size, |step, (len, &stride)| (stride as u64 == step).then(|| step * len))
            .is_some()
    }

    /// The bytes from the lowest element to the end of the highest.
    pub fn span(&self, element_size: u32) -> Range<u64> {
        if self.count() == 0 {
            return 0..0;
        }
        let (low, high) = reach(self.offset, &self.shape, &self.strides);
        low as u64..high as u64 + u64::from(element_size)
    }

    /// The address of the element with row-major index `index`.
    pub fn address(&self, mut index: u64) -> u64 {
        let mut address = self.offset;
        for (&len, &stride) in self.shape.iter().zip(&self.strides).rev() {
            address = address.wrapping_add_signed((index % len) as i64 * stride);
            index /= len;
        }
        address
    }

    /// The same elements in row-major order under another shape, if strides can express that.
    pub fn reshape(&self, shape: &[u64]) -> Result<Self> {
        if element_count(shape)? != self.count() {
            return Err(invalid(shape, format!("the view has {} elements", self.count())));
        }
        let mut strides = PerAxis::from_elem(0, shape.len());
        if self.count() > 0 {
            // Walk both shapes from the fastest axis. `run` elements, `stride` apart, are unused.
            let mut old = self.shape.iter().zip(&self.strides).rev().filter(|(len, _)| **len > 1);
            let (mut run, mut stride) = (1, 0);
            for (axis, &len) in shape.iter().enumerate().rev().filter(|(_, len)| **len > 1) {
                while run % len != 0 {
                    match old.next() {
                        Some((&len, &next)) if run == 1 => (run, stride) = (len, next),
                        Some((&len, &next)) if next == stride * run as i64 => run *= len,
                        _ => return Err(invalid(shape, "these strides would need a copy".into())),
                    }
                }
                strides[axis] = stride;
                (run, stride) = (run / len, stride * len as i64);
            }
        }
        Ok(Self { offset: self.offset, shape: shape[..].into(), strides })
    }

    /// Only `axes`, in that order.
    pub fn select(&self, axes: &[usize]) -> Self {
        Self {
            offset: self.offset,
            shape: axes.iter().map(|&axis| self.shape[axis]).collect(),
            strides: axes.iter().map(|&axis| self.strides[axis]).collect(),
        }
    }

    /// Every `step`th of `range` along `axis`; a negative step starts from the range's end.
    pub fn slice(&self, axis: usize, range: Range<u64>, step: i64) -> Result<Self> {
        if step == 0 {
            return Err(invalid(&self.shape, "a step cannot be 0".into()));
        }
        let mut sliced = self.clone();
        sliced.shape[axis] = (range.end - range.start).div_ceil(step.unsigned_abs());
        if sliced.count() > 0 {
            let first = if step > 0 { range.start } else { range.end - 1 };
            sliced.offset = self.offset.wrapping_add_signed(first as i64 * self.strides[axis]);
            sliced.strides[axis] =
                if sliced.shape[axis] > 1 { self.strides[axis] * step } else { 0 };
        }
        Ok(sliced)
    }

    /// Repeated to `shape`, by NumPy's rules.
    pub fn broadcast(&self, shape: &[u64]) -> Result<Self> {
        element_count(shape)?;
        let refusal = || invalid(shape, format!("{:?} does not broadcast to it", self.shape));
        let added = shape.len().checked_sub(self.shape.len()).ok_or_else(refusal)?;
        let mut strides = PerAxis::from_elem(0, added);
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            strides.push(match len {
                1 => 0,
                _ if len == shape[strides.len()] => stride,
                _ => return Err(refusal()),
            });
        }
        Ok(Self { offset: self.offset, shape: shape[..].into(), strides })
    }

    /// Refuses a layout unless each axis steps over all that the finer axes cover. That is more
    /// than being free of overlap, but holds for all that slicing and permuting can make.
    pub fn check_disjoint(&self, element_size: u32) -> Result<()> {
        let strides = self.strides.iter().map(|stride| stride.unsigned_abs());
        let mut axes: Vec<_> = strides.zip(&self.shape).filter(|(_, len)| **len > 1).collect();
        sort_few(&mut axes, |axis| *axis);
        let fits = |covered: u64, (stride, len): (u64, &u64)| {
            (stride >= covered).then(|| covered + stride * (len - 1))
        };
        if self.count() == 0 || axes.into_iter().try_fold(element_size.into(), fits).is_some() {
            return Ok(());
        }
        Err(Error::OverlappingOutput { shape: self.shape.to_vec(), strides: self.strides.to_vec() })
    }
}

/// The lowest and highest position in a layout that is not empty.
fn reach(offset: u64, shape: &[u64], strides: &[i64]) -> (i128, i128) {
    shape.iter().zip(strides).fold(
        (offset.into(), offset.into()),
        |(low, high), (&len, &stride)| {
            let travel = i128::from(len - 1) * i128::from(stride);
            (low + travel.min(0), high + travel.max(0))
        },
    )
}
