//! The numbers that the planner works from. Nothing is timed at run time, so one call on one
//! device always adds in the same order.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_runtime::internal::{Binding, Compiler, Runtime, Workaround};
use wycl_runtime::{Capabilities, DeviceKind, Error, Queue};

/// What a device allows.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Bytes from a binding's first element to the end of its last, wherever it starts.
    pub binding_bytes: u64,
    pub buffer_bytes: u64,
    pub group_size: u32,
    /// Workgroups in a dispatch.
    pub groups: u64,
    pub local_bytes: u32,
    /// Iterations of all loops together, in one invocation.
    pub loop_trips: u64,
}

impl Limits {
    /// Mesa 22.3's software adapters silently leave every loop after this many.
    pub const SOFTWARE_LOOP_TRIPS: u64 = 65_535;

    /// The error for one output's `count` accumulators, which no buffer can hold.
    pub fn too_many_partials(&self, count: u64, accumulator_bytes: u32) -> Error {
        let (what, limit) = ("bytes of partial results", self.buffer_bytes);
        let requested = count.saturating_mul(accumulator_bytes.into()).max(limit + 1);
        Error::LimitExceeded { what, requested, limit }
    }

    pub fn of(queue: &Queue) -> Self {
        let capabilities = queue.capabilities();
        let is_software = queue.device().kind() == DeviceKind::Cpu;
        Self {
            binding_bytes: capabilities.max_binding_bytes.min(capabilities.max_buffer_bytes)
                - Binding::SLACK,
            buffer_bytes: capabilities.max_buffer_bytes,
            group_size: match queue.needs(Workaround::SmallGroups) {
                true => capabilities.max_group_size.min(Capabilities::portable().max_group_size),
                false => capabilities.max_group_size,
            },
            groups: u64::from(capabilities.max_groups).pow(2),
            local_bytes: capabilities.max_local_memory_bytes,
            loop_trips: if is_software { Self::SOFTWARE_LOOP_TRIPS } else { 1 << 20 },
        }
    }
}

/// Which kernels keep many loads in flight, at the price of more code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unrolling {
    /// Only that for long rows of 32-bit scalars.
    RowsOfWords,
    /// Those that read scalars along one axis, and to a lesser degree.
    Sparing,
    /// Every kernel.
    Everywhere,
}

/// A radix sort's tile, as `lib/sorted_tile.wgsl` has it.
#[derive(Clone, Copy, Debug, Hash)]
pub struct SortTile {
    /// The most teams, and the invocations of each. Both are powers of two. With no teams, there are no such tiles.
    pub teams: u32,
    pub team_size: u32,
    /// The most pairs that an invocation holds, of up to two words and of three.
    pub share: u32,
    pub wide_share: u32,
}

/// The numbers for the kernels that look back. A verb whose workgroup has no invocations does not.
#[cfg(not(target_family = "wasm"))]
#[derive(Clone, Debug)]
pub struct LookBackTuning {
    /// The most that an operator may [cost](crate::operator::Spec::cost).
    pub most_cost: u32,
    /// The workgroup of a scan, and the most runs that an invocation holds. Both are powers of two.
    pub scan_group_size: u32,
    pub scan_runs: u32,
    /// A scan folds a tile in two halves, if their runs' totals together have more bytes than this for each invocation.
    pub scan_total_bytes: u32,
    /// The workgroup and the runs for runs of keys.
    pub keyed_group_size: u32,
    pub keyed_runs: u32,
    /// The most workgroup memory for either.
    pub tile_bytes: u32,
    pub select_group_size: u32,
    /// The fewest levels of `lib/earlier_tiles.wgsl` and children of a node, and the words from one node to the next.
    /// More tiles get twice the children, and then a level more.
    pub levels: u32,
    pub window: u32,
    pub node_words: u32,
    /// The tries after which a workgroup computes a missing node itself.
    pub patience: u32,
    /// For a sort that ranks by counters, and for one that ranks by ballots. A team is then a sub-group. Where the device
    /// has no such sub-groups, or that tile has no teams, it takes the first.
    pub sort_tile: SortTile,
    pub ballot_tile: SortTile,
    /// The earlier tiles that a sort reads at once, and its tries.
    pub sort_at_once: u32,
    pub sort_patience: u32,
    /// The workgroups that count all digits.
    pub census_groups: u64,
    /// For tests. Unless this is 0, one in so many tiles posts nothing of its own.
    pub withheld: u32,
    /// For tests. Whether the first workgroups take the last tiles.
    pub goes_backwards: bool,
}

