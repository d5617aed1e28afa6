//! Adds work to the queue.

use std::sync::atomic::Ordering;

use super::Work;
use super::batch::{Appended, Due, Mapping};
use super::schedule::reorder;
use crate::backend::Command;
use crate::error::check_limit;
use crate::{Event, Queue, Result};

impl Queue {
    /// Runs `works` in order, as one call.
    pub(crate) fn run_works(&self, works: &[&Work], mappings: Vec<Mapping>) -> Result<Event> {
        let context = &**self.context;
        context.check_alive()?;
        #[cfg(not(target_family = "wasm"))]
        self.prepare_receipts()?;
        let mut commands = works.iter().flat_map(|work| &work.steps).map(|step| &step.command);
        let is_timed = context.is_profiling()
            && commands.any(|command| matches!(command, Command::Dispatch { .. }))
            && works.iter().all(|work| work.steps.iter().all(|step| step.uniforms.is_none()));
        let timer = is_timed.then(|| context.create_timer()).transpose()?;
        // A browser may yet find work invalid, and would then drop all that shares its submission.
        let is_dubious = works.iter().any(|work| !work.verdict.has_passed());
        // Its owner may have destroyed such memory, and may use it next.
        let mut uses = works.iter().flat_map(|work| &work.steps).flat_map(|step| &step.uses);
        let is_exposed = context.knows_what_is_lent()
            && uses.any(|(memory, _)| memory.is_lent.load(Ordering::Relaxed));
        let is_alone = is_dubious || is_timed || is_exposed;

        let order = context.order.take();
        let takes_notes = works.iter().any(|work| work.reports)
            || (works.iter().any(|work| work.notes > 0) && context.is_in_doubt());
        let calls: Vec<_> = works.iter().map(|work| work.call(takes_notes)).collect();
        let notes = calls.iter().map(|call| call.notes as u64).sum();
        check_limit("checks and lengths in one run of plans", notes, context.max_notes())?;
        let trays = calls.iter().filter(|call| call.has_tray).count() as u64;
        if is_dubious && context.journal().recorded.waiting() > 0 {
            context.submit_to_empty_log()?;
        } else if is_alone || !context.has_room_in_log(trays, notes) {
            context.flush()?;
        }
        let mut steps: Vec<_> = works.iter().flat_map(|work| work.steps(takes_notes)).collect();
        if works.len() > 1 {
            reorder(&mut steps);
        }
        let Appended { ticket, calls, due } =
            context.append(works, &steps, calls, mappings, timer.clone());
        let is_urgent = is_alone || works.iter().any(|work| work.is_urgent);
        context.send_in_time(if is_urgent { Due::Now } else { due }, &ticket, &calls)?;
        drop(order);

        let gpu_time = timer.map(|timer| self.gpu_time(timer, &ticket));
        Ok(Event { queue: self.clone(), ticket, calls, gpu_time })
    }
}
