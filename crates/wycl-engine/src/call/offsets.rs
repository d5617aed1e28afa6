//! Where segments start and end.

use wycl_runtime::internal::{
    Arguments, Binding, Length, OffsetFault, Params, RawBuffer, ScalarType, check_limit,
};
use wycl_runtime::{Error, Result};

use crate::Integer;

/// The status word has 30 bits for a position.
const MAX_SEGMENTS: u64 = (1 << 30) - 2;

/// A type for segment offsets, indices and counts: `u32`, `i32`, `u64` or `i64`.
pub trait Offset: Integer + Into<i128> {}

impl Offset for u32 {}
impl Offset for i32 {}
impl Offset for u64 {}
impl Offset for i64 {}

/// Segment offsets as kernels read them.
#[derive(Clone)]
pub struct Offsets {
    /// It has integers of 32 or 64 bits, and at least one.
    pub buffer: RawBuffer,
    /// How many segments count, if only the device knows. The others are empty.
    pub count: Option<Length>,
}

impl From<RawBuffer> for Offsets {
    fn from(buffer: RawBuffer) -> Self {
        Self { buffer, count: None }
    }
}

impl Offsets {
    /// Binds the offsets from `first` to `last`, and adds their parameters for `lib/offsets.wgsl`.
    pub fn bind(
        &self,
        [first, last]: [u64; 2],
        params: Params,
        arguments: &mut Arguments,
    ) -> Params {
        let RawBuffer { storage, element, offset, stride, .. } = &self.buffer;
        let (first, last) = (offset + first * stride, offset + last * stride);
        let binding = Binding::covering(storage, first..last + u64::from(element.size));
        let params = params
            .word("offsets_start", binding.local(first))
            .word("offsets_stride", *stride)
            .word("offsets_are_wide", element.size == 8)
            .word(
                "offsets_are_signed",
                element.scalar().is_some_and(ScalarType::is_signed_integer),
            );
        arguments.bind("offsets", binding);
        arguments.reads(&self.buffer.flat(), None);
        params
    }

    /// Adds the same parameters, for a kernel that will read no offset.
    pub fn none(params: Params) -> Params {
        let names = ["offsets_start", "offsets_stride", "offsets_are_wide", "offsets_are_signed"];
        names.into_iter().fold(params, |params, name| params.word(name, 0u32))
    }

    /// The number of segments.
    pub fn segments(&self) -> u64 {
        self.buffer.len - 1
    }
}

/// The segments that offsets of this `shape` make.
pub fn count_segments(shape: &[u64]) -> Result<u64> {
    let [len] = shape else {
        return Err(Error::shape("the source of the offsets", &[shape.iter().product()], shape));
    };
    let segments = len.checked_sub(1).ok_or_else(missing)?;
    check_limit("segments", segments, MAX_SEGMENTS).map(|()| segments)
}

fn missing() -> Error {
    Error::InvalidOffsets { position: 0, cause: "is missing: n segments take n + 1 offsets".into() }
}

/// Refuses offsets on the host as the device would, for data of `len` elements.
pub fn check_offsets(offsets: impl IntoIterator<Item = i128>, len: u64) -> Result<()> {
    let mut before = None;
    for (offset, position) in offsets.into_iter().zip(0..) {
        let fault = match before.replace(offset) {
            _ if offset < 0 => OffsetFault::Negative,
            _ if offset > len.into() => OffsetFault::PastEnd,
            Some(before) if offset < before => OffsetFault::Decreases,
            _ => continue,
        };
        return Err(fault.at(position));
    }
    before.map(drop).ok_or_else(missing)
}
