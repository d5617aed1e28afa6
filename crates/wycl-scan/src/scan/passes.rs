//! Turns a scan's steps into dispatches.

use std::collections::HashMap;

use wycl_engine::internal::{INDEX, Limits, OUTPUT, Offsets, RawSource, Spec, Tuning, with_walk};
use wycl_runtime::internal::{
    Arguments, Binding, ElementType, Job, Length, Params, RawBuffer, RawView, Runtime,
};
use wycl_runtime::{Element, Result};
use wycl_shaders::scan as wgsl;

use super::ScanRequest;
use super::division::Division;
use super::pipeline::pipeline;
use super::planner::{Role, Schedule, Step};

/// Offsets that one invocation checks.
const CHECKED_SHARE: u64 = 8;

/// What all dispatches of one scan share.
pub(super) struct Passes<'a> {
    request: &'a ScanRequest,
    /// For the direction of the scan.
    operator: Spec,
    /// The one that scans its totals, if a pass does.
    of_totals: Option<Spec>,
    output: &'a RawView,
    schedule: &'a Schedule,
    scratch: Vec<RawBuffer>,
}

/// The operator that scans the totals of `operator`'s pieces. Its result is what a scan carries.
pub(super) fn of_totals(operator: &Spec, has_offsets: bool) -> Spec {
    if has_offsets { operator.merging_segments() } else { operator.merging().unfinished() }
}

/// The type of that result, which takes less time to find.
fn total_type(operator: &Spec, has_offsets: bool) -> ElementType {
    if has_offsets {
        of_totals(operator, true).output.clone()
    } else {
        operator.accumulator.clone()
    }
}

impl<'a> Passes<'a> {
    pub(super) fn new(
        job: &mut Job,
        request: &'a ScanRequest,
        operator: Spec,
        output: &'a RawView,
        schedule: &'a Schedule,
    ) -> Result<Self> {
        let has_offsets = request.offsets.is_some();
        let is_of_totals = |step: &Step| matches!(step, Step::Pass { level: 1.., .. });
        let of_totals =
            schedule.steps.iter().any(is_of_totals).then(|| of_totals(&operator, has_offsets));
        let scratch = schedule
            .scratch_lens
            .iter()
            .map(|&len| job.scratch(total_type(&operator, has_offsets), len));
        let scratch = scratch.collect::<Result<_>>()?;
        Ok(Self { request, operator, of_totals, output, schedule, scratch })
    }

