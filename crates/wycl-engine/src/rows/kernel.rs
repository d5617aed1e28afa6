//! The verb that stores maps with the folds of their rows, by `rows/teams.wgsl`.

use std::sync::Arc;

use wycl_runtime::Result;
use wycl_runtime::internal::{
    Alignment, ElementType, Job, RawArray, Runtime, ScalarType, Scope, Shader, Words,
};
use wycl_shaders::{Files, rows as wgsl};

use super::RESULT_OF_FOLD;
use super::planner::{Teams, UNIT};
use crate::call::{Inputs, Operands, Output, Verb};
use crate::lines::{Division, Lines};
use crate::operator::Spec;
use crate::runs::Runs;
use crate::source::RawSource;
use crate::space::{MAX_INPUTS, OUTPUT, Space};
use crate::stages::{Code, Stages};
use crate::table::{Destination, Table};
use crate::tuning::{Limits, Tuning, Unrolling};

pub(super) const MAX_OUTPUTS: usize = 4;
const OUTPUT_SLOTS: [&str; MAX_OUTPUTS] = ["output 0", "output 1", "output 2", "output 3"];

/// Its sources are the elements of each fold, and then those of each output.
pub(super) struct RowFusing {
    pub(super) operators: Vec<Spec>,
    pub(super) teams: Teams,
}

/// All that the shader depends on, apart from the sources and the operators.
#[derive(Hash)]
struct Kernel {
    group_size: u32,
    holds: bool,
    depth: u32,
    in_order: bool,
    runs: Runs,
    has_edges: bool,
    has_even_edges: bool,
    /// For each input, whether it is the same in every row.
    is_shared: [bool; MAX_INPUTS],
    /// For each output, how it is declared; or nothing if it has one element for each row.
    outputs: Vec<Option<Words>>,
}

impl Verb for RowFusing {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let stored = operands.sources().skip(self.operators.len());
        Ok(stored.map(|source| Output::whole(source.element(), source.shape().to_vec())).collect())
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (steps, is_within) = (Vec::from_iter(inputs.sources()), inputs.is_within()?);
        let (queue, code) = (&inputs.source.queue, Code::new("0u", ScalarType::U32.into(), None));
        let all = RawSource::fuse(queue, code.into(), inputs.source.shape.to_vec(), &steps)?;
        let mut lines = Lines::new(all, &is_within)?;

        let is_dense = |table: &Table| {
            let (layout, size) = (&table.view.layout, u64::from(table.view.element.size));
            let follows = |axis: usize, bytes: u64| {
                layout.shape[axis] == 1 || layout.strides[axis] == bytes as i64
            };
            follows(0, table.columns() * size)
                && follows(1, size)
                && (table.columns() == 1 || layout.offset % 4 == 0)
        };
        let destination = |place| Destination::new(job, place, &is_within, is_dense);
        let destinations = places.iter().map(destination).collect::<Result<Vec<_>>>()?;
        let tables = Vec::from_iter(destinations.iter().map(|destination| &destination.table));
        let kernel = self.kernel(&lines, &tables);
        lines.runs = kernel.runs;

        let key = ("rows", &kernel, &lines, &self.operators);
        let pipeline = queue.pipeline(key, wgsl::TEAMS, &|shader, scope| {
            self.declare(shader, scope, &kernel, &lines, &steps)
        })?;
        for part in lines.boxes(&Limits::of(queue))? {
            let division = Division {
                groups: part.outputs().div_ceil(self.teams.count.into()),
                ..Division::default()
            };
            lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                self.operators.iter().for_each(|operator| operator.append_constants(arguments));
                let mut starts = [0; MAX_OUTPUTS];
                for ((table, slot), start) in tables.iter().zip(OUTPUT_SLOTS).zip(&mut starts) {
                    *start = table.binding().local(table.view.layout.offset);
                    arguments.bind(slot, table.binding());
                }
                params
                    .words("starts", &starts)
                    .word("teams", self.teams.count)
                    .word("lanes", self.teams.lanes)
            })?;
        }
        destinations.into_iter().try_for_each(|destination| destination.finish(job))
    }
}

