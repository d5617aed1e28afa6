//! Gives a kernel what `lib/tree.wgsl` needs.

use wycl_runtime::internal::{Scope, Shader};

use crate::operator::Spec;

/// Declares a tree of accumulators, with `slots` for each invocation.
pub fn declare_tree(shader: &mut Shader, scope: &mut Scope<'_>, operator: &Spec, slots: u32) {
    shader.share(scope, &operator.accumulator);
    scope.set("SLOTS_PER_INVOCATION", slots);
}

/// The workgroup memory of a tree with `slots` in all, with its padding.
pub fn tree_bytes(slots: u32, slot_bytes: u32) -> u32 {
    ((slots + slots / 32) * slot_bytes).next_multiple_of(16)
}
