//! The WGSL of wycl's kernels and built-in operators, as text. An implementation detail: depend on
//! `wycl`.
//!
//! A file's first comment says what it does. Under "Uses" it lists the libraries that it calls, and
//! the stubs that stand for generated code. A `const` with a stated type is a setting: the file
//! shows an example, and Rust gives the value. The runtime renames each shader's declarations, so
//! their names can be short. Names that start with `wycl_` come from `runtime/`, for every shader.

#![allow(missing_docs, reason = "each file's first comment describes it")]

#[cfg(any(test, target_family = "wasm"))]
mod compact;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

/// A file, and then the libraries that it uses.
pub type Files = &'static [&'static str];

#[cfg(not(target_family = "wasm"))]
macro_rules! wgsl {
    ($path:literal) => {
        include_str!(concat!("../", $path, ".wgsl"))
    };
}

/// A page's visitors download the text, so it goes without its comments and spare blanks.
#[cfg(target_family = "wasm")]
macro_rules! wgsl {
    ($path:literal) => {{
        const FILE: &str = include_str!(concat!("../", $path, ".wgsl"));
        const LEN: usize = crate::compact::compact(FILE, &mut [0; FILE.len()]);
        const BYTES: [u8; LEN] = crate::compact::array(FILE);
        crate::compact::text(&BYTES)
    }};
}

/// Whether WGSL forbids `name` as an identifier.
pub fn is_reserved(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| include_str!("../reserved_words.txt").split_ascii_whitespace().collect());
    name.starts_with("__") || WORDS.contains(name)
}

const ATOMIC: &str = wgsl!("lib/atomic");
const ND_RANGE: &str = wgsl!("lib/nd_range");
const RANGE: &str = wgsl!("lib/range");
const BINS: &str = wgsl!("lib/bins");
const BLOCK: &str = wgsl!("lib/block");
const CURSOR: &str = wgsl!("lib/cursor");
const HEADS: &str = wgsl!("lib/heads");
const BOUNDS: &str = wgsl!("lib/bounds");
const DIGIT_COUNTS: &str = wgsl!("lib/digit_counts");
const DIGITS: &str = wgsl!("lib/digits");
const ENTRIES: &str = wgsl!("lib/entries");
const KEYS: &str = wgsl!("lib/keys");
const LINES: &str = wgsl!("lib/lines");
const NETWORK: &str = wgsl!("lib/network");
const BAD_KEYS: &str = wgsl!("lib/bad_keys");
const CELLS: &str = wgsl!("lib/cells");
const EDGES: &str = wgsl!("lib/edges");
const NUMBERS: &str = wgsl!("lib/numbers");
const PAIRS: &str = wgsl!("lib/pairs");
const QUANTILES: &str = wgsl!("lib/quantiles");
const SOFT_FLOAT: &str = wgsl!("lib/soft_float");
const SUMS: &str = wgsl!("lib/sums");
const TALLY: &str = wgsl!("lib/tally");
const OFFSETS: &str = wgsl!("lib/offsets");
const PATH: &str = wgsl!("lib/path");
const RANGES: &str = wgsl!("lib/ranges");
const RESULTS: &str = wgsl!("lib/results");
const RUNS: &str = wgsl!("lib/runs");
const TREE: &str = wgsl!("lib/tree");

pub mod runtime {
    use super::{ATOMIC, Files, ND_RANGE, RANGE};

    pub const GRID: &str = wgsl!("runtime/grid");
    /// In every shader.
    pub const LIBRARY: [&str; 3] = [wgsl!("runtime/wide"), wgsl!("runtime/floats"), GRID];
    pub const NATIVE_F64: &str = wgsl!("runtime/native_f64");
    pub const ACCESSOR: Files = &[wgsl!("runtime/accessor")];
    pub const COPY: Files = &[wgsl!("runtime/copy")];
    pub const COPY_VECTORS: Files = &[wgsl!("runtime/copy_vectors")];
    pub const COPY_TEXELS: Files = &[wgsl!("runtime/copy_texels")];
    pub const LENGTH: Files = &[wgsl!("runtime/length")];
    pub const NOTE: Files = &[wgsl!("runtime/note")];
    pub const LOOP_PROBE: &str = wgsl!("runtime/loop_probe");
    pub const RANGE_KERNEL: Files = &[wgsl!("runtime/range_kernel"), RANGE];
    pub const ND_RANGE_KERNEL: Files = &[wgsl!("runtime/nd_range_kernel"), ND_RANGE, RANGE];
    pub const SUB_GROUP_KERNEL: Files = &[wgsl!("runtime/sub_group_kernel"), ND_RANGE, RANGE];
    pub const KERNEL: &str = wgsl!("runtime/kernel");
    pub const ATOMIC_INTEGER: Files = &[wgsl!("runtime/atomic_integer"), ATOMIC];
    pub const ATOMIC_FLOAT: Files = &[wgsl!("runtime/atomic_float"), ATOMIC];
}

