//! A product of matrices, which do not commute, and so are folded in order.

use wycl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Matrix {
    top: [u32; 2],
    bottom: [u32; 2],
}

#[wycl::device]
impl std::ops::Mul for Matrix {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let row = |[x, y]: [u32; 2]| [0, 1].map(|n| x * other.top[n] + y * other.bottom[n]);
        Self { top: row(self.top), bottom: row(self.bottom) }
    }
}

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;

    // The continued fraction [3; 7, 15, 1] of π.
    let terms =
        queue.upload(&[3, 7, 15, 1].map(|term| Matrix { top: [term, 1], bottom: [1, 0] }))?;
    let convergent = terms.reduce(gpu!(|a: Matrix, b: Matrix| a * b)).wait()?;
    println!("π ≈ {} / {}", convergent.top[0], convergent.bottom[0]);
    assert_eq!((convergent.top[0], convergent.bottom[0]), (355, 113));
    Ok(())
}
