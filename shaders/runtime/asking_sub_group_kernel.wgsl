// Takes the place of `sub_group_kernel.wgsl` on a device whose sub-groups may be neither full nor in order.
//
// Uses: lib/nd_range, lib/range, stubs/user, stubs/faults

const GROUP_SIZE = LOCAL_X * LOCAL_Y * LOCAL_Z;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) grid_id: vec3<u32>,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) width: u32,
    @builtin(subgroup_id) id: u32,
    @builtin(num_subgroups) count: u32,
) {
    let group = wycl_private_group(grid_id);
    if group >= wycl_params.grid.groups { return; }
    // lavapipe does not count a last one that is not full.
    let fewest = (GROUP_SIZE + width - 1u) / width;
    wycl_private_sub_group = wycl_SubGroup(id, max(count, fewest), lane, subgroupAdd(1u), width);
    run_group(vec3(local % LOCAL_X, local / LOCAL_X % LOCAL_Y, local / (LOCAL_X * LOCAL_Y)), local, group);
}
