//! A reduction by key for few groups, by `keyed/few.wgsl` and then a reduction of its partial results.

use wycl_engine::internal::{Division, Lines};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{Job, RawView, Shader, Words};
use wycl_runtime::{Order, Result};
use wycl_shaders::keyed as wgsl;

use super::request::KeyedRequest;
use crate::planner::{Few, Planner};

impl KeyedRequest {
    pub(super) fn encode_for_few(
        &self,
        job: &mut Job,
        lines: &Lines,
        few: Few,
        output: &RawView,
    ) -> Result<()> {
        let (operator, checks_keys) = (&self.operator, !self.skips_invalid_keys);
        let key = (
            "few groups",
            [few.group_size, few.slots, few.depth],
            checks_keys,
            self.is_masked,
            operator,
        );
        let pipeline = lines.pipeline(key, wgsl::FEW, &|shader, kernel| {
            kernel.set("GROUP_SIZE", few.group_size);
            kernel.set("SLOTS", few.slots);
            kernel.set("DEPTH", few.depth);
            kernel.set("PARTIAL_BYTES", operator.accumulator.size);
            self.declare_keys(shader, kernel, checks_keys);
            shader.share(kernel, &operator.accumulator);
            kernel.import(
                "store_partial",
                shader.storer(&Shader::in_kernel("partials"), Words::Plain, &operator.accumulator),
            );
            operator.declare(shader, kernel, false)
        })?;
        let partials =
            job.scratch(operator.accumulator.clone(), few.pieces * output.layout.count())?;
        for part in lines.boxes(&Planner::of(job.queue()).limits)? {
            let division = Division {
                groups: part.outputs().div_ceil(few.teams.into()) * few.pieces,
                ..Division::default()
            };
            lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                arguments.bind("partials", partials.covering());
                operator.append_constants(arguments);
                params
                    .wide("first_index", self.first_index)
                    .word("group_count", self.groups)
                    .word("teams", few.teams)
                    .word("all_lines", lines.count())
                    .word("piece_len", few.piece_len)
            })?;
        }
        let pieces =
            partials.view(&[&[few.pieces], &output.layout.shape[..]].concat(), Order::RowMajor)?;
        Request::new(pieces, operator.merging()).along(vec![0]).encode(job, output)
    }
}
