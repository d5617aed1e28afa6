//! Cases that play the device's owner. They are compiled once for each version of wgpu.

mod embedding;
mod frames;
mod late_errors;
mod sharing;
mod textures;

use super::{TEXTURE, handles, version};
use crate::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    let modules =
        [sharing::cases, late_errors::cases, frames::cases, textures::cases, embedding::cases];
    modules.iter().flat_map(|cases| cases()).collect()
}
