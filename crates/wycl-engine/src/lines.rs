//! A source as lines, each of which is ordered or grouped by itself, for `lib/lines.wgsl`.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use wycl_runtime::Result;
use wycl_runtime::internal::{
    Arguments, Cut, Job, Length, Params, Pipeline, RawBuffer, Runtime, Scope, Shader, check_limit,
    sort_few,
};
use wycl_shaders::Files;

use crate::boxes::{MAX_DISPATCHES, Obstacle, boxes, cut_like};
use crate::runs::Runs;
use crate::source::RawSource;
use crate::space::{
    Axis, INDEX, MAX_INPUTS, OUTPUT, POSITION, Point, Space, index_strides, merge_neighbours,
};
use crate::table::Table;
use crate::tuning::Limits;
use crate::walk::with_walk_from;

/// The top bit of a tag says that it names no element.
const MAX_LINE_LEN: u64 = (1 << 31) - 1;
/// Longer lines are worth their own partial results, where no binding reaches all of one.
const MAX_GATHERED_LEN: u64 = 1 << 16;

#[derive(Clone)]
pub struct Lines {
    pub source: RawSource,
    /// For each axis of the source, whether it runs within the lines.
    pub is_within: Vec<bool>,
    /// The checked offsets, if the lines are segments.
    pub bounds: Option<RawBuffer>,
    pub runs: Runs,
    /// Its reduced axes run within the lines. `INDEX` holds an element's tag, and `OUTPUT` its line's number.
    space: Space,
}

/// How a kernel shares out its work, in the words of `lib/lines.wgsl`.
#[derive(Clone, Copy, Default)]
pub struct Division {
    pub groups: u64,
    pub lanes: u32,
    pub wanted: u64,
}

impl Lines {
    /// The lines of `source`, whose elements are tagged in row-major order.
    pub fn new(source: RawSource, is_within: &[bool]) -> Result<Self> {
        let limited = source.length.as_ref().map_or(0, |length| length.axis);
        let slower =
            source.shape.iter().zip(is_within).take(limited).filter(|(len, is)| **is && **len > 1);
        let strays = is_within.get(limited) == Some(&true) && slower.count() > 0;
        let what = "lengths on the device along a later axis of what is flattened";
        check_limit(what, strays.into(), 0)?;
        Self::with_axes(source, is_within, |space| space.simplify(false))
    }

    /// The same where the order of the elements does not matter, so that they are read as they lie in memory.
    pub fn in_any_order(source: RawSource, is_within: &[bool]) -> Result<Self> {
        let has_length = source.length.is_some();
        Self::with_axes(source, is_within, |space| {
            space.reduced.iter_mut().for_each(|axis| axis.strides[INDEX] = 0);
            sort_few(&mut space.reduced, |axis| !axis.is_limited());
            space.simplify(!has_length);
            let lens: Vec<_> = space.reduced.iter().map(|axis| axis.len).collect();
            let tags = index_strides(&lens, &vec![true; lens.len()]);
            space
                .reduced
                .iter_mut()
                .zip(tags)
                .for_each(|(axis, stride)| axis.strides[INDEX] = stride);
        })
    }

    fn with_axes(
        source: RawSource,
        is_within: &[bool],
        arrange: impl FnOnce(&mut Space),
    ) -> Result<Self> {
        let is_across: Vec<_> = is_within.iter().map(|is| !is).collect();
        let [tags, numbers] =
            [is_within, &is_across].map(|counted| index_strides(&source.shape, counted));
        let (origin, axes) = source.axes();
        let mut space = Space { origin, kept: vec![], reduced: vec![] };
        for (at, mut axis) in axes.into_iter().enumerate() {
            (axis.strides[INDEX], axis.strides[OUTPUT]) = (tags[at], numbers[at]);
            if is_within[at] { &mut space.reduced } else { &mut space.kept }.push(axis);
        }
        check_limit(
            "elements that are ordered or counted together",
            space.elements_each(),
            MAX_LINE_LEN,
        )?;
        arrange(&mut space);
        if space.reduced.is_empty() {
            space.reduced.push(Axis { len: 1, ..Axis::default() });
        }
        Ok(Self { source, is_within: is_within.to_vec(), bounds: None, runs: Runs::SINGLE, space })
    }

    /// The segments of this one line.
    pub fn within(self, bounds: RawBuffer) -> Self {
        Self { bounds: Some(bounds), ..self }
    }

    /// The same lines, loaded 16 bytes at a time if each lies together and starts on such a boundary.
    pub fn in_vectors(self, limits: &Limits) -> Self {
        let (Space { origin, kept, reduced }, size) = (&self.space, self.source.input_bytes()[0]);
        let starts = kept.iter().fold(origin[0], |starts, axis| starts | axis.strides[0] as u64);
        let lie_together = matches!(&reduced[..], [axis] if axis.strides[0] == size.into());
        let are_vectors = self.source.is_packed()
            && lie_together
            && starts % 16 == 0
            && self.reach_whole_lines(limits);
        Self { runs: if are_vectors { Runs::vectors(size) } else { Runs::SINGLE }, ..self }
    }

