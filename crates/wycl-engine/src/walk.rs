//! Gives a kernel what `lib/cursor.wgsl` and `lib/runs.wgsl` need to walk a source.

use wycl_runtime::internal::{Binding, Params, Scope, Shader};
use wycl_runtime::{MAX_RANK, Result};

use crate::operator::Spec;
use crate::runs::Runs;
use crate::source::RawSource;
use crate::space::{Axis, INDEX, LIMITED, OUTPUT, POSITION, Space};

/// How a kernel loads its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    /// What one load takes.
    pub runs: Runs,
    /// The bundles in a turn, or 0 for a plain loop over single elements.
    pub depth: u32,
    /// Whether a turn is folded while the next one loads.
    pub loads_ahead: bool,
    /// The axes along which one result's elements lie, where 4 stands for four or more.
    pub inner_axes: u32,
}

impl Reading {
    /// A plain loop along one axis.
    pub const PLAIN: Self =
        Self { runs: Runs::SINGLE, depth: 0, loads_ahead: false, inner_axes: 1 };
}

/// Declares `source` in `kernel`, and gives the settings for folding it with `operator`.
pub fn declare_walk(
    shader: &mut Shader,
    kernel: &mut Scope<'_>,
    source: &RawSource,
    operator: &Spec,
    reading: Reading,
) -> Result<()> {
    kernel.set("INNER_AXES", reading.inner_axes);
    kernel.set("RUN", reading.runs.len);
    kernel.set("DEPTH", reading.depth);
    kernel.set("LOADS_AHEAD", reading.loads_ahead);
    kernel.set("IN_ORDER", !operator.commutes);
    kernel.set(
        "LIFTS_SIXTEEN",
        operator.lifts_sixteen() && (reading.inner_axes == 1 || !operator.uses_index),
    );
    kernel.set("HAS_EVEN_INDICES", reading.inner_axes == 1 || !operator.uses_index);
    source.declare(shader, kernel, reading.runs)
}

/// Adds the parameters of a `Walk` over `space`, whose runs lie along the axis `run_axis`.
/// Addresses count from the start of each binding.
pub fn with_walk(
    params: Params,
    source: &RawSource,
    space: &Space,
    run_axis: &Axis,
    output: &Binding,
) -> Params {
    with_walk_from(params, source, space, run_axis, output.local(space.origin[OUTPUT]))
}

/// The same for a kernel whose cursors' `output` starts at `first_output`, and need not be an address.
pub fn with_walk_from(
    params: Params,
    source: &RawSource,
    space: &Space,
    run_axis: &Axis,
    first_output: u32,
) -> Params {
    let params = params.visiting(space.outputs().saturating_mul(space.elements_each()));
    let (index_base, position_base) = (space.bounds(INDEX).0, space.bounds(POSITION).0);
    let mut origin = Axis { len: space.origin[LIMITED], ..Axis::default() };
    for (n, input) in source.windows(space).enumerate() {
        origin.strides[n] = input.local(space.origin[n]).into();
    }
    origin.strides[INDEX] = (space.origin[INDEX] - index_base) as i64;
    origin.strides[POSITION] = (space.origin[POSITION] - position_base) as i64;
    origin.strides[OUTPUT] = first_output.into();

    let none = Axis::default();
    let (slowest_inner, inner) = space.reduced.split_first().unwrap_or((&none, &[]));
    let (slowest_outer, outer) = space.kept.split_first().unwrap_or((&none, &[]));
    let listed = [&origin, slowest_inner, slowest_outer]
        .into_iter()
        .chain(inner.iter().rev())
        .chain(outer.iter().rev());
    // A later pass has one axis more than its view, and the origin is listed too.
    let mut cursors = [[0; 8]; MAX_RANK + 2];
    let mut limited = 0;
    for ((cursor, Axis { len, strides }), n) in cursors.iter_mut().zip(listed).zip(0u32..) {
        let [a, b, c, d, index, position, output, step] = strides.map(|stride| stride as u32);
        if step != 0 {
            limited = 2 * n + (step >> 31);
        }
        *cursor = [a, b, c, d, index, position, output, *len as u32];
    }
    let inner_end = 3 + inner.len() as u64;
    params
        .wide("index_base", index_base)
        .wide("position_base", position_base)
        .word("inner_end", inner_end)
        .word("outer_end", inner_end + outer.len() as u64)
        .word("limited", limited)
        .word("position_step", run_axis.strides[POSITION] as u64)
        .word("limited_step", run_axis.strides[LIMITED] as u64)
        .words("input_steps", &[0, 1, 2, 3].map(|n| run_axis.strides[n] as u32))
        .words("axes", cursors.as_flattened())
}
