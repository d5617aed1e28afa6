// The range of a user's kernel, which the host gives or the device holds.

const DIMENSIONS: u32 = 3;
const READS_RANGE: bool = true;
// Whether a range on the device has its fastest dimension last, as for a kernel in Rust.
const IS_REVERSED: bool = false;

// The place of unit `n` in a box of that `size`, with no more divisions than it takes.
fn coordinates(n: u32, size: vec3<u32>) -> vec3<u32> {
    var id = vec3(n, 0u, 0u);
    if DIMENSIONS > 1u {
        id.y = n / size.x;
        id.x -= id.y * size.x;
    }
    if DIMENSIONS > 2u {
        id.z = id.y / size.y;
        id.y -= id.z * size.y;
    }
    return id;
}

fn length_on_device(dimension: u32) -> u32 {
    return range_words[range_start() + select(dimension, DIMENSIONS - 1u - dimension, IS_REVERSED)];
}

fn range_on_device() -> vec3<u32> {
    var range = vec3(length_on_device(0u), 1u, 1u);
    if DIMENSIONS > 1u { range.y = length_on_device(1u); }
    if DIMENSIONS > 2u { range.z = length_on_device(2u); }
    return range;
}

// The range on the device, cut to the host's.
fn read_range(local: u32, group: u32) -> vec3<u32> {
    let range = range_on_device();
    if (local | group) == 0u && any(range > wycl_params.range) { wycl_private_report_long_length(0u); }
    return min(range, wycl_params.range);
}
