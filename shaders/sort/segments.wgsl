// Says where tags lie among the segments, with an invocation for each. Sorted by key and then by segment, the
// elements of each segment are in order.
//
// Uses: lib/bounds, stubs/operator, stubs/length, stubs/lines

const GROUP_SIZE: u32 = 256;
// Whether a length on the device says how many tags there are.
const HAS_LENGTH: bool = true;
// Whether it gives a tag's place within its segment. Otherwise it gives the offsets up to the tag.
const GIVES_INDICES: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    first_group: u32,
    tag_count: u32,
    bound_count: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> tags: array<u32>;
@group(0) @binding(3) var<storage, read_write> found: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let n = (wycl_params.first_group + group) * GROUP_SIZE + local;
    var count = wycl_params.tag_count;
    if HAS_LENGTH { count = device_length(); }
    if group >= wycl_params.grid.groups || n >= count { return; }

    let before = bounds_up_to(tags[n], wycl_params.bound_count);
    if GIVES_INDICES {
        found[n] = tags[n] - select(0u, bound(max(before, 1u) - 1u), before > 0u);
    } else {
        found[n] = before;
    }
}
