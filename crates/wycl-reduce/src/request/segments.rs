//! Reductions over segments: for each window, partition the path, fold its tiles, and join them.

use std::ops::Range;

use wycl_engine::internal::{
    Axis, INDEX, Limits, OUTPUT, Offsets, RawSource, Space, Spec, Tuning, declare_store,
    declare_tree, declare_walk, with_walk,
};
use wycl_runtime::internal::{
    Arguments, Binding, Job, Length, Params, RawBuffer, RawView, Runtime, Scope, Shader, Words,
};
use wycl_runtime::{Element, Result};
use wycl_shaders::reduce as wgsl;

use super::Request;
use crate::planner::{Load, Planner, Tiling, Window, Windows};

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
        space.kept.push(Axis { len: offsets.segments(), ..Axis::default() });
        space.kept[0].strides[OUTPUT] = output.layout.strides[0];
        space.reduced[0].strides[INDEX] = 1;
        let load = Load::of(&self.source, &self.operator);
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
        };
        for window in windows.iter() {
            segmented.partition(job, &window)?;
            segmented.fold(job, &window, Stage::Tiles)?;
            segmented.fold(job, &window, Stage::Join)?;
        }
        Ok(())
    }
}

impl Segmented<'_> {
    /// Binds what `lib/path.wgsl` needs, and returns its parameters.
    fn path(&self, window: &Window, groups: u64, arguments: &mut Arguments) -> Params {
        let params = Params::new(groups, self.output.queue.capabilities().max_groups)
            .wide("window_start", window.elements.start)
            .word("elements", len_of(&window.elements))
            .word("segments", len_of(&window.segments))
            .word("tiles", window.tiles)
            .word("tile_len", self.windows.tile_len)
            .word("table_start", self.request.operator.accumulator.size / 2)
            .word("is_windowed", self.windows.cut_elements());
        arguments.bind("table", self.table.clone());
        self.offsets.bind([window.segments.start, window.segments.end], params, arguments)
    }

    fn partition(&self, job: &mut Job, window: &Window) -> Result<()> {
        let (queue, group_size) = (&self.output.queue, self.windows.tiling.group_size);
        let invocations = (window.tiles + 1).max(len_of(&window.segments) / CHECKED_SHARE);
        let groups = invocations.div_ceil(group_size.into()).min(Limits::of(queue).groups);
        let mut arguments = Arguments::default();
        let params = self
            .path(window, groups, &mut arguments)
            .wide("data_len", self.request.source.shape[0])
            .word("first_offset", window.segments.start);
        let length = self.request.source.length.as_ref();
        length.iter().for_each(|length| length.bind(&mut arguments));
        let count = self.offsets.count.as_ref();
        count.iter().for_each(|count| arguments.bind("segment count", count.count.covering()));
        let key = ("partition", group_size, length.is_some(), count.is_some());
        let pipeline = queue.pipeline(key, wgsl::SEGMENTS_PARTITION, &|shader, kernel| {
            Length::declare(length, shader, kernel);
            let count = match count {
                Some(_) => shader.bind("segment count".into(), "u32", false) + "[0]",
                None => "~0u".into(),
            };
            kernel.push(format!("fn segment_count() -> u32 {{ return {count}; }}"));
            kernel.set("GROUP_SIZE", group_size);
            Ok(())
        })?;
        job.dispatch(pipeline, &params, arguments)
    }

    fn fold(&self, job: &mut Job, window: &Window, stage: Stage) -> Result<()> {
        let (tiles, partial_bytes) = (window.tiles, u64::from(self.partials.element.size));
        let (mut space, mut tiling) = (self.space.clone(), self.windows.tiling);
        space.kept[0].narrow(&mut space.origin, window.segments.clone());
        space.reduced[0].narrow(&mut space.origin, window.elements.clone());
        let (files, source, operator, groups) = match stage {
            Stage::Tiles => {
                // Good offsets lie within a length on the device.
                let mut source = self.request.source.clone();
                source.length = None;
                (wgsl::SEGMENTS_TILES, source, self.request.operator.clone(), tiles)
            }
            Stage::Join => {
                space.origin[..OUTPUT].fill(0);
                space.reduced[0] = Axis { len: 2 * tiles, ..Axis::default() };
                space.reduced[0].strides[0] = partial_bytes as i64;
                tiling = tiling.for_joining();
                let groups = tiles.div_ceil(tiling.group_size.into());
                (
                    wgsl::SEGMENTS_JOIN,
                    self.partials.flat().into(),
                    self.request.operator.merging(),
                    groups,
                )
            }
        };
        if space.elements_each() == 0 {
            space.origin[..OUTPUT].fill(0);
        }
        if space.outputs() == 0 {
            space.origin[OUTPUT] = 0;
        }

        let read = if stage == Stage::Tiles { &self.request.source } else { &source };
        let mut arguments = read.arguments(&space)?;
        operator.append_constants(&mut arguments);
        let (lowest, highest) = space.bounds(OUTPUT);
        let end = highest + u64::from(operator.output.size);
        let output = Binding::covering(&self.output.storage, lowest..end);
        let params = self.path(window, groups, &mut arguments);
        // Each element lies in one segment, though the space pairs it with all.
        let params = with_walk(params, &source, &space, &space.reduced[0], &output)
            .visiting(space.outputs() + space.elements_each())
            .word("carried_in", window.number % 2 * partial_bytes)
            .word("carried_out", (window.number + 1) % 2 * partial_bytes);
        arguments.bind("output", output);
        if stage == Stage::Tiles {
            let partials = Binding::covering(&self.partials.storage, 0..2 * tiles * partial_bytes);
            arguments.bind("partials", partials);
        }
        let key = (stage, tiling, &source, &operator);
        let pipeline = source.queue.pipeline(key, files, &|shader, kernel| {
            declare_folding(shader, kernel, stage, tiling, &source, &operator)
        })?;
        job.dispatch(pipeline, &params, arguments)
    }
}

fn declare_folding(
    shader: &mut Shader,
    kernel: &mut Scope<'_>,
    stage: Stage,
    tiling: Tiling,
    source: &RawSource,
    operator: &Spec,
) -> Result<()> {
    shader.move_in_loops(Tuning::of(&source.queue).loops_over(operator.accumulator.size));
    declare_walk(shader, kernel, source, operator, tiling.reading)?;
    operator.declare(shader, kernel, false)?;
    declare_tree(shader, kernel, operator, 1);
    declare_store(
        shader,
        kernel,
        operator,
        if stage == Stage::Tiles { "partials" } else { "output" },
    );
    let table = Shader::in_kernel("table");
    kernel.import("load_carried", shader.loader(&table, Words::Plain, &operator.accumulator));
    kernel.import("store_carried", shader.storer(&table, Words::Plain, &operator.accumulator));
    kernel.set("GROUP_SIZE", tiling.group_size);
    kernel.set("SHORT_LEN", tiling.short_len);
    kernel.set("HAS_SHORT_ROUNDS", tiling.has_short_rounds);
    kernel.set("HAS_CARRIES", tiling.has_carries);
    kernel.set("MEDIUM_LEN", tiling.medium_len);
    kernel.set("MEDIUM_TEAMS", tiling.medium_teams);
    kernel.set("LONG_TEAMS", tiling.long_teams);
    kernel.set("MAX_WAITING", tiling.max_waiting());
    if stage == Stage::Tiles {
        kernel.set("PARTIAL_BYTES", operator.accumulator.size);
    }
    Ok(())
}

fn len_of(range: &Range<u64>) -> u64 {
    range.end - range.start
}
