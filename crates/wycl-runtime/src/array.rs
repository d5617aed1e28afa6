use std::ops::{Deref, DerefMut};

use crate::element::try_decode;
use crate::{Element, Result};

/// A row-major array on the host. It can be indexed and iterated as the slice of its elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array<T> {
    shape: Vec<u64>,
    values: Vec<T>,
}

/// The caller knows that `values` fill `shape`.
pub fn array_of<T>(shape: Vec<u64>, values: Vec<T>) -> Array<T> {
    Array { shape, values }
}

/// The same from their `bytes`.
pub fn decoded<T: Element>(shape: Vec<u64>, bytes: &[u8]) -> Result<Array<T>> {
    Ok(Array { shape, values: try_decode(bytes)? })
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<T> IntoIterator for Array<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Array<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

impl<T> Array<T> {
    /// Each axis's length.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The elements in row-major order.
    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// The elements in row-major order.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    /// The element at `coordinates`, if there is one.
    pub fn get(&self, coordinates: impl AsRef<[u64]>) -> Option<&T> {
        let coordinates = Some(coordinates.as_ref()).filter(|c| c.len() == self.shape.len())?;
        let step = |index: u64, (&at, &len): (&u64, &u64)| (at < len).then(|| index * len + at);
        self.values.get(coordinates.iter().zip(&self.shape).try_fold(0, step)? as usize)
    }
}

#[cfg(feature = "ndarray")]
impl<T> From<Array<T>> for ndarray::ArrayD<T> {
    fn from(array: Array<T>) -> Self {
        let shape: Vec<_> = array.shape.iter().map(|&len| len as usize).collect();
        Self::from_shape_vec(shape, array.values).expect("an array's shape fits its values")
    }
}

#[cfg(feature = "ndarray")]
impl crate::Queue {
    /// Copies an ndarray view of any layout to the device.
    ///
    /// # Errors
    /// Those of [`Queue::upload`](Self::upload) and [`Buffer::view`](crate::Buffer::view).
    pub fn upload_ndarray<T: crate::Element, D: ndarray::Dimension>(
        &self,
        array: ndarray::ArrayView<'_, T, D>,
    ) -> crate::Result<crate::View<T>> {
        let shape: Vec<_> = array.shape().iter().map(|&len| len as u64).collect();
        let buffer = self.zeros(array.len() as u64)?;
        buffer.write(array.as_standard_layout().as_slice().unwrap_or_default())?;
        buffer.view(shape)
    }
}
