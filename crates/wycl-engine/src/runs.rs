//! Decides how many adjacent elements a kernel loads at once, and by which loads.

use wycl_runtime::internal::Alignment;

use crate::space::{Axis, MAX_INPUTS, OUTPUT, Point, Space};

/// Longer runs would only spill registers.
const MAX_RUN_BYTES: u32 = 64;
/// What an invocation keeps in flight. On an H100 it is enough for a sum at memory speed.
const TURN_BYTES: u32 = 64;

/// How a source is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Runs {
    /// The elements in a run.
    pub len: u32,
    /// Where each input's runs can start. An input with none gives one element for a whole run.
    pub inputs: [Option<Alignment>; MAX_INPUTS],
}

impl Runs {
    /// One element at a time.
    pub const SINGLE: Self = Self { len: 1, inputs: [None; MAX_INPUTS] };

    /// The [`Runs::depth`] of single elements, whatever their size.
    pub const SINGLE_DEPTH: u32 = 4;

    /// Aligned vectors of 16 bytes, from one input of scalars of `size` bytes.
    pub fn vectors(size: u32) -> Self {
        Self { len: 16 / size, inputs: [Some(Alignment::Vector), None, None, None] }
    }

    /// Four elements along `axis`, loaded one by one, unless those are too many bytes.
    pub fn scattered(axis: &Axis, input_bytes: [u32; MAX_INPUTS]) -> Self {
        let inputs =
            std::array::from_fn(|n| (axis.strides[n] != 0).then_some(Alignment::Scattered));
        let runs = Self { len: 4, inputs };
        if runs.bytes(input_bytes) <= MAX_RUN_BYTES { runs } else { Self::SINGLE }
    }

    /// Whether these are [`Runs::vectors`].
    pub fn are_vectors(self) -> bool {
        self.inputs[0] == Some(Alignment::Vector)
    }

    /// The shortest runs along `axis` that fill whole words of every input. They are single unless
    /// each input lies side by side along it, or is repeated.
    ///
    /// A run starts a whole number of runs along `axis`, and of steps along the `others`, from `origin`.
    pub fn along<'a>(
        axis: &Axis,
        others: impl Iterator<Item = &'a Axis> + Clone,
        origin: &Point,
        input_bytes: [u32; MAX_INPUTS],
    ) -> Self {
        let mut runs = Self::SINGLE;
        for (n, size) in input_bytes.into_iter().enumerate().filter(|&(n, _)| axis.strides[n] != 0)
        {
            if axis.strides[n] != size.into() {
                return Self::SINGLE;
            }
            let steps = others.clone().filter(|other| other.len > 1);
            let starts = steps.fold(origin[n], |starts, other| starts | other.strides[n] as u64);
            runs.inputs[n] = Some(if starts % 4 == 0 { Alignment::Word } else { Alignment::Byte });
            runs.len = runs.len.max(4 >> size.trailing_zeros().min(2));
        }
        if runs.len > 1 && runs.bytes(input_bytes) <= MAX_RUN_BYTES { runs } else { Self::SINGLE }
    }

    /// The shortest runs along the one reduced axis of `space` that fill whole words of its output, and
    /// of each input that lies side by side there. They start where an element of the output starts a word.
    pub(crate) fn filling(
        space: &Space,
        input_bytes: [u32; MAX_INPUTS],
        output_bytes: u32,
    ) -> Self {
        let (row, filling) = (&space.reduced[0], |size: u32| 4 >> size.trailing_zeros().min(2));
        let starts_on_words = |n: usize| {
            let steps = space.kept.iter().filter(|axis| axis.len > 1);
            steps.fold(space.origin[n], |starts, axis| starts | axis.strides[n] as u64) % 4 == 0
        };
        let mut runs = Self { len: filling(output_bytes), ..Self::SINGLE };
        for (n, size) in input_bytes.into_iter().enumerate().filter(|&(n, _)| row.strides[n] != 0) {
            runs.inputs[n] = Some(Alignment::Scattered);
            if row.strides[n] == size.into() {
                let is_aligned =
                    size.is_multiple_of(4) || (starts_on_words(n) && starts_on_words(OUTPUT));
                runs.inputs[n] = Some(if is_aligned { Alignment::Word } else { Alignment::Byte });
                runs.len = runs.len.max(filling(size));
            }
        }
        let bytes = runs.bytes(input_bytes).max(runs.len * output_bytes);
        if runs.len > 1 && bytes <= MAX_RUN_BYTES { runs } else { Self::SINGLE }
    }

    /// The bytes in a run, over all inputs.
    pub fn bytes(self, input_bytes: [u32; MAX_INPUTS]) -> u32 {
        let bytes = |(alignment, size): (Option<_>, u32)| size * alignment.map_or(1, |_| self.len);
        self.inputs.into_iter().zip(input_bytes).map(bytes).sum()
    }

    /// The bundles of four runs that an invocation should load at once: 1, 2 or 4.
    pub fn depth(self, input_bytes: [u32; MAX_INPUTS]) -> u32 {
        match self.len {
            1 => Self::SINGLE_DEPTH,
            _ => 1 << (TURN_BYTES / (4 * self.bytes(input_bytes))).clamp(1, 4).ilog2(),
        }
    }
}
