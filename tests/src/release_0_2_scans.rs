//! A program that uses the second release's scans, selections and lengths on the device.

use pollster::block_on;
use wycl::prelude::*;
use wycl::{
    Condition, Error, Partition, Prefix, Result, Runs, Scan, ScanStream, Scanning, Select,
    Selection, StreamScan, WithLength,
};

#[test]
fn scans() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, y) = (queue.upload(&[1u32, 2, 3, 4])?, queue.zeros::<u32>(4)?);
    let sums: Scanning<u32, u64> = Scan::scan(&x, Sum);
    assert_eq!(sums.clone().exclusive().wait()?.as_slice(), [0, 1, 3, 6]);
    assert_eq!(sums.clone().reverse().to_host().wait()?.as_slice(), [10, 9, 7, 4]);
    let masked = sums.clone().mask(x.map("x != 2u"));
    assert_eq!(block_on(masked.into_future())?.as_slice(), [1, 1, 4, 8]);
    let halves = sums.clone().segments(&queue.upload(&[0u32, 2, 4])?).to_device()?;
    assert_eq!(halves.download().wait()?.as_slice(), [1, 3, 3, 7]);
    assert_eq!(sums.segments_from_host(&[0u32, 1, 4]).wait()?.as_slice(), [1, 2, 5, 9]);

    x.view([2, 2])?.scan(WrappingSum).axis(0).write_to(y.view([2, 2])?)?;
    assert_eq!(y.download().wait()?, [1, 2, 4, 6]);
    y.scan(WrappingSum).prepare(&y)?.run()?;
    assert_eq!(y.download().wait()?, [1, 3, 7, 13]);
    let refusal = y.scan(WrappingSum).write_to(y.view([4])?.reverse(0)?);
    assert!(matches!(refusal, Err(Error::OverlappingInput)));
    Ok(())
}

#[test]
fn scans_of_streams() -> Result<()> {
    let (queue, values) = (Queue::new().wait()?, [1u32, 2, 3, 4]);
    let stream = || Stream::from_slice(&queue, &values);
    let sums: StreamScan<'_, u32, u64> = ScanStream::scan(stream(), Sum);
    assert_eq!(sums.exclusive().wait()?.as_slice(), [0, 1, 3, 6]);
    let rows = stream().with_shape([2, 2]).scan(Sum).axis(1);
    assert_eq!(block_on(rows.into_future())?.as_slice(), [1, 3, 3, 7]);
    let mut seen = Vec::new();
    stream().scan(Sum).for_each(|block| seen.extend_from_slice(block)).wait()?;
    assert_eq!(seen, [1, 3, 6, 10]);
    Ok(())
}

#[test]
fn selections() -> Result<()> {
    fn keep(source: &impl Select<u32>, condition: impl Condition) -> Selection<u32> {
        source.select(condition)
    }

    let queue = Queue::new().wait()?;
    let x = queue.upload(&[0u32, 5, 5, 2])?;
    assert_eq!(keep(&x, "x > 2u").wait()?.as_slice(), [5, 5]);
    assert_eq!(keep(&x, x.map("x < 3u")).indices::<u32>().to_host().wait()?.as_slice(), [0, 3]);
    assert_eq!(block_on(x.nonzero().into_future())?.as_slice(), [1, 2, 3]);
    let column = x.view([2, 2])?.select(&queue.upload(&[false, true])?).axis(1);
    assert_eq!(column.wait()?.as_slice(), [5, 2]);

    let runs: Runs<u32> = x.runs();
    assert_eq!(runs.values().wait()?.as_slice(), [0, 5, 2]);
    assert_eq!(runs.offsets::<u64>().wait()?.as_slice(), [0, 1, 3, 4]);

    let parts: Partition<u32> = x.partition("x > 2u");
    let expected = (vec![5, 5], vec![0, 2]);
    assert_eq!(parts.clone().wait()?, expected);
    assert_eq!(parts.clone().to_host().wait()?, expected);
    assert_eq!(block_on(parts.clone().into_future())?, expected);
    let first: Prefix<u32> = parts.to_device()?;
    assert_eq!(first.as_buffer()?.download().wait()?, [5, 5, 0, 2]);
    x.partition("x == 2u").write_to(&first)?;
    assert_eq!(first.download().wait()?.as_slice(), [2]);
    x.partition("x < 3u").prepare(&first)?.run()?;
    assert_eq!(first.download().wait()?.as_slice(), [0, 2]);
    Ok(())
}

#[test]
fn lengths_on_the_device() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, count) = (queue.upload(&[1u32, 2, 3, 4, 5, 6])?, queue.upload(&[2u32])?);
    let columns: Prefix<u32> = x.view([2, 3])?.first_along(1, &count)?;
    assert_eq!(columns.reduce(Sum).wait()?, 12);
    let front: Prefix<u32> = WithLength::first(&x, &count)?;
    assert_eq!(front.capacity(), 6);
    assert_eq!(front.as_view()?.shape(), [6]);
    assert_eq!(front.zip(&front).map::<u32>("x._0 * x._1").reduce(Sum).wait()?, 5);

    let kept: Prefix<u32> = x.select("x > 2u").to_device()?;
    assert_eq!(kept.count()?.download().wait()?, [4]);
    assert_eq!(kept.map::<u32>("x - 1u").reduce(Sum).wait()?, 14);
    kept.select("x < 6u").write_to(&front)?;
    assert_eq!(front.scan(Sum).wait()?.as_slice(), [3, 7, 12]);
    kept.select("x == 6u").prepare(&front)?.run()?;
    assert_eq!(front.download().wait()?.as_slice(), [6]);
    Ok(())
}
