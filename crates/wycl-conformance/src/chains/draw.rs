//! Draws sources and places, by preference where earlier calls have been.

use fastrand::Rng;

use super::dice::Dice;
use super::kind::{Kind, Value};
use super::model::Model;
use super::operand::{Addend, Area, Axis, Inner, Input, Length, Stored};
use super::theme::Theme;

/// What a buffer is filled with, at first and by later writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Contents {
    Data,
    /// Keys or lengths.
    Below(usize),
    /// Offsets into so many elements.
    Offsets(usize),
}

/// What an area is for, which limits its steps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Source,
    Place,
    /// It ascends, as a `Buffer` does.
    Buffer,
}

impl Use {
    fn allows(self, area: &Area) -> bool {
        area.axes.iter().all(|axis| self.allows_step(axis.step))
    }

    fn allows_step(self, step: isize) -> bool {
        step > 0 || self == Self::Source || (self == Self::Place && step < 0)
    }
}

/// A buffer that has not been dropped.
#[derive(Clone, Copy)]
pub(super) struct Live {
    pub(super) buffer: usize,
    pub(super) kind: Kind,
    pub(super) contents: Contents,
}

/// A chain's random choices, and the buffers that they have made. Those are uploaded later.
pub(super) struct Draw {
    /// For what compiles nothing.
    pub(super) rng: Rng,
    /// For what does. It starts afresh for each call, so what is drawn from it must not depend on `rng`.
    pub(super) style: Rng,
    pub(super) model: Model,
    pub(super) live: Vec<Live>,
    /// What earlier calls have read and written, the latest last.
    pub(super) known: Vec<Stored>,
    /// The areas of the present call.
    pub(super) operands: Vec<Area>,
    pub(super) constant: Option<u32>,
    kinds: [Kind; 2],
    most: usize,
    /// The share of new keys, lengths and offsets that are bad.
    bad_share: f32,
}

