//! Stores an expression's elements.

use std::cmp::Reverse;

use wycl_runtime::Result;
use wycl_runtime::internal::{
    Binding, Job, Params, RawView, Runtime, Shader, Words, check_limit, sort_few,
};

use crate::boxes::{MAX_DISPATCHES, Obstacle, boxes, cut_like};
use crate::runs::Runs;
use crate::source::RawSource;
use crate::space::{Axis, OUTPUT, Space, merge_neighbours};
use crate::tuning::{Limits, Tuning, Unrolling};
use crate::walk::with_walk;

/// What an invocation keeps in flight, as a copy does.
const TURN_BYTES: u32 = 32;
/// A larger element may be stored by a loop over its words.
const MAX_VECTOR_BYTES: u32 = 128;
/// Fewer lanes would write less than a sector of the cache at once.
const MIN_LANES: u64 = 8;

/// All that the shader depends on, apart from the source and the element.
#[derive(Clone, Copy, Hash)]
struct Kernel {
    group_size: u32,
    runs: Runs,
    depth: u32,
    /// Whether a row may start or end within a run, or has none.
    has_edges: bool,
    words: Words,
}

/// How a box's rows are shared out, in the words of `store/elements.wgsl`.
struct Division {
    lanes: u64,
    pieces: u64,
    teams: u64,
    groups: u64,
}

impl RawSource {
    /// Appends the dispatches that write the elements of this source to `output`, which it
    /// does not read.
    pub fn store(&self, job: &mut Job, output: &RawView) -> Result<()> {
        if output.layout.count() == 0 {
            return Ok(());
        }
        if self.is_fused() {
            return self.dispatch_stores(job, output);
        }
        let (source, output) = self.as_bits(output);
        source.dispatch_stores(job, &output)
    }

    fn dispatch_stores(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let (limits, element) = (Limits::of(&self.queue), &output.element);
        let space = self.rows_to(output);
        let check = |part: &Space, _| {
            part.check_reach(&limits, self.input_bytes(), element.size)?;
            // Each workgroup has at least one element.
            let is_few = part.outputs() * part.elements_each() <= limits.groups;
            let groups = || self.storing_kernel(part, &limits, output).divide(part).groups;
            if is_few || groups() <= limits.groups { Ok(()) } else { Err(Obstacle::Size) }
        };
        if check(&space, 1).is_ok() {
            return self.store_box(job, &space, &limits, output);
        }
        let largest = space.largest_box(false, &check).expect("one element fits a binding");
        let (all, most) = (axes_of(&space), axes_of(&largest));
        let cut = cut_like(&all, &most);
        check_limit("dispatches of a stored expression", cut.count(), MAX_DISPATCHES)?;

        for (origin, mut kept) in boxes(space.origin, &all, &cut) {
            let part = Space { origin, reduced: kept.split_off(kept.len() - 1), kept };
            self.store_box(job, &part, &limits, output)?;
        }
        Ok(())
    }

    fn store_box(
        &self,
        job: &mut Job,
        part: &Space,
        limits: &Limits,
        output: &RawView,
    ) -> Result<()> {
        let (kernel, element) = (self.storing_kernel(part, limits, output), &output.element);
        let pipeline = self.queue.pipeline(
            ("store", kernel, self, element),
            wycl_shaders::store::ELEMENTS,
            &|shader, scope| {
                let (words, buffer) = (kernel.words, Shader::in_kernel("output"));
                scope.set("HAS_EDGES", kernel.has_edges);
                scope.set("GROUP_SIZE", kernel.group_size);
                scope.set("INNER_AXES", 1u32);
                scope.set("RUN", kernel.runs.len);
                scope.set("DEPTH", kernel.depth);
                scope.set("OUTPUT_BYTES", element.size);
                scope.import("op_Value", shader.type_name(element));
                scope.import("OutputWord", words.item());
                if kernel.has_edges {
                    scope.import("store_element", shader.storer(&buffer, words, element));
                }
                if kernel.runs.len > 1 {
                    scope.import(
                        "store_run",
                        shader.run_storer(&buffer, words, element, kernel.runs.len),
                    );
                }
                self.declare_for(shader, scope, kernel.runs, true)
            },
        )?;
        let (Division { lanes, pieces, teams, groups }, (lowest, highest)) =
            (kernel.divide(part), part.bounds(OUTPUT));
        let written = Binding::covering(&output.storage, lowest..highest + u64::from(element.size));
        let params = Params::new(groups, self.queue.capabilities().max_groups);
        let params = with_walk(params, self, part, &part.reduced[0], &written)
            .word("len", part.elements_each())
            .word("pieces", pieces)
            .word("teams", teams)
            .word("lane_bits", lanes.ilog2());
        let mut arguments = self.arguments(part)?;
        arguments.bind("output", written);
        job.dispatch(pipeline, &params, arguments)
    }

