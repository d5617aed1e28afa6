//! Every verb with every option that it takes. One table makes both these cases and the manual's.

use futures_util::future::LocalBoxFuture;
use wycl::Array;
use wycl::prelude::*;

use super::{iota, scrambled};
use crate::harness::{Bench, Case, Checked, ensure_same};

const OPTIONS: [&str; 6] = ["axis", "axes", "segments", "mask", "skip_nan", "keepdims"];
const SHAPE: [u64; 3] = [4, 3, 5];
const OFFSETS: [u32; 5] = [0, 7, 7, 41, 60];
const GROUPS: usize = 3;

/// The options of one call. `mask` is bools, and `condition` is WGSL in their place.
struct Choice {
    names: Vec<&'static str>,
    bools: View<bool>,
    offsets: Buffer<u32>,
    keys: View<u32>,
}

impl Choice {
    fn has(&self, name: &str) -> bool {
        self.names.contains(&name)
    }
}

/// An element of a group: its value, its key, and whether it counts.
#[derive(Clone, Copy)]
struct Entry(f32, u32, bool);

/// Where the results of a group lie.
#[derive(Clone, Copy, PartialEq)]
enum Lying {
    /// One in place of the group.
    Alone,
    /// One in place of each element.
    Spread,
    /// Along the group's last axis.
    Within,
    /// Along a new last axis.
    Last,
}

struct Row {
    name: &'static str,
    options: &'static [&'static str],
    lying: Lying,
    model: fn(&[Entry]) -> Vec<f32>,
    call: fn(&View<f32>, &Choice) -> Expression<f32>,
}

macro_rules! with {
    ($call:expr, $choice:ident, axis) => {
        $call.axis(1)
    };
    ($call:expr, $choice:ident, axes) => {
        $call.axes([0, 2])
    };
    ($call:expr, $choice:ident, segments) => {
        $call.segments(&$choice.offsets)
    };
    ($call:expr, $choice:ident, mask) => {{
        let call = if $choice.has("mask") { $call.mask(&$choice.bools) } else { $call };
        if $choice.has("condition") { call.mask("x != 3.0") } else { call }
    }};
    ($call:expr, $choice:ident, []) => {
        $call
    };
    ($call:expr, $choice:ident, [keepdims]) => {
        with!($call, $choice, keepdims)
    };
    ($call:expr, $choice:ident, $flag:ident) => {
        if $choice.has(stringify!($flag)) { $call.$flag() } else { $call }
    };
}

macro_rules! rows {
    ($($name:literal [$($grouping:ident)*] [$($filter:ident)*] $keeps:tt $lying:ident $model:ident
        |$x:ident, $choice:ident| $call:expr, $results:expr;)*) => {[$(Row {
        name: $name,
        options: &[$(stringify!($grouping),)* $(stringify!($filter),)* rows!(@name $keeps)],
        lying: Lying::$lying,
        model: $model,
        call: |$x, $choice| {
            let call = $call;
            $(let call = with!(call, $choice, $filter);)*
            $(if $choice.has(stringify!($grouping)) {
                return $results(with!(with!(call, $choice, $grouping), $choice, $keeps));
            })*
            $results(call)
        },
    }),*]};
    (@name [$($keeps:ident)?]) => { concat!($(stringify!($keeps))?) };
}

const ROWS: [Row; 10] = rows! {
    "`reduce`" [axis axes segments] [mask skip_nan] [keepdims] Alone sum |x, own| x.reduce(Sum), floats;
    "`scan`" [axis axes segments] [mask skip_nan] [] Spread running |x, own| x.scan(Sum), floats;
    "`sort` and `argsort`" [axis axes segments] [mask skip_nan] [] Spread sorted |x, own| x.sort(), floats;
    "`top`" [axis axes segments] [mask skip_nan] [keepdims] Within best |x, own| x.top(2), values;
    "`median` and quantiles" [axis axes segments] [mask skip_nan] [keepdims] Alone median |x, own| x.median(), floats;
    "`histogram`" [axis axes segments] [mask skip_nan] [keepdims] Last counted
        |x, own| x.histogram(Bins::even(2, 0.0..=8.0)), counts;
    "`unique`" [] [mask skip_nan] [] Last distinct |x, own| x.unique(), floats;
    "`by_key`" [] [mask skip_nan] [] Last by_key |x, own| x.reduce(Sum).by_key(&own.keys, GROUPS as u64), floats;
    "`by_runs`" [] [mask skip_nan] [] Last by_runs |x, own| x.reduce(Sum).by_runs(&own.keys), totals;
    "`group_by`" [] [mask skip_nan] [] Last by_key |x, own| x.reduce(Sum).group_by(&own.keys), grouped;
};

