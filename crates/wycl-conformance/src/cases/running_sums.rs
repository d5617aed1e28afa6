//! Running sums of floats. On terms that are not negative they never fall, and a zero never moves them.

use wycl::DeviceKind;
use wycl::prelude::*;

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Failure, Limits};
use crate::reference::lines_of;

cases!(
    can_be_searched_along_a_line,
    can_be_searched_along_any_axis,
    can_be_searched_in_every_form,
    can_be_searched_in_f64,
    can_be_searched_in_a_stream,
    of_equal_terms_keep_the_error_bound;
    slow: of_many_pieces_can_be_searched, of_a_gibibyte_keep_the_error_bound
);

/// Terms of many sizes, among which are single zeros and long stretches of them.
pub(super) fn weights(len: u32) -> Vec<f32> {
    iota(len, |n| {
        let (bits, is_in_gap) =
            (scrambled(n).rotate_left(13).wrapping_mul(0x85eb_ca6b), n / 1500 % 7 == 3);
        let weight = (bits >> 8) as f32 * 0.1 / (1u64 << (20 + bits % 16)) as f32;
        if is_in_gap || bits >> 31 == 0 { 0.0 } else { weight }
    })
}

/// Holds the `sums` along one line to its `terms`. Result `n` has the terms up to `n`, or with a `lag` of 1 those before it.
pub(super) fn ensure_searchable<T: Copy + Into<f64>>(
    terms: &[T],
    sums: &[T],
    line: impl IntoIterator<Item = usize>,
    lag: usize,
    context: &str,
) -> Checked {
    let (mut last, mut exact, mut pending) = (0.0, 0.0, [0.0; 2]);
    for n in line {
        pending = [terms[n].into(), pending[0]];
        let (term, sum): (f64, f64) = (pending[lag], sums[n].into());
        exact += term;
        let moves_well = if term == 0.0 { sum == last } else { sum >= last };
        ensure!(moves_well, "{context}: at {n}, {term} takes the sum from {last} to {sum}");
        ensure!(
            (sum - exact).abs() <= 64.0 * exact / 16_777_216.0,
            "{context}: at {n}, {sum} is not {exact}"
        );
        last = sum;
    }
    Ok(())
}

fn is_software(bench: &Bench) -> bool {
    bench.native.device().kind() == DeviceKind::Cpu
}

async fn check_line(queue: &Queue, terms: &[f32], context: &str) -> Checked {
    let sums = queue.upload(terms)?.scan(Sum).await?;
    ensure_searchable(terms, sums.as_slice(), 0..terms.len(), 0, context)
}

async fn can_be_searched_along_a_line(bench: &Bench) -> Checked {
    let thirds = iota(1000, |n| if n % 3 == 0 { 0.1 } else { 0.0 });
    for limits in [Limits::Native, Limits::Portable, Limits::Cramped] {
        let (queue, context) = (bench.queue(limits), &format!("{limits:?}"));
        check_line(queue, &thirds, context).await?;
        check_line(queue, &weights(50_257), context).await?;
    }
    check_line(
        &bench.native,
        &weights(if is_software(bench) { 300_001 } else { 20_000_003 }),
        "a long line",
    )
    .await
}

async fn check_table(queue: &Queue, shape: [u64; 2], axis: i32) -> Checked {
    let terms = weights((shape[0] * shape[1]) as u32);
    let sums = queue.upload(&terms)?.view(shape)?.scan(Sum).axis(axis).await?;
    let context = format!("{shape:?} along {axis}");
    lines_of(&shape, Some(axis))
        .into_iter()
        .try_for_each(|line| ensure_searchable(&terms, sums.as_slice(), line, 0, &context))
}

async fn can_be_searched_along_any_axis(bench: &Bench) -> Checked {
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        for (shape, axis) in [([301, 77], 1), ([3, 50_260], 1), ([9001, 5], 0)] {
            check_table(queue, shape, axis).await?;
        }
    }
    check_table(&bench.roomy, [3000, 3], 0).await
}

