//! Stored partial results, and ndarray.

use std::fmt::Debug;

use wycl::prelude::*;
use wycl::{Correlation, Covariance, Error, Float, Integer, Partial, Scalar, bf16, f16};

/// A queue, and the format of the fixtures.
type Stored<'a> = (&'a Queue, u32);

/// A stored partial of four elements at indices 10 to 13.
fn open<T: Element>(format: u32, name: &str) -> Partial<T> {
    let bytes = std::fs::read(format!("fixtures/format_{format}/{name}.partial")).unwrap();
    assert_eq!(bytes[8..12], format.to_le_bytes());
    let partial = Partial::from_bytes(&bytes).unwrap();
    assert_eq!((partial.ranges().len(), &partial.ranges()[0]), (1, &(10..14)));
    partial
}

/// Finishes the stored partial of 1, 4, 2, 9.
fn check<T: Scalar, Op: Operator<T, Output: Debug>>(
    (queue, format): Stored<'_>,
    name: &str,
    operator: Op,
    expected: &[f64],
) {
    let name = format!("{}_{name}", T::NAME);
    compare(queue, &name, &open::<T>(format, &name), operator, expected);
}

/// Finishes `partial`, and compares the result's numbers.
fn compare<T: Element, Op: Operator<T, Output: Debug>>(
    queue: &Queue,
    path: &str,
    partial: &Partial<T>,
    operator: Op,
    expected: &[f64],
) {
    let result = match partial.finish(queue, operator).wait() {
        Err(Error::F64Unsupported) if path.contains("f64") && !queue.capabilities().f64 => return,
        result => format!("{:?}", result.unwrap()).replace("true", "1"),
    };
    let found: Vec<f64> =
        result.split(['(', ')', '[', ']', ',', ' ']).flat_map(str::parse).collect();
    assert_eq!(found.len(), expected.len(), "{path}: {result}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            approx::relative_eq!(found, expected, epsilon = 0.0, max_relative = 1e-6),
            "{path}: {result}"
        );
    }
}

fn check_scalar<T: Scalar>(stored: Stored<'_>) {
    let bits = ((Min, Max, Any, All), ArgMax, ArgMin.last().index_only());
    check::<T, _>(stored, "bits", bits, &[1.0, 9.0, 1.0, 1.0, 13.0, 9.0, 10.0]);
    let spreads = (Variance.ddof(2), StandardDeviation);
    let arithmetic = ((Sum, Product, Mean.skip_nan()), spreads, (Norm1, Norm2, LogSumExp));
    let expected = [16.0, 72.0, 4.0, 19.0, 9.5f64.sqrt(), 16.0, 102f64.sqrt(), 9.007_954];
    check::<T, _>(stored, "arithmetic", arithmetic, &expected);
}

fn check_integer<T: Integer>(stored: Stored<'_>) {
    check_scalar::<T>(stored);
    check::<T, _>(stored, "words", (WrappingSum, BitAnd, BitOr, BitXor), &[16.0, 0.0, 15.0, 14.0]);
}

fn check_float<T: Float>(stored: Stored<'_>) {
    check_scalar::<T>(stored);
    check::<T, _>(stored, "exact", (ExactSum, ExactMean), &[16.0, 4.0]);
}

#[test]
fn format_1_still_opens() {
    let stored = (&Queue::new().wait().unwrap(), 1);
    check_integer::<i8>(stored);
    check_integer::<u32>(stored);
    check_integer::<i64>(stored);
    check_float::<f32>(stored);
    check_float::<f64>(stored);
    check::<u64, _>(stored, "spread", (Max, Variance), &[9.0, 9.5]);
    check::<f16, _>(stored, "spread", (Max, Variance), &[9.0, 9.5]);
    check::<bf16, _>(stored, "spread", (Max, Variance), &[9.0, 9.5]);

    let own =
        Custom::<u32>::new("last, scaled").constant("by", (1u8, 2u64, 3u16)).lift("value * by._2");
    check(stored, "custom", own.combine("b"), &[27.0]);
}

/// Only products and logsumexps of floats differ from format 1.
#[test]
fn format_2_still_opens() {
    let stored = (&Queue::new().wait().unwrap(), 2);
    check::<f32, _>(stored, "scaled", (Product, LogSumExp), &[72.0, 9.007_954]);
    check::<f64, _>(stored, "scaled", (Product, LogSumExp), &[72.0, 9.007_954]);
}

/// Finishes a stored partial by itself, and then merged with that of `more`.
fn check_merged<T: Element, Op: Operator<T, Output: Debug>>(
    (queue, format): Stored<'_>,
    name: &str,
    (operator, more): (Op, T),
    [alone, merged]: [&[f64]; 2],
) {
    if name.contains("f64") && !queue.capabilities().f64 {
        return;
    }
    let stored = open::<T>(format, name);
    compare(queue, name, &stored, &operator, alone);
    let new = queue.upload(&[more]).unwrap().reduce(&operator).partial(0).wait().unwrap();
    let both = Partial::merge(queue, &operator, [&stored, &new]).wait().unwrap();
    compare(queue, name, &both, &operator, merged);
}

/// The product, the norm, the variance and the deviation.
fn squares_of(values: &[f64]) -> [f64; 4] {
    let (len, squares) = (values.len() as f64, values.iter().map(|x| x * x).sum::<f64>());
    let variance = squares / len - (values.iter().sum::<f64>() / len).powi(2);
    [values.iter().product(), squares.sqrt(), variance, variance.sqrt()]
}

