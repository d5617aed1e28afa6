//! Arrays whose files hold them in another type than the verbs take.

use std::io::{self, Cursor, Read};

use anyhow::Result;
use wycl_dyn::ScalarType;
use wycl_npy::{Error, Header, Values};
use wycl_reduce::internal::Feed;

use crate::input::Input;

const CHUNK_LEN: usize = 1 << 16;

/// Gives the bytes of some elements in the new type, or says what is wrong with one.
pub(crate) type Convert<'a> = &'a (dyn Fn(&Values) -> Result<Vec<u8>, String> + Sync);

pub(crate) struct Converted<'a, 'file> {
    input: &'a mut Input<'file>,
    convert: Convert<'a>,
    ready: Cursor<Vec<u8>>,
}

impl<'a, 'file> Converted<'a, 'file> {
    pub(crate) fn new(input: &'a mut Input<'file>, convert: Convert<'a>) -> Self {
        Self { input, convert, ready: Cursor::default() }
    }

    pub(crate) fn as_input(&mut self, scalar: ScalarType) -> Result<Input<'_>, Error> {
        let (shape, order) = (self.input.shape.clone(), self.input.order);
        Input::after(Header { scalar, shape, order, is_big_endian: false }, self, u64::MAX)
    }
}

impl Read for Converted<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.position() == self.ready.get_ref().len() as u64 {
            let bytes = self.input.next(CHUNK_LEN).map_err(io::Error::other)?.into_owned();
            let chunk = Values { scalar: self.input.scalar, shape: vec![], bytes };
            self.ready = Cursor::new((self.convert)(&chunk).map_err(io::Error::other)?);
        }
        self.ready.read(buffer)
    }
}

/// Gives `use_bools` a mask, which may be numbers that are all 0 or 1. Any others would more likely be indices.
pub(crate) fn as_bools<T>(
    input: &mut Input<'_>,
    use_bools: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    if input.scalar == ScalarType::Bool {
        return use_bools(input);
    }
    let truth = |number: f64| match number {
        0.0 | 1.0 => Ok(number as u8),
        _ => Err(format!("--where takes bools, or 0 and 1, and the mask has {number}")),
    };
    let convert = |chunk: &Values| chunk.floats().into_iter().map(truth).collect();
    use_bools(&mut Converted::new(input, &convert).as_input(ScalarType::Bool)?)
}

/// Gives `use_integers` an array for `option`, which may be whole floats.
pub(crate) fn as_integers<T>(
    input: &mut Input<'_>,
    option: &str,
    use_integers: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    if !input.scalar.is_float() {
        return use_integers(input);
    }
    let whole = |number: f64| match number.fract() == 0.0 && number.abs() < 2f64.powi(63) {
        true => Ok((number as i64).to_le_bytes()),
        false => Err(format!("{option} takes integers, and {number:?} is none")),
    };
    let convert = |chunk: &Values| {
        Ok(chunk.floats().into_iter().map(whole).collect::<Result<Vec<_>, _>>()?.concat())
    };
    use_integers(&mut Converted::new(input, &convert).as_input(ScalarType::I64)?)
}
