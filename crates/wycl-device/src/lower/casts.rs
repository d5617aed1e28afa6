//! `as`, and the built-in `from`.

use wycl_runtime::Value as _;
use wycl_runtime::internal::ScalarType::{Bool, F32, F64, I32, I64, U32, U64};
use wycl_runtime::internal::{ValueKind, ValueType};

use super::facts::Facts;
use super::scalars::LEAVES_32_BITS;
use super::values::{bounds, scalar_of, scalar_type, wrapped};
use super::{Flow, Lowering, Value};
use crate::tree::Op;

impl Lowering {
    pub(super) fn cast(&mut self, value: &Value, to: &ValueType) -> Flow<Value> {
        match (value.scalar(), scalar_of(to)) {
            _ if !value.ty.parts.is_empty() && !value.ty.is_like(to) => {
                self.mismatch(&value.ty, to)
            }
            (from, target) if from == target => Ok(value.as_type(to)),
            (from, target) if from.is_float() && !target.is_float() => self.truncate(value, to),
            (_, target) if target.is_float() => self.float_from(value, to),
            _ => Ok(self.resize(value, to)),
        }
    }

    /// The conversions among built-in types all keep their scalars in order.
    pub(super) fn convert(&mut self, value: &Value, to: &ValueType) -> Flow<Value> {
        let is_mask = value.ty.kind == ValueKind::Vector && value.scalar() == Bool;
        let mut leaves = value.leaves().into_iter();
        let converted = self.assemble(to, &mut leaves)?;
        match to.kind {
            _ if leaves.next().is_some() => self.refuse("there is no such conversion"),
            // glam gives a word of ones for `true`.
            ValueKind::Array if is_mask && scalar_of(to) == U32 => self.unary(Op::Neg, &converted),
            _ => Ok(converted),
        }
    }

    /// From one integer to another.
    fn resize(&mut self, value: &Value, to: &ValueType) -> Value {
        let ([least, greatest], [lowest, highest]) = (bounds(&value.ty), bounds(to));
        if to.kind == ValueKind::Usize {
            for (passes, op, limit) in
                [(least < lowest, Op::Ge, lowest), (greatest > highest, Op::Le, highest)]
            {
                let fits =
                    if passes { self.compare_with(op, value, limit) } else { Value::truth(true) };
                self.check(&fits, LEAVES_32_BITS);
            }
        }
        if let Some(known) = value.known {
            return self.integer(to, wrapped(to, known));
        }
        let x = &value.text;
        let (low, from) = match value.scalar().widened() {
            Bool => (format!("u32({x})"), U32),
            U64 | I64 => (format!("{x}.lo"), U32),
            word => (x.clone(), word),
        };
        let text = match (value.scalar().widened(), scalar_of(to).widened()) {
            (U64, I64) => format!("wycl_i64_from_u64({x})"),
            (I64, U64) => format!("wycl_u64_from_i64({x})"),
            (I32, I64) => format!("wycl_i64_from_i32({x})"),
            (I32, U64) => format!("wycl_u64_from_i64(wycl_i64_from_i32({x}))"),
            (_, U64 | I64) => format!("{}({low}, 0)", self.spell(to)),
            (_, word) if word == from => low,
            _ => format!("bitcast<{}>({low})", self.spell(to)),
        };
        if lowest <= least && greatest <= highest {
            let widened = self.bind(to, text);
            self.learn(widened, Facts::at_most(greatest))
        } else {
            self.narrowed(&value.as_type(to), text)
        }
    }

    fn float_from(&mut self, value: &Value, to: &ValueType) -> Flow<Value> {
        let x = &value.text;
        let text = match (value.scalar().widened(), scalar_of(to).widened()) {
            (F32, F32) => x.clone(),
            (F64, F32) => format!("wycl_f64_to_f32({x})"),
            (U64 | I64, F32) => format!("wycl_private_f32_from_{}({x})", value.ty.element),
            (U32, F32) if self.most(value) > i32::MAX.into() => {
                format!("wycl_private_f32_from_u32({x})")
            }
            (_, F32) => format!("f32({x})"),
            (F32, _) => format!("wycl_f64_from_f32({x})"),
            (U64, _) => format!("wycl_f64_from_u64({x})"),
            _ => format!("wycl_f64_from_i64({})", self.cast(value, &i64::value_type())?.text),
        };
        Ok(self.narrowed(&value.as_type(to), text))
    }

    /// From a float to an integer, which saturates.
    fn truncate(&mut self, value: &Value, to: &ValueType) -> Flow<Value> {
        let (target, is_usize) = (scalar_of(to), to.kind == ValueKind::Usize);
        let mut whole = if value.scalar() == F64 || target.size() == 8 {
            let (wide, double) = (
                scalar_type(if target.is_signed_integer() { I64 } else { U64 }),
                self.cast(value, &f64::value_type())?,
            );
            self.bind(&wide, format_args!("wycl_f64_to_{}({})", wide.element, double.text))
        } else {
            let word = scalar_type(target.widened());
            let whole = self
                .bind(&word, format_args!("wycl_private_f32_to_{}({})", word.element, value.text));
            if is_usize {
                // No f32 is this integer, so it has saturated.
                let fits = self.compare_with(Op::Ne, &whole, u32::MAX.into());
                self.check(&fits, LEAVES_32_BITS);
            }
            whole
        };
        for ((limit, own), op) in
            bounds(to).into_iter().zip(bounds(&whole.ty)).zip([Op::Lt, Op::Gt])
        {
            if limit != own && !is_usize {
                let limit = self.integer(&whole.ty, limit);
                let passes = self.compare(op, &whole, &limit);
                whole = self.pick(&passes, &limit, &whole);
            }
        }
        self.cast(&whole, to)
    }
}
