use wycl_runtime::internal::{Internal, Job, RawBuffer, RawView, check_limit};
use wycl_runtime::{Error, Queue, Result};

use super::Request;

/// The status word has 30 bits for a position.
const MAX_SEGMENTS: u64 = (1 << 30) - 2;

const DECREASES: &str = "is less than the one before";
const PAST_END: &str = "is past the end of the data";
const NEGATIVE: &str = "is negative";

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
        let cause = match before.replace(offset) {
            _ if offset < 0 => NEGATIVE,
            _ if offset > len.into() => PAST_END,
            Some(before) if offset < before => DECREASES,
            _ => continue,
        };
        return Err(Error::InvalidOffsets { position, cause: cause.into() });
    }
    before.map(drop).ok_or_else(missing)
}

/// Reads the word that `segments_partition.wgsl` leaves.
pub(super) fn interpret_status(status: u32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let cause = match !status % 4 {
        1 => DECREASES,
        2 => PAST_END,
        _ => NEGATIVE,
    };
    Err(Error::InvalidOffsets { position: (!status / 4).into(), cause: cause.into() })
}
