//! Gives `scan/lines.wgsl` its settings, and what its stubs stand for.

use std::sync::Arc;

use wycl_engine::internal::{RawSource, Reading, Runs, Spec, declare_walk};
use wycl_runtime::internal::{ElementType, Pipeline, Runtime, Scope, Shader, Words};
use wycl_runtime::{Element, Result};

use super::division::{Heads, Kernel};
use super::planner::Role;

/// What a workgroup does with its piece, as the kernel numbers the ways.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Slots,
    Vectors,
    AnyOrder,
}

pub(super) fn pipeline(
    kernel: Kernel,
    role: Role,
    source: &RawSource,
    operator: &Spec,
) -> Result<Arc<Pipeline>> {
    let (leaves_totals, carries) = match role {
        Role::Totals(_) => (true, 0u32),
        Role::Alone => (false, 0),
        Role::Carried(_) => (false, 1),
        Role::Folding => (false, 2),
    };
    let kernel = Kernel {
        writes_runs: kernel.writes_runs && !leaves_totals,
        unordered_runs: kernel.unordered_runs.filter(|_| leaves_totals),
        ..kernel
    };
    let key = ("scan", kernel, leaves_totals, carries, source, operator);
    source.queue.pipeline(key, wycl_shaders::scan::LINES, &|shader, scope| {
        let (method, runs, depth) = match (kernel.unordered_runs, kernel.vector_runs) {
            (Some(runs), _) => (Method::AnyOrder, runs, runs.depth(source.input_bytes())),
            (None, Some(runs)) => (Method::Vectors, runs, kernel.depth),
            (None, None) => (Method::Slots, Runs::SINGLE, kernel.depth),
        };
        let reading = Reading { runs, depth, inner_axes: kernel.inner_axes, ..Reading::PLAIN };
        declare_walk(shader, scope, source, operator, reading)?;
        operator.declare(shader, scope, false)?;
        shader.share(scope, &operator.accumulator);
        scope.set("GROUP_SIZE", kernel.group_size);
        scope.set("LANES", kernel.lanes);
        scope.set("TEAMS", kernel.group_size / kernel.lanes);
        scope.set("SHARE", kernel.share);
        scope.set("METHOD", method as u32);
        scope.set("LEAVES_TOTALS", leaves_totals);
        scope.set("CARRIES", carries);
        scope.set("WRITES_RUNS", kernel.writes_runs);
        scope.set("IS_WRITTEN_OUT", kernel.is_written_out);
        scope.set("HEADS", kernel.heads as u32);
        scope.set("INDEXES_SEGMENTS", kernel.heads == Heads::AtOffsets && operator.uses_index);

        if leaves_totals {
            declare_stores(
                shader,
                scope,
                Words::Plain,
                &[("store_partial", &operator.accumulator), ("store_cut", &u32::element_type())],
            );
        } else if method == Method::Vectors {
            declare_vectors(shader, scope, &operator.output);
        } else {
            let words = Words::for_storing(&operator.output);
            declare_stores(shader, scope, words, &[("store_result", &operator.output)]);
            if kernel.writes_runs {
                let store =
                    shader.run_storer(&Shader::in_kernel("output"), words, &operator.output, 4);
                scope.import("store_run", store);
            }
        }
        if carries > 0 {
            let totals = shader.bind("carries".into(), "u32", false);
            scope.import("load_carry", shader.loader(&totals, Words::Plain, &operator.accumulator));
            scope.import("load_cut", shader.loader(&totals, Words::Plain, &u32::element_type()));
        }
        if kernel.heads == Heads::AtOffsets {
            for name in ["offsets", "table"] {
                scope.import(name, shader.bind(name.into(), "u32", false));
            }
        }
        Ok(())
    })
}

fn declare_stores(
    shader: &mut Shader,
    scope: &mut Scope<'_>,
    words: Words,
    stores: &[(&'static str, &ElementType)],
) {
    scope.import("OutputWord", words.item());
    for (name, element) in stores {
        scope.import(*name, shader.storer(&Shader::in_kernel("output"), words, element));
    }
}

/// Declares what `stubs/vectors.wgsl` stands for. A result's words are found by storing it to a private array.
fn declare_vectors(shader: &mut Shader, scope: &mut Scope<'_>, result: &ElementType) {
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
