//! Many plans, checks and outputs. `wycl-bench growth` times the same.

use wycl::prelude::*;
use wycl::wgpu31::{self, Layout, wgpu};
use wycl::{Error, Result};
use wycl_runtime::internal::wgpu31::handles;

fn adopted() -> Result<Queue> {
    let opened = Queue::new().wait()?;
    wgpu31::adopt(handles(&opened).0, handles(&opened).1)
}

/// Each plan adds to the sum of the one before, so the last one depends on all checks.
#[test]
fn thousands_of_checks_take_a_small_stack() -> Result<()> {
    const RUNS: usize = 12_000;
    let queue = adopted()?;
    let (sums, counts) = (queue.zeros::<u32>(2)?, queue.upload(&[1u32, 2])?);
    let plan = |from: u64, to: u64, count: u64| {
        let earlier = sums.slice(from..=from)?.first(&counts.slice(count..=count)?)?;
        earlier.reduce(WrappingSum.init(1)).prepare(sums.slice(to..=to)?)
    };
    let (there, back, too_long) = (plan(0, 1, 0)?, plan(1, 0, 0)?, plan(0, 1, 1)?);
    let work = move || {
        let mut plans = [&there, &back].repeat(RUNS / 2);
        queue.run(plans.iter().copied())?.wait()?;
        assert_eq!(sums.download().wait()?, [RUNS as u32, RUNS as u32 - 1]);

        plans[100] = &too_long;
        let mut encoder = handles(&queue).0.create_command_encoder(&Default::default());
        queue.join(plans.into_iter().take(2000))?.record(&mut encoder)?;
        handles(&queue).1.submit([encoder.finish()]);
        assert_eq!(sums.slice(..1)?.download().wait(), Err(Error::LengthPastCapacity));
        Ok(())
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap()
}

#[test]
fn errors_outlast_any_number_of_wrappers() -> Result<()> {
    let queue = adopted()?;
    let (usage, label) = (wgpu::BufferUsages::STORAGE, None);
    let described = wgpu::BufferDescriptor { label, size: 4, usage, mapped_at_creation: false };
    let theirs: Vec<_> = (0..200).map(|_| handles(&queue).0.create_buffer(&described)).collect();
    let wrap = |buffer| wgpu31::wrap::<u32>(&queue, buffer, Layout::new(1));
    let bad = queue.upload(&[1u32])?.reduce(Max).by_key(&queue.upload(&[5u32])?, 1);
    theirs.iter().try_for_each(|buffer| bad.clone().write_to(wrap(buffer)?).map(drop))?;
    for buffer in &theirs {
        assert_eq!(wrap(buffer)?.download().wait(), Err(Error::InvalidKey { position: 0 }));
        wrap(buffer)?.fill(3)?;
        assert_eq!(wrap(buffer)?.download().wait()?, [3]);
    }
    Ok(())
}
