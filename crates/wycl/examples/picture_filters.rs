//! Removes specks from a colour picture with a median filter, and halves it with a max-pool.

use wycl::prelude::*;

const HEIGHT: u64 = 60;
const WIDTH: u64 = 80;

/// A bright band on a dark ground.
fn colour(row: u64) -> [u8; 3] {
    if (21..40).contains(&row) { [200, 150, 90] } else { [10, 20, 30] }
}

fn main() -> wycl::Result<()> {
    let mut pixels: Vec<_> = (0..HEIGHT * WIDTH).map(|n| colour(n / WIDTH)).collect();
    for (n, pixel) in pixels.iter_mut().enumerate().step_by(23) {
        // Beside the band's edges, a speck would move the median.
        if (n as u64 / WIDTH + 1) % 20 > 2 {
            *pixel = [255; 3];
        }
    }
    let picture = Queue::new().wait()?.upload(pixels.as_flattened())?.view([HEIGHT, WIDTH, 3])?;

    let clean = picture.quantile_element(0.5).window([3, 3]).axes([0, 1]).padding(1);
    let half = clean.reduce(Max).window([2, 2]).axes([0, 1]).step(2).wait()?;

    assert_eq!(half.shape(), [HEIGHT / 2, WIDTH / 2, 3]);
    for (n, pixel) in (0..).zip(half.chunks(3)) {
        assert_eq!(pixel, colour(n / (WIDTH / 2) * 2 + 1));
    }
    println!("the picture is clean, and has the shape {:?}", half.shape());
    Ok(())
}
