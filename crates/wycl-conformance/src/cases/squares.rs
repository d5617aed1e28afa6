//! Norms, spreads and correlations of values whose squares leave the range of their floats.

use wycl::prelude::*;
use wycl::{Correlation, Covariance, Float, Partial, bf16};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Failure, Limits};
use crate::reference::order::number;

cases!(known_answers, of_any_magnitude, of_pairs; slow: in_every_verb, of_bf16, of_f64);

const SPREADS: (Norm2, Variance, StandardDeviation) = (Norm2, Variance, StandardDeviation);
const COMOMENTS: (Covariance, Correlation) = (Covariance, Correlation);

/// Ten lines of `len` values each, whose magnitudes reach to about 2^`reach` and down to its reciprocal.
fn scenes(len: u32, reach: i32) -> Vec<Vec<f64>> {
    let noise = |n: u32| f64::from(scrambled(n * n) >> 24) / 128.0 - 1.0 + 1.0 / 256.0;
    let line = |exponent: &dyn Fn(u32) -> i32| iota(len, |n| noise(n) * 2f64.powi(exponent(n)));
    vec![
        line(&|_| reach),
        line(&|_| 12 - reach),
        // Here the variance fits, and the sum of squares does not.
        line(&|_| reach / 2),
        line(&|_| -reach * 2 / 3),
        line(&|_| 0),
        line(&|n| (scrambled(n) >> 8) as i32 % (2 * reach - 24) + 12 - reach),
        line(&|n| if n == len / 2 { reach - 9 } else { 12 - reach }),
        line(&|n| reach / 2 - 4 + (8 * n / len) as i32),
        iota(len, |n| if n % 5 == 1 { noise(n) * 2f64.powi(20 - reach) } else { 0.0 }),
        iota(len, |n| (8.0 + noise(n)) * 2f64.powi(reach - 20)),
    ]
}

/// The values in a unit in which the largest is near 1, their deviations from their mean, and that unit's exponent.
fn in_units(values: &[f64]) -> (Vec<f64>, Vec<f64>, i32) {
    let peak = values.iter().fold(f64::MIN_POSITIVE, |peak, x| peak.max(x.abs()));
    let exponent = peak.log2() as i32 - 1;
    let scaled: Vec<_> = values.iter().map(|x| x / 2f64.powi(exponent)).collect();
    let mean = total(&scaled) / values.len() as f64;
    (scaled.clone(), scaled.iter().map(|x| x - mean).collect(), exponent)
}

