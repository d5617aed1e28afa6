//! What a renderer's host pays for wycl, and whether the version of wgpu matters.

use std::time::Instant;

use anyhow::{Context, Result};
use wycl::Plan;
use wycl::prelude::*;
use wycl::wgpu31::{self, wgpu};
use wycl_runtime::internal::wgpu31::handles;
use wycl_runtime::internal::{block_on, wgpu30};

use crate::bare::Bare;
use crate::data::check_near;
use crate::report::Report;
use crate::timing::{calls, median, repeats};

const PLANS: usize = 10;
/// Enough for two passes, on each side.
const LEN: u64 = 1 << 17;
const FRAMES: usize = 400;

type Recorder<'a> = &'a mut dyn FnMut(&mut wgpu::CommandEncoder) -> wycl::Result<()>;

pub(crate) fn run(queue: &Queue, most_bytes: u64, report: &Report) -> Result<()> {
    recording(queue)?;
    versions(queue, most_bytes, report)
}

fn recording(opened: &Queue) -> Result<()> {
    let (device, their_queue) = handles(opened);
    let queue = wgpu31::adopt(device, their_queue)?;
    let (mut plans, mut bare, mut totals) = (Vec::new(), Vec::new(), Vec::new());
    for n in 0..PLANS {
        let (x, total) = (queue.upload(&vec![n as f32; LEN as usize])?, queue.zeros::<f32>(1)?);
        let scaled = x.map::<f32>("x * scale").constant("scale", 1.0f32);
        let source = if n == 0 { scaled.reduce(Sum) } else { x.reduce(Sum) };
        plans.push(source.prepare(&total)?);
        bare.push(Bare::sum(&x, 256, 32));
        totals.push(total);
    }
    let (joined, mut changing, mut scale) = (queue.join(&plans)?, queue.join(&plans)?, 1.0f32);
    let in_pass = |plans: &[Plan], encoder: &mut wgpu::CommandEncoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        plans.iter().try_for_each(|plan| plan.record(&mut pass))
    };
    let bare_passes = |each: usize, encoder: &mut wgpu::CommandEncoder| {
        for sums in bare.chunks(each) {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            sums.iter().for_each(|sum| sum.record(&mut pass));
        }
        Ok(())
    };
    // Each of ours has the number of its rival.
    let mut ways: [(&str, Option<usize>, Recorder<'_>); 6] = [
        ("bare wgpu, one pass", None, &mut |encoder| bare_passes(PLANS, encoder)),
        ("bare wgpu, a pass each", None, &mut |encoder| bare_passes(1, encoder)),
        ("joined", Some(0), &mut |encoder| joined.record(encoder)),
        ("into one pass", Some(0), &mut |encoder| in_pass(&plans, encoder)),
        ("one by one", Some(1), &mut |encoder| {
            plans.iter().try_for_each(|plan| plan.record(encoder))
        }),
        ("joined, with a new constant", Some(0), &mut |encoder| {
            scale += 1.0;
            changing.set_constant("scale", scale)?;
            changing.record(encoder)
        }),
    ];

    // wgpu does most of its work when an encoder is finished. The ways take turns.
    let mut seconds = vec![Vec::new(); ways.len()];
    for _ in 0..FRAMES {
        for ((_, _, record), seconds) in ways.iter_mut().zip(&mut seconds) {
            let start = Instant::now();
            let mut encoder = device.create_command_encoder(&Default::default());
            record(&mut encoder)?;
            let commands = encoder.finish();
            seconds.push(start.elapsed().as_secs_f64());
            their_queue.submit([commands]);
            device.poll(wgpu::PollType::wait_indefinitely())?;
        }
    }
    for (n, (total, bare)) in totals.iter().zip(&bare).enumerate() {
        check_near(total.download().wait()?[0], n as f64 * LEN as f64)?;
        check_near(bare.round_trip()?, n as f64 * LEN as f64)?;
    }
    let seconds: Vec<_> = seconds.into_iter().map(median).collect();
    for ((name, rival, _), own) in ways.iter().zip(&seconds) {
        let ratio = rival.map(|rival| format!("\t{} ×{:.3}", ways[rival].0, own / seconds[rival]));
        println!(
            "recording {PLANS} sums, {name}\t{:.1} µs{}",
            own * 1e6,
            ratio.unwrap_or_default()
        );
    }
    Ok(())
}

fn versions(on_31: &Queue, most_bytes: u64, report: &Report) -> Result<()> {
    let wanted = on_31.device();
    let mut devices = block_on(wgpu30::devices()).into_iter();
    let same = devices
        .find(|device| (device.name(), device.backend()) == (wanted.name(), wanted.backend()));
    let on_30 = &Queue::on(&same.context("wgpu 30 lacks this adapter")?).wait()?;
    for bytes in [most_bytes >> 8, most_bytes >> 4, most_bytes] {
        let values: Vec<_> = (0..bytes / 4).map(|n| (n % 1000) as f32).collect();
        let rate = |queue: &Queue| {
            let x = queue.upload(&values)?;
            check_near(x.reduce(Sum).wait()?, values.iter().copied().map(f64::from).sum())?;
            calls(queue, bytes, repeats(bytes), |_| x.reduce(Sum).to_device().map(drop))
        };
        let work = format!("sum of {} KiB on wgpu 30", bytes >> 10);
        report.line(&work, rate(on_30)?, &[("wgpu 31", rate(on_31)?)], "");
    }
    Ok(())
}
