use anyhow::{Result, ensure};
use wycl::prelude::*;

use crate::data::{BYTES, LEN, Uniform, random_bits, sum};
use crate::report::Report;
use crate::timing;

/// Pairs that cancel, with exponents over the whole range, and then 1 and 0.
fn spread(n: u64) -> f32 {
    let half = LEN / 2 - 1;
    let magnitude = f32::from_bits((random_bits(n % half) % 0x7f80_0000) as u32);
    [magnitude, -magnitude, (n == 2 * half).into()][(n / half) as usize]
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let (queue, ours) = (&data.queue, [("our sum", data.sum_rate)]);
    let (spread, equal) =
        (queue.upload(&(0..LEN).map(spread).collect::<Vec<_>>())?, queue.zeros(LEN)?);
    equal.fill(0.3f32)?;
    for (name, x, expected) in [
        ("uniform", &data.device, data.total as f32),
        ("spread", &spread, 1.0),
        ("equal", &equal, 0.3 * LEN as f32),
    ] {
        ensure!(x.reduce(ExactSum).wait()? == expected, "the exact sum of {name} values is wrong");
        report.row(
            &format!("exact sum, {name}"),
            timing::whole(queue, BYTES, |_| x.reduce(ExactSum))?,
            &ours,
        );
    }

    let half = &data.host[..LEN as usize / 2];
    let doubles = queue.upload(&half.iter().map(|&x| f64::from(x)).collect::<Vec<_>>())?;
    ensure!(
        doubles.reduce(ExactSum).wait()? == sum(half.iter().copied()),
        "the exact sum of f64 is wrong"
    );
    report.row("exact sum, f64", timing::whole(queue, BYTES, |_| doubles.reduce(ExactSum))?, &ours);

    let rows = data.device.view([LEN / 64, 64])?.reduce(ExactSum).axes([1]);
    let check = |found| {
        ensure!(
            found == sum(data.host[LEN as usize - 64..].iter().copied()) as f32,
            "the exact sum of a row is wrong"
        );
        Ok(())
    };
    report.row("exact sum, rows of 64", timing::array(BYTES, 2, rows, check)?, &ours);

    let columns = data.device.view([1 << 14, 1 << 14])?.reduce(ExactSum).axes([0]);
    let check = |found| {
        let last = data.host[(1 << 14) - 1..].iter().step_by(1 << 14);
        ensure!(found == sum(last.copied()) as f32, "the exact sum of a column is wrong");
        Ok(())
    };
    report.row("exact sum, columns", timing::array(BYTES, 2, columns, check)?, &ours);

    let both = || data.device.reduce((ExactSum, Max));
    let max = data.host.iter().copied().fold(0.0, f32::max);
    ensure!(both().wait()? == (data.total as f32, max), "the exact sum beside a max is wrong");
    report.row("(exact sum, max)", timing::whole(queue, BYTES, |_| both())?, &ours);
    Ok(())
}
