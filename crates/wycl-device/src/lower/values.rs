//! Types, literals, and the parts of values, in WGSL.

use wycl_runtime::internal::{Kind, ScalarType, ValueKind, ValueType};
use wycl_runtime::{Value as _, bf16, f16};

use super::{Flow, Lowering, Operand, Value};
use crate::entries::{Constant, Entry};

pub(super) fn scalar_type(scalar: ScalarType) -> ValueType {
    ValueType::simple(ValueKind::Scalar, scalar)
}

/// The scalar that holds a type without parts.
pub(super) fn scalar_of(ty: &ValueType) -> ScalarType {
    ty.element.scalar().unwrap_or_else(|| scalar_of(ty.part(0)))
}

/// The least and the greatest integer of a type, as the device holds it.
pub(super) fn bounds(ty: &ValueType) -> [i128; 2] {
    match (scalar_of(ty), 8 * ty.element.size) {
        (ScalarType::Bool, _) => [0, 1],
        (scalar, bits) if scalar.is_signed_integer() => [-1 << (bits - 1), (1 << (bits - 1)) - 1],
        (_, bits) => [0, (1 << bits) - 1],
    }
}

/// The integer of a type that has the low bits of `number`.
pub(super) fn wrapped(ty: &ValueType, number: i128) -> i128 {
    let [least, greatest] = bounds(ty);
    (number.wrapping_sub(least) & (greatest - least)) + least
}

fn scalar_text(scalar: ScalarType, bits: u64) -> String {
    let single = match scalar {
        ScalarType::Bool => return (bits != 0).to_string(),
        ScalarType::U8 | ScalarType::U16 | ScalarType::U32 => return format!("{bits}u"),
        ScalarType::I8 | ScalarType::I16 | ScalarType::I32 => {
            return format!("i32({})", bits as i32);
        }
        ScalarType::U64 => return format!("wycl_u64({}u, {}u)", bits as u32, bits >> 32),
        ScalarType::I64 => {
            return format!("wycl_i64({}u, i32({}))", bits as u32, (bits >> 32) as i32);
        }
        ScalarType::F64 => return format!("wycl_f64({}u, {}u)", bits as u32, bits >> 32),
        ScalarType::F16 => f16::from_bits(bits as u16).to_f32(),
        ScalarType::Bf16 => bf16::from_bits(bits as u16).to_f32(),
        ScalarType::F32 => f32::from_bits(bits as u32),
    };
    if single.is_normal() || single.to_bits() == 0 {
        // With the digits of an f64, a compiler that reads it as one first rounds only once.
        format!("{:e}f", f64::from(single))
    } else {
        format!("wycl_f32_from_bits({}u)", single.to_bits())
    }
}

impl Value {
    pub(super) fn truth(holds: bool) -> Self {
        Self { text: holds.to_string(), ty: bool::value_type(), known: Some(holds.into()) }
    }

    pub(super) fn unit() -> Self {
        Self::truth(false).as_type(&<()>::value_type())
    }

    pub(super) fn scalar(&self) -> ScalarType {
        scalar_of(&self.ty)
    }

    /// The same WGSL, as another type of Rust's.
    pub(super) fn as_type(&self, ty: &ValueType) -> Self {
        Self { ty: ty.clone(), ..self.clone() }
    }

    /// Field or item `n`.
    pub(super) fn part(&self, n: u32) -> Self {
        let is_item = matches!(self.ty.element.kind, Kind::Array(..));
        let text =
            if is_item { format!("{}[{n}]", self.text) } else { format!("{}.m{n}", self.text) };
        Self { text, ty: self.ty.part(n).clone(), known: None }
    }

    pub(super) fn parts(&self) -> Vec<Self> {
        (0..self.ty.count()).map(|n| self.part(n)).collect()
    }

    /// All the scalars in it, in order.
    pub(super) fn leaves(&self) -> Vec<Self> {
        if self.ty.parts.is_empty() {
            vec![self.clone()]
        } else {
            self.parts().iter().flat_map(Self::leaves).collect()
        }
    }
}

