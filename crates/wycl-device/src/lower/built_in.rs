//! Calls of built-in methods. Most are [formulas](crate::formulas), and the rest are the *primitives* here.

use wycl_runtime::Value as _;
use wycl_runtime::internal::ScalarType::{
    Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64,
};
use wycl_runtime::internal::{ValueKind, ValueType};

use super::ids::is_group;
use super::places::Items;
use super::values::{bounds, scalar_of, scalar_type};
use super::{Flow, Lowering, Operand, Value};
use crate::entries::Definition;
use crate::formulas::{Taken, find};
use crate::methods::Family;
use crate::tree::Op;

/// The primitives that are one of WGSL's functions, with a result of the first argument's type.
const NATIVE: [(&str, &str); 27] = [
    ("sqrt", "sqrt(#)"),
    ("floor", "floor(#)"),
    ("ceil", "ceil(#)"),
    ("trunc", "trunc(#)"),
    ("round_ties_even", "round(#)"),
    ("mul_add", "fma(#, #, #)"),
    ("exp", "exp(#)"),
    ("exp2", "exp2(#)"),
    ("ln", "log(#)"),
    ("log2", "log2(#)"),
    ("sin", "sin(#)"),
    ("cos", "cos(#)"),
    ("tan", "tan(#)"),
    ("asin", "asin(#)"),
    ("acos", "acos(#)"),
    ("atan", "atan(#)"),
    ("sinh", "sinh(#)"),
    ("cosh", "cosh(#)"),
    ("asinh", "asinh(#)"),
    ("acosh", "acosh(#)"),
    ("atanh", "atanh(#)"),
    ("native_tanh", "tanh(#)"),
    ("native_pow", "pow(#, #)"),
    ("native_atan2", "atan2(#, #)"),
    ("word_ones", "countOneBits(#)"),
    ("word_reversed", "reverseBits(#)"),
    ("word_log2", "firstLeadingBit(# | 1u)"),
];

const ADAPTORS: [&str; 14] = [
    "iter",
    "iter_mut",
    "into_iter",
    "rev",
    "step_by",
    "enumerate",
    "zip",
    "take",
    "skip",
    "copied",
    "cloned",
    "map",
    "filter",
    "take_while",
];

fn family_of_type(ty: &ValueType) -> Family {
    match (ty.kind, scalar_of(ty)) {
        (ValueKind::Usize, _) => Family::Usize,
        (ValueKind::Enum, _) => Family::Ordering,
        (ValueKind::Option, _) => Family::Option,
        (ValueKind::Struct | ValueKind::Unit, _) => Family::Found,
        (ValueKind::NdItem, _) => Family::NdItem,
        (ValueKind::Group, _) => Family::Group,
        (ValueKind::SubGroup, _) => Family::SubGroup,
        (ValueKind::Array, _) => Family::Array,
        (ValueKind::Quaternion, _) => Family::Quaternion,
        (ValueKind::Matrix, _) => Family::Matrix,
        (ValueKind::Vector, F32) => Family::FloatVector,
        (ValueKind::Vector, Bool) => Family::Mask,
        (ValueKind::Vector, _) => Family::IntegerVector,
        (_, Bool) => Family::Bool,
        (_, F16 | Bf16) => Family::Half,
        (_, F32) => Family::Single,
        (_, F64) => Family::Double,
        (_, scalar) if scalar.is_signed_integer() => Family::Signed,
        _ => Family::Unsigned,
    }
}

fn family_of(operand: &Operand) -> Family {
    match operand {
        Operand::Value(value) | Operand::Place(value) => family_of_type(&value.ty),
        Operand::Stored(place) => family_of_type(&place.ty),
        Operand::Atomic(_) => Family::Atomic,
        Operand::Reducer(_) => Family::Reducer,
        Operand::Slice(slice) if matches!(slice.items, Items::Table(_) | Items::Accessor(..)) => {
            Family::CapturedSource
        }
        Operand::Slice(_) => Family::Slice,
        Operand::Range(..) => Family::Range,
        _ => Family::Iterator,
    }
}

impl Lowering {
    pub(super) fn how_taken(name: &str, receiver: &Operand) -> Taken {
        find(family_of(receiver), name).map_or(Taken::Copied, |formula| formula.taken)
    }

