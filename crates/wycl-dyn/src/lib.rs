//! Element types and operators that are chosen at run time, for the `wycl` command and the npm
//! package. It is no part of wycl's stable API.

mod element;
mod operation;

pub use element::{SCALARS, interned, record, scalar_named, tuple};
pub use operation::{Error, NAMES, Operation};
pub use wycl_runtime::internal::ScalarType;
#[doc(hidden)]
pub use wycl_runtime::{bf16, f16};

/// Evaluates `$body` with `$T` as the Rust type of a [`ScalarType`], for code that is generic.
/// `Bf16 => …` may follow, for code that cannot take that type.
#[macro_export]
macro_rules! with_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        $crate::with_type!($scalar, $T => $body, Bf16 => { type $T = $crate::bf16; $body })
    };
    ($scalar:expr, $T:ident => $body:expr, Bf16 => $for_bf16:expr) => {
        $crate::with_type!(@each $scalar, $T, $body, $for_bf16, Bool bool, U8 u8, I8 i8, U16 u16,
            I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F16 $crate::f16, F32 f32, F64 f64)
    };
    (@each $scalar:expr, $T:ident, $body:expr, $for_bf16:expr, $($variant:ident $rust:ty),*) => {
        match $scalar {
            $($crate::ScalarType::$variant => { type $T = $rust; $body })*
            $crate::ScalarType::Bf16 => $for_bf16,
        }
    };
}
