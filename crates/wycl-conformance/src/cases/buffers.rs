//! Devices, buffers and events.

use std::fmt::Debug;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Device, Error, bf16, f16};

use crate::harness::{Bench, Checked, Failure};

cases!(
    transfers_at_any_offset,
    half_floats_round_trip_and_round,
    bad_requests,
    downloads_that_do_not_fit_the_program,
    device_selection,
    gpu_time
);

async fn transfers<T: Element + PartialEq + Debug>(
    queue: &Queue,
    value: impl Fn(u32) -> T,
) -> Checked {
    let mut rng = Rng::with_seed(1);
    let mut host: Vec<T> = (0..9001).map(&value).collect();
    let (buffer, other) = (queue.upload(&host)?, queue.zeros::<T>(9001)?);
    for round in 0..24 {
        let len = rng.usize(..[1, 4, 40, 9000][round % 4]);
        let (from, to) = (rng.usize(..=host.len() - len), rng.usize(..=host.len() - len));
        let part =
            |buffer: &Buffer<T>, start: usize| buffer.slice(start as u64..(start + len) as u64);
        match round % 3 {
            0 => {
                host[to..to + len].fill_with(|| value(rng.u32(..)));
                part(&buffer, to)?.write(&host[to..to + len])?
            }
            1 => {
                host[to..to + len].fill(value(round as u32));
                part(&buffer, to)?.fill(value(round as u32))?
            }
            _ => {
                host.copy_within(from..from + len, to);
                part(&buffer, to)?.copy_from(&part(&buffer, from)?)?
            }
        };
        part(&other, from)?.copy_from(&part(&buffer, to)?)?;
        ensure_eq!(part(&other, from)?.download().await?, host[to..to + len]);
        ensure!(buffer.download().await? == host, "round {round} changed a neighbour");
    }
    Ok(())
}

async fn transfers_at_any_offset(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        transfers(queue, |n| n as u8).await?;
        transfers(queue, |n| [n as i16, 1, (n >> 3) as i16]).await?;
        transfers(queue, |n| (n % 3 == 0, f64::from(n))).await?;
    }
    Ok(())
}

async fn half_floats_round_trip_and_round(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let all = queue.upload(&(0..=u16::MAX).map(f16::from_bits).collect::<Vec<_>>())?;
    let mut rng = Rng::with_seed(2);
    // Every other value has no low bits, and so is often halfway.
    let singles: Vec<_> =
        (0..1 << 16).map(|n| f32::from_bits(rng.u32(..) >> (n % 2 * 12) << (n % 2 * 12))).collect();
    let (input, output) = (queue.upload(&singles)?, queue.zeros::<(f32, f16, bf16)>(1 << 16)?);
    queue.submit(|h| {
        h.read("halves", &all);
        h.read("singles", &input);
        h.write("out", &output);
        h.parallel_for([1 << 16], "var v = out_load(id.x); v._0 = halves_load(id.x); v._1 = singles[id.x]; v._2 = v._1; out_store(id.x, v);")
    })?;
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    for ((bits, single), (widened, half, brain)) in
        (0..=u16::MAX).zip(singles).zip(output.download().await?)
    {
        ensure!(same(widened, f16::from_bits(bits).into()), "f16 {bits:#x} became {widened}");
        ensure!(same(half.into(), f16::from_f32(single).into()), "{single} became the f16 {half}");
        ensure!(
            same(brain.into(), bf16::from_f32(single).into()),
            "{single} became the bf16 {brain}"
        );
    }
    Ok(())
}

async fn bad_requests(bench: &Bench) -> Checked {
    let x = bench.cramped.upload(&[1u32, 2, 3])?;
    ensure_error!(x.slice(2..5), Error::OutOfRange { start: 2, end: 5, len: 3 });
    ensure_error!(x.slice(..=u64::MAX), Error::OutOfRange { .. });
    ensure_error!(x.write(&[1]), Error::InvalidShape { .. });
    ensure_error!(x.copy_from(&bench.native.zeros(3)?), Error::WrongDevice);
    ensure_error!(
        bench.cramped.zeros::<u32>(1 << 21),
        Error::LimitExceeded { requested: 0x80_0000, limit: 0x40_0000, .. }
    );
    ensure_error!(bench.native.zeros::<u64>(u64::MAX), Error::LimitExceeded { .. });
    ensure_eq!(x.download().await?, [1, 2, 3]);
    Ok(())
}

async fn downloads_that_do_not_fit_the_program(bench: &Bench) -> Checked {
    const ROOM: usize = 12 << 20;
    if !cfg!(target_family = "wasm") {
        return Err(Failure::Lacks("a browser"));
    }
    let ones = bench.native.zeros::<u8>(2 * ROOM as u64)?;
    ones.fill(1)?;
    // These bytes fit once, but not beside the values that are made of them.
    let most = ones.slice(..2 * ROOM as u64 / 3)?;
    let repeated = ones.slice(..1)?.view([1])?.broadcast([ones.len()])?;

    // Memory that is never written costs the machine nothing.
    let (room, mut ballast) = (vec![0u8; ROOM], Vec::with_capacity(4096));
    for len in [256 << 20, 1 << 20] {
        let mut block = Vec::<u8>::new();
        while block.try_reserve_exact(len).is_ok() {
            ballast.push(std::mem::take(&mut block));
        }
    }
    drop(std::hint::black_box(room));
    let outcomes = [
        ones.download().await.map(drop),
        most.download().await.map(drop),
        repeated.download().await.map(drop),
        most.map::<u8>("x + 1u").await.map(drop),
        most.scan(Max).await.map(drop),
        most.view([most.len(), 1])?.reduce(Max).axes([1]).await.map(drop),
    ];
    let few = ones.slice(..3)?.download().await;
    drop(std::hint::black_box(ballast));
    for outcome in outcomes {
        ensure_error!(outcome, Error::OutOfMemory);
    }
    ensure_eq!(few?, [1; 3]);
    ensure!(most.download().await?.iter().all(|&value| value == 1), "the download is wrong");
    Ok(())
}

async fn device_selection(bench: &Bench) -> Checked {
    if bench.native.device().backend() == "noop" {
        return Err(Failure::Lacks("a driver"));
    }
    let name = bench.native.device().to_string();
    ensure_eq!(Device::by_name(&name.to_uppercase()).await?.to_string(), name);
    ensure_error!(Device::by_name("no such card").await, Error::NoMatchingAdapter { available, .. } if available.contains(&name));
    let wanted = name.clone();
    ensure_eq!(
        Device::by_score(move |device| Some((device.to_string() == wanted).into()))
            .await?
            .to_string(),
        name
    );
    ensure_error!(Device::by_score(|_| None).await, Error::NoMatchingAdapter { .. });
    Ok(())
}

async fn gpu_time(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let plan = queue.zeros::<f32>(1 << 20)?.reduce(Sum).prepare(&queue.zeros(1)?)?;
    ensure_eq!(plan.run()?.gpu_time().await?, None);
    if !queue.capabilities().timestamps {
        return Err(Failure::Lacks("timestamps"));
    }
    queue.set_profiling(true);
    // Browsers round their timestamps to 0.1 ms, which this many kernels outlast on any GPU.
    let event = queue.run([&plan; 100]);
    queue.set_profiling(false);
    let time = event?.gpu_time().await?;
    ensure!(
        time.is_some_and(|time| !time.is_zero() && time.as_secs() < 60),
        "the GPU time is {time:?}"
    );
    Ok(())
}
