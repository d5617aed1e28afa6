// Gives each value the number of its bin among those of all lines, so that weights can be summed by that key. An
// invocation has one value.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/soft_float, lib/numbers, lib/edges, stubs/operator, stubs/source, stubs/length, stubs/lines

const GROUP_SIZE: u32 = 256;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    edges: Edges,
    // A table, as `address_in` takes it.
    found: vec3<u32>,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
@group(0) @binding(3) var<storage, read> edges: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let item = group_of(id) * GROUP_SIZE + local;
    let line = line_at(item / wycl_params.lines.len);
    let tag = line.begin + item % wycl_params.lines.len;
    if tag >= line.end { return; }

    begin_guessing();
    let element = element_within(line, tag);
    let bin = bin_of(bits_of(element));
    let key = select(NO_BIN, line.number * wycl_params.edges.bins + bin, bin != NO_BIN && is_kept(element));
    output[address_in(wycl_params.found, line, tag) / 4u] = key;
}
