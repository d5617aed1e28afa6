use std::io::{self, Write};

use npyz::WriterBuilder;
use wycl::Element;
use wycl_dyn::with_type;
use wycl_runtime::internal::{ElementType, ScalarType};

/// A row-major array on the host whose type is known only at run time.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Values {
    pub scalar: ScalarType,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

impl Values {
    /// Results of type `element`. An index, the only struct among them, becomes an int64 with −1 for none.
    pub fn new(element: &ElementType, shape: Vec<u64>, bytes: Vec<u8>) -> Self {
        Self { scalar: element.scalar().unwrap_or(ScalarType::I64), shape, bytes }
    }

    fn elements(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.scalar.size() as usize)
    }

    /// Each element as text. A float's is the shortest that reads back to the same bits.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.elements()
            .map(|bytes| with_type!(self.scalar, T => format!("{:?}", T::read_bytes(bytes))))
    }

    /// The elements, unless they are floats or truth values.
    pub fn integers(&self) -> Option<impl Iterator<Item = i128>> {
        let widen = |bytes: &[u8]| {
            let is_negative = self.scalar.is_signed_integer() && bytes[bytes.len() - 1] >= 0x80;
            bytes.iter().rfold(-i128::from(is_negative), |high, &byte| high << 8 | i128::from(byte))
        };
        (self.scalar != ScalarType::Bool && !self.scalar.is_float())
            .then(|| self.elements().map(widen))
    }

    /// Writes a .npy file.
    pub fn write_npy(&self, file: &mut dyn Write) -> io::Result<()> {
        fn write<T: Element + npyz::AutoSerialize>(
            values: &Values,
            file: &mut dyn Write,
        ) -> io::Result<()> {
            let mut writer = npyz::WriteOptions::new()
                .default_dtype()
                .shape(&values.shape)
                .writer(file)
                .begin_nd()?;
            writer.extend(values.elements().map(T::read_bytes))?;
            writer.finish()
        }
        with_type!(self.scalar, T => write::<T>(self, file), Bf16 => Err(io::Error::other("NumPy has no bf16")))
    }
}
