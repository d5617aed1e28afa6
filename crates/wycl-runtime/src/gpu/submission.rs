//! How much goes into one submission. Each costs more than a small kernel does, but systems kill one that takes long.

use super::Context;
use crate::DeviceKind;
use crate::backend::{Command, Handle};
use crate::workarounds::Workaround;

/// A copy ends a pass, and Metal allows an encoder only about 2,000 of those.
const MAX_COPIES: usize = 512;

/// What fills a batch on one class of device.
pub(super) struct Budget {
    pub(super) commands: usize,
    /// Of the memory that its calls touch.
    pub(super) bytes: u64,
    /// That its kernels visit. A broadcast makes those far more than its bytes.
    pub(super) elements: u64,
    /// The trips that a user's loop is taken to make.
    pub(super) loop_trips: u64,
}

impl Budget {
    /// Each is a millisecond or so of a fast GPU's time, beside which a submission costs little.
    const UNWATCHED: Self =
        Self { commands: 128, bytes: 4 << 30, elements: 1 << 32, loop_trips: 8 };
    /// Reasoned, not measured: a kernel of all pairs of 2^20 items gets a submission of its own, and small ones still share.
    const DISCRETE: Self = Self { loop_trips: 2048, ..Self::UNWATCHED };
    /// Reasoned, not measured: MLX commits at 40 operations or 40 MB on most of Apple's chips.
    const INTEGRATED: Self =
        Self { commands: 40, bytes: 64 << 20, elements: 1 << 24, loop_trips: 256 };
}

impl Context {
    pub(super) fn budget(&self) -> &'static Budget {
        match self.tuned_for() {
            DeviceKind::IntegratedGpu | DeviceKind::Other => &Budget::INTEGRATED,
            _ if self.needs(Workaround::Watchdog) => &Budget::DISCRETE,
            _ => &Budget::UNWATCHED,
        }
    }
}

#[derive(Default)]
pub(super) struct Submission {
    pub(super) commands: Vec<Command>,
    copies: usize,
    /// No command counts for more than the whole budget.
    elements: u64,
    /// New bytes for the shared uniform buffer, and their place.
    pub(super) uniforms: Vec<u8>,
    pub(super) uniforms_at: usize,
    pub(super) timer: Option<Handle>,
}

impl Submission {
    /// An eighth more than the budget fits, so that a long dispatch keeps the short ones that finish its call.
    pub(super) fn has_room(&self, elements: u64, budget: &Budget) -> bool {
        self.copies < MAX_COPIES
            && self.elements + elements <= budget.elements + budget.elements / 8
    }

    pub(super) fn push(&mut self, command: Command, elements: u64) {
        self.copies += usize::from(matches!(command, Command::Copy { .. }));
        self.elements += elements;
        self.commands.push(command);
    }
}

/// What a queue has given its device, for tests.
#[cfg(not(target_family = "wasm"))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Submitted {
    /// The submissions.
    pub count: u64,
    /// The copies in all of them.
    pub copies: u64,
    /// The most elements of any, as they count against its budget.
    pub most_elements: u64,
}

#[cfg(not(target_family = "wasm"))]
impl Submitted {
    pub(super) fn add(&mut self, submission: &Submission) {
        self.count += 1;
        self.copies += submission.copies as u64;
        self.most_elements = self.most_elements.max(submission.elements);
    }
}
