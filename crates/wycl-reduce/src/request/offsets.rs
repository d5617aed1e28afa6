use wycl_engine::internal::RawSource;
use wycl_runtime::internal::{
    Arguments, Binding, Internal, Job, OffsetFault, Params, RawBuffer, RawView, ScalarType,
    check_limit,
};
use wycl_runtime::{Buffer, Error, Queue, Result};

use super::Request;
use crate::Offset;

/// The status word has 30 bits for a position.
const MAX_SEGMENTS: u64 = (1 << 30) - 2;

/// Segment offsets on the device.
#[derive(Clone)]
pub struct Offsets {
    #[allow(missing_docs)]
    pub buffer: RawBuffer,
    signed: bool,
    /// Called through here, so that a program with no segments links none of their code.
    pub(super) encode: fn(&Request, &mut Job, &Self, &RawView) -> Result<()>,
}

impl Offsets {
    fn new(buffer: RawBuffer, signed: bool) -> Self {
        Self { buffer, signed, encode: Request::encode_segments }
    }

    /// Offsets that a job has written itself.
    pub fn of_words(buffer: RawBuffer) -> Self {
        Self::new(buffer, false)
    }

    /// Offsets that the device will check.
    pub fn of<I: Offset>(offsets: &Buffer<I>) -> Self {
        Self::of_integers(offsets.raw().clone())
    }

    /// The same, for a buffer of integers of 32 or 64 bits.
    pub fn of_integers(buffer: RawBuffer) -> Self {
        let signed = buffer.element.scalar().is_some_and(ScalarType::is_signed_integer);
        Self::new(buffer, signed)
    }

    /// Checks `offsets` into `source` here, and uploads them.
    pub fn from_host<I: Offset>(source: &RawSource, offsets: &[I]) -> Result<Self> {
        check_offsets(offsets.iter().map(|&offset| offset.into()), source.shape.iter().product())?;
        Ok(Self::of(&source.queue.upload(offsets)?))
    }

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
            .word("offsets_are_signed", self.signed);
        arguments.bind("offsets", binding);
        arguments.reads(&self.buffer.flat(), None);
        params
    }

    /// Adds the same parameters, for a kernel that will read no offset.
    pub fn none(params: Params) -> Params {
        let names = ["offsets_start", "offsets_stride", "offsets_are_wide", "offsets_are_signed"];
        names.into_iter().fold(params, |params, name| params.word(name, 0u32))
    }

    /// Uploads offsets that are known to be good.
    pub fn upload(queue: &Queue, offsets: &[u64]) -> Result<Self> {
        Ok(Self::new(queue.upload(offsets)?.raw().clone(), false))
    }

    /// The number of segments.
    pub fn segments(&self) -> Result<u64> {
        let segments = self.buffer.len.checked_sub(1).ok_or_else(missing)?;
        check_limit("segments", segments, MAX_SEGMENTS).map(|()| segments)
    }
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
