// Runs a user's kernel once for each item of a range. A dispatch takes one box of that range.
//
// Uses: lib/range, stubs/user, stubs/faults

const GROUP_SIZE: u32 = 256;
// Whether an invocation has several items, which makes up for work at the end of a workgroup.
const HAS_ROUNDS: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    // The whole range and the box, in items.
    range: vec3<u32>,
    origin: vec3<u32>,
    size: vec3<u32>,
    items: u32,
    // The items and the workgroups of the boxes before this one.
    first_item: vec2<u32>,
    first_group: u32,
    // The items of one invocation.
    rounds: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;

fn visit(item: u32, size: vec3<u32>) {
    let first = wycl_u64(wycl_params.first_item.x, wycl_params.first_item.y);
    wycl_private_item = wycl_u64_add(first, wycl_u64_from_u32(item));
    wycl_private_run_item(wycl_params.origin + coordinates(item, size));
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin(local);

    // An invocation's items lie a group's width apart; four at a time keep their loads in flight.
    let group_items = GROUP_SIZE * select(1u, wycl_params.rounds, HAS_ROUNDS);
    var item = group * group_items + local;
    let limit = min((group + 1u) * group_items, wycl_params.items);
    let size = wycl_params.size;
    if READS_RANGE {
        // There is one box, and the workgroups take turns at what there is of it.
        let range = read_range(local, group);
        for (var n = group * GROUP_SIZE + local; n < range.x * range.y * range.z; n += wycl_params.grid.groups * GROUP_SIZE) {
            visit(n, range);
        }
    } else if HAS_ROUNDS {
        for (; item + 3u * GROUP_SIZE < limit; item += 4u * GROUP_SIZE) {
            visit(item, size);
            visit(item + GROUP_SIZE, size);
            visit(item + 2u * GROUP_SIZE, size);
            visit(item + 3u * GROUP_SIZE, size);
        }
        for (; item < limit; item += GROUP_SIZE) { visit(item, size); }
    } else if item < limit {
        visit(item, size);
    }

    end(local, wycl_params.first_group + group);
}
