//! Reductions by key, by runs and by groups.

use wycl::prelude::*;
use wycl::{Reduction, Result};

use super::fold::Fold;
use super::lines::{Item, items};
use super::select::{counted, runs};
use super::sort::sorted;
use super::{Output, Verb};
use crate::chains::draw::{Contents, Draw};
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, Value, Whole};
use crate::chains::model::Faults;
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::Input;

/// A source of rank 2 has a key for each row.
#[derive(Debug)]
pub(super) struct ByKey {
    source: Input,
    mask: Option<Input>,
    fold: Fold,
    keys: Input,
    groups: usize,
    skips_invalid_keys: bool,
}

impl Verb for ByKey {
    fn draw(draw: &mut Draw) -> Self {
        let (rank, groups) = (draw.styled(&[1, 1, 2]), draw.styled(&[3, 8, 100]));
        let (source, skips_invalid_keys) = (draw.source(rank), draw.styled(&[false, false, true]));
        let keys = draw.beside(
            &source,
            1,
            Kind::U32,
            Contents::Below(groups + usize::from(skips_invalid_keys)),
        );
        Self {
            mask: draw.mask(&source),
            source,
            fold: Fold::draw(draw),
            keys,
            groups,
            skips_invalid_keys,
        }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(
            self.fold.result(self.source.kind()),
            [&[self.groups], &self.source.shape()[1..]].concat(),
        )]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (items, keys) =
            (items(reader, &self.source, self.mask.as_ref()), reader.read(&self.keys));
        let columns = self.source.len() / keys.len();
        let (mut groups, mut has_bad_key) = (vec![Vec::new(); self.groups * columns], false);
        for item in items.into_iter().filter(|item| item.is_kept) {
            let index = item.at / columns;
            match keys[index].filter(|&key| key < self.groups as Value) {
                Some(key) => {
                    groups[key as usize * columns + item.at % columns].push(Item { index, ..item })
                }
                None => has_bad_key = true,
            }
        }
        if !self.skips_invalid_keys {
            reader.check(Faults::KEY, has_bad_key);
        }
        vec![
            groups
                .iter()
                .map(|group| Some(self.fold.of(reader, self.source.kind(), group)))
                .collect(),
        ]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        folded!(target, &self.source, self.fold, |x, operator| x.reduce(operator), |call| self
            .end(call, target))
    }
}

impl ByKey {
    fn end<T: Whole, O: Whole>(&self, call: Reduction<T, O>, target: &Target<'_>) -> Result<Ended> {
        let call = call.by_key(target.memory.source::<u32>(&self.keys)?, self.groups as u64);
        let call = masked!(call, target, self.mask);
        end!(
            if self.skips_invalid_keys { call.skip_invalid_keys() } else { call },
            target,
            target.view::<O>(0)?
        )
    }
}

#[derive(Debug)]
pub(super) struct ByRuns {
    source: Input,
    mask: Option<Input>,
    fold: Fold,
    keys: Input,
}

impl Verb for ByRuns {
    fn draw(draw: &mut Draw) -> Self {
        let source = draw.source(1);
        let keys = draw.like(&source, Kind::U32);
        Self { mask: draw.mask(&source), source, fold: Fold::draw(draw), keys }
    }

    fn outputs(&self) -> Vec<Output> {
        let array = |kind| Output::Array(kind, self.source.shape());
        vec![array(Kind::U32), array(self.fold.result(self.source.kind())), Output::Count]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (elements, keys) =
            (items(reader, &self.source, self.mask.as_ref()), items(reader, &self.keys, None));
        let fold = |run: &[Item]| {
            Some(self.fold.of(reader, self.source.kind(), &elements[run[0].at..][..run.len()]))
        };
        let mut outputs = counted(runs(&keys).map(|run| run[0].value));
        outputs.insert(1, runs(&keys).map(fold).collect());
        outputs
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        folded!(target, &self.source, self.fold, |x, operator| x.reduce(operator), |call| self
            .end(call, target))
    }
}

impl ByRuns {
    fn end<T: Whole, O: Whole>(&self, call: Reduction<T, O>, target: &Target<'_>) -> Result<Ended> {
        let call = masked!(call, target, self.mask);
        let call = call.by_runs(target.memory.source::<u32>(&self.keys)?);
        end!(call, target, &target.prefix()?, target.view::<O>(1)?)
    }
}

/// It has the same operands and outputs.
#[derive(Debug)]
pub(super) struct GroupBy(ByRuns);

impl Verb for GroupBy {
    fn draw(draw: &mut Draw) -> Self {
        Self(ByRuns::draw(draw))
    }

    fn outputs(&self) -> Vec<Output> {
        self.0.outputs()
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let ByRuns { source, mask, fold, keys } = &self.0;
        let (elements, keys) =
            (items(reader, source, None), sorted(&items(reader, keys, mask.as_ref()), false));
        let fold = |group: &[Item]| {
            Some(fold.of(
                reader,
                source.kind(),
                &Vec::from_iter(group.iter().map(|key| elements[key.at])),
            ))
        };
        let mut outputs = counted(runs(&keys).map(|group| group[0].value));
        outputs.insert(1, runs(&keys).map(fold).collect());
        outputs
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        folded!(target, &self.0.source, self.0.fold, |x, operator| x.reduce(operator), |call| self
            .end(call, target))
    }
}

impl GroupBy {
    fn end<T: Whole, O: Whole>(&self, call: Reduction<T, O>, target: &Target<'_>) -> Result<Ended> {
        let call =
            masked!(call.group_by(target.memory.source::<u32>(&self.0.keys)?), target, self.0.mask);
        end!(call, target, &target.prefix()?, target.view::<O>(1)?)
    }
}
