//! FXC reads through a pointer `&m[i]` as it reads `m[i]`, but no function can stand in for a pointer.

use std::ops::Range;

use super::naga::{Expression, Handle, Scalar, TypeInner};
use super::places::{in_registers, opening_bracket, stored_to};
use super::rewrite::{Edits, Site};
use crate::wgsl::{Token, tokens};

pub(super) const ADVICE: &str = "FXC reads NaN through a pointer `&m[i]` to a column, if another column \
    holds an infinity: write `m[i]` in its place, and pass a pointer to a copy if a function needs one";

/// Where `handle` lies, if it takes a column of floats by a run-time index.
fn column(site: &Site<'_>, handle: Handle<Expression>) -> Option<Range<usize>> {
    let Expression::Access { base, .. } = site.function.expressions[handle] else { return None };
    let is_matrix =
        matches!(in_registers(site, base)?, TypeInner::Matrix { scalar: Scalar::F32, .. });
    (is_matrix && site.type_of(base).pointer_space().is_some()).then(|| site.range_of(handle))
}

/// Turns `let p = &m[i];` into `let p = &m; let n = i;`, and each `*p` into `(*p)[n]`.
pub(super) fn point_to_matrices(site: &Site<'_>, edits: &mut Edits) {
    for (&handle, name) in &site.function.named_expressions {
        if let Some(range) = column(site, handle)
            && let Some(bracket) = opening_bracket(site.source, &range)
            && let tokens = tokens(site.source)
            && let (before, rest) =
                tokens.split_at(tokens.partition_point(|t| t.offset < range.start))
            && let [.., keyword, declared, _, address] = before
            && [keyword.text, declared.text, address.text] == ["let", name, "&"]
            && let after = &rest[rest.partition_point(|token| token.offset < range.end)..]
            && after.first().is_some_and(|token| token.text == ";")
            && let Some(uses) = dereferences(name, after)
        {
            let index = format!("wycl_private_column_{}", range.start);
            edits.replace(bracket..bracket + 1, format!("; let {index} = "));
            edits.replace(range.end - 1..range.end, String::new());
            uses.into_iter().for_each(|used| edits.replace(used, format!("(*{name})[{index}]")));
            edits.wrap(range, String::new(), String::new());
        }
    }
}

/// The uses of the pointer `name` up to the end of the block, unless one does more than follow it.
fn dereferences(name: &str, tokens: &[Token<'_>]) -> Option<Vec<Range<usize>>> {
    let (mut uses, mut depth) = (Vec::new(), 0);
    for [before, token, after] in tokens.array_windows() {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        if depth < 0 {
            break;
        }
        if token.is_name && token.text == name {
            let start = match (before.text, after.text) {
                (_, "." | "[") => token.offset,
                ("*", _) => before.offset,
                _ => return None,
            };
            uses.push(start..token.offset + name.len());
        }
    }
    Some(uses)
}

/// Whether a column is still taken that no rule could rewrite. FXC itself refuses a store to one.
pub(super) fn is_any_left(site: &Site<'_>) -> bool {
    let mut handles = site.function.expressions.iter().map(|(handle, _)| handle);
    handles.any(|handle| column(site, handle).is_some() && !stored_to(site).contains(&handle))
}
