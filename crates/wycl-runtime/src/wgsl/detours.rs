//! The workarounds that rewrite a shader's text.

use super::edits::Edits;
use super::operations::Operation;
use crate::workarounds::{Workaround, Workarounds};

/// The choice is made among integers, where fast math has no say.
const EXACT_HALF: &str = "(bits: u32) -> f32 { \
    let subnormal = bitcast<u32>(f32(bits & 0x3ffu) * 5.9604645e-8f) | ((bits & 0x8000u) << 16u); \
    return bitcast<f32>(select(bitcast<u32>(unpack2x16float(bits).x), subnormal, (bits & 0x7c00u) == 0u)); }";

/// Rewrites `operation`, if one of the `workarounds` is for it.
pub(super) fn take(workarounds: Workarounds, operation: &Operation<'_>, edits: &mut Edits) {
    let natively = |workaround| !cfg!(target_family = "wasm") && workarounds.has(workaround);
    match (operation.name, operation.operands) {
        ("unpack2x16float", _) if workarounds.has(Workaround::ExactHalves) => {
            let half = edits.helper("half", EXACT_HALF.into());
            let both = [
                "(pair: u32) -> vec2<f32> { return vec2(",
                &half,
                "(pair), ",
                &half,
                "(pair >> 16u)); }",
            ];
            rename(operation, edits.helper("halves", both.concat()), edits);
        }
        ("atomicStore", _) if natively(Workaround::ExchangedStores) => {
            rename(operation, "atomicExchange".into(), edits);
        }
        _ => {}
    }
}

fn rename(&Operation { name_end, result, .. }: &Operation<'_>, name: String, edits: &mut Edits) {
    edits.replace(result.start..name_end, name);
    edits.wrap(result.start..result.end, String::new(), String::new());
}
