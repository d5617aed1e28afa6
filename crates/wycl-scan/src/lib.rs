//! The scans of wycl, and the selections that are built on them.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod loads;
#[cfg(not(target_family = "wasm"))]
mod look_back;
#[cfg(not(target_family = "wasm"))]
mod runs_of_keys;
mod scan;
mod select;

pub use scan::{Scan, ScanStream, Scanning, StreamScan};
pub use select::{Partition, Runs, Select, SelectStream, Selection, StreamSelection};

/// Scans and selections without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    #[cfg(not(target_family = "wasm"))]
    pub use crate::runs_of_keys::reduce_runs_in_one_pass;
    pub use crate::scan::{Scanner, Totalling, scan_stream};
    pub use crate::select::{Gives, Selecting, is_not_zero, select_stream, selected};
}
