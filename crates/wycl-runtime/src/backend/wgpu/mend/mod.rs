//! Rewrites what a compiler behind wgpu gets wrong, with that wgpu's own naga.

mod fxc;
mod large_arrays;
mod llvmpipe;
mod metal;
mod places;
mod rewrite;
mod spirv;
#[cfg(test)]
mod tests;

use super::version;
use super::wgpu::naga;
use crate::compiler::{Compiler, IsUsers};

pub(super) fn mend(compiler: Compiler, source: &str, is_users: IsUsers<'_>) -> Option<String> {
    match compiler {
        Compiler::Fxc => rewrite::rewrite(source, &fxc::RULES, is_users),
        Compiler::Metal => rewrite::rewrite(source, &metal::RULES, is_users),
        Compiler::Llvmpipe => {
            let mut rules = Vec::<rewrite::Rule>::new();
            // These must make one rule, and the first, since they ask whose text lies at an offset.
            if llvmpipe::may_divide(source, is_users) || spirv::may_compare_floats(source, is_users)
            {
                rules.push(|site, edits| {
                    llvmpipe::hide_divisors(site, edits);
                    spirv::negate_equality(site, edits);
                });
            }
            if large_arrays::may_index(source, is_users) {
                rules.extend(large_arrays::RULES);
            }
            if rules.is_empty() { None } else { rewrite::rewrite(source, &rules, is_users) }
        }
        Compiler::Driver if spirv::may_compare_floats(source, is_users) => {
            rewrite::rewrite(source, &[spirv::negate_equality], is_users)
        }
        Compiler::Driver | Compiler::Other => None,
    }
}
