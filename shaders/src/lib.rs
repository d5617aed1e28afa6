//! Every line of wycl's kernel WGSL, as text. An implementation detail: depend on `wycl`.
//!
//! A file's first comment says what it does, and under "Prelude" what must be declared before
//! it. The runtime renames each file's declarations, so their names can be short.

#![allow(missing_docs, reason = "each file's first comment describes it")]

use std::collections::HashSet;
use std::sync::LazyLock;

macro_rules! wgsl {
    ($path:literal) => {
        include_str!(concat!("../", $path, ".wgsl"))
    };
}

/// Whether WGSL forbids `name` as an identifier.
pub fn is_reserved(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| include_str!("../reserved_words.txt").split_ascii_whitespace().collect());
    name.starts_with("__") || WORDS.contains(name)
}

pub mod runtime {
    /// In every shader.
    pub const LIBRARY: [&str; 3] =
        [wgsl!("runtime/wide"), wgsl!("runtime/floats"), wgsl!("runtime/grid")];
    pub const NATIVE_F64: &str = wgsl!("runtime/native_f64");
    pub const COPY: &str = wgsl!("runtime/copy");
    pub const RANGE_KERNEL: &str = wgsl!("runtime/range_kernel");
    pub const ND_RANGE_KERNEL: &str = wgsl!("runtime/nd_range_kernel");
    pub const GLOBAL_ACCESSOR: &str = wgsl!("runtime/accessor/global");
    pub const LOCAL_ACCESSOR: &str = wgsl!("runtime/accessor/local");
    pub const ARRAY_ACCESS: [&str; 2] =
        [wgsl!("runtime/accessor/array_load"), wgsl!("runtime/accessor/array_store")];
    pub const PACKED_ACCESS: [&str; 2] =
        [wgsl!("runtime/accessor/packed_load"), wgsl!("runtime/accessor/packed_store")];
}

pub mod reduce {
    /// Shared by all kernels that walk a source.
    pub const WALK: [&str; 2] = [wgsl!("reduce/cursor"), wgsl!("reduce/walk")];
    pub const FOUR_EVEN: &str = wgsl!("reduce/four_even");
    pub const FOUR_NESTED: &str = wgsl!("reduce/four_nested");
    pub const TREE: &str = wgsl!("reduce/tree");
    pub const WRITE: &str = wgsl!("reduce/write");
    pub const WRITE_PARTIAL: &str = wgsl!("reduce/write_partial");
    pub const TINY: &str = wgsl!("reduce/tiny");
    pub const BLOCKS: &str = wgsl!("reduce/blocks");
    pub const ROWS: &str = wgsl!("reduce/rows");
    /// Plain, and unrolled.
    pub const ROW_SHARES: [&str; 2] = [wgsl!("reduce/rows_plain"), wgsl!("reduce/rows_unrolled")];
    /// In turn, and prefetched.
    pub const WHOLE_TILES: [&str; 2] =
        [wgsl!("reduce/tiles_in_turn"), wgsl!("reduce/tiles_prefetched")];
    /// Plain, and unrolled.
    pub const BLOCK_LANES: [&str; 2] =
        [wgsl!("reduce/blocks_plain"), wgsl!("reduce/blocks_unrolled")];
    pub const ROWS_COMMUTING: &str = wgsl!("reduce/rows_commuting");
    pub const ROWS_IN_ORDER: &str = wgsl!("reduce/rows_in_order");
    pub const ROWS_BINNED: &str = wgsl!("reduce/rows_binned");
    const ONE_BY_ONE: &str = wgsl!("reduce/chunk/one_by_one");
    pub const ELEMENT_CHUNK: [&str; 2] = [wgsl!("reduce/chunk/elements"), ONE_BY_ONE];
    pub const PACKED_CHUNK: &str = wgsl!("reduce/chunk/packed");
    /// By the logarithm of the scalar's bytes.
    pub const PACKED_WIDTHS: [&[&str]; 4] = [
        &[wgsl!("reduce/chunk/8_bit"), ONE_BY_ONE],
        &[wgsl!("reduce/chunk/16_bit"), ONE_BY_ONE],
        &[wgsl!("reduce/chunk/32_bit"), ONE_BY_ONE],
        &[wgsl!("reduce/chunk/64_bit")],
    ];
}

