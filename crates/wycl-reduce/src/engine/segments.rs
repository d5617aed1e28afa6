//! Reductions over segments: for each window, partition the path, fold its tiles, and join them.

use std::ops::Range;

use wycl_runtime::internal::{
    Binding, Dispatch, Job, Params, RawBuffer, RawView, Runtime, Scope, Shader, Words,
};
use wycl_runtime::{Element, Result};
use wycl_shaders::segments as wgsl;

use super::kernels::{add_tree, walking, with_space};
use super::offsets::interpret_status;
use super::{Offsets, Request, Source};
use crate::operator::Spec;
use crate::planner::{Axis, INDEX, Limits, OUTPUT, Planner, Space, Tuning, Window, Windows};

/// Offsets that one invocation checks.
const CHECKED_SHARE: u64 = 8;

/// What all windows share.
struct Segmented<'a> {
    request: &'a Request,
    offsets: &'a Offsets,
    output: &'a RawView,
    windows: &'a Windows,
    /// The whole source, with the segments as its kept axis.
    space: Space,
    /// Two accumulators that cross windows, and then each tile's first segment.
    table: Binding,
    partials: RawBuffer,
    status: Binding,
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Stage {
    Tiles,
    Join,
}

impl Request {
    pub(super) fn encode_segments(
        &self,
        job: &mut Job,
        offsets: &Offsets,
        output: &RawView,
    ) -> Result<()> {
        let (limits, tuning) = (&Limits::of(job.queue()), &Tuning::of(job.queue()));
        let mut space = self.space(&output.layout)?;
        space.kept.push(Axis { len: offsets.segments()?, ..Axis::default() });
        space.kept[0].strides[OUTPUT] = output.layout.strides[0];
        space.reduced[0].strides[INDEX] = 1;
        let load = self.source.load(&self.operator);
        let windows =
            Planner { limits, tuning }.plan_segments(&space, offsets.buffer.stride, &load)?;

        let max_tiles = windows.max_tiles();
        let table_words = u64::from(self.operator.accumulator.size / 2) + max_tiles + 1;
        let segmented = Segmented {
            request: self,
            offsets,
            output,
            windows: &windows,
            space,
            table: Binding::covering(
                &job.scratch(u32::element_type(), table_words)?.storage,
                0..4 * table_words,
            ),
            partials: job.scratch(self.operator.accumulator.clone(), 2 * max_tiles)?,
            status: job.status(interpret_status)?,
        };
        for window in windows.iter() {
            job.dispatch(segmented.partition(&window)?);
            job.dispatch(segmented.fold(&window, Stage::Tiles)?);
            job.dispatch(segmented.fold(&window, Stage::Join)?);
        }
        Ok(())
    }
}

