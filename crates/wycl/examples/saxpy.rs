//! `y += a * x`, as a SYCL command group.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
    let y = queue.upload(&[10.0f32, 20.0, 30.0])?;

    queue.submit(|h| {
        h.read("x", &x);
        h.read_write("y", &y);
        h.constant("a", 2.0f32);
        h.parallel_for([y.len()], "y[id.x] += a * x[id.x];")
    })?;

    let y = y.download().wait()?;
    println!("{y:?}");
    assert_eq!(y, [12.0, 24.0, 36.0]);
    Ok(())
}