fn floats(results: impl Source<f32>) -> Expression<f32> {
    results.to_expression()
}

fn counts(results: impl Source<u64>) -> Expression<f32> {
    results.map("f32(x.lo)")
}

fn values(results: wycl::Top<f32, u64>) -> Expression<f32> {
    results.split().0
}

fn totals(results: wycl::RunReduction<u32, f32>) -> Expression<f32> {
    results.split().1
}

fn grouped(results: wycl::Grouped<u32, f32>) -> Expression<f32> {
    results.split().1
}

fn ascending(group: &[Entry], counts: bool) -> Vec<f32> {
    let mut values =
        Vec::from_iter(group.iter().filter(|entry| entry.2 == counts).map(|entry| entry.0));
    values.sort_by(f32::total_cmp);
    values
}

fn sum(group: &[Entry]) -> Vec<f32> {
    vec![ascending(group, true).iter().fold(0.0, |sum, x| sum + x)]
}

fn running(group: &[Entry]) -> Vec<f32> {
    (0..group.len()).flat_map(|last| sum(&group[..=last])).collect()
}

fn sorted(group: &[Entry]) -> Vec<f32> {
    let is_whole = group.len() as u64 == SHAPE.iter().product();
    [ascending(group, true), if is_whole { vec![] } else { ascending(group, false) }].concat()
}

fn best(group: &[Entry]) -> Vec<f32> {
    ascending(group, true).into_iter().rev().chain([f32::NAN; 2]).take(2).collect()
}

