// Puts each element of a source of pairs at the place that it comes with. An invocation has one pair. A dispatch
// has one window of the output, and skips the places outside that.
//
// Uses: lib/cursor, lib/lines, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/placed

const GROUP_SIZE: u32 = 256;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    // The window's first place and its length, and then that place's byte address and the stride.
    first_place: u32,
    places: u32,
    start: u32,
    stride: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let line = line_at(0u);
    let tag = line.begin + group_of(id) * GROUP_SIZE + local;
    if tag >= line.end { return; }

    let pair = element_within(line, tag);
    let place = place_in(pair) - wycl_params.first_place;
    if place < wycl_params.places { put(wycl_params.start + place * wycl_params.stride, pair); }
}
