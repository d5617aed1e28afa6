use std::fmt;

use wycl_runtime::Element;

/// The index of an element, or none where nothing was left to choose from.
///
/// On the device it is 64 bits, all ones for none; in WGSL they are its field `bits`.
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

/// An extreme value and where it is. In WGSL it has the fields `index` and `value`.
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
