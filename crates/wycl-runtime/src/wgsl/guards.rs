//! Guards the arithmetic in users' WGSL that compilers spoil, mostly with a zero that they cannot see, as
//! `floats.wgsl` guards wycl's own.

use super::edits::{Edited, Edits};
use super::lexer::tokens;
use super::operations::{self, Known, Operation, Value};
use super::types::{Scalar, Type};
use crate::compiler::{Compiler, IsUsers};
use crate::workarounds::{Workaround, Workarounds};

/// FXC does not see that these leave an integer as it is.
const REVERSALS: [&str; 2] = [" reverseBits(reverseBits(", "))"];

/// A shader with the meaning of `source`, if `compiler` or a device with these `workarounds` could get any of that wrong.
pub(crate) fn guard(
    compiler: Compiler,
    workarounds: Workarounds,
    source: &str,
    is_users: IsUsers<'_>,
) -> Option<Edited> {
    // A browser's compiler may be any of the others.
    let takes_floats_for_finite = !matches!(compiler, Compiler::Driver | Compiler::Llvmpipe);
    let drops_tests_of_bits = matches!(compiler, Compiler::Metal | Compiler::Other);
    // They take a quotient by a zero that they can see for undefined, so the output keeps what it held before.
    let drops_quotients = drops_tests_of_bits || compiler == Compiler::Llvmpipe;
    let drops_barriers = compiler == Compiler::Fxc && source.contains("workgroupBarrier");
    let confuses_signs = compiler == Compiler::Fxc && source.contains("wycl_params");
    let is_native = !cfg!(target_family = "wasm");
    let is_fxc = is_native && confuses_signs;
    let spoils_remainders = is_native && workarounds.has(Workaround::HiddenDividends);

    let mut edits = Edits::default();
    operations::find(source, &mut |operation| {
        let (edits, Operation { name, result, .. }) = (&mut edits, operation);
        super::detours::take(workarounds, operation, edits);
        // Users' integers also reach the bitcasts of wycl's helpers for 64 bits.
        let converts = ["u32", "i32"].contains(name) || name.starts_with("vec");
        if confuses_signs && (*name == "bitcast" || converts && is_users(result.start)) {
            hide_change_of_sign(operation, edits);
        }
        if is_fxc
            && let ("<" | "<=" | ">" | ">=" | "min" | "max", [left, right]) = (*name, operation.operands)
            // Those helpers also compare the halves of users' integers, to find a carry.
            && (is_users(result.start) || ["a.lo", "b.lo", "b.hi"].contains(&&source[right.start..right.end]))
        {
            hide_common_term([left, right], edits);
        }
        // A constant is never NaN, and what is made of it may have to stay one.
        if (result.known != Known::Nothing && *name != "bitcast") || !is_users(result.start) {
            return;
        }
        match (*name, operation.operands) {
            ("==" | "!=" | "<" | "<=" | ">" | ">=", [left, right]) => {
                let known = [left.ty, right.ty].into_iter().filter(|ty| *ty != Type::Unknown);
                match known.reduce(Type::join) {
                    Some(Type::Numbers(Scalar::F32, len)) if takes_floats_for_finite => {
                        compare_by_bits(operation, len, edits);
                    }
                    Some(Type::Numbers(scalar, _)) if scalar < Scalar::AbstractFloat => {}
                    _ if *name == "!=" => negate_equality(operation, edits),
                    _ => {}
                }
            }
            ("/" | "/=" | "%" | "%=", [dividend, _])
                if spoils_remainders && is_integer(dividend) =>
            {
                hide_clear_bits(operation, dividend, source, edits);
            }
            ("/" | "/=" | ">>" | ">>=", [field, by])
                if is_fxc
                    && is_integer(field)
                    && (name.starts_with('/') || by.known == Known::Nothing) =>
            {
                hide_field(operation, field, source, edits);
            }
            ("wycl_u64_shr" | "wycl_i64_shr", [_, count])
                if is_fxc && count.known == Known::Nothing =>
            {
                edits.wrap(
                    count.start..count.end,
                    "((".into(),
                    ") + wycl_params.grid.zero)".into(),
                );
            }
            ("wycl_u64_div" | "wycl_u64_rem" | "wycl_i64_div" | "wycl_i64_rem", [_, divisor])
                if is_fxc =>
            {
                let wide = &name[.."wycl_u64".len()];
                let body = format!(
                    "(a: {wide}) -> {wide} {{ return {wide}(a.lo + wycl_params.grid.zero, a.hi); }}"
                );
                let hide = edits.helper("hide", body);
                edits.wrap(divisor.start..divisor.end, hide + "(", ")".into());
            }
            ("bitcast", [operand]) if drops_tests_of_bits => hide_cast(operation, operand, edits),
            ("/" | "/=" | "%" | "%=", [_, divisor])
                if drops_quotients && divisor.known != Known::NotZero =>
            {
                hide_float(result, divisor, edits);
            }
            // FXC truncates a constant by way of an i32.
            ("trunc", [operand]) if is_fxc => hide_float(result, operand, edits),
            // It divides by the distance between its edges.
            ("smoothstep", [edge, ..]) if drops_quotients => hide_float(result, edge, edits),
            ("-" | "-=", [.., taken]) if drops_barriers => hide_subtrahend(result, taken, edits),
            _ => {}
        }
    });
    if edits.changes == 0 { None } else { edits.apply(source, &|_| true) }
}

