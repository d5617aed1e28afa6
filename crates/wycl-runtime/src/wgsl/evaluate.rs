//! Works out the constant expressions of wycl's own files, which are of `u32` and `bool`. True is 1.

use super::lexer::Token;

/// The value of a name, if it is known.
pub(super) type Constants<'a> = &'a dyn Fn(&str) -> Option<u32>;

/// The binary operators, from those that bind most loosely. One comes before any that is its start.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

/// The value of `tokens`, unless they have more than numbers, `constants`, brackets, `!`, `u32` and the [`OPERATORS`].
pub(super) fn evaluate(mut tokens: &[Token<'_>], constants: Constants<'_>) -> Option<u32> {
    take(&mut tokens, 0, constants).filter(|_| tokens.is_empty())
}

/// Takes `symbol` from the front, where each of its characters is a token.
fn skip(tokens: &mut &[Token<'_>], symbol: &str) -> bool {
    let is_there =
        (0..symbol.len()).all(|n| tokens.get(n).is_some_and(|token| token.text == &symbol[n..=n]));
    *tokens = &tokens[if is_there { symbol.len() } else { 0 }..];
    is_there
}

/// Takes an expression whose operators bind at least as tightly as those of `level`.
fn take(tokens: &mut &[Token<'_>], level: usize, constants: Constants<'_>) -> Option<u32> {
    let Some(operators) = OPERATORS.get(level) else {
        let text = tokens.split_off_first()?.text;
        return match text {
            "!" => take(tokens, level, constants).map(|value| (value == 0).into()),
            "u32" => take(tokens, level, constants),
            "(" => take(tokens, 0, constants).filter(|_| skip(tokens, ")")),
            "true" | "false" => Some((text == "true").into()),
            _ => text.trim_end_matches('u').parse().ok().or_else(|| constants(text)),
        };
    };
    let mut a = take(tokens, level + 1, constants)?;
    while let Some(&operator) = operators.iter().find(|operator| skip(tokens, operator)) {
        let b = take(tokens, level + 1, constants)?;
        a = match operator {
            "||" => a | b,
            "&&" => a & b,
            "+" => a.checked_add(b)?,
            "-" => a.checked_sub(b)?,
            "*" => a.checked_mul(b)?,
            "/" => a.checked_div(b)?,
            "%" => a.checked_rem(b)?,
            "!=" => (a != b).into(),
            _ => {
                operator.contains(['<', '=', '>'][usize::from(a >= b) + usize::from(a > b)]).into()
            }
        };
    }
    Some(a)
}

#[test]
fn expressions_have_the_values_that_wgsl_gives_them() {
    let value = |text| evaluate(&super::tokens(text), &|name| (name == "N").then_some(6));
    for (text, expected) in [
        ("1u + N * 2u - 9u / 2u % 3u", 12),
        ("(1u + N) * 2u", 14),
        ("N - 1u - 2u * u32(N > 1u)", 3),
        ("N < 6u || N > 6u || N != 6u || N == 5u || N <= 5u || N >= 7u", 0),
        ("N <= 6u && N >= 6u && N == 6u && N < 7u && N > 5u && N != 7u && !false", 1),
        ("true || true && false", 1),
    ] {
        assert_eq!(value(text), Some(expected), "{text}");
    }
    for text in ["M", "N - 7u", "N / 0u", "N << 1u", "(N", "N N", "1.5", "min(N, 1u)", ""] {
        assert_eq!(value(text), None, "{text}");
    }
}
