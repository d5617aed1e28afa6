//! Refuses users' text that would reach into wycl's own, stall a workgroup or overflow a compiler.

use super::Collectives;
use super::lexer::{Token, find_unbalanced, tokens};
use super::scope::{Part, RESERVED_PREFIX, Scope};
use super::source_map::error_at;
use crate::Result;
use crate::error::check_limit;

const MAX_DEPTH: u64 = 4096;
/// A compiler's frames for a branch are so much larger than those for an operator.
const ELSE_DEPTH: u64 = 4;

/// Returns the text's [`depth`].
pub(super) fn check_user_text(label: &str, part: &Part<'_>, scope: &Scope<'_>) -> Result<u64> {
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
    let depth = depth(&tokens);
    check_limit("the depth of WGSL, in operators and `else` branches", depth, MAX_DEPTH)
        .map(|()| depth)
}

/// A bound on the depth of the syntax tree.
fn depth(tokens: &[Token<'_>]) -> u64 {
    // For each open bracket: the links of the chain so far, its deepest operand, and the deepest chain before it.
    let (mut open, mut own) = (Vec::new(), [0; 3]);
    let total = |[links, operand, earlier]: [u64; 3]| earlier.max(links + operand);
    for (n, token) in tokens.iter().enumerate() {
        let goes_on = tokens.get(n + 1).is_some_and(|next| next.text == "else");
        match token.text {
            "(" | "[" | "{" => open.push(std::mem::take(&mut own)),
            ")" | "]" | "}" => {
                let inner = total(std::mem::replace(&mut own, open.pop().unwrap_or_default()));
                own = [own[0] + u64::from(token.text == "]"), own[1].max(inner + 1), own[2]];
                if token.text == "}" && !goes_on {
                    own = [0, 0, total(own)];
                }
            }
            "," | ";" => own = [0, 0, total(own)],
            "else" => own[0] += ELSE_DEPTH,
            // Only a chain of members is deep.
            "." if tokens.get(n + 2).is_some_and(|after| after.text == ".") => own[0] += 1,
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "!" | "~" => own[0] += 1,
            _ => {}
        }
    }
    total(own)
}

/// Refuses a barrier in a function that only some invocations of a workgroup may run.
pub(super) fn check_barriers(scope: &Scope<'_>) -> Result<()> {
    let users = || scope.parts.iter().filter(|part| part.label.is_some());
    if scope.takes_barriers
        || !users().any(|part| part.text.contains("Barrier") || part.text.contains("UniformLoad"))
    {
        return Ok(());
    }
    let functions: Vec<_> =
        users().filter(|part| part.wrapper.is_none()).map(|part| &*part.text).collect();
    let collectives = Collectives::among(&functions, std::iter::empty());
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
