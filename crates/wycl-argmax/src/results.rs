use std::fmt;

use wycl_runtime::Element;

/// The index of an element, or none where nothing was left to choose from.
///
/// On the device it has 64 bits, which are all ones for none. In WGSL it is a struct with the one field
/// `bits: wycl_u64`, so `x.bits.lo` is an index below 2³² as a `u32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Element)]
#[wycl(crate = wycl_runtime)]
pub struct Index {
    bits: u64,
}

impl Index {
    /// The index, if there is one.
    pub fn get(self) -> Option<u64> {
        (self.bits != u64::MAX).then_some(self.bits)
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// An extreme value and where it is.
///
/// In WGSL it is a struct with the fields `index: wycl_u64` and `value`. The index is all ones where there
/// is none.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let rows = queue.upload(&[1.0f32, 4.0, 9.0, 2.0])?.view([2, 2])?;
/// let best = rows.reduce(ArgMax).axes([1]).to_device()?;
/// assert_eq!(best.map::<u32>("x.index.lo").wait()?.as_slice(), [1, 0]);
/// assert_eq!(best.map::<f32>("x.value").wait()?.as_slice(), [4.0, 9.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[wycl(crate = wycl_runtime)]
#[repr(C)]
pub struct Extremum<T> {
    index: u64,
    value: T,
}

impl<T: Copy> Extremum<T> {
    /// A starting point for `init`. With no index it wins only if it beats every element.
    pub fn new(value: T, index: Option<u64>) -> Self {
        Self { index: index.unwrap_or(u64::MAX), value }
    }

    /// The value. With nothing to choose from, it is NaN, or the worst value of an integer type.
    pub fn value(&self) -> T {
        self.value
    }

    /// The index, if there was anything to choose from.
    pub fn index(&self) -> Option<u64> {
        Index { bits: self.index }.get()
    }
}
