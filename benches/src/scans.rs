//! Scans and selections by ordinary calls, beside CUB, PyTorch and our own copy.

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Scanning, f16};

use crate::data::{BYTES, LEN, Uniform, check_near, sum, uniform};
use crate::report::Report;
use crate::timing::calls;

const SHAPES: [(&[u64], i32); 8] = [
    (&[16384, 16384], 1),
    (&[16384, 16384], 0),
    (&[4096, 50257], 1),
    (&[1 << 22, 64], 1),
    (&[1 << 26, 4], 1),
    (&[4, 1 << 26], 1),
    (&[1 << 22, 4], 0),
    (&[2160, 3840], 0),
];

/// Calls in a row, for inputs of this size. CUB uses the same numbers.
fn repeats(bytes: u64) -> usize {
    if bytes < 1 << 27 { 128 } else { 16 }
}

struct Timer<'a> {
    data: &'a Uniform,
    report: &'a Report,
    /// In bytes read plus written.
    copy_rate: f64,
}

impl Timer<'_> {
    /// Reports the rate of the input. "Our copy" is scaled to it, so that its ratio is in bytes moved.
    fn scan<T: Element, O: Element>(
        &self,
        work: &str,
        scan: Scanning<T, O>,
        check_last: impl FnOnce(O) -> Result<()>,
    ) -> Result<()> {
        let results = scan.clone().to_device()?;
        let flat = results.as_buffer()?;
        check_last(flat.slice(flat.len() - 1..)?.download().wait()?[0])?;
        let [read, written] = [size_of::<T>(), size_of::<O>()].map(|size| flat.len() * size as u64);
        let rate = calls(&self.data.queue, read, repeats(read), |_| {
            scan.clone().write_to(&results).map(drop)
        })?;
        let level = self.copy_rate * read as f64 / (read + written) as f64;
        let scratch =
            format!("\tscratch {} KiB", scan.prepare(&results)?.scratch_bytes().div_ceil(1024));
        self.report.line(work, rate, &[("our copy", level)], &scratch);
        Ok(())
    }
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let (Uniform { queue, host, device: x, .. }, copy) = (data, data.queue.zeros(LEN)?);
    let copy_rate = calls(queue, 2 * BYTES, repeats(BYTES), |_| copy.copy_from(x).map(drop))?;
    let timer = Timer { data, report, copy_rate };
    for power in [28, 24, 20] {
        let check = |last| check_near(last, sum(host[..1 << power].iter().copied()));
        timer.scan(&format!("scan 2^{power}"), x.slice(..1 << power)?.scan(Sum), check)?;
    }
    for (shape, axis) in SHAPES {
        let (count, len) = ((shape[0] * shape[1]) as usize, shape[axis as usize] as usize);
        let last_line = host[..count]
            .iter()
            .rev()
            .step_by(if axis == 0 { shape[1] as usize } else { 1 })
            .take(len);
        let scan = x.slice(..count as u64)?.view(shape)?.scan(Sum).axis(axis);
        timer.scan(&format!("cumsum {shape:?} {axis}"), scan, |last| {
            check_near(last, sum(last_line.copied()))
        })?;
    }
    operators(&timer)?;
    segments(&timer)?;
    selections(&timer)
}

fn operators(timer: &Timer<'_>) -> Result<()> {
    let Uniform { host, device: x, total, .. } = timer.data;
    let bits = x.map::<u32>("bitcast<u32>(x)").to_device()?;
    timer.scan("scan of wrapping u32", bits.scan(WrappingSum), |last| {
        ensure!(
            last == host.iter().fold(0, |sum: u32, x| sum.wrapping_add(x.to_bits())),
            "the u32 scan is wrong"
        );
        Ok(())
    })?;
    timer.scan("scan of f16", x.map::<f16>("x").to_device()?.scan(Sum), |last| {
        check_near(last, *total)
    })?;
    let bytes = x.map::<u8>("u32(256.0 * x)").to_device()?;
    let byte_sum = host.iter().map(|x| (256.0 * x) as u64).sum::<u64>();
    timer.scan("scan of u8", bytes.scan(Sum), |last| check_near(last as f64, byte_sum as f64))?;
    timer.scan("scan of wrapping u8", bytes.scan(WrappingSum), |last| {
        check_near(last, (byte_sum % 256) as f64)
    })?;
    // The mean of exp over [0, 1) is e - 1.
    let expected = (LEN as f64 * (std::f64::consts::E - 1.0)).ln();
    timer.scan("scan of logsumexp", x.scan(LogSumExp), |last| check_near(last, expected))?;

    let steps =
        Custom::<[f32; 2]>::binary("vec2(a.x * b.x, a.y * b.x + b.y)").identity("vec2(1.0, 0.0)");
    let recent = host[host.len() - 400..].as_chunks::<2>().0.iter();
    let expected = recent.fold(0.0, |y, [a, b]| y * f64::from(*a) + f64::from(*b));
    timer.scan("scan of affine maps", x.as_arrays::<2>()?.scan(steps), |last| {
        check_near(last[1], expected)
    })
}

fn segments(timer: &Timer<'_>) -> Result<()> {
    let Uniform { queue, host, device: x, .. } = timer.data;
    type LengthOf = fn(u64) -> u64;
    let kinds: [(&str, LengthOf); 2] =
        [("of 64", |_| 64), ("by a power law", |n| (1.0 / (uniform(n) + 1e-7)) as u64)];
    for (name, length) in kinds {
        let mut offsets = vec![0u32];
        while let Some(&end) = offsets.last().filter(|&&end| u64::from(end) < LEN) {
            offsets.push((u64::from(end) + length(offsets.len() as u64)).min(LEN) as u32);
        }
        let expected = sum(host[offsets[offsets.len() - 2] as usize..].iter().copied());
        let scan = x.scan(Sum).segments(&queue.upload(&offsets)?);
        timer.scan(&format!("scan in segments {name}"), scan, |last| check_near(last, expected))?;
    }
    Ok(())
}

fn selections(timer: &Timer<'_>) -> Result<()> {
    let (Uniform { queue, host, device: x, sum_rate, .. }, report) = (timer.data, timer.report);
    let (selection, count) = (x.select("x < 0.5"), queue.zeros::<u32>(1)?);
    let (kept, expected) =
        (selection.clone().to_device()?, host.iter().copied().filter(|&x| x < 0.5));
    check_near(kept.reduce(Sum).wait()?, sum(expected))?;
    let rate =
        calls(queue, BYTES, repeats(BYTES), |_| selection.clone().write_to(&kept).map(drop))?;
    let scratch = selection.prepare(&kept)?.scratch_bytes().div_ceil(1024);
    report.line("select half", rate, &[], &format!("\tscratch {scratch} KiB"));

    count.write(&[(LEN / 100) as u32])?;
    let few = x.first(&count)?;
    check_near(few.reduce(Sum).wait()?, sum(host[..LEN as usize / 100].iter().copied()))?;
    let rate = calls(queue, BYTES, 128, |_| few.reduce(Sum).to_device().map(drop))?;
    report.line("sum of a hundredth, by its capacity", rate, &[("our sum", *sum_rate)], "");
    Ok(())
}
