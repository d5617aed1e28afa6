//! The numbers that the planner works from. Nothing is timed at run time, so one call on one
//! device always adds in the same order.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

mod discrete;
mod integrated;
mod limits;
#[cfg(not(target_family = "wasm"))]
mod look_back;
mod software;
mod verbs;

pub use limits::Limits;
#[cfg(not(target_family = "wasm"))]
pub use look_back::LookBackTuning;
use verbs::{KeyedTuning, OrderTuning, RowTuning};
pub use verbs::{SortTile, WindowTuning};
use wycl_runtime::internal::{Compiler, Runtime};
use wycl_runtime::{DeviceKind, Queue};

/// Which kernels keep many loads in flight, at the price of more code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unrolling {
    /// Only that for long rows of 32-bit scalars.
    RowsOfWords,
    /// Those that read scalars along one axis, and to a lesser degree.
    Sparing,
    /// Every kernel.
    Everywhere,
}

/// What is fast on a class of device.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub order: OrderTuning,
    pub keyed: KeyedTuning,
    pub window: WindowTuning,
    pub rows: RowTuning,
    /// With none, no workgroup ever waits for another.
    #[cfg(not(target_family = "wasm"))]
    pub look_back: Option<LookBackTuning>,
    /// A pass over so many elements takes about as long as one more dispatch costs.
    pub dispatch_elements: u64,
    pub group_size: u32,
    /// The same for long rows that are read 16 bytes at a time.
    pub packed_group_size: u32,
    /// A larger accumulator gets workgroups of one invocation, and so no tree, in passes that leave
    /// few partials anyway.
    pub max_shared_bytes: u32,
    /// A reduction loads and stores an accumulator of this size by loops, and its large elements too.
    pub min_looped_bytes: u32,
    pub unrolling: Unrolling,
    /// Long rows are split until a dispatch has about this many workgroups.
    pub row_groups: u64,
    /// The same for short rows and columns.
    pub block_groups: u64,
    /// The fewest elements for which an invocation gets a workgroup of its own.
    pub min_share: u64,
    /// A long row with no more elements than this for each invocation is not cut, which spares a pass.
    pub uncut_share: u64,
    /// Rows of fewer runs for each invocation of a workgroup are short.
    pub long_row_share: u64,
    /// The most invocations that share a short row.
    pub row_lanes: u64,
    /// The most invocations that share a long column.
    pub column_lanes: u64,
    /// Rows that straddle cache lines are joined to a multiple of this, a power of two.
    pub joined_row_bytes: u64,
    /// The most copies of an operator's bins.
    pub bin_copies: u32,
    /// Elements and segment ends in a tile, for each invocation.
    pub segment_share: u64,
    /// The workgroup that scans one line.
    pub scan_group_size: u32,
    /// A scan's tile takes no more workgroup memory than this, unless its accumulators are heavy.
    pub scan_tile_bytes: u32,
    /// The columns that a workgroup scans together, where a table has so many.
    pub scan_columns: u64,
    /// Lines are scanned in one pass if they give this many workgroups.
    pub one_pass_groups: u64,
    /// Otherwise they are cut until a dispatch has about this many, and take two passes.
    pub two_pass_groups: u64,
    /// The most tiles in such a piece.
    pub two_pass_tiles: u64,
    /// Longer lines are cut until a dispatch has about this many, and their totals are scanned.
    pub scan_groups: u64,
    /// The words of bits in a selection's tile.
    pub select_words: u32,
    /// The invocations that list the elements of each such word.
    pub select_listers: u32,
    /// The same where they copy those with no list: 1, 2 or 4.
    pub select_scatterers: u32,
}

impl Tuning {
    pub fn loops_over(&self, accumulator_bytes: u32) -> bool {
        accumulator_bytes >= self.min_looped_bytes
    }

    /// Gives `queue` these numbers from now on. It is for tests and benchmarks.
    #[cfg(not(target_family = "wasm"))]
    pub fn impose_on(self, queue: &Queue) {
        if let Ok(mut imposed) = queue.imposed_tuning().write() {
            *imposed = Some(Box::new(self));
        }
    }

    pub fn of(queue: &Queue) -> Self {
        #[cfg(not(target_family = "wasm"))]
        {
            let imposed = queue.imposed_tuning().read().ok();
            if let Some(tuning) = imposed.and_then(|own| own.as_ref()?.downcast_ref().cloned()) {
                return tuning;
            }
        }
        let has_fxc = !cfg!(target_family = "wasm") && queue.compiler() == Compiler::Fxc;
        match queue.tuned_for() {
            DeviceKind::Cpu => {
                let packed_group_size =
                    queue.simd_width().clamp(4, Self::CPU.group_size).next_power_of_two();
                Self { packed_group_size, ..Self::CPU }
            }
            DeviceKind::DiscreteGpu if has_fxc => Self::FXC,
            DeviceKind::DiscreteGpu => cfg_select! {
                target_family = "wasm" => Self::GPU,
                _ => Self::DISCRETE,
            },
            _ if has_fxc => Self { unrolling: Self::FXC.unrolling, ..Self::INTEGRATED },
            _ => Self::INTEGRATED,
        }
    }
}
