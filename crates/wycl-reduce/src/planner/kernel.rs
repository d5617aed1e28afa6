//! Picks a kernel for one box.

use std::ops::Range;

use wycl_engine::internal::{Axis, MAX_INPUTS, POSITION, Reading, Runs, Space, Unrolling, volume};

use super::{Load, Planner};

/// The longest serial chain of additions, which bounds a float sum's error.
pub(super) const MAX_CHAIN: u64 = 1024;
pub(super) const CACHE_LINE_BYTES: u64 = 128;
/// Fewer results do not repay a pipeline of their own.
const MIN_TINY_RESULTS: u64 = 1024;
/// Wider results are few enough stores by themselves.
const MAX_RUN_OUTPUT_BYTES: u32 = 6;

/// How the reduced elements lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pattern {
    /// Workgroups share one row.
    LongRows,
    /// A workgroup takes many rows.
    ShortRows,
    /// An invocation takes several whole results of up to four elements.
    Tiny,
    /// Adjacent memory belongs to different outputs.
    Columns,
    /// The same, where a word holds elements of several outputs.
    NarrowColumns,
    /// Several reduced axes are walked at once.
    Strided,
}

/// All that a kernel's shader depends on, apart from the source and the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub(crate) form: Form,
    pub(crate) group_size: u32,
    pub(crate) reading: Reading,
    /// Whether it writes four narrow results together.
    pub(crate) writes_runs: bool,
}

/// A file in `shaders/reduce`, and its own settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Rows { share: u32, bin_copies: u32 },
    Blocks { batch: u32 },
    Columns { has_turns: bool },
    Tiny { len: u32 },
}

/// How a box's work is divided among workgroups and invocations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Division {
    pub(crate) kernel: Kernel,
    pub(crate) groups: u64,
    /// The parts into which each result's elements are cut, one for each workgroup.
    pub(crate) pieces: u64,
    pub(crate) piece_len: u64,
    /// The axis along which runs lie. For [`Form::Columns`] it is a whole band.
    pub(crate) run_axis: Axis,
    /// Used by [`Form::Blocks`] and [`Form::Columns`].
    pub(crate) teams: Teams,
}

/// The parameters of these names in `lib/block.wgsl`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Teams {
    pub(crate) count: u64,
    pub(crate) lanes: u64,
    pub(crate) lanes_first: bool,
    pub(crate) lane_gap: u64,
    pub(crate) run_gap: u64,
    pub(crate) lane_reach: u64,
}

/// A box as its kernel sees it.
pub(super) struct Work<'a> {
    pub(super) load: &'a Load,
    space: &'a Space,
    /// The axes that number the results, and those that number each one's elements.
    outer: Vec<Axis>,
    pub(super) inner: &'a [Axis],
}

impl Kernel {
    /// A kernel with bins leaves `finish` to a later pass: inline, it costs the loop its registers.
    pub(crate) fn has_bins(self) -> bool {
        matches!(self.form, Form::Rows { bin_copies: 1.., .. })
    }
}

impl Division {
    pub(crate) fn pattern(&self) -> Pattern {
        match self.kernel.form {
            Form::Rows { .. } => Pattern::LongRows,
            Form::Tiny { .. } => Pattern::Tiny,
            Form::Columns { .. } => Pattern::NarrowColumns,
            Form::Blocks { .. } if self.kernel.reading.inner_axes > 1 => Pattern::Strided,
            Form::Blocks { .. } if self.teams.lanes_first => Pattern::ShortRows,
            Form::Blocks { .. } => Pattern::Columns,
        }
    }
}

impl<'a> Work<'a> {
    pub(super) fn new(space: &'a Space, inner: &Range<usize>, load: &'a Load) -> Self {
        Self { load, space, outer: space.outer(inner), inner: &space.reduced[inner.clone()] }
    }

    pub(super) fn results(&self) -> u64 {
        volume(&self.outer)
    }

    pub(super) fn len(&self) -> u64 {
        volume(self.inner)
    }

    /// Whether the elements of one result lie closer together than neighbouring results do.
    pub(super) fn is_rows(&self) -> bool {
        let finest = self.outer.iter().filter(|axis| axis.len > 1).map(Axis::coarseness).min();
        finest.is_none_or(|outer| self.inner.last().is_some_and(|axis| axis.coarseness() <= outer))
    }

    /// The fastest inner axis. Fewer than two elements count as adjacent, so that no length
    /// has a kernel of its own.
    pub(super) fn row(&self) -> Axis {
        let mut row = self.inner.last().copied().unwrap_or_default();
        if self.len() <= 1 {
            row.strides[..MAX_INPUTS].copy_from_slice(&self.load.input_bytes.map(i64::from));
        }
        row
    }

    /// The runs along [`Work::row`], none of which crosses from one row to the next.
    pub(super) fn row_runs(&self) -> Runs {
        let (row, slower) = (self.row(), &self.inner[..self.inner.len().saturating_sub(1)]);
        let others = self.outer.iter().chain(slower);
        let mut runs = Runs::along(&row, others, &self.space.origin, self.load.input_bytes);
        if self.load.texture_width.is_some() && !slower.is_empty() {
            runs = Runs::scattered(&row, self.load.input_bytes);
        }
        if slower.is_empty() || row.len.is_multiple_of(runs.len.into()) {
            runs
        } else {
            Runs::SINGLE
        }
    }

