//! What goes into one submission, and what comes of one that the system kills.

use wycl::Error;
use wycl::prelude::*;
use wycl_runtime::internal::{Killed, Runtime};

use super::calls::add;
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    hold_one_long_call_each,
    are_cut_within_a_long_plan,
    take_a_users_loop_for_long,
    count_all_items_of_a_kernel,
    are_shared_by_small_calls,
    are_shared_by_calls_over_segments,
    that_are_killed_give_an_error,
    that_end_give_none,
    have_no_copy_of_a_small_answer;
    slow: hold_one_of_two_hundred_long_calls_each
);

/// All pairs of so many elements fill a submission of an integrated GPU.
const SIDE: u64 = 4096;

/// A plan that sums a function of all pairs of some elements, and its result.
fn all_pairs(total: &Buffer<u32>) -> wycl::Result<(wycl::Plan, u32)> {
    let host = iota(SIDE as u32, scrambled);
    let x = total.queue().upload(&host)?;
    let products = x.view([SIDE, 1])?.map::<u32>("x * y").input("y", x.view([1, SIDE])?);
    let sum = host.iter().fold(0u32, |sum, x| sum.wrapping_add(*x));
    Ok((products.reduce(WrappingSum).prepare(total)?, sum.wrapping_mul(sum)))
}

async fn keep_apart(bench: &Bench, count: u64) -> Checked {
    let queue = bench.as_if(&["integrated"])?;
    let total = queue.zeros(1)?;
    let (plan, expected) = all_pairs(&total)?;
    queue.batch(|| (0..count).try_for_each(|_| plan.run().map(drop)))?;
    ensure_eq!(total.download().await?, [expected]);
    let submitted = queue.submitted();
    ensure!(
        submitted.count >= count && submitted.most_elements / (SIDE * SIDE) == 1,
        "{submitted:?}"
    );
    Ok(())
}

async fn hold_one_long_call_each(bench: &Bench) -> Checked {
    keep_apart(bench, 4).await
}

async fn hold_one_of_two_hundred_long_calls_each(bench: &Bench) -> Checked {
    keep_apart(bench, 200).await
}

async fn are_cut_within_a_long_plan(bench: &Bench) -> Checked {
    let queue = bench.as_if(&["integrated"])?;
    let total = queue.zeros(1)?;
    let (plan, expected) = all_pairs(&total)?;
    total.download().await?;
    let before = queue.submitted().count;
    queue.join([&plan; 3])?.run()?;
    ensure_eq!(queue.submitted().count - before, 3);
    ensure_eq!(total.download().await?, [expected]);
    Ok(())
}

async fn take_a_users_loop_for_long(bench: &Bench) -> Checked {
    let queue = bench.as_if(&["integrated"])?;
    let x = queue.zeros::<u32>(1 << 14)?;
    let step = || {
        queue.submit(|h| {
            h.read_write("x", &x);
            h.parallel_for([x.len()], "for (var n = 0u; n < id.x % 3u; n++) { x[id.x]++; }")
        })
    };
    queue.batch(|| (0..5).try_for_each(|_| step().map(drop)))?;
    ensure_eq!(queue.submitted().count, 5);
    ensure_same(&x.download().await?, &iota(1 << 14, |n| n % 3 * 5), "the counts")
}

async fn count_all_items_of_a_kernel(bench: &Bench) -> Checked {
    let queue = bench.as_if(&["integrated"])?;
    let total = queue.zeros::<u32>(1)?;
    let step = || {
        queue.submit(|h| {
            let total = h.reducer(&total, WrappingSum);
            h.parallel_for([SIDE; 2], gpu!(|[i, j]: [usize; 2]| total.combine((i < j) as u32)))
        })
    };
    queue.batch(|| (0..3).try_for_each(|_| step().map(drop)))?;
    ensure_eq!(queue.submitted().count, 3);
    ensure_eq!(total.download().await?, [(SIDE * (SIDE - 1) / 2) as u32]);
    Ok(())
}

async fn are_shared_by_small_calls(bench: &Bench) -> Checked {
    for (kind, submissions) in [("discrete", 5), ("integrated", 16)] {
        let queue = bench.as_if(&[kind])?;
        let x = queue.zeros::<u32>(2)?;
        queue.batch(|| (0..640).try_for_each(|n| add(&x, n).map(drop)))?;
        ensure_eq!(queue.submitted().count, submissions);
        let expected = (0..640).fold(0u32, |x, n| x.wrapping_mul(3).wrapping_add(n));
        ensure_eq!(x.download().await?, [expected; 2]);
    }
    Ok(())
}

