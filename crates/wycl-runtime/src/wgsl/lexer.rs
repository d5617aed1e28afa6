//! Just enough of WGSL's grammar to find names.

/// A name, a number or one character of punctuation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    pub(crate) offset: usize,
    /// Whether this names a declaration, as opposed to a member or an attribute.
    pub(crate) is_name: bool,
    /// Whether this is the name in a module-scope declaration.
    pub(super) declares: bool,
    /// Whether this names the function of a call.
    pub(super) is_called: bool,
}

/// What is left of a comment that never ends.
const OPEN_COMMENT: &str = "/*";

/// WGSL also takes the marks of writing direction for blanks.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}')
}

fn is_word_part(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c))
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The length of the block comment at the start of `text`. They nest.
fn comment_len(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

/// Each token's offset and text, without blanks and comments.
fn split(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches(is_blank);
            let (offset, first) = (text.len() - rest.len(), rest.chars().next()?);
            let until = |stop: fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
            if rest.starts_with("//") {
                rest = &rest[until(is_line_break)..];
            } else if rest.starts_with(OPEN_COMMENT) {
                let len = comment_len(rest);
                rest = &rest[len.unwrap_or(rest.len())..];
                if len.is_none() {
                    return Some((offset, OPEN_COMMENT));
                }
            } else {
                let len = if is_word_part(first) { until(|c| !is_word_part(c)) } else { 1 };
                rest = &rest[len..];
                return Some((offset, &text[offset..offset + len]));
            }
        }
    })
}

pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let mut pieces = split(text).peekable();
    let (mut depth, mut in_struct, mut awaits_name, mut in_template) = (0, false, false, false);
    while let Some((offset, text)) = pieces.next() {
        let is_word = text.starts_with(|c: char| is_word_part(c) && !c.is_ascii_digit());
        let is_member = tokens.last().is_some_and(|last| matches!(last.text, "." | "@"))
            || (in_struct && depth > 0 && pieces.peek().is_some_and(|next| next.1 == ":"));
        let declares = is_word && awaits_name && !in_template;
        let is_name = is_word && !is_member;
        let is_called = is_name && !declares && pieces.peek().is_some_and(|next| next.1 == "(");
        tokens.push(Token { text, offset, is_name, declares, is_called });
        awaits_name &= !declares;
        match text {
            "{" => depth += 1,
            "}" => (depth, in_struct) = (depth - 1, false),
            "<" | ">" => in_template = awaits_name && text == "<",
            "fn" | "struct" | "const" | "alias" | "var" | "override" if depth == 0 => {
                (awaits_name, in_struct) = (true, text == "struct");
            }
            _ => {}
        }
    }
    tokens
}

/// Whether `name` stands in `text` outside comments, and not as a member.
pub fn mentions(text: &str, name: &str) -> bool {
    text.contains(name) && tokens(text).iter().any(|token| token.is_name && token.text == name)
}

/// Whether `text` has a loop.
pub fn has_loops(text: &str) -> bool {
    ["for", "while", "loop"].iter().any(|word| mentions(text, word))
}

/// Whether each `name` in `text` is followed by an index.
pub(crate) fn is_only_indexed(text: &str, name: &str) -> bool {
    let tokens = tokens(text);
    let mut uses = (0..tokens.len()).filter(|&n| tokens[n].is_name && tokens[n].text == name);
    uses.all(|n| tokens.get(n + 1).is_some_and(|next| next.text == "["))
}

/// The offset of the first `name[` or `&name` in `text`.
pub(crate) fn find_indexing(text: &str, name: &str) -> Option<usize> {
    // Calls are repeated, and this spares most of them the lexer.
    let may_index = |(at, _): (usize, _)| {
        text[at + name.len()..].trim_start_matches(is_blank).starts_with(['[', '/'])
            || text[..at].trim_end_matches(is_blank).ends_with(['&', '/'])
            || text[..at].contains("//")
    };
    if !text.match_indices(name).any(may_index) {
        return None;
    }
    let tokens = tokens(text);
    let is = |index: usize, text| tokens.get(index).is_some_and(|token| token.text == text);
    let uses_array = |index: usize| {
        is(index + 1, "[") || (index >= 2 && is(index - 1, "&") && is(index - 2, "("))
    };
    (0..tokens.len())
        .find(|&index| tokens[index].is_name && is(index, name) && uses_array(index))
        .map(|index| tokens[index].offset)
}

/// The offset of the last `symbol` in `text` that follows an operand, and has no bracket around it.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn last_outside_brackets(text: &str, symbol: &str) -> Option<usize> {
    let (tokens, mut depth) = (tokens(text), 0);
    let found = tokens.windows(2).rev().find(|pair| {
        let (before, own) = (pair[0].text, pair[1].text);
        depth += i32::from(matches!(own, ")" | "]")) - i32::from(matches!(own, "(" | "["));
        depth == 0
            && text[pair[1].offset..].starts_with(symbol)
            && before.ends_with(|c| is_word_part(c) || matches!(c, ')' | ']' | '.'))
    });
    found.map(|pair| pair[1].offset)
}

/// The first bracket or comment that would reach into the text around these tokens.
pub(super) fn find_unbalanced<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let mut open: Vec<Token<'a>> = Vec::new();
    for &token in tokens {
        match token.text {
            "(" | "[" | "{" => open.push(token),
            ")" | "]" | "}" => match open.pop() {
                Some(opener) => {
                    if !matches!((opener.text, token.text), ("(", ")") | ("[", "]") | ("{", "}")) {
                        return Some(opener);
                    }
                }
                None => return Some(token),
            },
            OPEN_COMMENT => return Some(token),
            _ => {}
        }
    }
    open.pop()
}
