//! The numbers for integrated and mobile GPUs, and for those that do not say what they are.
//!
//! They rest on two programs that ship on such GPUs. llama.cpp takes a Vulkan device that does not tell its cores to have 16,
//! and aims at two workgroups for each. PlayCanvas sorts with 256 invocations of 8 keys each on Apple's and on Android's GPUs.
//! The numbers of [`Tuning::GPU`] were measured with 132 cores, so what keeps that device busy is an eighth as much here.
//! PlayCanvas takes 4 bits a pass, where wycl keeps 8, since twice the passes would double what a sort reads and writes.

use super::{KeyedTuning, OrderTuning, SortTile, Tuning};

const CORES: u64 = 16;

impl Tuning {
    /// No such GPU has run any of these. `wycl bench` compares them with the others.
    pub const INTEGRATED: Self = Self {
        // Reasoned, not measured: an eighth.
        dispatch_elements: 1 << 15,
        keyed: KeyedTuning {
            // Reasoned, not measured: as many as PlayCanvas holds.
            words_in_flight: 8,
            // Reasoned, not measured: each workgroup ends with a global atomic for each of its cells, so few are best.
            groups: 4 * CORES,
            // Reasoned, not measured: all of the 32 KiB that Apple's GPUs have.
            most_words: 8192,
            ..Self::GPU.keyed
        },
        order: OrderTuning {
            // Reasoned, not measured: PlayCanvas's share, which halves an invocation's registers.
            depth: 8,
            sort_tile: SortTile { teams: 16, team_size: 16, share: 8, wide_share: 8 },
            // Reasoned, not measured: the memory is the host's, and a queue keeps 128 MiB of it.
            most_copy_bytes: 96 << 20,
            // Reasoned, not measured: each of these is an eighth.
            busy_sort_groups: 8 * CORES,
            busy_invocations: 1024 * CORES,
            many_lines: 2 * CORES,
            search_groups: 32 * CORES,
            ..Self::GPU.order
        },
        // Reasoned, not measured: each of these is an eighth, which leaves fewer partials.
        row_groups: 32 * CORES,
        block_groups: 8 * CORES,
        two_pass_groups: 8 * CORES,
        scan_groups: 512 * CORES,
        // Reasoned, not measured: with two workgroups for each core, lines are read once.
        one_pass_groups: 2 * CORES,
        // Reasoned, not measured: two workgroups fit in 32 KiB.
        scan_tile_bytes: 16 << 10,
        ..Self::GPU
    };
}
