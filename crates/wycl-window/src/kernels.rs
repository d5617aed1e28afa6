//! The verbs that run the kernels of `shaders/window`. Each kernel needs whole lines, which have all the windows' axes.

use std::sync::Arc;

use wycl_engine::internal::{
    Axis, Built, Call, Extent, Graph, INDEX, Inputs, Limits, MAX_DISPATCHES, MAX_IN_DISPATCH,
    OUTPUT, Obstacle, Operands, Output, RawSource, Runs, Space, Spec, Table, Tuning, Unrolling,
    Verb, boxes, cut_like, declare_store, dispatch, with_walk,
};
use wycl_runtime::Result;
use wycl_runtime::internal::{
    Arguments, Binding, Job, Params, Pipeline, RawArray, RawView, Runtime, Scope, Shader, Words,
    check_limit,
};
use wycl_shaders::{Files, window as wgsl};

use crate::geometry::Slide;
use crate::planner::{Planner, Tiling};

#[derive(Clone, Copy)]
pub(crate) enum Kernel {
    Direct,
    Tiles(Tiling),
}

/// Its other source, where tiles have gaps, has the fold of a gap from each block on.
struct Sliding {
    kernel: Kernel,
    slides: Vec<Slide>,
    operator: Spec,
}

/// The fold of each window of `source`. Along a length on the device, those past it are of nothing.
pub(crate) fn fold_by(
    kernel: Kernel,
    source: &Graph,
    gaps: Option<Graph>,
    slides: &[Slide],
    operator: &Spec,
) -> Built {
    // With one more axis, no length pairs them with the elements.
    let others = Vec::from_iter(
        gaps.map(|gaps| gaps.stored().reshaped(&[gaps.shape(), &[1]].concat())).transpose()?,
    );
    let sliding = Sliding { kernel, slides: slides.into(), operator: operator.clone() };
    Call::new(Operands { others, ..Operands::of(source.clone()) }, sliding).output(0)
}

impl Verb for Sliding {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let mut output =
            Output { is_flat: false, ..operands.for_each(self.operator.output.clone()) };
        for slide in &self.slides {
            output.shape[slide.axis] = slide.count(output.shape[slide.axis]);
            if output.extent == Extent::Kept(slide.axis) {
                output.extent = Extent::Whole;
            }
        }
        Ok(vec![output])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (limits, place) = (Limits::of(job.queue()), &places[0]);
        let (mut source, gaps) = (inputs.source, inputs.others.first().map(|gaps| &gaps.views[0]));
        let is_within = Vec::from_iter(
            (0..source.shape.len()).map(|axis| self.slides.iter().any(|slide| slide.axis == axis)),
        );

        // Lines that are too spread out for a binding take a detour.
        let line = Space { kept: vec![], ..self.space(&source, &place.view, None) };
        if source.has_rationed_loops()
            || line.check_reach(&limits, source.input_bytes(), 0).is_err()
        {
            let copy = Table::lines_together(job, source.element(), &source.shape, &is_within)?;
            source.store(job, &copy)?;
            source = RawSource::from(copy).up_to(source.length.as_ref());
        }
        let [back, forth] = self.line_reach(&place.view);
        if back + forth <= limits.binding_bytes {
            return self.dispatch(job, &source, gaps, &place.view);
        }
        let results = Table::lines_together(
            job,
            place.view.element.clone(),
            &place.view.layout.shape,
            &is_within,
        )?;
        self.dispatch(job, &source, gaps, &results)?;
        RawSource::from(results).up_to(place.length.as_ref()).store(job, &place.view)
    }
}

impl Sliding {
    /// Its reduced axes have the elements of a line. `OUTPUT` is at a line's first result, and `INDEX` at its first gap.
    fn space(&self, source: &RawSource, output: &RawView, gaps: Option<&RawView>) -> Space {
        let (origin, axes) = source.axes();
        let mut space = Space { origin, kept: vec![], reduced: vec![] };
        space.origin[OUTPUT] = output.layout.offset;
        for (at, mut axis) in axes.iter().copied().enumerate() {
            if self.slides.iter().all(|slide| slide.axis != at) {
                axis.strides[OUTPUT] = output.layout.strides[at];
                axis.strides[INDEX] = gaps.map_or(0, |gaps| gaps.layout.strides[at]);
                space.kept.push(axis);
            }
        }
        space.simplify(false);
        space.reduced = self.slides.iter().map(|slide| axes[slide.axis]).collect();
        space
    }

