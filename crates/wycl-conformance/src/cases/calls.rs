//! Ordinary calls: what they share, and what they must not.

use wycl::Error;
use wycl::prelude::*;

use super::iota;
use crate::harness::{Bench, Checked};

cases!(
    each_run_of_a_plan_sees_its_constant,
    new_lengths_and_constants_make_no_objects,
    many_calls_keep_their_own_parameters,
    large_fills_and_copies,
    downloads_into_a_slice;
    slow: a_hundred_thousand_runs_see_their_constants
);

pub(super) fn add(x: &Buffer<u32>, amount: u32) -> wycl::Result<wycl::Event> {
    x.queue().submit(|h| {
        h.read_write("x", x);
        h.constant("amount", amount);
        h.parallel_for([x.len()], "x[id.x] = 3u * x[id.x] + amount;")
    })
}

async fn new_lengths_and_constants_make_no_objects(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, y) = (queue.upload(&iota(3000, |n| n))?, queue.zeros::<u32>(4)?);
    let mut objects = Vec::new();
    for n in 0..40u32 {
        let (start, end) = (u64::from(n), 2000 + 7 * u64::from(n));
        add(&y, n)?;
        y.fill(n)?;
        let total = x.slice(start..end)?.reduce(Sum.init(n.into())).to_device()?;
        ensure_eq!(total.download().await?, [(start..end).sum::<u64>() + u64::from(n)]);
        objects.push(queue.usage().objects_created);
    }
    ensure_eq!(objects[39], objects[4]);
    Ok(())
}

/// There are more of them than the queue's buffer of parameters holds, and none is waited for.
async fn many_calls_keep_their_own_parameters(bench: &Bench) -> Checked {
    for (queue, calls) in [(&bench.native, 1500), (&bench.streaming, 100)] {
        let (x, mut expected) = (queue.zeros::<u32>(2)?, 0u32);
        for n in 0..calls {
            add(&x, n * n)?;
            expected = expected.wrapping_mul(3).wrapping_add(n * n);
        }
        ensure_eq!(x.download().await?, [expected; 2]);
    }
    Ok(())
}

async fn large_fills_and_copies(bench: &Bench) -> Checked {
    async fn check<T: Element + PartialEq>(queue: &Queue, value: impl Fn(u32) -> T) -> Checked {
        let len = 70_000 / size_of::<T>();
        let mut host = iota(len as u32 + 40, &value);
        let (source, target) = (queue.upload(&host)?, queue.upload(&host)?);
        let part =
            |buffer: &Buffer<T>, start: usize| buffer.slice(start as u64..(start + len) as u64);
        // Alike and unlike within a vector, and within a word.
        for (from, to) in [(0, 0), (16, 32), (19, 3), (1, 2), (4, 0), (0, 7)] {
            part(&target, to)?.fill(value(from as u32 + 0x1234))?;
            host[to..to + len].fill(value(from as u32 + 0x1234));
            ensure!(target.download().await? == host, "a fill from element {to} is wrong");
            part(&target, to)?.copy_from(&part(&source, from)?)?;
            host[to..to + len].iter_mut().zip(from as u32..).for_each(|(own, n)| *own = value(n));
            ensure!(target.download().await? == host, "a copy from {from} to {to} is wrong");
        }
        Ok(())
    }
    for queue in [&bench.native, &bench.cramped] {
        check(queue, |n| (n % 251) as u8).await?;
        check(queue, |n| [n as u8, (n >> 8) as u8]).await?;
        check(queue, |n| [n as u8, 1, (n >> 3) as u8]).await?;
        check(queue, |n| [n, !n]).await?;
        check(queue, |n| [n, 1, !n]).await?;
    }
    Ok(())
}

async fn downloads_into_a_slice(bench: &Bench) -> Checked {
    // Two chunks, from an address that is on no word.
    let host = iota(6_000_001, |n| [n as u8, (n >> 8) as u8, (n >> 16) as u8]);
    let (x, mut found) = (bench.native.upload(&host)?.slice(1..)?, vec![[0; 3]; 6_000_000]);
    let download = x.download_into(&mut found);
    x.slice(5_999_000..)?.fill([0; 3])?;
    download.await?;
    ensure!(found == host[1..], "the slice differs from the buffer");
    ensure_error!(x.download_into(&mut found[1..]).await, Error::InvalidShape { .. });
    x.slice(..0)?.download_into(&mut []).await?;
    Ok(())
}

/// A new plan has new pages of constants, which the queue's thread submits while this one writes them.
async fn set_and_run(queue: &Queue, rounds: u32) -> Checked {
    let seen = queue.zeros::<u32>(300)?;
    for round in 0..rounds {
        let mut plan = queue.prepare(|h| {
            h.write("seen", &seen);
            h.constant("step", [0u32; 2]);
            h.single_task("seen[step.x] = step.y;")
        })?;
        let expected: Vec<_> = (1..=300).map(|n| 300 * round + n).collect();
        for (place, &value) in (0u32..).zip(&expected) {
            plan.set_constant("step", [place, value])?;
            plan.run()?;
        }
        crate::harness::ensure_same(&seen.download().await?, &expected, &format!("round {round}"))?;
    }
    Ok(())
}

async fn each_run_of_a_plan_sees_its_constant(bench: &Bench) -> Checked {
    set_and_run(&bench.native, if cfg!(target_family = "wasm") { 1 } else { 30 }).await
}

async fn a_hundred_thousand_runs_see_their_constants(bench: &Bench) -> Checked {
    set_and_run(&bench.native, 334).await
}
