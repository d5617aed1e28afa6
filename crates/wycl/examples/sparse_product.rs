//! A CSR matrix times a vector: a fused source, summed over segments.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    // 1 0 2
    // 0 0 0
    // 3 4 5
    let values = queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0])?;
    let columns = queue.upload(&[0u32, 2, 0, 1, 2])?;
    let row_offsets = queue.upload(&[0u32, 2, 2, 5])?;
    let x = queue.upload(&[1.0f32, 10.0, 100.0])?;

    let terms =
        values.zip(&columns).map(gpu!(|(value, column): (f32, u32)| value * x[column as usize]));
    let y = terms.reduce(Sum).segments(&row_offsets).wait()?;
    println!("{:?}", y.as_slice());
    assert_eq!(y.as_slice(), [201.0, 0.0, 543.0]);
    Ok(())
}
