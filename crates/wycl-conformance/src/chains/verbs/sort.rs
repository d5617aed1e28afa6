//! Sorts, and unique values.

use wycl::prelude::*;
use wycl::{Result, Sorting};

use super::lines::{Item, Lines, items};
use super::select::{counted, runs};
use super::{Output, Verb};
use crate::chains::draw::Draw;
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, Value, Whole};
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::Input;

/// The items that are kept, in order. Ties keep theirs.
pub(super) fn sorted(items: &[Item], is_descending: bool) -> Vec<Item> {
    let mut items: Vec<_> = items.iter().copied().filter(|item| item.is_kept).collect();
    items.sort_by_key(|item| if is_descending { -item.value } else { item.value });
    items
}

#[derive(Debug)]
enum Gives {
    Keys,
    Indices,
    /// They have the keys' kind.
    Values(Input),
    /// These are `u32`.
    KeysAndValues(Input),
}

#[derive(Debug)]
pub(super) struct Sort {
    keys: Lines,
    gives: Gives,
    is_descending: bool,
}

impl Verb for Sort {
    fn draw(draw: &mut Draw) -> Self {
        let keys = Lines::draw(draw, false, true);
        let gives = match draw.styled(&[0, 1, 2, 3]) {
            0 => Gives::Keys,
            1 => Gives::Indices,
            2 => Gives::Values(draw.like(&keys.source, keys.source.kind())),
            _ => Gives::KeysAndValues(draw.like(&keys.source, Kind::U32)),
        };
        Self { keys, gives, is_descending: draw.rng.bool() }
    }

    fn outputs(&self) -> Vec<Output> {
        let [own, words] =
            [self.keys.source.kind(), Kind::U32].map(|kind| Output::Array(kind, self.keys.alike()));
        match self.gives {
            Gives::Keys | Gives::Values(_) => vec![own],
            Gives::Indices => vec![words],
            Gives::KeysAndValues(_) => vec![own, words],
        }
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let mut order = vec![None; self.keys.source.len()];
        for line in self.keys.read(reader, true) {
            line.iter()
                .zip(sorted(&line, self.is_descending))
                .for_each(|(place, item)| order[place.at] = Some(item));
        }
        let each = |part: &dyn Fn(Item) -> Option<Value>| {
            order.iter().map(|item| part((*item)?)).collect()
        };
        let mut taken = |values| {
            let values = reader.read(values);
            each(&|item| values[item.at])
        };
        match &self.gives {
            Gives::Keys => vec![each(&|item| Some(item.value))],
            Gives::Indices => vec![each(&|item| Some(item.index as Value))],
            Gives::Values(values) => vec![taken(values)],
            Gives::KeysAndValues(values) => vec![each(&|item| Some(item.value)), taken(values)],
        }
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.keys.source.kind(), T => self.end(target.memory.source::<T>(&self.keys.source)?.sort(), target))
    }
}

impl Sort {
    fn end<T: Whole>(&self, call: Sorting<T, T>, target: &Target<'_>) -> Result<Ended> {
        let call = cut!(call, target, self.keys, Sorting::axis);
        let call = if self.is_descending { call.descending() } else { call };
        let call = match &self.gives {
            Gives::Keys => call,
            Gives::Values(values) => call.values(target.memory.source::<T>(values)?),
            Gives::Indices => return end!(call.indices::<u32>(), target, target.view::<u32>(0)?),
            Gives::KeysAndValues(values) => {
                let call = call.with_values(target.memory.source::<u32>(values)?);
                return end!(call, target, target.view::<T>(0)?, target.view::<u32>(1)?);
            }
        };
        end!(call, target, target.view::<T>(0)?)
    }
}

#[derive(Debug)]
pub(super) struct Unique {
    source: Input,
    has_counts: bool,
}

impl Verb for Unique {
    fn draw(draw: &mut Draw) -> Self {
        let rank = draw.styled(&[1, 1, 2]);
        Self { source: draw.source(rank), has_counts: draw.style.bool() }
    }

    fn outputs(&self) -> Vec<Output> {
        let kinds = [self.source.kind()].into_iter().chain(self.has_counts.then_some(Kind::U32));
        kinds
            .map(|kind| Output::Array(kind, vec![self.source.len()]))
            .chain([Output::Count])
            .collect()
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let items = sorted(&items(reader, &self.source, None), false);
        let mut outputs = counted(runs(&items).map(|run| run[0].value));
        if self.has_counts {
            outputs.insert(1, runs(&items).map(|run| Some(run.len() as Value)).collect());
        }
        outputs
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.source.kind(), T => {
            let call = target.memory.source::<T>(&self.source)?.unique();
            match self.has_counts {
                true => end!(call.with_counts::<u32>(), target, &target.prefix()?, target.view::<u32>(1)?),
                false => end!(call, target, &target.prefix()?),
            }
        })
    }
}
