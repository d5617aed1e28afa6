//! Statistics of pairs, whose two sides may be of any scalar types.

use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::{operators, scalars};

use super::needs_scale;
use super::statistics::{record, scaling};
use crate::operator::{Spec, Untyped};

/// The name of the accumulator of a [`covariance`], by which stored ones are found and migrated.
pub const COMOMENTS: &str = "wycl_Comoments";

/// A tuple of two scalars.
#[allow(missing_docs)]
pub struct Pair {
    pub element: ElementType,
    pub scalars: [ScalarType; 2],
}

impl Pair {
    fn real(&self) -> ScalarType {
        if self.scalars.contains(&ScalarType::F64) { ScalarType::F64 } else { ScalarType::F32 }
    }

    /// A commutative operator with `Real` arithmetic, and with [`Pair::side`] for `x` and for `y`.
    fn operator(&self, name: &str, accumulator: ElementType) -> Untyped {
        Untyped::of_types(name, self.element.clone(), accumulator, self.real().into())
            .commutative()
            .functions("const HAS_LARGE_UNIT = false;")
            .functions(if self.real() == ScalarType::F64 {
                scalars::REAL_64
            } else {
                scalars::REAL_32
            })
            .functions(scalars::REAL)
            .functions(&self.side("x", self.scalars[0]))
            .functions(&self.side("y", self.scalars[1]))
            .identity("Acc()")
    }

    /// Declares `{name}_Value`, and `{name}_real(a)` and `{name}_difference(a, b)`, both in units of `{name}_unit`.
    /// Integers are subtracted before they are rounded.
    fn side(&self, name: &str, scalar: ScalarType) -> String {
        let wide = "(Real(d.hi) * 0x1p32 + Real(d.lo))";
        let (ty, less, subtraction, distance) = match scalar.widened() {
            ScalarType::Bool => ("bool", "!a && b", "u32(high) - u32(low)", "Real(d)"),
            ScalarType::U32 => ("u32", "a < b", "high - low", "Real(d)"),
            ScalarType::I32 => {
                ("i32", "a < b", "bitcast<u32>(high) - bitcast<u32>(low)", "Real(d)")
            }
            ScalarType::U64 => ("wycl_u64", "wycl_u64_less(a, b)", "wycl_u64_sub(high, low)", wide),
            ScalarType::I64 => (
                "wycl_i64",
                "wycl_i64_less(a, b)",
                "wycl_u64_from_i64(wycl_i64_sub(high, low))",
                wide,
            ),
            float => {
                let (ty, real) =
                    if float == ScalarType::F64 { ("wycl_f64", "real") } else { ("f32", "Real") };
                return format!(
                    "alias {name}_Value = {ty}; const {name}_unit = 1.0; fn {name}_real(a: {ty}) -> Real {{ return {real}(a); }} \
                     fn {name}_difference(a: {ty}, b: {ty}) -> Real {{ return settled({real}(a) - {real}(b)); }}"
                );
            }
        };
        // Products of 64-bit integers fit an f32 only in a larger unit.
        let unit = if scalar.size() == 8 { "0x1p32" } else { "1.0" };
        format!(
            "alias {name}_Value = {ty}; const {name}_unit = {unit}; \
             fn {name}_distance(high: {ty}, low: {ty}) -> Real {{ \
             let d = {subtraction}; return settled({distance} * (1.0 / {name}_unit)); }} \
             fn {name}_difference(a: {ty}, b: {ty}) -> Real {{ \
             return select({name}_distance(a, b), -{name}_distance(b, a), {less}); }} \
             fn {name}_real(a: {ty}) -> Real {{ return {name}_difference(a, {ty}()); }}"
        )
    }

    fn comoments(&self, name: &str, correlates: bool) -> Untyped {
        let ([x, y], real) = (self.scalars.map(ScalarType::widened), self.real());
        let sums = ["count", "x_offset", "y_offset", "xy", "xx", "yy"].map(|name| (name, real));
        let mut members = [&[("x", x), ("y", y)], &sums[..]].concat();
        let (mut kept, mut scales, mut sides) = (String::new(), Vec::new(), String::new());
        for (n, (prefix, member)) in [("x_", "x_scale"), ("y_", "y_scale")].into_iter().enumerate()
        {
            // Beside an f64, a narrower float has room enough.
            let is_scaled = needs_scale(self.scalars[n]) && self.scalars[n].widened() == real;
            if is_scaled {
                members.push((member, ScalarType::U32));
                kept += &format!(", scales[{n}]");
            }
            scales.push(if is_scaled { format!("acc.{member}") } else { "ONE".into() });
            sides += &scaling(prefix, is_scaled);
        }
        let scales = scales.join(", ");
        self.operator(name, record(COMOMENTS, &members))
            .functions(&format!(
                "const CORRELATES = {correlates}; {sides} \
                 fn comoments(pivots: Value, count: Real, offsets: vec2<Real>, xy: Stored, squares: vec2<Real>, \
                 scales: vec2<u32>) -> Acc {{ return Acc(pivots._0, pivots._1, stored(count), stored(offsets.x), \
                 stored(offsets.y), xy, stored(squares.x), stored(squares.y){kept}); }} \
                 fn scales_of(acc: Acc) -> vec2<u32> {{ return vec2({scales}); }}"
            ))
            .functions(scalars::POWERS)
            .functions(operators::COVARIANCE)
            .lift("comoments_of(value)")
            .lift_four("comoments_of_four(values)")
            .combine("merge_comoments(a, b)")
    }
}

/// The mean of the first sides, weighted by the second.
pub fn weighted_mean(pair: &Pair) -> Result<Spec> {
    pair.operator("weighted mean", record("Total", &[("sum", pair.real()), ("count", pair.real())]))
        .functions(operators::FLOAT_MEAN)
        .lift("let weight = y_real(value._1); return Acc(stored(weight * x_real(value._0)), stored(weight));")
        .combine("add_totals(a, b)")
        .finish("if !stored_is_finite(acc.count) { return stored_nan(); } return stored(real(mean(acc)) * x_unit);")
        .spec()
}

/// The covariance, with `ddof` taken from the count.
pub fn covariance(pair: &Pair, ddof: u32) -> Result<Spec> {
    pair.comoments("covariance", false)
        .fixed_constant("ddof", ddof)
        .finish("covariance(acc, ddof)")
        .spec()
}

/// Pearson's correlation.
pub fn correlation(pair: &Pair) -> Result<Spec> {
    pair.comoments("correlation", true).finish("correlation(acc)").spec()
}
