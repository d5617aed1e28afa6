//! Random choices that are the same on every target, so that a seed from a browser repeats natively. Those of a
//! `usize` in `fastrand` depend on its width.

use std::ops::RangeBounds;

use fastrand::Rng;

pub(super) trait Dice {
    fn within(&mut self, range: impl RangeBounds<usize>) -> usize;

    /// One of `all`, which is not empty.
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.within(..all.len())]
    }
}

impl Dice for Rng {
    fn within(&mut self, range: impl RangeBounds<usize>) -> usize {
        let [start, end] =
            [range.start_bound(), range.end_bound()].map(|bound| bound.map(|&n| n as u64));
        self.u64((start, end)) as usize
    }
}
