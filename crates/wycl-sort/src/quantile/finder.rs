//! The dispatches that find the keys at some ranks of each line.

use wycl_engine::internal::{Division, INDEX, Lines, Table, check_fits};
use wycl_runtime::internal::{Arguments, Job, Params, RawBuffer, Scope};
use wycl_runtime::{Element, Result};
use wycl_shaders::quantile as wgsl;

use super::Method;
use crate::keys::{Keys, declare_element};
use crate::planner::{Network, Planner, Search};

/// The quantiles that a dispatch has room for, and those that it searches for at once.
pub(super) const MAX_SHARES: usize = 128;
pub(super) const MAX_SEARCHES: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Sought<'a> {
    Quantiles {
        shares: &'a [f64],
        method: Method,
        gives_elements: bool,
    },
    /// The last of each line's first so many entries, as `top/collect.wgsl` takes it.
    Last(u64),
}

pub(crate) struct Finder<'a> {
    pub(crate) planner: &'a Planner,
    pub(crate) lines: &'a Lines,
    pub(crate) keys: &'a Keys,
    pub(crate) skips_nan: bool,
    pub(crate) sought: Sought<'a>,
    pub(crate) results: Table,
}

impl Finder<'_> {
    pub(crate) fn search(&self, job: &mut Job, search: Search) -> Result<()> {
        let shape = self.planner.shape_of(self.lines, self.keys);
        let may_be_long = !shape.are_whole || shape.len > search.piece_len;
        if shape.are_segments || !may_be_long {
            self.choose(job, search, None)?;
        }
        if may_be_long { self.search_in_rounds(job, search) } else { Ok(()) }
    }

    /// Appends the choice from lines that are sorted.
    pub(super) fn pick(&self, job: &mut Job) -> Result<()> {
        let group_size = self.planner.group_size();
        let key = (
            "sorted quantiles",
            group_size,
            self.gives_two_words(),
            self.keys.scalar,
            self.skips_nan,
        );
        let pipeline = self.lines.pipeline(key, wgsl::SORTED, &|_, kernel| {
            self.declare(kernel);
            kernel.set("GIVES_F64", self.gives_two_words());
            kernel.set("GROUP_SIZE", group_size);
            Ok(())
        })?;
        self.lines.boxes(&self.planner.limits)?.iter().try_for_each(|part| {
            let groups = (part.outputs() * self.searches_each()).div_ceil(group_size.into());
            let division = Division { groups, ..Division::default() };
            self.lines.dispatch(job, &pipeline, part, division, |params, arguments| {
                self.bind_results(params, arguments)
            })
        })
    }

    fn last_wanted(&self) -> Option<u64> {
        if let Sought::Last(k) = self.sought { Some(k) } else { None }
    }

    fn gives_two_words(&self) -> bool {
        self.results.view.element.size == 8
    }

    fn searches_each(&self) -> u64 {
        if let Sought::Quantiles { shares, .. } = self.sought { shares.len() as u64 } else { 1 }
    }

    pub(super) fn sort(&self, job: &mut Job, network: Network, has_tags: bool) -> Result<()> {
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
                Division { groups, wanted: self.last_wanted().unwrap_or(0), ..Division::default() },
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
            [self.skips_nan, self.last_wanted().is_some()],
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
        kernel.set("FINDS_LAST", self.last_wanted().is_some());
    }

    fn add_tally(&self, params: Params, search: Search, unknown_bits: u32, pieces: u64) -> Params {
        params
            .word("unknown_bits", unknown_bits)
            .word("piece_len", search.piece_len)
            .word("pieces", pieces)
            .word("searches_each", self.searches_each())
    }

    fn bind_results(&self, params: Params, arguments: &mut Arguments) -> Params {
        let (shares, method, gives_elements) = match self.sought {
            Sought::Quantiles { shares, method, gives_elements } => {
                (shares, method, gives_elements)
            }
            Sought::Last(_) => (&[][..], Method::Lower, false),
        };
        let mut words = [[0; 2]; MAX_SHARES];
        for (words, bits) in words.iter_mut().zip(shares.iter().map(|share| share.abs().to_bits()))
        {
            *words = [bits as u32, (bits >> 32) as u32];
        }
        Table::bind(Some(&self.results), ["output", "results"], self.keys.add_to(params), arguments)
            .words("shares", words.as_flattened())
            .word("share_count", self.searches_each())
            .word("method", method as u32)
            .word("gives_element", u32::from(gives_elements))
            .wide("filler", self.keys.filler())
    }
}
