// Copies or fills memory that starts and ends on multiples of 16 bytes. An invocation moves two
// vectors, a workgroup's width apart.
//
// Uses: stubs/copy_vectors

const GROUP_SIZE: u32 = 256;
// A fill reads the constants in place of `source`. They hold one vector.
const FILLS: bool = false;

struct wycl_Params {
    grid: wycl_Grid,
    // In bytes: where the memory starts on each side, and where it ends.
    source_start: u32,
    destination_start: u32,
    destination_end: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> destination: array<vec4<u32>>;

fn source_vector(n: u32) -> vec4<u32> {
    if FILLS { return wycl_constants[0]; } else { return source[wycl_params.source_start / 16u + n]; }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let first = wycl_params.destination_start / 16u;
    let last = wycl_params.destination_end / 16u - first - 1u;
    let n = 2u * wycl_private_group(id) * GROUP_SIZE + local;
    let front = source_vector(min(n, last));
    let back = source_vector(min(n + GROUP_SIZE, last));
    if n <= last { destination[first + n] = front; }
    if n + GROUP_SIZE <= last { destination[first + n + GROUP_SIZE] = back; }
}