    /// The bytes that a line's results take before its first, and from that on.
    fn line_reach(&self, output: &RawView) -> [u64; 2] {
        let mut reach = [0, output.element.size.into()];
        for &Slide { axis, .. } in &self.slides {
            let stride = output.layout.strides[axis];
            reach[usize::from(stride > 0)] +=
                (output.layout.shape[axis] - 1) * stride.unsigned_abs();
        }
        reach
    }

    fn dispatch(
        &self,
        job: &mut Job,
        source: &RawSource,
        gaps: Option<&RawView>,
        output: &RawView,
    ) -> Result<()> {
        let planner = Planner::of(job.queue(), &self.operator).expect("it has chosen the kernel");
        let (space, [back, forth]) = (self.space(source, output, gaps), self.line_reach(output));
        let places: u64 =
            self.slides.iter().map(|slide| slide.padded(source.shape[slide.axis])).product();
        let check = |part: &Space, _| {
            let fits = part
                .check_reach(&planner.limits, source.input_bytes(), (back + forth) as u32)
                .is_ok();
            // That obstacle never cuts a line.
            if fits && part.outputs() * places <= MAX_IN_DISPATCH {
                Ok(())
            } else {
                Err(Obstacle::Scratch)
            }
        };
        let parts = if check(&space, 1).is_ok() {
            vec![space]
        } else {
            let largest = space.largest_box(true, &check).expect("one line fits");
            let cut = cut_like(&space.kept, &largest.kept);
            check_limit("dispatches of windows", cut.count(), MAX_DISPATCHES)?;
            let part = |(origin, kept)| Space { origin, kept, reduced: space.reduced.clone() };
            boxes(space.origin, &space.kept, &cut).map(part).collect()
        };

        let pipeline = self.pipeline(&planner, source)?;
        for part in parts {
            let (lowest, highest) = part.bounds(OUTPUT);
            let written = Binding::covering(&output.storage, lowest - back..highest + forth);
            dispatch(job, &pipeline, self.groups(&planner, &part), |params| {
                let mut arguments = source.arguments(&part)?;
                self.operator.append_constants(&mut arguments);
                arguments.bind("output", written.clone());
                let params = with_walk(params, source, &part, &Axis::default(), &written);
                Ok((self.complete(params, &mut arguments, &part, gaps, output), arguments))
            })?;
        }
        Ok(())
    }

    fn windows(&self, part: &Space) -> u64 {
        self.slides
            .iter()
            .zip(&part.reduced)
            .map(|(slide, axis)| slide.count(axis.len))
            .product::<u64>()
            * part.outputs()
    }

    fn groups(&self, planner: &Planner, part: &Space) -> u64 {
        match self.kernel {
            Kernel::Direct => {
                self.windows(part).div_ceil((planner.group_size() * planner.tuning.batch).into())
            }
            Kernel::Tiles(tiling) => {
                part.outputs().div_ceil(tiling.tile.teams.into())
                    * tiling.tiles(self.slides[0], part.elements_each())
            }
        }
    }

