//! The dispatches that sort lines of keys, each with a word as its value.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::sync::Arc;

use wycl_engine::internal::{Division, Lines, Space, Table, check_fits};
use wycl_runtime::internal::{Arguments, Job, Params, Pipeline, RawBuffer, Scope, Shader, Words};
use wycl_runtime::{Element, Result};
use wycl_shaders::sort as wgsl;

use crate::keys::{Keys, bits_type, declare_element};
use crate::planner::{DIGIT_BITS, Network, Planner, Radix, Scatter};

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

    /// Many lines go in batches, which share their scratch memory.
    fn sort_by_radix(self, job: &mut Job, planner: &Planner) -> Result<()> {
        let len = self.lines.len();
        let passes = Self::passes(planner, len, self.keys).expect("the lines are long");
        let batches = self.lines.batches(planner.batch_lines(len));
        let rows = batches[0].1.count();
        let pair_bytes = self.keys.scalar.size() + 4 * u32::from(self.sorted_values.is_some());
        let counts = Counts::new(job, planner.radix(rows, len, pair_bytes), rows, passes)?;
        let mut scratch = |is_needed: bool, element| {
            is_needed.then(|| Table::scratch(job, element, rows, len)).transpose()
        };
        let key_type = || bits_type(self.keys.scalar.size());
        let others = [
            scratch(passes > 1, key_type())?,
            scratch(passes > 1 && self.sorted_values.is_some(), u32::element_type())?,
        ];
        let unwanted_keys = scratch(passes > 2 && self.sorted_keys.is_none(), key_type())?;

        for (numbers, lines) in &batches {
            let narrowed = |table: Option<&Table>| {
                table.map(|table| table.only_rows(numbers.clone())).transpose()
            };
            let given = narrowed(self.given_values())?;
            let sorted_keys = narrowed(self.sorted_keys)?;
            let sorted_values = narrowed(self.sorted_values)?;
            // The passes write to the outputs and to scratch memory in turn, and the last to the outputs.
            let written_by = |pass: u32| match passes - 1 - pass {
                0 => [sorted_keys.as_ref(), sorted_values.as_ref()],
                left if left % 2 == 0 => {
                    [sorted_keys.as_ref().or(unwanted_keys.as_ref()), sorted_values.as_ref()]
                }
                _ => others.each_ref().map(Option::as_ref),
            };
            let encode = |job: &mut Job, pass: u32, lines: &Lines, values: Values<'_>| {
                let [sorted_keys, sorted_values] = written_by(pass);
                Pairs { lines, keys: self.keys, values, sorted_keys, sorted_values }
                    .encode_pass(job, planner, &counts, pass)
            };
            counts.clear(job)?;
            encode(job, 0, lines, given.as_ref().map_or(self.values, Values::Read))?;
            job.on_own_writes(|job| {
                (1..passes).try_for_each(|pass| {
                    let [keys, values] = written_by(pass - 1);
                    let lines = lines.over_table(keys.expect("only the last pass drops its keys"));
                    encode(job, pass, &lines, values.map_or(Values::None, Values::Read))
                })
            })?;
        }
        Ok(())
    }

    fn encode_pass(
        self,
        job: &mut Job,
        planner: &Planner,
        counts: &Counts,
        pass: u32,
    ) -> Result<()> {
        let (group_size, depth) = (planner.group_size(), planner.depth());
        let count = self.lines.pipeline(
            ("count digits", group_size, depth, self.keys.scalar),
            wgsl::COUNT,
            &|_, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                kernel.set("DEPTH", depth);
                self.keys.declare(kernel);
                declare_element(kernel, &self.lines.source.element());
                Ok(())
            },
        )?;
        let scatter = self.scatter_pipeline(counts.radix.scatter)?;
        let parts: Vec<Space> = self.lines.boxes(&planner.limits)?;
        for part in &parts {
            let division =
                Division { groups: part.outputs() * counts.radix.pieces, ..Division::default() };
            let first_bit = self.keys.compared.start + DIGIT_BITS * pass;
            self.lines.dispatch(job, &count, part, division, |params, arguments| {
                counts.bind(pass, self.keys.add_to(params), arguments).word("first_bit", first_bit)
            })?;
            self.lines.dispatch(job, &scatter, part, division, |params, arguments| {
                counts
                    .bind(pass, self.bind(params, arguments), arguments)
                    .word("first_bit", first_bit)
            })?;
        }
        Ok(())
    }

    fn scatter_pipeline(self, scatter: Scatter) -> Result<Arc<Pipeline>> {
        let files = if matches!(scatter, Scatter::Tiles { .. }) {
            wgsl::SCATTER
        } else {
            wgsl::SCATTER_SERIALLY
        };
        self.lines.pipeline(("scatter", scatter, self.form()), files, &|shader, kernel| {
            match scatter {
                Scatter::Tiles { teams } => {
                    kernel.set("TEAMS", teams);
                    kernel.set("OWN_DIGITS", 16 / teams);
                }
                Scatter::Serially { group_size } => kernel.set("GROUP_SIZE", group_size),
            }
            self.declare(shader, kernel);
            Ok(())
        })
    }

    fn given_values(self) -> Option<&'a Table> {
        if let Values::Read(table) = self.values { Some(table) } else { None }
    }

    /// The setting `VALUES` of `lib/pairs.wgsl`.
    fn values_setting(self) -> u32 {
        match self.values {
            Values::None => 0,
            Values::Tags => 1,
            Values::Read(_) => 2,
        }
    }

    /// What [`Pairs::declare`] depends on, besides the lines.
    fn form(self) -> impl std::hash::Hash + use<> {
        (self.keys.scalar, self.values_setting(), self.sorted_keys.is_some())
    }

    /// Declares what `lib/keys.wgsl` and `lib/pairs.wgsl` need.
    fn declare(self, shader: &mut Shader, kernel: &mut Scope<'_>) {
        self.keys.declare(kernel);
        declare_element(kernel, &self.lines.source.element());
        kernel.set("VALUES", self.values_setting());
        kernel.set("WRITES_KEYS", self.sorted_keys.is_some());
        if let Values::Read(_) = self.values {
            let buffer = shader.bind("given values".into(), "u32", false);
            kernel.push(format!(
                "fn load_value(address: u32) -> u32 {{ return {buffer}[address / 4u]; }}"
            ));
        }
        if self.values_setting() > 0 {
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

    fn bind(self, params: Params, arguments: &mut Arguments) -> Params {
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

/// The trees of `lib/digits.wgsl`. All passes share level 0, and each has upper levels of its own, cleared at once.
struct Counts {
    radix: Radix,
    words: RawBuffer,
    /// The words of each level, over all lines.
    levels: Vec<u64>,
}

impl Counts {
    fn new(job: &mut Job, radix: Radix, lines: u64, passes: u32) -> Result<Self> {
        let levels: Vec<_> = radix.level_words().map(|words| lines * words).collect();
        let len = levels[0] + u64::from(passes) * levels[1..].iter().sum::<u64>();
        check_fits(job.queue(), len, 4)?;
        Ok(Self { radix, words: job.scratch(u32::element_type(), len)?, levels })
    }

    fn clear(&self, job: &mut Job) -> Result<()> {
        job.clear(&self.words.slice(self.levels[0]..)?)
    }

    fn bind(&self, pass: u32, params: Params, arguments: &mut Arguments) -> Params {
        let (mut starts, upper) = ([0; 4], &self.levels[1..]);
        let mut next = self.levels[0] + u64::from(pass) * upper.iter().sum::<u64>();
        for (start, words) in starts[1..].iter_mut().zip(upper) {
            (*start, next) = (next as u32, next + words);
        }
        arguments.bind("counts", self.words.covering());
        params
            .word("pieces", self.radix.pieces)
            .word("piece_len", self.radix.piece_len)
            .word("levels", self.levels.len() as u64)
            .words("level_starts", &starts)
    }
}
