// The entry point of a user's kernel over an `nd_range`.
//
// Uses: lib/nd_range, lib/range, stubs/user, stubs/faults

@compute @workgroup_size(LOCAL_X, LOCAL_Y, LOCAL_Z)
fn wycl_main(
    @builtin(local_invocation_id) local_id: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) grid_id: vec3<u32>,
) {
    let group = wycl_private_group(grid_id);
    if group < wycl_params.grid.groups { run_group(local_id, local, group); }
}
