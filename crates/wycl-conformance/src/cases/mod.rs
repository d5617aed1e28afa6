mod atomics;
mod axes;
mod buffers;
mod calls;
mod components;
mod exact;
mod expressions;
mod extremes;
mod groups;
mod histograms;
mod kernels;
mod keyed;
mod lengths;
mod masks;
mod messages;
mod operators;
mod partials;
mod portability;
mod properties;
mod quantiles;
mod ranges;
mod runs;
mod scans;
mod segments;
mod selections;
mod sorts;
mod specials;
mod statistics;
mod stored;
mod sub_groups;
mod tops;
mod versions;
mod whole;

use crate::harness::Case;

pub(crate) fn all() -> Vec<Case> {
    let modules = [
        buffers::cases,
        calls::cases,
        versions::cases,
        whole::cases,
        axes::cases,
        runs::cases,
        operators::cases,
        expressions::cases,
        kernels::cases,
        groups::cases,
        atomics::cases,
        components::cases,
        masks::cases,
        messages::cases,
        ranges::cases,
        statistics::cases,
        extremes::cases,
        stored::cases,
        sub_groups::cases,
        portability::cases,
        exact::cases,
        segments::cases,
        partials::cases,
        scans::cases,
        selections::cases,
        lengths::cases,
        sorts::cases,
        tops::cases,
        quantiles::cases,
        keyed::cases,
        histograms::cases,
        properties::cases,
    ];
    modules.iter().flat_map(|cases| cases()).collect()
}

/// 0, 1, 2… as any type.
fn iota<T>(len: u32, convert: impl Fn(u32) -> T) -> Vec<T> {
    (0..len).map(convert).collect()
}

/// Bits that differ by position.
fn scrambled(n: u32) -> u32 {
    (n + 1).wrapping_mul(2_654_435_761)
}

/// Composes affine maps, which does not commute.
const COMPOSE: &str = "vec2(a.x * b.x, a.y * b.x + b.y)";

fn compose(f: [u32; 2], g: &[u32; 2]) -> [u32; 2] {
    [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
}
