//! An image's mean and standard deviation by channel, straight from its bytes.

use wycl::prelude::*;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let pixels: Vec<u8> =
        (0..480).flat_map(|y| (0..512).flat_map(move |x| [x as u8, (y / 2) as u8, 200])).collect();
    let image = queue.upload(&pixels)?.view([480, 512, 3])?;

    let channels = image.reduce((Mean, StandardDeviation)).axes([0, 1]).wait()?.into_vec();
    for (name, (mean, deviation)) in ["red", "green", "blue"].iter().zip(&channels) {
        println!("{name}: {mean} ± {deviation}");
    }
    assert_eq!((channels[0].0, channels[1].0, channels[2]), (127.5, 119.5, (200.0, 0.0)));
    Ok(())
}
