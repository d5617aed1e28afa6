// The pass after `segments_partition.wgsl`. A workgroup folds one tile of the path, which visits each
// element and, after a segment's last element, a marker for its end.
//
// The tile's items are the segments whose markers it holds, and last the segment that goes on. The
// first item and the last may reach into other tiles, so they leave partials for
// `segments_join.wgsl`. The others are written as results, unless they go on in the next window,
// which is the next part of the data that fits a binding.
//
// `fold_ranges` gives item n to invocation n % GROUP_SIZE, which loads and writes it if it has up
// to 16 elements. A longer one goes to a team of 8 to GROUP_SIZE lanes. Those load its runs in
// turn, or in order one stretch each, and the first lane writes it.
//
// Uses: lib/cursor, lib/runs, lib/tree, lib/offsets, lib/path, lib/ranges, stubs/operator, stubs/source, stubs/length, stubs/store, stubs/carry, stubs/faults

const GROUP_SIZE: u32 = 256;
const PARTIAL_BYTES: u32 = 4;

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
// Two for each tile. In this kernel, `store_partial` writes here.
@group(0) @binding(5) var<storage, read_write> partials: array<u32>;

struct Tile { number: u32, first_segment: u32, markers: u32, begin: u32, end: u32 }

var<private> tile: Tile;

// The elements of an item that lie in this tile. It also makes the operator's indices count from
// the start of the item's segment, which takes the place of `begin_walk`.
fn open_range(item: u32) -> vec2<u32> {
    let segment = min(tile.first_segment + item, wycl_params.path.segments);
    index_base = wycl_u64_sub(window_start(), offset_at(segment));
    let begin = clamp(clipped_offset(segment), tile.begin, tile.end);
    return vec2(begin, clamp(clipped_offset(min(segment + 1u, wycl_params.path.segments)), begin, tile.end));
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
    if number >= wycl_params.grid.groups { return; }

    // Find the tile's markers and elements. The clamps matter only for bad offsets, whose work must
    // still be bounded.
    let tile_len = wycl_params.path.tile_len;
    let first = first_segment(number);
    let next = clamp(first_segment(number + 1u), first, first + tile_len);
    let begin = min(number * tile_len - first, wycl_params.path.elements);
    let end = clamp((number + 1u) * tile_len - next, begin, wycl_params.path.elements);
    tile = Tile(number, first, next - first, begin, end);

    // A tile with no marker has only its last item.
    if next == first && local == 0u { store_partial(2u * number * PARTIAL_BYTES, op_identity()); }
    fold_ranges(local, tile.markers + 1u);
}
