// Checks segments' offsets, and copies them as words that lie within the data.
//
// Uses: lib/offsets, stubs/length, stubs/faults

const GROUP_SIZE: u32 = 256;
// Whether the data has a length on the device.
const HAS_LENGTH: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    offsets: Offsets,
    first_group: u32,
    count: u32,
    data_len: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> bounds: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let n = (wycl_params.first_group + group) * GROUP_SIZE + local;
    if group >= wycl_params.grid.groups || n >= wycl_params.count { return; }

    var data_len = wycl_params.data_len;
    if HAS_LENGTH { data_len = device_length(); }
    check_offset(n, n, wycl_u64(data_len, 0u));
    bounds[n] = min(offset_at(n).lo, data_len);
}
