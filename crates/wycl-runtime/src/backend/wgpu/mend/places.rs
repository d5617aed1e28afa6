//! Finds the places that a function indexes and stores to, for the rules about run-time indices.

use std::ops::Range;

use super::naga::valid::GlobalUse;
use super::naga::{AddressSpace, Expression, Handle, Statement, TypeInner};
use super::rewrite::{Edits, Site};
use crate::wgsl::last_outside_brackets;

/// The offsets of the calls that may store to a variable of their caller's, or to a global one.
pub(super) fn calls_that_store(site: &Site<'_>) -> Vec<usize> {
    let start = |(statement, range): (&Statement, Range<usize>)| {
        let Statement::Call { function, arguments, .. } = statement else {
            return matches!(statement, Statement::Atomic { .. }).then_some(range.start);
        };
        let uses = &site.module_info[*function];
        let mut globals = site.module.global_variables.iter();
        let stores =
            arguments.iter().any(|&argument| site.type_of(argument).pointer_space().is_some())
                || globals.any(|(global, _)| uses[global].contains(GlobalUse::WRITE));
        stores.then_some(range.start)
    };
    site.statements().into_iter().filter_map(start).collect()
}

/// Turns `p[i]` into `(*p)[i]` where `p` names a pointer, for the rules that follow.
pub(super) fn spell_out_pointers(site: &Site<'_>, edits: &mut Edits) {
    for (handle, expression) in site.function.expressions.iter() {
        let range = site.range_of(handle);
        if let Expression::Access { base, .. } = *expression
            && site.type_of(base).pointer_space().is_some()
            && in_registers(site, base).is_some()
            && let Some(bracket) = opening_bracket(site.source, &range)
            && site
                .function
                .named_expressions
                .get(&base)
                .is_some_and(|name| name == site.source[range.start..bracket].trim_end())
        {
            edits.wrap(range.start..bracket, "(*".into(), ")".into());
        }
    }
}

/// The type that `expression` has or points to, unless it lies in a buffer or in workgroup memory,
/// where FXC indexes anything.
pub(super) fn in_registers(site: &Site<'_>, expression: Handle<Expression>) -> Option<TypeInner> {
    let ty = site.type_of(expression);
    match ty.pointer_space() {
        None => Some(ty.clone()),
        Some(AddressSpace::Function | AddressSpace::Private) => {
            Some(ty.pointer_base_type()?.inner_with(&site.module.types).clone())
        }
        Some(_) => None,
    }
}

/// The offset of the `[` that pairs with the end of `range`.
pub(super) fn opening_bracket(source: &str, range: &Range<usize>) -> Option<usize> {
    last_outside_brackets(&source[range.clone()], "[").map(|at| range.start + at)
}

/// `pointer` and what it is a part of, from the variable inwards.
pub(super) fn path(site: &Site<'_>, pointer: Handle<Expression>) -> Vec<Handle<Expression>> {
    let whole = |part: &Handle<Expression>| match site.function.expressions[*part] {
        Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => Some(base),
        _ => None,
    };
    let mut path: Vec<_> = std::iter::successors(Some(pointer), whole).collect();
    path.reverse();
    path
}

/// The pointers that are stored through, and all that those are parts of.
pub(super) fn stored_to(site: &Site<'_>) -> Vec<Handle<Expression>> {
    let target = |(statement, _): (&Statement, _)| match statement {
        Statement::Store { pointer, .. } => path(site, *pointer),
        _ => Vec::new(),
    };
    site.statements().into_iter().flat_map(target).collect()
}

/// The pointer and the text of each store that can become a block, which stores to a copy and
/// writes that back.
pub(super) fn plain_stores(site: &Site<'_>) -> Vec<(Handle<Expression>, Range<usize>)> {
    let calls = calls_that_store(site);
    let plain = |(statement, range): (&Statement, Range<usize>)| {
        let Statement::Store { pointer, .. } = *statement else { return None };
        // The last clause of a `for` cannot hold a block.
        let is_clause = site.source[range.end..].trim_start().starts_with(')');
        // Writing the copy back could undo what a call within the statement has stored.
        (!is_clause && !calls.iter().any(|call| range.contains(call))).then_some((pointer, range))
    };
    site.statements().into_iter().filter_map(plain).collect()
}
