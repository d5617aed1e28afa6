//! Takes, shifts, scatters, searches, repeats and joins.

use wycl::Result;
use wycl::prelude::*;

use super::lines::{Item, items};
use super::select::counted;
use super::{Output, Verb};
use crate::chains::dice::Dice;
use crate::chains::draw::{Contents, Draw, Use};
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, NO_INDEX, Value, Whole};
use crate::chains::model::{Elements, Faults, Reader};
use crate::chains::operand::{Area, Input, Length, Stored};

fn any_table(draw: &mut Draw, kind: Kind, rank: usize, usage: Use) -> Area {
    draw.stored(kind, rank, usage, false).area
}

/// Indices of rank 1 into the first axis of a table.
#[derive(Debug)]
struct Rows {
    table: Area,
    indices: Input,
    mask: Option<Input>,
}

impl Rows {
    fn draw(draw: &mut Draw, usage: Use) -> Self {
        let (kind, rank) = (draw.kind(), draw.styled(&[1, 1, 2]));
        let table = any_table(draw, kind, rank, usage);
        let len = draw.rng.within(1..=2 * table.shape()[0]);
        let area = draw.area(Kind::U32, &[len], Use::Source, Contents::Below(table.shape()[0]));
        let length = draw.style.bool().then(|| Length { count: draw.count(len), axis: 0 });
        let indices = Input::Stored(Stored { area, length });
        Self { mask: draw.mask(&indices), table, indices }
    }

    fn width(&self) -> usize {
        self.table.len() / self.table.shape()[0]
    }

    fn named(&self) -> Vec<usize> {
        [&[self.indices.len()], &self.table.shape()[1..]].concat()
    }

    /// For each named element before the length, its place in the table if it has one.
    fn read(&self, reader: &mut Reader<'_>) -> Vec<Option<usize>> {
        let indices = items(reader, &self.indices, self.mask.as_ref());
        let is_within = |index: &Item| index.value < self.table.shape()[0] as Value;
        reader.check(Faults::INDEX, indices.iter().any(|index| index.is_kept && !is_within(index)));
        let place = |index: &Item, n| {
            (index.is_kept && is_within(index)).then(|| index.value as usize * self.width() + n)
        };
        indices.iter().flat_map(|index| (0..self.width()).map(move |n| place(index, n))).collect()
    }
}

#[derive(Debug)]
pub(super) struct Take(Rows);

impl Verb for Take {
    fn draw(draw: &mut Draw) -> Self {
        Self(Rows::draw(draw, Use::Source))
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.0.table.kind, self.0.named())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let table = reader.whole(&self.0.table);
        vec![
            self.0
                .read(reader)
                .into_iter()
                .map(|place| Some(place.map_or(0, |place| table[place])))
                .collect(),
        ]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.0.table.kind, T => {
            let call = target.memory.view::<T>(&self.0.table)?.take(target.memory.source::<u32>(&self.0.indices)?);
            end!(masked!(call.axis(0), target, self.0.mask), target, target.view::<T>(0)?)
        })
    }
}

#[derive(Debug)]
pub(super) struct Shift {
    source: Input,
    axis: usize,
    by: isize,
}

const FILL: Value = 99;

impl Verb for Shift {
    fn draw(draw: &mut Draw) -> Self {
        let rank = draw.styled(&[1, 2]);
        let (source, axis) = (draw.source(rank), draw.style.within(..rank));
        Self { source, axis, by: draw.rng.within(..9) as isize - 4 }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.source.kind(), self.source.shape())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (elements, shape) = (reader.read(&self.source), self.source.shape());
        let (len, pitch) = (shape[self.axis], shape[self.axis + 1..].iter().product::<usize>());
        let shifted = |n: usize| {
            let own = n / pitch % len;
            let from = own.checked_add_signed(-self.by).filter(|&from| from < len);
            elements[n]?;
            from.and_then(|from| elements[n - own * pitch + from * pitch]).or(Some(FILL))
        };
        vec![(0..elements.len()).map(shifted).collect()]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.source.kind(), T => {
            let source = target.memory.source::<T>(&self.source)?;
            end!(source.shift(self.axis as i32, self.by as i64, T::of(FILL)), target, target.view::<T>(0)?)
        })
    }
}

/// It works in place.
#[derive(Debug)]
pub(super) struct Scatter(Rows, Area);

impl Verb for Scatter {
    fn draw(draw: &mut Draw) -> Self {
        let mut rows = Rows::draw(draw, Use::Place);
        let values = draw.area(rows.table.kind, &rows.named(), Use::Source, Contents::Data);
        // Where another operand lies in its buffer, the output is read and written whole.
        if draw.operands.iter().filter(|area| area.buffer == rows.table.buffer).count() > 1 {
            rows.table = draw.in_new_buffer(rows.table, Contents::Data);
        }
        Self(rows, values)
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::At(self.0.table.clone())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (places, mut output) = (self.0.read(reader), vec![None; self.0.table.len()]);
        let values = reader.read(&Input::Stored(Stored { area: self.1.clone(), length: None }));
        places
            .into_iter()
            .zip(values)
            .filter_map(|(place, value)| Some((place?, value)))
            .for_each(|(place, value)| output[place] = value);
        vec![output]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.1.kind, T => {
            let (output, indices) = (target.view::<T>(0)?, target.memory.source::<u32>(&self.0.indices)?);
            let call = output.scatter(indices, target.memory.view::<T>(&self.1)?).axis(0);
            end!(masked!(call, target, self.0.mask), target, &output)
        })
    }

    fn clears_errors(&self) -> bool {
        false
    }
}

