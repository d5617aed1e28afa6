use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_runtime::{Element, bf16, f16};

/// `bool`, an integer or a float: what the built-in operators take.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scalar",
    note = "`map` the elements to scalars, or write a `Custom`; on arrays, `ArgMax` needs `.index_only()`"
)]
pub trait Scalar: Element + std::fmt::Debug + Default + PartialOrd + sealed::Sealed {
    /// The type's name in Rust.
    const NAME: &'static str;
    /// The result of a sum or product: `u64`, `i64`, `f32`, or `f64` for `f64`.
    type Sum: Scalar;
    /// The result of a mean: `f64`, or `f32` for floats of at most 32 bits.
    type Mean: Float;
    /// The result of a variance, norm or logsumexp: `f32`, or `f64` for `f64`.
    type Real: Float;
    /// The result of a statistic of pairs of this and `U`: `f64` if either is that, and otherwise `f32`.
    type RealWith<U: Scalar>: Float;
    /// The unsigned integer as wide as the type is in a shader: `u32` or `u64`.
    type Bits: Integer;
}

/// An integer, or `bool` as an integer of one bit.
#[diagnostic::on_unimplemented(
    message = "this takes integers, and not `{Self}`",
    note = "for a sum of floats, use `Sum` or `ExactSum`"
)]
pub trait Integer: Scalar {}

/// `f16`, `bf16`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "this takes floats, and not `{Self}`",
    note = "`Sum` and `Mean` of integers are exact already"
)]
pub trait Float: Scalar {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! real_with {
    (f64) => {
        f64
    };
    ($other:ident) => {
        U::Real
    };
}

macro_rules! scalars {
    ($($name:ident: $class:ident, $sum:ty, $mean:ty, $real:ty, $bits:ty;)*) => {$(
        impl sealed::Sealed for $name {}
        impl $class for $name {}
        impl Scalar for $name {
            const NAME: &'static str = stringify!($name);
            type Sum = $sum;
            type Mean = $mean;
            type Real = $real;
            type RealWith<U: Scalar> = real_with!($name);
            type Bits = $bits;
        }
    )*};
}

scalars! {
    bool: Integer, u64, f64, f32, u32;
    u8: Integer, u64, f64, f32, u32;
    i8: Integer, i64, f64, f32, u32;
    u16: Integer, u64, f64, f32, u32;
    i16: Integer, i64, f64, f32, u32;
    u32: Integer, u64, f64, f32, u32;
    i32: Integer, i64, f64, f32, u32;
    u64: Integer, u64, f64, f32, u64;
    i64: Integer, i64, f64, f32, u64;
    f16: Float, f32, f32, f32, u32;
    bf16: Float, f32, f32, f32, u32;
    f32: Float, f32, f32, f32, u32;
    f64: Float, f64, f64, f64, u64;
}

/// `T`, as a value.
pub fn scalar_type<T: Scalar>() -> ScalarType {
    T::element_type().scalar().expect("the trait is sealed")
}

/// WGSL for whether there is a NaN in a `value` of this type, if there can be.
pub fn nan_test(element: &ElementType, value: &str) -> Option<String> {
    let test = |(value, scalar): (String, ScalarType)| match scalar.widened() {
        ScalarType::F32 => Some(format!("wycl_f32_is_nan({value})")),
        ScalarType::F64 => Some(format!("wycl_f64_is_nan({value})")),
        _ => None,
    };
    element.scalars_of(value).into_iter().filter_map(test).reduce(|a, b| a + " | " + &b)
}

/// [`Scalar::Sum`], at run time.
pub(crate) fn sum_type(scalar: ScalarType) -> ScalarType {
    match scalar {
        _ if scalar.is_float() => scalar.widened(),
        _ if scalar.is_signed_integer() => ScalarType::I64,
        _ => ScalarType::U64,
    }
}

/// [`Scalar::Mean`], at run time.
pub fn mean_type(scalar: ScalarType) -> ElementType {
    if scalar.widened() == ScalarType::F32 { ScalarType::F32 } else { ScalarType::F64 }.into()
}

/// [`Scalar::Real`], at run time.
pub(crate) fn real_type(scalar: ScalarType) -> ScalarType {
    if scalar == ScalarType::F64 { scalar } else { ScalarType::F32 }
}

/// [`Scalar::Bits`], at run time.
pub(crate) fn bits_type(scalar: ScalarType) -> ScalarType {
    if scalar.size() == 8 { ScalarType::U64 } else { ScalarType::U32 }
}
