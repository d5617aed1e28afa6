// Counts the values in each bin. A bin is a group, and its cell is one word.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/soft_float, lib/numbers, lib/edges, lib/cells, stubs/operator, stubs/source, stubs/length, stubs/lines

// Whether each value of a byte is a group in workgroup memory, and gets its bin only on the way out.
const COUNTS_BYTES: bool = true;
const NEEDS_OPENING: bool = false;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    cells: Cells,
    edges: Edges,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// It starts as zeros.
@group(0) @binding(2) var<storage, read_write> cells: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read> edges: array<u32>;

fn likely_group(element: op_Value) -> Likely {
    if COUNTS_BYTES {
        return Likely(bits_of(element).lo, is_kept(element), false);
    } else {
        let place = place_of_value(bits_of(element));
        let is_near_edge = (place & guess.fraction) < 2u * guess.margin;
        let is_within = is_kept(element) & (place <= guess.reach);
        return Likely(min(place >> guess.point, wycl_params.edges.bins - 1u), is_within & !is_near_edge, is_within & is_near_edge);
    }
}

fn exact_group(element: op_Value, tag: u32) -> u32 {
    var group = bits_of(element).lo;
    if !COUNTS_BYTES { group = bin_of(bits_of(element)); }
    return select(NO_GROUP, group, is_kept(element));
}

fn final_group(group: u32) -> u32 {
    if COUNTS_BYTES { return bin_of(Bits(group, 0u)); } else { return group; }
}

fn fold_element(place: Place, element: op_Value, counts: bool) { add_word(place, 0u, u32(counts), 0u, false); }
fn fold_cell(source: Place, place: Place) { add_word(place, 0u, word_at(source, 0u), 0u, true); }
fn open_cell(place: Place, source: Place) {}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    begin_guessing();
    fold_piece(local, group_of(id));
}
