//! The passes that copy the marked elements to their places in the output.

use wycl_engine::internal::{Axis, INDEX, OUTPUT, RawSource, Runs, with_walk};
use wycl_runtime::Result;
use wycl_runtime::internal::{
    Binding, ElementType, Job, Params, RawBuffer, RawView, Runtime, Shader, Words,
};
use wycl_shaders::select as wgsl;

use super::SelectRequest;
use super::flags::Marks;
use super::planner::{Gathering, Planner, space_of};

/// Wider elements are few enough stores by themselves.
const MAX_RUN_BYTES: u32 = 6;

impl SelectRequest {
    /// Appends the copies from `source` to `output`, which it does not read.
    pub(super) fn gather(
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
        let (axis, (source, output)) = (self.axis.unwrap_or(0), &source.as_bits(output));
        let is_selected: Vec<_> =
            (0..source.shape.len()).map(|at| self.axis.is_none() || at == axis).collect();
        let mut ranks = Axis { len: output.layout.shape[axis].min(self.len()), ..Axis::default() };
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