    pub(super) fn encode(&self, job: &mut Job) -> Result<()> {
        let tables = self
            .request
            .offsets
            .as_ref()
            .map(|offsets| self.find_heads(job, offsets))
            .transpose()?;
        if self.schedule.steps.is_empty() {
            let mut arguments = Arguments::default();
            self.operator.append_constants(&mut arguments);
            job.declare_idle(arguments);
        }
        for step in &self.schedule.steps {
            let carries = |first: u64, lines: u64| {
                let part = self.request.part.as_ref().expect("only a part joins other scans");
                part.carries.slice(first..first + lines)
            };
            match *step {
                Step::Pass { level, ref division, role } => {
                    let table = tables
                        .as_ref()
                        .filter(|_| level == 0)
                        .map(|tables| &tables[&division.space.origin[INDEX]]);
                    self.dispatch(job, level, division, role, table)?;
                }
                Step::TakeCarries { first_line, lines } => {
                    job.copy(&carries(first_line, lines)?, &self.scratch[0].slice(..lines)?)?;
                }
                Step::GiveCarries { first_line, lines, slot } => {
                    job.copy(
                        &self.scratch[0].slice(slot * lines..(slot + 1) * lines)?,
                        &carries(first_line, lines)?,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Checks the offsets, and makes each box's table of them. A box is known by its first index.
    fn find_heads(&self, job: &mut Job, offsets: &Offsets) -> Result<HashMap<u64, RawBuffer>> {
        let boxes = self.schedule.steps.iter().filter_map(|step| match step {
            Step::Pass { role: Role::Totals(_), .. } => None,
            Step::Pass { level: 0, division, .. } => Some(division),
            _ => None,
        });
        let words =
            |division: &Division| division.space.elements_each().div_ceil(division.tile_len()) + 1;
        let all = job.scratch(u32::element_type(), boxes.clone().map(words).sum::<u64>().max(1))?;
        let (mut tables, mut used) = (HashMap::new(), 0);
        for division in boxes {
            let table = all.slice(used..used + words(division))?;
            self.dispatch_offsets(job, offsets, Some(division), &table, used == 0)?;
            used += table.len;
            tables.insert(division.space.origin[INDEX], table);
        }
        if tables.is_empty() {
            self.dispatch_offsets(job, offsets, None, &all, true)?;
        }
        Ok(tables)
    }

    fn dispatch_offsets(
        &self,
        job: &mut Job,
        offsets: &Offsets,
        division: Option<&Division>,
        table: &RawBuffer,
        checks: bool,
    ) -> Result<()> {
        let (ScanRequest { source, part, .. }, limits) = (self.request, Limits::of(job.queue()));
        let group_size = Tuning::of(job.queue()).group_size.min(limits.group_size);
        let length = source.length.as_ref();
        let pipeline = source.queue.pipeline(
            ("scan offsets", group_size, length.is_some()),
            wgsl::OFFSETS,
            &|shader, kernel| {
                Length::declare(length, shader, kernel);
                kernel.set("GROUP_SIZE", group_size);
                Ok(())
            },
        )?;
        let checked = if checks { offsets.buffer.len } else { 0 };
        let groups =
            table.len.max(checked / CHECKED_SHARE).div_ceil(group_size.into()).min(limits.groups);
        let mut arguments = Arguments::default();
        length.iter().for_each(|length| length.bind(&mut arguments));
        let params = Params::new(groups, source.queue.capabilities().max_groups);
        let params = self
            .with_heads(params, division, Some(table), &mut arguments)
            .wide("data_len", part.as_ref().map_or(source.shape[0], |part| part.whole_len))
            .word("tiles", table.len - 1)
            .word("checked", checked);
        job.dispatch(pipeline, &params, arguments)
    }

    /// Adds what `lib/offsets.wgsl` and `lib/heads.wgsl` need. A box with a `table` has offsets.
    fn with_heads(
        &self,
        mut params: Params,
        division: Option<&Division>,
        table: Option<&RawBuffer>,
        arguments: &mut Arguments,
    ) -> Params {
        let (mut count, mut table_start) = (0, 0);
        if let Some((offsets, table)) = self.request.offsets.as_ref().zip(table) {
            let binding = table.covering();
            (count, table_start) = (offsets.buffer.len, binding.local(table.offset) / 4);
            arguments.bind("table", binding);
            params = offsets.bind([0, count - 1], params, arguments);
        } else {
            params = Offsets::none(params);
        }
        let first_index = division.map_or(0, |division| division.space.origin[INDEX]);
        params
            .wide("window_start", first_index + u64::from(self.request.is_reversed))
            .word("period", division.map_or(0, |division| division.period))
            .word("offset_count", count)
            .word("is_reversed", self.request.is_reversed)
            .word("line_len", division.map_or(0, |division| division.space.elements_each()))
            .word("tile_len", division.map_or(0, Division::tile_len))
            .word("table_start", table_start)
    }

    fn dispatch(
        &self,
        job: &mut Job,
        level: usize,
        division: &Division,
        role: Role,
        table: Option<&RawBuffer>,
    ) -> Result<()> {
        let (mut source, operator, results) =
            match level.checked_sub(1).zip(self.of_totals.as_ref()) {
                None => (self.request.source.clone(), &self.operator, &self.output.storage),
                Some((below, of_totals)) => {
                    let mut totals = RawSource::from(self.scratch[below].flat());
                    totals.in_place[0] = true;
                    (totals, of_totals, &self.scratch[below].storage)
                }
            };
        let (space, lines) = (&division.space, division.space.outputs());
        let first_slot = match role {
            Role::Alone => None,
            Role::Folding => Some(0),
            Role::Totals(slot) | Role::Carried(slot) => Some(slot),
        };
        let totals = first_slot
            .map(|slot| self.scratch[level].slice(slot * lines..(slot + division.pieces) * lines))
            .transpose()?;
        let (lowest, highest) = space.bounds(OUTPUT);
        let mut written =
            Binding::covering(results, lowest..highest + u64::from(operator.output.size));
        let params = Params::new(division.groups(), source.queue.capabilities().max_groups);
        let params =
            with_walk(params, &source, space, &space.reduced[space.reduced.len() - 1], &written);

        let mut arguments = source.arguments(space)?;
        operator.append_constants(&mut arguments);
        let totals_start =
            totals.as_ref().map_or(0, |totals| totals.covering().local(totals.offset));
        match (role, &totals) {
            (Role::Totals(_), Some(totals)) => {
                (written, source.in_place) = (totals.covering(), Default::default())
            }
            (_, Some(totals)) => arguments.bind("carries", totals.covering()),
            _ => {}
        }
        arguments.bind("output", written);
        let continues =
            level == 0 && self.request.part.as_ref().is_some_and(|part| part.joins.earlier);
        let params = self
            .with_heads(params, Some(division), table, &mut arguments)
            .word("lines", lines)
            .word("blocks", division.blocks())
            .word("len", space.elements_each())
            .word("piece_len", division.piece_len)
            .word("is_exclusive", level == 0 && self.request.is_exclusive)
            .word("totals_start", totals_start)
            .word("total_bytes", totals.map_or(0, |totals| totals.element.size))
            .word("first_carried", role == Role::Carried(0) && !continues);
        job.dispatch(pipeline(division.kernel, role, &source, operator)?, &params, arguments)
    }
}
