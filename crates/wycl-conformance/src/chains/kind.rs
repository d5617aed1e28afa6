//! The types of elements. All hold whole numbers here, so that results compare exactly.

use wycl::{Scalar, Sum, WrappingSum, f16};

/// An element of any kind.
pub(super) type Value = i128;

/// It is the largest value, as in the order of the sorts.
pub(super) const NAN: Value = Value::MAX;
/// What stands for a fraction or an infinity, neither of which the model ever expects.
const NOT_WHOLE: Value = Value::MIN;
/// A `u32` that names no element.
pub(super) const NO_INDEX: Value = u32::MAX as Value;

/// The Rust type of a [`Kind`].
pub(super) trait Whole: Scalar {
    const KIND: Kind;
    fn of(value: Value) -> Self;
    fn value(self) -> Value;
}

/// A type that verbs take. The others are only masks and results.
pub(super) trait Subject: Whole {
    type OwnSum: Default;
}

macro_rules! kinds {
    ($($kind:ident $type:ty $(as $own_sum:ty)?: $of:expr, $value:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(super) enum Kind { $($kind),* }

        impl Kind {
            /// What an element of this kind keeps of `value`.
            pub(super) fn round(self, value: Value) -> Value {
                match self { $(Self::$kind => <$type>::of(value).value()),* }
            }

            pub(super) fn size(self) -> usize {
                match self { $(Self::$kind => size_of::<$type>()),* }
            }
        }

        $(impl Whole for $type {
            const KIND: Kind = Kind::$kind;
            fn of(value: Value) -> Self { ($of)(value) }
            fn value(self) -> Value { ($value)(self) }
        }
        $(impl Subject for $type { type OwnSum = $own_sum; })?)*
    };
}

kinds! {
    Bool bool: |value| value != 0, Value::from;
    U8 u8 as WrappingSum: |value| value as u8, Value::from;
    I16 i16 as WrappingSum: |value| value as i16, Value::from;
    U32 u32 as WrappingSum: |value| value as u32, Value::from;
    U64 u64 as WrappingSum: |value| value as u64, Value::from;
    I64 i64: |value| value as i64, Value::from;
    F16 f16 as Sum: |value| f16::from_f64(float(value)), |x: f16| whole(x.into());
    F32 f32 as Sum: |value| float(value) as f32, |x: f32| whole(x.into());
    F64 f64: float, whole;
}

fn float(value: Value) -> f64 {
    if value == NAN { f64::NAN } else { value as f64 }
}

fn whole(float: f64) -> Value {
    match float {
        _ if float.is_nan() => NAN,
        _ if float.fract() == 0.0 => float as Value,
        _ => NOT_WHOLE,
    }
}

/// Evaluates `$body` with `$T` as the type of `$kind`, which is a [`Subject`] unless it may be `any`.
macro_rules! typed {
    ($kind:expr, $T:ident => $body:expr) => {
        typed!(@ $kind, $T, $body, U8 u8, I16 i16, U32 u32, U64 u64, F16 wycl::f16, F32 f32)
    };
    ($kind:expr, any $T:ident => $body:expr) => {
        typed!(@ $kind, $T, $body, U8 u8, I16 i16, U32 u32, U64 u64, F16 wycl::f16, F32 f32, Bool bool, I64 i64, F64 f64)
    };
    (@ $kind:expr, $T:ident, $body:expr, $($name:ident $type:ty),*) => {
        match $kind {
            $(crate::chains::kind::Kind::$name => {
                type $T = $type;
                $body
            })*
            #[allow(unreachable_patterns)]
            other => unreachable!("no source of {other:?} is drawn"),
        }
    };
}

impl Kind {
    pub(super) const SUBJECTS: [Self; 6] =
        [Self::U8, Self::F32, Self::I16, Self::U32, Self::F16, Self::U64];

    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub(super) fn is_signed(self) -> bool {
        self.is_float() || matches!(self, Self::I16 | Self::I64)
    }

    /// The minimum of no elements if `is_high`, and otherwise their maximum.
    pub(super) fn extreme(self, is_high: bool) -> Value {
        let bits = 8 * self.size() - usize::from(self.is_signed());
        match is_high {
            _ if self.is_float() => NAN,
            true => (1 << bits) - 1,
            false => -Value::from(self.is_signed()) << bits,
        }
    }

    /// WGSL for the low 32 bits of the element `x`, as an `i32`.
    pub(super) fn wgsl_to_int(self, x: &str) -> String {
        if self.size() == 8 { format!("bitcast<i32>({x}.lo)") } else { format!("i32({x})") }
    }

    /// WGSL that makes an element of an `i32`. It may be more than a narrow kind holds.
    pub(super) fn wgsl_of_int(self, int: &str) -> String {
        match self {
            Self::Bool => format!("(({int}) & 3) != 0"),
            Self::I16 => int.into(),
            Self::U64 => format!("wycl_u64_from_u32(u32({int}))"),
            Self::F16 | Self::F32 => format!("f32(({int}) & 4095)"),
            _ => format!("u32({int})"),
        }
    }

    /// The element that [`Self::wgsl_of_int`] makes.
    pub(super) fn of_int(self, int: Value) -> Value {
        self.round(match self {
            Self::Bool => int & 3,
            Self::F16 | Self::F32 => int & 4095,
            _ => Self::U32.round(int),
        })
    }
}
