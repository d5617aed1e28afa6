//! Rust's operators on the built-in types, with the results of a release build.

use wycl_runtime::Value as _;
use wycl_runtime::internal::{ScalarType, ValueKind};

use super::values::{bounds, wrapped};
use super::{Flow, Lowering, Value};
use crate::tree::Op;

pub(super) const LEAVES_32_BITS: &str =
    "a `usize` is below zero, or past the 32 bits that it has on the device";

impl Op {
    fn symbol(self) -> &'static str {
        [
            "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "-", "~", "==", "!=", "<", "<=",
            ">", ">=",
        ][self as usize]
    }

    pub(super) fn compares(self) -> bool {
        self as u8 >= Self::Eq as u8
    }
}

impl Lowering {
    /// Computes `expression` in 32 bits, and brings it into the type of `like`.
    pub(super) fn narrowed(&mut self, like: &Value, expression: impl std::fmt::Display) -> Value {
        let (ty, step) = (&like.ty, if like.scalar().is_float() { "round" } else { "wrap" });
        match like.scalar().size() {
            4.. => self.bind(ty, expression),
            _ => self.bind(ty, format_args!("wycl_{}_{step}({expression})", ty.element)),
        }
    }

    /// Computes `expression` with each `#` as the next of `operands`, all in WGSL's own float.
    pub(super) fn natively(&mut self, expression: &str, operands: &[Value]) -> Value {
        let is_double = operands[0].scalar() == ScalarType::F64;
        let text = operands.iter().fold(expression.to_owned(), |text, Value { text: own, .. }| {
            text.replacen(
                '#',
                &if is_double { format!("wycl_f64_to_native({own})") } else { own.clone() },
                1,
            )
        });
        self.narrowed(
            &operands[0],
            if is_double { format!("wycl_f64_from_native({text})") } else { text },
        )
    }

    pub(super) fn not(&mut self, truth: &Value) -> Value {
        match truth.known {
            Some(known) => Value::truth(known == 0),
            None => self.bind(&truth.ty, format_args!("!{}", truth.text)),
        }
    }

    /// `&`, `|` or `^` of bools.
    pub(super) fn logic(&mut self, op: Op, a: &Value, b: &Value) -> Value {
        match (op, a.known, b.known) {
            (Op::BitAnd, Some(1), _)
            | (Op::BitOr, Some(0), _)
            | (Op::BitAnd, _, Some(0))
            | (Op::BitOr, _, Some(1)) => b.clone(),
            (Op::BitAnd | Op::BitOr, Some(_), _) | (Op::BitAnd | Op::BitOr, _, Some(_)) => {
                a.clone()
            }
            (Op::BitXor, ..) => self.bind(&a.ty, format_args!("{} != {}", a.text, b.text)),
            _ => self.bind(&a.ty, format_args!("{} {} {}", a.text, op.symbol().repeat(2), b.text)),
        }
    }

    pub(super) fn unary(&mut self, op: Op, a: &Value) -> Flow<Value> {
        if !a.ty.parts.is_empty() {
            let parts =
                a.parts().iter().map(|part| self.unary(op, part)).collect::<Flow<Vec<_>>>()?;
            return Ok(self.compose(&a.ty, &parts));
        }
        Ok(match a.scalar() {
            ScalarType::Bool => self.not(a),
            ScalarType::F64 => {
                self.bind(&a.ty, format_args!("wycl_f64({0}.lo, {0}.hi ^ 0x80000000u)", a.text))
            }
            // A driver may take `-x` for `0 - x`, which loses the sign of a zero.
            scalar if scalar.is_float() => self.bind(
                &a.ty,
                format_args!("wycl_f32_from_bits(wycl_private_f32_bits({}) ^ 0x80000000u)", a.text),
            ),
            _ => {
                let other = self.integer(&a.ty, wrapped(&a.ty, if op == Op::Neg { 0 } else { -1 }));
                self.binary(if op == Op::Neg { Op::Sub } else { Op::BitXor }, &other, a)?
            }
        })
    }

    pub(super) fn binary(&mut self, op: Op, a: &Value, b: &Value) -> Flow<Value> {
        if a.ty.own_name() != b.ty.own_name() {
            return self.mismatch(&b.ty, &a.ty);
        } else if op.compares() {
            return Ok(self.compare(op, a, b));
        }
        if !a.ty.parts.is_empty() || !b.ty.parts.is_empty() {
            return self.on_components(op, a, b);
        }
        match (a.scalar(), op) {
            (ScalarType::Bool, _) => Ok(self.logic(op, a, b)),
            (scalar, Op::Rem) if scalar.is_float() => self.formula("remainder", [a, b]),
            (scalar, _) if scalar.is_float() => {
                Ok(self.natively(&format!("# {} #", op.symbol()), &[a.clone(), b.clone()]))
            }
            (_, Op::Shl | Op::Shr) => self.shift(op, a, b),
            (_, Op::Div | Op::Rem) => Ok(self.divide(op, a, b)),
            (_, Op::Add | Op::Sub | Op::Mul) if a.ty.kind == ValueKind::Usize => {
                self.within_32_bits(op, a, b)
            }
            _ => Ok(self.wrapping(op, a, b)),
        }
    }

