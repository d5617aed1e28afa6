//! Turns a scan's boxes into dispatches.

use wycl_engine::internal::{INDEX, Limits, OUTPUT, Offsets, Spec, Tuning, with_walk};
use wycl_runtime::internal::{
    Arguments, Binding, Job, Length, Params, RawBuffer, RawView, Runtime,
};
use wycl_runtime::{Element, Result};
use wycl_shaders::scan as wgsl;

use super::ScanRequest;
use super::carries::{BOX_SLOTS, Totals, total_type};
use super::division::Division;
use super::pipeline::{Role, pipeline};
use super::planner::{Load, ScanBox, Schedule};

/// Offsets that one invocation checks.
const CHECKED_SHARE: u64 = 8;

/// What all dispatches of one scan share.
pub(super) struct Passes<'a> {
    pub(super) request: &'a ScanRequest,
    /// For the direction of the scan.
    pub(super) operator: Spec,
    pub(super) load: Load,
    pub(super) output: &'a RawView,
}

impl Passes<'_> {
    pub(super) fn encode(&self, job: &mut Job, schedule: &Schedule) -> Result<()> {
        let (ScanRequest { offsets, part, .. }, boxes) = (self.request, &schedule.boxes);
        let tables =
            offsets.as_ref().map(|offsets| self.find_heads(job, offsets, boxes)).transpose()?;
        if boxes.is_empty() {
            let mut arguments = Arguments::default();
            self.operator.append_constants(&mut arguments);
            job.declare_idle(arguments);
        }
        let most = boxes.iter().map(ScanBox::totals_len).max().filter(|&len| len > 0);
        let memory = most
            .map(|len| job.scratch(total_type(&self.operator, offsets.is_some()), len))
            .transpose()?;

        for (n, own) in boxes.iter().enumerate() {
            let mut totals = Totals {
                memory: memory
                    .as_ref()
                    .map(|memory| memory.slice(..own.totals_len()))
                    .transpose()?,
                operator: &self.operator,
                load: &self.load,
                lines: own.division.space.outputs(),
                pieces: own.division.pieces,
                span_bits: schedule.span_bits,
                has_earlier: own.joins.earlier,
            };
            if own.number == 0 && own.joins.earlier {
                self.trade_carries(&totals, own, &mut |stream, slot| job.copy(stream, slot))?;
            }
            self.encode_box(job, own, &mut totals, tables.as_ref().map(|tables| &tables[n]))?;
            if own.joins.later {
                totals.hand_over(job, part.as_ref().map_or(0, |part| part.number) + own.number)?;
            }
            if own.is_last && own.joins.later {
                self.trade_carries(&totals, own, &mut |stream, slot| job.copy(slot, stream))?;
            }
        }
        Ok(())
    }

    /// Gives `copy` each slot for earlier boxes, as a stream keeps it between its blocks and as `totals` has it.
    fn trade_carries(
        &self,
        totals: &Totals<'_>,
        own: &ScanBox,
        copy: &mut dyn FnMut(&RawBuffer, &RawBuffer) -> Result<()>,
    ) -> Result<()> {
        let carries = &self.request.part.as_ref().expect("only a part joins other scans").carries;
        (0..BOX_SLOTS).try_for_each(|slot| {
            let first = slot * carries.len / BOX_SLOTS + own.first_line;
            copy(&carries.slice(first..first + totals.lines)?, &totals.slot(slot)?)
        })
    }

    fn encode_box(
        &self,
        job: &mut Job,
        own: &ScanBox,
        totals: &mut Totals<'_>,
        table: Option<&RawBuffer>,
    ) -> Result<()> {
        let division = &own.division;
        if own.totals_len() == 0 {
            return self.dispatch(job, division, Role::Alone, totals, table);
        }
        #[cfg(not(target_family = "wasm"))]
        if self.in_one_pass(job, own, totals)? {
            return Ok(());
        }
        self.dispatch(job, division, Role::Totals, totals, table)?;
        if division.folds_totals {
            return self.dispatch(job, division, Role::Folding, totals, table);
        }
        totals.scan_spans(job)?;
        self.dispatch(job, division, Role::Spanned { continues: !own.is_alone() }, totals, table)
    }

    /// Checks the offsets, and makes each box's table of them.
    fn find_heads(
        &self,
        job: &mut Job,
        offsets: &Offsets,
        boxes: &[ScanBox],
    ) -> Result<Vec<RawBuffer>> {
        let boxes = boxes.iter().map(|own| &own.division);
        let words =
            |division: &Division| division.space.elements_each().div_ceil(division.tile_len()) + 1;
        let all = job.scratch(u32::element_type(), boxes.clone().map(words).sum::<u64>().max(1))?;
        let (mut tables, mut used) = (Vec::new(), 0);
        for division in boxes {
            let table = all.slice(used..used + words(division))?;
            self.dispatch_offsets(job, offsets, Some(division), &table, used == 0)?;
            used += table.len;
            tables.push(table);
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

    /// Adds what `lib/offsets.wgsl` and `lib/head_offsets.wgsl` need. A box with a `table` has offsets.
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

    /// The parameters and arguments that all kernels over the elements of a box have, and the results' binding.
    pub(super) fn walk(
        &self,
        division: &Division,
        groups: u64,
    ) -> Result<(Params, Arguments, Binding)> {
        let (source, space) = (&self.request.source, &division.space);
        let (lowest, highest) = space.bounds(OUTPUT);
        let results = Binding::covering(
            &self.output.storage,
            lowest..highest + u64::from(self.operator.output.size),
        );
        let params = Params::new(groups, source.queue.capabilities().max_groups);
        let params =
            with_walk(params, source, space, &space.reduced[space.reduced.len() - 1], &results)
                .word("len", space.elements_each())
                .word("is_exclusive", self.request.is_exclusive);
        let mut arguments = source.arguments(space)?;
        self.operator.append_constants(&mut arguments);
        Ok((params, arguments, results))
    }

    fn dispatch(
        &self,
        job: &mut Job,
        division: &Division,
        role: Role,
        totals: &Totals<'_>,
        table: Option<&RawBuffer>,
    ) -> Result<()> {
        let (params, mut arguments, results) = self.walk(division, division.groups())?;
        let mut source = self.request.source.clone();
        let params = if role == Role::Totals {
            source.in_place = Default::default();
            totals.bind("output", params, &mut arguments)
        } else {
            arguments.bind("output", results);
            totals.bind("carries", params, &mut arguments)
        };
        let params = self
            .with_heads(params, Some(division), table, &mut arguments)
            .word("blocks", division.blocks())
            .word("piece_len", division.piece_len);
        job.dispatch(pipeline(division.kernel, role, &source, &self.operator)?, &params, arguments)
    }
}
