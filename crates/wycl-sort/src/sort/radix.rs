//! The radix sort of long lines: where the pairs lie between its passes, and what all of its kernels share.

use wycl_engine::internal::{Lines, Table};
use wycl_runtime::internal::{Arguments, ElementType, Job, Params, RawView, Scope, Shader};
use wycl_runtime::{Element, Error, Result};

#[cfg(not(target_family = "wasm"))]
use super::one_pass::Board;
use super::pairs::{Pairs, Values};
use super::tree::Trees;
use crate::keys::bits_type;
use crate::planner::{Planner, Tile};

/// Where a pass leaves the pairs.
#[derive(Clone, Default)]
struct Stop {
    /// The first two words of each. Any keys and values here are then only what that leaves.
    packed: Option<Table>,
    keys: Option<Table>,
    values: Option<Table>,
}

/// One pass over one batch of lines.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub(super) pairs: Pairs<'a>,
    /// The packed pairs that it reads, and those that it writes.
    packed: [Option<&'a Table>; 2],
    pub(super) number: u32,
    pub(super) passes: u32,
}

/// How a pass learns where each workgroup's keys go.
enum Counts {
    Trees(Trees),
    #[cfg(not(target_family = "wasm"))]
    Board(Board),
}

impl Counts {
    fn new(
        job: &mut Job,
        planner: &Planner,
        batch: &Lines,
        pair_bytes: u32,
        passes: u32,
    ) -> Result<Self> {
        let (lines, len) = (batch.count(), batch.len());
        #[cfg(not(target_family = "wasm"))]
        if let Some(board) = Board::new(job, planner, batch, pair_bytes, passes)? {
            return Ok(Self::Board(board));
        }
        Trees::new(job, planner.radix(lines, len, pair_bytes), lines, passes).map(Self::Trees)
    }

    fn encode(&self, job: &mut Job, planner: &Planner, pass: Pass<'_>) -> Result<()> {
        match self {
            Self::Trees(trees) => trees.encode(job, planner, pass),
            #[cfg(not(target_family = "wasm"))]
            Self::Board(board) => board.encode(job, planner, pass),
        }
    }
}

impl Pairs<'_> {
    /// Many lines go in batches, which share their scratch memory.
    pub(super) fn sort_by_radix(self, job: &mut Job, planner: &Planner) -> Result<()> {
        let (len, key_bytes) = (self.lines.len(), self.keys.scalar.size());
        let passes = Self::passes(planner, len, self.keys).expect("the lines are long");
        let batches = self.lines.batches(planner.batch_lines(len));
        let shape = [batches[0].1.count(), len];
        let pair_bytes = key_bytes + 4 * u32::from(self.sorted_values.is_some());
        let counts = Counts::new(job, planner, &batches[0].1, pair_bytes, passes)?;
        let [odd, even] = self.scratch_stops(job, planner, shape, passes)?;

        for (numbers, lines) in &batches {
            let narrowed = |table: Option<&Table>| {
                table.map(|table| table.only_rows(numbers.clone())).transpose()
            };
            let given = narrowed(self.given_values())?;
            let last = Stop {
                packed: None,
                keys: narrowed(self.sorted_keys)?,
                values: narrowed(self.sorted_values)?,
            };
            // What has no second copy in scratch memory rests in the outputs.
            let even = match &even.packed {
                Some(_) => {
                    Stop { values: last.values.clone().filter(|_| key_bytes == 8), ..even.clone() }
                }
                None => Stop { keys: last.keys.clone().or(even.keys.clone()), ..last.clone() },
            };
            let stop_after = |pass: u32| match passes - 1 - pass {
                0 => &last,
                left if left % 2 == 0 => &even,
                _ => &odd,
            };
            let encode = |job: &mut Job,
                          number: u32,
                          lines: &Lines,
                          values: Values<'_>,
                          packed: Option<&Table>| {
                let to = stop_after(number);
                let (sorted_keys, sorted_values) = (to.keys.as_ref(), to.values.as_ref());
                let pairs = Pairs { lines, keys: self.keys, values, sorted_keys, sorted_values };
                counts.encode(
                    job,
                    planner,
                    Pass { pairs, packed: [packed, to.packed.as_ref()], number, passes },
                )
            };
            encode(job, 0, lines, given.as_ref().map_or(self.values, Values::Read), None)?;
            job.on_own_writes(|job| {
                (1..passes).try_for_each(|number| {
                    let Stop { packed, keys, values } = stop_after(number - 1);
                    let keys = packed
                        .as_ref()
                        .or(keys.as_ref())
                        .expect("only the last pass drops its keys");
                    let keys = Table {
                        view: RawView { element: bits_type(key_bytes), ..keys.view.clone() },
                    };
                    let values = values.as_ref().map_or(Values::None, Values::Read);
                    encode(job, number, &lines.over_table(&keys), values, packed.as_ref())
                })
            })?;
        }
        Ok(())
    }

    /// The scratch memory for the passes that leave an odd number to go, and for those that leave an even one.
    fn scratch_stops(
        self,
        job: &mut Job,
        planner: &Planner,
        [rows, len]: [u64; 2],
        passes: u32,
    ) -> Result<[Stop; 2]> {
        let (key_type, has_values) =
            (bits_type(self.keys.scalar.size()), self.sorted_values.is_some());
        let copies =
            planner.packed_copies(rows * len, self.keys.words() + u32::from(has_values), passes);
        let mut scratch = |is_needed: bool, element: &ElementType| {
            is_needed.then(|| Table::scratch(job, element.clone(), rows, len)).transpose()
        };
        let packs_values = copies > 0 && self.keys.words() == 1;
        let odd = Stop {
            packed: scratch(copies > 0, &bits_type(8))?,
            keys: scratch(passes > 1 && copies == 0, &key_type)?,
            values: scratch(passes > 1 && has_values && !packs_values, &u32::element_type())?,
        };
        let packed = match scratch(copies > 1, &bits_type(8)) {
            Err(Error::OutOfMemory) => None,
            second => second?,
        };
        let keys =
            scratch(passes > 2 && packed.is_none() && self.sorted_keys.is_none(), &key_type)?;
        Ok([odd, Stop { packed, keys, values: None }])
    }
}

