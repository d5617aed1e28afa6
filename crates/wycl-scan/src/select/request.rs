//! Checks a selection, and turns its plan into dispatches: the flags, a scan of their counts, and the copies.

use wycl_engine::internal::{
    Axis, INDEX, Length, Limits, OUTPUT, RawSource, Runs, Sharing, Space, Tuning, broadcast_mask,
    builtin, copy_length, index_strides, iota, new_output, with_walk,
};
use wycl_runtime::internal::{
    Arguments, Binding, ElementType, Job, Params, RawBuffer, RawView, Runtime, ScalarType, Shader,
    Words, check_limit, element_count, resolve_axes,
};
use wycl_runtime::{Element, Error, Order, Result};
use wycl_shaders::select as wgsl;

use super::planner::{Flagging, Gathering, MAX_ELEMENTS, Planner};
use crate::loads::reads_vectors;
use crate::scan::ScanRequest;

/// Wider elements are few enough stores by themselves.
const MAX_RUN_BYTES: u32 = 6;

/// Which elements are kept.
#[derive(Clone)]
pub enum Flags {
    /// Those for which this source of bools is true.
    Where(RawSource),
    /// Those at which a run starts in this source. If it `closes`, so is the place after its last element.
    #[allow(missing_docs)]
    Runs { of: RawSource, closes: bool },
}

/// A selection, before it has a place for its elements.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct SelectRequest {
    pub source: RawSource,
    pub flags: Flags,
    /// With none, the source is flattened in row-major order.
    pub axis: Option<i32>,
    /// Whether the elements that are not kept follow those that are.
    pub keeps_rest: bool,
}

/// What the flags' pass leaves for the copies.
struct Marks {
    bits: RawBuffer,
    /// For each tile, the elements that are kept up to its end.
    counts: RawBuffer,
}

impl SelectRequest {
    /// The selection from all of `source`.
    pub fn new(source: RawSource, flags: Flags) -> Self {
        Self { source, flags, axis: None, keeps_rest: false }
    }

    /// The first element of each run in `source`.
    pub fn run_values(source: RawSource) -> Self {
        Self::new(source.clone(), Flags::Runs { of: source, closes: false })
    }

    /// Where each run in `of` starts, and where the last one ends, as this type of `integer`.
    pub fn run_offsets(of: RawSource, integer: ScalarType) -> Result<Self> {
        let places = iota(&of.queue, &[of.shape.iter().product::<u64>() + 1], integer)?;
        Ok(Self::new(places, Flags::Runs { of, closes: true }))
    }

    /// The selection of the same elements' indices, as this type of `integer`.
    pub fn of_indices(self, integer: ScalarType) -> Result<Self> {
        let ((axis, shape), source) = (self.largest_output()?, &self.source);
        let shape = if self.axis.is_some() { &shape[axis..=axis] } else { &source.shape[..] };
        let mut indices = iota(&source.queue, shape, integer)?;
        // One along another axis stays out of place, and is refused when the selection runs.
        indices.length =
            source.length.as_ref().map(|length| length.along(length.axis.abs_diff(axis)));
        Ok(Self { source: indices, axis: None, ..self })
    }

    /// The selected axis of the output, and the output's shape if every element is kept.
    pub fn largest_output(&self) -> Result<(usize, Vec<u64>)> {
        let shape = &self.source.shape;
        let (axis, shape) = match self.axis {
            Some(axis) => (resolve_axes(&[axis], shape.len())?[0], shape.clone()),
            None => (0, vec![element_count(shape)?]),
        };
        check_limit("elements to select from", shape[axis], MAX_ELEMENTS).map(|()| (axis, shape))
    }

    /// The source of the flags, in the shape of the selected axes.
    fn flagged(&self, axis: usize) -> Result<RawSource> {
        match &self.flags {
            Flags::Where(bools) if self.axis.is_some() => {
                broadcast_mask(bools.clone(), &self.source.shape[axis..=axis])
            }
            Flags::Where(bools) => broadcast_mask(bools.clone(), &self.source.shape),
            Flags::Runs { of, .. } if of.shape.len() == 1 => Ok(of.clone()),
            Flags::Runs { of, .. } => Err(Error::ShapeMismatch {
                expected: vec![element_count(&of.shape)?],
                found: of.shape.clone(),
            }),
        }
    }

