//! Random sources, and sampling.

use wycl::prelude::*;
use wycl::{Random, Result};

use super::lines::{Cut, Item, Lines};
use super::{Output, Verb};
use crate::chains::dice::Dice;
use crate::chains::draw::Draw;
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, Value};
use crate::chains::model::{Elements, Faults, Reader};
use crate::chains::operand::Input;
use crate::reference::random::{below, drawn};

const END: u8 = 200;

/// Bytes that are stored by themselves, or added to a source of their shape.
#[derive(Debug)]
pub(super) struct Integers {
    source: Input,
    is_added: bool,
    random: Random,
}

impl Verb for Integers {
    fn draw(draw: &mut Draw) -> Self {
        let (rank, is_added) = (draw.styled(&[1, 2]), draw.style.bool());
        let source = if is_added { draw.source(rank) } else { draw.mapped_source(rank, 0) };
        Self { source, is_added, random: Random::new(draw.rng.u64(..)) }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(Kind::U8, self.source.shape())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let given = if self.is_added {
            reader.read(&self.source)
        } else {
            vec![Some(0); self.source.len()]
        };
        let sum = |(index, x): (u64, Option<Value>)| {
            Some(Kind::U8.round(reader.int(x?) + below(self.random, index, END.into(), 2) as Value))
        };
        vec![(0..).zip(given).map(sum).collect()]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let shape = Vec::from_iter(self.source.shape().into_iter().map(|len| len as u64));
        let (draws, kind) =
            (self.random.integers(&target.memory.queue, ..END, shape), self.source.kind());
        if !self.is_added {
            return end!(draws, target, target.view::<u8>(0)?);
        }
        let body = format!("u32({}) + drawn", kind.wgsl_to_int("x"));
        let sums = typed!(kind, T => target.memory.source::<T>(&self.source)?.map::<u8>(&body));
        end!(sums.input("drawn", draws), target, target.view::<u8>(0)?)
    }
}

/// Its weights are from −1 to 6, and seldom the first of those.
#[derive(Debug)]
pub(super) struct Sample {
    lines: Lines,
    draws: usize,
    random: Random,
}

impl Sample {
    fn axis(&self) -> usize {
        if let Cut::Axis(axis) = self.lines.cut { axis } else { 0 }
    }
}

impl Verb for Sample {
    fn draw(draw: &mut Draw) -> Self {
        let rank = draw.styled(&[1, 2]);
        let source = draw.source(rank);
        let cut = if rank == 1 { Cut::Whole } else { Cut::Axis(draw.rng.within(..2)) };
        let lines = Lines { mask: draw.mask(&source), source, cut };
        Self { lines, draws: draw.rng.within(1..6), random: Random::new(draw.rng.u64(..)) }
    }

    fn outputs(&self) -> Vec<Output> {
        let mut shape = self.lines.source.shape();
        shape[self.axis()] = self.draws;
        vec![Output::Array(Kind::U32, shape)]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (count, mut rows) = (self.lines.across().iter().product::<usize>(), Vec::new());
        reader.check(Faults::WEIGHTS, false);
        for (number, line) in self.lines.read(reader, false).into_iter().enumerate() {
            let weight = |item: &Item| match reader.int(item.value) {
                _ if !item.is_kept => 0.0,
                int if int % 1024 == 249 => -1.0,
                int => ((int + 3) % 7) as f64,
            };
            let weights = Vec::from_iter(line.iter().map(weight));
            let are_wrong = weights.contains(&-1.0) || weights.iter().all(|&weight| weight == 0.0);
            reader.check(Faults::WEIGHTS, are_wrong);
            let index =
                |n| if self.axis() == 0 { n * count + number } else { number * self.draws + n };
            let indices = (0..self.draws).map(|n| index(n) as u64);
            rows.push(match are_wrong {
                true => vec![0; self.draws],
                false => {
                    drawn(self.random, &weights, indices).into_iter().map(Value::from).collect()
                }
            });
        }
        vec![self.lines.table(&rows, self.axis() == 0)]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let source = &self.lines.source;
        let int = source.kind().wgsl_to_int("x");
        let body = format!(
            "let n = u32({int}); return select(f32((n % 7u + 3u) % 7u), -1.0, n % 1024u == 249u);"
        );
        let weights =
            typed!(source.kind(), T => target.memory.source::<T>(source)?.map::<f32>(&body));
        let call = weights.sample(self.random).axis(self.axis() as i32).draws(self.draws as u64);
        end!(
            masked!(call.indices::<u32>(), target, self.lines.mask),
            target,
            target.view::<u32>(0)?
        )
    }
}
