//! A top-k for a large k: a search for each line's last key, a list of the entries up to that, and a sort of the list.

use wycl_engine::internal::{Division, Lines, Table};
use wycl_runtime::internal::Job;
use wycl_runtime::{Element, Result};
use wycl_shaders::top as wgsl;

use crate::keys::{Keys, bits_type, declare_element};
use crate::planner::{Planner, Search};
use crate::quantile::{Finder, Sought};
use crate::sort::{Pairs, Values};

/// Returns the tags of each line's first `k` entries. All elements count, and one dispatch reaches all of a line.
pub(super) fn select(
    job: &mut Job,
    planner: &Planner,
    (lines, keys): (&Lines, &Keys),
    k: u64,
    search: Search,
) -> Result<Table> {
    let (count, word) = (lines.count(), u32::element_type);
    let lasts = Table::scratch(job, word(), count, 4)?;
    let finder = Finder {
        planner,
        lines,
        keys,
        skips_nan: false,
        sought: Sought::Last(k),
        results: lasts.clone(),
    };
    finder.search(job, search)?;

    let (pieces, share) = (lines.len().div_ceil(search.piece_len), search.depth.min(8));
    let counts = Table::scratch(job, word(), count, 2 * pieces)?;
    let collected = [
        Table::scratch(job, bits_type(4 * keys.words()), count, k)?,
        Table::scratch(job, word(), count, k)?,
    ];
    for only_counts in [true, false].into_iter().skip((pieces == 1).into()) {
        let outputs = || {
            ["collected_keys", "collected_tags"]
                .into_iter()
                .zip(&collected)
                .filter(|_| !only_counts)
        };
        let key = ("collect", [search.group_size, share], only_counts, keys.scalar);
        let pipeline = lines.pipeline(key, wgsl::COLLECT, &|shader, kernel| {
            keys.declare(kernel);
            declare_element(kernel, &lines.source.element());
            kernel.set("GROUP_SIZE", search.group_size);
            kernel.set("SHARE", share);
            kernel.set("ONLY_COUNTS", only_counts);
            outputs()
                .for_each(|(name, _)| kernel.import(name, shader.bind(name.into(), "u32", true)));
            Ok(())
        })?;
        for part in lines.boxes(&planner.limits)? {
            let division =
                Division { groups: part.outputs() * pieces, wanted: k, ..Division::default() };
            lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                for (slot, table) in outputs().chain([("lasts", &lasts), ("counts", &counts)]) {
                    arguments.bind(slot, table.binding());
                }
                keys.add_to(params).word("pieces", pieces).word("piece_len", search.piece_len)
            })?;
        }
    }

    let chosen = Table::scratch(job, word(), count, k)?;
    let pairs = Pairs {
        lines: &Lines::of_rows(&collected[0])?,
        keys: &Keys::of_words(keys.compared.clone()),
        values: Values::Read(&collected[1]),
        sorted_keys: None,
        sorted_values: Some(&chosen),
    };
    pairs.sort(job).map(|()| chosen)
}
