//! Random sources and sampling. Every seed is fixed, and a statistic may stray by five deviations.

use wycl::prelude::*;
use wycl::{Error, Random};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::random::{below, drawn};

cases!(
    words_are_those_of_philox,
    floats_are_the_same_however_they_are_cut,
    integers_fill_their_range_evenly,
    normals_have_their_moments,
    permutations_are_even,
    samples_follow_their_weights,
    samples_have_the_bits_of_the_manual,
    samples_refuse_bad_weights,
);

/// The known answers of Random123 1.14, by D. E. Shaw Research: a counter, a key, and the result.
const KNOWN: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([!0; 4], [!0; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

/// Pearson's test of `counts` against `weights`.
fn ensure_frequencies(counts: &[u64], weights: &[f64]) -> Checked {
    let scale = counts.iter().sum::<u64>() as f64 / weights.iter().sum::<f64>();
    let term = |(&count, weight): (&u64, &f64)| match weight * scale {
        0.0 => count as f64 * 1e9,
        expected => (count as f64 - expected).powi(2) / expected,
    };
    let (statistic, freedom) =
        (counts.iter().zip(weights).map(term).sum::<f64>(), counts.len() as f64 - 1.0);
    ensure!(statistic < freedom + 5.0 * (2.0 * freedom).sqrt(), "χ² is {statistic} for {counts:?}");
    Ok(())
}

fn tally(bins: usize, all: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let mut counts = vec![0; bins];
    all.into_iter().for_each(|bin| counts[bin.min(bins - 1)] += 1);
    counts
}

async fn words_are_those_of_philox(bench: &Bench) -> Checked {
    let wide = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    for ([a, b, c, d], [low, high], expected) in KNOWN {
        let (random, block) = (Random::new(wide(low, high)).stream(wide(c, d)), wide(a, b));
        ensure_eq!(random.block(block), expected);
        for queue in [&bench.native, &bench.portable] {
            let (x, out) = (queue.upload(&[block])?, queue.zeros::<[u32; 4]>(1)?);
            ensure_eq!(*x.map(gpu!(|block: u64| random.block(block))).await?, [expected]);
            queue.submit(|h| {
                h.write("out", &out);
                h.constant("random", random);
                h.constant("block", block);
                h.functions(&Random::wgsl(queue));
                h.single_task("out_store(0u, random_block(random.seed, random.stream, block));")
            })?;
            ensure_eq!(out.download().await?, [expected]);
        }
    }
    let (random, queue) = (Random::new(1 << 40).stream(3), &bench.portable);
    let words = iota(99, |n| random.block((n / 4).into())[n as usize % 4]);
    ensure_same(&random.integers::<u32>(queue, .., [99]).await?, &words, "all of u32")?;
    let own = Expression::<u64>::iota(queue, [99]).map(gpu!(|n: u64| random.word(n)));
    ensure_same(&own.await?, &words, "a closure")
}

async fn floats_are_the_same_however_they_are_cut(bench: &Bench) -> Checked {
    let random = Random::new(5);
    let expected = iota(7007, |n| (random.word(n.into()) >> 8) as f32 / (1 << 24) as f32);
    ensure_eq!(random.uniform_at(77), expected[77]);
    for queue in bench.queues() {
        let draws = random.uniform::<f32>(queue, [7, 1001]);
        ensure_same(&draws.clone().await?, &expected, "stored")?;
        ensure_same(&draws.map::<f32>("x").await?, &expected, "fused")?;
    }
    let queue = &bench.native;
    let (draws, out) = (random.uniform::<f32>(queue, [7, 1001]), queue.zeros::<f32>(7010)?);
    for place in [out.slice(3..)?.view([7, 1001])?, out.slice(..7007)?.view([1001, 7])?.transpose()]
    {
        draws.clone().write_to(&place)?;
        ensure_same(&place.to_host().await?, &expected, "in a place")?;
    }
    let mut plan = Random::new(0).uniform::<f32>(queue, [7010]).prepare(&out)?;
    plan.set_constant("seed", 5u64)?;
    plan.run()?;
    ensure_same(&out.download().await?[..7007], &expected, "a plan's seed")?;
    let [first, second] = [1, 2].map(|seed| Random::new(seed).uniform::<f32>(queue, [7010]));
    let mut plan = first.map::<f32>("x - y").input("y", second).prepare(&out)?;
    ensure_error!(plan.set_constant("seed", 5u64), Error::InvalidConstant { .. });
    ensure!(
        random.stream(1).stream(0) != random.stream(2).stream(0),
        "streams of streams are equal"
    );

    // Any tuning stores so many four at a time. Only new memory has room for all of the last four.
    let many = iota((1 << 18) + 1, |n| random.uniform_at(n.into()));
    let (draws, out) =
        (random.uniform::<f32>(queue, [many.len() as u64]), queue.zeros::<f32>(1 << 19)?);
    ensure_same(&draws.clone().await?, &many, "many")?;
    draws.write_to(&out.slice(..many.len() as u64)?)?;
    ensure_same(
        &out.slice(..=many.len() as u64)?.download().await?,
        &[many, vec![0.0]].concat(),
        "many in a place",
    )?;

    let cut = |bits: i32| {
        Vec::from_iter(expected.iter().map(|x| (x * 2f32.powi(bits)).floor() / 2f32.powi(bits)))
    };
    let halves = random.uniform::<f16>(queue, [7007]).await?;
    ensure_same(&Vec::from_iter(halves.iter().map(|x| x.to_f32())), &cut(11), "f16")?;
    let halves = random.uniform::<bf16>(queue, [7007]).await?;
    ensure_same(&Vec::from_iter(halves.iter().map(|x| x.to_f32())), &cut(8), "bf16")?;
    let double = |n: u32| {
        let low = random.block(u64::from(n / 4) | 1 << 62)[n as usize % 4];
        ((u64::from(random.word(n.into())) << 32 | u64::from(low)) >> 11) as f64
            / (1u64 << 53) as f64
    };
    ensure_same(&random.uniform::<f64>(&bench.portable, [99]).await?, &iota(99, double), "f64")
}

async fn integers_fill_their_range_evenly(bench: &Bench) -> Checked {
    let (queue, random) = (&bench.portable, Random::new(9));
    let small = random.integers(queue, -3..4i8, [7001]).await?;
    ensure_frequencies(
        &tally(8, small.iter().map(|&x| (x + 3) as usize)),
        &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0],
    )?;
    let coins = random.integers::<bool>(queue, .., [7001]).await?;
    ensure_frequencies(&tally(2, coins.iter().map(|&x| x.into())), &[1.0; 2])?;

    let (least, len) = (-(3 << 61), 3u128 << 62);
    let scaled = |n: u32| (below(random, n.into(), len, 3) as i128 + i128::from(least)) as i64;
    let large = random.integers::<i64>(&bench.native, least..-least, [99]).await?;
    ensure_same(&large, &iota(99, scaled), "i64")?;
    let narrow = random.integers::<i64>(&bench.native, least..least + (1 << 32), [99]).await?;
    let scaled = |n: u32| below(random, n.into(), 1 << 32, 2) as i64 + least;
    ensure_same(&narrow, &iota(99, scaled), "i64 from a narrow range")?;
    ensure_eq!(*random.integers(queue, 5..=5i8, [2]).await?, [5, 5]);
    ensure_error!(random.integers(queue, 5..5i8, [0]).await, Error::InvalidArgument { .. });
    Ok(())
}

async fn normals_have_their_moments(bench: &Bench) -> Checked {
    let (random, len) = (Random::new(2).stream(1), 200_001);
    let all = random.normal(&bench.native, [len]).await?;
    // The moments of a normal, and the variances of its powers.
    for (power, moment, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)]
    {
        let found = all.iter().map(|&x| f64::from(x).powi(power)).sum::<f64>() / len as f64;
        ensure!(
            (found - moment).abs() < 5.0 * (variance / len as f64).sqrt(),
            "moment {power} is {found}"
        );
    }
    let neighbours = all.windows(2).map(|pair| f64::from(pair[0] * pair[1])).sum::<f64>();
    ensure!(
        neighbours.abs() < 5.0 * (len as f64).sqrt(),
        "neighbours' products sum to {neighbours}"
    );
    let own = Expression::<u64>::iota(&bench.native, [500])
        .map(gpu!(|n: u64| random.normal_at(n)))
        .await?;
    for (n, (&stored, &own)) in (0..).zip(all.iter().zip(own.iter())) {
        let host = random.normal_at(n);
        ensure!(
            (stored - host).abs().max((own - host).abs()) < 3e-3,
            "{stored} and {own} for {host}"
        );
    }
    Ok(())
}

