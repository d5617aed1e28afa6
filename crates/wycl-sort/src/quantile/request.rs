//! The verb `quantile`: it checks a call, and turns its plan into dispatches.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Built, Destination, Division, INDEX, Inputs, Lines, Operands, Output, RawSource, Table, Verb,
    check_fits, computed, mean_type,
};
use wycl_runtime::internal::{
    Arguments, Job, Params, RawArray, RawBuffer, RawView, Scope, check_limit, element_count,
};
use wycl_runtime::{Element, Error, Order, Result};
use wycl_shaders::quantile as wgsl;

use crate::keys::{Keys, bits_of, bits_type, declare_element, is_masked, with_mask};
use crate::planner::{Network, Planner, Search};
use crate::segments::checked_bounds;

/// The quantiles that a dispatch has room for.
const SHARES: usize = 16;

/// How a result comes from its two neighbours, as `lib/quantiles.wgsl` numbers the ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Linear,
    Lower,
    Higher,
    Nearest,
    Midpoint,
    /// Their mean, rounded once.
    Median,
}

impl Method {
    /// Whether the result is one of the elements.
    pub fn picks(self) -> bool {
        matches!(self, Self::Lower | Self::Higher | Self::Nearest)
    }
}

#[derive(Clone)]
pub struct Quantiling {
    pub skips_nan: bool,
    pub shares: Vec<f64>,
    /// Whether the results have a first axis for the shares. Otherwise there is one share.
    pub has_share_axis: bool,
    pub method: Method,
    /// Whether the results have the elements' own type, and not that of their mean.
    pub gives_elements: bool,
}

impl Quantiling {
    pub fn at_all(shares: &[f64]) -> Self {
        let (shares, method) = (shares.to_vec(), Method::Linear);
        Self { skips_nan: false, shares, has_share_axis: true, method, gives_elements: false }
    }

    pub fn at(share: f64) -> Self {
        Self { has_share_axis: false, ..Self::at_all(&[share]) }
    }

    pub fn median() -> Self {
        Self { method: Method::Median, ..Self::at(0.5) }
    }
}

impl Verb for Quantiling {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        if let Some(q) = self.shares.iter().find(|q| !(0.0..=1.0).contains(*q)) {
            return Err(Error::InvalidArgument {
                name: "a quantile",
                cause: format!("must be from 0 to 1, and {q} is not"),
            });
        }
        if self.gives_elements && !self.method.picks() {
            return Err(Error::InvalidArgument {
                name: "the method",
                cause: format!(
                    "must pick an element, as Lower, Higher and Nearest do, and {:?} does not",
                    self.method
                ),
            });
        }
        let scalar = operands.source.scalar();
        let element = if self.gives_elements { scalar.into() } else { mean_type(scalar) };
        let mut output = operands.for_each_group(element)?;
        if self.has_share_axis {
            output = output.with_axis(0, self.shares.len() as u64);
        }
        // An integer has no NaN to stand for no element.
        let has_none = operands.grouping.offsets().is_none()
            && operands.group_len()? == 0
            && !output.shape.contains(&0);
        if has_none && self.gives_elements && !scalar.is_float() {
            return Err(Error::EmptyReduction { operator: "quantile".into() });
        }
        let count = element_count(&output.shape)?;
        check_fits(operands.source.queue(), count, output.element.size.max(4))?;
        Ok(vec![output])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (place, shape, planner) =
            (&places[0], &places[0].view.layout.shape, Planner::of(job.queue()));
        let source = with_mask(&bits_of(&inputs.source)?, inputs.mask.as_ref())?;
        let mut lines = match inputs.grouping.offsets() {
            Some(offsets) => {
                Lines::new(source, &[true])?.within(checked_bounds(job, offsets, &inputs.source)?)
            }
            None => Lines::in_any_order(source, &inputs.is_within()?)?,
        };
        if shape.contains(&0) {
            return Ok(());
        }
        // The kernels write whole words.
        let (size, mut words) = (place.view.element.size, place.clone());
        if size < 4 {
            words.view = job
                .scratch(u32::element_type(), element_count(shape)?)?
                .view(shape, Order::RowMajor)?;
        }
        let is_share_axis =
            Vec::from_iter((0..shape.len()).map(|axis| axis == 0 && self.has_share_axis));
        let results = Destination::new(job, &words, &is_share_axis, |_| true)?;

