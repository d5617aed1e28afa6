//! A source that is cut into lines, by an axis or by offsets, and may have a mask. Most verbs take one.

use crate::chains::dice::Dice;
use crate::chains::draw::{Contents, Draw, Use};
use crate::chains::kind::{Kind, Value};
use crate::chains::model::{Elements, Faults, Reader};
use crate::chains::operand::{Area, Input};

/// An element before the length on the device.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// Its row-major place in the source.
    pub(super) at: usize,
    /// Its place in its line.
    pub(super) index: usize,
    pub(super) value: Value,
    pub(super) is_kept: bool,
}

pub(super) fn items(reader: &mut Reader<'_>, source: &Input, mask: Option<&Input>) -> Vec<Item> {
    let (values, mask) = (reader.read(source), mask.map(|mask| reader.read(mask)));
    let is_kept = |at: usize| mask.as_ref().is_none_or(|mask| mask[at] == Some(1));
    let item = |(at, value): (usize, Option<Value>)| {
        Some(Item { at, index: at, value: value?, is_kept: is_kept(at) })
    };
    values.into_iter().enumerate().filter_map(item).collect()
}

#[derive(Debug)]
pub(super) enum Cut {
    Whole,
    /// Of a source of rank 2.
    Axis(usize),
    Segments(Area),
}

#[derive(Debug)]
pub(super) struct Lines {
    pub(super) source: Input,
    pub(super) mask: Option<Input>,
    pub(super) cut: Cut,
}

/// Gives `$call` the `$mask`, if there is one.
macro_rules! masked {
    ($call:expr, $target:expr, $mask:expr) => {
        match &$mask {
            Some(mask) => $call.mask($target.memory.source::<bool>(mask)?),
            None => $call,
        }
    };
}

/// Gives `$call` the axis or the segments of `$lines`.
macro_rules! cut {
    ($call:expr, $target:expr, $lines:expr, $along:expr) => {
        match &$lines.cut {
            crate::chains::verbs::lines::Cut::Whole => $call,
            crate::chains::verbs::lines::Cut::Axis(axis) => $along($call, *axis as i32),
            crate::chains::verbs::lines::Cut::Segments(offsets) => {
                $call.segments(&$target.memory.buffer::<u32>(offsets)?)
            }
        }
    };
}

impl Lines {
    pub(super) fn draw(draw: &mut Draw, takes_mask: bool, takes_segments: bool) -> Self {
        let (rank, is_cut) = (draw.styled(&[1, 2]), draw.styled(&[false, true, true]));
        let source = draw.source(rank);
        let cut = match rank {
            1 if is_cut && takes_segments => {
                // Offsets may not pass a length on the device, so they are mostly drawn within its present value.
                let count = source.root().length.as_ref().map(|length| &length.count);
                let length = count
                    .map(|count| draw.model.buffers[count.buffer][count.cells()[0]].value as usize);
                let (last, len) =
                    (length.unwrap_or(usize::MAX).min(source.len()), draw.rng.within(2..10));
                Cut::Segments(draw.area(Kind::U32, &[len], Use::Buffer, Contents::Offsets(last)))
            }
            2 if is_cut => Cut::Axis(draw.rng.u8(..2).into()),
            _ => Cut::Whole,
        };
        Self { mask: if takes_mask { draw.mask(&source) } else { None }, source, cut }
    }

    /// The shape of one result for each line.
    pub(super) fn across(&self) -> Vec<usize> {
        match &self.cut {
            Cut::Whole => vec![],
            Cut::Axis(axis) => vec![self.source.shape()[1 - axis]],
            Cut::Segments(offsets) => vec![offsets.len() - 1],
        }
    }

    /// The shape of one result for each element.
    pub(super) fn alike(&self) -> Vec<usize> {
        if matches!(self.cut, Cut::Axis(_)) { self.source.shape() } else { vec![self.source.len()] }
    }

    /// The lines before the length on the device. What lies outside the offsets makes two more, `with_ends`.
    pub(super) fn read(&self, reader: &mut Reader<'_>, with_ends: bool) -> Vec<Vec<Item>> {
        let items = items(reader, &self.source, self.mask.as_ref());
        match &self.cut {
            Cut::Whole => vec![items],
            Cut::Axis(axis) => {
                let (shape, across) =
                    (self.source.shape(), reader.cut.filter(|cut| cut.0 != *axis));
                let mut lines = vec![Vec::new(); across.map_or(shape[1 - axis], |cut| cut.1)];
                for item in items {
                    let place = [item.at / shape[1], item.at % shape[1]];
                    lines[place[1 - axis]].push(Item { index: place[*axis], ..item });
                }
                lines
            }
            Cut::Segments(offsets) => {
                let offsets = reader.whole(offsets).into_iter().map(|offset| offset as usize);
                let mut bounds: Vec<_> =
                    [0].into_iter().chain(offsets).chain([items.len()]).collect();
                reader.check(Faults::OFFSETS, !bounds.is_sorted());
                if !bounds.is_sorted() {
                    bounds.fill(0);
                }
                let segment = |ends: &[usize]| {
                    items[ends[0]..ends[1]]
                        .iter()
                        .map(|item| Item { index: item.at - ends[0], ..*item })
                        .collect()
                };
                bounds[usize::from(!with_ends)..bounds.len() - usize::from(!with_ends)]
                    .windows(2)
                    .map(segment)
                    .collect()
            }
        }
    }

    /// An array of `rows` for the lines that were read, or of columns if it `is_transposed`.
    pub(super) fn table(&self, rows: &[Vec<Value>], is_transposed: bool) -> Elements {
        let (lines, each) =
            (self.across().iter().product::<usize>(), rows.first().map_or(0, Vec::len));
        let place =
            |n: usize| if is_transposed { (n % lines, n / lines) } else { (n / each, n % each) };
        (0..lines * each).map(place).map(|(line, n)| Some(rows.get(line)?[n])).collect()
    }
}