    /// The elements in the order of the output's memory. The one reduced axis is the finest there.
    fn rows_to(&self, output: &RawView) -> Space {
        let (mut origin, mut kept) = self.axes();
        origin[OUTPUT] = output.layout.offset;
        for (axis, &stride) in
            kept.iter_mut().zip(&output.layout.strides).filter(|(axis, _)| axis.len > 1)
        {
            axis.strides[OUTPUT] = stride;
            if stride < 0 && !axis.is_limited() {
                axis.turn(&mut origin);
            }
        }
        kept.retain(|axis| axis.len > 1);
        sort_few(&mut kept, |axis| Reverse(axis.strides[OUTPUT]));
        merge_neighbours(&mut kept);
        // A lone element counts as adjacent to others, so that it has no kernel of its own.
        let row = kept.pop().unwrap_or_else(|| {
            let mut row = Axis { len: 1, ..Axis::default() };
            row.strides
                .iter_mut()
                .zip(self.input_bytes())
                .for_each(|(stride, size)| *stride = size.into());
            row.strides[OUTPUT] = output.element.size.into();
            row
        });
        Space { origin, kept, reduced: vec![row] }
    }

    fn storing_kernel(&self, space: &Space, limits: &Limits, output: &RawView) -> Kernel {
        let output_bytes = output.element.size;
        let (tuning, input_bytes, row) =
            (Tuning::of(&self.queue), self.input_bytes(), &space.reduced[0]);
        let mut runs = Runs::SINGLE;
        let goes_singly = self.has_rationed_loops();
        if row.strides[OUTPUT] == output_bytes.into() && !goes_singly {
            runs = Runs::filling(space, input_bytes, output_bytes);
        }
        let bytes = runs.bytes(input_bytes).max(runs.len * output_bytes);
        // Loops follow each other, so a few elements end sooner with an invocation for each run.
        let waits = space.outputs() * space.elements_each() <= 4 * tuning.dispatch_elements
            && self.stages().iter().any(|stage| stage.code.has_loops());
        let depth = match tuning.unrolling {
            _ if bytes > TURN_BYTES || goes_singly || waits => 1,
            // Narrow elements take more instructions, which longer turns spread further.
            Unrolling::Everywhere if runs.len > 1 && 8 * bytes <= 2 * TURN_BYTES => 8,
            _ => 4,
        };
        let starts = (space.kept.iter())
            .fold(space.origin[OUTPUT], |starts, axis| starts | axis.strides[OUTPUT] as u64);
        let has_edges = runs.len == 1
            || self.length.is_some()
            || starts % 4 > 0
            || row.len % u64::from(runs.len) > 0;
        let group_size = 1 << tuning.group_size.min(limits.group_size).ilog2();
        let are_vectors = runs.len == 1
            && output_bytes <= MAX_VECTOR_BYTES
            && (starts
                | row.strides[OUTPUT] as u64
                | u64::from(output_bytes)
                | output.storage.capacity())
            .is_multiple_of(16);
        let words = match has_edges {
            _ if are_vectors => Words::Vectors,
            true => Words::for_storing(&output.element),
            false => Words::Plain,
        };
        Kernel { group_size, runs, depth, has_edges, words }
    }
}

impl Kernel {
    fn divide(self, space: &Space) -> Division {
        let (runs, depth) =
            (space.elements_each().div_ceil(self.runs.len.into()), u64::from(self.depth));
        let wanted = runs.div_ceil(depth).max(runs.min(MIN_LANES));
        let lanes = wanted.next_power_of_two().min(self.group_size.into());
        let pieces = runs.div_ceil(depth * lanes);
        let teams = space.outputs() * pieces;
        Division { lanes, pieces, teams, groups: (teams * lanes).div_ceil(self.group_size.into()) }
    }
}

fn axes_of(space: &Space) -> Vec<Axis> {
    [&space.kept[..], &space.reduced].concat()
}
