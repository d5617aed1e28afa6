//! Programs as SYCL programmers write them, with their kernels in Rust. Each is checked on the host, which calls the same
//! functions as the kernel does.

mod black_scholes;
mod histogram;
mod matrix_product;
mod n_body;
mod reductions;
mod search;
mod stencil;

use wycl::Queue;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    n_body::run(&queue)?;
    stencil::run(&queue)?;
    matrix_product::run(&queue)?;
    histogram::run(&queue)?;
    search::run(&queue)?;
    black_scholes::run(&queue)?;
    reductions::run(&queue)
}

/// Numbers from 0 to 1, which are the same in each run.
fn drawn(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32()).collect()
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "expected {expected}, found {found}"
    );
}
