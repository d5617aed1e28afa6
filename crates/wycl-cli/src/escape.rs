//! Keeps a file's text from acting on the terminal.

/// Whether it is a control, or a character that does not print, such as one that turns the text after it around.
fn could_act(character: char) -> bool {
    !matches!(character, '"' | '\'' | '\\') && character.escape_debug().len() > 1
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let each = |own: char| if own != '\n' && could_act(own) { escape(own) } else { own.into() };
    text.chars().map(each).collect()
}

/// The lines of `text`, with Rust's escapes for such characters.
pub(crate) fn message(text: &str) -> String {
    escaped(text, |own| own.escape_debug().to_string())
}

/// The same `json`, with its own escapes for them.
pub(crate) fn json(json: &str) -> String {
    escaped(json, |own| {
        own.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
    })
}
