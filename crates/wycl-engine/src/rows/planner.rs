//! Gives each row its team, as a pure function of the work, the device's limits and the tuning.

use wycl_runtime::Queue;

use crate::tuning::{Limits, Tuning, Unrolling};

/// The elements of a unit, as `rows/teams.wgsl` has them.
pub(super) const UNIT: u64 = 16;
/// A unit of larger elements, or a larger sum of accumulators, would not stay in registers.
const MAX_ELEMENT_BYTES: u32 = 16;
const MAX_SLOT_BYTES: u32 = 96;
/// Longer maps are written out for only one unit, or they would take seconds to compile.
const SHORT_TEXT_LEN: usize = 4000;
/// The longest serial chain of a fold, which bounds a float sum's error.
const MAX_CHAIN: u64 = 512;

pub(super) struct Planner {
    limits: Limits,
    tuning: Tuning,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Work {
    pub(super) rows: u64,
    pub(super) len: u64,
    /// Of all inputs that are held, and of all accumulators.
    pub(super) element_bytes: u32,
    pub(super) slot_bytes: u32,
    /// The folds and the outputs.
    pub(super) steps: u64,
    /// The WGSL of its maps.
    pub(super) text_len: usize,
}

/// The settings and the sizes of `rows/teams.wgsl`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Teams {
    pub(super) group_size: u32,
    pub(super) holds: bool,
    pub(super) depth: u32,
    pub(super) count: u32,
    pub(super) lanes: u32,
}

impl Planner {
    pub(super) fn of(queue: &Queue) -> Self {
        Self { limits: Limits::of(queue), tuning: Tuning::of(queue) }
    }

    pub(super) fn teams(&self, work: Work) -> Option<Teams> {
        let (limits, tuning) = (&self.limits, &self.tuning.rows);
        let (units, element_bytes) = (work.len / UNIT, work.element_bytes.max(1));
        // One workgroup has a whole row, so a long one needs others beside it to fill the device.
        let row_bytes = work.len.saturating_mul(element_bytes.into());
        let busy = self.tuning.order.busy_invocations;
        let are_few = work.rows.saturating_mul(tuning.most_lanes.into()) < busy;
        let most_row_bytes = match are_few || element_bytes < 4 {
            true => tuning
                .lone_row_bytes
                .saturating_mul(work.rows.div_ceil(8))
                .min(tuning.most_row_bytes),
            false => tuning.cached_row_bytes,
        };
        let is_light = element_bytes <= MAX_ELEMENT_BYTES && work.slot_bytes <= MAX_SLOT_BYTES;
        if units * work.rows == 0
            || row_bytes > most_row_bytes
            || !is_light
            || self.tuning.unrolling == Unrolling::Sparing
        {
            return None;
        }
        let most_size =
            1 << limits.group_size.min((limits.local_bytes - 64) / work.slot_bytes.max(4)).ilog2();
        let most_lanes = if are_few { tuning.lone_lanes } else { tuning.most_lanes };
        let [size, most_lanes] =
            [tuning.group_size, most_lanes].map(|size| u64::from(size.min(most_size)));

        let most_depth = if work.text_len > SHORT_TEXT_LEN {
            1
        } else {
            tuning.lane_bytes / (UNIT as u32 * element_bytes)
        };
        let mut depth = 1 << most_depth.clamp(1, 4).ilog2();
        let wants_lanes = |depth: u64| {
            units / depth < tuning.least_lanes
                || (work.rows * units / depth < busy && 2 * units / depth <= most_lanes)
        };
        while depth > 1 && wants_lanes(depth) {
            depth /= 2;
        }
        let holds = units.div_ceil(depth) <= most_lanes;
        let (lanes, depth) = if holds { (units.div_ceil(depth), depth) } else { (most_lanes, 1) };
        let group_size = lanes.next_power_of_two().max(size);
        // An operator may loop over the elements of a unit.
        let share = units.div_ceil(lanes);
        (share <= MAX_CHAIN && share * work.steps * 4 * UNIT <= limits.loop_trips).then_some(
            Teams {
                group_size: group_size as u32,
                holds,
                depth: depth as u32,
                count: (group_size / lanes) as u32,
                lanes: lanes as u32,
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn teams_cover_their_rows_within_the_limits() {
        let (mut rng, mut ways) = (fastrand::Rng::with_seed(1), [0; 2]);
        for _ in 0..20_000 {
            let tuning = [Tuning::GPU, Tuning::INTEGRATED, Tuning::CPU][rng.usize(..3)].clone();
            let (group_size, local_bytes) =
                [(256, 16 << 10), (1024, 48 << 10), (128, 16 << 10)][rng.usize(..3)];
            let limits = Limits {
                binding_bytes: 1 << 27,
                buffer_bytes: 1 << 28,
                group_size,
                groups: 1 << 32,
                local_bytes,
                loop_trips: 65_535,
            };
            let [rows, len] = [20, 22].map(|bits| rng.u64(..1 << bits) >> rng.u32(..bits));
            let (element_bytes, slot_bytes) = (rng.u32(..20), 4 * rng.u32(1..30));
            let work = Work {
                rows,
                len,
                element_bytes,
                slot_bytes,
                steps: rng.u64(2..9),
                text_len: rng.usize(..8000),
            };
            let Some(teams) = (Planner { limits, tuning }).teams(work) else { continue };
            assert!(
                teams.count > 0 && teams.count * teams.lanes <= teams.group_size,
                "{work:?}: {teams:?}"
            );
            assert!(
                teams.group_size <= group_size && teams.group_size * slot_bytes <= local_bytes,
                "{work:?}: {teams:?}"
            );
            assert!(
                !teams.holds || u64::from(teams.lanes * teams.depth) >= len / UNIT,
                "{work:?}: {teams:?}"
            );
            ways[usize::from(teams.holds)] += 1;
        }
        assert!(ways.iter().all(|&count| count > 500), "{ways:?}");
    }
}