    /// Adds what is particular to the kernel.
    fn complete(
        &self,
        params: Params,
        arguments: &mut Arguments,
        part: &Space,
        gaps: Option<&RawView>,
        output: &RawView,
    ) -> Params {
        let result_stride = |slide: &Slide| output.layout.strides[slide.axis] as u64;
        let Kernel::Tiles(tiling) = self.kernel else {
            let each = |entry: &dyn Fn(&Slide, &Axis) -> u64| {
                let mut entries = self
                    .slides
                    .iter()
                    .zip(&part.reduced)
                    .rev()
                    .map(|(slide, axis)| entry(slide, axis) as u32);
                [(); 4].map(|()| entries.next().unwrap_or(0))
            };
            let finest = part.reduced.iter().map(Axis::coarseness).min();
            let beside = part.kept.iter().rev().take_while(|axis| Some(axis.coarseness()) < finest);
            return params
                .word("windows", self.windows(part))
                .word("places", self.slides.iter().map(|slide| slide.len).product::<u64>())
                .word("side", beside.map(|axis| axis.len).product::<u64>())
                .words("lens", &each(&|slide, _| slide.len))
                .words("steps", &each(&|slide, _| slide.step))
                .words("befores", &each(&|slide, _| slide.before))
                .words("counts", &each(&|slide, axis| slide.count(axis.len)))
                .words("result_strides", &each(&|slide, _| result_stride(slide)));
        };
        let (slide, len) = (self.slides[0], part.elements_each());
        let gap_stride = gaps.map_or(0, |gaps| {
            arguments.bind(
                "gaps",
                Binding::covering(&gaps.storage, gaps.layout.span(gaps.element.size)),
            );
            gaps.layout.strides[slide.axis] as u64
        });
        params
            .word("lines", part.outputs())
            .word("len", len)
            .word("before", slide.before)
            .word("windows", slide.count(len))
            .word("step", slide.step.min(MAX_IN_DISPATCH))
            .word("result_stride", result_stride(&slide))
            .word("tiles", tiling.tiles(slide, len))
            .word("starts", tiling.starts)
            .word("window_slots", tiling.window_slots(slide.len))
            .word("skipped", slide.len.wrapping_sub(tiling.window_slots(slide.len)))
            .word("gap_stride", gap_stride)
    }

    fn pipeline(&self, planner: &Planner, source: &RawSource) -> Result<Arc<Pipeline>> {
        let (operator, axes) = (&self.operator, self.slides.len() as u32);
        let with = |files: Files, key, own: &dyn Fn(&mut Shader, &mut Scope<'static>)| {
            source.queue.pipeline(
                ("windows", key, axes, source, operator),
                files,
                &|shader, kernel| {
                    kernel.set("INNER_AXES", axes);
                    source.declare(shader, kernel, Runs::SINGLE)?;
                    operator.declare(shader, kernel, false)?;
                    declare_store(shader, kernel, operator, "output");
                    own(shader, kernel);
                    Ok(())
                },
            )
        };
        let (group_size, batch) = (planner.group_size(), planner.tuning.batch);
        let Kernel::Tiles(Tiling { tile, gap_blocks, .. }) = self.kernel else {
            return with(wgsl::DIRECT, Err((group_size, batch)), &|_, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                kernel.set("BATCH", batch);
            });
        };
        with(wgsl::TILES, Ok((tile, gap_blocks > 0)), &|shader, kernel| {
            kernel.set("LANES", tile.lanes);
            kernel.set("TEAMS", tile.teams);
            kernel.set("SHARE", tile.share);
            kernel.set("ARE_COLUMNS", tile.are_columns);
            kernel.set("HAS_GAP", gap_blocks > 0);
            kernel.set("LIFTS_FIRST", tile.lifts_first);
            kernel.set("ABSORBS", operator.absorbs() && !tile.lifts_first);
            kernel.set("SLOT_WORDS", tile.slot_bytes / 4);
            kernel.set("UNROLLS", Tuning::of(&source.queue).unrolling == Unrolling::Everywhere);
            shader.share(kernel, &operator.accumulator);
            let held = if tile.lifts_first {
                (["put_acc", "get_acc"], &operator.accumulator)
            } else {
                (["put_value", "get_value"], &operator.value)
            };
            let slots = Shader::in_kernel("slots");
            kernel.export("slots");
            for ([put, get], element) in [held, (["put_result", "get_result"], &operator.output)] {
                kernel.import(put, shader.storer(&slots, Words::Plain, &element.widened()));
                kernel.import(get, shader.loader(&slots, Words::Plain, &element.widened()));
            }
            if gap_blocks > 0 {
                let gaps = shader.bind("gaps".into(), "u32", false);
                kernel
                    .import("load_gap", shader.loader(&gaps, Words::Plain, &operator.accumulator));
            }
        })
    }
}
