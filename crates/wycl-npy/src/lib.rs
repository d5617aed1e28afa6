//! NumPy files, for the `wycl` command and the demo page. It is no part of wycl's stable API.

mod header;
mod reader;
mod values;

pub use header::{Header, MAGIC};
pub use reader::ArrayReader;
pub use values::{Values, ValuesReader};

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("the .npy header is cut short, or longer than 64 KiB")]
    CutHeader,
    #[error("not a valid .npy file: {0}")]
    Header(String),
    #[error("not a valid .npy file: it does not start as one")]
    NotNpy,
    #[error("not a valid .npy file: its header has more {0} than an array of numbers needs")]
    Excess(&'static str),
    #[error(
        "it holds pairs of raw bytes, which is how ml_dtypes saves bfloat16; save that as float32, or in a .safetensors file"
    )]
    Bfloat16,
    #[error("{0}; load it in NumPy and save it again")]
    Unusual(String),
    #[error("it holds {0}, and wycl reduces only bool, integers and floats of up to 64 bits")]
    ElementType(String),
    #[error(
        "the file is cut short: its header claims {claimed} bytes of data, and it holds {held}"
    )]
    CutData { claimed: u128, held: u64 },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Wycl(#[from] wycl::Error),
}
