//! The bytes of a partial result. `docs/large-data.md` specifies them.

use std::marker::PhantomData;

use wycl_runtime::{Element, Result};

use super::{MAX_INDEX, Partial, Signature, invalid};

const MAGIC: &[u8; 8] = b"WYCLPART";
pub(super) const NEWEST: u32 = 3;

impl<T: Element> Partial<T> {
    /// Bytes that every machine, and every later release, reads alike.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Signature { operator, element, accumulator, constants } = &self.signature;
        let bounds = self.ranges.iter().flat_map(|range| [range.start, range.end]);
        let ranges: Vec<u8> = bounds.flat_map(u64::to_le_bytes).collect();
        let mut bytes = [&MAGIC[..], &self.format.to_le_bytes()].concat();
        for field in [
            operator.as_bytes(),
            element.as_bytes(),
            accumulator.as_bytes(),
            constants,
            &ranges,
            &self.accumulator,
        ] {
            bytes.extend((field.len() as u32).to_le_bytes());
            bytes.extend(field);
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The inverse of [`Partial::to_bytes`].
    ///
    /// # Errors
    /// [`InvalidPartial`](wycl_runtime::Error::InvalidPartial) if the bytes are cut, damaged, of
    /// a newer format, or of another element type.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut rest = Reader(bytes);
        if rest.take(MAGIC.len())? != MAGIC {
            return Err(invalid("the bytes do not start with WYCLPART"));
        }
        let format = rest.word()?;
        if !(1..=NEWEST).contains(&format) {
            return Err(invalid(format!(
                "it has format {format}, and this release reads up to format {NEWEST}"
            )));
        }
        let [operator, element, accumulator_type, constants, ranges, accumulator] = [
            rest.field()?,
            rest.field()?,
            rest.field()?,
            rest.field()?,
            rest.field()?,
            rest.field()?,
        ];
        let covered = &bytes[..bytes.len() - rest.0.len()];
        if rest.word()? != crc32fast::hash(covered) || !rest.0.is_empty() {
            return Err(invalid("the bytes are damaged: their checksum does not match"));
        }

        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (element, expected) = (text(element), T::element_type().to_string());
        if element != expected {
            return Err(invalid(format!("its elements are {element:?}, not {expected:?}")));
        }
        let bounds: Vec<u64> =
            ranges.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        if !ranges.len().is_multiple_of(16)
            || !bounds.is_sorted_by(|a, b| a < b)
            || bounds.last() > Some(&MAX_INDEX)
        {
            return Err(invalid("the bytes are damaged: their ranges do not ascend"));
        }
        Ok(Self {
            format,
            signature: Signature {
                operator: text(operator),
                element,
                accumulator: text(accumulator_type),
                constants: constants.to_vec(),
            },
            ranges: bounds.chunks_exact(2).map(|pair| pair[0]..pair[1]).collect(),
            accumulator: accumulator.to_vec(),
            element: PhantomData,
        })
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| invalid("the bytes are cut short"))
    }

    fn word(&mut self) -> Result<u32> {
        self.take(4).map(|bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    fn field(&mut self) -> Result<&'a [u8]> {
        let len = self.word()?;
        self.take(len as usize)
    }
}
