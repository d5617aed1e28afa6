//! Gives a kernel what `lib/look_back.wgsl` needs.

use wycl_runtime::Queue;
use wycl_runtime::internal::{Params, Scope};

use crate::tuning::{Limits, LookBackTuning};

/// The most tiles of one dispatch, whose workgroups take `waiting` trips of their loops before they first give up, and
/// then `helping` for each earlier tile that they must work out themselves. Only software adapters cut loops short.
pub fn most_tiles(limits: &Limits, waiting: u64, helping: u64) -> u64 {
    match limits.loop_trips {
        trips @ ..=Limits::SOFTWARE_LOOP_TRIPS => {
            limits.groups.min(trips.saturating_sub(waiting) / helping)
        }
        _ => limits.groups,
    }
}

/// Gives the settings, which depend only on the queue.
pub fn declare_look_back(queue: &Queue, kernel: &mut Scope<'_>) {
    kernel.set("LOADS_ARE_COHERENT", matches!(queue.device().backend(), "vulkan" | "metal"));
}

/// Adds the parameters of a `LookBack`.
pub fn with_look_back(
    params: Params,
    tuning: &LookBackTuning,
    tiles: u64,
    patience: u32,
) -> Params {
    params
        .word("tiles", tiles)
        .word("patience", patience.max(1))
        .word("withheld", tuning.withheld)
        .word("goes_backwards", tuning.goes_backwards)
}
