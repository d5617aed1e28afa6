//! The memory that a queue keeps for reuse.

use wycl::prelude::*;
use wycl_runtime::internal::{RawBuffer, Runtime};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    is_freed_by_trim,
    keeps_within_a_limit_that_is_set,
    gives_way_at_rest,
    gives_way_to_new_memory
);

/// Takes so many buffers of `mebibytes` from the pool at once, and returns them.
fn borrow(queue: &Queue, count: usize, mebibytes: u64) -> wycl::Result<()> {
    let take = |_| RawBuffer::temporary(queue, u8::element_type(), mebibytes << 20);
    (0..count).map(take).collect::<wycl::Result<Vec<_>>>().map(drop)
}

async fn is_freed_by_trim(bench: &Bench) -> Checked {
    let (queue, host) = (bench.as_if(&[])?, iota(100_000, scrambled));
    let x = queue.upload(&host)?;
    let flipped = x.map::<u32>("~x").to_device()?;
    x.map::<u32>("~x").await?;
    // A download that is on its way keeps its memory, and a write gives its own back only later.
    let on_its_way = x.download();
    x.write(&host)?;
    ensure!(queue.usage().pooled_bytes >= 400_000, "nothing is idle");
    queue.trim()?;
    ensure_eq!(queue.usage().pooled_bytes, 0);
    ensure_same(&on_its_way.await?, &host, "the download")?;
    ensure_same(&flipped.map::<u32>("~x").await?, &host, "an output that was kept")
}

async fn keeps_within_a_limit_that_is_set(bench: &Bench) -> Checked {
    let queue = bench.as_if(&["discrete"])?;
    borrow(&queue, 10, 1)?;
    ensure_eq!(queue.usage().pooled_bytes, 10 << 20);
    // A quarter of the limit is for staging.
    for (limit, kept) in [(8, 6), (0, 0), (u64::MAX >> 20, 10)] {
        queue.set_idle_limit(limit << 20);
        ensure!(queue.usage().pooled_bytes <= kept << 20, "a lower limit frees nothing");
        borrow(&queue, 10, 1)?;
        ensure_eq!(queue.usage().pooled_bytes, kept << 20);
    }
    Ok(())
}

async fn gives_way_at_rest(bench: &Bench) -> Checked {
    for (kind, ages) in [("integrated", 2), ("discrete", 11)] {
        let queue = bench.as_if(&[kind])?;
        borrow(&queue, 5, 32)?;
        for _ in 0..ages {
            // A small call in each frame keeps only its own memory.
            borrow(&queue, 1, 1)?;
            queue.age_idle_memory();
        }
        let kept = queue.usage().pooled_bytes;
        ensure!((32 << 20..=128 << 20).contains(&kept), "as {kind}, it keeps {kept} bytes");
    }
    Ok(())
}

async fn gives_way_to_new_memory(bench: &Bench) -> Checked {
    let queue = bench.as_if(&["integrated"])?;
    borrow(&queue, 6, 32)?;
    let _new = queue.zeros::<u8>(64 << 20)?;
    ensure!(queue.usage().pooled_bytes <= 128 << 20, "{:?}", queue.usage());
    Ok(())
}