    /// Runs of 16 bytes along [`Work::row`], if every row is whole ones and starts on such a boundary.
    pub(super) fn row_vectors(&self) -> Option<Runs> {
        let (row, size) = (self.row(), self.load.input_bytes[0]);
        let slower = self.outer.iter().chain(self.inner.iter().rev().skip(1));
        let starts = slower.fold(self.space.origin[0], |all, axis| all | axis.strides[0] as u64);
        let are_whole = (starts | (row.len * u64::from(size))).is_multiple_of(16);
        (self.load.is_packed && row.strides[0] == size.into() && are_whole)
            .then(|| Runs::vectors(size))
    }

    /// As one axis, the fastest outer axes along which results' elements follow each other evenly,
    /// and the runs along it.
    pub(super) fn band(&self) -> (Axis, Runs) {
        let mut outer = self.outer.iter().rev().filter(|axis| axis.len > 1).peekable();
        let mut band = outer.next().copied().unwrap_or(Axis { len: 1, ..Axis::default() });
        let continues = |band: Axis, next: &Axis| {
            let follows =
                |n: usize| next.strides[n] == band.strides[n].saturating_mul(band.len as i64);
            (0..MAX_INPUTS).chain([POSITION]).all(follows)
        };
        while let Some(next) = outer.next_if(|next| continues(band, next)) {
            band.len *= next.len;
        }
        (
            band,
            Runs::along(&band, outer.chain(self.inner), &self.space.origin, self.load.input_bytes),
        )
    }
}

pub(super) fn power_of_two_below(n: u64) -> u64 {
    1 << n.max(1).ilog2()
}

impl Planner<'_> {
    /// The largest workgroup whose `memory` fits.
    pub(super) fn group_size(&self, memory: impl Fn(u32) -> u32) -> u32 {
        let mut size =
            power_of_two_below(self.tuning.group_size.min(self.limits.group_size).into()) as u32;
        while size > 1 && memory(size) > self.limits.local_bytes {
            size /= 2;
        }
        size
    }

    /// The largest workgroup whose tree fits, with `slots` for each invocation. A lone invocation
    /// needs no tree but leaves more partials, which is harmless only where those `are_few`.
    pub(super) fn tree_group_size(&self, load: &Load, slots: u32, are_few: bool) -> u32 {
        let is_shared = !are_few || load.slot_bytes <= self.tuning.max_shared_bytes;
        if is_shared { self.group_size(|size| load.tree_bytes(size * slots)) } else { 1 }
    }

    pub(super) fn unrolls_everywhere(&self, load: &Load) -> bool {
        self.tuning.unrolling == Unrolling::Everywhere && load.is_light()
    }

    /// The depth for an operator that is not unrolled.
    pub(super) fn least_depth(&self, load: &Load) -> u32 {
        (self.tuning.unrolling == Unrolling::Everywhere && load.takes_bundles()).into()
    }

    pub(super) fn writes_runs(&self, load: &Load) -> bool {
        self.unrolls_everywhere(load)
            && load.limited.is_none()
            && !load.output_bytes.is_multiple_of(4)
            && load.output_bytes <= MAX_RUN_OUTPUT_BYTES
    }

    /// The most elements for one invocation. The other half of the trips is for trees and `finish`.
    pub(super) fn max_share(&self, load: &Load) -> u64 {
        self.limits.loop_trips / 2 / load.trips_per_element()
    }

    pub(super) fn divide(&self, space: &Space, inner: &Range<usize>, load: &Load) -> Division {
        let work = Work::new(space, inner, load);
        let (results, len) = (work.results(), work.len());
        let run_len = if self.unrolls_blocks(&work) { work.row_runs().len } else { 1 };
        let mut long_len = self.tuning.long_row_share * u64::from(self.group_size(|_| 0) * run_len);
        // Enough rows fill the device without a whole workgroup, and its tree, for each. Only a
        // workgroup loads narrow elements 16 bytes at a time wherever they start.
        let is_light = self.unrolls_everywhere(load) && load.bins.is_none();
        if results >= self.tuning.row_groups && is_light && run_len == 1 {
            long_len *= 2;
        }
        let is_long = len >= long_len;
        if work.inner.len() <= 1 && work.is_rows() && (is_long || results == 1) {
            return self.divide_rows(&work);
        }
        // Results that share an invocation or a word must be equally long, and all be written.
        if load.limited.is_some() {
            return self.divide_blocks(&work);
        }
        let is_tiny = work.inner.len() <= 1
            && (1..=4).contains(&len)
            && results >= MIN_TINY_RESULTS
            && self.tuning.unrolling >= Unrolling::Sparing
            && load.is_light();
        // With so few rows, runs across the results gain only for bytes that are written as runs too.
        let gains = !is_tiny || (self.writes_runs(load) && load.value_bytes == 1);
        let columns = self.divide_columns(&work).filter(|_| gains);
        match columns {
            Some(division) => division,
            None if is_tiny => self.divide_tiny(&work),
            None => self.divide_blocks(&work),
        }
    }

    fn divide_tiny(&self, work: &Work<'_>) -> Division {
        let (len, group_size, runs) = (work.len() as u32, self.group_size(|_| 0), work.row_runs());
        let is_one_run = runs.len > 1 && len.is_multiple_of(runs.len);
        let runs = if is_one_run { Runs { len, ..runs } } else { Runs::SINGLE };
        let kernel = Kernel {
            form: Form::Tiny { len },
            group_size,
            reading: Reading { runs, depth: 1, ..Reading::PLAIN },
            writes_runs: self.writes_runs(work.load),
        };
        Division {
            kernel,
            groups: work.results().div_ceil(4 * u64::from(group_size)),
            pieces: 1,
            piece_len: len.into(),
            run_axis: work.row(),
            teams: Teams::default(),
        }
    }
}
