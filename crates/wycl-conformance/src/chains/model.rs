//! The host's copy of every buffer, and the rules by which calls read and write it, late errors included.

use std::rc::Rc;

use wycl::Error;

use super::kind::{Kind, NAN, Value};
use super::operand::{Addend, Area, Inner, Input, Stored};
use super::verbs::Verb;

/// A set of late errors. Where there are several, any of them may be the one that is reported.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Faults(u8);

impl Faults {
    pub(super) const KEY: Self = Self(1);
    pub(super) const OFFSETS: Self = Self(2);
    pub(super) const LENGTH: Self = Self(4);
    pub(super) const INDEX: Self = Self(8);
    pub(super) const TOO_MANY: Self = Self(16);
    pub(super) const WEIGHTS: Self = Self(32);
    const NAMES: [&str; 6] = [
        "InvalidKey",
        "InvalidOffsets",
        "LengthPastCapacity",
        "InvalidIndex",
        "TooManyResults",
        "InvalidWeight or ZeroWeights",
    ];

    pub(super) fn any(self) -> bool {
        self.0 != 0
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn explain(self, error: &Error) -> bool {
        let fault = match error {
            Error::InvalidKey { .. } => Self::KEY,
            Error::InvalidOffsets { .. } => Self::OFFSETS,
            Error::LengthPastCapacity => Self::LENGTH,
            Error::InvalidIndex { .. } => Self::INDEX,
            Error::TooManyResults { .. } => Self::TOO_MANY,
            Error::InvalidWeight { .. } | Error::ZeroWeights { .. } => Self::WEIGHTS,
            _ => return false,
        };
        self.0 & fault.0 != 0
    }

    pub(super) fn names(self) -> impl Iterator<Item = &'static str> {
        (0..Self::NAMES.len()).filter(move |bit| self.0 >> bit & 1 == 1).map(|bit| Self::NAMES[bit])
    }
}

/// One element. Its value means nothing while it has faults.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) value: Value,
    pub(super) faults: Faults,
}

/// An array in row-major order, with `None` for what is not read or written. As a result, it may end early.
pub(super) type Elements = Vec<Option<Value>>;

/// A verb with its operands, its places and the value of its constant.
#[derive(Clone)]
pub(super) struct Call {
    pub(super) verb: Rc<dyn Verb>,
    pub(super) places: Vec<Area>,
    pub(super) constant: Option<u32>,
}

#[derive(Clone, Default)]
pub(super) struct Model {
    pub(super) buffers: Vec<Rc<Vec<Cell>>>,
}

impl Model {
    pub(super) fn add(&mut self, values: impl IntoIterator<Item = Value>) -> usize {
        let cells = values.into_iter().map(|value| Cell { value, ..Cell::default() });
        self.buffers.push(Rc::new(cells.collect()));
        self.buffers.len() - 1
    }

    /// Makes the call, and returns its results and its errors. There are none if those might be rounded.
    pub(super) fn apply(&mut self, call: &Call) -> Option<(Vec<Elements>, Faults)> {
        let mut reader = Reader::new(self, call.constant.unwrap_or(0));
        let results = call.verb.expect(&mut reader);
        if call.verb.finds_length() {
            let overflows =
                results.iter().zip(&call.places).any(|(all, place)| all.len() > place.len());
            reader.check(Faults::LENGTH, overflows);
        }
        // What is computed from unknown values may hide a fault, or invent one.
        let faults = match reader.inherited.any() {
            true => reader.inherited.or(reader.possible),
            false => reader.found,
        };
        if reader.is_inexact && !reader.inherited.any() {
            return None;
        }
        for (place, results) in call.places.iter().zip(&results) {
            let buffer = Rc::make_mut(&mut self.buffers[place.buffer]);
            for (n, cell) in place.cells().into_iter().enumerate() {
                if faults.any() {
                    buffer[cell].faults = buffer[cell].faults.or(faults);
                } else if let Some(&Some(value)) = results.get(n) {
                    let faults =
                        if call.verb.clears_errors() { faults } else { buffer[cell].faults };
                    buffer[cell] = Cell { value, faults };
                }
            }
        }
        Some((results, faults))
    }
}

/// What one call sees of the model.
pub(super) struct Reader<'a> {
    model: &'a Model,
    pub(super) constant: Value,
    /// The axis that the call's length on the device limits, and that length.
    pub(super) cut: Option<(usize, usize)>,
    /// Whether devices may differ in a result, so that the call is not worth making.
    pub(super) is_inexact: bool,
    inherited: Faults,
    found: Faults,
    possible: Faults,
}

