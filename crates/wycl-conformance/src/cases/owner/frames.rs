//! Plans that change each frame, and plans of several calls.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Plan};

use super::handles;
use super::version::{self, wgpu};
use crate::cases::iota;
use crate::harness::{Bench, Checked};

cases!(
    each_run_keeps_its_constants,
    constants_of_every_kind,
    changing_constants_reuses_memory,
    joined_plans_match_plans_in_order,
    joined_plans_pass_on_late_errors,
    bad_constants
);

/// A plan that appends its constant `note` to `log`, whose first element counts the others.
fn appender(log: &Buffer<u32>) -> wycl::Result<Plan> {
    log.queue().prepare(|h| {
        h.read_write("notes", log);
        h.constant("note", 0u32);
        h.single_task("notes[0] += 1u; notes[notes[0]] = note;")
    })
}

fn record(plan: &Plan, encoder: &mut wgpu::CommandEncoder, in_pass: bool) -> wycl::Result<()> {
    match in_pass {
        true => plan.record(&mut encoder.begin_compute_pass(&Default::default())),
        false => plan.record(encoder),
    }
}

/// Encoders are submitted long after they are recorded, in any order, or never.
async fn each_run_keeps_its_constants(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let (queue, mut rng) = (version::adopt(device, their_queue)?, Rng::with_seed(15));
    let log = queue.zeros::<u32>(2000)?;
    let mut plans = vec![(appender(&log)?, 0); 3];
    let (mut waiting, mut expected) = (Vec::new(), Vec::new());
    for step in 1..1500 {
        let (plan, note) = &mut plans[rng.usize(..3)];
        if rng.u8(..8) > 0 {
            *note = step;
            plan.set_constant("note", step)?;
        }
        match rng.u8(..16) {
            0 => {
                plan.run()?;
                expected.push(*note);
            }
            1..4 => {
                let (mut encoder, before) =
                    (device.create_command_encoder(&Default::default()), queue.usage());
                record(plan, &mut encoder, rng.bool())?;
                ensure_eq!(queue.usage(), before);
                waiting.push((encoder.finish(), *note));
            }
            4 | 5 if !waiting.is_empty() => {
                let (commands, note) = waiting.swap_remove(rng.usize(..waiting.len()));
                if rng.u8(..4) > 0 {
                    their_queue.submit([commands]);
                    expected.push(note);
                }
            }
            6 if rng.u8(..16) == 0 => drop(log.download().await?),
            _ => {}
        }
    }
    // Runs that wait in a batch are as late as recorded ones.
    let (plan, _) = &mut plans[0];
    queue.batch(|| {
        for note in 0..700 {
            plan.set_constant("note", note)?;
            if note % 7 == 0 {
                plan.run()?;
                expected.push(note);
            }
        }
        Ok(())
    })?;
    drop(plans);
    for (commands, note) in waiting {
        their_queue.submit([commands]);
        expected.push(note);
    }
    let found = log.download().await?;
    ensure_eq!(found[1..][..found[0] as usize], expected);
    Ok(())
}

#[derive(Clone, Copy, Element)]
struct Window {
    is_open: bool,
    low: u16,
    high: u32,
}

/// Those of an expression, a map and an operator, in every pass and over segments.
async fn constants_of_every_kind(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let values = iota(9000, |n| n * 7 % 1000);
        let (x, totals) = (queue.upload(&values)?, queue.zeros::<u32>(3)?);
        let source = x
            .map::<u32>("x + start")
            .constant("start", 1u32)
            .map::<u32>("select(0u, x, window.is_open && window.low <= x && x < window.high)")
            .constant("window", Window { is_open: false, low: 0, high: 0 });
        let operator = Custom::<u32>::new("scaled sum")
            .constant("scale", 1u8)
            .combine("a + b")
            .identity("0u")
            .seed("init")
            .finish("scale * acc + start")
            .constant("start", 1u32)
            .commutative()
            .init(5u32);
        let whole = source.reduce(operator.clone()).prepare(totals.slice(..1)?)?;
        let parts = source.reduce(operator).segments_from_host(&[0u32, 100, 9000]);
        let mut plan = queue.join([&whole, &parts.prepare(totals.slice(1..)?)?])?;
        let compiled = queue.usage().pipelines_compiled;

        for (start, low, high, scale) in [(20, 100, 900, 3u8), (7, 0, 50, 200)] {
            plan.set_constant("start", start)?;
            plan.set_constant("window", Window { is_open: true, low, high })?;
            plan.set_constant("scale", scale)?;
            plan.run()?;
            let total = |values: &[u32]| {
                let shifted = values.iter().map(|value| value + start);
                let sum: u32 = shifted.filter(|value| (low.into()..high).contains(value)).sum();
                u32::from(scale) * (5 + sum) + start
            };
            let expected = [&values[..], &values[..100], &values[100..]].map(total);
            ensure_eq!(totals.download().await?, expected);
        }
        ensure_eq!(queue.usage().pipelines_compiled, compiled);
        whole.run()?;
        ensure_eq!(totals.download().await?[0], 6);
    }
    Ok(())
}

async fn changing_constants_reuses_memory(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let queue = version::adopt(device, their_queue)?;
    let log = queue.zeros::<u32>(64)?;
    let (mut append, clear) = (appender(&log)?, log.prepare_fill(0)?);
    let mut settled = 0;
    for frame in 0..40 {
        let mut encoder = device.create_command_encoder(&Default::default());
        clear.record(&mut encoder)?;
        let notes = iota(30, |n| 100 * frame + n);
        for &note in &notes {
            append.set_constant("note", note)?;
            append.record(&mut encoder)?;
        }
        their_queue.submit([encoder.finish()]);
        ensure_eq!(log.download().await?[1..=30], notes);
        if frame == 9 {
            settled = queue.usage().objects_created;
        }
    }
    ensure_eq!(queue.usage().objects_created, settled);
    Ok(())
}

