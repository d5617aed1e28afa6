//! A ledger whose total has the same bits however its entries are shuffled.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    // Large transfers that cancel, among a thousand payments of a quarter.
    let transfer = |n: i32| 1.1f32.powi(n % 300);
    let mut entries: Vec<f32> = (0..1000).flat_map(|n| [transfer(n), 0.25, -transfer(n)]).collect();

    for seed in 0..3 {
        fastrand::Rng::with_seed(seed).shuffle(&mut entries);
        let ledger = queue.upload(&entries)?;
        let exact = ledger.reduce(ExactSum).wait()?;
        println!("exact {exact}, plain {}", ledger.reduce(Sum).wait()?);
        assert_eq!(exact, 250.0);
    }
    Ok(())
}
