//! Top-k and quantiles.

use wycl::prelude::*;
use wycl::{Interpolation, Result, Scalar};

use super::lines::{Cut, Item, Lines};
use super::sort::sorted;
use super::{Output, Verb};
use crate::chains::draw::Draw;
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, NAN, NO_INDEX, Value};
use crate::chains::model::{Elements, Reader};

#[derive(Debug)]
pub(super) struct Top {
    lines: Lines,
    k: usize,
    is_smallest: bool,
}

impl Verb for Top {
    fn draw(draw: &mut Draw) -> Self {
        let lines = Lines::draw(draw, true, true);
        let len = if let Cut::Axis(axis) = lines.cut {
            lines.source.shape()[axis]
        } else {
            lines.source.len()
        };
        Self { k: len.min(draw.styled(&[1, 3, 20])), lines, is_smallest: draw.rng.bool() }
    }

    fn outputs(&self) -> Vec<Output> {
        let mut shape = self.lines.across();
        shape.insert(if let Cut::Axis(axis) = self.lines.cut { axis } else { shape.len() }, self.k);
        [self.lines.source.kind(), Kind::U32].map(|kind| Output::Array(kind, shape.clone())).into()
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let lines: Vec<_> = self
            .lines
            .read(reader, false)
            .iter()
            .map(|line| sorted(line, !self.is_smallest))
            .collect();
        let table = |part: fn(&Item) -> Value, filler| {
            let best =
                |line: &Vec<Item>| (0..self.k).map(|n| line.get(n).map_or(filler, part)).collect();
            self.lines.table(
                &lines.iter().map(best).collect::<Vec<_>>(),
                matches!(self.lines.cut, Cut::Axis(0)),
            )
        };
        let last = self.lines.source.kind().extreme(self.is_smallest);
        vec![table(|item| item.value, last), table(|item| item.index as Value, NO_INDEX)]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.lines.source.kind(), T => {
            let call = target.memory.source::<T>(&self.lines.source)?.top(self.k as u64);
            let call = masked!(call, target, self.lines.mask).indices::<u32>();
            let call = cut!(call, target, self.lines, wycl::Top::axis);
            let call = if self.is_smallest { call.smallest() } else { call };
            end!(call, target, target.view::<T>(0)?, target.view::<u32>(1)?)
        })
    }
}

/// By the methods that pick an element, so that the results are whole.
#[derive(Debug)]
pub(super) struct Quantiles {
    lines: Lines,
    shares: Vec<f64>,
    method: Interpolation,
}

impl Quantiles {
    fn result(&self) -> Kind {
        if self.lines.source.kind().is_float() { Kind::F32 } else { Kind::F64 }
    }
}

impl Verb for Quantiles {
    fn draw(draw: &mut Draw) -> Self {
        let shares = (0..draw.rng.u8(1..4)).map(|_| f64::from(draw.rng.u8(..=8)) / 8.0).collect();
        let method =
            draw.styled(&[Interpolation::Lower, Interpolation::Higher, Interpolation::Nearest]);
        Self { lines: Lines::draw(draw, true, true), shares, method }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.result(), [vec![self.shares.len()], self.lines.across()].concat())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let round = match self.method {
            Interpolation::Lower => f64::floor,
            Interpolation::Higher => f64::ceil,
            _ => f64::round_ties_even,
        };
        let quantiles = |line: &Vec<Item>| {
            let line = sorted(line, false);
            let quantile = |share: &f64| match line.last() {
                None | Some(Item { value: NAN, .. }) => NAN,
                _ => {
                    self.result().round(line[round(share * (line.len() - 1) as f64) as usize].value)
                }
            };
            self.shares.iter().map(quantile).collect()
        };
        vec![
            self.lines.table(
                &self.lines.read(reader, false).iter().map(quantiles).collect::<Vec<_>>(),
                true,
            ),
        ]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.lines.source.kind(), T => {
            let call = target.memory.source::<T>(&self.lines.source)?.quantiles(&self.shares);
            let call = masked!(call, target, self.lines.mask).method(self.method);
            let call = cut!(call, target, self.lines, |call: wycl::Quantiles<_>, axis| call.axes([axis]));
            end!(call, target, target.view::<<T as Scalar>::Mean>(0)?)
        })
    }
}
