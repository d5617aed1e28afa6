//! Stored partial results, and ndarray.

use wycl::prelude::*;
use wycl::{Error, Partial, Scalar};

/// Finishes the stored partial of 1, 4, 2, 9 at indices 10 to 13.
fn finish_stored<T: Scalar, Op: Operator<T>>(
    queue: &Queue,
    name: &str,
    operator: Op,
) -> Op::Output {
    let path = format!("fixtures/format_1/{name}.partial");
    let partial = Partial::<T>::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!((partial.ranges().len(), &partial.ranges()[0]), (1, &(10..14)));
    partial.finish(queue, operator).wait().unwrap()
}

#[test]
fn format_1_still_opens() {
    let queue = &Queue::new().wait().unwrap();
    assert_eq!(finish_stored::<f32, _>(queue, "exact_sum", ExactSum), 16.0);
    assert_eq!(
        finish_stored::<i16, _>(queue, "integers", (Sum, Product, Mean, Min, BitXor, All)),
        (16, 72, 4.0, 1, 14, true)
    );
    let (argmax, mean, variance, max, logsumexp) =
        finish_stored::<f32, _>(queue, "floats", (ArgMax, Mean, Variance, Max, LogSumExp));
    assert_eq!(
        (argmax.value(), argmax.index(), mean, variance, max),
        (9.0, Some(13), 4.0, 9.5, 9.0)
    );
    approx::assert_relative_eq!(logsumexp, 9.007_954, max_relative = 1e-6);
}

#[test]
fn a_newer_format_is_named() {
    let mut bytes = std::fs::read("fixtures/format_1/exact_sum.partial").unwrap();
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
