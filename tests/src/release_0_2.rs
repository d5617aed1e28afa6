//! A program that uses what the second release added to the API.

use wycl::prelude::*;
use wycl::{Download, Result};

#[test]
fn batches_and_downloads() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, mut values) = (queue.zeros::<f32>(3)?, [0.0; 3]);
    let answer: u8 = queue.batch(|| x.fill(2.0).map(|_| 42))?;
    let download: Download<'_> = x.download_into(&mut values);
    download.wait()?;
    assert_eq!((answer, values), (42, [2.0; 3]));

    x.fill(3.0)?;
    pollster::block_on(x.download_into(&mut values))?;
    assert_eq!(values, [3.0; 3]);
    Ok(())
}