#[cfg(not(target_family = "wasm"))]
impl LookBackTuning {
    /// Measured on an H200.
    pub const DISCRETE: Self = Self {
        // Maxima and means are within this. A scan of logsumexp, at 139, was a third as fast as in two passes.
        most_cost: 40,
        // With 256, a scan of 2^28 f32 is 7% slower.
        scan_group_size: 128,
        // With 8, one of i64 is 12% slower.
        scan_runs: 16,
        // With no halves, it is 16% slower.
        scan_total_bytes: 64,
        // With 128, sums by runs are 6% slower.
        keyed_group_size: 256,
        keyed_runs: 8,
        // NVIDIA's driver gives a multiprocessor 48 KiB, so two workgroups fit.
        tile_bytes: 24 << 10,
        // 128 is as fast, and 512 is 10% slower.
        select_group_size: 256,
        // With 4, a scan of f32 is 5% slower.
        levels: 3,
        // With 32, one of 2^24 is 8% slower.
        window: 16,
        // A cache line each. With nodes side by side, a hand-written scan took 23% longer.
        node_words: 32,
        patience: 256,
        // With shares of 16, a sort of 2^26 pairs is 10% slower.
        sort_tile: SortTile { teams: 16, team_size: 16, share: 20, wide_share: 16 },
        // Counters are a fifth slower on 16 different keys. With wide shares of 8 or 11, 64-bit keys are 8% or 22% slower.
        ballot_tile: SortTile { teams: 16, team_size: 32, share: 11, wide_share: 10 },
        sort_at_once: 8,
        sort_patience: 64,
        census_groups: 512,
        withheld: 0,
        goes_backwards: false,
    };
}

/// The numbers for sorts, top-k and quantiles.
#[derive(Clone, Debug)]
pub struct OrderTuning {
    /// The loads that an invocation has in flight.
    pub depth: u32,
    /// The entries that a workgroup sorts, unless one line has more; and the longest line that it sorts.
    pub network_slots: u32,
    pub network_len: u32,
    /// For a pass of a radix sort that never waits. With no teams, each invocation takes its share in order.
    pub sort_tile: SortTile,
    /// The scratch copies in which pairs are packed between passes: 0, 1 or 2.
    pub packed_copies: u32,
    /// With two, they may take this much.
    pub most_copy_bytes: u64,
    /// The workgroups that a pass of a radix sort should have at most, and those that keep the device busy.
    pub sort_groups: u64,
    pub busy_sort_groups: u64,
    /// The elements of the lines that a radix sort takes at once.
    pub batch_len: u64,
    /// Invocations keep a line's best entries in registers, if its length times their number is at most this.
    pub few_len: u64,
    /// The fewest invocations that share a chunk of a row, and the invocations that keep the device busy.
    pub row_lanes: u64,
    pub busy_invocations: u64,
    /// So many lines keep the device busy with a workgroup each.
    pub many_lines: u64,
    /// The longest line that is sorted for its quantiles, and the longest of many that one workgroup searches.
    pub sorted_quantile_len: u64,
    pub lone_search_len: u64,
    /// Other lines are cut until a round has about this many workgroups, into pieces of at least this length.
    pub search_groups: u64,
    pub search_piece_len: u64,
}

/// The numbers for histograms and reductions by key.
#[derive(Clone, Debug)]
pub struct KeyedTuning {
    /// The words that an invocation has in flight. With 0, a plain loop takes one element at a time.
    pub words_in_flight: u32,
    /// A workgroup has an invocation for this many words of its cells, and at least `group_size`.
    pub words_an_invocation: u32,
    pub group_size: u32,
    /// The words of cells that a workgroup fills with copies, and the most that it takes for one copy.
    pub usual_words: u32,
    pub most_words: u32,
    /// The most copies side by side, of one line's cells or of several lines'.
    pub side: u32,
    /// Lines are cut until a dispatch has about this many workgroups.
    pub groups: u64,
    /// The fewest elements of a piece, for each word that its workgroup must add to the whole.
    pub elements_a_word: u64,
    /// The words that a workgroup usually takes for accumulators of each invocation's own, the most that it takes
    /// for an operator without atomics, and what its size is a multiple of.
    pub few_words: u32,
    pub most_few_words: u32,
    pub few_grain: u32,
}

/// The numbers for windows.
#[derive(Clone, Copy, Debug)]
pub struct WindowTuning {
    /// Windows are folded each by itself if an element lies in at most so many.
    pub most_overlap: u64,
    /// The windows that an invocation then takes.
    pub batch: u32,
    pub group_size: u32,
    /// The most slots of a lane, which are odd, and the most workgroup memory of a tile.
    pub share: u32,
    pub tile_bytes: u32,
}

