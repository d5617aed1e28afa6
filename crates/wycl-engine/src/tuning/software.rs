//! The numbers for adapters that run shaders on the CPU.

use super::{KeyedTuning, OrderTuning, RowTuning, SortTile, Tuning, Unrolling, WindowTuning};

impl Tuning {
    /// A software adapter pays for each barrier and each line of code, and hides no latency.
    pub const CPU: Self = Self {
        #[cfg(not(target_family = "wasm"))]
        look_back: None,
        window: WindowTuning {
            most_overlap: 9,
            batch: 1,
            group_size: 16,
            share: 15,
            tile_bytes: 16 << 10,
            gap_share: 15,
            narrow_bytes: u32::MAX,
        },
        rows: RowTuning {
            group_size: 16,
            most_lanes: 16,
            lone_lanes: 16,
            lane_bytes: 0,
            least_lanes: 1,
            lone_row_bytes: 32 << 10,
            most_row_bytes: 256 << 10,
            cached_row_bytes: 256 << 10,
        },
        keyed: KeyedTuning {
            words_in_flight: 0,
            words_an_invocation: 4096,
            group_size: 8,
            usual_words: 1024,
            most_words: 4096,
            side: 8,
            groups: 32,
            elements_a_word: 16,
            few_words: 1024,
            most_few_words: 1024,
            few_grain: 8,
            sorted_scalars: u64::MAX,
            sorted_rows: 1 << 16,
            chunk_len: 64,
        },
        order: OrderTuning {
            depth: 1,
            network_slots: 128,
            network_len: 1024,
            sort_tile: SortTile { teams: 0, team_size: 0, share: 0, wide_share: 0 },
            packed_copies: 0,
            most_copy_bytes: 0,
            sort_groups: 32,
            busy_sort_groups: 32,
            batch_len: 1 << 13,
            few_len: 16384,
            row_lanes: 1,
            busy_invocations: 256,
            many_lines: 8,
            sorted_quantile_len: 256,
            sorted_shares: 4,
            selected_k: 100,
            selected_share: 64,
            lone_search_len: 1 << 16,
            search_groups: 64,
            search_piece_len: 8192,
        },
        // Reasoned, not measured.
        dispatch_elements: 1 << 8,
        group_size: 16,
        // Lowered to one SIMD vector, which reads memory in order and sums 8% to 28% faster.
        packed_group_size: 16,
        // With a tree of 284-byte accumulators, lavapipe compiles for 3.6 s and not 1.4 s.
        max_shared_bytes: 128,
        // Without loops, lavapipe compiles a histogram of 1 KiB for 39 s and not 4.5 s.
        min_looped_bytes: 256,
        // Unrolling every kernel makes lavapipe compile for seconds.
        unrolling: Unrolling::RowsOfWords,
        // 64 sums as fast on lavapipe, and up to 25% slower on SwiftShader.
        row_groups: 256,
        // On SwiftShader a second pass takes 1 ms, which is longer than so many elements do.
        uncut_share: 8192,
        // The rest are not measured: they keep barriers few and loops long.
        block_groups: 64,
        min_share: 1024,
        long_row_share: 16,
        row_lanes: 1,
        column_lanes: 1,
        joined_row_bytes: 1,
        bin_copies: 8,
        segment_share: 128,
        scan_group_size: 16,
        scan_tile_bytes: 16 << 10,
        scan_columns: 16,
        one_pass_groups: 8,
        two_pass_groups: 64,
        two_pass_tiles: 16,
        scan_groups: 64,
        select_words: 16,
        select_listers: 1,
        select_scatterers: 1,
    };
}
