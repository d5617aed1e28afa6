//! Writes out loops of wycl's own kernels. naga adds a guard to every loop, after which drivers no longer
//! unroll it: its loads would wait for each other, and its arrays would leave the registers.

use super::evaluate::{Constants, evaluate};
use super::lexer::{Token, tokens};
use super::mismatch;
use super::specialise::block_from;
use crate::Result;

/// `text` with a block for each trip of every `for (var each = 0u; each < N; each++)`, where `N` is constant.
///
/// That is done to all loops whose counter's name starts with `each`, and if the constant `UNROLLS` is true, to those
/// where it starts with `nth`. Such a loop of any other form is an error.
pub(super) fn unroll(text: &str, constants: Constants<'_>) -> Result<String> {
    let tokens = tokens(text);
    let (mut written, mut copied, mut n) = (String::new(), 0, 0);
    while let Some([keyword, _, _, Token { text: counter, .. }]) = tokens[n..].first_chunk() {
        let refusal = || mismatch("cannot write out the loop over", counter);
        let is_marked = |start| keyword.text == "for" && counter.starts_with(start);
        if !(is_marked("each")
            || is_marked("nth") && constants("UNROLLS").ok_or_else(refusal)? != 0)
        {
            n += 1;
            continue;
        }
        let (open, end) = block_from(&tokens, n);
        let jumps =
            tokens[open..end].iter().any(|token| matches!(token.text, "break" | "continue"));
        let trips =
            trips(&tokens[n + 3..open], constants).filter(|_| !jumps).ok_or_else(refusal)?;
        let body = unroll(&text[tokens[open].offset + 1..tokens[end - 1].offset], constants)?;
        written += &text[copied..keyword.offset];
        written.extend((0..trips).map(|trip| format!("{{ let {counter} = {trip}u;{body}}}")));
        (copied, n) = (tokens[end - 1].offset + 1, end);
    }
    Ok(written + &text[copied..])
}

/// The `N` in the `head` of a loop, which starts at its counter.
fn trips(head: &[Token<'_>], constants: Constants<'_>) -> Option<u32> {
    let (front, rest) = head.split_first_chunk::<6>()?;
    let (bound, back) = rest.split_last_chunk::<5>()?;
    let counter = front[0].text;
    let is_plain = front.map(|token| token.text) == [counter, "=", "0u", ";", counter, "<"]
        && back.map(|token| token.text) == [";", counter, "+", "+", ")"];
    evaluate(bound, constants).filter(|_| is_plain)
}

#[cfg(test)]
mod tests {
    fn unrolled(text: &str, unrolls: Option<u32>) -> crate::Result<String> {
        super::unroll(text, &|name| {
            if name == "UNROLLS" { unrolls } else { (name == "N").then_some(2) }
        })
    }

    #[test]
    fn only_marked_loops_are_written_out() {
        let optional = "for (var nth = 0u; nth < N - 1u; nth++) { b; }";
        let plain = "for (var n = 0u; n < N; n++) { b; }";
        for (text, unrolls, expected) in [
            (
                "a; for (var each = 0u; each < N; each++) { if x { b; } } c;",
                None,
                "a; { let each = 0u; if x { b; } }{ let each = 1u; if x { b; } } c;",
            ),
            (
                "for (var each = 0u; each < 1u; each++) { for (var each_2 = 0u; each_2 < N; each_2++) { b; } }",
                None,
                "{ let each = 0u; { let each_2 = 0u; b; }{ let each_2 = 1u; b; } }",
            ),
            (optional, Some(1), "{ let nth = 0u; b; }"),
            (optional, Some(0), optional),
            (plain, Some(1), plain),
        ] {
            assert_eq!(unrolled(text, unrolls).unwrap(), expected);
        }
    }

    #[test]
    fn a_marked_loop_that_cannot_be_written_out_is_an_error() {
        for text in [
            "for (var each = 0u; each < m; each++) { b; }",
            "for (var each = 1u; each < N; each++) { b; }",
            "for (var each = 0u; each <= N; each++) { b; }",
            "for (var each = 0u; each < N; each += 2u) { b; }",
            "for (var each = 0u; each < N; each++) { if x { break; } }",
            "for (var nth = 0u; nth < N; nth++) { b; }",
        ] {
            assert!(
                unrolled(text, None).unwrap_err().to_string().contains("cannot write out"),
                "{text}"
            );
        }
    }
}
