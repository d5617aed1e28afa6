use fastrand::Rng;
use wycl::{Scalar, bf16, f16};
use wycl_runtime::internal::{ElementType, Kind, ScalarType};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

/// Floats are equal by their bits, or as two NaNs.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            _ => false,
        }
    }
}

impl Number {
    pub(crate) fn float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub(crate) fn int(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }
}

/// A scalar type at run time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Type {
    pub(crate) scalar: ScalarType,
    pub(crate) size: usize,
}

impl Type {
    pub(crate) fn of<T: Scalar>() -> Self {
        let Kind::Scalar(scalar) = T::element_type().kind else { unreachable!("a scalar") };
        Self { scalar, size: size_of::<T>() }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(
            self.scalar,
            ScalarType::F16 | ScalarType::Bf16 | ScalarType::F32 | ScalarType::F64
        )
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self.scalar, ScalarType::I8 | ScalarType::I16 | ScalarType::I32 | ScalarType::I64)
    }

    pub(crate) fn bits(self) -> u32 {
        if self.scalar == ScalarType::Bool { 1 } else { 8 * self.size as u32 }
    }

    /// The number with these bits.
    pub(crate) fn read(self, bits: u64) -> Number {
        match self.scalar {
            ScalarType::F16 => Number::Float(f16::from_bits(bits as u16).to_f64()),
            ScalarType::Bf16 => Number::Float(bf16::from_bits(bits as u16).to_f64()),
            ScalarType::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            ScalarType::F64 => Number::Float(f64::from_bits(bits)),
            _ => Number::Int(wrapped(bits.into(), self.bits(), self.is_signed())),
        }
    }

    /// The bits of the float nearest to `value`.
    pub(crate) fn float_bits(self, value: f64) -> u64 {
        match self.scalar {
            ScalarType::F16 => f16::from_f64(value).to_bits().into(),
            ScalarType::Bf16 => bf16::from_f64(value).to_bits().into(),
            ScalarType::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub(crate) fn any_bits(self, rng: &mut Rng) -> u64 {
        rng.u64(..) >> (64 - self.bits())
    }

    /// Zeros, the least and greatest values, and for floats subnormals, infinities and NaNs.
    pub(crate) fn edge_bits(self, rng: &mut Rng) -> u64 {
        let sign = 1 << (self.bits() - 1);
        let infinity = if self.is_float() { self.float_bits(f64::INFINITY) } else { sign - 1 };
        let magnitudes = [0, 0, 1, 2, infinity.saturating_sub(1), infinity, infinity + 1, sign - 1];
        (magnitudes[rng.usize(..magnitudes.len())] & (sign - 1)) | if rng.bool() { sign } else { 0 }
    }
}

pub(super) fn wrapped(value: i128, bits: u32, signed: bool) -> i128 {
    let shifted = value << (128 - bits);
    if signed { shifted >> (128 - bits) } else { (shifted as u128 >> (128 - bits)) as i128 }
}

/// The scalars of one element, in the order of its fields.
pub(crate) fn decode(element: &ElementType, bytes: &[u8]) -> Vec<Number> {
    match &element.kind {
        Kind::NativeF64 => unreachable!("only shaders have this form"),
        Kind::Scalar(scalar) => {
            let (size, mut bits) = (element.size as usize, [0; 8]);
            bits[..size].copy_from_slice(&bytes[..size]);
            vec![Type { scalar: *scalar, size }.read(u64::from_le_bytes(bits))]
        }
        Kind::Array(item, len) => {
            (0..*len).flat_map(|n| decode(item, &bytes[(n * item.size) as usize..])).collect()
        }
        Kind::Struct(_, fields) => fields
            .iter()
            .flat_map(|field| decode(&field.element, &bytes[field.offset as usize..]))
            .collect(),
    }
}
