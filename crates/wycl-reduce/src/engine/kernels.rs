//! Joins the kernels' WGSL files behind their preludes.

use wycl_runtime::internal::{Binding, Params, Scope, Shader, Words};
use wycl_runtime::{MAX_RANK, Result};
use wycl_shaders::reduce as wgsl;

use super::Source;
use crate::operator::Spec;
use crate::planner::{Axis, INDEX, Kernel, OUTPUT, POSITION, RowFold, Space};

/// Adds the parameters that `cursor.wgsl` reads, with addresses relative to the bindings.
pub(super) fn with_space(
    params: Params,
    space: &Space,
    inputs: &[Binding],
    output: &Binding,
) -> Params {
    let (index_base, position_base) = (space.bounds(INDEX).0, space.bounds(POSITION).0);
    let mut origin = Axis::default();
    for (n, input) in inputs.iter().enumerate() {
        origin.strides[n] = input.local(space.origin[n]).into();
    }
    origin.strides[INDEX] = (space.origin[INDEX] - index_base) as i64;
    origin.strides[POSITION] = (space.origin[POSITION] - position_base) as i64;
    origin.strides[OUTPUT] = output.local(space.origin[OUTPUT]).into();

    let none = Axis::default();
    let (slowest_inner, inner) = space.reduced.split_first().unwrap_or((&none, &[]));
    let (slowest_outer, outer) = space.kept.split_first().unwrap_or((&none, &[]));
    let listed = [&origin, slowest_inner, slowest_outer]
        .into_iter()
        .chain(inner.iter().rev())
        .chain(outer.iter().rev());
    // A later pass has one axis more than its view, and the origin is listed too.
    let mut axes = [[[0; 4]; 2]; MAX_RANK + 2];
    for (words, Axis { len, strides }) in axes.iter_mut().zip(listed) {
        let [a, b, c, d, index, position, output] = strides.map(|stride| stride as u32);
        *words = [[a, b, c, d], [index, position, output, *len as u32]];
    }
    let inner_end = 3 + inner.len() as u32;
    params
        .wide_pair("bases", index_base, position_base)
        .vector("faster_axes", [3, inner_end, inner_end, inner_end + outer.len() as u32])
        .vectors("axes", axes.as_flattened())
}

/// The start of every kernel that walks a source. The operator is left to the caller.
pub(super) fn walking<'a>(
    shader: &mut Shader,
    source: &Source,
    operator: &Spec,
    packed: bool,
    nested: bool,
) -> Result<Scope<'a>> {
    let mut scope = Scope::default();
    source.declare(shader, &mut scope, &operator.value, packed)?;
    scope.import("Four", format!("array<{}, 4>", shader.type_name(&operator.value)));
    scope.flag("NESTED", nested);
    wgsl::WALK.into_iter().for_each(|file| scope.push(file));
    scope.push(if nested { wgsl::FOUR_NESTED } else { wgsl::FOUR_EVEN });
    Ok(scope)
}

pub(crate) fn add_tree(
    shader: &mut Shader,
    scope: &mut Scope<'_>,
    operator: &Spec,
    group_size: u32,
    slots: u32,
) {
    shader.share(scope, &operator.accumulator);
    scope.constant("GROUP_SIZE", group_size);
    scope.constant("SLOTS", slots);
    scope.push(wgsl::TREE);
}

/// Declares the operator that only tallies, for the one with the prefix `binned`.
fn declare_tallying(shader: &mut Shader, operator: &Spec, binned: &str) -> Result<String> {
    let mut scope = Scope::default();
    shader.alias(&mut scope, "Value", &operator.value);
    scope.import_scope("binned_", binned);
    scope.push(wycl_shaders::operators::TALLYING);
    scope.push(wycl_shaders::operators::LIFT_FOUR);
    shader.add(scope)
}

pub(super) fn assemble(
    shader: &mut Shader,
    kernel: Kernel,
    source: &Source,
    operator: &Spec,
) -> Result<()> {
    let (packed, nested) = match kernel {
        Kernel::Rows { packed, .. } => (packed, false),
        Kernel::Blocks { nested, .. } => (false, nested),
        Kernel::Tiny { .. } => (false, false),
    };
    let mut scope = walking(shader, source, operator, packed, nested)?;
    let is_binned = kernel.is_binned();
    let declared = operator.declare(shader, is_binned)?;
    scope.import_scope("result_", &declared);
    scope.import_scope(
        "op_",
        &if is_binned { declare_tallying(shader, operator, &declared)? } else { declared },
    );

    let words = Words::for_storing(&operator.output);
    let output = shader.bind(words.item(), true);
    scope.import("store_result", shader.storer(&output, words, &operator.output));
    scope.import("store_partial", shader.storer(&output, words, &operator.accumulator));
    scope.push(if is_binned { wgsl::WRITE_PARTIAL } else { wgsl::WRITE });

    match kernel {
        Kernel::Tiny { group_size, len } => {
            scope.constant("GROUP_SIZE", group_size);
            scope.constant("LEN", len);
            scope.push(wgsl::TINY);
        }
        Kernel::Blocks { group_size, unrolled, batch, .. } => {
            add_tree(shader, &mut scope, operator, group_size, group_size * batch);
            scope.constant("BATCH", batch);
            scope.push(wgsl::BLOCK_LANES[usize::from(unrolled)]);
            scope.push(wgsl::BLOCKS);
        }
        Kernel::Rows { group_size, unrolled, unrolled_edges, packed, chunk_len, fold } => {
            scope.constant("CHUNK", chunk_len);
            scope.push(wgsl::ROW_SHARES[usize::from(unrolled)]);
            if unrolled {
                scope.flag("UNROLLED_EDGES", unrolled_edges);
                scope.push(wgsl::WHOLE_TILES[usize::from(is_binned)]);
            }
            scope.flag("IN_ORDER", fold == RowFold::InOrder);
            scope.push(wgsl::ROWS);
            if packed {
                scope.push(wgsl::PACKED_CHUNK);
                let width = wgsl::PACKED_WIDTHS[operator.value.size.ilog2() as usize];
                width.iter().for_each(|&file| scope.push(file));
            } else {
                wgsl::ELEMENT_CHUNK.into_iter().for_each(|file| scope.push(file));
            }
            if let (RowFold::Binned { copies }, Some(bins)) = (fold, &operator.bodies.bins) {
                scope.constant("GROUP_SIZE", group_size);
                scope.constant("BINS", bins.count);
                scope.constant("COPIES", copies);
                scope.push(wgsl::ROWS_BINNED);
            } else {
                add_tree(shader, &mut scope, operator, group_size, group_size);
                scope.push(if fold == RowFold::InOrder {
                    wgsl::ROWS_IN_ORDER
                } else {
                    wgsl::ROWS_COMMUTING
                });
            }
        }
    }
    shader.add(scope).map(drop)
}
