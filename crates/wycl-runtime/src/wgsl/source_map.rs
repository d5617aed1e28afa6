//! Turns a compiler's complaint about a whole shader into one about the user's own text.

use std::ops::Range;

use super::mentions;
use super::scope::RESERVED_PREFIX;
use crate::element::{ElementType, ScalarType};
use crate::{Error, SourceLocation};

/// Words that may stand in any message, and advice for each.
const USUAL_HINTS: [(&str, &str); 4] = [
    ("`f16` enable", "in a body an f16 is an `f32`, which is rounded when it is stored"),
    ("`isnan`", "write `wycl_f32_is_nan(x)`"),
    ("`inf`", "pass it as a constant, or write `wycl_f32_from_bits(0x7f800000u)`"),
    ("found \".0\"", "the members of a pair are `._0` and `._1`"),
];

#[derive(Default)]
pub(crate) struct SourceMap {
    fragments: Vec<Fragment>,
    /// Users' names, and the global names that replaced them.
    names: Vec<(String, String)>,
    /// Words that may stand in a message, and advice for each.
    hints: Vec<(String, String)>,
    /// Constants of 64 bits, which Rust's literals and lengths are by default, and their types.
    wide_constants: Vec<(String, ScalarType)>,
    /// Bytes that were put before the text after these offsets were taken.
    pub(super) preamble_len: usize,
}

struct Fragment {
    label: String,
    text: String,
    generated: Range<usize>,
    /// Corresponding offsets in the shader and in `text`, ascending.
    anchors: Vec<(usize, usize)>,
}

impl SourceMap {
    pub(super) fn record(
        &mut self,
        label: &str,
        text: &str,
        generated: Range<usize>,
        anchors: Vec<(usize, usize)>,
    ) {
        self.fragments.push(Fragment {
            label: label.into(),
            text: text.into(),
            generated,
            anchors,
        });
    }

    pub(super) fn record_names(&mut self, names: Vec<(String, String)>) {
        // Built-in types keep their own names.
        self.names.extend(names.into_iter().filter(|(_, global)| numbered(global).is_some()));
    }

    pub(crate) fn hint(&mut self, words: String, advice: String) {
        self.hints.push((words, advice));
    }

    pub(crate) fn note_constant(&mut self, name: &str, element: &ElementType) {
        self.wide_constants.extend(
            element
                .scalar()
                .filter(|scalar| scalar.size() == 8)
                .map(|scalar| (name.to_owned(), scalar)),
        );
    }

    /// Whether this offset of the whole shader lies in an operator's or a user's text.
    pub(crate) fn is_users(&self, offset: usize) -> bool {
        let offset = offset.saturating_sub(self.preamble_len);
        self.fragments.iter().any(|fragment| fragment.generated.contains(&offset))
    }

    /// The error for a compiler's `report` on `source`, which it located at `offset`.
    pub(crate) fn explain(&self, source: &str, report: &str, offset: Option<usize>) -> Error {
        let message = self.restore_names(&summarise(report));
        let candidates = underlined(source, report).into_iter().chain(offset);
        let mut offsets = candidates.map(|offset| offset.saturating_sub(self.preamble_len));
        let found = offsets.find_map(|offset| {
            let fragment = self.fragments.iter().find(|f| f.generated.contains(&offset))?;
            Some((fragment, fragment.original_offset(offset)))
        });
        let mut error = match found {
            Some((fragment, offset)) => error_at(&fragment.label, &fragment.text, offset, message),
            None => Error::Shader { message, location: None },
        };
        if let Error::Shader { message, location } = &mut error {
            let line = location.as_ref().map_or("", |location| &location.source_line);
            self.advise(message, line);
        }
        error
    }

