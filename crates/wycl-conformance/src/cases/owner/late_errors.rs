//! Errors that the device finds. They follow its order, and stick to the memory.

use wycl::prelude::*;
use wycl::{Error, Plan};

use super::handles;
use super::version::{self, Layout, wgpu};
use crate::harness::{Bench, Checked};

cases!(
    stick_until_overwritten,
    follow_recorded_plans,
    follow_plans_in_one_run,
    follow_a_recorded_selection,
    belong_to_the_memory,
    go_with_a_buffer_that_is_handed_out,
    stay_past_a_length,
    stay_where_other_places_are_written,
    keep_to_their_column,
    stay_until_a_recorded_fill_is_submitted,
    reach_a_reader_that_was_recorded_first
);

const GOOD: [u32; 3] = [0, 5, 9];
const BAD: [u32; 3] = [0, 9999, 4];

fn adopted(bench: &Bench) -> wycl::Result<Queue> {
    let (device, their_queue) = handles(&bench.native);
    version::adopt(device, their_queue)
}

/// Records `plans`, and returns what submits them.
fn recorded<'a>(queue: &'a Queue, plans: &[&Plan]) -> wycl::Result<impl FnOnce() + use<'a>> {
    let mut encoder = handles(queue).0.create_command_encoder(&Default::default());
    plans.iter().try_for_each(|plan| plan.record(&mut encoder))?;
    Ok(move || _ = handles(queue).1.submit([encoder.finish()]))
}

async fn stick_until_overwritten(bench: &Bench) -> Checked {
    for queue in [&bench.native, &adopted(bench)?] {
        let (x, offsets, all) =
            (queue.upload(&[1u32; 9])?, queue.upload(&BAD)?, queue.zeros::<u64>(3)?);
        let sums = all.slice(..2)?;
        let plan = x.reduce(Sum).segments(&offsets).prepare(&sums)?;
        let event = plan.run()?;
        let derived = sums.reduce(Sum).to_device()?;
        ensure_error!(event.await, Error::InvalidOffsets { position: 1, .. });
        sums.slice(..1)?.fill(0)?;
        let mut untouched = [7; 3];
        ensure_error!(
            all.download_into(&mut untouched).await,
            Error::InvalidOffsets { position: 1, .. }
        );
        ensure_eq!((untouched, all.slice(2..)?.download().await?), ([7; 3], vec![0]));

        offsets.write(&GOOD)?;
        plan.run()?;
        ensure_eq!(all.download().await?, [5, 4, 0]);
        ensure_error!(derived.download().await, Error::InvalidOffsets { position: 1, .. });
    }
    Ok(())
}

async fn follow_recorded_plans(bench: &Bench) -> Checked {
    let queue = &adopted(bench)?;
    let (x, offsets) = (queue.upload(&[1u32; 9])?, queue.upload(&BAD)?);
    let (sums, total) = (queue.zeros::<u64>(2)?, queue.zeros::<u64>(1)?);
    let plan = x.reduce(Sum).segments(&offsets).prepare(&sums)?;
    let later = sums.reduce(Sum).prepare(&total)?;

    let objects = queue.usage().objects_created;
    let submit = recorded(queue, &[&plan, &later])?;
    ensure_eq!(queue.usage().objects_created, objects);
    ensure_eq!((sums.download().await?, total.download().await?), (vec![0; 2], vec![0]));
    sums.fill(1)?;
    submit();
    ensure_error!(sums.download().await, Error::InvalidOffsets { position: 1, .. });

    // What was computed from bad sums stays bad, whatever becomes of those.
    offsets.write(&GOOD)?;
    let submit = recorded(queue, &[&plan])?;
    ensure_error!(sums.download().await, Error::InvalidOffsets { position: 1, .. });
    submit();
    ensure_eq!(sums.download().await?, [5, 4]);
    ensure_error!(total.download().await, Error::InvalidOffsets { position: 1, .. });
    recorded(queue, &[&later])?();
    ensure_eq!(total.download().await?, [9]);

    // The offsets count as they are when the plan runs.
    let submit = recorded(queue, &[&plan])?;
    offsets.write(&BAD)?;
    submit();
    let derived = sums.reduce(Max).to_device()?;
    sums.fill(2)?;
    ensure_eq!(sums.download().await?, [2; 2]);
    ensure_error!(derived.download().await, Error::InvalidOffsets { position: 1, .. });
    Ok(())
}