    /// The source and that of the flags, each with the length on the device that either has, checked.
    fn checked_sources(&self, job: &mut Job, axis: usize) -> Result<[RawSource; 2]> {
        let (mut source, mut flagged) = (self.source.clone(), self.flagged(axis)?);
        job.queue().check_owns(&flagged.queue)?;
        // A selection has a length of its own along its axis, and can have no other.
        let stray = [(&source, axis), (&flagged, 0)].into_iter().filter(|(source, axis)| {
            source.length.as_ref().is_some_and(|length| length.axis != *axis)
        });
        let what = "lengths on the device along an axis that is not the selected one";
        check_limit(what, stray.count() as u64, 0)?;
        let own = source.length.as_ref().map(|length| length.along(0));
        flagged.length = Length::common(own, flagged.length)?;
        let flagged = flagged.checked(job)?.into_owned();
        let closes = matches!(self.flags, Flags::Runs { closes: true, .. });
        source.length =
            flagged.length.as_ref().filter(|_| !closes).map(|length| length.along(axis));
        Ok([source, flagged])
    }

    /// Appends the work that writes the kept elements to `output`, and their number to `count`.
    pub fn encode(&self, job: &mut Job, output: &RawView, count: &Length) -> Result<()> {
        let (axis, mut expected) = self.largest_output()?;
        let (len, found) = (expected[axis], &output.layout.shape);
        job.queue().check_owns(&output.queue)?;
        output.check_is_buffer()?;
        let capacity = found.get(axis).copied().unwrap_or(0);
        expected[axis] = if self.keeps_rest { capacity.max(len) } else { capacity };
        if *found != expected || count.axis != axis {
            let input = if *found == expected {
                format!("the output, whose length must lie along axis {axis},")
            } else {
                "the output".into()
            };
            expected[axis] = len;
            return Err(Error::InvalidShape { input, expected, found: found.clone() });
        }
        output.layout.check_disjoint(output.element.size)?;
        if count.count.storage.aliases(&output.storage)
            && output.layout.span(output.element.size).contains(&count.count.flat().layout.offset)
        {
            let (shape, strides) = (found.clone(), output.layout.strides.clone());
            return Err(Error::OverlappingOutput { shape, strides });
        }
        let (limits, tuning) = (&Limits::of(job.queue()), &Tuning::of(job.queue()));
        let (planner, [source, flagged]) =
            (Planner { limits, tuning }, self.checked_sources(job, axis)?);

        let marks = self.flag(job, &planner, &flagged)?;
        // A flat output may be a whole table that it selects from.
        let mut like_source = output.clone();
        if let Ok(layout) = output.layout.reshape(&source.shape) {
            like_source.layout = layout;
        }
        let is_apart = matches!(source.sharing(&like_source)?, Sharing::None);
        let mut kept = marks.counts.slice(marks.counts.len - 1..)?;
        // Kernels read it from the start of a buffer, and within the capacity.
        if capacity < len || self.keeps_rest || !is_apart {
            let last_count = std::mem::replace(&mut kept, job.scratch(u32::element_type(), 1)?);
            copy_length(job, &last_count, &kept, (capacity < len).then_some(capacity))?;
        }
        job.overwrites(&output.storage, &output.layout, &output.element);
        if is_apart {
            self.gather(job, &planner, &source, &marks, &kept, output)?;
        } else {
            // An element may be overwritten before another workgroup has read it.
            let mut output = output.clone();
            output.layout = output.layout.slice(axis, 0..capacity.min(len), 1)?;
            let between = job
                .scratch(output.element.clone(), output.layout.count())?
                .view(&output.layout.shape, Order::RowMajor)?;
            self.gather(job, &planner, &source, &marks, &kept, &between)?;
            let mut written = RawSource::from(between);
            written.length = Some(Length::trusted(kept.clone(), axis));
            if self.keeps_rest {
                (written.shape, written.length) = (source.shape.clone(), source.length.clone());
                written.views[0].layout = written.views[0].layout.reshape(&source.shape)?;
                output.layout = output.layout.reshape(&source.shape)?;
            }
            written.store(job, &output)?;
        }
        job.overwrites(&count.count.storage, &count.count.flat().layout, &count.count.element);
        copy_length(job, &kept, &count.count, None)
    }

