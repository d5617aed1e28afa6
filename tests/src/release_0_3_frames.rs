//! A program that prepares its plans in the background, and gives memory back. Never edit it once it is released.

use wycl::prelude::*;
use wycl::{Plan, Preparing, Result};

#[test]
fn plans_come_later_and_memory_goes_back() -> Result<()> {
    let queue = Queue::new().wait()?;
    queue.set_idle_limit(1 << 20);
    let (depths, nearest) = (queue.upload(&[4.0f32, 2.0, 7.0])?, queue.zeros::<f32>(1)?);
    let output = nearest.clone();
    let least: Preparing =
        queue.prepare_in_background(move |_| depths.reduce(Min).prepare(&output));
    let output = nearest.clone();
    let fills: Preparing<Vec<Plan>> = queue.prepare_in_background(move |queue: &Queue| {
        Ok(vec![queue.join([&output.prepare_fill(9.0)?])?])
    });
    while !least.is_ready() {
        std::thread::yield_now();
    }
    queue.run(&pollster::block_on(fills.into_future())?)?;
    assert_eq!(nearest.download().wait()?, [9.0]);
    least.wait()?.run()?;
    assert_eq!(nearest.download().wait()?, [2.0]);
    queue.trim()?;
    assert_eq!(queue.usage().pooled_bytes, 0);
    Ok(())
}