    /// Adds to `message` what to write, for the slips that are known.
    fn advise(&self, message: &mut String, line: &str) {
        let is_about_types = !message.contains("no definition") && !message.contains("unresolved");
        let hint = self.hints.iter().find(|(words, _)| message.contains(words));
        let usual = || {
            USUAL_HINTS
                .into_iter()
                .find(|(words, _)| message.contains(words))
                .map(|(_, advice)| advice)
        };
        let mut advice = hint.map(|(_, advice)| &**advice).or_else(usual).map(String::from);
        let is_in_message =
            |scalar: ScalarType| message.contains(&format!("wycl_{}", ElementType::from(scalar)));
        let constant = self
            .wide_constants
            .iter()
            .find(|(name, scalar)| mentions(line, name) && is_in_message(*scalar));
        if let Some((name, scalar)) = constant.filter(|_| is_about_types) {
            let wide = ElementType::from(*scalar);
            let narrow = ElementType::from(*scalar).to_string().replace("64", "32");
            advice = Some(format!(
                "the constant `{name}` is a Rust {wide}; give it as {narrow} for WGSL's own arithmetic"
            ));
        } else if is_in_message(ScalarType::F64) {
            advice = Some("an f64 is a `wycl_f64` of two words, and with `native_f64()` a plain number; `wycl_f64_to_native` and `wycl_f64_from_native` convert".into());
        } else if is_in_message(ScalarType::U64) || is_in_message(ScalarType::I64) {
            advice = Some("a 64-bit integer is two words: use its `.lo`, `wycl_u64_to_f32`, `wycl_u64_add`, `wycl_u64_equal` or their like. `WrappingSum` and `.indices::<u32>()` give 32 bits".into());
        }
        message.extend(advice.map(|advice| format!("; {advice}")));
    }

    fn restore_names(&self, message: &str) -> String {
        let is_separator = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
        let restore = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            let imported = self.names.iter().find(|(_, global)| global == word);
            let name = imported.map(|(name, _)| name.as_str()).or(numbered(word)).unwrap_or(word);
            [name, &piece[word.len()..]].concat()
        };
        message.split_inclusive(is_separator).map(restore).collect()
    }
}

impl Fragment {
    fn original_offset(&self, offset: usize) -> usize {
        let (first, last) = (self.text.len() - self.text.trim_start().len(), self.text.trim_end());
        let anchor = self.anchors.iter().rev().find(|(generated, _)| *generated <= offset);
        let original = anchor.map_or(first, |(generated, original)| original + offset - generated);
        self.text.floor_char_boundary(original.min(last.len()))
    }
}

/// The name within a global name that a scope's prefix starts.
fn numbered(global: &str) -> Option<&str> {
    let (number, name) = global.strip_prefix(RESERVED_PREFIX)?.split_once('_')?;
    number.parse::<u32>().ok().map(|_| name)
}

/// A report's heading and notes. naga also quotes the generated source, which is left out.
fn summarise(report: &str) -> String {
    let mut lines = report.lines().map(str::trim).filter(|line| !line.is_empty());
    let heading = lines.next().unwrap_or("the shader does not compile");
    let heading = heading.split_once(" error: ").map_or(heading, |(_, cause)| cause);
    let is_listing = |note: &&str| {
        note.contains("allowed type")
            || note.contains("following types")
            || note.contains("(or types")
    };
    let notes = lines.filter_map(|line| line.strip_prefix("= ")).filter(|note| !is_listing(note));
    std::iter::once(heading).chain(notes).collect::<Vec<_>>().join(": ")
}

/// Where the last underline in naga's quotation starts. Its location for a type error is the
/// whole function; only the quotation shows the expression.
fn underlined(source: &str, report: &str) -> Option<usize> {
    let (mut quoted, mut found) = (None, None);
    for (margin, rest) in report.lines().filter_map(|line| line.split_once('│')) {
        if let Ok(number) = margin.trim().parse::<usize>() {
            quoted = Some((number, rest));
        } else if let Some((before, _)) = rest.split_once('^').filter(|_| !rest.contains('╰')) {
            // The quotation has a gutter and expands tabs, so count from the line's end.
            found = quoted.map(|(number, line)| {
                (number, line.trim_end().chars().count().saturating_sub(before.chars().count()))
            });
        }
    }
    let (number, from_end) = found?;
    let start: usize =
        source.split_inclusive('\n').take(number.checked_sub(1)?).map(str::len).sum();
    let line = source[start..].lines().next()?.trim_end();
    Some(start + line.char_indices().rev().take(from_end).last().map_or(line.len(), |(at, _)| at))
}

/// An error at byte `offset` of the user's `text`.
pub(crate) fn error_at(label: &str, text: &str, offset: usize, message: String) -> Error {
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let location = SourceLocation {
        label: label.to_owned(),
        line: text[..offset].matches('\n').count() + 1,
        column: text[line_start..offset].chars().count() + 1,
        source_line: text[line_start..].lines().next().unwrap_or_default().to_owned(),
    };
    Error::Shader { message, location: Some(Box::new(location)) }
}