impl Draw {
    pub(super) fn new(seed: u64, theme: &Theme) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (model, live, known, operands, constant) = Default::default();
        let (bad_share, most) =
            (rng.pick(&[0.0, 0.1, 0.3]), rng.within(theme.most / 4..=theme.most));
        let (style, kinds) = (rng.fork(), theme.kinds);
        Self { rng, style, model, live, known, operands, constant, kinds, most, bad_share }
    }

    pub(super) fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    /// One of `all`, the later ones more often.
    pub(super) fn late<T>(&mut self, mut all: Vec<T>) -> Option<T> {
        let len = Some(all.len()).filter(|&len| len > 0)?;
        Some(all.swap_remove(self.rng.within(..len).max(self.rng.within(..len))))
    }

    /// One of `all` for the form of the call.
    pub(super) fn styled<T: Copy>(&mut self, all: &[T]) -> T {
        self.style.pick(all)
    }

    pub(super) fn kind(&mut self) -> Kind {
        self.styled(&self.kinds.clone())
    }

    /// Most are small, and a few take a map's result past 16 bits.
    pub(super) fn any_constant(&mut self) -> u32 {
        let constant = self.rng.u32(..20);
        if constant < 18 { constant } else { constant * 3449 }
    }

    pub(super) fn use_constant(&mut self) {
        self.constant = Some(self.any_constant());
    }

    pub(super) fn values(&mut self, kind: Kind, contents: Contents, len: usize) -> Vec<Value> {
        let end = match contents {
            Contents::Data => self.rng.pick(&[2, 5, 40, 250]),
            Contents::Below(end) => end,
            Contents::Offsets(last) => last + 1,
        };
        let mut values: Vec<_> = (0..len).map(|_| self.rng.u32(..end as u32) as Value).collect();
        if contents == Contents::Data {
            let lowest = if kind.is_signed() { end as Value / -3 } else { 0 };
            let factor = if kind == Kind::U64 { 0x1_8000_0001 } else { 1 };
            return values.into_iter().map(|value| kind.round((value + lowest) * factor)).collect();
        }
        if matches!(contents, Contents::Offsets(_)) {
            values.sort_unstable();
        }
        if self.rng.f32() < self.bad_share {
            for _ in 0..len.min(3) {
                values[self.rng.within(..len)] = end as Value + self.rng.pick(&[0, 1, 1 << 31]);
            }
        }
        values
    }

    fn shape(&mut self, rank: usize) -> Vec<usize> {
        let count = self.rng.within(1..=self.most);
        let short = self.rng.within(1..=count.min(9));
        match rank {
            1 => vec![count],
            _ if self.rng.bool() => vec![short, count / short],
            _ => vec![count / short, short],
        }
    }

    /// A view of `shape`, that lies in no buffer yet.
    fn layout(&mut self, kind: Kind, shape: &[usize], usage: Use) -> Area {
        let mut area = Area::dense(0, kind, shape);
        if self.one_in(3) {
            return area;
        }
        for axis in &mut area.axes {
            let step = self.rng.pick(&[1, 1, 1, 1, 2, 2, 3, -1, -2, 0]);
            let step = if usage.allows_step(step) { step } else { 1 };
            *axis =
                Axis { step, before: self.rng.within(..3), after: self.rng.within(..3), ..*axis };
        }
        Area { is_transposed: shape.len() > 1 && self.one_in(3), ..area }
    }

    /// `layout` in a new buffer, with padding.
    pub(super) fn in_new_buffer(&mut self, layout: Area, contents: Contents) -> Area {
        let start = if self.rng.bool() { 0 } else { self.rng.within(..9) };
        let len = start + layout.room() + self.rng.within(..9);
        let values = self.values(layout.kind, contents, len);
        let buffer = self.model.add(values);
        self.live.push(Live { buffer, kind: layout.kind, contents });
        Area { buffer, start, ..layout }
    }

    /// An area of an earlier call, or the one next to that, which may take turns with it in memory.
    fn revisited(&mut self, fits: impl Fn(&Area) -> bool) -> Option<Area> {
        let counts = self.known.iter().filter_map(|stored| Some(&stored.length.as_ref()?.count));
        let all = counts.chain(self.known.iter().map(|stored| &stored.area));
        let mut area = self.late(all.filter(|area| fits(area)).cloned().collect())?;
        if self.one_in(4) && area.start + area.room() < self.model.buffers[area.buffer].len() {
            area.start += 1;
        }
        Some(area)
    }

    pub(super) fn area(
        &mut self,
        kind: Kind,
        shape: &[usize],
        usage: Use,
        contents: Contents,
    ) -> Area {
        let fits = |area: &Area| area.kind == kind && area.shape() == shape && usage.allows(area);
        // Other calls' data are seldom good keys or offsets.
        let takes_any = contents == Contents::Data || self.rng.f32() < self.bad_share / 2.0;
        let revisited = if takes_any && self.rng.bool() { self.revisited(fits) } else { None };
        let area = revisited.unwrap_or_else(|| {
            let layout = self.layout(kind, shape, usage);
            let spare =
                |live: &Live| self.model.buffers[live.buffer].len().checked_sub(layout.room());
            let suitable =
                self.live.iter().filter(|live| live.kind == kind && live.contents == contents);
            let roomy = suitable.filter_map(|live| Some((live.buffer, spare(live)?))).collect();
            match self.late(roomy).filter(|_| !self.one_in(4)) {
                Some((buffer, spare)) => {
                    Area { buffer, start: self.rng.within(..=spare), ..layout }
                }
                None => self.in_new_buffer(layout, contents),
            }
        });
        self.operands.push(area.clone());
        area
    }

    pub(super) fn count(&mut self, capacity: usize) -> Area {
        self.area(Kind::U32, &[1], Use::Buffer, Contents::Below(capacity + 1))
    }

    /// A view of any shape of this `rank`.
    pub(super) fn stored(
        &mut self,
        kind: Kind,
        rank: usize,
        usage: Use,
        has_length: bool,
    ) -> Stored {
        let fits = |Stored { area, .. }: &&Stored| {
            area.kind == kind && area.axes.len() == rank && area.len() > 1 && usage.allows(area)
        };
        let known = self.late(self.known.iter().filter(fits).cloned().collect());
        let Stored { area, length } = known.filter(|_| !self.one_in(3)).unwrap_or_else(|| {
            let shape = self.shape(rank);
            Stored { area: self.area(kind, &shape, usage, Contents::Data), length: None }
        });
        let length = has_length.then(|| {
            length.unwrap_or_else(|| {
                let axis = usize::from(rank > 1 && self.one_in(3));
                Length { count: self.count(area.axes[axis].len), axis }
            })
        });
        self.operands.push(area.clone());
        self.operands.extend(length.iter().map(|length| length.count.clone()));
        self.known.push(Stored { area: area.clone(), length: length.clone() });
        Stored { area, length }
    }

    /// The first source of a call.
    pub(super) fn source(&mut self, rank: usize) -> Input {
        let maps = self.styled(&[0, 0, 0, 1, 1, 2]);
        self.mapped_source(rank, maps)
    }

    /// The same through so many `maps`.
    pub(super) fn mapped_source(&mut self, rank: usize, maps: usize) -> Input {
        let (kind, has_length) = (self.kind(), self.style.bool());
        let stored = Input::Stored(self.stored(kind, rank, Use::Source, has_length));
        (0..maps).fold(stored, |of, n| {
            let addend = match self.styled(&[0, 0, 1, 2, 2, 3, 4, 4]) {
                1 => Addend::Index,
                2 if n == 0 => {
                    Addend::Zip(self.area(of.kind(), &of.shape(), Use::Source, Contents::Data))
                }
                3 if n == 0 => Addend::Table(self.stored(Kind::U32, 1, Use::Buffer, false).area),
                4 if rank > 0 => {
                    let inner = self.styled(&[Inner::Peak, Inner::RunningPeak, Inner::Sorted]);
                    Addend::Call(inner, self.style.usize(..rank))
                }
                _ => Addend::Nothing,
            };
            self.use_constant();
            Input::Map { of: of.into(), addend, kind: self.kind() }
        })
    }

    /// A further source that has the first `rank` axes of `source`, and perhaps its length too.
    pub(super) fn beside(
        &mut self,
        source: &Input,
        rank: usize,
        kind: Kind,
        contents: Contents,
    ) -> Input {
        let (is_mapped, has_length) =
            (self.styled(&[false, true]), self.styled(&[false, false, true]));
        let is_mapped = is_mapped && contents == Contents::Data;
        let area = self.area(
            if is_mapped { Kind::U32 } else { kind },
            &source.shape()[..rank],
            Use::Source,
            contents,
        );
        let length = source.root().length.clone().filter(|length| has_length && length.axis < rank);
        let stored = Input::Stored(Stored { area, length });
        if !is_mapped {
            return stored;
        }
        self.use_constant();
        Input::Map { of: stored.into(), addend: Addend::Nothing, kind }
    }

    /// The same with data, in the whole shape of `source`.
    pub(super) fn like(&mut self, source: &Input, kind: Kind) -> Input {
        self.beside(source, source.shape().len(), kind, Contents::Data)
    }

    pub(super) fn mask(&mut self, source: &Input) -> Option<Input> {
        self.styled(&[false, false, true]).then(|| self.like(source, Kind::Bool))
    }

    /// A place that meets none of the call's `others`. It may well be one of its sources.
    pub(super) fn place(
        &mut self,
        kind: Kind,
        shape: &[usize],
        usage: Use,
        others: &[Area],
    ) -> Area {
        let fits = |area: &&Area| area.kind == kind && area.shape() == shape && usage.allows(area);
        let in_place = self.late(self.operands.iter().filter(fits).cloned().collect());
        let place = in_place.filter(|_| self.one_in(3));
        let mut place = place.unwrap_or_else(|| self.area(kind, shape, usage, Contents::Data));
        if others.iter().any(|other| other.meets(&place)) {
            place = self.in_new_buffer(place, Contents::Data);
        }
        place
    }
}
