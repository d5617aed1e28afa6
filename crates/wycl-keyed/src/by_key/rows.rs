//! A reduction of whole rows by sorted keys, which reads each row once, by `keyed/rows.wgsl`.

use wycl_engine::internal::{Destination, Division, Lines, RawSource, Spec, Table, declare_store};
use wycl_runtime::internal::{Job, RawView};
use wycl_runtime::{Element, Result};
use wycl_shaders::keyed as wgsl;

use super::request::KeyedRequest;
use super::sorted::Sorted;
use crate::planner::Planner;

/// The keys, their tags, the output, the partials with their keys, and the faults.
const OWN_BINDINGS: usize = 6;

/// One dispatch, which leaves two rows of partial results for each chunk.
struct Level {
    lines: Lines,
    keys: Table,
    /// The order of the source's rows. Partials lie in order.
    tags: Option<Table>,
    operator: Spec,
}

impl KeyedRequest {
    /// Whether the kernel can take the `lines` of the source.
    pub(super) fn takes_rows(&self, lines: &Lines, planner: &Planner) -> Result<bool> {
        let source = &lines.source;
        let has_room = source.bindings() + OWN_BINDINGS
            <= source.queue.capabilities().max_storage_buffers as usize;
        let slot_bytes = self.operator.accumulator.size;
        Ok(has_room
            && source.length.is_none()
            && self.operator.least_trips(&source.queue) == 0
            && self.groups > 0
            && planner.chunk_len([lines.count(), lines.len()], slot_bytes).is_some()
            && lines.boxes(&planner.limits)?.len() == 1)
    }

    pub(super) fn encode_rows(
        &self,
        job: &mut Job,
        lines: Lines,
        words: RawSource,
        output: &RawView,
    ) -> Result<()> {
        let Sorted { keys, values: tags, .. } = Sorted::with_tags(job, self, words)?;
        let is_group_axis = Vec::from_iter((0..output.layout.shape.len()).map(|axis| axis == 0));
        let results = Destination::new(job, &output.clone().into(), &is_group_axis, |_| true)?;

        self.encode_absent(job, &lines, &keys, &results.table)?;

        let merging = self.operator.merging();
        let mut level = Level { lines, keys, tags: Some(tags), operator: self.operator.clone() };
        loop {
            let (keys, partials) = self.encode_level(job, &level, &results.table)?;
            if keys.columns() == 2 {
                return results.finish(job);
            }
            level = Level {
                lines: Lines::new(partials.view.into(), &[true, false])?,
                keys,
                tags: None,
                operator: merging.clone(),
            };
        }
    }

    /// No level writes to a group that has no rows.
    fn encode_absent(
        &self,
        job: &mut Job,
        lines: &Lines,
        keys: &Table,
        results: &Table,
    ) -> Result<()> {
        let (operator, planner) = (&self.operator, Planner::of(job.queue()));
        let group_size = planner.group_size();
        let pipeline = lines.pipeline(
            ("absent keys", group_size, operator),
            wgsl::ABSENT,
            &|shader, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                kernel.set("IS_CAREFUL", operator.may_fault());
                declare_store(shader, kernel, operator, "output");
                operator.declare(shader, kernel, false)
            },
        )?;
        let groups = (self.groups * lines.count()).div_ceil(group_size.into());
        let (whole, division) =
            (&lines.boxes(&planner.limits)?[0], Division { groups, ..Division::default() });
        lines.dispatch(job, &pipeline, whole, division, |params, arguments| {
            arguments.bind("keys", keys.binding());
            operator.append_constants(arguments);
            Table::bind(Some(results), ["output", "results"], params, arguments)
                .word("group_count", self.groups)
        })
    }

    /// Returns the keys and the rows of the partial results.
    fn encode_level(
        &self,
        job: &mut Job,
        level: &Level,
        results: &Table,
    ) -> Result<(Table, Table)> {
        let (Level { lines, keys, tags, operator }, planner) = (level, Planner::of(job.queue()));
        let slot_bytes = operator.accumulator.size;
        let chunk_len = planner
            .chunk_len([lines.count(), lines.len()], slot_bytes)
            .expect("the first level fits");
        let (chunks, group_size, depth) = (
            lines.len().div_ceil(chunk_len),
            planner.group_size(),
            planner.rows_in_flight(slot_bytes),
        );
        let partial_keys = Table::scratch(job, u32::element_type(), 1, 2 * chunks)?;
        let partials =
            Table::scratch(job, operator.accumulator.clone(), 2 * chunks, lines.count())?;

        let checks_keys = tags.is_some() && !self.skips_invalid_keys;
        let key = (
            "rows by key",
            [group_size, depth],
            [tags.is_some(), checks_keys, self.is_masked],
            operator,
        );
        let pipeline = lines.pipeline(key, wgsl::ROWS, &|shader, kernel| {
            kernel.set("GROUP_SIZE", group_size);
            kernel.set("DEPTH", depth);
            kernel.set("IS_FIRST", tags.is_some());
            kernel.set("CHECKS_KEYS", checks_keys);
            kernel.set("PARTIAL_BYTES", slot_bytes);
            if tags.is_some() {
                kernel.import("tags", shader.bind("tags".into(), "u32", false));
                let is_kept = if self.is_masked { "element._1" } else { "true" };
                kernel
                    .push(format!("fn is_kept(element: op_Value) -> bool {{ return {is_kept}; }}"));
            }
            declare_store(shader, kernel, operator, "partials");
            operator.declare(shader, kernel, false)
        })?;
        let division = Division {
            groups: (chunks * lines.count()).div_ceil(group_size.into()),
            ..Division::default()
        };
        lines.dispatch(
            job,
            &pipeline,
            &lines.boxes(&planner.limits)?[0],
            division,
            |params, arguments| {
                for (slot, table) in
                    [("keys", keys), ("partial_keys", &partial_keys), ("partials", &partials)]
                {
                    arguments.bind(slot, table.binding());
                }
                tags.iter().for_each(|tags| arguments.bind("tags", tags.binding()));
                operator.append_constants(arguments);
                Table::bind(Some(results), ["output", "results"], params, arguments)
                    .wide("first_index", self.first_index)
                    .word("group_count", self.groups)
                    .word("chunk_len", chunk_len)
            },
        )?;
        Ok((partial_keys, partials))
    }
}
