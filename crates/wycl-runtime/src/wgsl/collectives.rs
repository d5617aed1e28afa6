//! Finds the calls that a whole workgroup must make together, and whether it does.
//!
//! A condition on an invocation's id is often the same throughout a workgroup, as `id.x < n` is for a
//! multiple `n` of its size. So only what is sure to differ is refused here. The rest is checked as it runs.

use super::lexer::{Token, tokens};
use super::source_map::error_at;
use crate::Result;

pub(crate) const MISSED_BARRIER: &str = "only some invocations of a workgroup reach a barrier or a group algorithm; move it out of the `if` or loop";

const BARRIERS: [&str; 4] =
    ["workgroupBarrier", "storageBarrier", "textureBarrier", "workgroupUniformLoad"];
const OWN_IDS: [&str; 6] = [
    "id",
    "local_id",
    "local_linear_id",
    "sub_group_id",
    "sub_group_local_id",
    "sub_group_local_range",
];

pub(crate) struct Collectives<'a> {
    names: Vec<&'a str>,
    /// The tokens of each function that is one of them.
    bodies: Vec<Vec<Token<'a>>>,
}

impl<'a> Collectives<'a> {
    /// The barriers, the group `algorithms`, and those of users' `functions` that call any of them.
    pub(crate) fn among(functions: &[&'a str], algorithms: impl Iterator<Item = &'a str>) -> Self {
        let mut found =
            Self { names: BARRIERS.into_iter().chain(algorithms).collect(), bodies: Vec::new() };
        let lexed: Vec<_> = functions.iter().map(|text| tokens(text)).collect();
        let mut rest: Vec<_> =
            lexed.iter().flat_map(|tokens| tokens.chunk_by(|_, next| !next.declares)).collect();
        while let Some(n) =
            rest.iter().position(|body| body[1..].iter().any(|token| found.has(token)))
        {
            let body = rest.swap_remove(n);
            found.names.push(body[0].text);
            found.bodies.push(body[1..].to_vec());
        }
        found
    }

    pub(super) fn has(&self, token: &Token<'_>) -> bool {
        let name = token.text.strip_suffix("_init").unwrap_or(token.text);
        token.is_name
            && (self.names.contains(&token.text) || self.names[BARRIERS.len()..].contains(&name))
    }

    /// Whether some invocations might miss one of these calls. It is an error if they are sure to.
    pub(crate) fn may_diverge(&self, body: &str, local_range: [u32; 3]) -> Result<bool> {
        let tokens = tokens(body);
        let is_shadowed = |name: &str| {
            tokens
                .windows(2)
                .any(|pair| matches!(pair[0].text, "let" | "var" | "const") && pair[1].text == name)
        };
        let mut may = false;
        for (call, conditions) in self.calls(&tokens, OWN_IDS.into()) {
            // Within another condition, even a sure one may never be reached.
            if let [(condition, true)] = conditions[..]
                && !is_shadowed(condition[0].text)
                && surely_differs(condition, local_range)
            {
                return Err(error_at("kernel", body, call.offset, MISSED_BARRIER.into()));
            }
            may = true;
        }
        // A function's parameters may be anything.
        Ok(may
            || self.bodies.iter().any(|body| {
                let parameters =
                    body.iter().take_while(|token| token.text != "{").filter(|token| token.is_name);
                !self
                    .calls(
                        body,
                        parameters
                            .map(|token| token.text)
                            .filter(|name| !name.ends_with("32"))
                            .collect(),
                    )
                    .is_empty()
            }))
    }

    /// The calls whose control may depend on the `varying` names. Each has the conditions around it, and
    /// those of earlier jumps, with whether a condition is around it.
    fn calls<'t>(
        &self,
        tokens: &'t [Token<'t>],
        mut varying: Vec<&'t str>,
    ) -> Vec<(Token<'t>, Vec<Condition<'t>>)> {
        loop {
            let (known, mut calls) = (varying.len(), Vec::new());
            let (mut open, mut jumps) =
                (Vec::<Condition<'t>>::new(), Vec::<(Condition<'t>, usize)>::new());
            let mut closed: Condition<'t> = (&[], false);
            for statement in statements(tokens) {
                let varies = |varying: &[&str], tokens: &[Token<'_>]| {
                    tokens.iter().any(|token| token.is_name && varying.contains(&token.text))
                };
                let mut around: Vec<_> = open
                    .iter()
                    .chain(jumps.iter().map(|(condition, _)| condition))
                    .copied()
                    .collect();
                let (words, last) =
                    (&statement[..statement.len() - 1], statement[statement.len() - 1].text);
                let first = words.first().map_or("", |token| token.text);
                if first == "else" {
                    around.push((closed.0, false));
                } else if matches!(first, "for" | "while") {
                    around.push((words, false));
                }
                around.retain(|(condition, _)| !condition.is_empty());
                let is_divergent = around.iter().any(|(condition, _)| varies(&varying, condition));
                if let Some(call) =
                    words.iter().find(|token| self.has(token)).filter(|_| is_divergent)
                {
                    calls.push((*call, around.clone()));
                }
                if is_divergent || varies(&varying, words) {
                    let assigned = assigned(words).filter(|name| !varying.contains(name));
                    varying.extend(assigned);
                }
                if is_divergent && matches!(first, "return" | "break" | "continue") {
                    // A `return` leaves everything, and the others the innermost loop or `switch`.
                    let is_left = |(words, _): &Condition<'_>| {
                        words.first().is_some_and(|word| {
                            matches!(word.text, "for" | "while" | "loop" | "switch")
                        })
                    };
                    let depth = open
                        .iter()
                        .rposition(is_left)
                        .filter(|_| first != "return")
                        .map_or(0, |n| n + 1);
                    jumps.extend(
                        around
                            .iter()
                            .map(|(condition, _)| ((*condition, false), depth))
                            .filter(|(own, _)| varies(&varying, own.0))
                            .take(1),
                    );
                    // The loop's earlier statements come round again.
                    if let Some((header, _)) = open.iter().rfind(|condition| is_left(condition)) {
                        varying.extend(
                            Some(header[0].text)
                                .filter(|word| *word != "switch" && !varying.contains(word)),
                        );
                    }
                }
                match last {
                    "{" if first == "if" => open.push((&words[1..], true)),
                    "{" if first == "else" && varies(&varying, closed.0) => {
                        open.push((closed.0, false))
                    }
                    "{" => open.push((words, false)),
                    "}" => {
                        closed = open.pop().unwrap_or((&[], false));
                        jumps.retain(|(_, depth)| *depth <= open.len());
                    }
                    _ => {}
                }
            }
            if varying.len() == known {
                return calls;
            }
        }
    }
}

