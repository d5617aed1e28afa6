//! Rolling windows, pooling, random sources and sampling by ordinary calls. A rate is of four bytes for each element of the
//! work, and the first line has that of a copy.

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Random, Sampling, Taking};

use crate::data::{check_near, each, sum, uniform};
use crate::report::Report;
use crate::timing::Timer;

const SIDE: u64 = 224;
const VOCABULARY: u64 = 128_256;

fn rolling(timer: &Timer<'_>, power: u32) -> Result<()> {
    let (len, host) = (1 << power, each(1 << power, uniform));
    let (x, out) = (timer.queue.upload(&host)?, timer.queue.zeros::<f32>(len)?);
    timer.time(&format!("copy of 2^{power}"), len, || out.copy_from(&x))?;
    for window in [8, 200, 20_000] {
        let last = &host[(len - window) as usize..];
        let found = x
            .reduce((Sum, Max, Variance::default()))
            .window(window)
            .slice(0, len - window..)
            .wait()?[0];
        let mean = sum(last.iter().copied()) / window as f64;
        check_near(found.0, mean * window as f64)?;
        check_near(found.1, last.iter().copied().fold(0.0, f32::max).into())?;
        check_near(
            found.2,
            last.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / window as f64,
        )?;
        let work = |name| format!("rolling {name} of 2^{power} by {window}");
        timer.time(&work("sum"), len, || x.reduce(Sum).window(window).to_device())?;
        timer.time(&work("max"), len, || x.reduce(Max).window(window).to_device())?;
        timer.time(&work("variance"), len, || {
            x.reduce(Variance::default()).window(window).to_device()
        })?;
    }
    Ok(())
}

/// A mean is rounded to `T`, as PyTorch's is.
fn pooling<T: wycl::Float<Mean = f32> + Send>(
    timer: &Timer<'_>,
    pictures: u64,
    convert: fn(f32) -> T,
) -> Result<()> {
    let len = pictures * 64 * SIDE * SIDE;
    let x = timer
        .queue
        .upload(&each(len, |n| convert(uniform(n))))?
        .view([pictures, 64, SIDE, SIDE])?;
    for (side, padding) in [(2, 0), (3, 1)] {
        let work =
            |name| format!("{side} x {side} {name}-pool of {pictures} pictures, {}", T::NAME);
        let peaks = || x.reduce(Max).window([side; 2]).step(2).padding(padding);
        let corner = [0, 1, SIDE, SIDE + 1].map(uniform);
        ensure!(
            peaks().wait()?[0] == convert(corner.into_iter().fold(0.0, f32::max)),
            "the pool is wrong"
        );
        timer.time(&work("max"), len, || peaks().to_device())?;
        let means = || x.reduce(Mean).window([side; 2]).step(2).padding(padding);
        timer.time(&work("mean"), len, || {
            if size_of::<T>() < 4 {
                means().map::<T>("x").to_device().map(drop)
            } else {
                means().to_device().map(drop)
            }
        })?;
    }
    Ok(())
}

/// It sorts the whole vocabulary, as PyTorch's usual code does.
fn top_p(chances: &View<f32>, random: Random) -> Taking<u32> {
    let (sorted, tokens) = chances.sort().axis(-1).descending().with_indices::<u32>().split();
    let in_nucleus = sorted.scan(Sum).axis(-1).exclusive().map(gpu!(|before: f32| before < 0.9));
    tokens.take_along(sorted.sample(random).mask(in_nucleus), -1)
}

/// It takes the first of eight draws from all tokens that lies in the nucleus, and so sorts nothing.
fn top_p_by_rejection(chances: &View<f32>, random: Random) -> wycl::Result<Taking<u32>> {
    let (rows, drawn) = (chances.shape()[0], chances.sample(random).draws(8).indices::<u32>());
    let pairs = chances
        .reshape([rows, 1, VOCABULARY])?
        .zip(chances.take_along(&drawn, -1).reshape([rows, 8, 1]));
    let likelier =
        pairs.map(gpu!(|(x, own): (f32, f32)| if x > own { x } else { 0.0 })).reduce(Sum).axis(-1);
    let in_nucleus = likelier.map(gpu!(|before: f32| before < 0.9));
    Ok(drawn.take_along(in_nucleus.reduce(ArgMax).axis(-1).keepdims(), -1))
}

