// The entry point of a user's kernel over an `nd_range`, with sub-groups. Its workgroups have one
// dimension, which naga demands, and in which sub-groups follow each other in order.
//
// Uses: lib/nd_range, lib/range, stubs/user, stubs/faults

const GROUP_SIZE = LOCAL_X * LOCAL_Y * LOCAL_Z;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) grid_id: vec3<u32>,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) width: u32,
) {
    let group = wycl_private_group(grid_id);
    if group >= wycl_params.grid.groups { return; }
    let id = local / width;
    wycl_private_sub_group = wycl_SubGroup(id, (GROUP_SIZE + width - 1u) / width, lane, min(width, GROUP_SIZE - id * width), width);
    run_group(vec3(local % LOCAL_X, local / LOCAL_X % LOCAL_Y, local / (LOCAL_X * LOCAL_Y)), local, group);
}
