//! Writes out loops of wycl's own kernels. naga adds a guard to every loop, after which drivers no longer
//! unroll it: its loads would wait for each other, and its arrays would leave the registers.

use super::lexer::{Token, tokens};
use super::specialise::{block_from, value_of};

/// The start of the counter's name in each loop that is written out.
const COUNTER: &str = "each";

/// `text` with a block for each trip of every `for (var each = 0u; each < N; each++)`, where `N` is a
/// number or one of the `settings`.
pub(super) fn unroll(text: &str, settings: &[(&str, u32)]) -> String {
    let tokens = tokens(text);
    let (mut written, mut copied, mut n) = (String::new(), 0, 0);
    while n < tokens.len() {
        let Some((counter, trips)) = head(&tokens[n..], settings) else {
            n += 1;
            continue;
        };
        let (open, end) = block_from(&tokens, n);
        let body = unroll(&text[tokens[open].offset + 1..tokens[end - 1].offset], settings);
        written += &text[copied..tokens[n].offset];
        written.extend((0..trips).map(|trip| format!("{{ let {counter} = {trip}u;{body}}}")));
        (copied, n) = (tokens[end - 1].offset + 1, end);
    }
    written + &text[copied..]
}

/// The counter and the trips, if `tokens` start with such a loop.
fn head<'a>(tokens: &[Token<'a>], settings: &[(&str, u32)]) -> Option<(&'a str, u32)> {
    let texts = tokens.first_chunk::<10>()?.map(|token| token.text);
    let ["for", "(", "var", counter, "=", "0u", ";", _, "<", bound] = texts else { return None };
    let trips = value_of(bound, settings).or_else(|| bound.strip_suffix('u')?.parse().ok())?;
    counter.starts_with(COUNTER).then_some((counter, trips))
}

#[test]
fn only_marked_loops_are_written_out() {
    let unrolled = |text| unroll(text, &[("N", 2)]);
    assert_eq!(
        unrolled("a; for (var each = 0u; each < N; each++) { if x { b; } } c;"),
        "a; { let each = 0u; if x { b; } }{ let each = 1u; if x { b; } } c;"
    );
    assert_eq!(
        unrolled(
            "for (var each = 0u; each < 1u; each++) { for (var each_2 = 0u; each_2 < N; each_2++) { b; } }"
        ),
        "{ let each = 0u; { let each_2 = 0u; b; }{ let each_2 = 1u; b; } }"
    );
    for kept in
        ["for (var n = 0u; n < N; n++) { b; }", "for (var each = 0u; each < m; each++) { b; }"]
    {
        assert_eq!(unrolled(kept), kept);
    }
}
