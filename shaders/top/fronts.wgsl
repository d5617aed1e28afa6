// Takes the first tags of each segment, from candidates that are sorted by segment and then by key. An
// invocation writes one tag, or none where its segment has too few.
//
// Uses: lib/bisection

const GROUP_SIZE: u32 = 256;
// As in `lib/lines.wgsl`.
const NO_TAG = 0xffffffffu;

struct wycl_Params {
    grid: wycl_Grid,
    first_group: u32,
    candidates: u32,
    segments: u32,
    wanted: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// For each candidate, one more than the number of its segment.
@group(0) @binding(2) var<storage, read> owners: array<u32>;
@group(0) @binding(3) var<storage, read> tags: array<u32>;
@group(0) @binding(4) var<storage, read_write> chosen: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let item = (wycl_params.first_group + group) * GROUP_SIZE + local;
    let owner = item / wycl_params.wanted + 1u;
    if group >= wycl_params.grid.groups || owner > wycl_params.segments { return; }

    var span = Span(0u, wycl_params.candidates);
    while is_open(span) { span = halved(span, owners[middle_of(span)] < owner); }
    let place = span.low + item % wycl_params.wanted;
    var tag = NO_TAG;
    if place < wycl_params.candidates && owners[place] == owner { tag = tags[place]; }
    chosen[item] = tag;
}