async fn joined_plans_match_plans_in_order(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let (queue, mut rng) = (version::adopt(device, their_queue)?, Rng::with_seed(16));
    for trial in 0..12 {
        let mut model: Vec<_> = (0..4).map(|n| iota(300, |k| k * k + n)).collect();
        let buffers: Vec<_> =
            model.iter().map(|values| queue.upload(values)).collect::<Result<_, _>>()?;
        let (mut plans, mut changes) = (Vec::new(), Vec::<Box<dyn Fn(&mut [Vec<u32>])>>::new());
        for _ in 0..trial {
            let (from, to, start, len) =
                (rng.usize(..4), rng.usize(..4), rng.usize(..100), rng.usize(1..200));
            let (value, part) =
                (rng.u32(..), buffers[to].slice(start as u64..(start + len) as u64)?);
            let source = buffers[from].slice(..len as u64)?;
            let kind = rng.u8(..3);
            plans.push(match kind {
                0 => part.prepare_fill(value)?,
                1 => part.prepare_copy_from(&source)?,
                _ => source.reduce(WrappingSum).prepare(part.slice(..1)?)?,
            });
            changes.push(Box::new(move |model| {
                let source = model[from][..len].to_vec();
                match kind {
                    0 => model[to][start..][..len].fill(value),
                    1 => model[to][start..][..len].copy_from_slice(&source),
                    _ => model[to][start] = source.into_iter().fold(0, u32::wrapping_add),
                }
            }));
        }
        let (front, back) = plans.split_at(trial / 2);
        let joined = queue.join([&queue.join(front)?, &queue.join(back)?])?;
        ensure_eq!(
            queue.join([&joined, &joined])?.scratch_bytes(),
            plans.iter().map(Plan::scratch_bytes).sum::<u64>()
        );

        joined.run()?;
        let mut encoder = device.create_command_encoder(&Default::default());
        record(&joined, &mut encoder, false)?;
        record(&joined, &mut encoder, true)?;
        their_queue.submit([encoder.finish()]);
        changes.iter().cycle().take(3 * trial).for_each(|change| change(&mut model));
        for (buffer, expected) in buffers.iter().zip(&model) {
            ensure_eq!(buffer.download().await?, *expected);
        }
    }
    ensure_error!(queue.join([&bench.native.zeros(1)?.prepare_fill(1u32)?]), Error::WrongDevice);
    ensure_error!(
        queue.zeros::<u8>(2)?.prepare_copy_from(&queue.zeros(3)?),
        Error::InvalidShape { .. }
    );
    Ok(())
}

async fn joined_plans_pass_on_late_errors(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let queue = version::adopt(device, their_queue)?;
    let (x, offsets) = (queue.upload(&[1.0f32, 2.0, 4.0, 8.0])?, queue.zeros::<u32>(3)?);
    let (sums, copy, other) = (queue.zeros(2)?, queue.zeros(2)?, queue.zeros(1)?);
    let frame = queue.join([
        &x.reduce(Sum).segments(&offsets).prepare(&sums)?,
        &copy.prepare_copy_from(&sums)?,
        &sums.prepare_fill(0.0)?,
        &x.reduce(Sum).prepare(&other)?,
    ])?;
    for (middle, in_pass) in [(9, true), (1, true), (9, false), (1, false)] {
        offsets.write(&[0, middle, 4])?;
        let mut encoder = device.create_command_encoder(&Default::default());
        record(&frame, &mut encoder, in_pass)?;
        their_queue.submit([encoder.finish()]);
        if middle == 9 {
            ensure_error!(copy.download().await, Error::InvalidOffsets { position: 1, .. });
        } else {
            ensure_eq!(copy.download().await?, [1.0, 14.0]);
        }
        ensure_eq!((sums.download().await?, other.download().await?), (vec![0.0; 2], vec![15.0]));
    }
    Ok(())
}

async fn bad_constants(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (log, spread) = (queue.zeros::<u32>(4)?, queue.zeros::<f32>(1)?);
    let mut append = appender(&log)?;
    append.set_constant("note", 7u32)?;
    ensure_error!(append.set_constant("notes", 1u32), Error::InvalidConstant { cause, .. } if cause.contains("`note`"));
    ensure_error!(append.set_constant("note", 1i32), Error::InvalidConstant { cause, .. } if cause.contains("u32") && cause.contains("i32"));

    let scaled = log.map::<f32>("f32(x) * note").constant("note", 1.0f32);
    let mut both = queue.join([&append, &scaled.reduce(Variance::default()).prepare(&spread)?])?;
    ensure_error!(both.set_constant("note", 9u32), Error::InvalidConstant { .. });
    ensure_error!(both.set_constant("ddof", 1u64), Error::InvalidConstant { cause, .. } if !cause.contains("ddof"));
    ensure_error!(log.prepare_fill(1)?.set_constant("value", 2u32), Error::InvalidConstant { .. });
    let no_rows = log.view([4, 1])?.slice(0, ..0)?.map::<u32>("x * scale").constant("scale", 1u32);
    let mut idle = no_rows.reduce(WrappingSum).axes([1]).prepare(log.slice(..0)?)?;
    idle.set_constant("scale", 2u32)?;
    queue.run([&idle, &both])?;
    ensure_eq!(log.download().await?, [1, 7, 0, 0]);
    Ok(())
}
