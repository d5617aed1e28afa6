//! The passes of a radix sort that never waits. Each counts the digits into a tree, and then scatters the pairs.

use wycl_engine::internal::{Division, check_fits};
use wycl_runtime::internal::{Arguments, Job, Params, RawBuffer};
use wycl_runtime::{Element, Result};
use wycl_shaders::sort as wgsl;

use super::radix::Pass;
use crate::planner::{Planner, Radix, Scatter};

/// The trees of `lib/digit_tree.wgsl`. All passes share level 0, and each has upper levels of its own. Those are cleared at
/// once, with the word for the varying digits after them.
pub(super) struct Trees {
    radix: Radix,
    words: RawBuffer,
    /// The words of each level, over all lines.
    levels: Vec<u64>,
}

impl Trees {
    pub(super) fn new(job: &mut Job, radix: Radix, lines: u64, passes: u32) -> Result<Self> {
        let levels: Vec<_> = radix.level_words().map(|words| lines * words).collect();
        // A whole vector for that word lets one dispatch clear all.
        let len = levels[0] + u64::from(passes) * levels[1..].iter().sum::<u64>() + 4;
        check_fits(job.queue(), len, 4)?;
        Ok(Self { radix, words: job.scratch(u32::element_type(), len)?, levels })
    }

    pub(super) fn encode(&self, job: &mut Job, planner: &Planner, pass: Pass<'_>) -> Result<()> {
        if pass.number == 0 {
            job.clear(&self.words.slice(self.levels[0]..)?)?;
        }
        let (lines, keys, how) = (pass.pairs.lines, pass.pairs.keys, self.radix.scatter);
        let key = ("count digits", planner.group_size(), planner.depth(), keys.scalar);
        let count = lines.pipeline(key, wgsl::COUNT, &|_, kernel| {
            pass.declare_counting(planner, kernel);
            Ok(())
        })?;
        let files =
            if matches!(how, Scatter::Tiles(_)) { wgsl::SCATTER } else { wgsl::SCATTER_SERIALLY };
        let scatter = lines.pipeline(("scatter", how, pass.form()), files, &|shader, kernel| {
            match how {
                Scatter::Tiles(tile) => tile.declare(kernel),
                Scatter::Serially { group_size } => kernel.set("GROUP_SIZE", group_size),
            }
            pass.declare(shader, kernel);
            Ok(())
        })?;
        for part in &lines.boxes(&planner.limits)? {
            let division =
                Division { groups: part.outputs() * self.radix.pieces, ..Division::default() };
            lines.dispatch(job, &count, part, division, |params, arguments| {
                self.bind(pass, keys.add_to(params), arguments)
            })?;
            lines.dispatch(job, &scatter, part, division, |params, arguments| {
                self.bind(pass, pass.bind(params, arguments), arguments)
            })?;
        }
        Ok(())
    }

    fn bind(&self, pass: Pass<'_>, params: Params, arguments: &mut Arguments) -> Params {
        let (mut starts, upper) = ([0; 4], &self.levels[1..]);
        let mut next = self.levels[0] + u64::from(pass.number) * upper.iter().sum::<u64>();
        for (start, words) in starts[1..].iter_mut().zip(upper) {
            (*start, next) = (next as u32, next + words);
        }
        arguments.bind("counts", self.words.covering());
        pass.add_to(params, self.radix.piece_len, self.words.len - 1)
            .word("levels", self.levels.len() as u64)
            .words("level_starts", &starts)
    }
}
