//! A histogram of an image's brightness, which each workgroup counts by local atomics first.

use wycl::NdItem;
use wycl::prelude::*;

use crate::drawn;

const BINS: usize = 32;

#[wycl::device]
fn bin_of([red, green, blue]: [u8; 3]) -> usize {
    let brightness = (54 * u32::from(red) + 183 * u32::from(green) + 19 * u32::from(blue)) >> 8;
    brightness as usize * BINS / 256
}

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    let bytes = Vec::from_iter(drawn(6, 3 * 10_000).iter().map(|share| (256.0 * share) as u8));
    let host = bytes.as_chunks::<3>().0;
    let (pixels, histogram) = (queue.upload(host)?, queue.zeros::<u32>(BINS as u64)?);

    queue.submit(|h| {
        let (pixels, histogram) = (h.reader(&pixels), h.atomic_accessor(&histogram));
        let counts = h.local_atomic_accessor::<u32>([BINS as u32]);
        h.parallel_for_nd_range(
            [8 * 64],
            [64],
            gpu!(|item: NdItem<1>| {
                let local = item.local_id(0);
                if local < BINS {
                    counts[local].store(0);
                }
                item.group().barrier();
                for i in (item.global_id(0)..pixels.len()).step_by(item.global_range(0)) {
                    counts[bin_of(pixels[i])].fetch_add(1);
                }
                item.group().barrier();
                if local < BINS {
                    histogram[local].fetch_add(counts[local].load());
                }
            }),
        )
    })?;

    let mut expected = [0; BINS];
    host.iter().for_each(|&pixel| expected[bin_of(pixel)] += 1);
    assert_eq!(histogram.download().wait()?, expected);
    println!("the darkest bins hold {:?}", &expected[..6]);
    Ok(())
}
