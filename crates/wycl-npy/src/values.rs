use std::fmt::Debug;
use std::io::{self, Write};

use npyz::WriterBuilder;
use wycl::Element;
use wycl_runtime::internal::{ElementType, Kind, ScalarType};

use crate::with_type;

/// A row-major array on the host whose type is known only at run time.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Values {
    pub scalar: ScalarType,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
    size: usize,
}

impl Values {
    /// Results of type `element`. An index, the only struct among them, becomes an int64 with −1 for none.
    pub fn new(element: &ElementType, shape: Vec<u64>, bytes: Vec<u8>) -> Self {
        let scalar = if let Kind::Scalar(scalar) = element.kind { scalar } else { ScalarType::I64 };
        Self { scalar, shape, bytes, size: element.size as usize }
    }

    /// Each element as text. A float's is the shortest that reads back to the same bits.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        fn text<T: Element + Debug>(bytes: &[u8]) -> String {
            format!("{:?}", T::read_bytes(bytes))
        }
        self.bytes.chunks_exact(self.size).map(|bytes| with_type!(self.scalar, text | text(bytes)))
    }

    /// The elements, unless they are floats or truth values.
    pub fn integers(&self) -> Option<impl Iterator<Item = i128>> {
        fn integer<T: Element + Into<i128>>(bytes: &[u8]) -> Option<i128> {
            Some(T::read_bytes(bytes).into())
        }
        #[allow(clippy::extra_unused_type_parameters, reason = "`with_type!` gives one")]
        fn none<T>(_: &[u8]) -> Option<i128> {
            None
        }
        let read = |bytes| with_type!(self.scalar, integer | none(bytes));
        let is_integer = self.scalar != ScalarType::Bool && read(&[0; 8]).is_some();
        is_integer.then(move || self.bytes.chunks_exact(self.size).filter_map(read))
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
            writer.extend(values.bytes.chunks_exact(values.size).map(T::read_bytes))?;
            writer.finish()
        }
        with_type!(self.scalar, write | write(self, file))
    }
}
