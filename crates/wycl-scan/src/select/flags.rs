//! The passes that mark each kept element with a bit, and scan the counts of those bits.

use wycl_engine::WrappingSum;
use wycl_engine::internal::{INDEX, Inputs, RawSource, Runs, Verb, describe, with_walk};
use wycl_runtime::internal::{Arguments, ElementType, Job, Params, RawBuffer, Runtime, ScalarType};
use wycl_runtime::{Element, Result};
use wycl_shaders::select as wgsl;

use super::SelectRequest;
use super::planner::{Flagging, Planner, space_of};
use crate::loads::reads_vectors;
use crate::scan::Scanner;

/// What the flags' pass leaves for the copies.
pub(super) struct Marks {
    bits: RawBuffer,
    /// For each tile, the elements that are kept up to its end.
    pub(super) counts: RawBuffer,
}

impl Marks {
    /// Binds the bits and the counts of `tiles`, with the count before those.
    pub(super) fn bind(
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

impl SelectRequest {
    /// Appends the passes that find the bits and the running counts.
    pub(super) fn flag(
        &self,
        job: &mut Job,
        planner: &Planner<'_>,
        flagged: &RawSource,
    ) -> Result<Marks> {
        let Self { finds_runs, closes, .. } = *self;
        let space = space_of(flagged, &vec![true; flagged.shape.len()], None);
        let parts = planner.plan_flags(&space, flagged.input_bytes(), finds_runs, closes)?;
        let (tiles, group_size) = (parts.last().map_or(0, |part| part.tiles.end), planner.words());
        let bits = job.scratch(u32::element_type(), tiles * u64::from(group_size))?;
        let marks = Marks { bits, counts: job.scratch(u32::element_type(), tiles.max(1))? };
        if parts.is_empty() {
            return job.clear(&marks.counts).map(|()| marks);
        }

        let element = flagged.element();
        let inner_axes = space.reduced.len().min(4) as u32;
        let unrolls = planner.unrolls(flagged.input_bytes().iter().sum());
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
                    ties("ties", &element, "")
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
            let (sum, counts) =
                (Scanner::by(describe::<u32, _>(&WrappingSum)?), marks.counts.flat());
            sum.encode(job, Inputs::of(counts.clone()), &[counts.into()])?;
        }
        Ok(marks)
    }
}

/// The function `ties` of `stubs/ties.wgsl` under any `name`, for the `element` that a `path` leads to.
pub(crate) fn ties(name: &str, element: &ElementType, path: &str) -> String {
    let [a, b] = ["a", "b"].map(|value| element.scalars_of(&[value, path].concat()));
    let pairs = a.into_iter().zip(b);
    let tests = pairs.map(|((a, scalar), (b, _))| match scalar.widened() {
        ScalarType::F32 => format!("f32_ties({a}, {b})"),
        ScalarType::F64 => format!("f64_ties({a}, {b})"),
        ScalarType::U64 | ScalarType::I64 => format!("({a}.lo == {b}.lo) & ({a}.hi == {b}.hi)"),
        _ => format!("({a} == {b})"),
    });
    let tests: String = tests.map(|test| format!("all_tie &= {test}; ")).collect();
    format!(
        "{}fn {name}(a: op_Value, b: op_Value) -> bool {{ var all_tie = true; {tests}return all_tie; }}",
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