impl RowFusing {
    fn kernel(&self, lines: &Lines, tables: &[&Table]) -> Kernel {
        let (space, len) = (lines.space(), lines.len());
        let in_order = self.operators.iter().any(|operator| !operator.commutes);
        let is_shared = std::array::from_fn(|n| {
            space.kept.iter().all(|axis| axis.strides[n] == 0) && lines.count() > 1
        });
        let whole = tables.iter().filter(|table| table.columns() > 1);
        let runs = runs_of(lines, whole.map(|table| table.view.element.size), is_shared, in_order);
        let has_even_edges = len.is_multiple_of(runs.len.into());
        let words = |table: &&Table| {
            let (view, run_bytes) = (&table.view, u64::from(runs.len * table.view.element.size));
            match (view.layout.offset | run_bytes | view.storage.capacity()) % 16 {
                _ if !has_even_edges || runs.len == 1 => Words::for_storing(&view.element),
                0 => Words::Vectors,
                _ => Words::Plain,
            }
        };
        let outputs =
            tables.iter().map(|table| (table.columns() > 1).then(|| words(table))).collect();
        let Teams { group_size, holds, depth, .. } = self.teams;
        Kernel {
            group_size,
            holds,
            depth,
            in_order,
            runs,
            has_edges: len % UNIT > 0,
            has_even_edges,
            is_shared,
            outputs,
        }
    }

    fn declare(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        kernel: &Kernel,
        lines: &Lines,
        steps: &[&RawSource],
    ) -> Result<()> {
        lines.declare_shape(scope);
        scope.set("GROUP_SIZE", kernel.group_size);
        scope.set("HOLDS", kernel.holds);
        scope.set("DEPTH", kernel.depth);
        scope.set("IN_ORDER", kernel.in_order);
        self.declare_sources(shader, scope, kernel, &lines.source, steps)?;

        let step_of = |files: Files, n: usize| {
            let mut step = Scope::of(files);
            step.set("RUN", kernel.runs.len);
            step.set("HOLDS", kernel.holds);
            step.set("DEPTH", kernel.depth);
            step.set("HAS_EDGES", kernel.has_edges);
            KERNEL_FUNCTIONS
                .into_iter()
                .for_each(|name| step.import(name, Shader::in_kernel(name)));
            for name in ["values_in", "value_at"] {
                step.import(name, Shader::in_kernel(&format!("{name}_{n}")));
            }
            step
        };
        let mut calls = String::new();
        for (n, operator) in self.operators.iter().enumerate() {
            let mut step = step_of(wgsl::FOLD, n);
            step.set("GROUP_SIZE", kernel.group_size);
            step.set("IN_ORDER", kernel.in_order);
            step.set("USES_INDEX", operator.uses_index);
            step.set("LIFTS_SIXTEEN", operator.lifts_sixteen());
            step.export("fold");
            operator.declare(shader, &mut step, false)?;
            shader.share(&mut step, &operator.accumulator);
            scope.push(format!(
                "var<private> {RESULT_OF_FOLD}{n}: {};",
                shader.type_name(&operator.output)
            ));
            calls += &format!(
                "{RESULT_OF_FOLD}{n} = {}fold(local, wycl_params.teams, wycl_params.lanes); ",
                shader.add(step)?
            );
        }
        for (number, words) in kernel.outputs.iter().enumerate() {
            let n = self.operators.len() + number;
            let (mut step, element) = (step_of(wgsl::WRITE, n), &steps[n].element());
            step.set("OUTPUT_BYTES", element.size);
            step.set("IS_PER_ROW", words.is_none());
            step.set("HAS_EVEN_EDGES", kernel.has_even_edges);
            step.export("write");
            step.import("op_Value", shader.type_name(element));
            let (has_runs, words) = (
                words.is_some() && kernel.runs.len > 1,
                words.unwrap_or(Words::for_storing(element)),
            );
            let buffer = shader.bind(OUTPUT_SLOTS[number].into(), words.item(), true);
            if has_runs {
                step.import(
                    "store_run",
                    shader.run_storer(&buffer, words, element, kernel.runs.len),
                );
            }
            if !has_runs || !kernel.has_even_edges {
                step.import("store_element", shader.storer(&buffer, words, element));
            }
            calls += &format!(
                "{}write(wycl_params.starts[{number}], wycl_params.lanes); ",
                shader.add(step)?
            );
        }
        KERNEL_FUNCTIONS.into_iter().for_each(|name| scope.export(name));
        scope.push(format!("fn take_steps(local: u32) {{ {calls}}}"));
        Ok(())
    }

