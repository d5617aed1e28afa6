//! A histogram by local atomics, and a sum by sub-groups. The comments give each line in SYCL.

use wycl::prelude::*;

const BINS: u32 = 64;

const HISTOGRAM: &str = "
    // if (lid < BINS) local[lid] = 0;
    if local_id.x < bins { local_store(local_id.x, 0u); }
    // group_barrier(item.get_group());
    workgroupBarrier();
    // for (size_t i = gid; i < n; i += item.get_global_range(0))
    for (var i = id.x; i < input_len(); i += group_range.x * local_range.x) {
        // local_atomic_ref(local[input[i] % BINS]).fetch_add(1);
        local_fetch_add(input_load(i) % bins, 1u);
    }
    // group_barrier(item.get_group());
    workgroupBarrier();
    // if (lid < BINS) global_atomic_ref(histogram[lid]).fetch_add(local[lid]);
    if local_id.x < bins { histogram_fetch_add(local_id.x, local_load(local_id.x)); }";

const SUM: &str = "
    // auto partial = reduce_over_group(item.get_sub_group(), input[gid], plus<>());
    let own = sub_group_sum(input_load(id.x));
    // if (item.get_sub_group().leader()) global_atomic_ref(*total).fetch_add(partial);
    if sub_group_local_id == 0u { total_fetch_add(0u, own); }";

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let bytes: Vec<u8> = (0..1u32 << 16).map(|n| (n.wrapping_mul(n) / 7) as u8).collect();
    let (input, histogram) = (queue.upload(&bytes)?, queue.zeros::<u32>(BINS.into())?);
    queue.submit(|h| {
        h.read("input", &input);
        h.atomic("histogram", &histogram);
        h.local_atomic::<u32>("local", BINS);
        h.constant("bins", BINS);
        h.parallel_for_nd_range([16 * 128], [128], HISTOGRAM)
    })?;
    let mut expected = [0; BINS as usize];
    bytes.iter().for_each(|&byte| expected[byte as usize % BINS as usize] += 1);
    assert_eq!(histogram.download().wait()?, expected);
    println!("the first bins hold {:?}", &expected[..8]);

    if !queue.capabilities().sub_groups {
        println!("this adapter has no sub-groups");
        return Ok(());
    }
    let total = queue.zeros::<u32>(1)?;
    queue.submit(|h| {
        h.read("input", &input);
        h.atomic("total", &total);
        h.reduce_over_sub_group::<u32>("sub_group_sum", WrappingSum);
        h.parallel_for_nd_range([input.len()], [128], SUM)
    })?;
    let total = total.download().wait()?[0];
    assert_eq!(total, bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    println!("the bytes add up to {total}");
    Ok(())
}
