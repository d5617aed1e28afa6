//! Histograms.

use wycl::prelude::*;
use wycl::{Bins, Result};

use super::lines::{Cut, Item, Lines};
use super::{Output, Verb};
use crate::chains::draw::Draw;
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, Value};
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::Input;

#[derive(Debug)]
pub(super) struct Histogram {
    lines: Lines,
    edges: Vec<Value>,
    weights: Option<Input>,
}

impl Verb for Histogram {
    fn draw(draw: &mut Draw) -> Self {
        let (lines, bins) = (Lines::draw(draw, true, false), draw.styled(&[2, 7, 70]));
        let (first, width) = (draw.rng.i128(-5..5), draw.rng.i128(1..20));
        let has_weights = draw.styled(&[false, false, true]);
        let weights = has_weights.then(|| draw.like(&lines.source, Kind::U32));
        Self { lines, edges: (0..=bins).map(|n| first + n * width).collect(), weights }
    }

    fn outputs(&self) -> Vec<Output> {
        let kind = if self.weights.is_some() { Kind::U64 } else { Kind::U32 };
        vec![Output::Array(kind, [self.lines.across(), vec![self.edges.len() - 1]].concat())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (lines, bins) = (self.lines.read(reader, false), self.edges.len() - 1);
        let weights = self.weights.as_ref().map(|weights| reader.read(weights));
        let tally = |line: &Vec<Item>| {
            let mut totals = vec![0; bins];
            for item in line.iter().filter(|item| {
                item.is_kept && (self.edges[0]..=self.edges[bins]).contains(&item.value)
            }) {
                let bin = self.edges[1..bins].partition_point(|&edge| edge <= item.value);
                totals[bin] += weights.as_ref().and_then(|weights| weights[item.at]).unwrap_or(1);
            }
            totals
        };
        vec![self.lines.table(&lines.iter().map(tally).collect::<Vec<_>>(), false)]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let bins = self.edges.len() - 1;
        let bins = Bins::even(bins as u64, self.edges[0] as f64..=self.edges[bins] as f64);
        typed!(self.lines.source.kind(), T => {
            let call = target.memory.source::<T>(&self.lines.source)?.histogram(bins);
            let call = masked!(call, target, self.lines.mask);
            let call = if let Cut::Axis(axis) = self.lines.cut { call.axes([axis as i32]) } else { call };
            let Some(weights) = &self.weights else {
                return end!(call.counts::<u32>(), target, target.view::<u32>(0)?);
            };
            end!(call.weights(target.memory.source::<u32>(weights)?), target, target.view::<u64>(0)?)
        })
    }
}