async fn can_be_searched_in_every_form(bench: &Bench) -> Checked {
    let (terms, offsets) = (weights(60_003), [0u32, 5, 6, 777, 4096, 4099, 50_001, 60_002, 60_003]);
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        let (x, all) = (queue.upload(&terms)?, 0..terms.len());
        let (inclusive, exclusive) = (x.scan(Sum).await?, x.scan(Sum).exclusive().await?);
        ensure_searchable(&terms, exclusive.as_slice(), all.clone(), 1, "exclusive")?;
        ensure!(
            inclusive.iter().zip(&exclusive.as_slice()[1..]).all(|(a, b)| a == b),
            "the two forms differ"
        );

        let sums = x.scan(Sum).segments_from_host(&offsets).await?;
        for ends in offsets.windows(2) {
            ensure_searchable(
                &terms,
                sums.as_slice(),
                ends[0] as usize..ends[1] as usize,
                0,
                "segments",
            )?;
        }
        x.scan(Sum).reverse().write_to(&x)?;
        ensure_searchable(&terms, &x.download().await?, all.rev(), 0, "reversed in place")?;
    }

    // The terms come from a map and a mask, and the sum is one of two operators.
    let x = bench.native.upload(&terms)?;
    let both =
        x.map::<f32>("x * 0.25").scan((Sum, Max)).mask(x.map::<bool>("index.lo % 5u > 0u")).await?;
    let kept = iota(terms.len() as u32, |n| if n % 5 > 0 { terms[n as usize] * 0.25 } else { 0.0 });
    ensure_searchable(
        &kept,
        &Vec::from_iter(both.iter().map(|pair| pair.0)),
        0..kept.len(),
        0,
        "in a tuple",
    )
}

async fn can_be_searched_in_f64(bench: &Bench) -> Checked {
    if !bench.native.capabilities().f64 {
        return Err(Failure::Lacks("f64"));
    }
    let terms = Vec::from_iter(weights(50_257).into_iter().map(|term| f64::from(term) / 3.0));
    for queue in [&bench.native, bench.queue(Limits::Cramped)] {
        let sums = queue.upload(&terms)?.scan(Sum).await?;
        ensure_searchable(&terms, sums.as_slice(), 0..terms.len(), 0, "f64")?;
    }
    Ok(())
}

/// It has so many blocks that the near ones' total joins the far ones'.
async fn can_be_searched_in_a_stream(bench: &Bench) -> Checked {
    let terms = weights(2 * 280_000);
    let sums = Stream::from_chunks(&bench.streaming, terms.chunks(7777)).scan(Sum).await?;
    ensure_searchable(&terms, sums.as_slice(), 0..terms.len(), 0, "a stream")
}

async fn of_equal_terms_keep_the_error_bound(bench: &Bench) -> Checked {
    check_tenths(&bench.native, if is_software(bench) { 1 << 20 } else { 1 << 25 }).await
}

async fn of_a_gibibyte_keep_the_error_bound(bench: &Bench) -> Checked {
    check_tenths(&bench.native, (bench.native.capabilities().max_buffer_bytes / 4).min(1 << 28))
        .await
}

/// Equal totals all round the same way, so a long chain of them drifts. The manual allows 1,050 u for each stage.
async fn check_tenths(queue: &Queue, len: u64) -> Checked {
    let sums = queue.zeros::<f32>(len)?;
    let tenths = queue.zeros::<f32>(len)?;
    tenths.fill(0.1)?;
    tenths.scan(Sum).write_to(&sums)?;
    let step = len / 4096 + 1;
    let found = sums.view([len])?.slice_by(0, .., step as i64)?.download().await?;
    for (sum, n) in found.iter().zip(0..) {
        let exact = f64::from(0.1f32) * (n * step + 1) as f64;
        let error = (f64::from(*sum) - exact).abs() / exact * 16_777_216.0;
        ensure!(error <= 256.0, "the sum of {} is off by {error} u", n * step + 1);
    }
    Ok(())
}

/// Their totals are scanned in two levels or three.
async fn of_many_pieces_can_be_searched(bench: &Bench) -> Checked {
    check_table(bench.queue(Limits::Portable), [2_200_000, 3], 0).await?;
    check_table(bench.queue(Limits::Portable), [140_000, 40], 0).await
}