        if lines.bounds.is_some() {
            let bindings = lines.boxes(&planner.limits)?.len() as u64;
            check_limit("bindings of a source whose segments give quantiles", bindings, 1)?;
        } else if lines.need_copying(&planner.limits) {
            lines = Lines::in_any_order(lines.copied(job)?, &lines.is_within)?;
        }
        let (keys, &Self { method, gives_elements, .. }) =
            (&Keys::ascending(inputs.source.scalar()), self);
        let skips_nan = self.skips_nan && keys.scalar.is_float();
        for (n, shares) in self.shares.chunks(SHARES).enumerate() {
            let first = (n * SHARES) as u64;
            let results = results.table.only_columns(first..first + shares.len() as u64)?;
            let (planner, lines) = (&planner, &lines);
            Finder { planner, lines, keys, skips_nan, shares, method, gives_elements, results }
                .find(job)?;
        }
        results.finish(job)?;
        if size < 4 {
            let bits = computed("x", bits_type(size), &[("x", &RawSource::from(words))])?;
            bits.store(job, &RawView { element: bits.element(), ..place.view.clone() })?;
        }
        Ok(())
    }

    fn skip_nan(&mut self, _: &mut Operands) -> Built<()> {
        self.skips_nan = true;
        Ok(())
    }
}

/// Finds as many quantiles as a dispatch can.
struct Finder<'a> {
    planner: &'a Planner,
    lines: &'a Lines,
    keys: &'a Keys,
    skips_nan: bool,
    shares: &'a [f64],
    method: Method,
    gives_elements: bool,
    results: Table,
}

