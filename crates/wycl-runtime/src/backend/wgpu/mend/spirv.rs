//! naga's SPIR-V for `!=` on floats is false if either is NaN, so a test for a marker value would drop NaN too.

use super::naga::{BinaryOperator, Expression, ScalarKind};
use super::rewrite::{Edits, Site};
use crate::compiler::IsUsers;
use crate::wgsl::last_outside_brackets;

/// Spares most shaders the parser: wycl's own operators compare with literals such as `0u`.
pub(super) fn may_compare_floats(source: &str, is_users: IsUsers<'_>) -> bool {
    let is_unsigned = |rest: &str| {
        let word = rest.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next();
        word.is_some_and(|word| {
            word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with('u')
        })
    };
    source.match_indices("!=").any(|(at, _)| !is_unsigned(&source[at + 2..]) && is_users(at))
}

pub(super) fn negate_equality(site: &Site<'_>, edits: &mut Edits) {
    for (handle, expression) in site.function.expressions.iter() {
        let range = site.range_of(handle);
        if let Expression::Binary { op: BinaryOperator::NotEqual, left, .. } = *expression
            && (site.is_users)(range.start)
            && site.type_of(left).scalar_kind() == Some(ScalarKind::Float)
            && let Some(at) = last_outside_brackets(&site.source[range.clone()], "!=")
        {
            edits.replace(range.start + at..range.start + at + 1, "=".into());
            edits.wrap(range, "(!(".into(), "))".into());
        }
    }
}
