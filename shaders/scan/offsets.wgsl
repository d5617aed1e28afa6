// Prepares the scan of a line within segments. Invocation n counts the offsets whose heads lie before
// tile n, and writes that to `table`. All invocations may also check the offsets.
//
// Uses: lib/head_offsets, stubs/length

const GROUP_SIZE: u32 = 256;
// Whether the data has a length on the device.
const HAS_LENGTH: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    offsets: Offsets,
    heads: Heads,
    // The length of all the data.
    data_len: vec2<u32>,
    tiles: u32,
    // The offsets to check: all or none.
    checked: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> table: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    let first = group * GROUP_SIZE + local;
    let invocations = wycl_params.grid.groups * GROUP_SIZE;

    let heads = wycl_params.heads;
    for (var tile = first; tile <= wycl_params.tiles; tile += invocations) {
        let k = min(tile * heads.tile_len, heads.line_len);
        table[heads.table_start + tile] = first_offset_from(k, vec2(0u, heads.offset_count));
    }

    var data_len = wycl_u64(wycl_params.data_len.x, wycl_params.data_len.y);
    if HAS_LENGTH { data_len = wycl_u64(device_length(), 0u); }
    for (var n = first; n < wycl_params.checked; n += invocations) {
        check_offset(n, n, data_len);
    }
}
