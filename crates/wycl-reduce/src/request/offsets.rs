use wycl_runtime::internal::{Internal, Job, OffsetFault, RawBuffer, RawView, check_limit};
use wycl_runtime::{Error, Queue, Result};

use super::Request;

/// The status word has 30 bits for a position.
const MAX_SEGMENTS: u64 = (1 << 30) - 2;

/// Segment offsets on the device.
#[derive(Clone)]
pub struct Offsets {
    pub(crate) buffer: RawBuffer,
    pub(super) signed: bool,
    /// Called through here, so that a program with no segments links none of their code.
    pub(super) encode: fn(&Request, &mut Job, &Self, &RawView) -> Result<()>,
}

impl Offsets {
    pub(crate) fn new(buffer: RawBuffer, signed: bool) -> Self {
        Self { buffer, signed, encode: Request::encode_segments }
    }

    /// Uploads offsets that are known to be good.
    pub fn upload(queue: &Queue, offsets: &[u64]) -> Result<Self> {
        Ok(Self::new(queue.upload(offsets)?.raw().clone(), false))
    }

    pub(super) fn segments(&self) -> Result<u64> {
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
