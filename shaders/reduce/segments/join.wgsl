// Finishes the first segment that ends in each tile. The source is the tiles' partials, two
// each, of which a segment's are adjacent.

var<private> first_tile: u32;

fn has_marker(tile: u32) -> bool { return first_segment(tile) < first_segment(tile + 1u); }

fn open_range(item: u32) -> vec2<u32> {
    let tile = first_tile + item;
    let segment = first_segment(tile);
    if !has_marker(tile) { return vec2(0u); }
    if segment == 0u { return vec2(0u, 2u * tile + 1u); }
    let opened_in = min(marker(segment - 1u) / wycl_params.tile_len, tile);
    return vec2(2u * opened_in + 1u, 2u * tile + 1u);
}

fn emit(item: u32, acc: op_Acc) {
    if has_marker(first_tile + item) { deliver(first_segment(first_tile + item), acc); }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.groups { return; }
    first_tile = group * GROUP_SIZE;
    fold_ranges(local, min(GROUP_SIZE, wycl_params.tiles - first_tile));
}
