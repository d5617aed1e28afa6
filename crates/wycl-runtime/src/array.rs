/// A row-major array on the host.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array<T> {
    shape: Vec<u64>,
    values: Vec<T>,
}

/// The caller knows that `values` fill `shape`.
pub fn array_of<T>(shape: Vec<u64>, values: Vec<T>) -> Array<T> {
    Array { shape, values }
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
