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