/// The accumulators that format 3 changed. The second side of a pair or an array is 3, 1, 8, 0.
fn check_squares(stored: Stored<'_>) {
    let operator = (Product, Norm2.skip_nan(), Variance, StandardDeviation);
    let (x, y) = ([1.0, 4.0, 2.0, 9.0, -640.0], [3.0, 1.0, 8.0, 0.0, 0.5]);
    let expected: [&[f64]; 2] = [&squares_of(&x[..4]), &squares_of(&x)];
    check_merged(stored, "f32_squares", (operator, -640f32), expected);
    check_merged(stored, "f64_squares", (operator, -640f64), expected);
    check_merged(stored, "bf16_squares", (operator, bf16::from_f32(-640.0)), expected);
    check_merged(stored, "f16_squares", (operator, f16::from_f32(-640.0)), expected);
    let small = [1.1e-9, 4.4e-9, 2.2e-9, 9.9e-9, 7e8];
    check_merged(
        stored,
        "f32_inexact",
        (operator, 7e8f32),
        [&squares_of(&small[..4]), &squares_of(&small)],
    );
    let both = |len| {
        let sides = squares_of(&x[..len]).into_iter().zip(squares_of(&y[..len]));
        Vec::from_iter(sides.flat_map(<[f64; 2]>::from))
    };
    check_merged(stored, "f32x2_squares", (operator, [-640f32, 0.5]), [&both(4), &both(5)]);

    let operator = (Covariance, Correlation);
    let expected: [&[f64]; 2] =
        [&[-25.0 / 3.0, -25.0 / 38.0], &[1263.0 / 4.0, 1263.0 / (331_826.8f64 * 43.0).sqrt()]];
    check_merged(stored, "f32_f32_pairs", (operator, (-640f32, 0.5f32)), expected);
    check_merged(stored, "f32_f64_pairs", (operator, (-640f32, 0.5f64)), expected);
    check_merged(stored, "i64_bf16_pairs", (operator, (-640i64, bf16::from_f32(0.5))), expected);
}

#[test]
fn squares_of_format_2_are_migrated() {
    let stored = (&Queue::new().wait().unwrap(), 2);
    check_squares(stored);
    // What had overflowed stays infinite.
    let operator = (Product, Norm2.skip_nan(), Variance, StandardDeviation);
    check_merged(stored, "f32_huge", (operator, 3e38f32), [&[f64::INFINITY; 4]; 2]);
}

#[test]
fn format_3_still_opens() {
    let stored = (&Queue::new().wait().unwrap(), 3);
    check_squares(stored);
    let operator = (Product, Norm2.skip_nan(), Variance, StandardDeviation);
    let [_, norm, _, deviation] = squares_of(&[1e30, 4e30, 2e30, 9e30]);
    check::<f32, _>(stored, "huge", operator, &[f64::INFINITY, norm, f64::INFINITY, deviation]);
}

#[test]
fn formats_merge_with_each_other() -> wycl::Result<()> {
    let (queue, bytes) =
        (Queue::new().wait()?, std::fs::read("fixtures/format_1/f32_arithmetic.partial").unwrap());
    let operator =
        ((Sum, Product, Mean.skip_nan()), (Variance, StandardDeviation), (Norm1, Norm2, LogSumExp));
    let (old, new) = (
        Partial::from_bytes(&bytes)?,
        queue.upload(&[0.5f32, 8.0])?.reduce(operator).partial(0).wait()?,
    );
    assert_eq!(old.to_bytes(), bytes);
    let whole = Partial::<f32>::from_bytes(
        &Partial::merge(&queue, operator, [&old, &new]).wait()?.to_bytes(),
    )?;
    let ((sum, product, _), _, (.., logsumexp)) = whole.finish(&queue, operator).wait()?;
    assert_eq!((sum, product), (24.5, 288.0));
    let terms = [1.0, 4.0, 2.0, 9.0, 0.5, 8.0].map(f64::exp);
    approx::assert_relative_eq!(
        f64::from(logsumexp),
        terms.iter().sum::<f64>().ln(),
        max_relative = 1e-6
    );
    Ok(())
}

#[test]
fn a_newer_format_is_named() {
    let mut bytes = std::fs::read("fixtures/format_1/f32_exact.partial").unwrap();
    bytes[8] = 4;
    assert!(
        matches!(Partial::<f32>::from_bytes(&bytes), Err(Error::InvalidPartial { cause }) if cause.contains("format 4"))
    );
}

#[test]
fn ndarray_views_of_any_layout() {
    let queue = Queue::new().wait().unwrap();
    let array =
        ndarray::Array3::from_shape_fn((4, 5, 6), |(i, j, k)| (i * 100 + j * 10 + k) as i64);
    let stepped = array.slice_axis(ndarray::Axis(2), ndarray::Slice::new(0, None, -2));
    for view in [array.view(), stepped.reversed_axes()] {
        let expected = view.sum_axis(ndarray::Axis(1)).into_dyn();
        let uploaded = queue.upload_ndarray(view).unwrap().reduce(Sum).axes([1]).wait().unwrap();
        let streamed = Stream::from_ndarray(&queue, view).reduce(Sum).axes([1]).wait().unwrap();
        assert_eq!([uploaded, streamed].map(ndarray::ArrayD::from), [expected.clone(), expected]);
    }
}
