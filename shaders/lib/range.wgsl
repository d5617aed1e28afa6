// The range of a user's kernel, which the host gives or the device holds.

const DIMENSIONS: u32 = 3;
const READS_RANGE: bool = true;

fn range_on_device() -> vec3<u32> {
    var range = vec3(range_words[range_start()], 1u, 1u);
    if DIMENSIONS > 1u { range.y = range_words[range_start() + 1u]; }
    if DIMENSIONS > 2u { range.z = range_words[range_start() + 2u]; }
    return range;
}

// The range on the device, cut to the host's.
fn read_range(local: u32, group: u32) -> vec3<u32> {
    let range = range_on_device();
    if (local | group) == 0u && any(range > wycl_params.range) { wycl_private_report_long_length(0u); }
    return min(range, wycl_params.range);
}
