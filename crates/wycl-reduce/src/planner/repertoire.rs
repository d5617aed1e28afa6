//! The kernels among which a planner chooses.

use wycl_engine::internal::Space;
use wycl_shaders::{Files, reduce as wgsl};

use super::{Form, Load, Part, Planner};

/// A set of kernels, behind pointers so that a web page downloads only those that it can reach.
#[derive(Clone, Copy)]
pub(crate) struct Repertoire {
    pub(super) parts: fn(&Planner<'_>, Space, &Load) -> Vec<Part>,
    pub(crate) files: fn(Form) -> Files,
}

impl Repertoire {
    /// Enough for one result from a buffer.
    pub(crate) const ONE_ROW: Self = Self {
        parts: |planner, space, load| vec![planner.one_row(space, load)],
        files: |_| wgsl::ROWS,
    };

    pub(crate) const ALL: Self = Self {
        parts: |planner, space, load| planner.parts(space, load),
        files: |form| match form {
            Form::Rows { .. } => wgsl::ROWS,
            Form::Blocks { .. } => wgsl::BLOCKS,
            Form::Columns { .. } => wgsl::COLUMNS,
            Form::Tiny { .. } => wgsl::TINY,
        },
    };
}