/// The WGSL for one `scalar`, or a vector of `len`.
fn shaped(scalar: &str, len: u8) -> String {
    if len == 1 { scalar.into() } else { format!("vec{len}<{scalar}>") }
}

/// The bits of the value `name`, with a zero added that no compiler can see.
fn hidden_bits(name: &str, len: u8) -> String {
    format!("(bitcast<{}>({name}) + wycl_params.grid.zero)", shaped("u32", len))
}

/// Declares a function that gives the bits of `len` scalars as another kind, by way of [`hidden_bits`].
fn hidden_cast(from: &str, to: &str, len: u8, edits: &mut Edits) -> String {
    let (from, to, bits) = (shaped(from, len), shaped(to, len), hidden_bits("a", len));
    edits.helper("hide", format!("(a: {from}) -> {to} {{ return bitcast<{to}>({bits}); }}"))
}

/// Under fast math a comparison with NaN may give anything, so the operands' bits overrule it.
fn compare_by_bits(comparison: &Operation<'_>, len: u8, edits: &mut Edits) {
    let &Operation { name: symbol, name_end, result, .. } = comparison;
    let [floats, words, truths] = ["f32", "u32", "bool"].map(|scalar| shaped(scalar, len));
    let [a, b] = ["a", "b"].map(|name| format!("{} & {words}(0x7fffffff)", hidden_bits(name, len)));
    let body = format!(
        "(a: {floats}, b: {floats}) -> {truths} {{ let has_nan = max({a}, {b}) > {words}(0x7f800000); \
         return select(a {symbol} b, {truths}({}), has_nan); }}",
        symbol == "!="
    );
    let compare = edits.helper("compare", body);
    edits.replace(name_end - symbol.len()..name_end, ",".into());
    edits.wrap(result.start..result.end, format!(" {compare}("), ")".into());
}

/// In the SPIR-V of naga and of browsers, `!=` is false if either float is NaN.
fn negate_equality(&Operation { name_end, result, .. }: &Operation<'_>, edits: &mut Edits) {
    edits.replace(name_end - 2..name_end, "==".into());
    edits.wrap(result.start..result.end, "!(".into(), ")".into());
}

/// Fast math drops a test of a float's bits for NaN or infinity, and an infinity that is made of bits.
fn hide_cast(cast: &Operation<'_>, operand: &Value, edits: &mut Edits) {
    let &Operation { name_end, result, .. } = cast;
    match (operand.ty, result.ty) {
        (Type::Numbers(Scalar::F32, len), Type::Numbers(Scalar::Integer, _)) => {
            let hide = hidden_cast("f32", "u32", len, edits);
            edits.wrap(operand.start..operand.end, hide + "(", ")".into());
        }
        (from, Type::Numbers(Scalar::F32, len)) if from.scalar() < Some(Scalar::AbstractFloat) => {
            let (hide, integers) = (hidden_cast("i32", "f32", len, edits), shaped("i32", len));
            edits.replace(result.start..name_end, format!("{hide}(bitcast<{integers}>"));
            edits.wrap(result.start..result.end, String::new(), ")".into());
        }
        _ => {}
    }
}