fn median(group: &[Entry]) -> Vec<f32> {
    let values = ascending(group, true);
    let middle = || (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0;
    vec![if values.last().is_none_or(|last| last.is_nan()) { f32::NAN } else { middle() }]
}

fn counted(group: &[Entry]) -> Vec<f32> {
    let values = ascending(group, true);
    [0.0..4.0, 4.0..9.0].map(|bin| values.iter().filter(|x| bin.contains(*x)).count() as f32).into()
}

fn distinct(group: &[Entry]) -> Vec<f32> {
    let mut values = ascending(group, true);
    values.dedup_by_key(|x| x.to_bits());
    values
}

fn by_key(group: &[Entry]) -> Vec<f32> {
    let of = |key| Vec::from_iter(group.iter().copied().filter(|entry| entry.1 == key));
    (0..GROUPS as u32).flat_map(|key| sum(&of(key))).collect()
}

fn by_runs(group: &[Entry]) -> Vec<f32> {
    group.chunk_by(|a, b| a.1 == b.1).flat_map(sum).collect()
}

/// The shape and the elements that `row` must give for `all`.
fn expected(row: &Row, all: &[Entry], choice: &Choice) -> (Vec<u64>, Vec<f32>) {
    if choice.has("segments") {
        let each =
            OFFSETS.windows(2).map(|ends| (row.model)(&all[ends[0] as usize..ends[1] as usize]));
        let results = each.collect::<Vec<_>>().concat();
        let shape = if matches!(row.lying, Lying::Within | Lying::Last) {
            vec![4, 2]
        } else {
            vec![results.len() as u64]
        };
        return (shape, results);
    }
    let within: &[usize] = match (choice.has("axis"), choice.has("axes")) {
        (true, _) => &[1],
        (_, true) => &[0, 2],
        _ => {
            let results = (row.model)(all);
            return (
                Vec::from_iter((row.lying != Lying::Alone).then_some(results.len() as u64)),
                results,
            );
        }
    };
    let coordinates = |n: usize| [n / 15, n / 5 % 3, n % 5];
    let outer = |n: usize| {
        [0, 1, 2].map(|axis| if within.contains(&axis) { 0 } else { coordinates(n)[axis] })
    };
    // Each result with its coordinates, which then give its place.
    let mut placed = Vec::new();
    for first in (0..all.len()).filter(|&n| outer(n) == coordinates(n)) {
        let members = Vec::from_iter((0..all.len()).filter(|&n| outer(n) == outer(first)));
        let results = (row.model)(&Vec::from_iter(members.iter().map(|&n| all[n])));
        for (n, result) in results.into_iter().enumerate() {
            let mut at =
                coordinates(if row.lying == Lying::Spread { members[n] } else { first }).to_vec();
            match row.lying {
                Lying::Within => at[within[within.len() - 1]] = n,
                Lying::Last => at.push(n),
                _ => {}
            }
            placed.push((at, result));
        }
    }
    placed.sort_by_key(|(at, _)| at.clone());
    let lens = placed[placed.len() - 1].0.iter().map(|&last| last as u64 + 1);
    (
        lens.filter(|&len| len > 1 || choice.has("keepdims")).collect(),
        placed.iter().map(|(_, result)| *result).collect(),
    )
}

async fn check(bench: &Bench, row: &Row, names: Vec<&'static str>) -> Checked {
    let queue = &bench.native;
    let host = iota(60, |n| if n % 23 == 9 { f32::NAN } else { (scrambled(n) >> 29) as f32 });
    let (bools, keys) =
        (iota(60, |n| scrambled(n * n) >> 30 > 0), iota(60, |n| n * n / 97 % GROUPS as u32));
    let shape =
        if names.contains(&"segments") || row.name == "`by_runs`" { &[60] } else { &SHAPE[..] };
    let choice = Choice {
        names,
        bools: queue.upload(&bools)?.view(shape)?,
        offsets: queue.upload(&OFFSETS)?,
        keys: queue.upload(&keys)?.view(shape)?,
    };
    let leaves_out = |n: usize| {
        [("mask", !bools[n]), ("condition", host[n] == 3.0), ("skip_nan", host[n].is_nan())]
            .iter()
            .any(|&(name, applies)| applies && choice.has(name))
    };
    let all = Vec::from_iter((0..60).map(|n| Entry(host[n], keys[n], !leaves_out(n))));
    let (shape, results) = expected(row, &all, &choice);
    let found: Array<f32> =
        (row.call)(&queue.upload(&host)?.view(choice.bools.shape())?, &choice).await?;
    let texts = |values: &[f32]| Vec::from_iter(values.iter().map(|x| (x + 0.0).to_string()));
    ensure_same(found.shape(), &shape, &format!("the shape with {:?}", choice.names))?;
    ensure_same(&texts(&found), &texts(&results), &format!("{:?}", choice.names))
}

/// Each grouping with all other options at once or, if it `is_slow`, with each set of them.
fn check_row<'a>(bench: &'a Bench, row: &'a Row, is_slow: bool) -> LocalBoxFuture<'a, Checked> {
    Box::pin(async move {
        for grouping in OPTIONS[..3].iter().filter(|name| row.options.contains(name)).chain(&[""]) {
            let mut flags = vec!["mask", "condition", "skip_nan", "keepdims"];
            flags.retain(|&flag| {
                row.options.contains(&if flag == "condition" { "mask" } else { flag })
            });
            flags.retain(|&flag| flag != "keepdims" || !grouping.is_empty());
            let all = (1 << flags.len()) - 1;
            for set in if is_slow { 0..all } else { all..all + 1 } {
                let chosen = flags
                    .iter()
                    .enumerate()
                    .filter(|(n, _)| set >> n & 1 == 1)
                    .map(|(_, flag)| flag);
                check(bench, row, chosen.chain([grouping]).copied().collect()).await?;
            }
        }
        Ok(())
    })
}

pub(super) fn cases() -> Vec<Case> {
    let case = |row: &'static Row, is_slow| Case {
        name: format!(
            "options: {} of {}",
            if is_slow { "each set" } else { "all" },
            row.name.replace('`', "")
        ),
        is_slow,
        subject: None,
        run: Box::new(move |bench| check_row(bench, row, is_slow)),
    };
    ROWS.iter().flat_map(|row| [case(row, false), case(row, true)]).collect()
}

/// The lines of the manual's table that says which verb takes which option.
pub fn table_of_options() -> Vec<String> {
    let line = |name: &str, cells: [String; 6]| format!("| {name} | {} |", cells.join(" | "));
    let cells = |row: &Row| {
        OPTIONS.map(|option| if row.options.contains(&option) { "yes" } else { "no" }.into())
    };
    let rows = ROWS.iter().map(|row| line(row.name, cells(row)));
    [line("Verb", OPTIONS.map(|option| format!("`{option}`")))].into_iter().chain(rows).collect()
}
