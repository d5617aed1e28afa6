//! A product of matrices, which do not commute, and so are folded in order.

use wycl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Matrix {
    top: [u32; 2],
    bottom: [u32; 2],
}

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let product = Custom::<Matrix>::binary(
        "Matrix(a.top.x * b.top + a.top.y * b.bottom, a.bottom.x * b.top + a.bottom.y * b.bottom)",
    );

    // The continued fraction [3; 7, 15, 1] of π.
    let terms =
        queue.upload(&[3, 7, 15, 1].map(|term| Matrix { top: [term, 1], bottom: [1, 0] }))?;
    let convergent = terms.reduce(product).wait()?;
    println!("π ≈ {} / {}", convergent.top[0], convergent.bottom[0]);
    assert_eq!((convergent.top[0], convergent.bottom[0]), (355, 113));
    Ok(())
}
