//! Reductions of a whole source, or along axes.

use std::sync::Arc;

use wycl_engine::internal::{
    INDEX, Limits, OUTPUT, RawSource, Space, Spec, Tuning, declare_store, declare_store_run,
    declare_tree, declare_walk, index_strides, with_walk,
};
use wycl_runtime::Result;
use wycl_runtime::internal::{Binding, Job, Layout, Params, Pipeline, RawBuffer, RawView, Runtime};
use wycl_shaders::reduce as wgsl;

use super::Request;
use crate::planner::{Form, Kernel, Limited, Load, Pass, Pattern, Planner};

impl Request {
    /// The request as a box of points, writing to an output with this layout.
    pub(super) fn space(&self, output: &Layout) -> Result<Space> {
        let shape = &self.source.shape;
        let is_reduced = self.grouping.is_within(shape.len())?;
        let index =
            || self.index_strides.clone().unwrap_or_else(|| index_strides(shape, &is_reduced));
        let index = self.operator.uses_index.then(index);

        let (origin, axes) = self.source.axes();
        let mut space = Space { origin, kept: vec![], reduced: vec![] };
        (space.origin[INDEX], space.origin[OUTPUT]) = (self.first_index, output.offset);
        for (at, mut axis) in axes.into_iter().enumerate() {
            if is_reduced[at] {
                axis.strides[INDEX] = index.as_ref().map_or(0, |index| index[at]);
                space.reduced.push(axis);
            } else {
                axis.strides[OUTPUT] =
                    output.strides[if self.keepdims { at } else { space.kept.len() }];
                space.kept.push(axis);
            }
        }
        Ok(space)
    }

    fn load(&self) -> Result<Load> {
        let limited = |axis: usize| -> Result<_> {
            let is_reduced = self.grouping.is_within(self.source.shape.len())?[axis];
            Ok(if is_reduced { Limited::Reduced } else { Limited::Kept })
        };
        let limited = self.source.length.as_ref().map(|length| limited(length.axis)).transpose()?;
        let mut load = Load::of(&self.source, &self.operator);
        load.limited = limited;
        Ok(load)
    }

    /// The memory pattern and the workgroups of each pass, for tests that must reach a kernel.
    pub fn passes(&self) -> Result<Vec<(Pattern, u64)>> {
        let axes = self.source.shape.iter().zip(self.grouping.is_within(self.source.shape.len())?);
        let kept = Vec::from_iter(axes.filter(|(_, is_reduced)| !is_reduced).map(|(len, _)| *len));
        let output = Layout::dense(&kept, Default::default(), self.operator.output.size.into());
        let (limits, tuning) = (&Limits::of(&self.source.queue), &Tuning::of(&self.source.queue));
        let schedule = Planner { limits, tuning }.plan(self.space(&output)?, &self.load()?)?;
        let divisions = schedule.passes.iter().map(|pass| &pass.division);
        Ok(divisions.map(|division| (division.pattern(), division.groups)).collect())
    }

    pub(super) fn encode_axes(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let queue = &self.source.queue;
        let (limits, tuning) = (&Limits::of(queue), &Tuning::of(queue));
        let (planner, load) = (Planner { limits, tuning }, self.load()?);
        let schedule = planner.plan(self.space(&output.layout)?, &load)?;

        let scratch = schedule
            .scratch_lens
            .iter()
            .map(|&len| job.scratch(self.operator.accumulator.clone(), len));
        let scratch: Vec<RawBuffer> = scratch.collect::<Result<_>>()?;
        let skips_results = load.limited == Some(Limited::Kept);
        for pass in &schedule.passes {
            let target = if pass.finishes { &output.storage } else { &scratch[pass.level].storage };
            let partials = pass.level.checked_sub(1).map(|level| {
                let mut partials = RawSource::from(scratch[level].flat());
                partials.length = self.source.length.clone().filter(|_| skips_results);
                partials
            });
            let (source, operator) = (partials.as_ref().unwrap_or(&self.source), &self.operator);
            let kernel = pass.division.kernel;

            // A longer buffer would need the merging pass, and no new length should compile.
            let is_whole = pass.level == 0 && pass.space.kept.is_empty();
            let also = || {
                if is_whole && matches!(kernel.form, Form::Rows { .. }) {
                    let partials =
                        RawView { element: operator.accumulator.clone(), ..output.clone() };
                    let (kernel, role) =
                        (planner.merging_kernel(&load), Role { is_merging: true, skips_results });
                    pipeline(kernel, &partials.into(), operator, role, &|| Ok(()))?;
                }
                Ok(())
            };
            let role = Role { is_merging: pass.level > 0, skips_results };
            let pipeline = pipeline(kernel, source, operator, role, &also)?;

            let (lowest, highest) = pass.space.bounds(OUTPUT);
            let size = if pass.finishes { operator.output.size } else { operator.accumulator.size };
            let end = highest + (pass.division.pieces - 1) * pass.piece_stride + u64::from(size);
            let written = Binding::covering(target, lowest..end);
            let params = params(pass, source, &written);
            let mut arguments = source.arguments(&pass.space)?;
            let tallying = kernel.has_bins().then(|| operator.tallying());
            tallying.as_ref().unwrap_or(operator).append_constants(&mut arguments);
            arguments.bind("output", written);
            job.dispatch(pipeline, &params, arguments)?;
        }
        Ok(())
    }
}