pub mod reduce {
    use super::{BINS, BLOCK, CURSOR, Files, OFFSETS, PATH, RANGES, RESULTS, RUNS, TREE};

    pub const ROWS: Files = &[wgsl!("reduce/rows"), CURSOR, RUNS, TREE, BINS, RESULTS];
    pub const BLOCKS: Files = &[wgsl!("reduce/blocks"), CURSOR, RUNS, TREE, RESULTS, BLOCK];
    pub const COLUMNS: Files = &[wgsl!("reduce/columns"), CURSOR, RUNS, TREE, RESULTS, BLOCK];
    pub const TINY: Files = &[wgsl!("reduce/tiny"), CURSOR, RUNS, RESULTS];
    pub const SEGMENTS_PARTITION: Files = &[wgsl!("reduce/segments_partition"), OFFSETS, PATH];
    pub const SEGMENTS_TILES: Files =
        &[wgsl!("reduce/segments_tiles"), CURSOR, RUNS, TREE, OFFSETS, PATH, RANGES];
    pub const SEGMENTS_JOIN: Files =
        &[wgsl!("reduce/segments_join"), CURSOR, RUNS, TREE, OFFSETS, PATH, RANGES];
}

pub const STORE: Files = &[wgsl!("store/elements"), CURSOR];

pub mod scan {
    use super::{CURSOR, Files, HEADS, RUNS};

    const LANES: &str = wgsl!("lib/scan_lanes");
    const SLOTS: &str = wgsl!("lib/scan_slots");
    const VECTORS: &str = wgsl!("lib/scan_vectors");

    pub const LINES: Files =
        &[wgsl!("scan/lines"), CURSOR, RUNS, super::OFFSETS, HEADS, LANES, SLOTS, VECTORS];
    pub const OFFSETS: Files = &[wgsl!("scan/offsets"), super::OFFSETS, HEADS];
}

pub mod select {
    use super::{CURSOR, Files};

    pub const FLAGS: Files = &[wgsl!("select/flags"), CURSOR];
    pub const GATHER: Files = &[wgsl!("select/gather"), CURSOR];
    pub const FLOAT_TIES: &str = wgsl!("select/float_ties");
}

pub mod sort {
    use super::{
        CURSOR, DIGIT_COUNTS, DIGITS, ENTRIES, Files, KEYS, LINES, NETWORK, OFFSETS, PAIRS, SUMS,
    };

    pub const SHORT: Files = &[wgsl!("sort/short"), CURSOR, KEYS, LINES, ENTRIES, NETWORK, PAIRS];
    pub const COUNT: Files = &[wgsl!("sort/count"), CURSOR, KEYS, LINES, DIGITS];
    pub const SCATTER: Files =
        &[wgsl!("sort/scatter"), CURSOR, KEYS, LINES, DIGITS, DIGIT_COUNTS, SUMS, PAIRS];
    pub const SCATTER_SERIALLY: Files =
        &[wgsl!("sort/scatter_serially"), CURSOR, KEYS, LINES, DIGITS, DIGIT_COUNTS, PAIRS];
    pub const TAKE: Files = &[wgsl!("sort/take"), CURSOR, LINES];
    pub const BOUNDS: Files = &[wgsl!("sort/bounds"), OFFSETS];
    pub const SEGMENTS: Files = &[wgsl!("sort/segments"), super::BOUNDS];
}

pub mod top {
    use super::{CURSOR, ENTRIES, Files, KEYS, LINES};

    pub const BESTS: Files = &[wgsl!("top/bests"), CURSOR, KEYS, LINES, ENTRIES];
    pub const FRONTS: Files = &[wgsl!("top/fronts")];
}

pub mod quantile {
    use super::{
        BOUNDS, CURSOR, ENTRIES, Files, KEYS, LINES, NETWORK, NUMBERS, QUANTILES, SOFT_FLOAT, SUMS,
        TALLY,
    };

