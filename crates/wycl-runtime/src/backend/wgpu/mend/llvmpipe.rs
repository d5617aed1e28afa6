//! Mesa's software adapters take a quotient by a zero that they can see for undefined, and drop its
//! store. The output would keep what it held before, so each divisor goes through a zero that they cannot see.

use super::naga::{BinaryOperator, Expression, Literal, Scalar};
use super::rewrite::{Edits, Site, shaped, spelled};
use crate::compiler::IsUsers;
use crate::wgsl::last_outside_brackets;

/// Spares most shaders the parser.
pub(super) fn may_divide(source: &str, is_users: IsUsers<'_>) -> bool {
    let is_alone = |at: usize| !source[at + 1..].starts_with('/') && !source[..at].ends_with('/');
    source.match_indices('/').any(|(at, _)| is_alone(at) && is_users(at))
}

pub(super) fn hide_divisors(site: &Site<'_>, edits: &mut Edits) {
    let expressions = &site.function.expressions;
    for (handle, expression) in expressions.iter() {
        let range = site.range_of(handle);
        if let Expression::Binary { op: BinaryOperator::Divide, right, .. } = *expression
            && (site.is_users)(range.start)
            && !matches!(expressions[right], Expression::Literal(Literal::F32(divisor)) if divisor != 0.0)
            && let ty = site.type_of(right)
            && ty.scalar() == Some(Scalar::F32)
            && let text = &site.source[range.clone()]
            && let Some(at) =
                text.find("/=").map(|at| at + 1).or_else(|| last_outside_brackets(text, "/"))
            && let Some(floats) = spelled(ty)
        {
            let bits = format!("bitcast<{}>(a) + wycl_params.grid.zero", shaped("u32", ty));
            let hide = edits.helper(
                "divisor",
                format!("(a: {floats}) -> {floats} {{ return bitcast<{floats}>({bits}); }}"),
            );
            edits.wrap(range.start + at + 1..range.end, format!("{hide}({floats}("), "))".into());
        }
    }
}
