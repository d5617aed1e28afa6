//! Rewrites what FXC gets wrong or refuses, and explains what it still refuses.
//!
//! FXC can put a run-time index only into a variable that is itself an array. So the rules for
//! indices copy what is indexed to such a variable.

use std::ops::Range;

use super::naga::valid::GlobalUse;
use super::naga::{AddressSpace, BinaryOperator, Expression, Handle, Scalar, Statement, TypeInner};

use super::rewrite::{Edits, Rule, Site, shaped, spelled};
use crate::wgsl::last_outside_brackets;

pub(super) const RULES: [Rule; 4] =
    [select_bools, spell_out_pointers, read_through_arrays, store_through_arrays];

/// FXC's error codes, and what to write instead.
/// FXC takes a chain of `&` on bools, through two nested loops, to be always true. It gets a
/// `select` right.
fn select_bools(site: &Site<'_>, edits: &mut Edits) {
    for (handle, expression) in site.function.expressions.iter() {
        let (range, ty) = (site.range_of(handle), site.type_of(handle));
        if let Expression::Binary { op: BinaryOperator::And, .. } = expression
            && ty.scalar() == Some(Scalar::BOOL)
            && let text = &site.source[range.clone()]
            && let Some(at) = text.find("&=").or_else(|| last_outside_brackets(text, "&"))
        {
            let (truths, at) = (shaped("bool", ty), range.start + at);
            let body = format!(
                "(a: {truths}, b: {truths}) -> {truths} {{ return select({truths}(), b, a); }}"
            );
            let (both, target) = (edits.helper("both", body), &site.source[range.start..at]);
            if !site.source[at..].starts_with("&=") {
                edits.replace(at..at + 1, ",".into());
                edits.wrap(range, both + "(", ")".into());
            } else if calls_that_store(site).iter().all(|call| !(range.start..at).contains(call)) {
                edits.replace(at..at + 2, format!("= {both}({target},"));
                edits.wrap(range, String::new(), ")".into());
            }
        }
    }
}

/// The offsets of the calls that may store to a variable of their caller's, or to a global one.
fn calls_that_store(site: &Site<'_>) -> Vec<usize> {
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
fn spell_out_pointers(site: &Site<'_>, edits: &mut Edits) {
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
fn in_registers(site: &Site<'_>, expression: Handle<Expression>) -> Option<TypeInner> {
    let ty = site.type_of(expression);
    match ty.pointer_space() {
        None => Some(ty.clone()),
        Some(AddressSpace::Function | AddressSpace::Private) => {
            Some(ty.pointer_base_type()?.inner_with(&site.module.types).clone())
        }
        Some(_) => None,
    }
}

/// For a vector or a matrix: its WGSL type, and its number of components or columns.
fn with_len(ty: &TypeInner) -> Option<(String, u8)> {
    let (TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. }) = *ty else {
        return None;
    };
    Some((spelled(ty)?, size as u8))
}

/// `constructor(of[0], of[1], …)`.
fn by_items(constructor: &str, of: &str, len: u8) -> String {
    let items: Vec<_> = (0..len).map(|n| format!("{of}[{n}]")).collect();
    format!("{constructor}({})", items.join(", "))
}

/// The offset of the `[` that pairs with the end of `range`.
fn opening_bracket(source: &str, range: &Range<usize>) -> Option<usize> {
    last_outside_brackets(&source[range.clone()], "[").map(|at| range.start + at)
}

/// `pointer` and what it is a part of, from the variable inwards.
fn path(site: &Site<'_>, pointer: Handle<Expression>) -> Vec<Handle<Expression>> {
    let whole = |part: &Handle<Expression>| match site.function.expressions[*part] {
        Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => Some(base),
        _ => None,
    };
    let mut path: Vec<_> = std::iter::successors(Some(pointer), whole).collect();
    path.reverse();
    path
}

/// FXC reads `v[i]` as a dot product with a unit vector, so one infinite component makes the others NaN.
fn read_through_arrays(site: &Site<'_>, edits: &mut Edits) {
    let target = |(statement, _): (&Statement, _)| match statement {
        Statement::Store { pointer, .. } => path(site, *pointer),
        _ => Vec::new(),
    };
    let stored_to: Vec<_> = site.statements().into_iter().flat_map(target).collect();
    for (handle, expression) in site.function.expressions.iter() {
        let range = site.range_of(handle);
        if let Expression::Access { base, .. } = *expression
            && !stored_to.contains(&handle)
            && let Some(whole) =
                in_registers(site, base).filter(|ty| ty.scalar() == Some(Scalar::F32))
            && let Some((whole, len)) = with_len(&whole)
            && let Some(item) = in_registers(site, handle).as_ref().and_then(spelled)
            && let Some(bracket) = opening_bracket(site.source, &range)
        {
            let items = by_items("array", "whole", len);
            let body = format!(
                "(whole: {whole}, n: u32) -> {item} {{ var items = {items}; return items[n]; }}"
            );
            let pick = edits.helper("pick", body);
            edits.replace(bracket..bracket + 1, ", u32(".into());
            edits.replace(range.end - 1..range.end, ")".into());
            edits.wrap(range, pick + "(", ")".into());
        }
    }
}

/// Turns `s.items[i] = x` into `{ let p = &(s.items); var t = *p; t[i] = x; *p = t; }`.
fn store_through_arrays(site: &Site<'_>, edits: &mut Edits) {
    let calls = calls_that_store(site);
    for (statement, range) in &site.statements() {
        let Statement::Store { pointer, .. } = **statement else { continue };
        // The last clause of a `for` cannot hold a block.
        let is_clause = site.source[range.end..].trim_start().starts_with(')');
        // Writing the copy back could undo what a call within the statement has stored.
        if is_clause || calls.iter().any(|call| range.contains(call)) {
            continue;
        }
        let copies = copies_for(site, pointer, range);
        let (mut before, mut after) = (String::new(), String::new());
        for (n, (bracket, ty)) in copies.iter().enumerate().rev() {
            let (place, copy) =
                (format!("(*wycl_private_place_{n})"), format!("wycl_private_copy_{n}"));
            let (there, back) = match with_len(ty) {
                Some((name, len)) => (by_items("array", &place, len), by_items(&name, &copy, len)),
                None => (place.clone(), copy.clone()),
            };
            edits.replace(*bracket..*bracket, format!("); var {copy} = {there}; {before}{copy}"));
            before = format!("let wycl_private_place_{n} = &(");
            after += &format!("; {place} = {back}");
        }
        if !copies.is_empty() {
            edits.wrap(range.clone(), format!("{{ {before}"), after + "; }");
        }
    }
}

/// What a store through `pointer` must copy: the type of each, and the bracket that follows it in
/// the `statement`.
fn copies_for(
    site: &Site<'_>,
    pointer: Handle<Expression>,
    statement: &Range<usize>,
) -> Vec<(usize, TypeInner)> {
    let path = path(site, pointer);
    let is_array = |ty: &TypeInner| matches!(ty, TypeInner::Array { .. });
    let mut is_in_array = in_registers(site, path[0]).is_some_and(|ty| is_array(&ty));
    let mut copies = Vec::new();
    for part in path {
        let range = site.range_of(part);
        if let Expression::Access { base, .. } = site.function.expressions[part]
            && let Some(whole) = in_registers(site, base)
            && !(is_in_array && is_array(&whole))
            && statement.contains(&range.start)
            && let Some(bracket) = opening_bracket(site.source, &range)
        {
            copies.push((bracket, whole));
            is_in_array = true;
        }
    }
    copies
}
