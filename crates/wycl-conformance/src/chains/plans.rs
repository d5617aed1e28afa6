//! The steps that use a chain's plans: they run again, get new constants, are joined and are recorded.

use wycl::Plan;

use super::chain::Chain;
use super::dice::Dice;
use super::model::{Call, Faults};
use super::owner::{Encoder, encoder};
use super::theme::Form;
use super::verbs::WRITE;
use crate::harness::Checked;

/// Joins of joins would otherwise double without end.
const MAX_CALLS: usize = 6;

#[derive(Clone)]
pub(super) struct Prepared {
    pub(super) plan: Plan,
    pub(super) calls: Vec<Call>,
}

/// An encoder that waits to be submitted, and the calls in it.
pub(super) struct Recording {
    name: String,
    encoder: Box<dyn Encoder>,
    calls: Vec<Call>,
}

impl Chain<'_> {
    pub(super) fn use_plans(&mut self) -> Checked {
        if self.draw.rng.bool() {
            self.call(Form { draw: WRITE, style: 0 })?;
        }
        let count = self.draw.rng.pick(&[1, 1, 2, 3]);
        let mut chosen = Vec::new();
        for _ in 0..count {
            chosen.extend(self.draw.late((0..self.plans.len()).collect()));
        }
        if self.draw.rng.bool() {
            self.set_constant(chosen[0])?;
        }
        let calls: Vec<_> = chosen.iter().flat_map(|&n| self.plans[n].calls.clone()).collect();
        let names = chosen.iter().map(|n| format!("p{n}")).collect::<Vec<_>>().join(", ");
        let plans: Vec<_> = chosen.iter().map(|&n| self.plans[n].plan.clone()).collect();
        match self.draw.rng.u32(..6) {
            0 if calls.len() <= MAX_CALLS => {
                self.note(format!("p{} = join {names}", self.plans.len()));
                self.plans.push(Prepared { plan: self.memory.queue.join(&plans)?, calls });
            }
            1..5 if self.theme.limits.is_none() => {
                self.record(&names, &plans, calls)?;
                while !self.recordings.is_empty() && self.draw.one_in(2) {
                    self.submit_or_drop();
                }
            }
            _ => {
                if let Some(faults) = self.apply(&calls) {
                    self.note(format!("run {names}"));
                    self.expect_event(self.memory.queue.run(&plans)?, faults);
                }
            }
        }
        Ok(())
    }

    fn set_constant(&mut self, n: usize) -> Checked {
        let (value, Prepared { plan, calls }) = (self.draw.any_constant(), &mut self.plans[n]);
        if calls.iter().any(|call| call.constant.is_some()) {
            calls.iter_mut().flat_map(|call| &mut call.constant).for_each(|c| *c = value);
            plan.set_constant("c", value)?;
            self.note(format!("set c = {value} in p{n}"));
        }
        Ok(())
    }

    /// Makes all of `calls` on the model, or none if a result might be rounded.
    fn apply(&mut self, calls: &[Call]) -> Option<Faults> {
        let mut model = self.draw.model.clone();
        let faults = calls
            .iter()
            .try_fold(Faults::default(), |all, call| Some(all.or(model.apply(call)?.1)))?;
        self.draw.model = model;
        Some(faults)
    }

    fn record(&mut self, names: &str, plans: &[Plan], calls: Vec<Call>) -> Checked {
        let open = if self.draw.one_in(3) { self.recordings.pop() } else { None };
        let mut recording = open.unwrap_or_else(|| Recording {
            name: format!("e{}", self.coverage.steps),
            encoder: encoder(&self.memory.queue),
            calls: Vec::new(),
        });
        self.note(format!("record {names} into {}", recording.name));
        plans.iter().try_for_each(|plan| recording.encoder.record(plan))?;
        recording.calls.extend(calls);
        self.recordings.push(recording);
        Ok(())
    }

    fn submit_or_drop(&mut self) {
        let Recording { name, encoder, calls } =
            self.recordings.remove(self.draw.rng.within(..self.recordings.len()));
        if self.draw.one_in(5) || self.apply(&calls).is_none() {
            self.note(format!("drop {name}"));
        } else {
            self.note(format!("submit {name}"));
            encoder.submit(&self.memory.queue);
        }
    }
}