    /// Declares the runs of `all`, which is made of the `steps`, and the functions that give each step's elements.
    fn declare_sources(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        kernel: &Kernel,
        all: &RawSource,
        steps: &[&RawSource],
    ) -> Result<()> {
        // A store rounds its element anyway.
        let (mut stages, mut end) = (all.stages().to_vec(), 0);
        for (n, step) in steps.iter().enumerate() {
            end += step.stages().len();
            if n >= self.operators.len() && step.is_fused() {
                Arc::make_mut(&mut stages[end - 1].code).needs_rounding = false;
            }
        }
        let stages = Arc::new(Stages::new(stages, all.shape.len())?);
        let all = RawSource { fused: Some(Arc::clone(&stages)), ..all.clone() };
        let reads = all.declare_reads(shader, scope, kernel.runs, true)?;

        let origin =
            |n: usize| format!("{}.input_{n}", if kernel.is_shared[n] { "fresh" } else { "own" });
        let inputs = Vec::from_iter((0..all.views.len()).map(origin)).join(", ");
        scope.push(format!(
            "{}\nfn with_shared_inputs(own: Run, fresh: Run) -> Run {{ return Run({inputs}); }}",
            reads.runs()
        ));
        for (n, step) in steps.iter().enumerate() {
            let (name, element): (_, ElementType) = (format!("settled_{n}"), step.element());
            let (item, len) = (shader.type_name(&element), kernel.runs.len);
            let settle = step.declare_settling(shader, scope, &name, &item);
            let value = |(k, inputs): (usize, &Vec<String>)| {
                settle(k, stages.arguments_of_last(k, inputs).swap_remove(n))
            };
            let values = Vec::from_iter(reads.elements.iter().enumerate().map(value)).join(", ");
            scope.push(format!(
                "fn values_in_{n}(run: Run, place: u32) -> array<{item}, {len}> {{ let at = cursor_at(place); return array<{item}, {len}>({values}); }}\n\
                 fn value_at_{n}(place: u32) -> {item} {{ let at = cursor_at(place); return {}; }}",
                value((0, &reads.loads))
            ));
        }
        Ok(())
    }
}

/// What the steps call in the kernel.
const KERNEL_FUNCTIONS: [&str; 3] = ["load_units", "held_run", "fresh_run"];

/// Runs that fill vectors of the held inputs if all rows start on those, and otherwise whole words of everything.
fn runs_of(
    lines: &Lines,
    output_sizes: impl Iterator<Item = u32>,
    is_shared: [bool; MAX_INPUTS],
    in_order: bool,
) -> Runs {
    let (Space { origin, kept, reduced }, sizes) = (lines.space(), lines.source.input_bytes());
    let (row, slower) = reduced.split_last().expect("a line has an axis");
    let adjacent = || (0..lines.source.views.len()).filter(|&n| row.strides[n] == sizes[n].into());
    let filling = |bytes: u32, size: u32| bytes >> size.trailing_zeros().min(bytes.ilog2());
    let of_words = output_sizes
        .chain(adjacent().map(|n| sizes[n]))
        .map(|size| filling(4, size))
        .max()
        .unwrap_or(1);
    let takes_vectors = Tuning::of(&lines.source.queue).unrolling == Unrolling::Everywhere;
    let of_vectors = adjacent()
        .filter(|&n| takes_vectors && !is_shared[n])
        .map(|n| filling(16, sizes[n]))
        .fold(of_words, u32::max);
    let divides = |len: u32| row.len.is_multiple_of(len.into());
    let len = match () {
        () if divides(of_vectors) => of_vectors,
        () if divides(of_words) || (slower.is_empty() && !in_order) => of_words,
        () => return Runs::SINGLE,
    };

    let alignment = |n: usize| {
        let (size, storage) = (u64::from(sizes[n]), &lines.source.views[n].storage);
        let starts = kept
            .iter()
            .chain(slower)
            .fold(origin[n], |starts, axis| starts | axis.strides[n] as u64);
        // Such an input has its runs where the outputs do.
        let is_dense = kept
            .iter()
            .all(|axis| axis.strides[n] == axis.strides[OUTPUT] * (row.len * size) as i64);
        match () {
            () if row.strides[n] != size as i64 => Alignment::Scattered,
            () if divides(len)
                && (starts | (u64::from(len) * size) | storage.capacity()) % 16 == 0 =>
            {
                Alignment::Vector
            }
            () if size % 4 == 0 || (divides(len) && starts % 4 == 0) => Alignment::Word,
            () if !divides(len) && is_dense && origin[n] % 4 == 0 => Alignment::Word,
            () => Alignment::Byte,
        }
    };
    Runs {
        len,
        inputs: std::array::from_fn(|n| (len > 1 && row.strides[n] != 0).then(|| alignment(n))),
    }
}
