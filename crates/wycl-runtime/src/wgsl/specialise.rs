//! Gives wycl's own files their settings, and leaves out what those make unreachable.
//!
//! A compiler would drop such code too, but only after checking it and, in FXC's case, at length.
//! Dropping it first also lets a branch use what only some operators and sources have.

use super::evaluate::evaluate;
use super::lexer::{Token, tokens};
use super::mismatch;
use super::unroll::unroll;
use crate::Result;

/// A module-scope declaration.
struct Declaration<'a> {
    file: &'a str,
    /// Where the comments before it start.
    start: usize,
    name: &'a str,
    tokens: &'a [Token<'a>],
}

/// The files' declarations, and the values of their settings.
struct Module<'a> {
    all: &'a [Declaration<'a>],
    settings: &'a [(&'a str, u32)],
}

/// The declarations of `files` that the entry point, a binding or one of `roots` reaches.
///
/// Each `const NAME: TYPE` takes its value from `settings`. An `if` whose condition has only
/// numbers and the files' constants is replaced by the branch that it takes, and marked loops are
/// [written out](unroll).
pub(super) fn specialise(
    files: &[&str],
    settings: &[(&str, u32)],
    roots: &[&str],
) -> Result<String> {
    let lexed: Vec<_> = files.iter().map(|file| tokens(file)).collect();
    let all: Vec<_> =
        files.iter().zip(&lexed).flat_map(|(file, tokens)| declarations(file, tokens)).collect();
    let module = Module { all: &all, settings };
    let find = |name: &str| module.find(name);
    for &(name, value) in settings {
        let setting = find(name).map(|n| &all[n]).filter(|declaration| declaration.is_setting());
        let setting = setting.ok_or_else(|| mismatch("has no setting", name))?;
        let is_no_bool = setting.tokens[3].text == "bool" && value > 1;
        if is_no_bool || value_of(name, settings) != Some(value) {
            return Err(mismatch("is given no one value of the type of", name));
        }
    }

    let mut texts = vec![String::new(); all.len()];
    let mut open: Vec<_> = (0..all.len()).filter(|&n| all[n].tokens[0].text == "@").collect();
    open.extend(roots.iter().filter_map(|name| find(name)));
    while let Some(n) = open.pop() {
        if !texts[n].is_empty() {
            continue;
        }
        let declaration = &all[n];
        if declaration.is_setting() {
            texts[n] = declaration.with_value(settings)?;
            continue;
        }
        let is_live = module.live_tokens(declaration)?;
        let live = declaration.tokens.iter().zip(&is_live).filter(|(_, is_live)| **is_live);
        open.extend(
            live.filter(|(token, _)| token.is_name).filter_map(|(token, _)| find(token.text)),
        );
        texts[n] = unroll(&declaration.text(&is_live), &|name| module.constant(name))?;
    }
    Ok(texts.concat())
}

fn declarations<'a>(file: &'a str, tokens: &'a [Token<'a>]) -> Vec<Declaration<'a>> {
    let (mut found, mut first, mut start, mut depth) = (Vec::new(), 0, 0, 0);
    for (n, token) in tokens.iter().enumerate() {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        if depth == 0 && matches!(token.text, ";" | "}") {
            let tokens = &tokens[first..=n];
            let name = tokens.iter().find(|token| token.declares).map_or("", |token| token.text);
            found.push(Declaration { file, start, name, tokens });
            (first, start) = (n + 1, token.offset + 1);
        }
    }
    found
}

impl Declaration<'_> {
    fn is_setting(&self) -> bool {
        self.tokens[0].text == "const" && self.tokens[2].text == ":"
    }

    fn with_value(&self, settings: &[(&str, u32)]) -> Result<String> {
        let value = value_of(self.name, settings);
        let value = value.ok_or_else(|| mismatch("is given no value for", self.name))?;
        let head = &self.file[self.start..self.tokens[5].offset];
        Ok(match self.tokens[3].text {
            "bool" => format!("{head}{};", value != 0),
            _ => format!("{head}{value};"),
        })
    }

    /// The live tokens, each with the blanks and comments before it.
    fn text(&self, is_live: &[bool]) -> String {
        let (mut text, mut end, mut dropped_lead) = (String::new(), self.start, None);
        for (token, is_live) in self.tokens.iter().zip(is_live) {
            let lead = &self.file[end..token.offset];
            end = token.offset + token.text.len();
            if *is_live {
                // A branch takes the line and the comment of its `if`.
                text += dropped_lead.take().filter(|_| !lead.contains('\n')).unwrap_or(lead);
                text += token.text;
            } else {
                dropped_lead.get_or_insert(lead);
            }
        }
        text
    }
}

fn value_of(name: &str, settings: &[(&str, u32)]) -> Option<u32> {
    settings.iter().find(|(set, _)| *set == name).map(|(_, value)| *value)
}