async fn follow_plans_in_one_run(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, offsets, sums) =
        (queue.upload(&[1u32; 9])?, queue.upload(&BAD)?, queue.zeros::<u64>(2)?);
    let plan = x.reduce(Sum).segments(&offsets).prepare(&sums)?;
    let mend = queue.upload(&GOOD)?.view([3, 1])?.reduce(Max).axes([1]).prepare(&offsets)?;
    ensure_error!(
        queue.run([&plan, &mend, &plan])?.await,
        Error::InvalidOffsets { position: 1, .. }
    );
    ensure_eq!(sums.download().await?, [5, 4]);
    Ok(())
}

async fn belong_to_the_memory(bench: &Bench) -> Checked {
    let queue = &adopted(bench)?;
    let theirs = handles(queue).0.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 64,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let own = queue.zeros::<u32>(16)?;
    let sums = queue.upload(&[1u32; 9])?.reduce(WrappingSum).segments(&queue.upload(&BAD)?);
    for buffer in [&theirs, version::buffer(&own)?.0] {
        for layout in [Layout::new(2).offset(8), Layout::new(2).offset(4).stride(12)] {
            let whole = || version::wrap::<u32>(queue, buffer, Layout::new(16));
            sums.clone().write_to(version::wrap(queue, buffer, layout)?)?;
            ensure_error!(whole()?.download().await, Error::InvalidOffsets { position: 1, .. });
            version::wrap::<u32>(queue, buffer, layout)?.write(&[0, 0])?;
            ensure_eq!(whole()?.download().await?, [0; 16]);
        }
    }
    Ok(())
}

async fn go_with_a_buffer_that_is_handed_out(bench: &Bench) -> Checked {
    let queue = &adopted(bench)?;
    let sums = queue.upload(&[1u32; 9])?.reduce(WrappingSum).segments(&queue.upload(&BAD)?);
    let theirs = version::buffer(&sums.to_device()?.as_buffer()?)?.0.clone();
    let again = version::wrap::<u32>(queue, &theirs, Layout::new(2))?;
    ensure_error!(again.download().await, Error::InvalidOffsets { position: 1, .. });
    Ok(())
}

async fn follow_a_recorded_selection(bench: &Bench) -> Checked {
    let queue = &adopted(bench)?;
    let (x, draw, total) =
        (queue.upload(&[1u32, 2, 3, 4, 5])?, queue.upload(&[6u32, 0, 0, 0])?, queue.zeros(1)?);
    let kept = queue.zeros::<u32>(3)?.first(&draw.slice(1..2)?)?;
    let mut select = x.select(x.map::<bool>("x > limit").constant("limit", 0u32)).prepare(&kept)?;
    let sum = kept.reduce(Sum).prepare(&total)?;
    recorded(queue, &[&select, &sum])?();
    ensure_error!(total.download().await, Error::LengthPastCapacity);

    select.set_constant("limit", 3u32)?;
    recorded(queue, &[&select, &sum])?();
    ensure_eq!((total.download().await?, draw.download().await?), (vec![9], vec![6, 2, 0, 0]));
    Ok(())
}

const BAD_KEY: Error = Error::InvalidKey { position: 1 };

/// A call that fails, and has `groups` results.
fn by_bad_key(queue: &Queue, groups: u64) -> wycl::Result<wycl::KeyedReduction<u32, u32>> {
    Ok(queue.upload(&[1u32; 2])?.reduce(WrappingSum).by_key(&queue.upload(&[0u32, 99])?, groups))
}