    /// An operator on integers that panics for nothing. It must not be a shift.
    pub(super) fn wrapping(&mut self, op: Op, a: &Value, b: &Value) -> Value {
        let (ty, [x, y], symbol) = (&a.ty, [&a.text, &b.text], op.symbol());
        let known = a.known.zip(b.known).and_then(|(a, b)| match op {
            Op::Add => Some(a + b),
            Op::Sub => Some(a - b),
            Op::Mul => Some(a.wrapping_mul(b)),
            Op::Div => a.checked_div(b),
            _ => None,
        });
        if let Some(known) =
            known.or((matches!(op, Op::Div | Op::Rem) && b.known == Some(0)).then_some(0))
        {
            return self.integer(ty, wrapped(ty, known));
        }
        let is_bitwise = matches!(op, Op::BitAnd | Op::BitOr | Op::BitXor);
        let result = match (a.scalar().size(), &ty.element) {
            (8, wide) if is_bitwise => self.bind(
                ty,
                format_args!("wycl_{wide}({x}.lo {symbol} {y}.lo, {x}.hi {symbol} {y}.hi)"),
            ),
            (8, wide) => {
                let name = ["add", "sub", "mul", "div", "rem"][op as usize];
                self.bind(ty, format_args!("wycl_{wide}_{name}({x}, {y})"))
            }
            // Drivers differ in the remainder of a negative number.
            _ if op == Op::Rem && a.scalar().is_signed_integer() => {
                self.bind(ty, format_args!("{x} - ({x} / {y}) * {y}"))
            }
            _ if is_bitwise => self.bind(ty, format_args!("{x} {symbol} {y}")),
            _ => self.narrowed(a, format_args!("{x} {symbol} {y}")),
        };
        self.learn(result, self.facts_of(op, a, b).unwrap_or_default())
    }

