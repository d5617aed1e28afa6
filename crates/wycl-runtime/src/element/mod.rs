//! The types that buffers hold.

mod descriptor;
#[cfg(feature = "glam")]
mod glam;
mod impls;
mod value;

use std::borrow::Cow;
use std::marker::PhantomData;

pub use descriptor::{ElementType, Field, Kind, ScalarType};
pub use value::{Owned, Packing, Value, ValueKind, ValueType};

use crate::{Error, Result};

/// A type that a buffer can hold: a scalar, or an array, tuple or struct of elements.
///
/// The scalars are `bool`, the integers of 8 to 64 bits, [`f16`](crate::f16),
/// [`bf16`](crate::bf16), `f32` and `f64`. For a struct, use `#[derive(Element)]`, the only
/// supported way to implement this trait. The feature `glam` adds glam's vectors, quaternions and matrices.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in a wycl buffer",
    note = "use a fixed-size scalar, an array or tuple of elements, or a struct that derives `Element`; for an enum, store a `u8` and convert it"
)]
pub trait Element: Sealed + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn element_type() -> ElementType;

    /// Writes the value at the start of `bytes`, and leaves padding alone.
    #[doc(hidden)]
    fn write_bytes(&self, bytes: &mut [u8]);

    #[doc(hidden)]
    fn read_bytes(bytes: &[u8]) -> Self;

    /// The values' own memory, where it has no padding.
    #[doc(hidden)]
    fn as_bytes(_values: &[Self]) -> Option<&[u8]> {
        None
    }
}

/// Keeps [`Element`] closed to all but the derive.
pub trait Sealed: Value<Form = Owned> {}

/// The bytes of `values` as a buffer holds them.
pub fn encode<T: Element>(values: &[T]) -> Cow<'_, [u8]> {
    T::as_bytes(values).map(Cow::Borrowed).unwrap_or_else(|| {
        let mut bytes = vec![0; size_of_val(values)];
        for (index, value) in values.iter().enumerate() {
            value.write_bytes(&mut bytes[index * size_of::<T>()..]);
        }
        Cow::Owned(bytes)
    })
}

/// The inverse of [`encode`].
pub fn decode<T: Element>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>().max(1)).map(T::read_bytes).collect()
}

/// [`decode`] for what comes from the device, which may have more memory than the program.
pub fn try_decode<T: Element>(bytes: &[u8]) -> Result<Vec<T>> {
    let mut values = Vec::new();
    decode_onto(bytes, &mut values).map(|()| values)
}

/// The same, after the `values` so far.
pub fn decode_onto<T: Element>(bytes: &[u8], values: &mut Vec<T>) -> Result<()> {
    let elements = bytes.chunks_exact(size_of::<T>().max(1));
    values.try_reserve(elements.len()).map_err(|_| Error::OutOfMemory)?;
    values.extend(elements.map(T::read_bytes));
    Ok(())
}

/// An empty vector that can take `len` items.
pub(crate) fn with_room<T>(len: u64) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let len = usize::try_from(len).unwrap_or(usize::MAX);
    items.try_reserve_exact(len).map(|()| items).map_err(|_| Error::OutOfMemory)
}

/// Lets derived code ask whether a type is `Pod`: method lookup tries [`ViaPod`] first.
pub struct PodProbe<T>(pub PhantomData<T>);

/// The answer of [`PodProbe`] for a `Pod` type.
pub trait ViaPod<T> {
    /// The values' memory.
    fn bytes_of<'a>(&self, values: &'a [T]) -> Option<&'a [u8]>;
}

impl<T: bytemuck::NoUninit> ViaPod<T> for PodProbe<T> {
    fn bytes_of<'a>(&self, values: &'a [T]) -> Option<&'a [u8]> {
        bytemuck::try_cast_slice(values).ok()
    }
}

/// The answer of [`PodProbe`] for any other type.
pub trait NotPod<T> {
    /// Nothing: the values must be copied field by field.
    fn bytes_of<'a>(&self, _values: &'a [T]) -> Option<&'a [u8]> {
        None
    }
}

impl<T> NotPod<T> for &PodProbe<T> {}