impl Lowering {
    /// The type that an entry gives.
    pub(super) fn type_at(&self, entry: usize) -> ValueType {
        let mut ty = match self.entry(entry) {
            Entry::Type(describe) => return describe(),
            _ => {
                self.frames[self.frame].own.as_ref().expect("only a formula has a type of its own")
            }
        };
        while let Some(part) = ty.parts.first() {
            ty = part;
        }
        ty.clone()
    }

    /// Refuses a value that is not of the type that rustc has seen in its place. A formula's types are looser.
    pub(super) fn expect_type(&self, given: &ValueType, wanted: &ValueType) -> Flow<()> {
        if self.is_in_formula() || given.is_like(wanted) {
            return Ok(());
        }
        self.mismatch(given, wanted)
    }

    pub(super) fn mismatch<T>(&self, given: &ValueType, wanted: &ValueType) -> Flow<T> {
        self.refuse(format_args!(
            "`{}` is given for `{}`; the device follows no `Deref`, calls no unmarked `impl` and reassigns no slice",
            given.name(),
            wanted.name()
        ))
    }

    /// The WGSL for a type. Structs whose fields are spelled alike are one.
    pub(super) fn spell(&mut self, ty: &ValueType) -> String {
        match &ty.element.kind {
            Kind::Array(_, len) if ty.is_vector() => {
                format!("vec{len}<{}>", self.spell(ty.part(0)))
            }
            Kind::Array(_, len) => format!("array<{}, {len}>", self.spell(ty.part(0))),
            Kind::Struct(..) => {
                let members = String::from_iter(
                    (0..ty.count()).map(|n| format!("m{n}: {}, ", self.spell(ty.part(n)))),
                );
                let known = self.structs.iter().position(|known| *known == members);
                let name = format!("{}_S{}", self.prefix, known.unwrap_or(self.structs.len()));
                if known.is_none() {
                    self.declarations += &format!("struct {name} {{ {members}}}\n");
                    self.structs.push(members);
                }
                name
            }
            _ => match scalar_of(ty).widened() {
                wide if wide.size() == 8 => format!("wycl_{}", ty.element),
                word => scalar_type(word).element.to_string(),
            },
        }
    }

    pub(super) fn zero(&mut self, ty: &ValueType) -> Value {
        let spelled = self.spell(ty);
        self.bind(ty, format_args!("{spelled}()"))
    }

    /// The integer or the bool `number`, which fits the type.
    pub(super) fn integer(&mut self, ty: &ValueType, number: i128) -> Value {
        let text = scalar_text(scalar_of(ty), number as u64);
        Value { known: Some(number), ..self.bind(ty, text) }
    }

    pub(super) fn word(&mut self, number: u32) -> Value {
        self.integer(&u32::value_type(), number.into())
    }

    pub(super) fn literal(&mut self, ty: &ValueType, digits: &str) -> Flow<Value> {
        let bits = match scalar_of(ty) {
            ScalarType::F64 => digits.parse().ok().map(f64::to_bits),
            ScalarType::F32 => digits.parse().ok().map(|number: f32| number.to_bits().into()),
            ScalarType::F16 => digits.parse().ok().map(|number: f16| number.to_bits().into()),
            ScalarType::Bf16 => digits.parse().ok().map(|number: bf16| number.to_bits().into()),
            _ => digits.parse().ok().map(|number: i128| number as u64),
        };
        let Some(bits) = bits else {
            return self.refuse(format_args!("`{digits}` is no `{}`", ty.element));
        };
        self.constant(&Constant { ty: ty.clone(), bits: vec![bits] })
    }

    pub(super) fn constant_at(&mut self, entry: usize) -> Flow<Value> {
        let Entry::Constant(evaluate) = self.entry(entry) else {
            unreachable!("the macro made a constant")
        };
        self.constant(&evaluate())
    }

    pub(super) fn constant(&mut self, Constant { ty, bits }: &Constant) -> Flow<Value> {
        let text = self.constant_text(ty, &mut bits.iter())?;
        let is_integer = ty.parts.is_empty() && !scalar_of(ty).is_float();
        Ok(Value { known: is_integer.then(|| wrapped(ty, bits[0].into())), ..self.bind(ty, text) })
    }

