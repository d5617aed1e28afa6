//! A program that uses the second release's sorts, top-k and quantiles.

use pollster::block_on;
use wycl::prelude::*;
use wycl::{
    Error, Interpolation, PairSorting, Quantile, Quantiles, Result, Sort, Sorting, Top, Unique,
    UniqueCounts,
};

#[test]
fn sorts() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, y) = (queue.upload(&[5u32, 2, 7, 0])?, queue.zeros::<u32>(4)?);
    let sort: Sorting<u32, u32> = Sort::sort(&x);
    assert_eq!(sort.clone().descending().wait()?.as_slice(), [7, 5, 2, 0]);
    assert_eq!(sort.clone().key_bits(0..1).to_host().wait()?.as_slice(), [2, 0, 5, 7]);
    assert_eq!(block_on(x.argsort().into_future())?.as_slice(), [3, 1, 0, 2]);
    assert_eq!(
        x.view([2, 2])?.sort().axis(0).to_device()?.download().wait()?.as_slice(),
        [5, 0, 7, 2]
    );
    sort.clone().segments(&queue.upload(&[0u32, 2, 4])?).write_to(&y)?;
    assert_eq!(y.download().wait()?, [2, 5, 0, 7]);
    sort.clone().segments_from_host(&[0u32, 3]).indices::<u32>().prepare(&y)?.run()?;
    assert_eq!(y.download().wait()?, [1, 0, 2, 0]);
    assert_eq!(sort.clone().values(x.map::<i8>("-i32(x)")).wait()?.as_slice(), [0, -2, -5, -7]);

    let pairs: PairSorting<u32, u64> = sort.clone().with_indices();
    let (keys, indices) = pairs.clone().descending().wait()?;
    assert_eq!((keys.as_slice(), indices.as_slice()), (&[7, 5, 2, 0][..], &[2, 0, 1, 3][..]));
    assert_eq!(block_on(pairs.clone().into_future())?.1.as_slice(), [3, 1, 0, 2]);
    let (keys, indices) = pairs.clone().to_device()?;
    pairs.key_bits(1..2).prepare(&keys, &indices)?.run()?;
    assert_eq!(indices.download().wait()?.as_slice(), [0, 3, 1, 2]);
    sort.with_values(&y).write_to(&x, &y)?;
    assert_eq!((x.download().wait()?, y.download().wait()?), (vec![0, 2, 5, 7], vec![0, 0, 1, 2]));
    Ok(())
}

#[test]
fn unique_values() -> Result<()> {
    let queue = Queue::new().wait()?;
    let unique: Unique<i16> = queue.upload(&[3i16, -1, 3])?.unique();
    assert_eq!(unique.clone().wait()?.as_slice(), [-1, 3]);
    let values = unique.clone().to_device()?;
    unique.clone().write_to(&values)?;
    assert_eq!(values.download().wait()?.as_slice(), [-1, 3]);
    let counted: UniqueCounts<i16, u32> = unique.with_counts();
    assert_eq!(counted.clone().wait()?.1.as_slice(), [1, 2]);
    let (values, counts) = counted.clone().to_device()?;
    counted.prepare(&values, counts.as_buffer()?)?.run()?;
    assert_eq!(counts.download().wait()?.as_slice(), [1, 2]);
    Ok(())
}

#[test]
fn top_k() -> Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[5.0f32, 2.0, 7.0, 0.0])?;
    let top: Top<f32, u64> = x.top(2);
    assert_eq!(top.clone().wait()?.0.as_slice(), [7.0, 5.0]);
    assert_eq!(top.clone().smallest().mask(x.map("x > 0.0")).wait()?.1.as_slice(), [1, 0]);
    assert_eq!(top.clone().segments_from_host(&[0u32, 2, 4]).wait()?.1.as_slice(), [0, 1, 0, 1]);
    let (values, indices) = x.view([2, 2])?.top(1).axis(0).indices::<u32>().to_device()?;
    top.indices().write_to(values.as_buffer()?, indices.as_buffer()?)?;
    assert_eq!(indices.download().wait()?.as_slice(), [2, 0]);
    assert!(matches!(x.top(5).wait(), Err(Error::InvalidArgument { name: "k", cause: _ })));
    Ok(())
}

#[test]
fn quantiles() -> Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[8u8, 0, 4, 16])?;
    let median: Quantile<f64> = x.median();
    assert_eq!(median.clone().wait()?, 6.0);
    assert_eq!(
        median.clone().mask(x.map("x > 0u")).skip_nan().to_device()?.download().wait()?,
        [8.0]
    );
    assert_eq!(median.segments_from_host(&[0u32, 2, 4]).wait()?.as_slice(), [4.0, 10.0]);
    use Interpolation::{Higher, Linear, Lower, Midpoint, Nearest};
    for (method, expected) in
        [(Linear, 3.0), (Lower, 0.0), (Higher, 4.0), (Nearest, 4.0), (Midpoint, 2.0)]
    {
        assert_eq!(x.quantile(0.25).method(method).wait()?, expected);
    }
    let ends: Quantiles<f64> = x.view([2, 2])?.quantiles([0.0, 1.0]).axes([0]).keepdims();
    assert_eq!(ends.wait()?.as_slice(), [4.0, 0.0, 8.0, 16.0]);
    Ok(())
}