impl Finder<'_> {
    fn find(&self, job: &mut Job) -> Result<()> {
        let shape = self.planner.shape_of(self.lines, self.keys);
        let has_tags = self.skips_nan || is_masked(&self.lines.source.element());
        if let Some(network) =
            self.planner.quantile_network(shape, self.keys.words() + u32::from(has_tags))
        {
            return self.sort(job, network, has_tags);
        }
        let search = self.planner.search(shape, 8 * self.keys.scalar.size(), self.searches_each());
        let may_be_long = !shape.are_whole || shape.len > search.piece_len;
        if shape.are_segments || !may_be_long {
            self.choose(job, search, None)?;
        }
        if may_be_long { self.search_in_rounds(job, search) } else { Ok(()) }
    }

    fn gives_two_words(&self) -> bool {
        self.results.view.element.size == 8
    }

    fn searches_each(&self) -> u64 {
        self.shares.len() as u64
    }

    fn sort(&self, job: &mut Job, network: Network, has_tags: bool) -> Result<()> {
        let kernel = ("short quantiles", network.slots, has_tags, self.gives_two_words());
        let key = (kernel, self.keys.scalar, self.skips_nan);
        let pipeline = self.lines.pipeline(key, wgsl::SHORT, &|_, kernel| {
            self.declare(kernel);
            kernel.set("GIVES_F64", self.gives_two_words());
            kernel.set("SLOTS", network.slots);
            kernel.set("HAS_TAGS", has_tags);
            Ok(())
        })?;
        for part in self.lines.boxes(&self.planner.limits)? {
            let division = Division {
                groups: network.groups(part.outputs()),
                lanes: network.lanes,
                wanted: 0,
            };
            self.lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                self.bind_results(params, arguments)
            })?;
        }
        Ok(())
    }

    /// Appends the rounds over long lines, each of which is a count and a choice.
    fn search_in_rounds(&self, job: &mut Job, search: Search) -> Result<()> {
        let words =
            self.long_lines(search, self.lines.count()) * self.searches_each() * search.words();
        check_fits(job.queue(), words, 4)?;
        let tallies = job.scratch(u32::element_type(), words)?;
        job.clear(&tallies)?;
        let count =
            self.lines.pipeline(self.key_of("count keys", search), wgsl::COUNT, &|_, kernel| {
                self.declare_search(kernel, search);
                Ok(())
            })?;
        let parts = self.lines.boxes(&self.planner.limits)?;
        for unknown_bits in
            (1..=8 * self.keys.scalar.size()).rev().step_by(search.digit_bits as usize)
        {
            for part in &parts {
                let (first, piece_len) = (part.origin[INDEX], search.piece_len);
                let pieces = (first + part.elements_each()).div_ceil(piece_len) - first / piece_len;
                let each_piece = if self.lines.bounds.is_some() { 2 } else { part.outputs() };
                let division = Division {
                    groups: pieces * each_piece * self.searches_each(),
                    ..Division::default()
                };
                self.lines.dispatch(job, &count, part, division, |params, arguments| {
                    arguments.bind("tallies", tallies.covering());
                    self.add_tally(self.keys.add_to(params), search, unknown_bits, pieces)
                })?;
            }
            self.choose(job, search, Some((&tallies, unknown_bits)))?;
        }
        Ok(())
    }

    /// The most that there can be among so many `lines`.
    fn long_lines(&self, search: Search, lines: u64) -> u64 {
        if self.lines.bounds.is_some() { self.lines.len() / search.piece_len } else { lines }
    }

    /// Appends the choice after a `round` of counts, or with none the whole searches in short lines.
    fn choose(
        &self,
        job: &mut Job,
        search: Search,
        round: Option<(&RawBuffer, u32)>,
    ) -> Result<()> {
        let key = (self.key_of("choose keys", search), round.is_some(), self.gives_two_words());
        let pipeline = self.lines.pipeline(key, wgsl::CHOOSE, &|shader, kernel| {
            self.declare_search(kernel, search);
            kernel.set("GIVES_F64", self.gives_two_words());
            kernel.set("COUNTS", round.is_none());
            if round.is_some() {
                kernel.import("tallies", shader.bind("tallies".into(), "u32", true));
            }
            Ok(())
        })?;
        for part in
            self.lines.boxes(&self.planner.limits)?.iter().filter(|part| part.origin[INDEX] == 0)
        {
            let lines = self.lines.count_in(part);
            let lines_each = round.map_or(search.lines_each, |_| 1);
            let items =
                round.map_or(lines.div_ceil(lines_each), |_| self.long_lines(search, lines));
            let groups = items * self.searches_each();
            self.lines.dispatch(
                job,
                &pipeline,
                part,
                Division { groups, ..Division::default() },
                |params, arguments| {
                    round
                        .iter()
                        .for_each(|(tallies, _)| arguments.bind("tallies", tallies.covering()));
                    self.add_tally(
                        self.bind_results(params, arguments)
                            .word("lines_each", lines_each)
                            .word("lines_apart", items),
                        search,
                        round.map_or(0, |round| round.1),
                        1,
                    )
                },
            )?;
        }
        Ok(())
    }

    fn key_of(&self, kernel: &'static str, search: Search) -> impl std::hash::Hash + use<> {
        (
            kernel,
            [search.group_size, search.digit_bits, search.depth],
            self.keys.scalar,
            self.skips_nan,
        )
    }

    fn declare(&self, kernel: &mut Scope<'_>) {
        self.keys.declare(kernel);
        declare_element(kernel, &self.lines.source.element());
        kernel.set("SKIPS_NAN", self.skips_nan);
    }

    fn declare_search(&self, kernel: &mut Scope<'_>, search: Search) {
        self.declare(kernel);
        kernel.set("GROUP_SIZE", search.group_size);
        kernel.set("DIGIT_BITS", search.digit_bits);
        kernel.set("DEPTH", search.depth);
    }

    fn add_tally(&self, params: Params, search: Search, unknown_bits: u32, pieces: u64) -> Params {
        params
            .word("unknown_bits", unknown_bits)
            .word("piece_len", search.piece_len)
            .word("pieces", pieces)
            .word("searches_each", self.searches_each())
    }

    fn bind_results(&self, params: Params, arguments: &mut Arguments) -> Params {
        let mut shares = [[0; 4]; SHARES];
        for (words, bits) in
            shares.iter_mut().zip(self.shares.iter().map(|share| share.abs().to_bits()))
        {
            *words = [bits as u32, (bits >> 32) as u32, 0, 0];
        }
        Table::bind(Some(&self.results), ["output", "results"], self.keys.add_to(params), arguments)
            .words("shares", shares.as_flattened())
            .word("share_count", self.searches_each())
            .word("method", self.method as u32)
            .word("gives_element", u32::from(self.gives_elements))
            .wide("filler", self.keys.filler())
    }
}
