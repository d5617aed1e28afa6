//! Replaces run-time indices into large arrays by selections among their items, for llvmpipe.
//!
//! An array with such an index stays in memory, and LLVM's time grows with the square of that
//! memory's loads and stores. Each copy of the array adds some for every item, so an operator on 256
//! words would compile for minutes. A selection costs time for every item whenever it runs, so
//! arrays that no function takes or returns are left alone.

use std::ops::Range;

use super::naga::{ArraySize, Expression, Handle, Module, Type, TypeInner};
use super::places::{
    calls_that_store, in_registers, opening_bracket, path, plain_stores, spell_out_pointers,
    stored_to,
};
use super::rewrite::{Edits, Rule, Site, spelled};
use crate::compiler::IsUsers;

pub(super) const RULES: [Rule; 2] = [spell_out_pointers, index_by_selection];

/// Smaller arrays compile soon enough, and are faster with their indices.
const MIN_BYTES: u32 = 128;

/// Spares most shaders the parser.
pub(super) fn may_index(source: &str, is_users: IsUsers<'_>) -> bool {
    let is_literal = |at: usize| {
        source[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(']')
    };
    source.match_indices('[').any(|(at, _)| !is_literal(at) && is_users(at))
}

/// A run-time index into a large array.
struct Indexing {
    /// All of `array[index]`.
    range: Range<usize>,
    bracket: usize,
    item: Handle<Type>,
    len: u32,
}

impl Indexing {
    fn of(site: &Site<'_>, expression: Handle<Expression>) -> Option<Self> {
        let Expression::Access { base, .. } = site.function.expressions[expression] else {
            return None;
        };
        let array = in_registers(site, base)?;
        let TypeInner::Array { base: item, size: ArraySize::Constant(len), stride } = array else {
            return None;
        };
        if len.get() * stride < MIN_BYTES || !is_passed_by_value(site.module, &array) {
            return None;
        }
        let range = site.range_of(expression);
        Some(Self { bracket: opening_bracket(site.source, &range)?, range, item, len: len.get() })
    }

    /// Declares `pick(items, n)`, which is `items[n]`, and returns its name.
    fn pick(&self, module: &Module, edits: &mut Edits) -> Option<String> {
        let (item, len) = (type_name(module, self.item)?, self.len);
        let choose = chooser(module, self.item, edits)?;
        // Each bit of the index halves the candidates.
        let mut candidates: Vec<_> = (0..len).map(|n| format!("items[{n}]")).collect();
        for bit in 0..len.next_power_of_two().ilog2() {
            let of_pair = |pair: &[String]| match pair {
                [even, odd] => format!("{choose}({even}, {odd}, (n & {}u) != 0u)", 1 << bit),
                _ => pair.concat(),
            };
            candidates = candidates.chunks(2).map(of_pair).collect();
        }
        let signature = format!("(items: array<{item}, {len}>, n: u32) -> {item}");
        Some(edits.helper("pick", format!("{signature} {{ return {}; }}", candidates[0])))
    }

    /// Declares `put(items, n, item)`, which is `items` with `item` at `n`, and returns its name.
    fn put(&self, module: &Module, edits: &mut Edits) -> Option<String> {
        let (item, len) = (type_name(module, self.item)?, self.len);
        let (array, choose) = (format!("array<{item}, {len}>"), chooser(module, self.item, edits)?);
        let items: String =
            (0..len).map(|n| format!("{choose}(items[{n}], item, n == {n}u), ")).collect();
        let signature = format!("(items: {array}, n: u32, item: {item}) -> {array}");
        Some(edits.helper("put", format!("{signature} {{ return {array}({items}); }}")))
    }
}

/// Stores and reads are one rule, because they share their helpers.
fn index_by_selection(site: &Site<'_>, edits: &mut Edits) {
    store_by_selection(site, edits);
    read_by_selection(site, edits);
}

/// Turns `a[i] += x` into `{ let p = &(a); let n = u32(i); var t = pick(*p, n); t += x; *p = put(*p, n, t); }`.
fn store_by_selection(site: &Site<'_>, edits: &mut Edits) {
    for (pointer, statement) in plain_stores(site) {
        let with_helpers = |indexing: Indexing| {
            Some((indexing.pick(site.module, edits)?, indexing.put(site.module, edits)?, indexing))
        };
        let indexings: Vec<_> = (path(site, pointer).into_iter())
            .filter_map(|part| Indexing::of(site, part))
            .filter(|indexing| statement.contains(&indexing.range.start))
            .filter_map(with_helpers)
            .collect();
        let (mut before, mut after) = (String::new(), String::new());
        for (n, (pick, put, Indexing { range, bracket, .. })) in indexings.iter().enumerate().rev()
        {
            let [place, index, item] =
                ["place", "index", "item"].map(|name| format!("wycl_private_{name}_{n}"));
            edits.replace(*bracket..bracket + 1, format!("); let {index} = u32("));
            let picked = format!("); var {item} = {pick}(*{place}, {index}); {before}{item}");
            edits.replace(range.end - 1..range.end, picked);
            before = format!("let {place} = &(");
            after += &format!("; *{place} = {put}(*{place}, {index}, {item})");
        }
        if !indexings.is_empty() {
            edits.wrap(statement, format!("{{ {before}"), after + "; }");
        }
    }
}

/// Turns `a[i]` into `pick(a, u32(i))`.
fn read_by_selection(site: &Site<'_>, edits: &mut Edits) {
    let (stored_to, calls) = (stored_to(site), calls_that_store(site));
    for (handle, _) in site.function.expressions.iter() {
        if let Some(indexing) = Indexing::of(site, handle)
            && !stored_to.contains(&handle)
            // `pick` gets the array as it was before the index was evaluated.
            && !calls.iter().any(|call| indexing.range.contains(call))
            && let Some(pick) = indexing.pick(site.module, edits)
        {
            let Indexing { range, bracket, .. } = indexing;
            edits.replace(bracket..bracket + 1, ", u32(".into());
            edits.replace(range.end - 1..range.end, ")".into());
            edits.wrap(range, pick + "(", ")".into());
        }
    }
}

fn is_passed_by_value(module: &Module, array: &TypeInner) -> bool {
    module.functions.iter().any(|(_, function)| {
        let arguments = function.arguments.iter().map(|argument| argument.ty);
        let result = function.result.iter().map(|result| result.ty);
        arguments.chain(result).any(|ty| holds(module, ty, array))
    })
}

/// Whether `whole` is `part`, or has one within it.
fn holds(module: &Module, whole: Handle<Type>, part: &TypeInner) -> bool {
    match &module.types[whole].inner {
        inner if inner == part => true,
        TypeInner::Array { base, .. } => holds(module, *base, part),
        TypeInner::Struct { members, .. } => {
            members.iter().any(|member| holds(module, member.ty, part))
        }
        _ => false,
    }
}

fn type_name(module: &Module, ty: Handle<Type>) -> Option<String> {
    match &module.types[ty].inner {
        TypeInner::Struct { .. } => module.types[ty].name.clone(),
        TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
            Some(format!("array<{}, {len}>", type_name(module, *base)?))
        }
        inner => spelled(inner),
    }
}

/// The name of a function that is `select` for `ty`, which may have to be declared.
fn chooser(module: &Module, ty: Handle<Type>, edits: &mut Edits) -> Option<String> {
    let mut choose = |ty, part: &str| {
        Some(format!("{}(a{part}, b{part}, takes_b), ", chooser(module, ty, edits)?))
    };
    let parts: Option<String> = match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => members
            .iter()
            .map(|member| choose(member.ty, &format!(".{}", member.name.as_ref()?)))
            .collect(),
        TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
            (0..len.get()).map(|n| choose(*base, &format!("[{n}]"))).collect()
        }
        TypeInner::Matrix { columns, .. } => (0..*columns as u8)
            .map(|n| Some(format!("select(a[{n}], b[{n}], takes_b), ")))
            .collect(),
        _ => return Some("select".into()),
    };
    let (name, parts) = (type_name(module, ty)?, parts?);
    let signature = format!("(a: {name}, b: {name}, takes_b: bool) -> {name}");
    Some(edits.helper("choose", format!("{signature} {{ return {name}({parts}); }}")))
}