/// The keys are sorted under the same ending.
#[derive(Debug)]
pub(super) struct Search {
    keys: Area,
    needles: Input,
    is_right: bool,
}

impl Verb for Search {
    fn draw(draw: &mut Draw) -> Self {
        let rank = draw.styled(&[1, 2]);
        let needles = draw.source(rank);
        Self {
            keys: any_table(draw, needles.kind(), 1, Use::Source),
            needles,
            is_right: draw.style.bool(),
        }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(Kind::U32, self.needles.shape())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let mut keys = reader.whole(&self.keys);
        keys.sort_unstable();
        let place = |needle| {
            keys.partition_point(|&key| key < needle || (self.is_right && key == needle)) as Value
        };
        vec![reader.read(&self.needles).into_iter().map(|needle| needle.map(place)).collect()]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let call = typed!(self.keys.kind, T => target.memory.view::<T>(&self.keys)?.sort().search(target.memory.source::<T>(&self.needles)?));
        end!(
            if self.is_right { call.right() } else { call }.indices::<u32>(),
            target,
            target.view::<u32>(0)?
        )
    }
}

/// The first of `all` that fit the `capacity`.
fn fitting<T>(reader: &mut Reader<'_>, all: impl Iterator<Item = T>, capacity: usize) -> Vec<T> {
    let mut all = Vec::from_iter(all.take(capacity + 1));
    reader.check(Faults::TOO_MANY, all.len() > capacity);
    all.truncate(capacity);
    all
}

#[derive(Debug)]
pub(super) struct Repeat {
    source: Input,
    counts: Input,
    mask: Option<Input>,
    capacity: usize,
}

impl Verb for Repeat {
    fn draw(draw: &mut Draw) -> Self {
        let source = draw.source(1);
        let (counts, capacity) =
            (draw.beside(&source, 1, Kind::U32, Contents::Below(3)), 2 * source.len());
        Self { mask: draw.mask(&source), source, counts, capacity }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.source.kind(), vec![self.capacity]), Output::Count]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (elements, counts) =
            (items(reader, &self.source, None), items(reader, &self.counts, self.mask.as_ref()));
        let kept = elements.iter().zip(counts).filter(|(_, count)| count.is_kept);
        let copies = kept
            .flat_map(|(element, count)| std::iter::repeat_n(element.value, count.value as usize));
        counted(fitting(reader, copies, self.capacity))
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.source.kind(), T => {
            let call = target.memory.source::<T>(&self.source)?.repeat(target.memory.source::<u32>(&self.counts)?, self.capacity as u64);
            end!(masked!(call, target, self.mask), target, &target.prefix()?)
        })
    }
}

#[derive(Debug)]
pub(super) struct Join {
    left: Input,
    mask: Option<Input>,
    right: Area,
    keeps_unmatched: bool,
}

impl Join {
    fn capacity(&self) -> usize {
        4 * self.left.len()
    }
}

impl Verb for Join {
    fn draw(draw: &mut Draw) -> Self {
        let (left, len) = (draw.source(1), draw.rng.within(1..12));
        let right = draw.area(left.kind(), &[len], Use::Source, Contents::Data);
        Self { mask: draw.mask(&left), left, right, keeps_unmatched: draw.rng.bool() }
    }

    fn outputs(&self) -> Vec<Output> {
        let indices = || Output::Array(Kind::U32, vec![self.capacity()]);
        vec![indices(), indices(), Output::Count]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (right, left) =
            (reader.whole(&self.right), items(reader, &self.left, self.mask.as_ref()));
        let pairs = left.iter().filter(|key| key.is_kept).flat_map(|key| {
            let mut matches = Vec::from_iter(
                (0..).zip(&right).filter(|(_, own)| **own == key.value).map(|(n, _)| n),
            );
            matches.extend((self.keeps_unmatched && matches.is_empty()).then_some(NO_INDEX));
            matches.into_iter().map(|n| (key.at as Value, n))
        });
        let pairs = fitting(reader, pairs, self.capacity());
        let mut outputs = counted(pairs.iter().map(|pair| pair.0));
        outputs.insert(1, pairs.iter().map(|pair| Some(pair.1)).collect());
        outputs
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let call = typed!(self.right.kind, T => {
            let (left, right) = (target.memory.source::<T>(&self.left)?, target.memory.view::<T>(&self.right)?);
            if self.keeps_unmatched { left.left_join(right, self.capacity() as u64) } else { left.join(right, self.capacity() as u64) }
        });
        end!(
            masked!(call, target, self.mask).indices::<u32>(),
            target,
            &target.prefix()?,
            target.view::<u32>(1)?
        )
    }
}
