use std::io::{self, Read, Write};

use npyz::WriterBuilder;
use wycl::{Element, Order};
use wycl_dyn::with_type;
use wycl_runtime::internal::{ElementType, Layout, ScalarType};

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

    /// The nearest f64 to each element.
    pub fn floats(&self) -> Vec<f64> {
        let float = |bytes: &[u8]| match self.scalar {
            ScalarType::F16 => wycl::f16::read_bytes(bytes).into(),
            ScalarType::Bf16 => wycl::bf16::read_bytes(bytes).into(),
            ScalarType::F32 => f32::read_bytes(bytes).into(),
            ScalarType::F64 => f64::read_bytes(bytes),
            _ => f64::from(bytes[0] != 0),
        };
        match self.integers() {
            Some(integers) => integers.map(|integer| integer as f64).collect(),
            None => self.elements().map(float).collect(),
        }
    }

    /// The same array in row-major order, if its bytes are in column-major order.
    pub fn reordered(self) -> Self {
        let size = self.scalar.size() as usize;
        let layout = Layout::dense(&self.shape, Order::ColumnMajor, size as i64);
        let elements =
            (0..layout.count()).map(|n| &self.bytes[layout.address(n) as usize..][..size]);
        Self { bytes: elements.flatten().copied().collect(), ..self }
    }

    /// The array, to be written out.
    pub fn into_reader(self) -> ValuesReader {
        ValuesReader {
            scalar: self.scalar,
            shape: self.shape,
            data: Box::new(io::Cursor::new(self.bytes)),
        }
    }
}

/// A row-major array that need not fit in memory.
#[allow(missing_docs)]
pub struct ValuesReader {
    pub scalar: ScalarType,
    pub shape: Vec<u64>,
    pub data: Box<dyn Read>,
}

impl ValuesReader {
    fn next_value<T: Element>(&mut self) -> io::Result<T> {
        let mut bytes = [0; 8];
        self.data.read_exact(&mut bytes[..size_of::<T>()]).map(|()| T::read_bytes(&bytes))
    }

    /// The next element, as [`Values::texts`] has it.
    pub fn next_text(&mut self) -> io::Result<String> {
        with_type!(self.scalar, T => Ok(format!("{:?}", self.next_value::<T>()?)))
    }

    /// Writes a .npy file. NumPy has no bf16, so those become f32.
    pub fn write_npy(&mut self, file: &mut dyn Write) -> io::Result<()> {
        fn write<T: Element, Saved: From<T> + npyz::AutoSerialize>(
            values: &mut ValuesReader,
            file: &mut dyn Write,
        ) -> io::Result<()> {
            let options = npyz::WriteOptions::new().default_dtype().shape(&values.shape);
            let mut writer = options.writer(file).begin_nd()?;
            (0..values.shape.iter().product::<u64>())
                .try_for_each(|_| writer.push(&Saved::from(values.next_value::<T>()?)))?;
            writer.finish()
        }
        with_type!(self.scalar, T => write::<T, T>(self, file), Bf16 => write::<wycl::bf16, f32>(self, file))
    }
}