    /// Appends the passes that find the bits and the running counts.
    fn flag(&self, job: &mut Job, planner: &Planner<'_>, flagged: &RawSource) -> Result<Marks> {
        let (finds_runs, closes) = match self.flags {
            Flags::Where(_) => (false, false),
            Flags::Runs { closes, .. } => (true, closes),
        };
        let space = space_of(flagged, &vec![true; flagged.shape.len()], None);
        let parts = planner.plan_flags(&space, flagged.input_bytes(), finds_runs, closes)?;
        let (tiles, group_size) = (parts.last().map_or(0, |part| part.tiles.end), planner.words());
        let bits = job.scratch(u32::element_type(), tiles * u64::from(group_size))?;
        let marks = Marks { bits, counts: job.scratch(u32::element_type(), tiles.max(1))? };
        if parts.is_empty() {
            let mut arguments = Arguments::default();
            flagged.bind_fused(&mut arguments)?;
            self.source.bind_fused(&mut arguments)?;
            job.declare_idle(arguments);
            return job.clear(&marks.counts).map(|()| marks);
        }

        let element = flagged.element();
        let (inner_axes, unrolls) = (
            space.reduced.len().min(4) as u32,
            planner.unrolls(flagged.input_bytes().iter().sum()),
        );
        let pipeline = |runs: Runs| {
            let key = ("flags", group_size, inner_axes, unrolls, finds_runs, runs, flagged);
            flagged.queue.pipeline(key, wgsl::FLAGS, &|shader, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                kernel.set("INNER_AXES", inner_axes);
                kernel.set("RUN", runs.len);
                kernel.set("FINDS_RUNS", finds_runs);
                kernel.set("UNROLLS", unrolls);
                kernel.import("op_Value", shader.type_name(&element));
                kernel.push(if finds_runs {
                    ties(&element)
                } else {
                    "fn is_true(value: bool) -> bool { return value; }".into()
                });
                flagged.declare(shader, kernel, runs)
            })
        };
        for Flagging { space: part, first_flagged, tiles } in &parts {
            let mut arguments = flagged.arguments(part)?;
            let params =
                Params::new(tiles.end - tiles.start, flagged.queue.capabilities().max_groups);
            let along = &part.reduced[part.reduced.len() - 1];
            let params = with_walk(params, flagged, part, along, &marks.counts.covering())
                .word("first", part.origin[INDEX])
                .word("len", part.elements_each())
                .word("first_flagged", *first_flagged)
                .word("closes", closes)
                .word("all_len", space.elements_each());
            let runs = if finds_runs {
                Runs::SINGLE
            } else {
                planner.flagged_runs(part, flagged.input_bytes(), reads_vectors(flagged))
            };
            job.dispatch(
                pipeline(runs)?,
                &marks.bind(tiles, group_size, params, &mut arguments)?,
                arguments,
            )?;
        }
        if tiles > 1 {
            ScanRequest::new(marks.counts.flat(), builtin::wrapping_sum(ScalarType::U32)?)
                .encode(job, &marks.counts.flat())?;
        }
        Ok(marks)
    }

    /// Appends the copies from `source` to `output`, which it does not read.
    fn gather(
        &self,
        job: &mut Job,
        planner: &Planner<'_>,
        source: &RawSource,
        marks: &Marks,
        kept: &RawBuffer,
        output: &RawView,
    ) -> Result<()> {
        if source.shape.contains(&0) {
            return Ok(());
        }
        let ((axis, shape), (source, output)) = (self.largest_output()?, &source.as_bits(output));
        let is_selected: Vec<_> =
            (0..source.shape.len()).map(|at| self.axis.is_none() || at == axis).collect();
        let mut ranks = Axis { len: output.layout.shape[axis].min(shape[axis]), ..Axis::default() };
        ranks.strides[OUTPUT] = output.layout.strides[axis];
        let space = space_of(source, &is_selected, Some(output));
        for takes_dropped in [false, true].into_iter().take(1 + usize::from(self.keeps_rest)) {
            for part in planner.plan_gather(
                &space,
                ranks,
                source.input_bytes(),
                output.element.size,
                takes_dropped,
            )? {
                let kernel = GatherKernel::of(planner, &part, &output.element, takes_dropped);
                let (window, mut arguments) = (part.window(), source.arguments(&part.space)?);
                let (lowest, highest) = window.bounds(OUTPUT);
                let written = Binding::covering(
                    &output.storage,
                    lowest..highest + u64::from(output.element.size),
                );
                let along = part.space.reduced[part.space.reduced.len() - 1];
                let params = Params::new(part.groups(), source.queue.capabilities().max_groups);
                let params = with_walk(params, source, &part.space, &along, &written)
                    .word("first", part.space.origin[INDEX])
                    .word("len", part.space.elements_each())
                    .word("first_rank", part.first_rank)
                    .word("ranks", part.ranks.len)
                    .word("rank_stride", part.ranks.strides[OUTPUT] as u64)
                    .word("lines", part.space.outputs())
                    .word("blocks", part.blocks())
                    .word("block_len", part.block_len)
                    .word(
                        "lines_first",
                        part.space
                            .kept
                            .last()
                            .is_some_and(|line| line.coarseness() < along.coarseness()),
                    );
                let params = marks.bind(&part.tiles, kernel.words, params, &mut arguments)?;
                arguments.bind("output", written);
                arguments.bind("kept", kept.covering());
                job.dispatch(kernel.pipeline(source, &output.element)?, &params, arguments)?;
            }
        }
        Ok(())
    }

    /// The job that writes the kept elements to `output`, and their number to its `count`.
    pub fn job(&self, output: &RawView, count: &Length) -> Result<Job> {
        let mut job = Job::new(&self.source.queue);
        self.encode(&mut job, output, count).map(|()| job)
    }

    /// Submits the selection into a new buffer with room for all elements. What it leaves unwritten there
    /// is cleared only in a partition.
    pub fn to_device(&self) -> Result<(RawView, Length)> {
        let ((axis, shape), mut job) = (self.largest_output()?, Job::new(&self.source.queue));
        let is_cleared = self.keeps_rest
            && (self.source.length.is_some() || self.flagged(axis)?.length.is_some());
        let output = new_output(&mut job, self.source.element(), &shape, is_cleared)?;
        let count =
            Length::of(&output, axis, &RawBuffer::output(job.queue(), u32::element_type(), 1)?)?;
        self.encode(&mut job, &output, &count)?;
        job.run().map(|_| (output, count))
    }

    /// The length on the device of what is selected from, if it has one.
    pub fn source_length(&self) -> Result<Option<Length>> {
        Ok(self.source.length.clone().or(self.flagged(0)?.length))
    }
}

