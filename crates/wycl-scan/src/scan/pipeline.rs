//! Chooses among the kernels of scans that never wait, and gives them their settings and what their stubs stand for.

use std::sync::Arc;

use wycl_engine::internal::{RawSource, Reading, Runs, Spec, declare_walk};
use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, Pipeline, Runtime, Scope, Shader, Words};
use wycl_shaders::scan as wgsl;

use super::carries::{declare_access, declare_pinned};
use super::division::{Heads, Kernel};

/// The most lanes whose totals one invocation scans.
const FAN: u32 = 16;

/// What a dispatch does with the totals of the pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// It needs none.
    Alone,
    /// It writes them.
    Totals,
    /// It folds those before each piece.
    Folding,
    /// It reads them as their own scan left them, and if it `continues`, those of earlier boxes too.
    Spanned { continues: bool },
}

pub(super) fn pipeline(
    kernel: Kernel,
    role: Role,
    source: &RawSource,
    operator: &Spec,
) -> Result<Arc<Pipeline>> {
    let leaves_totals = role == Role::Totals;
    let kernel = Kernel {
        writes_runs: kernel.writes_runs && !leaves_totals,
        unordered_runs: kernel.unordered_runs.filter(|_| leaves_totals),
        ..kernel
    };
    let files = match (kernel.unordered_runs, kernel.vector_runs) {
        (Some(_), _) => wgsl::ANY_ORDER,
        (None, Some(_)) => wgsl::VECTORS,
        (None, None) => wgsl::SLOTS,
    };
    source.queue.pipeline(("scan", kernel, role, source, operator), files, &|shader, scope| {
        let reading = Reading { inner_axes: kernel.inner_axes, ..Reading::PLAIN };
        if let Some(runs) = kernel.unordered_runs {
            let depth = runs.depth(source.input_bytes());
            declare_walk(shader, scope, source, operator, Reading { runs, depth, ..reading })?;
        } else if let Some(runs) = kernel.vector_runs {
            declare_walk(shader, scope, source, operator, Reading { runs, ..reading })?;
            scope.set("RUNS", kernel.share / runs.len);
        } else {
            source.declare(shader, scope, Runs::SINGLE)?;
            scope.set("INNER_AXES", kernel.inner_axes);
            scope.set("SHARE", kernel.share);
            scope.set("LOADS_AHEAD", kernel.loads_ahead);
            scope.set("WRITES_RUNS", kernel.writes_runs);
        }
        let teams = kernel.group_size / kernel.lanes;
        declare_lanes(shader, scope, operator, [kernel.lanes, teams], operator.folds_a_float())?;
        scope.set("UNROLLS", kernel.is_written_out);
        scope.set("LEAVES_TOTALS", leaves_totals);
        scope.set("FOLDS_TOTALS", role == Role::Folding);
        scope.set("READS_SPANS", matches!(role, Role::Spanned { .. }));
        scope.set("CONTINUES", role == Role::Spanned { continues: true });
        scope.set("HAS_HEADS", kernel.heads != Heads::None);
        scope.set("HAS_OFFSETS", kernel.heads == Heads::AtOffsets);
        scope.set("INDEXES_SEGMENTS", kernel.heads == Heads::AtOffsets && operator.uses_index);

        let output = Shader::in_kernel("output");
        if leaves_totals {
            scope.import("OutputWord", Words::Plain.item());
            declare_access(shader, scope, operator, &output, true);
        } else if kernel.vector_runs.is_some() {
            declare_vectors(shader, scope, &operator.output);
        } else {
            let words = Words::for_storing(&operator.output);
            scope.import("OutputWord", words.item());
            scope.import("store_result", shader.storer(&output, words, &operator.output));
            if kernel.writes_runs {
                scope.import("store_run", shader.run_storer(&output, words, &operator.output, 4));
            }
        }
        if !matches!(role, Role::Alone | Role::Totals) {
            let totals = shader.bind("carries".into(), "u32", false);
            declare_access(shader, scope, operator, &totals, false);
        }
        if kernel.heads == Heads::AtOffsets {
            for name in ["offsets", "table"] {
                scope.import(name, shader.bind(name.into(), "u32", false));
            }
        }
        Ok(())
    })
}

/// Declares `operator`, and what `lib/scan_lanes.wgsl` and `lib/running.wgsl` need but for `UNROLLS` and `HAS_HEADS`.
pub(crate) fn declare_lanes(
    shader: &mut Shader,
    scope: &mut Scope<'_>,
    operator: &Spec,
    [lanes, teams]: [u32; 2],
    nests: bool,
) -> Result<()> {
    operator.declare(shader, scope, false)?;
    shader.share(scope, &operator.accumulator);
    declare_pinned(scope, &operator.accumulator, nests);
    scope
        .import("Term", if nests { shader.type_name(&operator.accumulator) } else { "u32".into() });
    scope.set("NESTS", nests);
    scope.set("LANES", lanes);
    scope.set("TEAMS", teams);
    scope.set("FAN", lanes.clamp(2, FAN));
    Ok(())
}

/// Declares what `stubs/vectors.wgsl` stands for. A result's words are found by storing it to a private array.
pub(super) fn declare_vectors(shader: &mut Shader, scope: &mut Scope<'_>, result: &ElementType) {
    let in_a_word = 4u32.div_ceil(result.size);
    let (zeros, last) = (", op_Output()".repeat(in_a_word as usize - 1), (result.size - 1) / 4);
    scope.import("OutputWord", Words::Vectors.item());
    scope.import(
        "stage",
        shader.run_storer(&Shader::in_kernel("staged"), Words::Plain, result, in_a_word),
    );
    scope.push(format!(
        "var<private> staged: array<u32, 2>;\n\
         fn words_of(result: op_Output) -> vec4<u32> \
         {{ stage(0u, array(result{zeros})); \
         return vec4(staged[0], staged[{last}], staged[0], staged[{last}]); }}\n\
         fn load_vector(address: u32) -> vec4<u32> {{ return output[address >> 4u]; }}\n\
         fn store_vector(address: u32, words: vec4<u32>) {{ output[address >> 4u] = words; }}"
    ));
}
