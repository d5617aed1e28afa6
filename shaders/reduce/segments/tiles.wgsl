// A workgroup folds one tile. Its items are the segments whose markers it holds, and last the
// segment that goes on. The first and the last leave partials for the joining pass.
//
// Prelude: PARTIAL_BYTES, `store_partial`.

struct Tile { number: u32, first_segment: u32, markers: u32, begin: u32, end: u32 }

var<private> tile: Tile;

fn open_range(item: u32) -> vec2<u32> {
    let segment = min(tile.first_segment + item, wycl_params.segments);
    index_base = wycl_u64_sub(window_start(), offset_at(segment));
    let begin = clamp(clipped_offset(segment), tile.begin, tile.end);
    return vec2(begin, clamp(clipped_offset(min(segment + 1u, wycl_params.segments)), begin, tile.end));
}

fn emit(item: u32, acc: op_Acc) {
    if item == 0u || item >= tile.markers {
        store_partial((2u * tile.number + u32(item >= tile.markers)) * PARTIAL_BYTES, acc);
    } else {
        deliver(tile.first_segment + item, acc);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let number = wycl_private_group(id);
    if number >= wycl_params.groups { return; }

    // The clamps matter only for bad offsets, whose work must still be bounded.
    let first = first_segment(number);
    let next = clamp(first_segment(number + 1u), first, first + wycl_params.tile_len);
    let begin = min(number * wycl_params.tile_len - first, wycl_params.elements);
    let end = clamp((number + 1u) * wycl_params.tile_len - next, begin, wycl_params.elements);
    tile = Tile(number, first, next - first, begin, end);

    if next == first && local == 0u { store_partial(2u * number * PARTIAL_BYTES, op_identity()); }
    fold_ranges(local, tile.markers + 1u);
}