async fn permutations_are_even(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for len in [0, 1, 2, 1000, 65_537] {
        let order = Random::new(len).permutation::<u32>(queue, [len]);
        ensure_same(&order.sort().await?, &iota(len as u32, |n| n), "sorted")?;
    }
    let order = Random::new(1).permutation::<u32>(queue, [256, 256]).await?;
    let by_place = order.iter().enumerate().map(|(n, &x)| n / 8192 * 8 + x as usize / 8192);
    ensure_frequencies(&tally(64, by_place), &[1.0; 64])?;
    let by_gap = order.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]) as usize % 64);
    ensure_frequencies(&tally(64, by_gap), &[1.0; 64])?;

    let mut orders = Vec::new();
    for stream in 0..240 {
        let order = Random::new(1).stream(stream).permutation::<u32>(queue, [3]).await?;
        orders.push(2 * order[0] as usize + usize::from(order[1] > order[2]));
    }
    ensure_frequencies(&tally(6, orders), &[1.0; 6])
}

async fn samples_follow_their_weights(bench: &Bench) -> Checked {
    let (queue, random, shares) =
        (&bench.portable, Random::new(3), [0.0, 3.0, 0.0, 0.5, 8.0, 1.0, -0.0]);
    // No sum overflows, and the smallest floats count.
    let rows = [1.0, 4e37, 1e-42].map(|scale: f64| shares.map(|share: f64| (share * scale) as f32));
    let weights = queue.upload(rows.as_flattened())?.view([3, 7])?;
    let drawn = weights.sample(random).draws(4000).indices::<u32>().await?;
    ensure_eq!(drawn.shape(), [3, 4000]);
    for row in drawn.chunks(4000) {
        ensure_frequencies(&tally(7, row.iter().map(|&x| x as usize)), &shares.map(f64::abs))?;
    }
    let elsewhere = bench.native.upload(rows.as_flattened())?.view([3, 7])?;
    ensure_same(
        &elsewhere.sample(random).draws(4000).indices::<u32>().await?,
        &drawn,
        "another queue",
    )?;

    let columns = weights
        .transpose()
        .sample(random)
        .axis(0)
        .draws(2)
        .mask(queue.upload(&iota(7, |n| n == 3))?.view([7, 1])?);
    let columns = columns.await?;
    ensure_eq!((columns.shape(), &*columns), (&[2, 3][..], &[3; 6][..]));
    let line = queue.upload(&[0.0, 2e-300, -1e-60, 7.0])?;
    ensure_eq!(*line.first(&queue.upload(&[2u32])?)?.sample(random).draws(9).await?, [1; 9]);
    line.write(&[1e200, 3e200, 0.0, 1e100])?;
    let drawn = line.first(&queue.upload(&[4u32])?)?.sample(random).draws(4000).await?;
    ensure_frequencies(&tally(4, drawn.iter().map(|&x| x as usize)), &[1.0, 3.0, 0.0, 0.0])?;
    Ok(())
}

