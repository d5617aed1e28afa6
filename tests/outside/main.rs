//! A new user's program. `check.sh` builds it outside the checkout.

use wycl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Span {
    low: f32,
    high: f32,
}

#[wycl::device]
impl Span {
    fn joined(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

fn main() -> wycl::Result<()> {
    let x = Queue::new().wait()?.upload(&[3.0f32, -1.0, 4.0, 9.0, 5.0])?;
    assert_eq!(x.reduce(Sum).wait()?, 20.0);
    let span = Custom::<f32, Span>::new("span")
        .lift("Span(value, value)")
        .combine(gpu!(|a: Span, b: Span| a.joined(b)));
    assert_eq!(x.reduce(span).wait()?, Span { low: -1.0, high: 9.0 });
    Ok(())
}