/// It finds the least chance in each row's nucleus, ten bits at a time, and draws from the tokens that have as much. So it
/// is exact, and sorts nothing.
fn top_p_by_threshold(chances: &View<f32>, random: Random) -> Sampling<u32> {
    let shares = chances.map(gpu!(|x: f32| (x * 2_147_483_648.0) as u32));
    let mut known = Expression::of(chances.queue(), 0u32);
    for unknown in [20u32, 10, 0] {
        // The last bin has all tokens that are likelier than those with the known bits.
        let digits = chances.zip(&known).map(gpu!(|(x, known): (f32, u32)| {
            ((x.to_bits() >> unknown) as i32 - (known << 10) as i32).min(1024) as f32 + 0.5
        }));
        let totals = digits.histogram(Bins::even(1025, 0.0..=1025.0)).axis(-1).weights(&shares);
        let likelier = totals.scan(Sum).axis(-1).reverse().exclusive();
        let outside = likelier.map(gpu!(|total: u64| total as f32 >= 0.9 * 2_147_483_648.0));
        let digit = outside.reduce(Sum).axis(-1).keepdims();
        known = known.zip(digit).map(gpu!(|(known, digit): (u32, u64)| known << 10 | digit as u32));
    }
    let in_nucleus = chances.zip(known).map(gpu!(|(x, least): (f32, u32)| x.to_bits() >= least));
    chances.sample(random).mask(in_nucleus).indices()
}

fn drawing(timer: &Timer<'_>, power: u32, rows: u64) -> Result<()> {
    let (queue, len, random) = (timer.queue, 1 << power, Random::new(1));
    let last = random.uniform::<f32>(queue, [len]).to_device()?.slice(0, len - 1..)?.wait()?[0];
    ensure!(last == random.uniform_at(len - 1), "the uniform floats are wrong");
    timer.time(&format!("2^{power} uniform"), len, || {
        random.uniform::<f32>(queue, [len]).to_device()
    })?;
    timer.time(&format!("2^{power} normal"), len, || random.normal(queue, [len]).to_device())?;

    let weights = queue
        .upload(&each(rows * VOCABULARY, |n| (20.0 * uniform(n)).exp()))?
        .view([rows, VOCABULARY])?;
    let chances = weights
        .zip(weights.reduce(Sum).axis(-1).keepdims())
        .map(gpu!(|(x, total): (f32, f32)| x / total))
        .to_device()?;
    // The top 11.5% of the tokens have 90% of the weight.
    let is_likely =
        |(row, &token): (u64, &u32)| uniform(row * VOCABULARY + u64::from(token)) > 0.87;
    let ways: [(_, &dyn Fn() -> wycl::Result<View<u32>>); 3] = [
        ("", &|| top_p(&chances, random).to_device()),
        (", by rejection", &|| top_p_by_rejection(&chances, random)?.to_device()),
        (", by a threshold", &|| top_p_by_threshold(&chances, random).to_device()),
    ];
    for (way, tokens) in ways {
        ensure!(
            (0..).zip(tokens()?.wait()?.iter()).all(is_likely),
            "a token is outside its nucleus"
        );
        timer.time(&format!("top-p of {rows} rows{way}"), rows * VOCABULARY, tokens)?;
    }
    Ok(())
}

/// With `bytes` of a gibibyte, the sizes are those that PyTorch is timed on.
pub(crate) fn run(queue: &Queue, bytes: u64, report: &Report) -> Result<()> {
    let (timer, power, batch) = (&Timer { queue, report }, bytes.ilog2() - 4, (bytes >> 24).max(1));
    rolling(timer, power)?;
    pooling(timer, batch, |x| x)?;
    pooling(timer, batch, f16::from_f32)?;
    drawing(timer, power + 2, batch)
}
