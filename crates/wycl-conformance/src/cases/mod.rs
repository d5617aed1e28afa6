mod axes;
mod buffers;
mod calls;
mod exact;
mod expressions;
mod groups;
mod kernels;
mod operators;
mod partials;
mod portability;
mod properties;
mod runs;
mod segments;
mod specials;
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
        portability::cases,
        exact::cases,
        segments::cases,
        partials::cases,
        properties::cases,
    ];
    modules.iter().flat_map(|cases| cases()).collect()
}

/// 0, 1, 2… as any type.
fn iota<T>(len: u32, convert: impl Fn(u32) -> T) -> Vec<T> {
    (0..len).map(convert).collect()
}
