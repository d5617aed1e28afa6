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
    const PLANS: u64 = 4000;
    let queue = adopted()?;
    let (sums, counts) = (queue.zeros::<u32>(PLANS + 1)?, queue.upload(&[1u32; PLANS as usize])?);
    let plan = |n: u64| {
        let earlier = sums.slice(n..=n)?.first(&counts.slice(n..=n)?)?;
        earlier.reduce(WrappingSum.init(1)).prepare(sums.slice(n + 1..=n + 1)?)
    };
    let plans = (0..PLANS).map(plan).collect::<Result<Vec<_>>>()?;
    let work = move || {
        queue.run(&plans)?.wait()?;
        assert_eq!(sums.download().wait()?, Vec::from_iter(0..=PLANS as u32));

        counts.slice(2999..3000)?.fill(2)?;
        let mut encoder = handles(&queue).0.create_command_encoder(&Default::default());
        queue.join(&plans)?.record(&mut encoder)?;
        handles(&queue).1.submit([encoder.finish()]);
        assert_eq!(sums.slice(..3000)?.download().wait()?, Vec::from_iter(0..3000));
        assert_eq!(sums.slice(PLANS..)?.download().wait(), Err(Error::LengthPastCapacity));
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
