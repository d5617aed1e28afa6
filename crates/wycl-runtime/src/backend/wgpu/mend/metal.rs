//! Keeps users' tests for NaN and infinity from being optimised away by Metal's fast math, in the
//! way that `floats.wgsl` keeps wycl's own.

use super::naga::{BinaryOperator, Expression, Scalar};

use super::rewrite::{Edits, Rule, Site, shaped, spelled};
use super::version::bitcast_operand;
use crate::wgsl::last_outside_brackets;

pub(super) const RULES: [Rule; 1] = [hide_bits];

fn hide_bits(site: &Site<'_>, edits: &mut Edits) {
    let is_f32 = |expression| site.type_of(expression).scalar() == Some(Scalar::F32);
    for (handle, expression) in site.function.expressions.iter() {
        let (range, ty) = (site.range_of(handle), site.type_of(handle));
        if !(site.is_users)(range.start) {
            continue;
        }
        let words = shaped("u32", ty);
        let bits_of = |name| format!("(bitcast<{words}>({name}) + wycl_params.grid.zero)");
        match (expression, bitcast_operand(expression)) {
            (_, Some(expr)) if is_f32(expr) != is_f32(handle) => {
                if let Some((from, to)) = spelled(site.type_of(expr)).zip(spelled(ty)) {
                    let bits = bits_of("a");
                    let body = format!("(a: {from}) -> {to} {{ return bitcast<{to}>({bits}); }}");
                    let cast = edits.helper("cast", body);
                    // The range is that of `bitcast<T>`, without its argument.
                    edits.replace(range.clone(), cast);
                    edits.wrap(range, String::new(), String::new());
                }
            }
            (&Expression::Binary { op, left, .. }, _) if is_f32(left) => {
                let (symbol, negation) = match op {
                    BinaryOperator::Equal => ("==", "!"),
                    BinaryOperator::NotEqual => ("!=", ""),
                    _ => continue,
                };
                if let Some(at) = last_outside_brackets(&site.source[range.clone()], symbol) {
                    let (floats, truths) = (shaped("f32", ty), shaped("bool", ty));
                    let [a_is_nan, b_is_nan] = ["a", "b"].map(|name| {
                        format!("({} & {words}(0x7fffffff)) > {words}(0x7f800000)", bits_of(name))
                    });
                    let body = format!(
                        "(a: {floats}, b: {floats}) -> {truths} {{ return (a != b) | ({a_is_nan}) | ({b_is_nan}); }}"
                    );
                    let (differ, at) = (edits.helper("differ", body), range.start + at);
                    edits.replace(at..at + symbol.len(), ",".into());
                    edits.wrap(range, format!("({negation}{differ}("), "))".into());
                }
            }
            _ => {}
        }
    }
}
