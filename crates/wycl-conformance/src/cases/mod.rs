mod accessors;
mod atomics;
mod axes;
mod buffers;
mod calls;
mod closures;
mod components;
mod composing;
mod exact;
mod excuses;
mod expressions;
mod extremes;
mod geometry;
mod graphs;
mod groups;
mod histograms;
#[cfg(not(target_family = "wasm"))]
mod idle_memory;
mod indices;
mod kernels;
mod keyed;
mod language;
mod lengths;
#[cfg(not(target_family = "wasm"))]
mod look_back;
mod loops;
mod masks;
mod meanings;
mod messages;
mod operators;
pub(crate) mod options;
mod oracle;
mod partials;
mod parts;
mod portability;
#[cfg(not(target_family = "wasm"))]
mod preparing;
mod properties;
mod quantiles;
mod random;
mod ranges;
mod rows;
mod running_sums;
mod runs;
mod rust_faults;
mod rust_memory;
mod rust_ranges;
mod rust_references;
mod rust_workgroup;
mod scans;
mod searches;
mod segments;
mod selections;
mod sorts;
mod specials;
mod squares;
mod statistics;
mod stored;
mod streams;
mod sub_groups;
#[cfg(not(target_family = "wasm"))]
mod submissions;
mod tops;
mod versions;
mod whole;
mod windows;
mod workarounds;

use crate::harness::Case;

pub(crate) fn all() -> Vec<Case> {
    // Some cases of these count what their queue has made.
    let alone = [
        buffers::cases,
        calls::cases,
        versions::cases,
        whole::cases,
        operators::cases,
        kernels::cases,
        rust_ranges::cases,
        messages::cases,
    ];
    let side_by_side = [
        axes::cases,
        runs::cases,
        expressions::cases,
        closures::cases,
        language::cases,
        meanings::cases,
        geometry::cases,
        oracle::cases,
        rust_memory::cases,
        rust_references::cases,
        rust_workgroup::cases,
        rust_faults::cases,
        groups::cases,
        atomics::cases,
        accessors::cases,
        loops::cases,
        components::cases,
        masks::cases,
        ranges::cases,
        statistics::cases,
        extremes::cases,
        squares::cases,
        stored::cases,
        rows::cases,
        sub_groups::cases,
        portability::cases,
        exact::cases,
        segments::cases,
        partials::cases,
        scans::cases,
        running_sums::cases,
        #[cfg(not(target_family = "wasm"))]
        look_back::cases,
        selections::cases,
        lengths::cases,
        sorts::cases,
        tops::cases,
        quantiles::cases,
        keyed::cases,
        histograms::cases,
        indices::cases,
        searches::cases,
        parts::cases,
        excuses::cases,
        windows::cases,
        random::cases,
        composing::cases,
        graphs::cases,
        options::cases,
        streams::cases,
        #[cfg(not(target_family = "wasm"))]
        submissions::cases,
        workarounds::cases,
        #[cfg(not(target_family = "wasm"))]
        preparing::cases,
        #[cfg(not(target_family = "wasm"))]
        idle_memory::cases,
        crate::chains::cases,
    ];
    let alone = alone.iter().flat_map(|cases| cases());
    let side_by_side = side_by_side.iter().flat_map(|cases| with_subjects(cases()));
    alone.chain(properties::cases()).chain(side_by_side).collect()
}

/// A module's quick cases share most of their kernels, and each slow one has many of its own.
fn with_subjects(cases: Vec<Case>) -> impl Iterator<Item = Case> {
    let first = cases[0].name.clone();
    cases.into_iter().map(move |case| {
        let subject = Some(if case.is_slow { &case.name } else { &first }.clone());
        Case { subject, ..case }
    })
}

/// 0, 1, 2… as any type.
fn iota<T>(len: u32, convert: impl Fn(u32) -> T) -> Vec<T> {
    (0..len).map(convert).collect()
}

/// Bits that differ by position.
fn scrambled(n: u32) -> u32 {
    n.wrapping_add(1).wrapping_mul(2_654_435_761)
}

/// Composes affine maps, which does not commute.
const COMPOSE: &str = "vec2(a.x * b.x, a.y * b.x + b.y)";

fn compose(f: [u32; 2], g: &[u32; 2]) -> [u32; 2] {
    [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
}
