//! Cuts work into boxes that fit a device's limits.

use std::ops::Range;

/// A box of points, cut into smaller boxes of one shape, and shorter ones at its far edges. Axes
/// are listed slowest first, and boxes are numbered in that order too.
///
/// An empty axis is one empty range, so that there is always a box.
#[derive(Clone, Debug)]
pub struct Cut {
    lens: Vec<u64>,
    largest: Vec<u64>,
}

/// The elements of `size` bytes, `stride` apart, that `bytes` can hold. It is at least one.
pub fn elements_in(bytes: u64, stride: u64, size: u32) -> u64 {
    bytes.saturating_sub(size.into()).checked_div(stride).map_or(u64::MAX, |gaps| gaps + 1)
}

impl Cut {
    /// Boxes of up to `most` points along each axis.
    pub fn new(lens: Vec<u64>, mut most: Vec<u64>) -> Self {
        most.iter_mut().zip(&lens).for_each(|(most, len)| *most = (*most).max(1).min(*len));
        Self { lens, largest: most }
    }

    /// The largest boxes of up to `capacity` points that follow each other in row-major order.
    pub fn in_order(lens: Vec<u64>, capacity: u64) -> Self {
        let (mut most, mut room) = (lens.clone(), capacity);
        for len in most.iter_mut().rev() {
            (*len, room) = (room.min(*len), room / (*len).max(1));
        }
        Self::new(lens, most)
    }

    /// The lengths of the first box, which no other exceeds.
    pub fn largest(&self) -> &[u64] {
        &self.largest
    }

    /// The ranges into which `axis` is cut.
    pub fn count_along(&self, axis: usize) -> u64 {
        self.lens[axis].div_ceil(self.largest[axis].max(1)).max(1)
    }

    /// The number of boxes.
    pub fn count(&self) -> u64 {
        (0..self.lens.len()).map(|axis| self.count_along(axis)).fold(1, u64::saturating_mul)
    }

    /// The range along each axis of box number `n`.
    pub fn nth(&self, mut n: u64) -> Vec<Range<u64>> {
        let mut ranges = vec![0..0; self.lens.len()];
        for (axis, range) in ranges.iter_mut().enumerate().rev() {
            let start = n % self.count_along(axis) * self.largest[axis];
            *range = start..self.lens[axis].min(start + self.largest[axis]);
            n /= self.count_along(axis);
        }
        ranges
    }

    /// Every box.
    pub fn boxes(&self) -> impl Iterator<Item = Vec<Range<u64>>> {
        (0..self.count()).map(|n| self.nth(n))
    }
}

#[cfg(test)]
mod tests {
    use super::{Cut, elements_in};

    #[test]
    fn boxes_in_order_list_each_point_once_and_fill_half_their_room() {
        for (a, b, c) in [(1, 1, 1), (7, 1, 5), (3, 4, 6), (2, 9, 1), (1, 1, 40)] {
            for capacity in 1..=a * b * c + 1 {
                let (cut, mut next) = (Cut::in_order(vec![a, b, c], capacity), 0);
                for ranges in cut.boxes() {
                    let first = next;
                    for x in ranges[0].clone() {
                        for y in ranges[1].clone() {
                            for z in ranges[2].clone() {
                                assert_eq!((x * b + y) * c + z, next);
                                next += 1;
                            }
                        }
                    }
                    assert!((1..=capacity).contains(&(next - first)));
                }
                assert_eq!(next, a * b * c);
                assert!(2 * cut.largest().iter().product::<u64>() > capacity.min(next));
            }
        }
    }

    #[test]
    fn an_empty_axis_is_one_empty_range() {
        let cut = Cut::new(vec![5, 0], vec![3, 8]);
        assert_eq!(cut.boxes().collect::<Vec<_>>(), [[0..3, 0..0], [3..5, 0..0]]);
    }

    #[test]
    fn the_last_element_ends_within_the_bytes() {
        let counts = [(27, 12), (28, 12), (3, 12), (28, 0)]
            .map(|(bytes, stride)| elements_in(bytes, stride, 4));
        assert_eq!(counts, [2, 3, 1, u64::MAX]);
    }
}