/// Its tokens, and whether it is that of a plain `if`.
type Condition<'t> = (&'t [Token<'t>], bool);

/// Cuts after each brace, and each semicolon outside a loop's header.
fn statements<'t>(tokens: &'t [Token<'t>]) -> impl Iterator<Item = &'t [Token<'t>]> {
    let mut brackets = 0;
    tokens.split_inclusive(move |token| {
        brackets += i32::from(token.text == "(") - i32::from(token.text == ")");
        brackets == 0 && matches!(token.text, "{" | "}" | ";")
    })
}

/// The name that a statement, or a loop's header, declares or changes.
fn assigned<'t>(words: &[Token<'t>]) -> Option<&'t str> {
    let is_plain = !matches!(words.first()?.text, "if" | "else" | "while" | "switch" | "return");
    let changes = words.windows(2).any(|pair| {
        pair[1].text == "=" || (matches!(pair[0].text, "+" | "-") && pair[0].text == pair[1].text)
    });
    let mut names =
        words.iter().filter(|token| token.is_name && !matches!(token.text, "for" | "let" | "var"));
    names.next().map(|token| token.text).filter(|_| is_plain && changes)
}

/// Whether a comparison of an id with a number has both outcomes in the first workgroup.
fn surely_differs(condition: &[Token<'_>], [x, y, z]: [u32; 3]) -> bool {
    let text: String = condition.iter().map(|token| token.text).collect();
    let Some((name, rest)) = text.find(['<', '>', '=', '!']).map(|at| text.split_at(at)) else {
        return false;
    };
    let len = match name {
        "local_linear_id" => x * y * z,
        "id.x" | "local_id.x" => x,
        "id.y" | "local_id.y" => y,
        "id.z" | "local_id.z" => z,
        _ => return false,
    };
    let digits = rest.trim_start_matches(['<', '>', '=', '!']);
    let Ok(number) = digits.trim_end_matches('u').parse::<u32>() else { return false };
    match &rest[..rest.len() - digits.len()] {
        "<" | ">=" => 0 < number && number < len,
        "<=" | ">" => number < len - 1,
        "==" | "!=" => number < len && len > 1,
        _ => false,
    }
}
