//! Shortens WGSL while the crate is compiled.

/// Writes `file` to `out` without its comments, which all start with `//`, and without the blanks
/// that keep no tokens apart. Returns the length.
pub(crate) const fn compact(file: &str, out: &mut [u8]) -> usize {
    let (file, mut at, mut len) = (file.as_bytes(), 0, 0);
    let (mut in_comment, mut after_blank) = (false, false);
    while at < file.len() {
        let byte = file[at];
        at += 1;
        in_comment |= byte == b'/' && at < file.len() && file[at] == b'/';
        in_comment &= byte != b'\n';
        if in_comment || byte.is_ascii_whitespace() {
            after_blank = true;
            continue;
        }
        if after_blank && len > 0 && could_join(out[len - 1], byte) {
            out[len] = b' ';
            len += 1;
        }
        out[len] = byte;
        (len, after_blank) = (len + 1, false);
    }
    len
}

/// Whether two characters could be of one token, if no blank stood between them.
const fn could_join(left: u8, right: u8) -> bool {
    const fn is_word(byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
    }
    const fn is_separator(byte: u8) -> bool {
        matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' | b':')
    }
    !is_separator(left) && !is_separator(right) && is_word(left) == is_word(right)
}

#[cfg(target_family = "wasm")]
pub(crate) const fn array<const LEN: usize>(file: &str) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    compact(file, &mut bytes);
    bytes
}

#[cfg(target_family = "wasm")]
pub(crate) const fn text(bytes: &[u8]) -> &str {
    match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(_) => panic!("only whole characters are dropped"),
    }
}

#[cfg(test)]
#[test]
fn only_blanks_that_part_tokens_stay() {
    let file = "// Σ\nfn f(a: i32) -> i32 {\n    let b: vec2<i32> = g(a / 2 - -a); // x\n    return 1. ;\n}\n";
    let mut out = vec![0; file.len()];
    let len = compact(file, &mut out);
    let expected = "fn f(a:i32)->i32{let b:vec2<i32> =g(a/2- -a);return 1.;}";
    assert_eq!(str::from_utf8(&out[..len]), Ok(expected));
}
