//! Rewrites what FXC gets wrong or refuses, and explains what it still refuses.
//!
//! FXC can put a run-time index only into a variable that is itself an array. So the rules for
//! indices copy what is indexed to such a variable.

use std::ops::Range;

use super::columns::point_to_matrices;
use super::naga::{BinaryOperator, Expression, Handle, Scalar, TypeInner};
use super::places::{
    calls_that_store, in_registers, opening_bracket, path, plain_stores, spell_out_pointers,
    stored_to,
};
use super::rewrite::{Edits, Rule, Site, shaped, spelled};
use crate::wgsl::last_outside_brackets;

pub(super) const RULES: [Rule; 5] = [
    select_bools,
    spell_out_pointers,
    point_to_matrices,
    read_through_arrays,
    store_through_arrays,
];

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

/// FXC reads `v[i]` as a dot product with a unit vector, so one infinite component makes the others NaN.
fn read_through_arrays(site: &Site<'_>, edits: &mut Edits) {
    let stored_to = stored_to(site);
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
    for &(pointer, ref range) in &plain_stores(site) {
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