    fn constant_text(
        &mut self,
        ty: &ValueType,
        all: &mut std::slice::Iter<'_, u64>,
    ) -> Flow<String> {
        if !ty.parts.is_empty() {
            let parts = (0..ty.count())
                .map(|n| self.constant_text(ty.part(n), all))
                .collect::<Flow<Vec<_>>>()?;
            return Ok(format!("{}({})", self.spell(ty), parts.join(", ")));
        }
        let (bits, scalar) = (all.next().copied().unwrap_or_default(), scalar_of(ty));
        if ty.kind == ValueKind::Usize && bits > u32::MAX.into() {
            return self.refuse(format_args!(
                "a `usize` has 32 bits on the device, and {bits} needs more"
            ));
        }
        Ok(scalar_text(
            scalar,
            if scalar.is_float() { bits } else { wrapped(ty, bits.into()) as u64 },
        ))
    }

    /// The value of `ty` that has these fields or items.
    pub(super) fn compose(&mut self, ty: &ValueType, parts: &[Value]) -> Value {
        let (spelled, texts) =
            (self.spell(ty), Vec::from_iter(parts.iter().map(|part| &*part.text)));
        let whole = self.bind(ty, format_args!("{spelled}({})", texts.join(", ")));
        self.origins
            .extend(parts.iter().zip(0..).map(|(part, n)| (whole.part(n).text, part.clone())));
        whole
    }

    /// `value` by its first name, if it is a part of what was composed. Compilers know less of a part, and take it to
    /// differ among invocations if any other part does.
    pub(super) fn original(&self, value: Value) -> Value {
        self.origins.get(&value.text).map_or(value.clone(), |first| first.as_type(&value.ty))
    }

    /// The same for any operand.
    pub(super) fn traced(&self, operand: Operand) -> Operand {
        if let Operand::Value(value) = operand { self.original(value).into() } else { operand }
    }

    /// The value of `ty` that has all these scalars.
    pub(super) fn assemble(
        &mut self,
        ty: &ValueType,
        leaves: &mut dyn Iterator<Item = Value>,
    ) -> Flow<Value> {
        if ty.parts.is_empty() {
            let Some(leaf) = leaves.next() else {
                return self.refuse("there is no such conversion");
            };
            return self.cast(&leaf, ty);
        }
        let parts =
            (0..ty.count()).map(|n| self.assemble(ty.part(n), leaves)).collect::<Flow<Vec<_>>>()?;
        Ok(self.compose(ty, &parts))
    }

    /// `yes` if `which`, and otherwise `no`, with no branch.
    pub(super) fn pick(&mut self, which: &Value, yes: &Value, no: &Value) -> Value {
        let (ty, [which_text, a, b]) = (&yes.ty, [&which.text, &yes.text, &no.text]);
        if let Some(known) = which.known {
            return if known != 0 { yes } else { no }.clone();
        }
        if !ty.parts.is_empty() && !ty.is_vector() {
            let parts = Vec::from_iter(
                (0..ty.count()).map(|n| self.pick(which, &yes.part(n), &no.part(n))),
            );
            return self.compose(ty, &parts);
        }
        if yes.scalar().size() < 8 {
            return self.bind(ty, format_args!("select({b}, {a}, {which_text})"));
        }
        let spelled = self.spell(ty);
        self.bind(ty, format_args!("{spelled}(select({b}.lo, {a}.lo, {which_text}), select({b}.hi, {a}.hi, {which_text}))"))
    }

    /// What an operand holds now.
    pub(super) fn read(&mut self, operand: Operand) -> Flow<Value> {
        self.note_copy(&operand);
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Place(place) => Ok(self.bind(&place.ty, &place.text)),
            Operand::Stored(place) => Ok(self.load(&place)),
            Operand::Tuple(members) => {
                let members = members
                    .into_iter()
                    .map(|member| self.read(member))
                    .collect::<Flow<Vec<_>>>()?;
                Ok(self.compose(
                    &ValueType::tuple(members.iter().map(|member| member.ty.clone())),
                    &members,
                ))
            }
            _ => self
                .refuse("a slice, a range, an iterator, an atomic or a closure is used as a value"),
        }
    }
}
