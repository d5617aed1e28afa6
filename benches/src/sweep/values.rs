//! The sweep's data on the host and on the device, and its results as numbers.

use std::any::Any;
use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use wycl::prelude::*;
use wycl::{Order, Scalar, bf16, f16};
use wycl_dyn::{ScalarType, with_type};
use wycl_engine::internal::{AsSource, Graph};
use wycl_runtime::internal::{Layout, RawArray, RawBuffer};

use super::cases::Case;
use crate::data::{each, random_bits};

/// A scalar, all of whose values in the sweep an f64 holds.
pub(super) trait Number: Scalar + Send + Sync {
    fn of(value: f64) -> Self;
    fn real(self) -> f64;
}

macro_rules! numbers {
    ($($($scalar:ty),+: $of:expr, $real:expr;)*) => {$($(
        impl Number for $scalar {
            fn of(value: f64) -> Self { ($of)(value) }
            fn real(self) -> f64 { ($real)(self) }
        }
    )+)*};
}

numbers! {
    u8, i8, u16, i16, u32, i32, u64, i64, f32: |x| x as Self, |x| x as f64;
    f64: |x| x, |x| x;
    f16, bf16: Self::from_f64, Self::to_f64;
    bool: |x| x >= 50.0, f64::from;
}

fn fraction(n: u64) -> f64 {
    (random_bits(n) >> 11) as f64 / (1u64 << 53) as f64
}

/// Elements of one type, of which each case takes the first. Floats are normal. Integers lie below 100, unless they are
/// to be put in order: then they fill their type, up to 53 bits.
pub(super) struct Pool {
    at: Box<dyn Fn(u64) -> f64 + Send + Sync>,
    buffer: Box<dyn Any + Send + Sync>,
}

impl Pool {
    pub(super) fn new(
        queue: &Queue,
        scalar: ScalarType,
        is_ordered: bool,
        len: u64,
    ) -> Result<Self> {
        let bits = (8 * scalar.size() - u32::from(scalar.is_signed_integer())).min(53);
        let end = if is_ordered { 2f64.powi(bits as i32) } else { 100.0 };
        let value = |n: u64| match scalar.is_float() {
            true => {
                (-2.0 * (1.0 - fraction(2 * n)).ln()).sqrt() * (TAU * fraction(2 * n + 1)).cos()
            }
            false => (fraction(n) * end).floor(),
        };
        with_type!(scalar, T => {
            let host = each(len, |n| T::of(value(n)));
            let buffer = Box::new(queue.upload(&host)?);
            Ok(Self { buffer, at: Box::new(move |n| host[n as usize].real()) })
        })
    }

    pub(super) fn at(&self, n: u64) -> f64 {
        (self.at)(n)
    }

    pub(super) fn view<T: Element>(&self, shape: &[u64]) -> Result<View<T>> {
        let buffer: &Buffer<T> = self.buffer.downcast_ref().expect("the case has its type");
        Ok(buffer.slice(..shape.iter().product::<u64>())?.view(shape)?)
    }

    /// The elements of the last line of `case`.
    pub(super) fn last_line(
        &self,
        case: &Case,
    ) -> impl IndexedParallelIterator<Item = f64> + Clone {
        let whole = Layout::dense(&case.shape, Order::RowMajor, 1);
        let mut line = whole.select(&Vec::from_iter(case.axes.iter().map(|&axis| axis as usize)));
        line.offset = whole.count() - line.span(1).end;
        (0..line.count() as usize).into_par_iter().map(move |n| match line.strides[..] {
            [stride] => self.at(line.offset + n as u64 * stride as u64),
            _ => self.at(line.address(n as u64)),
        })
    }
}

/// So many numbers below `end`. If they are skewed, their density falls as 1 / x.
pub(super) fn keys(len: u64, end: u64, is_skewed: bool) -> Vec<i32> {
    each(len, |n| match (fraction(!n - 1), is_skewed) {
        (share, true) => ((end as f64 + 1.0).powf(share) as u64 - 1).min(end - 1) as i32,
        (share, false) => (share * end as f64) as i32,
    })
}

/// Where each of `count` stretches of `len` elements starts, and where the last one ends.
pub(super) fn offsets(len: u64, count: u64, is_skewed: bool) -> Vec<i64> {
    each(count + 1, |n| {
        let share = if n % count == 0 { n as f64 } else { n as f64 - fraction(n) } / count as f64;
        (len as f64 * if is_skewed { share.powi(4) } else { share }) as i64
    })
}

/// An array of results on the device.
pub(super) struct Results(Graph);

impl Results {
    pub(super) fn of<O>(kept: impl AsSource<O>) -> Self {
        Self(kept.graph().unwrap_or_else(|_| unreachable!("memory has no mistakes")))
    }

    fn array(&self) -> Result<&RawArray> {
        let Graph::Memory(array) = &self.0 else { bail!("the results were not kept") };
        Ok(array)
    }

    /// Those that count.
    pub(super) fn len(&self) -> Result<u64> {
        let RawArray { view, length } = self.array()?;
        length.as_ref().map_or(Ok(view.layout.count()), |own| Ok(numbers_in(&own.count)?[0] as u64))
    }

    pub(super) fn within(&self, places: Range<u64>) -> Result<Vec<f64>> {
        ensure!(places.end <= self.len()?, "there is no result {}", places.end - 1);
        numbers_in(&self.array()?.view.as_buffer()?.slice(places)?)
    }

    pub(super) fn at(&self, place: u64) -> Result<f64> {
        Ok(self.within(place..place + 1)?[0])
    }

    pub(super) fn last(&self) -> Result<f64> {
        self.at(self.len()? - 1)
    }

    /// Result `n` of the last line, where the lines lie along `axis`.
    pub(super) fn in_last_line(&self, axis: i32, n: u64) -> Result<f64> {
        let shape = &self.0.shape()[axis as usize..];
        self.at(self.len()? - 1 - (shape[0] - 1 - n) * shape[1..].iter().product::<u64>())
    }
}

fn numbers_in(buffer: &RawBuffer) -> Result<Vec<f64>> {
    let (bytes, scalar) =
        (buffer.download(<[u8]>::to_vec).wait()?, buffer.element.scalars_of("")[0].1);
    with_type!(scalar, T => {
        Ok(wycl_runtime::internal::try_decode::<T>(&bytes)?.into_iter().map(T::real).collect())
    })
}
