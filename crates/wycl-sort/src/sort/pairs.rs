//! A sort of lines of keys, each with a word as its value. Short lines are sorted here, and long ones in `radix.rs`.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{Division, Lines, Table};
use wycl_runtime::Result;
use wycl_runtime::internal::{Arguments, Job, Params, Scope, Shader, Words};
use wycl_shaders::sort as wgsl;

use crate::keys::{Keys, bits_type, declare_element};
use crate::planner::{DIGIT_BITS, Network, Planner};

#[derive(Clone, Copy)]
pub enum Values<'a> {
    None,
    /// Each key's own tag.
    Tags,
    Read(&'a Table),
}

/// A sort of the bits that `lines` yields, into tables that it does not read. With an even number of
/// passes, it may read them too.
#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    pub lines: &'a Lines,
    pub keys: &'a Keys,
    pub values: Values<'a>,
    pub sorted_keys: Option<&'a Table>,
    /// Where an element has 8 bytes, the value is widened.
    pub sorted_values: Option<&'a Table>,
}

impl<'a> Pairs<'a> {
    /// The passes of the radix sort, or none if the lines are short.
    pub(crate) fn passes(planner: &Planner, len: u64, keys: &Keys) -> Option<u32> {
        let passes = (keys.compared.len() as u32).div_ceil(DIGIT_BITS).max(1);
        planner.network(len, keys.words() + 1).is_none().then_some(passes)
    }

    /// Appends the sort, for lines that are all in one box.
    pub fn sort(self, job: &mut Job) -> Result<()> {
        let planner = Planner::of(job.queue());
        match planner.network(self.lines.len(), self.keys.words() + 1) {
            Some(network) => self.sort_short(job, network, 0, false),
            None => self.sort_by_radix(job, &planner),
        }
    }

    /// Appends the sort of short lines. If `wanted` is not 0, each gives that many pairs.
    pub(crate) fn sort_short(
        self,
        job: &mut Job,
        network: Network,
        wanted: u64,
        values_break_ties: bool,
    ) -> Result<()> {
        let key = ("short sort", network.slots, values_break_ties, self.form());
        let pipeline = self.lines.pipeline(key, wgsl::SHORT, &|shader, kernel| {
            kernel.set("SLOTS", network.slots);
            kernel.set("HAS_TAGS", true);
            kernel.set("SKIPS_NAN", false);
            kernel.set("VALUES_BREAK_TIES", values_break_ties);
            self.declare(shader, kernel);
            Ok(())
        })?;
        for part in self.lines.boxes(&Planner::of(job.queue()).limits)? {
            let division =
                Division { groups: network.groups(part.outputs()), lanes: network.lanes, wanted };
            self.lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                self.bind(params, arguments)
            })?;
        }
        Ok(())
    }

    pub(super) fn given_values(self) -> Option<&'a Table> {
        if let Values::Read(table) = self.values { Some(table) } else { None }
    }

    /// What [`Pairs::declare`] depends on, besides the lines.
    pub(super) fn form(self) -> impl std::hash::Hash + use<> {
        (
            self.keys.scalar,
            [self.given_values(), self.sorted_keys, self.sorted_values]
                .map(|table| table.is_some()),
        )
    }

    /// Declares what `lib/keys.wgsl` and `lib/pairs.wgsl` need.
    pub(super) fn declare(self, shader: &mut Shader, kernel: &mut Scope<'_>) {
        self.keys.declare(kernel);
        declare_element(kernel, &self.lines.source.element());
        kernel.set("READS_VALUES", self.given_values().is_some());
        kernel.set("WRITES_VALUES", self.sorted_values.is_some());
        kernel.set("WRITES_KEYS", self.sorted_keys.is_some());
        if let Values::Read(_) = self.values {
            let buffer = shader.bind("given values".into(), "u32", false);
            kernel.push(format!(
                "fn load_value(address: u32) -> u32 {{ return {buffer}[address / 4u]; }}"
            ));
        }
        if self.sorted_values.is_some() {
            let buffer = shader.bind("sorted values".into(), "u32", true);
            kernel.push(format!(
                "fn store_value(address: u32, value: u32) {{ {buffer}[address / 4u] = value; }}"
            ));
        }
        if self.sorted_keys.is_some() {
            let element = bits_type(self.keys.scalar.size());
            let words = Words::for_storing(&element);
            let bits = if element.size == 8 { "vec2(bits.lo, bits.hi)" } else { "bits.lo" };
            let buffer = shader.bind("sorted keys".into(), words.item(), true);
            let store = shader.storer(&buffer, words, &element);
            kernel.push(format!(
                "fn store_key(address: u32, bits: wycl_u64) {{ {store}(address, {bits}); }}"
            ));
        }
    }

    pub(super) fn bind(self, params: Params, arguments: &mut Arguments) -> Params {
        let params = Table::bind(
            self.given_values(),
            ["given values", "given_values"],
            self.keys.add_to(params),
            arguments,
        );
        let params =
            Table::bind(self.sorted_keys, ["sorted keys", "sorted_keys"], params, arguments);
        Table::bind(self.sorted_values, ["sorted values", "sorted_values"], params, arguments)
            .word("widens", self.sorted_values.is_some_and(|values| values.view.element.size == 8))
    }
}
