//! Refuses users' text that would reach into wycl's own, stall a workgroup or overflow a compiler.

use std::collections::HashSet;

use foldhash::fast::FixedState;

use super::lexer::{Token, find_unbalanced, has_loops, tokens};
use super::scope::{Part, RESERVED_PREFIX, Scope};
use super::source_map::error_at;
use super::{Collectives, Shader};
use crate::error::check_limit;
use crate::{Error, Result};

const MAX_BYTES: u64 = 4 << 20;
const MAX_DEPTH: u64 = 4096;
/// A compiler's frames for a branch are so much larger than those for an operator.
const ELSE_DEPTH: u64 = 4;

pub(crate) fn check_scope(
    shader: &mut Shader,
    scope: &Scope<'_>,
    declared: &HashSet<&str, FixedState>,
) -> Result<()> {
    for (label, part) in scope.parts.iter().filter_map(|part| Some((part.label?, part))) {
        let tokens = checked_tokens(label, part, scope)?;
        let depth = depth(&tokens);
        check_limit("the depth of WGSL, in operators and `else` branches", depth, MAX_DEPTH)?;
        shader.depth = shader.depth.max(depth);
        shader.has_open_loops |= has_loops(&part.text);
        shader.branches +=
            tokens.iter().filter(|token| matches!(token.text, "{" | "&" | "|")).count();
    }
    // A compiler follows a chain of declarations by recursion too, in smaller steps.
    check_limit("declarations in WGSL functions", declared.len() as u64, MAX_DEPTH)?;
    shader.depth = shader.depth.max(declared.len() as u64 / 4);
    if !scope.takes_sub_groups && shader.stray_sub_group_call.is_none() {
        let is_declared = |name: &str| declared.contains(name) || scope.has_import(name);
        shader.stray_sub_group_call =
            scope.parts.iter().find_map(|part| sub_group_call(part, &is_declared));
    }
    check_barriers(scope)
}

fn checked_tokens<'a>(
    label: &str,
    part: &'a Part<'_>,
    scope: &Scope<'_>,
) -> Result<Vec<Token<'a>>> {
    check_limit("bytes in one text of WGSL", part.text.len() as u64, MAX_BYTES)?;
    let tokens = tokens(&part.text);
    let refuse = |token: &Token<'_>, cause: &str| {
        Err(error_at(label, &part.text, token.offset, format!("`{}` {cause}", token.text)))
    };
    if let Some(token) = find_unbalanced(&tokens) {
        return refuse(&token, "has no partner");
    }
    for token in tokens.iter().filter(|token| token.declares && part.wrapper.is_none()) {
        if token.text.starts_with(RESERVED_PREFIX) {
            return refuse(token, "is reserved: names that start with `wycl_` are wycl's");
        }
        if scope.has_import(token.text) {
            return refuse(token, "is already in use");
        }
    }
    if part.is_expression()
        && let Some(token) =
            tokens.iter().find(|token| matches!(token.text, "let" | "var" | "if" | ";"))
    {
        return refuse(
            token,
            "belongs to a statement: write one expression, or statements that end in `return …;`",
        );
    }
    if let Some(token) = tokens.iter().find(|token| token.text == "?") {
        return refuse(token, "is not WGSL: write `select(if_false, if_true, condition)`");
    }
    Ok(tokens)
}

/// A bound on the depth of the syntax tree.
fn depth(tokens: &[Token<'_>]) -> u64 {
    /// What has been seen within one bracket.
    #[derive(Clone, Copy, Default)]
    struct Level {
        /// The `else`s of the present statement, the operators of its present expression, and that one's deepest operand.
        branches: u64,
        links: u64,
        operand: u64,
        deepest: u64,
    }
    let (mut open, mut own) = (Vec::new(), Level::default());
    for (n, token) in tokens.iter().enumerate() {
        let is_ahead = |by: usize, text| tokens.get(n + by).is_some_and(|later| later.text == text);
        match token.text {
            "(" | "[" | "{" => open.push(std::mem::take(&mut own)),
            ")" | "]" | "}" => {
                let inner = std::mem::replace(&mut own, open.pop().unwrap_or_default());
                own.operand = own.operand.max(inner.deepest + 1);
                own.links += u64::from(token.text == "]");
            }
            "else" => own.branches += ELSE_DEPTH,
            // Only a chain of members is deep, and a symbol of two characters counts once.
            "." => own.links += u64::from(is_ahead(2, ".")),
            "<" | ">" | "=" | "&" | "|" => own.links += u64::from(!is_ahead(1, token.text)),
            "+" | "-" | "*" | "/" | "%" | "^" | "!" | "~" => own.links += 1,
            _ => {}
        }
        own.deepest = own.deepest.max(own.branches + own.links + own.operand);
        if matches!(token.text, "," | ";" | "}") {
            let branches = if is_ahead(1, "else") { own.branches } else { 0 };
            own = Level { branches, deepest: own.deepest, ..Level::default() };
        }
    }
    own.deepest
}

/// The error for the first call of one of WGSL's functions for sub-groups.
fn sub_group_call(part: &Part<'_>, is_declared: &dyn Fn(&str) -> bool) -> Option<Error> {
    let label =
        part.label.filter(|_| part.text.contains("subgroup") || part.text.contains("quad"))?;
    let is_built_in = |name: &str| {
        ["subgroup", "quadBroadcast", "quadSwap"].iter().any(|start| name.starts_with(start))
    };
    let call = tokens(&part.text)
        .into_iter()
        .find(|token| token.is_called && is_built_in(token.text) && !is_declared(token.text))?;
    Some(error_at(
        label,
        &part.text,
        call.offset,
        format!("`{}` needs a kernel that has called `sub_groups()`", call.text),
    ))
}

/// Refuses a barrier in a function that only some invocations of a workgroup may run.
fn check_barriers(scope: &Scope<'_>) -> Result<()> {
    let users = || scope.parts.iter().filter(|part| part.label.is_some());
    if scope.takes_barriers
        || !users().any(|part| part.text.contains("Barrier") || part.text.contains("UniformLoad"))
    {
        return Ok(());
    }
    let functions: Vec<_> =
        users().filter(|part| part.wrapper.is_none()).map(|part| &*part.text).collect();
    let collectives = Collectives::among(&functions, std::iter::empty(), &[]);
    for part in users().filter(|part| part.wrapper.is_some()) {
        if let Some(token) = tokens(&part.text).iter().find(|token| collectives.has(token)) {
            let cause = "waits for the whole workgroup, which only the body of `parallel_for_nd_range` can do";
            let label = part.label.unwrap_or_default();
            return Err(error_at(
                label,
                &part.text,
                token.offset,
                format!("`{}` {cause}", token.text),
            ));
        }
    }
    Ok(())
}
