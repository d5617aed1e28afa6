//! What the kernels on `lib/earlier_tiles.wgsl` share: their settings, and their board.

mod planner;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use planner::{Held, Kernel, Planner, Tiling};
use wycl_engine::internal::{
    Limits, RawSource, Reading, Runs, Spec, Tuning, declare_look_back, declare_walk, with_look_back,
};
use wycl_runtime::internal::{
    Arguments, Binding, Job, Params, Pipeline, RawView, Runtime, Scope, Shader, Words,
};
use wycl_runtime::{Element, Error, Queue, Result};

use crate::scan::declare_lanes;

/// Turns a limit that only the kernel of one pass exceeds, such as that on its buffers, into a cause for other kernels.
pub(crate) fn unless_too_large<T>(made: Result<T>) -> Result<Option<T>> {
    match made {
        Err(Error::LimitExceeded { .. }) => Ok(None),
        made => made.map(Some),
    }
}

impl Planner {
    /// For a queue that looks back, and an operator that is short enough to be written out for a whole share. Where loops are cut short, a missing tile must have none of a user's.
    pub(crate) fn of(source: &RawSource, operator: Option<&Spec>) -> Option<Self> {
        let (queue, tuning) = (&source.queue, Tuning::of(&source.queue).look_back?);
        let may_loop = source.has_rationed_loops()
            || operator.is_some_and(|own| own.has_loops && queue.cuts_loops());
        let is_cheap = operator.is_none_or(|own| own.cost() <= tuning.most_cost);
        (is_cheap && !may_loop).then(|| Self { limits: Limits::of(queue), tuning })
    }

    /// Appends the clearing of a board, and then the kernel.
    pub(crate) fn dispatch(
        &self,
        job: &mut Job,
        pipeline: Arc<Pipeline>,
        tiling: Tiling,
        params: Params,
        mut arguments: Arguments,
    ) -> Result<()> {
        let board = job.scratch(u32::element_type(), tiling.board_words().next_multiple_of(4))?;
        // A lone tile reads nothing.
        if tiling.tiles > 1 {
            job.clear(&board)?;
        }
        arguments.bind("board", board.covering());
        job.dispatch(
            pipeline,
            &with_look_back(params, &self.tuning, tiling.tiles, self.tuning.patience),
            arguments,
        )
    }
}

impl Kernel {
    pub(crate) fn declare(self, queue: &Queue, scope: &mut Scope<'_>) {
        declare_look_back(queue, scope);
        scope.set("TILE_LEVELS", self.levels);
        scope.set("WINDOW", self.window);
        scope.set("TOTAL_WORDS", self.total_words);
        scope.set("NODE_WORDS", self.node_words);
        scope.set("UNROLLS", true);
    }

    /// The same for a kernel on `lib/held_runs.wgsl`, with its source and its operator.
    pub(crate) fn declare_held(
        self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        (source, runs): (&RawSource, Runs),
        (operator, nests): (&Spec, bool),
    ) -> Result<()> {
        self.declare(&source.queue, scope);
        declare_walk(shader, scope, source, operator, Reading { runs, ..Reading::PLAIN })?;
        declare_lanes(shader, scope, operator, [self.group_size, 1], nests)?;
        scope.set("RUNS", self.runs);
        scope.set("HAS_HEADS", false);

        // A total's words are found by storing it to a private array.
        let words = Shader::in_kernel("total_words");
        let load = shader.loader(&words, Words::Plain, &operator.accumulator);
        let store = shader.storer(&words, Words::Plain, &operator.accumulator);
        scope.push(format!(
            "var<private> total_words: TotalWords;\n\
             fn to_words(total: Total) -> TotalWords {{ {store}(0u, total.acc); return total_words; }}\n\
             fn from_words(words: TotalWords) -> Total {{ total_words = words; return Total({load}(0u), false); }}"
        ));
        Ok(())
    }
}

/// The binding of a flat output that is not empty, with its address and its stride, if one binding holds it.
pub(crate) fn place_output(limits: &Limits, output: &RawView) -> Option<(Binding, [u32; 2])> {
    let (span, layout) = (output.layout.span(output.element.size), &output.layout);
    let binding = (span.end - span.start <= limits.binding_bytes)
        .then(|| Binding::covering(&output.storage, span))?;
    let places = [binding.local(layout.offset), *layout.strides.first()? as u32];
    Some((binding, places))
}
