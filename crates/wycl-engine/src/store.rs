//! Declares what `stubs/store.wgsl` stands for.

use wycl_runtime::internal::{Scope, Shader, Words};

use crate::operator::Spec;

/// Declares the stores of results to the kernel's binding `output`, and of accumulators to its
/// binding `partials`, which may be the same.
pub fn declare_store(shader: &mut Shader, kernel: &mut Scope<'_>, operator: &Spec, partials: &str) {
    let words = Words::for_storing(&operator.output);
    kernel.import("OutputWord", words.item());
    let store = shader.storer(&Shader::in_kernel("output"), words, &operator.output);
    kernel.import("store_result", store);
    let words = if partials == "output" { words } else { Words::Plain };
    let store = shader.storer(&Shader::in_kernel(partials), words, &operator.accumulator);
    kernel.import("store_partial", store);
}

/// Says whether `lib/results.wgsl` writes four results together, and if so declares that store.
pub fn declare_store_run(
    shader: &mut Shader,
    kernel: &mut Scope<'_>,
    operator: &Spec,
    writes_runs: bool,
) {
    kernel.set("WRITES_RUNS", writes_runs);
    if writes_runs {
        let (output, words) = (Shader::in_kernel("output"), Words::for_storing(&operator.output));
        kernel.set("OUTPUT_BYTES", operator.output.size);
        kernel.import("store_run", shader.run_storer(&output, words, &operator.output, 4));
    }
}
