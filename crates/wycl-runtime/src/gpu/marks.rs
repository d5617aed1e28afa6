//! The late errors that stick to parts of a buffer.

use std::ops::Range;
use std::sync::Arc;

use super::Verdict;
use super::ledger::Word;
use crate::Result;
use crate::raw::RawBuffer;

/// Some of a buffer's bytes.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Extent {
    /// From the first to the last. It is never empty, so that an empty buffer can have an error too.
    pub(super) span: Range<u64>,
    /// How many there are, since elements may have gaps.
    pub(super) bytes: u64,
}

impl Extent {
    pub(super) fn new(span: Range<u64>, bytes: u64) -> Self {
        Self { span: span.start..span.end.max(span.start + 1), bytes: bytes.max(1) }
    }

    pub(super) fn dense(span: Range<u64>) -> Self {
        Self::new(span.clone(), span.end - span.start)
    }

    pub(super) fn of_buffer(buffer: &RawBuffer) -> Self {
        Self::new(
            buffer.offset..buffer.offset + buffer.span(),
            buffer.len * u64::from(buffer.element.size),
        )
    }

    pub(super) fn spans(&self, other: &Range<u64>) -> bool {
        self.span.start <= other.start && other.end <= self.span.end
    }

    /// Whether writing these bytes replaces all of `bytes` others that lie over `span`.
    fn replaces(&self, span: Range<u64>, bytes: u64) -> bool {
        let is_dense = self.bytes == self.span.end - self.span.start;
        (is_dense && self.spans(&span)) || (self.span == span && self.bytes >= bytes)
    }
}

#[derive(Default)]
pub(super) struct Marks {
    /// Sorted. They are few: a mark stays only while an error has come of it, or still may.
    by_span: Vec<((u64, u64), Mark)>,
    longest_span: u64,
}

#[derive(Default)]
struct Mark {
    bytes: u64,
    /// From work that wycl submitted, whose order it knows.
    verdict: Verdict,
    /// From recorded plans, whose order only the device knows.
    word: Option<Arc<Word>>,
}

impl Mark {
    fn is_spent(&self) -> bool {
        self.word.is_none() && self.verdict.has_passed()
    }
}

impl Marks {
    fn place_of(&self, span: (u64, u64)) -> usize {
        self.by_span.partition_point(|(own, _)| *own < span)
    }

    /// The places of the marks that `extent` may overlap.
    fn near(&self, extent: &Extent) -> Range<usize> {
        let earliest = extent.span.start.saturating_sub(self.longest_span);
        self.place_of((earliest, 0))..self.place_of((extent.span.end, 0))
    }

    /// Visits the marks that `extent` overlaps, and drops those that are then of no use.
    fn visit(&mut self, extent: &Extent, visit: &mut dyn FnMut(Range<u64>, &mut Mark)) {
        let (start, near) = (extent.span.start, self.near(extent));
        let spent = self.by_span.extract_if(near, |((first, last), mark)| {
            if *last > start {
                visit(*first..*last, mark);
            }
            mark.is_spent()
        });
        spent.for_each(drop);
    }

    fn at(&mut self, extent: &Extent) -> &mut Mark {
        let Range { start, end } = extent.span;
        self.longest_span = self.longest_span.max(end - start);
        if self.by_span.len() == self.by_span.capacity() {
            self.by_span.retain(|(_, mark)| !mark.is_spent());
            // Room for as many again keeps these sweeps rare.
            self.by_span.reserve(self.by_span.len());
        }
        let place = self.place_of((start, end));
        if self.by_span.get(place).is_none_or(|(own, _)| *own != (start, end)) {
            self.by_span.insert(place, ((start, end), Mark::default()));
        }
        let mark = &mut self.by_span[place].1;
        mark.bytes = mark.bytes.max(extent.bytes);
        mark
    }

    /// Adds to `verdict` the errors that reading `extent` takes on.
    pub(super) fn read(&mut self, extent: &Extent, verdict: &mut Verdict) {
        self.visit(extent, &mut |_, mark| verdict.merge(&mark.verdict));
    }

    /// Forgets the errors of what writing `extent` replaces.
    pub(super) fn replace(&mut self, extent: &Extent) {
        self.visit(extent, &mut |span, mark| {
            if extent.replaces(span, mark.bytes) {
                mark.verdict = Verdict::default();
            }
        });
    }

    /// Visits the verdict of each mark that `extent` overlaps.
    pub(super) fn verdicts(
        &mut self,
        extent: &Extent,
        visit: &mut dyn FnMut(Extent, &mut Verdict),
    ) {
        self.visit(extent, &mut |span, mark| {
            visit(Extent { span, bytes: mark.bytes }, &mut mark.verdict);
        });
    }

    /// Gives back the words of what a submitted write of `extent` has replaced, unless recorded
    /// commands may yet use them.
    pub(super) fn free_words(&mut self, extent: &Extent) {
        self.visit(extent, &mut |span, mark| {
            mark.word
                .take_if(|word| Arc::strong_count(word) == 1 && extent.replaces(span, mark.bytes));
        });
    }

    pub(super) fn add(&mut self, extent: &Extent, verdict: &Verdict) {
        self.at(extent).verdict.merge(verdict);
    }

    /// Adds to `words` those of the marks that `extent` overlaps, or `only_replaced` by writing it.
    pub(super) fn words(
        &mut self,
        extent: &Extent,
        only_replaced: bool,
        words: &mut Vec<Arc<Word>>,
    ) {
        self.visit(extent, &mut |span, mark| {
            words.extend(
                mark.word.clone().filter(|_| !only_replaced || extent.replaces(span, mark.bytes)),
            );
        });
    }

    /// The word of exactly `extent`.
    pub(super) fn word(
        &mut self,
        extent: &Extent,
        make: &dyn Fn() -> Result<Arc<Word>>,
    ) -> Result<Arc<Word>> {
        let word = &mut self.at(extent).word;
        Ok(Arc::clone(word.insert(word.clone().map_or_else(make, Ok)?)))
    }

    /// Whether no error can come of it.
    pub(super) fn is_clear(&self) -> bool {
        self.by_span.iter().all(|(_, mark)| mark.is_spent())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    /// Otherwise, recording plans into the slices of one buffer would take quadratic time.
    #[test]
    fn a_slice_meets_only_its_own_mark() {
        let (mut marks, slice) = (Marks::default(), |n: u64| Extent::dense(16 * n..16 * n + 16));
        let failed = Verdict::failed(Error::Backend { cause: "late".into() });
        (0..1000).for_each(|n| marks.add(&slice(n * 7 % 1000), &failed));
        for n in 0..1000 {
            assert!(marks.near(&slice(n)).len() <= 2);
            let mut met = Vec::new();
            marks.verdicts(&slice(n), &mut |extent, _| met.push(extent.span));
            assert_eq!(met, [slice(n).span]);
        }
        marks.replace(&Extent::dense(0..16_000));
        assert!(marks.by_span.is_empty());
    }
}
