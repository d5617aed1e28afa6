//! The WGSL of wycl's kernels and built-in operators, as text. An implementation detail: depend on
//! `wycl`.
//!
//! A file's first comment says what it does. Under "Uses" it lists the libraries that it calls, and
//! the stubs that stand for generated code. That is the only such list: `build.rs` follows it, through
//! the libraries' own lists too, and makes `sort/short.wgsl` the constant [`sort::SHORT`]. A file with
//! such a list or an entry point becomes [`Files`], and any other its plain text.
//!
//! A `const` with a stated type is a setting: the file shows an example, and Rust gives the value. The
//! runtime renames each shader's declarations, so their names can be short. Names that start with
//! `wycl_` come from `runtime/`, for every shader.

#![allow(missing_docs, reason = "each file's first comment describes it")]

#[cfg(any(test, target_family = "wasm"))]
mod compact;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

use foldhash::fast::FixedState;

/// A file, and then the libraries that it uses.
pub type Files = &'static [&'static str];

#[cfg(not(target_family = "wasm"))]
macro_rules! wgsl {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path, ".wgsl"))
    };
}

/// A page's visitors download the text, so it goes without its comments and spare blanks.
#[cfg(target_family = "wasm")]
macro_rules! wgsl {
    ($path:literal) => {{
        const FILE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $path, ".wgsl"));
        const LEN: usize = crate::compact::compact(FILE, &mut [0; FILE.len()]);
        const BYTES: [u8; LEN] = crate::compact::array(FILE);
        crate::compact::text(&BYTES)
    }};
}

/// Whether WGSL forbids `name` as an identifier.
pub fn is_reserved(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str, FixedState>> =
        LazyLock::new(|| include_str!("../reserved_words.txt").split_ascii_whitespace().collect());
    name.starts_with("__") || WORDS.contains(name)
}

include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// In every shader.
pub const LIBRARY: [&str; 3] = [runtime::WIDE, runtime::FLOATS, runtime::GRID];