    /// The rows of a table.
    pub fn of_rows(table: &Table) -> Result<Self> {
        Self::new(table.view.clone().into(), &[false, true])
    }

    /// The same lines of another source with this one's shape.
    pub fn over(&self, mut source: RawSource) -> Result<Self> {
        source.length.clone_from(&self.source.length);
        Ok(Self { bounds: self.bounds.clone(), ..Self::new(source, &self.is_within)? })
    }

    /// The same, where `table` has a row for each line.
    pub fn over_table(&self, table: &Table) -> Self {
        let (mut space, layout) = (self.space.clone(), &table.view.layout);
        let address = |line: i64, tag: i64| line * layout.strides[0] + tag * layout.strides[1];
        for axis in space.kept.iter_mut().chain(&mut space.reduced) {
            axis.strides[..MAX_INPUTS].fill(0);
            axis.strides[0] = address(axis.strides[OUTPUT], axis.strides[INDEX]);
            axis.strides[POSITION] = 0;
        }
        space.origin[0] =
            layout.offset.wrapping_add_signed(address(space.origin[OUTPUT] as i64, 0));
        merge_neighbours(&mut space.reduced);
        let mut source = RawSource::from(table.view.clone());
        source.length.clone_from(&self.source.length);
        Self { source, space, is_within: self.is_within.clone(), bounds: None, runs: Runs::SINGLE }
    }

    /// Batches of up to `most` lines that follow each other. Each comes with its lines' numbers, and numbers them
    /// from 0 itself.
    pub fn batches(&self, most: u64) -> Vec<(Range<u64>, Self)> {
        let Space { mut origin, mut kept, reduced } = self.space.clone();
        kept.iter_mut()
            .filter(|axis| axis.strides[OUTPUT] < 0)
            .for_each(|axis| axis.turn(&mut origin));
        sort_few(&mut kept, |axis| Reverse(axis.strides[OUTPUT]));
        let cut = Cut::in_order(kept.iter().map(|axis| axis.len).collect(), most);
        let batch = |(mut origin, kept): (Point, _)| {
            let first = std::mem::take(&mut origin[OUTPUT]);
            let space = Space { origin, kept, reduced: reduced.clone() };
            (first..first + space.outputs(), Self { space, ..self.clone() })
        };
        boxes(origin, &kept, &cut).map(batch).collect()
    }

    /// A copy in scratch memory, where each line lies together.
    pub fn copied(&self, job: &mut Job) -> Result<RawSource> {
        let copy =
            Table::lines_together(job, self.source.element(), &self.source.shape, &self.is_within)?;
        self.source.store(job, &copy)?;
        let mut source = RawSource::from(copy);
        source.length.clone_from(&self.source.length);
        Ok(source)
    }

    /// Whether the lines are short, and yet too spread out for a binding to reach all of one.
    pub fn need_copying(&self, limits: &Limits) -> bool {
        let bytes = self.len() * u64::from(self.source.element().size);
        !self.reach_whole_lines(limits)
            && self.len() <= MAX_GATHERED_LEN
            && bytes <= limits.binding_bytes
    }

    pub fn reach_whole_lines(&self, limits: &Limits) -> bool {
        Space { kept: vec![], ..self.space.clone() }
            .check_reach(limits, self.source.input_bytes(), 0)
            .is_ok()
    }

    pub fn count(&self) -> u64 {
        self.count_in(&self.space)
    }

    pub fn count_in(&self, part: &Space) -> u64 {
        self.bounds.as_ref().map_or(part.outputs(), |bounds| bounds.len - 1)
    }

    /// The most elements that a line can have.
    #[allow(clippy::len_without_is_empty, reason = "it is the length of one line")]
    pub fn len(&self) -> u64 {
        self.space.elements_each()
    }

    /// Whether neighbouring lines lie closer together than a line's elements.
    pub fn are_columns(&self) -> bool {
        let finest =
            |axes: &[Axis]| axes.iter().filter(|axis| axis.len > 1).map(Axis::coarseness).min();
        finest(&self.space.kept)
            .zip(finest(&self.space.reduced))
            .is_some_and(|(across, within)| across < within)
    }

    /// The length on the device that says how many lines there are.
    pub fn limit_on_count(&self) -> Option<&Length> {
        self.source.length.as_ref().filter(|length| !self.is_within[length.axis])
    }