impl Segmented<'_> {
    /// The window's offsets, and the parameters that `path.wgsl` reads.
    fn path(&self, window: &Window, groups: u64) -> (Binding, Params) {
        let RawBuffer { storage, element, offset, stride, queue, .. } = &self.offsets.buffer;
        let (first, last) =
            (offset + window.segments.start * stride, offset + window.segments.end * stride);
        let offsets = Binding::covering(storage, first..last + u64::from(element.size));
        let params = Params::new(groups, queue.capabilities().max_groups)
            .word("offsets_start", offsets.local(first))
            .word("offsets_stride", *stride as u32)
            .word("offsets_are_wide", (element.size == 8).into())
            .word("offsets_are_signed", self.offsets.signed.into())
            .word("elements", len_of(&window.elements) as u32)
            .word("segments", len_of(&window.segments) as u32)
            .word("tiles", window.tiles as u32)
            .word("tile_len", self.windows.tile_len as u32)
            .word("table_start", self.request.operator.accumulator.size / 2)
            .wide_pair("window", window.elements.start, self.request.source.shape[0]);
        (offsets, params)
    }

    fn partition(&self, window: &Window) -> Result<Dispatch> {
        let (queue, group_size) = (&self.output.queue, self.windows.tiling.group_size);
        let invocations = (window.tiles + 1).max(len_of(&window.segments) / CHECKED_SHARE);
        let groups = invocations.div_ceil(group_size.into()).min(Limits::of(queue).groups);
        let (offsets, params) = self.path(window, groups);
        let params = params.word("first_offset", window.segments.start as u32);
        let pipeline = queue.pipeline(("partition", group_size), &params, |shader| {
            let mut scope = Scope::default();
            declare_path(shader, &mut scope);
            scope.import("status", shader.bind(Words::Atomic.item(), true));
            scope.constant("GROUP_SIZE", group_size);
            scope.push(wgsl::PARTITION);
            shader.add(scope).map(drop)
        })?;
        Ok(Dispatch {
            pipeline,
            params,
            constants: vec![],
            bindings: vec![offsets, self.table.clone(), self.status.clone()],
        })
    }

    fn fold(&self, window: &Window, stage: Stage) -> Result<Dispatch> {
        let (tiles, partial_bytes) = (window.tiles, self.partials.element.size);
        let mut space = self.space.clone();
        for (axis, range) in
            [(&mut space.kept[0], &window.segments), (&mut space.reduced[0], &window.elements)]
        {
            axis.advance(&mut space.origin, range.start);
            axis.len = len_of(range);
        }
        let (source, operator, groups) = match stage {
            Stage::Tiles => (self.request.source.clone(), self.request.operator.clone(), tiles),
            Stage::Join => {
                space.origin[..OUTPUT].fill(0);
                space.reduced[0] = Axis { len: 2 * tiles, ..Axis::default() };
                space.reduced[0].strides[0] = partial_bytes.into();
                (
                    self.partials.flat().into(),
                    self.request.operator.merging(),
                    tiles.div_ceil(self.windows.tiling.group_size.into()),
                )
            }
        };
        if space.elements_each() == 0 {
            space.origin[..OUTPUT].fill(0);
        }
        if space.outputs() == 0 {
            space.origin[OUTPUT] = 0;
        }

        let (mut bindings, mut constants) = source.bind(&space)?;
        operator.append_constants(&mut constants);
        let (lowest, highest) = space.bounds(OUTPUT);
        let output = Binding::covering(
            &self.output.storage,
            lowest..highest + u64::from(operator.output.size),
        );
        let (offsets, params) = self.path(window, groups);
        let params = with_space(params, &space, &bindings[..source.views.len()], &output)
            .word("is_windowed", self.windows.cut_elements().into())
            .word("carried_in", window.number as u32 % 2 * partial_bytes)
            .word("carried_out", (window.number as u32 + 1) % 2 * partial_bytes);
        bindings.extend([offsets, self.table.clone(), output]);
        if stage == Stage::Tiles {
            bindings.push(Binding::covering(
                &self.partials.storage,
                0..2 * tiles * u64::from(partial_bytes),
            ));
        }
        let key = (stage, self.windows.tiling, &source, &operator);
        let pipeline = source
            .queue
            .pipeline(key, &params, |shader| self.assemble(shader, stage, &source, &operator))?;
        Ok(Dispatch { pipeline, params, constants, bindings })
    }

    fn assemble(
        &self,
        shader: &mut Shader,
        stage: Stage,
        source: &Source,
        operator: &Spec,
    ) -> Result<()> {
        let tiling = self.windows.tiling;
        let mut scope = walking(shader, source, operator, false, false)?;
        scope.import_scope("op_", &operator.declare(shader, false)?);
        let table = declare_path(shader, &mut scope);
        scope.import("load_carried", shader.loader(&table, Words::Plain, &operator.accumulator));
        scope.import("store_carried", shader.storer(&table, Words::Plain, &operator.accumulator));
        let words = Words::for_storing(&operator.output);
        let output = shader.bind(words.item(), true);
        scope.import("store_result", shader.storer(&output, words, &operator.output));

        add_tree(shader, &mut scope, operator, tiling.group_size, tiling.group_size);
        scope.flag("IN_ORDER", !operator.commutes);
        scope.push(wgsl::STEPS[usize::from(tiling.unrolled)]);
        scope.constant("SHORT_LEN", tiling.short_len);
        scope.constant("MEDIUM_LEN", tiling.medium_len);
        scope.constant("MEDIUM_TEAMS", tiling.medium_teams);
        // One range may hold every tile's partials, which takes the whole workgroup.
        scope.constant("LONG_TEAMS", if stage == Stage::Tiles { tiling.long_teams } else { 1 });
        scope.constant("MAX_WAITING", tiling.max_waiting());
        wgsl::FOLDING.into_iter().for_each(|file| scope.push(file));
        if stage == Stage::Tiles {
            let partials = shader.bind(Words::Plain.item(), true);
            scope.import(
                "store_partial",
                shader.storer(&partials, Words::Plain, &operator.accumulator),
            );
            scope.constant("PARTIAL_BYTES", operator.accumulator.size);
        }
        scope.push(if stage == Stage::Tiles { wgsl::TILES } else { wgsl::JOIN });
        shader.add(scope).map(drop)
    }
}

/// Returns the table's name.
fn declare_path(shader: &mut Shader, scope: &mut Scope<'_>) -> String {
    scope.import("offsets", shader.bind(Words::Plain.item(), false));
    let table = shader.bind(Words::Plain.item(), true);
    scope.import("table", &table);
    scope.push(wgsl::PATH);
    table
}

fn len_of(range: &Range<u64>) -> u64 {
    range.end - range.start
}
