use std::borrow::Cow;
use std::io::Read;

use wycl::Order;
use wycl_reduce::internal::{Feed, ReaderFeed, ended_early};
use wycl_runtime::internal::{ScalarType, check_limit};

use crate::{Error, Header, Values};

/// NumPy's own limit.
const MAX_RANK: u64 = 64;

/// An open array, whose elements come out little-endian.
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

impl<R: Read + Send> ArrayReader<R> {
    /// Reads the header of a file of `len` bytes, and checks that its data is all there.
    pub fn open(mut file: R, len: u64) -> Result<Self, Error> {
        let (header, header_bytes) = Header::read(&mut file)?;
        Self::after(header, file, len.saturating_sub(header_bytes))
    }

    /// The array that `header` describes, at the start of the `held` bytes of `data`.
    pub fn after(header: Header, data: R, held: u64) -> Result<Self, Error> {
        let Header { scalar, shape, order, is_big_endian } = header;
        let product = |least| {
            shape.iter().fold(scalar.size().into(), |bytes: u128, &len| {
                bytes.saturating_mul(len.max(least).into())
            })
        };
        if product(0) > held.into() {
            return Err(Error::CutData { claimed: product(0), held });
        }
        check_limit("axes in a file", shape.len() as u64, MAX_RANK)?;
        check_limit(
            "bytes of a shape, without its empty axes",
            product(1).try_into().unwrap_or(u64::MAX),
            i64::MAX as u64,
        )?;
        let size = scalar.size() as usize;
        Ok(Self {
            scalar,
            shape,
            order,
            size,
            is_big_endian,
            elements_read: 0,
            feed: ReaderFeed::new(data, size),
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

impl<R: Read + Send> Feed for ArrayReader<R> {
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
