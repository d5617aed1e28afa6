//! Reductions of a whole source, or along axes.

use wycl_runtime::Result;
use wycl_runtime::internal::{Binding, Dispatch, Job, Layout, Params, RawBuffer, RawView, Runtime};

use super::kernels::{assemble, with_space};
use super::{Request, Source, index_strides};
use crate::operator::Spec;
use crate::planner::{
    Axis, INDEX, Kernel, Limits, OUTPUT, POSITION, Pass, Pattern, Planner, Space, Tuning,
};

impl Request {
    /// The request as a box of points, writing to an output with this layout.
    pub(super) fn space(&self, output: &Layout) -> Result<Space> {
        let Source { shape, views, .. } = &self.source;
        let is_reduced = self.grouping.reduced_axes(shape.len())?;
        let index = self.index_strides.clone().unwrap_or_else(|| index_strides(shape, &is_reduced));
        let position = index_strides(shape, &vec![self.source.uses_index(); shape.len()]);

        let mut space = Space { origin: Default::default(), kept: vec![], reduced: vec![] };
        views.iter().enumerate().for_each(|(n, view)| space.origin[n] = view.layout.offset);
        (space.origin[INDEX], space.origin[OUTPUT]) = (self.first_index, output.offset);
        for (at, &len) in shape.iter().enumerate() {
            let mut axis = Axis { len, ..Axis::default() };
            views
                .iter()
                .enumerate()
                .for_each(|(n, view)| axis.strides[n] = view.layout.strides[at]);
            axis.strides[POSITION] = position[at];
            if is_reduced[at] {
                axis.strides[INDEX] = if self.operator.uses_index { index[at] } else { 0 };
                space.reduced.push(axis);
            } else {
                axis.strides[OUTPUT] =
                    output.strides[if self.keepdims { at } else { space.kept.len() }];
                space.kept.push(axis);
            }
        }
        Ok(space)
    }

    /// The memory pattern and the workgroups of each pass, for tests that must reach a kernel.
    pub fn passes(&self) -> Result<Vec<(Pattern, u64)>> {
        let output = Layout::dense(
            &self.output_shape()?,
            Default::default(),
            self.operator.output.size.into(),
        );
        let (limits, tuning) = (&Limits::of(&self.source.queue), &Tuning::of(&self.source.queue));
        let schedule = Planner { limits, tuning }
            .plan(self.space(&output)?, &self.source.load(&self.operator))?;
        Ok(schedule
            .passes
            .iter()
            .map(|Pass { division, .. }| (division.pattern(), division.groups))
            .collect())
    }

    pub(super) fn encode_axes(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let queue = &self.source.queue;
        let (limits, tuning) = (&Limits::of(queue), &Tuning::of(queue));
        let (planner, load) = (Planner { limits, tuning }, self.source.load(&self.operator));
        let schedule = planner.plan(self.space(&output.layout)?, &load)?;

        let scratch = schedule
            .scratch_lens
            .iter()
            .map(|&len| job.scratch(self.operator.accumulator.clone(), len));
        let scratch: Vec<RawBuffer> = scratch.collect::<Result<_>>()?;
        let merging = (!scratch.is_empty()).then(|| self.operator.merging());
        for pass in &schedule.passes {
            let target = if pass.finishes { &output.storage } else { &scratch[pass.level].storage };
            let partials =
                pass.level.checked_sub(1).map(|level| Source::from(scratch[level].flat()));
            let (source, operator) =
                partials.as_ref().zip(merging.as_ref()).unwrap_or((&self.source, &self.operator));
            let (mut bindings, mut constants) = source.bind(&pass.space)?;
            operator.append_constants(&mut constants);
            let (lowest, highest) = pass.space.bounds(OUTPUT);
            let size = if pass.finishes { operator.output.size } else { operator.accumulator.size };
            let end = highest + (pass.division.pieces - 1) * pass.piece_stride + u64::from(size);
            bindings.push(Binding::covering(target, lowest..end));

            let params = params(pass, source, &bindings);
            let kernel = pass.division.kernel;
            let pipeline = queue.pipeline((kernel, source, operator), &params, |shader| {
                // A longer buffer would need the merging pass, and no new length should compile.
                if pass.level == 0
                    && pass.space.kept.is_empty()
                    && matches!(kernel, Kernel::Rows { .. })
                {
                    assemble(shader, kernel, source, operator)?;
                    return compile_merging(
                        operator,
                        planner.row_kernel(&load.merging(), true),
                        output,
                        &params,
                    );
                }
                assemble(shader, kernel, source, operator)
            })?;
            job.dispatch(Dispatch { pipeline, params, constants, bindings });
        }
        Ok(())
    }
}

fn compile_merging(operator: &Spec, kernel: Kernel, like: &RawView, params: &Params) -> Result<()> {
    let source = Source::from(RawView { element: operator.accumulator.clone(), ..like.clone() });
    let merging = operator.merging();
    like.queue
        .pipeline((kernel, &source, &merging), params, |shader| {
            assemble(shader, kernel, &source, &merging)
        })
        .map(drop)
}

/// The last of `bindings` is the output's.
fn params(pass: &Pass, source: &Source, bindings: &[Binding]) -> Params {
    let Pass { space, division, .. } = pass;
    let params = Params::new(division.groups, source.queue.capabilities().max_groups)
        .word("finishes", pass.finishes.into())
        .word("len", space.elements_each() as u32)
        .word("pieces", division.pieces as u32)
        .word("piece_len", division.piece_len as u32)
        .word("piece_stride", pass.piece_stride as u32);
    let teams = division.teams;
    let params = match division.kernel {
        Kernel::Rows { .. } => params,
        Kernel::Tiny { .. } => params.word("results", space.outputs() as u32),
        Kernel::Blocks { .. } => params
            .word("results", space.outputs() as u32)
            .word("blocks", (division.groups / division.pieces) as u32)
            .word("width", teams.width as u32)
            .word("lanes", teams.lanes as u32)
            .word("lanes_first", teams.lanes_first.into())
            .word("team_gap", teams.team_gap as u32)
            .word("batch_gap", teams.batch_gap as u32)
            .word("lane_gap", teams.lane_gap as u32)
            .word("step_gap", teams.step_gap as u32)
            .word("lane_reach", (division.piece_len / teams.lanes * teams.step_gap) as u32),
    };
    with_space(params, space, &bindings[..source.views.len()], &bindings[bindings.len() - 1])
}
