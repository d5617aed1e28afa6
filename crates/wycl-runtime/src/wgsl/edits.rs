//! Changes to a shader's text.

use std::ops::Range;

/// Text to put around and into ranges of the source, which nest or lie apart.
#[derive(Default)]
pub(crate) struct Edits {
    edits: Vec<Edit>,
    /// The changes so far. The edits of one change stand or fall together.
    pub(crate) changes: usize,
    helpers: Vec<String>,
}

struct Edit {
    range: Range<usize>,
    /// Orders the edits that start at one place.
    rank: isize,
    text: String,
    change: usize,
}

/// A source with its edits.
pub(crate) struct Edited {
    pub(crate) text: String,
    /// Corresponding offsets in `text` and in the source, ascending.
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    anchors: Vec<(usize, usize)>,
}

impl Edits {
    /// Ends a change, by putting text around all that it has replaced.
    pub(crate) fn wrap(&mut self, range: Range<usize>, before: String, after: String) {
        // What ends at a place comes before what starts there, and the longer range is the outer.
        let len = range.len() as isize;
        self.push(range.start..range.start, -len, before);
        self.push(range.end..range.end, isize::MIN + len, after);
        self.changes += 1;
    }

    pub(crate) fn replace(&mut self, range: Range<usize>, text: String) {
        self.push(range, 0, text);
    }

    fn push(&mut self, range: Range<usize>, rank: isize, text: String) {
        // Edits come nearly in order, so few must move.
        let place =
            self.edits.partition_point(|edit| (edit.range.start, edit.rank) <= (range.start, rank));
        self.edits.insert(place, Edit { range, rank, text, change: self.changes });
    }

    /// Declares a function of this signature and body once, and returns its name.
    pub(crate) fn helper(&mut self, purpose: &str, signature_and_body: String) -> String {
        let known = self.helpers.iter().position(|helper| helper.ends_with(&signature_and_body));
        let name = format!("wycl_private_{purpose}_{}", known.unwrap_or(self.helpers.len()));
        self.helpers.extend(known.is_none().then(|| format!("\nfn {name}{signature_and_body}")));
        name
    }

    /// Makes the changes that are wanted, unless they overlap.
    pub(crate) fn apply(&self, source: &str, is_wanted: &dyn Fn(usize) -> bool) -> Option<Edited> {
        let (mut edited, mut copied, mut anchors) = (String::new(), 0, vec![(0, 0)]);
        for Edit { range, text, .. } in self.edits.iter().filter(|edit| is_wanted(edit.change)) {
            edited.extend([source.get(copied..range.start)?, text]);
            copied = range.end;
            anchors.push((edited.len(), copied));
        }
        edited.extend([&source[copied..], &self.helpers.concat()]);
        Some(Edited { text: edited, anchors })
    }
}

#[cfg(not(target_family = "wasm"))]
impl Edited {
    /// The offset in the source of what lies at `offset`. New text counts as where it was put.
    pub(crate) fn original_offset(&self, offset: usize) -> usize {
        let next = self.anchors.partition_point(|(edited, _)| *edited <= offset);
        let (edited, original) = self.anchors[next - 1];
        let limit = self.anchors.get(next).map_or(usize::MAX, |(_, original)| *original);
        limit.min(original + offset - edited)
    }
}