async fn are_shared_by_calls_over_segments(bench: &Bench) -> Checked {
    const LEN: u32 = 1 << 14;
    let queue = bench.as_if(&["integrated"])?;
    let host = iota(LEN, scrambled);
    let (x, offsets) = (queue.upload(&host)?, queue.upload(&iota(LEN / 4 + 1, |n| 4 * n))?);
    let maxima = x.reduce(Max.init(0u32)).segments(&offsets);
    let (running, sorted) = (x.scan(Max).segments(&offsets), x.sort().segments(&offsets));
    let (maxima, ..) = (maxima, running, sorted).together().await?;
    let submitted = queue.submitted();
    ensure!(submitted.most_elements < 256 * u64::from(LEN), "{submitted:?}");
    let expected = Vec::from_iter(host.chunks(4).flat_map(|four| four.iter().copied().max()));
    ensure_same(&maxima, &expected, "the maxima")
}

async fn that_are_killed_give_an_error(bench: &Bench) -> Checked {
    for killed in [Killed::Dispatches, Killed::Everything] {
        for reader in
            ["its own download", "a later download", "its event", "an answer", "a bare copy"]
        {
            let queue = bench.as_if(&["receipts"])?;
            let x = queue.upload(&[1u32, 2])?;
            // This leaves an old result in the staging memory.
            ensure_eq!(x.download().await?, [1, 2]);
            queue.kill_next(killed);
            let outcome = match reader {
                "its own download" => {
                    queue.batch(|| add(&x, 1).map(|_| x.download()))?.await.map(drop)
                }
                "a later download" => {
                    queue.batch(|| add(&x, 1))?;
                    x.download().await.map(drop)
                }
                "its event" => add(&x, 1)?.await,
                "an answer" => x.reduce(Sum).await.map(drop),
                _ => x.download().await.map(drop),
            };
            let is_told =
                matches!(&outcome, Err(Error::DeviceLost { cause }) if cause.contains("killed"));
            ensure!(is_told, "{killed:?} killed, and {reader} gives {outcome:?}");
            ensure_error!(x.download().await, Error::DeviceLost { .. });
        }
    }
    // The first pieces of a long call have run.
    let queue = bench.as_if(&["receipts", "integrated"])?;
    let plan = all_pairs(&queue.zeros(1)?)?.0;
    let long = queue.join([&plan; 2])?;
    queue.kill_next(Killed::Dispatches);
    ensure_error!(long.run()?.await, Error::DeviceLost { .. });
    Ok(())
}

async fn that_end_give_none(bench: &Bench) -> Checked {
    let queue = bench.as_if(&["receipts", "integrated"])?;
    let (x, mut expected, mut downloads) = (queue.zeros::<u32>(2)?, 0u32, Vec::new());
    for n in 0..200 {
        let event = add(&x, n)?;
        expected = expected.wrapping_mul(3).wrapping_add(n);
        match n % 50 {
            7 => event.await?,
            8 | 9 | 30 => downloads.push((x.download(), expected)),
            20 => drop(x.write(&[expected; 2])?),
            _ => {}
        }
    }
    for (download, expected) in downloads.into_iter().rev() {
        ensure_eq!(download.await?, [expected; 2]);
    }
    // A wait for one call submits nothing behind the later ones.
    let early = queue.batch(|| add(&x, 1))?;
    queue.batch(|| add(&x, 2))?;
    let before = queue.submitted().count;
    early.await?;
    ensure_eq!(queue.submitted().count, before);
    Ok(())
}

async fn have_no_copy_of_a_small_answer(bench: &Bench) -> Checked {
    let (queue, host) = (bench.as_if(&[])?, iota(1024, scrambled));
    if !queue.binds_mapped_memory() {
        return Err(crate::harness::Failure::Lacks("mapped memory for kernels"));
    }
    let x = queue.upload(&host)?;
    ensure_same(&x.download().await?, &host, "the upload")?;
    let before = queue.submitted().copies;
    // All are on their way at once, so none may share its staging memory.
    let start = |len| Ok((len as usize, x.slice(..len)?.reduce(WrappingSum).to_host()));
    for (len, sum) in (1000..1024).map(start).collect::<wycl::Result<Vec<_>>>()?.into_iter().rev() {
        ensure_eq!(sum.await?, host[..len].iter().fold(0u32, |sum, x| sum.wrapping_add(*x)));
    }
    ensure_eq!(queue.submitted().copies, before);
    // These are on either side of the most that a kernel writes to the host.
    for len in [64, 65] {
        let expected = Vec::from_iter(host[..len].iter().map(|x| !x));
        ensure_same(&x.slice(..len as u64)?.map::<u32>("~x").await?, &expected, "a map")?;
    }
    ensure_eq!(queue.submitted().copies, before + 1);
    Ok(())
}