    pub const SHORT: Files = &[
        wgsl!("quantile/short"),
        CURSOR,
        KEYS,
        LINES,
        ENTRIES,
        NETWORK,
        SOFT_FLOAT,
        NUMBERS,
        QUANTILES,
    ];
    pub const COUNT: Files = &[wgsl!("quantile/count"), CURSOR, KEYS, LINES, BOUNDS, TALLY];
    pub const CHOOSE: Files = &[
        wgsl!("quantile/choose"),
        CURSOR,
        KEYS,
        LINES,
        BOUNDS,
        TALLY,
        SUMS,
        SOFT_FLOAT,
        NUMBERS,
        QUANTILES,
    ];
}

pub mod keyed {
    pub const CELL_IN_SEGMENT: &str = wgsl!("keyed/cell_in_segment");
    use super::{BAD_KEYS, CELLS, CURSOR, EDGES, Files, KEYS, LINES, NUMBERS, SOFT_FLOAT};

    pub const FOLD: Files = &[wgsl!("keyed/fold"), CURSOR, LINES, CELLS, BAD_KEYS];
    pub const FEW: Files = &[wgsl!("keyed/few"), CURSOR, LINES, BAD_KEYS];
    pub const HISTOGRAM: Files =
        &[wgsl!("keyed/histogram"), CURSOR, KEYS, LINES, SOFT_FLOAT, NUMBERS, EDGES, CELLS];
    pub const LOCATE: Files =
        &[wgsl!("keyed/locate"), CURSOR, KEYS, LINES, SOFT_FLOAT, NUMBERS, EDGES];
    pub const FIT: Files = &[wgsl!("keyed/fit"), CURSOR, KEYS, LINES, SOFT_FLOAT, NUMBERS];
    pub const STARTS: Files = &[wgsl!("keyed/starts")];
    /// For the operator that finishes a cell.
    pub const FIXED_POINT: &str = wgsl!("keyed/fixed_point");
}

pub mod group {
    use super::{Files, TREE};

    pub const REDUCE: Files = &[wgsl!("group/reduce"), TREE];
    pub const SUB_GROUP: Files = &[wgsl!("group/sub_group")];
    pub const BROADCAST: Files = &[wgsl!("group/broadcast")];
}

pub mod scalars {
    pub const BOOL: &str = wgsl!("scalars/bool");
    pub const UNSIGNED: &str = wgsl!("scalars/unsigned");
    pub const SIGNED: &str = wgsl!("scalars/signed");
    pub const U64: &str = wgsl!("scalars/u64");
    pub const I64: &str = wgsl!("scalars/i64");
    pub const INTEGER: &str = wgsl!("scalars/integer");
    pub const F32: &str = wgsl!("scalars/f32");
    pub const F64: &str = wgsl!("scalars/f64");
    pub const RANK_32: &str = wgsl!("scalars/rank_32");
    pub const RANK_64: &str = wgsl!("scalars/rank_64");
    pub const REAL: &str = wgsl!("scalars/real");
    pub const POWERS: &str = wgsl!("scalars/powers");
    pub const FOUR_REALS: &str = wgsl!("scalars/four_reals");
    pub const REAL_32: &str = wgsl!("scalars/real_32");
    pub const REAL_64: &str = wgsl!("scalars/real_64");
}

pub mod operators {
    pub const LIFT_FOUR: &str = wgsl!("operators/lift_four");
    pub const OPTIONAL: &str = wgsl!("operators/optional");
    pub const INTEGER_SUM: &str = wgsl!("operators/integer_sum");
    pub const EXTREME: &str = wgsl!("operators/extreme");
    pub const FLOAT_MEAN: &str = wgsl!("operators/float_mean");
    pub const INTEGER_MEAN: &str = wgsl!("operators/integer_mean");
    pub const ROUND: &str = wgsl!("operators/round");
    pub const VARIANCE: &str = wgsl!("operators/variance");
    pub const COVARIANCE: &str = wgsl!("operators/covariance");
    pub const INDEX_AS_F64: &str = wgsl!("operators/index_as_f64");
    pub const LOG_SUM_EXP: &str = wgsl!("operators/log_sum_exp");
    pub const PRODUCT: &str = wgsl!("operators/product");
    pub const NORM: &str = wgsl!("operators/norm");
    pub const EXACT: &str = wgsl!("operators/exact");
    pub const EXACT_32: &str = wgsl!("operators/exact_32");
    pub const EXACT_64: &str = wgsl!("operators/exact_64");
    /// The bodies of `tally` and `collect`.
    pub const EXACT_TALLY: &str = wgsl!("operators/exact_tally");
    pub const EXACT_COLLECT: &str = wgsl!("operators/exact_collect");
}
