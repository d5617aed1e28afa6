use std::borrow::Cow;
use std::io::{ErrorKind, Read};

use npyz::{DType, Endianness, NpyHeader, TypeChar};
use wycl::Order;
use wycl_reduce::internal::{Feed, ReaderFeed, ended_early};
use wycl_runtime::internal::ScalarType;

use crate::{Error, Values};

/// NumPy itself refuses headers above 10,000 bytes.
const MAX_HEADER_BYTES: u64 = 64 << 10;
const PREAMBLE_BYTES: u64 = 12;

/// An open .npy array, whose elements come out little-endian.
#[allow(missing_docs)]
pub struct ArrayReader<R> {
    pub scalar: ScalarType,
    pub shape: Vec<u64>,
    pub order: Order,
    size: usize,
    is_big_endian: bool,
    elements_read: u64,
    feed: ReaderFeed<R>,
}

impl<R: Read> ArrayReader<R> {
    /// Reads the header of a file of `len` bytes, and checks that its data is all there.
    pub fn open(mut file: R, len: u64) -> Result<Self, Error> {
        if len == 0 {
            return Err(Error::Empty);
        }
        let mut start = Vec::new();
        file.by_ref().take(PREAMBLE_BYTES).read_to_end(&mut start)?;
        // From version 2 the header's length has four bytes, and npyz would reserve all of it.
        if let [0x93, b'N', b'U', b'M', b'P', b'Y', 2 | 3, _, _, _, high @ ..] = &start[..]
            && high.iter().any(|&byte| byte > 0)
        {
            return Err(Error::CutHeader);
        }
        let mut limited = start.as_slice().chain(file.by_ref()).take(MAX_HEADER_BYTES);
        let header = NpyHeader::from_reader(&mut limited).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Error::CutHeader,
            ErrorKind::InvalidData => Error::Header(error),
            _ => Error::Io(error),
        })?;
        let held = len.saturating_sub(MAX_HEADER_BYTES - limited.limit());

        let DType::Plain(dtype) = header.dtype() else {
            return Err(Error::ElementType("records".into()));
        };
        let scalar = scalar_type(dtype.type_char(), dtype.size_field())
            .map_err(|kind| Error::ElementType(format!("{kind} ({dtype})")))?;
        let claimed = header
            .shape()
            .iter()
            .fold(dtype.size_field().into(), |bytes: u128, &len| bytes.saturating_mul(len.into()));
        if claimed > held.into() {
            return Err(Error::CutData { claimed, held });
        }
        wycl_runtime::internal::element_count(header.shape())?;
        let size = dtype.size_field() as usize;
        Ok(Self {
            scalar,
            shape: header.shape().to_vec(),
            order: if header.order() == npyz::Order::Fortran {
                Order::ColumnMajor
            } else {
                Order::RowMajor
            },
            size,
            is_big_endian: dtype.endianness() == Endianness::Big,
            elements_read: 0,
            feed: ReaderFeed::new(file, size),
        })
    }

    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.shape.iter().product()
    }

    /// All elements, in the file's order.
    pub fn read_all(&mut self) -> Result<Values, Error> {
        let bytes = self.next(self.count() as usize)?.into_owned();
        Ok(Values { scalar: self.scalar, shape: self.shape.clone(), bytes })
    }
}

impl<R: Read> Feed for ArrayReader<R> {
    fn next(&mut self, count: usize) -> wycl::Result<Cow<'_, [u8]>> {
        let total = self.count();
        let due = total.min(self.elements_read.saturating_add(count as u64));
        let mut bytes = self.feed.next((due - self.elements_read) as usize)?;
        self.elements_read += (bytes.len() / self.size) as u64;
        // A pipe's length was not known in advance.
        if self.elements_read < due {
            return Err(ended_early(self.elements_read, total));
        }
        if self.is_big_endian {
            bytes.to_mut().chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }

    fn has_more(&mut self) -> bool {
        false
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
