// Finds where each group starts among sorted keys, with an invocation for each. The elements of several lines follow
// each other, and each line has one segment more than there are groups, for the elements that are left out.
//
// Uses: lib/bisection, stubs/length

const GROUP_SIZE: u32 = 256;
// Whether a length on the device says how many keys there are.
const HAS_LENGTH: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    first_group: u32,
    // The room for keys, and the segments of a line.
    len: u32,
    segments_each: u32,
    lines: u32,
    // From one key to the next.
    key_words: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let n = (wycl_params.first_group + group) * GROUP_SIZE + local;
    if group >= wycl_params.grid.groups || n > wycl_params.lines * wycl_params.segments_each { return; }

    var span = Span(0u, wycl_params.len);
    if HAS_LENGTH { span.high = device_length(); }
    while is_open(span) { span = halved(span, keys[middle_of(span) * wycl_params.key_words] < n % wycl_params.segments_each); }
    offsets[n] = n / wycl_params.segments_each * wycl_params.len + span.low;
}
