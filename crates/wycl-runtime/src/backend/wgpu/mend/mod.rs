//! Rewrites what a compiler behind wgpu gets wrong, with that wgpu's own naga.

mod fxc;
mod llvmpipe;
mod metal;
mod rewrite;
#[cfg(test)]
mod tests;

use super::version;
use super::wgpu::naga;
use crate::compiler::{Compiler, IsUsers};

pub(super) fn mend(compiler: Compiler, source: &str, is_users: IsUsers<'_>) -> Option<String> {
    match compiler {
        Compiler::Fxc => rewrite::rewrite(source, &fxc::RULES, is_users),
        Compiler::Metal => rewrite::rewrite(source, &metal::RULES, is_users),
        Compiler::Llvmpipe if llvmpipe::may_divide(source, is_users) => {
            rewrite::rewrite(source, &llvmpipe::RULES, is_users)
        }
        Compiler::Driver | Compiler::Llvmpipe | Compiler::Other => None,
    }
}
