// The first pass over segments. Think of a path that visits each element and, after a segment's
// last element, a marker for its end. That path is cut into equal tiles. Invocation n searches the
// offsets for the segment in which tile n starts, and writes it to `table`. All invocations also
// check the offsets. Segments past a length on the device get no marker, so no later pass visits them.
//
// Uses: lib/offsets, lib/path, lib/bisection, stubs/length, stubs/segments, stubs/faults

const GROUP_SIZE: u32 = 256;
// Whether the data has a length on the device.
const HAS_LENGTH: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    offsets: Offsets,
    path: Path,
    // The length of all the data.
    data_len: vec2<u32>,
    // The position of the window's first offset, among all offsets.
    first_offset: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> table: array<u32>;

fn check(n: u32) {
    var data_len = wycl_u64(wycl_params.data_len.x, wycl_params.data_len.y);
    if HAS_LENGTH { data_len = wycl_u64(device_length(), 0u); }
    check_offset(n, wycl_params.first_offset + n, data_len);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    let invocation = group * GROUP_SIZE + local;
    let segments = min(wycl_params.path.segments, max(segment_count(), wycl_params.first_offset) - wycl_params.first_offset);

    // Find the first segment whose marker is not before the tile.
    if invocation <= wycl_params.path.tiles {
        let start = invocation * wycl_params.path.tile_len;
        var span = Span(0u, min(segments, start));
        while is_open(span) { span = halved(span, marker(middle_of(span)) < start); }
        table[wycl_params.path.table_start + invocation] = span.low;
    }

    // Each offset is checked once, with the first window of the data.
    if wycl_u64_equal(window_start(), wycl_u64()) {
        for (var n = invocation; n <= segments; n += wycl_params.grid.groups * GROUP_SIZE) {
            check(n);
        }
    }
}
