//! A sum, an argmax, and three statistics from one pass over memory.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let wave: Vec<f32> =
        (0..1_000_000).map(|n| (n as f32 * 1e-6 * std::f32::consts::PI).sin()).collect();
    let x = queue.upload(&wave)?;

    let peak = x.reduce(ArgMax).wait()?;
    let (low, high, mean) = x.reduce((Min, Max, Mean)).wait()?;
    println!("on {}", queue.device());
    println!("sum {}", x.reduce(Sum).wait()?);
    println!("peak {} first at {:?}", peak.value(), peak.index());
    println!("from {low} to {high}, mean {mean}");
    assert!((mean - std::f32::consts::FRAC_2_PI).abs() < 1e-5);
    Ok(())
}
