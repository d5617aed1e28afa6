//! The bytes that some elements take in a buffer, without their gaps.

use std::ops::Range;

use crate::few::sort_few;
use crate::layout::Layout;

/// Runs of bytes at every combination of some strides.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Region {
    /// The lowest address, at place 0 of the `limited` axis.
    start: u64,
    run: u64,
    /// Each axis's stride and length. The strides rise, and are all longer than the run.
    axes: Vec<(u64, u64)>,
    /// The same for an axis of which a length on the device says how much counts.
    limited: Option<(i64, u64)>,
}

/// `count` runs of bytes, which start `period` bytes apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Comb {
    pub(super) start: u64,
    pub(super) run: u64,
    pub(super) period: u64,
    pub(super) count: u64,
}

impl Region {
    pub(super) fn dense(bytes: Range<u64>) -> Self {
        Self { start: bytes.start, run: bytes.end - bytes.start, axes: vec![], limited: None }
    }

    /// The elements of `size` bytes in `layout`.
    pub(super) fn of(layout: &Layout, size: u32, limited_axis: Option<usize>) -> Self {
        if layout.count() == 0 {
            return Self::dense(0..0);
        }
        let mut region = Self::dense(layout.offset..layout.offset + u64::from(size));
        for (axis, (&stride, &len)) in layout.strides.iter().zip(&layout.shape).enumerate().rev() {
            match limited_axis == Some(axis) {
                true => region.limited = Some((stride, len)),
                false => region.repeat(stride, len),
            }
        }
        region
    }

    /// Adds an axis, and takes into the run all axes that leave no gap.
    fn repeat(&mut self, stride: i64, len: u64) {
        let Some(steps) = len.checked_sub(1) else { return *self = Self::dense(0..0) };
        self.start = self.start.wrapping_add_signed(stride.min(0) * steps as i64);
        if stride.unsigned_abs() <= self.run || steps == 0 {
            self.run += stride.unsigned_abs() * steps;
        } else if self.run > 0 {
            self.axes.push((stride.unsigned_abs(), len));
            sort_few(&mut self.axes, |axis| *axis);
        }
        while let Some(&(stride, len)) = self.axes.first().filter(|axis| axis.0 <= self.run) {
            self.run += stride * (len - 1);
            self.axes.remove(0);
        }
    }

    /// How many there are, at most.
    pub(super) fn bytes(&self) -> u64 {
        let lens = self.axes.iter().map(|axis| axis.1).chain(self.limited.map(|axis| axis.1));
        lens.fold(self.run, u64::saturating_mul)
    }

    /// Those before the `length` of the limited axis, or all if that is not given.
    pub(super) fn combs(&self, length: Option<u64>) -> impl Iterator<Item = Comb> + use<> {
        let mut region = self.clone();
        if let Some((stride, len)) = self.limited {
            region.repeat(stride, len.min(length.unwrap_or(len)));
        }
        let Self { start, run, mut axes, .. } = region;
        let longest = (0..axes.len()).max_by_key(|&n| axes[n].1);
        let (period, count) = longest.map_or((run, 1), |n| axes.remove(n));
        let (strides, shape) = axes.into_iter().map(|(stride, len)| (stride as i64, len)).unzip();
        let others = Layout { offset: start, shape, strides };
        let combs = if run == 0 { 0 } else { others.count() };
        (0..combs).map(move |n| Comb { start: others.address(n), run, period, count })
    }
}

impl Comb {
    pub(super) fn span(self) -> Range<u64> {
        self.start..self.start + (self.count - 1) * self.period + self.run
    }

    /// Its runs, cut to some `bytes` of its span.
    pub(super) fn runs_within(self, bytes: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let [first, last] = [bytes.start, bytes.end - 1].map(|at| (at - self.start) / self.period);
        (first..=last)
            .map(move |n| self.start + n * self.period)
            .map(move |start| start.max(bytes.start)..bytes.end.min(start + self.run))
            .filter(|run| !run.is_empty())
    }
}
