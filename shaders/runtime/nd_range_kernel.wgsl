// Runs a user's kernel in workgroups of the user's size. A dispatch takes one box of those workgroups.
//
// Uses: stubs/user

const LOCAL_X: u32 = 8;
const LOCAL_Y: u32 = 8;
const LOCAL_Z: u32 = 1;

struct wycl_Params {
    grid: wycl_Grid,
    // The whole range, in items.
    range: vec3<u32>,
    // The box, in workgroups.
    origin: vec3<u32>,
    size: vec3<u32>,
    // The workgroups of the boxes before this one.
    first_group: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;

@compute @workgroup_size(LOCAL_X, LOCAL_Y, LOCAL_Z)
fn wycl_main(
    @builtin(local_invocation_id) local_id: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) grid_id: vec3<u32>,
) {
    let group = wycl_private_group(grid_id);
    if group >= wycl_params.grid.groups { return; }
    let size = wycl_params.size;
    let group_id = wycl_params.origin + vec3(group % size.x, group / size.x % size.y, group / size.x / size.y);
    let id = group_id * vec3(LOCAL_X, LOCAL_Y, LOCAL_Z) + local_id;

    let range = wycl_params.range;
    let row = wycl_u64_add(wycl_u64_mul(wycl_u64(id.z, 0u), wycl_u64(range.y, 0u)), wycl_u64(id.y, 0u));
    wycl_private_item = wycl_u64_add(wycl_u64_mul(row, wycl_u64(range.x, 0u)), wycl_u64(id.x, 0u));

    begin(local);
    wycl_private_run_nd_item(id, local_id, local, group_id);
    end(local, wycl_params.first_group + group);
}