    /// The method `name` of the first of `values`.
    pub(super) fn formula<const N: usize>(
        &mut self,
        name: &str,
        values: [&Value; N],
    ) -> Flow<Value> {
        let given =
            self.built_in(name, None, true, values.map(|value| value.clone().into()).into())?;
        self.read(given)
    }

    /// A method, or a function of the `stated` type or else of the present formula's.
    pub(super) fn built_in(
        &mut self,
        name: &str,
        stated: Option<ValueType>,
        is_method: bool,
        arguments: Vec<Operand>,
    ) -> Flow {
        let implied =
            if is_method { arguments[0].ty() } else { self.frames[self.frame].own.as_ref() };
        let own = stated.or(implied.cloned()).unwrap_or_else(usize::value_type);
        let family = if is_method { family_of(&arguments[0]) } else { family_of_type(&own) };
        let Some(define) = find(family, name).and_then(|formula| formula.definition) else {
            return self.primitive(name, &own, arguments);
        };
        let Definition { tree, entries } = define();
        if tree.parameters.len() != arguments.len() {
            return self.refuse(format_args!("`{name}` is not the built-in method of that name"));
        }
        let frame = self.open(tree, entries, Some(own));
        self.within(frame, |this| {
            for (parameter, given) in tree.parameters.iter().zip(arguments) {
                let given = if parameter.is_mutable { given } else { this.settled(given)? };
                this.bind_pattern(&parameter.pattern, given)?;
            }
            this.expr(&tree.body)
        })
    }

    pub(super) fn primitive(
        &mut self,
        name: &str,
        own: &ValueType,
        mut arguments: Vec<Operand>,
    ) -> Flow {
        let value = match (name, &arguments[..]) {
            (_, [Operand::Value(Value { ty, .. }), rest @ ..]) if is_group(ty) => {
                return self.of_group(ty.kind, name, rest);
            }
            (_, [Operand::Atomic(element), rest @ ..]) => {
                let values =
                    rest.iter().map(|given| self.read(given.clone())).collect::<Flow<Vec<_>>>()?;
                self.atomically(name, element, &values)
            }
            (_, [Operand::Reducer(variable), Operand::Value(value)]) => {
                self.combine(*variable, value)
            }
            (_, [receiver, ..]) if ADAPTORS.contains(&name) => {
                return self.adapted(name, receiver.clone(), arguments.get(1).cloned());
            }
            ("len", [items]) => {
                // A function has a known length as a literal, whose arithmetic a compiler could refuse.
                let len = self.slice(items)?.len;
                len.known.map_or(len.clone(), |known| self.integer(&len.ty, known))
            }
            ("item", [items, Operand::Value(index)]) => {
                let slice = self.slice(items)?.shared();
                return Ok(self.item(&slice, index));
            }
            ("shape", [table]) => {
                let slice = self.slice(table)?;
                let lens = self.shape(&slice, own.count())?;
                self.compose(own, &lens)
            }
            ("contains", [Operand::Range(ends, is_inclusive), x])
                if let [Some(start), Some(end)] = &**ends =>
            {
                let x = &self.read(x.clone())?;
                let tests = [
                    self.binary(Op::Le, start, x)?,
                    self.compare(if *is_inclusive { Op::Le } else { Op::Lt }, x, end),
                ];
                self.logic(Op::BitAnd, &tests[0], &tests[1])
            }
            ("swap", [a, b]) => {
                let [first, second] = [self.read(a.clone())?, self.read(b.clone())?];
                self.store(a, &second)?;
                self.store(b, &first).map(|()| Value::unit())?
            }
            ("from_fn", [closure]) => {
                self.generate(own, &mut |this, n| this.apply(closure, vec![n.into()]))?
            }
            // The closure gets each part, and its number too.
            ("each", [Operand::Value(whole), closure]) => {
                self.generate(&whole.ty, &mut |this, n| {
                    this.apply(
                        closure,
                        vec![whole.part(n.known.unwrap_or(0) as u32).into(), n.into()],
                    )
                })?
            }
            _ => {
                let values =
                    arguments.drain(..).map(|given| self.read(given)).collect::<Flow<Vec<_>>>()?;
                self.on_values(name, own, &values)?
            }
        };
        Ok(value.into())
    }