pub mod segments {
    pub const PATH: &str = wgsl!("reduce/segments/path");
    pub const PARTITION: &str = wgsl!("reduce/segments/partition");
    /// Shared by the two folding passes.
    pub const FOLDING: [&str; 2] =
        [wgsl!("reduce/segments/ranges"), wgsl!("reduce/segments/deliver")];
    /// Plain, and unrolled.
    pub const STEPS: [&str; 2] =
        [wgsl!("reduce/segments/steps_plain"), wgsl!("reduce/segments/steps_unrolled")];
    pub const TILES: &str = wgsl!("reduce/segments/tiles");
    pub const JOIN: &str = wgsl!("reduce/segments/join");
}

pub mod group {
    pub const MEMBER: &str = wgsl!("reduce/group/member");
    pub const FOLD_FOR_ALL: &str = wgsl!("reduce/group/all");
    /// Without `init`, and with it.
    pub const REDUCE: [&str; 2] = [wgsl!("reduce/group/reduce"), wgsl!("reduce/group/reduce_init")];
    pub const JOINT: [&str; 2] = [wgsl!("reduce/group/joint"), wgsl!("reduce/group/joint_init")];
    pub const BROADCAST: &str = wgsl!("reduce/group/broadcast");
    pub const REDUCER: &str = wgsl!("reduce/group/reducer");
}

pub mod scalars {
    /// Ranks and bit tests for the scalar with this Rust name, which use no float arithmetic.
    pub fn functions(name: &str) -> [&'static str; 4] {
        let integer = wgsl!("scalars/integer");
        let (own, shared) = match name {
            "bool" => (wgsl!("scalars/bool"), integer),
            "u8" | "u16" | "u32" => (wgsl!("scalars/unsigned"), integer),
            "i8" | "i16" | "i32" => (wgsl!("scalars/signed"), integer),
            "u64" => (wgsl!("scalars/u64"), integer),
            "i64" => (wgsl!("scalars/i64"), integer),
            "f64" => (wgsl!("scalars/f64"), ""),
            _ => (wgsl!("scalars/f32"), ""),
        };
        let (bits, rank) = match name {
            "bool" => ("const RANK_BITS = 1u;", wgsl!("scalars/rank_32")),
            "u8" | "i8" => ("const RANK_BITS = 8u;", wgsl!("scalars/rank_32")),
            "u16" | "i16" => ("const RANK_BITS = 16u;", wgsl!("scalars/rank_32")),
            "u64" | "i64" | "f64" => ("const RANK_BITS = 64u;", wgsl!("scalars/rank_64")),
            _ => ("const RANK_BITS = 32u;", wgsl!("scalars/rank_32")),
        };
        [bits, rank, own, shared]
    }

    pub const REAL: &str = wgsl!("scalars/real");
    pub const REAL_32: &str = wgsl!("scalars/real_32");
    pub const REAL_64: &str = wgsl!("scalars/real_64");
}

pub mod operators {
    pub const LIFT_FOUR: &str = wgsl!("operators/lift_four");
    pub const TALLYING: &str = wgsl!("operators/tallying");
    pub const OPTIONAL: &str = wgsl!("operators/optional");
    pub const INTEGER_SUM: &str = wgsl!("operators/integer_sum");
    pub const EXTREME: &str = wgsl!("operators/extreme");
    pub const ARG_EXTREME: &str = wgsl!("operators/arg_extreme");
    pub const FLOAT_MEAN: &str = wgsl!("operators/float_mean");
    pub const INTEGER_MEAN: &str = wgsl!("operators/integer_mean");
    pub const ROUND: &str = wgsl!("operators/round");
    pub const VARIANCE: &str = wgsl!("operators/variance");
    pub const LOG_SUM_EXP: &str = wgsl!("operators/log_sum_exp");
    pub const EXACT: &str = wgsl!("operators/exact");
    pub const EXACT_32: &str = wgsl!("operators/exact_32");
    pub const EXACT_64: &str = wgsl!("operators/exact_64");
    /// Function bodies. Compilers are slow over each further call that copies the accumulator.
    pub const EXACT_LIFT: &str = wgsl!("operators/exact_lift");
    pub const EXACT_ADD: &str = wgsl!("operators/exact_add");
    pub const EXACT_TALLY: &str = wgsl!("operators/exact_tally");
    pub const EXACT_COLLECT: &str = wgsl!("operators/exact_collect");
}
