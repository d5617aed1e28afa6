//! NumPy files, and operators chosen by name at run time: what the `wycl` command and the demo
//! page share. It is no part of wycl's stable API.

mod operation;
mod reader;
mod values;

pub use operation::{NAMES, Operation, describe_binary};
pub use reader::ArrayReader;
pub use values::Values;

/// Why a file cannot be reduced.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the .npy header is cut short, or longer than 64 KiB")]
    CutHeader,
    #[error("not a valid .npy file: {0}")]
    Header(std::io::Error),
    #[error("it holds {0}, and wycl reduces only bool, integers and floats of up to 64 bits")]
    ElementType(String),
    #[error(
        "the file is cut short: its header claims {claimed} bytes of data, and it holds {held}"
    )]
    CutData { claimed: u128, held: u64 },
    #[error("{0}")]
    Unsuitable(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Wycl(#[from] wycl::Error),
}

/// Calls `$function::<T>` with the Rust type of a `ScalarType` that NumPy has.
macro_rules! with_type {
    ($scalar:expr, $integer:ident | $float:ident $arguments:tt) => {
        match $scalar {
            ScalarType::Bool => $integer::<bool> $arguments,
            ScalarType::U8 => $integer::<u8> $arguments,
            ScalarType::I8 => $integer::<i8> $arguments,
            ScalarType::U16 => $integer::<u16> $arguments,
            ScalarType::I16 => $integer::<i16> $arguments,
            ScalarType::U32 => $integer::<u32> $arguments,
            ScalarType::I32 => $integer::<i32> $arguments,
            ScalarType::U64 => $integer::<u64> $arguments,
            ScalarType::I64 => $integer::<i64> $arguments,
            ScalarType::F16 => $float::<wycl::f16> $arguments,
            ScalarType::F32 | ScalarType::Bf16 => $float::<f32> $arguments,
            ScalarType::F64 => $float::<f64> $arguments,
        }
    };
}
use with_type;
