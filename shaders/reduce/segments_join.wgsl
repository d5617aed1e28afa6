// The pass after `segments_tiles.wgsl`. It writes the result of the first segment that ends in each
// tile, which may have begun many tiles before. The source is the tiles' partials, two each, of which a
// segment's are adjacent.
//
// A workgroup has GROUP_SIZE tiles as its items. `fold_ranges` gives an item with few partials to
// one invocation, and one with more to a team whose lanes take them in turn.
//
// Uses: lib/cursor, lib/runs, lib/tree, lib/offsets, lib/path, lib/ranges, stubs/operator, stubs/source, stubs/length, stubs/store, stubs/carry, stubs/faults

const GROUP_SIZE: u32 = 256;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    offsets: Offsets,
    path: Path,
    // Where `table` holds the accumulator from the window before, and the one for the next.
    carried_in: u32,
    carried_out: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> table: array<u32>;
@group(0) @binding(4) var<storage, read_write> output: array<OutputWord>;

var<private> first_tile: u32;

fn has_marker(tile: u32) -> bool { return first_segment(tile) < first_segment(tile + 1u); }

// From the last partial of the tile where the segment began, to the first partial of this tile.
fn open_range(item: u32) -> vec2<u32> {
    let tile = first_tile + item;
    let segment = first_segment(tile);
    if !has_marker(tile) { return vec2(0u); }
    if segment == 0u { return vec2(0u, 2u * tile + 1u); }
    let opened_in = min(marker(segment - 1u) / wycl_params.path.tile_len, tile);
    return vec2(2u * opened_in + 1u, 2u * tile + 1u);
}

fn emit(item: u32, acc: op_Acc) {
    if has_marker(first_tile + item) { deliver(first_segment(first_tile + item), acc); }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    first_tile = group * GROUP_SIZE;
    fold_ranges(local, min(GROUP_SIZE, wycl_params.path.tiles - first_tile));
}
