//! The numbers for GPUs with their own memory.

#[cfg(not(target_family = "wasm"))]
use super::LookBackTuning;
use super::{KeyedTuning, OrderTuning, RowTuning, SortTile, Tuning, Unrolling, WindowTuning};

impl Tuning {
    /// Measured on an H100, with 1 GiB of f32.
    pub const GPU: Self = Self {
        #[cfg(not(target_family = "wasm"))]
        look_back: None,
        // These are from an H200.
        window: WindowTuning {
            // Sums of windows of 8 take 2.5 times as long each by itself.
            most_overlap: 4,
            // With 2, pools of 3 × 3 are 15% slower.
            batch: 8,
            // With 256 and shares of 9, sums of windows of 200 are 14% slower.
            group_size: 128,
            share: 15,
            tile_bytes: 16 << 10,
            // With 15, maxima of windows of 20,000 are 9% slower.
            gap_share: 9,
            // Without this, variances of windows of 20,000 take 45% longer.
            narrow_bytes: 16,
        },
        rows: RowTuning {
            group_size: 256,
            // These are from an H200. With 1,024, layer norms of rows of 16,384 are a quarter slower.
            most_lanes: 256,
            lone_lanes: 1024,
            // With 128, the driver takes seconds to compile a layer norm.
            lane_bytes: 64,
            least_lanes: 4,
            lone_row_bytes: 256 << 10,
            most_row_bytes: 2 << 20,
            // Rows of 50,257 f32 are a quarter faster in two kernels than in one.
            cached_row_bytes: 128 << 10,
        },
        keyed: KeyedTuning {
            // With 4, a histogram of 4,096 bins is 16% slower.
            words_in_flight: 16,
            // With 16, it is 11% slower.
            words_an_invocation: 8,
            group_size: 256,
            // With 2,048, a histogram of bytes is 16% slower.
            usual_words: 4096,
            most_words: 12288,
            side: 32,
            groups: 2048,
            elements_a_word: 8,
            // With twice as many, sums by 100 keys are 37% slower than by atomics.
            few_words: 2176,
            most_few_words: 5440,
            few_grain: 32,
            // Without look-back, a sort is no faster than the atomics.
            sorted_scalars: u64::MAX,
            sorted_rows: 1 << 21,
            chunk_len: 64,
        },
        order: OrderTuning {
            // These are from an H200. With 8, the top 10 of a long buffer is 13% slower.
            depth: 16,
            // With 512, medians of short lines are 35% slower.
            network_slots: 1024,
            network_len: 4096,
            // With 8 teams and an earlier ranking, a sort of 2^24 pairs was 32% slower.
            sort_tile: SortTile { teams: 16, team_size: 16, share: 16, wide_share: 16 },
            // Not measured here. Hand-written kernels took 6% longer with one, and 16% longer with none.
            packed_copies: 2,
            most_copy_bytes: 192 << 20,
            sort_groups: 1 << 16,
            busy_sort_groups: 1024,
            batch_len: 15 << 20,
            few_len: 16384,
            // For the top 8 of rows of 256, 4 is 14% slower and 8 is 51% slower.
            row_lanes: 2,
            busy_invocations: 1 << 17,
            many_lines: 256,
            sorted_quantile_len: 2048,
            sorted_shares: 6,
            selected_k: 100,
            selected_share: 512,
            lone_search_len: 1 << 20,
            search_groups: 4096,
            search_piece_len: 8192,
        },
        // Reasoned, not measured: a dispatch costs an H200 about 4 µs, in which it looks up about so many elements.
        dispatch_elements: 1 << 18,
        group_size: 256,
        packed_group_size: 256,
        max_shared_bytes: u32::MAX,
        min_looped_bytes: u32::MAX,
        // With only a few loads in flight, sums of four columns are 35% slower.
        unrolling: Unrolling::Everywhere,
        // 1,024 and 16,384 sum as fast, and find an argmax 4% slower.
        row_groups: 4096,
        // 4,096 leaves four times the partials: a variance of columns is 4% slower.
        block_groups: 1024,
        // Lets one workgroup fold the 4,096 partials of a whole buffer.
        min_share: 64,
        uncut_share: 0,
        // One tile. With 4, rows of 1,025 are less than half as fast.
        long_row_share: 16,
        // Keeps the tree shallow, and several rows in a workgroup.
        row_lanes: 64,
        // 16 halves the memory that neighbours read together, and sums 22% slower.
        column_lanes: 8,
        // Unjoined, sums of 65 columns are 39% slower; with 128, sums of 33 are 11% slower.
        joined_row_bytes: 512,
        // 32 leaves room for fewer workgroups: an exact sum of f64 is 21% slower.
        bin_copies: 16,
        // 128 slows segments of 4 by 13%, and 32 those of 4,096 by 14%.
        segment_share: 64,
        // With 256, a scan of u8 to u64 is 17% slower. Shares of 16 slow it by 25%, and of 4 one of f32 by 15%.
        scan_group_size: 128,
        // Twice this leaves room for fewer workgroups: a scan of logsumexp is 23% slower.
        scan_tile_bytes: 24 << 10,
        // On a square table, 16 is 5% slower and 64 is 20% slower.
        scan_columns: 32,
        // The 512 workgroups of a square table are 30% faster in one pass than in three.
        one_pass_groups: 384,
        // On 64 MiB in four columns, 512 is as fast and 2,048 is 11% slower.
        two_pass_groups: 1024,
        // Two passes are 7% faster than three with pieces of 4 tiles, and 3% slower with 64, on an H200.
        two_pass_tiles: 16,
        // 16,384 is 2% slower, and 4,096 is 4% slower.
        scan_groups: 65_536,
        // 64 is 12% slower, and 128 is 25% slower.
        select_words: 32,
        // 2 is 8% slower, and 8 is 15% slower.
        select_listers: 4,
        // 1 and 4 are 2% slower.
        select_scatterers: 2,
    };

    /// A GPU with its own memory, outside browsers. Look-back is known to go wrong on some others.
    #[cfg(not(target_family = "wasm"))]
    pub const DISCRETE: Self = Self {
        look_back: Some(LookBackTuning::DISCRETE),
        keyed: KeyedTuning { sorted_scalars: 1 << 21, ..Self::GPU.keyed },
        order: OrderTuning {
            sort_tile: LookBackTuning::DISCRETE.sort_tile,
            most_copy_bytes: 2 << 30,
            ..Self::GPU.order
        },
        ..Self::GPU
    };

    /// A GPU behind FXC, which takes 10 s to compile an argmax of segments if all is unrolled.
    pub const FXC: Self = Self { unrolling: Unrolling::Sparing, ..Self::GPU };
}
