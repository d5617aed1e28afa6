//! Shows that resident memory stays flat. It reads `/proc`, and so needs Linux.

use anyhow::{Context, Result, ensure};
use wycl::prelude::*;

const TOLERATED_GROWTH_MIB: f64 = 32.0;

fn resident_mib() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

/// Compares the peak of the second half with that of the first, by which time caches are full.
fn soak(name: &str, calls: u32, mut call: impl FnMut(u32) -> Result<()>) -> Result<()> {
    let mut peaks = [0.0f64; 2];
    for n in 0..calls {
        call(n)?;
        if n % (calls / 200) == 0 {
            let peak = &mut peaks[usize::from(n >= calls / 2)];
            *peak = peak.max(resident_mib()?);
        }
    }
    println!("{calls} {name}\tfirst half {:.0} MiB\tsecond half {:.0} MiB", peaks[0], peaks[1]);
    ensure!(peaks[1] - peaks[0] < TOLERATED_GROWTH_MIB, "memory grows");
    Ok(())
}

pub(crate) fn run(queue: &Queue) -> Result<()> {
    let ones = queue.upload(&[1u32; 4096])?;
    soak("calls", 100_000, |n| {
        let len = u64::from(n % 4096);
        ensure!(
            ones.slice(..len)?.reduce(Sum.init(n.into())).wait()? == len + u64::from(n),
            "a sum is wrong"
        );
        Ok(())
    })?;

    let mebibyte = queue.zeros::<u32>(1 << 18)?;
    soak("overwrites", 2000, |n| Ok(mebibyte.write(&vec![n; 1 << 18]).map(drop)?))?;
    ensure!(mebibyte.reduce(Sum).wait()? == 1999 << 18, "the last write is lost");

    let rows = mebibyte.view([1 << 18, 1])?;
    soak("outputs of changing sizes", 6000, |n| {
        let len = 1 + u64::from(n.wrapping_mul(2_654_435_761) >> 14);
        Ok(rows.slice(0, ..len)?.reduce(Sum).axes([1]).to_device().map(drop)?)
    })?;

    let first = ones.slice(..1)?;
    soak("different kernels", 3000, |n| {
        queue.submit(|h| {
            h.write("x", &first);
            h.single_task(&format!("x[0] = {n}u;"))
        })?;
        ensure!(first.download().wait()? == [n], "a kernel is wrong");
        Ok(())
    })
}