impl<'a> Reader<'a> {
    fn new(model: &'a Model, constant: u32) -> Self {
        let (cut, is_inexact, inherited, found, possible) = Default::default();
        Self { model, constant: constant.into(), cut, is_inexact, inherited, found, possible }
    }

    /// Notes that the call looks for a fault, and whether it `is_there`.
    pub(super) fn check(&mut self, fault: Faults, is_there: bool) {
        self.possible = self.possible.or(fault);
        if is_there {
            self.found = self.found.or(fault);
        }
    }

    fn cell(&mut self, area: &Area, at: usize) -> Value {
        let Cell { value, faults } = self.model.buffers[area.buffer][at];
        self.inherited = self.inherited.or(faults);
        value
    }

    /// All of a table, an accessor or offsets.
    pub(super) fn whole(&mut self, area: &Area) -> Vec<Value> {
        area.cells().into_iter().map(|at| self.cell(area, at)).collect()
    }

    /// A length on the device, cut to its `capacity`.
    pub(super) fn length(&mut self, count: &Area, capacity: usize) -> usize {
        let length = self.whole(count)[0] as usize;
        self.check(Faults::LENGTH, length > capacity);
        length.min(capacity)
    }

    fn before_cut(&mut self, area: &Area) -> Elements {
        let (shape, (axis, length)) = (area.shape(), self.cut.unwrap_or((0, usize::MAX)));
        let pitch: usize = shape.iter().skip(axis + 1).product();
        let counts = |n: usize| shape.get(axis).is_none_or(|len| n / pitch % len < length);
        let cells = area.cells().into_iter().enumerate();
        cells.map(|(n, at)| counts(n).then(|| self.cell(area, at))).collect()
    }

    /// A source's elements. Its length on the device also limits the sources that are read after it.
    pub(super) fn read(&mut self, input: &Input) -> Elements {
        let (of, addend, kind) = match input {
            Input::Map { of, addend, kind } => (of, addend, kind),
            Input::Stored(Stored { area, length }) => {
                if let Some(length) = length {
                    let capacity = area.axes[length.axis].len;
                    self.cut = Some((length.axis, self.length(&length.count, capacity)));
                }
                return self.before_cut(area);
            }
        };
        let elements = self.read(of);
        let others = match addend {
            Addend::Zip(area) => self.before_cut(area),
            Addend::Table(area) => self.whole(area).into_iter().map(Some).collect(),
            &Addend::Call(inner, axis) => self.along(&elements, &of.shape(), inner, axis),
            Addend::Nothing | Addend::Index => Vec::new(),
        };
        let map = |(n, x): (usize, Option<Value>)| {
            let x = self.int(x?);
            let added = match addend {
                Addend::Nothing => 0,
                Addend::Index => n as Value,
                Addend::Zip(_) | Addend::Call(..) => self.int(others[n]?),
                Addend::Table(_) => {
                    others.get(Kind::U32.round(x - 2) as usize).copied().flatten().unwrap_or(0)
                }
            };
            Some(kind.of_int(7 * x + self.constant + added))
        };
        elements.into_iter().enumerate().map(map).collect()
    }

    fn along(
        &mut self,
        elements: &Elements,
        shape: &[usize],
        inner: Inner,
        axis: usize,
    ) -> Elements {
        let (pitch, mut results) = (shape[axis + 1..].iter().product::<usize>(), elements.clone());
        for first in (0..elements.len()).filter(|n| (n / pitch).is_multiple_of(shape[axis])) {
            let places = || (0..shape[axis]).map(|step| first + step * pitch);
            let mut line = Vec::from_iter(places().map_while(|n| Some(self.int(elements[n]?))));
            match inner {
                Inner::Sorted => line.sort_unstable(),
                _ => (1..line.len()).for_each(|n| line[n] = line[n].max(line[n - 1])),
            }
            let peak = line.last().copied().filter(|_| matches!(inner, Inner::Peak));
            places().zip(line).for_each(|(n, value)| results[n] = peak.or(Some(value)));
        }
        results
    }

    /// The bits that [`Kind::wgsl_to_int`] gives. WGSL does not say what they are for NaN.
    pub(super) fn int(&mut self, value: Value) -> Value {
        self.is_inexact |= value == NAN;
        Kind::U32.round(value)
    }
}
