//! Copies the elements that tags name, by `sort/take.wgsl`.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{Division, Limits, Lines, Table};
use wycl_runtime::Result;
use wycl_runtime::internal::{Job, Words};
use wycl_shaders::sort as wgsl;

use crate::planner::Planner;

pub struct Take<'a> {
    pub from: &'a Lines,
    pub tags: &'a Table,
    pub elements: &'a Table,
    pub indices: Option<&'a Table>,
    /// The bits to write for a tag that names no element. With none, a line has no more tags than elements.
    pub filler: Option<u64>,
}

impl Take<'_> {
    pub fn encode(&self, job: &mut Job) -> Result<()> {
        let Self { from, tags, elements, indices, filler } = *self;
        let (group_size, element) = (Planner::of(job.queue()).group_size(), from.source.element());
        let key = ("take", group_size, indices.is_some(), filler.is_some());
        let pipeline = from.pipeline(key, wgsl::TAKE, &|shader, kernel| {
            kernel.set("GROUP_SIZE", group_size);
            kernel.set("WRITES_INDICES", indices.is_some());
            kernel.set("FILLS", filler.is_some());
            let words = Words::for_storing(&element);
            let buffer = shader.bind("elements".into(), words.item(), true);
            kernel.import("store_element", shader.storer(&buffer, words, &element));
            if indices.is_some() {
                let buffer = shader.bind("indices".into(), "u32", true);
                kernel.push(format!(
                    "fn store_index(address: u32, word: u32) {{ {buffer}[address / 4u] = word; }}"
                ));
            }
            if filler.is_some() {
                let bits = if element.size == 8 { "bits" } else { "bits.x" };
                kernel.push(format!(
                    "fn from_bits(bits: vec2<u32>) -> op_Value {{ return {bits}; }}"
                ));
            }
            Ok(())
        })?;
        let within = from
            .source
            .length
            .as_ref()
            .filter(|length| filler.is_none() && from.is_within[length.axis]);
        let tags_a_step =
            within.map_or(0, |length| from.len() / from.source.shape[length.axis].max(1));
        for part in from.boxes(&Limits::of(job.queue()))? {
            let groups = (from.count_in(&part) * tags.columns()).div_ceil(group_size.into());
            let division = Division { groups, wanted: tags.columns(), ..Division::default() };
            from.dispatch(job, &pipeline, &part, division, |params, arguments| {
                let params = Table::bind(Some(tags), ["tags", "given_tags"], params, arguments);
                let params = Table::bind(Some(elements), ["elements"; 2], params, arguments);
                Table::bind(indices, ["indices"; 2], params, arguments)
                    .word("widens", indices.is_some_and(|indices| indices.view.element.size == 8))
                    .wide("filler", filler.unwrap_or(0))
                    .word("tags_a_step", tags_a_step)
            })?;
        }
        Ok(())
    }
}