    /// The boxes that dispatches can reach. They have whole lines where that can be, and otherwise a line's
    /// boxes follow each other in order.
    pub fn boxes(&self, limits: &Limits) -> Result<Vec<Space>> {
        let (space, keeps_lines_whole) = (&self.space, self.reach_whole_lines(limits));
        let check = |part: &Space, _| {
            let obstacle = |obstacle| if keeps_lines_whole { Obstacle::Scratch } else { obstacle };
            part.check_reach(limits, self.source.input_bytes(), 0).map_err(obstacle)
        };
        if check(space, 1).is_ok() {
            return Ok(vec![space.clone()]);
        }
        let largest = space.largest_box(true, &check).expect("one element fits a binding");
        let (across, within) =
            (cut_like(&space.kept, &largest.kept), cut_like(&space.reduced, &largest.reduced));
        check_limit(DISPATCHES, across.count().saturating_mul(within.count()), MAX_DISPATCHES)?;
        let mut parts = Vec::new();
        for (origin, kept) in boxes(space.origin, &space.kept, &across) {
            let part = |(origin, reduced)| Space { origin, kept: kept.clone(), reduced };
            parts.extend(boxes(origin, &space.reduced, &within).map(part));
        }
        Ok(parts)
    }

    /// The pipeline of a kernel over these lines. `key` covers all else that `build` depends on.
    pub fn pipeline(
        &self,
        key: impl Hash,
        files: Files,
        build: &dyn Fn(&mut Shader, &mut Scope<'static>) -> Result<()>,
    ) -> Result<Arc<Pipeline>> {
        self.source.queue.pipeline((key, self), files, &|shader, kernel| {
            self.declare_shape(kernel);
            kernel.import("op_Value", shader.type_name(&self.source.element()));
            if self.bounds.is_some() {
                declare_bounds(shader, kernel);
            }
            self.source.declare(shader, kernel, self.runs)?;
            build(shader, kernel)
        })
    }

    /// Gives the settings of `lib/lines.wgsl` and `lib/cursor.wgsl`.
    pub(crate) fn declare_shape(&self, kernel: &mut Scope<'_>) {
        kernel.set("RUN", self.runs.len);
        kernel.set("INNER_AXES", self.inner_axes());
        kernel.set("HAS_SEGMENTS", self.bounds.is_some());
    }

    pub(crate) fn space(&self) -> &Space {
        &self.space
    }

    fn inner_axes(&self) -> u32 {
        self.space.reduced.len().min(4) as u32
    }

    /// Appends a kernel's work on one box. `complete` adds the kernel's own parameters and bindings.
    pub fn dispatch(
        &self,
        job: &mut Job,
        pipeline: &Arc<Pipeline>,
        part: &Space,
        Division { groups, lanes, wanted }: Division,
        complete: impl Fn(Params, &mut Arguments) -> Params,
    ) -> Result<()> {
        dispatch(job, pipeline, groups, |params| {
            let mut arguments = self.source.arguments(part)?;
            self.bounds.iter().for_each(|bounds| bind_bounds(bounds, &mut arguments));
            let params = with_walk_from(
                params,
                &self.source,
                part,
                part.reduced.last().unwrap_or(&Axis::default()),
                part.origin[OUTPUT] as u32,
            )
            .word("count", self.count_in(part))
            .word("first", part.origin[INDEX])
            .word("len", part.elements_each())
            .word("are_limited", self.limit_on_count().is_some())
            .word("are_columns", self.are_columns())
            .word("lane_bits", lanes.max(1).ilog2())
            .word("wanted", wanted);
            Ok((complete(params, &mut arguments), arguments))
        })
    }
}

/// Covers what a shader depends on.
impl Hash for Lines {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.source, self.bounds.is_some(), self.runs, self.inner_axes()).hash(state);
    }
}

const DISPATCHES: &str = "dispatches of one step";

/// Appends `groups` workgroups, in as many dispatches as the device needs. Each gets its `first_group`, and
/// then what `complete` adds.
pub fn dispatch(
    job: &mut Job,
    pipeline: &Arc<Pipeline>,
    groups: u64,
    complete: impl Fn(Params) -> Result<(Params, Arguments)>,
) -> Result<()> {
    let width = job.queue().capabilities().max_groups;
    let most = u64::from(width).pow(2);
    check_limit(DISPATCHES, groups.div_ceil(most), MAX_DISPATCHES)?;
    for first in (0..groups.div_ceil(most)).map(|n| n * most) {
        let (params, arguments) =
            complete(Params::new(most.min(groups - first), width).word("first_group", first))?;
        job.dispatch(Arc::clone(pipeline), &params, arguments)?;
    }
    Ok(())
}

/// Declares the function `bound` of `stubs/lines.wgsl`.
pub fn declare_bounds(shader: &mut Shader, kernel: &mut Scope<'_>) {
    let bounds = shader.bind("bounds".into(), "u32", false);
    kernel.push(format!("fn bound(n: u32) -> u32 {{ return {bounds}[n]; }}"));
}

pub fn bind_bounds(bounds: &RawBuffer, arguments: &mut Arguments) {
    arguments.bind("bounds", bounds.covering());
}