/// What is fast on a class of device.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub order: OrderTuning,
    pub keyed: KeyedTuning,
    pub window: WindowTuning,
    /// With none, no workgroup ever waits for another.
    #[cfg(not(target_family = "wasm"))]
    pub look_back: Option<LookBackTuning>,
    pub group_size: u32,
    /// The same for long rows that are read 16 bytes at a time.
    pub packed_group_size: u32,
    /// A larger accumulator gets workgroups of one invocation, and so no tree, in passes that leave
    /// few partials anyway.
    pub max_shared_bytes: u32,
    /// A reduction loads and stores an accumulator of this size by loops, and its large elements too.
    pub min_looped_bytes: u32,
    pub unrolling: Unrolling,
    /// Long rows are split until a dispatch has about this many workgroups.
    pub row_groups: u64,
    /// The same for short rows and columns.
    pub block_groups: u64,
    /// The fewest elements for which an invocation gets a workgroup of its own.
    pub min_share: u64,
    /// A long row with no more elements than this for each invocation is not cut, which spares a pass.
    pub uncut_share: u64,
    /// Rows of fewer runs for each invocation of a workgroup are short.
    pub long_row_share: u64,
    /// The most invocations that share a short row.
    pub row_lanes: u64,
    /// The most invocations that share a long column.
    pub column_lanes: u64,
    /// Rows that straddle cache lines are joined to a multiple of this, a power of two.
    pub joined_row_bytes: u64,
    /// The most copies of an operator's bins.
    pub bin_copies: u32,
    /// Elements and segment ends in a tile, for each invocation.
    pub segment_share: u64,
    /// The workgroup that scans one line.
    pub scan_group_size: u32,
    /// A scan's tile takes no more workgroup memory than this, unless its accumulators are heavy.
    pub scan_tile_bytes: u32,
    /// The columns that a workgroup scans together, where a table has so many.
    pub scan_columns: u64,
    /// Lines are scanned in one pass if they give this many workgroups.
    pub one_pass_groups: u64,
    /// Otherwise they are cut until a dispatch has about this many, and take two passes.
    pub two_pass_groups: u64,
    /// The most tiles in such a piece.
    pub two_pass_tiles: u64,
    /// Longer lines are cut until a dispatch has about this many, and their totals are scanned.
    pub scan_groups: u64,
    /// The words of bits in a selection's tile.
    pub select_words: u32,
    /// The invocations that list the elements of each such word.
    pub select_listers: u32,
    /// The same where they copy those with no list: 1, 2 or 4.
    pub select_scatterers: u32,
}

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
            lone_search_len: 1 << 20,
            search_groups: 4096,
            search_piece_len: 8192,
        },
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
        order: OrderTuning {
            sort_tile: LookBackTuning::DISCRETE.sort_tile,
            most_copy_bytes: 2 << 30,
            ..Self::GPU.order
        },
        ..Self::GPU
    };

    /// A GPU behind FXC, which takes 10 s to compile an argmax of segments if all is unrolled.
    pub const FXC: Self = Self { unrolling: Unrolling::Sparing, ..Self::GPU };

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
            lone_search_len: 1 << 16,
            search_groups: 64,
            search_piece_len: 8192,
        },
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

    pub fn loops_over(&self, accumulator_bytes: u32) -> bool {
        accumulator_bytes >= self.min_looped_bytes
    }

    /// Gives `queue` these numbers from now on. It is for tests and benchmarks.
    #[cfg(not(target_family = "wasm"))]
    pub fn impose_on(self, queue: &Queue) {
        if let Ok(mut imposed) = queue.imposed_tuning().write() {
            *imposed = Some(Box::new(self));
        }
    }

    pub fn of(queue: &Queue) -> Self {
        #[cfg(not(target_family = "wasm"))]
        {
            let imposed = queue.imposed_tuning().read().ok();
            if let Some(tuning) = imposed.and_then(|own| own.as_ref()?.downcast_ref().cloned()) {
                return tuning;
            }
            if queue.tuned_for() == DeviceKind::DiscreteGpu && queue.compiler() != Compiler::Fxc {
                return Self::DISCRETE;
            }
        }
        if queue.tuned_for() != DeviceKind::Cpu {
            return if queue.compiler() == Compiler::Fxc { Self::FXC } else { Self::GPU };
        }
        let packed_group_size =
            queue.simd_width().clamp(4, Self::CPU.group_size).next_power_of_two();
        Self { packed_group_size, ..Self::CPU }
    }
}
