//! What the planner knows of the source and the operator.

use wycl_engine::internal::{MAX_INPUTS, RawSource, Spec, tree_bytes};

/// Above these sizes, unrolled code only spills registers and slows compilation.
const MAX_UNROLLED_ACCUMULATOR_BYTES: u32 = 48;
/// One accumulator of this size still fits in registers beside a bundle of elements.
const MAX_BUNDLED_ACCUMULATOR_BYTES: u32 = 72;
const MAX_UNROLLED_VALUE_BYTES: u32 = 64;

#[derive(Clone, Debug)]
pub(crate) struct Load {
    /// Bytes in an element of each input, or 0.
    pub(super) input_bytes: [u32; MAX_INPUTS],
    pub(super) value_bytes: u32,
    pub(super) output_bytes: u32,
    pub(super) accumulator_bytes: u32,
    /// The same, as WGSL lays it out in workgroup memory.
    pub(super) slot_bytes: u32,
    pub(super) commutes: bool,
    /// Whether the source is one input of aligned scalars that can be read 16 bytes at a time.
    pub(super) is_packed: bool,
    /// Whether it is harmless to fold bytes from outside the source, and drop the result. An
    /// expression might read other buffers by them, and a loop might never end.
    pub(super) takes_any_bytes: bool,
    /// What the operator may take for an element, in loops of a user's.
    pub(super) least_trips: u64,
    /// Whether the elements are an earlier pass's partials.
    pub(super) is_merging: bool,
    pub(crate) limited: Option<Limited>,
    pub(super) texture_width: Option<u64>,
    pub(super) bins: Option<Bins>,
}

/// The kind of the axis that has a length on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Limited {
    Reduced,
    Kept,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bins {
    pub(super) count: u32,
    /// The accumulator of what is not tallied in them, in workgroup memory.
    pub(super) slot_bytes: u32,
}

impl Load {
    pub(crate) fn of(source: &RawSource, operator: &Spec) -> Self {
        let slot_bytes = |operator: &Spec| operator.accumulator.shader_stride();
        let bins = || Bins {
            count: operator.bins,
            slot_bytes: if operator.only_tallies() { 0 } else { slot_bytes(&operator.tallying()) },
        };
        Self {
            input_bytes: source.input_bytes(),
            value_bytes: operator.value.size,
            output_bytes: operator.output.size,
            accumulator_bytes: operator.accumulator.size,
            slot_bytes: slot_bytes(operator),
            commutes: operator.commutes,
            is_packed: source.is_packed(),
            takes_any_bytes: !source.is_fused() && !operator.has_loops,
            least_trips: operator.least_trips(&source.queue),
            is_merging: false,
            limited: None,
            texture_width: source.texture_width(),
            bins: (operator.bins > 0).then(bins),
        }
    }

    /// The load of the passes that fold this one's partial results.
    pub(super) fn merging(&self) -> Self {
        let mut input_bytes = [0; MAX_INPUTS];
        input_bytes[0] = self.accumulator_bytes;
        Self {
            input_bytes,
            value_bytes: self.accumulator_bytes,
            is_packed: false,
            is_merging: true,
            limited: self.limited.filter(|&limited| limited == Limited::Kept),
            texture_width: None,
            bins: None,
            ..*self
        }
    }

    /// The load of a kernel that has the operator's bins.
    pub(super) fn tallying(&self, bins: Bins) -> Self {
        Self { accumulator_bytes: bins.slot_bytes, slot_bytes: bins.slot_bytes, ..*self }
    }

    pub(super) fn is_light(&self) -> bool {
        self.accumulator_bytes <= MAX_UNROLLED_ACCUMULATOR_BYTES
            && self.value_bytes <= MAX_UNROLLED_VALUE_BYTES
    }

    pub(super) fn takes_bundles(&self) -> bool {
        self.accumulator_bytes <= MAX_BUNDLED_ACCUMULATOR_BYTES
            && self.value_bytes <= MAX_UNROLLED_VALUE_BYTES
    }

    /// Loop iterations for one element, if `lift` and `combine` loop over the accumulator's words.
    pub(super) fn trips_per_element(&self) -> u64 {
        self.least_trips.max(4 + 3 * u64::from(self.accumulator_bytes / 4))
    }

    pub(super) fn tree_bytes(&self, slots: u32) -> u32 {
        tree_bytes(slots, self.slot_bytes)
    }
}
