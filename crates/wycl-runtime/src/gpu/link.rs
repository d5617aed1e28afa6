//! Has the driver compile a job's new pipelines side by side. A shader is checked when a call asks for it, so that a mistake
//! comes from that call. It is *linked*, which takes far longer, only once its job is whole.

use std::sync::{Arc, Mutex, OnceLock};

use super::{Context, Pipeline, lock};
use crate::Result;
use crate::backend::{Api, Handle};
use crate::origin::{Mistake, Origin};

/// As much as a main thread has on Linux.
pub(crate) const COMPILER_STACK_BYTES: usize = 8 << 20;

pub(super) struct Link {
    /// Until it is linked.
    module: Mutex<Option<Handle>>,
    linked: OnceLock<Result<Handle>>,
}

impl Link {
    pub(super) fn of(module: Handle) -> Self {
        Self { module: Mutex::new(Some(module)), linked: OnceLock::new() }
    }

    pub(super) fn handle(&self) -> Option<&Handle> {
        self.linked.get()?.as_ref().ok()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.linked.get().is_some_and(Result::is_err)
    }
}

impl Context {
    /// If another thread is linking `pipeline`, this waits for that.
    pub(super) fn link(&self, Pipeline { link, interface, .. }: &Pipeline) -> Result<()> {
        let linked = link.linked.get_or_init(|| {
            let module = lock(&link.module).take().expect("it is linked once");
            let made = self.guarded(|backend| backend.link(&module, &interface.buffers));
            made.map(|(handle, _)| handle).map_err(|error| self.device.compiler.explain(error))
        });
        linked.as_ref().map(drop).map_err(Clone::clone)
    }

    /// Of several errors it gives the first in the job's order, whichever is found first.
    pub(super) fn link_side_by_side(
        &self,
        pipelines: &[(Arc<Pipeline>, Option<Origin>)],
    ) -> Result<()> {
        let threads = match self.device.api {
            // It has one context.
            Api::Gl => 1,
            _ if pipelines.len() == 1 => 1,
            _ => std::thread::available_parallelism().map_or(1, usize::from).min(pipelines.len()),
        };
        let waiting = Mutex::new(pipelines.iter());
        let work = || {
            for (pipeline, _) in std::iter::from_fn(|| lock(&waiting).next()) {
                let _ = self.link(pipeline);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If one cannot start, the others do its share.
                let helper = std::thread::Builder::new()
                    .name("wycl-link".into())
                    .stack_size(COMPILER_STACK_BYTES);
                drop(helper.spawn_scoped(scope, work));
            }
            work();
        });
        let outcome = |(pipeline, origin): &(Arc<Pipeline>, _)| {
            self.link(pipeline).map_err(|error| Mistake(error, *origin))
        };
        Ok(pipelines.iter().try_for_each(outcome)?)
    }
}
