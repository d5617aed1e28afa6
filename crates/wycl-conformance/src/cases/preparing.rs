//! Plans that are prepared in the background.

use std::sync::mpsc::channel;

use wycl::Error;
use wycl::prelude::*;

use super::calls::add;
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(leaves_the_queue_free, shares_new_pipelines, gives_errors_with_their_calls);

async fn leaves_the_queue_free(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.native, iota(3000, scrambled));
    let (x, peaks, clock) = (queue.upload(&host)?, queue.zeros::<u32>(3000)?, queue.zeros(1)?);
    let ((go_on, gate), output) = (channel::<()>(), peaks.clone());
    let preparing = queue.prepare_in_background(move |_| {
        let _ = gate.recv();
        x.map::<u32>("x >> 3u").scan(Max).prepare(&output)
    });
    add(&clock, 5)?;
    ensure_eq!((clock.download().await?, preparing.is_ready()), (vec![5], false));
    drop(go_on);
    while !preparing.is_ready() {
        add(&clock, 0)?.await?;
    }
    let plan = preparing.wait()?;
    ensure_eq!(peaks.reduce(Max).await?, 0);
    plan.run()?;
    let expected = host.iter().scan(0, |peak, x| {
        *peak = (x >> 3).max(*peak);
        Some(*peak)
    });
    ensure_same(&peaks.download().await?, &Vec::from_iter(expected), "the running maximum")
}

/// Each job has several pipelines, and the threads race for the same ones.
async fn shares_new_pipelines(bench: &Bench) -> Checked {
    let queue = bench.as_if(&[])?;
    let hosts = [0, 1, 2].map(|n| iota(500, |place| scrambled(500 * n + place)));
    let mut jobs = Vec::new();
    for host in &hosts {
        let (x, total) = (queue.upload(host)?, queue.zeros::<u32>(1)?);
        let output = total.clone();
        let odd_sum =
            move |_: &Queue| x.select("x % 2u == 1u").reduce(WrappingSum).prepare(&output);
        jobs.push((queue.prepare_in_background(odd_sum), total));
    }
    for ((preparing, total), host) in jobs.into_iter().zip(hosts) {
        preparing.await?.run()?;
        let expected = host.into_iter().filter(|x| x % 2 == 1).fold(0, u32::wrapping_add);
        ensure_eq!(total.download().await?, [expected]);
    }
    Ok(())
}

async fn gives_errors_with_their_calls(bench: &Bench) -> Checked {
    let x = bench.native.zeros::<u32>(4)?;
    let wrong = move |queue: &Queue| x.map::<u32>("x + nothing").prepare(&queue.zeros(4)?);
    let outcome = bench.native.prepare_in_background(wrong).await;
    ensure_error!(outcome, error @ Error::Shader { .. } if error.to_string().contains("preparing.rs"));
    Ok(())
}
