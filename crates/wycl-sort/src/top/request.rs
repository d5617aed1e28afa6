//! The verb `top`: it checks a top-k, and turns its plan into dispatches.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Destination, Division, Inputs, Lines, Operands, Output, Table, Verb, check_fits, dispatch,
};
use wycl_runtime::internal::{
    Arguments, ElementType, Job, RawArray, RawBuffer, Runtime, element_count,
};
use wycl_runtime::{Element, Error, Result};
use wycl_shaders::top as wgsl;

use super::selection::select;
use crate::keys::{Keys, bits_of, bits_type, declare_element, is_masked, with_mask};
use crate::planner::{Planner, Step, TopPlan};
use crate::segments::{Tags, checked_bounds};
use crate::sort::{Pairs, Values};
use crate::take::Take;

/// It gives values and their indices.
#[derive(Clone)]
pub struct Topping {
    pub k: u64,
    pub wants_smallest: bool,
    pub index_type: ElementType,
}

impl Topping {
    pub fn largest(k: u64) -> Self {
        Self { k, wants_smallest: false, index_type: u64::element_type() }
    }

    /// Refuses a k above the length of the lines.
    pub(super) fn check_k(&self, len: u64) -> Result<()> {
        let cause = || format!("is {}, which is above the length of {len}", self.k);
        if self.k > len { Err(Error::argument("k", cause())) } else { Ok(()) }
    }
}

/// The axis of the results along which a line's k lie, and whether `keepdims` has left that axis there already.
fn place_of_k<S, O>(operands: &Operands<S, O>, rank: usize) -> Result<(usize, bool)> {
    let is_within = operands.grouping.is_within(rank)?;
    Ok(match is_within.iter().rposition(|&is| is) {
        _ if operands.grouping.offsets().is_some() => (1, false),
        Some(last) if operands.keepdims => (last, true),
        last => (is_within[..last.unwrap_or(rank)].iter().filter(|&&is| !is).count(), false),
    })
}

impl Verb for Topping {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        self.check_k(operands.group_len()?)?;
        let mut values = operands.for_each_group(operands.source.element())?;
        match place_of_k(operands, operands.source.shape().len())? {
            (place, true) => values.shape[place] = self.k,
            (place, false) => values = values.with_axis(place, self.k),
        }
        let widest = values.element.size.max(self.index_type.size);
        check_fits(operands.source.queue(), element_count(&values.shape)?, widest)?;
        Ok(vec![values.clone(), Output { element: self.index_type.clone(), ..values }])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (bits, shape) = (bits_of(&inputs.source)?, &places[0].view.layout.shape);
        let mut lines = Lines::new(with_mask(&bits, inputs.mask.as_ref())?, &inputs.is_within()?)?;
        if let Some(offsets) = inputs.grouping.offsets() {
            lines = lines.within(checked_bounds(job, offsets, &inputs.source)?);
        }
        if shape.contains(&0) {
            return Ok(());
        }
        let (place, _) = place_of_k(&inputs, bits.shape.len())?;
        let is_within = Vec::from_iter((0..shape.len()).map(|axis| axis == place));
        let values = Destination::new(job, &places[0], &is_within, |_| true)?;
        let indices = Destination::new(job, &places[1], &is_within, |_| true)?;

        let keys =
            Keys { is_descending: !self.wants_smallest, ..Keys::ascending(inputs.source.scalar()) };
        let (from, planner) = (&lines.over(bits)?, Planner::of(job.queue()));
        if lines.need_copying(&planner.limits) {
            lines = lines.over(lines.copied(job)?)?;
        }
        let tags = &Chooser { planner, lines, keys: &keys, k: self.k }.choose(job)?;
        let (elements, filler) = (&values.table, Some(keys.filler()));
        Take { from, tags, elements, indices: Some(&indices.table), filler }.encode(job)?;
        values.finish(job)?;
        indices.finish(job)
    }
}

/// Finds the tags of each line's first `k` entries.
struct Chooser<'a> {
    planner: Planner,
    lines: Lines,
    keys: &'a Keys,
    k: u64,
}

