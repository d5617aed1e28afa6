//! Other numbers for the tuning, from the command line.

use anyhow::{Context, Result, bail};
use wycl_engine::internal::{Tuning, Unrolling};

/// A tuning, and the settings that made it.
pub(crate) type Variant = (String, Tuning);

/// Every combination of the `settings`, each of which is `name=value` or `name=value,value…`.
pub(crate) fn variants(usual: Tuning, settings: &[String]) -> Result<Vec<Variant>> {
    settings.iter().try_fold(vec![(String::new(), usual)], |so_far, setting| {
        let (name, values) =
            setting.split_once('=').with_context(|| format!("{setting:?} is not NAME=VALUE"))?;
        let mut all = Vec::new();
        for ((label, tuning), value) in
            so_far.iter().flat_map(|own| values.split(',').map(move |value| (own, value)))
        {
            let mut tuning = tuning.clone();
            set(&mut tuning, name, value)
                .with_context(|| format!("cannot tune {name} to {value:?}"))?;
            all.push((format!("{label} {name}={value}"), tuning));
        }
        Ok(all)
    })
}

/// Parses `value` into the field of `holder` that `name` is the path of, and returns.
macro_rules! set_field {
    ($holder:ident, $name:ident, $value:ident: $($($field:ident).+),* $(,)?) => {
        $(if $name.split('.').eq([$(stringify!($field)),+]) {
            $holder.$($field).+ = $value.parse()?;
            return Ok(());
        })*
    };
}

fn set(tuning: &mut Tuning, name: &str, value: &str) -> Result<()> {
    set_field!(tuning, name, value:
        order.sort_tile.teams, order.sort_tile.team_size, order.sort_tile.share, order.sort_tile.wide_share,
        order.packed_copies, order.most_copy_bytes, order.depth, order.sort_groups, order.busy_sort_groups,
        scan_group_size, scan_tile_bytes, scan_columns, one_pass_groups, two_pass_groups, two_pass_tiles, scan_groups,
        window.most_overlap, window.batch, window.group_size, window.share, window.tile_bytes,
        order.sorted_shares, order.selected_k, order.selected_share, order.sorted_quantile_len, keyed.sorted_scalars, keyed.sorted_rows, keyed.chunk_len,
        rows.group_size, rows.most_lanes, rows.lone_lanes, rows.lane_bytes, rows.least_lanes, rows.lone_row_bytes, rows.most_row_bytes, rows.cached_row_bytes,
        select_words, select_listers, select_scatterers,
    );
    match (name, value) {
        ("class", "discrete") => *tuning = Tuning::DISCRETE,
        ("class", "integrated") => *tuning = Tuning::INTEGRATED,
        ("class", "gpu") => *tuning = Tuning::GPU,
        ("unrolling", "sparing") => tuning.unrolling = Unrolling::Sparing,
        ("unrolling", "rows-of-words") => tuning.unrolling = Unrolling::RowsOfWords,
        ("look_back", "on") => {
            tuning.look_back = tuning.look_back.take().or(Tuning::DISCRETE.look_back)
        }
        ("look_back", "off") => tuning.look_back = None,
        _ => {
            return set_look_back(
                tuning,
                name.strip_prefix("look_back.").unwrap_or_default(),
                value,
            );
        }
    }
    Ok(())
}

fn set_look_back(tuning: &mut Tuning, name: &str, value: &str) -> Result<()> {
    let own =
        tuning.look_back.as_mut().context("there is no such number, or the look-back is off")?;
    set_field!(own, name, value:
        most_cost, scan_group_size, scan_runs, scan_total_bytes, keyed_group_size, keyed_runs, tile_bytes, select_group_size,
        levels, window, node_words, patience, withheld, goes_backwards,
        sort_tile.teams, sort_tile.team_size, sort_tile.share, sort_tile.wide_share,
        ballot_tile.teams, ballot_tile.share, ballot_tile.wide_share,
        sort_at_once, sort_patience, census_groups,
    );
    bail!("benches/src/tune.rs lists the names")
}