/// The start of the first block from token `n` on, and the token after its end.
pub(super) fn block_from(tokens: &[Token<'_>], n: usize) -> (usize, usize) {
    let open = (n..tokens.len()).find(|&n| tokens[n].text == "{").unwrap_or(n);
    let (mut end, mut depth) = (open + 1, 1);
    while depth > 0 && end < tokens.len() {
        depth += i32::from(tokens[end].text == "{") - i32::from(tokens[end].text == "}");
        end += 1;
    }
    (open, end)
}

impl Module<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|declaration| declaration.name == name)
    }

    /// The value of a setting, or of a `const` that follows from those.
    fn constant(&self, name: &str) -> Option<u32> {
        match self.all[self.find(name)?].tokens {
            [keyword, _, equals, value @ .., _]
                if (keyword.text, equals.text) == ("const", "=") =>
            {
                evaluate(value, &|name| self.constant(name))
            }
            _ => value_of(name, self.settings),
        }
    }

    /// Whether `condition` holds, if it has only numbers and constants.
    fn holds(&self, condition: &[Token<'_>]) -> Result<Option<bool>> {
        let is_constant =
            |name| self.find(name).is_some_and(|n| self.all[n].tokens[0].text == "const");
        let mut names = condition.iter().filter(|token| token.is_name).map(|token| token.text);
        let Some(first) = names.clone().next().filter(|_| names.all(is_constant)) else {
            return Ok(None);
        };
        let value = evaluate(condition, &|name| self.constant(name));
        value
            .map(|value| Some(value != 0))
            .ok_or_else(|| mismatch("cannot decide an `if` on", first))
    }

    fn live_tokens(&self, &Declaration { tokens, .. }: &Declaration<'_>) -> Result<Vec<bool>> {
        let mut is_live = vec![true; tokens.len()];
        let is = |n: usize, text| tokens.get(n).is_some_and(|token| token.text == text);
        for n in 0..tokens.len() {
            if !is(n, "if") || !is_live[n] {
                continue;
            }
            let (open, end) = block_from(tokens, n);
            match self.holds(&tokens[n + 1..open])? {
                None => {}
                Some(true) => {
                    let mut chain_end = end;
                    while is(chain_end, "else") {
                        chain_end = block_from(tokens, chain_end).1;
                    }
                    is_live[n..open].fill(false);
                    is_live[end..chain_end].fill(false);
                }
                Some(false) if is(end, "else") => is_live[n..=end].fill(false),
                Some(false) => {
                    let before = (0..n).rfind(|&n| is_live[n]).filter(|&n| is(n, "else"));
                    is_live[before.unwrap_or(n)..end].fill(false);
                }
            }
        }
        Ok(is_live)
    }
}

#[cfg(test)]
mod tests {
    use super::specialise;

    const SETTINGS: &str = "const ON: bool = false; const OFF: bool = true; const N: u32 = 9; \
                            const TWICE = 2u * N; const ROOT = sqrt(2.0);";

    fn body(statements: &str) -> String {
        let function = format!("fn f() {{ {statements} }}");
        let settings = [("ON", 1), ("OFF", 0), ("N", 2)];
        let text = specialise(&[SETTINGS, &function], &settings, &["f"]).unwrap();
        text.split_once("fn f() {").unwrap().1.strip_suffix('}').unwrap().trim().to_owned()
    }

    #[test]
    fn settings_choose_branches() {
        for (given, expected) in [
            ("if ON { a; } else if x { b; } else { c; } d;", "{ a; } d;"),
            ("if OFF { a; } d;", "d;"),
            ("if !ON { a; } else if x { b; } else { c; }", "if x { b; } else { c; }"),
            ("if N == 1u { a; } else if N == 2u { b; } else { c; }", "{ b; }"),
            ("if x { a; } else if N > 1u { b; } else { c; }", "if x { a; } else { b; }"),
            ("if x { a; } else if OFF { b; } else if N > 2u { c; } d;", "if x { a; } d;"),
            ("if ON { if OFF { a; } else { b; } } else { if ON { c; } }", "{ { b; } }"),
            ("if OFF || TWICE == 4u { a; } if ON && N >= TWICE { b; }", "{ a; }"),
            ("if ON && x { a; } if N > x { b; }", "if ON && x { a; } if N > x { b; }"),
        ] {
            assert_eq!(body(given), expected, "{given}");
        }
    }

    #[test]
    fn only_what_is_reached_is_kept() {
        let file = "@binding(2) var<storage> data: Word; alias Word = u32; fn idle() { _ = OFF; } \
                    fn used() -> u32 { return N; } @compute fn main() { if ON { used(); } else { idle(); } }";
        assert_eq!(
            specialise(&[file, SETTINGS], &[("ON", 1), ("N", 2)], &[]).unwrap(),
            "@binding(2) var<storage> data: Word; alias Word = u32; fn used() -> u32 { return N; } \
             @compute fn main() { { used(); } } const N: u32 = 2;"
        );
    }

    #[test]
    fn settings_must_match_by_name() {
        let message = |settings| specialise(&[SETTINGS], settings, &["N"]).unwrap_err().to_string();
        assert!(message(&[]).contains("no value for `N`"));
        assert!(message(&[("N", 1), ("M", 1)]).contains("no setting `M`"));
        assert!(message(&[("N", 1), ("N", 2)]).contains("no one value of the type of `N`"));
        assert!(message(&[("N", 1), ("ON", 2)]).contains("no one value of the type of `ON`"));
    }

    #[test]
    fn a_condition_on_constants_must_be_decided() {
        for (condition, name) in [("ROOT > 1.0", "`ROOT`"), ("!ON", "`ON`")] {
            let function = format!("fn f() {{ if {condition} {{ }} }}");
            let error = specialise(&[SETTINGS, &function], &[], &["f"]).unwrap_err().to_string();
            assert!(error.contains("cannot decide") && error.contains(name), "{error}");
        }
    }
}
