//! The passes of a radix sort that looks back. One read counts all digits, and each pass is then one dispatch.

use wycl_engine::internal::{Division, Lines, Space, declare_look_back, with_look_back};
use wycl_runtime::internal::{Arguments, Job, Params, RawBuffer, Runtime};
use wycl_runtime::{Element, Result};
use wycl_shaders::sort as wgsl;

use super::radix::Pass;
use crate::planner::{DIGITS, OnePass, Planner};

/// The counts, the board, the given values, and two outputs.
const OWN_BINDINGS: usize = 5;

/// The memory of `sort/one_pass.wgsl`.
pub(super) struct Board {
    plan: OnePass,
    /// Each line's count of each digit at each place, and then a vector with the word for the varying digits.
    counts: RawBuffer,
    board: RawBuffer,
}

impl Board {
    /// For the largest batch of `lines`, if the device looks back.
    pub(super) fn new(
        job: &mut Job,
        planner: &Planner,
        lines: &Lines,
        pair_bytes: u32,
        passes: u32,
    ) -> Result<Option<Self>> {
        let sub_groups = [job.queue().least_sub_group(), job.queue().simd_width()];
        let has_room = lines.source.bindings() + OWN_BINDINGS
            <= job.queue().capabilities().max_storage_buffers as usize;
        let Some(plan) = planner
            .one_pass([lines.count(), lines.len()], pair_bytes, passes, sub_groups)
            .filter(|_| has_room)
        else {
            return Ok(None);
        };
        let counts =
            job.scratch(u32::element_type(), DIGITS * lines.count() * u64::from(passes) + 4)?;
        let board = job.scratch(u32::element_type(), DIGITS * lines.count() * plan.tiles)?;
        Ok(Some(Self { plan, counts, board }))
    }

    pub(super) fn encode(&self, job: &mut Job, planner: &Planner, pass: Pass<'_>) -> Result<()> {
        let (lines, OnePass { tuning, tile, has_ballots, tiles, .. }) =
            (pass.pairs.lines, &self.plan);
        let parts = &lines.boxes(&planner.limits)?;
        if pass.number == 0 {
            self.take_census(job, planner, pass, parts)?;
        }
        let at_once = tuning.sort_at_once.max(1);
        let key = ("sort in one pass", tile, has_ballots, at_once, pass.form());
        let pipeline = lines.pipeline(key, wgsl::ONE_PASS, &|shader, kernel| {
            declare_look_back(&lines.source.queue, kernel);
            tile.declare(kernel);
            kernel.set("RANKS_BY_BALLOTS", *has_ballots);
            kernel.set("AT_ONCE", at_once);
            pass.declare(shader, kernel);
            Ok(())
        })?;
        parts.iter().try_for_each(|part| {
            let division = Division { groups: part.outputs() * tiles, ..Division::default() };
            lines.dispatch(job, &pipeline, part, division, |params, arguments| {
                self.bind(pass, part.outputs(), tile.len(), pass.bind(params, arguments), arguments)
            })
        })
    }

    fn take_census(
        &self,
        job: &mut Job,
        planner: &Planner,
        pass: Pass<'_>,
        parts: &[Space],
    ) -> Result<()> {
        let (lines, keys, piece_len) =
            (pass.pairs.lines, pass.pairs.keys, self.plan.census_piece_len);
        let key = ("census", planner.group_size(), planner.depth(), pass.passes, keys.scalar);
        let pipeline = lines.pipeline(key, wgsl::CENSUS, &|_, kernel| {
            pass.declare_counting(planner, kernel);
            kernel.set("PASSES", pass.passes);
            Ok(())
        })?;
        job.clear(&self.counts)?;
        parts.iter().try_for_each(|part| {
            let division = Division {
                groups: part.outputs() * lines.len().div_ceil(piece_len),
                ..Division::default()
            };
            lines.dispatch(job, &pipeline, part, division, |params, arguments| {
                self.bind(pass, 1, piece_len, keys.add_to(params), arguments)
            })
        })
    }

    fn bind(
        &self,
        pass: Pass<'_>,
        lines: u64,
        piece_len: u64,
        params: Params,
        arguments: &mut Arguments,
    ) -> Params {
        arguments.bind("counts", self.counts.covering());
        arguments.bind("board", self.board.covering());
        let OnePass { tuning, tiles, .. } = &self.plan;
        let params = with_look_back(params, tuning, lines * tiles, tuning.sort_patience);
        pass.add_to(params, piece_len, self.counts.len - 1)
    }
}