    fn divide(&mut self, op: Op, a: &Value, b: &Value) -> Value {
        let is_not_zero = self.compare_with(Op::Ne, b, 0);
        let (by_zero, overflow) = match op {
            Op::Div => ("attempt to divide by zero", "attempt to divide with overflow"),
            _ => (
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
        };
        self.check(&is_not_zero, by_zero);
        if a.scalar().is_signed_integer() {
            let others =
                [self.compare_with(Op::Ne, a, bounds(&a.ty)[0]), self.compare_with(Op::Ne, b, -1)];
            let fits = self.logic(Op::BitOr, &others[0], &others[1]);
            self.check(&fits, overflow);
        }
        self.wrapping(op, a, b)
    }

    fn within_32_bits(&mut self, op: Op, a: &Value, b: &Value) -> Flow<Value> {
        let result = self.wrapping(op, a, b);
        let fits = match (op, a.known.map(|known| (known, b)).or(b.known.map(|known| (known, a)))) {
            _ if self.facts_of(op, a, b).is_some() => Value::truth(true),
            (Op::Sub, _) => self.compare(Op::Ge, a, b),
            (Op::Add, _) => self.compare(Op::Ge, &result, a),
            (_, Some((0 | 1, _))) => Value::truth(true),
            (_, Some((factor, other))) => {
                self.compare_with(Op::Le, other, i128::from(u32::MAX) / factor)
            }
            // A product that has wrapped is short by 2^32 or more, and the one in f32 is off by far less than half that.
            _ => self.bind(
                &bool::value_type(),
                format_args!(
                    "f32({}) * f32({}) - f32({}) < 2147483648.0",
                    a.text, b.text, result.text
                ),
            ),
        };
        self.check(&fits, LEAVES_32_BITS);
        Ok(result)
    }

    /// The count is taken modulo the width, which for a `usize` is that of the host.
    fn shift(&mut self, op: Op, a: &Value, count: &Value) -> Flow<Value> {
        if op == Op::Shr
            && a.scalar() == ScalarType::U32
            && let Some(known @ 0..32) = count.known
        {
            let shifted = self.bind(&a.ty, format_args!("{} >> {known}u", a.text));
            return Ok(self.learn(shifted, self.facts_of(op, a, count).unwrap_or_default()));
        }
        if a.ty.kind == ValueKind::Usize && usize::BITS == 64 {
            let wide = self.cast(a, &u64::value_type())?;
            let shifted = self.shift(op, &wide, count)?;
            return Ok(self
                .cast(&shifted, &if op == Op::Shl { a.ty.clone() } else { u32::value_type() })?
                .as_type(&a.ty));
        }
        let (count, last) = (self.cast(count, &u32::value_type())?, 8 * a.scalar().size() - 1);
        let n = count.known.map_or_else(
            || format!("({} & {last}u)", count.text),
            |known| format!("{}u", known as u32 & last),
        );
        let (ty, x) = (&a.ty, &a.text);
        Ok(match op {
            _ if last == 63 => self.bind(
                ty,
                format_args!(
                    "wycl_{}_sh{}({x}, {n})",
                    ty.element,
                    if op == Op::Shl { 'l' } else { 'r' }
                ),
            ),
            Op::Shr => self.bind(ty, format_args!("{x} >> {n}")),
            _ if a.scalar().is_signed_integer() => {
                self.narrowed(a, format_args!("bitcast<i32>(bitcast<u32>({x}) << {n})"))
            }
            _ => self.narrowed(a, format_args!("{x} << {n}")),
        })
    }

    /// An operator of glam's. A scalar goes with each component.
    fn on_components(&mut self, op: Op, a: &Value, b: &Value) -> Flow<Value> {
        let whole = if a.ty.parts.is_empty() { b } else { a };
        let is_product = matches!(a.ty.kind, ValueKind::Matrix | ValueKind::Quaternion)
            && !b.ty.parts.is_empty();
        if op == Op::Mul && is_product {
            return self.formula(
                if b.ty.kind == ValueKind::Vector { "times_vector" } else { "times_alike" },
                [a, b],
            );
        }
        if whole.ty.is_vector() && whole.scalar() == ScalarType::F32 && op != Op::Rem {
            return Ok(self.bind(&whole.ty, format_args!("{} {} {}", a.text, op.symbol(), b.text)));
        }
        let part = |of: &Value, n| if of.ty.parts.is_empty() { of.clone() } else { of.part(n) };
        let parts = (0..whole.ty.count())
            .map(|n| self.binary(op, &part(a, n), &part(b, n)))
            .collect::<Flow<Vec<_>>>()?;
        Ok(self.compose(&whole.ty, &parts))
    }

    pub(super) fn compare_with(&mut self, op: Op, a: &Value, number: i128) -> Value {
        let other = self.integer(&a.ty, number);
        self.compare(op, a, &other)
    }

    /// The first parts that differ decide, as in a derived comparison.
    pub(super) fn compare(&mut self, op: Op, a: &Value, b: &Value) -> Value {
        let mut pairs = a.leaves().into_iter().zip(b.leaves()).rev();
        let (x, y) = pairs.next().expect("each type has a scalar");
        let last = self.compare_scalars(op, &x, &y);
        pairs.fold(last, |later, (x, y)| {
            let (tie, joined_by) =
                if op == Op::Ne { (Op::Ne, Op::BitOr) } else { (Op::Eq, Op::BitAnd) };
            let tie = self.compare_scalars(tie, &x, &y);
            let by_later = self.logic(joined_by, &tie, &later);
            let decided = match op {
                Op::Lt | Op::Le => self.compare_scalars(Op::Lt, &x, &y),
                Op::Gt | Op::Ge => self.compare_scalars(Op::Gt, &x, &y),
                _ => Value::truth(false),
            };
            self.logic(Op::BitOr, &decided, &by_later)
        })
    }

    fn compare_scalars(&mut self, op: Op, a: &Value, b: &Value) -> Value {
        if let Some((a, b)) = a.known.zip(b.known) {
            return Value::truth(
                [a == b, a != b, a < b, a <= b, a > b, a >= b][op as usize - Op::Eq as usize],
            );
        }
        let (ty, [x, y], symbol) = (&a.ty.element, [&a.text, &b.text], op.symbol());
        let test = |name: &str, x: &str, y: &str| format!("wycl_{ty}_{name}({x}, {y})");
        let text = match op {
            _ if a.scalar() == ScalarType::Bool => format!("u32({x}) {symbol} u32({y})"),
            _ if a.scalar().size() < 8 => format!("{x} {symbol} {y}"),
            Op::Eq => test("equal", x, y),
            Op::Ne => format!("!{}", test("equal", x, y)),
            Op::Lt => test("less", x, y),
            Op::Gt => test("less", y, x),
            Op::Le => format!("{} || {}", test("less", x, y), test("equal", x, y)),
            _ => format!("{} || {}", test("less", y, x), test("equal", x, y)),
        };
        self.bind(&bool::value_type(), text)
    }
}
