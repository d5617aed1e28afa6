//! The scans of wycl, and the selections that are built on them.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod loads;
mod scan;
mod select;

pub use scan::{Scan, ScanStream, Scanning, StreamScan};
pub use select::{Partition, Runs, Select, Selection};

/// Scans and selections without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::scan::{Blocks, ScanRequest};
    pub use crate::select::{Flags, SelectRequest, is_not_zero};
}
