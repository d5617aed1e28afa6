// Copies elements between any byte offsets and strides. An invocation owns one word of the
// destination, so stores of single bytes cannot race.

const GROUP_SIZE: u32 = 256;

struct wycl_Params {
    grid: wycl_Grid,
    // In bytes: where the first element lies on each side, and how far apart the elements are.
    source_start: u32,
    source_stride: u32,
    destination_start: u32,
    destination_stride: u32,
    element_bytes: u32,
    elements: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> source: array<u32>;
@group(0) @binding(3) var<storage, read_write> destination: array<u32>;

fn source_byte(address: u32) -> u32 {
    return (source[address >> 2u] >> ((address & 3u) * 8u)) & 0xffu;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) group: vec3<u32>) {
    let start = wycl_params.destination_start;
    let word = start / 4u + wycl_private_group(group) * GROUP_SIZE + local;
    var mask = 0u;
    var bits = 0u;
    for (var byte = 0u; byte < 4u; byte++) {
        let address = word * 4u + byte;
        let element = (address - start) / wycl_params.destination_stride;
        let within = (address - start) % wycl_params.destination_stride;
        if address >= start && element < wycl_params.elements && within < wycl_params.element_bytes {
            mask |= 0xffu << (byte * 8u);
            bits |= source_byte(wycl_params.source_start + element * wycl_params.source_stride + within) << (byte * 8u);
        }
    }
    if mask == 0xffffffffu {
        destination[word] = bits;
    } else if mask != 0u {
        destination[word] = (destination[word] & ~mask) | bits;
    }
}
