//! Stored partial results, and ndarray.

use std::fmt::Debug;

use wycl::prelude::*;
use wycl::{Error, Float, Integer, Partial, Scalar, bf16, f16};

/// Finishes the stored partial of 1, 4, 2, 9 at indices 10 to 13, and compares the result's numbers.
fn check<T: Scalar, Op: Operator<T, Output: Debug>>(
    queue: &Queue,
    name: &str,
    operator: Op,
    expected: &[f64],
) {
    let path = format!("fixtures/format_1/{}_{name}.partial", T::NAME);
    let partial = Partial::<T>::from_bytes(&std::fs::read(&path).unwrap()).unwrap();
    assert_eq!((partial.ranges().len(), &partial.ranges()[0]), (1, &(10..14)));
    let result = match partial.finish(queue, operator).wait() {
        Err(Error::F64Unsupported) if T::NAME == "f64" && !queue.capabilities().f64 => return,
        result => format!("{:?}", result.unwrap()).replace("true", "1"),
    };
    let found: Vec<f64> = result.split(['(', ')', ',', ' ']).flat_map(str::parse).collect();
    assert_eq!(found.len(), expected.len(), "{path}: {result}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(approx::relative_eq!(found, expected, max_relative = 1e-6), "{path}: {result}");
    }
}

fn check_scalar<T: Scalar>(queue: &Queue) {
    let bits = ((Min, Max, Any, All), ArgMax, ArgMin.last().index_only());
    check::<T, _>(queue, "bits", bits, &[1.0, 9.0, 1.0, 1.0, 13.0, 9.0, 10.0]);
    let spreads = (Variance.ddof(2), StandardDeviation);
    let arithmetic = ((Sum, Product, Mean.skip_nan()), spreads, (Norm1, Norm2, LogSumExp));
    let expected = [16.0, 72.0, 4.0, 19.0, 9.5f64.sqrt(), 16.0, 102f64.sqrt(), 9.007_954];
    check::<T, _>(queue, "arithmetic", arithmetic, &expected);
}

fn check_integer<T: Integer>(queue: &Queue) {
    check_scalar::<T>(queue);
    check::<T, _>(queue, "words", (WrappingSum, BitAnd, BitOr, BitXor), &[16.0, 0.0, 15.0, 14.0]);
}

fn check_float<T: Float>(queue: &Queue) {
    check_scalar::<T>(queue);
    check::<T, _>(queue, "exact", (ExactSum, ExactMean), &[16.0, 4.0]);
}

#[test]
fn format_1_still_opens() {
    let queue = &Queue::new().wait().unwrap();
    check_integer::<i8>(queue);
    check_integer::<u32>(queue);
    check_integer::<i64>(queue);
    check_float::<f32>(queue);
    check_float::<f64>(queue);
    check::<u64, _>(queue, "spread", (Max, Variance), &[9.0, 9.5]);
    check::<f16, _>(queue, "spread", (Max, Variance), &[9.0, 9.5]);
    check::<bf16, _>(queue, "spread", (Max, Variance), &[9.0, 9.5]);

    let own =
        Custom::<u32>::new("last, scaled").constant("by", (1u8, 2u64, 3u16)).lift("value * by._2");
    check(queue, "custom", own.combine("b"), &[27.0]);
}

#[test]
fn a_newer_format_is_named() {
    let mut bytes = std::fs::read("fixtures/format_1/f32_exact.partial").unwrap();
    bytes[8] = 2;
    assert!(
        matches!(Partial::<f32>::from_bytes(&bytes), Err(Error::InvalidPartial { cause }) if cause.contains("format 2"))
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
