//! The late errors that stick to the bytes of one buffer.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::region::Comb;
use crate::origin::Mistake;

/// Pieces that lie apart, by their first bytes. A column of a table is one piece, however long it is.
#[derive(Clone, Default)]
pub(super) struct Marks(BTreeMap<u64, Piece>);

#[derive(Clone)]
struct Piece {
    end: u64,
    fill: Fill,
}

#[derive(Clone)]
enum Fill {
    All(Arc<Mistake>),
    /// Byte `n` has the mark of `n % period` in the `row`.
    Rows {
        period: u64,
        row: Marks,
    },
}

/// The remainders of `bytes` by `period`.
fn columns(bytes: Range<u64>, period: u64) -> impl Iterator<Item = Range<u64>> {
    let start = bytes.start % period;
    let end = start + (bytes.end - bytes.start).min(period);
    [start..end.min(period), 0..end.saturating_sub(period)].into_iter().filter(|of| !of.is_empty())
}

impl Fill {
    fn first_in(&self, bytes: Range<u64>) -> Option<&Arc<Mistake>> {
        match self {
            Self::All(error) => Some(error),
            Self::Rows { period, row } => columns(bytes, *period).find_map(|of| row.first_in(of)),
        }
    }
}

impl Marks {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An error that sticks to any of these bytes.
    pub(super) fn find(&self, comb: Comb) -> Option<&Arc<Mistake>> {
        self.within(comb.span()).find_map(|(bytes, fill)| {
            // Where the two have one period, all rows are alike.
            let repeats = matches!(fill, Fill::Rows { period, .. } if *period == comb.period);
            let end = if repeats { bytes.end.min(bytes.start + comb.period) } else { bytes.end };
            comb.runs_within(bytes.start..end).find_map(|run| fill.first_in(run))
        })
    }

    /// Gives these bytes `error`, or none.
    pub(super) fn set(&mut self, comb: Comb, error: Option<&Arc<Mistake>>) {
        let (span, period) = (comb.span(), comb.period);
        if comb.count == 1 {
            return self.set_run(span, error);
        }
        let mut rest = span.start;
        for (start, Piece { end, fill }) in self.take(span.clone()) {
            self.set_columns(rest..start, Self::default(), comb, error);
            rest = end;
            match fill {
                Fill::Rows { period: own, row } if own == period => {
                    self.set_columns(start..end, row, comb, error);
                }
                Fill::Rows { .. } => {
                    self.insert(start..end, fill);
                    comb.runs_within(start..end).for_each(|run| self.set_run(run, error));
                }
                Fill::All(_) => {
                    let row = Self([(0, Piece { end: period, fill })].into());
                    self.set_columns(start..end, row, comb, error);
                }
            }
        }
        self.set_columns(rest..span.end, Self::default(), comb, error);
    }

    /// Fills `bytes` with rows like `row`, but for the columns of `comb`.
    fn set_columns(
        &mut self,
        bytes: Range<u64>,
        mut row: Self,
        Comb { start, run, period, .. }: Comb,
        error: Option<&Arc<Mistake>>,
    ) {
        columns(start..start + run, period).for_each(|of| row.set_run(of, error));
        self.insert(bytes, Fill::Rows { period, row });
    }

    fn set_run(&mut self, bytes: Range<u64>, error: Option<&Arc<Mistake>>) {
        self.take(bytes.clone());
        error.into_iter().for_each(|error| self.insert(bytes.clone(), Fill::All(error.clone())));
    }

    fn first_in(&self, bytes: Range<u64>) -> Option<&Arc<Mistake>> {
        self.within(bytes).find_map(|(bytes, fill)| fill.first_in(bytes))
    }

    /// The pieces, cut to `bytes`.
    fn within(&self, bytes: Range<u64>) -> impl Iterator<Item = (Range<u64>, &Fill)> {
        let pieces = self.0.range(..bytes.start).next_back().into_iter();
        pieces
            .chain(self.0.range(bytes.clone()))
            .map(move |(&start, own)| (start.max(bytes.start)..own.end.min(bytes.end), &own.fill))
            .filter(|(bytes, _)| !bytes.is_empty())
    }

    /// Removes what lies within `bytes`.
    fn take(&mut self, bytes: Range<u64>) -> Vec<(u64, Piece)> {
        for cut in [bytes.start, bytes.end] {
            let across = self.0.range(..cut).next_back().filter(|(_, piece)| piece.end > cut);
            if let Some((start, Piece { end, fill })) =
                across.map(|(&start, _)| start).and_then(|start| self.0.remove_entry(&start))
            {
                self.insert(start..cut, fill.clone());
                self.insert(cut..end, fill);
            }
        }
        self.0.extract_if(bytes, |_, _| true).collect()
    }

    /// Adds a piece where there is none, unless it would mark no byte.
    fn insert(&mut self, bytes: Range<u64>, fill: Fill) {
        if !bytes.is_empty() && fill.first_in(bytes.clone()).is_some() {
            self.0.insert(bytes.start, Piece { end: bytes.end, fill });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::region::Region;
    use crate::layout::Layout;

    fn error(position: u64) -> Arc<Mistake> {
        Arc::new(crate::Error::InvalidKey { position }.into())
    }

    #[test]
    fn marks_agree_with_one_for_each_byte() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut marks, mut model) = (Marks::default(), vec![None; 600]);
            for step in 0..40 {
                let (rank, size) = (random.usize(..4), random.u32(1..5));
                let shape: Vec<_> = (0..rank).map(|_| random.u64(..6)).collect();
                let strides = (0..rank).map(|_| [0, 1, 4, -4, 8, -8, 7, 12][random.usize(..8)]);
                let layout = Layout {
                    strides: strides.collect(),
                    offset: random.u64(200..230),
                    shape: shape.into(),
                };
                let (axis, length) =
                    (Some(random.usize(..4)).filter(|&n| n < rank), random.u64(..7));
                let combs = || Region::of(&layout, size, axis).combs(Some(length));

                let mut counted = layout.clone();
                axis.inspect(|&axis| counted.shape[axis] = length.min(counted.shape[axis]));
                let starts = (0..counted.count()).map(|n| counted.address(n) as usize);
                let bytes: Vec<_> = starts.flat_map(|start| start..start + size as usize).collect();

                let found = combs().find_map(|comb| marks.find(comb)).cloned();
                let expected: Vec<_> = bytes.iter().filter_map(|&at| model[at].clone()).collect();
                assert!(
                    found.map_or(expected.is_empty(), |found| expected.contains(&found)),
                    "{seed}"
                );

                let written = (random.u8(..3) == 0).then(|| error(step));
                combs().for_each(|comb| marks.set(comb, written.as_ref()));
                bytes.iter().for_each(|&at| model[at].clone_from(&written));
                let each: Vec<_> = (0..600).map(|at| marks.first_in(at..at + 1).cloned()).collect();
                assert_eq!(each, model, "{seed}");
                assert_eq!(marks.is_empty(), model.iter().all(Option::is_none), "{seed}");
            }
        }
    }

    #[test]
    fn a_column_takes_little_room_however_long_it_is() {
        let column = |n: u64| Comb { start: 4 * n, run: 4, period: 12, count: 1 << 40 };
        let mut marks = Marks::default();
        marks.set(column(1), Some(&error(0)));
        marks.set(column(2), None);
        assert_eq!([0, 1, 2].map(|n| marks.find(column(n)).is_some()), [false, true, false]);
        marks.set(column(1), None);
        assert!(marks.is_empty());
    }
}
