//! Selections, partitions and runs.

use wycl::Result;
use wycl::prelude::*;

use super::lines::{Item, items};
use super::{Output, Verb};
use crate::chains::draw::{Contents, Draw};
use crate::chains::ending::{Ended, Target};
use crate::chains::kind::{Kind, Value};
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::Input;

/// The outputs of a verb that keeps these elements.
pub(super) fn counted(values: impl IntoIterator<Item = Value>) -> Vec<Elements> {
    let values: Elements = values.into_iter().map(Some).collect();
    let count = vec![Some(values.len() as Value)];
    vec![values, count]
}

#[derive(Debug)]
pub(super) enum Select {
    Elements(Input, Input),
    /// With a bool for each row.
    Rows(Input, Input),
    RunValues(Input),
}

impl Verb for Select {
    fn draw(draw: &mut Draw) -> Self {
        let (rank, is_plain) = (draw.styled(&[1, 1, 2]), draw.styled(&[true, true, false]));
        let source = draw.source(rank);
        if rank == 1 && !is_plain {
            return Self::RunValues(source);
        }
        let bools =
            draw.beside(&source, if is_plain { rank } else { 1 }, Kind::Bool, Contents::Data);
        if is_plain { Self::Elements(source, bools) } else { Self::Rows(source, bools) }
    }

    fn outputs(&self) -> Vec<Output> {
        let array = match self {
            Self::Elements(source, _) | Self::RunValues(source) => {
                Output::Array(source.kind(), vec![source.len()])
            }
            Self::Rows(source, _) => Output::Array(source.kind(), source.shape()),
        };
        vec![array, Output::Count]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        match self {
            Self::Elements(source, bools) => counted(
                items(reader, source, Some(bools))
                    .iter()
                    .filter(|item| item.is_kept)
                    .map(|item| item.value),
            ),
            Self::Rows(source, bools) => {
                let (values, bools) = (reader.read(source), reader.read(bools));
                let rows =
                    values.chunks(source.shape()[1]).zip(bools).filter(|row| row.1 == Some(1));
                let rows: Vec<_> = rows.map(|row| row.0).collect();
                vec![rows.concat(), vec![Some(rows.len() as Value)]]
            }
            Self::RunValues(source) => {
                counted(runs(&items(reader, source, None)).map(|run| run[0].value))
            }
        }
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let (Self::Elements(source, _) | Self::Rows(source, _) | Self::RunValues(source)) = self;
        typed!(source.kind(), T => {
            let x = target.memory.source::<T>(source)?;
            let select = |bools| Ok::<_, wycl::Error>(x.select(target.memory.source::<bool>(bools)?));
            let call = match self {
                Self::Elements(_, bools) => select(bools)?,
                Self::Rows(_, bools) => select(bools)?.axis(0),
                Self::RunValues(_) => x.runs().values(),
            };
            end!(call, target, &target.prefix()?)
        })
    }
}

pub(super) fn runs(items: &[Item]) -> impl Iterator<Item = &[Item]> {
    items.chunk_by(|a, b| a.value == b.value)
}

/// It puts the odd elements first.
#[derive(Debug)]
pub(super) struct Partition(Input);

impl Verb for Partition {
    fn draw(draw: &mut Draw) -> Self {
        let rank = draw.styled(&[1, 1, 2]);
        Self(draw.source(rank))
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.0.kind(), vec![self.0.len()]), Output::Count]
    }

    fn least_room(&self) -> usize {
        8
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let values = reader.read(&self.0).into_iter().flatten();
        let (odd, even): (Vec<_>, Vec<_>) = values.partition(|&value| reader.int(value) & 1 == 1);
        let mut outputs = counted(odd);
        outputs[0].extend(even.into_iter().map(Some));
        outputs
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let is_odd = format!("({} & 1) == 1", self.0.kind().wgsl_to_int("x"));
        typed!(self.0.kind(), T => {
            end!(target.memory.source::<T>(&self.0)?.partition(&*is_odd), target, &target.prefix()?)
        })
    }
}

#[derive(Debug)]
pub(super) enum Positions {
    NonZero(Input),
    RunOffsets(Input),
}

impl Verb for Positions {
    fn draw(draw: &mut Draw) -> Self {
        match draw.styled(&[0, 1, 2]) {
            0 => Self::RunOffsets(draw.source(1)),
            rank => Self::NonZero(draw.source(rank)),
        }
    }

    fn outputs(&self) -> Vec<Output> {
        let most = match self {
            Self::NonZero(source) => source.len(),
            Self::RunOffsets(source) => source.len() + 1,
        };
        vec![Output::Array(Kind::U32, vec![most]), Output::Count]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (Self::NonZero(source) | Self::RunOffsets(source)) = self;
        let items = items(reader, source, None);
        match self {
            Self::NonZero(_) => {
                counted(items.iter().filter(|item| item.value != 0).map(|item| item.at as Value))
            }
            Self::RunOffsets(_) => counted(
                runs(&items).map(|run| run[0].at).chain([items.len()]).map(|at| at as Value),
            ),
        }
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let (Self::NonZero(source) | Self::RunOffsets(source)) = self;
        let call = typed!(source.kind(), T => { let x = target.memory.source::<T>(source)?; match self {
            Self::NonZero(_) => x.nonzero().indices::<u32>(),
            Self::RunOffsets(_) => x.runs().offsets(),
        }});
        end!(call, target, &target.prefix()?)
    }
}
