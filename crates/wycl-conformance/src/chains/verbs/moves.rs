//! The calls that only store or move elements.

use wycl::Result;

use super::{Output, Verb};
use crate::chains::dice::Dice;
use crate::chains::draw::{Contents, Draw, Use};
use crate::chains::ending::{Ended, Ending, Target, arrival};
use crate::chains::kind::{Kind, Value, Whole};
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::{Area, Input};

/// A map or a zip.
#[derive(Debug)]
pub(super) struct Store(Input);

impl Verb for Store {
    fn draw(draw: &mut Draw) -> Self {
        let (rank, maps) = (draw.styled(&[1, 2]), draw.styled(&[1, 1, 2]));
        Self(draw.mapped_source(rank, maps))
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.0.kind(), self.0.shape())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        vec![reader.read(&self.0)]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.0.kind(), T => {
            end!(target.memory.source::<T>(&self.0)?, target, target.view::<T>(0)?)
        })
    }
}

/// Of a view or a prefix.
#[derive(Debug)]
pub(super) struct Download(Input);

impl Verb for Download {
    fn draw(draw: &mut Draw) -> Self {
        let known = draw.late(draw.known.clone());
        Self(Input::Stored(known.unwrap_or_else(|| draw.stored(Kind::U32, 2, Use::Source, false))))
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::Array(self.0.kind(), self.0.shape())]
    }

    fn endings(&self) -> &'static [Ending] {
        &[Ending::ToHost]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        vec![reader.read(&self.0)]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        let (memory, stored) = (target.memory, self.0.root());
        Ok(Ended::Host(typed!(self.0.kind(), any T => arrival(match &stored.length {
            Some(length) => memory.prefix::<T>(&stored.area, length)?.download(),
            None => memory.view(&stored.area)?.download(),
        }))))
    }
}

/// New contents for all or part of a buffer, which may be a plan's keys, offsets or length.
pub(super) struct Write(Area, Vec<Value>);

impl std::fmt::Debug for Write {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Write(starting {:?})", &self.1[..self.1.len().min(16)])
    }
}

impl Verb for Write {
    fn draw(draw: &mut Draw) -> Self {
        let (area, contents) = match draw
            .live
            .get(draw.rng.within(..=draw.live.len()))
            .copied()
            .filter(|_| !draw.one_in(4))
        {
            Some(live) => (
                Area::dense(live.buffer, live.kind, &[draw.model.buffers[live.buffer].len()]),
                live.contents,
            ),
            None => (some_buffer(draw), Contents::Data),
        };
        let values = draw.values(area.kind, contents, area.len());
        Self(area, values)
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::At(self.0.clone())]
    }

    fn endings(&self) -> &'static [Ending] {
        &[Ending::WriteTo]
    }

    fn expect(&self, _: &mut Reader<'_>) -> Vec<Elements> {
        vec![self.1.iter().copied().map(Some).collect()]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.0.kind, any T => {
            let values: Vec<_> = self.1.iter().copied().map(T::of).collect();
            target.memory.buffer(&self.0)?.write(&values).map(Ended::Written)
        })
    }
}

/// An area of rank 1 that ascends, at or near one that is known.
fn some_buffer(draw: &mut Draw) -> Area {
    let kind = draw.kind();
    let len = draw.stored(kind, 1, Use::Buffer, false).area.len();
    draw.place(kind, &[len], Use::Buffer, &[])
}

#[derive(Debug)]
pub(super) struct Fill(Area, Value);

impl Verb for Fill {
    fn draw(draw: &mut Draw) -> Self {
        Self(some_buffer(draw), draw.rng.i128(0..100))
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::At(self.0.clone())]
    }

    fn expect(&self, _: &mut Reader<'_>) -> Vec<Elements> {
        vec![vec![Some(self.1); self.0.len()]]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.0.kind, T => match (target.memory.buffer(&self.0)?, target.ending) {
            (place, Ending::Prepare) => place.prepare_fill(T::of(self.1)).map(Ended::Prepared),
            (place, _) => place.fill(T::of(self.1)).map(Ended::Written),
        })
    }
}

#[derive(Debug)]
pub(super) struct CopyFrom {
    source: Area,
    place: Area,
}

impl Verb for CopyFrom {
    fn draw(draw: &mut Draw) -> Self {
        let source = some_buffer(draw);
        Self { place: draw.area(source.kind, &source.shape(), Use::Buffer, Contents::Data), source }
    }

    fn outputs(&self) -> Vec<Output> {
        vec![Output::At(self.place.clone())]
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        vec![reader.whole(&self.source).into_iter().map(Some).collect()]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.place.kind, T => {
            let (source, place) = (target.memory.buffer::<T>(&self.source)?, target.memory.buffer(&self.place)?);
            match target.ending {
                Ending::Prepare => place.prepare_copy_from(&source).map(Ended::Prepared),
                _ => place.copy_from(&source).map(Ended::Written),
            }
        })
    }
}
