//! The numbers for the kernels that look back, which only discrete GPUs get.

use super::SortTile;

/// The numbers for the kernels that look back. A verb whose workgroup has no invocations does not.
#[derive(Clone, Debug)]
pub struct LookBackTuning {
    /// The most that an operator may [cost](crate::operator::Spec::cost).
    pub most_cost: u32,
    /// The workgroup of a scan, and the most runs that an invocation holds. Both are powers of two.
    pub scan_group_size: u32,
    pub scan_runs: u32,
    /// A line of at most so many runs takes half as many, for each of these.
    pub short_scans: [u64; 2],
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

impl LookBackTuning {
    /// Measured on an H200.
    pub const DISCRETE: Self = Self {
        // Maxima and means are within this. A scan of logsumexp, at 139, was a third as fast as in two passes.
        most_cost: 40,
        // With 256, a scan of 2^28 f32 is 7% slower.
        scan_group_size: 128,
        // With 8, one of i64 is 12% slower.
        scan_runs: 16,
        // Up to 2^24 and 2^21 f32, which are as fast. The driver compiles 16, 8 and 4 runs in 1.0, 0.5 and 0.3 s.
        short_scans: [1 << 22, 1 << 19],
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
