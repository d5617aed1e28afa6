//! Gives a kernel what `lib/tree.wgsl` needs.

use wycl_runtime::internal::{Scope, Shader, Words};

use crate::operator::Spec;

/// Declares a tree of accumulators, with `slots` for each invocation.
pub fn declare_tree(shader: &mut Shader, scope: &mut Scope<'_>, operator: &Spec, slots: u32) {
    let accumulator = &operator.accumulator;
    shader.share(scope, accumulator);
    // The host's layout must fit where the planner has left room for WGSL's.
    let holds_words =
        shader.looped_words(accumulator) > 0 && accumulator.size <= accumulator.shader_stride();
    scope.set("SLOT_WORDS", if holds_words { accumulator.size / 4 } else { 0 });
    if holds_words {
        let words = Shader::in_kernel("slot_words");
        scope.export("slot_words");
        scope.import("load_slot", shader.loader(&words, Words::Plain, accumulator));
        scope.import("store_slot", shader.storer(&words, Words::Plain, accumulator));
    }
    scope.set("SLOTS_PER_INVOCATION", slots);
}

/// The workgroup memory of a tree with `slots` in all, with its padding.
pub fn tree_bytes(slots: u32, slot_bytes: u32) -> u32 {
    ((slots + slots / 32) * slot_bytes).next_multiple_of(16)
}