impl Marks {
    /// Binds the bits and the counts of `tiles`, with the count before those.
    fn bind(
        &self,
        tiles: &std::ops::Range<u64>,
        group_size: u32,
        params: Params,
        arguments: &mut Arguments,
    ) -> Result<Params> {
        let words = u64::from(group_size);
        let bits = self.bits.slice(tiles.start * words..tiles.end * words)?.covering();
        let counts = self.counts.slice(tiles.start.saturating_sub(1)..tiles.end)?.covering();
        let params = params
            .word("first_tile", tiles.start)
            .word("bits_start", bits.local(4 * tiles.start * words) / 4)
            .word("counts_start", counts.local(4 * tiles.start) / 4);
        arguments.bind("bits", bits);
        arguments.bind("counts", counts);
        Ok(params)
    }
}

/// The settings of `select/gather.wgsl`.
#[derive(Clone, Copy, Hash)]
struct GatherKernel {
    words: u32,
    listers: u32,
    inner_axes: u32,
    has_lines: bool,
    takes_dropped: bool,
    unrolls: bool,
    writes_runs: bool,
    scatters: bool,
}

impl GatherKernel {
    fn of(
        planner: &Planner<'_>,
        part: &Gathering,
        element: &ElementType,
        takes_dropped: bool,
    ) -> Self {
        let (size, has_lines, unrolls) =
            (element.size, !part.space.kept.is_empty(), planner.unrolls(element.size));
        let first_place = part.space.origin[OUTPUT].wrapping_sub(part.first_rank * u64::from(size));
        let fills_words = !has_lines
            && part.ranks.strides[OUTPUT] == size.into()
            && first_place.is_multiple_of(4);
        let scatterers = planner.scatterers(size).filter(|_| !has_lines);
        Self {
            words: planner.words(),
            listers: scatterers.unwrap_or_else(|| planner.listers()),
            inner_axes: part.space.reduced.len().min(4) as u32,
            has_lines,
            takes_dropped,
            unrolls,
            writes_runs: unrolls && fills_words && !size.is_multiple_of(4) && size <= MAX_RUN_BYTES,
            scatters: scatterers.is_some(),
        }
    }

