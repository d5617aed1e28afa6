// Copies elements between any byte offsets and strides. An invocation owns one word of the
// destination, so stores of single bytes cannot race.
//
// Prelude: GROUP_SIZE, `source`, `destination`.

fn source_byte(address: u32) -> u32 {
    return (source[address >> 2u] >> ((address & 3u) * 8u)) & 0xffu;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) group: vec3<u32>) {
    let word = wycl_params.to / 4u + wycl_private_group(group) * GROUP_SIZE + local;
    var mask = 0u;
    var bits = 0u;
    for (var byte = 0u; byte < 4u; byte++) {
        let address = word * 4u + byte;
        let element = (address - wycl_params.to) / wycl_params.to_stride;
        let within = (address - wycl_params.to) % wycl_params.to_stride;
        if address >= wycl_params.to && element < wycl_params.count && within < wycl_params.size {
            mask |= 0xffu << (byte * 8u);
            bits |= source_byte(wycl_params.start + element * wycl_params.stride + within) << (byte * 8u);
        }
    }
    if mask == 0xffffffffu {
        destination[word] = bits;
    } else if mask != 0u {
        destination[word] = (destination[word] & ~mask) | bits;
    }
}
