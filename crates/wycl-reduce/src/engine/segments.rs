//! Reductions over segments: for each window, partition the path, fold its tiles, and join them.
//!
//! The offsets are never read back, so each window of segments meets each window of elements.

use std::ops::Range;

use wycl_runtime::internal::{
    Binding, Dispatch, Job, Params, RawBuffer, RawView, Runtime, Scope, Shader, Words,
};
use wycl_runtime::{Element, Error, Result};
use wycl_shaders::segments as wgsl;

use super::kernels::{add_tree, walking, with_space};
use super::offsets::interpret_status;
use super::{Offsets, Request, Source};
use crate::OperatorSpec;
use crate::planner::{Axis, INDEX, Limits, OUTPUT, Planner, SegmentTiling, Space, Tuning};

const MAX_WINDOWS: u64 = 1 << 16;
/// Offsets that one invocation checks.
const CHECKED_SHARE: u64 = 8;

/// What all windows share.
struct Segmented<'a> {
    request: &'a Request,
    offsets: &'a Offsets,
    output: &'a RawView,
    tiling: SegmentTiling,
    /// The whole source, with the segments as its kept axis.
    space: Space,
    tile_len: u64,
    is_windowed: bool,
    /// Two accumulators that cross windows, and then each tile's first segment.
    table: Binding,
    partials: RawBuffer,
    status: Binding,
}

struct Window {
    segments: Range<u64>,
    elements: Range<u64>,
    /// Its number among the windows of elements.
    number: u64,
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
        let planner = Planner { limits, tuning };
        let tiling = planner.tile_segments(&self.source.load(&self.operator));
        let (len, segments) = (self.source.shape[0], offsets.segments()?);

        let fitting = |stride: i64, size: u32| {
            (limits.binding_bytes - u64::from(size))
                .checked_div(stride.unsigned_abs())
                .map_or(u64::MAX, |gaps| gaps + 1)
        };
        let in_views =
            self.source.views.iter().map(|view| fitting(view.layout.strides[0], view.element.size));
        let max_elements = in_views.fold(len.clamp(1, tiling.max_path() / 2), u64::min);
        let max_segments = (segments.clamp(1, tiling.max_path() / 2))
            .min(fitting(output.layout.strides[0], output.element.size))
            .min(fitting(offsets.buffer.stride as i64, 8) - 1);
        Error::check_limit("offsets that one binding must hold", 2, max_segments + 1)?;
        let (element_windows, segment_windows) =
            (len.div_ceil(max_elements).max(1), segments.div_ceil(max_segments).max(1));
        Error::check_limit(
            "windows of segments and elements",
            element_windows.saturating_mul(segment_windows),
            MAX_WINDOWS,
        )?;

        let tile_len = planner.segment_tile_len(&tiling, max_elements + max_segments);
        let max_tiles = (max_elements + max_segments).div_ceil(tile_len);
        let table_words = u64::from(self.operator.accumulator.size / 2) + max_tiles + 1;
        let mut space = self.space(&output.layout)?;
        space.kept.push(Axis::default());
        space.kept[0].strides[OUTPUT] = output.layout.strides[0];
        space.reduced[0].strides[INDEX] = 1;
        let segmented = Segmented {
            request: self,
            offsets,
            output,
            tiling,
            space,
            tile_len,
            is_windowed: element_windows > 1,
            table: Binding::covering(
                &job.scratch(u32::element_type(), table_words)?.storage,
                0..4 * table_words,
            ),
            partials: job.scratch(self.operator.accumulator.clone(), 2 * max_tiles)?,
            status: job.status(interpret_status)?,
        };
        let nth = |n: u64, max: u64, total: u64| n * max..total.min((n + 1) * max);
        for segment_window in 0..segment_windows {
            for number in 0..element_windows {
                let window = Window {
                    segments: nth(segment_window, max_segments, segments),
                    elements: nth(number, max_elements, len),
                    number,
                };
                job.dispatch(segmented.partition(&window)?);
                job.dispatch(segmented.fold(&window, Stage::Tiles)?);
                job.dispatch(segmented.fold(&window, Stage::Join)?);
            }
        }
        Ok(())
    }
}

impl Segmented<'_> {
    fn tiles(&self, window: &Window) -> u64 {
        (len_of(&window.elements) + len_of(&window.segments)).div_ceil(self.tile_len).max(1)
    }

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
            .word("tiles", self.tiles(window) as u32)
            .word("tile_len", self.tile_len as u32)
            .word("table_start", self.request.operator.accumulator.size / 2)
            .wide_pair("window", window.elements.start, self.request.source.shape[0]);
        (offsets, params)
    }

    fn partition(&self, window: &Window) -> Result<Dispatch> {
        let (queue, group_size) = (&self.output.queue, self.tiling.group_size);
        let invocations = (self.tiles(window) + 1).max(len_of(&window.segments) / CHECKED_SHARE);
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
        let (tiles, partial_bytes) = (self.tiles(window), self.partials.element.size);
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
                    tiles.div_ceil(self.tiling.group_size.into()),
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
        operator.append_parameters(&mut constants);
        let (lowest, highest) = space.bounds(OUTPUT);
        let output = Binding::covering(
            &self.output.storage,
            lowest..highest + u64::from(operator.output.size),
        );
        let (offsets, params) = self.path(window, groups);
        let params = with_space(params, &space, &bindings[..source.views.len()], &output)
            .word("is_windowed", self.is_windowed.into())
            .word("carried_in", window.number as u32 % 2 * partial_bytes)
            .word("carried_out", (window.number as u32 + 1) % 2 * partial_bytes);
        bindings.extend([offsets, self.table.clone(), output]);
        if stage == Stage::Tiles {
            bindings.push(Binding::covering(
                &self.partials.storage,
                0..2 * tiles * u64::from(partial_bytes),
            ));
        }
        let key = (stage, self.tiling, &source, &operator);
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
        operator: &OperatorSpec,
    ) -> Result<()> {
        let mut scope = walking(shader, source, operator, false, false)?;
        scope.import_scope("op_", &operator.declare(shader, false)?);
        let table = declare_path(shader, &mut scope);
        scope.import("load_carried", shader.loader(&table, Words::Plain, &operator.accumulator));
        scope.import("store_carried", shader.storer(&table, Words::Plain, &operator.accumulator));
        let words = Words::for_storing(&operator.output);
        let output = shader.bind(words.item(), true);
        scope.import("store_result", shader.storer(&output, words, &operator.output));

        add_tree(shader, &mut scope, operator, self.tiling.group_size, self.tiling.group_size);
        scope.flag("IN_ORDER", !operator.commutes);
        scope.push(wgsl::STEPS[usize::from(self.tiling.unrolled)]);
        scope.constant("SHORT_LEN", self.tiling.short_len);
        scope.constant("MEDIUM_LEN", self.tiling.medium_len);
        scope.constant("MEDIUM_LANES", self.tiling.medium_lanes);
        scope.constant("MAX_WAITING", self.tiling.max_waiting());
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
