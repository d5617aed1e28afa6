//! The reductions by key of wycl, and its histograms.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod by_key;
mod group_by;
mod histogram;
mod planner;
mod runs;
mod stream;

pub use by_key::{ByKey, Key, KeyedReduction};
pub use histogram::{Bins, Histogram, HistogramWithEdges, WithHistogram};
pub use runs::RunReduction;
pub use stream::{ByKeyStream, HistogramStream, KeyedStreamReduction, StreamHistogram};

/// The same without Rust's types, for wycl's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::by_key::{ByKeys, placed};
    pub use crate::group_by::Folding;
    pub use crate::histogram::{Counting, Edge, data_bins, even_bins, given_bins, known_edges};
    pub use crate::runs::ByRuns;
    pub use crate::stream::{by_key_stream, histogram_stream};
}