async fn samples_have_the_bits_of_the_manual(bench: &Bench) -> Checked {
    let random = Random::new(11).stream(2);
    // Some are zero, and the others span more than 32 bits.
    let weight = |n: u32| {
        (scrambled(n) % 1000).saturating_sub(300) as f32
            / 7.0
            / (1u64 << (scrambled(!n) % 40)) as f32
    };
    // Blocks of both sizes, whole and cut; a walk with no search; and rows or columns that take several bindings.
    let shapes = [
        ([1, 1000, 1], 7),
        ([3, 128, 1], 90),
        ([70, 21, 1], 1),
        ([2, 333, 9], 3),
        ([9, 500, 1], 2),
    ];
    for limits in [Limits::Native, Limits::Portable, Limits::Cramped] {
        for ([outer, len, inner], draws) in shapes {
            let (queue, host) = (bench.queue(limits), iota(outer * len * inner, weight));
            let weights = queue.upload(&host)?.view([outer, len, inner].map(u64::from))?;
            let mut expected = vec![0; (outer * draws * inner) as usize];
            for (a, c) in (0..outer * inner).map(|line| (line / inner, line % inner)) {
                let row = iota(len, |b| f64::from(host[((a * len + b) * inner + c) as usize]));
                let indices = (0..draws).map(|b| u64::from((a * draws + b) * inner + c));
                let found = drawn(random, &row, indices.clone());
                indices
                    .zip(found)
                    .for_each(|(index, own)| expected[index as usize] = u64::from(own));
            }
            let found = weights.sample(random).axis(1).draws(draws.into()).await?;
            ensure_same(&found, &expected, &format!("{:?} on {limits:?}", weights.shape()))?;
        }
    }
    let (queue, host) = (&bench.portable, iota(300, |n| f64::from(weight(n)) * 1.1e200));
    let (out, keeps) = (queue.zeros::<u32>(50)?, queue.upload(&iota(300, |n| n % 3 > 0))?);
    let call = queue.upload(&host)?.sample(Random::new(0)).draws(50).mask(&keeps);
    let mut plan = call.indices::<u32>().prepare(&out)?;
    plan.set_constant("seed", 5u64)?;
    plan.run()?;
    let kept = iota(300, |n| if n % 3 > 0 { host[n as usize] } else { 0.0 });
    ensure_same(&out.download().await?, &drawn(Random::new(5), &kept, 0..50), "a plan of f64")
}

async fn samples_refuse_bad_weights(bench: &Bench) -> Checked {
    let (queue, random) = (&bench.portable, Random::new(3));
    for bad in [-1.0, f32::INFINITY, f32::NAN] {
        let weights = queue.upload(&[1.0, 0.0, 0.0, bad])?.view([2, 2])?;
        ensure_error!(
            weights.take_along(weights.sample(random), 1).await,
            Error::InvalidWeight { position: 3 }
        );
    }
    let weights = queue.upload(&[1.0f32, 0.0, 0.0, 0.0])?.view([2, 2])?;
    ensure_error!(weights.sample(random).await, Error::ZeroWeights { row: 1 });
    ensure_error!(weights.sample(random).draws(0).await, Error::ZeroWeights { row: 1 });
    ensure_eq!(weights.slice(0, ..0)?.sample(random).await?.shape(), [0, 1]);
    ensure_eq!(*weights.first(&queue.upload(&[1u32])?)?.sample(random).await?, [0]);
    ensure_error!(weights.slice(1, ..0)?.sample(random).await, Error::InvalidArgument { .. });
    ensure_error!(weights.sample(random).axis(2).await, Error::InvalidAxis { .. });
    Ok(())
}
