//! Reorders the steps of several plans, for the same results and fewer barriers. Each step goes right
//! after the last one that it conflicts with, so that the plans' first passes run side by side.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::work::{Step, Work};

/// The numbers of some steps, in the order in which they should run.
pub(crate) struct Schedule(Vec<usize>);

impl Schedule {
    /// For the steps of `works`, numbered through all of them.
    pub(crate) fn of_works<'a>(works: impl Iterator<Item = &'a Work>) -> Self {
        Self::of(&mut works.flat_map(|work| &work.steps))
    }

    fn of(steps: &mut dyn Iterator<Item = &Step>) -> Self {
        // For each buffer, the level of its last write and of its last use.
        let mut latest = HashMap::<u64, (usize, usize), FixedState>::default();
        let mut levels: Vec<Vec<usize>> = Vec::new();
        for (number, step) in steps.enumerate() {
            let blocked_until = step.uses.iter().map(|(memory, writes)| {
                let (write, any_use) = latest.get(&memory.id).copied().unwrap_or_default();
                if *writes { any_use } else { write }
            });
            let level = blocked_until.max().unwrap_or(0) + 1;
            for (memory, writes) in &step.uses {
                let (write, any_use) = latest.entry(memory.id).or_default();
                *any_use = (*any_use).max(level);
                *write = if *writes { level } else { *write };
            }
            levels.resize(levels.len().max(level), Vec::new());
            levels[level - 1].push(number);
        }
        Self(levels.concat())
    }

    pub(super) fn apply(&self, steps: &mut Vec<&Step>) {
        *steps = self.0.iter().map(|&number| steps[number]).collect();
    }
}

pub(super) fn reorder(steps: &mut Vec<&Step>) {
    Schedule::of(&mut steps.iter().copied()).apply(steps);
}
