//! Reads the header of a .npy file, and says why if it cannot be used.

use std::io::{ErrorKind, Read};

use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr};
use wycl::Order;
use wycl_runtime::internal::ScalarType;

use crate::Error;

/// What every .npy file starts with.
pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses headers above 10,000 bytes.
const MAX_BYTES: u64 = 64 << 10;
/// Without the padding. A shape of 64 axes takes a quarter of this, and the parser is slow.
const MAX_TEXT_BYTES: usize = 1024;
/// A shape within the dictionary. Only records need more, and the parser's time doubles with each level.
const MAX_NESTING: usize = 2;

/// What an array holds, and how its bytes lie.
#[allow(missing_docs)]
pub struct Header {
    pub scalar: ScalarType,
    pub shape: Vec<u64>,
    pub order: Order,
    pub is_big_endian: bool,
}

impl Header {
    /// Reads up to the first element. Also returns the number of bytes that it read.
    pub(crate) fn read(file: &mut impl Read) -> Result<(Self, u64), Error> {
        let mut bytes = Vec::new();
        let mut extend = |bytes: &mut Vec<u8>, len: u64| match file
            .by_ref()
            .take(len)
            .read_to_end(bytes)?
            as u64
        {
            _ if bytes.is_empty() => Err(Error::Empty),
            _ if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) => Err(Error::NotNpy),
            read if read < len => Err(Error::CutHeader),
            _ => Ok(()),
        };
        // After the magic come two bytes of version, and then the length: two bytes in version 1, and four later.
        extend(&mut bytes, 8)?;
        let length_bytes = if bytes[6] == 1 { 2 } else { 4 };
        extend(&mut bytes, length_bytes)?;
        let (start, len) =
            (bytes.len(), bytes[8..].iter().rfold(0, |len, &byte| len << 8 | u64::from(byte)));
        if len > MAX_BYTES {
            return Err(Error::CutHeader);
        }
        extend(&mut bytes, len)?;

        let text = String::from_utf8_lossy(&bytes[start..]);
        check_nesting(&text)?;
        if text.trim_end().len() > MAX_TEXT_BYTES {
            return Err(Error::Excess("text"));
        }
        let header = NpyHeader::from_reader(&bytes[..]).map_err(|error| explain(error, &text))?;
        let DType::Plain(dtype) = header.dtype() else {
            return Err(Error::ElementType("records".into()));
        };
        if (dtype.type_char(), dtype.size_field()) == (TypeChar::RawData, 2) {
            return Err(Error::Bfloat16);
        }
        let scalar = scalar_type(dtype.type_char(), dtype.size_field())
            .map_err(|kind| Error::ElementType(format!("{kind} ({dtype})")))?;
        let order = if header.order() == npyz::Order::Fortran {
            Order::ColumnMajor
        } else {
            Order::RowMajor
        };
        let is_big_endian = dtype.endianness() == Endianness::Big;
        Ok((
            Self { scalar, shape: header.shape().to_vec(), order, is_big_endian },
            bytes.len() as u64,
        ))
    }
}

fn check_nesting(text: &str) -> Result<(), Error> {
    let mut open = 0usize;
    // Closing brackets in strings could hide any depth, so their number is limited too.
    let mut opened = 0;
    for character in text.chars() {
        match character {
            '(' | '[' | '{' => (open, opened) = (open + 1, opened + 1),
            ')' | ']' | '}' => open = open.saturating_sub(1),
            _ => {}
        }
        if open > MAX_NESTING || opened > 2 * MAX_NESTING {
            return Err(if text.contains("'descr': [") {
                Error::ElementType("records".into())
            } else {
                Error::Excess("brackets")
            });
        }
    }
    Ok(())
}

/// Names the cause where NumPy would load the file, and the parser does not.
fn explain(error: std::io::Error, text: &str) -> Error {
    let dtype = text.split_once("'descr': '").and_then(|(_, rest)| rest.split('\'').next());
    match dtype.filter(|dtype| dtype.len() < 32 && dtype.parse::<TypeStr>().is_err()) {
        _ if text.contains("L,") || text.contains("L)") => {
            Error::Unusual("Python 2 wrote its shape, with an L after a number".into())
        }
        Some(dtype) if !dtype.starts_with(['<', '>', '|']) => {
            Error::Unusual(format!("its type {dtype:?} does not say its byte order"))
        }
        Some(dtype) => Error::ElementType(format!("the unsupported type {dtype:?}")),
        None if error.kind() == ErrorKind::UnexpectedEof => Error::CutHeader,
        None => Error::Header(error.to_string().chars().take(200).collect()),
    }
}

/// The scalar, or what the file holds instead.
fn scalar_type(kind: TypeChar, size: u64) -> Result<ScalarType, &'static str> {
    Ok(match (kind, size) {
        (TypeChar::Bool, 1) => ScalarType::Bool,
        (TypeChar::Uint, 1) => ScalarType::U8,
        (TypeChar::Uint, 2) => ScalarType::U16,
        (TypeChar::Uint, 4) => ScalarType::U32,
        (TypeChar::Uint, 8) => ScalarType::U64,
        (TypeChar::Int, 1) => ScalarType::I8,
        (TypeChar::Int, 2) => ScalarType::I16,
        (TypeChar::Int, 4) => ScalarType::I32,
        (TypeChar::Int, 8) => ScalarType::I64,
        (TypeChar::Float, 2) => ScalarType::F16,
        (TypeChar::Float, 4) => ScalarType::F32,
        (TypeChar::Float, 8) => ScalarType::F64,
        (TypeChar::Float, _) => return Err("long doubles"),
        (TypeChar::Complex, _) => return Err("complex numbers"),
        (TypeChar::Object, _) => return Err("Python objects"),
        (TypeChar::ByteStr | TypeChar::UnicodeStr, _) => return Err("text"),
        (TypeChar::DateTime | TypeChar::TimeDelta, _) => return Err("dates or times"),
        _ => return Err("raw bytes"),
    })
}
