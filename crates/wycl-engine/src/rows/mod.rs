//! Rows in one read: where stored maps take reductions of their own rows, one kernel holds each row, folds it and writes it.

mod kernel;
mod pattern;
mod planner;

pub(crate) use pattern::fused;

use crate::source::RawSource;

/// With a fold's number, the body of the map that stands for its result. The kernel declares those variables.
const RESULT_OF_FOLD: &str = "wycl_private_row_";

impl RawSource {
    /// Whether only the kernel of rows can compute it.
    pub(crate) fn takes_row_folds(&self) -> bool {
        self.stages().iter().any(|stage| stage.code.body.starts_with(RESULT_OF_FOLD))
    }
}
