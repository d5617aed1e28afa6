//! Data that starts on the host.

use anyhow::Result;
use wycl::prelude::*;

use crate::data::{BYTES, Uniform, check_near};
use crate::report::Report;
use crate::timing::median_seconds;

const STREAMED_GIB: usize = 8;

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let rate = |gib: usize, seconds: f64| (gib as u64 * BYTES) as f64 / seconds / 1e9;
    // An event ends after all work before it.
    let upload = median_seconds(5, || {
        Ok(data.queue.upload(&data.host)?.slice(..1)?.write(&[0.0])?.wait()?)
    })?;
    report.line("upload 1 GiB", rate(1, upload), &[], "");

    let (large, expected) = (data.host.repeat(STREAMED_GIB), data.total * STREAMED_GIB as f64);
    let streamed = median_seconds(3, || {
        check_near(Stream::from_slice(&data.queue, &large).reduce(Sum).wait()?, expected)
    })?;
    let threads = std::thread::available_parallelism()?.get();
    let on_cpu = median_seconds(3, || check_near(threaded_sum(&large, threads), expected))?;
    let cpu = format!("CPU, {threads} threads,");
    report.line(
        "streamed sum 8 GiB",
        rate(STREAMED_GIB, streamed),
        &[(&cpu, rate(STREAMED_GIB, on_cpu))],
        "",
    );
    Ok(())
}

fn threaded_sum(values: &[f32], threads: usize) -> f64 {
    let block_sum = |block: &[f32]| {
        let (vectors, rest) = block.as_chunks::<16>();
        let lanes = vectors
            .iter()
            .fold([0.0f32; 16], |lanes, vector| std::array::from_fn(|n| lanes[n] + vector[n]));
        f64::from(lanes.iter().chain(rest).sum::<f32>())
    };
    std::thread::scope(|scope| {
        let parts = values.chunks(values.len().div_ceil(threads));
        let workers: Vec<_> = parts
            .map(|part| scope.spawn(move || part.chunks(4096).map(block_sum).sum::<f64>()))
            .collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or(f64::NAN)).sum()
    })
}