impl Pass<'_> {
    /// What [`Pass::declare`] depends on, besides the lines.
    pub(super) fn form(self) -> impl std::hash::Hash + use<> {
        (self.pairs.form(), self.packed.map(|table| table.is_some()))
    }

    /// Declares what `lib/moved_pairs.wgsl` needs.
    pub(super) fn declare(self, shader: &mut Shader, kernel: &mut Scope<'_>) {
        self.pairs.declare(shader, kernel);
        let [given, sorted] = self.packed.map(|table| table.is_some());
        kernel.set("READS_PACKED", given);
        kernel.set("WRITES_PACKED", sorted);
        for (is_there, name, is_writable) in
            [(given, "given_packed", false), (sorted, "sorted_packed", true)]
        {
            if is_there {
                kernel.import(name, shader.bind(name.into(), "vec2<u32>", is_writable));
            }
        }
    }

    /// Binds that.
    pub(super) fn bind(self, params: Params, arguments: &mut Arguments) -> Params {
        for (table, name) in self.packed.into_iter().zip(["given_packed", "sorted_packed"]) {
            table.iter().for_each(|table| arguments.bind(name, table.binding()));
        }
        self.pairs.bind(params, arguments)
    }

    /// Adds the parameters of `lib/digits.wgsl`.
    pub(super) fn add_to(self, params: Params, piece_len: u64, varying_at: u64) -> Params {
        params
            .word("first_bit", self.pairs.keys.compared.start)
            .word("pass_number", self.number)
            .word("passes", self.passes)
            .word("pieces", self.pairs.lines.len().div_ceil(piece_len))
            .word("piece_len", piece_len)
            .word("varying_at", varying_at)
    }

    /// Declares what a kernel that only counts digits needs.
    pub(super) fn declare_counting(self, planner: &Planner, kernel: &mut Scope<'_>) {
        kernel.set("GROUP_SIZE", planner.group_size());
        kernel.set("DEPTH", planner.depth());
        self.pairs.keys.declare(kernel);
        crate::keys::declare_element(kernel, &self.pairs.lines.source.element());
    }
}

impl Tile {
    pub(super) fn declare(self, kernel: &mut Scope<'_>) {
        kernel.set("TEAMS", self.teams);
        kernel.set("TEAM_SIZE", self.team_size);
        kernel.set("SHARE", self.share);
        kernel.set("OWN_DIGITS", self.own_digits());
    }
}
