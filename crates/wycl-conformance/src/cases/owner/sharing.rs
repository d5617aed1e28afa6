//! What the device's owner sees of pooled memory and of batches.

use wycl::Error;
use wycl::prelude::*;

use super::{handles, version};
use crate::cases::calls::add;
use crate::harness::{Bench, Checked};

cases!(
    reused_outputs_show_nothing_old,
    failed_outputs_show_nothing_old,
    a_batch_is_sent_when_it_ends
);

async fn reused_outputs_show_nothing_old(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let queue = version::adopt(device, their_queue)?;
    let copy = |bytes: &[u8]| {
        queue.upload(bytes)?.view([bytes.len() as u64, 1])?.reduce(Max).axes([1]).to_device()
    };
    // In a browser, memory is kept only once it is known to have been allocated.
    ensure_eq!(copy(&[0xff; 32])?.as_buffer()?.download().await?, [0xff; 32]);
    let pooled = queue.usage().pooled_bytes;
    let short = copy(&[7; 21])?.as_buffer()?;
    ensure!(queue.usage().pooled_bytes != pooled, "the output was not reused");
    let whole = version::wrap::<u8>(&queue, version::buffer(&short)?.0, version::Layout::new(32))?;
    ensure_eq!(whole.download().await?, [&[7; 21][..], &[0; 11]].concat());

    // The device's owner may still use a buffer that it has seen.
    let seen = version::buffer(&short)?.0.clone();
    drop((short, whole));
    ensure!(*version::buffer(&copy(&[9; 21])?.as_buffer()?)?.0 != seen, "a lent buffer was reused");
    ensure_eq!(queue.zeros::<u8>(32)?.download().await?, [0; 32]);
    Ok(())
}

async fn a_batch_is_sent_when_it_ends(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let (queue, watcher) =
        (version::adopt(device, their_queue)?, version::adopt(device, their_queue)?);
    let x = queue.zeros::<u32>(1)?;
    let seen = version::wrap::<u32>(&watcher, version::buffer(&x)?.0, version::Layout::new(1))?;
    add(&x, 1)?;
    ensure_eq!(seen.download().await?, [1]);
    let failed = queue.batch(|| {
        add(&x, 2)?;
        queue.batch(|| add(&x, 3))?;
        add(&x, 4)?;
        x.slice(5..)
    });
    ensure_error!(failed, Error::OutOfRange { .. });
    ensure_eq!(seen.download().await?, [58]);
    ensure_eq!(queue.batch(|| add(&x, 0).map(|_| x.download()))?.await?, [174]);
    Ok(())
}

async fn failed_outputs_show_nothing_old(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let (queue, watcher) =
        (version::adopt(device, their_queue)?, version::adopt(device, their_queue)?);
    let (x, old) = (queue.upload(&[1u32; 9000])?, queue.upload(&[u32::MAX; 4])?);
    for offsets in [[0u32, 99_999, 4, 8, 9], [8000, 6000, 4000, 2000, 0], [99_999; 5]] {
        let offsets = queue.upload(&offsets)?;
        old.view([4, 1])?.reduce(Max).axes([1]).to_device()?.download().await?;
        let sums = x.reduce(WrappingSum).segments(&offsets).to_device()?.as_buffer()?;
        let seen =
            version::wrap::<u32>(&watcher, version::buffer(&sums)?.0, version::Layout::new(4))?;
        let seen = seen.download().await?;
        ensure!(!seen.contains(&u32::MAX), "an earlier output shows in {seen:?}");
    }
    Ok(())
}