async fn stay_past_a_length(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out) = (queue.upload(&[4u32, 3, 2, 1])?, queue.zeros::<u32>(4)?);
    let count = queue.upload(&[2u32])?;
    let (some, written) = (x.first(&count)?, out.first(&count)?);
    let writes: [(&dyn Fn() -> wycl::Result<wycl::Event>, _); 5] = [
        (&|| some.map::<u32>("x").write_to(&out), [4, 3]),
        (&|| some.scan(WrappingSum).write_to(&out), [4, 7]),
        (&|| some.sort().write_to(&out), [3, 4]),
        (&|| x.select("x > 2u").write_to(&written), [4, 3]),
        (&|| x.view([4, 1])?.first(&count)?.reduce(Max).axes([1]).write_to(&out), [4, 3]),
    ];
    for (write, expected) in writes {
        by_bad_key(queue, 4)?.write_to(&out)?;
        write()?.await?;
        ensure_eq!(out.download().await, Err(BAD_KEY));
        ensure_eq!(out.slice(2..3)?.download().await, Err(BAD_KEY));
        ensure_eq!(out.slice(..2)?.download().await?, expected);
        ensure_eq!(written.reduce(WrappingSum).await?, expected[0] + expected[1]);
        ensure_eq!(out.first(&queue.upload(&[3])?)?.reduce(WrappingSum).await, Err(BAD_KEY));
    }
    Ok(())
}

async fn stay_where_other_places_are_written(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.native, bench.native.zeros::<u32>(7)?);
    // Both have four of the places from 0 to 6.
    let (even, pairs) = (out.view_strided(0, [4], [2])?, out.view_strided(0, [2, 2], [5, 1])?);
    by_bad_key(queue, 4)?.write_to(&even)?;
    Expression::<u32>::iota(queue, [2, 2]).write_to(&pairs)?;
    ensure_eq!(even.download().await.err(), Some(BAD_KEY));
    ensure_eq!(pairs.download().await?.as_slice(), [0, 1, 2, 3]);
    Ok(())
}

async fn keep_to_their_column(bench: &Bench) -> Checked {
    let (queue, all) = (&bench.native, bench.native.upload(&[1u32, 2, 3, 4, 5, 6])?);
    let [left, right] = [all.view_strided(0, [3], [2])?, all.view_strided(1, [3], [2])?];
    by_bad_key(queue, 3)?.write_to(&left)?;
    ensure_eq!(right.download().await?.as_slice(), [2, 4, 6]);
    ensure_eq!(right.reduce(Max).await?, 6);
    ensure_eq!(right.sort().descending().values(&right).await?.as_slice(), [6, 4, 2]);
    ensure_eq!(left.reduce(Max).await, Err(BAD_KEY));
    right.map::<u32>("x").write_to(&left)?;
    ensure_eq!(all.download().await?, [2, 2, 4, 4, 6, 6]);
    Ok(())
}

async fn stay_until_a_recorded_fill_is_submitted(bench: &Bench) -> Checked {
    let queue = &adopted(bench)?;
    let out = queue.zeros::<u32>(2)?;
    let fill = out.prepare_fill(7)?;
    by_bad_key(queue, 2)?.write_to(&out)?;
    drop(recorded(queue, &[&fill])?);
    let submit = recorded(queue, &[&fill])?;
    ensure_eq!(out.download().await, Err(BAD_KEY));
    submit();
    ensure_eq!(out.download().await?, [7; 2]);
    Ok(())
}

async fn reach_a_reader_that_was_recorded_first(bench: &Bench) -> Checked {
    let queue = &adopted(bench)?;
    let (sums, total) = (queue.zeros::<u32>(2)?, queue.zeros::<u32>(1)?);
    let reader = sums.reduce(Max).prepare(&total)?;
    let read = recorded(queue, &[&reader])?;
    recorded(queue, &[&by_bad_key(queue, 2)?.prepare(&sums)?])?();
    read();
    ensure_eq!(total.download().await, Err(BAD_KEY));

    // The same after an ordinary call, and the other way round.
    sums.fill(3)?;
    let [first, second] = [recorded(queue, &[&reader])?, recorded(queue, &[&reader])?];
    by_bad_key(queue, 2)?.write_to(&sums)?;
    first();
    ensure_eq!(total.download().await, Err(BAD_KEY));
    sums.fill(4)?;
    second();
    ensure_eq!(total.download().await?, [4]);
    Ok(())
}
