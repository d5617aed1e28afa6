//! What a call reads and writes, described for both the model and the device.

use std::fmt;

use super::kind::Kind;

/// One axis of a view, cut from an axis that has padding at both ends. A step of 0 broadcasts.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) step: isize,
    pub(super) before: usize,
    pub(super) after: usize,
}

impl Axis {
    pub(super) fn span(&self) -> usize {
        (self.len - 1) * self.step.unsigned_abs() + 1
    }

    pub(super) fn room(&self) -> usize {
        self.before + self.span() + self.after
    }
}

/// A view of a buffer, which is never empty.
#[derive(Clone, PartialEq)]
pub(super) struct Area {
    pub(super) buffer: usize,
    pub(super) kind: Kind,
    /// Where the padded array starts in the buffer.
    pub(super) start: usize,
    pub(super) axes: Vec<Axis>,
    pub(super) is_transposed: bool,
}

impl Area {
    pub(super) fn dense(buffer: usize, kind: Kind, shape: &[usize]) -> Self {
        let axes = shape.iter().map(|&len| Axis { len, step: 1, before: 0, after: 0 }).collect();
        Self { buffer, kind, start: 0, axes, is_transposed: false }
    }

    pub(super) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    pub(super) fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// The elements of the padded array.
    pub(super) fn room(&self) -> usize {
        self.axes.iter().map(Axis::room).product()
    }

    /// The place of the first element in the buffer, and each axis's stride.
    fn layout(&self) -> (isize, Vec<isize>) {
        let (mut first, mut strides) = (self.start, Vec::new());
        for (n, axis) in self.axes.iter().enumerate() {
            let faster = if self.is_transposed { &self.axes[..n] } else { &self.axes[n + 1..] };
            let pitch: usize = faster.iter().map(Axis::room).product();
            first += pitch * (axis.before + if axis.step < 0 { axis.span() - 1 } else { 0 });
            strides.push(pitch as isize * axis.step);
        }
        (first as isize, strides)
    }

    /// The place of each element in the buffer, in row-major order.
    pub(super) fn cells(&self) -> Vec<usize> {
        let (first, strides) = self.layout();
        self.axes.iter().zip(strides).fold(vec![first as usize], |outer, (axis, stride)| {
            let line = |at: usize| {
                (0..axis.len as isize).map(move |n| (at as isize + n * stride) as usize)
            };
            outer.into_iter().flat_map(line).collect()
        })
    }

    pub(super) fn meets(&self, other: &Self) -> bool {
        self.buffer == other.buffer && {
            let cells: std::collections::HashSet<_> = self.cells().into_iter().collect();
            other.cells().iter().any(|cell| cells.contains(cell))
        }
    }
}

/// The arguments of `view_strided`.
impl fmt::Debug for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, strides) = self.layout();
        write!(f, "b{}({first}, {:?}, {strides:?})", self.buffer, self.shape())
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Length {
    pub(super) count: Area,
    pub(super) axis: usize,
}

/// A view, or with a length a `Prefix`.
#[derive(Clone, PartialEq)]
pub(super) struct Stored {
    pub(super) area: Area,
    pub(super) length: Option<Length>,
}

impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.area.fmt(f)?;
        let limit = |Length { count, axis }: &Length| write!(f, ".first_along({axis}, {count:?})");
        self.length.iter().try_for_each(limit)
    }
}

/// What a map adds to 7 times its element, besides the call's constant `c`.
#[derive(Clone, Debug)]
pub(super) enum Addend {
    Nothing,
    Index,
    Zip(Area),
    /// The `u32` at `x - 2` in a table, which may be out of range.
    Table(Area),
    /// The matching result of a call on the same source, along an axis.
    Call(Inner, usize),
}

/// A call that runs under the ending of another.
#[derive(Clone, Copy, Debug)]
pub(super) enum Inner {
    Peak,
    RunningPeak,
    Sorted,
}

/// A source.
#[derive(Clone)]
pub(super) enum Input {
    Stored(Stored),
    Map { of: Box<Input>, addend: Addend, kind: Kind },
}

impl Input {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Stored(stored) => stored.area.kind,
            Self::Map { kind, .. } => *kind,
        }
    }

    /// What gives it its shape and its length.
    pub(super) fn root(&self) -> &Stored {
        match self {
            Self::Stored(stored) => stored,
            Self::Map { of, .. } => of.root(),
        }
    }

    pub(super) fn shape(&self) -> Vec<usize> {
        self.root().area.shape()
    }

    pub(super) fn len(&self) -> usize {
        self.root().area.len()
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stored(stored) => stored.fmt(f),
            Self::Map { of, addend: Addend::Nothing, kind } => {
                write!(f, "{of:?}.map::<{kind:?}>(7x + c)")
            }
            Self::Map { of, addend, kind } => {
                write!(f, "{of:?}.map::<{kind:?}>(7x + c + {addend:?})")
            }
        }
    }
}