/// What a pass is for.
#[derive(Clone, Copy, Hash)]
struct Role {
    /// Whether its elements are the operator's partials.
    is_merging: bool,
    /// Whether a length on the device leaves some of its results unwritten.
    skips_results: bool,
}

/// The pipeline of `kernel`. If that is new, `also` runs too.
fn pipeline(
    kernel: Kernel,
    source: &RawSource,
    operator: &Spec,
    role: Role,
    also: &dyn Fn() -> Result<()>,
) -> Result<Arc<Pipeline>> {
    let files = match kernel.form {
        Form::Rows { .. } => wgsl::ROWS,
        Form::Blocks { .. } => wgsl::BLOCKS,
        Form::Columns { .. } => wgsl::COLUMNS,
        Form::Tiny { .. } => wgsl::TINY,
    };
    source.queue.pipeline((kernel, source, operator, role), files, &|shader, scope| {
        shader.move_in_loops(Tuning::of(&source.queue).loops_over(operator.accumulator.size));
        let operator = &match (role.is_merging, kernel.has_bins()) {
            (true, _) => operator.merging(),
            (_, true) => operator.tallying(),
            _ => operator.clone(),
        };
        declare_walk(shader, scope, source, operator, kernel.reading)?;
        operator.declare(shader, scope, kernel.has_bins())?;
        declare_store(shader, scope, operator, "output");
        declare_store_run(shader, scope, operator, kernel.writes_runs);
        scope.set("GROUP_SIZE", kernel.group_size);
        scope.set("SKIPS_RESULTS", role.skips_results);
        match kernel.form {
            Form::Rows { share, bin_copies } => {
                declare_tree(shader, scope, operator, 1);
                scope.set("SHARE", share);
                scope.set("ALIGNS_RUNS", kernel.reading.runs.are_vectors());
                scope.set("BINS", if kernel.has_bins() { operator.bins } else { 0 });
                scope.set("COPIES", bin_copies);
                scope.set("ONLY_TALLIES", kernel.has_bins() && operator.only_tallies());
                if kernel.has_bins() {
                    scope.export("wycl_bin_add");
                    scope.export("wycl_bin_total");
                }
            }
            Form::Blocks { batch } => {
                declare_tree(shader, scope, operator, batch);
                scope.set("BATCH", batch);
            }
            Form::Columns { has_turns } => {
                declare_tree(shader, scope, operator, 4);
                scope.set("HAS_TURNS", has_turns);
            }
            Form::Tiny { len } => scope.set("LEN", len),
        }
        also()
    })
}

/// The parameters of every kernel, of which each takes its own.
fn params(pass: &Pass, source: &RawSource, output: &Binding) -> Params {
    let Pass { space, division, .. } = pass;
    let teams = division.teams;
    let params = Params::new(division.groups, source.queue.capabilities().max_groups);
    with_walk(params, source, space, &division.run_axis, output)
        .word("finishes", pass.finishes)
        .word("piece_stride", pass.piece_stride)
        .word("results", space.outputs())
        .word("len", space.elements_each())
        .word("pieces", division.pieces)
        .word("piece_len", division.piece_len)
        .word("first_place", output.local(space.origin[OUTPUT]))
        .word("result_stride", space.result_stride().unwrap_or(0) as u64)
        .word("blocks", division.groups / division.pieces)
        .word("count", teams.count)
        .word("lanes", teams.lanes)
        .word("count_inverse", (1 << 16) / teams.count.max(1) + 1)
        .word("lanes_first", teams.lanes_first)
        .word("lane_gap", teams.lane_gap)
        .word("run_gap", teams.run_gap)
        .word("lane_reach", teams.lane_reach)
        .word("band_len", division.run_axis.len)
}