/// Keeps a compiler from working out the `result` of an `operand` that it knows.
fn hide_float(result: &Value, operand: &Value, edits: &mut Edits) {
    if let (Some(Scalar::F32), Type::Numbers(_, len)) = (result.ty.scalar(), operand.ty) {
        let hide = hidden_cast("f32", "f32", len, edits);
        edits.wrap(operand.start..operand.end, hide + "(", ")".into());
    }
}

/// FXC takes the negation of a long sum of integers apart, and then removes every `workgroupBarrier`.
fn hide_subtrahend(difference: &Value, taken: &Value, edits: &mut Edits) {
    if let Type::Numbers(Scalar::Integer, len) = taken.ty
        && taken.known == Known::Nothing
        && difference.ty.scalar() == Some(Scalar::Integer)
    {
        let shift = format!(") >> {}(wycl_params.grid.zero))", shaped("u32", len));
        edits.wrap(taken.start..taken.end, "((".into(), shift);
    }
}

fn is_integer(value: &Value) -> bool {
    value.ty.scalar() == Some(Scalar::Integer)
}

/// After a shift to the left by a zero that it cannot see, a compiler no longer knows that the high bits of `dividend` are
/// clear. An addition would do too, but only for a known sign.
fn hide_clear_bits(division: &Operation<'_>, dividend: &Value, source: &str, edits: &mut Edits) {
    let Type::Numbers(_, len) = dividend.ty else { return };
    let shift = format!(") << {}(wycl_params.grid.zero))", shaped("u32", len));
    wrap_left(division, dividend, ["((", &shift], source, edits);
}

/// FXC may shift a field of bits by moving its start alone, and so take in the bits above it. A shift by a hidden zero would be a product, beside which it may remove barriers.
fn hide_field(operation: &Operation<'_>, field: &Value, source: &str, edits: &mut Edits) {
    wrap_left(operation, field, REVERSALS, source, edits);
}

/// FXC takes `x + 1u` for less than `x + 2u`, as if no sum could wrap.
fn hide_common_term(sides: [&Value; 2], edits: &mut Edits) {
    if sides.iter().all(|side| is_integer(side) && side.known == Known::Nothing) {
        let [before, after] = REVERSALS.map(String::from);
        edits.wrap(sides[1].start..sides[1].end, before, after);
    }
}

/// Puts text around the `left` side of an operation on integers, which may assign to that.
fn wrap_left(
    operation: &Operation<'_>,
    left: &Value,
    [before, after]: [&str; 2],
    source: &str,
    edits: &mut Edits,
) {
    let &Operation { name, name_end, result, .. } = operation;
    let place = &source[left.start..left.end];
    match name.strip_suffix('=') {
        _ if !is_integer(left) || left.known != Known::Nothing => {}
        None => edits.wrap(left.start..left.end, before.into(), after.into()),
        // The place is then written twice, so it must call nothing.
        Some(symbol) if !tokens(place).iter().any(|token| token.is_called) => {
            edits.replace(
                name_end - name.len()..name_end,
                format!("= {before}{place}{after} {symbol} ("),
            );
            edits.wrap(result.start..result.end, String::new(), ")".into());
        }
        Some(_) => {}
    }
}

/// Under `if x < 0`, FXC takes the bits of `x` for negative even as a `u32`, and so for less than any other.
fn hide_change_of_sign(cast: &Operation<'_>, edits: &mut Edits) {
    if let [operand] = cast.operands
        && let Type::Numbers(Scalar::Integer, len) = operand.ty
        && operand.known == Known::Nothing
        && cast.result.ty == operand.ty
    {
        let bits = format!("(bitcast<{}>(", shaped("u32", len));
        edits.wrap(operand.start..operand.end, bits, ") + wycl_params.grid.zero)".into());
    }
}

#[cfg(test)]
mod tests;
