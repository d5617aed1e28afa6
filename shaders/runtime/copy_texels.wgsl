// Copies a stretch of a texture's texels to a buffer, one for each invocation.
//
// Uses: stubs/copy_texels

const GROUP_SIZE: u32 = 256;
const ELEMENT_BYTES: u32 = 4;

struct wycl_Params {
    grid: wycl_Grid,
    // The byte address of the first element on each side.
    source_start: u32,
    destination_start: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> destination: array<DestinationWord>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let n = group * GROUP_SIZE + local;
    if group >= wycl_params.grid.groups || n >= wycl_params.count { return; }
    store(wycl_params.destination_start + n * ELEMENT_BYTES, load(wycl_params.source_start + n * ELEMENT_BYTES));
}
