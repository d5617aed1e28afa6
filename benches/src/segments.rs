use anyhow::Result;
use wycl::prelude::*;

use crate::data::{BYTES, LEN, Uniform, check_near, sum, uniform};
use crate::report::Report;
use crate::timing;

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    type Length = fn(u64) -> u64;
    let kinds: [(&str, Length); 6] = [
        ("of 4", |_| 4),
        ("of 64", |_| 64),
        ("of 4096", |_| 4096),
        ("of 2^26", |_| 1 << 26),
        ("by a power law", |n| (1.0 / (uniform(n) + 1e-7)) as u64),
        ("of one giant among empties", |n| {
            [0, LEN - 1, 0, 1][(n / (1 << 22) * 2 + u64::from(n % (1 << 22) == 1 << 21)) as usize]
        }),
    ];
    for (name, length) in kinds {
        let mut offsets = vec![0u32];
        while let Some(&end) = offsets.last().filter(|&&end| u64::from(end) < LEN) {
            offsets.push((u64::from(end) + length(offsets.len() as u64)).min(LEN) as u32);
        }
        let reduction = data.device.reduce(Sum).segments(&data.queue.upload(&offsets)?);
        for (ends, &found) in offsets.windows(2).zip(reduction.clone().wait()?.as_slice()) {
            check_near(found, sum(data.host[ends[0] as usize..ends[1] as usize].iter().copied()))?;
        }
        // Scaled so that the ratio is in bytes read plus written.
        let level = data.sum_rate * BYTES as f64 / (BYTES + 8 * offsets.len() as u64) as f64;
        report.row(
            &format!("segments {name}"),
            timing::array(BYTES, timing::repeats(BYTES), reduction, |_| Ok(()))?,
            &[("our sum", level)],
        );
    }
    Ok(())
}
