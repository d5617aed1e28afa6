//! The scan of one line by look-back.

use wycl_engine::internal::Runs;
use wycl_runtime::Result;
use wycl_runtime::internal::{Job, Runtime};

use super::carries::{Totals, declare_access};
use super::division::{Heads, MAX_SHARE};
use super::passes::Passes;
use super::pipeline::declare_vectors;
use super::planner::ScanBox;
use crate::loads::VECTOR_BYTES;
use crate::look_back::{Held, Planner, unless_too_large};

impl Passes<'_> {
    /// Appends the scan of a box in one pass, if it can. The box then counts as one piece of `totals`.
    pub(super) fn in_one_pass(
        &self,
        job: &mut Job,
        own: &ScanBox,
        totals: &mut Totals<'_>,
    ) -> Result<bool> {
        let (source, operator, load) = (&self.request.source, &self.operator, &self.load);
        let (division, len) = (&own.division, own.division.space.elements_each());
        let is_plain = totals.lines == 1 && division.kernel.heads == Heads::None;
        // Narrow elements cost little to read twice, and too few of their bytes would be in flight.
        let is_wide = |runs: &Runs| runs.bytes(load.input_bytes) >= VECTOR_BYTES;
        let runs = division.kernel.vector_runs.filter(|runs| is_plain && is_wide(runs));
        let runs = runs.filter(|runs| !own.joins.later || len.is_multiple_of(runs.len.into()));
        let Some((runs, planner)) = runs.zip(Planner::of(source, Some(operator))) else {
            return Ok(false);
        };
        let tuning = &planner.tuning;
        let halvings =
            tuning.short_scans.iter().filter(|&&most| len <= most * u64::from(runs.len)).count();
        let each = (tuning.scan_runs >> halvings).clamp(1, MAX_SHARE / runs.len);
        let has_halves =
            !load.nests && each > 1 && each * load.slot_bytes > tuning.scan_total_bytes;
        let halves = 1 + u32::from(has_halves);
        let held = Held {
            group_size: tuning.scan_group_size,
            runs: each / halves,
            run: runs.len * halves,
            run_bytes: runs.bytes(load.input_bytes) * halves,
            total_bytes: load.accumulator_bytes,
            slot_bytes: load.slot_bytes,
        };
        let Some(tiling) = planner.hold(&held, len) else { return Ok(false) };

        let continues = !own.is_alone();
        let key =
            ("scan in one pass", tiling.kernel, runs, [continues, has_halves], source, operator);
        let pipeline =
            source.queue.pipeline(key, wycl_shaders::scan::ONE_PASS, &|shader, scope| {
                tiling.kernel.declare_held(
                    shader,
                    scope,
                    (source, runs),
                    (operator, load.nests),
                )?;
                declare_vectors(shader, scope, &operator.output);
                scope.set("HAS_HALVES", has_halves);
                scope.set("CONTINUES", continues);
                if continues {
                    let totals = shader.bind("carries".into(), "u32", true);
                    declare_access(shader, scope, operator, &totals, true);
                }
                Ok(())
            });
        let Some(pipeline) = unless_too_large(pipeline)? else { return Ok(false) };
        totals.pieces = 1;
        let (params, mut arguments, results) = self.walk(division, tiling.tiles)?;
        arguments.bind("output", results);
        let params = totals.bind("carries", params, &mut arguments);
        planner.dispatch(job, pipeline, tiling, params, arguments).map(|()| true)
    }
}
