//! Estimates the instructions that some WGSL becomes, once its calls are written out.

use super::lexer::{Token, tokens};
use super::specialise::block_from;

/// What a division or a function such as `exp` counts for, beside an addition.
const DEAR: u32 = 8;
/// No caller tells larger costs apart, and calls of calls could double the work at each level.
const MOST: u32 = 1000;

/// The cost of `body`, which may call those of `functions`.
pub fn cost_of<'a>(body: &'a str, functions: impl Iterator<Item = &'a str>) -> u32 {
    let library = Vec::from_iter(functions.flat_map(tokens));
    let (body, mut cost) = (tokens(body), 0);
    let mut waiting = vec![&body[..]];
    for _ in 0..MOST {
        let Some(own) = waiting.pop() else { return cost };
        for token in own {
            let declares = |other: &Token<'_>| other.declares && other.text == token.text;
            match token.text {
                "+" | "-" | "*" | "&" | "|" | "^" | "if" | "select" | "min" | "max" => cost += 1,
                "/" | "%" | "exp" | "exp2" | "log" | "log2" | "pow" | "sqrt" | "inverseSqrt"
                | "sin" | "cos" | "tanh" => cost += DEAR,
                "for" | "while" | "loop" => return MOST,
                _ if token.is_called => waiting.extend(
                    library
                        .iter()
                        .position(declares)
                        .filter(|&n| n > 0 && library[n - 1].text == "fn")
                        .and_then(|n| {
                            let (open, end) = block_from(&library, n);
                            library.get(open..end)
                        }),
                ),
                _ => {}
            }
        }
    }
    MOST
}

#[cfg(test)]
#[test]
fn each_call_counts_and_what_is_not_called_does_not() {
    let functions = [
        "fn twice(x: f32) -> f32 { return x + x; }",
        "fn dear(x: f32) -> f32 { return exp(twice(x)); } fn odd() { odd(); }",
    ];
    let costs = ["a * b", "twice(twice(a))", "dear(a) / 2.0", "odd()"]
        .map(|body| cost_of(body, functions.into_iter()));
    assert_eq!(costs, [1, 2, 1 + 2 * DEAR, MOST]);
}
