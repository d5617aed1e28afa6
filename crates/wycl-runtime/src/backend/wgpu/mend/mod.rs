//! Rewrites what a compiler behind wgpu gets wrong, with that wgpu's own naga.

mod columns;
mod fxc;
mod large_arrays;
mod places;
mod rewrite;
#[cfg(test)]
mod tests;

use super::wgpu::naga;
use crate::compiler::{Compiler, IsUsers};
use crate::{Error, Result};

pub(super) fn mend(
    compiler: Compiler,
    source: &str,
    is_users: IsUsers<'_>,
) -> Result<Option<String>> {
    Ok(match compiler {
        Compiler::Fxc => {
            let mended = rewrite::rewrite(source, &fxc::RULES);
            if mended.has_any(columns::is_any_left) {
                return Err(Error::Backend { cause: columns::ADVICE.into() });
            }
            mended.text
        }
        Compiler::Llvmpipe if large_arrays::may_index(source, is_users) => {
            rewrite::rewrite(source, &large_arrays::RULES).text
        }
        _ => None,
    })
}
