//! `y += a * x`, as a SYCL command group.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
    let y = queue.upload(&[10.0f32, 20.0, 30.0])?;

    let a = 2.0;
    queue.submit(|h| {
        let (x, mut y) = (h.reader(&x), h.writer(&y));
        h.parallel_for([y.len()], gpu!(|i: usize| y[i] += a * x[i]))
    })?;

    let y = y.download().wait()?;
    println!("{y:?}");
    assert_eq!(y, [12.0, 24.0, 36.0]);
    Ok(())
}
