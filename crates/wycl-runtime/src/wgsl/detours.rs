//! The workarounds that rewrite a shader's text.

use super::edits::Edits;
use super::guards::shaped;
use super::lexer::tokens;
use super::operations::{Known, Operation, Value};
use super::types::{Scalar, Type};
use crate::compiler::IsUsers;
use crate::workarounds::{Workaround, Workarounds};

/// The choice is made among integers, where fast math has no say.
const EXACT_HALF: &str = "(bits: u32) -> f32 { \
    let subnormal = bitcast<u32>(f32(bits & 0x3ffu) * 5.9604645e-8f) | ((bits & 0x8000u) << 16u); \
    return bitcast<f32>(select(bitcast<u32>(unpack2x16float(bits).x), subnormal, (bits & 0x7c00u) == 0u)); }";

/// Rewrites `operation`, if one of the `workarounds` is for it.
pub(super) fn take(
    workarounds: Workarounds,
    operation: &Operation<'_>,
    source: &str,
    is_users: IsUsers<'_>,
    edits: &mut Edits,
) {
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
        ("/" | "%" | "/=" | "%=", [dividend, _])
            if natively(Workaround::HiddenDividends) && is_users(dividend.start) =>
        {
            hide_dividend(operation, dividend, source, edits);
        }
        _ => {}
    }
}

fn rename(&Operation { name_end, result, .. }: &Operation<'_>, name: String, edits: &mut Edits) {
    edits.replace(result.start..name_end, name);
    edits.wrap(result.start..result.end, String::new(), String::new());
}

/// After a shift to the left by a zero that it cannot see, a compiler no longer knows that the high bits are clear. An
/// addition would do too, but only for a known sign.
fn hide_dividend(division: &Operation<'_>, dividend: &Value, source: &str, edits: &mut Edits) {
    let &Operation { name, name_end, result, .. } = division;
    let (Type::Numbers(Scalar::Integer, len), Known::Nothing) = (dividend.ty, dividend.known)
    else {
        return;
    };
    let shift = format!(") << {}(wycl_params.grid.zero))", shaped("u32", len));
    let place = &source[dividend.start..dividend.end];
    match name.strip_suffix('=') {
        None => edits.wrap(dividend.start..dividend.end, "((".into(), shift),
        // The place is then written twice, so it must call nothing.
        Some(symbol) if !tokens(place).iter().any(|token| token.is_called) => {
            edits
                .replace(name_end - name.len()..name_end, format!("= (({place}{shift} {symbol} ("));
            edits.wrap(result.start..result.end, String::new(), ")".into());
        }
        Some(_) => {}
    }
}