fn total(terms: &[f64]) -> f64 {
    match terms.split_at(terms.len() / 2) {
        ([], rest) => rest.iter().sum(),
        (front, back) => total(front) + total(back),
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    total(&a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>())
}

fn times_power(x: f64, exponent: i32) -> f64 {
    x * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

/// Holds `found` to 64 roundings of `size`, where both that and `expected` are in units of 2^`exponent`.
fn check<R: Float>(found: R, [expected, size]: [f64; 2], exponent: i32, what: &str) -> Checked {
    let [unit, least, largest] = match size_of::<R>() {
        4 => [f32::EPSILON / 2.0, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
        _ => [f64::EPSILON / 2.0, f64::MIN_POSITIVE, f64::MAX],
    };
    let [expected, slack] = [expected, 64.0 * unit * size].map(|x| times_power(x, exponent));
    let found = number(&found).float();
    // A subnormal result may be flushed.
    let is_right = match expected.abs() > largest {
        true => found == expected * f64::INFINITY,
        false => (found - expected).abs() <= if expected.abs() < least { least } else { slack },
    };
    ensure!(is_right, "{what}: expected {expected:e}, found {found:e}");
    Ok(())
}

fn floats<T: Float>(values: &[T]) -> Vec<f64> {
    values.iter().map(|x| number(x).float()).collect()
}

fn check_norm<T: Float>(found: T::Real, values: &[T], verb: &str) -> Checked {
    let (scaled, _, exponent) = in_units(&floats(values));
    let what = format!("{verb}: the norm of {} {}", values.len(), T::NAME);
    check(found, [dot(&scaled, &scaled).sqrt(); 2], exponent, &what)
}

fn check_spreads<T: Float>(
    (norm, variance, deviation): (T::Real, T::Real, T::Real),
    values: &[T],
    verb: &str,
) -> Checked {
    let (_, deviations, exponent) = in_units(&floats(values));
    let expected = dot(&deviations, &deviations) / values.len() as f64;
    let what = |name| format!("{verb}: the {name} of {} {}", values.len(), T::NAME);
    check_norm(norm, values, verb)?;
    check(variance, [expected; 2], 2 * exponent, &what("variance"))?;
    check(deviation, [expected.sqrt(); 2], exponent, &what("deviation"))
}

async fn known_answers(bench: &Bench) -> Checked {
    let (large, tiny, inf) = (2f32.powi(70), 2f32.powi(-100), f32::INFINITY);
    let least = f32::MIN_POSITIVE;
    let known: [(&[f32], [f32; 3]); 8] = [
        (&[3.0 * large, 4.0 * large], [5.0 * large, inf, 0.5 * large]),
        (&[3.0 * tiny, 4.0 * tiny], [5.0 * tiny, 0.0, 0.5 * tiny]),
        (&[-large, large, large, -large], [2.0 * large, inf, large]),
        (&[f32::MAX, -f32::MAX], [inf, inf, f32::MAX]),
        (&[f32::MAX], [f32::MAX, 0.0, 0.0]),
        (&[least, -least, least, -least], [2.0 * least, 0.0, least]),
        (&[0.0, -0.0, 0.0, 0.0, 0.0], [0.0; 3]),
        (&[large; 16], [4.0 * large, 0.0, 0.0]),
    ];
    for (values, expected) in known {
        let found: [f32; 3] = bench.native.upload(values)?.reduce(SPREADS).await?.into();
        // A GPU's root may be a unit off.
        let agree = |n: usize| {
            let gap = (found[n] - expected[n]).abs();
            found[n] == expected[n] || (gap.is_finite() && gap <= f32::EPSILON * expected[n])
        };
        ensure!((0..3).all(agree), "{values:?}: expected {expected:?}, found {found:?}");
    }
    for (special, other, len) in [(inf, -inf, 2), (-inf, tiny, 900), (f32::NAN, inf, 900)] {
        let mut values = iota(len, |n| [large, 3e38, tiny][n as usize % 3]);
        (values[0], values[len as usize / 2]) = (other, special);
        let (norm, variance, deviation) = bench.native.upload(&values)?.reduce(SPREADS).await?;
        let norm_is_right = if special.is_nan() { norm.is_nan() } else { norm == inf };
        ensure!(
            norm_is_right && variance.is_nan() && deviation.is_nan(),
            "with {special}: {norm}, {variance} and {deviation}"
        );
    }
    Ok(())
}

fn scenes_of<T: Float>(len: u32, convert: fn(f64) -> T) -> Vec<Vec<T>> {
    let lines = scenes(len, if size_of::<T>() == 8 { 1023 } else { 127 });
    lines.into_iter().map(|line| line.into_iter().map(convert).collect()).collect()
}

async fn check_whole<T: Float>(queue: &Queue, convert: fn(f64) -> T) -> Checked {
    for line in [2, 7, 3001].into_iter().flat_map(|len| scenes_of(len, convert)) {
        check_spreads(queue.upload(&line)?.reduce(SPREADS).await?, &line, "whole")?;
    }
    Ok(())
}

async fn of_any_magnitude(bench: &Bench) -> Checked {
    check_whole(&bench.native, |x| x as f32).await
}

/// Pairs each scene with each, so that the sides differ in magnitude.
async fn check_pairs<T: Float, U: Float>(
    queue: &Queue,
    x: fn(f64) -> T,
    y: fn(f64) -> U,
) -> Checked {
    for len in [3, 1001] {
        let (xs, ys) = (scenes_of(len, x), scenes_of(len, y));
        let left = queue.upload(&xs.concat())?.view([10, 1, len.into()])?;
        let right = queue.upload(&ys.concat())?.view([1, 10, len.into()])?;
        let found = left.zip(right).reduce(COMOMENTS).axes([2]).await?.into_vec();
        for (n, (covariance, correlation)) in found.into_iter().enumerate() {
            let (_, dx, x_exponent) = in_units(&floats(&xs[n / 10]));
            let (_, dy, y_exponent) = in_units(&floats(&ys[n % 10]));
            let (xy, size) = (dot(&dx, &dy), (dot(&dx, &dx) * dot(&dy, &dy)).sqrt());
            let what = |name| format!("the {name} of {len} {} and {}, pair {n}", T::NAME, U::NAME);
            let expected = [xy, size].map(|sum| sum / f64::from(len - 1));
            check(covariance, expected, x_exponent + y_exponent, &what("covariance"))?;
            check(correlation, [xy / size, 1.0], 0, &what("correlation"))?;
        }
    }
    Ok(())
}

async fn of_pairs(bench: &Bench) -> Checked {
    check_pairs(&bench.native, |x| x as f32, |y| y as f32).await
}

async fn check_verbs<T: Float>(queue: &Queue, convert: fn(f64) -> T) -> Checked {
    let len = 203;
    let lines = scenes_of(len, convert);
    let check_lines = |found: Vec<_>, verb| {
        found.into_iter().zip(&lines).try_for_each(|(found, line)| check_spreads(found, line, verb))
    };
    let x = queue.upload(&lines.concat())?;
    let rows = x.view([10, len.into()])?;
    let across = queue.upload(&iota(10 * len, |n| lines[n as usize % 10][n as usize / 10]))?;
    let offsets = iota(11, |n| n * len);
    check_lines(rows.reduce(SPREADS).axes([1]).await?.into_vec(), "rows")?;
    let columns = across.view([len.into(), 10])?.reduce(SPREADS).axes([0]);
    check_lines(columns.await?.into_vec(), "columns")?;
    check_lines(x.reduce(SPREADS).segments_from_host(&offsets).await?.into_vec(), "segments")?;

    // With many groups a norm is folded by atomics, and the others are sorted.
    let keys = queue.upload(&iota(10 * len, |n| n % 10))?;
    for groups in [10, 5000] {
        check_lines(across.reduce(SPREADS).by_key(&keys, groups).await?.into_vec(), "by key")?;
        let norms = across.reduce(Norm2).by_key(&keys, groups).await?.into_vec();
        for (n, norm) in norms.into_iter().enumerate() {
            check_norm(norm, lines.get(n).map_or(&[][..], Vec::as_slice), "alone by key")?;
        }
    }
    let odd = queue.upload(&[f64::INFINITY, 1.0, f64::NAN, -f64::INFINITY].map(convert))?;
    let norms = odd.reduce(Norm2).by_key(&queue.upload(&[0u32, 0, 1, 1])?, 5000).await?;
    let norms = floats(&norms.as_slice()[..2]);
    ensure!(norms[0] == f64::INFINITY && norms[1].is_nan(), "norms by key of {norms:?}");

    let running = rows.scan(SPREADS).axis(1).await?.into_vec();
    for (n, found) in running.into_iter().enumerate() {
        check_spreads(found, &lines[n / len as usize][..=n % len as usize], "a scan")?;
    }
    for line in &lines {
        let stream = Stream::from_chunks(queue, line.chunks(50));
        check_spreads(stream.reduce(SPREADS).await?, line, "a stream")?;
        let mut parts = Vec::new();
        for (first, part) in [(0, &line[..90]), (90, &line[90..])] {
            let part = queue.upload(part)?.reduce(SPREADS).partial(first).await?;
            parts.push(Partial::<T>::from_bytes(&part.to_bytes())?);
        }
        let whole = Partial::merge(queue, SPREADS, &parts).await?;
        check_spreads(whole.finish(queue, SPREADS).await?, line, "partial results")?;
    }
    Ok(())
}

async fn in_every_verb(bench: &Bench) -> Checked {
    check_verbs(&bench.native, |x| x as f32).await?;
    // A GPU's kernels take four values at once.
    check_whole(bench.queue(Limits::Portable), |x| x as f32).await?;
    check_pairs(bench.queue(Limits::Portable), |x| x as f32, |y| y as f32).await
}

async fn of_bf16(bench: &Bench) -> Checked {
    check_whole(bench.queue(Limits::Portable), bf16::from_f64).await?;
    check_verbs(&bench.native, bf16::from_f64).await?;
    check_pairs(&bench.native, bf16::from_f64, |y| y as f32).await
}

async fn of_f64(bench: &Bench) -> Checked {
    let queue = &bench.native;
    if !queue.capabilities().f64 {
        return Err(Failure::Lacks("f64"));
    }
    check_whole(queue, |x| x).await?;
    check_verbs(queue, |x| x).await?;
    check_pairs(queue, |x| x, |y| y).await?;
    check_pairs(queue, |x| x as f32, |y| y).await
}