impl Chooser<'_> {
    fn choose(&self, job: &mut Job) -> Result<Table> {
        let Self { planner, lines, keys, k } = self;
        let all_count = lines.source.length.is_none() && !is_masked(&lines.source.element());
        // A selection has four buffers of its own.
        let has_room =
            lines.source.bindings() + 4 <= job.queue().capabilities().max_storage_buffers as usize;
        match planner.top(planner.shape_of(lines, keys), *k, all_count && has_room) {
            TopPlan::Selection(search) => select(job, planner, (lines, keys), *k, search),
            TopPlan::Few(step) => {
                let chosen = self.room_for_chosen(job)?;
                self.find_bests(job, step, None, None, &chosen).map(|()| chosen)
            }
            TopPlan::Network(network) => {
                let chosen = self.room_for_chosen(job)?;
                let pairs = Pairs {
                    lines: &self.lines,
                    keys: self.keys,
                    values: Values::Tags,
                    sorted_keys: None,
                    sorted_values: Some(&chosen),
                };
                pairs.sort_short(job, network, self.k, false).map(|()| chosen)
            }
            TopPlan::Descent(steps) => {
                let (mut chosen, words) = (None, self.keys.words());
                let most = steps
                    .iter()
                    .map(|&step| self.rows_of(step) * step.candidates())
                    .max()
                    .unwrap_or(0);
                check_fits(job.queue(), most, 4 * words)?;
                let room = [
                    job.scratch(bits_type(4 * words), most)?,
                    job.scratch(u32::element_type(), most)?,
                ];
                for step in steps {
                    chosen = Some(self.descend(job, step, chosen, &room)?);
                }
                Ok(chosen.expect("a descent has a step"))
            }
        }
    }

    fn room_for_chosen(&self, job: &mut Job) -> Result<Table> {
        Table::scratch(job, u32::element_type(), self.lines.count(), self.k)
    }

    /// The first step over segments has all its chunks in one row.
    fn ragged_by(&self, step: Step) -> Option<&RawBuffer> {
        self.lines.bounds.as_ref().filter(|_| step.fan == 0)
    }

    fn rows_of(&self, step: Step) -> u64 {
        self.ragged_by(step).map_or(self.lines.count(), |_| 1)
    }

    /// Cuts the `chosen` chunks, or all elements, into those of `step`, and chooses among them. There is `room` for
    /// the keys and the tags of their first entries.
    fn descend(
        &self,
        job: &mut Job,
        step: Step,
        mut chosen: Option<Table>,
        room: &[RawBuffer; 2],
    ) -> Result<Table> {
        let (ragged_by, rows, words) =
            (self.ragged_by(step), self.rows_of(step), self.keys.words());
        let network =
            self.planner.network(step.candidates(), words + 1).filter(|_| ragged_by.is_none());
        if network.is_none() {
            // A radix sort leaves ties as they lie, so the chunks must be in the order of their tags.
            chosen = chosen.map(|chosen| sorted_words(job, &chosen, 0..32)).transpose()?;
        }
        let table = |room: &RawBuffer| {
            Table::dense(&room.slice(..rows * step.candidates())?, rows, step.candidates())
        };
        let (keys, tags) = (table(&room[0])?, table(&room[1])?);
        self.find_bests(job, step, chosen.as_ref(), Some(&keys), &tags)?;

        let pairs = Pairs {
            lines: &Lines::of_rows(&keys)?,
            keys: &Keys::of_words(self.keys.compared.clone()),
            values: Values::Read(&tags),
            sorted_keys: None,
            sorted_values: None,
        };
        if let Some(network) = network {
            let chosen = self.room_for_chosen(job)?;
            return Pairs { sorted_values: Some(&chosen), ..pairs }
                .sort_short(job, network, self.k, true)
                .map(|()| chosen);
        }
        let mut sorted = Table::scratch(job, u32::element_type(), rows, step.candidates())?;
        Pairs { sorted_values: Some(&sorted), ..pairs }.sort(job)?;
        if let Some(bounds) = ragged_by {
            return self.fronts(job, sorted, bounds);
        }
        if self.lines.bounds.is_some() || is_masked(&self.lines.source.element()) {
            // An empty chunk may lie before one that has the last key.
            sorted = sorted_words(job, &sorted, 31..32)?;
        }
        sorted.only_columns(0..self.k)
    }

    fn find_bests(
        &self,
        job: &mut Job,
        step: Step,
        chosen: Option<&Table>,
        keys: Option<&Table>,
        tags: &Table,
    ) -> Result<()> {
        let Step { kept, group_size, depth, lanes, .. } = step;
        let key = (
            "bests",
            [kept, group_size, depth],
            self.keys.scalar,
            chosen.is_some(),
            keys.is_some(),
        );
        let pipeline = self.lines.pipeline(key, wgsl::BESTS, &|shader, kernel| {
            self.keys.declare(kernel);
            declare_element(kernel, &self.lines.source.element());
            kernel.set("GROUP_SIZE", group_size);
            kernel.set("SLOTS", group_size * kept);
            kernel.set("KEPT", kept);
            kernel.set("DEPTH", depth);
            kernel.set("HAS_TAGS", true);
            kernel.set("SKIPS_NAN", false);
            kernel.set("FOLLOWS", chosen.is_some());
            kernel.set("GIVES_CANDIDATES", keys.is_some());
            if chosen.is_some() {
                kernel.import("chosen", shader.bind("chosen".into(), "u32", false));
            }
            if keys.is_some() {
                kernel.import("candidate_keys", shader.bind("candidate keys".into(), "u32", true));
            }
            Ok(())
        })?;
        for part in self.lines.boxes(&self.planner.limits)? {
            let rows = if self.lines.bounds.is_some() { tags.rows() } else { part.outputs() };
            let groups = (rows * step.chunks).div_ceil((group_size / lanes).into());
            self.lines.dispatch(
                job,
                &pipeline,
                &part,
                Division { groups, lanes, wanted: self.k },
                |params, arguments| {
                    arguments.bind("tags", tags.binding());
                    keys.iter().for_each(|keys| arguments.bind("candidate keys", keys.binding()));
                    Table::bind(
                        chosen,
                        ["chosen", "chosen_tags"],
                        self.keys.add_to(params),
                        arguments,
                    )
                    .word("chunk_len", step.chunk_len)
                    .word("chunks", step.chunks)
                    .word("fan", step.fan)
                },
            )?;
        }
        Ok(())
    }

    /// The first tags of each segment, among those in a `row` that is sorted by key.
    fn fronts(&self, job: &mut Job, row: Table, bounds: &RawBuffer) -> Result<Table> {
        let mut tags = Tags { row, length: None, bounds };
        let (owners, chosen, group_size) =
            (tags.group(job)?, self.room_for_chosen(job)?, self.planner.group_size());
        let pipeline =
            job.queue().pipeline(("fronts", group_size), wgsl::FRONTS, &|_, kernel| {
                kernel.set("GROUP_SIZE", group_size);
                Ok(())
            })?;
        dispatch(job, &pipeline, (chosen.rows() * self.k).div_ceil(group_size.into()), |params| {
            let mut arguments = Arguments::default();
            for (slot, table) in [("owners", &owners), ("tags", &tags.row), ("chosen", &chosen)] {
                arguments.bind(slot, table.binding());
            }
            let params =
                params.word("candidates", owners.columns()).word("segments", chosen.rows());
            Ok((params.word("wanted", self.k), arguments))
        })?;
        Ok(chosen)
    }
}

/// Each row of `words` in the order of some of their bits.
fn sorted_words(job: &mut Job, words: &Table, bits: std::ops::Range<u32>) -> Result<Table> {
    let sorted = Table::scratch(job, u32::element_type(), words.rows(), words.columns())?;
    let (lines, keys) = (&Lines::of_rows(words)?, &Keys::of_words(bits));
    Pairs { lines, keys, values: Values::None, sorted_keys: Some(&sorted), sorted_values: None }
        .sort(job)
        .map(|()| sorted)
}
