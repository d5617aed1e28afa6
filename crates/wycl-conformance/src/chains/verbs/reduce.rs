//! Reductions, scans and windows.

use wycl::prelude::*;
use wycl::{Reduce as _, Reduction, Result, Scanning};

use super::fold::Fold;
use super::lines::{Cut, Lines, items};
use super::{Output, Verb};
use crate::chains::dice::Dice;
use crate::chains::draw::Draw;
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::Whole;
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::Input;

#[derive(Debug)]
pub(super) struct Reduce(Lines, Fold);

impl Verb for Reduce {
    fn draw(draw: &mut Draw) -> Self {
        Self(Lines::draw(draw, true, true), Fold::draw(draw))
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(
            self.1.result(self.0.source.kind()),
            vec![self.0.across().iter().product()],
        )]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (Self(lines, fold), kind) = (self, self.0.source.kind());
        vec![
            lines
                .read(reader, false)
                .iter()
                .map(|line| Some(fold.of(reader, kind, line)))
                .collect(),
        ]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        folded!(target, &self.0.source, self.1, |x, operator| x.reduce(operator), |call| self
            .end(call, target))
    }
}

impl Reduce {
    fn end<T: Whole, O: Whole>(&self, call: Reduction<T, O>, target: &Target<'_>) -> Result<Ended> {
        let call = masked!(call, target, self.0.mask);
        let call = match &self.0.cut {
            Cut::Whole => return end!(call, target, target.view::<O>(0)?),
            Cut::Axis(axis) => call.axes([*axis as i32]),
            Cut::Segments(offsets) => call.segments(&target.memory.buffer::<u32>(offsets)?),
        };
        end!(call, target, target.view::<O>(0)?)
    }
}

#[derive(Debug)]
pub(super) struct Scan {
    lines: Lines,
    fold: Fold,
    is_exclusive: bool,
    is_reversed: bool,
}

impl Verb for Scan {
    fn draw(draw: &mut Draw) -> Self {
        let (lines, fold) = (Lines::draw(draw, true, true), Fold::draw(draw));
        Self { lines, fold, is_exclusive: draw.style.bool(), is_reversed: draw.style.bool() }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.fold.result(self.lines.source.kind()), self.lines.alike())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let mut results = vec![None; self.lines.source.len()];
        for mut line in self.lines.read(reader, true) {
            if self.is_reversed {
                line.reverse();
            }
            let running = self.fold.running(reader, self.lines.source.kind(), &line);
            for (item, result) in line.iter().zip(&running[usize::from(!self.is_exclusive)..]) {
                results[item.at] = Some(*result);
            }
        }
        vec![results]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        folded!(target, &self.lines.source, self.fold, |x, operator| x.scan(operator), |call| self
            .end(call, target))
    }
}

impl Scan {
    fn end<T: Whole, O: Whole>(&self, call: Scanning<T, O>, target: &Target<'_>) -> Result<Ended> {
        let call = masked!(call, target, self.lines.mask);
        let call = cut!(call, target, self.lines, Scanning::axis);
        let call = if self.is_exclusive { call.exclusive() } else { call };
        end!(if self.is_reversed { call.reverse() } else { call }, target, target.view::<O>(0)?)
    }
}

/// Each element gets the window that it ends.
#[derive(Debug)]
pub(super) struct Window {
    source: Input,
    mask: Option<Input>,
    fold: Fold,
    len: usize,
}

impl Verb for Window {
    fn draw(draw: &mut Draw) -> Self {
        let (source, lens) = (draw.source(1), draw.styled(&[0, 16]));
        Self {
            mask: draw.mask(&source),
            source,
            fold: Fold::draw(draw),
            len: lens + draw.rng.within(1..6),
        }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.fold.result(self.source.kind()), vec![self.source.len()])]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let items = items(reader, &self.source, self.mask.as_ref());
        let ending_at = |last: usize| {
            Some(self.fold.of(
                reader,
                self.source.kind(),
                items.get((last + 1).saturating_sub(self.len)..=last)?,
            ))
        };
        vec![(0..self.source.len()).map(ending_at).collect()]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        folded!(target, &self.source, self.fold, |x, operator| x.reduce(operator), |call| self
            .end(call, target))
    }
}

impl Window {
    fn end<T: Whole, O: Whole>(&self, call: Reduction<T, O>, target: &Target<'_>) -> Result<Ended> {
        let call = call.window(self.len as u64).padding_before(self.len as u64 - 1);
        end!(masked!(call, target, self.mask), target, target.view::<O>(0)?)
    }
}