    /// What is `like` in its kind and length, and has the items that `item` gives for their numbers.
    fn generate(
        &mut self,
        like: &ValueType,
        item: &mut dyn FnMut(&mut Self, Value) -> Flow,
    ) -> Flow<Value> {
        let mut items = Vec::new();
        for n in 0..like.count() {
            let n = self.integer(&usize::value_type(), n.into());
            let given = item(self, n)?;
            items.push(self.read(given)?);
        }
        Ok(self.compose(&ValueType::array(like.kind, items[0].ty.clone(), like.count()), &items))
    }

    fn on_values(&mut self, name: &str, own: &ValueType, values: &[Value]) -> Flow<Value> {
        if let Some((_, expression)) = NATIVE.iter().find(|(native, _)| *native == name) {
            return Ok(self.natively(expression, values));
        }
        let leaves = || Vec::from_iter(values.iter().flat_map(Value::leaves));
        let twin =
            |of: &Value, types: [_; 4]| scalar_type(types[of.scalar().size().ilog2() as usize]);
        Ok(match (name, values) {
            ("bits", []) => self.word(8 * scalar_of(own).size()),
            ("least" | "greatest", []) => {
                self.integer(own, bounds(own)[usize::from(name == "greatest")])
            }
            ("unit_element", []) => {
                let one = self.word(1);
                self.assemble(own, &mut std::iter::repeat(one))?
            }
            ("count_of_parts", [whole]) => {
                self.integer(&usize::value_type(), whole.ty.count().into())
            }
            ("is_known_below", [number, limit]) => {
                Value::truth(number.known.is_some_and(|own| Some(own) < limit.known))
            }
            ("pick", [which, yes, no]) => self.pick(which, yes, no),
            ("then_some", [which, payload]) => {
                let zero = self.zero(&payload.ty);
                let payload = self.pick(which, payload, &zero);
                self.compose(&ValueType::option(payload.ty.clone()), &[which.clone(), payload])
            }
            ("unsigned", [a]) if a.ty.kind == ValueKind::Usize => a.clone(),
            ("unsigned", [a]) => self.cast(a, &twin(a, [U8, U16, U32, U64]))?,
            ("signed", [a]) => self.cast(a, &twin(a, [I8, I16, I32, I64]))?,
            ("unchecked_div", [a, b]) => self.wrapping(Op::Div, a, b),
            ("unchecked_rem", [a, b]) => self.wrapping(Op::Rem, a, b),
            ("is_nan", [a]) => {
                let float = scalar_type(a.scalar().widened()).element;
                self.bind(&bool::value_type(), format_args!("wycl_{float}_is_nan({})", a.text))
            }
            ("to_bits", [a]) if a.scalar() == F64 => {
                self.bind(&u64::value_type(), format_args!("wycl_u64({0}.lo, {0}.hi)", a.text))
            }
            ("to_bits", [a]) => self.bind(
                &twin(a, [U8, U16, U32, U64]),
                format_args!("wycl_private_{}_bits({})", a.ty.element, a.text),
            ),
            ("from_bits", [Value { text, .. }]) => match scalar_of(own) {
                F16 => self.bind(own, format_args!("unpack2x16float({text}).x")),
                Bf16 => self.bind(own, format_args!("wycl_f32_from_bits({text} << 16u)")),
                F32 => self.bind(own, format_args!("wycl_f32_from_bits({text})")),
                _ => self.bind(own, format_args!("wycl_f64({text}.lo, {text}.hi)")),
            },
            ("native_dot", [a, b]) => {
                self.bind(a.ty.part(0), format_args!("dot({}, {})", a.text, b.text))
            }
            // The formula's own type, from all of its scalars or from one for all.
            ("build" | "new" | "from_cols", _) => {
                self.assemble(own, &mut leaves().into_iter().cycle())?
            }
            ("vector" | "array", _) => {
                let (leaves, kind) =
                    (leaves(), if name == "array" { ValueKind::Array } else { ValueKind::Vector });
                self.compose(
                    &ValueType::array(kind, leaves[0].ty.clone(), leaves.len() as u32),
                    &leaves,
                )
            }
            _ => {
                return self
                    .refuse(format_args!("`{name}` is not the built-in method of that name"));
            }
        })
    }
}