    fn pipeline(
        self,
        source: &RawSource,
        element: &ElementType,
    ) -> Result<std::sync::Arc<wycl_runtime::internal::Pipeline>> {
        source.queue.pipeline(("gather", self, source, element), wgsl::GATHER, &|shader, kernel| {
            let (output, words) = (Shader::in_kernel("output"), Words::for_storing(element));
            kernel.set("WORDS", self.words);
            kernel.set("LISTERS", self.listers);
            kernel.set("INNER_AXES", self.inner_axes);
            kernel.set("HAS_LINES", self.has_lines);
            kernel.set("TAKES_DROPPED", self.takes_dropped);
            kernel.set("UNROLLS", self.unrolls);
            kernel.set("SCATTERS", self.scatters);
            kernel.set("WRITES_RUNS", self.writes_runs);
            kernel.import("op_Value", shader.type_name(element));
            kernel.import("OutputWord", words.item());
            kernel.import("store_element", shader.storer(&output, words, element));
            if self.writes_runs {
                kernel.import("store_run", shader.run_storer(&output, words, element, 4));
            }
            if self.takes_dropped {
                let kept = shader.bind("kept".into(), "u32", false);
                kernel.push(format!("fn kept_in_all() -> u32 {{ return {kept}[0]; }}"));
            }
            source.declare(shader, kernel, Runs::SINGLE)
        })
    }
}

/// `source` as a box of points, whose reduced axes are those that are selected from. The others have their
/// places in `output`.
fn space_of(source: &RawSource, is_selected: &[bool], output: Option<&RawView>) -> Space {
    let (origin, axes) = source.axes();
    let mut space = Space { origin, kept: vec![], reduced: vec![] };
    space.origin[OUTPUT] = output.map_or(0, |output| output.layout.offset);
    let numbers = index_strides(&source.shape, is_selected);
    for (at, mut axis) in axes.into_iter().enumerate() {
        axis.strides[INDEX] = numbers[at];
        if let Some(output) = output.filter(|_| !is_selected[at]) {
            axis.strides[OUTPUT] = output.layout.strides[at];
        }
        if is_selected[at] { &mut space.reduced } else { &mut space.kept }.push(axis);
    }
    space.simplify(false);
    if space.reduced.is_empty() {
        space.reduced.push(Axis { len: 1, ..Axis::default() });
    }
    space
}

/// The function `ties` of `stubs/ties.wgsl`.
fn ties(element: &ElementType) -> String {
    let pairs = element.scalars_of("a").into_iter().zip(element.scalars_of("b"));
    let tests = pairs.map(|((a, scalar), (b, _))| match scalar.widened() {
        ScalarType::F32 => format!("f32_ties({a}, {b})"),
        ScalarType::F64 => format!("f64_ties({a}, {b})"),
        ScalarType::U64 | ScalarType::I64 => format!("({a}.lo == {b}.lo) & ({a}.hi == {b}.hi)"),
        _ => format!("({a} == {b})"),
    });
    let tests: String = tests.map(|test| format!("all_tie &= {test}; ")).collect();
    format!(
        "{}fn ties(a: op_Value, b: op_Value) -> bool {{ var all_tie = true; {tests}return all_tie; }}",
        wgsl::FLOAT_TIES
    )
}

/// A predicate for the scalars that are not zero. NaN and subnormals are among them, on every device.
pub fn is_not_zero(scalar: ScalarType) -> &'static str {
    match scalar.widened() {
        ScalarType::Bool => "x",
        ScalarType::F32 => "(bitcast<u32>(x) & 0x7fffffffu) != 0u",
        ScalarType::F64 => "((x.hi & 0x7fffffffu) | x.lo) != 0u",
        ScalarType::U64 | ScalarType::I64 => "(u32(x.hi) | x.lo) != 0u",
        _ => "u32(x) != 0u",
    }
}
