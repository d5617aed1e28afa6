//! A summed-area table of an image, from which the sum of any rectangle takes four reads.

use wycl::prelude::*;

const HEIGHT: usize = 240;
const WIDTH: usize = 320;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let mut pixels = vec![0u8; HEIGHT * WIDTH];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    let image = queue.upload(&pixels)?.view([HEIGHT as u64, WIDTH as u64])?;

    // The sums of an image this small fit 32 bits.
    let table = image
        .map(gpu!(|pixel: u8| u32::from(pixel)))
        .scan(WrappingSum)
        .axis(1)
        .scan(WrappingSum)
        .axis(0)
        .wait()?;

    let up_to = |row: usize, column: usize| table[row * WIDTH + column];
    let found = up_to(199, 299) + up_to(49, 99) - up_to(49, 299) - up_to(199, 99);
    let rectangle = pixels.chunks(WIDTH).take(200).skip(50).flat_map(|row| &row[100..300]);
    println!("rows 50 to 199 and columns 100 to 299 add up to {found}");
    assert_eq!(found, rectangle.map(|&pixel| u32::from(pixel)).sum::<u32>());
    Ok(())
}
