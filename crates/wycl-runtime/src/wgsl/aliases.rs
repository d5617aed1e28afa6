//! Spells out WGSL's `alias`. To naga an array under an alias, or an array of an alias, is a type
//! of its own: it refuses to mix the two, or writes MSL and HLSL that do not compile.

use super::lexer::{Token, tokens};
use super::scope::Part;

/// Aliases of aliases could otherwise double in length at every step.
const MAX_TYPE_BYTES: usize = 1024;

/// The name and the type of each alias in `parts` that can be spelled out wherever it is used.
/// `rename` gives the global name of any other name.
pub(super) fn spell_out<'a>(
    parts: &'a [Part<'_>],
    rename: &dyn Fn(&str) -> Option<String>,
) -> Vec<(&'a str, String)> {
    let (mut open, mut locals) = (Vec::new(), Vec::new());
    for part in parts {
        let head = part.wrapper.as_ref().map(|(head, _)| &**head);
        for text in head.into_iter().chain([&*part.text]) {
            let tokens = tokens(text);
            for (n, token) in tokens.iter().enumerate() {
                let text = |n: usize| tokens.get(n).map_or("", |token| token.text);
                let before = |steps: usize| text(n.wrapping_sub(steps));
                if token.declares && head.is_none() {
                    if before(1) == "alias" && text(n + 1) == "=" {
                        let ty = tokens[n + 2..].iter().take_while(|token| token.text != ";");
                        open.push((token.text, ty.copied().collect::<Vec<_>>()));
                    }
                } else if token.is_name
                    && (matches!(before(1), "let" | "var" | "const")
                        || (before(2), before(1)) == ("function", ">")
                        || text(n + 1) == ":")
                {
                    locals.push(token.text);
                }
            }
        }
    }
    // Where a local name hides the alias or a part of its type, the two would differ.
    let mentions = |ty: &[Token<'_>], name: &str| ty.iter().any(|token| token.text == name);
    open.retain(|(name, ty)| !locals.iter().any(|local| local == name || mentions(ty, local)));

    let mut spelled: Vec<(&str, String)> = Vec::new();
    // A cycle stays, for the compiler to report.
    while let Some(ready) =
        open.iter().position(|(_, ty)| !open.iter().any(|(name, _)| mentions(ty, name)))
    {
        let (name, ty) = open.swap_remove(ready);
        let (mut text, mut end) = (String::new(), None);
        for token in ty {
            let known = spelled.iter().find(|(name, _)| *name == token.text);
            let global = known.map(|(_, ty)| ty.clone()).or_else(|| rename(token.text));
            text += if end.is_some_and(|end| end < token.offset) { " " } else { "" };
            text += global.as_deref().filter(|_| token.is_name).unwrap_or(token.text);
            end = Some(token.offset + token.text.len());
        }
        if text.len() <= MAX_TYPE_BYTES {
            spelled.push((name, text));
        }
    }
    spelled
}
