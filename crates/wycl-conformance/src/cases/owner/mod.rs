//! Cases that play the device's owner. They are compiled once for each version of wgpu.

mod embedding;
mod late_errors;
mod sharing;

use super::{handles, version};
use crate::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    [sharing::cases, late_errors::cases, embedding::cases].iter().flat_map(|cases| cases()).collect()
}
