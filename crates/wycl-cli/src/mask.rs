//! Pairs each element of a file with its bool from a mask's file.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use wycl::{Element, Order};
use wycl_dyn::{ScalarType, with_type};
use wycl_reduce::internal::Feed;
use wycl_runtime::internal::{ElementType, Layout};

use crate::input::Input;

/// Yields pairs of the type that [`pair_type`] gives.
pub(crate) struct Masked<'a, 'c> {
    pub(crate) data: &'a mut dyn Feed,
    pub(crate) scalar: ScalarType,
    pub(crate) mask: Mask<'a, 'c>,
}

pub(crate) enum Mask<'a, 'c> {
    /// It lies in its file as the data does, so it is read in step.
    Streamed(&'a mut Input<'c>),
    /// `layout` has the data's axes in the order of the data's file.
    Held { bools: Vec<u8>, layout: Layout, next: u64 },
}

pub(crate) fn pair_type(scalar: ScalarType) -> ElementType {
    with_type!(scalar, T => <(T, bool)>::element_type())
}

impl<'a, 'c> Mask<'a, 'c> {
    /// The bools for data of this `shape`, which arrives in this `order`.
    pub(crate) fn new(mask: &'a mut Input<'c>, shape: &[u64], order: Order) -> Result<Self> {
        ensure!(
            mask.scalar == ScalarType::Bool,
            "--where takes bools, and the mask holds {}",
            ElementType::from(mask.scalar)
        );
        if mask.shape == shape && (mask.order == order || mask.shape.len() < 2) {
            return Ok(Self::Streamed(mask));
        }
        let layout = Layout::dense(&mask.shape, mask.order, 1).broadcast(shape);
        let mut layout = layout.map_err(|_| {
            anyhow::anyhow!(
                "the mask's shape {:?} does not broadcast to the data's {:?}",
                mask.shape,
                shape
            )
        })?;
        if order == Order::ColumnMajor {
            layout.shape.reverse();
            layout.strides.reverse();
        }
        Ok(Self::Held { bools: mask.read_all()?.bytes, layout, next: 0 })
    }

    /// The bools of the next `count` elements, a byte each.
    pub(crate) fn next(&mut self, count: usize) -> wycl::Result<Cow<'_, [u8]>> {
        match self {
            Self::Streamed(mask) => mask.next(count),
            Self::Held { bools, layout, next } => {
                let first = std::mem::replace(next, *next + count as u64);
                Ok((first..*next).map(|n| bools[layout.address(n) as usize]).collect())
            }
        }
    }
}

impl Feed for Masked<'_, '_> {
    fn next(&mut self, count: usize) -> wycl::Result<Cow<'_, [u8]>> {
        let scalar = self.scalar;
        let values = self.data.next(count)?;
        let count = values.len() / scalar.size() as usize;
        let bools = self.mask.next(count)?;
        Ok(Cow::Owned(with_type!(scalar, T => pairs::<T>(&values, &bools))))
    }

    fn has_more(&mut self) -> bool {
        false
    }
}

fn pairs<T: Element>(values: &[u8], bools: &[u8]) -> Vec<u8> {
    let mut pairs = vec![0; bools.len() * size_of::<(T, bool)>()];
    let given = values.chunks_exact(size_of::<T>()).zip(bools);
    for (pair, (value, &keeps)) in pairs.chunks_exact_mut(size_of::<(T, bool)>()).zip(given) {
        (T::read_bytes(value), keeps != 0).write_bytes(pair);
    }
    pairs
}
